"""Regions from the edges of their five zones: the shortcut for sweeps and for huge n."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from exactroc.binomial.engine.regions import FixedRegions, ranges_at_edges
from exactroc.binomial.engine.split import Run
from exactroc.binomial.engine.statistic import Mirrored, TailStatistic, TwoTails
from exactroc.binomial.engine.truth import CountTruth
from exactroc.core import checks
from exactroc.core.decision import REJECTION, Region
from exactroc.core.looks import Looks
from exactroc.core.probabilities import RegionProbabilities
from exactroc.core.protocols import ThresholdRange
from exactroc.core.rule import Rule
from exactroc.core.statistic import LOWER, TestStatistic
from exactroc.engine import zones
from exactroc.engine.thresholds import Pair, Threshold, ThresholdRule, by_statistic
from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.numerics.decimals import Number


def find_edges(thresholds: Sequence[Threshold], n: Ints) -> Ints:
    """For every threshold and every n: the first y above its edge.

    That is the first y beyond an upper threshold, or the first that is not beyond a lower one.
    """
    flat = n.ravel()
    tails = [s.tail if isinstance(s, Mirrored) else s for s, *_ in thresholds]
    first = np.empty((len(thresholds), flat.size), dtype=np.int64)
    first[:] = flat + 1
    for tail, places in by_statistic(tails).items():
        assert isinstance(tail, TailStatistic)
        # Mirrored thresholds, and those of many tests in a sweep, are often the same.
        keys = [(thresholds[i].bound.as_integer_ratio(), thresholds[i].strict) for i in places]
        distinct = {key: thresholds[i] for key, i in zip(keys, places, strict=True)}
        row = {key: index for index, key in enumerate(distinct)}
        first[places] = tail.first_beyond([*distinct.values()], flat)[[row[key] for key in keys]]
    lower = np.array([[threshold.side == LOWER] for threshold in thresholds])
    return np.where(lower, flat + 1 - first, first).reshape(len(thresholds), *n.shape)


def _every_pair_at_every_n(pairs: Sequence[Pair], n: Ints) -> Ints:
    thresholds = [pair[side] for side in (0, 1) for pair in pairs]
    return find_edges(thresholds, n).reshape(2, len(pairs), *n.shape)


def _one_pair_at_each_n(pairs: Sequence[Pair], which: Ints, n: Ints) -> Ints:
    used, row = np.unique(which, return_inverse=True)
    sizes, column = np.unique(n, return_inverse=True)
    # A search has a fixed cost, so crossing pairs with sizes pays unless most of it is waste.
    if used.size * sizes.size <= 3 * n.size + 2000:
        return _every_pair_at_every_n([pairs[i] for i in used], sizes)[:, row, column]
    edges, first_half = np.empty((2, n.size), dtype=np.int64), row < used.size // 2
    for half in (first_half, ~first_half):
        edges[:, half] = _one_pair_at_each_n(pairs, which[half], n[half])
    return edges


class EdgeRegions(FixedRegions):
    """Subclasses give the edges. Those of the accepting zone are asked for only if needed."""

    @abstractmethod
    def _rejection_edges(self) -> Ints: ...

    @abstractmethod
    def _acceptance_edges(self) -> Sequence[Values] | Ints: ...

    @cached_property
    def kept(self) -> tuple[Ints, Ints]:
        """The first outcome that does not reject, and the first of RU."""
        first, stop = self._rejection_edges()
        return first, np.maximum(first, stop)

    @cached_property
    def accepted(self) -> tuple[Ints, Ints]:
        """The first outcome that accepts, and the one after the last."""
        first, stop = self._acceptance_edges()
        return zones.accepted_within(self.kept, (first, stop))

    def runs(self) -> Iterator[list[Run]]:
        edges = (self.kept[0], *self.accepted, self.kept[1], self.n + 1)
        for row in zip(*(np.ravel(edge).tolist() for edge in edges), strict=True):
            stretches = zip(pairwise((0, *row)), zones.REGIONS, strict=True)
            yield [(first, stop, region) for (first, stop), region in stretches if first < stop]

    def under(self, truth: CountTruth) -> RegionProbabilities:
        return _EdgeProbabilities(self, truth)

    def threshold_ranges(self, statistic: TestStatistic) -> tuple[ThresholdRange, ThresholdRange]:
        if not isinstance(statistic, TwoTails):
            return super().threshold_ranges(statistic)
        return ranges_at_edges(statistic, *map(np.ravel, (self.n, *self.kept)))


@dataclass(eq=False)
class SearchedRegions(EdgeRegions):
    """The regions of monotone rules. All thresholds on the same statistic share one search.

    `which` picks the rule: one index for every n, an index for each of a flat array of n, or None
    to put every rule along a new first axis.
    """

    rules: Sequence[ThresholdRule]
    which: int | Ints | None
    n: Ints

    def _edges(self, pairs: Sequence[Pair]) -> Ints:
        if isinstance(self.which, np.ndarray):
            return _one_pair_at_each_n(pairs, self.which, self.n)
        edges = _every_pair_at_every_n(pairs, self.n)
        return edges if self.which is None else edges[:, self.which]

    def _for_each_n(self, by_rule: list[bool]) -> Values:
        if self.which is None:
            return np.reshape(by_rule, (-1,) + (1,) * self.n.ndim)
        return np.array(by_rule)[self.which]

    def _rejection_edges(self) -> Ints:
        return self._edges([rule.reject for rule in self.rules])

    def _acceptance_edges(self) -> Sequence[Values]:
        nothing = Threshold(None, LOWER), Threshold(None, LOWER)
        pairs = [rule.accept or nothing for rule in self.rules]
        first, stop = self._edges(pairs) if any(rule.accept for rule in self.rules) else (0, 0)
        rest = self._for_each_n([rule.accepts_rest for rule in self.rules])
        return first, np.where(rest, self.n + 1, stop)


@dataclass(frozen=True, eq=False)
class StoppingCounts(Rule):
    """A rule given by its edges at each look: where RL stops and RU starts; then those of A_y."""

    looks: Looks
    edges: Ints
    null: Number | None

    def edges_at(self, n: Values) -> Ints:
        look = np.minimum(np.searchsorted(self.looks.ns, n), len(self.looks) - 1)
        if (unknown := np.take(self.looks.ns, look) != n).any():
            allowed = f"one of the design's {self.looks}"
            raise ValueError(checks.complaint("n", np.asarray(n)[unknown][0], allowed))
        return np.asarray(self.edges[:, look])

    def decisions(self, y: Ints, n: Any, /) -> Ints:
        lower_stop, upper_first, accept_first, accept_stop = self.edges_at(n)
        accepted = (y >= accept_first) & (y < accept_stop)
        return np.where((y < lower_stop) | (y >= upper_first), 1, np.where(accepted, -1, 0))


class GivenRegions(EdgeRegions):
    def __init__(self, rule: StoppingCounts, n: Ints) -> None:
        self.n, self._edges = n, rule.edges_at(n)

    def _rejection_edges(self) -> Ints:
        return self._edges[:2]

    def _acceptance_edges(self) -> Sequence[Values]:
        return self._edges[2], self._edges[3]


@dataclass(frozen=True)
class _EdgeProbabilities(RegionProbabilities):
    regions: EdgeRegions
    truth: CountTruth

    @cached_property
    def _outer(self) -> Floats:
        (low, high), n = self.regions.kept, self.regions.n
        return self.truth.between([(0, low), (high, n + 1)], n)[..., None]

    @cached_property
    def _inner(self) -> Floats:
        (low, high), accepted = self.regions.kept, self.regions.accepted
        return self.truth.between(list(pairwise((low, *accepted, high))), self.regions.n)[..., None]

    def of(self, region: Region) -> Floats:
        if region in REJECTION:
            return np.asarray(self._outer[REJECTION.index(region)])
        below, accept, above = self._inner
        return np.asarray(accept if region is Region.ACCEPT else below + above)

    def log_reject(self) -> Floats:
        return self.truth.log_outside(*self.regions.kept, self.regions.n)
