"""The n at which a decision becomes likely enough, and stays so."""

from __future__ import annotations

import bisect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from exactroc.analysis.plans import (
    affordable_passes,
    checked_test,
    sample_size_limits,
    single_truth,
)
from exactroc.analysis.power_curve import PowerCurve
from exactroc.analysis.rates import rates
from exactroc.analysis.rising_power import finds_the_only_crossing
from exactroc.analysis.size_search import LEAST_HORIZON, search, search_designs, search_schedule
from exactroc.analysis.study_facts import Facts, critical_region, type_one_error
from exactroc.core import checks
from exactroc.core.decision import Decision, checked_decision
from exactroc.core.display import Result, Summary
from exactroc.core.looks import Looks
from exactroc.core.progress import status_line
from exactroc.core.protocols import SampleSizeLimits, Test
from exactroc.core.table import show
from exactroc.families.pvalue import PValueTest
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.decimals import Number
from exactroc.plot import charts
from exactroc.plot.style import axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class SampleSize(Result):
    """The answer of `sample_size`.

    Attributes
    ----------
    n : int
        From here on the rate stays at or above `power`, as far as `checked_to`.
    first : int
        Where it first gets there. For counts it may dip again before `n`.
    rate : float
        The rate at `n`.
    checked_to : int
        At least twice `n`, unless the schedule or the test's size limit ends sooner, or boundaries
        would be slow to derive that far.
    exhaustive : bool
        Whether `ns` holds every n up to `checked_to`. If not, it holds those near the crossing, and
        widely spaced others.
    looks : Looks or None
        The schedule that ends at `n`.
    design : Test or None
        With `spending`, the boundaries for those looks.
    """

    test: Test
    theta: Any
    power: Number
    decision: Decision
    n: int
    first: int
    rate: float
    checked_to: int
    exhaustive: bool
    looks: Looks | None
    design: Test | None
    _tried: tuple[Ints, Floats] | None  # None where power is proved to rise with n

    @cached_property
    def ns(self) -> Ints:
        """The sample sizes of `curve`."""
        if self._tried:
            return self._tried[0]
        least = sample_size_limits(self.test).least
        count = self.checked_to - least + 1 if self.exhaustive else 200
        return np.union1d(np.linspace(least, self.checked_to, count).round().astype(int), self.n)

    @cached_property
    def curve(self) -> Floats:
        """The rate at each of `ns`."""
        return self._tried[1] if self._tried else rates(self.test, self.ns, self.theta).reject

    def plot(self, ax: Axes | None = None, *, label: str | None = None) -> Axes:
        """Draw the rate against n, with the target and the answer."""
        ax = axes(ax)
        label = f"{label or type(self.test).__name__}: n = {self.n:,}"
        answer = {"marker": "o", "markevery": [int(np.searchsorted(self.ns, self.n))]}
        name = f"P({self.decision.name.lower()} H0)"
        charts.rule(ax, x=self.n, y=float(self.power))
        charts.lines(ax, {label: (self.ns, self.curve)}, "n", name, linewidth=1, **answer)
        return ax

    @property
    def _how_checked(self) -> str:
        if not self._tried:
            return "and beyond: this power rises with n"
        if not self.exhaustive:
            return "every n near the crossing, and widely spaced others"
        return "every n" if np.diff(self.ns).max(initial=1) == 1 else "every look"

    @cached_property
    def _for_a_protocol(self) -> Facts:
        test = self.design or self.test
        if self.looks and len(self.looks) > 1:
            return type_one_error(test, self.looks, self.theta, self.decision)
        study = test, self.n, self.theta, self.decision
        return critical_region(*study) | type_one_error(*study)

    def _summary(self) -> Summary:
        goal = f"P({self.decision.name.lower()}) ≥ {show(self.power)} at theta = {show(self.theta)}"
        second = self.test.model.second_group_size(self.n)
        n = self.n if second is None else f"{self.n} in group 1, and {second} in group 2"
        facts: dict[str, object] = {"n": n, "rate at n": self.rate, "first": self.first}
        facts["checked_to"] = f"{self.checked_to} ({self._how_checked})"
        if self.looks:
            facts["looks"] = self.looks
        facts |= self._for_a_protocol | self.test.model.assumptions
        return Summary(f"Sample size of {self.test} for {goal}", facts)


def _schedule_from(looks: Any) -> Callable[[int], Looks] | None:
    """The schedule that ends at n, for each form of the `looks` argument."""
    if looks is None:
        return None
    if isinstance(looks, Looks):
        return lambda n: Looks(np.array(looks.ns[: looks.ns.index(n) + 1]), stop_on=looks.stop_on)
    if callable(looks):
        return lambda n: made if isinstance(made := looks(n), Looks) else Looks(made)
    if checks.is_sequence(looks):
        raise TypeError(checks.complaint("looks", looks, "a Looks, a count, or a function of n"))
    count = checks.integer("looks", looks, 1, 10**4)
    return lambda n: Looks(np.unique(-(-n * np.arange(1, count + 1) // count)))


def _shortest(test: Test, schedule: Callable[[int], Looks], least: int) -> int:
    """The least n at which a user's schedule has begun: `range(10, n + 1)` is empty before 10."""

    def begun(n: int) -> bool:
        try:
            return schedule(n).ns[0] >= sample_size_limits(test).least
        except ValueError:
            return False

    for high in (least << k for k in range(20)):
        if begun(high):
            return bisect.bisect(range(high), False, lo=max(high // 2, least), key=begun)
    return least  # it never does, and the search will show why


def _limits_under(test: Test, schedule: Callable[[int], Looks], least: int) -> SampleSizeLimits:
    """How far a search can go when each n takes a pass over its own schedule."""
    fixed = sample_size_limits(test)
    least = _shortest(test, schedule, least * fixed.least)
    every = min(affordable_passes(test, schedule(max(least, 256))), fixed.every)
    return SampleSizeLimits(least, every, 0, fixed.most)


def _accepts_by_default(test: Test) -> bool:
    return isinstance(test, PValueTest) and test.accept_above is None


def find_sample_size(
    test: Test,
    theta: Any,
    power: float,
    decision: Decision | str,
    max_n: int,
    looks: Any,
    design: Callable[[Looks], Test] | None = None,
) -> SampleSize:
    """The work of `sample_size`. `design` makes the test anew for each schedule."""
    truth = single_truth(checked_test(test).model, theta)
    target, max_n = checks.probability("power", power), checks.integer("max_n", max_n)
    wanted = checked_decision("decision", decision, (Decision.REJECT, Decision.ACCEPT))
    schedule, rises = _schedule_from(looks), False
    if wanted == Decision.ACCEPT and looks is None and _accepts_by_default(test):
        raise ValueError(
            "decision must be 'reject' for a p-value, which accepts whatever it fails to reject, "
            "however small n is. To show that there is no effect, use a CIRope, an "
            "HDIRope or a BayesFactor"
        )
    with status_line() as report:
        curve = PowerCurve(test, truth, target, wanted, schedule, design, report)
        if isinstance(looks, Looks):
            checked_to, exhaustive = search_schedule(curve, looks, max_n), True
        elif schedule and (design or callable(looks) or looks > 1):
            limits = _limits_under(test, schedule, 1 if callable(looks) else int(looks))
            checked_to, exhaustive = (search_designs if design else search)(curve, limits, max_n)
        else:  # one look is a fixed design
            curve.schedule, limits = None, sample_size_limits(test)
            if rises := finds_the_only_crossing(curve, limits, max_n):
                checked_to = min(max(2 * curve.first_success, LEAST_HORIZON), limits.most)
                exhaustive = checked_to <= limits.every
            else:
                curve = PowerCurve(test, truth, target, wanted, report=report)
                checked_to, exhaustive = search(curve, limits, max_n)
    n, kept = curve.next_after(curve.last_failure), curve.ns <= checked_to
    ending = schedule(n) if schedule else None
    made = design(ending) if design and ending else None
    return SampleSize(
        *(test, truth.items()[0], target, wanted, n, curve.first_success, curve.at(n)),
        *(checked_to, exhaustive, made.own_looks if made else ending, made),
        None if rises else (curve.ns[kept], curve.rates[kept]),
    )
