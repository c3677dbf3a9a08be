"""An estimated mean or difference of means, with its standard error and degrees of freedom.

It is the outcome of the tests for which t is not enough: Welch's, whose degrees of freedom come
from the data, and an interval that is held against a ROPE in the data's units.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactroc.numerics.arrays import Floats, Values

_LARGEST_T = 1e300
ESTIMATE = np.dtype([("effect", float), ("standard_error", float), ("df", float)])
Estimates: TypeAlias = NDArray[np.void]


class GroupSummary(NamedTuple):
    """One group, in one study or in each of many."""

    n: int
    mean: Values
    sum_of_squares: Values


def _estimates(groups: Sequence[GroupSummary], standard_error: Values, df: Values) -> Estimates:
    effect = groups[0].mean - sum(group.mean for group in groups[1:])
    estimates = np.empty(np.shape(effect), ESTIMATE)
    estimates["effect"], estimates["standard_error"], estimates["df"] = effect, standard_error, df
    return estimates


def pooled_estimate(groups: Sequence[GroupSummary], sigma: float | None) -> Estimates:
    """Student's, from one variance for all groups. `sigma` is given where it is known."""
    error_per_sd = math.sqrt(sum(1 / group.n for group in groups))
    if sigma is not None:
        return _estimates(groups, sigma * error_per_sd, math.inf)
    df = sum(group.n - 1 for group in groups)
    sd = np.sqrt(sum(group.sum_of_squares for group in groups) / df)
    return _estimates(groups, sd * error_per_sd, df)


def welch_df(first: Values, second: Values, df1: Values, df2: Values) -> Values:
    """Satterthwaite's degrees of freedom, from the estimated variances of the two means."""
    total = first + second
    return 1 / ((first / total) ** 2 / df1 + (second / total) ** 2 / df2)


def welch_estimate(groups: Sequence[GroupSummary]) -> Estimates:
    """Welch's, from each group's own variance."""
    first, second = (group.sum_of_squares / (group.n - 1) / group.n for group in groups)
    df = welch_df(first, second, groups[0].n - 1, groups[1].n - 1)
    return _estimates(groups, np.sqrt(first + second), df)


def t_of(estimates: Estimates, null: float = 0) -> Floats:
    with np.errstate(over="ignore"):
        t = (estimates["effect"] - null) / estimates["standard_error"]
    return np.asarray(np.clip(t, -_LARGEST_T, _LARGEST_T))
