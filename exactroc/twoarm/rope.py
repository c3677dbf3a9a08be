"""What the two ROPE tests share: an interval, held against each edge of the ROPE."""

from abc import abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np

from exactroc.core.statistic import BOTH, UPPER, Evaluated
from exactroc.families.rope import RopeOfLimits
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.numerics.decimals import Number, as_decimal_fraction
from exactroc.numerics.precise import Precise
from exactroc.twoarm.base import TableTest
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.margin import EQUALITY, SCALES, Band, Margin
from exactroc.twoarm.engine.statistic import (
    StatisticBySize,
    TableStatistic,
    check_distinct_tables,
    checked_arms,
)
from exactroc.twoarm.engine.symmetry import Symmetry


@dataclass(frozen=True)
class OutsideRope(TableStatistic):
    """The statistic against the nearer edge. Tables that no level rejects score −inf."""

    low: TableStatistic | None  # None for an edge at an end of the scale, which no interval passes
    high: TableStatistic | None
    middle: TableStatistic  # against θ1 = θ2
    centred: bool

    @property
    def relabellings(self) -> Symmetry:
        return self.middle.relabellings

    @property
    def even(self) -> bool:
        return self.centred

    @property
    def precise_cost(self) -> float:
        return self.middle.precise_cost

    def on_side(self, side: int) -> TableStatistic | None:
        return self.high if side == UPPER else self.low

    def estimate(self, y1: Ints, y2: Ints) -> Evaluated:
        score, error = np.full(y1.size, -np.inf), np.zeros(y1.size)
        upward, rows = np.zeros(y1.size, dtype=bool), np.arange(y1.size)
        for edge, above in ((self.high, True), (self.low, False)):
            if edge and rows.size:
                found = edge.scores(y1[rows], y2[rows])
                outside = found.upper == above
                for column, values in zip((score, error, upward), found, strict=True):
                    column[rows[outside]] = values[outside]
                rows = rows[~outside]
        return Evaluated(score, error, upward)

    def precise(self, y1: int, y2: int) -> Precise:
        edge = self.high if self.estimate(np.array([y1]), np.array([y2])).upper else self.low
        assert edge
        return edge.precise(y1, y2)

    def strength(self, y1: Ints, y2: Ints, score: Floats) -> Floats:
        return np.maximum(self.middle.strength(y1, y2, score), 0)


@dataclass(frozen=True)
class EnumeratedOutsideRope(OutsideRope):
    """For an interval whose limits are not monotone in the counts."""

    inside: Margin  # within the ROPE, so that it parts the tails
    monotone = False

    def is_upper(self, y1: Ints, y2: Ints) -> Bools:
        return self.inside.observed_excess(y1, y2, *self.arms) > 0


class DifferenceRopeTest(TableTest, RopeOfLimits):
    """A ROPE for θ1 − θ2 or, where the test has that `scale`, for θ1/θ2."""

    @property
    def effect_range(self) -> tuple[float, float]:
        least, _, most = SCALES[getattr(self, "scale", "difference")]
        return least, most

    @abstractmethod
    def _against(self, arms: Arms, edge: Fraction) -> TableStatistic:
        """How firmly this kind of interval excludes the edge."""

    @abstractmethod
    def _interval_for(self, arms: Arms, y1: Ints, y2: Ints) -> tuple[Floats, Floats]: ...

    def interval_limits(self, table: tuple[Ints, Ints], n: int, /) -> Floats:
        check_distinct_tables(table[0].size, self._limits)
        if not table[0].size:
            return np.zeros((2, 0))
        return np.array(self._interval_for(checked_arms(n, self.model.ratio, self._limits), *table))

    def _against_edge(self, edge: Number, side: int) -> StatisticBySize:
        against = partial(self._against, edge=as_decimal_fraction(edge))
        return StatisticBySize(against, self.model.ratio, self._limits)

    def _statistic_for(self, arms: Arms) -> TableStatistic:
        scale = self.model.scale
        low, high = Band.of(scale, self.rope)
        at_low, at_high = (edge and self._against(arms, edge.value) for edge in (low, high))
        middle = self._against(arms, Fraction(SCALES[scale][1]))
        centred = (low and low.with_arms_swapped) == high
        if middle.monotone:
            return OutsideRope(arms, BOTH, at_low, at_high, middle, centred)
        edges = [edge.value for edge in (low, high) if edge]
        inside = Margin(scale, sum(edges) / Fraction(len(edges))) if edges else EQUALITY
        return EnumeratedOutsideRope(arms, BOTH, at_low, at_high, middle, centred, inside)
