"""Two arms under a schedule of looks."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np

from exactroc.core import limits
from exactroc.core.decision import Region
from exactroc.core.looks import Looks
from exactroc.engine import zones
from exactroc.engine.looks import Survivors, ending_regions, follow
from exactroc.numerics.arrays import Floats
from exactroc.twoarm.engine.enumeration import NEGLIGIBLE, EnumeratedLayout
from exactroc.twoarm.engine.lattice import Arms, integers, within
from exactroc.twoarm.engine.layout import EdgeLayout, Layout
from exactroc.twoarm.engine.study import Study, Weighed, omitted
from exactroc.twoarm.engine.tiles import (
    TILE,
    Place,
    SplitOfSuccesses,
    Tiles,
    carry,
    check_work,
    counts_of,
    diagonals_of_tiles,
    null_band,
    refuse_work,
    tiles_of,
    whole_tiles,
)
from exactroc.twoarm.engine.truth import Batch, Common

_OMITTED = 1e-12  # for each edge of the window, over all looks

# The most that each table of a rectangle can weigh at a look: chance(look, rows, columns).
Chance: TypeAlias = Callable[[int, range, range], Floats]


class Stopped(NamedTuple):
    """The share of the paths to each table of a rectangle that end there, in one zone."""

    look: int
    rows: range
    columns: range
    zone: int
    share: Floats


@dataclass
class _SurvivingPaths(Survivors[Stopped]):
    layouts: Sequence[Layout]
    windows: Sequence[set[Place]]
    chance: Chance | None

    def __post_init__(self) -> None:
        self.tiles: Tiles = {(0, 0): np.ones((1, 1))}
        self.arms = Arms(0, 0)

    def advance(self, look: int) -> bool:
        layout = self.layouts[look]
        if self.tiles:
            self.tiles = carry(self.tiles, self.arms, layout.arms, self.windows[look])
        self.arms = layout.arms
        if self.tiles and isinstance(layout, EdgeLayout):  # one search for all the tiles
            layout.edges(diagonals_of_tiles(self.tiles, layout.arms))
        return bool(self.tiles)

    def stop(self, look: int, regions: frozenset[Region]) -> Iterator[Stopped]:
        layout, arrived, self.tiles = self.layouts[look], self.tiles, {}
        for (row, column), share in arrived.items():
            counts, wanted = (counts_of(row, self.arms.n1), counts_of(column, self.arms.n2)), None
            if self.chance and isinstance(layout, EnumeratedLayout):
                wanted = share * self.chance(look, *counts) > NEGLIGIBLE
                share = share * wanted
            zone = layout.zones(*counts, wanted)
            least, most = zone.min(), zone.max()
            for each in range(least, most + 1):
                if zones.REGIONS[each] in regions:
                    if least == most:
                        yield Stopped(look, *counts, each, share)
                        break
                    if (here := zone == each).any():
                        yield Stopped(look, *counts, each, ended := share * here)
                        share = share - ended
            else:
                if share.max() > 1e-30:
                    self.tiles[row, column] = share


@dataclass
class _Rectangles:
    """At each look, the counts that carry probability under some truths, in whole tiles."""

    batch: Batch
    sizes: list[Arms]
    counts: list[tuple[range, range]]
    log_tail: float
    _latest: tuple[int, tuple[Floats, Floats]] | None = None

    def _without_corners(self, counts: tuple[range, range], arms: Arms) -> set[Place]:
        """Both arms are seldom far out at once: the two tails of a corner multiply."""
        inner_rows, inner_columns = map(tiles_of, self.batch.windows(arms, self.log_tail / 2))
        places = product(*map(tiles_of, counts))
        return {
            (row, column) for row, column in places if row in inner_rows or column in inner_columns
        }

    @cached_property
    def windows(self) -> list[set[Place]]:
        return list(map(self._without_corners, self.counts, self.sizes))

    @property
    def omitted(self) -> float:
        """A bound on the probability of the tables left out."""
        bound = 0.0
        for counts, arms, window in zip(self.counts, self.sizes, self.windows, strict=True):
            bound += omitted(counts, arms, self.log_tail)
            if len(window) < math.prod(len(tiles_of(each)) for each in counts):
                bound += 4 * math.exp(self.log_tail)
        return bound

    def pmfs(self, look: int, rows: range, columns: range) -> tuple[Floats, Floats]:
        if self._latest is None or self._latest[0] != look:
            self._latest = look, self.batch.pmfs(self.counts[look], self.sizes[look])
        (first, second), (all_rows, all_columns) = self._latest[1], self.counts[look]
        return first[:, within(rows, all_rows)], second[:, within(columns, all_columns)]

    def chance(self, look: int, rows: range, columns: range) -> Floats:
        first, second = self.pmfs(look, rows, columns)
        return np.outer(first.max(axis=0), second.max(axis=0))


class SequentialStudy(Study):
    def __init__(self, layouts: Sequence[Layout], looks: Looks) -> None:
        super().__init__(layouts, ending_regions(looks))
        self.looks, self.log_tail = looks, math.log(_OMITTED / len(looks))

    def walk(
        self, windows: Sequence[set[Place]], chance: Chance | None = None
    ) -> Iterator[Stopped]:
        """Where paths end, among these tiles at each look.

        Given `chance`, a rule that is enumerated is asked only about the tables that matter.
        """
        check_work(self.looks, [layout.arms for layout in self.layouts], windows)
        for layout, window in zip(self.layouts, windows, strict=True):
            layout.check_reach(diagonals_of_tiles(window, layout.arms))
        return follow(_SurvivingPaths(self.layouts, windows, chance), self.looks)

    def _tiled(self, batch: Batch) -> _Rectangles:
        sizes = [layout.arms for layout in self.layouts]
        rectangles = [
            (whole_tiles(rows, arms.n1), whole_tiles(columns, arms.n2))
            for (rows, columns), arms in zip(self.windows(batch), sizes, strict=True)
        ]
        tiled = [(tiles_of(rows), tiles_of(columns)) for rows, columns in rectangles]
        counts = [len(rows) * len(columns) for rows, columns in tiled]
        if max(counts) > limits.MAX_TILES or sum(counts) > limits.MAX_TILE_PRODUCTS:
            refuse_work(self.looks)

        return _Rectangles(batch, sizes, rectangles, self.log_tail)

    def stopped_under(self, batch: Batch) -> Iterator[Stopped]:
        """Where paths end, among the tables that carry probability under these truths."""
        rectangles = self._tiled(batch)
        return self.walk(rectangles.windows, rectangles.chance)

    def weigh(self, batch: Batch) -> Weighed:
        rectangles = self._tiled(batch)
        mass = np.zeros((zones.COUNT, batch.places.size, len(self.layouts)))
        for look, rows, columns, zone, share in self.walk(rectangles.windows, rectangles.chance):
            first, second = rectangles.pmfs(look, rows, columns)
            mass[zone, :, look] += np.vecdot(first @ share, second)
        return mass, rectangles.omitted

    def null_bands(self, totals: Sequence[range]) -> list[set[Place]]:
        """For each look, the tiles that carry probability under some common proportion."""
        bands: list[set[Place]] = []

        def one_by_one() -> Iterator[set[Place]]:
            for layout, span in zip(self.layouts, totals, strict=True):
                layout.check_reach(span)
                bands.append(null_band(layout.arms, integers(span), self.log_tail))
                yield bands[-1]

        check_work(self.looks, [layout.arms for layout in self.layouts], one_by_one())
        self.check_asked(
            min(len(band) * TILE**2, layout.arms.tables)
            for band, layout in zip(bands, self.layouts, strict=True)
        )
        return bands

    def mass_by_total(self, totals: Sequence[range], chosen: set[int]) -> list[Floats]:
        """For each look, P(the study ends there in each chosen zone | y1 + y2) under H0."""
        splits = [
            SplitOfSuccesses(*each.arms, span)
            for each, span in zip(self.layouts, totals, strict=True)
        ]

        def chance(look: int, rows: range, columns: range) -> Floats:
            return splits[look].by_counts(rows, columns)

        masses = [np.zeros((zones.COUNT, layout.arms.total + 1)) for layout in self.layouts]
        for look, rows, columns, zone, share in self.walk(self.null_bands(totals), chance):
            if zone in chosen:
                # Padding each row by its length shears the diagonals into columns.
                sheared = np.zeros((len(rows), len(rows) + len(columns)))
                sheared[:, : len(columns)] = share * chance(look, rows, columns)
                sums = sheared.ravel()[: -len(rows)].reshape(len(rows), -1).sum(axis=0)
                masses[look][zone, rows.start + columns.start :][: sums.size] += sums
        return masses

    def weigh_common(self, truth: Common) -> Weighed:
        sizes = [layout.arms.total for layout in self.layouts]
        totals = [truth.count.window(n, self.log_tail) for n in sizes]
        masses = self.mass_by_total(totals, set(range(zones.COUNT)))
        by_look = [
            mass[:, span.start : span.stop] @ truth.count.pmf(span, n).T
            for mass, span, n in zip(masses, totals, sizes, strict=True)
        ]
        return np.stack(by_look, axis=-1), 4 * _OMITTED
