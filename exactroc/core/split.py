"""One look's regions, as sets of outcomes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from numpy.typing import NDArray

from exactroc.core.decision import Decision, Region
from exactroc.core.isolation import Isolated
from exactroc.core.pictures import Picture
from exactroc.numerics.arrays import Ints
from exactroc.numerics.decimals import Number


class OutcomeSet(Isolated, ABC):
    """A lazy set of outcomes. Finite ones also have a length, and iterate."""

    @abstractmethod
    def __contains__(self, outcome: object) -> bool: ...

    @abstractmethod
    def __repr__(self) -> str:
        """A few words, such as '0..5, 15..20' or 'none'."""

    @property
    @abstractmethod
    def extent(self) -> float:
        """How much it holds: a count, or any measure that is 0 only for the empty set."""

    def __bool__(self) -> bool:
        return self.extent > 0


class OutcomeLine(NamedTuple):
    """Outcomes in rising order, as the least and greatest of each run that has one decision."""

    name: str
    runs: list[tuple[float, float, Decision]]


class Split(ABC):
    """The regions at one look. Outcomes that do not stop the study there are undecided."""

    @abstractmethod
    def outcomes(self, *regions: Region) -> OutcomeSet:
        """The union of these regions."""

    @abstractmethod
    def edges(self) -> dict[str, Any]:
        """`lower_max`, `accept_min`, `accept_max` and `upper_min`; None for an empty region."""

    @abstractmethod
    def line(self, theta: Any) -> OutcomeLine:
        """The counts or the t; on two arms, the tables with the total that a pair theta expects."""

    @abstractmethod
    def disagreement(self, other: Any) -> OutcomeSet:
        """The outcomes that just one of two splits of the same sample space rejects."""

    @abstractmethod
    def picture(self, null: Number | None) -> Picture:
        """The regions, beside the distribution of the outcome at `null` where that can be drawn."""

    def decisions(self) -> NDArray[Any]:
        raise TypeError(
            "only counts have a decision for each outcome: use the regions, or check_simulation"
        )

    def every_outcome(self) -> dict[str, Ints]:
        """A column for y, or for each of y1 and y2, in the order of `decisions`."""
        raise TypeError("only counts have a row for each outcome; use the regions")
