"""The surviving share of paths, carried across a window of the lattice.

Given the counts at a look, each arm's count at the look before is hypergeometric, whatever theta
is. So the share h of the paths to a table that have not stopped is free of theta, and moves on by
one convolution along each axis: h′ = H1 h H2ᵀ. A rate is then Σ h P(y1) P(y2) over a region.

h is kept in square tiles, and only in those that carry probability and have not wholly stopped.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import product
from typing import NoReturn, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from exactroc.core import checks, limits
from exactroc.core.looks import Looks
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import Proportion
from exactroc.twoarm.engine.lattice import (
    Arms,
    hypergeometric_reach,
    integers,
    overlap,
    within,
)
from exactroc.twoarm.engine.layout import diagonals_of

Place: TypeAlias = tuple[int, int]
Tiles: TypeAlias = dict[Place, Floats]

TILE = 96
_BLOCKS_KEPT = 128
_LOG_UNLIKELY_STEP = math.log(1e-16)


def counts_of(tile: int, n: int) -> range:
    return range(tile * TILE, min((tile + 1) * TILE, n + 1))


def tiles_of(counts: range) -> range:
    return range(counts.start // TILE, counts[-1] // TILE + 1)


def _counts_of_tiles(tiles: range, n: int) -> range:
    return range(tiles.start * TILE, counts_of(tiles[-1], n).stop)


def whole_tiles(counts: range, n: int) -> range:
    return _counts_of_tiles(tiles_of(counts), n)


def diagonals_of_tiles(places: Iterable[Place], arms: Arms) -> range:
    sums = [row + column for row, column in places]
    return range(min(sums) * TILE, min((max(sums) + 2) * TILE - 1, arms.total + 1))


def _sources_of_a_tile(counts: range, before: int, after: int) -> int:
    """How many tiles of the look before can lead to one, along an axis."""
    widest = np.clip([after // 2], counts.start, counts[-1])
    least, most = hypergeometric_reach(widest, before, after - before, _LOG_UNLIKELY_STEP)
    return int(most[0] - least[0]) // TILE + 2


def null_band(arms: Arms, totals: Ints, log_tail: float) -> set[Place]:
    """The tiles that carry probability on these diagonals, under any common proportion."""
    least, most = hypergeometric_reach(totals, *arms, log_tail)
    corners = np.array([least, most, totals - most, totals - least]) // TILE
    band: set[Place] = set()
    for top, bottom, left, right in corners.T[np.diff(corners, prepend=-1).any(axis=0)].tolist():
        # The diagonals with these corners cross only the tiles next to one diagonal of tiles.
        for row in range(top, bottom + 1):
            near = top + right - row
            band.update(product([row], range(max(near - 1, left), min(near + 1, right) + 1)))
    return band


class SplitOfSuccesses:
    """P(y of the successes came in the first n1 trials | y + z in all n1 + n2), in blocks.

    It is P(y) P(z) / P(y + z) at any proportion; one near the data keeps the three logs small.
    """

    def __init__(self, n1: int, n2: int, totals: range) -> None:
        share = (totals.start + totals.stop) / (2 * (n1 + n2 + 1))
        ends = integers(totals)
        least, most = hypergeometric_reach(ends, n1, n2, _LOG_UNLIKELY_STEP)
        self.totals, self._least, self._most = totals, least, most
        # Of y, z and y + z: the counts within reach, and the other corners of their tiles.
        spans = (
            (least.min(), most.max()),
            ((ends - most).min(), (ends - least).max()),
            (totals.start, totals[-1]),
        )
        self._starts = [int(first) - 3 * TILE for first, _ in spans]
        counts = [np.arange(first - 3 * TILE, last + 3 * TILE) for first, last in spans]
        lengths = [each.size for each in counts]
        y, n = np.concatenate(counts), np.repeat([n1, n2, n1 + n2], lengths)
        logs = log_binomial_pmf(y.clip(0, n), n, Proportion(share, 1 - share))
        logs[(y < 0) | (y > n)] = -np.inf
        self._logs = np.split(logs, np.cumsum(lengths[:2]))

    def logs(self, part: int, counts: range) -> Floats:
        start = counts.start - self._starts[part]
        return self._logs[part][start : start + len(counts)]

    def by_total(self, totals: range) -> tuple[range, Floats]:
        """The y that can lead to these totals, and a row of probabilities for each total."""
        some = within(totals, self.totals)
        y = range(self._least[some].min(), self._most[some].max() + 1)
        z = self.logs(1, range(totals.start - y[-1], totals.stop - y.start))
        logs = sliding_window_view(z, len(y))[:, ::-1] + self.logs(0, y)
        logs -= self.logs(2, totals)[:, None]
        # The bound on the reach is generous, and each column kept costs multiplications.
        first, *_, last = np.flatnonzero(logs.max(axis=0) > _LOG_UNLIKELY_STEP - 3).repeat(2)
        return y[first : last + 1], _flushed(logs[:, first : last + 1])

    def by_counts(self, y: range, z: range) -> Floats:
        both = sliding_window_view(self.logs(2, diagonals_of(y, z)), len(z))
        return _flushed(self.logs(0, y)[:, None] + self.logs(1, z) - both)


def _flushed(logs: Floats) -> Floats:
    """exp, without the numbers so small that their products would be subnormal, and slow."""
    return np.exp(logs, out=np.zeros(logs.shape), where=logs > -100)


def _step(before: int, after: int, tiles: range) -> Callable[[int], tuple[range, Floats]]:
    """For each of one arm's tiles, the counts at the look before, and its block of H."""
    split = SplitOfSuccesses(before, after - before, _counts_of_tiles(tiles, after))
    return lru_cache(_BLOCKS_KEPT)(lambda tile: split.by_total(counts_of(tile, after)))


def _span(tiles: Iterable[int]) -> range:
    ordered = sorted(tiles)
    return range(ordered[0], ordered[-1] + 1)


def carry(tiles: Tiles, before: Arms, after: Arms, window: set[Place]) -> Tiles:
    """h at the next look, on the tiles of a window. Start from {(0, 0): [[1]]} and Arms(0, 0)."""
    if not before.total:  # no path has stopped before the first look
        return {
            (row, column): np.ones(
                (len(counts_of(row, after.n1)), len(counts_of(column, after.n2)))
            )
            for row, column in sorted(window)
        }
    rows, columns = map(_span, zip(*window, strict=True))
    if before.n1 == before.n2 and after.n1 == after.n2 and overlap(rows, columns):
        first_step = second_step = _step(before.n1, after.n1, _span([*rows, *columns]))
    else:
        first_step, second_step = map(_step, before, after, (rows, columns))
    sources, wanted = _columns_by_row(tiles), _columns_by_row(window)
    carried: Tiles = {}
    for row, targets in wanted.items():
        y1, h1 = first_step(row)
        places = [(i, j) for i in tiles_of(y1) for j in sources.get(i, ())]
        if not places:
            continue
        # H1 h, for this row of tiles.
        reached = {j for _, j in places}
        y2_held = _counts_of_tiles(_span(reached), before.n2)
        strip = np.zeros((len(y2_held), len(h1)))
        for i, j in places:
            own = counts_of(i, before.n1)
            shared = overlap(y1, own)
            strip[within(counts_of(j, before.n2), y2_held)] += (
                tiles[i, j][within(shared, own)].T @ h1[:, within(shared, y1)].T
            )
        for column in targets:
            y2, h2 = second_step(column)
            if not reached.isdisjoint(tiles_of(y2)):
                shared = overlap(y2, y2_held)
                carried[row, column] = (
                    strip[within(shared, y2_held)].T @ h2[:, within(shared, y2)].T
                )
    return carried


def _columns_by_row(places: Iterable[Place]) -> dict[int, list[int]]:
    columns: dict[int, list[int]] = {}
    for row, column in sorted(places):
        columns.setdefault(row, []).append(column)
    return columns


def check_work(looks: Looks, sizes: Sequence[Arms], windows: Iterable[set[Place]]) -> None:
    """Refuse a pass over too many tiles, as soon as the windows so far show it."""
    products, before = 0, Arms(0, 0)
    for arms, window in zip(sizes, windows, strict=True):
        counts = (
            range(min(axis) * TILE, max(axis) * TILE + 1) for axis in zip(*window, strict=True)
        )
        products += len(window) * sum(map(_sources_of_a_tile, counts, before, arms))
        before = arms
        if len(window) > limits.MAX_TILES or products > limits.MAX_TILE_PRODUCTS:
            refuse_work(looks)


def refuse_work(looks: Looks) -> NoReturn:
    allowed = (
        f"a schedule with at most {limits.MAX_TILES * TILE**2:.2g} probable tables at a look, which"
        f" takes at most {limits.MAX_TILE_PRODUCTS * TILE**3:.1g} multiplications (try fewer or"
        " smaller looks, or narrower priors)"
    )
    raise ValueError(checks.complaint("n", looks, allowed))
