"""The largest rejection rate over a null for one proportion."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.binomial.engine.regions import rejection
from exactroc.binomial.engine.sequential import SequentialRegions
from exactroc.binomial.engine.truth import CountTruth, PointTruth, checked_truth
from exactroc.core.protocols import Regions
from exactroc.numerics.arrays import Floats
from exactroc.numerics.decimals import Number, Proportion

_SIZE_TOLERANCE = 1e-10
_MOST_SIZE_THETAS = 5000


def largest_rate(
    regions: Regions[CountTruth], null: tuple[Number, Number], *, exact: bool
) -> NDArray[Any]:
    inside = isinstance(regions, SequentialRegions) and null[0] < null[1]
    if inside and exact:
        raise ValueError("the size of a sequential test of an interval is not rational")
    # The chance of two outer tails falls and then rises in θ, so it peaks at an end of H0.
    weigh = regions.exactly_under if exact else regions.under
    rates = [rejection(weigh(checked_truth(end))) for end in set(null)]
    at_ends = np.asarray(np.minimum(np.max(rates, axis=0), 1), dtype=rates[0].dtype)
    if inside:
        assert isinstance(regions, SequentialRegions)
        return np.array(_largest_inside(regions, null, float(at_ends)))
    return at_ends


def _reject_at(regions: Regions[CountTruth], logit: Floats) -> Floats:
    theta = Proportion.of_logit(logit)
    return rejection(regions.under(PointTruth(theta, theta.p)))


def _largest_inside(regions: SequentialRegions, null: tuple[Number, Number], best: float) -> float:
    """The maximum over an interval null, which early stops may put anywhere inside it.

    In the logit, the rate's second derivative is at least −nθ(1 − θ) times the rate. That
    bounds it between any two points, so halve the stretches that could still beat the best.
    """
    n = regions.looks.ns[-1]
    # Within ε of 0 or 1 the rate differs from its end value by at most nε.
    limit = min(-math.log(max(best, 1e-280) * _SIZE_TOLERANCE / n), 700)
    ends = [Proportion.of_decimals(np.array(float(end))).logit for end in null]
    x = np.clip(ends, -limit, limit)
    rate = _reject_at(regions, x)
    while len(x) <= _MOST_SIZE_THETAS:
        best = max(best, float(rate.max()))
        nearest = Proportion.of_logit(np.clip(0, x[:-1], x[1:]))
        slack = 1 - np.diff(x) ** 2 / 8 * n * nearest.p * nearest.q
        ceiling = max(best * (1 + _SIZE_TOLERANCE), 1e-300)
        open_ = np.flatnonzero(np.maximum(rate[:-1], rate[1:]) > ceiling * slack)
        if ceiling >= 1 or not open_.size:
            return min(best, 1.0)
        middle = (x[open_] + x[open_ + 1]) / 2
        x, rate = (
            np.insert(x, open_ + 1, middle),
            np.insert(rate, open_ + 1, _reject_at(regions, middle)),
        )
    raise ValueError(f"the size of this test under {regions.looks} cannot be certified")
