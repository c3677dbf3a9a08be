"""The counts at which a study ends."""

import math
from collections.abc import Iterator

import numpy as np

from exactroc.binomial.engine.regions import FixedRegions
from exactroc.binomial.engine.sequential import SequentialRegions
from exactroc.binomial.engine.split import CountSplit
from exactroc.binomial.engine.truth import CountTruth, PointTruth
from exactroc.core import checks, limits
from exactroc.core.law import Quantity
from exactroc.engine.law import Ending, Endings, TooManyOutcomesError
from exactroc.numerics.arrays import in_chunks, log
from exactroc.numerics.windows import binomial_window

_LOG_TAIL = math.log(1e-18)


class FixedEndings(Endings):
    omitted = 2 * math.exp(_LOG_TAIL)

    def __init__(self, regions: FixedRegions, truth: CountTruth) -> None:
        self._n, self._truth = int(regions.n), truth
        self._split = CountSplit(self._n, tuple(next(regions.runs())))

    def _between(self, first: int, last: int) -> Iterator[Ending]:
        if last - first > limits.MAX_ENUMERATED_N:
            allowed = f"at most {limits.MAX_ENUMERATED_N:,} for a sum over every y"
            raise TooManyOutcomesError(checks.complaint("n", self._n, allowed))
        y = np.arange(first, last + 1)
        logs = in_chunks(lambda some: self._truth.log_pmf(some, self._n), y)
        yield Ending(y, self._n, logs, self._split.decisions_at(y))

    def probable(self, quantity: Quantity) -> Iterator[Ending]:
        if not isinstance(self._truth, PointTruth):
            return self.every(quantity)
        return self._between(*map(int, binomial_window(self._n, self._truth.theta.p, _LOG_TAIL)))

    def every(self, quantity: Quantity) -> Iterator[Ending]:
        return self._between(0, self._n)


class SequentialEndings(Endings):
    omitted = math.exp(_LOG_TAIL)

    def __init__(self, regions: SequentialRegions, truth: CountTruth) -> None:
        self._endings = []
        for region, (look, y, share) in regions.stops.items():
            points = np.stack([y, regions.ns[look]])
            logs = in_chunks(lambda point: truth.log_pmf(*point), points) + log(share)
            self._endings.append(Ending(y, points[1], logs, region.decision))
        self._count = sum(len(ending.n) for ending in self._endings)

    def probable(self, quantity: Quantity) -> Iterator[Ending]:
        for ending in self._endings:
            likely = ending.log_probability > _LOG_TAIL - math.log(self._count)
            yield ending._replace(log_probability=np.where(likely, ending.log_probability, -np.inf))

    def every(self, quantity: Quantity) -> Iterator[Ending]:
        if self._count > limits.MAX_ENUMERATED_OUTCOMES:
            most = limits.MAX_ENUMERATED_OUTCOMES
            raise TooManyOutcomesError(f"n must end at no more than {most:,} different points")
        return iter(self._endings)
