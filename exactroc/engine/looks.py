"""The loop over looks: carry the studies that go on to the next look, and stop some there.

Given the outcome at a look, the chance that the study has not stopped earlier is free of theta. So
each model follows that chance once, in its own way, and any truth's rates are then weighted sums.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Generic, TypeVar

from exactroc.core.decision import Region
from exactroc.core.looks import Looks
from exactroc.core.progress import tracked
from exactroc.core.rule import Rule

Stopped = TypeVar("Stopped")

_EVERY_REGION = frozenset(Region)


def rules_by_look(rule: Rule, looks: Looks) -> list[Rule]:
    """The rule in force at each look."""
    *earlier, last = looks.ns
    interim = rule.interim(looks.stop_on)
    if not rule.varies_with_n:
        return [interim] * len(earlier) + [rule]
    return [interim.at(n) for n in earlier] + [rule.at(last)]


def ending_regions(looks: Looks) -> list[frozenset[Region]]:
    """For each look, the regions in which the study ends. Outcomes in the others are undecided."""
    return [frozenset(filter(looks.stops_in, Region))] * (len(looks) - 1) + [_EVERY_REGION]


class Survivors(ABC, Generic[Stopped]):
    """The studies that have not stopped yet."""

    @abstractmethod
    def advance(self, look: int) -> bool:
        """Move on to the next look. Gives whether any study gets there."""

    @abstractmethod
    def stop(self, look: int, regions: frozenset[Region]) -> Iterator[Stopped]:
        """End the studies whose outcome lies in these regions, and give them."""


def follow(survivors: Survivors[Stopped], looks: Looks) -> Iterator[Stopped]:
    """Every way in which a study ends, in order of look."""
    for look, regions in enumerate(tracked(ending_regions(looks), "Following the looks")):
        if not survivors.advance(look):
            return
        yield from survivors.stop(look, regions)
