"""Argument checks. Each error names the argument, its value and what is allowed."""

import math
import reprlib
from collections.abc import Collection
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, cast

import numpy as np

from exactroc.core import limits
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.decimals import Number, as_decimal_fraction

ALTERNATIVES = ("two-sided", "less", "greater")

_SHORT = reprlib.Repr()
_SHORT.maxother = _SHORT.maxstring = 80


def complaint(name: str, value: object, allowed: str) -> str:
    shown = value.item() if isinstance(value, np.generic) else value
    return f"{name} must be {allowed}, got {_SHORT.repr(shown)}"


def _bounds(low: float, high: float, closed: bool) -> str:
    if math.isinf(low) and math.isinf(high):
        return "a number" if closed else "a finite number"
    if math.isinf(high):
        return f"a number of at least {low:g}" if closed else f"a finite number above {low:g}"
    if closed:
        return f"a number from {low:g} to {high:g}"
    return f"a number strictly between {low:g} and {high:g}"


def number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, closed: bool = False
) -> Number:
    """One real number: an int or a float, or a Fraction where no float means the same."""
    if type(value) in (float, int) and low < value < high and abs(value) < 1e308:
        return cast(Number, value)
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, np.floating | np.integer):
        # str gives the decimal that a float32 was typed as.
        value = float(str(value)) if isinstance(value, np.floating) else int(value)
    elif isinstance(value, Decimal):
        value = Fraction(value) if value.is_finite() else float(value)
    if isinstance(value, bool) or not isinstance(value, float | int | Fraction):
        raise TypeError(complaint(name, value, _bounds(low, high, closed)))
    if not (low <= value <= high if closed else low < value < high):
        raise ValueError(complaint(name, value, _bounds(low, high, closed)))
    if not isinstance(value, float) and value and not 5e-324 <= max(value, -value) <= 1e308:
        raise ValueError(complaint(name, value, "within the range of a float"))
    if isinstance(value, Fraction) and as_decimal_fraction(float(value)) == value:
        return float(value)
    return value


def probability(name: str, value: Any) -> Number:
    """A number strictly between 0 and 1."""
    return number(name, value, 0, 1)


def size_ratio(value: Any, low: float, high: float) -> Number:
    """Group 2's size over group 1's. The float 50/30 means 5/3, or 30 would be paired with 51."""
    ratio = number("ratio", value, low, high, closed=True)
    return number("ratio", simple) if (simple := _simple_fraction(ratio)) else ratio


def _simple_fraction(ratio: Number) -> Fraction | None:
    """The fraction of moderate terms that rounds to this float. No two do."""
    if not isinstance(ratio, float):
        return None
    simple = Fraction(ratio).limit_denominator(10**6)
    return simple if float(simple) == ratio else None


@lru_cache(maxsize=256, typed=True)
def exact_ratio(ratio: Number) -> Fraction:
    """A checked ratio as the fraction r for which group 2 has ceil(r·n)."""
    if not isinstance(ratio, float):
        return Fraction(ratio)
    # The least number that rounds to this float is no more than the n2/n1 that it came from.
    least = (Fraction(ratio) + Fraction(math.nextafter(ratio, 0))) / 2
    return _simple_fraction(ratio) or least


def is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def pair(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, closed: bool = False
) -> tuple[Number, Number]:
    if not is_sequence(value):
        raise TypeError(complaint(name, value, "a pair of numbers"))
    if len(value) != 2:
        raise ValueError(complaint(name, value, "a pair of numbers"))
    first, second = (number(f"each of {name}", v, low, high, closed=closed) for v in value)
    return first, second


def interval(name: str, value: Any, low: float, high: float) -> tuple[Number, Number]:
    """A pair (low, high), in order, inside the closed range."""
    first, second = pair(name, value, low, high, closed=True)
    if not first < second:
        raise ValueError(complaint(name, value, "a pair (low, high) with low < high"))
    return first, second


def choice(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(complaint(name, value, "one of " + ", ".join(map(repr, options))))
    return str(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(complaint(name, value, "True or False"))
    return bool(value)


def _float_array(name: str, value: Any, allowed: str) -> Floats:
    if isinstance(value, range):
        if value[limits.MAX_CELLS :]:
            raise ValueError(complaint(name, value, f"at most {limits.MAX_CELLS:,} values"))
        return value.start + value.step * np.arange(len(value), dtype=float)
    try:
        # Lists go in as objects, since numpy would turn a True among numbers into 1.
        array = np.asarray(value, dtype=object if isinstance(value, list | tuple) else None)
    except ValueError:
        raise ValueError(complaint(name, value, "a rectangular array")) from None
    if array.dtype == object:
        numeric = (int, float, Fraction, Decimal, np.integer, np.floating)
        for kind in (kinds := set(map(type, array.flat))):
            if kind is bool or not issubclass(kind, numeric):
                culprit = next(item for item in array.flat if type(item) is kind)
                raise TypeError(complaint(name, culprit, allowed))
        if {np.float16, np.float32} & kinds:
            array = np.reshape([number(name, v, closed=True) for v in array.flat], array.shape)
    elif array.dtype.kind not in "iuf":
        raise TypeError(complaint(name, value, allowed))
    elif array.dtype.kind == "f" and array.itemsize < 8:
        array = array.astype(str)
    try:
        return array.astype(float)
    except OverflowError:
        raise ValueError(complaint(name, value, allowed)) from None


def reals(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, infinite: bool = False
) -> Floats:
    """An array of numbers in the closed range, which are finite unless `infinite`."""
    if type(value) is float and low <= value <= high and math.isfinite(value):
        return np.array(value)
    allowed = _bounds(low, high, closed=math.isfinite(low))
    array = _float_array(name, value, allowed)
    good = (np.isfinite(array) | infinite) & (array >= low) & (array <= high)
    if not good.all():
        raise ValueError(complaint(name, array[~good].flat[0], allowed))
    return array


def integers(name: str, value: Any, low: int = 1, high: int = limits.MAX_N) -> Ints:
    """An array of whole numbers. 20.0 is one; 20.5 and True are not."""
    if type(value) is int and low <= value <= high:
        return np.array(value, dtype=np.int64)
    allowed = f"a whole number from {low:,} to {high:,}"
    array = _float_array(name, value, allowed)
    good = (array >= low) & (array <= high) & (array == np.floor(array))
    if not good.all():
        culprit = float(array[~good].flat[0])
        whole = culprit.is_integer() and abs(culprit) < 1e15
        raise ValueError(complaint(name, int(culprit) if whole else culprit, allowed))
    return array.astype(np.int64)


def integer(name: str, value: Any, low: int = 1, high: int = limits.MAX_N) -> int:
    array = integers(name, value, low, high)
    if array.ndim:
        raise TypeError(complaint(name, value, "a single whole number"))
    return int(array)


def broadcast(**shapes: tuple[int, ...]) -> tuple[int, ...]:
    """The shape that the named arguments broadcast to."""
    if not any(shapes.values()):
        return ()
    described = " and ".join(f"{name} of shape {shape}" for name, shape in shapes.items())
    try:
        shape = np.broadcast_shapes(*shapes.values())
    except ValueError:
        raise ValueError(
            f"{described} must broadcast; for every combination, add an axis to one or use sweep"
        ) from None
    if math.prod(shape) > limits.MAX_CELLS:
        raise ValueError(f"{described} must give at most {limits.MAX_CELLS:,} values")
    return shape


def generator(rng: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        allowed = "None, a non-negative integer seed or a numpy Generator"
        raise type(error)(complaint("rng", rng, allowed)) from None


def store(instance: object, **fields: object) -> None:
    """Set the checked fields of a frozen dataclass."""
    vars(instance).update(fields)
