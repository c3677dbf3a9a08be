"""Relabellings of a table that leave its statistic as it is, and so settle ties at once."""

from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from exactroc.numerics.arrays import Bools, Ints
from exactroc.twoarm.engine.lattice import Arms


class Relabelling(NamedTuple):
    """Swap the arms, or success with failure, or both; then add `shift` to the counts."""

    swaps_arms: bool
    swaps_outcomes: bool
    shift: tuple[int, int] = (0, 0)

    @property
    def turns(self) -> bool:
        """Whether it changes the sign of the difference."""
        return self.swaps_arms != self.swaps_outcomes

    def image(self, sizes: tuple[Any, Any], y1: Any, y2: Any) -> tuple[Any, Any]:
        if self.swaps_outcomes:
            y1, y2 = sizes[0] - y1, sizes[1] - y2
        if self.swaps_arms:
            y1, y2 = y2, y1
        return y1 + self.shift[0], y2 + self.shift[1]


Symmetry: TypeAlias = frozenset[Relabelling]

ARMS = Relabelling(swaps_arms=True, swaps_outcomes=False)
OUTCOMES = Relabelling(swaps_arms=False, swaps_outcomes=True)
ARMS_AND_OUTCOMES = Relabelling(swaps_arms=True, swaps_outcomes=True)


def of_counts(arms: Arms) -> Symmetry:
    """Those that map the lattice onto itself."""
    return frozenset({ARMS, OUTCOMES, ARMS_AND_OUTCOMES} if arms.n1 == arms.n2 else {OUTCOMES})


@lru_cache(maxsize=256)
def of_posteriors(arms: Arms, a: Fraction, b: Fraction, c: Fraction, d: Fraction) -> Symmetry:
    """Those that permute the posterior's shapes, under the priors Beta(a, b) and Beta(c, d).

    Under Beta(2, 8), y successes in n give the mirror image of what n − y + 6 successes give.
    """
    sizes, found = (arms.n1 + a + b, arms.n2 + c + d), set()
    for plain in (ARMS, OUTCOMES, ARMS_AND_OUTCOMES):
        first, second = plain.image(sizes, a, c)
        origin = plain.image(arms, 0, 0)
        shift = first - a - origin[0], second - c - origin[1]
        whole = all(step.denominator == 1 for step in shift)
        if whole and (sizes[0] == sizes[1] or not plain.swaps_arms):
            found.add(plain._replace(shift=(int(shift[0]), int(shift[1]))))
    return frozenset(found)


def keeping_direction(symmetry: Symmetry) -> Symmetry:
    return frozenset(each for each in symmetry if not each.turns)


def balanced(symmetry: Symmetry, arms: Arms, y1: Any, y2: Any) -> Bools:
    """Whether each table is its own image when turned round, and so leans neither way."""
    found = np.zeros(np.shape(y1), dtype=bool)
    for relabelling in symmetry - keeping_direction(symmetry):
        first, second = relabelling.image(arms, y1, y2)
        found |= (first == y1) & (second == y2)
    return found


def representatives(symmetry: Symmetry, arms: Arms, y1: Ints, y2: Ints) -> tuple[Ints, Bools]:
    """The key of the table that stands for each one's images, and whether it is turned round."""
    keys, turned = arms.key(y1, y2), np.zeros(y1.shape, dtype=bool)
    for relabelling in sorted(symmetry):
        first, second = relabelling.image(arms, y1, y2)
        image = arms.key(first, second)
        later = image > keys
        if any(relabelling.shift):
            later &= (first >= 0) & (first <= arms.n1) & (second >= 0) & (second <= arms.n2)
        turned[later] = relabelling.turns
        keys = np.where(later, image, keys)
    return keys, turned
