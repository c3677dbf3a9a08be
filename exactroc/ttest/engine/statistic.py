"""Statistics that know the sets of t on which they pass a level."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from exactroc.core import checks, limits
from exactroc.core.statistic import Evaluated, TestStatistic
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.numerics.level_sets import LevelSets, level_with
from exactroc.ttest.design import Design, Sizes

# Where a statistic is first looked at: standard deviations of t from an anchor, and far-off t.
_NEAR = np.array([-8.0, -4.0, -2.0, 0.0, 2.0, 4.0, 8.0])
_FAR = np.array([30.0, 1e3, 1e6])
# Finding the regions at one n evaluates about this many t.
_VALUES_PER_N = 50
# A value this close to a level equals it, as a symmetric directional Bayes factor is 1 at t = 0.
_TIE = 1e-14


@dataclass(frozen=True)
class StatisticOfT(TestStatistic):
    """The strength of each t against the hypothesis that low ≤ d ≤ high."""

    design: Design
    low: float
    high: float
    # No threshold rejects an outcome of this strength or less.
    floor = -math.inf
    # Whether edges are found by a search, which stops at `Sizes.farthest`.
    searched = True

    @abstractmethod
    def strength(self, t: Floats, sizes: Sizes) -> Floats:
        """`value`, from √N and the degrees of freedom."""

    @property
    @abstractmethod
    def symmetric(self) -> bool:
        """Whether t and −t are equally strong."""

    @property
    @abstractmethod
    def relative_cost(self) -> float:
        """Of the regions at one n, against those of the default Bayes factor."""

    def value(self, t: Floats, n: Values, /) -> Floats:
        self.check_affordable(len(t), "t")
        return self.strength(t, self.design.sizes(np.broadcast_to(n, t.shape)))

    def evaluate(self, t: Floats, n: Values, /) -> Evaluated:
        if self.searched:
            t = np.clip(t, -(farthest := self.design.sizes(np.ravel(n)[:1]).farthest), farthest)
        value = self.value(t, n)
        return Evaluated(value, _TIE * np.clip(np.abs(value), 1, 1e3))

    @property
    def anchors(self) -> tuple[float, ...]:
        """The finite ends of H0, near which the statistic turns."""
        return tuple(sorted({end for end in (self.low, self.high) if math.isfinite(end)}))

    def grid(self, sizes: Sizes) -> Floats:
        """The t at which to look first. These are enough where there is a single minimum."""
        return self._grid_around_anchors(sizes, _NEAR, _FAR)

    def _grid_around_anchors(self, sizes: Sizes, near: Floats, far: Floats) -> Floats:
        far, anchors = np.r_[far, sizes.farthest], np.array(self.anchors)
        if self.symmetric:
            anchors = np.unique(np.r_[0, np.abs(anchors)])
        else:
            far = np.r_[far, -far]
        middle = sizes.root_n[:, None] * anchors
        sd = np.sqrt(1 + middle**2 / (2 * sizes.df[:, None]))
        around = (middle[:, :, None] + sd[:, :, None] * near).reshape(-1, anchors.size * near.size)
        grid = np.hstack([around, np.tile(far, (len(sizes), 1))])
        return np.abs(grid[:, (near < 0).sum() :]) if self.symmetric else grid

    def check_affordable(self, count: int, name: Literal["n", "t"]) -> None:
        """Refuse the regions at too many different n, or the values of too many single t."""
        most = limits.MAX_T_SIZES * (1 if name == "n" else _VALUES_PER_N) / self.relative_cost
        if 2 * count > most and count > (most := int(float(f"{most:.0e}"))):
            allowed = f"at most {most:,} different values for this test"
            raise ValueError(checks.complaint(name, count, allowed))

    def level_sets(self, sizes: Sizes) -> "StatisticLevels":
        return _remembered(self, sizes) if len(sizes) <= 2048 else StatisticLevels(self, sizes)

    def tails(
        self, lower: Values, upper: Values, sizes: Sizes, rows: Ints
    ) -> tuple[Floats, Floats]:
        """The outcomes stronger than a level on the low side, and than another on the high side."""
        level_sets = self.level_sets(sizes)
        low = level_sets.above(lower, rows)
        high = low if np.array_equal(lower, upper) else level_sets.above(upper, rows)
        centre = level_sets.centre[rows, None]
        low, high = intervals.aligned(low, high)
        return np.minimum(low, centre), np.maximum(high, centre)


class StatisticLevels:
    """A statistic over every t, at each of several sizes."""

    def __init__(self, statistic: StatisticOfT, sizes: Sizes) -> None:
        self._statistic, self._sizes = statistic, sizes
        self._levels = LevelSets.survey(self._strength, np.arcsinh(statistic.grid(sizes)))

    def _strength(self, stretched: Floats, rows: Ints) -> Floats:
        sizes = self._sizes[np.repeat(rows, stretched.shape[1])]
        return self._statistic.strength(np.sinh(stretched).ravel(), sizes).reshape(stretched.shape)

    @property
    def knots(self) -> Floats:
        """A grid from the lowest t to the highest, which includes every turn."""
        knots = np.sinh(self._levels.knots)
        return np.hstack([-knots[:, ::-1], knots]) if self._statistic.symmetric else knots

    @property
    def heights(self) -> Floats:
        """The strength at each of `knots`."""
        heights = self._levels.heights
        return np.hstack([heights[:, ::-1], heights]) if self._statistic.symmetric else heights

    @cached_property
    def centre(self) -> Floats:
        """The t of the least strength: ∓inf where the statistic only rises or only falls."""
        knots, heights = self._levels.knots, self._levels.heights
        if self._statistic.symmetric:
            return np.zeros(len(knots))
        weakest = np.sinh(knots[np.arange(len(knots)), heights.argmin(axis=1)])
        at_low, at_high = level_with(heights[:, [0, -1]], heights.min(axis=1, keepdims=True)).T
        middle = np.mean(self._statistic.anchors) * self._sizes.root_n
        return np.select([at_low & at_high, at_low, at_high], [middle, -np.inf, np.inf], weakest)

    def above(self, cut: Values, rows: Ints) -> Floats:
        """The t whose strength exceeds the cut, at sizes[rows]."""
        sets = np.sinh(self._levels.above(np.full(len(rows), cut), rows))
        if not self._statistic.symmetric:
            return sets
        half = np.maximum(sets, 0)
        return intervals.union(-half[:, ::-1], half)


# Tests that differ only in their thresholds share this.
_remembered = lru_cache(maxsize=16)(StatisticLevels)
