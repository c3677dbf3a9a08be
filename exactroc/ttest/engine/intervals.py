"""A rule's regions as intervals of t, with a row for each sample size."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from exactroc.core.decision import REJECTION, Region
from exactroc.core.statistic import BOTH, UPPER
from exactroc.engine.thresholds import Pair, Threshold, ThresholdRule, is_accepted
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats, Ints
from exactroc.ttest.design import Sizes
from exactroc.ttest.engine.statistic import StatisticOfT
from exactroc.ttest.engine.truth import Effect


class Intervals(ABC):
    @abstractmethod
    def of(self, region: Region) -> Floats:
        """The region, in the form of `numerics.intervals`."""

    def check_known(self, truth: Effect) -> None:  # noqa: B027
        """Refuse a truth that puts probability where the decision could not be found."""


class LevelSetIntervals(Intervals):
    """For thresholds on a statistic that knows its own level sets. Each is found when needed."""

    def __init__(self, rule: ThresholdRule, sizes: Sizes) -> None:
        assert isinstance(rule.statistic, StatisticOfT)
        rule.statistic.check_affordable(len(sizes), "n")
        self._rule, self._sizes, self._rows = rule, sizes, np.arange(len(sizes))

    def _beyond_one(self, threshold: Threshold) -> Floats:
        statistic, level = threshold.statistic, _level(threshold)
        if not isinstance(statistic, StatisticOfT):
            return np.full((len(self._rows), 2), np.inf)
        if threshold.side == BOTH:
            return statistic.level_sets(self._sizes).above(level, self._rows)
        return statistic.tails(level, level, self._sizes, self._rows)[threshold.side == UPPER]

    def _beyond(self, pair: Pair) -> tuple[Floats, Floats]:
        first, second = pair
        if isinstance(first.statistic, StatisticOfT) and first.statistic is second.statistic:
            return first.statistic.tails(_level(first), _level(second), self._sizes, self._rows)
        return self._beyond_one(first), self._beyond_one(second)

    @cached_property
    def _rejection(self) -> dict[Region, Floats]:
        return dict(zip(REJECTION, self._beyond(self._rule.reject), strict=True))

    @cached_property
    def _others(self) -> dict[Region, Floats]:
        if pair := self._rule.accept:
            accept = intervals.combine(partial(is_accepted, pair), *self._beyond(pair))
        else:
            low = np.full(len(self._rows), -np.inf if self._rule.accepts_rest else np.inf)
            accept = intervals.between(low, np.inf)
        sets = (accept, *self._rejection.values())
        accept = intervals.combine(lambda accept, lower, upper: accept & ~lower & ~upper, *sets)
        return {Region.ACCEPT: accept, Region.UNDECIDED: intervals.complement(*sets)}

    def of(self, region: Region) -> Floats:
        return (self._rejection if region in REJECTION else self._others)[region]


def _level(threshold: Threshold) -> float:
    """What the statistic must exceed. One step less, unless strict, for where it is flat."""
    if threshold.statistic is None:
        return np.inf
    level = threshold.statistic.level(threshold.bound)
    return level if threshold.strict else float(np.nextafter(level, -np.inf))


class JoinedIntervals(Intervals):
    """Different rules for different rows."""

    def __init__(self, parts: Sequence[Intervals], rows: Sequence[Ints]) -> None:
        self._parts, self._order = parts, np.argsort(np.concatenate(rows))
        self._known: dict[Region, Floats] = {}

    def of(self, region: Region) -> Floats:
        if region not in self._known:
            sets = intervals.aligned(*(part.of(region) for part in self._parts))
            self._known[region] = np.vstack(sets)[self._order]
        return self._known[region]

    def check_known(self, truth: Effect) -> None:
        for part in self._parts:
            part.check_known(truth)
