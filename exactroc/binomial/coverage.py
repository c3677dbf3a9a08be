"""The chance that an interval holds the true proportion."""

from fractions import Fraction
from typing import Any, Protocol

import numpy as np

from exactroc.binomial.engine.statistic import TailStatistic
from exactroc.binomial.engine.truth import CountTruth, PointTruth, PriorTruth, checked_truth
from exactroc.core import checks
from exactroc.core.statistic import UPPER
from exactroc.engine.thresholds import Threshold, exceeded
from exactroc.families.rope import Interval
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.numerics.beta import log_beta_between
from exactroc.numerics.decimals import Number, Proportion, as_decimal_fraction
from exactroc.numerics.search import first_passing

# Limits are good to about 1e-13 in the logit. Nearer than this, the test behind them decides.
_NEAR_LIMIT = 1e-10
_MOST_N_UNDER_DENSITY = 10**5


class CountInterval(Protocol):
    """A method for an interval."""

    @property
    def level(self) -> Number: ...

    @property
    def cut(self) -> float: ...

    def interval(self, y: Any, n: Any) -> Interval: ...

    def lower_limit(self, y: Ints, n: Ints, mirrored: bool) -> Proportion: ...

    def tail_at(self, edge: Fraction, mirrored: bool) -> TailStatistic: ...


def _first_miss(test: CountInterval, n: Ints, truth: PointTruth, mirrored: bool) -> Ints:
    """The first y whose lower limit lies above θ; mirrored, the same for n − y and 1 − θ."""
    shape = np.broadcast_shapes(n.shape, truth.shape)
    n, given, p, q = (np.broadcast_to(v, shape).ravel() for v in (n, truth.given, *truth.theta))
    theta = Proportion(q, p) if mirrored else Proportion(p, q)
    logit, bound = theta.logit, 1 / (1 - as_decimal_fraction(test.level))
    table = None
    if n.size and n.min() == n.max() < 4 * n.size:  # many thetas at one n share every limit
        table = test.lower_limit(np.arange(n[0] + 1), np.full(n[0] + 1, n[0]), mirrored).logit

    def probe(y: Ints, rows: Ints) -> tuple[Bools, Floats]:
        if table is None:
            sizes = np.repeat(n[rows], y.shape[1])
            limit = test.lower_limit(y.ravel(), sizes, mirrored).logit.reshape(y.shape)
        else:
            limit = table[y]
        with np.errstate(invalid="ignore"):  # a limit of 0 at θ = 0 is no miss
            margin = limit - logit[rows, None]
        misses = margin > 0
        for i, j in np.argwhere(np.abs(margin) < _NEAR_LIMIT):
            value = as_decimal_fraction(given[rows[i]])
            tail = test.tail_at(1 - value if mirrored else value, mirrored)
            threshold = Threshold(tail, UPPER, bound, strict=True)
            misses[i, j] = exceeded([threshold], y[i, j : j + 1], n[rows[i : i + 1]]).item()
        return misses, margin

    guess = n * theta.p + np.sqrt(2 * test.cut * n * p * q) * 0.8
    guess = guess if table is None else np.searchsorted(table, logit, side="right").astype(float)
    return first_passing(probe, np.zeros_like(n), n, guess).reshape(shape)


def _under_prior(test: CountInterval, n: int, truth: PriorTruth) -> float:
    """Σ over y of the prior's joint chance of y and of a θ inside y's interval."""
    total = 0.0
    for part, log_factor in zip(truth.marginal.parts, truth.marginal.log_factors, strict=True):
        if not part.a:
            total += np.exp(log_factor) * float(
                interval_coverage(test, np.array(n), checked_truth(part.low))
            )
            continue
        checks.integer("n for coverage under a continuous prior", n, 1, _MOST_N_UNDER_DENSITY)
        y = np.arange(n + 1)
        low, high = (np.clip(v, float(part.low), float(part.high)) for v in test.interval(y, n))
        y, low, high = (v[low < high] for v in (y, low, high))
        shapes = float(part.a) + y, float(part.b) + (n - y)
        inside = log_beta_between(
            *shapes, Proportion(low, 1 - low), Proportion(high, 1 - high), high - low
        )
        total += np.exp(log_factor + inside + part.untruncated.log_marginal(y, n)).sum()
    return min(total, 1.0)


def interval_coverage(test: CountInterval, n: Ints, truth: CountTruth) -> Floats:
    if isinstance(truth, PriorTruth):
        return np.reshape([_under_prior(test, size, truth) for size in n.ravel().tolist()], n.shape)
    assert isinstance(truth, PointTruth)
    first = n + 1 - _first_miss(test, n, truth, mirrored=True)
    stop = np.maximum(_first_miss(test, n, truth, mirrored=False), first)
    return np.asarray(truth.between([(first, stop)], n)[0])
