"""Regions from their edges: the shortcut for sweeps and for huge n.

Every built-in test lays 0..n out in the same order, with any of the five stretches possibly empty:

    reject (RL) | undecided | accept | undecided | reject (RU)
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from exactroc.binomial.engine.regions import FixedRegions
from exactroc.binomial.engine.split import Run
from exactroc.binomial.engine.statistic import locate
from exactroc.binomial.engine.truth import CountTruth
from exactroc.core.decision import REJECTION, Region
from exactroc.core.protocols import RegionProbabilities
from exactroc.numerics.arrays import Floats, Ints

_LAYOUT = (
    Region.REJECT_LOWER,
    Region.UNDECIDED,
    Region.ACCEPT,
    Region.UNDECIDED,
    Region.REJECT_UPPER,
)


class EdgeRegions(FixedRegions):
    """Each pair of edges is searched for only when a region needs it."""

    @cached_property
    def kept(self) -> tuple[Ints, Ints]:
        """The first outcome that does not reject, and the first of RU."""
        first, stop = self.test._reject_edges(self.n)
        return first, np.maximum(first, stop)

    @cached_property
    def accepted(self) -> tuple[Ints, Ints]:
        """The first outcome that accepts, and the one after the last. Rejection wins an overlap."""
        low, high = self.kept
        if Region.ACCEPT.decision not in self.test.may_stop_on:  # a p-value accepts all the rest
            return low, high
        first, stop = self.test._accept_edges(self.n)
        first = np.minimum(np.maximum(first, low), high)
        return first, np.minimum(np.maximum(stop, first), high)

    def outer_tails(self) -> tuple[Ints, Ints]:
        return self.kept

    def runs(self) -> Iterator[list[Run]]:
        edges = (self.kept[0], *self.accepted, self.kept[1], self.n + 1)
        for row in zip(*(np.ravel(edge).tolist() for edge in edges), strict=True):
            stretches = zip(pairwise((0, *row)), _LAYOUT, strict=True)
            yield [(first, stop, region) for (first, stop), region in stretches if first < stop]

    def under(self, truth: CountTruth) -> RegionProbabilities:
        return _EdgeMass(self, truth)


@dataclass(frozen=True)
class _EdgeMass(RegionProbabilities):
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


@dataclass(frozen=True)
class Batch:
    """Many tests as one, so that all bars on the same evidence share a search."""

    tests: Sequence[Any]
    may_stop_on = frozenset({Region.ACCEPT.decision})

    def _edges(self, name: str, n: Ints) -> Ints:
        boundaries = [getattr(test, name)[side] for side in (0, 1) for test in self.tests]
        return locate(boundaries, n).reshape(2, len(self.tests), *n.shape)

    def _reject_edges(self, n: Ints) -> Ints:
        return self._edges("_reject_boundaries", n)

    def _accept_edges(self, n: Ints) -> Ints:
        return self._edges("_accept_boundaries", n)


@dataclass(frozen=True)
class Paired(Batch):
    """A test of its own for each n: `which` holds its index."""

    which: Ints

    def _edges(self, name: str, n: Ints) -> Ints:
        used, row = np.unique(self.which, return_inverse=True)
        sizes, column = np.unique(n, return_inverse=True)
        # A search has a fixed cost, so crossing tests with sizes pays unless most of it is waste.
        if used.size * sizes.size <= 3 * n.size + 2000:
            return Batch([self.tests[i] for i in used])._edges(name, sizes)[:, row, column]
        edges, first_half = np.empty((2, n.size), dtype=np.int64), row < used.size // 2
        for half in (first_half, ~first_half):
            edges[:, half] = Paired(self.tests, self.which[half])._edges(name, n[half])
        return edges
