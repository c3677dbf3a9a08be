"""The chance of a count when θ has a prior: in floats, and precisely."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from exactroc.core import checks
from exactroc.core.densities import Beta
from exactroc.core.priors import Piece, Prior, checked_prior
from exactroc.numerics import precise
from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.numerics.beta import (
    is_far_below,
    log_beta_between,
    log_beta_cdf,
    log_binomial_pmf,
    log_kernel,
    log_mass_over_kernel,
)
from exactroc.numerics.decimals import Proportion, as_decimal_fraction, log_fraction
from exactroc.numerics.precise import Precise, real, to_common_type

# Rising factorials of this length take about a millisecond in integers.
_MOST_FACTORS = 1000
# A prior ten standard deviations out in a beta's tail has a log factor of about this size.
_LARGE_LOG = 50


def checked_proportion_prior(name: str, prior: Any) -> Prior:
    for piece in checked_prior(name, prior).pieces:
        if not (isinstance(piece.density, Beta | None) and 0 <= piece.low <= piece.high <= 1):
            allowed = "a prior on a proportion, made of Beta and of Point in [0, 1]"
            raise ValueError(checks.complaint(name, prior, allowed))
    checked: Prior = prior
    return checked


class Part(NamedTuple):
    """A `Piece` in fractions: Beta(a, b) on [low, high], or with a = b = 0 a point."""

    low: Fraction
    high: Fraction
    a: Fraction
    b: Fraction
    weight: Fraction
    divisors: tuple[tuple[Part, ...], ...]

    def mirrored(self) -> Part:
        return self._replace(low=1 - self.high, high=1 - self.low, a=self.b, b=self.a)

    @property
    def untruncated(self) -> Part:
        return self._replace(low=Fraction(0), high=Fraction(1))

    def log_marginal(self, y: Values, n: Values) -> Floats:
        """log ∫ P(Y = y | θ) dθ over this part, before its weight; y need not be whole."""
        low, high = Proportion.of(self.low), Proportion.of(self.high)
        if not self.a:
            return np.asarray(log_binomial_pmf(y, n, low))
        a, b = float(self.a), float(self.b)
        after = a + y, b + (n - y)
        # Likelihood × prior / posterior at any θ. Near the posterior mean nothing large cancels.
        theta = Proportion(*((shape + 0.5) / (a + b + n + 1) for shape in after))
        value = log_binomial_pmf(y, n, theta) + log_kernel(a, b, theta) - log_kernel(*after, theta)
        if self.low == 0:
            return np.asarray(value if self.high == 1 else value + log_beta_cdf(*after, high))
        if self.high == 1:
            return np.asarray(value + log_beta_cdf(after[1], after[0], low.flipped))
        return np.asarray(value + log_beta_between(*after, low, high, float(self.high - self.low)))

    @property
    def is_far_below(self) -> bool:
        """Whether it is cut from so far in a beta's lower tail that its factor is huge."""
        shapes = float(self.a), float(self.b)
        return bool(self.high < 1 and is_far_below(*shapes, Proportion.of(self.high)))

    def log_weighted_from_edge(self, y: Floats, n: Floats) -> Floats:
        """The weighted `log_marginal`, where the prior and the posterior both lie far above.

        It is likelihood × prior / posterior at the upper edge, with both densities truncated.
        """
        a, b, high = float(self.a), float(self.b), Proportion.of(self.high)
        stretch = Proportion.of(self.low), high, float(self.high - self.low)
        before = log_mass_over_kernel(a, b, *stretch)
        after = log_mass_over_kernel(a + y, b + (n - y), *stretch)
        return np.asarray(_log_share(self) + log_binomial_pmf(y, n, high) + (after - before))

    def precise_sequence(self, y: int, n: int) -> Precise:
        """The weighted chance of one particular sequence with y successes in n trials."""
        if self.a:
            a, b = self.a + y, self.b + n - y
            part = self._replace(a=a, b=b)
            part = part.mirrored() if self.low > a / (a + b) else part  # subtract small tails
            high, low = to_common_type(
                *(precise.beta_cdf(part.a, part.b, x) for x in (part.high, part.low))
            )
            factors = [_beta_ratio(self.a, self.b, y, n), high - low]
        else:
            number = Fraction if precise.affordable(n, self.low) else real
            factors = [number(self.low) ** y, number(1 - self.low) ** (n - y)]
        divisors = (1 / _precise_total(divisor) for divisor in self.divisors)
        return math.prod(to_common_type(*factors, self.weight, *divisors))


def _beta_ratio(a: Fraction, b: Fraction, y: int, n: int) -> Precise:
    """B(a + y, b + n − y) / B(a, b)."""
    if n > _MOST_FACTORS:
        after = precise.log_beta_function(real(a + y), real(b + n - y))
        return precise.context().exp(after - precise.log_beta_function(real(a), real(b)))
    unit = math.lcm(a.denominator, b.denominator)

    def rising(x: Fraction, count: int) -> int:
        return math.prod(range(int(x * unit), int((x + count) * unit), unit))

    return Fraction(rising(a, y) * rising(b, n - y), rising(a + b, n))


@lru_cache(maxsize=256)
def _precise_total(parts: tuple[Part, ...]) -> Precise:
    return sum(to_common_type(*(part.precise_sequence(0, 0) for part in parts)))


@lru_cache(maxsize=256)
def _log_share(part: Part) -> float:
    return float(precise.context().log(real(part.precise_sequence(0, 0))))


@lru_cache(maxsize=256)
def _log_total(parts: tuple[Part, ...]) -> float:
    return float(Marginal(parts).log_probability(0, 0))


def _parts(pieces: Iterable[Piece]) -> tuple[Part, ...]:
    """The pieces in a standard form, in which a symmetric prior equals its mirror image."""
    parts = []
    for piece in pieces:
        shapes = (piece.density.a, piece.density.b) if isinstance(piece.density, Beta) else (0, 0)
        divisors = tuple(min(d, _mirrored(d)) for d in map(_parts, piece.divisors))
        low, high, a, b = map(as_decimal_fraction, (piece.low, piece.high, *shapes))
        parts.append(Part(low, high, a, b, piece.weight, divisors))
    return tuple(sorted(parts))


def _mirrored(parts: Iterable[Part]) -> tuple[Part, ...]:
    return tuple(sorted(part.mirrored() for part in parts))


def _without_cancellation(part: Part, y: Values, n: Values, log_weighted: Floats) -> Floats:
    """Redo the counts for which a part's huge factor has cancelled against its tiny marginal."""
    if not part.is_far_below:
        part, y = part.mirrored(), n - y
    if not part.is_far_below:
        return log_weighted
    y, n = np.broadcast_arrays(y, n)
    far = is_far_below(float(part.a) + y, float(part.b) + (n - y), Proportion.of(part.high))
    redone = np.array(log_weighted)
    redone[far] = part.log_weighted_from_edge(y[far], n[far])
    return redone


@dataclass(frozen=True)
class Marginal:
    """The distribution of the count under a prior."""

    parts: tuple[Part, ...]

    @classmethod
    def of(cls, prior: Prior) -> Marginal:
        return cls(_parts(prior.pieces))

    @classmethod
    def at(cls, theta: Fraction) -> Marginal:
        return cls((Part(theta, theta, Fraction(0), Fraction(0), Fraction(1), ()),))

    def mirrored(self) -> Marginal:
        return Marginal(_mirrored(self.parts))

    @property
    def support(self) -> tuple[Fraction, Fraction]:
        return self.parts[0].low, max(part.high for part in self.parts)

    @cached_property
    def log_factors(self) -> list[float]:
        return [log_fraction(p.weight) - sum(map(_log_total, p.divisors)) for p in self.parts]

    def log_probability(self, y: Values, n: Values) -> Floats:
        """log P(Y = y), which is the marginal likelihood."""
        total = None
        for part, log_factor in zip(self.parts, self.log_factors, strict=True):
            term = part.log_marginal(y, n) + log_factor
            if log_factor > _LARGE_LOG:
                term = _without_cancellation(part, y, n, term)
            total = term if total is None else np.logaddexp(total, term)
        return np.full(np.shape(y + n), -np.inf) if total is None else total

    def precise_sequence(self, y: int, n: int) -> Precise:
        """P(Y = y) without its binomial coefficient."""
        return sum(to_common_type(*(part.precise_sequence(y, n) for part in self.parts)))

    def mean_odds(self, y: Ints, n: Ints) -> tuple[Floats, Floats]:
        """E[θ/(1 − θ) | y] for y < n, and the size of the terms in it that rest on probabilities.

        It is the chance of one sequence with y + 1 successes over that of one with y. For a beta
        posterior it is a/(b − 1), and each end at which the prior is cut adds a term.
        """
        log_total = self.log_probability(y, n)
        weights, means, at_ends = [], [], [np.zeros(y.shape)]
        for part, log_factor in zip(self.parts, self.log_factors, strict=True):
            weights.append(np.exp(Marginal((part,)).log_probability(y, n) - log_total))
            a, b = float(part.a), float(part.b)
            if not a:
                means.append(np.full(y.shape, float(part.low / (1 - part.low or 1))))
                continue
            means.append((a + y) / (b + (n - y - 1)))
            for end, sign in ((part.low, 1), (part.high, -1)):
                if 0 < end < 1:
                    x = Proportion.of(end)
                    log_joint = log_factor + log_binomial_pmf(y, n, x) + log_kernel(a, b, x)
                    at_ends.append(sign * np.exp(log_joint - log_total) / x.q / (b + (n - y - 1)))
        mean = np.average(means, axis=0, weights=weights)
        spread = np.average(np.abs(means - mean), axis=0, weights=weights)
        return mean + np.sum(at_ends, axis=0), spread + np.abs(at_ends).sum(axis=0)

    def posterior_between(self, y: Values, n: Values, low: Floats, high: Floats) -> Floats:
        """P(low ≤ θ ≤ high | y), for flat arrays."""
        y, n = np.broadcast_arrays(y, n)
        log_total, chance = self.log_probability(y, n), np.zeros(y.shape)
        for part in self.parts:
            log_weight = Marginal((part,)).log_probability(y, n) - log_total
            first, last = (np.clip(end, float(part.low), float(part.high)) for end in (low, high))
            if not part.a:
                chance += np.exp(log_weight) * ((low <= first) & (first <= high))
                continue
            some = first < last
            a, b = float(part.a) + y[some], float(part.b) + (n - y)[some]
            first, last = first[some], last[some]
            ends = Proportion(first, 1 - first), Proportion(last, 1 - last), last - first
            whole = Proportion.of(part.low), Proportion.of(part.high), float(part.high - part.low)
            inside = log_beta_between(a, b, *ends)
            if part != part.untruncated:
                inside = inside - log_beta_between(a, b, *whole)
            chance[some] += np.exp(log_weight[some] + inside)
        return np.minimum(chance, 1)

    def without_common_mass(self, other: Marginal) -> tuple[Marginal, Marginal]:
        """Both priors, less the stretches on which they are the same."""
        ends = sorted({end for part in self.parts + other.parts for end in part[:2]})

        def stretches(marginal: Marginal) -> Counter[Part]:
            points = Counter(part for part in marginal.parts if not part.a)
            return points + Counter(
                part._replace(low=low, high=high)
                for part in marginal.parts
                for low, high in pairwise(ends)
                if part.low <= low and high <= part.high
            )

        mine, theirs = stretches(self), stretches(other)
        first, second = (tuple(sorted(rest.elements())) for rest in (mine - theirs, theirs - mine))
        return Marginal(first), Marginal(second)
