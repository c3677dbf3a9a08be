"""What error spending needs of a data model: a pass over the looks that finds its own bounds."""

from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Generic, TypeVar

# Where a tail begins, in the model's own terms: counts, a t or a nominal p.
Bound = TypeVar("Bound")

# A test's alpha must be positive, so this stands for a look that has nothing to spend.
LEAST_LEVEL = 1e-300
# Where floats decide, this share of a budget is held back to cover their error.
RESERVE = 1e-9


class Running(ABC, Generic[Bound]):
    """The studies that have not yet stopped, under one truth."""

    @abstractmethod
    def advance(self, look: int) -> None:
        """Go on to the next look."""

    @abstractmethod
    def spend(self, side: int, budget: Fraction) -> Bound:
        """End the studies in the widest tail that keeps this side's spending within its budget.

        The side is BOTH for a two-sided p-value that does not split its alpha.
        """

    @abstractmethod
    def stop(self, side: int, bound: Bound) -> None:
        """End the studies in a tail that was found under another truth."""
