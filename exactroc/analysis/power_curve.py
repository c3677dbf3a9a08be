"""The search behind `sample_size`: which n to evaluate, and when to give up."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NoReturn

import numpy as np

from exactroc.analysis.plans import (
    NEAR_TIE,
    bind,
    by_look,
    null_share,
    plan_for,
    total,
)
from exactroc.core import checks
from exactroc.core.decision import Decision
from exactroc.core.looks import Looks
from exactroc.core.protocols import SampleSizeLimits, Test, TrueParameter
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.numerics.decimals import Number, as_decimal_fraction
from exactroc.numerics.search import rising_root

# A few lucky n at the very start prove nothing, so always check this far.
_LEAST_HORIZON = 32
_BATCH = 1 << 15


@dataclass
class PowerCurve:
    """The rates found so far, sorted by n."""

    test: Test
    truth: TrueParameter
    power: Number
    decision: Decision
    schedule: Callable[[int], Looks] | None
    ns: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    rates: Floats = field(default_factory=lambda: np.zeros(0))
    reached: Bools = field(default_factory=lambda: np.zeros(0, dtype=bool))

    def _rate(self, n: Any, exact: bool = False) -> Any:
        regions = bind(self.test, plan_for(self.test, self.schedule(n) if self.schedule else n))
        mass = regions.exactly_under(self.truth) if exact else regions.under(self.truth)
        return total(by_look(mass, self.decision))

    def evaluate(self, ns: Any) -> None:
        ns = np.asarray(ns, dtype=np.int64)
        ns = ns[np.searchsorted(self.ns, ns) == np.searchsorted(self.ns, ns, side="right")]
        if self.schedule:
            self.record(ns, np.array([self._rate(n) for n in ns.tolist()]))
        elif ns.size:
            batches = (ns[i : i + _BATCH] for i in range(0, ns.size, _BATCH))
            self.record(ns, np.concatenate([self._rate(batch) for batch in batches]))

    def record(self, ns: Ints, rates: Floats) -> None:
        target = float(self.power)
        reached = rates >= target
        for index in np.flatnonzero(
            np.abs(rates - target) <= NEAR_TIE * min(target, 1e3 * (1 - target))
        ):
            try:
                reached[index] = self._rate(
                    int(ns[index]), exact=True
                ).item() >= as_decimal_fraction(self.power)
            except ValueError:  # not rational, so the floats decide
                break
        self.ns, order = np.unique(np.concatenate([self.ns, ns]), return_index=True)
        self.rates = np.concatenate([self.rates, rates])[order]
        self.reached = np.concatenate([self.reached, reached])[order]

    @property
    def last_failure(self) -> int:
        return int(self.ns[~self.reached].max(initial=0))

    def next_after(self, n: int) -> int:
        return int(self.ns[np.searchsorted(self.ns, n, side="right")])

    def at(self, n: int) -> float:
        self.evaluate([n])
        return float(self.rates[np.searchsorted(self.ns, n)])

    def is_sinking(self, horizon: int) -> bool:
        """Whether the troughs of the last three octaves fall ever faster, or toward the target.

        Wald's test starts with a power near 1, since y = 0 rejects, and dips long after that.
        """
        ends = np.searchsorted(self.ns, [horizon / 8, horizon / 4, horizon / 2, horizon], "right")
        older, old, new = (self.rates[a:b].min(initial=1) for a, b in pairwise(ends))
        drop = old - new
        return bool(drop > NEAR_TIE and (drop > older - old or new - 3 * drop < self.power))

    @property
    def limit(self) -> float:
        """The rate of a test that in the end tells H0 from H1 without error."""
        inside = null_share(self.test, self.truth)
        return inside if self.decision == Decision.ACCEPT else 1 - inside

    @property
    def stopped_otherwise(self) -> float:
        """The share of the longest studies so far that stop early on the opposite decision."""
        if not self.schedule:
            return 0.0
        plan = plan_for(self.test, self.schedule(int(self.ns[-1])))
        return float(
            by_look(bind(self.test, plan).under(self.truth), Decision(-self.decision))[:-1].sum()
        )

    def refuse(self, bound: str) -> NoReturn:
        verb, best = self.decision.name.lower(), int(self.rates.argmax())
        reason = f"it would take an n past {bound}"
        if self.rates[-1] < self.rates[best] / 2:
            reason = "the rate does not rise with n"
        if (lost := self.stopped_otherwise) > 1 - self.power:
            reason = (
                f"{lost:.1%} of the studies stop early on the opposite decision; make that harder,"
                " or leave it out of the schedule's stop_on"
            )
        if self.limit < self.power:
            side = "outside" if self.decision == Decision.ACCEPT else "inside"
            share = "lies" if self.limit < 1e-12 else f"has {1 - self.limit:.2%} of its mass"
            reason = f"theta {share} {side} the null, where more data do not make a test {verb}"
        raise ValueError(
            f"power={self.power} cannot be reached and held by {self.test} at "
            f"theta={self.truth.items()[0]}: {reason}. P({verb}) is {self.rates[-1]:.4g} at "
            f"n = {self.ns[-1]:,}; the most found is {self.rates[best]:.4g}, "
            f"at n = {self.ns[best]:,}"
        )


def _climb(curve: PowerCurve, reach: SampleSizeLimits, top: int, bound: str) -> None:
    """Double n until the target is met, or refuse."""
    if curve.limit < curve.power:  # a lucky start must not pass for an answer
        top = max(top, min(reach.quick, 10**6))
    ladder = [reach.least << k for k in range(32) if reach.least << k < top] + [top]
    curve.evaluate([n for n in ladder if n <= reach.quick] or ladder[:1])
    for n in ladder:
        if n > curve.ns[-1] and not curve.reached[-1]:
            if n > 256 and curve.limit < curve.power:
                break
            curve.evaluate([n])
    if not curve.reached[-1]:
        curve.refuse(bound)


def _examine_crossing(curve: PowerCurve, reach: SampleSizeLimits) -> None:
    """Evaluate every n around the crossing, until the saw-tooth is clear of the target."""
    low, target = curve.last_failure, float(curve.power)
    if low == curve.ns[-1]:
        curve.evaluate([min(2 * low, reach.most)])
        return
    root = rising_root(
        lambda n, _: np.array([curve.at(round(n[0])) - target]), [low], [curve.next_after(low)], 0.5
    )
    centre, width = round(root[0]), 4
    while True:
        window = np.arange(max(centre - width, reach.least), min(centre + width, reach.most) + 1)
        curve.evaluate(window)
        rates = curve.rates[np.searchsorted(curve.ns, window)]
        tooth = np.max(np.maximum.accumulate(rates) - rates)
        below, above = rates[: width // 2].max(), rates[-(width // 2) :].min()
        if below + tooth < target <= above - tooth or 4 * width > reach.every:
            return
        width *= 2


def search(curve: PowerCurve, reach: SampleSizeLimits, max_n: int) -> tuple[int, bool]:
    """Fill the curve in. Gives how far it was checked, and whether at every n."""
    top = min(max_n, reach.most)
    bound = f"max_n={max_n:,}" if top == max_n else f"this test's limit of {top:,}"
    if top < reach.least:
        raise ValueError(checks.complaint("max_n", max_n, f"at least {reach.least}"))
    _climb(curve, reach, top, bound)
    least_horizon = _LEAST_HORIZON
    while True:
        failure = curve.last_failure
        if failure >= top:
            curve.refuse(bound)
        horizon = min(max(2 * max(failure + 1, reach.least), least_horizon), reach.most)
        if exhaustive := horizon <= reach.every:
            curve.evaluate(np.arange(reach.least, horizon + 1))
        else:
            if failure:
                _examine_crossing(curve, reach)
            if curve.last_failure == failure:
                curve.evaluate(
                    np.unique(np.linspace(max(failure, reach.least), horizon, 5).round())
                )
        if curve.last_failure == failure:
            if not (2 * horizon <= min(reach.every, 2 * top) and curve.is_sinking(horizon)):
                return horizon, exhaustive
            least_horizon = 2 * horizon


def search_schedule(curve: PowerCurve, looks: Looks, max_n: int) -> int:
    """Try each look of a schedule as its last. Gives how far that was checked."""
    test, ns = curve.test, np.array([n for n in looks if n <= max_n])
    if not ns.size:
        raise ValueError(
            checks.complaint("max_n", max_n, f"at least the first look, {looks.ns[0]}")
        )
    assert curve.schedule
    horizon = max(_LEAST_HORIZON, int(ns[0]))
    while True:
        tried = ns[: np.searchsorted(ns, horizon) + 1]
        if curve.decision in (test.may_stop_on if looks.stop_on is None else looks.stop_on):
            # Earlier stops do not depend on later looks, so one pass serves every last look.
            regions = bind(test, plan_for(test, curve.schedule(tried[-1])))
            curve.record(tried, np.cumsum(by_look(regions.under(curve.truth), curve.decision)))
        else:
            curve.evaluate(tried)
        horizon = 2 * (curve.next_after(curve.last_failure) if curve.reached[-1] else tried[-1])
        if tried.size == ns.size or tried[-1] >= horizon:
            break
    if not curve.reached[-1]:
        curve.refuse("the schedule's last look" if ns.size == len(looks) else f"max_n={max_n:,}")
    return int(tried[-1])
