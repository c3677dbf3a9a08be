"""Decisions against the exact ones: the judgement, and its report."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from exactroc.analysis.rates import rates
from exactroc.core import checks
from exactroc.core.decision import Decision, checked_decision
from exactroc.core.display import Summary
from exactroc.core.protocols import Test
from exactroc.core.table import Table
from exactroc.numerics.arrays import Bools, Floats, Ints, unwrap
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import Proportion
from exactroc.plot import charts
from exactroc.plot.style import axes
from exactroc.validation.conditions import Conditions, distinct_rows, split_by
from exactroc.validation.data_models import T_TEST, TWO_ARMS, model_of_test
from exactroc.validation.diagnosis import suspects_of_outcomes
from exactroc.validation.procedure import Procedure
from exactroc.validation.report import SHOWN_MISMATCHES, Check, Source
from exactroc.validation.rows import Outcomes, as_argument, trials_in

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NAMES = np.array(["accept", "undecided", "reject"], dtype=object)
BOOLEANS = "true or false says only whether H0 is rejected"


def are_booleans(kinds: Iterable[Any]) -> bool:
    """From the dtypes of a rule's answers, which must be all booleans or all decisions."""
    if len(found := {np.dtype(kind) == np.bool_ for kind in kinds}) > 1:
        raise TypeError(
            "rule must give a boolean for every outcome or a Decision for every outcome"
        )
    return bool(found.pop())


def as_codes(answers: Any) -> Ints:
    return np.asarray(np.where(answers, 1, -1) if answers.dtype == np.bool_ else answers)


def decision_names(decisions: Ints, rejection_only: Any = False) -> Any:
    return np.where(rejection_only & (decisions != 1), "not reject", _NAMES[decisions + 1])


@dataclass(frozen=True)
class Answers:
    """A user's decision on the outcome in each row."""

    conditions: Conditions
    outcomes: Outcomes
    decisions: Ints
    rejection_only: Bools

    def decided_by(
        self, procedures: Sequence[Procedure], which: Ints, rows: Ints, outcomes: Any
    ) -> Ints:
        """The decision in these rows, where the i-th of them has procedures[which[i]]."""
        result = np.empty(rows.size, dtype=np.int64)
        for part in split_by(which):
            y, n = as_argument(outcomes[rows[part]]), self.conditions.n[rows[part]]
            result[part] = procedures[which[part[0]]].decide(y, n)
        return result

    def wrong(self, procedures: Sequence[Procedure], which: Ints, rows: Ints) -> Bools:
        """Where the user's decision differs, also at both ends of a rounded t's range."""
        wrong = np.ones(rows.size, dtype=bool)
        for outcomes in self.outcomes[: 3 if self.outcomes.rounded else 1]:
            given, left = self.decisions[rows[wrong]], rows[wrong]
            decided = self.decided_by(procedures, which[wrong], left, outcomes)
            wrong[wrong] = np.where(
                self.rejection_only[left], (given == 1) != (decided == 1), given != decided
            )
        return wrong


@dataclass(frozen=True, repr=False, eq=False)
class DecisionCheck(Check):
    """A rule's decisions against the exact ones."""

    _answers: Answers
    _wrong: Ints

    @property
    def mismatches(self) -> list[Any]:
        """The outcomes on which the rule is wrong, in the order of `.table`."""
        return self._outcomes(self._wrong)

    def _outcomes(self, rows: Ints) -> list[Any]:
        outcomes = self._answers.outcomes.given[rows].tolist()
        return [y[0] if len(y) == 1 else tuple(y) for y in outcomes]

    def _exact(self, rows: Ints) -> Ints:
        answers, conditions = self._answers, self._answers.conditions
        which = conditions.which[rows]
        return answers.decided_by(conditions.intended, which, rows, answers.outcomes.given)

    @property
    def _test(self) -> Test:
        """The first test with a mismatch."""
        conditions = self._answers.conditions
        return conditions.tests[conditions.which[self._wrong[0]] if self._wrong.size else 0]

    def _rows(self, rows: Ints) -> Table:
        answers, outcome = self._answers, "t" if model_of_test(self._test) == T_TEST else "y"
        return Table(
            answers.conditions.columns(rows, truth=False)
            | {outcome: self._outcomes(rows)}
            | {"given": decision_names(answers.decisions[rows], answers.rejection_only[rows])}
            | {"exact": decision_names(self._exact(rows))}
        )

    @cached_property
    def table(self) -> Table:
        """One row for each mismatch: its n and outcome, the decision given and the exact one."""
        return self._rows(self._wrong)

    def _beside(self) -> dict[str, Any]:
        every = np.arange(self._answers.decisions.size)
        exact = decision_names(self._exact(every))
        return {"exact_decision": exact, "agrees": ~np.isin(every, self._wrong)}

    @cached_property
    def _first_design(self) -> Ints:
        """The mismatches of the first test and n that has any, each outcome once."""
        conditions, wrong = self._answers.conditions, self._wrong
        which, n = conditions.which[wrong], conditions.n[wrong]
        same = wrong[(which == which[:1]) & (n == n[:1])]
        return np.asarray(same[distinct_rows(*self._answers.outcomes.given[same].T)[0]])

    @cached_property
    def _trials(self) -> Ints:
        n = self._answers.conditions.n[self._wrong[:1] if self._wrong.size else [0]]
        return trials_in(self._test, n)

    def _checked_thetas(self, theta: Any) -> Floats:
        """With a last axis over the arms."""
        model = model_of_test(self._test)
        if model == T_TEST:
            raise TypeError(
                "single values of t have no probability: use check_decisions on the rule"
            )
        if model == TWO_ARMS and checks.is_sequence(theta):
            pairs = self._test.model.truth(theta)
            return checks.reals("theta", pairs.items(), 0, 1).reshape(*pairs.shape, 2)
        return checks.reals("theta", theta, 0, 1)[..., None]

    def _chances(self, theta: Floats) -> Floats:
        """The probability of each outcome in `_first_design`."""
        y, p = self._answers.outcomes.given[self._first_design], Proportion(theta, 1 - theta)
        return np.asarray(np.exp(log_binomial_pmf(y, self._trials, p).sum(axis=1)))

    def _errors(self, thetas: Floats, decision: Decision) -> Floats:
        answers, rows = self._answers, self._first_design
        change = (answers.decisions[rows] == decision) * 1.0 - (self._exact(rows) == decision)
        if decision != Decision.REJECT:
            change[answers.rejection_only[rows]] = 0
        errors = [self._chances(theta) @ change for theta in thetas.reshape(-1, thetas.shape[-1])]
        return np.reshape(errors, thetas.shape[:-1])

    def rate_error(self, theta: Any, decision: Decision | str = Decision.REJECT) -> Any:
        """The rule's P(decision) minus the exact one, at the first test and n with a mismatch.

        With two arms, theta is (theta1, theta2), an array of such pairs, or one common proportion.
        """
        return unwrap(
            self._errors(self._checked_thetas(theta), checked_decision("decision", decision))
        )

    @cached_property
    def _thetas(self) -> Floats:
        """A grid that also holds the proportions at which the mismatches are likeliest."""
        y = self._answers.outcomes.given[self._first_design].sum(axis=1)
        peaks = np.quantile(y / self._trials.sum(), np.linspace(0, 1, 21)) if y.size else []
        return np.union1d(np.linspace(0, 1, 201 if y.size < 10**4 else 11), peaks)

    @property
    def _has_rates(self) -> bool:
        """Whether the mismatches have a probability, which single values of t do not."""
        return model_of_test(self._test) != T_TEST

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw `rate_error` against theta; for a table of t, where its mismatches lie."""
        ax = axes(ax)
        if not self._has_rates:
            points = {"mismatch": (self.table["n"], self.table["t"])}
            charts.lines(ax, points, "n", "t of each mismatch", marker="o", linestyle="none")
            return ax
        judged = [Decision.REJECT] + [Decision.ACCEPT] * (not self._answers.rejection_only.all())
        thetas = self._thetas
        series = {d.name.lower(): (thetas, self._errors(thetas[:, None], d)) for d in judged}
        label = " = ".join(model_of_test(self._test).truth).replace("theta", "θ")
        charts.rule(ax, y=0)
        charts.lines(ax, series, label, "The rule's rate minus the exact rate")
        return ax

    def _effects(self) -> list[str]:
        test, model = self._test, model_of_test(self._test)
        n = int(self._answers.conditions.n[self._wrong[0]])
        lines = [f"for {test} at n = {n}:"]
        if (null := test.default_null) is not None and model != TWO_ARMS and not test.own_looks:
            exact = rates(test, n, null).reject
            given = max(exact + self.rate_error(float(null)), 0)
            lines.append(f"the false positive rate is {given:.4g}, and should be {exact:.4g}")
        for decision in (Decision.REJECT, Decision.ACCEPT):
            errors = self._errors(self._thetas[:, None], decision)
            if errors.any():
                at = np.argmax(np.abs(errors) >= np.abs(errors).max() * (1 - 1e-9))
                where = " = ".join([*model.truth, f"{self._thetas[at]:.3g}"])
                lines.append(f"P({decision.name.lower()}) is off by {errors[at]:+.3g} at {where}")
        return lines

    def _extent(self, rows: Ints) -> str:
        return f"{np.isin(self._wrong, rows).sum():,} of {rows.size:,} outcomes differ"

    def _shown(self) -> tuple[str, Table | None]:
        """The table that ends the report, and its name."""
        first = self._wrong[:SHOWN_MISMATCHES]
        return "first mismatches", self._rows(first) if first.size else None

    def _summary(self) -> Summary:
        facts: dict[str, object] = {
            method: f"{'DISAGREES' if method in self.diagnosis else 'agrees'}: {self._extent(rows)}"
            for method, rows in self._answers.conditions.methods.items()
        }
        effects = self._effects() if self._has_rates and not self.ok else []
        name, shown = self._shown()
        facts |= {"likely mistake": self._suspect_lines(), "effect": effects}
        facts |= {"assumed": self.assumed, name: [] if shown is None else ""}
        verdict = "agree" if self.ok else "DISAGREE"
        return self._report(f"The decisions {verdict} with the exact ones", facts, shown)


def judge_decisions(answers: Answers, assumed: list[str], source: Source | None) -> DecisionCheck:
    conditions = answers.conditions
    wrong = answers.wrong(conditions.intended, conditions.which, np.arange(conditions.n.size))
    diagnosis = {
        name: suspects_of_outcomes(conditions, rows[wrong[rows]], rows, answers.wrong)
        for name, rows in conditions.methods.items()
        if wrong[rows].any()
    }
    assumed = assumed + [BOOLEANS] * bool(answers.rejection_only.any())
    return DecisionCheck(diagnosis, assumed, source, answers, np.flatnonzero(wrong))
