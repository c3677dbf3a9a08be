"""The sizes of nested rejection regions, from which an unconditional test takes its p-values.

A region's probability along the null is a polynomial, fixed by some *terms* to which each table
adds its own part. They are kept as logs, so no p-value underflows.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from exactroc.numerics import bernstein, precise
from exactroc.numerics.arrays import Floats, Ints, log_sum
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import Proportion
from exactroc.numerics.hypergeometric import log_odds_below, log_pmf, log_sides
from exactroc.numerics.precise import Precise
from exactroc.twoarm.engine.lattice import Arms, integers
from exactroc.twoarm.engine.margin import Margin

_FEW_IN_A_GROUP = 8
_TABLES_AT_ONCE = 1024


@dataclass(frozen=True)
class RegionSize(ABC):
    """The largest probability of a region, given by its edges, along one margin."""

    arms: Arms
    margin: Margin

    @abstractmethod
    def terms(self, edges: Ints) -> Floats: ...

    @abstractmethod
    def with_tables(self, terms: Floats, y1: Ints, y2: Ints, counts: Ints) -> Floats:
        """A row of terms for each rising count, with so many of these tables added."""

    @abstractmethod
    def log_sizes(self, rows: Floats) -> Floats: ...

    @abstractmethod
    def precise_size(self, edges: Ints) -> Precise: ...


class OverCommonProportion(RegionSize):
    """The probability is Σ c_s P(Y1 + Y2 = s), and the terms are the c_s = P(reject | s)."""

    def terms(self, edges: Ints) -> Floats:
        totals = np.tile(integers(self.arms.totals), 2)
        odds = log_odds_below(edges[[1, 4]].ravel(), totals, *self.arms)
        below, above = log_sides(odds.reshape(2, -1))
        return np.asarray(np.logaddexp(below[0], above[1]))

    def with_tables(self, terms: Floats, y1: Ints, y2: Ints, counts: Ints) -> Floats:
        totals, logs = y1 + y2, log_pmf(y1, y2, *self.arms)
        rows = np.empty((len(counts), terms.size))
        for row, (first, last) in zip(rows, pairwise([0, *counts.tolist()]), strict=True):
            row[:] = terms
            np.logaddexp.at(row, totals[first:last], logs[first:last])
            terms = row
        return rows

    def log_sizes(self, rows: Floats) -> Floats:
        return bernstein.log_maximum(rows)

    def precise_size(self, edges: Ints) -> Precise:
        first, second = ([math.comb(n, y) for y in range(n + 1)] for n in self.arms)
        weights = [
            sum(first[y] * second[total - y] for y in (*range(start, lower), *range(upper, stop)))
            for total, (start, lower, _, _, upper, stop) in enumerate(edges.T.tolist())
        ]
        return bernstein.precise_maximum(weights)


class AlongMargin(RegionSize):
    """The terms are the probabilities at the margin's nodes.

    The statistic rises with y1 and falls with y2, so at each y2 the region is two tails of arm 1.
    """

    @cached_property
    def _log_pmfs(self) -> list[Floats]:
        """For each arm, a row for each count."""
        return [
            log_binomial_pmf(np.arange(n + 1)[:, None], n, theta)
            for n, theta in zip(self.arms, self.margin.nodes(self.arms.total), strict=True)
        ]

    @cached_property
    def _log_tails(self) -> tuple[Floats, Floats]:
        """log P(Y1 < y) and log P(Y1 ≥ y), for y up to n1 + 1."""
        logs = np.pad(self._log_pmfs[0], [(1, 1), (0, 0)], constant_values=-np.inf)
        return np.logaddexp.accumulate(logs[:-1]), np.logaddexp.accumulate(logs[:0:-1])[::-1]

    def _first_past(self, edge: Ints) -> Ints:
        """For each y2, the first y1 past an edge."""
        y2 = np.arange(self.arms.n2 + 1)
        return np.searchsorted(integers(self.arms.totals) - edge, y2) - y2

    def terms(self, edges: Ints) -> Floats:
        below, above = self._log_tails
        tails = below[self._first_past(edges[1])], above[self._first_past(edges[4])]
        return np.asarray(np.logaddexp(*(log_sum(each + self._log_pmfs[1], 0) for each in tails)))

    def with_tables(self, terms: Floats, y1: Ints, y2: Ints, counts: Ints) -> Floats:
        (first, second), rows = self._log_pmfs, np.tile(terms, (len(counts), 1))
        for start in range(0, y1.size, _TABLES_AT_ONCE):
            some = slice(start, start + _TABLES_AT_ONCE)
            here = (counts > start) & (counts <= some.stop)
            ends, place = np.unique(counts[here] - start, return_inverse=True)
            logs = first[y1[some]] + second[y2[some]]
            # Running sums of logs are slow, so first add up the tables between the sums wanted.
            groups = np.split(logs, ends[ends < len(logs)])
            if len(groups) * _FEW_IN_A_GROUP < len(logs):
                logs, ends = (
                    np.array([log_sum(each, 0) for each in groups]),
                    np.arange(ends.size) + 1,
                )
            sums = np.logaddexp.accumulate(np.vstack([terms, logs]))
            rows[here], terms = sums[ends[place]], sums[-1]
        return rows

    def log_sizes(self, rows: Floats) -> Floats:
        return bernstein.log_maximum(rows, at_nodes=True)

    def precise_size(self, edges: Ints) -> Precise:
        lower, upper = self._first_past(edges[1]), self._first_past(edges[4])
        ways = [np.array([math.comb(n, y) for y in range(n + 1)], dtype=object) for n in self.arms]

        def pmf(ways: Any, theta: Proportion) -> Any:
            wins, losses = (np.cumprod([1] + [chance] * (len(ways) - 1)) for chance in theta)
            return ways * wins * losses[::-1]

        def height(p: Any, q: Any) -> Any:
            first, second = map(pmf, ways, self.margin.at(Proportion(p, q), precise.real))
            below, above = np.cumsum([0, *first]), np.cumsum([0, *first[::-1]])[::-1]
            return second @ (below[lower] + above[upper])

        terms = self.terms(edges)
        return bernstein.precise_peak(np.exp(terms - terms.max()), height)


@lru_cache(maxsize=2)
def region_size(arms: Arms, margin: Margin) -> RegionSize:
    return (OverCommonProportion if margin.is_equality else AlongMargin)(arms, margin)
