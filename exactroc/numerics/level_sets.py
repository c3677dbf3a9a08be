"""Where functions of one variable lie above a level, however many peaks they have."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from exactroc.numerics import intervals
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.numerics.quadrature import RowFunction
from exactroc.numerics.search import rising_root

# Heights this close, relative to their size, may differ only by rounding or quadrature.
_FLAT = 1e-11
_ZOOM = np.linspace(0, 1, 17)
_ZOOMS = 3
# From five equally spaced values to the coefficients of the quartic through them.
_TO_QUARTIC = np.linalg.inv(np.vander(np.arange(-2.0, 3), increasing=True)).T


def level_with(first: Floats, second: Floats) -> Bools:
    """Whether two heights are the same but for rounding."""
    size = 1 + np.minimum(np.abs(first), np.abs(second))
    return np.asarray(np.abs(first - second) <= _FLAT * size)


def _finite(heights: Floats) -> Floats:
    return np.clip(heights, -1e300, 1e300)


def _summits(function: RowFunction, rows: Ints, sign: Floats, low: Floats, high: Floats) -> Floats:
    """Where sign · function peaks in each bracket: zoom in, then take a quartic's vertex."""
    each = np.arange(len(rows))
    for _ in range(_ZOOMS):
        x = low[:, None] + (high - low)[:, None] * _ZOOM
        heights = sign[:, None] * _finite(function(x, rows))
        best = heights.argmax(axis=1)
        low, high = x[each, np.maximum(best - 1, 0)], x[each, np.minimum(best + 1, len(_ZOOM) - 1)]
    middle = np.clip(best, 2, len(_ZOOM) - 3)
    five = heights[each[:, None], middle[:, None] + np.arange(-2, 3)]
    _, a, b, c, d = ((five - five[:, 2:3]) @ _TO_QUARTIC).T
    shift = (best - middle).astype(float)
    with np.errstate(all="ignore"):
        for _ in range(3):
            slope = a + shift * (2 * b + shift * (3 * c + shift * 4 * d))
            shift -= slope / (2 * b + shift * (6 * c + shift * 12 * d))
        vertex = x[each, middle] + shift * (x[:, 1] - x[:, 0])
    return np.asarray(np.where((vertex >= low) & (vertex <= high), vertex, x[each, best]))


@dataclass(frozen=True)
class LevelSets:
    """Functions, one to a row, that are monotone between their knots and flat beyond them.

    Infinite heights are held as ±1e300.
    """

    function: RowFunction
    knots: Floats
    heights: Floats

    @classmethod
    def survey(cls, function: RowFunction, grid: Floats) -> Self:
        """Add to a grid the peaks and troughs that it brackets."""
        knots = np.sort(grid, axis=1)
        heights = _finite(function(knots, np.arange(len(knots))))
        flat = level_with(heights[:, 1:], heights[:, :-1])
        slope = np.where(flat, 0, np.sign(np.diff(heights, axis=1)))
        latest = np.maximum.accumulate(np.where(flat, 0, np.arange(slope.shape[1])), axis=1)
        before = np.take_along_axis(slope, latest, axis=1)
        rows, step = np.nonzero(before[:, :-1] * slope[:, 1:] < 0)
        if not rows.size:
            return cls(function, knots, heights)
        bracket = knots[rows, latest[rows, step]], knots[rows, step + 2]
        turns = _summits(function, rows, before[rows, step], *bracket)
        at_turns = _finite(function(turns[:, None], rows))[:, 0]
        knots, heights = (
            np.hstack([old, intervals.padded(rows, new, len(old), old[:, -1:])])
            for old, new in ((knots, turns), (heights, at_turns))
        )
        order = np.argsort(knots, axis=1, kind="stable")
        return cls(function, *(np.take_along_axis(v, order, axis=1) for v in (knots, heights)))

    def above(self, level: Floats, rows: Ints) -> Floats:
        """The set on which function rows[i] exceeds level[i], as a row of `intervals`."""
        inside = self.heights[rows] > level[:, None]
        query, knot = np.nonzero(np.diff(inside, axis=1, prepend=False))
        low, high = (self.knots[rows[query], k] for k in (knot - 1, knot))
        ends = np.where(knot > 0, high, -np.inf)
        # Neighbouring floats mark a jump, which needs no search.
        sought = np.flatnonzero((knot > 0) & (np.nextafter(low, np.inf) < high))
        if sought.size:
            start, width, asked = low[sought], (high - low)[sought], query[sought]
            sign = np.where(inside[asked, knot[sought]], 1.0, -1.0)

            def excess(share: Floats, i: Ints) -> Floats:
                x = start[i] + share * width[i]
                height = _finite(self.function(x[:, None], rows[asked[i]]))[:, 0]
                return sign[i] * (height - level[asked[i]])

            ends[sought] = start + width * rising_root(excess, np.zeros(sought.size), 1.0, 1e-12)
        return intervals.padded(query, ends, len(rows))
