"""Error spending on two arms: at each look, the widest tail of a p-value that fits a budget.

Under H0 a rate is a polynomial along the margin, kept as its values at fixed nodes. Its certified
maximum must fit. Two nominal levels are found that enclose the answer. Then the tables between them
are put in order of evidence, and bisection finds the first that does not fit.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from exactroc.core.looks import Looks
from exactroc.core.rule import Rule
from exactroc.core.statistic import LOWER, UPPER
from exactroc.engine.spending import LEAST_LEVEL, MOST_LEVEL, RESERVE, Running
from exactroc.engine.thresholds import is_monotone
from exactroc.numerics import bernstein
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.numerics.decimals import Proportion, short_decimal
from exactroc.numerics.surface import Block, SegmentSum
from exactroc.numerics.windows import binomial_window
from exactroc.twoarm.engine.lattice import Arms, integers
from exactroc.twoarm.engine.layout import EdgeLayout, check_diagonals, diagonals_of
from exactroc.twoarm.engine.margin import Margin
from exactroc.twoarm.engine.regions import check_schedule
from exactroc.twoarm.engine.statistic import StatisticBySize, checked_arms
from exactroc.twoarm.engine.tiles import (
    TILE,
    Place,
    Tiles,
    carry,
    check_work,
    counts_of,
    diagonals_of_tiles,
    null_band,
    tiles_of,
)

# The most that the windows and the sums can leave out, however small the budget.
_OMITTED = 2e-17
# Scores or p-values that agree this closely are not told apart.
_TIE = 1e-9
# While a step of the search adds fewer tables than this, the next one is longer.
_FEW_TABLES = 10_000


@dataclass(frozen=True)
class _Tail:
    """The tables with p ≤ level at one look; or, to accept, those with p > level."""

    level: float
    accepts: bool
    totals: range
    edges: Ints  # on each diagonal, the first y1 with p > level, and the first after those

    def holds(self, rows: range, columns: range) -> Bools | np.bool_:
        """Whether it holds each table of a rectangle; one answer, if that is the same for all."""
        start = diagonals_of(rows, columns).start - self.totals.start
        first, stop = self.edges[:, start : start + len(rows) + len(columns) - 1]
        # The rectangle meets each of these diagonals from `least` to `most`.
        steps = np.arange(first.size)
        least = rows.start + np.maximum(steps + 1 - len(columns), 0)
        most = rows.start + np.minimum(steps, len(rows) - 1)
        if ((most < first) | (least >= stop)).all():
            return np.bool_(not self.accepts)
        if ((least >= first) & (most < stop)).all():
            return np.bool_(self.accepts)
        first, stop = (sliding_window_view(edge, len(columns)) for edge in (first, stop))
        y1 = integers(rows)[:, None]
        return np.asarray(((y1 >= first) & (y1 < stop)) == self.accepts)


class _Band(NamedTuple):
    """Some tables, and the share of the paths to each that have not stopped."""

    y1: Ints
    y2: Ints
    share: Floats

    def take(self, some: Ints | slice) -> "_Band":
        return _Band(self.y1[some], self.y2[some], self.share[some])

    def tiles(self) -> Iterator[tuple[Place, Floats]]:
        rows, columns = self.y1 // TILE, self.y2 // TILE
        keys = rows << 32 | columns
        order = np.argsort(keys)
        for some in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
            if some.size:
                tile = np.zeros((TILE, TILE))
                tile[self.y1[some] % TILE, self.y2[some] % TILE] = self.share[some]
                yield (int(rows[some[0]]), int(columns[some[0]])), tile


class RunningTables(Running[float]):
    """A bound is a nominal level. The truth is a margin, all of which counts, or one pair."""

    def __init__(
        self,
        statistic: StatisticBySize,
        rule_at: Callable[[float], Rule],
        looks: Looks,
        truth: Margin | tuple[float, float],
        budgets: Sequence[Fraction],
    ) -> None:
        check_schedule(looks, statistic.limits, "looks")
        self._statistic, self._rule_at = statistic, rule_at
        self._sizes = [checked_arms(n, statistic.ratio, statistic.limits) for n in looks]
        least = min((float(budget) for budget in budgets if budget), default=1.0)
        log_tail = math.log(max(least * RESERVE, _OMITTED) / (8 * len(looks)))
        self._windows: list[set[Place]] = []

        def one_by_one() -> Iterator[set[Place]]:
            for arms in self._sizes:
                self._windows.append(self._window(arms, truth, log_tail))
                yield self._windows[-1]

        check_work(looks, self._sizes, one_by_one())
        if isinstance(truth, Margin):
            self._sum = SegmentSum(truth.nodes(self._sizes[-1].total))
        else:
            first, second = (Proportion.of_decimals(np.array([theta])) for theta in truth)
            self._sum = SegmentSum((first, second))
        self._spent = self._sum.values.copy()
        self._tiles: Tiles = {(0, 0): np.ones((1, 1))}
        self._arms, self._efficacy = Arms(0, 0), LEAST_LEVEL

    def _window(
        self, arms: Arms, truth: Margin | tuple[float, float], log_tail: float
    ) -> set[Place]:
        if isinstance(truth, Margin):
            check_diagonals(arms.totals, arms, self._statistic.limits)
            return null_band(arms, integers(arms.totals), log_tail)
        ends = (binomial_window(n, p, log_tail) for n, p in zip(arms, truth, strict=True))
        rows, columns = (tiles_of(range(int(first), int(last) + 1)) for first, last in ends)
        return set(product(rows, columns))

    def advance(self, look: int) -> None:
        if self._tiles:
            self._tiles = carry(self._tiles, self._arms, self._sizes[look], self._windows[look])
        self._arms = self._sizes[look]
        self._at_this_look = self._statistic.at(self._arms.n1)

    def stop(self, side: int, bound: float) -> None:
        if not self._accepts(side):
            self._efficacy = bound
        if self._tiles and not (self._accepts(side) and bound >= MOST_LEVEL):
            tail, arrived, self._tiles = self._tail(bound, self._accepts(side)), self._tiles, {}
            for place, share in arrived.items():
                stopped = tail.holds(*self._counts(place))
                if not stopped.all():
                    self._tiles[place] = share * ~stopped if stopped.ndim else share

    def spend(self, side: int, budget: Fraction) -> float:
        accepts, limit = self._accepts(side), float(budget) * (1 - RESERVE) - _OMITTED
        left = limit - self._largest(self._spent)
        # The levels of the narrowest and of the widest tail.
        ends = (MOST_LEVEL, self._efficacy) if accepts else (LEAST_LEVEL, MOST_LEVEL)
        if left <= 0:
            level = ends[0]
        elif not self._tiles:  # no study gets here, so any level will do
            level = self._efficacy if accepts else float(f"{left:.2g}")
        else:
            start = max(0.5, self._efficacy) if accepts else left
            level = self._widest_level(start, ends, accepts, limit)
        self.stop(side, level)
        return level

    def _accepts(self, side: int) -> bool:
        return side in (LOWER, UPPER) and side != self._at_this_look.side

    def _counts(self, place: Place) -> tuple[range, range]:
        return counts_of(place[0], self._arms.n1), counts_of(place[1], self._arms.n2)

    def _tail(self, level: float, accepts: bool) -> _Tail:
        rule, totals = (
            self._rule_at(level).at(self._arms.n1),
            diagonals_of_tiles(self._tiles, self._arms),
        )
        assert is_monotone(rule)
        edges = EdgeLayout(rule, self._arms, self._statistic.limits).edges(totals)
        return _Tail(level, accepts, totals, edges[[1, 4]])

    def _within(self, outer: _Tail, inner: _Tail | None = None) -> Iterator[tuple[Place, Floats]]:
        """The shares in a tail, less those in a narrower one."""
        for place, share in self._tiles.items():
            counts = self._counts(place)
            chosen = outer.holds(*counts)
            if inner and chosen.any():
                chosen = chosen & ~inner.holds(*counts)
            if chosen.any():
                yield place, share * chosen if chosen.ndim else share

    def _rate(self, tiles: Iterable[tuple[Place, Floats]]) -> Floats:
        """The chance of ending in these tables, at each node."""
        self._sum.values = np.zeros_like(self._spent)
        for place, share in tiles:
            rows, columns = self._counts(place)
            self._sum.add(Block(self._arms, rows, columns, share[: len(rows), : len(columns)]))
        return self._sum.values

    @staticmethod
    def _largest(rate: Floats) -> float:
        return float(rate[0] if rate.size == 1 else bernstein.maximum_of_values([rate[None]])[0])

    def _widest_level(
        self, start: float, ends: tuple[float, float], accepts: bool, limit: float
    ) -> float:
        """Search from `start`, and add the tail that is found to what has been spent."""
        inner, stride = self._tail(start, accepts), 1.0
        while self._largest(rate := self._spent + self._rate(self._within(inner))) > limit:
            if inner.level == ends[0]:
                return ends[0]
            inner, stride = self._tail(_towards(inner.level, ends[0], stride), accepts), 2 * stride
        stride = 0.7
        while inner.level != ends[1]:
            outer = self._tail(_towards(inner.level, ends[1], stride), accepts)
            between = list(self._within(outer, inner))
            wider = rate + self._rate(between)
            if self._largest(wider) > limit:
                level = self._level_between(inner, outer, between, rate, limit)
                # The tail that the level really draws is what counts.
                wider = rate + self._rate(self._within(self._tail(level, accepts), inner))
                if self._largest(wider) <= limit:
                    self._spent = wider
                    return level
                break
            inner, rate = outer, wider
            if sum(np.count_nonzero(share) for _, share in between) < _FEW_TABLES:
                stride *= 2
        self._spent = rate
        return inner.level

    def _level_between(
        self,
        inner: _Tail,
        outer: _Tail,
        between: list[tuple[Place, Floats]],
        rate: Floats,
        limit: float,
    ) -> float:
        """A short decimal that takes in as many as fit of the tables between two tails."""
        parts = []
        for (row, column), share in between:
            y1, y2 = np.nonzero(share)
            parts.append((y1 + row * TILE, y2 + column * TILE, share[y1, y2]))
        band = _Band(*map(np.concatenate, zip(*parts, strict=True)))
        score = self._at_this_look.scores(band.y1, band.y2).value
        order = np.argsort(score if inner.accepts else -score)
        band, score = band.take(order), score[order]
        tied = np.isclose(score[1:], score[:-1], rtol=_TIE, atol=_TIE)
        starts = np.flatnonzero(np.r_[True, ~tied, True])
        fitting, failing = 0, len(starts) - 1
        while failing - fitting > 1:
            middle = (fitting + failing) // 2
            wider = rate + self._rate(band.take(slice(starts[fitting], starts[middle])).tiles())
            if self._largest(wider) <= limit:
                fitting, rate = middle, wider
            else:
                failing = middle
        # The last table that fits, if one does, and the first that does not.
        pair = band.take(slice(max(starts[fitting] - 1, 0), starts[fitting] + 1))
        *taken, left_out = np.exp(-self._at_this_look.strengths(pair.y1, pair.y2)).tolist()
        return _short_level(taken[0] if taken else inner.level, left_out, inner.level)


def _towards(level: float, end: float, stride: float) -> float:
    """A level about `stride` nearer to `end` in log odds, and not beyond it."""
    distance = special.logit(end) - special.logit(level)
    if abs(distance) <= stride:
        return end
    return float(special.expit(special.logit(level) + math.copysign(stride, distance)))


def _short_level(taken: float, left_out: float, inner: float) -> float:
    """A level between two p-values. If they are too close, it stops short of both."""
    direction = 1 if left_out > inner else -1
    limit = left_out * (1 - direction * _TIE)
    start = taken * (1 + direction * _TIE)
    if direction * (limit - start) <= 0:
        start = limit * (1 - direction * 1e-6)
    level = float(short_decimal(*sorted(map(Fraction, (start, limit)))))
    return min(max(level, LEAST_LEVEL), MOST_LEVEL)
