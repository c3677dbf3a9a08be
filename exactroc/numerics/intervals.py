"""Unions of intervals on the real line, one union to each row of an array.

A row holds sorted ends, low and high in turn, and is padded with +inf:

    [-inf, -2, 2, inf]   the two tails beyond ±2
    [0, 1, inf, inf]     the interval from 0 to 1

Single points carry no probability, so whether an end belongs to its interval is not recorded.
"""

from collections.abc import Callable

import numpy as np

from exactroc.numerics.arrays import Bools, Floats, Ints, Values


def padded(rows: Ints, values: Floats, count: int, fill: Values = np.inf) -> Floats:
    """Values listed row by row, as an array of `count` rows and an even number of columns."""
    place = np.arange(len(rows)) - np.searchsorted(rows, rows)
    table = np.empty((count, int(place.max(initial=0)) // 2 * 2 + 2))
    table[:] = fill
    table[rows, place] = values
    return table


def between(low: Values, high: Values) -> Floats:
    """One interval to a row; an empty one unless low < high."""
    some = low < high
    ends = np.empty((len(some), 2))
    ends[:, 0], ends[:, 1] = low, high
    ends[~some] = np.inf
    return ends


def aligned(*sets: Floats) -> list[Floats]:
    """The same sets, padded to one width."""
    width = max(each.shape[1] for each in sets)
    return [
        s if s.shape[1] == width else np.hstack([s, np.full((len(s), width - s.shape[1]), np.inf)])
        for s in sets
    ]


def holds(sets: Floats, x: Floats) -> Bools:
    """Whether x[i, j] lies in row i."""
    return np.asarray(np.logical_xor.reduce(sets.T[:, :, None] <= x, axis=0))


def combine(rule: Callable[..., Bools], *sets: Floats) -> Floats:
    """The points at which `rule` holds, given whether they lie in each of the sets."""
    start = np.full((len(sets[0]), 1), -np.inf)
    ends = np.sort(np.concatenate([start, *sets], axis=1), axis=1)
    inside = rule(*(holds(each, ends) for each in sets))
    flips = np.diff(inside, axis=1, prepend=False) & (ends < np.inf)
    return padded(np.nonzero(flips)[0], ends[flips], len(ends))


def union(*sets: Floats) -> Floats:
    return combine(lambda *inside: np.logical_or.reduce(inside), *sets)


def complement(*sets: Floats) -> Floats:
    """What lies in none of the sets."""
    return combine(lambda *inside: ~np.logical_or.reduce(inside), *sets)


def listed(sets: Floats) -> tuple[Ints, Floats, Floats]:
    """The row, the low end and the high end of every interval that is not empty."""
    low, high = sets[:, ::2], sets[:, 1::2]
    some = low < high
    return np.nonzero(some)[0], low[some], high[some]


def hull(sets: Floats) -> tuple[Floats, Floats]:
    """The least and the greatest point of each row; inf and −inf for an empty one."""
    low, high = sets[:, ::2], sets[:, 1::2]
    some = low < high
    return np.where(some, low, np.inf).min(axis=1), np.where(some, high, -np.inf).max(axis=1)
