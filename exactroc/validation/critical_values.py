"""A rule on t against the exact one: where each changes its decision."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from exactroc.core import checks, limits
from exactroc.core.progress import tracked
from exactroc.core.protocols import Test
from exactroc.core.table import Table
from exactroc.core.user_function import UserFunction
from exactroc.numerics.arrays import Floats, Ints
from exactroc.validation.conditions import Conditions
from exactroc.validation.decision_check import (
    BOOLEANS,
    Answers,
    DecisionCheck,
    are_booleans,
    as_codes,
    decision_names,
)
from exactroc.validation.diagnosis import suspects_of_outcomes
from exactroc.validation.report import SHOWN_MISMATCHES
from exactroc.validation.rows import Outcomes
from exactroc.validation.sampling import chance_of_t_up_to

# Distances are in asinh t: absolute near 0, and relative far from it.
_STEP, _LOCATED, _SAME = 0.01, 1e-10, 1e-6
_FARTHEST = 1e6
# A user's code often overflows far out, so it is asked only well beyond the exact critical values.
_LEAST_REACH, _REACH_FACTOR = 12, 3


class Steps(NamedTuple):
    """A rule at one n: its critical values, and its decisions below, between and above them."""

    edges: Floats
    decisions: Ints

    def at(self, t: Floats) -> Ints:
        return self.decisions[np.searchsorted(self.edges, t)]


def _grid(reach: float) -> Floats:
    steps = math.ceil(math.asinh(reach) / _STEP)
    return np.sinh(_STEP * (np.arange(-steps, steps) + 0.5))


def _steps_of(decide: Callable[[Floats], Ints], t: Floats) -> Steps:
    """Halves every gap across which the decision changes, until each is closed."""
    decisions = decide(t)
    while (changes := np.flatnonzero(np.diff(decisions))).size <= limits.MAX_CRITICAL_VALUES:
        middles = (t[changes] + t[changes + 1]) / 2
        wide = np.arcsinh(t[changes + 1]) - np.arcsinh(t[changes]) > _LOCATED
        if not wide.any():
            return Steps(middles, decisions[np.r_[changes, -1]])
        t = np.insert(t, changes[wide] + 1, middles[wide])
        decisions = np.insert(decisions, changes[wide] + 1, decide(middles[wide]))
    raise ValueError(
        f"rule must change its decision at most {limits.MAX_CRITICAL_VALUES} times along t"
    )


def _inside(edges: Floats) -> Floats:
    """A t in each of the intervals that the edges make."""
    x = np.arcsinh(edges) if edges.size else np.zeros(1)
    return np.asarray(np.sinh(np.r_[x[0] - 1, (x[1:] + x[:-1]) / 2, x[-1] + 1][: edges.size + 1]))


def _both_rules(rule: UserFunction, test: Test, n: int) -> tuple[Steps, Steps, Floats, bool]:
    """The user's steps, the exact ones, the t that were asked, and whether they got booleans."""
    kinds = set()

    def ask(t: Floats) -> Ints:
        answers = rule.decisions(t, n)
        kinds.add(answers.dtype)
        return as_codes(answers)

    exact = _steps_of(partial(test.decide, n=n), _grid(_FARTHEST))
    reach = max(_LEAST_REACH, _REACH_FACTOR * np.abs(exact.edges).max(initial=0))
    t = np.union1d(_grid(reach), _inside(exact.edges)[1:-1])
    given = _steps_of(ask, t)
    if boolean := are_booleans(kinds):
        rejects = np.where(exact.decisions == 1, 1, -1)
        changes = np.flatnonzero(np.diff(rejects))
        exact = Steps(exact.edges[changes], rejects[np.r_[changes, -1]])
    return given, exact, t, boolean


def _side_by_side(n: int, given: Steps, exact: Steps, boolean: bool) -> list[tuple[Any, ...]]:
    """Each critical value of the user's beside the nearest exact one between the same decisions."""

    def by_change(steps: Steps) -> dict[str, list[float]]:
        names = decision_names(steps.decisions, boolean)
        found: dict[str, list[float]] = {}
        for below, above, edge in zip(names, names[1:], steps.edges.tolist(), strict=False):
            found.setdefault(f"{below} to {above}", []).append(edge)
        return found

    rows: list[tuple[Any, ...]] = []
    spare = by_change(given)
    for change, edges in by_change(exact).items():
        for edge in edges:
            own = spare.get(change, [])
            nearest = own.pop(int(np.abs(np.subtract(own, edge)).argmin())) if own else math.nan
            rows.append((n, change, nearest, edge))
    rows += [(n, change, edge, math.nan) for change, edges in spare.items() for edge in edges]
    return sorted(rows, key=lambda row: row[2] if math.isnan(row[3]) else row[3])


@dataclass(frozen=True, repr=False, eq=False)
class CriticalValueCheck(DecisionCheck):
    """A rule on t against the exact one. Each of its `mismatches` is an interval of t.

    Attributes
    ----------
    critical_values : Table
        For each n and each change of decision as t rises, the t `given` and the `exact` one. NaN
        is a change that the one rule makes and the other does not.
    """

    critical_values: Table
    _intervals: Floats

    def _outcomes(self, rows: Ints) -> list[Any]:
        return list(map(tuple, self._intervals[rows].tolist()))

    @property
    def _has_rates(self) -> bool:
        return True

    def _checked_thetas(self, theta: Any) -> Floats:
        return checks.reals("theta", theta)[..., None]

    def _chances(self, theta: Floats) -> Floats:
        rows = self._first_design
        n, d = self._answers.conditions.n[rows], np.full(rows.size, theta[0])
        low, high = (chance_of_t_up_to(self._test, t, n, d) for t in self._intervals[rows].T)
        return high - low

    @cached_property
    def _thetas(self) -> Floats:
        """Effects up to those at which t lies well past every critical value."""
        n = self._answers.conditions.n[self._wrong[:1] if self._wrong.size else [0]]
        ends = np.abs(self._intervals[self._first_design])
        reach = 2 * ends[np.isfinite(ends)].max(initial=1) + 2
        model: Any = self._test.model
        return np.asarray(np.linspace(1, -1, 201) * reach / model.sizes(n).root_n)

    def _extent(self, rows: Ints) -> str:
        n = self._answers.conditions.n
        wrong = np.unique(n[self._wrong]).size
        return f"the critical values differ at {wrong:,} of {np.unique(n).size:,} sizes"

    def _shown(self) -> tuple[str, Table | None]:
        table, wrong = self.critical_values, self._answers.conditions.n[self._wrong]
        rows = np.flatnonzero(np.isin(table["n"], wrong) | self.ok)[:SHOWN_MISMATCHES]
        return "critical values", Table({name: values[rows] for name, values in table.items()})


def _answers(test: Test, ns: Ints, t: list[Floats], given: list[Steps], boolean: bool) -> Answers:
    n = ns.repeat(list(map(len, t)))
    decisions = np.concatenate([steps.at(each) for steps, each in zip(given, t, strict=True)])
    outcomes = Outcomes.exactly(np.concatenate(t)[:, None])
    return Answers(Conditions.of_one_test(test, n), outcomes, decisions, np.full(n.size, boolean))


def _clear_of_edges(t: Floats, edges: Floats) -> Floats:
    """The t, and points beside each edge: as near as is safe, if it may be a rounded value."""
    margins = _SAME * np.hypot(1, edges)
    for decimals in range(5, 1, -1):
        margins[np.abs(edges - edges.round(decimals)) < 10 * _LOCATED] = 0.501 * 10.0**-decimals
    clear = (np.abs(t[:, None] - edges) > margins).all(axis=1)
    return np.union1d(t[clear], np.r_[edges - margins, edges + margins])


def _suspects(
    test: Test, ns: Ints, asked: list[Floats], given: list[Steps], boolean: bool
) -> list[str]:
    """The mistakes that decide alike on the grid, and just beside each critical value."""
    probes = [_clear_of_edges(t, steps.edges) for t, steps in zip(asked, given, strict=True)]
    answers = _answers(test, ns, probes, given, boolean)
    conditions, every = answers.conditions, np.arange(answers.decisions.size)
    wrong = answers.wrong(conditions.intended, conditions.which, every)
    if not wrong.any():
        return ["the critical values are rounded"]
    return suspects_of_outcomes(conditions, every[wrong], every, answers.wrong)


def judge_rule_on_t(rule: UserFunction, test: Test, ns: Ints) -> CriticalValueCheck:
    found = [_both_rules(rule, test, n) for n in tracked(ns.tolist(), "Asking")]
    given, exact, asked, kinds = map(list, zip(*found, strict=True))
    boolean = are_booleans(bool if kind else int for kind in kinds)

    # Between the critical values of the two rules, each of them makes one decision.
    edges = [np.union1d(one.edges, other.edges) for one, other in zip(given, exact, strict=True)]
    answers = _answers(test, ns, list(map(_inside, edges)), given, boolean)
    intervals = np.concatenate([np.c_[np.r_[-np.inf, e], np.r_[e, np.inf]] for e in edges])
    right = np.concatenate([steps.at(_inside(e)) for steps, e in zip(exact, edges, strict=True)])
    wide = np.diff(np.arcsinh(intervals))[:, 0] > _SAME
    wrong = np.flatnonzero((answers.decisions != right) & wide)

    pairs = [
        row
        for each in zip(ns.tolist(), given, exact, kinds, strict=True)
        for row in _side_by_side(*each)
    ]
    table = Table(
        {name: [row[i] for row in pairs] for i, name in enumerate(("n", "from", "given", "exact"))}
    )
    diagnosis = {repr(test): _suspects(test, ns, asked, given, boolean)} if wrong.size else {}
    assumed = [BOOLEANS] * boolean
    return CriticalValueCheck(diagnosis, assumed, None, answers, wrong, table, intervals)
