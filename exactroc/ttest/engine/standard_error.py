"""How the estimated standard error varies from study to study, where t alone does not settle it.

Each law has a variable u = log F. Given u, a boundary `anchor ± critical value × standard error`
is a fixed value of a statistic that is independent of u, and is a noncentral t or a normal. So a
rate is one integral over u.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.numerics.noncentral import LARGEST_T, upper_quantile
from exactroc.ttest.design import Sizes

# A group of one has no variance of its own. Nothing then depends on F, so any distribution serves.
_ANY_DF = 100.0


def group_variances(sd_ratio: float) -> tuple[float, float]:
    """σ₁² and σ₂² in the unit of d, in which their mean is 1."""
    first = 2 / (1 + sd_ratio**2)
    return first, first * sd_ratio**2


def welch_df(first: Values, second: Values, df1: Values, df2: Values) -> Values:
    """Satterthwaite's degrees of freedom, from the estimated variances of the two means."""
    total = first + second
    return 1 / ((first / total) ** 2 / df1 + (second / total) ** 2 / df2)


class Boundary(NamedTuple):
    """Where the one-sided test of `effect`, on the upper (1) or lower (−1) side, has this p."""

    effect: float
    side: int
    log_p: float


class StandardErrorLaw(ABC):
    """The law at each of a flat array of sample sizes."""

    # The degrees of freedom of F, and the distribution of the statistic that is independent of it.
    df1: Floats
    df2: Floats
    sizes: Sizes

    @abstractmethod
    def edges(
        self, boundaries: Sequence[Boundary], u: Floats, rows: Ints, origin: Values
    ) -> list[Floats]:
        """The statistic at each boundary, given u[i, :] at size rows[i].

        The statistic's noncentrality is that of the effect less `origin`, from `self.origin`.
        """

    def origin(self, boundaries: Sequence[Boundary], effects: Floats) -> Values:
        """Where to measure each effect from, so that the edges near it keep their digits."""
        return 0.0

    def meeting(self, low: Boundary, high: Boundary) -> Floats:
        """The u at which two boundaries cross at each size, or inf."""
        return np.full(len(self.sizes), np.inf)


def _critical(boundary: Boundary, df: Floats, shift: Values = 0.0) -> Floats:
    """The t on the boundary, where `shift` is the noncentrality under its hypothesis."""
    zeros = np.zeros(df.size)
    t = upper_quantile(zeros + boundary.log_p, df.ravel(), zeros + boundary.side * shift)
    return boundary.side * np.minimum(t, LARGEST_T).reshape(df.shape)


class _TwoVariances(StandardErrorLaw):
    """F is the ratio of the two sample variances, each over its true value.

    The statistic is the t of an analyst who knew `sd_ratio`, on ν₁ + ν₂ degrees of freedom.
    """

    def __init__(self, n1: Ints, n2: Ints, sd_ratio: float) -> None:
        self._variances = first, second = group_variances(sd_ratio)
        self._n = np.array([n1, n2], dtype=float)
        df = self._n - 1
        self.df1, self.df2 = np.where(df > 0, df, _ANY_DF)
        self.sizes = Sizes((first / n1 + second / n2) ** -0.5, df[0] + df[1])

    def _estimated_variances(self, u: Floats, rows: Ints) -> tuple[Floats, Floats]:
        """s₁² and s₂², over the square of the statistic's own standard error."""
        df1, df2 = self._n[:, rows, None] - 1
        ratio = np.exp(u)
        scale = (df1 + df2) * self.sizes.root_n[rows, None] ** 2 / (df1 * ratio + df2)
        return self._variances[0] * (ratio * scale), self._variances[1] * scale


class SeparateVariances(_TwoVariances):
    """Welch's standard error, whose degrees of freedom vary too."""

    def edges(
        self, boundaries: Sequence[Boundary], u: Floats, rows: Ints, origin: Values
    ) -> list[Floats]:
        n1, n2 = self._n[:, rows, None]
        first, second = self._estimated_variances(u, rows)
        first, second = first / n1, second / n2
        df, error = welch_df(first, second, n1 - 1, n2 - 1), np.sqrt(first + second)
        levels = {boundary.log_p for boundary in boundaries}
        upper = {log_p: _critical(Boundary(0, 1, log_p), df) * error for log_p in levels}
        return [boundary.side * upper[boundary.log_p] for boundary in boundaries]


class PooledVariance(_TwoVariances):
    """Student's standard error, where the true variances differ."""

    def __init__(self, n1: Ints, n2: Ints, sd_ratio: float) -> None:
        super().__init__(n1, n2, sd_ratio)
        self._nominal_root_n = (1 / n1 + 1 / n2) ** -0.5
        self._critical_values: dict[Boundary, Floats] = {}

    def _critical_value(self, boundary: Boundary) -> Floats:
        if boundary not in self._critical_values:
            shift = boundary.effect * self._nominal_root_n
            self._critical_values[boundary] = _critical(boundary, self.sizes.df, shift)
        return self._critical_values[boundary]

    def edges(
        self, boundaries: Sequence[Boundary], u: Floats, rows: Ints, origin: Values
    ) -> list[Floats]:
        df1, df2 = self._n[:, rows, None] - 1
        first, second = self._estimated_variances(u, rows)
        pooled = (df1 * first + df2 * second) / (df1 + df2)
        error = np.sqrt(pooled) / self._nominal_root_n[rows, None]
        return [self._critical_value(boundary)[rows, None] * error for boundary in boundaries]


class RawScale(StandardErrorLaw):
    """F is the sample variance, where the true one is 1. The statistic is z."""

    def __init__(self, sizes: Sizes) -> None:
        self._df, self._known = sizes.df, sizes.known_variance
        self.df1 = np.full(len(sizes), _ANY_DF) if self._known else sizes.df
        self.df2 = np.full(len(sizes), np.inf)
        self.sizes = Sizes(sizes.root_n, self.df2)

    def origin(self, boundaries: Sequence[Boundary], effects: Floats) -> Values:
        ends = np.array([boundary.effect for boundary in boundaries])
        return ends[np.abs(effects[:, None] - ends).argmin(axis=1)]

    def edges(
        self, boundaries: Sequence[Boundary], u: Floats, rows: Ints, origin: Values
    ) -> list[Floats]:
        sd = np.ones(u.shape) if self._known else np.exp(u / 2)
        root_n, df = self.sizes.root_n[rows], self._df[rows]
        return [
            ((each.effect - origin) * root_n)[:, None] + _critical(each, df)[:, None] * sd
            for each in boundaries
        ]

    def meeting(self, low: Boundary, high: Boundary) -> Floats:
        if self._known:
            return super().meeting(low, high)
        closing = _critical(low, self._df) - _critical(high, self._df)
        with np.errstate(divide="ignore"):
            return np.asarray(2 * np.log((high.effect - low.effect) * self.sizes.root_n / closing))
