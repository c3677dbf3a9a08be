"""`sample_size`: the n at which a decision becomes likely enough, and stays so."""

from __future__ import annotations

import bisect
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from exactroc.analysis.plans import (
    NEAR_TIE,
    bind,
    by_look,
    checked_test,
    plan_for,
    single_truth,
    total,
)
from exactroc.analysis.rates import rates as exact_rates
from exactroc.core import checks
from exactroc.core.decision import Decision
from exactroc.core.display import Result, Summary
from exactroc.core.looks import Looks
from exactroc.core.protocols import Reach, Test, Truth
from exactroc.core.table import show
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.numerics.decimals import Number, typed
from exactroc.numerics.search import rising_root
from exactroc.plot import charts
from exactroc.plot.style import axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A few lucky n at the very start prove nothing, so always check this far.
_LEAST_HORIZON = 32
_BATCH = 1 << 15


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
        At least twice `n`, unless the schedule or the test's size limit ends sooner.
    exhaustive : bool
        Whether every n up to `checked_to` was evaluated. If not, every n near the crossing was,
        and a ladder of others.
    ns, curve : arrays
        The sample sizes that were evaluated, and their rates.
    looks : Looks or None
        The schedule that ends at `n`.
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
    ns: Ints
    curve: Floats
    looks: Looks | None

    def plot(self, ax: Axes | None = None, *, label: str | None = None) -> Axes:
        """Draw the rate against n, with the target and the answer."""
        ax = axes(ax)
        label = f"{label or type(self.test).__name__}: n = {self.n:,}"
        answer = {"marker": "o", "markevery": [int(np.searchsorted(self.ns, self.n))]}
        name = f"P({self.decision.name.lower()} H0)"
        charts.rule(ax, x=self.n, y=float(self.power))
        charts.lines(ax, {label: (self.ns, self.curve)}, "n", name, linewidth=1, **answer)
        return ax

    def _summary(self) -> Summary:
        goal = f"P({self.decision.name.lower()}) ≥ {show(self.power)} at theta = {show(self.theta)}"
        how = "every n" if self.exhaustive else "every n near the crossing, and a ladder"
        second = self.test.model.second_group_size(self.n)
        n = self.n if second is None else f"{self.n} in group 1, and {second} in group 2"
        facts: dict[str, object] = {"n": n, "rate at n": self.rate, "first": self.first}
        facts["checked_to"] = (
            f"{self.checked_to} ({'every look' if self.exhaustive and self.looks else how})"
        )
        if self.looks:
            facts["looks"] = self.looks
            if (null := self.test.default_null) is not None:
                facts[f"P(reject) at {show(float(null))}"] = exact_rates(
                    self.test, self.looks, null
                ).reject
        return Summary(f"Sample size of {self.test} for {goal}", facts)


@dataclass
class _PowerCurve:
    """The rates found so far, sorted by n."""

    test: Test
    truth: Truth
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
                reached[index] = self._rate(int(ns[index]), exact=True).item() >= typed(self.power)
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
        inside = self.test.model.null_share(self.test, self.truth)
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


def _climb(curve: _PowerCurve, reach: Reach, top: int, bound: str) -> None:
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


def _examine_crossing(curve: _PowerCurve, reach: Reach) -> None:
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


def _search(curve: _PowerCurve, reach: Reach, max_n: int) -> tuple[int, bool]:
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


def _search_schedule(curve: _PowerCurve, looks: Looks, max_n: int) -> int:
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
    count = checks.whole("looks", looks, 1, 10**4)
    return lambda n: Looks(np.unique(-(-n * np.arange(1, count + 1) // count)))


def _shortest(test: Test, schedule: Callable[[int], Looks], least: int) -> int:
    """The least n at which a user's schedule has begun: `range(10, n + 1)` is empty before 10."""

    def begun(n: int) -> bool:
        try:
            return schedule(n).ns[0] >= test.model.reach(test).least
        except ValueError:
            return False

    for high in (least << k for k in range(20)):
        if begun(high):
            return bisect.bisect(range(high), False, lo=max(high // 2, least), key=begun)
    return least  # it never does, and the search will show why


def sample_size(
    test: Test,
    theta: Any,
    *,
    power: float = 0.8,
    decision: Decision = Decision.REJECT,
    max_n: int = 10**6,
    looks: Any = None,
) -> SampleSize:
    """The sample size from which P(decision) stays at or above `power`.

    The power of a test on counts is a saw-tooth in n, so the first n that reaches the target is
    not enough: this checks on to twice the answer, and further while the dips still deepen.

    Parameters
    ----------
    test : Test
    theta : float or prior
    power : float
    decision : Decision.REJECT or Decision.ACCEPT
    max_n : int
        The largest answer wanted.
    looks : Looks, int or callable, optional
        For a sequential study, whose last look is sought. A `Looks` is cut off at one of its looks;
        an int asks for that many evenly spaced looks; a callable gives the schedule that ends at n.

    Raises
    ------
    ValueError
        If the target cannot be reached, with the reason and the rate that can be.

    Examples
    --------
    >>> import exactroc as er
    >>> plan = er.sample_size(er.PValue(0.05, alternative="greater"), theta=0.7)
    >>> plan.first, plan.n  # 37 flips have 80% power, but 41 do not
    (37, 42)
    """
    truth = single_truth(checked_test(test).model, theta)
    target, max_n = checks.probability("power", power), checks.whole("max_n", max_n)
    if not isinstance(decision, Decision) or decision == Decision.UNDECIDED:
        raise ValueError(
            checks.complaint("decision", decision, "Decision.REJECT or Decision.ACCEPT")
        )
    schedule = _schedule_from(looks)
    curve = _PowerCurve(test, truth, target, decision, schedule)
    if isinstance(looks, Looks):
        checked_to, exhaustive = _search_schedule(curve, looks, max_n), True
    else:
        reach = test.model.reach(test)
        if schedule:
            least = _shortest(
                test, schedule, reach.least if callable(looks) else reach.least * int(looks)
            )
            every = min(test.model.curve_budget(test, schedule(max(least, 256))), reach.every)
            reach = Reach(least, every, 0, reach.most)
        checked_to, exhaustive = _search(curve, reach, max_n)
    n, first = curve.next_after(curve.last_failure), int(curve.ns[curve.reached][0])
    kept = curve.ns <= checked_to
    return SampleSize(
        *(test, truth.items()[0], target, decision, n, first, curve.at(n), checked_to, exhaustive),
        *(curve.ns[kept], curve.rates[kept], schedule(n) if schedule else None),
    )
