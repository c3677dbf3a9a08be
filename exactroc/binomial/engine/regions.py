"""A rule on counts, bound to fixed sample sizes: what enumeration and the edge search share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.binomial.engine.split import CountSplit, Run, zones_of_runs
from exactroc.binomial.engine.statistic import TwoTails
from exactroc.binomial.engine.truth import CountTruth
from exactroc.core.decision import REJECTION, Decision, Region
from exactroc.core.probabilities import RegionProbabilities, TabulatedProbabilities, by_look
from exactroc.core.protocols import Regions, ThresholdRange
from exactroc.core.split import Split
from exactroc.core.statistic import TestStatistic
from exactroc.engine.enumeration import threshold_range
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.numerics.decimals import log_fraction
from exactroc.numerics.search import first_passing


class ExactProbabilities(TabulatedProbabilities):
    def log_reject(self) -> Floats:
        return np.asarray(np.vectorize(log_fraction, otypes=[float])(rejection(self)))


def rejection(mass: RegionProbabilities) -> NDArray[Any]:
    """P(reject), over all looks."""
    both = by_look(mass, Decision.REJECT)
    return np.asarray(both.sum(axis=-1), dtype=both.dtype)


class FixedRegions(Regions[CountTruth]):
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
        return ExactProbabilities({r: v.reshape(*which.shape, 1) for r, v in masses.items()})

    def split(self, look: int) -> Split:
        return CountSplit(int(self.n), tuple(next(self.runs())))

    def threshold_ranges(self, statistic: TestStatistic) -> tuple[ThresholdRange, ThresholdRange]:
        return ranges_of_runs(statistic, self.n.ravel(), list(self.runs()))


def _outer_tails(n: int, runs: Sequence[Run]) -> tuple[int, int]:
    """Where the rejections that start at y = 0 stop, and those that end at n begin."""
    kept = [run for run in runs if run[2] not in REJECTION]
    return (kept[0][0], kept[-1][1]) if kept else (n + 1, 0)


def _where_tails_meet(statistic: TwoTails, n: Ints) -> Ints:
    """The first y that is stronger in the upper tail than in the lower."""
    lower, upper = statistic.lower, statistic.upper
    if lower is None or upper is None:
        return 0 * n if lower is None else n + 1

    def probe(y: Ints, rows: Ints) -> tuple[Bools, Floats]:
        sizes = n[rows, None]
        return upper.value(y, sizes) >= lower.value(sizes - y, sizes), np.full(y.shape, np.nan)

    return first_passing(probe, 0 * n, n, upper.guess(0.0, n))


def ranges_at_edges(
    statistic: TwoTails, n: Ints, lower_stop: Ints, upper_first: Ints
) -> tuple[ThresholdRange, ThresholdRange]:
    """A monotone statistic has its extremes at the edges of the two tails."""
    everything, ranges = lower_stop >= upper_first, []
    if everything.any():
        lower_stop, upper_first = lower_stop.copy(), upper_first.copy()
        lower_stop[everything] = upper_first[everything] = _where_tails_meet(
            statistic, n[everything]
        )
    for tail, first in ((statistic.lower, n + 1 - lower_stop), (statistic.upper, upper_first)):
        if tail is None:
            rejects = np.any((first <= n) & ~everything)
            ranges.append(ThresholdRange(rejected=-np.inf if rejects else np.inf))
            continue
        kept, rejected = tail.value(np.minimum([first - 1, first], n), n)
        weakest = rejected[first <= n].min(initial=np.inf)
        ranges.append(ThresholdRange(float(kept[~everything].max(initial=-np.inf)), float(weakest)))
    return ranges[0], ranges[1]


def ranges_of_runs(
    statistic: TestStatistic, n: Ints, runs_by_n: Sequence[Sequence[Run]]
) -> tuple[ThresholdRange, ThresholdRange]:
    if isinstance(statistic, TwoTails):
        return ranges_at_edges(statistic, n, *np.transpose(list(map(_outer_tails, n, runs_by_n))))
    both = ThresholdRange()
    for size, runs in zip(n.tolist(), runs_by_n, strict=True):
        y, zone = CountSplit(size, tuple(runs)).every_outcome()["y"], zones_of_runs(runs)
        both &= threshold_range(statistic.value(y, size), zone)
    return both, both
