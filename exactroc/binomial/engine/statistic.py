"""Statistics that rise along one tail of a count, and the search for where they pass a threshold.

Only upper tails are ever written down. A test's lower tail is the upper tail of its mirror image
(θ → 1 − θ), read at n − y; so symmetric settings mirror exactly, and share their work.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import ClassVar

import numpy as np

from exactroc.core.statistic import UPPER, Evaluated, TestStatistic
from exactroc.engine.thresholds import Comparison, Threshold
from exactroc.numerics.arrays import Bools, Floats, Ints, Values, in_chunks
from exactroc.numerics.precise import Precise, compare
from exactroc.numerics.search import first_passing


def rounding_bound(magnitude: Values, n: Values) -> Floats:
    """A bound on the float error of a log probability: about 100 times the worst measured.

    The kernels lose a few ulps of |y − nθ|, which is at most √(n · magnitude).
    """
    size = 1 + abs(magnitude)
    return np.asarray(2e-13 * size + np.sqrt(9e-28 * (n + 1e5) * size))


class TailStatistic(TestStatistic):
    """A hashable statistic that rises with y from `start(n)` on, and is −inf before that."""

    monotone = True
    # Whether `guess` is so rough that neighbouring n are a better guide.
    rough_guess: ClassVar[bool] = False

    @abstractmethod
    def estimate(self, y: Ints, n: Values) -> tuple[Floats, Floats]:
        """The value in float64, for start(n) ≤ y ≤ n, and a bound on its error."""

    @abstractmethod
    def precise(self, y: int, n: int) -> Precise:
        """e to the value, where that is finite."""

    @abstractmethod
    def guess(self, level: Values, n: Values) -> Floats:
        """Roughly the y at which the value crosses `level`."""

    def start(self, n: Ints) -> Ints:
        """The first outcome of the upper tail."""
        return np.zeros(n.shape, dtype=np.int64)

    def informative_from(self, n: Ints) -> Ints:
        """The first outcome that some threshold tells from the weakest of all."""
        return self.start(n)

    def estimate_from(self, first: int, n: int) -> tuple[Floats, Floats]:
        """`estimate` at every y from `first` to n."""
        both = in_chunks(lambda y: np.stack(self.estimate(y, n)), np.arange(first, n + 1))
        return both[0], both[1]

    def order_by_symmetry(self, y: Ints, other: TailStatistic, other_y: Ints, n: int) -> Floats:
        """The sign of this value minus another's where algebra gives it, and otherwise NaN."""
        return np.where((self == other) & (y == other_y), 0.0, np.nan)

    def evaluate(self, y: Ints, n: Values, /) -> Evaluated:
        sizes, where = np.unique(n, return_inverse=True)
        inside = y >= self.start(sizes)[where.reshape(np.shape(n))]
        value, error = np.full(inside.shape, -np.inf), np.zeros(inside.shape)
        y, n = (np.broadcast_to(v, inside.shape)[inside] for v in (y, n))
        value[inside], error[inside] = self.estimate(y, n)
        return Evaluated(value, error)

    def value(self, y: Ints, n: Values, /) -> Floats:
        return self.evaluate(y, n).value

    def compare_precisely(self, y: int, n: int, bound: Fraction, /) -> int:
        return compare(self.precise(y, n), bound)

    def first_beyond(self, thresholds: Sequence[Threshold], n: Ints) -> Ints:
        """The first y beyond each threshold, or n + 1: a row for each, and a column for each n."""
        comparison, count = Comparison(self, thresholds), len(thresholds)

        def solve(n: Ints, guess: Floats | None) -> Ints:
            which, column = np.divmod(np.arange(count * n.size), max(n.size, 1))
            sizes, levels = n[column], comparison.levels[which]

            def probe(y: Ints, rows: Ints) -> tuple[Bools, Floats]:
                rows = rows[:, None]
                value, error = self.estimate(y, sizes[rows])
                margins = Evaluated(value - levels[rows], error)
                return comparison.certify(which[rows], y, sizes[rows], margins)

            guess = self.guess(levels, sizes) if guess is None else guess.ravel()
            return first_passing(probe, self.start(n)[column], sizes, guess).reshape(count, -1)

        return coarse_to_fine(solve, n) if self.rough_guess else solve(n, None)

    def first_above_zero(self, n: Ints) -> Ints:
        """The first y whose value is positive: for a p-value, the first with p < 1."""
        return np.asarray(self.first_beyond([Threshold(self, UPPER, Fraction(1), True)], n)[0])


def coarse_to_fine(solve: Callable[[Ints, Floats | None], Ints], n: Ints) -> Ints:
    """Find edges for a few of many n first, and interpolate them as the guess for all."""
    if n.size <= 256:
        return solve(n, None)
    coarse = np.unique(np.r_[np.sort(n)[::16], n.max()])
    edges = coarse_to_fine(solve, coarse)
    return solve(n, np.array([np.interp(n, coarse, row) - 0.5 for row in edges]))


@dataclass(frozen=True)
class Mirrored(TestStatistic):
    """A lower tail: the upper tail of the mirror image, read at n − y."""

    tail: TailStatistic
    monotone = True

    def value(self, y: Ints, n: Values, /) -> Floats:
        return self.tail.value(n - y, n)

    def evaluate(self, y: Ints, n: Values, /) -> Evaluated:
        return self.tail.evaluate(n - y, n)

    def compare_precisely(self, y: int, n: int, bound: Fraction, /) -> int:
        return self.tail.compare_precisely(n - y, n, bound)


@dataclass(frozen=True, eq=False)
class TwoTails(TestStatistic):
    """The larger of two tails' values. `lower` is read at n − y, and either may be missing."""

    lower: TailStatistic | None
    upper: TailStatistic | None
    monotone = True

    @cached_property
    def _mirrored(self) -> Mirrored | None:
        return Mirrored(self.lower) if self.lower else None

    def on_side(self, side: int) -> TestStatistic | None:
        return self.upper if side == UPPER else self._mirrored

    def value(self, y: Ints, n: Values, /) -> Floats:
        value = np.full(y.shape, -np.inf)
        whole_range = y.size > 64 and np.min(n) == np.max(n) < 2 * y.size
        for tail, k in ((self.lower, n - y), (self.upper, y)):
            if tail and whole_range:  # running sums give every outcome's value at once
                size = np.ravel(n)[:1]
                first = int(tail.informative_from(size)[0])
                table = np.r_[np.full(first, -np.inf), tail.estimate_from(first, int(size[0]))[0]]
                value = np.maximum(value, table[k])
            elif tail:
                value = np.maximum(value, tail.value(k, n))
        return value
