"""A rule bound to fixed sample sizes, or to a schedule of looks."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.core import checks, limits
from exactroc.core.decision import Region
from exactroc.core.looks import Looks
from exactroc.core.probabilities import RegionProbabilities, TabulatedProbabilities, TrueParameter
from exactroc.core.progress import tracked
from exactroc.core.protocols import Regions, ThresholdRange
from exactroc.core.rule import Rule, RuleByN
from exactroc.core.split import Split
from exactroc.core.statistic import TestStatistic
from exactroc.engine import zones
from exactroc.engine.looks import rules_by_look
from exactroc.engine.thresholds import ThresholdRule, is_monotone
from exactroc.numerics.arrays import Ints
from exactroc.twoarm.engine import rational
from exactroc.twoarm.engine.enumeration import (
    EnumeratedLayout,
    check_tables_asked,
    enumerated_range,
)
from exactroc.twoarm.engine.layout import EdgeLayout, Layout, check_diagonals
from exactroc.twoarm.engine.sequential import SequentialStudy
from exactroc.twoarm.engine.split import TableSplit
from exactroc.twoarm.engine.statistic import StatisticBySize, TableStatistic, checked_arms
from exactroc.twoarm.engine.study import FixedStudy, Study
from exactroc.twoarm.engine.truth import Batch, Common, Independent


class StudyRegions(Regions[TrueParameter]):
    """An array of studies of one rule: `which` gives each place's index in `studies`."""

    def __init__(self, studies: Sequence[Study], which: Ints) -> None:
        self.studies, self.which = studies, which

    def _cells(self, truth: TrueParameter) -> Iterator[tuple[Study, Ints, Ints]]:
        """Each study, its flat places in the result, and the index of the truth at each."""
        rows = np.arange(math.prod(truth.shape)).reshape(truth.shape)
        which, rows = (v.ravel() for v in np.broadcast_arrays(self.which, rows))
        order = np.argsort(which, kind="stable")
        bounds = np.searchsorted(which[order], np.arange(len(self.studies) + 1))
        for study, start, stop in zip(self.studies, bounds[:-1], bounds[1:], strict=True):
            yield study, order[start:stop], rows[order[start:stop]]

    def _blank(self, truth: TrueParameter, dtype: type) -> tuple[NDArray[Any], NDArray[Any]]:
        """The masses by zone, and a flat view to fill them in."""
        looks = len(self.studies[0].layouts) if self.studies else 1
        shape = np.broadcast_shapes(self.which.shape, truth.shape)
        mass: NDArray[Any] = np.zeros((zones.COUNT, *shape, looks), dtype=dtype)
        return mass, mass.reshape(zones.COUNT, math.prod(shape), looks)

    def under(self, truth: TrueParameter) -> RegionProbabilities:
        (mass, flat), errors = self._blank(truth, float), [0.0]
        if isinstance(truth, Common):
            for study, places, _ in self._cells(truth):
                flat[:, places], error = study.weigh_common(truth)
                errors.append(error)
            return TabulatedProbabilities(zones.by_region(mass), max(errors))
        assert isinstance(truth, Independent)
        work = [
            (study, places[batch.places], batch)
            for study, places, rows in self._cells(truth)
            for batch in truth.batches(rows, study.arms, study.log_tail)
        ]
        check_batches((study, batch) for study, _, batch in work)
        for study, places, batch in tracked(work, "Summing over the tables"):
            flat[:, places], error = study.weigh(batch)
            errors.append(error)
        return TabulatedProbabilities(zones.by_region(mass), max(errors))

    def exactly_under(self, truth: TrueParameter) -> RegionProbabilities:
        (mass, flat), items = self._blank(truth, object), truth.items()
        for study, places, rows in self._cells(truth):
            flat[:, places] = rational.masses(study, [items[row] for row in rows])
        return TabulatedProbabilities(zones.by_region(mass))

    def split(self, look: int) -> Split:
        (study,) = self.studies
        stops = zip(zones.REGIONS, study.stops[look], strict=True)
        return TableSplit(
            study.layouts[look], [r if stop else Region.UNDECIDED for r, stop in stops]
        )

    @property
    def ranges_are_costly(self) -> bool:
        """They need every table, where a rate needs only the probable ones."""
        (study,) = self.studies
        asked = study.asked(layout.arms.tables for layout in study.layouts)
        return asked[True] > limits.MAX_RANKED_ONE_BY_ONE or asked[False] > limits.MAX_RANKED

    def threshold_ranges(self, statistic: TestStatistic) -> tuple[ThresholdRange, ThresholdRange]:
        (study,) = self.studies
        looks = [each for each, stops in zip(study.layouts, study.stops, strict=True) if any(stops)]
        sized = [statistic.at(layout.arms.n1) for layout in looks]
        if study.is_enumerated or not all(each.monotone for each in sized):
            check_tables_asked(sum(each.arms.tables for each in looks), statistic.one_at_a_time)
            return (reduce(ThresholdRange.__and__, map(enumerated_range, looks, sized)),) * 2
        assert isinstance(statistic, StatisticBySize)
        most = int(limits.MAX_DIAGONALS_TO_RETUNE / max(statistic.limits.relative_cost, 1))
        if sum(layout.arms.total for layout in looks) > most:
            allowed = f"such that the sizes of both arms at all looks sum to at most {most:,}"
            sizes = [layout.arms.n1 for layout in looks]
            raise ValueError(checks.complaint("n", sizes, f"{allowed}, to vary this test"))
        lower = upper = ThresholdRange()
        for layout, each in zip(looks, sized, strict=True):
            assert isinstance(layout, EdgeLayout)
            assert isinstance(each, TableStatistic)
            check_diagonals(layout.arms.totals, layout.arms, statistic.limits)
            below, above = layout.threshold_ranges(each)
            lower, upper = lower & below, upper & above
        return lower, upper


def check_batches(work: Iterable[tuple[Study, Batch]]) -> None:
    """Refuse, before any is asked, to ask a rule about too many tables in all."""
    asked = Counter[bool]()
    for study, batch in work:
        if study.is_enumerated:
            asked += study.asked(len(rows) * len(columns) for rows, columns in study.windows(batch))
    for one_at_a_time, count in asked.items():
        check_tables_asked(count, one_at_a_time)


def limits_of(rule: Rule) -> limits.TableLimits:
    if isinstance(rule, RuleByN):
        return max(map(limits_of, rule.parts), key=lambda each: each.relative_cost)
    if isinstance(rule, ThresholdRule) and isinstance(rule.statistic, StatisticBySize):
        return rule.statistic.limits
    return limits.ENUMERATED_ONE_BY_ONE if rule.one_at_a_time else limits.ENUMERATED_IN_ARRAYS


def layout_of(rule: Rule, n: int, ratio: Fraction, table_limits: limits.TableLimits) -> Layout:
    """For the rule in force at n: by search where it has earned that, and else by enumeration."""
    arms = checked_arms(n, ratio, table_limits)
    if is_monotone(rule):
        return EdgeLayout(rule, arms, table_limits)
    return EnumeratedLayout(rule, arms, table_limits)


def fixed_regions(rule: Rule, ratio: Fraction, n: Ints) -> StudyRegions:
    (sizes, which), allows = np.unique(n, return_inverse=True), limits_of(rule)
    if sizes.size > 10 * allows.every or sizes.sum() > allows.summed_n:
        allowed = (
            f"at most {10 * allows.every:,} different sizes, with a sum up to {allows.summed_n:,},"
            " for this test"
        )
        raise ValueError(checks.complaint("n", n, allowed))
    checked_arms(int(sizes.max(initial=1)), ratio, allows)
    layouts = [layout_of(rule.at(size), size, ratio, allows) for size in sizes.tolist()]
    return StudyRegions(list(map(FixedStudy, layouts)), which.reshape(n.shape))


def check_schedule(looks: Looks, allows: limits.TableLimits, name: str = "n") -> None:
    most = int(limits.MAX_TABLE_LOOKS / max(allows.relative_cost / 4, 1))
    if len(looks) > most or sum(looks) > allows.summed_n:
        allowed = f"at most {most:,} looks, with a sum up to {allows.summed_n:,}, for this test"
        raise ValueError(checks.complaint(name, looks, allowed))


def sequential_regions(rule: Rule, ratio: Fraction, looks: Looks) -> StudyRegions:
    check_schedule(looks, allows := limits_of(rule))
    checked_arms(looks.ns[-1], ratio, allows)
    rules = zip(rules_by_look(rule, looks), looks, strict=True)
    layouts = [layout_of(each, n, ratio, allows) for each, n in rules]
    return StudyRegions([SequentialStudy(layouts, looks)], np.array(0))
