"""Floats as the decimals that were typed."""

import math
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from exactroc.numerics.arrays import Floats, Ints, Values

Number: TypeAlias = float | Fraction


def as_decimal_fraction(value: Number) -> Fraction:
    """The exact value that an argument means: 0.05 is 1/20."""
    return value if isinstance(value, Fraction) else _shortest_repr(float(value))


@lru_cache(maxsize=1024)
def _shortest_repr(value: float) -> Fraction:
    return Fraction(*Decimal(repr(value)).as_integer_ratio())


def log_fraction(value: Fraction) -> float:
    """The log of a fraction, also next to 1 and beyond the range of a float."""
    top, bottom = value.numerator, value.denominator
    if top == 0:
        return -math.inf
    if abs(top.bit_length() - bottom.bit_length()) > 1000:
        return math.log(top) - math.log(bottom)
    ratio = top / bottom
    return math.log1p((top - bottom) / bottom) if 0.5 < ratio < 2 else math.log(ratio)


def exp_fraction(exponent: float) -> Fraction:
    """e to a power, to about 15 digits, also beyond the range of a float."""
    twos = round(exponent / math.log(2))
    return Fraction(math.exp(exponent - twos * math.log(2))) * Fraction(2) ** twos


class Proportion(NamedTuple):
    """p beside q = 1 − p, each to full relative precision.

    Computing 1 − 0.999999999 in floats costs a binomial tail 3e-8 at n = 1e9.
    """

    p: Values
    q: Values

    @classmethod
    def of(cls, value: Fraction) -> "Proportion":
        top, bottom = value.numerator, value.denominator
        return cls(top / bottom, (bottom - top) / bottom)

    @classmethod
    def of_decimals(cls, values: Floats) -> "Proportion":
        """Floats, read as the decimals that were typed."""
        if not values.ndim:
            return cls(values, np.array(float(1 - _shortest_repr(float(values)))))
        units = np.rint(values * 1e15)
        short = units / 1e15 == values
        q = np.where(short, (1e15 - units) / 1e15, 1 - values)
        # Longer decimals matter only where 1 − p is small.
        long = ~short & (values > 0.9)
        q[long] = [float(1 - _shortest_repr(p)) for p in values[long].tolist()]
        return cls(values, q)

    @classmethod
    def of_logit(cls, logit: Values) -> "Proportion":
        with np.errstate(over="ignore"):
            return cls(1 / (1 + np.exp(-logit)), 1 / (1 + np.exp(logit)))

    @property
    def flipped(self) -> "Proportion":
        return Proportion(self.q, self.p)

    @property
    def logit(self) -> Values:
        with np.errstate(divide="ignore"):
            return np.log(self.p) - np.log(self.q)


def floor_of(slope: Fraction, n: Ints, offset: Fraction = Fraction(0)) -> Ints:
    """floor(slope·n + offset) exactly, where floats give floor(0.29·100) = 28."""
    bottom = math.lcm(slope.denominator, offset.denominator)
    top = slope.numerator * (bottom // slope.denominator)
    shift = offset.numerator * (bottom // offset.denominator)
    fits = max(abs(top) << 32, abs(shift), bottom) < 1 << 62
    whole = np.asarray(n, dtype=np.int64 if fits else object)
    return np.asarray((whole * top + shift) // bottom, dtype=np.int64)


def short_decimal(low: Fraction, high: Fraction) -> Fraction:
    """The decimal with the fewest digits strictly inside (low, high), nearest to its middle."""
    if not low < high:
        raise ValueError(f"no decimal lies between {float(low)} and {float(high)}")
    if low < 0:
        return Fraction(0) if high > 0 else -short_decimal(-high, -low)
    unit = Fraction(10) ** math.ceil(log_fraction(high) / math.log(10))
    while True:
        candidate = round((low + high) / 2 / unit) * unit
        if low < candidate < high:
            return candidate
        unit /= 10
