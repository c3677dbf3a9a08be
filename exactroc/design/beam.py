"""What the searches that carry many designs from look to look have in common."""

from collections.abc import Sequence

import numpy as np

from exactroc.design.lattice import Edges
from exactroc.numerics.arrays import Ints, Values


def one_in_each_cell(*coordinates: Values) -> Ints:
    """The rows, in order, that are the first in their cell of a grid with unit spacing."""
    cells = np.floor(coordinates)
    order = np.lexsort(cells)
    is_first = np.append(True, np.diff(cells[:, order]).any(axis=0))
    return np.sort(order[is_first])


def traced(history: Sequence[Sequence[Values]], row: int) -> Edges:
    """The boundaries of a row of the latest look. Each look starts with (parent, low, high)."""
    edges = []
    for parent, low, high, *_ in reversed(history):
        edges.append((int(low[row]), int(high[row])))
        row = parent[row]
    return tuple(reversed(edges))
