"""Sums of a smooth function over up to a billion integers, from a few thousand values."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

import numpy as np

from exactroc.numerics.arrays import Floats

NODES = 16
# Up to this many terms, adding every one is as quick as building a mesh.
_PLAIN_SUM = 1024


@lru_cache(maxsize=4096)
def gauss_sum_rule(length: int) -> tuple[Floats, Floats]:
    """16 nodes and weights that sum any polynomial below degree 32 over 0..length − 1.

    They are the Gauss rule of the discrete Chebyshev polynomials (Golub and Welsch, 1969).
    """
    k = np.arange(NODES, dtype=float)
    if length <= NODES:
        return np.minimum(k, length - 1), (k < length).astype(float)
    k = k[1:]
    coupling = k * np.sqrt((length**2 - k * k) / (4 * k * k - 1)) / 2
    nodes, vectors = np.linalg.eigh(np.diag(coupling, -1))
    return nodes + (length - 1) / 2, length * vectors[0] ** 2


def graded_sum_rule(first: int, stop: int, features: Iterable[float]) -> tuple[Floats, Floats]:
    """Nodes and weights for a sum over first..stop − 1.

    Panels double in length away from the ends and from each feature, so that a peak, a step or a
    pole there is resolved whatever its width.
    """
    if stop - first <= _PLAIN_SUM:
        return np.arange(first, stop, dtype=float), np.ones(stop - first)
    marks = sorted({first, stop, *(round(x) for x in features if first < x < stop)})
    breaks = set(marks)
    for left, right in pairwise(marks):
        reach = NODES
        while 2 * reach < right - left:
            breaks |= {left + reach, right - reach}
            reach *= 2
        breaks.add((left + right) // 2)
    panels = [(left, *gauss_sum_rule(right - left)) for left, right in pairwise(sorted(breaks))]
    nodes = np.concatenate([left + offsets for left, offsets, _ in panels])
    return nodes, np.concatenate([weights for _, _, weights in panels])
