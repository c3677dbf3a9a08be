"""The distribution of the count under `theta`: fixed proportions, or a design prior."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.binomial.engine.probability import between, log_between_under_prior, log_tails
from exactroc.core import checks, limits
from exactroc.core.marginal import Marginal, checked_proportion_prior
from exactroc.core.priors import Prior
from exactroc.core.probabilities import SingleTruth, TrueParameter
from exactroc.numerics.arrays import Bools, Floats, Ints, Values, in_chunks, log_sum
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import Proportion, as_decimal_fraction
from exactroc.numerics.precise import binomial_sum


class CountTruth(TrueParameter):
    """In every method, the outcomes of a range run from `first` up to but not including `stop`."""

    @abstractmethod
    def log_pmf(self, y: Ints, n: Values) -> Floats:
        """log P(Y = y) for a flat array of outcomes, along an axis after this truth's own."""

    @abstractmethod
    def between(self, stretches: Sequence[tuple[Values, Values]], n: Ints) -> Floats:
        """P(first ≤ Y < stop) for each (first, stop), along a new first axis."""

    @abstractmethod
    def log_outside(self, first: Ints, stop: Ints, n: Ints) -> Floats:
        """log P(Y < first or Y ≥ stop), which never underflows."""

    @abstractmethod
    def marginals(self) -> Iterator[Marginal]:
        """Each of `items`, in fractions."""

    def pmf(self, n: int) -> Floats:
        """P(Y = y) for y = 0..n."""
        return np.asarray(in_chunks(lambda y: np.exp(self.log_pmf(y, n)), np.arange(n + 1)))

    def exact_array(self) -> NDArray[Any]:
        exact = np.fromiter(map(ExactTruth, self.marginals()), dtype=object)
        return exact.reshape(self.shape)


def checked_truth(theta: Any, name: str = "theta") -> CountTruth:
    if isinstance(theta, Prior):
        return PriorTruth(checked_proportion_prior(name, theta))
    values = checks.reals(name, theta, 0, 1)
    holds_objects = isinstance(theta, Fraction | list | tuple) or getattr(theta, "dtype", 0) == "O"
    given = np.array(theta, dtype=object) if holds_objects else values
    if not holds_objects or not any(isinstance(item, Fraction) for item in given.flat):
        return PointTruth(Proportion.of_decimals(values), values)
    complement = [float(1 - as_decimal_fraction(item)) for item in given.flat]
    return PointTruth(Proportion(values, np.reshape(complement, values.shape)), given)


@dataclass(frozen=True, eq=False)
class PointTruth(CountTruth):
    theta: Proportion
    given: NDArray[Any]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.given.shape

    def items(self) -> list[Any]:
        return list(self.given.ravel().tolist())

    def marginals(self) -> Iterator[Marginal]:
        return map(Marginal.at, map(as_decimal_fraction, self.items()))

    def batches(self, chosen: Bools, n: int) -> Iterator[PointTruth]:
        """The chosen thetas, a few at a time, so that arrays over y = 0..n stay small."""
        p, q = (np.broadcast_to(v, chosen.shape)[chosen] for v in self.theta)
        step = max(10**6 // n, 1)
        for i in range(0, len(p), step):
            yield PointTruth(Proportion(p[i : i + step], q[i : i + step]), p[i : i + step])

    def log_pmf(self, y: Ints, n: Values) -> Floats:
        return np.asarray(log_binomial_pmf(y, n, Proportion(*(v[..., None] for v in self.theta))))

    def pmf(self, n: int) -> Floats:
        # Further than this from the mean, probabilities underflow.
        mean, reach = n * self.theta.p, 39 * np.sqrt(n * self.theta.p * self.theta.q) + 500
        first = max(int(np.min(mean - reach, initial=n)), 0)
        stop = min(int(np.max(mean + reach, initial=0)), n) + 1
        pmf = np.zeros((*self.shape, n + 1))
        pmf[..., first:stop] = in_chunks(
            lambda y: np.exp(self.log_pmf(y, n)), np.arange(first, stop)
        )
        return pmf

    def between(self, stretches: Sequence[tuple[Values, Values]], n: Ints) -> Floats:
        return between(stretches, n, self.theta)

    def log_outside(self, first: Ints, stop: Ints, n: Ints) -> Floats:
        return log_tails(first, stop, n, self.theta)


@dataclass(frozen=True, eq=False)
class PriorTruth(SingleTruth, CountTruth):
    prior: Prior

    @cached_property
    def marginal(self) -> Marginal:
        return Marginal.of(self.prior)

    def marginals(self) -> Iterator[Marginal]:
        yield self.marginal

    def log_pmf(self, y: Ints, n: Values) -> Floats:
        return self.marginal.log_probability(y, n)

    @cached_property
    def _points(self) -> list[tuple[float, Proportion]]:
        weighted = zip(self.marginal.log_factors, self.marginal.parts, strict=True)
        return [(factor, Proportion.of(part.low)) for factor, part in weighted if not part.a]

    @cached_property
    def _densities(self) -> list[Marginal]:
        return [Marginal((part,)) for part in self.marginal.parts if part.a]

    def between(self, stretches: Sequence[tuple[Values, Values]], n: Ints) -> Floats:
        terms = [math.exp(factor) * between(stretches, n, x) for factor, x in self._points]
        terms += [
            np.exp([log_between_under_prior(a, b, n, d) for a, b in stretches])
            for d in self._densities
        ]
        return np.asarray(sum(terms))

    def log_outside(self, first: Ints, stop: Ints, n: Ints) -> Floats:
        terms = [factor + log_tails(first, stop, n, x) for factor, x in self._points]
        for low, high in ((0, first), (stop, n + 1)):
            terms += [log_between_under_prior(low, high, n, d) for d in self._densities]
        return np.asarray(log_sum(np.stack(terms), axis=0))


@dataclass(frozen=True)
class ExactTruth:
    """One truth, whose probabilities are wanted as fractions."""

    marginal: Marginal

    def check_size(self, n: int) -> None:
        for part in self.marginal.parts:
            bits = part.low.denominator.bit_length()
            most = (
                limits.MAX_EXACT_N_UNDER_DENSITY
                if part.a
                else math.isqrt(limits.MAX_EXACT_BITS // bits)
            )
            if n > most:
                allowed = f"at most {most:,} for exact=True with this theta"
                raise ValueError(checks.complaint("n", n, allowed))

    def of_paths(self, counts: Iterable[tuple[int, int, int]]) -> Fraction:
        """The chance of a set of sequences, listed as (how many, y, n)."""
        terms = (many * self.marginal.precise_sequence(y, n) for many, y, n in counts if many)
        return sum(map(_rational, terms), Fraction(0))

    def between(self, first: int, stop: int, n: int) -> Fraction:
        self.check_size(n)
        total = Fraction(0)
        for part in self.marginal.parts:
            if part.a:
                counts = ((math.comb(n, y), y, n) for y in range(first, stop))
                total += ExactTruth(Marginal((part,))).of_paths(counts)
            else:
                weight = _rational(part.precise_sequence(0, 0))
                total += weight * binomial_sum(first, stop - 1, n, part.low)
        return total


def _rational(value: Any) -> Fraction:
    if not isinstance(value, Fraction):
        raise ValueError(
            "exact must be False where rates are irrational (a truncated beta prior with fractional"
            " shapes) or their integers too long, got True"
        )
    return value
