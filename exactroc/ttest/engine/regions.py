"""A test's regions at many sample sizes: what fixed and sequential plans share."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from exactroc.core import checks
from exactroc.core.decision import REJECTION, Region
from exactroc.core.protocols import Regions, ThresholdRange
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats, Ints
from exactroc.ttest.engine.split import TSplit
from exactroc.ttest.engine.truth import Effect

if TYPE_CHECKING:
    from exactroc.ttest.base import TTest

# What the tails and the edges of the regions are good to.
FIXED_ERROR = 1e-11


class RegionsOfT(Regions[Effect]):
    """A test's regions at each of a flat array of sizes, worked out when first needed."""

    def __init__(self, test: TTest, ns: Ints) -> None:
        test.evidence.check_affordable(len(ns), "n")
        self.test, self.sizes = test, test.model.sizes(ns)

    @cached_property
    def _rejection(self) -> dict[Region, Floats]:
        return dict(zip(REJECTION, self.test.rejection(self.sizes), strict=True))

    @cached_property
    def _others(self) -> dict[Region, Floats]:
        sets = (self.test.acceptance(self.sizes), *self._rejection.values())
        accept = intervals.combine(lambda accept, lower, upper: accept & ~lower & ~upper, *sets)
        return {Region.ACCEPT: accept, Region.UNDECIDED: intervals.complement(*sets)}

    def sets(self, region: Region) -> Floats:
        """The region as `intervals`, one row for each size."""
        return (self._rejection if region in REJECTION else self._others)[region]

    def binding(self, region: Region) -> Floats:
        """The part of `sets` in which the study ends with that decision, or goes on without."""
        return self.sets(region)

    @abstractmethod
    def _largest_rates(self) -> Floats: ...

    def size(self, *, exact: bool = False) -> Floats:
        if exact:
            raise ValueError(checks.complaint("exact", exact, "False for a t-test"))
        return self._largest_rates()

    def split(self, look: int) -> TSplit:
        null = self.test.default_null
        sets = {region: self.binding(region)[[look]] for region in Region}
        shown = self.test.evidence.anchors[0] if null is None else float(null)
        return TSplit(sets, self.sizes[[look]], shown)

    def span(self, test: TTest) -> tuple[ThresholdRange, ThresholdRange]:
        lower, upper = (self._tail_span(test, region) for region in REJECTION)
        return lower, upper

    def _tail_span(self, test: TTest, region: Region) -> ThresholdRange:
        side = 1 if region == Region.REJECT_UPPER else -1
        landscape = test.evidence.landscape(self.sizes)
        start = side * landscape.centre[:, None]  # where this tail of `test` begins
        has_tail = start[:, 0] < np.inf
        edge = intervals.hull(self.sets(region))[side < 0]
        # Two tails that meet have no kept outcome between them, and no end there in their union.
        ends = intervals.union(*self._rejection.values())
        beside = np.isfinite(ends) & ((side * ends >= start) | (ends == edge[:, None]))
        beside &= has_tail[:, None]
        at_ends = np.full(ends.shape, -np.inf)
        at_ends[beside] = test.evidence.strength(ends[beside], self.sizes[np.nonzero(beside)[0]])
        # Evidence may fall again as t grows, so a kept outcome need not be beside an end.
        spared = (side * landscape.knots >= start) & ~intervals.holds(ends, landscape.knots)
        kept = max(at_ends.max(), landscape.heights[spared].max(initial=-np.inf))

        weakest = np.where(has_tail, landscape.heights.min(axis=1), -np.inf)
        at_edge = np.where((ends == edge[:, None]) & (side * ends >= start), at_ends, -np.inf)
        rejected = np.maximum(weakest, at_edge.max(axis=1))[side * edge < np.inf]
        return ThresholdRange(float(kept), float(rejected.min(initial=np.inf)))
