"""The exhaustive search for two-stage designs.

A design goes on after n1 patients if Y1 > r1, and rejects after n if Y > r. Its first stage
(n1, r1) and n give its expected size, n1 + (n − n1)·P0(Y1 > r1). So the search takes n in rising
order, and asks which first stages would beat the best so far and have an r that meets both limits.
It leaves out only what these facts rule out:

1. No test on n patients beats the randomised test that rejects on large Y (Neyman and Pearson).
2. The same holds among the tests that share a first stage. Such a test may ignore patients, so a
   first stage that fails with n fails with fewer.
3. The power is at most P1(Y1 > r1), and at most P1(Y > r).
4. Both events rise with each response, so together they have at least the product of their
   probabilities (Harris's inequality). That bounds the type I error from below.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from exactroc.analysis.plans import NEAR_TIE
from exactroc.binomial.boundaries import Boundaries
from exactroc.core.limits import MAX_TWO_STAGE_N
from exactroc.core.looks import Looks
from exactroc.design.requirements import NEGLIGIBLE, Requirements
from exactroc.numerics.arrays import Bools, Floats, Ints, Values
from exactroc.numerics.decimals import Proportion

# Expected sizes that agree this closely are tied, and the smaller n, then n1, wins.
_TIE = 1e-12
# How many (first stage, n) are tried in one go. Beyond that, pruning first is quicker.
_BATCH = 1500


class TwoStage(NamedTuple):
    r1: int
    n1: int
    r: int
    n: int
    expected_n: float

    def boundaries(self, wanted: Requirements) -> Boundaries:
        looks = Looks([self.n1, self.n])
        return wanted.boundaries(looks, [self.r1, self.r], [self.n1 + 1, self.r + 1])


class _Candidates(NamedTuple):
    """First stages, and the chance at the null that each goes on."""

    r1: Ints
    n1: Ints
    goes_on: Floats

    def take(self, index: Values) -> "_Candidates":
        return _Candidates(self.r1[index], self.n1[index], self.goes_on[index])

    def expected_n(self, n: Values) -> Floats:
        return np.asarray(self.n1 + (n - self.n1) * self.goes_on)


def _binomial_table(size: int, theta: Proportion) -> Floats:
    """P(Y = y) at [n, y], by Pascal's rule."""
    pmf = np.zeros((size + 1, size + 2))
    pmf[0, 0], step = 1, np.array([theta.p, theta.q])
    for n in range(size):
        pmf[n + 1, : n + 2] = np.correlate(pmf[n, : n + 1], step, "full")
    return pmf


def _integer_tables(n: int, p: Fraction) -> tuple[Values, Values]:
    """P(Y = y) up to n, and P(Y ≥ y) up to n + 1, times p's denominator to the n."""
    success, failure = p.numerator, p.denominator - p.numerator
    pmf = [failure**n]
    for y in range(n):
        pmf.append(pmf[-1] * (n - y) * success // ((y + 1) * failure))
    return np.array(pmf, dtype=object), np.cumsum(np.array([0, *pmf[::-1]], dtype=object))[::-1]


def _windows(table: Floats, width: int, beyond: float) -> Floats:
    """A view with table[n, y : y + width] at [n, y]."""
    padded = np.concatenate([table, np.full((len(table), width), beyond)], axis=1)
    return sliding_window_view(padded, width, axis=1)


class _Tables:
    """Binomial probabilities at [n, y] for n up to `size`, and the error rates that they give."""

    def __init__(self, wanted: Requirements, size: int) -> None:
        self.size = size
        self.alpha, self.beta = wanted.limits_with_room(NEAR_TIE)
        null, theta = (_binomial_table(size, p) for p in wanted.proportions)
        self.null_above = np.cumsum(null[:, :0:-1], axis=1)[:, ::-1]
        self.theta_at_most = np.cumsum(theta[:, :-1], axis=1)
        # By fact 3, neither r1 nor r can be larger than this.
        enough = (self.theta_at_most <= self.beta).sum(axis=1)
        self.largest: Ints = np.minimum(enough, np.arange(size + 1)) - 1
        # From here on, the first stage's counts add less than rounding to either error rate.
        matters = (null > NEGLIGIBLE * self.alpha) | (theta > NEGLIGIBLE * self.beta)
        self._stop = size + 2 - matters[:, ::-1].argmax(axis=1)
        self._width = width = min(int(self._stop.max()), size + 1)
        self._first = [_windows(pmf[:, :width], width, 0) for pmf in (null, theta)]
        self._second = [
            _windows(self.null_above[:, width - 1 :: -1], width, 1),
            _windows(self.theta_at_most[:, width - 1 :: -1], width, 0),
        ]

    def candidates(self, most_n1: int) -> _Candidates:
        n1, r1 = np.nonzero(np.arange(most_n1) <= self.largest[: most_n1 + 1, None])
        return _Candidates(r1, n1, self.null_above[n1, r1])

    def type_1(self, stages: _Candidates, r: Ints, n: Ints) -> Floats:
        """Σ P0(Y1 = y)·P0(Y2 > r − y) over y > r1."""
        return self._over_both_stages(0, stages, r, n)

    def type_2(self, stages: _Candidates, r: Ints, n: Ints) -> Floats:
        """P1(Y1 ≤ r1), plus Σ P1(Y1 = y)·P1(Y2 ≤ r − y) over y > r1."""
        return self.theta_at_most[stages.n1, stages.r1] + self._over_both_stages(1, stages, r, n)

    def _over_both_stages(self, truth: int, stages: _Candidates, r: Ints, n: Ints) -> Floats:
        r1, n1, _ = stages
        total = np.empty(len(r))
        for start in range(0, len(r), _BATCH):
            rows = slice(start, start + _BATCH)
            terms = int((self._stop[n1[rows]] - r1[rows]).max()) - 1
            first = self._first[truth][n1[rows], r1[rows] + 1, :terms]
            second = self._second[truth][(n - n1)[rows], (self._width - r + r1)[rows], :terms]
            total[rows] = np.einsum("ij,ij->i", first, second)
        return total

    def largest_r(self, stages: _Candidates, n: Ints) -> Ints:
        """The largest r that keeps the power, by bisection. r1 always does."""
        low, high = stages.r1.copy(), self.largest[n]
        # The answer is nearly always within a few counts of the top, so look there first.
        reach = 1
        while (rows := np.flatnonzero(low < high)).size:
            r = np.maximum((low[rows] + high[rows] + 1) // 2, high[rows] - reach // 2)
            keeps = self.type_2(stages.take(rows), r, n[rows]) <= self.beta
            low[rows[keeps]], high[rows[~keeps]] = r[keeps], r[~keeps] - 1
            reach *= 2
        return low

    def within_reach(self, stages: _Candidates, n: Ints) -> Bools:
        """Whether each first stage meets both limits with a lot drawn between r and r + 1."""
        r = self.largest_r(stages, n)
        type_1, next_type_1 = (self.type_1(stages, k, n) for k in (r, r + 1))
        type_2, next_type_2 = (self.type_2(stages, k, n) for k in (r, r + 1))
        share = (self.beta - type_2) / np.maximum(next_type_2 - type_2, self.beta - type_2 + 1e-300)
        return np.asarray((1 - share) * type_1 + share * next_type_1 <= self.alpha)


class Search:
    """Finds, in order of n, each design that needs fewer patients on average than all before it."""

    def __init__(self, wanted: Requirements, least_n: int, show: Callable[[str], None]) -> None:
        self.wanted, self._show = wanted, show
        self._integer_tables = lru_cache(maxsize=64)(_integer_tables)
        self.found: list[TwoStage] = []
        self.n = max(least_n, 2) - 1  # Every n up to here has been searched.
        self._tables = _Tables(wanted, min(2 * least_n + 8, MAX_TWO_STAGE_N))

    def find_minimax(self) -> None:
        while not self.found and self.n < MAX_TWO_STAGE_N:
            self.n += 1
            self._show(f"simon: searching n = {self.n:,}")
            self._cover(self.n)
            stages = self._tables.candidates(self.n - 1)
            self._try(stages, np.full(len(stages.r1), self.n))

    def find_optimal(self) -> bool:
        """Goes on from the minimax design. False if the size limit came before the end."""
        stages = self._tables.candidates(self.n - 1)
        while len((stages := self._improving(stages, self.n + 1)).r1):
            if self.n == MAX_TWO_STAGE_N:
                return False
            self._cover(self.n + 1)
            self._search(stages, self.n + 1, self._tables.size)
            self.n = self._tables.size
        return True

    def _cover(self, n: int) -> None:
        if n > self._tables.size:
            self._tables = _Tables(self.wanted, min(n + n // 2, MAX_TWO_STAGE_N))

    @property
    def _to_beat(self) -> float:
        return self.found[-1].expected_n * (1 - _TIE) if self.found else math.inf

    def _improving(self, stages: _Candidates, n: int) -> _Candidates:
        return stages.take(stages.expected_n(n) < self._to_beat)

    def _search(self, stages: _Candidates, first: int, last: int) -> None:
        """Search the n from `first` to `last`, halving that range while it is too much to try."""
        self._show(f"simon: searching n = {first:,}")
        stages = self._improving(stages, first)
        # The last n at which each would still beat the best so far.
        room = np.minimum(self._to_beat - stages.n1, last * stages.goes_on) / stages.goes_on
        ends = np.clip(stages.n1 + room.astype(np.int64), first, last)
        counts = ends - first + 1
        if counts.sum() <= _BATCH or first == last:
            rows, steps = np.nonzero(np.arange(last - first + 1) < counts[:, None])
            self._try(stages.take(rows), first + steps)
            return
        stages = stages.take(self._tables.within_reach(stages, ends))
        middle = (first + int(ends.max())) // 2
        self._search(stages, first, middle)
        if middle < last:
            self._search(stages, middle + 1, last)

    def _try(self, stages: _Candidates, n: Ints) -> None:
        tables = self._tables
        possible = stages.goes_on * tables.null_above[n, tables.largest[n]] <= tables.alpha
        stages, n = stages.take(possible), n[possible]
        r = tables.largest_r(stages, n)
        fits = tables.type_1(stages, r, n) <= tables.alpha
        stages, r, n = stages.take(fits), r[fits], n[fits]
        expected_n = stages.expected_n(n)
        order = np.lexsort((stages.n1, np.round(np.log(expected_n) / _TIE), n))
        while (order := order[expected_n[order] < self._to_beat]).size:
            best, order = order[:1], order[1:]
            self._keep_if_it_fits(stages.take(best), r[best], n[best])

    def _keep_if_it_fits(self, stage: _Candidates, r: Ints, n: Ints) -> None:
        """The floats may let through an r that just misses the power, where a lower one fits."""
        tables, wanted = self._tables, self.wanted
        while r >= stage.r1 and (type_1 := tables.type_1(stage, r, n)) <= tables.alpha:
            numbers = stage.r1, stage.n1, r, n, stage.expected_n(n)
            design = TwoStage._make(number.item() for number in numbers)
            used = max(type_1 / float(wanted.alpha), tables.type_2(stage, r, n) / wanted.beta)
            if used < 1 - NEAR_TIE or self._fits_exactly(design):
                self.found.append(design)
                return
            r = r - 1

    def _fits_exactly(self, design: TwoStage) -> bool:
        """Limits taken from a fixed test are met but for rounding by thousands of designs."""
        r1, n1, r, n, _ = design
        rates = []
        for p in self.wanted.exact_proportions:
            (first, _), (_, at_least) = self._integer_tables(n1, p), self._integer_tables(n - n1, p)
            needed = np.clip(r + 1 - np.arange(r1 + 1, n1 + 1), 0, n - n1 + 1)
            rates.append(Fraction(first[r1 + 1 :] @ at_least[needed], p.denominator**n))
        return self.wanted.met_by_fractions(*rates)
