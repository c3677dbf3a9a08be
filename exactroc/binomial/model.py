"""The binomial data model, as the verbs see it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.binomial.engine.binding import all_monotone, fixed_regions
from exactroc.binomial.engine.curve import count_curve
from exactroc.binomial.engine.edges import SearchedRegions
from exactroc.binomial.engine.endings import FixedEndings, SequentialEndings
from exactroc.binomial.engine.observed import remaining
from exactroc.binomial.engine.sequential import SequentialRegions
from exactroc.binomial.engine.size import largest_rate
from exactroc.binomial.engine.truth import CountTruth, PriorTruth, checked_truth
from exactroc.binomial.sampler import sample_counts
from exactroc.core import checks, limits
from exactroc.core.decision import Decision
from exactroc.core.law import Law, Quantity
from exactroc.core.looks import Looks
from exactroc.core.marginal import Marginal
from exactroc.core.probabilities import HasProbabilities, RegionProbabilities
from exactroc.core.protocols import Curve, Model, Observed, Regions, SampleSizeLimits
from exactroc.core.rule import Rule
from exactroc.core.statistic import TestStatistic
from exactroc.engine.errors import Range
from exactroc.engine.law import DiscreteLaw
from exactroc.engine.observed import updated
from exactroc.engine.thresholds import is_monotone
from exactroc.numerics.arrays import Floats, Ints, Values


@dataclass(frozen=True)
class CountModel(Model[CountTruth]):
    """y successes in n independent trials."""

    groups = 1

    def truth(self, theta: Any, name: str = "theta") -> CountTruth:
        _refuse_pair(theta, name)
        return checked_truth(theta, name)

    def truths(self, theta: Any) -> list[CountTruth]:
        _refuse_pair(theta, "theta")
        return super().truths(theta)

    def on_data(self, function: Callable[[Any, Any], Values], y: Any, n: Any) -> NDArray[Any]:
        successes, trials = checks.integers("y", y, 0), checks.integers("n", n)
        shape = checks.broadcast(y=successes.shape, n=trials.shape)
        successes, trials = (v.ravel() for v in np.broadcast_arrays(successes, trials))
        if (over := successes > trials).any():
            allowed = f"a whole number from 0 to n = {trials[over][0]}"
            raise ValueError(checks.complaint("y", successes[over][0], allowed))
        values = np.asarray(function(successes, trials))
        return values.reshape(values.shape[:-1] + shape)

    def decisions(self, rule: Rule, y: Any, n: Any) -> Ints:
        def once_for_each_outcome(y: Ints, n: Ints) -> Ints:  # simulations repeat few outcomes
            outcomes, where = np.unique(n << 32 | y, return_inverse=True)
            return rule.decisions(outcomes & 0xFFFFFFFF, outcomes >> 32)[where]

        return self.on_data(once_for_each_outcome, y, n)

    def sample_size_limits(self, rule: Rule) -> SampleSizeLimits:
        if is_monotone(rule):
            return SampleSizeLimits(1, every=4 * 10**6, quick=limits.MAX_N, most=limits.MAX_N)
        return SampleSizeLimits(1, 4000, 4000, most=10**5 if rule.one_at_a_time else 10**6)

    def affordable_passes(self, rule: Rule, looks: Looks) -> int:
        # In the cost of one lattice step, which is about that of five calls of a user's function.
        cost = 200 + 1.2 * len(looks) + looks.ns[-1]
        if not is_monotone(rule):
            cost += 20 * len(looks) + sum(looks) * (0.2 if rule.one_at_a_time else 0.01)
        return max(int(2 * 10**6 / cost), 16)

    def bind(self, rule: Rule, n: Ints) -> Regions[CountTruth]:
        return fixed_regions(rule, n)

    def bind_looks(self, rule: Rule, looks: Looks) -> Regions[CountTruth]:
        return SequentialRegions(rule, looks)

    def bind_all(self, rules: Sequence[Rule], n: Ints) -> HasProbabilities[CountTruth]:
        return (
            SearchedRegions(rules, None, n) if all_monotone(rules) else super().bind_all(rules, n)
        )

    def bind_rows(
        self, rules: Sequence[Rule], which: Ints, n: Ints
    ) -> HasProbabilities[CountTruth] | None:
        return SearchedRegions(rules, which, n) if all_monotone(rules) else None

    def size(
        self, regions: Any, null: Range, decision: Decision = Decision.REJECT, *, exact: bool
    ) -> NDArray[Any]:
        return largest_rate(regions, null, decision, exact=exact)

    def probabilities_given(
        self, regions: Any, truth: CountTruth, data: Observed, *, exact: bool
    ) -> RegionProbabilities:
        y, (n,) = data
        if isinstance(truth, PriorTruth):
            truth = PriorTruth(updated(truth.prior, y, n, exact=exact))
        rest = remaining(regions, y, n)
        return rest.exactly_under(truth) if exact else rest.under(truth)

    def law(
        self,
        rule: Rule,
        looks: Looks,
        truth: CountTruth,
        quantity: Quantity,
        given: Decision | None,
    ) -> Law:
        if len(looks) > 1:
            return DiscreteLaw(
                SequentialEndings(SequentialRegions(rule, looks), truth), quantity, given
            )
        regions = fixed_regions(rule, np.array(looks.ns[0]))
        return DiscreteLaw(FixedEndings(regions, truth), quantity, given)

    def estimate_of(self, outcome: Ints, n: Any) -> Floats:
        return np.asarray(outcome / n)

    def posterior_between(
        self, theta: Any, outcome: Any, n: Any, low: Floats, high: Floats
    ) -> Floats:
        return Marginal.of(theta).posterior_between(outcome, n, low, high)

    def curve(self, statistic: TestStatistic, n: int, truth: CountTruth, null: CountTruth) -> Curve:
        return count_curve(statistic, n, truth, null)

    def sample(
        self, theta: Any, ns: Sequence[int], reps: int, rng: np.random.Generator
    ) -> Iterator[Ints]:
        return sample_counts(theta, ns, reps, rng)


def _refuse_pair(theta: Any, name: str) -> None:
    if isinstance(theta, tuple) and len(theta) == 2:
        allowed = "one proportion, or a list of them; for two arms, use a test from exactroc.twoarm"
        raise ValueError(checks.complaint(name, theta, allowed))


COUNTS = CountModel()
