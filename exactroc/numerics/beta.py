"""The beta distribution in float64, accurate in the far tails and for shapes up to 1e9.

Binomial probabilities are the case of whole shapes: P(Y ≥ y) = I_θ(y, n − y + 1).
Everything broadcasts, and nothing checks its arguments.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from scipy import special

from exactroc.numerics.arrays import Floats, Values, exp, log, log_sum
from exactroc.numerics.decimals import Proportion

_HALF_LOG_2PI = 0.5 * math.log(2 * math.pi)
# Up to this a + b the textbook formula with betaln is good to 2e-13, and quicker.
_SMALL_SHAPES = 256
# scipy's betainc is 30% off at 6e-244. Below this, the continued fraction takes few terms.
_DEEP_TAIL = 1e-120


@cache
def _gauss_legendre() -> tuple[Floats, Floats]:
    nodes, weights = special.roots_legendre(48)
    return nodes, weights


def _stirling_error(z: Values) -> Values:
    """log Γ(z) minus Stirling's formula."""
    z = np.asarray(z, dtype=float)
    r = 1 / np.maximum(z, 12)
    error = np.asarray((1 / 12 - r * r / 360) * r)
    small = z < 400
    if small.any():
        z, r = z[small], r[small]
        s = r * r
        series = 1 / 1260 - (1 / 1680 - (1 / 1188 - s * 691 / 360360) * s) * s
        direct = special.gammaln(z) - (z - 0.5) * np.log(z) + z - _HALF_LOG_2PI
        error[small] = np.where(z < 12, direct, error[small] + series * s * s * r)
    return error


def log_kernel(a: Values, b: Values, x: Proportion) -> Values:
    """log[xᵃ(1 − x)ᵇ / B(a, b)], which is also the log density of logit X.

    Differences of gammaln lose 6e-6 at a + b = 1e9. This is Loader's (2000) saddle-point form,
    whose error is a few ulps of the distance between a and its expectation.
    """
    total = a + b
    with np.errstate(divide="ignore", over="ignore"):
        if np.asarray(total).max(initial=0) <= _SMALL_SHAPES:
            return a * np.log(x.p) + b * np.log(x.q) - special.betaln(a, b)
        excess = np.asarray((a * x.q - b * x.p) / total)
        least = 2.0**-53 - 1  # keeps log1p finite where a shape is lost in the total
        deviance = a * np.log1p(np.maximum(excess / x.p, least))
        deviance += b * np.log1p(np.maximum(-excess / x.q, least))
    stirling = _stirling_error(total) - (_stirling_error(a) + _stirling_error(b))
    return (0.5 * np.log(a * b / total) - _HALF_LOG_2PI + stirling) - deviance


def log_binomial_pmf(y: Values, n: Values, theta: Proportion) -> Values:
    """log P(Y = y) for 0 ≤ y ≤ n, also at θ = 0 and 1."""
    variance = theta.p * theta.q
    with np.errstate(divide="ignore", invalid="ignore"):
        value = log_kernel(y + 1.0, n - y + 1.0, theta) - np.log(n + 1.0) - np.log(variance)
    if np.all(variance):
        return value
    return np.where(variance > 0, value, np.where(y == n * theta.p, 0.0, -np.inf))


def kernel_over_cdf(a: Any, b: Any, p: Any, q: Any, tolerance: Any) -> Any:
    """The kernel divided by I_p(a, b), for p below the mean, in any arithmetic.

    The continued fraction of DiDonato and Morris (1992), by Lentz's method.
    """
    shortfall = a * q - b * p + 1
    value = upper = a * shortfall / (a + 1)
    lower, m = 0 * value, 0
    while True:
        m += 1
        odd = a + (2 * m - 1)
        inner = m * (b - m) * p / odd
        numerator = inner * (a + (m - 1)) * (a + b + (m - 1)) * p / odd
        denominator = m + inner + (a + m) * (shortfall + m * (1 + q)) / (odd + 2)
        lower = 1 / (denominator + numerator * lower)
        upper = denominator + numerator / upper
        change = upper * lower
        value = value * change
        if not np.any(abs(change - 1) > tolerance):
            return value


def _shallow_cdf(a: Values, b: Values, x: Proportion) -> Floats:
    # betainc works with a rounded 1 − p: I(3, 1e9) at 5e-9 is off by 1.5e-9. Where that shows,
    # pay for the slower betaincc, and hand it the smaller of p and q.
    delicate = (x.q < 0.01) | (a + b > 1e6)
    if not np.count_nonzero(delicate):
        return np.asarray(special.betainc(a, b, x.p))
    a, b, p, q, delicate = np.broadcast_arrays(a, b, *x, delicate)
    from_q = delicate & (q < p)
    past_mean = delicate & ~from_q & (b * p > a * q)
    plain = ~(from_q | past_mean)
    value = np.empty(a.shape)
    value[from_q] = special.betaincc(b[from_q], a[from_q], q[from_q])
    value[past_mean] = 1 - special.betaincc(a[past_mean], b[past_mean], p[past_mean])
    value[plain] = special.betainc(a[plain], b[plain], p[plain])
    return value


def _log_deep_cdf(a: Values, b: Values, x: Proportion, where: Values) -> Floats:
    a, b, p, q = (np.broadcast_to(v, where.shape)[where] for v in (a, b, *x))
    kernel = log_kernel(a, b, Proportion(p, q))
    return np.asarray(kernel - np.log(kernel_over_cdf(a, b, p, q, 1e-15)))


def beta_cdf(a: Values, b: Values, x: Proportion) -> Floats:
    """I_x(a, b), with full relative precision down to underflow."""
    value = _shallow_cdf(a, b, x)
    deep = value < _DEEP_TAIL
    if np.count_nonzero(deep):
        value[deep] = np.exp(_log_deep_cdf(a, b, x, deep))
    return value


def log_beta_cdf(a: Values, b: Values, x: Proportion) -> Floats:
    """log I_x(a, b), which never underflows."""
    value = _shallow_cdf(a, b, x)
    deep = value < _DEEP_TAIL
    if not np.count_nonzero(deep):
        return np.asarray(np.log(value))
    value = np.asarray(log(value))
    value[deep] = _log_deep_cdf(a, b, x, deep)
    return value


def log_beta_between(
    a: Values, b: Values, low: Proportion, high: Proportion, width: Values
) -> Floats:
    """log P(low ≤ X ≤ high). `width` is high − low, which the caller may know exactly."""
    a, b, *ends, width = np.broadcast_arrays(a, b, *low, *high, width)
    # Subtract the tails on the side where they are small.
    mirror = log_beta_cdf(a, b, low) > math.log(0.5)
    a, b = np.where(mirror, b, a), np.where(mirror, a, b)
    low_p, low_q, high_p, high_q = np.where(mirror, ends[::-1], ends)
    outer = log_beta_cdf(a, b, Proportion(high_p, high_q))
    with np.errstate(invalid="ignore"):
        ratio = np.exp(log_beta_cdf(a, b, Proportion(low_p, low_q)) - outer)
    value = np.asarray(outer + np.log1p(-np.fmin(ratio, 0.9)))
    narrow = ratio > 0.9
    if narrow.any():
        # The difference would cancel, but then the density is nearly flat: integrate it.
        a, b, p, q, width, end = (v[narrow, None] for v in (a, b, low_p, low_q, width, high_q))
        nodes, weights = _gauss_legendre()
        half = np.log1p(width / (p * end)) / 2
        tilted = p * np.exp(half * (1 + nodes))
        inside = Proportion(tilted / (tilted + q), q / (tilted + q))
        value[narrow] = log_sum(log_kernel(a, b, inside) + log(half * weights))
    return value


def is_far_below(a: Values, b: Values, x: Proportion) -> Values:
    """Whether x is so far below the mean that the log density there has lost digits to its size."""
    slope = a * x.q - b * x.p  # of the log kernel, in the logit
    return (slope > 1e3) & (slope * slope > 100 * (a + b) * x.p * x.q)


def log_mass_over_kernel(
    a: Values, b: Values, low: Proportion, high: Proportion, width: float
) -> Floats:
    """log of P(low ≤ X ≤ high) over the kernel at `high`, where that `is_far_below` the mean.

    Both logs can be near −1e9, so their difference would keep only seven decimals. This integrates
    the ratio of the two kernels over the logit, for as long as it has not fallen by e^−45.
    """
    a, b = (np.asarray(shape, dtype=float)[..., None] for shape in (a, b))
    length = math.log1p(width / (low.p * high.q)) if low.p else math.inf
    half = np.minimum(length, 45 / (a * high.q - b * high.p)) / 2
    nodes, weights = _gauss_legendre()
    t = half * (1 + nodes)
    fall = a * np.log1p(high.q * np.expm1(t)) + b * np.log1p(high.p * np.expm1(-t))
    return np.asarray(np.log(half[..., 0] * (np.exp(-fall) @ weights)))


def beta_quantile(a: Values, b: Values, probability: Values) -> Proportion:
    """The x with I_x(a, b) = probability, for a probability up to about one half."""
    return beta_quantile_of_log(a, b, np.log(probability))


def beta_quantile_of_log(a: Values, b: Values, target: Values) -> Proportion:
    """The x with log I_x(a, b) = target, for a target up to about log ½.

    betaincinv(1000, 1e9, q) is off by a factor of 2, so it only starts Newton's method. The log
    cdf is concave in the logit, which makes that converge from anywhere below the mean.
    """
    shape = np.broadcast(a, b, target).shape
    a, b, target = (np.broadcast_to(v, shape).ravel() for v in (a, b, target))
    mean, spread = np.log(a / b), np.sqrt(1 / a + 1 / b)
    with np.errstate(divide="ignore", invalid="ignore"):
        guess = special.logit(special.betaincinv(a, b, exp(target)))
    logit = np.where(np.isfinite(guess), np.minimum(guess, mean + spread), mean)
    rows = np.arange(logit.size)
    for _ in range(200):
        previous = logit[rows]
        shapes, x = (a[rows], b[rows]), Proportion.of_logit(previous)
        log_cdf = log_beta_cdf(*shapes, x)
        step = (log_cdf - target[rows]) * np.exp(np.minimum(log_cdf - log_kernel(*shapes, x), 40))
        logit[rows] = np.clip(previous - step, -700, 700)
        rows = rows[np.abs(logit[rows] - previous) > 1e-9 * spread[rows]]
        if not rows.size:
            break
    return Proportion.of_logit(np.where(logit <= -700, -np.inf, logit).reshape(shape))
