"""A test on counts, bound to fixed sample sizes."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.binomial.engine.split import CountSplit, Run
from exactroc.binomial.engine.truth import CountTruth, checked_truth
from exactroc.core import checks
from exactroc.core.decision import REJECTION, Region
from exactroc.core.protocols import (
    RegionProbabilities,
    Regions,
    Split,
    TabulatedProbabilities,
    ThresholdRange,
)
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.decimals import Number, log_fraction


class ExactMass(TabulatedProbabilities):
    def log_reject(self) -> Floats:
        return np.asarray(np.vectorize(log_fraction, otypes=[float])(rejection(self)))


def rejection(mass: RegionProbabilities) -> NDArray[Any]:
    """P(reject), over all looks."""
    both = mass.of(Region.REJECT_LOWER) + mass.of(Region.REJECT_UPPER)
    return np.asarray(both.sum(axis=-1), dtype=both.dtype)


class CountRegions(Regions[CountTruth]):
    """What fixed and sequential plans share."""

    test: Any

    @property
    def null_ends(self) -> set[Number]:
        if self.test.null_range is None:
            raise ValueError(checks.complaint("test", self.test, "one with a null, to have a size"))
        return set(self.test.null_range)

    def size(self, *, exact: bool = False) -> NDArray[Any]:
        # The chance of two outer tails falls and then rises in θ, so it peaks at an end of H0.
        weigh = self.exactly_under if exact else self.under
        rates = [rejection(weigh(checked_truth(end))) for end in self.null_ends]
        return np.asarray(np.minimum(np.max(rates, axis=0), 1), dtype=rates[0].dtype)


@dataclass(eq=False)
class FixedRegions(CountRegions):
    test: Any
    n: Ints

    @abstractmethod
    def runs(self) -> Iterator[list[Run]]:
        """For each n in C order, the stretches of y that make up 0..n, none of them empty."""

    def exactly_under(self, truth: CountTruth) -> RegionProbabilities:
        plans = list(zip(self.n.ravel().tolist(), self.runs(), strict=True))
        which = np.arange(self.n.size).reshape(self.n.shape)
        which, truths = np.broadcast_arrays(which, truth.exact_array())
        cells = [(exact, *plans[i]) for i, exact in zip(which.flat, truths.flat, strict=True)]
        for exact, n, _ in cells:
            exact.check_size(n)
        masses = {region: np.full(which.size, Fraction(0)) for region in Region}
        for cell, (exact, n, runs) in enumerate(cells):
            for first, stop, region in runs:
                masses[region][cell] += exact.between(first, stop, n)
        return ExactMass({region: v.reshape(*which.shape, 1) for region, v in masses.items()})

    def split(self, look: int) -> Split:
        return CountSplit(self.test, int(self.n), tuple(next(self.runs())))

    def outer_tails(self) -> tuple[Ints, Ints]:
        """Where the rejections that start at y = 0 stop, and those that end at n begin."""
        edges = []
        for n, runs in zip(self.n.ravel().tolist(), self.runs(), strict=True):
            kept = [run for run in runs if run[2] not in REJECTION]
            edges.append((kept[0][0], kept[-1][1]) if kept else (n + 1, 0))
        lower, upper = np.array(edges).T
        return lower, upper

    def span(self, test: Any, among: Any = slice(None)) -> tuple[ThresholdRange, ThresholdRange]:
        n = self.n.ravel()[among]
        lower_stop, upper_first = (edge.ravel()[among] for edge in self.outer_tails())
        everything = lower_stop >= upper_first
        spans = []
        for evidence, first in zip(test._tails, (n + 1 - lower_stop, upper_first), strict=True):
            if evidence is None:
                spans.append(
                    ThresholdRange(
                        rejected=-np.inf if np.any((first <= n) & ~everything) else np.inf
                    )
                )
                continue
            first = np.where(everything, evidence.start(n), first)
            kept, rejected = evidence.strength(np.stack([first - 1, first]), n)
            spans.append(
                ThresholdRange(float(kept.max()), float(rejected[first <= n].min(initial=np.inf)))
            )
        return spans[0], spans[1]
