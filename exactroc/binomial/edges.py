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

from exactroc.binomial.evidence import locate
from exactroc.binomial.regions import FixedRegions
from exactroc.binomial.split import Run
from exactroc.binomial.truth import CountTruth
from exactroc.core.decision import Region
from exactroc.core.protocols import Mass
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

    def under(self, truth: CountTruth) -> Mass:
        return _EdgeMass(self, truth)

    def between(self, truth: CountTruth, first: Any, stop: Any) -> Floats:
        return truth.between(first, stop, self.n)


@dataclass(frozen=True)
class _EdgeMass(Mass):
    regions: EdgeRegions
    truth: CountTruth

    @cached_property
    def _known(self) -> dict[Region, Floats]:
        return {}

    def of(self, region: Region) -> Floats:
        if region not in self._known:
            first, *rest = (self.regions.between(self.truth, *ends) for ends in self._ends(region))
            self._known[region] = np.asarray(sum(rest, first))[..., None]
        return self._known[region]

    def _ends(self, region: Region) -> list[tuple[Any, Any]]:
        regions = self.regions
        low, high = regions.kept
        if region is Region.REJECT_LOWER:
            return [(0, low)]
        if region is Region.REJECT_UPPER:
            return [(high, regions.n + 1)]
        first, stop = regions.accepted
        return [(first, stop)] if region is Region.ACCEPT else [(low, first), (stop, high)]

    def log_reject(self) -> Floats:
        return self.truth.log_outside(*self.regions.kept, self.regions.n)


@dataclass(frozen=True)
class _Batch:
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


class BatchRegions(EdgeRegions):
    """Tests along the first axis, a column of n along the second, and thetas along the third."""

    def __init__(self, tests: Sequence[Any], n: Ints) -> None:
        super().__init__(_Batch(tests), n)

    def between(self, truth: CountTruth, first: Any, stop: Any) -> Floats:
        if not truth.shape:
            return super().between(truth, first, stop)
        # Neighbouring thresholds mostly give the same stretch: weigh each distinct one once.
        first, stop, n = (v.ravel() for v in np.broadcast_arrays(first, stop, self.n))
        _, stretch = np.unique(np.where(first < stop, first << 32 | stop, 0), return_inverse=True)
        _, one, where = np.unique(stretch << 32 | n, return_index=True, return_inverse=True)
        mass = truth.between(first[one, None], stop[one, None], n[one, None])
        return np.asarray(mass[where].reshape(len(self.test.tests), len(self.n), -1))
