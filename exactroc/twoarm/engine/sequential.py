"""Looks: the surviving share of paths, carried across a window of the lattice.

Given the counts at a look, each arm's count at the look before is hypergeometric, whatever theta
is. So the share h of the paths to a table that have not stopped is free of theta, and moves on by
one convolution along each axis: h′ = H1 h H2ᵀ. A rate is then Σ h P(y1) P(y2) over a region.

h is kept in square tiles, and only in those that carry probability and have not wholly stopped.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby, product
from operator import itemgetter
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
from exactroc.twoarm.engine.edges import ZONES
from exactroc.twoarm.engine.lattice import Arms, integers
from exactroc.twoarm.engine.layout import Layout, diagonals_of
from exactroc.twoarm.engine.regions import Study, StudyRegions, Weighed, omitted
from exactroc.twoarm.engine.truth import Batch, Common

if TYPE_CHECKING:
    from exactroc.twoarm.base import TwoArmTest

Place: TypeAlias = tuple[int, int]
Tiles: TypeAlias = dict[Place, Floats]

_TILE = 96
_OMITTED = 1e-12  # for each edge of the window, over all looks
_LOG_UNLIKELY_STEP = math.log(1e-16)
_MOST_TILES = 12_000  # at one look, where they take a gigabyte
_MOST_PRODUCTS = 10**6  # of two tiles, over all looks: about half a minute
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


def _sources_of_a_tile(counts: range, before: int, after: int) -> int:
    """How many tiles of the look before can lead to one, along an axis."""
    widest = np.clip([after // 2], counts.start, counts[-1])
    least, most = _hypergeometric_reach(widest, before, after - before, _LOG_UNLIKELY_STEP)
    return int(most[0] - least[0]) // _TILE + 2


def _null_band(arms: Arms, totals: Ints, log_tail: float) -> set[Place]:
    """The tiles that carry probability on these diagonals, under any common proportion."""
    least, most = _hypergeometric_reach(totals, *arms, log_tail)
    corners = np.array([least, most, totals - most, totals - least]) // _TILE
    band: set[Place] = set()
    for top, bottom, left, right in corners.T[np.diff(corners, prepend=-1).any(axis=0)].tolist():
        # The diagonals with these corners cross only the tiles next to one diagonal of tiles.
        for row in range(top, bottom + 1):
            near = top + right - row
            band.update(product([row], range(max(near - 1, left), min(near + 1, right) + 1)))
    return band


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
    """Take the first axis to the next size, and transpose. `wanted` maps rows to columns."""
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
                    if (column, row) in result:
                        part += result[column, row]
                    result[column, row] = part
    return result


class SequentialStudy(Study):
    def __init__(self, test: TwoArmTest, looks: Looks) -> None:
        count, summed = (
            int(_MOST_LOOKS / max(test._limits.relative_cost / 4, 1)),
            test._limits.summed_n,
        )
        if len(looks) > count or sum(looks) > summed:
            allowed = f"at most {count:,} looks, with a sum up to {summed:,}, for {test}"
            raise ValueError(checks.complaint("n", looks, allowed))
        early = [looks.stops_in(region) for region in ZONES]
        stops = [early] * (len(looks) - 1) + [[True] * len(ZONES)]
        super().__init__([Layout(test, n) for n in looks], stops)
        self.looks, self.log_tail = looks, math.log(_OMITTED / len(looks))

    def _check_work(self, windows: Iterable[tuple[int, tuple[range, ...]]]) -> None:
        """Refuse too much, from each look's number of tiles and the counts that they cover."""
        products, before = 0, Arms(0, 0)
        for layout, (tiles, counts) in zip(self.layouts, windows, strict=True):
            products += tiles * sum(map(_sources_of_a_tile, counts, before, layout.arms))
            before = layout.arms
            if tiles > _MOST_TILES or products > _MOST_PRODUCTS:
                allowed = (
                    f"a schedule with at most {_MOST_TILES * _TILE**2:.2g} probable tables at a"
                    f" look, which takes at most {_MOST_PRODUCTS * _TILE**3:.1g} multiplications"
                    " (try fewer or smaller looks, or narrower priors)"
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
        rectangles, error = [], 0.0
        for layout in self.layouts:
            rows, columns = map(
                _whole_tiles, batch.windows(layout.arms, self.log_tail), layout.arms
            )
            rectangles.append((rows, columns))
            error += omitted((rows, columns), layout.arms, self.log_tail)
        tiled = [(_tiles_of(rows), _tiles_of(columns)) for rows, columns in rectangles]
        self._check_work(zip((len(r) * len(c) for r, c in tiled), rectangles, strict=True))
        mass = np.zeros((len(ZONES), batch.places.size, len(self.layouts)))
        endings = self._walk([set(product(rows, columns)) for rows, columns in tiled])
        for look, parts in groupby(endings, key=itemgetter(0)):
            all_rows, all_columns = rectangles[look]
            first, second = batch.pmfs(rectangles[look], self.layouts[look].arms)
            for _, rows, columns, zone, share in parts:
                p1 = first[:, rows.start - all_rows.start : rows.stop - all_rows.start]
                p2 = second[:, columns.start - all_columns.start : columns.stop - all_columns.start]
                mass[zone, :, look] += np.vecdot(p1 @ share, p2)
        return mass, error

    def _null_bands(self, totals: list[range]) -> list[set[Place]]:
        bands: list[set[Place]] = []

        def one_by_one() -> Iterator[tuple[int, tuple[range, ...]]]:
            for layout, span in zip(self.layouts, totals, strict=True):
                layout.check_reach(span)
                bands.append(_null_band(layout.arms, integers(span), self.log_tail))
                axes = np.array(list(bands[-1])).T * _TILE
                yield len(bands[-1]), tuple(range(v.min(), v.max() + 1) for v in axes)

        self._check_work(one_by_one())
        return bands

    def _mass_by_total(self, totals: list[range], zones: set[int]) -> list[Floats]:
        """For each look, P(the study ends there in each zone | y1 + y2) under H0."""
        windows = self._null_bands(totals)
        splits = [_Split(*each.arms, span) for each, span in zip(self.layouts, totals, strict=True)]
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

    def _is_even(self) -> bool:
        """Whether a common proportion and its complement give the same rejection rate."""
        widths = [np.diff(layout.edges(), axis=0) for layout in self.layouts]
        if all(np.array_equal(each, each[::-1, ::-1]) for each in widths):
            return True
        equal_arms = all(layout.arms.n1 == layout.arms.n2 for layout in self.layouts)
        return equal_arms and all(np.array_equal(each, each[:, ::-1]) for each in widths)

    def size(self) -> float:
        totals = [layout.arms.totals for layout in self.layouts]
        # Refuse too much work before finding any edge.
        self._null_bands(totals)
        if even := self._is_even():
            totals = [t[: len(t) // 2 + 2 + int(reach(len(t) / 4, self.log_tail))] for t in totals]
        rejected = [mass[0] + mass[-1] for mass in self._mass_by_total(totals, {0, len(ZONES) - 1})]
        if even:  # the upper half, which was left short, mirrors the lower
            rejected = [np.maximum(each, each[::-1]) for each in rejected]
        return float(bernstein.maximum([each[None] for each in rejected])[0])


def sequential_regions(test: TwoArmTest, looks: Looks) -> StudyRegions:
    return StudyRegions(test, [SequentialStudy(test, looks)], np.array(0))
