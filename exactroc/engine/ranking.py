"""Outcomes in order of their statistic, and the ROC curve that is the running sum in that order."""

from collections.abc import Callable, Sequence
from functools import cmp_to_key
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from exactroc.core import limits
from exactroc.numerics.arrays import Bools, Floats, Ints, Values
from exactroc.numerics.precise import Precise, compare

# The relative error taken for a function of which nothing is known.
_ROUNDING = 5e-13


class Ranking(NamedTuple):
    """Rank 0 is the strongest. Outcomes share a rank when they tie, or are `unsettled`."""

    ranks: Ints  # of each outcome
    members: Ints  # the index of one outcome of each rank
    values: Floats  # of each rank
    unsettled: Bools  # the ranks whose outcomes agree in floats, and were not told apart


def order_precisely(values: Sequence[Precise]) -> tuple[list[int], list[bool]]:
    """The places of the values from the largest down, and whether each ties with the next."""
    keys = [cmp_to_key(compare)(value) for value in values]
    places = sorted(range(len(keys)), key=keys.__getitem__, reverse=True)
    return places, [keys[i] == keys[j] for i, j in pairwise(places)]


def _close_runs(value: Floats, error: Floats) -> Ints:
    """The first and last place of each run of falling values whose order is in doubt."""
    floor = np.minimum.accumulate(value - error)[:-1]
    ceiling = np.maximum.accumulate((value + error)[::-1])[::-1][1:]
    close = (ceiling >= floor) & np.isfinite(value[1:]) & np.isfinite(value[:-1])
    return np.flatnonzero(np.diff(np.r_[False, close, False])).reshape(-1, 2)


def _affordable(runs: Ints, weights: Values, costs: Values) -> Bools:
    """The runs that fit within the limit, heaviest first."""
    first, last = runs.T
    run_weights, run_costs = (
        np.diff(np.r_[0, np.cumsum(v)][[first, last + 1]], axis=0)[0] for v in (weights, costs)
    )
    chosen, left = np.zeros(len(runs), dtype=bool), float(limits.MAX_TIES_SETTLED)
    for index in np.argsort(-run_weights, kind="stable").tolist():
        if run_costs[index] <= left:
            chosen[index], left = True, left - run_costs[index]
    return chosen


def rank(
    value: Floats,
    error: Floats,
    precise: Callable[[int], Precise] | None = None,
    weights_and_costs: Callable[[], tuple[Floats, Floats]] | None = None,
) -> Ranking:
    """Rank by the floats where these are far enough apart, and otherwise by `precise(index)`.

    With no precise values, outcomes within rounding of each other share a rank. With a weight and a
    cost for each outcome, only the heaviest doubts are settled, up to a limit on the cost.
    """
    order = np.argsort(-value)
    value, error = value[order], error[order]
    new, unsettled = np.r_[True, value[1:] != value[:-1]], np.zeros(value.size, dtype=bool)
    runs = _close_runs(value, error)
    chosen = np.full(len(runs), precise is not None)
    if weights_and_costs and runs.size:
        chosen = _affordable(runs, *(each[order] for each in weights_and_costs()))
    first, last = runs[~chosen].T
    inside = np.bincount(first + 1, minlength=value.size + 1)
    inside -= np.bincount(last + 1, minlength=value.size + 1)
    new[np.cumsum(inside[:-1]) > 0], unsettled[first], value[first] = False, True, value[last]
    for start, end in runs[chosen].tolist():
        assert precise
        run = order[start : end + 1]
        places, tied = order_precisely([precise(index) for index in run.tolist()])
        order[start : end + 1], new[start + 1 : end + 1] = run[places], np.logical_not(tied)
    ranks = np.empty(value.size, dtype=np.int64)
    ranks[order] = np.cumsum(new) - 1
    return Ranking(ranks, order[new], value[new], unsettled[new])


def running_rate(steps: Values, ends: Ints | slice = slice(None)) -> Floats:
    """The rates along an ROC curve from 0 to 1: the running sums of `steps`, at each rank's end."""
    # Long double keeps a million additions exact to the last digit, where there is one.
    sums = np.cumsum(steps, dtype=np.longdouble)[ends][:-1].astype(float)
    return np.asarray(np.r_[0, np.minimum(sums, 1), 1])


def rank_floats(value: Floats) -> Ranking:
    """Rank a statistic that declares no error bound. What differs only by rounding ties."""
    size = np.abs(np.where(np.isfinite(value), value, 0))
    # A difference such as y/n − ½ is only as good as its terms, which the median stands for.
    return rank(value, _ROUNDING * size + 1e-15 * min(float(np.median(size)), 1))
