"""`check_decisions`: a user's decision on each outcome against the exact one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from exactroc.analysis.partition import partition
from exactroc.analysis.plans import checked_test
from exactroc.analysis.rates import rates
from exactroc.core import checks
from exactroc.core.decision import Decision, ask_rule
from exactroc.core.display import Summary
from exactroc.core.progress import tracked
from exactroc.core.protocols import Test
from exactroc.core.table import Table
from exactroc.numerics.arrays import Bools, Floats, Ints, unwrap
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import Proportion
from exactroc.plot import charts
from exactroc.plot.style import axes
from exactroc.validation.mistakes import Mistake, mistakes_across
from exactroc.validation.report import Check
from exactroc.validation.sheet import Sheet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_OUTCOMES = checks.MAX_ENUMERATED_N + 1
_SHOWN_MISMATCHES = 10
_SCREENED_OUTCOMES = 50
_NAMES = np.array(["accept", "undecided", "reject"], dtype=object)


@dataclass(frozen=True)
class Answers:
    """A user's decisions. `which` gives each one's index in `tests`, and `methods` its rows."""

    tests: Sequence[Test]
    which: Ints
    methods: dict[str, Ints]
    n: Ints
    y: Ints  # with a last axis over the arms
    trials: Ints  # likewise
    decisions: Ints
    rejection_only: Bools

    def decided_by(self, tests: Sequence[Mistake], which: Ints, rows: Ints) -> Ints:
        """The decision in each of these rows under tests[which]."""
        result, order = np.empty(rows.size, dtype=np.int64), np.argsort(which, kind="stable")
        for part in np.split(order, np.flatnonzero(np.diff(which[order])) + 1):
            mistake, y = tests[which[part[0]]], self.y[rows[part]]
            decided = mistake.test.decide(y if y.shape[1] > 1 else y[:, 0], self.n[rows[part]])
            result[part] = -decided if mistake.reversed else decided
        return result

    def differ(self, decided: Ints, rows: Any) -> Bools:
        given = self.decisions[rows]
        return np.asarray(
            np.where(self.rejection_only[rows], (given == 1) != (decided == 1), given != decided)
        )


@dataclass(frozen=True, repr=False, eq=False)
class DecisionCheck(Check):
    """A rule's decisions against the exact ones."""

    _answers: Answers
    _exact: Ints
    _wrong: Ints

    @property
    def mismatches(self) -> list[Any]:
        """The y on which the rule is wrong, in the order of `.table`."""
        return self._outcomes(self._wrong)

    def _outcomes(self, rows: Ints) -> list[Any]:
        return [y[0] if len(y) == 1 else tuple(y) for y in self._answers.y[rows].tolist()]

    def _rows(self, rows: Ints) -> Table:
        answers = self._answers
        given = _NAMES[answers.decisions[rows] + 1]
        given[answers.rejection_only[rows] & (given != "reject")] = "not reject"
        source = self._source(answers.tests, answers.which, rows)
        outcomes = {"n": answers.n[rows], "y": self._outcomes(rows)}
        return Table(source | outcomes | {"given": given, "exact": _NAMES[self._exact[rows] + 1]})

    @cached_property
    def table(self) -> Table:
        """One row for each mismatch: its n and y, the decision given and the exact one."""
        return self._rows(self._wrong)

    def _beside(self) -> dict[str, Any]:
        agrees = ~self._answers.differ(self._exact, slice(None))
        return {"exact_decision": _NAMES[self._exact + 1], "agrees": agrees}

    @cached_property
    def _first_design(self) -> Ints:
        """The mismatches of the first test and n that has any, each outcome once."""
        answers, wrong = self._answers, self._wrong
        same = (answers.which[wrong] == answers.which[wrong[:1]]) & (
            answers.n[wrong] == answers.n[wrong[:1]]
        )
        firsts = np.unique(answers.y[wrong[same]], axis=0, return_index=True)[1]
        return np.asarray(wrong[same][firsts])

    def rate_error(self, theta: Any, decision: Decision = Decision.REJECT) -> Any:
        """The rule's P(decision) minus the exact one, at the first test and n with a mismatch.

        With two arms, theta is their common proportion.
        """
        theta, answers, rows = checks.reals("theta", theta, 0, 1), self._answers, self._first_design
        change = (answers.decisions[rows] == decision) * 1.0 - (self._exact[rows] == decision)
        if decision != Decision.REJECT:
            change[answers.rejection_only[rows]] = 0
        y, trials = answers.y[rows], answers.trials[rows]
        errors = [
            np.exp(log_binomial_pmf(y, trials, Proportion(p, 1 - p)).sum(axis=1)) @ change
            for p in theta.flat
        ]
        return unwrap(np.reshape(errors, theta.shape))

    @cached_property
    def _thetas(self) -> Floats:
        """A grid that also holds the proportions at which the mismatches are likeliest."""
        rows = self._first_design
        y, trials = self._answers.y[rows].sum(axis=1), self._answers.trials[rows].sum(axis=1)
        peaks = np.quantile(y / trials, np.linspace(0, 1, 21)) if rows.size else []
        return np.union1d(np.linspace(0, 1, 201 if rows.size < 10**4 else 11), peaks)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw `rate_error` against theta."""
        ax = axes(ax)
        judged = [Decision.REJECT] + [Decision.ACCEPT] * (not self._answers.rejection_only.all())
        series = {d.name.lower(): (self._thetas, self.rate_error(self._thetas, d)) for d in judged}
        charts.rule(ax, y=0)
        charts.lines(ax, series, "θ", "The rule's rate minus the exact rate")
        return ax

    def _effects(self) -> list[str]:
        answers, first = self._answers, self._first_design[0]
        test, n = answers.tests[answers.which[first]], int(answers.n[first])
        lines = [f"for {test} at n = {n}:"]
        if (null := test.default_null) is not None and answers.y.shape[1] == 1:
            exact = rates(test, n, null).reject
            given = max(exact + self.rate_error(float(null)), 0)
            lines.append(f"the false positive rate is {given:.4g}, and should be {exact:.4g}")
        for decision in (Decision.REJECT, Decision.ACCEPT):
            errors = self.rate_error(self._thetas, decision)
            if errors.any():
                at = np.abs(errors).argmax()
                name, theta = decision.name.lower(), self._thetas[at]
                lines.append(f"P({name}) is off by {errors[at]:+.3g} at theta = {theta:.3g}")
        return lines

    def _summary(self) -> Summary:
        facts: dict[str, object] = {}
        for method, rows in self._answers.methods.items():
            wrong = np.isin(self._wrong, rows).sum()
            verdict = "DISAGREES" if wrong else "agrees"
            facts[method] = f"{verdict}: {wrong:,} of {rows.size:,} outcomes differ"
        if self.ok:
            return Summary(
                "The decisions agree with the exact ones", facts | {"assumed": self.assumed}
            )
        facts |= {"likely mistake": self._suspect_lines(), "effect": self._effects()}
        facts |= {"assumed": self.assumed, "first mismatches": ""}
        shown = self._printed(self._rows(self._wrong[:_SHOWN_MISMATCHES]))
        return Summary("The decisions DISAGREE with the exact ones", facts, shown)


def _suspects(answers: Answers, wrong: Ints, rows: Ints) -> list[str]:
    """The mistakes that give the user's very decisions in all these rows."""
    names = None
    for stage in (wrong[:_SCREENED_OUTCOMES], rows):
        used, which = np.unique(answers.which[stage], return_inverse=True)
        candidates = mistakes_across([answers.tests[i] for i in used], names)
        names = []
        for name, mistaken in candidates.items():
            try:
                if not answers.differ(answers.decided_by(mistaken, which, stage), stage).any():
                    names.append(name)
            except ValueError:  # the mistaken test is past its size limit
                continue
    return names or []


def judge_decisions(answers: Answers, assumed: list[str], sheet: Sheet | None) -> DecisionCheck:
    every = np.arange(answers.n.size)
    exact = answers.decided_by(list(map(Mistake, answers.tests)), answers.which, every)
    differ = answers.differ(exact, every)
    diagnosis = {
        name: _suspects(answers, rows[differ[rows]], rows)
        for name, rows in answers.methods.items()
        if differ[rows].any()
    }
    if answers.rejection_only.any():
        assumed = [*assumed, "true or false says only whether H0 is rejected"]
    return DecisionCheck(diagnosis, assumed, sheet, answers, exact, np.flatnonzero(differ))


def check_decisions(rule: Callable[[Any, int], Any], test: Test, n: Any) -> DecisionCheck:
    """Run your rule on every outcome, and compare each decision with the exact one.

    This finds a fault at a single y, which no simulation would notice.

    Parameters
    ----------
    rule : callable
        `rule(y, n)` gives a `Decision` for every outcome, or else a boolean, which is judged on
        rejection alone. With two arms, y is the pair (y1, y2).
    test : Test
        What the rule is meant to be; a test on counts.
    n : int or array of int

    Examples
    --------
    scipy's `sf(y)` is P(Y > y), not P(Y ≥ y):

    >>> import exactroc as er
    >>> from scipy.stats import binom
    >>> def rule(y, n):
    ...     return 2 * min(binom.cdf(y, n, 0.5), binom.sf(y, n, 0.5)) <= 0.05
    >>> check = check_decisions(rule, er.PValue(0.05), n=20)
    >>> check.mismatches, check.suspects
    ([14], ['an off-by-one tail: P(Y > y) for P(Y ≥ y)'])
    """
    if not callable(rule):
        raise TypeError(checks.complaint("rule", rule, "a function of (y, n)"))
    sizes = np.unique(checks.integers("n", n, 1, checks.MAX_ENUMERATED_N))
    allowed = f"one or more sizes with at most {_MOST_OUTCOMES:,} outcomes in all"
    shapes, outcomes = [], int(sizes.sum())
    for size in sizes.tolist() if outcomes <= _MOST_OUTCOMES else []:
        shapes.append(partition(checked_test(test), size).decisions.shape)
        if (outcomes := outcomes - size + int(np.prod(shapes[-1]))) > _MOST_OUTCOMES:
            break
    if not 0 < outcomes <= _MOST_OUTCOMES:
        raise ValueError(checks.complaint("n", n, allowed))
    y = np.concatenate([np.indices(shape).reshape(len(shape), -1).T for shape in shapes])
    lengths = np.prod(shapes, axis=1)
    ns = sizes.repeat(lengths)
    trials: Ints = (np.array(shapes) - 1).repeat(lengths, axis=0)
    asked = y[:, 0].tolist() if y.shape[1] == 1 else list(map(tuple, y.tolist()))
    decisions, boolean = ask_rule(rule, asked, ns.tolist(), lambda calls: tracked(calls, "Asking"))
    every = np.arange(ns.size)
    answers = Answers(
        *([test], np.zeros_like(every), {repr(test): every}, ns, y, trials, decisions),
        rejection_only=np.full(ns.size, boolean),
    )
    return judge_decisions(answers, [], None)
