"""A row for each simulated study: its value against the exact one, and all against their law."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from exactroc.core.display import Summary
from exactroc.core.progress import tracked
from exactroc.core.table import Table
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.plot import charts
from exactroc.plot.style import GREY, axes
from exactroc.validation.conditions import Conditions, distinct_rows, size_at_look
from exactroc.validation.data_models import model_of_test
from exactroc.validation.diagnosis import suspects_of_outcomes
from exactroc.validation.events import OUTCOME, REJECTS, VALUE, count_events
from exactroc.validation.procedure import Procedure, has_students_t
from exactroc.validation.rate_check import RateCheck, judge
from exactroc.validation.report import SHOWN_MISMATCHES, Check, Source
from exactroc.validation.rows import Outcomes, as_argument
from exactroc.validation.sampling import is_possible

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BATCH = 50_000
# In a larger table, a mistake is tried on an even sample of this many studies.
_MOST_DIAGNOSED = 20_000
_COUNTED = {REJECTS: "rejections", OUTCOME: "outcomes", VALUE: "values"}


class Values(NamedTuple):
    """The p-values or Bayes factors given, and where each one's exact value must lie."""

    given: Floats
    least: Floats
    most: Floats


def _value_range(procedure: Procedure, outcomes: Any, n: Ints) -> Floats:
    """Its least and most value on each outcome. Each different outcome is worked out once."""
    firsts, each = distinct_rows(n, *outcomes.T)
    batches = tracked(np.array_split(firsts, -(-firsts.size // _BATCH)), "Recomputing")
    found = np.hstack([procedure.values(as_argument(outcomes[rows]), n[rows]) for rows in batches])
    return np.array([found.min(axis=0), found.max(axis=0)])[:, each]


@dataclass(frozen=True)
class Studies:
    """With no `outcomes` nothing is recomputed. In place of `values`, it may have `rejected`."""

    conditions: Conditions
    outcomes: Outcomes | None
    values: Values | None
    rejected: Bools | None = None

    @cached_property
    def _n_is_where_it_ended(self) -> bool:
        conditions = self.conditions
        last = size_at_look(conditions.schedules, conditions.schedule, -1)
        return bool((conditions.n < last).any())

    def _compare(self, procedure: Procedure, rows: Ints, n: Ints) -> tuple[Floats, Bools]:
        assert self.outcomes
        assert self.values
        least, most = self.values.least[rows], self.values.most[rows]
        low, high = _value_range(procedure, self.outcomes.given[rows], n)
        exact = np.where(low == high, low, np.nan)
        # A rounded t gives a range of values, which is needed only where its middle does not fit.
        if self.outcomes.rounded and (left := (high < least) | (low > most)).any():
            for end in self.outcomes[1:]:
                end_low, end_high = _value_range(procedure, end[rows[left]], n[left])
                low[left], high[left] = np.fmin(low[left], end_low), np.fmax(high[left], end_high)
        return exact, (high >= least) & (low <= most)

    def recomputed(
        self, procedures: Sequence[Procedure], which: Ints, rows: Ints
    ) -> tuple[Floats, Bools]:
        """The exact values in these rows, and whether those given fit them.

        Where a table does not say at which look a study ended, a value may be that of any look.
        """
        assert self.outcomes
        exact, fits = np.full(rows.size, np.nan), np.zeros(rows.size, dtype=bool)
        for part, looks in self.conditions.designs(which, rows):
            procedure, n = procedures[which[part[0]]], self.conditions.n[rows[part]]
            exact[part], fits[part] = self._compare(procedure, rows[part], n)
            for size in looks.ns[:-1] if looks and not self._n_is_where_it_ended else ():
                left = part[~fits[part]]
                sizes = procedure.sizes(np.full(left.size, size))
                left = left[is_possible(procedure.test, self.outcomes.given[rows[left]], sizes)]
                if left.size:
                    values, fits[left] = self._compare(
                        procedure, rows[left], np.full(left.size, size)
                    )
                    exact[left] = np.where(fits[left], values, exact[left])
        return exact, fits

    def wrong(self, procedures: Sequence[Procedure], which: Ints, rows: Ints) -> Bools:
        return ~self.recomputed(procedures, which, rows)[1]

    def counted(self) -> tuple[Ints, Floats, Floats]:
        """For `count_events`: the outcome where its distribution is known, or else the value."""
        conditions = self.conditions
        if self.values is None:
            kept = 1.0 - np.asarray(self.rejected)[:, None]
            return np.full(conditions.n.size, REJECTS), kept, kept
        known = np.array(list(map(has_students_t, conditions.tests)))[conditions.which]
        known &= (conditions.schedule < 0) & (self.outcomes is not None)
        least, most = (
            np.where(known[:, None], outcomes, values[:, None])
            for outcomes, values in zip(
                (self.outcomes or (0, 0, 0))[1:], self.values[1:], strict=True
            )
        )
        return np.where(known, OUTCOME, VALUE), least, most


@dataclass(frozen=True, repr=False, eq=False)
class StudyCheck(Check):
    """Single studies against their exact values and their exact distribution.

    Attributes
    ----------
    exact : array
        Each study's exact p-value or Bayes factor; NaN where the table does not determine it.
    counts : RateCheck or None
        The test of the distribution, by the share of studies up to each of a few cuts. None if
        the table gives no truth.
    """

    exact: Floats
    counts: RateCheck | None
    _studies: Studies
    _wrong: Bools
    _kind: Ints
    # Whether each study is among those whose distribution fails.
    _misdrawn: Bools

    @property
    def mismatches(self) -> list[int]:
        """The rows of the table whose value is not that of their outcome."""
        return list(self._studies.conditions.columns(self._wrong)["row"].tolist())

    def _rows(self, rows: Any) -> dict[str, Any]:
        conditions, outcomes, values = (
            self._studies.conditions,
            self._studies.outcomes,
            self._studies.values,
        )
        shown = conditions.columns(rows, truth=self.counts is not None)
        if outcomes:
            names = model_of_test(conditions.tests[0]).outcome
            shown |= dict(zip(names, outcomes.given[rows].T, strict=True))
        given = values.given if values else np.asarray(self._studies.rejected)
        return shown | {"given": given[rows], "exact": self.exact[rows]}

    @cached_property
    def table(self) -> Table:
        """One row for each study. It is `ok` if its value fits, and so do the studies like it."""
        return Table(self._rows(slice(None)) | {"ok": self._beside()["agrees"]})

    def _beside(self) -> dict[str, Any]:
        return {"exact_value": self.exact, "agrees": ~(self._wrong | self._misdrawn)}

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the values against the exact ones if any is wrong, and otherwise `counts`."""
        drawable = (self.exact > 0) & np.isfinite(self.exact)
        if self.counts is not None and not (self._wrong & drawable).any():
            return self.counts.plot(ax)
        assert self._studies.values
        ax, given = axes(ax), self._studies.values.given
        sets = {"agrees": drawable & ~self._wrong, "differs": drawable & self._wrong}
        series = {name: (self.exact[rows], given[rows]) for name, rows in sets.items()}
        style = {"marker": "o", "markersize": 3, "linestyle": "none", "rasterized": True}
        charts.lines(ax, series, "Exact value", "Value given", **style)
        if drawable.any():
            equal = np.geomspace(self.exact[drawable].min(), self.exact[drawable].max())
            ax.plot(equal, equal, color=GREY, linewidth=0.8, zorder=0)
            ax.set(xscale="log", yscale="symlog" if (given < 0).any() else "log")
        return ax

    def _method_lines(self, method: str, rows: Ints) -> list[str]:
        lines = []
        if self._studies.outcomes:
            wrong = np.count_nonzero(self._wrong[rows])
            verdict = "DISAGREES" if wrong else "agrees"
            lines.append(
                f"{verdict}: {wrong:,} of {rows.size:,} values differ from those recomputed"
            )
        if self.counts is not None:
            counted = " and ".join(_COUNTED[kind] for kind in np.unique(self._kind[rows]).tolist())
            verdict, _, line = self.counts.method_line(method).partition(": ")
            lines.append(f"{verdict}: in the distribution of the {counted}, {line}")
        return lines

    def _summary(self) -> Summary:
        methods = self._studies.conditions.methods
        facts: dict[str, object] = {m: self._method_lines(m, rows) for m, rows in methods.items()}
        facts["likely mistake"] = self._suspect_lines()
        facts |= {} if self.counts is None else self.counts.limits
        facts["assumed"], shown = self.assumed, None
        if self._wrong.any():
            facts["first mismatches"] = ""
            shown = Table(self._rows(np.flatnonzero(self._wrong)[:SHOWN_MISMATCHES]))
        elif self.counts is not None:
            facts["worst cells"], shown = "", self.counts.worst
        verdict = "agree" if self.ok else "DISAGREE"
        return self._report(f"The simulated studies {verdict} with the exact results", facts, shown)


def _merged(of_values: list[str] | None, of_counts: list[str] | None) -> list[str]:
    """One mistake may explain both faults. If none does, there may be two."""
    both = [name for name in of_counts or () if name in (of_values or ())]
    return both or list(dict.fromkeys((of_values or []) + (of_counts or [])))


def judge_studies(
    studies: Studies, false_alarm: float, independent: bool, assumed: list[str], source: Source
) -> StudyCheck:
    """Recomputing raises no false alarm, so the test of the distribution gets the whole bound."""
    conditions, size = studies.conditions, studies.conditions.n.size
    exact, fits = np.full(size, np.nan), np.ones(size, dtype=bool)
    if studies.outcomes:
        exact, fits = studies.recomputed(conditions.intended, conditions.which, np.arange(size))
    of_values = {
        name: suspects_of_outcomes(
            conditions, rows[~fits[rows]], rows[:: -(-rows.size // _MOST_DIAGNOSED)], studies.wrong
        )
        for name, rows in conditions.methods.items()
        if not fits[rows].all()
    }
    kind, least, most = studies.counted()
    counts, misdrawn = None, np.zeros(size, dtype=bool)
    if not np.isnan(conditions.theta).any():
        cells, group = count_events(conditions, kind, least, most, independent)
        chances = cells.chances(
            conditions.intended, cells.conditions.which, np.arange(cells.kind.size)
        )
        counts = judge(cells, chances, cells.chances, false_alarm, [])
        misdrawn = np.isin(group, cells.group[counts.failing])
    of_counts = {} if counts is None else counts.diagnosis
    diagnosis = {m: _merged(of_values.get(m), of_counts.get(m)) for m in of_values | of_counts}
    return StudyCheck(diagnosis, assumed, source, exact, counts, studies, ~fits, kind, misdrawn)
