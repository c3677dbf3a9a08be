"""The largest rate of an error, for Cohen's d."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from exactroc.core.decision import REGIONS_OF, Decision, Region
from exactroc.engine.errors import Range, ranges_of_error
from exactroc.engine.thresholds import ThresholdRule
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats, Ints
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
# In standard errors. A peak within this of a point is higher by about its square.
_SMALL_STEP = 1e-5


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
            "the size of this test cannot be certified: its error rate may peak anywhere in a "
            "range too wide to search. Use rates() at the effects that matter"
        )
    # One step past each end shows a peak that lies just inside it.
    steps = max(math.ceil(2 * (last - first)), 2)
    widths = first + (last - first) * np.arange(-1, steps + 2) / steps
    grid = statistic(widths, 2 * sizes.df[-1]) / root_n
    grid[[1, -2]] = low, high
    levels = LevelSets.survey(lambda d, _: rate(d), grid[None])
    return float(levels.heights[(levels.knots >= low) & (levels.knots <= high)].max())


def _rejecting_at_fixed_n(regions: FixedRegions, low: float, high: float) -> Floats:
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


def _acceptance_rate(regions: FixedRegions, effects: Floats, rows: Ints) -> Floats:
    """P(accept) at effects[i, :], for the size of rows[i]."""
    regions.intervals.check_known(truth := FixedEffect(effects))
    row = np.broadcast_to(rows[:, None], effects.shape).ravel()
    logs = truth.log_mass(
        regions.binding(Region.ACCEPT)[row], regions.sizes[row], np.arange(row.size)
    )
    return np.asarray(np.exp(logs).reshape(effects.shape))


def _accepting_at_fixed_n(regions: FixedRegions, low: float, high: float) -> Floats:
    """From an edge of the null out to an infinite d."""
    accepted, rows = regions.binding(Region.ACCEPT), np.arange(len(regions.sizes))
    edge, outward = (high, -1) if math.isinf(low) else (low, 1)
    steps = np.outer(1 / regions.sizes.root_n, [0, outward * _SMALL_STEP])
    size, further = _acceptance_rate(regions, edge + steps, rows).T
    # By total positivity the chance of one interval has one peak, so a fall goes on.
    count = np.bincount(intervals.listed(accepted)[0], minlength=len(rows))
    falling = (count == 0) | (count == 1) & (further < size * (1 - _SMALL_STEP**2))
    for row in np.flatnonzero(~falling & (size < 1)):
        rate = partial(_acceptance_rate, regions, rows=np.array([row]))
        size[row] = _search(rate, low, high, accepted[[row]], regions.sizes[[row]])
    return np.asarray(size[regions.row])


def _is_one_sided(regions: SequentialRegions, decision: Decision, side: int) -> bool:
    """Whether it takes the decision only out to −side·inf, and the other only out to side·inf."""
    taken, other = (
        intervals.union(*map(regions.binding, REGIONS_OF[Decision(sign * decision)]))
        for sign in (1, -1)
    )
    (_, *taking), (_, *stopping) = intervals.listed(taken), intervals.listed(other[:-1])
    return bool(np.isinf(taking[side < 0]).all() and np.isinf(stopping[side > 0]).all())


def _under_looks(regions: SequentialRegions, decision: Decision, low: float, high: float) -> Floats:
    def rate(effects: Floats) -> Floats:
        mass = regions.under(FixedEffect(effects))
        return np.asarray(sum(mass.of(region).sum(axis=-1) for region in REGIONS_OF[decision]))

    # A larger d raises t at every look of every study, so one-sided rates are monotone.
    monotone = any(
        end == side * np.inf and _is_one_sided(regions, decision, side)
        for side, end in ((-1, low), (1, high))
    )
    if monotone or low == high:
        return rate(np.array(low if math.isfinite(low) else high))
    edges = np.hstack([regions.binding(region) for region in Region])
    return np.array(_search(rate, low, high, edges, regions.sizes))


def largest_rate(
    regions: FixedRegions | SequentialRegions, null: Range, decision: Decision
) -> Floats:
    ranges = np.array(ranges_of_error(null, decision, (-math.inf, math.inf)), dtype=float).tolist()
    if isinstance(regions, SequentialRegions):
        rates = [np.zeros(()), *(_under_looks(regions, decision, *ends) for ends in ranges)]
    else:
        at_fixed_n = _rejecting_at_fixed_n if decision == Decision.REJECT else _accepting_at_fixed_n
        rates = [np.zeros(regions.row.shape), *(at_fixed_n(regions, *ends) for ends in ranges)]
    return np.asarray(np.minimum(np.max(rates, axis=0), 1))
