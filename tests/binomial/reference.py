"""A slow reference from the textbook definitions, in Fractions and mpmath.

It reads the settings of tests and priors, and calls nothing in exactroc.
"""

import math
from fractions import Fraction
from functools import cache
from itertools import pairwise
from math import comb

import mpmath
from scipy import special

mp = mpmath.MPContext()
mp.dps = 60
TIE = mp.mpf(10) ** -45


def frac(x):
    return x if isinstance(x, Fraction) else Fraction(str(x))


def real(x):
    if isinstance(x, int | float | Fraction):
        return mp.mpf(frac(x).numerator) / frac(x).denominator
    return x


def sign(a, b):
    if isinstance(a, Fraction) and isinstance(b, Fraction):
        return (a > b) - (a < b)
    a, b = real(a), real(b)
    return 0 if a == b or abs(a - b) <= TIE * min(abs(a), abs(b)) else 1 if a > b else -1


@cache
def pmf(n, theta):
    theta = frac(theta)
    return [comb(n, y) * theta**y * (1 - theta) ** (n - y) for y in range(n + 1)]


def log_tail(y, n, theta, step):
    """log P(Y ≥ y) for step 1, or log P(Y ≤ y) for step −1, term by term for any n."""
    p, q = real(theta), real(1 - frac(theta))
    if step < 0:
        return log_tail(n - y, n, 1 - frac(theta), 1)
    first = mp.log(mp.binomial(n, y)) + y * mp.log(p) + (n - y) * mp.log(q)
    odds = frac(theta) / (1 - frac(theta))
    term = total = 10**40  # fixed point: a hundred thousand terms take milliseconds
    while term > total >> 90 and y < n:
        term = term * (n - y) * odds.numerator // ((y + 1) * odds.denominator)
        total, y = total + term, y + 1
    return first + mp.log(mp.mpf(total) / 10**40)


def pvalue(test, y, n):
    null, p = frac(test.null), pmf(n, test.null)
    low, high = sum(p[: y + 1]), sum(p[y:])
    if test.method == "midp":
        low, high = low - p[y] / 2, high - p[y] / 2
    if test.method in ("score", "wald"):
        at = null if test.method == "score" else Fraction(y, n)
        excess = y - n * null
        z = real(excess) / mp.sqrt(real(n * at * (1 - at))) if 0 < at < 1 else excess * mp.inf
        low, high = mp.ncdf(z), mp.ncdf(-z)
    if test.alternative != "two-sided":
        return low if test.alternative == "less" else high
    if test.method == "minlike":
        return sum(x for x in p if x <= p[y])
    if test.method == "blaker":
        smaller = [min(sum(p[: k + 1]), sum(p[k:])) for k in range(n + 1)]
        return sum(x for x, tail in zip(p, smaller, strict=True) if tail <= smaller[y])
    number = frac if isinstance(low, Fraction) else real
    share = number(test.upper_share)
    return min(low / (1 - share), high / share, number(1))


def _integral(prior, y, n, keep):
    """∫ θ^y (1 − θ)^(n − y) dprior, over the intervals whose midpoints pass `keep`."""
    test, cuts = keep
    kind = type(prior).__name__
    if kind == "Point":
        x = frac(prior.value)
        return real(x**y * (1 - x) ** (n - y)) if test(x) else mp.mpf(0)
    if kind == "Mixture":
        terms = zip(prior.weights, prior.components, strict=True)
        total = sum(real(w) * _integral(c, y, n, keep) for w, c in terms)
        return total / sum(map(real, prior.weights))
    if kind == "Beta":
        a, b = real(prior.a), real(prior.b)
        ends = sorted({Fraction(0), Fraction(1), *cuts})
        kept = [(u, v) for u, v in pairwise(ends) if test((u + v) / 2)]
        return sum(_incomplete(a + y, b + n - y, u, v) for u, v in kept) / mp.beta(a, b)
    low, high = frac(prior.low), frac(prior.high)

    def own(x):
        return (low <= x <= high) == (kind == "Truncated")

    both = (lambda x: own(x) and test(x)), (*cuts, low, high)
    return _integral(prior.prior, y, n, both) / _integral(prior.prior, 0, 0, (own, (low, high)))


@cache
def _incomplete(a, b, low, high):
    if real(low) > a / (a + b):
        a, b, low, high = b, a, 1 - high, 1 - low
    return mp.betainc(a, b, real(low), real(high))


EVERYWHERE = (lambda x: True), ()


def marginal(theta, y, n, keep=EVERYWHERE):
    if isinstance(theta, int | float | Fraction):
        return real(pmf(n, theta)[y])
    return comb(n, y) * _integral(theta, y, n, keep) / _integral(theta, 0, 0, keep)


def bayes_factor(test, y, n):
    interval = isinstance(test.null, tuple)
    low, high = map(frac, test.null if interval else (test.null, test.null))
    h1 = {
        "greater": lambda x: x > high,
        "less": lambda x: x < low,
        "two-sided": lambda x: not (interval and low <= x <= high),
    }[test.alternative]
    inside = (lambda x: low <= x <= high), (low, high)
    m0 = marginal(test.prior, y, n, inside) if interval else marginal(test.null, y, n)
    return marginal(test.prior, y, n, (h1, (low, high))) / m0


def _beta_cdf(a, b, x):
    return mp.betainc(a, b, 0, x, regularized=True)


def _quantile(a, b, probability):
    guess = mp.log(special.betaincinv(float(a), float(b), float(probability)))
    root = mp.findroot(lambda t: _beta_cdf(a, b, mp.exp(t)) - probability, (guess, guess - 1e-9))
    return mp.exp(root)


@cache
def hdi(a, b, level):
    """The shortest interval of Beta(a, b) with this mass."""
    a, b, level = real(a), real(b), real(level)
    if a > b:
        low, high = hdi(b, a, level)
        return 1 - high, 1 - low
    if a <= 1:
        return mp.mpf(0), 1 - _quantile(b, a, 1 - level)

    # Bisect on the lower limit's log, in floats, for the first digits of both limits.
    fa, fb, rest = float(a), float(b), float(1 - level)
    low, high = -600, math.log(special.betaincinv(fa, fb, rest))
    for _ in range(60):
        t = (low + high) / 2
        v = special.betainccinv(fa, fb, max(rest - special.betainc(fa, fb, math.exp(t)), 1e-17))
        denser = (fa - 1) * (t - math.log(v)) + (fb - 1) * math.log(
            -math.expm1(t) / (1.0 - v + 1e-17)
        )
        low, high = (low, t) if denser > 0 else (t, high)
    guess = t, v

    def equations(t, v):
        u = mp.exp(t)
        density = (a - 1) * (t - mp.log(v)) + (b - 1) * (mp.log1p(-u) - mp.log1p(-v))
        return density, _beta_cdf(a, b, v) - _beta_cdf(a, b, u) - level

    t, v = mp.findroot(equations, guess)
    return mp.exp(t), v


@cache
def _confidence_limit(method, y, n, level):
    tail = (1 - real(level)) / 2
    z = -mp.sqrt(2) * mp.erfinv(2 * tail - 1)
    if method == "clopper-pearson":
        return _quantile(y, n - y + 1, tail) if y else mp.mpf(0)
    if method == "jeffreys":
        return _quantile(y + 0.5, n - y + 0.5, tail)
    y = mp.mpf(y)
    if method == "wilson":
        limit = (y + z**2 / 2 - z * mp.sqrt(y * (n - y) / n + z**2 / 4)) / (n + z**2)
        return limit if y else mp.mpf(0)
    if method == "agresti-coull":
        y, n = y + z**2 / 2, n + z**2
    return max(y / n - z * mp.sqrt(y * (n - y) / n**3), 0)


def interval(test, y, n, level):
    if hasattr(test, "prior"):
        return hdi(frac(test.prior.a) + y, frac(test.prior.b) + n - y, level)
    low, high = (_confidence_limit(test.method, k, n, level) for k in (y, n - y))
    return low, 1 - high


def decision(test, y, n):
    kind = type(test).__name__
    if kind == "PValue":
        return 1 if sign(pvalue(test, y, n), frac(test.alpha)) <= 0 else -1
    if kind == "BayesFactor":
        bf, threshold = bayes_factor(test, y, n), frac(test.threshold)
        below = min(threshold, 1 / threshold) if test.accept_below is None else test.accept_below
        return 1 if sign(bf, threshold) > 0 else -1 if sign(bf, below) < 0 else 0
    left, right = test.rope
    low, high = interval(test, y, n, test.level)
    if sign(low, right) > 0 or sign(high, left) < 0:
        return 1
    low, high = interval(test, y, n, test.accept_level or test.level)
    return -1 if sign(low, left) >= 0 and sign(high, right) <= 0 else 0


@cache
def decisions(test, n):
    return [decision(test, y, n) for y in range(n + 1)]


def rate(test, n, theta, code=1):
    return sum(marginal(theta, y, n) for y, d in enumerate(decisions(test, n)) if d == code)
