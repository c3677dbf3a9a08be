"""The largest rejection rate over a null for two proportions."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.engine import zones
from exactroc.numerics import bernstein
from exactroc.numerics.decimals import Number
from exactroc.numerics.windows import reach
from exactroc.twoarm.engine import rational
from exactroc.twoarm.engine.layout import EdgeLayout, Layout
from exactroc.twoarm.engine.margin import EQUALITY
from exactroc.twoarm.engine.regions import StudyRegions
from exactroc.twoarm.engine.sequential import SequentialStudy
from exactroc.twoarm.engine.study import Study
from exactroc.twoarm.region_size import region_size

_REJECTING = [zones.REJECT_LOWER, zones.REJECT_UPPER]


def _at_fixed_n(layout: Layout) -> float:
    if isinstance(layout, EdgeLayout):
        coefficients = region_size(layout.arms, EQUALITY).terms(layout.edges())
        return math.exp(bernstein.log_maximum(coefficients[None])[0])
    rejected = layout.mass_by_total(layout.arms.totals)[_REJECTING].sum(axis=0)
    return float(bernstein.maximum([rejected[None]])[0])


def _is_even(study: SequentialStudy) -> bool:
    """Whether a common proportion and its complement give the same rejection rate."""
    layouts = [layout for layout in study.layouts if isinstance(layout, EdgeLayout)]
    if len(layouts) < len(study.layouts):
        return False
    widths = [np.diff(layout.edges(), axis=0) for layout in layouts]
    if all(np.array_equal(each, each[::-1, ::-1]) for each in widths):
        return True
    equal_arms = all(layout.arms.n1 == layout.arms.n2 for layout in layouts)
    return equal_arms and all(np.array_equal(each, each[:, ::-1]) for each in widths)


def _under_looks(study: SequentialStudy) -> float:
    totals = [layout.arms.totals for layout in study.layouts]
    study.null_bands(totals)  # refuses too much work before any edge is found
    if even := _is_even(study):
        totals = [t[: len(t) // 2 + 2 + int(reach(len(t) / 4, study.log_tail))] for t in totals]
    rejected = [m[_REJECTING].sum(axis=0) for m in study.mass_by_total(totals, set(_REJECTING))]
    if even:  # the upper half, which was left short, mirrors the lower
        rejected = [np.maximum(each, each[::-1]) for each in rejected]
    return float(bernstein.maximum([each[None] for each in rejected])[0])


def _over_common_proportions(study: Study) -> float:
    return min(
        _under_looks(study)
        if isinstance(study, SequentialStudy)
        else _at_fixed_n(study.layouts[0]),
        1.0,
    )


def largest_rate(
    regions: StudyRegions, null: tuple[Number, Number], *, exact: bool
) -> NDArray[Any]:
    if null != (0, 0):
        raise ValueError(
            "test must be one with H0: θ1 = θ2, since the maximum over a ROPE or a directional null"
            " cannot be certified (rates gives the false positive rate at any theta in it)"
        )
    sizes = list(map(rational.size if exact else _over_common_proportions, regions.studies))
    return np.asarray(np.array(sizes, dtype=object if exact else float)[regions.which])
