"""The distribution of the table under `theta`: two proportions, two priors, or one common prior."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.core import checks
from exactroc.core.marginal import Marginal, checked_proportion_prior
from exactroc.core.priors import Point, Prior
from exactroc.core.probabilities import SingleTruth, TrueParameter
from exactroc.numerics.arrays import Floats, Ints, exp, in_chunks
from exactroc.numerics.beta import beta_quantile, log_binomial_pmf
from exactroc.numerics.decimals import Number, Proportion, as_decimal_fraction
from exactroc.numerics.windows import binomial_window
from exactroc.twoarm.engine.lattice import Arms, integers
from exactroc.twoarm.engine.margin import Band

_PROBABILITIES_AT_ONCE = 1 << 21
_QUANTILES = (np.arange(4096) + 0.5) / 4096


class Counts(ABC):
    """One or more distributions of a count."""

    @abstractmethod
    def bounds(self, n: int, log_tail: float) -> tuple[Ints, Ints]:
        """For each, the first and last count, with less than exp(log_tail) beyond either."""

    @abstractmethod
    def pmf(self, window: range, n: int) -> Floats:
        """One row for each."""

    def take(self, rows: Ints) -> Counts:
        return self

    def window(self, n: int, log_tail: float) -> range:
        first, last = self.bounds(n, log_tail)
        return range(int(first.min()), int(last.max()) + 1)


@dataclass(frozen=True, eq=False)
class Binomials(Counts):
    theta: Proportion  # flat

    def bounds(self, n: int, log_tail: float) -> tuple[Ints, Ints]:
        return binomial_window(n, self.theta.p, log_tail)

    def pmf(self, window: range, n: int) -> Floats:
        theta = Proportion(*(part[:, None] for part in self.theta))
        return np.asarray(np.exp(log_binomial_pmf(integers(window), n, theta)))

    def take(self, rows: Ints) -> Counts:
        return Binomials(Proportion(*(part[rows] for part in self.theta)))


@lru_cache(maxsize=256)
def _central_range(marginal: Marginal, log_tail: float) -> Floats:
    """The proportions with less than exp(log_tail) of the prior beyond them."""
    ends = []
    for part, log_factor in zip(marginal.parts, marginal.log_factors, strict=True):
        low, high = float(part.low), float(part.high)
        tail = min(float(exp(log_tail - log_factor)) / len(marginal.parts), 0.1)
        if part.a and tail > 1e-200:
            a, b = float(part.a), float(part.b)
            inner = beta_quantile(np.array([a, b]), np.array([b, a]), tail)
            low, high = np.clip([inner.p[0], inner.q[1]], low, high)
        ends += [low, high]
    return np.array(ends)


@dataclass(frozen=True)
class PriorCounts(Counts):
    marginal: Marginal

    def bounds(self, n: int, log_tail: float) -> tuple[Ints, Ints]:
        half = log_tail - math.log(2)
        first, last = binomial_window(n, _central_range(self.marginal, half), half)
        return first.min(keepdims=True), last.max(keepdims=True)

    def pmf(self, window: range, n: int) -> Floats:
        logs = in_chunks(lambda y: self.marginal.log_probability(y, n), integers(window))
        return np.asarray(np.exp(logs)[None])


@dataclass(frozen=True)
class Batch:
    """Independent arms under several truths, on one rectangle of tables."""

    places: Ints  # among the truths that were asked for
    counts: tuple[Counts, Counts]

    def windows(self, arms: Arms, log_tail: float) -> tuple[range, range]:
        first, second = self.counts
        return first.window(arms.n1, log_tail), second.window(arms.n2, log_tail)

    def pmfs(self, windows: tuple[range, range], arms: Arms) -> tuple[Floats, Floats]:
        first, second = self.counts
        return first.pmf(windows[0], arms.n1), second.pmf(windows[1], arms.n2)


class Independent(TrueParameter):
    """A truth under which the arms are independent."""

    @property
    @abstractmethod
    def counts(self) -> tuple[Counts, Counts]: ...

    @property
    def means(self) -> list[Floats]:
        """Each arm's mean proportion."""
        return [arm.pmf(range(1, 2), 1).reshape(self.shape) for arm in self.counts]

    def batches(self, rows: Ints, arms: Arms, log_tail: float) -> Iterator[Batch]:
        """These truths, in groups that are close enough to share a window."""
        counts = [arm.take(rows) for arm in self.counts]
        first, last = np.swapaxes(
            [c.bounds(n, log_tail) for c, n in zip(counts, arms, strict=True)], 0, 1
        )
        pending = [np.arange(rows.size)] if rows.size else []
        while pending:
            some = pending.pop()
            spans = last[:, some].max(axis=1) - first[:, some].min(axis=1) + 1
            widest = (last - first)[:, some].max(axis=1) + 1
            close = np.all(spans <= 2 * widest + 256)
            if some.size == 1 or (close and some.size * spans.sum() <= _PROBABILITIES_AT_ONCE):
                yield Batch(some, (counts[0].take(some), counts[1].take(some)))
            else:
                order = np.argsort(first[np.argmax(spans - widest), some], kind="stable")
                pending += np.array_split(some[order], 2)


@dataclass(frozen=True, eq=False)
class Proportions(Independent):
    given: NDArray[Any]  # pairs along the last axis: floats, or objects if any is a Fraction

    @property
    def shape(self) -> tuple[int, ...]:
        return self.given.shape[:-1]

    def items(self) -> list[Any]:
        return list(map(tuple, self.given.reshape(-1, 2).tolist()))

    @cached_property
    def counts(self) -> tuple[Counts, Counts]:
        pairs = self.given.reshape(-1, 2).T
        p, q = Proportion.of_decimals(pairs.astype(float))
        if pairs.dtype == object:
            q = np.reshape(
                [float(1 - as_decimal_fraction(value)) for value in pairs.flat], pairs.shape
            )
        return Binomials(Proportion(p[0], q[0])), Binomials(Proportion(p[1], q[1]))

    @property
    def means(self) -> list[Floats]:
        return list(np.moveaxis(self.given.astype(float), -1, 0))


@dataclass(frozen=True)
class DesignPriors(SingleTruth, Independent):
    prior: tuple[Prior | Number, Prior | Number]

    @cached_property
    def counts(self) -> tuple[Counts, Counts]:
        first, second = (PriorCounts(Marginal.of(as_prior(each))) for each in self.prior)
        return first, second


@dataclass(frozen=True)
class Common(SingleTruth):
    """One proportion for both arms, drawn from a prior."""

    prior: Prior

    @cached_property
    def count(self) -> PriorCounts:
        return PriorCounts(Marginal.of(self.prior))


def as_prior(theta: Prior | Number) -> Prior:
    return theta if isinstance(theta, Prior) else Point(theta)


def holds_prior(theta: Any) -> bool:
    return isinstance(theta, list | tuple) and any(isinstance(item, Prior) for item in theta)


def _with_one_arm_fixed(pair: tuple[Any, Any], name: str) -> Any:
    """(array, value) or (value, array) as an array of pairs."""
    if checks.is_sequence(pair[0]) == checks.is_sequence(pair[1]):
        return pair
    arms = [arm if isinstance(arm, Fraction) else checks.reals(name, arm, 0, 1) for arm in pair]
    return np.stack(np.broadcast_arrays(*map(np.asarray, arms)), axis=-1)


def checked_truth(theta: Any, name: str) -> Independent:
    allowed = "a pair (theta1, theta2) of proportions or priors, or an array of pairs"
    if isinstance(theta, Prior):
        raise TypeError(checks.complaint(name, theta, allowed))
    if isinstance(theta, tuple) and len(theta) == 2 and not holds_prior(theta):
        theta = _with_one_arm_fixed(theta, name)
    if holds_prior(theta) and len(theta) == 2:
        first, second = (
            checked_proportion_prior(name, each)
            if isinstance(each, Prior)
            else checks.number(name, each, 0, 1, closed=True)
            for each in theta
        )
        return DesignPriors((first, second))
    if holds_prior(theta) or (values := checks.reals(name, theta, 0, 1)).shape[-1:] != (2,):
        raise ValueError(checks.complaint(name, theta, allowed))
    if isinstance(theta, tuple) and values.shape == (2, 2) and not isinstance(theta[0], tuple):
        allowed = "a list of pairs, such as list(zip(theta1, theta2)), not a column for each arm"
        raise ValueError(checks.complaint(name, theta, allowed))
    if not isinstance(theta, np.ndarray) or theta.dtype == object:
        given = np.array(theta, dtype=object)
        if any(isinstance(item, Fraction) for item in given.flat):
            return Proportions(given)
    return Proportions(values)


def _atoms(prior: Prior) -> tuple[Floats, Floats]:
    """A prior as weighted points: its own, and even quantiles of its densities."""
    places, weights = [], []
    for piece in prior.pieces:
        low, high = float(piece.low), float(piece.high)
        places.append(piece.density.draw_between(low, high, _QUANTILES) if piece.density else [low])
        weights.append(np.full(len(places[-1]), math.exp(piece.log_mass) / len(places[-1])))
    return np.concatenate(places), np.concatenate(weights)


@lru_cache(maxsize=64)
def share_between(pair: tuple[Any, Any], band: Band) -> float:
    """P((θ1, θ2) lies in the band): exact for points, and to 3e-4 under densities."""
    first, second = map(as_prior, pair)

    def ends(theta2: Any, number: Any) -> Iterator[Any]:
        for margin, beyond in zip(band, (-1, 2), strict=True):
            yield number(margin.shift) + number(margin.slope) * theta2 if margin else beyond

    if all(piece.density is None for piece in second.pieces):
        return sum(
            math.exp(piece.log_mass) * first.mass(*ends(as_decimal_fraction(piece.low), Fraction))
            for piece in second.pieces
        )
    if band.is_line:
        return 0.0
    (x1, weight1), (x2, weight2) = _atoms(first), _atoms(second)
    order = np.argsort(x1)
    below = np.r_[0, np.cumsum(weight1[order])]
    start, stop = (np.searchsorted(x1[order], end) for end in ends(x2, float))
    return float(np.sum(weight2 * (below[stop] - below[start])))
