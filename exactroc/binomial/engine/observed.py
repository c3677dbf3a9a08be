"""The rest of a study on one count: the same regions, counted from the data so far."""

import copy
from collections.abc import Sequence

import numpy as np

from exactroc.binomial.engine.edges import EdgeRegions
from exactroc.binomial.engine.enumeration import EnumeratedRegions
from exactroc.binomial.engine.sequential import SequentialRegions
from exactroc.binomial.engine.split import Run
from exactroc.binomial.engine.truth import CountTruth
from exactroc.core.looks import Looks
from exactroc.core.protocols import Regions
from exactroc.numerics.arrays import Ints


class _RemainingEdges(EdgeRegions):
    def __init__(self, whole: EdgeRegions, y: int, n: int) -> None:
        self.n, self._whole, self._y = whole.n - n, whole, y

    def _rejection_edges(self) -> Ints:
        return np.asarray(np.clip(np.subtract(self._whole.kept, self._y), 0, self.n + 1))

    def _acceptance_edges(self) -> Ints:
        return np.asarray(np.subtract(self._whole.accepted, self._y))


def _remaining_runs(runs: Sequence[Run], y: int, trials: int) -> list[Run]:
    shifted = ((max(first - y, 0), min(stop - y, trials + 1), r) for first, stop, r in runs)
    return [run for run in shifted if run[0] < run[1]]


def remaining(regions: Regions[CountTruth], y: int, n: int) -> Regions[CountTruth]:
    """The regions of the successes still to come, after y in the first n trials."""
    if isinstance(regions, EdgeRegions):
        return _RemainingEdges(regions, y, n)
    rest = copy.copy(regions)
    if isinstance(rest, EnumeratedRegions):
        by_n = rest.runs_by_n.items()
        rest.runs_by_n = {size - n: _remaining_runs(runs, y, size - n) for size, runs in by_n}
        rest.n = np.asarray(rest.n - n)
        return rest
    assert isinstance(rest, SequentialRegions)
    rest.ns = rest.ns - n
    rest.looks = Looks(rest.ns, stop_on=rest.looks.stop_on)
    rest.runs = [_remaining_runs(r, y, size) for r, size in zip(rest.runs, rest.looks, strict=True)]
    return rest
