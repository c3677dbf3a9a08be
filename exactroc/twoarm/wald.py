"""Wald's interval: for θ1 − θ2, and on the log scale for θ1/θ2 (Katz's).

Nothing is added to a zero cell. So the interval is one point where each arm's outcomes are all the
same, and for a ratio it is everything from 0 to inf where an arm has no success.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from exactroc.core.statistic import BOTH, UPPER, Evaluated
from exactroc.numerics import precise
from exactroc.numerics.arrays import Floats, Ints, exp
from exactroc.numerics.precise import Precise
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.score import MarginStatistic


def _variance(arms: Arms, y1: Any, y2: Any, scale: str) -> Any:
    """Of the difference, or of the log of the ratio, for floats or fractions."""
    n1, n2 = arms
    if scale == "ratio":
        return (n1 - y1) / (n1 * y1) + (n2 - y2) / (n2 * y2)
    return y1 * (n1 - y1) / n1**3 + y2 * (n2 - y2) / n2**3


@dataclass(frozen=True)
class WaldZ(MarginStatistic):
    """The z at which the interval just reaches the margin.

    It is not monotone, since the standard error falls to 0 at the sides of the table.
    """

    # The side on which an interval lies when it is one point, on the margin. BOTH is neither.
    side_of_point: int = BOTH
    monotone = False

    def estimate(self, y1: Ints, y2: Ints) -> Evaluated:
        (n1, n2), (scale, value) = self.arms, self.margin
        distance = excess = self.margin.observed_excess(y1, y2, n1, n2)
        with np.errstate(divide="ignore", invalid="ignore"):
            variance = _variance(self.arms, y1 * 1.0, y2 * 1.0, scale)
            if scale == "ratio":  # the log of the larger over the smaller, with no cancellation
                distance = np.log1p(np.abs(excess) / np.minimum(y1 / n1, y2 * (float(value) / n2)))
            z = np.abs(distance) / np.sqrt(variance)
        score, upward = np.where(z > 0, z, -np.inf), excess > 0
        if self.side_of_point != BOTH:
            on_margin = (excess == 0) & (variance == 0)
            score[on_margin], upward[on_margin] = np.inf, self.side_of_point == UPPER
        return Evaluated(score, 1e-14 * (1 + np.where(np.isfinite(score), score, 0)), upward)

    def evaluate(self, table: tuple[Ints, Ints], n: Any, /) -> Evaluated:
        return self.estimate(*table)  # quicker than finding the mirrored tables

    def precise(self, y1: int, y2: int) -> Precise:
        (n1, n2), (scale, value) = self.arms, self.margin
        variance = _variance(self.arms, Fraction(y1), Fraction(y2), scale)
        if scale == "difference":
            return self.margin.exact_excess(y1, y2, n1, n2) ** 2 / variance
        distance = precise.context().log(precise.real(Fraction(y1 * n2, y2 * n1) / value))
        return distance**2 / precise.real(variance)


def wald_interval(arms: Arms, y1: Ints, y2: Ints, z: float, scale: str) -> tuple[Floats, Floats]:
    p1, p2 = y1 / arms.n1, y2 / arms.n2
    if scale == "difference":
        half = z * np.sqrt(_variance(arms, y1 * 1.0, y2 * 1.0, scale))
        return np.maximum(p1 - p2 - half, -1), np.minimum(p1 - p2 + half, 1)
    some = (y1 > 0) & (y2 > 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        factor = exp(z * np.sqrt(_variance(arms, y1 * 1.0, y2 * 1.0, scale)))
        return np.where(some, p1 / p2 / factor, 0), np.where(some, p1 / p2 * factor, np.inf)
