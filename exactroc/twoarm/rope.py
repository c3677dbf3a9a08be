"""What the two ROPE tests share: an interval for θ1 − θ2, held against each edge of the ROPE."""

from abc import abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from exactroc.core.families import Interval, RopeTest
from exactroc.numerics.arrays import Floats, Ints, unwrap
from exactroc.numerics.decimals import as_decimal_fraction
from exactroc.numerics.precise import Precise
from exactroc.twoarm.base import TwoArmTest
from exactroc.twoarm.engine.edges import Cut, Rule
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.statistic import BOTH, LOWER, UPPER, Evidence, Scored
from exactroc.twoarm.engine.symmetry import Symmetry


@dataclass(frozen=True)
class OutsideRope(Evidence):
    """The evidence against the nearer edge. Tables that no level rejects score −inf."""

    low: Evidence | None  # None for an edge at ±1, which no interval passes
    high: Evidence | None
    middle: Evidence  # against a difference of 0
    centred: bool

    @property
    def relabellings(self) -> Symmetry:
        return self.middle.relabellings

    @property
    def even(self) -> bool:
        return self.centred

    @property
    def precise_seconds(self) -> float:
        return self.middle.precise_seconds

    def evaluate(self, y1: Ints, y2: Ints) -> Scored:
        score, error = np.full(y1.size, -np.inf), np.zeros(y1.size)
        upward, rows = np.zeros(y1.size, dtype=bool), np.arange(y1.size)
        for edge, above in ((self.high, True), (self.low, False)):
            if edge and rows.size:
                found = edge.scores(y1[rows], y2[rows])
                outside = found.upward == above
                for column, values in zip((score, upward, error), found, strict=True):
                    column[rows[outside]] = values[outside]
                rows = rows[~outside]
        return Scored(score, upward, error)

    def precise(self, y1: int, y2: int) -> Precise:
        edge = self.high if self.evaluate(np.array([y1]), np.array([y2])).upward[0] else self.low
        assert edge
        return edge.precise(y1, y2)

    def strength(self, y1: Ints, y2: Ints, score: Floats) -> Floats:
        return np.maximum(self.middle.strength(y1, y2, score), 0)


class DifferenceRopeTest(TwoArmTest, RopeTest):
    """A ROPE for θ1 − θ2."""

    @abstractmethod
    def _against(self, arms: Arms, edge: Fraction) -> Evidence:
        """The `EdgeEvidence` of this kind of interval."""

    @abstractmethod
    def _interval(self, arms: Arms, y1: Ints, y2: Ints) -> tuple[Floats, Floats]: ...

    def interval(self, y: Any, n: Any) -> Interval:
        """The limits for θ1 − θ2 at `level`, from the counts y = (y1, y2) or an array of pairs."""
        return Interval(*map(unwrap, self._on_data(self._interval, y, n, (2,))))

    def _evidence(self, arms: Arms) -> Evidence:
        low, high = map(as_decimal_fraction, self.rope)
        at_low, at_high = (self._against(arms, e) if abs(e) < 1 else None for e in (low, high))
        middle = self._against(arms, Fraction(0))
        return OutsideRope(arms, BOTH, at_low, at_high, middle, centred=low == -high)

    def _rule(self, arms: Arms) -> Rule:
        low, high = map(as_decimal_fraction, self.rope)
        reject, accept = (
            1 / (1 - as_decimal_fraction(level)) for level in (self.level, self.level_to_accept)
        )
        at_low, at_high = self._against(arms, low), self._against(arms, high)
        lower = Cut(at_low, LOWER, reject if low > -1 else None, strict=True)
        upper = Cut(at_high, UPPER, reject if high < 1 else None, strict=True)
        accept_from = Cut(at_low, UPPER, accept) if low > -1 else lower
        return Rule(lower, accept_from, Cut(at_high, LOWER, accept) if high < 1 else upper, upper)
