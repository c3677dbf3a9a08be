"""The edges of a monotone rule's five zones along each diagonal, found by search."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from exactroc.core.statistic import LOWER
from exactroc.engine import zones
from exactroc.engine.thresholds import Comparison, Threshold, ThresholdRule, by_statistic
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.numerics.search import first_passing
from exactroc.twoarm.engine.lattice import Arms, integers, runs
from exactroc.twoarm.engine.statistic import TableStatistic

_DIAGONALS_AT_ONCE = 1 << 15


def _is_past_edge(
    comparison: Comparison, which: Ints, totals: Ints, y1: Ints, rows: Ints
) -> tuple[Bools, Floats]:
    """Whether each table is in an upper tail, or out of a lower one; and a margin."""
    each, y2 = np.repeat(which[rows], y1.shape[1]), totals[rows, None] - y1
    beyond, margin = comparison.exceeded(each, (y1.ravel(), y2.ravel()), 0)
    upper = comparison.upper[each]
    return (beyond == upper).reshape(y1.shape), np.where(upper, margin, -margin).reshape(y1.shape)


def _search(statistic: TableStatistic, thresholds: Sequence[Threshold], span: range) -> Ints:
    """The first y1 past each threshold's edge, on each diagonal."""
    comparison, every_total = Comparison(statistic, thresholds), integers(span)
    starts = list(zip(comparison.levels.tolist(), (each.side for each in thresholds), strict=True))
    edges = np.empty((len(thresholds), len(span)), dtype=np.int64)
    # Each batch takes diagonals from both ends, so that mirrored tables meet in it.
    inward = np.argsort(np.abs(2 * every_total - span.start - span[-1]), kind="stable")
    for start in range(0, len(span), _DIAGONALS_AT_ONCE):
        totals = every_total[batch := inward[start : start + _DIAGONALS_AT_ONCE]]
        guess = np.concatenate([statistic.guess(totals, level, side) for level, side in starts])
        which, totals = np.repeat(np.arange(len(starts)), totals.size), np.tile(totals, len(starts))
        first, stop = statistic.arms.ends(totals)
        found = first_passing(
            partial(_is_past_edge, comparison, which, totals), first, stop - 1, guess
        )
        edges[:, batch] = found.reshape(len(starts), -1)
    return edges


def _are_mirrored(first: Threshold, second: Threshold) -> bool:
    """Whether one's tail is the other's with the arms swapped."""
    one, other = first.statistic, second.statistic
    if not (isinstance(one, TableStatistic) and isinstance(other, TableStatistic)):
        return False
    return first[2:] == second[2:] and first.side == -second.side and one.mirrors(other)


def find_edges(rule: ThresholdRule, arms: Arms, span: range) -> Ints:
    """Six rows: the first y1 of each zone on each diagonal, and then the end of the last."""
    totals, thresholds = integers(span), rule.reject + (rule.accept or ())
    first, stop = arms.ends(totals)
    edges = [first if each.side == LOWER else stop for each in thresholds]
    mirrored = [i for i in range(0, len(edges), 2) if _are_mirrored(*thresholds[i : i + 2])]
    sought = [None if i in mirrored else each.statistic for i, each in enumerate(thresholds)]
    for statistic, places in by_statistic(sought).items():
        assert isinstance(statistic, TableStatistic)
        found = _search(statistic, [thresholds[i] for i in places], span)
        for i, edge in zip(places, found, strict=True):
            edges[i] = edge
    for i in mirrored:
        edges[i] = np.minimum(totals + 1 - edges[i + 1], (totals + 1) // 2)
    lower, upper, *accepted = edges
    accepted = accepted or [lower, upper if rule.accepts_rest else lower]
    return np.array([first, lower, *zones.accepted_within((lower, upper), accepted), upper, stop])


def tables_between(inner: Ints, outer: Ints, first_total: int = 0) -> tuple[Ints, Ints]:
    """The tables that only the outer of two nested regions rejects, given the edges of both."""
    which, y1 = runs(np.r_[inner[1], outer[4]], np.r_[outer[1], inner[4]])
    return y1, first_total + which % inner.shape[1] - y1
