"""Error spending on two arms: at each look, the widest tail of a p-value that fits a budget.

Under H0 the largest rate along the margin must fit. Two nominal levels are found that enclose the
answer. The tables between them are put in order of evidence, and bisection finds the first that
does not fit.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import tee
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from exactroc.core.looks import Looks
from exactroc.core.rule import Rule
from exactroc.core.statistic import LOWER, UPPER
from exactroc.engine.spending import LEAST_LEVEL, RESERVE, Running
from exactroc.engine.thresholds import is_monotone
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.numerics.decimals import short_decimal
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.layout import EdgeLayout
from exactroc.twoarm.engine.rates_at_nodes import Nodes
from exactroc.twoarm.engine.statistic import StatisticBySize
from exactroc.twoarm.engine.tiles import (
    TILE,
    Place,
    Tiles,
    carry,
    check_work,
    diagonals_of_tiles,
)

# The most that the windows and the sums can leave out, however small the budget.
_OMITTED = 2e-17
# Scores or p-values that agree this closely are not told apart.
_TIE = 1e-9
# Nearer to 1, an unconditional test has many p-values that only mpmath can tell from the level.
HIGHEST_LEVEL = 1 - 1e-6
# While a step of the search adds fewer tables than this, the next one is longer.
_FEW_TABLES = 10_000


class _Tail:
    """The tables with p ≤ level at one look; or, if it `accepts`, those with p > level.

    `edges` has the first y1 with p > level on each diagonal of `totals`, and the first after those.
    """

    def __init__(self, level: float, accepts: bool, totals: range, edges: Ints) -> None:
        self.level, self.accepts, self._first_total = level, accepts, totals.start
        padded = np.pad(edges.astype(np.int32), [(0, 0), (0, TILE)])
        self._edges = sliding_window_view(padded, TILE, axis=1)

    def holds(self, place: Place, shape: tuple[int, ...]) -> Bools:
        """Whether it holds each table of a tile."""
        (row, column), (height, width) = place, shape
        start = (row + column) * TILE - self._first_total
        first, stop = self._edges[:, start : start + height, :width]
        y1 = np.arange(row * TILE, row * TILE + height, dtype=np.int32)[:, None]
        kept = (y1 >= first) & (y1 < stop)
        return np.asarray(kept if self.accepts else ~kept)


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
    """A bound is a nominal level, and `rule_at` gives the p-value's rule at one."""

    def __init__(
        self,
        statistic: StatisticBySize,
        rule_at: Callable[[float], Rule],
        looks: Looks,
        nodes: Nodes,
        budgets: Sequence[Fraction],
    ) -> None:
        self._statistic, self._rule_at, self._nodes = statistic, rule_at, nodes
        self._sizes = [statistic.at(n).arms for n in looks]
        least = min((float(budget) for budget in budgets if budget), default=1.0)
        log_tail = math.log(max(least * RESERVE, _OMITTED) / (8 * len(looks)))
        to_check, to_keep = tee(nodes.window(arms, log_tail) for arms in self._sizes)
        check_work(looks, self._sizes, to_check)
        self._windows = list(to_keep)
        self._tiles: Tiles = {(0, 0): np.ones((1, 1))}
        self._arms, self._efficacy = Arms(0, 0), LEAST_LEVEL
        self._spent = self._rate([])

    def advance(self, look: int) -> None:
        if self._tiles:
            self._tiles = carry(self._tiles, self._arms, self._sizes[look], self._windows[look])
        self._arms = self._sizes[look]
        self._at_this_look = self._statistic.at(self._arms.n1)

    def stop(self, side: int, bound: float) -> None:
        if not self._accepts(side):
            self._efficacy = bound
        if self._tiles and not (self._accepts(side) and bound >= HIGHEST_LEVEL):
            tail, arrived, self._tiles = self._tail(bound, self._accepts(side)), self._tiles, {}
            for place, share in arrived.items():
                if not (stopped := tail.holds(place, share.shape)).all():
                    self._tiles[place] = share * ~stopped if stopped.any() else share

    def spend(self, side: int, budget: Fraction) -> float:
        accepts, limit = self._accepts(side), float(budget) * (1 - RESERVE) - _OMITTED
        left = limit - self._nodes.largest(self._spent)
        # The levels of the narrowest and of the widest tail.
        ends = (HIGHEST_LEVEL, self._efficacy) if accepts else (LEAST_LEVEL, HIGHEST_LEVEL)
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
            chosen = outer.holds(place, share.shape)
            if inner and chosen.any():
                chosen &= ~inner.holds(place, share.shape)
            if chosen.any():
                yield place, share if chosen.all() else share * chosen

    def _rate(self, tiles: Iterable[tuple[Place, Floats]]) -> Floats:
        return self._nodes.rate(self._arms, tiles)

    def _widest_level(
        self, start: float, ends: tuple[float, float], accepts: bool, limit: float
    ) -> float:
        """Search from `start`, and add the tail that is found to what has been spent."""
        inner, stride = self._tail(start, accepts), 1.0
        while self._nodes.largest(rate := self._spent + self._rate(self._within(inner))) > limit:
            if inner.level == ends[0]:
                return ends[0]
            inner, stride = self._tail(_towards(inner.level, ends[0], stride), accepts), 2 * stride
        stride = 0.7
        while inner.level != ends[1]:
            outer = self._tail(_towards(inner.level, ends[1], stride), accepts)
            between = list(self._within(outer, inner))
            wider = rate + self._rate(between)
            if self._nodes.largest(wider) > limit:
                level = self._level_between(inner, outer, between, rate, limit)
                # The tail that the level really draws is what counts.
                wider = rate + self._rate(self._within(self._tail(level, accepts), inner))
                if self._nodes.largest(wider) <= limit:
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
            if self._nodes.largest(wider) <= limit:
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
    return min(max(level, LEAST_LEVEL), HIGHEST_LEVEL)
