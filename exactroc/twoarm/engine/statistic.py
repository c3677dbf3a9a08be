"""What a test makes of each table, before any threshold.

Walk along a diagonal, with y1 rising and y2 falling. Every test's evidence against H0 falls and
then rises, or does just one of these. Tables on the rising part are *upward*. So each tail of a
region meets each diagonal in one run, and a region is known once its edges are.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from exactroc.numerics.arrays import Bools, Floats, Ints, Values
from exactroc.numerics.decimals import log_fraction
from exactroc.numerics.precise import Precise
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.symmetry import (
    ARMS,
    Symmetry,
    balanced,
    keeping_direction,
    of_counts,
    representatives,
)

LOWER, BOTH, UPPER = -1, 0, 1
SIDES = {"less": LOWER, "two-sided": BOTH, "greater": UPPER}
_CHUNK = 1 << 16


class Scored(NamedTuple):
    """Evidence in floats. Infinite scores are exact."""

    score: Floats
    upward: Bools
    error: Floats  # a bound on the rounding error of the score


def rounding(size: float, magnitude: Values) -> Floats:
    """Bounds the error of logs in saddle-point form: some ulps of a standard deviation and of them.

    The tests measure the true error against 130 digits, and find it several times smaller.
    """
    finite = np.where(np.isfinite(magnitude), np.abs(magnitude), 0)
    return np.asarray(2e-12 + 4e-15 * math.sqrt(size) + 4e-14 * finite)


@dataclass(frozen=True)
class Evidence(ABC):
    """A test's evidence on one lattice. Its *score* is any rising function of its strength.

    A threshold arrives as a *bound*, e to the strength: 1/alpha, BF10, or 1/(1 − level).
    """

    arms: Arms
    side: int  # the tail that can reject

    @abstractmethod
    def evaluate(self, y1: Ints, y2: Ints) -> Scored:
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
    def precise_seconds(self) -> float:
        """About what `precise` costs, for a table that is not balanced."""
        return 2e-5

    @property
    def relabellings(self) -> Symmetry:
        """Those under which this kind of evidence at most turns round."""
        return of_counts(self.arms)

    @property
    def even(self) -> bool:
        """Whether turning a table round leaves its score as it is."""
        return self.side == BOTH

    @cached_property
    def symmetry(self) -> Symmetry:
        return self.relabellings if self.even else keeping_direction(self.relabellings)

    def mirrors(self, other: "Evidence") -> bool:
        """Whether this is the other evidence with the arms swapped."""
        return ARMS in self.symmetry and self == other

    def guess(self, totals: Ints, score: float, side: int) -> Floats:
        """About the y1 at which each diagonal has this score. It only starts a search."""
        return normal_guess(self.arms, totals, side * z_of(max(score, 0) + math.log(2)))

    def balanced(self, y1: Values, y2: Values) -> Bools:
        return balanced(self.relabellings, self.arms, y1, y2)

    def representatives(self, y1: Ints, y2: Ints) -> tuple[Ints, Bools]:
        return representatives(self.symmetry, self.arms, y1, y2)

    def scores(self, y1: Ints, y2: Ints) -> Scored:
        """`evaluate`, once for each distinct table. Mirrored tables get the very same float."""
        keys, turned = self.representatives(y1, y2)
        keys, back = np.unique(keys, return_inverse=True)
        starts = range(0, max(keys.size, 1), _CHUNK)
        parts = [self.evaluate(*self.arms.table_of(keys[i : i + _CHUNK])) for i in starts]
        score, upward, error = (np.concatenate(part)[back] for part in zip(*parts, strict=True))
        upward ^= turned
        if ARMS in self.symmetry:  # the middle of a diagonal belongs to its upper half
            upward |= y1 == y2
        return Scored(score, upward, error)

    def margins(self, y1: Ints, y2: Ints, levels: Floats) -> Scored:
        """How far each score is above a level. Override it where the sign is cheaper to find."""
        score, upward, error = self.scores(y1, y2)
        margin = np.subtract(score, levels, out=np.zeros(score.shape), where=score != levels)
        return Scored(margin, upward, error)

    def strengths(self, y1: Ints, y2: Ints) -> Floats:
        return self.strength(y1, y2, self.scores(y1, y2).score)


@dataclass(frozen=True)
class EdgeEvidence(Evidence):
    """Evidence that θ1 − θ2 is not `edge`. It is upward where the interval lies above that."""

    edge: Fraction

    @property
    def even(self) -> bool:
        return self.edge == 0

    def mirrors(self, other: Evidence) -> bool:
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
