"""Simulated pairs of counts. Nothing here is shared with the exact engines."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from exactroc.core.priors import Prior
from exactroc.numerics.arrays import Ints


def sample_tables(
    theta: Any, ratio: Fraction, ns: Sequence[int], reps: int, rng: np.random.Generator
) -> Iterator[Ints]:
    """The running counts (y1, y2) of `reps` studies, at each look."""
    chances = np.empty((reps, 2))
    for arm, each in enumerate(theta):
        chances[:, arm] = each.sample(reps, rng) if isinstance(each, Prior) else float(each)
    counts, seen = np.zeros((reps, 2), dtype=np.int64), np.zeros(2, dtype=np.int64)
    for n in ns:
        sizes = np.array([n, math.ceil(ratio * n)])
        counts, seen = counts + rng.binomial(sizes - seen, chances), sizes
        yield counts
