"""The search behind `sample_size`: which n to evaluate, and when to give up.

It doubles n until the target is met and there is no reason to think that the rate will fall again.
Then it tries every n up to twice the last failure or, where that is too many, those near it.
"""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NoReturn

import numpy as np

from exactroc.analysis.plans import NEAR_TIE, affordable_passes, sample_size_limits
from exactroc.analysis.power_curve import PowerCurve
from exactroc.analysis.saw_tooth import examine_crossing, find_crossing
from exactroc.core import checks
from exactroc.core.decision import Decision
from exactroc.core.densities import Beta, LocationScale
from exactroc.core.looks import Looks
from exactroc.core.priors import Mixture, Point, Prior
from exactroc.core.protocols import SampleSizeLimits, Test

# A few lucky n at the very start prove nothing, so always check this far.
LEAST_HORIZON = 32
# A rate that may fall again is followed this far, whatever `max_n` is.
_FAR = 10**6
# A fall of this much from one doubling to the next is more than a saw-tooth near its limit.
_FALL = 0.01
_FEW_EVENTS = 20
# A schedule is costly if a search can afford fewer passes over it than this.
_FEW_PASSES = 100
# Deriving a design's boundaries costs about this many passes.
_PASSES_PER_DESIGN = 8


def _worth(prior: Any) -> float:
    """About how many observations a prior, or the weightier of a pair, counts for."""
    if isinstance(prior, tuple):
        return max(map(_worth, prior))
    if isinstance(prior, Mixture):
        return _worth(prior.components)
    if isinstance(prior, Beta):
        return float(prior.a + prior.b)
    if isinstance(prior, LocationScale):
        return 4 * (1 + abs(float(prior.loc))) / float(prior.scale) / float(prior.scale)
    return 0 if prior is None else math.inf  # no data outweigh a point or a truncation


def _prior_still_counts(test: Test, n: int) -> bool:
    """It shifts an estimate by up to worth/n, which must be well within a standard error."""
    worth = _worth(tuple(getattr(test, name, None) for name in ("prior", "null_prior")))
    return math.sqrt(n) < 7 * worth


def _events_are_few(theta: Any, n: int) -> bool:
    """Whether a count is likely to be so near 0 or n that an interval or a p-value misbehaves."""
    if isinstance(theta, tuple):
        return any(_events_are_few(each, n) for each in theta)
    rare, prior = min(_FEW_EVENTS / n, 0.5), theta if isinstance(theta, Prior) else Point(theta)
    return prior.mass(rare, 1 - rare) < 0.5


def _doublings(least: int, last: int) -> list[int]:
    return [least << k for k in range(32) if least << k < last] + [last]


@dataclass
class _Search:
    curve: PowerCurve
    limits: SampleSizeLimits
    top: int  # the largest answer wanted
    bound: str  # what sets `top`, in words
    doublings: list[int]  # of n, which go on past `top`

    @classmethod
    def up_to(cls, max_n: int, curve: PowerCurve, limits: SampleSizeLimits) -> _Search:
        top = min(max_n, limits.most)
        bound = f"max_n={max_n:,}" if top == max_n else f"this test's limit of {top:,}"
        doublings = sorted({top, *_doublings(limits.least, min(max(top, _FAR), limits.most))})
        return cls(curve, limits, top, bound, doublings)

    @cached_property
    def _without_looks(self) -> PowerCurve:
        """The rates at fixed n. They cost little, and show where a schedule's rate may dip."""
        curve = self.curve
        fixed = PowerCurve(
            curve.test, curve.truth, curve.power, curve.decision, report=curve.report
        )
        with suppress(ValueError):  # past the test's size limit
            _Search.up_to(self.top, fixed, sample_size_limits(curve.test)).climb()
        return fixed

    def _stops_for_good(self, decision: Decision, share: float) -> bool:
        """Whether more than this share of studies stop so, at looks that longer schedules keep."""
        curve = self.curve
        if not curve.schedule or curve.stopped_early(decision) <= share:
            return False
        # Far enough to show a schedule's habit, and near enough to list a look after every trial.
        far = max(min(10**5, self.top), 4 * int(curve.ns[-1]))
        n = next((n for n in self.doublings if n >= far), self.doublings[-1])
        try:
            return curve.stopped_early(decision, curve.shared_looks(curve.schedule(n))) > share
        except ValueError:  # that schedule is too long to make
            return False

    @property
    def is_lost_to_early_stops(self) -> bool:
        return self._stops_for_good(Decision(-self.curve.decision), float(1 - self.curve.power))

    def _is_hopeless(self) -> bool:
        curve = self.curve
        if self.is_lost_to_early_stops:
            return True
        if curve.limit >= curve.power or curve.ns[-1] < max(256, self.limits.every):
            return False
        # A likelihood ratio may favour H0 for ever at a theta outside it.
        return not (curve.schedule and self._without_looks.reached[-1:].any())

    def may_fall_again(self) -> bool:
        """Whether the target, which the largest n so far has reached, may yet be lost."""
        curve, n = self.curve, int(self.curve.ns[-1])
        if n < LEAST_HORIZON:
            return True
        if self._stops_for_good(curve.decision, float(curve.power)):
            return False
        halfway = curve.rates[max(int(np.searchsorted(curve.ns, n / 2, "right")) - 1, 0)]
        if curve.rates[-1] < halfway - _FALL:
            return True
        if not curve.schedule:
            return bool(
                curve.limit < curve.power
                or (curve.reached[0] and curve.decision == Decision.REJECT)
                or _prior_still_counts(curve.test, n)
                or (curve.test.model.discrete and _events_are_few(curve.truth.items()[0], n))
            )
        fixed = self._without_looks
        if not fixed.reached.any() or fixed.first_success > fixed.last_failure:
            return n < 2 * fixed.last_failure
        # After a lucky start, go on until even the first look lies beyond the dip.
        return curve.schedule(n).ns[0] <= 2 * fixed.last_failure

    def _deepen_troughs(self) -> None:
        """Where the rate dips and recovers, its low point may lie between two doublings."""
        curve = self.curve
        ns = np.array([n for n in self.doublings if curve.last_failure < n <= curve.ns[-1]])
        rates = curve.over(ns)
        inner, before = rates[1:-1], np.maximum.accumulate(rates)[:-2]
        for i in np.flatnonzero(
            (inner <= rates[:-2]) & (inner < rates[2:]) & (inner < before - _FALL)
        ):
            curve.evaluate(np.geomspace(ns[i], ns[i + 2], 17).round())

    def _reaches_before(self, refused: int) -> bool:
        """Whether the target is met somewhere short of an n that was too large to evaluate."""
        for _ in range(5):
            n = (int(self.curve.ns[-1]) + refused) // 2
            try:
                self.curve.evaluate([n])
            except ValueError:
                refused = n
            if self.curve.reached[-1]:
                return True
        return False

    def climb(self) -> None:
        """Double n until the target is met for good, or is out of reach."""
        curve = self.curve
        curve.evaluate([n for n in self.doublings if n <= self.limits.quick] or self.doublings[:1])
        for n in self.doublings:
            if n <= curve.ns[-1]:
                continue
            if not curve.reached[-1]:
                if curve.ns[-1] >= self.top or self._is_hopeless():
                    return
                try:
                    curve.evaluate([n])
                except ValueError:  # past a size limit that depends on theta
                    if self._reaches_before(n):
                        return
                    raise
            elif self.may_fall_again():
                in_one_call = self.limits.quick >= 4096
                try:
                    curve.evaluate(self.doublings if in_one_call else [n])
                except ValueError:  # past the test's size limit
                    break
            else:
                break
        self._deepen_troughs()

    def refuse(self) -> NoReturn:
        curve, verb = self.curve, self.curve.decision.name.lower()
        past_top = np.flatnonzero(~curve.reached & (curve.ns >= self.top))
        shown = int(past_top[0]) if past_top.size else curve.ns.size - 1
        best = int(curve.rates[: shown + 1].argmax())
        reason = f"it would take an n past {self.bound}"
        if curve.rates[-1] < curve.rates[best] / 2:
            reason = "the rate does not rise with n"
        if (lost := curve.stopped_early(Decision(-curve.decision))) > 1 - curve.power:
            reason = (
                f"{lost:.1%} of the studies stop early on the opposite decision; make that harder,"
                " or leave it out of the schedule's stop_on"
            )
        if curve.limit < curve.power:
            side = "outside" if curve.decision == Decision.ACCEPT else "inside"
            share = "lies" if curve.limit < 1e-12 else f"has {1 - curve.limit:.2%} of its mass"
            reason = f"theta {share} {side} the null, where more data do not make a test {verb}"
            if (
                side == "inside"
                and curve.limit < 1e-12
                and Decision.ACCEPT in curve.test.may_stop_on
            ):
                reason += " (to show that there is no effect, pass decision='accept')"
        raise ValueError(
            f"power={curve.power} cannot be reached and held by {curve.test} at "
            f"theta={curve.truth.items()[0]}: {reason}. P({verb}) is {curve.rates[shown]:.4g} at "
            f"n = {curve.ns[shown]:,}; the most found is {curve.rates[best]:.4g}, "
            f"at n = {curve.ns[best]:,}"
        )


def _is_sinking(curve: PowerCurve, horizon: int) -> bool:
    """Whether the troughs of the last three doublings fall ever faster, or toward the target.

    Wald's test starts with a power near 1, since y = 0 rejects, and dips long after that.
    """
    ends = np.searchsorted(curve.ns, [horizon / 8, horizon / 4, horizon / 2, horizon], "right")
    older, old, new = (curve.rates[a:b].min(initial=1) for a, b in pairwise(ends))
    drop = old - new
    return bool(drop > NEAR_TIE and (drop > older - old or new - 3 * drop < curve.power))


def _can_try_every_n(curve: PowerCurve, limits: SampleSizeLimits, horizon: int) -> bool:
    if not curve.schedule or not 256 < horizon <= limits.every:
        return horizon <= limits.every
    # On average a pass costs half as much as the longest.
    return horizon <= 2 * affordable_passes(curve.test, curve.schedule(horizon))


def _spot_check(curve: PowerCurve, first: int, last: int) -> int:
    """Try a few sizes up to `last`. Gives how far that went, since a size limit may end it."""
    ns = np.linspace(first, last, 5).round()
    with suppress(ValueError):
        curve.evaluate(ns)
        return last
    with suppress(ValueError):
        for n in ns:
            curve.evaluate([n])
    return int(curve.ns[curve.ns <= last][-1])


def search(curve: PowerCurve, limits: SampleSizeLimits, max_n: int) -> tuple[int, bool]:
    """Fill the curve in. Gives how far it was checked, and whether at every n."""
    if min(max_n, limits.most) < limits.least:
        raise ValueError(checks.complaint("max_n", max_n, f"at least {limits.least}"))
    searching, least_horizon = _Search.up_to(max_n, curve, limits), LEAST_HORIZON
    searching.climb()
    while True:
        failure = curve.last_failure
        if failure >= searching.top or not curve.reached[-1]:
            searching.refuse()
        horizon = min(max(2 * max(failure + 1, limits.least), least_horizon), limits.most)
        if exhaustive := _can_try_every_n(curve, limits, horizon):
            curve.evaluate(np.arange(limits.least, horizon + 1))
        else:
            if failure:
                examine_crossing(curve, limits, horizon)
            if curve.last_failure == failure:
                horizon = _spot_check(curve, max(failure, limits.least), horizon)
        if not curve.reached[-1]:
            searching.climb()
        elif curve.last_failure == failure:
            may_go_on = horizon <= searching.top and 2 * horizon <= limits.every
            if not (may_go_on and _is_sinking(curve, horizon)):
                return horizon, exhaustive
            least_horizon = 2 * horizon


def search_designs(curve: PowerCurve, limits: SampleSizeLimits, max_n: int) -> tuple[int, bool]:
    """`search`, where boundaries are derived at each n.

    That is costly. But such a design keeps within alpha, and needs about as many observations as
    its test does with one look. So the search starts there.
    """
    assert curve.schedule
    searching = _Search.up_to(max_n, curve, limits)
    fixed = PowerCurve(curve.test, curve.truth, curve.power, curve.decision, report=curve.report)
    one_look = _Search.up_to(max(max_n, _FAR), fixed, sample_size_limits(curve.test))
    one_look.climb()
    if not fixed.reached[-1]:
        one_look.refuse()
    n, ratio = find_crossing(fixed) if fixed.last_failure else 0, 1.05
    few = limits._replace(every=limits.every // _PASSES_PER_DESIGN)
    if 2 * n <= max(few.every, 2 * limits.least) or searching.top < limits.least:
        return search(curve, few._replace(every=max(2 * few.every, LEAST_HORIZON)), max_n)
    curve.evaluate([min(n, searching.top)])
    while not curve.reached[-1]:
        if curve.ns[-1] >= searching.top:
            searching.refuse()
        curve.evaluate([min(math.ceil(curve.ns[-1] * ratio), searching.top)])
        ratio = min(ratio**2, 2)
    while curve.reached[0] and curve.ns[0] > limits.least:
        curve.evaluate([max(math.floor(curve.ns[0] / ratio), limits.least)])
        ratio = min(ratio**2, 2)
    is_costly = affordable_passes(curve.test, curve.schedule(n)) < _FEW_PASSES
    failure = 0
    while curve.last_failure != failure:
        failure = curve.last_failure
        horizon = min(2 * (failure + 1), limits.most)
        if failure >= searching.top:
            searching.refuse()
        if not (is_costly and curve.reached[-1]):
            curve.evaluate([horizon])
        if curve.last_failure != failure:
            continue
        if curve.test.model.discrete:
            examine_crossing(curve, limits, horizon, 1 if is_costly else 4)
        else:  # the boundaries on t move smoothly with n, so there is no saw-tooth
            find_crossing(curve)
    return int(curve.ns[-1]), False


def search_schedule(curve: PowerCurve, looks: Looks, max_n: int) -> int:
    """Try each look of a schedule as its last. Gives how far that was checked."""
    ns = np.array([n for n in looks if n <= max_n])
    if not ns.size:
        allowed = f"at least the first look, {looks.ns[0]}"
        raise ValueError(checks.complaint("max_n", max_n, allowed))
    first, last = int(ns[0]), int(ns[-1])
    doublings = np.unique(ns[np.searchsorted(ns, _doublings(first, last))]).tolist()
    bound = "the schedule's last look" if ns.size == len(looks) else f"max_n={max_n:,}"
    searching = _Search(curve, SampleSizeLimits(first, 0, 0, last), last, bound, doublings)
    is_costly = affordable_passes(curve.test, looks) < _FEW_PASSES
    horizon = max(LEAST_HORIZON, first)
    while True:
        tried = ns[: np.searchsorted(ns, horizon) + 1]
        curve.evaluate(tried[-1:])
        if (sums := curve.running_sums()) is None:
            curve.evaluate(tried)
        else:
            curve.record(tried, sums)
        if tried.size == ns.size:
            break
        horizon = 2 * int(tried[-1])
        if not curve.reached[-1]:
            if is_costly and searching.is_lost_to_early_stops:
                break
        elif sums is not None or not searching.may_fall_again():
            horizon = 2 * curve.next_after(curve.last_failure)
            if tried[-1] >= horizon:
                break
    if not curve.reached[-1]:
        searching.refuse()
    return int(tried[-1])
