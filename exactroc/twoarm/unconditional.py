"""Barnard's, Boschloo's and Chan's tests: a statistic orders the tables, and p is a size."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np

from exactroc.core import checks
from exactroc.core.progress import tracked
from exactroc.core.statistic import Evaluated
from exactroc.engine.thresholds import ThresholdRule, in_both_tails
from exactroc.numerics import precise
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.decimals import log_fraction
from exactroc.numerics.precise import Precise
from exactroc.twoarm.engine.edges import find_edges, tables_between
from exactroc.twoarm.engine.margin import EQUALITY, Margin
from exactroc.twoarm.engine.ranking import rank_tables
from exactroc.twoarm.engine.statistic import TableStatistic
from exactroc.twoarm.engine.symmetry import Symmetry
from exactroc.twoarm.region_size import RegionSize, region_size

_SAME_LOG_SIZE = 1e-10  # a hundred times the error of a log size
_COEFFICIENTS_AT_ONCE = 1 << 19
_TRIALS_AT_ONCE = 12
_MOST_COEFFICIENTS = 5 * 10**8  # of all the p-values of one call
_LARGEST_BAND = 10**6
_MOST_PRECISE_TABLES = 1001**2  # a size to 100 digits takes seconds here
# A z can be so far from normal that its own p-value would take millions of digits.
_LARGEST_ODDS = 2**2000

# On the statistic: 1 over its own p-value, a table, or a z.
Bound: TypeAlias = Fraction | tuple[int, int] | float


@dataclass(frozen=True)
class Unconditional(TableStatistic):
    """The order of `statistic`, in which every table with p = 1 scores −inf."""

    statistic: TableStatistic
    margin: Margin = EQUALITY

    @property
    def relabellings(self) -> Symmetry:
        return self.statistic.relabellings

    @property
    def even(self) -> bool:
        return self.statistic.even

    @property
    def scores_share_strengths(self) -> bool:
        """A table adds nothing to p where that peaks at an end of the margin which rules it out."""
        return not self.margin.is_equality

    @property
    def sizes(self) -> RegionSize:
        return region_size(self.arms, self.margin)

    @cached_property
    def first_certain(self) -> tuple[int, int]:
        """The strongest table with p = 1: its region holds all that an end of the margin allows."""
        if self.margin.is_equality:
            return 0, 0
        weakest = []
        for theta in zip(*self.margin.ends, strict=True):
            possible = (
                np.arange(n + 1) if 0 < p < 1 else np.array([int(n * p)])
                for p, n in zip(theta, self.arms, strict=True)
            )
            y1, y2 = np.broadcast_arrays(*possible)
            score = self.statistic.scores(y1, y2).value
            weakest.append((score.min(), int(y1[score.argmin()]), int(y2[score.argmin()])))
        return max(weakest)[1:]

    def estimate(self, y1: Ints, y2: Ints) -> Evaluated:
        last1, last2 = self.first_certain
        score, error, upward = self.statistic.estimate(np.append(y1, last1), np.append(y2, last2))
        return Evaluated(np.where(score > score[-1], score, -np.inf)[:-1], error[:-1], upward[:-1])

    def precise(self, y1: int, y2: int) -> Precise:
        return self.statistic.precise(y1, y2)

    def precise_at(self, bound: Fraction) -> Precise:
        return self.statistic.precise_at(bound)

    def score_at(self, bound: Fraction) -> float:
        return self.statistic.score_at(bound)

    def level(self, bound: Bound) -> float:
        return bound if isinstance(bound, float) else super().level(bound)

    def compare_precisely(self, table: tuple[int, int], n: int, bound: Bound, /) -> int:
        if isinstance(bound, float):
            return precise.compare(self.precise(*table), Fraction(bound) ** 2)
        return super().compare_precisely(table, n, bound)

    def guess(self, totals: Ints, score: float, side: int) -> Floats:
        return self.statistic.guess(totals, score, side)

    def edges_at(self, bound: Bound | None) -> Ints:
        """The edges of the region in which the statistic reaches a bound, or a table's."""
        rule = ThresholdRule(self, in_both_tails(self, bound, bound, strict=False), None, True)
        return find_edges(rule, self.arms, self.arms.totals)

    def critical_bound(self, bound: Fraction) -> Bound | None:
        return _critical_bound(self, 1 / bound)

    def strength(self, y1: Ints, y2: Ints, score: Floats) -> Floats:
        strength, some = np.zeros(y1.size), np.isfinite(score)
        if some.any():
            ranks, keys, *_ = rank_tables(self, y1[some], y2[some])
            if keys.size > (most := _MOST_COEFFICIENTS // self.arms.total):
                allowed = f"small enough for at most {most:,} different unconditional p-values"
                raise ValueError(checks.complaint("n", self.arms.n1, allowed))
            strength[some] = np.maximum(-self._log_pvalues(keys), 0)[ranks]
        return strength

    def table(self, key: int) -> tuple[int, int]:
        y1, y2 = self.arms.table_of(np.array(key))
        return int(y1), int(y2)

    def _log_pvalues(self, keys: Ints) -> Floats:
        """For tables in falling order of the statistic. Those that are close share one band."""
        inner = self.edges_at(self.table(keys[0]))
        log_base = self.sizes.terms(inner)
        first = self.sizes.log_sizes(log_base[None])
        if keys.size == 1:
            return first
        outer = self.edges_at(self.table(keys[-1]))
        between = np.abs(outer - inner)[[1, 4]].sum()
        if between > min(16 * keys.size * self.arms.total, _LARGEST_BAND):
            return np.concatenate([self._log_pvalues(half) for half in np.array_split(keys, 2)])
        band = _Band(self, log_base, inner, outer)
        return np.concatenate([first, band.log_sizes(band.ranks_of(keys[1:]))])


class _Band:
    """The tables between two nested regions, ranked, to be added to the inner one in turn."""

    def __init__(
        self, statistic: Unconditional, log_base: Floats, inner: Ints, outer: Ints
    ) -> None:
        self.y1, self.y2 = tables_between(inner, outer)
        self.sizes, self.log_base = statistic.sizes, log_base
        self.ranks, self.keys, *_ = rank_tables(statistic, self.y1, self.y2)
        self.tables = statistic.arms.key(self.y1, self.y2)

    def ranks_of(self, keys: Ints) -> Ints:
        order = np.argsort(self.tables)
        return self.ranks[order[np.searchsorted(self.tables, keys, sorter=order)]]

    def _terms(self, ranks: Ints) -> Iterator[Floats]:
        joins = np.searchsorted(ranks, self.ranks)  # the first of these regions to hold each table
        order = np.argsort(joins, kind="stable")
        joins, latest = joins[order], self.log_base
        step = max(_COEFFICIENTS_AT_ONCE // latest.size, 1)
        for start in tracked(range(0, ranks.size, step), "Finding the p-values"):
            stop = min(start + step, ranks.size)
            bounds = np.searchsorted(joins, np.arange(start, stop + 1))
            some, counts = order[bounds[0] : bounds[-1]], bounds[1:] - bounds[0]
            rows = self.sizes.with_tables(latest, self.y1[some], self.y2[some], counts)
            latest = rows[-1]
            yield rows

    def log_sizes(self, ranks: Ints) -> Floats:
        """The log size of the region down to each of these rising ranks."""
        return np.concatenate([self.sizes.log_sizes(rows) for rows in self._terms(ranks)])


@lru_cache(maxsize=4096)
def _critical_bound(statistic: Unconditional, alpha: Fraction) -> Bound | None:
    """The bound on the statistic, or the weakest table, of the largest region of size ≤ alpha."""
    arms, sizes, log_alpha = statistic.arms, statistic.sizes, log_fraction(alpha)

    def holds(log_size: float, bound: Bound) -> bool:
        if abs(log_size - log_alpha) > _SAME_LOG_SIZE * (1 - log_alpha / 100):
            return log_size < log_alpha
        if arms.tables > _MOST_PRECISE_TABLES:
            allowed = f"not within 10 digits of a table's unconditional p-value, with {arms}"
            raise ValueError(checks.complaint("alpha", float(alpha), allowed))
        return precise.compare(sizes.precise_size(statistic.edges_at(bound)), alpha) <= 0

    # The statistic's own p-value is near the true one, so step out from its region at alpha.
    regions: dict[bool, tuple[Bound, Ints, Floats]] = {}
    # Along a margin each table between the two regions costs far more, so the steps start shorter.
    odds, stride = 1 / alpha - 1, Fraction(15 if statistic.margin.is_equality else 11, 10)
    bound: Bound = 1 + odds
    while len(regions) < 2:
        edges = statistic.edges_at(bound)
        log_base = sizes.terms(edges)
        verdict = holds(sizes.log_sizes(log_base[None])[0], bound)
        regions[verdict] = bound, edges, log_base
        if verdict and odds < Fraction(1, 10**9):  # all that is left has p = 1, or next to it
            regions[False] = odds, statistic.edges_at(statistic.first_certain), log_base
        if odds > _LARGEST_ODDS and not verdict:
            bound = 2 * statistic.level(bound)
        else:
            odds, stride = odds / stride if verdict else odds * stride, stride * stride
            bound = 1 + odds
    bound, inner, log_base = regions[True]
    band = _Band(statistic, log_base, inner, regions[False][1])
    holding, failing = -1, band.keys.size - 1
    while failing - holding > 1:
        ranks = np.unique(np.linspace(holding + 1, failing - 1, _TRIALS_AT_ONCE).astype(np.int64))
        trials = list(
            zip(band.log_sizes(ranks), map(statistic.table, band.keys[ranks]), strict=True)
        )
        passed = bisect_left(trials, True, key=lambda trial: not holds(*trial))
        holding, failing = [holding, *ranks.tolist(), failing][passed : passed + 2]
    return bound if holding < 0 else statistic.table(band.keys[holding])
