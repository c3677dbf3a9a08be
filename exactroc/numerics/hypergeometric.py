"""Which of two beta variables is the greater, and with it the hypergeometric distribution.

For X ~ Beta(a, b) and Y ~ Beta(c, d), P(X < Y) is a tail of the hypergeometric distribution when
the shapes are whole (Altham, 1969). Given y1 + y2, under a common proportion,

    P(Y1 ≥ y1) = P(Beta(y1, n1 − y1 + 1) < Beta(y2 + 1, n2 − y2)).

Both are the *overlap* h = B(a + c, b + d) / (B(a, b) B(c, d)) times a series of positive terms.
"""

import decimal
import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from scipy import special

from exactroc.numerics import precise
from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.numerics.beta import log_kernel
from exactroc.numerics.decimals import Proportion
from exactroc.numerics.precise import Precise
from exactroc.numerics.summation import gauss_sum_rule

# What is added to the successes and failures of one arm, then of the other, to give the shapes.
Offsets: TypeAlias = tuple[float, float, float, float]
_UPPER_TAIL: Offsets = (0, 1, 1, 0)

# With b and c past this, the terms are below 1e-27 before a fractional shape runs out.
_AMPLE_SHAPE = 64
_BLOCK = 1 << 15  # terms at a time, to stay in the cache
_LOG_LAST_TERM = 42  # terms past e to minus this are left out
_SHORT_SERIES = 128  # fewer terms are as quickly added one by one
_POWERS = 26  # of k / shape, which is at most 1/4
_AFFORDABLE_TOTAL = 10_000  # sums of integers this long take tens of milliseconds


def log_overlap(a: Values, b: Values, c: Values, d: Values) -> Floats:
    """log h, as three kernels at the pooled mean, where none is larger than it must be."""
    total = a + b + c + d
    pooled = Proportion((a + c) / total, (b + d) / total)
    first, second, both = log_kernel(np.array([a, c, a + c]), np.array([b, d, b + d]), pooled)
    return np.asarray(first + second - both)


def log_pmf(y1: Ints, y2: Ints, n1: int, n2: int) -> Floats:
    """log P(Y1 = y1 | Y1 + Y2)."""
    n, total = n1 + n2, y1 + y2
    factor = (n + 1) * (n + 2) * (n + 3) / ((n1 + 1) * (n2 + 1))
    overlap = log_overlap(y1 + 1.0, n1 - y1 + 1.0, y2 + 1.0, n2 - y2 + 1.0)
    return np.asarray(overlap + np.log(factor / ((total + 1.0) * (n - total + 1.0))))


def _diagonal_ratio(a: Floats, b: Floats, c: Floats, d: Floats, k: Floats) -> Floats:
    """Term k over term k − 1, on the way (a + k, b − k, c − k, d + k)."""
    return np.asarray(np.maximum(b - k, 0) * np.maximum(c - k, 0) / ((a + k) * (d + k)))


def _outward_step(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any]:
    """As a and d each grow by 1: what P(X < Y) loses, over h, and what h is multiplied by.

    Cook (2005) gives the recurrences. They hold for all positive shapes, in any arithmetic.
    """
    total = a + b + c + d
    first = (a + c) * (a + b) / (total * a)
    return 1 / a + first / d, first * (b + d) * (c + d) / ((total + 1) * d)


def _outward_ratio(a: Floats, b: Floats, c: Floats, d: Floats, k: Floats) -> Floats:
    loss, growth = _outward_step(a + (k - 1), b, c, d + (k - 1))
    return np.asarray(growth * _outward_step(a + k, b, c, d + k)[0] / loss)


def _series(ratio: Callable[..., Floats], shapes: Floats) -> Floats:
    """1 + r1 + r1·r2 + ..., for each column of shapes."""
    sums = np.ones(shapes.shape[1])
    for start in range(0, sums.size, 512):
        rows = np.arange(start, min(start + 512, sums.size))
        term, done = np.ones(rows.size), 0
        while rows.size:
            k = np.arange(done + 1.0, done + 1 + min(_BLOCK // rows.size, max(done, 32)))
            terms = np.cumprod(ratio(*shapes[:, None, rows], k[:, None]), axis=0)
            sums[rows] += term * terms.sum(axis=0)
            term, done = term * terms[-1], done + k.size
            alive = term > 1e-17 * sums[rows]
            rows, term = rows[alive], term[alive]
    return sums


@cache
def _sum_rule(length: int) -> tuple[Floats, Floats]:
    """Weights for a sum over k < length; and at the nodes Σ (j/length)^m / m over j ≤ k, by m."""
    offsets, weights = gauss_sum_rule(length // 4)
    k = np.add.outer(np.arange(4) * (length // 4), offsets).ravel()
    m = np.arange(1.0, _POWERS + 1)[:, None]
    # The midpoint form of the Euler–Maclaurin formula.
    x = np.r_[0, k] + 0.5
    corrections = m / (24 * x**2) - 7 * m * (m - 1) * (m - 2) / (5760 * x**4)
    primitive = x * (x / length) ** m * (1 / (m + 1) - corrections) / m
    return np.tile(weights, 4), np.vstack([k, primitive[:, 1:] - primitive[:, :1]])


def _smooth_series(shapes: Floats, log_ratio: Floats, length: int) -> Floats:
    """The diagonal series by a Gauss rule, from the Taylor series in k of the log of term k."""
    weights, sums = _sum_rule(length)
    coefficients = np.empty((_POWERS + 1, log_ratio.size))
    coefficients[0] = log_ratio
    step = np.array([[-length], [length], [length], [-length]]) / shapes
    power = step.copy()
    for row in coefficients[1:]:
        row[:] = power[0] - power[1] - power[2] + power[3]
        power *= step
    return np.asarray(weights @ np.exp(sums.T @ coefficients))


def _diagonal_series(shapes: Floats) -> Floats:
    """The sum along a diagonal. It has some √n terms that count, but 64 nodes sum any number."""
    least, sums = shapes.min(axis=0), np.empty(shapes.shape[1])
    if least.max(initial=0) < 4 * _SHORT_SERIES:
        return _series(_diagonal_ratio, shapes)
    a, b, c, d = shapes
    log_ratio = np.log(b * c / (a * d))
    # While k is below a quarter of each shape, the log of term k is under this parabola.
    curvature = 1 / b + 1 / c + 0.9 * (1 / a + 1 / d)
    terms = (log_ratio + np.sqrt(log_ratio**2 + 2 * _LOG_LAST_TERM * curvature)) / curvature
    lengths = 4 * np.ceil(2 ** (np.ceil(3 * np.log2(terms / 4 + 1)) / 3)).astype(np.int64)
    smooth = (lengths >= _SHORT_SERIES) & (4 * lengths <= least)
    sums[~smooth] = _series(_diagonal_ratio, shapes[:, ~smooth])
    for length in np.unique(lengths[smooth]).tolist():
        (rows,) = np.nonzero(smooth & (lengths == length))
        for some in np.array_split(rows, 1 + rows.size // 1024):
            sums[some] = _smooth_series(shapes[:, some], log_ratio[some], length)
    return sums


def _log_less(y1: Ints, y2: Ints, n1: int, n2: int, offsets: Offsets) -> Floats:
    """log P(X < Y), where that is the smaller side. Neighbours on a diagonal share one series."""
    keys, back = np.unique((y1 + y2) * (n1 + 2) + y1, return_inverse=True)
    total, y1 = np.divmod(keys, n1 + 2)
    shapes = (
        np.array([y1, n1 - y1, total - y1, n2 - total + y1]) + np.array(offsets, float)[:, None]
    )
    a, b, c, d = shapes
    linked = np.append(np.diff(keys) == 1, False)
    # P(X < Y) / h is `value` plus `carry` times the same for the next table.
    value = (a + b + c + d - 1) / (a * d)
    carry = np.where(linked, (b - 1) * (c - 1) / (a * d), 0)
    ends = offsets[1] % 1 == 0 and offsets[2] % 1 == 0
    along = ends | (np.minimum(b, c) > _AMPLE_SHAPE)
    value[along & ~linked] *= _diagonal_series(shapes[:, along & ~linked])
    if (outward := ~along & ~linked).any():
        some = shapes[:, outward]
        value[outward] = _outward_step(*some)[0] * _series(_outward_ratio, some)
    stride = 1
    while carry.any():  # solve the recurrence by doubling
        value[:-stride] += carry[:-stride] * value[stride:]
        carry[:-stride] *= carry[stride:]
        stride *= 2
    return np.asarray((log_overlap(a, b, c, d) + np.log(value))[back])


def log_odds_greater(y1: Ints, y2: Ints, n1: int, n2: int, offsets: Offsets) -> Floats:
    """logit P(X > Y), which keeps the digits of both sides. The counts are flat arrays."""
    a, b, c, d = (y + offset for y, offset in zip((y1, n1 - y1, y2, n2 - y2), offsets, strict=True))
    odds = np.where((a <= 0) | (d <= 0), -np.inf, np.inf)
    proper = np.flatnonzero((a > 0) & (b > 0) & (c > 0) & (d > 0))
    # The difference of logits is log-concave, so each side of its mean holds at least 1/e.
    mean = np.array([1, -1, -1, 1]) @ special.digamma(np.array([a, b, c, d])[:, proper])
    if (rows := proper[mean > 0]).size:
        less = _log_less(y1[rows], y2[rows], n1, n2, offsets)
        odds[rows] = np.log1p(-np.exp(less)) - less
    if (rows := proper[mean <= 0]).size:
        greater = _log_less(y2[rows], y1[rows], n2, n1, (*offsets[2:], *offsets[:2]))
        odds[rows] = greater - np.log1p(-np.exp(greater))
    return odds


def log_odds_below(y1: Ints, total: Ints, n1: int, n2: int) -> Floats:
    """logit P(Y1 < y1 | total), also for a y1 off either end of the support."""
    return log_odds_greater(y1, total - y1, n1, n2, _UPPER_TAIL)


def log_sides(log_odds: Values) -> tuple[Floats, Floats]:
    """log p and log(1 − p), from logit p."""
    return special.log_expit(log_odds), special.log_expit(-log_odds)


def precise_sides(a: Fraction, b: Fraction, c: Fraction, d: Fraction) -> tuple[Precise, Precise]:
    """P(X < Y) and P(X > Y): fractions for whole shapes of moderate size, and by symmetry."""
    if min(a, d) <= 0 or min(b, c) <= 0:
        less = Fraction(min(a, d) <= 0)
    elif sorted((a, d)) == sorted((b, c)):
        less = Fraction(1, 2)
    elif a * d < b * c:
        return precise_sides(c, d, a, b)[::-1]
    elif all(v.denominator == 1 for v in (a, b, c, d)) and a + b + c + d <= _AFFORDABLE_TOTAL:
        less = _whole_less(int(a), int(b), int(c), int(d))
    else:
        less = _real_less(a, b, c, d)
    return less, 1 - less


def precise_cost(total: float, *, whole: bool) -> float:
    """What `precise_sides` costs for shapes with this sum, against comparing two fractions."""
    if whole and total <= _AFFORDABLE_TOTAL:
        return 5 + 5e-6 * total * total
    return 50 + 1.25 * math.sqrt(total)


def _whole_less(a: int, b: int, c: int, d: int) -> Fraction:
    total, term = 0, math.comb(a + b - 1, a) * math.comb(c + d - 1, d)
    for k in range(1, min(b, c) + 1):
        total, term = total + term, term * (b - k) * (c - k) // ((a + k) * (d + k))
    return Fraction(total, math.comb(a + b + c + d - 2, a + c - 1))


def _real_less(*shapes: Fraction) -> Any:
    log_beta, digits = precise.log_beta_function, precise.TIE_DIGITS + 20
    a, b, c, d = map(precise.real, shapes)
    overlap = precise.context().exp(log_beta(a + c, b + d) - log_beta(a, b) - log_beta(c, d))
    # For the four operations, decimal is several times as quick as mpmath.
    with decimal.localcontext(decimal.Context(digits + 10, decimal.ROUND_HALF_EVEN, traps=[])):
        a, b, c, d = (decimal.Decimal(v.numerator) / v.denominator for v in shapes)
        total, scale = 0 * a, decimal.Decimal(1)
        while True:
            loss, growth = _outward_step(a, b, c, d)
            total += (term := scale * loss)
            if term.adjusted() < total.adjusted() - digits:
                return overlap * precise.real(Fraction(total))
            scale, a, d = scale * growth, a + 1, d + 1


def precise_tails(y1: int, total: int, n1: int, n2: int) -> tuple[Precise, Precise]:
    """P(Y1 < y1 | total) and P(Y1 ≥ y1 | total)."""
    y2 = total - y1
    return precise_sides(*map(Fraction, (y1, n1 - y1 + 1, y2 + 1, n2 - y2)))[::-1]


def compare_pmf(y1: int, other: int, total: int, n1: int, n2: int) -> int:
    """The sign of P(Y1 = y1 | total) − P(Y1 = other | total), in integers."""
    if y1 > other:
        return -compare_pmf(other, y1, total, n1, n2)
    steps = other - y1
    rising, falling = sorted((other, n2 - total + other)), sorted((n1 - y1, total - y1))
    if rising == falling:
        return 0
    first, second = (math.perm(u, steps) * math.perm(v, steps) for u, v in (rising, falling))
    return (first > second) - (first < second)
