"""The slow path: integers where they are affordable, and otherwise 130 digits."""

import math
import threading
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeAlias

from exactroc.numerics.beta import kernel_over_cdf

# A Fraction, or an mpmath real where the quantity is irrational or its integers too long.
Precise: TypeAlias = Any

TIE_DIGITS = 100
# Logs of gamma functions near 1e9 cost 11 of the 30 guard digits.
_WORKING_DIGITS = TIE_DIGITS + 30
# Sums of integers this long take tens of milliseconds.
_AFFORDABLE_BITS = 20_000

_local = threading.local()


def context() -> Any:
    """This thread's own mpmath context, so that the user's `mp.dps` is never touched."""
    if not hasattr(_local, "context"):
        import mpmath

        _local.context = mpmath.MPContext()
        _local.context.dps = _WORKING_DIGITS
    return _local.context


def real(value: Precise) -> Any:
    """The value as an mpmath real."""
    if isinstance(value, Fraction):
        return context().mpf(value.numerator) / value.denominator
    return context().mpf(value)


def to_common_type(*values: Precise) -> tuple[Precise, ...]:
    """The values in one arithmetic: fractions if all of them are."""
    if all(isinstance(value, Fraction | int) for value in values):
        return values
    return tuple(real(value) for value in values)


def compare(left: Precise, right: Precise) -> int:
    """The sign of left − right. Reals that agree to 100 digits tie."""
    left, right = to_common_type(left, right)
    if left == right:
        return 0
    exact = isinstance(left, Fraction | int)
    if not exact and abs(left - right) * 10**TIE_DIGITS <= min(abs(left), abs(right)):
        return 0
    return 1 if left > right else -1


def affordable(n: int, *values: Fraction) -> bool:
    """Whether n-th powers of these fractions are short enough to sum."""
    return n * max(value.denominator.bit_length() for value in values) <= _AFFORDABLE_BITS


def binomial_sum(first: int, last: int, n: int, theta: Fraction) -> Fraction:
    """P(first ≤ Y ≤ last) in integers."""
    first, last = max(first, 0), min(last, n)
    if first > last:
        return Fraction(0)
    wins, losses = theta.numerator, theta.denominator - theta.numerator
    total, term = 0, math.comb(n, first) * wins**first
    for y in range(first, last + 1):  # Horner's rule in the losses
        total = total * losses + term
        term = term * (n - y) * wins // (y + 1)
    return Fraction(total * losses ** (n - last), theta.denominator**n)


def log_beta_function(a: Any, b: Any) -> Any:
    loggamma = context().loggamma
    return loggamma(a) + loggamma(b) - loggamma(a + b)


def real_beta_cdf(a: Any, b: Any, p: Any, q: Any) -> Any:
    """I_p(a, b) on mpmath reals. mpmath's own betainc fails to converge for large shapes."""
    if p == 0 or q == 0:
        return real(int(q == 0))
    if p * (a + b + 2) > a + 1 and q * (a + b + 2) < b + 1:
        return 1 - real_beta_cdf(b, a, q, p)
    mp = context()
    kernel = mp.exp(a * mp.log(p) + b * mp.log(q) - log_beta_function(a, b))
    return kernel / kernel_over_cdf(a, b, p, q, real(10) ** (8 - _WORKING_DIGITS))


def beta_cdf(a: Fraction | int, b: Fraction | int, x: Fraction) -> Precise:
    """I_x(a, b): a fraction for whole shapes of moderate size, and by symmetry."""
    if x in (0, 1) or (a == b and 2 * x == 1):
        return x
    if a.denominator == b.denominator == 1 and affordable(n := int(a + b - 1), x):
        return binomial_sum(int(a), n, n, x)
    return real_beta_cdf(real(a), real(b), real(x), real(1 - x))


def polish(function: Callable[[Any], Any], root: float) -> Any:
    """A float's estimate of a simple root, taken to full precision by the secant method."""
    previous, x = real(root), real(root) * (1 + real(10) ** -12)
    f_previous = function(previous)
    for _ in range(60):
        f_x = function(x)
        if f_x == f_previous or abs(x - previous) <= abs(x) * real(10) ** (20 - _WORKING_DIGITS):
            break
        previous, x, f_previous = x, x - f_x * (x - previous) / (f_x - f_previous), f_x
    return x
