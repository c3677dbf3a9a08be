"""How a p-value becomes a design. `design.spending` holds the loop over looks."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, Generic

from exactroc.core.looks import Looks
from exactroc.core.statistic import LOWER, UPPER
from exactroc.engine.spending import Bound, Running
from exactroc.families.design import SequentialDesign
from exactroc.families.pvalue import DirectedPValueTest


class Spending(ABC, Generic[Bound]):
    """Error spending for one p-value on one schedule."""

    looks: Looks

    @property
    @abstractmethod
    def shares(self) -> Mapping[int, Fraction]:
        """The part of alpha for each side that rejects."""

    @abstractmethod
    def distance_from_null(self, theta: Any) -> float:
        """Positive if a checked `theta` lies above H0, and negative if below."""

    @abstractmethod
    def running(self, theta: Any, budgets: Sequence[Fraction]) -> Running[Bound]:
        """All studies before the first look, under a checked `theta`, or under H0 for None.

        The budgets tell how small a chance will matter.
        """

    @abstractmethod
    def design(
        self, efficacy: Mapping[int, Sequence[Bound]], futility: Sequence[Bound], theta: Any
    ) -> SequentialDesign:
        """The design with these bounds. `futility` is empty, or leaves out just the last look."""


def tail_by_tail(test: DirectedPValueTest) -> dict[int, Fraction]:
    """The `shares` of a test whose tails each have a part of alpha to themselves."""
    return {side: share for side, share in zip((LOWER, UPPER), test.shares, strict=True) if share}
