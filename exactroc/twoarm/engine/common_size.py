"""The largest rate over θ1 = θ2, where the tables' chances given their total are free of θ."""

import math
from collections.abc import Sequence

import numpy as np

from exactroc.engine import zones
from exactroc.numerics import bernstein
from exactroc.numerics.arrays import Bools, Floats
from exactroc.numerics.bernstein import Peak
from exactroc.numerics.decimals import Proportion
from exactroc.twoarm.engine.layout import EdgeLayout, Layout
from exactroc.twoarm.engine.margin import EQUALITY, Search
from exactroc.twoarm.engine.sequential import SequentialStudy
from exactroc.twoarm.engine.study import Study
from exactroc.twoarm.engine.truth import Binomials
from exactroc.twoarm.region_size import region_size


def _at_fixed_n(layout: Layout, chosen: Bools) -> Peak:
    if isinstance(layout, EdgeLayout) and chosen[zones.REJECT_UPPER]:  # in logs, for tiny sizes
        logs = region_size(layout.arms, EQUALITY).terms(layout.edges())
        scale = max(float(logs.max()), -1e300)
        height, place, _ = _peak([np.exp(logs - scale)])
        return Peak(height * math.exp(scale), place)
    return _peak([layout.mass_by_total(layout.arms.totals)[chosen].sum(axis=0)])


def _peak(coefficients: Sequence[Floats], level: float = 0.0) -> Peak:
    peak = bernstein.peak([bernstein.values_at_nodes(c[None])[0] for c in coefficients], level)
    return peak._replace(place=(float(peak.place.p),) * 2)


def _is_even(study: SequentialStudy) -> bool:
    """Whether a common proportion and its complement give the same rate of each decision."""
    layouts = [layout for layout in study.layouts if isinstance(layout, EdgeLayout)]
    if len(layouts) < len(study.layouts):
        return False
    widths = [np.diff(layout.edges(), axis=0) for layout in layouts]
    if all(np.array_equal(each, each[::-1, ::-1]) for each in widths):
        return True
    equal_arms = all(layout.arms.n1 == layout.arms.n2 for layout in layouts)
    return equal_arms and all(np.array_equal(each, each[:, ::-1]) for each in widths)


def _under_looks(study: SequentialStudy, chosen: Bools, search: Search) -> Peak:
    study.null_bands([each.arms.totals for each in study.layouts])  # refuses too much work at once
    low, high = search.stretch
    if even := _is_even(study):
        low, high = min(low, 1 - high), 0.5
    ends = Binomials(Proportion(np.array([low, high]), 1 - np.array([low, high])))
    totals = [ends.window(each.arms.total, study.log_tail) for each in study.layouts]
    masses = study.mass_by_total(totals, set(np.flatnonzero(chosen).tolist()))
    by_look = [mass[chosen].sum(axis=0) for mass in masses]
    if even:  # the upper half, which was left short, mirrors the lower
        by_look = [np.maximum(each, each[::-1]) for each in by_look]
    return _peak(by_look, search.level)


def over_common_proportions(study: Study, chosen: Bools, search: Search) -> Peak:
    """The largest chance of ending in the chosen zones, which are those of one decision."""
    if isinstance(study, SequentialStudy):
        return _under_looks(study, chosen, search)
    return _at_fixed_n(study.layouts[0], chosen)
