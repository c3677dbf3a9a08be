"""The built-in statistics of a table, before any threshold.

Walk along a diagonal, with y1 rising and y2 falling. Each of them falls and then rises, or does
just one of these. Tables on the rising part form the upper tail. So each tail of a region meets
each diagonal in one run, and a region is known once its edges are.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from exactroc.core import checks
from exactroc.core.limits import TableLimits
from exactroc.core.remembered import Columns, remembered
from exactroc.core.statistic import BOTH, Evaluated, TestStatistic
from exactroc.numerics.arrays import Bools, Floats, Ints, Values
from exactroc.numerics.decimals import log_fraction
from exactroc.numerics.precise import Precise, compare
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.symmetry import (
    ARMS,
    Symmetry,
    balanced,
    keeping_direction,
    of_counts,
    representatives,
)

_CHUNK = 1 << 16


def rounding(size: float, magnitude: Values) -> Floats:
    """Bounds the error of logs in saddle-point form: some ulps of a standard deviation and of them.

    The tests measure the true error against 130 digits, and find it several times smaller.
    """
    finite = np.where(np.isfinite(magnitude), np.abs(magnitude), 0)
    return np.asarray(2e-12 + 4e-15 * math.sqrt(size) + 4e-14 * finite)


@dataclass(frozen=True)
class TableStatistic(TestStatistic):
    """A statistic for one pair of sizes. Its *score* is any rising function of its strength.

    Thresholds are compared with the score, which is cheaper than a p-value and keeps more digits.
    """

    arms: Arms
    side: int  # the tail that can reject
    monotone = True

    @abstractmethod
    def estimate(self, y1: Ints, y2: Ints) -> Evaluated:
        """The scores of flat arrays of tables."""

    @abstractmethod
    def precise(self, y1: int, y2: int) -> Precise:
        """A rising function of a finite score, for settling ties. By default, e to the score."""

    def precise_at(self, bound: Fraction) -> Precise:
        return bound

    def score_at(self, bound: Fraction) -> float:
        return log_fraction(bound)

    def strength(self, y1: Ints, y2: Ints, score: Floats) -> Floats:
        return score

    @property
    def scores_share_strengths(self) -> bool:
        """Whether tables with different scores can have the same strength."""
        return False

    @property
    def precise_cost(self) -> float:
        """Of `precise` for a table that is not balanced, against that of a z statistic."""
        return 1

    @property
    def relabellings(self) -> Symmetry:
        """Relabellings of a table that keep the statistic's size, though they may flip its sign."""
        return of_counts(self.arms)

    @property
    def even(self) -> bool:
        """Whether a relabelling that flips the sign of the difference keeps the score."""
        return self.side == BOTH

    @cached_property
    def symmetry(self) -> Symmetry:
        return self.relabellings if self.even else keeping_direction(self.relabellings)

    def mirrors(self, other: "TableStatistic") -> bool:
        """Whether this is the other statistic with the arms swapped."""
        return ARMS in self.symmetry and self == other

    def guess(self, totals: Ints, score: float, side: int) -> Floats:
        """About the y1 at which each diagonal has this score. It only starts a search."""
        return normal_guess(self.arms, totals, side * z_of(max(score, 0) + math.log(2)))

    def balanced(self, y1: Values, y2: Values) -> Bools:
        return balanced(self.relabellings, self.arms, y1, y2)

    def representatives(self, y1: Ints, y2: Ints) -> tuple[Ints, Bools]:
        return representatives(self.symmetry, self.arms, y1, y2)

    def _estimates(self, keys: Ints) -> Columns:
        starts = range(0, max(keys.size, 1), _CHUNK)
        parts = [self.estimate(*self.arms.table_of(keys[i : i + _CHUNK])) for i in starts]
        return [np.concatenate(part) for part in zip(*parts, strict=True)]

    def scores(self, y1: Ints, y2: Ints) -> Evaluated:
        """`estimate`, once for each distinct table. Mirrored tables get the very same float."""
        keys, turned = self.representatives(y1, y2)
        keys, back = np.unique(keys, return_inverse=True)
        score, error, upward = (each[back] for each in remembered(self, self._estimates, keys))
        upward ^= turned
        if ARMS in self.symmetry:  # the middle of a diagonal belongs to its upper half
            upward |= y1 == y2
        return Evaluated(score, error, upward)

    def is_upper(self, y1: Ints, y2: Ints) -> Bools:
        return np.asarray(self.scores(y1, y2).upper)

    def strengths(self, y1: Ints, y2: Ints) -> Floats:
        return self.strength(y1, y2, self.scores(y1, y2).value)

    def value(self, table: tuple[Ints, Ints], n: Any, /) -> Floats:
        return self.strengths(*table)

    def evaluate(self, table: tuple[Ints, Ints], n: Any, /) -> Evaluated:
        score, error, upper = self.scores(*table)
        return Evaluated(score, 2 * error, upper)  # a level has an error too

    def level(self, bound: Fraction | tuple[int, int]) -> float:
        """The score at a bound, or that of a table which serves as one."""
        if isinstance(bound, tuple):
            return float(self.scores(*np.array(bound)[:, None]).value[0])
        return self.score_at(bound)

    def compare_precisely(
        self, table: tuple[int, int], n: int, bound: Fraction | tuple[int, int], /
    ) -> int:
        if not isinstance(bound, tuple):
            return compare(self.precise(*table), self.precise_at(bound))
        if not np.ptp(self.representatives(*np.transpose([table, bound]))[0]):
            return 0
        return compare(self.precise(*table), self.precise(*bound))

    def on_side(self, side: int) -> "TableStatistic | None":
        return None if self.side == -side else self


@dataclass(frozen=True, eq=False)
class StatisticBySize(TestStatistic):
    """A `TableStatistic` for each pair of sizes, as far as the method's limits go."""

    for_arms: Callable[[Arms], TableStatistic]
    ratio: Fraction
    limits: TableLimits
    varies_with_n = True

    def at(self, n: int) -> TableStatistic:
        return self.for_arms(checked_arms(n, self.ratio, self.limits))

    def value(self, table: tuple[Ints, Ints], n: int, /) -> Floats:
        check_distinct_tables(table[0].size, self.limits)
        return self.at(n).strengths(*table)


def largest_n(ratio: Fraction, limits: TableLimits) -> int:
    return math.floor(limits.arm / max(ratio, Fraction(1)))


def checked_arms(n: int, ratio: Fraction, limits: TableLimits) -> Arms:
    arms = Arms(n, -(-n * ratio.numerator // ratio.denominator))
    if max(arms) > limits.arm:
        allowed = f"at most {largest_n(ratio, limits):,} for this test"
        raise ValueError(checks.complaint("n", n, allowed))
    return arms


def check_distinct_tables(count: int, limits: TableLimits) -> None:
    if count > limits.tables:
        allowed = f"at most {limits.tables:,} distinct tables for this test"
        raise ValueError(checks.complaint("y", count, allowed))


@dataclass(frozen=True)
class EdgeStatistic(TableStatistic):
    """How firmly an interval excludes `edge`. In the upper tail, the interval lies above it."""

    edge: Fraction

    @property
    def even(self) -> bool:
        return self.edge == 0

    def mirrors(self, other: TableStatistic) -> bool:
        return ARMS in self.relabellings and replace(self, edge=-self.edge) == other


def z_of(strength: float) -> float:
    """The z whose upper tail is e to the −strength."""
    return -float(special.ndtri_exp(-strength))


def z_of_odds(log_odds: float) -> float:
    """The z whose lower tail has these log odds."""
    return math.copysign(z_of(float(np.logaddexp(0, abs(log_odds)))), log_odds)


def normal_guess(
    sizes: tuple[float, float], totals: Values, z: Values, difference: float = 0.0
) -> Floats:
    """The y1 at which the observed difference is z standard errors above `difference`."""
    n1, n2 = sizes
    weight = n1 * n2 / (n1 + n2)
    centre = (difference + totals / n2) * weight
    p1, p2 = np.clip(centre / n1, 0, 1), np.clip((totals - centre) / n2, 0, 1)
    error = np.sqrt(p1 * (1 - p1) / n1 + p2 * (1 - p2) / n2)
    return np.asarray(centre + np.clip(z, -1e9, 1e9) * weight * error)
