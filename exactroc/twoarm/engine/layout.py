"""A rule's regions at one pair of sizes, and their probabilities.

A rate is Σ P(y1) P(y2) over a region. Each row of equal y2 enters or leaves the region only where
it crosses an edge, so the sum takes one tail of arm 1 for each step of that edge, and no more.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from exactroc.core import checks
from exactroc.core.limits import TableLimits
from exactroc.core.protocols import ThresholdRange
from exactroc.engine.thresholds import ThresholdRule
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.numerics.hypergeometric import log_odds_below, log_sides
from exactroc.twoarm.engine.edges import find_edges
from exactroc.twoarm.engine.lattice import Arms, integers, runs
from exactroc.twoarm.engine.statistic import TableStatistic


def between(below: Floats, above: Floats) -> Floats:
    """The mass of each zone, from that on both sides of the four edges, along the first axis."""
    # Subtract on the side where the tails are small.
    inner = np.where(below[1:] < above[:-1], below[1:] - below[:-1], above[:-1] - above[1:])
    return np.asarray(np.clip(np.concatenate([below[:1], inner, above[-1:]]), 0, 1))


class Layout(ABC):
    """Which zone each table lies in, at one pair of sizes. Only what is asked for is worked out."""

    arms: Arms
    limits: TableLimits

    def check_reach(self, totals: range) -> None:  # noqa: B027
        """Refuse too many diagonals."""

    @abstractmethod
    def zones(self, rows: range, columns: range, wanted: Bools | None = None) -> Ints:
        """The zone of each table in a rectangle. It may be wrong where it is not `wanted`."""

    def every_zone(self) -> Ints:
        return self.zones(range(self.arms.n1 + 1), range(self.arms.n2 + 1))

    @abstractmethod
    def runs(self, chosen: Sequence[bool], totals: range) -> tuple[Ints, Ints]:
        """The starts and stops in y1 of the chosen zones' runs, with a column for each total."""

    @abstractmethod
    def mass(self, rows: range, columns: range, first: Floats, second: Floats) -> Floats:
        """The mass of each zone in a rectangle, for each row of the two arms' probabilities."""

    @abstractmethod
    def mass_by_total(self, totals: range) -> Floats:
        """P(each zone | y1 + y2) under any common proportion."""


class EdgeLayout(Layout):
    """The shortcut for a monotone statistic: the zones from their edges."""

    def __init__(self, rule: ThresholdRule, arms: Arms, limits: TableLimits) -> None:
        self.rule, self.arms, self.limits = rule, arms, limits
        self._known: tuple[range, Ints] = range(0), np.zeros((6, 0), dtype=np.int64)

    def check_reach(self, totals: range) -> None:
        check_diagonals(totals, self.arms, self.limits)

    def edges(self, totals: range | None = None) -> Ints:
        """See `find_edges`. By default for every diagonal."""
        totals = totals or self.arms.totals
        span, edges = self._known
        if totals.start not in span or totals[-1] not in span:
            self.check_reach(totals)
            span, edges = totals, find_edges(self.rule, self.arms, totals)
            self._known = span, edges
        return edges[:, totals.start - span.start : totals.stop - span.start]

    def runs(self, chosen: Sequence[bool], totals: range) -> tuple[Ints, Ints]:
        edges = self.edges(totals)
        return edges[:-1][chosen], edges[1:][chosen]

    def zones(self, rows: range, columns: range, wanted: Bools | None = None) -> Ints:
        edges = self.edges(diagonals_of(rows, columns))[1:5] - rows.start
        # Only an edge that crosses the rectangle need be compared with each table.
        diagonal = np.arange(edges.shape[1])
        before = (edges <= np.maximum(diagonal - len(columns) + 1, 0)).all(axis=1)
        after = (edges > np.minimum(diagonal, len(rows) - 1)).all(axis=1)
        zone = np.full((len(rows), len(columns)), before.sum(), dtype=np.int8)
        y1 = np.arange(len(rows), dtype=np.int32)[:, None]
        for edge in sliding_window_view(edges[~before & ~after].astype(np.int32), len(columns), 1):
            zone += y1 >= edge
        return np.asarray(zone)

    def mass(self, rows: range, columns: range, first: Floats, second: Floats) -> Floats:
        span = diagonals_of(rows, columns)
        totals, zero = np.arange(span.start, span.stop + 1), np.zeros((len(first), 1))
        # Tables past an edge are those with y2 below its `height`, which climbs across the columns.
        heights = np.clip(totals[:-1] + 1 - self.edges(span)[1:5], columns.start, columns.stop)
        before = np.hstack([zero, np.cumsum(first, axis=1)])
        onward = np.hstack([np.cumsum(first[:, ::-1], axis=1)[:, ::-1], zero])
        below, above = np.empty((2, 4, len(first)))
        for edge, height in enumerate(heights):
            old, new = np.r_[columns.start, height], np.r_[height, columns.stop]
            step, y2 = runs(np.minimum(old, new), np.maximum(old, new))
            y1 = np.clip(totals[step] - y2 - rows.start, 0, len(rows))
            weight = second[:, y2 - columns.start] * np.sign(new - old)[step]
            below[edge], above[edge] = (
                np.vecdot(before[:, y1], weight),
                np.vecdot(onward[:, y1], weight),
            )
        return between(below, above)

    def mass_by_total(self, totals: range) -> Floats:
        edges = self.edges(totals)[1:5].ravel()
        odds = log_odds_below(edges, np.tile(integers(totals), 4), *self.arms).reshape(4, -1)
        return between(*np.exp(log_sides(odds)))

    def threshold_ranges(self, statistic: TableStatistic) -> tuple[ThresholdRange, ThresholdRange]:
        """A monotone statistic has its extremes at the edges."""
        first, lower, _, _, upper, stop = self.edges()
        # Kept and rejected below, then kept and rejected above. Scored together, they share work.
        y1 = np.array([lower, lower - 1, upper - 1, upper])
        kind, totals = np.nonzero((y1 >= first) & (y1 < stop))
        y1, y2 = y1[kind, totals], totals - y1[kind, totals]
        score, _, upward = statistic.scores(y1, y2)
        own, ends = upward == (kind >= 2), []
        for each, rejected in enumerate([False, True, False, True]):
            (rows,) = np.nonzero((kind == each) & own)
            if rejected and not own[kind == each].all():
                ends.append(-np.inf)
            elif not rows.size:
                ends.append(np.inf if rejected else -np.inf)
            else:
                i = rows[[(np.argmin if rejected else np.argmax)(score[rows])]]
                ends.append(float(statistic.strength(y1[i], y2[i], score[i])[0]))
        return ThresholdRange(*ends[:2]), ThresholdRange(*ends[2:])


def diagonals_of(rows: range, columns: range) -> range:
    return range(rows.start + columns.start, rows.stop + columns.stop - 1)


def check_diagonals(totals: range, arms: Arms, limits: TableLimits) -> None:
    if len(totals) > limits.diagonals:
        allowed = f"small enough for this test to need at most {limits.diagonals:,} totals y1 + y2"
        raise ValueError(checks.complaint("n", arms.n1, allowed))
