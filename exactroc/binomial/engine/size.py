"""The largest rate of an error, for one proportion."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.binomial.engine.edges import SearchedRegions
from exactroc.binomial.engine.regions import FixedRegions
from exactroc.binomial.engine.sequential import SequentialRegions
from exactroc.binomial.engine.truth import PointTruth, checked_truth
from exactroc.core.decision import REGIONS_OF, Decision
from exactroc.core.probabilities import RegionProbabilities, by_look
from exactroc.engine.errors import Range, ranges_of_error
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import Proportion

_SIZE_TOLERANCE = 1e-10
_SAME_RATE = 1e-13
_MOST_SIZE_THETAS = 20_000


def _rate(mass: RegionProbabilities, decision: Decision) -> NDArray[Any]:
    rates = by_look(mass, decision)
    return np.asarray(rates.sum(axis=-1), dtype=rates.dtype)


def _at_logit(logit: Floats) -> PointTruth:
    theta = Proportion.of_logit(logit)
    return PointTruth(theta, theta.p)


def _logits(ends: Range) -> Floats:
    return np.asarray(Proportion.of_decimals(np.array(ends, dtype=float)).logit)


def largest_rate(
    regions: FixedRegions | SequentialRegions, null: Range, decision: Decision, *, exact: bool
) -> NDArray[Any]:
    ranges = ranges_of_error(null, decision, (0, 1))
    intervals = [(low, high) for low, high in ranges if low < high]
    if decision == Decision.REJECT and isinstance(regions, SearchedRegions):
        intervals = []  # the chance of two outer tails falls and then rises, so it peaks at an end
    weigh = regions.exactly_under if exact else regions.under
    ends = {end for each in ranges for end in each}
    rates = [_rate(weigh(checked_truth(end)), decision) for end in ends]
    rates = rates or [np.zeros_like(_rate(weigh(checked_truth(0)), decision))]
    at_ends = np.asarray(np.minimum(np.max(rates, axis=0), 1), dtype=rates[0].dtype)
    best = at_ends.astype(float)
    for interval in intervals:
        if isinstance(regions, FixedRegions):
            best = _at_fixed_n(regions, decision, interval, best)
        else:
            rate_at = partial(_sequential_rate, regions, decision)
            best = np.array(_largest_inside(rate_at, regions.looks.ns[-1], interval, float(best)))
    if exact and np.any(best > at_ends.astype(float) * (1 + _SAME_RATE)):
        raise ValueError("a rate that peaks inside an interval need not be rational there")
    return at_ends if exact else best


def _sequential_rate(regions: SequentialRegions, decision: Decision, logit: Floats) -> Floats:
    return _rate(regions.under(_at_logit(logit)), decision)


def _rate_of_runs(runs: Sequence[tuple[int, int]], n: int, logit: Floats) -> Floats:
    return np.asarray(_at_logit(logit).between(runs, np.array(n)).sum(axis=0))


def _logit_of_peak(first: Ints, stop: Ints, n: Ints) -> Floats:
    """Where P(first ≤ Y < stop) stops rising: in n − 1 trials, first − 1 and stop − 1 tie there."""
    middle = (first + stop) / (2 * n + 2)
    near = Proportion(middle, 1 - middle)
    before, last = log_binomial_pmf(np.clip([first - 1, stop - 1], 0, n - 1), n - 1, near)
    peak = near.logit + (before - last) / (stop - first)
    return np.select([first == 0, stop > n], [-np.inf, np.inf], peak)


def _at_fixed_n(regions: FixedRegions, decision: Decision, interval: Range, best: Floats) -> Floats:
    """One run of outcomes has one peak, at a known place. Several need a search."""
    n, best = regions.n.ravel(), best.flatten()
    runs = [
        [(first, stop) for first, stop, region in each if region in REGIONS_OF[decision]]
        for each in regions.runs()
    ]
    if single := [index for index, each in enumerate(runs) if len(each) == 1]:
        first, stop = np.array([runs[index][0] for index in single]).T
        peak = np.clip(_logit_of_peak(first, stop, n[single]), *_logits(interval))
        (at_peak,) = _at_logit(peak).between([(first, stop)], n[single])
        best[single] = np.maximum(best[single], at_peak)
    for index in (index for index, each in enumerate(runs) if len(each) > 1):
        size = int(n[index])
        rate_at = partial(_rate_of_runs, runs[index], size)
        best[index] = _largest_inside(rate_at, size, interval, best[index])
    return best.reshape(regions.n.shape)


def _largest_inside(
    rate_at: Callable[[Floats], Floats], n: int, interval: Range, best: float
) -> float:
    """The maximum over an interval, or `best` if that is higher, for studies of at most n trials.

    In the logit, the rate's second derivative is at least −nθ(1 − θ) times the rate. That
    bounds it between any two points, so halve the stretches that could still beat the best.
    """
    # Within ε of 0 or 1 the rate differs from its end value by at most nε.
    limit = min(-math.log(max(best, 1e-280) * _SIZE_TOLERANCE / n), 700)
    x = np.clip(_logits(interval), -limit, limit)
    rate = rate_at(x)
    while len(x) <= _MOST_SIZE_THETAS:
        best = max(best, float(rate.max()))
        nearest = Proportion.of_logit(np.clip(0, x[:-1], x[1:]))
        slack = 1 - np.diff(x) ** 2 / 8 * n * nearest.p * nearest.q
        ceiling = max(best * (1 + _SIZE_TOLERANCE), 1e-300)
        open_ = np.flatnonzero(np.maximum(rate[:-1], rate[1:]) > ceiling * slack)
        if ceiling >= 1 or not open_.size:
            return min(best, 1.0)
        middle = (x[open_] + x[open_ + 1]) / 2
        x, rate = np.insert(x, open_ + 1, middle), np.insert(rate, open_ + 1, rate_at(middle))
    raise ValueError(
        f"the size of this test cannot be certified from {_MOST_SIZE_THETAS:,} values of theta:"
        " its rate is too flat. Use rates() at the values that matter"
    )
