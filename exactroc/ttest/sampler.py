"""Simulated studies, from raw normal observations. Nothing here knows the distribution of t."""

from collections.abc import Iterator, Sequence

import numpy as np

from exactroc.core import checks, limits
from exactroc.numerics.arrays import Floats

_BLOCK = 1 << 18


class _Group:
    """The running sums of one group's errors, in each of many studies."""

    def __init__(self, reps: int, rng: np.random.Generator) -> None:
        self._rng, self._total, self._squares, self.n = rng, np.zeros(reps), np.zeros(reps), 0

    def grow_to(self, n: int) -> None:
        reps = len(self._total)
        while self.n < n:
            errors = self._rng.standard_normal((min(n - self.n, 1 + _BLOCK // reps), reps))
            self._total += errors.sum(axis=0)
            self._squares += np.einsum("ij,ij->j", errors, errors)
            self.n += len(errors)

    @property
    def mean(self) -> Floats:
        return self._total / self.n

    @property
    def sum_of_squares(self) -> Floats:
        return self._squares - self._total * self.mean


def t_statistics(
    effects: Floats,
    group_sizes: Sequence[Sequence[int]],
    known_variance: bool,
    rng: np.random.Generator,
) -> Iterator[Floats]:
    """Each study's t at each look. Group 1 has mean `effects`, group 2 mean 0, and both SD 1."""
    reps, last = len(effects), sum(group_sizes[-1])
    if reps * last > limits.MAX_NORMAL_DRAWS:
        allowed = (
            f"at most {limits.MAX_NORMAL_DRAWS // last:,} for studies of {last:,} observations"
        )
        raise ValueError(checks.complaint("reps", reps, allowed))
    groups = [_Group(reps, rng) for _ in group_sizes[0]]
    for sizes in group_sizes:
        for group, n in zip(groups, sizes, strict=True):
            group.grow_to(n)
        difference = effects + groups[0].mean - sum(group.mean for group in groups[1:])
        pooled = sum(group.sum_of_squares for group in groups)
        variance = 1 if known_variance else np.maximum(pooled, 1e-30) / (sum(sizes) - len(sizes))
        yield np.clip(difference / np.sqrt(variance * sum(1 / n for n in sizes)), -1e100, 1e100)
