"""Normal observations, summed up by t: the model behind the verbs."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from exactroc.core import checks
from exactroc.core.looks import Looks
from exactroc.core.priors import Prior
from exactroc.core.protocols import Curve, Model, Regions, SampleSizeLimits
from exactroc.numerics.arrays import Floats, Ints
from exactroc.ttest import sampler
from exactroc.ttest.design import Design
from exactroc.ttest.effects import checked_effect_prior
from exactroc.ttest.engine.curve import trace
from exactroc.ttest.engine.fixed import FixedRegions
from exactroc.ttest.engine.sequential.regions import SequentialRegions
from exactroc.ttest.engine.truth import Effect, FixedEffect, RandomEffect

if TYPE_CHECKING:
    from exactroc.ttest.base import TTest

# Power is smooth in n, so trying every n is only worth the time of a search.
_SECONDS_FOR_EVERY_N = 0.03
_SECONDS_PER_LOOK, _SECONDS_PER_CURVE = 7e-4, 6


@dataclass(frozen=True)
class TModel(Design, Model["TTest", Effect]):
    def truth(self, theta: Any, name: str = "theta") -> Effect:
        if isinstance(theta, Prior):
            return RandomEffect(checked_effect_prior(name, theta))
        return FixedEffect(checks.reals(name, theta))

    def null_share(self, test: TTest, truth: Effect) -> float:
        alternative = getattr(test, "alternative", None)
        low = -math.inf if alternative == "greater" else test.evidence.low
        high = math.inf if alternative == "less" else test.evidence.high
        (theta,) = truth.items()
        return theta.mass(low, high) if isinstance(theta, Prior) else float(low <= theta <= high)

    def second_group_size(self, n: int) -> int | None:
        return int(self.second_group(np.array(n))) if self.groups == 2 else None

    def reach(self, test: TTest) -> SampleSizeLimits:
        least, most = self.n_range
        every = int(np.clip(_SECONDS_FOR_EVERY_N / test.evidence.seconds_per_n, 32, 1024))
        return SampleSizeLimits(least, every, 4096, most)

    def bind(self, test: TTest, n: Ints) -> Regions[Effect]:
        return FixedRegions(test, self.checked(n))

    def bind_looks(self, test: TTest, looks: Looks) -> Regions[Effect]:
        return SequentialRegions(test, looks)

    def curve(self, test: TTest, n: int, truth: Effect, null: Effect) -> Curve:
        return trace(test.evidence, self.sizes(self.checked(n)[None]), truth, null)

    def curve_budget(self, test: TTest, looks: Looks) -> int:
        seconds = (len(looks) + 10) * (_SECONDS_PER_LOOK + test.evidence.seconds_per_n / 4)
        return int(np.clip(_SECONDS_PER_CURVE / seconds, 12, 120))

    def sample(
        self, test: TTest, theta: Any, ns: Sequence[int], reps: int, rng: np.random.Generator
    ) -> Iterator[Floats]:
        first = self.checked(np.array(ns))
        sizes = np.column_stack([first, self.second_group(first)][: self.groups]).tolist()
        effects = theta.sample(reps, rng) if isinstance(theta, Prior) else np.full(reps, theta)
        return sampler.t_statistics(np.clip(effects, -1e90, 1e90), sizes, self.known_variance, rng)
