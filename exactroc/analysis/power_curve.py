"""The rate of one decision as a function of n, worked out at the sizes that a search asks for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from exactroc.analysis.plans import NEAR_TIE, bind, null_share, plan_for, sample_size_limits, total
from exactroc.core.decision import Decision
from exactroc.core.looks import Looks
from exactroc.core.probabilities import RegionProbabilities, TrueParameter, by_look
from exactroc.core.protocols import Test
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.numerics.decimals import Number, as_decimal_fraction

_BATCH, _COSTLY_BATCH = 1 << 15, 16


def probit(rate: float) -> float:
    """The scale on which power is nearly linear in the effect, and in √n. It is kept finite."""
    return float(special.ndtri(min(max(rate, 1e-310), 1 - 1e-16)))


class Pass(NamedTuple):
    """The probabilities at each look of one schedule."""

    looks: Looks
    mass: RegionProbabilities


@dataclass
class PowerCurve:
    """The rates found so far, sorted by n.

    `schedule` gives the looks that end at n, and `design` the test for those looks where that
    depends on them. `report` is told of each step.
    """

    test: Test
    truth: TrueParameter
    power: Number
    decision: Decision
    schedule: Callable[[int], Looks] | None = None
    design: Callable[[Looks], Test] | None = None
    report: Callable[[str], None] = lambda text: None
    ns: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    rates: Floats = field(default_factory=lambda: np.zeros(0))
    reached: Bools = field(default_factory=lambda: np.zeros(0, dtype=bool))
    longest: Pass | None = None

    def _mass(self, n: Any, *, exact: bool = False) -> RegionProbabilities:
        test = self.design(n) if self.design else self.test
        regions = bind(test, plan_for(test, test.own_looks if self.design else n))
        return regions.exactly_under(self.truth) if exact else regions.under(self.truth)

    def _rate(self, mass: RegionProbabilities) -> Any:
        return total(by_look(mass, self.decision))

    def _report(self, n: int, done: int = 0) -> None:
        self.report(f"sample_size: trying n = {n:,}, after {self.ns.size + done:,} others")

    def evaluate(self, ns: Any) -> None:
        ns = np.asarray(ns, dtype=np.int64)
        ns = ns[np.searchsorted(self.ns, ns) == np.searchsorted(self.ns, ns, side="right")]
        if not ns.size:
            return
        if self.schedule:
            ns = np.unique(ns)[::-1]  # the longest pass may serve the others
            rates = []
            for done, n in enumerate(ns.tolist()):
                self._report(n, done)
                rates.append(self._under(self.schedule(n)))
            self.record(ns, np.array(rates))
            return
        # A costly test is asked for fewer sizes at once, so that progress shows.
        is_quick = ns.size <= _COSTLY_BATCH or sample_size_limits(self.test).quick >= 4096
        step = _BATCH if is_quick else _COSTLY_BATCH
        batches = [self._at_fixed(ns[i : i + step], i) for i in range(0, ns.size, step)]
        self.record(ns, np.concatenate(batches))

    def _at_fixed(self, ns: Ints, done: int) -> Floats:
        self._report(int(ns[0]), done)
        try:
            return np.asarray(self._rate(self._mass(ns)))
        except ValueError:
            if ns.size == 1:
                raise
        # A size limit counts the outcomes of a whole call.
        return np.concatenate([self._at_fixed(half, done) for half in np.array_split(ns, 2)])

    def _under(self, looks: Looks) -> float:
        if self.shared_looks(looks) == len(looks) and (sums := self.running_sums()) is not None:
            return float(sums[len(looks) - 1])
        mass = self._mass(looks)
        if not self.longest or looks.ns[-1] > self.longest.looks.ns[-1]:
            self.longest = Pass(looks, mass)
        return float(self._rate(mass))

    def shared_looks(self, other: Looks) -> int:
        """How many of its first looks another schedule shares with the longest pass."""
        if not self.longest or self.design or other.stop_on != self.longest.looks.stop_on:
            return 0
        mine, theirs = self.longest.looks.ns, other.ns
        count = min(len(mine), len(theirs))
        if mine[:count] == theirs[:count]:
            return count
        return next(k for k in range(count) if mine[k] != theirs[k])

    def running_sums(self) -> Floats | None:
        """The rate if the longest pass were cut off at each of its looks, where that pass tells.

        Earlier stops do not depend on later looks. But a decision that waits for the last look
        would move with it.
        """
        assert self.longest
        looks, mass = self.longest
        stops = by_look(mass, self.decision)
        if self.design or not looks.stops_on(self.decision):
            return None
        # A p-value accepts only at the last look, and so may some tests within a design.
        waits = self.test.own_looks or (stops[-1] and not stops[:-1].any())
        if waits and self.decision == Decision.ACCEPT:
            return None
        return np.asarray(np.minimum(np.cumsum(stops), 1))

    def stopped_early(self, decision: Decision, looks: int | None = None) -> float:
        """The chance of stopping with this decision at the first `looks` of the longest pass."""
        if not self.longest:
            return 0.0
        return float(by_look(self.longest.mass, decision)[:-1][:looks].sum())

    def record(self, ns: Ints, rates: Floats) -> None:
        target = float(self.power)
        reached = rates >= target
        tied = np.abs(rates - target) <= NEAR_TIE * min(target, 1e3 * (1 - target))
        for index in np.flatnonzero(tied):
            n = int(ns[index])
            try:
                mass = self._mass(self.schedule(n) if self.schedule else n, exact=True)
            except ValueError:  # not rational, so the floats decide
                break
            reached[index] = self._rate(mass).item() >= as_decimal_fraction(self.power)
        if not self.ns.size and (ns[1:] > ns[:-1]).all():
            self.ns, self.rates, self.reached = ns, rates, reached
            return
        self.ns, order = np.unique(np.concatenate([self.ns, ns]), return_index=True)
        self.rates = np.concatenate([self.rates, rates])[order]
        self.reached = np.concatenate([self.reached, reached])[order]

    @property
    def last_failure(self) -> int:
        return int(self.ns[~self.reached].max(initial=0))

    @property
    def first_success(self) -> int:
        return int(self.ns[self.reached][0])

    def next_after(self, n: int) -> int:
        return int(self.ns[np.searchsorted(self.ns, n, side="right")])

    def over(self, ns: Any) -> Floats:
        self.evaluate(ns)
        return np.asarray(self.rates[np.searchsorted(self.ns, ns)])

    def at(self, n: int) -> float:
        return float(self.over([n])[0])

    @cached_property
    def limit(self) -> float:
        """The rate of a test that in the end tells H0 from H1 without error."""
        inside = null_share(self.test, self.truth)
        return inside if self.decision == Decision.ACCEPT else 1 - inside
