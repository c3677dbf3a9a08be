"""Normal observations whose rates need more than t: unequal variances, or a ROPE in raw units."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from exactroc.core import checks
from exactroc.core.decision import Decision, Region
from exactroc.core.law import Law, Quantity
from exactroc.core.looks import Looks
from exactroc.core.priors import Prior
from exactroc.core.probabilities import RegionProbabilities
from exactroc.core.protocols import Curve, Observed, Regions, SampleSizeLimits
from exactroc.core.rule import Rule
from exactroc.core.statistic import TestStatistic
from exactroc.engine.errors import Range
from exactroc.engine.thresholds import ThresholdRule
from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.ttest import sampler
from exactroc.ttest.engine.averaged import AveragedRegions
from exactroc.ttest.engine.standard_error import (
    ConditionalRegions,
    RawRopeRegions,
    StudentRegions,
    WelchRegions,
)
from exactroc.ttest.engine.truth import Effect, FixedEffect
from exactroc.ttest.estimate import (
    ESTIMATE,
    Estimates,
    GroupSummary,
    pooled_estimate,
    welch_estimate,
)
from exactroc.ttest.model import TModel


class ModelBeyondT(TModel):
    """It serves a fixed n, and refuses what needs the regions or the distribution of t."""

    description: ClassVar[str]

    @abstractmethod
    def _conditional_regions(self, rule: ThresholdRule, ns: Ints) -> ConditionalRegions: ...

    @property
    def refusal(self) -> str:
        return (
            f"the rates of {self.description} depend on more than t, so this cannot be found from "
            "regions of t. Use rates, size, sweep, sample_size or detectable_effect, at a fixed n"
        )

    def _looks_refused(self, looks: Any) -> ValueError:
        allowed = f"a fixed sample size for {self.description}, whose rates depend on more than t"
        return ValueError(checks.complaint("n", looks, allowed))

    def sample_size_limits(self, rule: Rule) -> SampleSizeLimits:
        least, most = self.n_range
        return SampleSizeLimits(least, least + 30, 4096, most)

    def bind(self, rule: Rule, n: Ints) -> Regions[Effect]:
        n = self.checked(n)
        ns, row = np.unique(n, return_inverse=True) if n.ndim else (n[None], np.array(0))
        rule = rule.at(int(ns[0])) if rule.varies_with_n else rule
        assert isinstance(rule, ThresholdRule)
        conditional = self._conditional_regions(rule, ns)
        return AveragedRegions(rule, conditional, row.reshape(n.shape), self.refusal)

    def bind_looks(self, rule: Rule, looks: Looks) -> Regions[Effect]:
        raise self._looks_refused(looks)

    def law(
        self, rule: Rule, looks: Looks, truth: Effect, quantity: Quantity, given: Decision | None
    ) -> Law:
        raise ValueError(self.refusal)

    def probabilities_given(
        self, regions: Any, truth: Effect, data: Observed, *, exact: bool
    ) -> RegionProbabilities:
        raise ValueError(self.refusal)

    def curve(self, statistic: TestStatistic, n: int, truth: Effect, null: Effect) -> Curve:
        raise ValueError(self.refusal)

    def size(
        self, regions: Any, null: Range, decision: Decision = Decision.REJECT, *, exact: bool
    ) -> Floats:
        if exact:
            raise ValueError(checks.complaint("exact", exact, "False for a t-test"))
        # Away from the null's middle, rejecting grows likelier and accepting less likely.
        ends = [FixedEffect(np.array(float(end))) for end in set(null) if math.isfinite(end)]
        if decision == Decision.REJECT:
            logs = [regions.under(end).log_reject() for end in ends]
            return np.asarray(np.exp(np.max(logs, axis=0)))
        if null[0] == null[1] and not regions.rule.statistic.symmetric:
            allowed = (
                f"'reject' for {self.description} unless its null is 0 and its upper_share 0.5"
            )
            raise ValueError(checks.complaint("decision", decision, allowed))
        rates = [regions.under(end).of(Region.ACCEPT)[..., 0] for end in ends]
        return np.asarray(np.max([np.zeros(regions.row.shape), *rates], axis=0))

    @property
    def true_sds(self) -> tuple[float, float]:
        """Each group's σ, in the unit of d."""
        return 1, 1

    @abstractmethod
    def _draw(self, effects: Floats, sizes: list[int], rng: np.random.Generator) -> NDArray[Any]:
        """The outcomes of studies with these true effects and group sizes."""

    def sample(
        self, theta: Any, ns: Sequence[int], reps: int, rng: np.random.Generator
    ) -> Iterator[NDArray[Any]]:
        if len(ns) > 1:
            raise self._looks_refused(Looks(ns))
        n = self.checked(ns[0])
        effects = theta.sample(reps, rng) if isinstance(theta, Prior) else np.full(reps, theta)
        yield self._draw(effects, [int(n), int(self.second_group(n))][: self.groups], rng)


class ModelOfEstimates(ModelBeyondT):
    """Not even a decision follows from t. The outcome is the estimate, with its standard error."""

    def estimate(self, groups: Sequence[GroupSummary]) -> Estimates:
        return pooled_estimate(groups, 1 if self.known_variance else None)

    def _draw(self, effects: Floats, sizes: list[int], rng: np.random.Generator) -> Estimates:
        (groups,) = sampler.summaries(effects, [sizes], rng, self.true_sds)
        return self.estimate([GroupSummary(*group) for group in groups])

    def on_data(self, function: Callable[[Any, Any], Values], y: Any, n: Any) -> NDArray[Any]:
        if not (isinstance(y, np.ndarray) and y.dtype == ESTIMATE):
            raise TypeError(
                f"t is not enough for {self.description}, which needs the sample standard "
                "deviations too: apply it to the observations with ttest.from_samples"
            )
        values = np.asarray(function(y.ravel(), self.checked(n)))
        return values.reshape(values.shape[:-1] + y.shape)

    def decisions(self, rule: Rule, y: Any, n: Any) -> Ints:
        return self.on_data(rule.decisions, y, n)


@dataclass(frozen=True)
class UnequalVariancesModel(ModelBeyondT):
    """Student's t, from two groups whose true σ₂/σ₁ is `sd_ratio`."""

    sd_ratio: float
    description = "Student's test with an sd_ratio other than 1"

    @property
    def true_sds(self) -> tuple[float, float]:
        first = math.sqrt(2 / (1 + self.sd_ratio**2))
        return first, first * self.sd_ratio

    def _conditional_regions(self, rule: ThresholdRule, ns: Ints) -> ConditionalRegions:
        return StudentRegions(rule, self, ns, self.true_sds)

    def _draw(self, effects: Floats, sizes: list[int], rng: np.random.Generator) -> NDArray[Any]:
        return next(sampler.t_statistics(effects, [sizes], False, rng, self.true_sds))


class WelchModel(ModelOfEstimates, UnequalVariancesModel):
    description = "Welch's test (equal_var=False)"

    @cached_property
    def n_range(self) -> tuple[int, int]:
        """Each group needs two observations, to have a variance."""
        return max(2, math.floor(1 / self.ratio) + 1), super().n_range[1]

    def checked(self, n: Any) -> Ints:
        if (too_small := self.second_group(sizes := checks.integers("n", n)) < 2).any():
            allowed = "large enough for two observations in each group"
            raise ValueError(checks.complaint("n", int(sizes[too_small].flat[0]), allowed))
        return super().checked(n)

    def estimate(self, groups: Sequence[GroupSummary]) -> Estimates:
        return welch_estimate(groups)

    def _conditional_regions(self, rule: ThresholdRule, ns: Ints) -> ConditionalRegions:
        return WelchRegions(rule, self, ns, self.true_sds)


class RawScaleModel(ModelOfEstimates):
    description = 'a ROPE in the data\'s units (scale="raw")'

    @property
    def assumptions(self) -> dict[str, object]:
        return {"true sd": "1 (divide the ROPE and theta by yours)"}

    def _conditional_regions(self, rule: ThresholdRule, ns: Ints) -> ConditionalRegions:
        return RawRopeRegions(rule, self.sizes(ns))
