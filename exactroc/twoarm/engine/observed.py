"""The rest of a study on two arms: the same regions, counted from the data so far."""

import numpy as np

from exactroc.numerics.arrays import Ints
from exactroc.twoarm.engine.enumeration import EnumeratedLayout
from exactroc.twoarm.engine.lattice import Arms, integers
from exactroc.twoarm.engine.layout import EdgeLayout, Layout
from exactroc.twoarm.engine.regions import StudyRegions
from exactroc.twoarm.engine.sequential import SequentialStudy
from exactroc.twoarm.engine.study import FixedStudy, Study


class _RemainingEdges(EdgeLayout):
    def __init__(self, whole: EdgeLayout, table: tuple[int, int], arms: Arms) -> None:
        super().__init__(whole.rule, arms, whole.limits)
        self._whole, self._table = whole, table

    def edges(self, totals: range | None = None) -> Ints:
        totals, so_far = totals or self.arms.totals, sum(self._table)
        edges = self._whole.edges(range(totals.start + so_far, totals.stop + so_far))
        return np.asarray(np.clip(edges - self._table[0], *self.arms.ends(integers(totals))))


class _RemainingTables(EnumeratedLayout):
    def __init__(self, whole: EnumeratedLayout, table: tuple[int, int], arms: Arms) -> None:
        super().__init__(whole.rule, arms, whole.limits)
        self._whole, self._table = whole, table

    def zones_of(self, y1: Ints, y2: Ints) -> Ints:
        return self._whole.zones_of(y1 + self._table[0], y2 + self._table[1])


def remaining(regions: StudyRegions, table: tuple[int, int], so_far: Arms) -> StudyRegions:
    """The regions of the successes still to come, after this table."""

    def rest_of_look(layout: Layout) -> Layout:
        arms = Arms(layout.arms.n1 - so_far.n1, layout.arms.n2 - so_far.n2)
        if isinstance(layout, EdgeLayout):
            return _RemainingEdges(layout, table, arms)
        assert isinstance(layout, EnumeratedLayout)
        return _RemainingTables(layout, table, arms)

    def rest_of_study(study: Study) -> Study:
        layouts = list(map(rest_of_look, study.layouts))
        if isinstance(study, SequentialStudy):
            return SequentialStudy(layouts, study.looks)
        return FixedStudy(layouts[0])

    return StudyRegions(list(map(rest_of_study, regions.studies)), regions.which)
