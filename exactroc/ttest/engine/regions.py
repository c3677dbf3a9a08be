"""A rule's regions at many sample sizes: what fixed and sequential plans share."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from exactroc.core.decision import REJECTION, Region
from exactroc.core.protocols import Regions, ThresholdRange
from exactroc.core.rule import Rule
from exactroc.core.statistic import TestStatistic
from exactroc.engine.thresholds import ThresholdRule
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats, Ints
from exactroc.ttest.design import Design
from exactroc.ttest.engine.intervals import Intervals, JoinedIntervals, LevelSetIntervals
from exactroc.ttest.engine.probing import ProbedIntervals, probed_range
from exactroc.ttest.engine.split import TSplit
from exactroc.ttest.engine.statistic import StatisticOfT
from exactroc.ttest.engine.truth import Effect

# What the tails and the edges of the regions are good to.
FIXED_ERROR = 1e-11


def declared_statistic(rule: Rule) -> StatisticOfT | None:
    """The rule's statistic, if that knows its level sets. Otherwise the rule must be probed."""
    statistic = rule.statistic if isinstance(rule, ThresholdRule) else None
    return statistic if isinstance(statistic, StatisticOfT) else None


def intervals_of(rule: Rule, design: Design, ns: Ints) -> Intervals:
    if rule.varies_with_n:
        return intervals_by_row([rule.at(n) for n in ns.tolist()], design, ns)
    if isinstance(rule, ThresholdRule) and declared_statistic(rule):
        return LevelSetIntervals(rule, design.sizes(ns))
    return ProbedIntervals(rule, design, ns)


def intervals_by_row(rules: Sequence[Rule], design: Design, ns: Ints) -> Intervals:
    """The regions of rules[i] at ns[i]."""
    places: dict[Rule, list[int]] = {}
    for row, rule in enumerate(rules):
        places.setdefault(rule, []).append(row)
    parts = [intervals_of(rule, design, ns[rows]) for rule, rows in places.items()]
    return JoinedIntervals(parts, list(map(np.array, places.values())))


class RegionsOfT(Regions[Effect]):
    """Regions at each of a flat array of sizes."""

    def __init__(self, design: Design, ns: Ints, regions: Intervals) -> None:
        self.ns, self.sizes, self.intervals = ns, design.sizes(ns), regions

    def binding(self, region: Region) -> Floats:
        """The t at which the study ends in this region, or for UNDECIDED goes on."""
        return self.intervals.of(region)

    @cached_property
    def rejection(self) -> Floats:
        return intervals.union(*map(self.intervals.of, REJECTION))

    def split(self, look: int) -> TSplit:
        return TSplit({r: self.binding(r)[[look]] for r in Region}, self.sizes[[look]])

    def threshold_ranges(self, statistic: TestStatistic) -> tuple[ThresholdRange, ThresholdRange]:
        if not isinstance(statistic, StatisticOfT):
            return (probed_range(statistic, self.ns, self.rejection),) * 2
        lower, upper = (self._range_in_tail(statistic, region) for region in REJECTION)
        return lower, upper

    def _range_in_tail(self, statistic: StatisticOfT, region: Region) -> ThresholdRange:
        side = 1 if region == Region.REJECT_UPPER else -1
        level_sets = statistic.level_sets(self.sizes)
        start = side * level_sets.centre[:, None]  # where this tail of the statistic begins
        has_tail = start[:, 0] < np.inf
        edge = intervals.hull(self.intervals.of(region))[side < 0]
        # Two tails that meet have no kept outcome between them, and no end there in their union.
        ends = self.rejection
        beside = np.isfinite(ends) & ((side * ends >= start) | (ends == edge[:, None]))
        beside &= has_tail[:, None]
        at_ends = np.full(ends.shape, -np.inf)
        at_ends[beside] = statistic.strength(ends[beside], self.sizes[np.nonzero(beside)[0]])
        # The statistic may fall again as t grows, so a kept outcome need not be beside an end.
        spared = (side * level_sets.knots >= start) & ~intervals.holds(ends, level_sets.knots)
        kept = max(at_ends.max(), level_sets.heights[spared].max(initial=-np.inf))

        weakest = np.where(has_tail, level_sets.heights.min(axis=1), -np.inf)
        at_edge = np.where((ends == edge[:, None]) & (side * ends >= start), at_ends, -np.inf)
        rejected = np.maximum(weakest, at_edge.max(axis=1))[side * edge < np.inf]
        return ThresholdRange(float(kept), float(rejected.min(initial=np.inf)))
