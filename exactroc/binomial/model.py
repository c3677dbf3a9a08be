"""The binomial data model, as the verbs see it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactroc.binomial.engine.coverage import interval_coverage
from exactroc.binomial.engine.curve import count_curve
from exactroc.binomial.engine.edges import Batch, EdgeRegions, Paired
from exactroc.binomial.engine.sequential import SequentialRegions
from exactroc.binomial.engine.truth import CountTruth, checked_truth
from exactroc.binomial.sampler import sample_counts
from exactroc.core.families import RopeTest, Tunable
from exactroc.core.looks import Looks
from exactroc.core.priors import Point, Prior
from exactroc.core.protocols import Curve, HasProbabilities, Model, Regions, SampleSizeLimits
from exactroc.numerics.arrays import Floats, Ints


@dataclass(frozen=True)
class CountModel(Model[Any, CountTruth]):
    def truth(self, theta: Any, name: str = "theta") -> CountTruth:
        return checked_truth(theta, name)

    def null_share(self, test: Any, truth: CountTruth) -> float:
        (theta,) = truth.items()
        prior = theta if isinstance(theta, Prior) else Point(theta)
        return prior.mass(*test.null_range) if test.null_range else 0.0

    def reach(self, test: Any) -> SampleSizeLimits:
        reach: SampleSizeLimits = test._reach
        return reach

    def bind(self, test: Any, n: Ints) -> Regions[CountTruth]:
        regions: Regions[CountTruth] = test._regions(n)
        return regions

    def bind_looks(self, test: Any, looks: Looks) -> Regions[CountTruth]:
        return SequentialRegions(test, looks)

    def bind_all(self, tests: Sequence[Any], n: Ints) -> HasProbabilities[CountTruth]:
        if all(isinstance(test, Tunable) for test in tests):
            return EdgeRegions(Batch(tests), n)
        return super().bind_all(tests, n)

    def bind_rows(self, tests: Sequence[Any], which: Ints, n: Ints) -> HasProbabilities[CountTruth]:
        return EdgeRegions(Paired(tests, which), n)

    def curve(self, test: Any, n: int, truth: CountTruth, null: CountTruth) -> Curve:
        return count_curve(test, n, truth, null)

    def curve_budget(self, test: Any, looks: Looks) -> int:
        microseconds = 1000 + 6 * len(looks) + 5 * looks.ns[-1]
        return max(10**7 // microseconds, 16)

    def sample(
        self, test: Any, theta: Any, ns: Sequence[int], reps: int, rng: np.random.Generator
    ) -> Iterator[Ints]:
        return sample_counts(theta, ns, reps, rng)

    def coverage(self, test: Any, n: Ints, truth: CountTruth) -> Floats:
        if not isinstance(test, RopeTest):
            return super().coverage(test, n, truth)
        return interval_coverage(test, n, truth)


COUNTS = CountModel()
