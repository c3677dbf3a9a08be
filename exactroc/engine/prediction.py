"""The predictive probability that a test will reject once all the data are in.

It is Σ P(the final counts | the counts so far) over the final rejection region. The arms are
independent, so for two of them the sum is M1 · region · M2ᵀ, where a row of M is one arm's
predictive distribution.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from exactroc.core.marginal import Marginal
from exactroc.core.statistic import Evaluated, TestStatistic
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import Proportion
from exactroc.numerics.precise import Precise, compare, real

_ROWS_AT_ONCE = 128


def _log_choose(n: int) -> Floats:
    """log C(n, y) for y = 0..n, less n log 2."""
    return np.asarray(log_binomial_pmf(np.arange(n + 1), n, Proportion(0.5, 0.5)))


@dataclass(frozen=True, eq=False)
class Arm:
    """One arm's prior, and its final size."""

    marginal: Marginal
    final_n: int

    @cached_property
    def _log_sequences(self) -> Floats:
        """The log chance of one sequence with each final count, up to a constant."""
        counts = np.arange(self.final_n + 1)
        return self.marginal.log_probability(counts, self.final_n) - _log_choose(self.final_n)

    def predict(self, first: int, last: int, n: int) -> tuple[slice, Floats]:
        """The final counts that y = first..last can lead to, and a row of chances for each y."""
        rest, nothing = self.final_n - n, np.full(last - first, -np.inf)
        reachable = slice(first, last + rest + 1)
        ways = sliding_window_view(
            np.r_[nothing, _log_choose(rest), nothing], last - first + rest + 1
        )
        chances = ways[::-1] + self._log_sequences[reachable]
        chances -= chances.max(axis=1, keepdims=True)
        np.exp(np.maximum(chances, -700, out=chances), out=chances)
        chances[chances < 1e-300] = 0
        return reachable, chances / chances.sum(axis=1, keepdims=True)

    def precise_weights(self, y: int, n: int) -> list[Precise]:
        """One row of `predict`, before it is scaled to sum to 1."""
        rest, sequence = self.final_n - n, self.marginal.precise_sequence
        return [
            math.comb(rest, more) * sequence(y + more, self.final_n) for more in range(rest + 1)
        ]


@dataclass(frozen=True, eq=False)
class PredictiveProbability(TestStatistic):
    """Nothing makes it monotone, since the final test may reject in both tails."""

    arms: tuple[Arm, ...]
    sizes: Callable[[int], tuple[int, ...]]  # of each arm, when arm 1 has n
    final_region: Callable[[], Bools]  # indexed by the final counts

    @cached_property
    def _rejects(self) -> Floats:
        return self.final_region().astype(float)

    def _at_one_size(self, counts: tuple[Ints, ...], n: int) -> Floats:
        value, sizes = np.empty(counts[0].size), self.sizes(n)
        blocks = counts[0] // _ROWS_AT_ONCE
        for block in np.unique(blocks).tolist():
            here = blocks == block
            ends = [(int(y[here].min()), int(y[here].max())) for y in counts]
            reachable, chances = zip(
                *(
                    arm.predict(*end, size)
                    for arm, end, size in zip(self.arms, ends, sizes, strict=True)
                ),
                strict=True,
            )
            table = chances[0] @ self._rejects[reachable]
            table = table @ chances[1].T if len(chances) == 2 else table
            value[here] = table[
                tuple(y[here] - end[0] for y, end in zip(counts, ends, strict=True))
            ]
        return np.minimum(value, 1)

    def value(self, outcome: Any, n: Any, /) -> Floats:
        counts = outcome if isinstance(outcome, tuple) else (outcome,)
        value = np.empty(counts[0].size)
        for size in np.unique(n).tolist():
            rows = np.broadcast_to(n == size, value.shape)
            value[rows] = self._at_one_size(tuple(y[rows] for y in counts), size)
        return value

    def evaluate(self, outcome: Any, n: Any, /) -> Evaluated:
        value, trials = self.value(outcome, n), sum(arm.final_n for arm in self.arms)
        return Evaluated(value, value * (1e-11 + 2e-14 * trials))

    def level(self, bound: Fraction) -> float:
        return float(bound)

    def compare_precisely(self, outcome: Any, n: int, bound: Fraction, /) -> int:
        counts = outcome if isinstance(outcome, tuple) else (outcome,)
        rows = [
            arm.precise_weights(y, size)
            for arm, y, size in zip(self.arms, counts, self.sizes(n), strict=True)
        ]
        reachable = tuple(slice(y, y + len(row)) for y, row in zip(counts, rows, strict=True))
        exact = all(isinstance(weight, Fraction) for row in rows for weight in row)
        rejecting, total = self._rejects[reachable].astype(int).astype(object), 1
        for row in rows:
            weights = np.array(row if exact else list(map(real, row)), dtype=object)
            rejecting, total = weights @ rejecting, total * weights.sum()
        return compare(rejecting / total, bound)
