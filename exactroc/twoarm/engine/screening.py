"""Comparisons with a threshold that a cheap estimate settles, but for the tables close to it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from exactroc.core.statistic import Evaluated
from exactroc.numerics.arrays import Bools, Floats, Ints


def screened(
    rough: tuple[Floats, Bools],
    settled: Bools,
    margins: Callable[[tuple[Ints, Ints], Any, Floats], Evaluated],
    table: tuple[Ints, Ints],
    n: Any,
    levels: Floats,
) -> Evaluated:
    """A rough margin and tail where the margin's sign is `settled`, and `margins` elsewhere."""
    (margin, upper), error = rough, np.zeros(settled.shape)
    if (close := np.flatnonzero(~np.atleast_2d(settled).all(axis=0))).size:
        some_levels = np.broadcast_to(levels, margin.shape)[..., close]
        found = margins((table[0][close], table[1][close]), n, some_levels)
        margin[..., close], error[..., close], upper[close] = found
    return Evaluated(margin, error, upper)
