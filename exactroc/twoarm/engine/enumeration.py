"""The plain sums of `exactroc.engine.enumeration`, over the tables that carry probability."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from exactroc.core import limits
from exactroc.core.progress import tracked
from exactroc.core.protocols import ThresholdRange
from exactroc.core.rule import Rule
from exactroc.core.statistic import TestStatistic
from exactroc.engine import zones
from exactroc.engine.enumeration import sum_by_zone, threshold_range, zone_of_each
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.numerics.decimals import as_decimal_fraction
from exactroc.numerics.hypergeometric import log_pmf
from exactroc.twoarm.engine.lattice import Arms, hypergeometric_reach, integers, runs
from exactroc.twoarm.engine.layout import Layout
from exactroc.twoarm.engine.statistic import TableStatistic

# A rule is not asked about a table that is less likely than this: all of them hold under 1e-13.
NEGLIGIBLE = 1e-22
_TABLES_AT_ONCE = 1 << 15


def check_tables_asked(count: int, one_at_a_time: bool) -> None:
    """Refuse to ask a rule about too many tables."""
    most = limits.MAX_TABLES_ONE_BY_ONE if one_at_a_time else limits.MAX_TABLES_VECTORIZED
    if count > most:
        advice = "; write your function for arrays, and pass vectorized=True" * one_at_a_time
        raise ValueError(
            f"n must be small enough for the rule to be asked about at most {most:,} tables, but"
            f" this needs {count:,}{advice}"
        )


def row_blocks(rows: range, width: int) -> Iterator[range]:
    """The rows of a rectangle, a few at a time, so that its arrays stay in the cache."""
    step = max(_TABLES_AT_ONCE // max(width, 1), 1)
    return (rows[start : start + step] for start in range(0, len(rows), step))


class EnumeratedLayout(Layout):
    """The zones of a rule of which nothing is known but its decisions."""

    def __init__(self, rule: Rule, arms: Arms, table_limits: limits.TableLimits) -> None:
        self.rule, self.arms, self.limits = rule, arms, table_limits
        self._null_gap = int(as_decimal_fraction(rule.null or 0) * arms.n1 * arms.n2 // 1)

    def zones_of(self, y1: Ints, y2: Ints) -> Ints:
        n1, n2 = self.arms
        if isinstance(statistic := getattr(self.rule, "statistic", None), TableStatistic):
            return zone_of_each(self.rule, (y1, y2), n1, above_null=statistic.is_upper(y1, y2))
        return zone_of_each(self.rule, (y1, y2), n1, above_null=y1 * n2 - y2 * n1 > self._null_gap)

    def zones(self, rows: range, columns: range, wanted: Bools | None = None) -> Ints:
        check_tables_asked(len(rows) * len(columns), self.rule.one_at_a_time)
        zone = np.full((len(rows), len(columns)), zones.UNDECIDED, dtype=np.int8)
        wanted = np.ones(zone.shape, dtype=bool) if wanted is None else wanted
        for block in row_blocks(range(len(rows)), len(columns)):
            here = slice(block.start, block.stop)
            row, column = np.nonzero(wanted[here])
            zone[here][wanted[here]] = self.zones_of(
                row + rows[block.start], column + columns.start
            )
        return zone  # type: ignore[return-value]

    def _diagonals(
        self, totals: Ints, first: Ints, stop: Ints
    ) -> Iterator[tuple[Ints, Ints, Ints]]:
        """The tables from `first` up to `stop` on each diagonal: its index, y1 and the zone."""
        check_tables_asked(int((stop - first).sum()), self.rule.one_at_a_time)
        blocks = list(row_blocks(range(len(totals)), int((stop - first).max())))
        for block in tracked(blocks, "Evaluating the tables"):
            index, y1 = runs(first[block], stop[block])
            index += block.start
            yield index, y1, self.zones_of(y1, totals[index] - y1)

    def runs(self, chosen: Sequence[bool], totals: range) -> tuple[Ints, Ints]:
        diagonals, ends = [], []
        for index, y1, zone in self._diagonals(integers(totals), *self.arms.ends(integers(totals))):
            inside, same = np.asarray(chosen)[zone], index[1:] == index[:-1]
            joined = inside[1:] & inside[:-1] & same
            first, last = inside & ~np.r_[False, joined], inside & ~np.r_[joined, False]
            diagonals.append(np.repeat(index[first], 2))
            ends.append(np.column_stack([y1[first], y1[last] + 1]).ravel())
        table = intervals.padded(np.concatenate(diagonals), np.concatenate(ends), len(totals), 0)
        return table.T[::2].astype(np.int64), table.T[1::2].astype(np.int64)

    def mass(self, rows: range, columns: range, first: Floats, second: Floats) -> Floats:
        mass = np.zeros((zones.COUNT, len(first)))
        likeliest = first.max(axis=0), second.max(axis=0)
        for block in row_blocks(range(len(rows)), len(columns) * min(len(first), 8)):
            row, column = np.nonzero(np.outer(likeliest[0][block], likeliest[1]) > NEGLIGIBLE)
            row += block.start
            zone = self.zones_of(row + rows.start, column + columns.start)
            mass += sum_by_zone(zone, first[:, row] * second[:, column])
        return mass

    def mass_by_total(self, totals: range) -> Floats:
        every, mass = integers(totals), np.zeros((zones.COUNT, len(totals)))
        least, most = hypergeometric_reach(every, *self.arms, float(np.log(NEGLIGIBLE)))
        for index, y1, zone in self._diagonals(every, least, most + 1):
            np.add.at(mass, (zone, index), np.exp(log_pmf(y1, every[index] - y1, *self.arms)))
        return mass


def enumerated_range(layout: Layout, statistic: TestStatistic) -> ThresholdRange:
    """A statistic's extremes over the kept and over the rejected tables, from all of them."""
    n1, n2 = layout.arms

    def in_block(rows: range) -> ThresholdRange:
        y1, y2 = np.indices((len(rows), n2 + 1)).reshape(2, -1)
        strength = statistic.value((y1 + rows.start, y2), n1)
        return threshold_range(strength, layout.zones(rows, range(n2 + 1)).ravel())

    layout.check_reach(layout.arms.totals)
    return reduce(ThresholdRange.__and__, map(in_block, row_blocks(range(n1 + 1), n2 + 1)))
