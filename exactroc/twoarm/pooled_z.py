"""The pooled z-test, which two-sided is Pearson's chi-squared test without a correction."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy import special

from exactroc.core.statistic import BOTH, UPPER, Evaluated
from exactroc.numerics import precise
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.decimals import log_fraction
from exactroc.numerics.precise import Precise
from exactroc.twoarm.engine.statistic import TableStatistic, normal_guess, z_of, z_of_odds


@dataclass(frozen=True)
class NormalStatistic(TableStatistic):
    """A statistic whose score is a normal deviate z, and whose precise form is z·|z|."""

    def _tail(self, bound: Fraction) -> Fraction:
        return 1 / (2 * bound if self.side == BOTH else bound)

    def score_at(self, bound: Fraction) -> float:
        return z_of_odds(log_fraction(1 / self._tail(bound) - 1))

    def precise_at(self, bound: Fraction) -> Precise:
        tail, mp = self._tail(bound), precise.context()
        if 2 * tail == 1:
            return Fraction(0)
        smaller = precise.real(min(tail, 1 - tail))
        start = max(z_of(float(-mp.log(smaller))), 1e-17)
        z = precise.polish(lambda z: mp.log(mp.ncdf(-z) / smaller), start)
        return z * z if 2 * tail < 1 else -z * z

    def strength(self, y1: Ints, y2: Ints, score: Floats) -> Floats:
        strength = -special.log_ndtr(-score) - (math.log(2) if self.side == BOTH else 0)
        return np.asarray(np.maximum(strength, 0))


@dataclass(frozen=True)
class PooledZ(NormalStatistic):
    """z = (p1 − p2) / √(p (1 − p) (1/n1 + 1/n2)), with p pooled. It is 0 where p is 0 or 1."""

    def estimate(self, y1: Ints, y2: Ints) -> Evaluated:
        (n1, n2), totals = self.arms, y1 + y2
        variance = np.maximum(totals * (n1 + n2 - totals), 1) * (n1 * n2 / (n1 + n2))
        z = (y1 * n2 - y2 * n1) / np.sqrt(variance)
        upward = z > 0 if self.side == BOTH else np.full(z.size, self.side == UPPER)
        return Evaluated(np.where(upward, z, -z), 1e-14 * (1 + np.abs(z)), upward)

    def precise(self, y1: int, y2: int) -> Precise:
        (n1, n2), total = self.arms, y1 + y2
        gap = y1 * n2 - y2 * n1
        square = abs(gap) * (abs(gap) if self.side == BOTH else self.side * gap)
        return Fraction(square * (n1 + n2), max(total * (n1 + n2 - total), 1) * n1 * n2)

    def guess(self, totals: Ints, score: float, side: int) -> Floats:
        return normal_guess(self.arms, totals, side * score)
