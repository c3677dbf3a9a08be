"""The paths that a sequential study has not yet stopped.

All paths to (n, y) are equally likely, whatever θ is. So one pass finds the share of them that
survives, and any truth's rates are then sums of share × P(Y_n = y) over the stopping points.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.numerics.arrays import Floats
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import Proportion

# From this gap between looks on, a convolution is quicker than one step for each trial.
LONG_GAP = 100
# Both factors of the convolution are scaled up by this many e-folds, against underflow.
_SCALE = 300.0


class PathShares:
    """The surviving share of the paths to each y in a window of the current n."""

    def __init__(self, n: int, last_n: int) -> None:
        self.n, self.first = n, 0
        self.values: NDArray[Any] = self._at_the_first_look(n)
        self._rising = np.arange(last_n + 2.0)
        self._falling = self._rising[::-1].copy()

    def _at_the_first_look(self, n: int) -> NDArray[Any]:
        return np.ones(n + 1)

    @property
    def stop(self) -> int:
        return self.first + len(self.values)

    def remove(self, first: int, stop: int) -> tuple[int, NDArray[Any]]:
        """Stop the paths at first..stop − 1. Gives the first y removed, and the values."""
        values, offset = self.values, self.first
        low, high = max(first - offset, 0), max(stop - offset, 0)
        removed = values[low:high].copy()
        if low == 0:
            self.values, self.first = values[high:], offset + len(removed)
        elif high >= len(values):
            self.values = values[:low]
        else:
            values[low:high] = 0
        return offset + low, removed

    def advance(self, n: int) -> None:
        if not len(self.values):
            self.n = n
        elif n - self.n >= LONG_GAP:
            self._jump(n)
        while self.n < n:
            self._step()

    def _step(self) -> None:
        """Of the paths to (n, y), y/n end in a success and (n − y)/n in a failure."""
        self.n += 1
        values, first = self.values, self.first
        count, failures = len(values), len(self._falling) - 1 - self.n + first
        new = np.empty(count + 1)
        new[0] = 0
        np.multiply(values, self._rising[first + 1 : first + 1 + count], out=new[1:])
        values *= self._falling[failures : failures + count]
        new[:-1] += values
        new /= self.n
        self.values = new

    def _jump(self, n: int) -> None:
        """The same over a long gap, where the earlier count is hypergeometric.

        That is a ratio of binomials at any θ. Each block of y takes the θ at its own middle.
        """
        gap, new = n - self.n, np.zeros(len(self.values) + n - self.n)
        low, end = self.first, self.stop + gap
        while low < end:
            high = min(low + max(32, int(12 * math.sqrt(low * (n - low) / n))), end)
            theta = Proportion((low + high) / (2 * n + 2), (2 * n + 2 - low - high) / (2 * n + 2))
            y = _bulk(self.n, theta, max(self.first, low - gap), min(self.stop, high))
            if y.size and (added := _bulk(gap, theta, low - y[-1], high - y[0])).size:
                before = (
                    np.exp(log_binomial_pmf(y, self.n, theta) + _SCALE)
                    * self.values[y - self.first]
                )
                during = np.exp(log_binomial_pmf(added, gap, theta) + _SCALE)
                joint = _convolution(before, during, low - y[0] - added[0], high - low)
                after = log_binomial_pmf(np.arange(low, high), n, theta) + 2 * _SCALE
                new[low - self.first : high - self.first] = joint * np.exp(-after)
            low = high
        alive = np.flatnonzero(new)
        first, stop = (int(alive[0]), int(alive[-1]) + 1) if alive.size else (0, 0)
        self.n, self.first, self.values = n, self.first + first, new[first:stop]


def _bulk(n: int, theta: Proportion, first: int, stop: int) -> NDArray[Any]:
    """The counts in first..stop − 1 that are not lost to underflow."""
    reach = 41 * math.sqrt(n * theta.p * theta.q) + 550
    return np.arange(
        max(first, 0, int(n * theta.p - reach)), min(stop, n + 1, int(n * theta.p + reach))
    )


def _convolution(a: Floats, b: Floats, first: int, count: int) -> Floats:
    """Terms first..first + count − 1 of a ∗ b. An FFT would lose the small ones."""
    short, long = sorted((a, b), key=len)
    index = np.arange(first - len(short) + 1, first + count)
    inside = (index >= 0) & (index < len(long))
    return np.convolve(np.where(inside, long[np.clip(index, 0, len(long) - 1)], 0), short, "valid")


class PathCounts(PathShares):
    """The number of surviving paths instead of their share, in integers."""

    def _at_the_first_look(self, n: int) -> NDArray[Any]:
        return np.array([math.comb(n, y) for y in range(n + 1)], dtype=object)

    def advance(self, n: int) -> None:
        nothing = np.zeros(1, dtype=object)
        for _ in range(n - self.n if len(self.values) else 0):
            self.values = np.concatenate([self.values, nothing]) + np.concatenate(
                [nothing, self.values]
            )
        self.n = n
