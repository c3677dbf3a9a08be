"""Simulated counts. Nothing here is shared with the exact engines."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from exactroc.core.priors import Prior
from exactroc.numerics.arrays import Ints


def sample_counts(
    theta: Any, ns: Sequence[int], reps: int, rng: np.random.Generator
) -> Iterator[Ints]:
    """The running number of successes of `reps` studies, at each look."""
    chance = theta.sample(reps, rng) if isinstance(theta, Prior) else float(theta)
    successes, seen = np.zeros(reps, dtype=np.int64), 0
    for n in ns:
        successes, seen = successes + rng.binomial(n - seen, chance, size=reps), n
        yield successes
