"""Spending functions: how much of an error rate may be used by each information fraction t."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any, TypeAlias

from scipy import special

from exactroc.core import checks
from exactroc.numerics.decimals import as_decimal_fraction

# shape(t, error) is the share of `error` that is spent by t.
Shape: TypeAlias = Callable[[float, float], float]

_ALLOWED = (
    "'obrien-fleming', 'pocock', ('hwang-shih-decani', gamma), ('power', rho), "
    "or a function from the information fraction to the share of the error spent"
)
_ROUNDING = 1e-9  # in a user's function


def obrien_fleming(t: float, error: float) -> float:
    """Lan and DeMets's (1983) function that resembles O'Brien and Fleming's bounds."""
    return float(2 * special.ndtr(special.ndtri(error / 2) / math.sqrt(t)) / error)


def pocock(t: float, error: float) -> float:
    """Lan and DeMets's (1983) function that resembles Pocock's bounds."""
    return math.log1p((math.e - 1) * t)


def hwang_shih_decani(gamma: float, t: float, error: float) -> float:
    """(1 − e^(−γt)) / (1 − e^(−γ)), in a form that cannot overflow."""
    if abs(gamma) < 1e-17:
        return t
    ratio = math.expm1(-abs(gamma) * t) / math.expm1(-abs(gamma))
    return ratio * math.exp(min(gamma, 0) * (1 - t))


def power_family(rho: float, t: float, error: float) -> float:
    """Kim and DeMets's (1987) t^ρ."""
    return math.pow(t, rho)


def _from_function(name: str, function: Callable[[float], Any]) -> Shape:
    def share(t: float, error: float) -> float:
        called = f"{name}({t:g})"
        try:
            answer = function(t)
        except Exception as problem:
            problem.add_note(f"raised by {called}")
            raise
        value = checks.number(called, answer)
        if not -_ROUNDING <= value <= 1 + _ROUNDING:
            raise ValueError(checks.complaint(called, value, "a share of the error, from 0 to 1"))
        return float(value)

    if (whole := share(1.0, 1.0)) < 1 - _ROUNDING:
        allowed = "1, since the function gives the share of the error spent, not the error itself"
        raise ValueError(checks.complaint(f"{name}(1)", whole, allowed))
    return share


def checked_shape(name: str, shape: Any) -> Shape:
    """The spending function that a user's argument names."""
    match shape:
        case str("obrien-fleming"):
            return obrien_fleming
        case str("pocock"):
            return pocock
        case (str("hwang-shih-decani"), gamma):
            return partial(hwang_shih_decani, float(checks.number(f"gamma in {name}", gamma)))
        case (str("power"), rho):
            return partial(power_family, float(checks.number(f"rho in {name}", rho, 0)))
    if callable(shape):
        return _from_function(name, shape)
    raise ValueError(checks.complaint(name, shape, _ALLOWED))


def budgets(name: str, shape: Shape, ns: Sequence[int], error: Fraction) -> list[Fraction]:
    """How much of `error` may have been spent by each look."""
    fractions, total = [n / ns[-1] for n in ns], float(error)
    shares = [shape(t, total) for t in fractions[:-1]] + [1.0]
    for (before, share), (after, later) in pairwise(zip(fractions, shares, strict=True)):
        if later < share - _ROUNDING:
            raise ValueError(
                f"{name} must never fall, since it gives all that is spent so far, "
                f"got {share:g} at {before:g} and {later:g} at {after:g}"
            )
    return [error * as_decimal_fraction(min(max(share, 0), 1)) for share in shares]
