"""The surviving share of paths, carried across a window of the lattice.

Given the counts at a look, each arm's count at the look before is hypergeometric, whatever theta
is. So the share h of the paths to a table that have not stopped is free of theta, and moves on by
one convolution along each axis: h′ = H1 h H2ᵀ. A rate is then Σ h P(y1) P(y2) over a region.

h is kept in square tiles, and only in those that carry probability and have not wholly stopped.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from typing import NoReturn, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from exactroc.core import checks, limits
from exactroc.core.looks import Looks
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import Proportion
from exactroc.twoarm.engine.lattice import Arms, hypergeometric_reach, integers
from exactroc.twoarm.engine.layout import diagonals_of

Place: TypeAlias = tuple[int, int]
Tiles: TypeAlias = dict[Place, Floats]

TILE = 96
_LOG_UNLIKELY_STEP = math.log(1e-16)


def counts_of(tile: int, n: int) -> range:
    return range(tile * TILE, min((tile + 1) * TILE, n + 1))


def tiles_of(counts: range) -> range:
    return range(counts.start // TILE, counts[-1] // TILE + 1)


def whole_tiles(counts: range, n: int) -> range:
    tiles = tiles_of(counts)
    return range(tiles.start * TILE, counts_of(tiles[-1], n).stop)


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
    split = SplitOfSuccesses(
        before, after - before, range(min(wanted) * TILE, counts_of(max(wanted), after).stop)
    )
    for row, columns in wanted.items():
        counts = counts_of(row, after)
        least, most = hypergeometric_reach(
            integers(counts), before, after - before, _LOG_UNLIKELY_STEP
        )
        for source in tiles_of(range(least.min(), most.max() + 1)):
            if shared := sorted(columns & rows.get(source, {}).keys()):
                block = split.by_total(counts, counts_of(source, before))
                for column in shared:
                    part = rows[source][column].T @ block.T
                    if (column, row) in result:
                        part += result[column, row]
                    result[column, row] = part
    return result


def carry(tiles: Tiles, before: Arms, after: Arms, window: set[Place]) -> Tiles:
    """h at the next look, on the tiles of a window. Start from {(0, 0): [[1]]} and Arms(0, 0)."""
    columns = {column for _, column in tiles}
    tiles = _convolved(tiles, before.n1, after.n1, {row: columns for row, _ in window})
    wanted: dict[int, set[int]] = {}
    for row, column in window:
        wanted.setdefault(column, set()).add(row)
    return _convolved(tiles, before.n2, after.n2, wanted)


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
