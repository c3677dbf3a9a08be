"""Priors as data: how they are built up, and the flat list of pieces that models integrate."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from operator import methodcaller
from typing import Any, ClassVar

import numpy as np

from exactroc.core import checks, limits
from exactroc.core.immutable import Immutable
from exactroc.numerics.arrays import Floats, Values, exp, log_sum, unwrap
from exactroc.numerics.decimals import Number, as_decimal_fraction, log_fraction


class Prior(Immutable, ABC):
    """A distribution for the parameter: a Bayes factor's H1, or a design prior as `theta`."""

    @property
    @abstractmethod
    def pieces(self) -> tuple[Piece, ...]:
        """The prior as a weighted sum of points and of densities on intervals."""

    def log_pdf(self, x: Any) -> Values:
        """The log density. A prior with point masses has none."""
        x = checks.reals("x", x)
        return unwrap(log_sum(np.stack([piece.log_density(x) for piece in self.pieces], axis=-1)))

    def pdf(self, x: Any) -> Values:
        """The density. A prior with point masses has none."""
        return unwrap(exp(self.log_pdf(x)))

    def mass(self, low: Number, high: Number) -> float:
        """P(low ≤ parameter ≤ high)."""
        low, high = checks.pair("(low, high)", (low, high), closed=True)
        return min(math.exp(_log_total(p for q in self.pieces for p in q.inside(low, high))), 1.0)

    def truncate(self, low: Number, high: Number) -> Prior:
        """This prior on [low, high] alone, renormalised."""
        return Truncated(self, low, high)

    def exclude(self, low: Number, high: Number) -> Prior:
        """This prior with a notch at [low, high], renormalised: a non-local prior."""
        return Notched(self, low, high)

    def sample(self, size: int, rng: Any = None) -> Floats:
        """Random draws from the prior."""
        size, rng = checks.integer("size", size, 0, limits.MAX_CELLS), checks.generator(rng)
        weights = np.exp([piece.log_mass for piece in self.pieces])
        chosen = rng.choice(len(weights), size=size, p=weights / weights.sum())
        draws = np.empty(size)
        for index, piece in enumerate(self.pieces):
            draws[chosen == index] = piece.sample(int(np.sum(chosen == index)), rng)
        return draws


class Density(Prior):
    """A named continuous family, such as `Beta`. Subclasses give its unchecked formulas."""

    support: ClassVar[tuple[float, float]] = (-math.inf, math.inf)

    @abstractmethod
    def log_density(self, x: Floats) -> Floats: ...

    @abstractmethod
    def log_mass(self, low: Number, high: Number) -> float: ...

    def fine_log_mass(self, low: Number, high: Number) -> Number:
        """`log_mass`, as a Fraction where it is too large for a float to keep twelve decimals."""
        return self.log_mass(low, high)

    @abstractmethod
    def draw_between(self, low: float, high: float, uniform: Floats) -> Floats:
        """The quantiles of the family cut to [low, high]."""

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        return (Piece(self, *self.support),)


@dataclass(frozen=True)
class Piece:
    """A density on [low, high], not renormalised; or a point mass, where `density` is None.

    It is multiplied by `weight` and divided by the total mass of each of `divisors`. Keeping those
    apart lets a model work them out in exact arithmetic.
    """

    density: Density | None
    low: Number
    high: Number
    weight: Fraction = Fraction(1)
    divisors: tuple[tuple[Piece, ...], ...] = ()

    @cached_property
    def log_factor(self) -> float:
        """The log of what multiplies the density or the point."""
        return float(self._fine_log_factor)

    @cached_property
    def log_mass(self) -> float:
        return float(self.fine_log_mass)

    @cached_property
    def fine_log_mass(self) -> Number:
        inside = 0.0 if self.density is None else self.density.fine_log_mass(self.low, self.high)
        return _add([self._fine_log_factor, inside])

    @cached_property
    def _fine_log_factor(self) -> Number:
        return _add([log_fraction(self.weight), *(-_log_total(each) for each in self.divisors)])

    def log_density(self, x: Floats) -> Floats:
        if self.density is None:
            raise TypeError(f"a prior with a point mass (at {self.low}) has no density")
        inside = (x >= float(self.low)) & (x <= float(self.high))
        return np.where(inside, self.log_factor + self.density.log_density(x), -np.inf)

    def inside(self, low: Number, high: Number) -> list[Piece]:
        """What is left of it on the closed interval."""
        low, high = max(self.low, low, key=_exactly), min(self.high, high, key=_exactly)
        first, last = _exactly(low), _exactly(high)
        left = first == last if self.density is None else first < last
        return [replace(self, low=low, high=high)] if left else []

    def outside(self, low: Number, high: Number) -> list[Piece]:
        if self.density is None:
            return [] if self.inside(low, high) else [self]
        return self.inside(-math.inf, low) + self.inside(high, math.inf)

    def sample(self, size: int, rng: np.random.Generator) -> Floats:
        low, high = float(self.low), float(self.high)
        if self.density is None:
            return np.full(size, low)
        return np.clip(self.density.draw_between(low, high, rng.random(size)), low, high)


def _exactly(value: Number) -> Number:
    return value if math.isinf(value) else as_decimal_fraction(value)


def _add(logs: list[Number]) -> Number:
    """A sum that is exact if any term is a Fraction, so that huge logs cancel cleanly."""
    fine = any(isinstance(term, Fraction) for term in logs) and all(map(math.isfinite, logs))
    return sum(Fraction(term) for term in logs) if fine else sum(logs)


def _log_total(pieces: Iterable[Piece]) -> Number:
    logs = [piece.fine_log_mass for piece in pieces]
    if (peak := max(logs, default=-math.inf)) == -math.inf:
        return peak
    return _add([peak, math.log(sum(math.exp(_add([each, -peak])) for each in logs))])


def checked_prior(name: str, value: Any) -> Prior:
    if not isinstance(value, Prior):
        raise TypeError(checks.complaint(name, value, "a prior, such as Beta(1, 1) or Cauchy(1)"))
    return value


@dataclass(frozen=True, repr=False)
class Point(Prior):
    """All the mass on one value. As a Bayes factor's prior it gives a likelihood ratio."""

    value: Number

    def __post_init__(self) -> None:
        checks.store(self, value=checks.number("value", self.value))

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        return (Piece(None, self.value, self.value),)

    def __repr__(self) -> str:
        return f"Point({self.value!r})"


@dataclass(frozen=True, init=False, repr=False)
class Mixture(Prior):
    """A weighted average of priors. Weights are equal by default, and are scaled to sum to 1.

    Examples
    --------
    >>> Mixture([Point(0.6), Point(0.7)], weights=[3, 1]).mass(0.5, 0.65)
    0.75
    """

    components: tuple[Prior, ...]
    weights: tuple[Number, ...]

    def __init__(self, components: Iterable[Prior], weights: Iterable[Number] | None = None):
        if not isinstance(components, Iterable):
            raise TypeError(checks.complaint("components", components, "a list of priors"))
        parts = tuple(checked_prior("each of components", part) for part in components)
        if not parts:
            raise ValueError(checks.complaint("components", components, "at least one prior"))
        allowed = f"{len(parts)} non-negative numbers that are not all 0"
        if weights is not None and not isinstance(weights, Iterable):
            raise TypeError(checks.complaint("weights", weights, allowed))
        shares = tuple(
            checks.number("each of weights", weight, 0, 1e308, closed=True)
            for weight in ([1] * len(parts) if weights is None else weights)
        )
        if len(shares) != len(parts) or not any(shares):
            raise ValueError(checks.complaint("weights", weights, allowed))
        checks.store(self, components=parts, weights=shares)

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        total = sum(map(as_decimal_fraction, self.weights))
        return tuple(
            replace(piece, weight=piece.weight * as_decimal_fraction(weight) / total)
            for component, weight in zip(self.components, self.weights, strict=True)
            for piece in component.pieces
            if weight
        )

    def __repr__(self) -> str:
        weights = "" if len(set(self.weights)) == 1 else f", weights={list(self.weights)}"
        return f"Mixture({list(self.components)}{weights})"


@dataclass(frozen=True, repr=False)
class Truncated(Prior):
    """What `Prior.truncate` gives."""

    prior: Prior
    low: Number
    high: Number
    _verb: ClassVar[str] = "truncate"

    def __post_init__(self) -> None:
        low, high = checks.interval("(low, high)", (self.low, self.high), -math.inf, math.inf)
        checks.store(self, low=low, high=high)
        if not self.pieces:
            raise ValueError(f"(low, high) must leave the prior some mass, but {self} has none")

    def _remainder(self, piece: Piece) -> list[Piece]:
        return piece.inside(self.low, self.high)

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        parts = (part for piece in self.prior.pieces for part in self._remainder(piece))
        kept = tuple(part for part in parts if part.log_mass > -math.inf)
        return tuple(replace(piece, divisors=(*piece.divisors, kept)) for piece in kept)

    def __reduce__(self) -> tuple[Any, ...]:
        return methodcaller(self._verb, self.low, self.high), (self.prior,)

    def __repr__(self) -> str:
        return f"{self.prior}.{self._verb}({self.low!r}, {self.high!r})"


class Notched(Truncated):
    """What `Prior.exclude` gives."""

    _verb = "exclude"

    def _remainder(self, piece: Piece) -> list[Piece]:
        return piece.outside(self.low, self.high)


def hypotheses(
    prior: Prior, null: Number | tuple[Number, Number], alternative: str
) -> tuple[Prior, Prior]:
    """A Bayes factor's H0 and H1 as priors. A one-sided H1 keeps what lies beyond the null."""
    low, high = null if isinstance(null, tuple) else (null, null)
    try:
        under_null = prior.truncate(low, high) if isinstance(null, tuple) else Point(null)
        if alternative == "greater":
            return under_null, prior.exclude(-math.inf, high)
        if alternative == "less":
            return under_null, prior.exclude(low, math.inf)
        return under_null, prior.exclude(low, high) if isinstance(null, tuple) else prior
    except ValueError:
        allowed = f"one with mass under both hypotheses (null={null}, alternative={alternative!r})"
        raise ValueError(checks.complaint("prior", prior, allowed)) from None
