"""Newcombe's confidence interval for θ1 − θ2, against a ROPE."""

import math
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from exactroc.core import checks, limits
from exactroc.core.statistic import BOTH, Evaluated
from exactroc.numerics import precise
from exactroc.numerics.arrays import Floats, Ints, log
from exactroc.numerics.decimals import Number
from exactroc.numerics.precise import Precise
from exactroc.numerics.search import rising_root
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.statistic import EdgeStatistic, TableStatistic, normal_guess, z_of
from exactroc.twoarm.pooled_z import NormalStatistic
from exactroc.twoarm.rope import DifferenceRopeTest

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
class Newcombe(EdgeStatistic, NormalStatistic):
    """The score is the z at which the interval just reaches `edge`, or inf if it never does.

    Both limits rise with y1 and fall with y2, since Wilson's limits rise with the count.
    """

    @property
    def precise_cost(self) -> float:
        return 150

    def _facing(self, y1: Ints, y2: Ints) -> tuple[Floats, Floats, Floats]:
        """The observed difference less the edge, and the counts turned to make that positive."""
        n1, n2 = self.arms
        whole = round(self.edge * n1 * n2)
        gap = (y1 * n2 - y2 * n1 - whole - float(self.edge * n1 * n2 - whole)) / (n1 * n2)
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
        gap = Fraction(y1, n1) - Fraction(y2, n2) - self.edge
        if math.isinf(start):
            return precise.real(max(start, 0))
        facing, distance = (y1, y2) if gap > 0 else (n1 - y1, n2 - y2), precise.real(abs(gap))
        return precise.polish(lambda z: _drop(self.arms, *facing, z) - distance, start) ** 2

    def guess(self, totals: Ints, score: float, side: int) -> Floats:
        return normal_guess(self.arms, totals, side * score, float(self.edge))


@dataclass(frozen=True, repr=False)
class CIRope(DifferenceRopeTest):
    """Reject H0 when the interval for θ1 − θ2 misses the ROPE, and accept it when it lies inside.

    Both are closed. The interval is Newcombe's (1998) hybrid of the arms' Wilson intervals.

    Parameters
    ----------
    rope : (float, float)
        The differences that count as none, within [−1, 1]. `(-1, margin)` tests for superiority
        by that margin, and with a negative margin for non-inferiority.
    level : float
    method : {"newcombe"}
    accept_level : float, optional
        The level of the interval that must lie inside. By default `level`; 0.9 gives the usual two
        one-sided tests at 5%.
    ratio : float
        Arm 2 has ceil(ratio·n) trials.

    Examples
    --------
    56 of 70 against 48 of 80: is the gain more than five points?

    >>> from fractions import Fraction
    >>> test = CIRope((-0.05, 0.05), ratio=Fraction(80, 70))
    >>> [round(limit, 4) for limit in test.interval((56, 48), 70)], test.decide((56, 48), 70)
    ([0.0524, 0.3339], Decision.REJECT)
    """

    rope: tuple[Number, Number]
    _: KW_ONLY
    level: Number = 0.95
    method: str = "newcombe"
    accept_level: Number | None = None
    ratio: Number = 1

    def __post_init__(self) -> None:
        self._check_thresholds()
        checks.choice("method", self.method, ["newcombe"])
        self._check_ratio()

    @property
    def _limits(self) -> limits.TableLimits:
        return limits.CONFIDENCE_INTERVAL

    def _against(self, arms: Arms, edge: Fraction) -> TableStatistic:
        return Newcombe(arms, BOTH, edge)

    def _interval_for(self, arms: Arms, y1: Ints, y2: Ints) -> tuple[Floats, Floats]:
        (n1, n2), z = arms, max(z_of(self.cut + math.log(2)), 1e-60)
        difference = y1 / n1 - y2 / n2
        low, high = (
            difference - _drop(arms, y1, y2, z),
            difference + _drop(arms, n1 - y1, n2 - y2, z),
        )
        return np.maximum(low, -1), np.minimum(high, 1)
