"""Normal observations, summed up by t: the model behind the verbs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.core import checks
from exactroc.core.decision import REJECTION, Decision, Region
from exactroc.core.law import Law, Quantity
from exactroc.core.looks import Looks
from exactroc.core.priors import Prior
from exactroc.core.probabilities import RegionProbabilities
from exactroc.core.protocols import Curve, Model, Observed, Regions, SampleSizeLimits
from exactroc.core.rule import Rule, RuleByN
from exactroc.core.statistic import TestStatistic
from exactroc.engine.errors import Range
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.ttest import sampler
from exactroc.ttest.design import Design
from exactroc.ttest.effects import checked_effect_prior, posterior_between
from exactroc.ttest.engine.curve import trace
from exactroc.ttest.engine.fixed import FixedRegions
from exactroc.ttest.engine.law import ContinuousLaw
from exactroc.ttest.engine.observed import probabilities_given
from exactroc.ttest.engine.probing import ProbedStatistic, probe
from exactroc.ttest.engine.regions import declared_statistic, intervals_of
from exactroc.ttest.engine.sequential.regions import SequentialRegions
from exactroc.ttest.engine.size import largest_rate
from exactroc.ttest.engine.statistic import StatisticOfT
from exactroc.ttest.engine.truth import Effect, FixedEffect, RandomEffect

MAX_T = 1e100
# With this many t for each n, finding the regions is quicker than evaluating every t.
_MANY = 400
# A t this close to a region's edge, relative to 1 + |t|, is evaluated all the same.
_BESIDE_EDGE = 1e-9


@dataclass(frozen=True)
class TModel(Design, Model[Effect]):
    discrete = False

    def truth(self, theta: Any, name: str = "theta") -> Effect:
        if isinstance(theta, Prior):
            return RandomEffect(checked_effect_prior(name, theta))
        return FixedEffect(checks.reals(name, theta))

    def second_group_size(self, n: int) -> int | None:
        return int(self.second_group(np.array(n))) if self.groups == 2 else None

    def on_data(self, function: Callable[[Any, Any], Values], y: Any, n: Any) -> NDArray[Any]:
        t, n = checks.reals("t", y, -MAX_T, MAX_T), self.checked(n)
        shape = checks.broadcast(t=t.shape, n=n.shape)
        values = np.asarray(function(*(v.ravel() for v in np.broadcast_arrays(t, n))))
        return values.reshape(values.shape[:-1] + shape)

    def decisions(self, rule: Rule, y: Any, n: Any) -> Ints:
        def decide(t: Floats, each_n: Ints) -> Ints:
            if len(t) >= _MANY * max(np.size(n), 1) and declared_statistic(rule):
                return self._look_up(rule, t, each_n)
            return rule.decisions(t, each_n)

        if rule.varies_with_n and not np.ndim(n):
            rule = rule.at(int(self.checked(n)))
        return self.on_data(decide, y, n)

    def _look_up(self, rule: Rule, t: Floats, n: Ints) -> Ints:
        """The decisions on many t at each of a few sizes, from the regions."""
        ns, row = (n[:1], 0 * n) if n.min() == n.max() else np.unique(n, return_inverse=True)
        regions = intervals_of(rule, self, ns)
        sets = intervals.union(*map(regions.of, REJECTION)), regions.of(Region.ACCEPT)
        margin = _BESIDE_EDGE * (1 + np.abs(t))
        beside = np.column_stack([t - margin, t + margin])
        reject, accept = (intervals.holds(each[row], beside).T for each in sets)
        decisions, just_above = reject.astype(np.int64) - accept
        # Which side of an edge a t lies on must not depend on how many others came with it.
        if (near := decisions != just_above).any():
            decisions[near] = rule.decisions(t[near], n[near])
        return np.asarray(decisions)

    def sample_size_limits(self, rule: Rule) -> SampleSizeLimits:
        # Power is smooth in n, so trying every n is only worth the cost of a search.
        every = int(np.clip(300 / self.relative_cost(rule), 32, 1024))
        return SampleSizeLimits(self.n_range[0], every, 4096, self.n_range[1])

    def affordable_passes(self, rule: Rule, looks: Looks) -> int:
        # A step between looks costs as much as the default Bayes factor's regions at seven n.
        cost = (len(looks) + 10) * (7 + self.relative_cost(rule) / 4)
        return int(np.clip(60_000 / cost, 12, 120))

    def bind(self, rule: Rule, n: Ints) -> Regions[Effect]:
        return FixedRegions(rule, self, self.checked(n))

    def bind_looks(self, rule: Rule, looks: Looks) -> Regions[Effect]:
        return SequentialRegions(rule, self, looks)

    def size(
        self, regions: Any, null: Range, decision: Decision = Decision.REJECT, *, exact: bool
    ) -> Floats:
        if exact:
            raise ValueError(checks.complaint("exact", exact, "False for a t-test"))
        return largest_rate(regions, null, decision)

    def probabilities_given(
        self, regions: Any, truth: Effect, data: Observed, *, exact: bool
    ) -> RegionProbabilities:
        if not self.known_variance:
            allowed = "None for a t-test; it serves counts, and z (known_variance=True)"
            raise ValueError(checks.complaint("observed", data.outcome, allowed))
        if exact:
            raise ValueError(checks.complaint("exact", exact, "False for a z-test"))
        return probabilities_given(regions, truth, data.outcome, 1 / sum(1 / n for n in data.sizes))

    def law(
        self, rule: Rule, looks: Looks, truth: Effect, quantity: Quantity, given: Decision | None
    ) -> Law:
        return ContinuousLaw(SequentialRegions(rule, self, looks), truth, quantity, given)

    def estimate_of(self, outcome: Floats, n: Any) -> Floats:
        return outcome / self.sizes(np.broadcast_to(n, outcome.shape)).root_n

    def posterior_between(
        self, theta: Any, outcome: Any, n: Any, low: Floats, high: Floats
    ) -> Floats:
        return posterior_between(
            theta, outcome, self.sizes(np.broadcast_to(n, low.shape)), low, high
        )

    def relative_cost(self, rule: Rule) -> float:
        """Of the regions at one n, against those of the default Bayes factor."""
        if isinstance(rule, RuleByN):
            return max(map(self.relative_cost, rule.parts))
        if statistic := declared_statistic(rule):
            return statistic.relative_cost
        return 100 if rule.one_at_a_time else 10

    def curve(self, statistic: TestStatistic, n: int, truth: Effect, null: Effect) -> Curve:
        sizes = self.sizes(self.checked(n)[None])
        if isinstance(statistic, StatisticOfT):
            return trace(statistic, sizes, truth, null)
        probed = probe(lambda t: statistic.value(t, n))
        for each in (truth, null):
            probed.check_known(each, sizes)
        return trace(ProbedStatistic(self, 0, 0, statistic, n, probed), sizes, truth, null)

    def sample(
        self, theta: Any, ns: Sequence[int], reps: int, rng: np.random.Generator
    ) -> Iterator[Floats]:
        first = self.checked(np.array(ns))
        sizes = np.column_stack([first, self.second_group(first)][: self.groups]).tolist()
        effects = theta.sample(reps, rng) if isinstance(theta, Prior) else np.full(reps, theta)
        return sampler.t_statistics(np.clip(effects, -1e90, 1e90), sizes, self.known_variance, rng)
