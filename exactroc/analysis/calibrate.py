"""`calibrate`: the threshold that holds a test's false positive rate."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from exactroc.analysis.bracket import SAME_STRENGTH, Bracket, Trial, headroom_of
from exactroc.analysis.continuous_threshold import SHORTENING, UNSPENT, interpolated, near_root
from exactroc.analysis.plans import (
    NEAR_TIE,
    Plan,
    bind,
    checked_tunable,
    describe_n,
    look_sizes,
    null_of,
    plan_for,
    with_group_sizes,
)
from exactroc.analysis.size import checked_error, size_of, with_binding
from exactroc.analysis.worst_cases import WorstCaseSearch
from exactroc.core import checks
from exactroc.core.decision import Decision, Region
from exactroc.core.isolation import isolated
from exactroc.core.looks import Looks
from exactroc.core.progress import status_line
from exactroc.core.protocols import Regions, Test, ThresholdRange, WorstCase
from exactroc.families.acceptance import AcceptBound
from exactroc.families.base import Tunable
from exactroc.numerics.decimals import Number, as_decimal_fraction

TestT = TypeVar("TestT", bound=Test)

# How much too strict a continuous outcome's threshold may be, if that of `near_root` does not hold.
_SHORTENINGS = (1e-6, 1e-8, 1e-10)


@dataclass
class _Calibration:
    """The search for one threshold. A cut is the threshold as a strength."""

    test: Tunable
    plan: Plan
    fpr: Number
    decision: Decision
    show: Callable[[str], None]
    too_high: Any = None  # where the latest cut that failed did so; all later cuts are stricter

    def __post_init__(self) -> None:
        self.null = null_of(self.test, self.decision)
        self.bracket = Bracket(self._certify, self.test.cut_limits)

    def _regions_at(self, cut: float) -> Regions[Any]:
        threshold = self.test.threshold_at(cut)
        self.show(f"Calibrating: {self.test.threshold_name} = {float(threshold):.9g}")
        return bind(self.test.retuned(threshold), self.plan)

    def _size(self, regions: Regions[Any], among: Any = None) -> tuple[float, WorstCase]:
        """Its headroom, which is positive exactly when size ≤ fpr, and where it lies."""
        worst = self.test.model.worst_case(
            regions, self.null, self.decision, float(self.fpr), among
        )
        size = worst.size
        holds = size <= self.fpr
        if abs(size - self.fpr) <= NEAR_TIE * self.fpr:
            with suppress(ValueError):  # not rational, so the floats decide
                exact = size_of(self.test, regions, self.decision, exact=True).item()
                holds = exact <= as_decimal_fraction(self.fpr)
        return headroom_of(size, self.fpr, holds=holds), worst

    def _headroom_of(self, candidate: Tunable) -> float:
        return self._size(bind(candidate, self.plan))[0]

    def _certify(self, cut: float) -> Trial:
        regions = self._regions_at(cut)
        headroom, worst = self._size(regions, self.too_high)  # first, since it may refuse
        if headroom < 0:
            self.too_high = worst.too_high
        if self.decision == Decision.ACCEPT or regions.ranges_are_costly:
            return Trial(ThresholdRange(cut, cut), headroom, regions, worst.thetas)
        lower, upper = regions.threshold_ranges(self.test.statistic)
        return Trial(lower & upper, headroom, regions, worst.thetas)

    def _accepted(self, candidate: Tunable) -> float:
        """How many outcomes it accepts, over all looks."""
        regions, looks = bind(candidate, self.plan), range(look_sizes(self.plan).size)
        return sum(regions.split(look).outcomes(Region.ACCEPT).extent for look in looks)

    def _shortest_with_same_acceptances(self, cut: float) -> Tunable:
        accepted = self._accepted(self.test.retuned(self.test.threshold_at(cut)))
        beyond = math.inf
        while True:
            found = self.test.retuned(self.test.threshold_within(ThresholdRange(cut, beyond)))
            if self._accepted(found) == accepted or beyond - cut < SAME_STRENGTH:
                return found
            beyond = found.cut

    def _short_and_nearly_spent(self, cut: float) -> Tunable:
        holding = []
        for span in (near_root(cut), *(ThresholdRange(cut, cut + width) for width in _SHORTENINGS)):
            candidate = self.test.retuned(self.test.threshold_within(span))
            if 0 < (headroom := self._headroom_of(candidate)) < UNSPENT:
                return candidate
            if headroom > 0:
                holding.append(candidate)
        return holding[0] if holding else candidate

    def _interpolated(self, start: float) -> Tunable | None:
        """The answer in a few steps, where the rate changes smoothly from the start."""
        headroom = self.bracket.headroom(start)
        first = self.bracket.holding or self.bracket.failing
        if not first or first.cuts.kept < first.cuts.rejected:
            return None
        return interpolated(self.test, self._headroom_of, start, headroom)

    def result(self) -> Tunable | None:
        """The retuned test, or None if no threshold holds."""
        bracket, on_counts = self.bracket, self.test.model.discrete
        start = bracket.within_limits(self.test.cut)
        if on_counts:
            search = WorstCaseSearch(bracket, self.test, self._regions_at, self.fpr, self.decision)
            search.narrow(start)
        elif found := self._interpolated(start):
            return found
        if bracket.enclose(start):
            bracket.close()
        if bracket.holding is None:
            return None
        cuts = bracket.holding.cuts
        if cuts.kept < cuts.rejected:
            return self.test.retuned(self.test.threshold_within(cuts))
        if on_counts and self.decision == Decision.ACCEPT:
            return self._shortest_with_same_acceptances(cuts.kept)
        if on_counts and bracket.holding.regions.ranges_are_costly:
            stricter = ThresholdRange(cuts.kept, cuts.kept + SHORTENING * max(abs(cuts.kept), 0.01))
            return self.test.retuned(self.test.threshold_within(stricter))
        return self._short_and_nearly_spent(cuts.kept)


@isolated
def calibrate(
    test: TestT,
    n: int | tuple[int, int] | Looks,
    *,
    fpr: float,
    decision: Decision | str = Decision.REJECT,
    binding: bool = True,
) -> TestT:
    """The test with the largest rejection region whose `size` is at most `fpr`.

    Its threshold is the shortest decimal that gives that region; for a t-test, or for your own
    statistic on large arms, a decimal of about seven digits.

    Under `Looks` the accept boundary is held where `test` has it, since the false
    positive rate is not monotone in a threshold that moves both boundaries.

    Parameters
    ----------
    test : Test
    n : int or Looks
    fpr : float
    decision : {"reject", "accept"} or Decision
        With "accept", `fpr` bounds the chance of accepting outside the null. The accept bound is
        varied (`accept_level`, `accept_below` or `accept_above`), and the threshold is held.
    binding : bool
        With False, the rate holds even if every early acceptance is overruled.

    Examples
    --------
    Which alpha keeps five looks at an overall 5%?

    >>> import exactroc as er
    >>> looks = er.Looks(range(20, 101, 20))
    >>> test = er.calibrate(er.PValue(), looks, fpr=0.05)
    >>> test, round(er.size(test, looks), 4)
    (PValue(alpha=0.02), 0.0456)
    """
    sized, first_size = with_group_sizes(test, n)
    if sized is not test:  # the sizes of the groups belong to n, and not to the answer
        return calibrate(sized, first_size, fpr=fpr, decision=decision, binding=binding).replace(
            ratio=1
        )
    tunable, error = checked_tunable(test), checked_error(decision)
    plan = with_binding(plan_for(tunable, n, single=True), binding)
    target = checks.probability("fpr", fpr)
    if error == Decision.ACCEPT:
        tunable = AcceptBound.of(tunable)
    elif isinstance(plan, Looks):
        tunable = tunable.with_acceptance_held()
    with status_line() as show:
        calibration = _Calibration(tunable, plan, target, error, show)
        found = calibration.result()
    if found is None:
        assert calibration.bracket.failing
        least = float(target) * math.exp(-calibration.bracket.failing.headroom)
        allowed = f"at least {least:.6g}, the least that {test} can reach with {describe_n(n)}"
        raise ValueError(checks.complaint("fpr", fpr, allowed))
    return cast(TestT, found.test if isinstance(found, AcceptBound) else found)
