"""The largest rejection rate over a null for Cohen's d."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from exactroc.core.decision import REJECTION, Region
from exactroc.engine.thresholds import ThresholdRule
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats
from exactroc.numerics.level_sets import LevelSets
from exactroc.ttest.design import Sizes
from exactroc.ttest.engine.fixed import FixedRegions
from exactroc.ttest.engine.sequential.regions import SequentialRegions
from exactroc.ttest.engine.sequential.steps import position, statistic
from exactroc.ttest.engine.truth import FixedEffect
from exactroc.ttest.tails import TailProbability

_MOST_EFFECTS = 2000
# Neither Z nor √ν·(S − 1) exceeds this with a chance above 1e-15.
_SURE = 8.0


def _passing_effect(edges: Floats, sizes: Sizes) -> float:
    """A d from which t lies above every finite edge at every size, but for a chance of 1e-15."""
    last = np.where(np.isfinite(edges), edges, 0).max(axis=1, initial=0)
    return float(((last * (1 + _SURE / np.sqrt(sizes.df)) + _SURE) / sizes.root_n).max())


def _search(
    rate: Callable[[Floats], Floats], low: float, high: float, edges: Floats, sizes: Sizes
) -> float:
    """The maximum of `rate` from low to high, given the regions' edges at each look.

    The rate changes no faster than the last look's likelihood, whose width in λ is √(1 + λ²/2ν).
    So a grid of half that width brackets every peak.
    """
    root_n = sizes.root_n[-1]
    # Past the last edge the rate no longer changes, which closes an infinite null.
    high = min(high, max(_passing_effect(edges, sizes), low + 1 / root_n))
    low = max(low, min(-_passing_effect(-edges, sizes), high - 1 / root_n))
    first, last = position(np.array([low, high]) * root_n, 2 * sizes.df[-1])
    if not last - first < _MOST_EFFECTS / 2:
        raise ValueError(
            "the size of this test cannot be certified: its rejection rate may peak anywhere in a "
            "null too wide to search. Use rates() at the effects that matter"
        )
    # One step past each end shows a peak that lies just inside it.
    steps = max(math.ceil(2 * (last - first)), 2)
    widths = first + (last - first) * np.arange(-1, steps + 2) / steps
    grid = statistic(widths, 2 * sizes.df[-1]) / root_n
    grid[[1, -2]] = low, high
    levels = LevelSets.survey(lambda d, _: rate(d), grid[None])
    return float(levels.heights[(levels.knots >= low) & (levels.knots <= high)].max())


def _at_fixed_n(regions: FixedRegions, low: float, high: float) -> Floats:
    rule, rows = regions.rule, np.arange(len(regions.sizes))
    if isinstance(rule, ThresholdRule) and type(rule.statistic) is TailProbability and low == high:
        return np.full(regions.row.shape, float(1 / rule.reject[0].bound))  # p is uniform
    # By total positivity the chance of two tails has no peak, so it is largest at an end.
    size = regions.rejection_rate(np.tile(np.unique([low, high]), (len(rows), 1)), rows).max(axis=1)
    owner, first, last = intervals.listed(regions.rejection)
    for row in np.unique(owner[np.isfinite(first) & np.isfinite(last) & (low < high)]):
        rate = partial(regions.rejection_rate, rows=np.array([row]))
        size[row] = _search(rate, low, high, regions.rejection[[row]], regions.sizes[[row]])
    return np.asarray(size[regions.row])


def _is_one_sided(regions: SequentialRegions, side: int) -> bool:
    """Whether the study accepts only out to side·inf, and rejects only out to −side·inf."""
    _, *rejecting = intervals.listed(intervals.union(*map(regions.binding, REJECTION)))
    _, *accepting = intervals.listed(regions.binding(Region.ACCEPT)[:-1])
    return bool(np.isinf(rejecting[side < 0]).all() and np.isinf(accepting[side > 0]).all())


def _under_looks(regions: SequentialRegions, low: float, high: float) -> float:
    def rate(effects: Floats) -> Floats:
        return np.exp(regions.under(FixedEffect(effects)).log_reject())

    # A larger d raises t at every look of every study, so one-sided rates are monotone.
    monotone = any(
        end == side * np.inf and _is_one_sided(regions, side)
        for side, end in ((-1, low), (1, high))
    )
    if monotone or low == high:
        return float(rate(np.array(low if math.isfinite(low) else high)))
    edges = np.hstack([regions.binding(region) for region in (Region.UNDECIDED, *REJECTION)])
    return _search(rate, low, high, edges, regions.sizes)


def largest_rate(regions: FixedRegions | SequentialRegions, low: float, high: float) -> Floats:
    if isinstance(regions, FixedRegions):
        return _at_fixed_n(regions, low, high)
    return np.array(_under_looks(regions, low, high))
