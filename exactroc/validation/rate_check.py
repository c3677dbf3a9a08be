"""Simulated rates against exact ones: the judgement, and its report."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import special

from exactroc.core import checks
from exactroc.core.display import Summary
from exactroc.core.table import Table
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.plot import charts
from exactroc.plot.style import axes
from exactroc.validation.conditions import Conditions, distinct_rows
from exactroc.validation.counts import (
    LEAST_POOLED_P,
    Counts,
    cell_pvalues,
    passing_counts,
    pooled_pvalue,
)
from exactroc.validation.diagnosis import RatesOf, suspects_of_counts
from exactroc.validation.report import Check, Source

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN_CELLS = 5


@dataclass(frozen=True)
class Cells:
    """Simulated counts, and the conditions under which each was drawn."""

    conditions: Conditions
    counts: Counts
    observed: Floats
    # Where draws are independent between groups of cells, each cell's group, or −1 for none.
    groups: Ints

    def columns(self, rows: Any) -> dict[str, Any]:
        """What a report shows of these cells."""
        return self.conditions.columns(rows)


def independent_groups(conditions: Conditions, independent: bool) -> Ints:
    """For `Cells.groups`: each (n, theta), if it had draws of its own."""
    if not independent:
        return np.full(conditions.n.size, -1)
    return distinct_rows(conditions.n, *conditions.theta.round(9).T)[1]


class Pool(NamedTuple):
    """The total of one cell from each independent group."""

    rows: Ints
    excess: float
    p_value: float


def _pool(cells: Cells, rows: Ints, exact: Floats) -> Pool | None:
    """Pools each group's noisiest cell, which says most. The choice looks at no count."""
    rows = rows[cells.groups[rows] >= 0]
    order = rows[np.argsort(-(cells.counts.reps * exact * (1 - exact))[rows], kind="stable")]
    rows = order[np.unique(cells.groups[order], return_index=True)[1]]
    if rows.size < 2:
        return None
    excess = np.average((cells.observed - exact)[rows], weights=cells.counts.reps[rows])
    return Pool(rows, float(excess), pooled_pvalue(cells.counts.of(rows), exact[rows]))


@dataclass(frozen=True, repr=False, eq=False)
class RateCheck(Check):
    """Simulated rates against the exact ones.

    Attributes
    ----------
    false_alarm : float
        The most that the chance of failing correct code can be, over the whole table.
    exact, p_values : arrays
        Each cell's exact rate, and the exact binomial test of its count.
    cell_alpha : float
        A cell fails at this p-value or below.
    pooled : dict
        For each method whose cells were pooled, the mean `excess` of its rates and its `p_value`.
    """

    false_alarm: float
    exact: Floats
    p_values: Floats
    cell_alpha: float
    pooled: dict[str, Pool]
    _cells: Cells

    @property
    def failing(self) -> Bools:
        """Whether each cell fails."""
        return self.p_values <= self.cell_alpha

    def _margins(self, rows: Any) -> Floats:
        """The least error that fails each cell in whichever direction it lies."""
        least, most, reps = self._cells.counts.of(rows)
        exact = self.exact[rows]
        low, high = passing_counts(reps, exact, self.cell_alpha)
        below = np.minimum(exact - (low - 1 - (most - least) / 2) / reps, exact)
        above = np.minimum((high + 1 + (most - least) / 2) / reps - exact, 1 - exact)
        return np.asarray(np.maximum(below, above))

    @cached_property
    def _typical_and_largest_margin(self) -> list[float]:
        reps = self._cells.counts.reps
        order = np.argsort(np.sqrt(self.exact * (1 - self.exact) / reps) + 1 / reps)
        margins = self._margins(np.r_[order[order.size // 2], order[-200:]])
        return [float(margins[0]), float(margins.max())]

    @property
    def detectable(self) -> float:
        """The smallest error in a simulated rate that would have failed the noisiest cell."""
        return self._typical_and_largest_margin[1]

    def _rows(self, rows: Any) -> dict[str, Any]:
        cells = self._cells
        return cells.columns(rows) | {
            "reps": cells.counts.reps[rows],
            "simulated": cells.observed[rows],
            "exact": self.exact[rows],
            "p_value": self.p_values[rows],
        }

    @cached_property
    def table(self) -> Table:
        """One row for each cell, with the smallest error that it could have shown."""
        every = slice(None)
        return Table(self._rows(every) | {"detectable": self._margins(every), "ok": ~self.failing})

    @property
    def worst(self) -> Table:
        """The cells that agree least."""
        order = _worst_first(self.p_values, self._cells.observed - self.exact)
        return Table(self._rows(order[:_SHOWN_CELLS]))

    def _beside(self) -> dict[str, Any]:
        return {"exact_rate": self.exact, "p_value": self.p_values, "agrees": ~self.failing}

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each cell's error, as the z-score of its p-value, against its exact rate."""
        ax = axes(ax)
        z = -special.ndtri(np.maximum(self.p_values, 1e-300) / 2)
        z *= np.sign(self._cells.observed - self.exact)
        series = {
            name: (self.exact[rows], z[rows])
            for name, rows in self._cells.conditions.methods.items()
        }
        charts.residuals(ax, series, -special.ndtri(self.cell_alpha / 2), "Exact rate")
        return ax

    def method_line(self, method: str) -> str:
        """How one method's cells fared."""
        rows = self._cells.conditions.methods[method]
        line = f"{np.count_nonzero(self.failing[rows]):,} of {rows.size:,} cells fail"
        if pool := self.pooled.get(method):
            line += f"; {pool.rows.size:,} pooled are off by {pool.excess:+.2g}"
            relation = "=" if pool.p_value > LEAST_POOLED_P else "≤"
            line += f" on average (p {relation} {pool.p_value:.2g})"
        return f"{'DISAGREES' if method in self.diagnosis else 'agrees'}: {line}"

    @property
    def limits(self) -> dict[str, str]:
        """What the verdict can and cannot show."""
        typical, largest = self._typical_and_largest_margin
        return {
            "false alarm": f"at most {self.false_alarm:g} over all {self.exact.size:,} cells",
            "could show": f"an error of {typical:.2g} in a typical cell, {largest:.2g} in the"
            " noisiest; a smaller one can pass",
        }

    def _summary(self) -> Summary:
        facts: dict[str, object] = {m: self.method_line(m) for m in self._cells.conditions.methods}
        facts |= {"likely mistake": self._suspect_lines(), **self.limits}
        facts |= {"assumed": self.assumed, "worst cells": ""}
        verdict = "agree" if self.ok else "DISAGREE"
        return self._report(
            f"The simulated rates {verdict} with the exact rates", facts, self.worst
        )


def _worst_first(p_values: Floats, errors: Floats) -> Ints:
    return np.lexsort((-np.abs(errors), p_values))


def checked_false_alarm(false_alarm: Any) -> float:
    return float(checks.number("false_alarm", false_alarm, 1e-200, 1))


def judge(
    cells: Cells,
    exact: Floats,
    rates_of: RatesOf,
    false_alarm: float,
    assumed: list[str],
    source: Source | None = None,
) -> RateCheck:
    """Bonferroni's bound holds however the cells depend on each other. Pools get half of it."""
    pools = {name: _pool(cells, rows, exact) for name, rows in cells.conditions.methods.items()}
    pooled = {name: pool for name, pool in pools.items() if pool}
    share = false_alarm / 2 if pooled else false_alarm
    alphas = share / exact.size, share / max(len(pooled), 1)
    p_values = cell_pvalues(cells.counts, exact)
    diagnosis = {}
    for name, rows in cells.conditions.methods.items():
        pool = pooled.get(name)
        if p_values[rows].min() <= alphas[0] or (pool and pool.p_value <= alphas[1]):
            order = _worst_first(p_values[rows], cells.observed[rows] - exact[rows])
            diagnosis[name] = suspects_of_counts(
                cells.conditions,
                cells.counts,
                rows[order],
                pool.rows if pool else None,
                rates_of,
                alphas,
            )
    return RateCheck(
        diagnosis, assumed, source, false_alarm, exact, p_values, alphas[0], pooled, cells
    )
