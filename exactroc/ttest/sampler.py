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

    def summary(self, mean: Floats, sd: float) -> tuple[int, Floats, Floats]:
        """The size, mean and sum of squares of the observations mean + sd × error."""
        mean_error = self._total / self.n
        squares = np.maximum(self._squares - self._total * mean_error, 1e-30 * (self.n > 1))
        return self.n, mean + sd * mean_error, sd * sd * squares


def summaries(
    effects: Floats,
    group_sizes: Sequence[Sequence[int]],
    rng: np.random.Generator,
    sds: Sequence[float] = (1, 1),
) -> Iterator[list[tuple[int, Floats, Floats]]]:
    """Each study's groups at each look. Group 1 has mean `effects`, and group 2 has mean 0."""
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
        yield [group.summary(effects * (i == 0), sds[i]) for i, group in enumerate(groups)]


def t_statistics(
    effects: Floats,
    group_sizes: Sequence[Sequence[int]],
    known_variance: bool,
    rng: np.random.Generator,
    sds: Sequence[float] = (1, 1),
) -> Iterator[Floats]:
    """Each study's t at each look, with a pooled variance."""
    for groups in summaries(effects, group_sizes, rng, sds):
        sizes, means, squares = zip(*groups, strict=True)
        variance = 1 if known_variance else sum(squares) / (sum(sizes) - len(sizes))
        t = (means[0] - sum(means[1:])) / np.sqrt(variance * sum(1 / n for n in sizes))
        yield np.clip(t, -1e100, 1e100)
