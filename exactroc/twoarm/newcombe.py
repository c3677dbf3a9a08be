"""Newcombe's (1998) interval for θ1 − θ2, a hybrid of the arms' Wilson intervals."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactroc.core.statistic import Evaluated
from exactroc.numerics import precise
from exactroc.numerics.arrays import Floats, Ints, log
from exactroc.numerics.precise import Precise
from exactroc.numerics.search import rising_root
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.statistic import normal_guess
from exactroc.twoarm.score import MarginStatistic

# Past this z, Wilson's limits are 0 and 1 to the last bit.
_LOG_LARGEST_Z = 28.0


def _wilson_drop(y: Any, n: int, z: Any) -> Any:
    """y/n less Wilson's lower limit, in any arithmetic and with no cancellation."""
    root = (y * (n - y) * (z * z) / n + z**4 / 4) ** 0.5
    return y * (z * z + 2 * root) / (n * (2 * y + z * z + 2 * root))


def _drop(arms: Arms, y1: Any, y2: Any, z: Any) -> Any:
    """The observed difference less Newcombe's lower limit. Swap the outcomes for the upper."""
    n1, n2 = arms
    return (_wilson_drop(y1, n1, z) ** 2 + _wilson_drop(n2 - y2, n2, z) ** 2) ** 0.5


@dataclass(frozen=True)
class Newcombe(MarginStatistic):
    """The score is the z at which the interval just reaches the margin, or inf if it never does.

    Both limits rise with y1 and fall with y2, since Wilson's limits rise with the count.
    """

    @property
    def precise_cost(self) -> float:
        return 150

    def _facing(self, y1: Ints, y2: Ints) -> tuple[Floats, Floats, Floats]:
        """The observed difference less the margin, and the counts turned to make that positive."""
        n1, n2 = self.arms
        gap = self.margin.observed_excess(y1, y2, n1, n2)
        return gap, np.where(gap > 0, y1, n1 - y1) * 1.0, np.where(gap > 0, y2, n2 - y2) * 1.0

    def margins(self, table: tuple[Ints, Ints], n: Any, levels: Floats, /) -> Evaluated:
        gap, first, second = self._facing(*table)
        drop = _drop(self.arms, first, second, np.maximum(levels, 1e-60))
        return Evaluated(np.abs(gap) - drop, 2e-14 * drop + 2e-50, gap > 0)

    def estimate(self, y1: Ints, y2: Ints) -> Evaluated:
        gap, first, second = self._facing(y1, y2)
        limit = np.hypot(first / self.arms.n1, 1 - second / self.arms.n2)
        score = np.where(gap == 0, -np.inf, np.inf)
        rows = np.flatnonzero((gap != 0) & (np.abs(gap) < limit * (1 - 1e-15)))
        first, second, target = first[rows], second[rows], np.log(np.abs(gap[rows]))

        def excess(log_z: Floats, some: Ints) -> Floats:
            drop = _drop(self.arms, first[some], second[some], np.exp(log_z))
            return np.asarray(log(drop) - target[some])

        least = np.maximum(target - 2, -150)
        score[rows] = np.exp(rising_root(excess, least, _LOG_LARGEST_Z, 1e-16))
        z = np.where(np.isfinite(score), score, 0)
        # The limit moves ever less as z² outgrows n, which magnifies the error in z.
        return Evaluated(score, 2e-14 * z * (1 + z * z / min(self.arms)), gap > 0)

    def precise(self, y1: int, y2: int) -> Precise:
        (n1, n2), (start,) = self.arms, self.estimate(np.array([y1]), np.array([y2])).value
        gap = self.margin.exact_excess(y1, y2, n1, n2)
        if math.isinf(start):
            return precise.real(max(start, 0))
        facing, distance = (y1, y2) if gap > 0 else (n1 - y1, n2 - y2), precise.real(abs(gap))
        return precise.polish(lambda z: _drop(self.arms, *facing, z) - distance, start) ** 2

    def guess(self, totals: Ints, score: float, side: int) -> Floats:
        return normal_guess(self.arms, totals, side * score, float(self.margin.value))


def newcombe_interval(arms: Arms, y1: Ints, y2: Ints, z: float) -> tuple[Floats, Floats]:
    (n1, n2), difference = arms, y1 / arms.n1 - y2 / arms.n2
    low, high = difference - _drop(arms, y1, y2, z), difference + _drop(arms, n1 - y1, n2 - y2, z)
    return np.maximum(low, -1), np.minimum(high, 1)
