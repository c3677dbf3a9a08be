"""The distribution of a quantity on counts: a list of the ways in which the study ends.

Quantiles, and the moments of a bounded quantity, need only the outcomes that carry probability. The
moments of an unbounded one need all: at n = 10,000, the outcomes likelier than 1e-300 under H0
carry only 0.37 of the mean of BF10.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from exactroc.core.decision import Decision
from exactroc.core.law import Law, Quantity
from exactroc.core.user_function import count_of, listed, take
from exactroc.numerics.arrays import Floats, Values, exp, log_sum

# A sum that is q but for rounding has reached it.
_NEAR_TIE = 1e-12
# The share of a conditional distribution that may be left out.
_MOST_OMITTED = 1e-7


class Ending(NamedTuple):
    """Some outcomes at which the study ends."""

    outcome: Any
    n: Values
    log_probability: Floats
    decision: Values


class Endings(ABC):
    """Every (look, outcome) at which a study ends, under one truth."""

    # A bound on the probability that `probable` leaves out.
    omitted: float

    @abstractmethod
    def probable(self, quantity: Quantity) -> Iterator[Ending]: ...

    @abstractmethod
    def every(self, quantity: Quantity) -> Iterator[Ending]:
        """Also the least likely. Raises `TooManyOutcomesError` at once if that is out of reach."""


class TooManyOutcomesError(ValueError):
    """Its text says how large n may be."""


class _Listed(NamedTuple):
    keys: Floats
    log_probability: Floats  # given the decision
    log_total: float
    boolean: bool
    infinite_at: Any


class DiscreteLaw(Law):
    def __init__(self, endings: Endings, quantity: Quantity, given: Decision | None) -> None:
        self._endings, self._quantity, self._given = endings, quantity, given
        self._likely = self._list(endings.probable(quantity))
        if endings.omitted >= _MOST_OMITTED * self.probability:
            assert given is not None
            self._likely = self._all(f"given={given.name.lower()!r} is so unlikely that it")
        if self._likely.log_total == -np.inf:
            raise ValueError(impossible(given))

    def _list(self, endings: Iterator[Ending]) -> _Listed:
        keys, logs, infinite_at = [], [np.zeros(0)], None
        for outcome, n, log_probability, decision in endings:
            kept = log_probability > -np.inf
            if self._given is not None:
                kept &= decision == self._given
            if count_of(outcome := take(outcome, kept)):
                keys.append(self._quantity.keys(outcome, n[kept] if np.ndim(n) else n))
                logs.append(log_probability[kept])
                if not self._quantity.in_logs and np.isinf(keys[-1]).any():
                    infinite_at = listed(take(outcome, np.isinf(keys[-1])))[0]
        every_key, every_log = np.concatenate(keys or [np.zeros(0)]), np.concatenate(logs)
        total, boolean = float(log_sum(every_log)), every_key.dtype == bool
        return _Listed(every_key.astype(float), every_log - total, total, boolean, infinite_at)

    @cached_property
    def _every(self) -> _Listed:
        return self._list(self._endings.every(self._quantity))

    def _all(self, asked: str) -> _Listed:
        try:
            return self._every
        except TooManyOutcomesError as error:
            raise ValueError(f"{asked} needs every outcome, however improbable: {error}") from None

    @property
    def probability(self) -> float:
        return min(float(np.exp(self._likely.log_total)), 1.0)

    @cached_property
    def _sorted(self) -> tuple[Floats, Floats]:
        order = np.argsort(self._likely.keys)
        running = np.cumsum(np.exp(self._likely.log_probability[order]), dtype=np.longdouble)
        return self._likely.keys[order], np.r_[0, (running / running[-1]).astype(float)]

    def cdf(self, keys: Floats) -> Floats:
        ordered, running = self._sorted
        slack = self._quantity.rounding * (1 + np.minimum(np.abs(keys), 1e300))
        return np.asarray(running[np.searchsorted(ordered, keys + slack, side="right")])

    def quantile(self, q: Floats) -> Floats:
        ordered, running = self._sorted
        keys = ordered[np.searchsorted(running[1:], q * (1 - _NEAR_TIE))]
        edge = max(self._endings.omitted * 1e3, 1e3 * _NEAR_TIE)
        if (far := np.minimum(q, 1 - q) < edge).any():
            every = self._all(f"a quantile within {edge:.0e} of 0 or 1")
            order = np.argsort(every.keys)
            logs = every.log_probability[order]
            below, above = np.logaddexp.accumulate(logs), np.logaddexp.accumulate(logs[:0:-1])
            with np.errstate(divide="ignore"):
                from_below = np.searchsorted(below, np.log(q[far]) - _NEAR_TIE)
                from_above = len(above) - np.searchsorted(above, np.log1p(-q[far]), side="right")
            keys[far] = every.keys[order[np.where(q[far] < 0.5, from_below, from_above)]]
        return np.asarray(keys)

    def moment(self, power: int, centre: float) -> float:
        outcomes = self._likely
        if not (self._quantity.bounded or outcomes.boolean):
            outcomes = self._all("the mean of a quantity that is not bounded")
        if outcomes.infinite_at is not None:
            raise ValueError(
                f"there is no mean: the quantity is infinite at {outcomes.infinite_at}"
            )
        size, sign = self._quantity.deviations(outcomes.keys, centre)
        terms = outcomes.log_probability + power * size
        if terms.max() == np.inf:
            return np.inf
        log_moment, sign = special.logsumexp(terms, b=sign**power, return_sign=True)
        return float(sign * exp(log_moment / power)) if log_moment > -np.inf else 0.0

    def atoms(self, most: int) -> tuple[Floats, Floats] | None:
        ordered, running = self._sorted
        slack = self._quantity.rounding * (1 + np.abs(ordered[1:]))
        with np.errstate(invalid="ignore"):
            last = np.flatnonzero(np.r_[np.diff(ordered) > slack, True])
        chances = np.diff(running[last + 1], prepend=0)
        likely = (running[last + 1] > 5e-4) & (running[last + 1] - chances < 1 - 5e-4)
        return (ordered[last[likely]], chances[likely]) if likely.sum() <= most else None


def impossible(given: Decision | None) -> str:
    name = "" if given is None else given.name.lower()
    return f"given must be a decision that can happen, but the probability of {name!r} is 0"
