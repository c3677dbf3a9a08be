"""The two-arm data model, as the verbs see it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.core import checks, limits
from exactroc.core.decision import Decision
from exactroc.core.law import Law, Quantity
from exactroc.core.looks import Looks
from exactroc.core.marginal import Marginal, checked_proportion_prior
from exactroc.core.priors import Prior
from exactroc.core.probabilities import RegionProbabilities, TrueParameter
from exactroc.core.protocols import Curve, Model, Observed, Regions, SampleSizeLimits, WorstCase
from exactroc.core.rule import Rule
from exactroc.core.statistic import TestStatistic
from exactroc.engine.errors import Range, ranges_of_error
from exactroc.engine.law import DiscreteLaw
from exactroc.engine.observed import updated
from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.numerics.decimals import Number, Proportion, as_decimal_fraction, floor_of
from exactroc.twoarm.engine.curve import table_curve
from exactroc.twoarm.engine.endings import TableEndings
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.margin import EVERYWHERE, SCALES, Band, Margin, Search
from exactroc.twoarm.engine.observed import remaining
from exactroc.twoarm.engine.regions import fixed_regions, limits_of, sequential_regions
from exactroc.twoarm.engine.sequential import SequentialStudy
from exactroc.twoarm.engine.size import check_affordable, exact_size, largest_rate
from exactroc.twoarm.engine.statistic import check_distinct_tables, largest_n
from exactroc.twoarm.engine.truth import (
    Common,
    DesignPriors,
    Independent,
    Proportions,
    checked_truth,
    holds_prior,
    share_between,
)
from exactroc.twoarm.engine.worst_case import jumps_between, neighbours
from exactroc.twoarm.priors import Priors, checked_priors
from exactroc.twoarm.sampler import sample_tables

# With fewer trials than this, summed over the looks, a size costs little more than a rate.
LEAST_TO_SEARCH_AT_WORST = 3000
_SIZE_ERROR = 1e-10


@dataclass(frozen=True)
class TwoArms(Model[TrueParameter]):
    """Two independent binomial counts, of n and of ceil(ratio·n) trials."""

    ratio: Fraction
    # What a null is measured on. It has no bearing on the sample space.
    scale: str = field(default="difference", compare=False)
    groups = 2
    typical_theta = (0.5, 0.5)

    def truth(self, theta: Any, name: str = "theta") -> TrueParameter:
        return checked_truth(theta, name)

    def truths(self, theta: Any) -> list[TrueParameter]:
        if isinstance(theta, list | tuple) and any(map(holds_prior, theta)):
            return [self.truth(item) for item in theta]
        return [self.truth(theta)]

    def null_truth(
        self, null: Any, default: Number | None, truth: TrueParameter, n: Ints
    ) -> TrueParameter | None:
        if isinstance(null, Prior):
            return Common(checked_proportion_prior("null", null))
        if null is not None:
            return self.truth(null if checks.is_sequence(null) else (null, null), "null")
        if default is None:
            return None
        assert isinstance(truth, Independent)
        # The pair on the null's margin that has the truth's overall proportion.
        (first, second), n2 = truth.means, -floor_of(-self.ratio, n)
        margin = Margin(self.scale, as_decimal_fraction(default))
        shift, slope, weight = float(margin.shift), float(margin.slope), n / (n + n2)
        overall = first + (second - first) * (n2 / (n + n2))
        control = (overall - shift * weight) / (1 + (slope - 1) * weight)
        least, most = map(float, margin.ends[1])
        control = np.clip(control, least, most)
        return Proportions(np.stack([np.clip(shift + slope * control, 0, 1), control], axis=-1))

    def share_between(self, theta: Any, low: Number, high: Number) -> float:
        return share_between(theta, Band.of(self.scale, (low, high)))

    def second_group_size(self, n: int) -> int:
        return math.ceil(self.ratio * n)

    def on_data(self, function: Callable[[Any, Any], Values], y: Any, n: Any) -> NDArray[Any]:
        """The function gets the distinct tables of one n at a time."""
        counts, sizes = checks.integers("y", y, 0), checks.integers("n", n)
        if counts.shape[-1:] != (2,):
            raise ValueError(checks.complaint("y", y, "a pair (y1, y2), or an array of pairs"))
        shape = checks.broadcast(y=counts.shape[:-1], n=sizes.shape)
        counts, found = np.broadcast_to(counts, (*shape, 2)).reshape(-1, 2), []
        for size in np.unique(sizes).tolist() or [1]:
            arms = Arms(size, self.second_group_size(size))
            rows = np.flatnonzero(np.broadcast_to(sizes == size, shape))
            y1, y2 = counts[rows].T
            if (over := (y1 > arms.n1) | (y2 > arms.n2)).any():
                culprit = tuple(counts[rows[over][0]].tolist())
                raise ValueError(checks.complaint("y", culprit, f"counts within {arms}"))
            keys, back = np.unique(arms.key(y1, y2), return_inverse=True)
            found.append((rows, np.asarray(function(arms.table_of(keys), size))[..., back]))
        result = np.empty((*found[0][1].shape[:-1], len(counts)), dtype=found[0][1].dtype)
        for rows, values in found:
            result[..., rows] = values
        return result.reshape(result.shape[:-1] + shape)

    def decisions(self, rule: Rule, y: Any, n: Any) -> Ints:
        def decide(table: tuple[Ints, Ints], n: int) -> Ints:
            check_distinct_tables(table[0].size, limits_of(rule))
            return rule.decisions(table, n)

        return self.on_data(decide, y, n)

    def sample_size_limits(self, rule: Rule) -> SampleSizeLimits:
        limits = limits_of(rule)
        most = largest_n(self.ratio, limits)
        every = min(math.ceil(limits.every * 2 / (1 + self.ratio)), most)
        return SampleSizeLimits(least=1, every=max(every, 32), quick=min(every, 128), most=most)

    def affordable_passes(self, rule: Rule, looks: Looks) -> int:
        # In the cost of finding the edges of Fisher's test on one diagonal.
        diagonals = sum(looks) * float(1 + self.ratio)
        if limits_of(rule) not in (limits.ENUMERATED_IN_ARRAYS, limits.ENUMERATED_ONE_BY_ONE):
            relative = limits_of(rule).relative_cost
            regions = 500 * len(looks) * min(relative, relative**0.5) + relative * diagonals
        else:
            tables = sum(n * n for n in looks) * float(self.ratio)
            regions = 100 * len(looks) + tables * (3 if rule.one_at_a_time else 0.015)
        return max(int(600_000 / (regions + 200 * len(looks) + 0.3 * diagonals)), 12)

    def bind(self, rule: Rule, n: Ints) -> Regions[TrueParameter]:
        return fixed_regions(rule, self.ratio, n)

    def bind_looks(self, rule: Rule, looks: Looks) -> Regions[TrueParameter]:
        return sequential_regions(rule, self.ratio, looks)

    def size(
        self, regions: Any, null: Range, decision: Decision = Decision.REJECT, *, exact: bool
    ) -> NDArray[Any]:
        bands = self._bands_of_error(null, decision)
        sizes = [
            exact_size(study, bands, decision) if exact else largest_rate(study, bands, decision)[0]
            for study in regions.studies
        ]
        return np.asarray(np.array(sizes, dtype=object if exact else float)[regions.which])

    def worst_case(
        self, regions: Any, null: Range, decision: Decision, allowed: float, among: Any = None
    ) -> WorstCase:
        (study,) = regions.studies
        search = Search(allowed - _SIZE_ERROR, among or EVERYWHERE.stretch)
        peak = largest_rate(study, self._bands_of_error(null, decision), decision, search)
        thetas = neighbours(peak.place, self.scale, study.arms) if peak.place else []
        return WorstCase(peak.height, thetas, peak.stretch)

    def likely_worst_cases(self, regions: Any, null: Range, decision: Decision) -> list[Any]:
        (study,) = regions.studies
        margins = Band.of(self.scale, null).margins
        if not margins or sum(each.arms.total for each in study.layouts) < LEAST_TO_SEARCH_AT_WORST:
            return []
        check_affordable(study, self._bands_of_error(null, decision))
        # Near the middle, but not at it: there the lattice makes the rate unlike that elsewhere.
        return [tuple(theta.p for theta in margins[0].at(Proportion(0.4, 0.6)))]

    def worst_cases_of_early_looks(self, regions: Any, null: Range) -> list[Any]:
        # The rate ripples along the null, mostly from the coarse tables of the early looks.
        (study,) = regions.studies
        early = [each for each in study.layouts if 3 * each.arms.n1 <= study.arms.n1]
        if len(early) < 2:
            return []
        looks = Looks([each.arms.n1 for each in early], stop_on=study.looks.stop_on)
        bands = self._bands_of_error(null, Decision.REJECT)
        place = largest_rate(SequentialStudy(early, looks), bands, Decision.REJECT).place
        return neighbours(place, self.scale, study.arms) if place else []

    def jumps_between(
        self, wider: Any, narrower: Any, statistic: TestStatistic, thetas: list[Any]
    ) -> tuple[Floats, Floats] | None:
        return jumps_between(wider.studies[0], narrower.studies[0], statistic, thetas)

    def _bands_of_error(self, null: Range, decision: Decision) -> list[Band]:
        least, _, most = SCALES[self.scale]
        return [
            Band.of(self.scale, ends) for ends in ranges_of_error(null, decision, (least, most))
        ]

    def probabilities_given(
        self, regions: Any, truth: TrueParameter, data: Observed, *, exact: bool
    ) -> RegionProbabilities:
        if isinstance(truth, DesignPriors):
            first, second = map(partial(updated, exact=exact), truth.prior, *data)
            truth = DesignPriors((first, second))
        rest = remaining(regions, data.outcome, Arms(*data.sizes))
        return rest.exactly_under(truth) if exact else rest.under(truth)

    def law(
        self,
        rule: Rule,
        looks: Looks,
        truth: TrueParameter,
        quantity: Quantity,
        given: Decision | None,
    ) -> Law:
        assert isinstance(truth, Independent)
        if len(looks) > 1:
            regions = sequential_regions(rule, self.ratio, looks)
        else:
            regions = fixed_regions(rule, self.ratio, np.array(looks.ns[0]))
        return DiscreteLaw(TableEndings(regions.studies[0], truth), quantity, given)

    def estimate_of(self, outcome: tuple[Ints, Ints], n: int) -> Floats:
        (y1, y2), (n1, n2) = outcome, self.group_sizes(n)
        return np.asarray((y1 * n2 - y2 * n1) / (n1 * n2))

    def effect_of(self, theta: Any) -> Number | None:
        if holds_prior(theta):
            return None
        first, second = map(as_decimal_fraction, theta)
        if self.scale == "difference":
            return first - second
        if not first + second:
            raise ValueError(checks.complaint("theta", theta, "a pair whose ratio is not 0/0"))
        return first / second if second else math.inf

    def posterior_between(
        self, theta: Any, outcome: Any, n: Any, low: Floats, high: Floats
    ) -> Floats:
        (first, second), (y1, y2), arms = theta, outcome, Arms(*self.group_sizes(n))
        on_ratio = self.scale == "ratio"
        if not isinstance(second, Prior):
            low, high = (
                end * float(second) if on_ratio else end + float(second)
                for end in (low, np.minimum(high, 1e300))
            )
            return Marginal.of(first).posterior_between(y1, arms.n1, low, high)
        if on_ratio:
            allowed = "a pair whose theta2 is a value, for the coverage of a ratio"
            raise ValueError(checks.complaint("theta", theta, allowed))
        if not isinstance(first, Prior):
            ends = float(first) - high, float(first) - low
            return Marginal.of(second).posterior_between(y2, arms.n2, *ends)
        priors = Priors.of(checked_priors(theta))
        below, above = (priors.log_sides_of(end, arms, y1, y2) for end in (low, high))
        return np.asarray(np.maximum(1 - np.exp(below[0]) - np.exp(above[1]), 0))

    def relative_cost(self, rule: Rule) -> float:
        return limits_of(rule).relative_cost

    def curve(
        self, statistic: TestStatistic, n: int, truth: TrueParameter, null: TrueParameter
    ) -> Curve:
        return table_curve(statistic, self.ratio, n, truth, null)

    def sample(
        self, theta: Any, ns: Sequence[int], reps: int, rng: np.random.Generator
    ) -> Iterator[Ints]:
        return sample_tables(theta, self.ratio, ns, reps, rng)
