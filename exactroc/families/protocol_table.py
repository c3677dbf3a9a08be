"""A sequential design as a protocol shows it: bounds, error spent and chances of stopping."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from exactroc.core.decision import Decision
from exactroc.core.display import Result, Summary
from exactroc.core.looks import Looks
from exactroc.core.probabilities import TrueParameter, by_look
from exactroc.core.protocols import Regions, Test
from exactroc.core.split import OutcomeLine
from exactroc.core.table import Table, show
from exactroc.engine.spending import LEAST_LEVEL
from exactroc.families.pvalue import PValueTest
from exactroc.numerics.arrays import Floats
from exactroc.plot.bounds import draw_bounds

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NAMES = {Decision.REJECT: "reject", Decision.ACCEPT: "accept"}
_BOUNDS = "reject_at_most", "accept_at_least", "accept_at_most", "reject_at_least"


def _chances(regions: Regions[Any], truth: TrueParameter) -> dict[Decision, Floats]:
    """The chance of each decision, at each look of a schedule or at each of several fixed n."""
    mass = regions.under(truth)
    return {d: np.ravel(by_look(mass, d)).astype(float) for d in Decision}


def _spends_nothing(test: Test) -> bool:
    return isinstance(test, PValueTest) and test.alpha <= LEAST_LEVEL


def _joined(line: OutcomeLine) -> OutcomeLine:
    """The line with neighbouring runs of one decision made one."""
    runs = line.runs[:1]
    for low, high, decision in line.runs[1:]:
        runs.append((runs.pop()[0] if runs[-1][2] == decision else low, high, decision))
    return line._replace(runs=runs)


def _bounds(line: OutcomeLine) -> list[tuple[str, float]]:
    """The ends of the runs that stop a study, but for the ends of the line itself."""
    found, last = [], len(line.runs) - 1
    for place, (low, high, decision) in enumerate(line.runs):
        if name := _NAMES.get(decision):
            if place or (not last and decision == Decision.REJECT):
                found.append((f"{name}_at_least", low))
            if place < last or (not last and decision == Decision.ACCEPT):
                found.append((f"{name}_at_most", high))
    return found


def _is_plain(line: OutcomeLine) -> bool:
    """Whether it rejects only at its ends, and accepts in one run at most."""
    decisions = [decision for _, _, decision in line.runs]
    return Decision.REJECT not in decisions[1:-1] and decisions.count(Decision.ACCEPT) <= 1


def _listed(line: OutcomeLine, decision: Decision) -> str | None:
    runs = [(show(low), show(high)) for low, high, each in line.runs if each == decision]
    return ", ".join(low if low == high else f"{low} to {high}" for low, high in runs) or None


@dataclass(frozen=True, repr=False, eq=False)
class ProtocolTable(Result):
    """See `SequentialDesign.table`."""

    design: Test
    looks: Looks
    theta: Any

    def _bind(self, looks: Looks) -> Regions[Any]:
        model, rule = self.design.model, self.design.decision_rule
        if len(looks) == 1:
            return model.bind(rule, np.array(looks.ns[0]))
        return model.bind_looks(rule, looks)

    @cached_property
    def _regions(self) -> Regions[Any]:
        return self._bind(self.looks)

    @cached_property
    def _has_futility_bound(self) -> bool:
        return any(_listed(line, Decision.ACCEPT) for line in self._lines[:-1])

    @cached_property
    def _overruled(self) -> Regions[Any] | None:
        """The design with its early acceptances overruled, if it has any."""
        # On two arms, the tables that accept may all lie off the line that is shown.
        accepted = (chances[Decision.ACCEPT][:-1].any() for chances in self._under.values())
        if not (self._has_futility_bound or any(accepted)):
            return None
        stop_on = {Decision.REJECT} if self.looks.stop_on is None else self.looks.stop_on
        return self._bind(Looks(self.looks.ns, stop_on=set(stop_on) - {Decision.ACCEPT}))

    @cached_property
    def _null(self) -> TrueParameter | None:
        model = self.design.model
        near = model.truth(model.typical_theta if self.theta is None else self.theta)
        return model.null_truth(None, self.design.default_null, near, np.array(self.looks.ns[-1]))

    @cached_property
    def _lines(self) -> list[OutcomeLine]:
        where = self._null.items()[0] if self._null else self.design.model.typical_theta
        lines = []
        for look, n in enumerate(self.looks):
            name, runs = self._regions.split(look).line(where)
            if _spends_nothing(self.design.at_look(n)):
                runs = [(low, high, min(d, Decision.UNDECIDED)) for low, high, d in runs]
            lines.append(_joined(OutcomeLine(name, runs)))
        return lines

    @cached_property
    def _under(self) -> dict[str, dict[Decision, Floats]]:
        """The chances under "null" and under "theta", as far as the design names them."""
        theta = None if self.theta is None else self.design.model.truth(self.theta)
        truths = {"null": self._null, "theta": theta}
        return {name: _chances(self._regions, truth) for name, truth in truths.items() if truth}

    def _bound_columns(self) -> dict[str, list[Any]]:
        if all(map(_is_plain, self._lines)):
            rows = [dict(_bounds(line)) for line in self._lines]
            return {name: [row.get(name) for row in rows] for name in _BOUNDS}
        return {name: [_listed(line, d) for line in self._lines] for d, name in _NAMES.items()}

    def _nominal_columns(self) -> dict[str, list[Any]]:
        ns, model = self.looks.ns, self.design.model
        tests = [self.design.at_look(n) for n in ns]
        pvalues = [test for test in tests if isinstance(test, PValueTest)]
        reject: list[Any]
        accept: list[Any]
        if len(pvalues) == len(tests):
            reject = [None if _spends_nothing(test) else test.alpha for test in pvalues]
            accept = [test.accept_above for test in pvalues]
        elif self._null:
            alone = _chances(model.bind(self.design.decision_rule, np.array(ns)), self._null)
            reject = [p or None for p in alone[Decision.REJECT].tolist()]
            kept = (alone[Decision.REJECT] + alone[Decision.UNDECIDED]).tolist()
            accept = [p if a else None for p, a in zip(kept, alone[Decision.ACCEPT], strict=True)]
            if not alone[Decision.UNDECIDED][-1]:
                accept[-1] = None
        else:
            return {}
        for decision, levels in zip(_NAMES, (reject, accept), strict=True):
            if not self.looks.stops_on(decision):
                levels[:-1] = [None] * (len(ns) - 1)
        return {"reject_p": reject, "accept_p": accept}

    def _rate_columns(self) -> dict[str, Floats]:
        columns = {}
        if self._null:
            columns["alpha_spent"] = self._under["null"][Decision.REJECT].cumsum()
            if self._overruled:
                overruled = _chances(self._overruled, self._null)
                columns["alpha_nonbinding"] = overruled[Decision.REJECT].cumsum()
        if "theta" in self._under:
            columns["beta_spent"] = self._under["theta"][Decision.ACCEPT].cumsum()
        for name, chances in self._under.items():
            columns[f"stop_{name}"] = np.sum(list(chances.values()), axis=0)
        return columns

    @cached_property
    def table(self) -> Table:
        ns = list(self.looks.ns)
        second = list(map(self.design.model.second_group_size, ns))
        columns = {"n": ns} | ({} if second == ns else {"n2": second})
        columns |= self._bound_columns() | self._nominal_columns()
        filled = {name: v for name, v in columns.items() if any(item is not None for item in v)}
        return Table(filled | self._rate_columns())

    def _facts(self) -> dict[str, object]:
        facts: dict[str, object] = {}
        if null := self.design.null_range:
            sizes = {"size": self._regions, "size, nonbinding": self._overruled}
            for name, regions in sizes.items():
                if regions:
                    with suppress(ValueError):  # too large to certify
                        facts[name] = float(self.design.model.size(regions, null, exact=False))
        if "theta" in self._under:
            power = min(float(self._under["theta"][Decision.REJECT].sum()), 1.0)
            facts["power"] = f"{show(power)} at theta = {show(self.theta)}"
        truths = {"null": self._null and self._null.items()[0], "theta": self.theta}
        means = {name: float(self.table[f"stop_{name}"] @ self.looks.ns) for name in self._under}
        facts["expected_n"] = [f"{show(n)} at {at} = {show(truths[at])}" for at, n in means.items()]
        return facts

    def _summary(self) -> Summary:
        try:
            facts, table = self._facts(), self.table
        except ValueError as reason:  # the design is too large for its rates
            return Summary(f"{self.design}", {"no table": str(reason)})
        looks = f"{len(self.looks):,} look{'s' * (len(self.looks) > 1)}"
        return Summary(f"Design with {looks}, and bounds on {self._lines[0].name}", facts, table)

    def to_html(self) -> str:
        return self._repr_html_()

    def draw(self, ax: Axes) -> None:
        series: dict[str, list[tuple[int, float]]] = {}
        for n, line in zip(self.looks.ns, self._lines, strict=True):
            for name, bound in _bounds(line) if len(line.runs) > 1 else ():
                series.setdefault(name, []).append((n, bound))
        if not self._has_futility_bound:  # to accept the rest at the end needs no bound
            series = {name: points for name, points in series.items() if name.startswith("reject")}
        draw_bounds(ax, self.looks.ns, series, self._lines[0].name)
