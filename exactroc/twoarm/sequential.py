"""Looks: the surviving share of paths, carried across a window of the lattice.

Given the counts at a look, each arm's count at the look before is hypergeometric, whatever theta
is. So the share h of the paths to a table that have not stopped is free of theta, and moves on by
one convolution along each axis: h′ = H1 h H2ᵀ. A rate is then Σ h P(y1) P(y2) over a region.

h is kept in square tiles, and only in those that carry probability and have not wholly stopped.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from exactroc.core import checks
from exactroc.core.looks import Looks
from exactroc.numerics import bernstein
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import Proportion
from exactroc.numerics.windows import reach
from exactroc.twoarm.lattice import Arms, integers
from exactroc.twoarm.layout import Layout, diagonals_of
from exactroc.twoarm.regions import Study, StudyRegions, Weighed, omitted
from exactroc.twoarm.rule import ZONES
from exactroc.twoarm.truth import Batch, Common

if TYPE_CHECKING:
    from exactroc.twoarm.base import TwoArmTest

Place: TypeAlias = tuple[int, int]
Tiles: TypeAlias = dict[Place, Floats]

_TILE = 96
_OMITTED = 1e-12  # for each edge of the window, over all looks
_LOG_UNLIKELY_STEP = math.log(1e-16)
_MOST_TILES = 120_000  # over all looks; each takes a fraction of a millisecond
_MOST_LOOKS = 2000


def _counts(tile: int, n: int) -> range:
    return range(tile * _TILE, min((tile + 1) * _TILE, n + 1))


def _tiles_of(counts: range) -> range:
    return range(counts.start // _TILE, counts[-1] // _TILE + 1)


def _whole_tiles(counts: range, n: int) -> range:
    tiles = _tiles_of(counts)
    return range(tiles.start * _TILE, _counts(tiles[-1], n).stop)


def _hypergeometric_reach(totals: Ints, n1: int, n2: int, log_tail: float) -> tuple[Ints, Ints]:
    """The least and greatest y1 that carry probability, given each total."""
    n = n1 + n2
    spread = reach(totals * (n - totals) * (n1 * n2 / (n * n * max(n - 1, 1))), log_tail)
    least, most = (
        np.asarray(totals * (n1 / n) + side * spread, dtype=np.int64) for side in (-1, 1)
    )
    first, stop = Arms(n1, n2).ends(totals)
    return np.maximum(least, first), np.minimum(most + 1, stop - 1)


class _Split:
    """P(y of the successes came in the first n1 trials | y + z in all n1 + n2), in blocks.

    It is P(y) P(z) / P(y + z) at any proportion; one near the data keeps the three logs small.
    """

    def __init__(self, n1: int, n2: int, totals: range) -> None:
        share = (totals.start + totals.stop) / (2 * (n1 + n2 + 1))
        self.sizes, self.theta = (n1, n2, n1 + n2), Proportion(share, 1 - share)
        self._stretch = cache(self._long_stretch)

    def _long_stretch(self, part: int, index: int) -> Floats:
        y, n = np.arange(1024 * index, 1024 * (index + 2)), self.sizes[part]
        return np.where((y >= 0) & (y <= n), log_binomial_pmf(y.clip(0, n), n, self.theta), -np.inf)

    def logs(self, part: int, counts: range) -> Floats:
        index, start = divmod(counts.start, 1024)
        return self._stretch(part, index)[start : start + len(counts)]

    def by_total(self, totals: range, y: range) -> Floats:
        z = self.logs(1, range(totals.start - y[-1], totals.stop - y.start))
        logs = sliding_window_view(z, len(y))[:, ::-1] + self.logs(0, y)
        return _flushed(logs - self.logs(2, totals)[:, None])

    def by_counts(self, y: range, z: range) -> Floats:
        both = sliding_window_view(self.logs(2, diagonals_of(y, z)), len(z))
        return _flushed(self.logs(0, y)[:, None] + self.logs(1, z) - both)


def _flushed(logs: Floats) -> Floats:
    """exp, without the numbers so small that their products would be subnormal, and slow."""
    return np.asarray(np.exp(np.maximum(logs, -100)) * (logs > -100))


def _convolved(tiles: Tiles, before: int, after: int, wanted: dict[int, set[int]]) -> Tiles:
    """Take the first axis from one size to the next, and transpose. `wanted` maps rows to columns."""
    rows: dict[int, dict[int, Floats]] = {}
    for (row, column), tile in tiles.items():
        rows.setdefault(row, {})[column] = tile
    result: Tiles = {}
    split = _Split(
        before, after - before, range(min(wanted) * _TILE, _counts(max(wanted), after).stop)
    )
    for row, columns in wanted.items():
        counts = _counts(row, after)
        least, most = _hypergeometric_reach(
            integers(counts), before, after - before, _LOG_UNLIKELY_STEP
        )
        for source in _tiles_of(range(least.min(), most.max() + 1)):
            if shared := sorted(columns & rows.get(source, {}).keys()):
                block = split.by_total(counts, _counts(source, before))
                for column in shared:
                    part = rows[source][column].T @ block.T
                    result[column, row] = (
                        part + result[column, row] if (column, row) in result else part
                    )
    return result


class SequentialStudy(Study):
    def __init__(self, test: TwoArmTest, looks: Looks) -> None:
        if len(looks) > (most := int(_MOST_LOOKS / max(test._limits.pace / 4, 1))):
            raise ValueError(checks.complaint("n", looks, f"at most {most:,} looks for {test}"))
        early = [looks.stops_in(region) for region in ZONES]
        stops = [early] * (len(looks) - 1) + [[True] * len(ZONES)]
        super().__init__([Layout(test, n) for n in looks], stops)
        self.looks, self.log_tail = looks, math.log(_OMITTED / len(looks))

    def _check_work(self, tiles: int) -> None:
        if tiles > _MOST_TILES:
            allowed = (
                f"a schedule on which at most {_MOST_TILES * _TILE**2:.2g} tables carry probability"
                " (try fewer looks, or narrower priors)"
            )
            raise ValueError(checks.complaint("n", self.looks, allowed))

    def _walk(self, windows: list[set[Place]]) -> Iterator[tuple[int, range, range, int, Floats]]:
        """Each look, rectangle and zone in which paths end, with their share at each table."""
        spans = []
        for layout, window in zip(self.layouts, windows, strict=True):
            sums = [row + column for row, column in window]
            spans.append(
                range(min(sums) * _TILE, min((max(sums) + 2) * _TILE - 1, layout.arms.total + 1))
            )
            layout.check_reach(spans[-1])
        tiles, before = {(0, 0): np.ones((1, 1))}, Arms(0, 0)
        for look, (layout, window) in enumerate(zip(self.layouts, windows, strict=True)):
            (n1, n2), stops = layout.arms, self.stops[look]
            columns = {column for _, column in tiles}
            tiles = _convolved(tiles, before.n1, n1, {row: columns for row, _ in window})
            wanted: dict[int, set[int]] = {}
            for row, column in window:
                wanted.setdefault(column, set()).add(row)
            arrived, tiles, before = _convolved(tiles, before.n2, n2, wanted), {}, layout.arms
            layout.edges(spans[look])
            for (row, column), share in arrived.items():
                counts = _counts(row, n1), _counts(column, n2)
                zones = layout.zones(*counts)
                least, most = zones.min(), zones.max()
                for zone in range(least, most + 1):
                    if stops[zone]:
                        ended = share if least == most else share * (zones == zone)
                        yield look, *counts, zone, ended
                        share = share - ended
                if share.max() > 1e-30:
                    tiles[row, column] = share

    def weigh(self, batch: Batch) -> Weighed:
        ranges = [
            list(map(_whole_tiles, batch.windows(layout.arms, self.log_tail), layout.arms))
            for layout in self.layouts
        ]
        self._check_work(sum(math.prod(len(_tiles_of(r)) for r in pair) for pair in ranges))
        mass, current = np.zeros((len(ZONES), batch.places.size, len(ranges))), -1
        for look, rows, columns, zone, share in self._walk(
            [set(product(*map(_tiles_of, pair))) for pair in ranges]
        ):
            if look != current:
                current, arms, pair = look, self.layouts[look].arms, ranges[look]
                first, second = (
                    c.pmf(*each) for c, *each in zip(batch.counts, pair, arms, strict=True)
                )
            p1 = first[:, rows.start - pair[0].start :][:, : len(rows)]
            p2 = second[:, columns.start - pair[1].start :][:, : len(columns)]
            mass[zone, :, look] += np.vecdot(p1 @ share, p2)
        cuts = zip(ranges, self.layouts, strict=True)
        return mass, sum(omitted(pair, layout.arms, self.log_tail) for pair, layout in cuts)

    def _mass_by_total(self, totals: list[range], zones: set[int]) -> list[Floats]:
        """For each look, P(the study ends there in each zone | y1 + y2), for a common proportion."""
        windows, splits = [], []
        for layout, span in zip(self.layouts, totals, strict=True):
            layout.check_reach(span)
            some = integers(span)
            least, most = _hypergeometric_reach(some, *layout.arms, self.log_tail)
            corners = np.array([least, most, some - most, some - least]) // _TILE
            window: set[Place] = set()
            for top, bottom, left, right in corners.T[
                np.diff(corners, prepend=-1).any(axis=0)
            ].tolist():
                # The diagonals with these corners cross the tiles near one diagonal of tiles.
                window |= {
                    (row, column)
                    for row in range(top, bottom + 1)
                    for column in range(
                        max(top + right - row - 1, left), min(top + right - row + 1, right) + 1
                    )
                }
            windows.append(window)
            splits.append(_Split(*layout.arms, span))
            self._check_work(sum(map(len, windows)))
        masses = [np.zeros((len(ZONES), layout.arms.total + 1)) for layout in self.layouts]
        for look, rows, columns, zone, share in self._walk(windows):
            if zone in zones:
                # Padding each row by its length shears the diagonals into columns.
                sheared = np.zeros((len(rows), len(rows) + len(columns)))
                sheared[:, : len(columns)] = share * splits[look].by_counts(rows, columns)
                sums = sheared.ravel()[: -len(rows)].reshape(len(rows), -1).sum(axis=0)
                masses[look][zone, rows.start + columns.start :][: sums.size] += sums
        return masses

    def weigh_common(self, truth: Common) -> Weighed:
        sizes = [layout.arms.total for layout in self.layouts]
        totals = [truth.count.window(n, self.log_tail) for n in sizes]
        masses = self._mass_by_total(totals, set(range(len(ZONES))))
        by_look = [
            mass[:, span.start : span.stop] @ truth.count.pmf(span, n).T
            for mass, span, n in zip(masses, totals, sizes, strict=True)
        ]
        return np.stack(by_look, axis=-1), 4 * _OMITTED

    def size(self) -> float:
        masses = self._mass_by_total([layout.arms.totals for layout in self.layouts], {0, 4})
        return float(bernstein.maximum([(mass[0] + mass[4])[None] for mass in masses])[0])


def sequential_regions(test: TwoArmTest, looks: Looks) -> StudyRegions:
    return StudyRegions(test, [SequentialStudy(test, looks)], np.array(0))
