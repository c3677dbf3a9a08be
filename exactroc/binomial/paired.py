"""Two-sided p-values that add the opposite tail: by minimum likelihood, and Blaker's."""

from abc import abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import comb
from typing import Self

import numpy as np

from exactroc.binomial.engine.statistic import rounding_bound
from exactroc.binomial.tails import ExactTail, Tail
from exactroc.numerics import precise
from exactroc.numerics.arrays import Bools, Floats, Ints, Values, in_chunks
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import floor_of
from exactroc.numerics.precise import Precise
from exactroc.numerics.search import first_passing


@dataclass(frozen=True)
class PairedTail(Tail):
    """P(Y ≥ y), plus the probability of the lower outcomes that are at least as rare as y."""

    share: Fraction = Fraction(1)

    @abstractmethod
    def log_rarity(self, y: Ints, n: Values) -> Floats:
        """The log probability by which outcomes are ordered. It falls along the upper tail."""

    @abstractmethod
    def precise_rarity(self, y: int, n: int) -> Precise: ...

    @cached_property
    def mirror(self) -> Self:
        return type(self)(1 - self.null)

    def _opposite(self, y: Ints, n: Ints, own: Floats, guess: Floats) -> Ints:
        """The fewest failures that are as rare as y successes, or n + 1."""

        def probe(failures: Ints, rows: Ints) -> tuple[Bools, Floats]:
            theirs = self.mirror.log_rarity(failures, n[rows, None])
            margin = own[rows, None] - theirs
            passes = margin > 0
            for i, j in np.argwhere(np.abs(margin) < 2 * rounding_bound(theirs, n[rows, None])):
                size, successes = int(n[rows[i]]), int(y[rows[i]])
                rarities = (
                    self.precise_rarity(successes, size),
                    self.mirror.precise_rarity(int(failures[i, j]), size),
                )
                passes[i, j] = precise.compare(*rarities) >= 0
            return passes, margin

        return first_passing(probe, np.maximum(n - y + 1, self._least_opposite(n)), n, guess)

    def _least_opposite(self, n: Ints) -> Values:
        return self.mirror.start(n)

    def _search_opposite(self, y: Ints, n: Ints) -> Ints:
        p, q = self.theta
        excess = y - n * p
        guess = n * q + excess - (q - p) * excess**2 / (3 * n * p * q + np.abs(excess))
        return self._opposite(y, n, self.log_rarity(y, n), guess)

    @staticmethod
    def _both_tails(y: Ints, n: Values, opposite: Ints, upper: Floats, lower: Floats) -> Floats:
        """The log of their sum: exactly 0 where they leave no outcome out."""
        both = np.logaddexp(upper, np.where(opposite > n, -np.inf, lower))
        return np.where(y + opposite == n + 1, 0.0, both)

    def log_tail(self, y: Ints, n: Values) -> Floats:
        shape = np.broadcast_shapes(np.shape(y), np.shape(n))
        y, n = (np.broadcast_to(v, shape).ravel() for v in (y, n))
        opposite = self._search_opposite(y, n)
        lower = ExactTail(1 - self.null).log_tail(np.minimum(opposite, n), n)
        upper = ExactTail(self.null).log_tail(y, n)
        return self._both_tails(y, n, opposite, upper, lower).reshape(shape)

    def estimate_from(self, first: int, n: int) -> tuple[Floats, Floats]:
        # With every outcome in hand, a table of each tail serves all of them.
        upper = -ExactTail(self.null, self.share).estimate_from(first, n)[0]
        least = int(self._least_opposite(np.array(n)))
        lower = -ExactTail(1 - self.null, self.share).estimate_from(least, n)[0]
        y = np.arange(first, n + 1)
        own = self._rarities(y, n, upper)
        theirs = np.r_[np.inf, self.mirror._rarities(np.arange(least, n + 1), n, lower), -np.inf]
        place = np.searchsorted(-theirs, -own)
        opposite = np.maximum(place + (least - 1), n - y + 1)
        close = np.minimum(theirs[place - 1] - own, own - theirs[place]) < 2 * rounding_bound(
            own, n
        )
        if close.any():
            opposite[close] = self._search_opposite(y[close], np.full(close.sum(), n))
        lower = np.r_[lower, -np.inf][opposite - least]
        return self._from_log_tail(self._both_tails(y, n, opposite, upper, lower), n)

    def _rarities(self, y: Ints, n: int, log_tails: Floats) -> Floats:
        return log_tails

    def _from_log_tail(self, log_tail: Floats, n: Values) -> tuple[Floats, Floats]:
        return -log_tail, np.where(log_tail == 0, 0.0, rounding_bound(log_tail, n))

    def precise_tail(self, y: int, n: int) -> Precise:
        opposite = int(self._search_opposite(np.array([y]), np.array([n]))[0])
        lower = ExactTail(1 - self.null).precise_tail(opposite, n)
        return sum(precise.to_common_type(ExactTail(self.null).precise_tail(y, n), lower))

    def guess(self, level: Values, n: Values) -> Floats:
        return ExactTail(self.null).guess(level, n) - 0.25

    def informative_from(self, n: Ints) -> Ints:
        return self.first_above_zero(n)


class MinimumLikelihood(PairedTail):
    """Outcomes are ordered by P(Y = y), as in scipy's `binomtest` and R's `binom.test`."""

    def start(self, n: Ints) -> Ints:
        return floor_of(self.null, n + 1) + 1  # past the mode

    def log_rarity(self, y: Ints, n: Values) -> Floats:
        return np.asarray(log_binomial_pmf(y, n, self.theta))

    def _rarities(self, y: Ints, n: int, log_tails: Floats) -> Floats:
        return np.asarray(in_chunks(lambda k: self.log_rarity(k, n), y))

    def precise_rarity(self, y: int, n: int) -> Precise:
        if precise.affordable(n, self.null):
            return comb(n, y) * self.null**y * (1 - self.null) ** (n - y)
        p, q = precise.real(self.null), precise.real(1 - self.null)
        return precise.context().binomial(n, y) * p**y * q ** (n - y)


class Blaker(PairedTail):
    """Outcomes are ordered by their smaller tail (Blaker, 2000)."""

    def start(self, n: Ints) -> Ints:
        return np.maximum(floor_of(self.null, n), 1)  # no further up than the median

    def log_rarity(self, y: Ints, n: Values) -> Floats:
        return ExactTail(self.null).log_tail(y, n)

    def precise_rarity(self, y: int, n: int) -> Precise:
        return ExactTail(self.null).precise_tail(y, n)
