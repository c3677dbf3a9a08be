"""A rule's regions given the estimated standard error, for tests whose rates need more than t.

Each case has a variable u = log F. Given u, the regions are intervals of a statistic that is
independent of u, and is a noncentral t or a normal. So a rate is one integral over u.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from exactroc.core.decision import Region
from exactroc.engine.thresholds import Pair, ThresholdRule
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.ttest.design import Design, Sizes
from exactroc.ttest.engine.intervals import LevelSetIntervals
from exactroc.ttest.estimate import welch_df
from exactroc.ttest.estimate_tails import critical_t
from exactroc.ttest.tails import TailProbability

# Where a variance is not estimated, nothing depends on F, and any distribution for it serves.
_ANY_DF = 100.0


class ConditionalRegions(ABC):
    """At each of a flat array of sample sizes."""

    # The degrees of freedom of F, and the distribution of the statistic that is independent of it.
    df1: Floats
    df2: Floats
    sizes: Sizes

    @abstractmethod
    def given(
        self, regions: Sequence[Region], u: Floats, rows: Ints, origin: Floats
    ) -> list[Floats]:
        """Each region as `intervals`, with a row for each u[i] and its size rows[i].

        The statistic measures the effect from origin[i].
        """

    def origin(self, effects: Floats) -> Values:
        """Where to measure each effect from, so that the edges near it keep their digits."""
        return 0.0

    def kinks(self, rows: Ints) -> Floats | None:
        """The u at which the acceptance region vanishes, if it does."""
        return None


def _scaled(sets: Floats, factor: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return sets * factor[:, None]


class _TwoVariances(ConditionalRegions):
    """F is the ratio of the two sample variances, each over its true value.

    The statistic is the t of an analyst who knew σ₂/σ₁, on ν₁ + ν₂ degrees of freedom.
    """

    def __init__(self, rule: ThresholdRule, design: Design, ns: Ints, sds: Sequence[float]) -> None:
        self._rule, self._variances = rule, (sds[0] ** 2, sds[1] ** 2)
        self._n = n = np.array([ns, design.second_group(ns)], dtype=float)
        self.df1, self.df2 = np.where(n > 1, n - 1, _ANY_DF)
        variance = self._variances[0] / n[0] + self._variances[1] / n[1]
        self.sizes = Sizes(variance**-0.5, n[0] + n[1] - 2)

    def _sample_variances(self, u: Floats, rows: Ints) -> tuple[Floats, Floats]:
        """s₁² and s₂², over the square of the statistic's own standard error."""
        df1, df2 = self._n[:, rows] - 1
        ratio = np.exp(u)
        scale = (df1 + df2) * self.sizes.root_n[rows] ** 2 / (df1 * ratio + df2)
        return self._variances[0] * (ratio * scale), self._variances[1] * scale


class WelchRegions(_TwoVariances):
    """Given F, Welch's t is a known multiple of the statistic, with known degrees of freedom."""

    def given(
        self, regions: Sequence[Region], u: Floats, rows: Ints, origin: Floats
    ) -> list[Floats]:
        n1, n2 = self._n[:, rows]
        first, second = self._sample_variances(u, rows)
        first, second = first / n1, second / n2
        sizes = Sizes(self.sizes.root_n[rows], welch_df(first, second, n1 - 1, n2 - 1))
        of_t, error = LevelSetIntervals(self._rule, sizes), np.sqrt(first + second)
        return [_scaled(of_t.of(region), error) for region in regions]


class StudentRegions(_TwoVariances):
    """Given F, Student's t is a known multiple of the statistic."""

    def __init__(self, rule: ThresholdRule, design: Design, ns: Ints, sds: Sequence[float]) -> None:
        super().__init__(rule, design, ns, sds)
        self._of_t = LevelSetIntervals(rule, design.sizes(ns))

    def given(
        self, regions: Sequence[Region], u: Floats, rows: Ints, origin: Floats
    ) -> list[Floats]:
        n1, n2 = self._n[:, rows]
        first, second = self._sample_variances(u, rows)
        pooled = ((n1 - 1) * first + (n2 - 1) * second) / (n1 + n2 - 2)
        error = np.sqrt(pooled * (1 / n1 + 1 / n2))
        return [_scaled(self._of_t.of(region)[rows], error) for region in regions]


class RawRopeRegions(ConditionalRegions):
    """F is the sample variance, where the true one is 1. The statistic is z."""

    def __init__(self, rule: ThresholdRule, sizes: Sizes) -> None:
        assert isinstance(rule.statistic, TailProbability)
        assert rule.accept
        self._statistic, self._known_variance = rule.statistic, sizes.known_variance
        self._rope = np.array([rule.statistic.low, rule.statistic.high])
        self._to_reject = self._critical_t(rule.reject, sizes.df)
        self._to_accept = self._critical_t(rule.accept, sizes.df)
        self.df1 = np.full(len(sizes), _ANY_DF) if self._known_variance else sizes.df
        self.df2 = np.full(len(sizes), np.inf)
        self.sizes = Sizes(sizes.root_n, self.df2)

    def _critical_t(self, thresholds: Pair, df: Floats) -> Floats:
        bound = thresholds[0].bound or thresholds[1].bound
        return critical_t(self._statistic.log_upper_share - self._statistic.level(bound), df)

    def origin(self, effects: Floats) -> Values:
        return self._rope[np.abs(effects[:, None] - self._rope).argmin(axis=1)]

    def kinks(self, rows: Ints) -> Floats | None:
        # From this standard deviation on, the interval is wider than the ROPE.
        half_rope = np.diff(self._rope) / 2 * self.sizes.root_n[rows]
        with np.errstate(divide="ignore"):
            return np.asarray(2 * np.log(half_rope / self._to_accept[rows]))

    def given(
        self, regions: Sequence[Region], u: Floats, rows: Ints, origin: Floats
    ) -> list[Floats]:
        sd = 1.0 if self._known_variance else np.exp(u / 2)
        low, high = (self._rope[:, None] - origin) * self.sizes.root_n[rows]
        outer, inner = self._to_reject[rows] * sd, self._to_accept[rows] * sd
        lower, upper = low - outer, high + outer
        first = np.minimum(low + inner, upper)
        last = np.maximum(high - inner, first)
        ends = {
            Region.REJECT_LOWER: [(-np.inf, lower)],
            Region.REJECT_UPPER: [(upper, np.inf)],
            Region.ACCEPT: [(first, last)],
            Region.UNDECIDED: [(lower, first), (last, upper)],
        }
        return [np.hstack([intervals.between(*each) for each in ends[r]]) for r in regions]
