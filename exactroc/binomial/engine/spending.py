"""Error spending on one count: stop as many of the most extreme counts as a budget allows."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactroc.binomial.engine.lattice import PathCounts, PathShares
from exactroc.core import limits
from exactroc.core.statistic import BOTH, LOWER, UPPER
from exactroc.engine.spending import Running
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import Proportion

_NEAR_TIE = 1e-11  # between a chance and its budget, or between two p-values


class Tails(NamedTuple):
    """The counts up to `lower`, and those from `upper` on. None is an empty tail."""

    lower: int | None = None
    upper: int | None = None


class RunningCounts(Running[Tails]):
    """It works in floats. Where they cannot tell whether a tail fits, it starts over in integers.

    `pvalue(y, n)` orders the counts when both tails share one budget.
    """

    def __init__(
        self, ns: Sequence[int], theta: Fraction, pvalue: Callable[[Ints, int], Floats]
    ) -> None:
        self._ns, self._theta, self._pvalue = ns, theta, pvalue
        self._paths, self._exact = PathShares(ns[0], ns[-1]), False
        self._spent: dict[int, Any] = dict.fromkeys((LOWER, BOTH, UPPER), 0)
        # The n and the tails of each stop so far, and the side that it was spent on, if any.
        self._history: list[tuple[int, Tails, int | None]] = []

    def advance(self, look: int) -> None:
        self._paths.advance(self._ns[look])

    def stop(self, side: int, bound: Tails) -> None:
        self._remove(bound, None)

    def spend(self, side: int, budget: Fraction) -> Tails:
        if not budget or not len(self._paths.values):
            return Tails()
        limit = budget if self._exact else float(budget)
        tails, running = self._both_tails(limit) if side == BOTH else self._one_tail(side, limit)
        can_be_exact = not self._exact and self._paths.n <= limits.MAX_EXACT_LOOK
        if can_be_exact and np.any(abs(running - limit) < _NEAR_TIE * limit):
            self._start_over_exactly()
            return self.spend(side, budget)
        self._spent[side] = running[running <= limit].max(initial=self._spent[side])
        self._remove(tails, side)
        return tails

    @property
    def _counts(self) -> Ints:
        return np.arange(self._paths.first, self._paths.stop)

    def _chances(self, y: Ints) -> NDArray[Any]:
        """P(the study gets this far, and has each count)."""
        n, theta, values = self._paths.n, self._theta, self._paths.values[y - self._paths.first]
        if self._exact:
            return np.asarray(values * [theta**k * (1 - theta) ** (n - k) for k in y.tolist()])
        return np.asarray(values * np.exp(log_binomial_pmf(y, n, Proportion.of(theta))))

    def _one_tail(self, side: int, limit: Any) -> tuple[Tails, NDArray[Any]]:
        """The widest tail within the limit, and all that is spent with each tail that was tried."""
        y, width = self._counts[::-side], 8
        while True:
            running = self._spent[side] + np.cumsum(self._chances(y[:width]))
            if width >= len(y) or running[-1] > limit:
                break
            width *= 8
        count = int(np.sum(running <= limit))
        edge = int(y[count - 1]) if count else None
        return Tails(upper=edge) if side == UPPER else Tails(lower=edge), running

    def _both_tails(self, limit: Any) -> tuple[Tails, NDArray[Any]]:
        """The same, taking counts in order of p. Those with equal p go together."""
        y, n = self._counts, self._paths.n
        chances, p = self._chances(y), np.zeros(len(y))
        possible = chances > 0
        p[possible] = self._pvalue(y[possible], n)
        order = np.argsort(p, kind="stable")
        last_of_tie = np.r_[p[order[1:]] > p[order[:-1]] * (1 + _NEAR_TIE), True]
        running = (self._spent[BOTH] + np.cumsum(chances[order]))[last_of_tie]
        kept = y[p > p[order[last_of_tie]][running <= limit].max(initial=-1)]
        lower, upper = int(kept[0]) - 1, int(kept[-1]) + 1
        return Tails(lower if lower >= y[0] else None, upper if upper <= y[-1] else None), running

    def _remove(self, tails: Tails, spent_on: int | None) -> None:
        self._history.append((self._paths.n, tails, spent_on))
        if tails.lower is not None:
            self._paths.remove(0, tails.lower + 1)
        if tails.upper is not None:
            self._paths.remove(tails.upper, self._paths.n + 1)

    def _start_over_exactly(self) -> None:
        history, now = self._history, self._paths.n
        self._paths, self._exact = PathCounts(self._ns[0], self._ns[-1]), True
        self._history, self._spent = [], dict.fromkeys(self._spent, 0)
        for n, tails, side in history:
            self._paths.advance(n)
            if side is not None:
                y = self._counts
                lower, upper = -1 if tails.lower is None else tails.lower, tails.upper
                stopped = (y <= lower) | (y >= (n + 1 if upper is None else upper))
                self._spent[side] += self._chances(y[stopped]).sum()
            self._remove(tails, side)
        self._paths.advance(now)
