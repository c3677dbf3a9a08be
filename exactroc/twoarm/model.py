"""The two-arm data model, as the verbs see it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from exactroc.core import checks
from exactroc.core.looks import Looks
from exactroc.core.marginal import checked_proportion_prior
from exactroc.core.priors import Prior
from exactroc.core.protocols import Curve, Model, Regions, SampleSizeLimits, TrueParameter
from exactroc.numerics.arrays import Ints
from exactroc.numerics.decimals import floor_of
from exactroc.twoarm.engine.curve import table_curve
from exactroc.twoarm.engine.regions import fixed_regions
from exactroc.twoarm.engine.sequential import sequential_regions
from exactroc.twoarm.engine.truth import (
    Common,
    Independent,
    Proportions,
    checked_truth,
    holds_prior,
    share_between,
)
from exactroc.twoarm.sampler import sample_tables

_CURVE_SECONDS = 6


@dataclass(frozen=True)
class TwoArms(Model[Any, TrueParameter]):
    """Two independent binomial counts, of n and of ceil(ratio·n) trials."""

    ratio: Fraction

    def truth(self, theta: Any, name: str = "theta") -> TrueParameter:
        return checked_truth(theta, name)

    def truths(self, theta: Any) -> list[TrueParameter]:
        if isinstance(theta, list | tuple) and any(map(holds_prior, theta)):
            return [self.truth(item) for item in theta]
        return [self.truth(theta)]

    def null_truth(
        self, test: Any, null: Any, truth: TrueParameter, n: Ints
    ) -> TrueParameter | None:
        if isinstance(null, Prior):
            return Common(checked_proportion_prior("null", null))
        if null is not None:
            return self.truth(null if checks.is_sequence(null) else (null, null), "null")
        if test.default_null is None:
            return None
        assert isinstance(truth, Independent)
        (first, second), n2 = truth.means, -floor_of(-self.ratio, n)
        common = np.clip(first + (second - first) * (n2 / (n + n2)), 0, 1)
        return Proportions(np.stack([common, common], axis=-1))

    def null_share(self, test: Any, truth: TrueParameter) -> float:
        low, high = test.null_range
        # A one-sided test never rejects for a difference on the other side.
        alternative = getattr(test, "alternative", None)
        low, high = -1 if alternative == "greater" else low, 1 if alternative == "less" else high
        return share_between(truth.items()[0], low, high)

    def second_group_size(self, n: int) -> int:
        return math.ceil(self.ratio * n)

    def reach(self, test: Any) -> SampleSizeLimits:
        every = min(math.ceil(test._limits.every * 2 / (1 + self.ratio)), test._largest_n)
        return SampleSizeLimits(
            least=1, every=max(every, 32), quick=min(every, 128), most=test._largest_n
        )

    def bind(self, test: Any, n: Ints) -> Regions[TrueParameter]:
        return fixed_regions(test, n)

    def bind_looks(self, test: Any, looks: Looks) -> Regions[TrueParameter]:
        return sequential_regions(test, looks)

    def curve(self, test: Any, n: int, truth: TrueParameter, null: TrueParameter) -> Curve:
        return table_curve(test, n, truth, null)

    def curve_budget(self, test: Any, looks: Looks) -> int:
        diagonals = sum(looks) * float(1 + self.ratio)
        finding_edges = test._limits.relative_cost * (0.005 * len(looks) + 1e-5 * diagonals)
        return max(
            int(_CURVE_SECONDS / (finding_edges + 0.002 * len(looks) + 3e-6 * diagonals)), 12
        )

    def sample(
        self, test: Any, theta: Any, ns: Sequence[int], reps: int, rng: np.random.Generator
    ) -> Iterator[Ints]:
        test._arms(ns[-1])  # refuses an n out of reach
        return sample_tables(theta, self.ratio, ns, reps, rng)
