"""What the two ROPE tests share: an interval for θ1 − θ2, held against each edge of the ROPE."""

from abc import abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np

from exactroc.core.statistic import BOTH, UPPER, Evaluated
from exactroc.families.rope import RopeOfLimits
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.decimals import Number, as_decimal_fraction
from exactroc.numerics.precise import Precise
from exactroc.twoarm.base import TableTest
from exactroc.twoarm.engine.lattice import Arms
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

    low: TableStatistic | None  # None for an edge at ±1, which no interval passes
    high: TableStatistic | None
    middle: TableStatistic  # against a difference of 0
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


class DifferenceRopeTest(TableTest, RopeOfLimits):
    """A ROPE for θ1 − θ2."""

    effect_range = (-1, 1)

    @abstractmethod
    def _against(self, arms: Arms, edge: Fraction) -> TableStatistic:
        """The `EdgeStatistic` of this kind of interval."""

    @abstractmethod
    def _interval_for(self, arms: Arms, y1: Ints, y2: Ints) -> tuple[Floats, Floats]: ...

    def _interval(self, table: tuple[Ints, Ints], n: int, /) -> Floats:
        check_distinct_tables(table[0].size, self._limits)
        if not table[0].size:
            return np.zeros((2, 0))
        return np.array(self._interval_for(checked_arms(n, self.model.ratio, self._limits), *table))

    def _against_edge(self, edge: Number, side: int) -> StatisticBySize:
        against = partial(self._against, edge=as_decimal_fraction(edge))
        return StatisticBySize(against, self.model.ratio, self._limits)

    def _statistic_for(self, arms: Arms) -> TableStatistic:
        low, high = map(as_decimal_fraction, self.rope)
        at_low, at_high = (self._against(arms, e) if abs(e) < 1 else None for e in (low, high))
        middle = self._against(arms, Fraction(0))
        return OutsideRope(arms, BOTH, at_low, at_high, middle, centred=low == -high)
