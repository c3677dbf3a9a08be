"""The chance that an interval holds the true proportion: the shortcut for a fixed n."""

from fractions import Fraction
from typing import Protocol

import numpy as np

from exactroc.binomial.engine.statistic import TailStatistic
from exactroc.binomial.engine.truth import PointTruth
from exactroc.core.statistic import UPPER
from exactroc.engine.thresholds import Threshold, exceeded
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.numerics.decimals import Number, Proportion, as_decimal_fraction
from exactroc.numerics.search import first_passing

# Limits are good to about 1e-13 in the logit. Nearer than this, the test behind them decides.
_NEAR_LIMIT = 1e-10


class CountInterval(Protocol):
    """A method for an interval."""

    @property
    def level(self) -> Number: ...

    @property
    def cut(self) -> float: ...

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


def interval_coverage(test: CountInterval, n: Ints, truth: PointTruth) -> Floats:
    """The outcomes whose interval holds θ form one stretch, whose two ends are searched for."""
    first = n + 1 - _first_miss(test, n, truth, mirrored=True)
    stop = np.maximum(_first_miss(test, n, truth, mirrored=False), first)
    return np.asarray(truth.between([(first, stop)], n)[0])
