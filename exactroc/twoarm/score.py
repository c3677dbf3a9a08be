"""Farrington and Manning's (1990) score statistic against a margin, and the interval from it.

z = (p1 − shift − slope·p2) / √V, with the variance V taken at the likeliest proportions on the
margin θ1 = shift + slope·θ2. It has no factor N/(N − 1), which Miettinen and Nurminen's has.

z rises with y1 and falls with y2. For the tables with one z are (θ1 + λ·v1, θ2 − λ·slope·v2), with
v = θ(1 − θ)/n and λ = z/√V, and both parts rise along the margin as long as they stay in [0, 1].
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from exactroc.core.statistic import BOTH, UPPER, Evaluated
from exactroc.numerics import precise
from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.numerics.precise import Precise
from exactroc.numerics.search import rising_root
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.margin import Margin
from exactroc.twoarm.engine.statistic import TableStatistic
from exactroc.twoarm.engine.symmetry import ARMS, Symmetry, of_counts
from exactroc.twoarm.pooled_z import NormalStatistic
from exactroc.twoarm.restricted import Variance, variance_given_difference, variance_given_ratio

_ROUNDING = 1e-16
# No finite limit of a ratio lies beyond e to this, at any level or size.
_LOG_LARGEST_RATIO = 40.0
# Nearer to ±1, the cubic's three roots are lost in rounding.
_LARGEST_DIFFERENCE = 1 - 1e-12


@dataclass(frozen=True)
class MarginStatistic(NormalStatistic):
    """A z against a margin. In the upper tail, the table lies above it."""

    margin: Margin

    @property
    def relabellings(self) -> Symmetry:
        every = of_counts(self.arms)  # but the ratio of failures is another quantity
        return every if self.margin.scale == "difference" else every & {ARMS}

    @property
    def even(self) -> bool:
        return self.side == BOTH and self.margin.is_equality

    def mirrors(self, other: TableStatistic) -> bool:
        swapped = replace(self, side=-self.side, margin=self.margin.with_arms_swapped)
        return ARMS in self.relabellings and swapped == other


def _variance(scale: str, y1: Values, n1: int, y2: Values, n2: int, value: Any) -> Variance:
    formula = variance_given_ratio if scale == "ratio" else variance_given_difference
    return formula(y1, n1, y2, n2, value)


@dataclass(frozen=True)
class ScoreZ(MarginStatistic):
    """0/0 is 0. Two-sided, a table on the margin has p = 1, and scores −inf."""

    @property
    def precise_cost(self) -> float:
        return 60

    def estimate(self, y1: Ints, y2: Ints) -> Evaluated:
        (n1, n2), (scale, value) = self.arms, self.margin
        excess = self.margin.observed_excess(y1, y2, n1, n2)
        variance, error = _variance(scale, y1, n1, y2, n2, float(value))
        variance = np.where(excess == 0, 1, variance)
        z = excess / np.sqrt(variance)
        error = np.abs(z) * _ROUNDING * (100 + error / variance) + 1e-14
        if self.side == BOTH:
            return Evaluated(np.where(excess == 0, -np.inf, np.abs(z)), error, excess > 0)
        return Evaluated(self.side * z, error, np.full(z.size, self.side == UPPER))

    def precise(self, y1: int, y2: int) -> Precise:
        (n1, n2), (scale, value) = self.arms, self.margin
        if not (excess := self.margin.exact_excess(y1, y2, n1, n2)):
            return Fraction(0)
        first, second = (np.array([precise.real(y)]) for y in (y1, y2))
        (variance,) = _variance(scale, first, n1, second, n2, precise.real(value)).value
        square = abs(excess) * (abs(excess) if self.side == BOTH else self.side * excess)
        return precise.real(square) / variance

    @cached_property
    def _line(self) -> tuple[float, float, float, float]:
        low, high = self.margin.ends[1]
        return float(self.margin.shift), float(self.margin.slope), float(low), float(high)

    def guess(self, totals: Ints, score: float, side: int) -> Floats:
        (n1, n2), (shift, slope, low, high) = self.arms, self._line
        z, surplus = side * min(max(score, -1e9), 1e9), np.zeros(totals.size)
        for _ in range(2):  # find the point of the margin that is likeliest for the edge's table
            p2 = np.clip((totals - surplus - n1 * shift) / (n1 * slope + n2), low, high)
            p1 = np.clip(shift + slope * p2, 0, 1)
            spread1, spread2 = p1 * (1 - p1), slope * p2 * (1 - p2)
            pull = z / np.sqrt(spread1 / n1 + slope * spread2 / n2 + 1e-30)
            surplus = pull * (spread1 - spread2)
        y1, y2 = n1 * p1 + pull * spread1, n2 * p2 - pull * spread2
        return np.asarray(y1 + (totals - y1 - y2) * (n1 * slope / (n1 * slope + n2)))


def _lower_limit(arms: Arms, y1: Ints, y2: Ints, z: float, scale: str) -> Floats:
    """The margin at which the statistic is z. It falls as the margin rises."""
    (n1, n2), is_ratio = arms, scale == "ratio"
    p1, p2 = y1 / n1, y2 / n2

    def shortfall(x: Floats, rows: Ints) -> Floats:
        value = np.exp(x) if is_ratio else x
        excess = p1[rows] - value * p2[rows] if is_ratio else p1[rows] - p2[rows] - value
        variance = _variance(scale, y1[rows], n1, y2[rows], n2, value).value
        # The z itself would be 0/0 at the estimate of a table with no failures.
        return np.asarray(z - excess / np.sqrt(np.maximum(variance, 1e-300)))

    if not is_ratio:
        least = -_LARGEST_DIFFERENCE
        estimate = np.clip(p1 - p2, least, -least)
        return np.where(p1 - p2 > -1, rising_root(shortfall, least, estimate, 1e-17), -1)
    estimate = np.log(np.maximum(p1, 1e-300) / np.maximum(p2, 1e-300))
    estimate = np.clip(estimate, -_LOG_LARGEST_RATIO, _LOG_LARGEST_RATIO - 2 * min(math.log(z), 0))
    return np.where(y1 > 0, np.exp(rising_root(shortfall, -_LOG_LARGEST_RATIO, estimate, 1e-16)), 0)


def score_interval(arms: Arms, y1: Ints, y2: Ints, z: float, scale: str) -> tuple[Floats, Floats]:
    """The margins with |statistic| ≤ z: Mee's interval for a difference, Koopman's for a ratio."""
    swapped = _lower_limit(Arms(arms.n2, arms.n1), y2, y1, z, scale)
    with np.errstate(divide="ignore"):
        return _lower_limit(arms, y1, y2, z, scale), 1 / swapped if scale == "ratio" else -swapped
