"""The contract between the verbs and the data models.

    test.decision_rule             ->  Rule                 the decision on each outcome
    test.model.bind(rule, n)       ->  Regions              the sample space, cut by the rule
    regions.under(truth)           ->  RegionProbabilities  the chance of each region, look by look
    regions.split(look)            ->  Split                one look's regions, as sets of outcomes

Thresholds are compared on one scale, *strength*, on which more is further from H0: −log p for a
p-value, log BF10 for a Bayes factor, the log odds of a posterior probability, a user's statistic as
it is, and for a ROPE test −log(1 − the level at which the interval just touches the ROPE).
"""

from __future__ import annotations

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, Generic, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from exactroc.core import checks
from exactroc.core.decision import Decision
from exactroc.core.display import call_repr
from exactroc.core.immutable import Immutable
from exactroc.core.law import Law, Quantity
from exactroc.core.looks import Looks
from exactroc.core.pictures import Picture
from exactroc.core.priors import Prior
from exactroc.core.probabilities import (
    HasProbabilities,
    RegionProbabilities,
    Stack,
    TruthT,
)
from exactroc.core.rule import FunctionRule, Rule
from exactroc.core.split import Split
from exactroc.core.statistic import TestStatistic
from exactroc.core.user_function import UserFunction
from exactroc.numerics.arrays import Floats, Ints, Values, log
from exactroc.numerics.decimals import Number


class Test(Immutable, ABC):
    """An immutable decision rule, with a null hypothesis and a kind of data.

    A subclass gives `model`, `null_range` and `decide`, and is then evaluated by enumeration. The
    built-in tests give a `decision_rule` of thresholds, which lets the engines take shortcuts.
    """

    __test__ = False  # not a pytest class, though users import it beside theirs

    @property
    @abstractmethod
    def model(self) -> Model[Any]:
        """The data model that this test belongs to."""

    @property
    @abstractmethod
    def null_range(self) -> tuple[Number, Number] | None:
        """H0 as (low, high), equal for a point; None if the test names no null."""

    @abstractmethod
    def decide(self, y: Any, n: Any) -> Values:
        """The `Decision` on one data set, or an integer array for many."""

    def rejects(self, y: Any, n: Any) -> Values:
        """Whether the test rejects H0 on these data."""
        return self.decide(y, n) == Decision.REJECT

    @cached_property
    def decision_rule(self) -> Rule:
        """What the engines take."""

        def decide(outcome: Any, n: Ints) -> Values:
            return self.decide(np.stack(outcome, -1) if isinstance(outcome, tuple) else outcome, n)

        return FunctionRule(UserFunction("decide", decide, vectorized=True), self.default_null)

    @property
    def default_null(self) -> Number | None:
        """Where false positives are counted unless the user says otherwise."""
        null = self.null_range
        return null[0] if null and null[0] == null[1] else None

    @property
    def may_stop_on(self) -> frozenset[Decision]:
        """The decisions that may end a sequential study early, and by default do."""
        return frozenset({Decision.REJECT, Decision.ACCEPT})

    @property
    def is_defined_for_every_n(self) -> bool:
        return self.own_looks is None

    @property
    def own_looks(self) -> Looks | None:
        """The schedule, if the test is a sequential design in itself."""
        return None

    def at_look(self, n: int) -> Test:
        """The test that a design applies at this sample size."""
        return self

    def with_group_sizes(self, n: Any) -> tuple[Self, Any]:
        """With two groups, a tuple n = (n1, n2) as the test with that ratio, and n1."""
        if not isinstance(n, tuple) or self.model.groups == 1:
            return self, n
        if reason := self._why_not_two_sizes(n):
            allowed = f"group 1's size, or a list of such sizes, {reason}"
            raise ValueError(checks.complaint("n", n, allowed))
        first, second = (checks.integer("each of n = (n1, n2)", size) for size in n)
        return self.replace(ratio=Fraction(second, first)), first

    def _why_not_two_sizes(self, n: tuple[Any, ...]) -> str | None:
        if len(n) != 2:
            return "or a tuple (n1, n2) with the sizes of both groups"
        if not hasattr(self, "ratio"):
            return "since this test takes group 2's size from a ratio"
        return None if self.ratio == 1 else "since the test has its ratio=n2/n1"

    def replace(self, **changes: Any) -> Self:
        """The same test, with some of its arguments changed."""
        return dataclasses.replace(self, **changes)  # type: ignore[type-var]

    def __repr__(self) -> str:
        if not dataclasses.is_dataclass(self):
            return f"{type(self).__name__}()"
        # Each data model has a PValue of its own.
        module = self.public_module.partition(".")[2]
        return f"{module}.{call_repr(self)}" if module else call_repr(self)


class ThresholdRange(NamedTuple):
    """The strengths on both sides of a rejection region's edge: any cut between them draws it.

    They are equal for a continuous outcome, and out of order where no cut can draw the region.
    """

    kept: float = -math.inf  # the strongest outcome that is not rejected
    rejected: float = math.inf  # the weakest that is

    def __and__(self, other: ThresholdRange) -> ThresholdRange:
        return ThresholdRange(max(self.kept, other.kept), min(self.rejected, other.rejected))


class Regions(HasProbabilities[TruthT]):
    """A rule bound to a plan: an array of fixed sample sizes, or one schedule of looks."""

    def exactly_under(self, truth: TruthT) -> RegionProbabilities:
        """The same as `under`, in object arrays of Fractions."""
        raise ValueError("exact must be False here: these rates are not rational, got True")

    @abstractmethod
    def split(self, look: int) -> Split:
        """One look's regions. A single fixed n is look 0, and −1 is the last."""

    def check_has_split(self) -> None:
        """Refuse at once if the regions are not sets of outcomes that a user can name."""

    @property
    def ranges_are_costly(self) -> bool:
        """Whether a search over thresholds should do without `threshold_ranges`."""
        return False

    @abstractmethod
    def threshold_ranges(self, statistic: TestStatistic) -> tuple[ThresholdRange, ThresholdRange]:
        """A statistic's strength at the edges of RL and of RU, over all looks of a single plan.

        It may be that of another test on the same data. A directed p-value's strength includes its
        share of alpha and is not capped. A tail that the statistic lacks has strength −inf.
        """

    def picture(self) -> Picture | None:
        """A schedule's stopping boundaries, where they can be drawn against n."""
        return None


@dataclass(frozen=True)
class Curve:
    """An ROC curve from (0, 0) to (1, 1). Point i rejects all of `strength[i]` or more."""

    fpr: Floats
    tpr: Floats
    strength: Floats  # falls from inf
    auc: float | None = None  # None for the trapezoidal sum
    error: float = 0.0  # how far in tpr the true curve may lie from the chords

    def log_rates(self) -> tuple[Floats, Floats]:
        """log fpr and log tpr. Override it to go on below underflow."""
        return log(self.fpr), log(self.tpr)


class SampleSizeLimits(NamedTuple):
    """How far a search over n can go with a test."""

    least: int  # the smallest legal n
    every: int  # up to here, a search may evaluate every n
    quick: int  # up to here, a dozen n together cost little more than one
    most: int  # the largest legal n


class Observed(NamedTuple):
    """A study's data so far."""

    outcome: Any
    sizes: tuple[int, ...]  # of each group


class WorstCase(NamedTuple):
    size: float
    thetas: list[Any]  # in the null, around the one with that rate
    too_high: Any  # a part of the null outside which the rate is allowed, or None for all of it


class Model(ABC, Generic[TruthT]):
    """A kind of data and its algorithms. Models that compare equal share a sample space."""

    groups: int
    # Where H0 leaves a parameter open: a theta that settles it for a table, if the user gives none.
    typical_theta: ClassVar[Any] = 0.5
    discrete: ClassVar[bool] = True  # whether the outcomes are counts

    @property
    def assumptions(self) -> dict[str, object]:
        """What a printed rate or plan must state, because the test's arguments do not."""
        return {}

    @abstractmethod
    def truth(self, theta: Any, name: str = "theta") -> TruthT:
        """Check a user's `theta`."""

    def truths(self, theta: Any) -> list[TruthT]:
        """Check a sweep's `theta`, which may list several design priors."""
        if isinstance(theta, list | tuple) and any(isinstance(item, Prior) for item in theta):
            return [self.truth(item) for item in theta]
        return [self.truth(theta)]

    def null_truth(
        self, null: Any, default: Number | None, truth: TruthT, n: Ints
    ) -> TruthT | None:
        """The truth behind false positives, when `truth` is the one behind true positives.

        `null` is the user's argument, and `default` the test's. Gives None if both are None.
        """
        null = default if null is None else null
        return None if null is None else self.truth(null, "null")

    def share_between(self, theta: Any, low: Number, high: Number) -> float:
        """The probability that the effect lies in a closed range, under one of `truth.items`."""
        return theta.mass(low, high) if isinstance(theta, Prior) else float(low <= theta <= high)

    def second_group_size(self, n: int) -> int | None:
        """The size of group 2 when group 1 has n, if there are two."""
        return None

    def group_sizes(self, n: int) -> tuple[int, ...]:
        second = self.second_group_size(n)
        return (n,) if second is None else (n, second)

    @abstractmethod
    def on_data(self, function: Callable[[Any, Any], Values], y: Any, n: Any) -> NDArray[Any]:
        """Check a user's data, and apply function(outcome, n) to them as flat arrays.

        The function may give several values for each outcome, along a first axis.
        """

    def decisions(self, rule: Rule, y: Any, n: Any) -> Ints:
        """The rule's decisions on a user's data."""
        return self.on_data(rule.decisions, y, n)

    @abstractmethod
    def sample_size_limits(self, rule: Rule) -> SampleSizeLimits: ...

    @abstractmethod
    def affordable_passes(self, rule: Rule, looks: Looks) -> int:
        """How many passes over a schedule one search may make."""

    @abstractmethod
    def bind(self, rule: Rule, n: Ints) -> Regions[TruthT]:
        """The regions for every n in an array of any shape. Refuses an n out of reach."""

    @abstractmethod
    def bind_looks(self, rule: Rule, looks: Looks) -> Regions[TruthT]:
        """The stopping regions for two or more looks."""

    def bind_all(self, rules: Sequence[Rule], n: Ints) -> HasProbabilities[TruthT]:
        """Many rules along a new first axis. Override it to share work between them."""
        return Stack([self.bind(rule, n) for rule in rules])

    def bind_rows(
        self, rules: Sequence[Rule], which: Ints, n: Ints
    ) -> HasProbabilities[TruthT] | None:
        """rules[which[i]] at n[i], if that is quicker than binding each rule by itself."""
        return None

    @abstractmethod
    def size(
        self,
        regions: Any,
        null: tuple[Number, Number],
        decision: Decision = Decision.REJECT,
        *,
        exact: bool,
    ) -> NDArray[Any]:
        """The largest rate of rejecting in H0, or of accepting outside it, or a ValueError.

        It has the plan's shape.
        """

    def worst_case(
        self,
        regions: Any,
        null: tuple[Number, Number],
        decision: Decision,
        allowed: float,
        among: Any = None,
    ) -> WorstCase:
        """The size of one plan, as far as is needed to tell whether it is above the rate allowed.

        `among` is the `too_high` of regions that take the decision wherever these do. The rest of
        the null need not be searched again.
        """
        return WorstCase(float(self.size(regions, null, decision, exact=False)), [], None)

    def likely_worst_cases(
        self, regions: Any, null: tuple[Number, Number], decision: Decision
    ) -> list[Any]:
        """Values of theta to search at first, if a rate costs far less than this plan's size."""
        return []

    def worst_cases_of_early_looks(self, regions: Any, null: tuple[Number, Number]) -> list[Any]:
        """A closer guess at the thetas that reject most, for a small part of a size's cost."""
        return []

    def jumps_between(
        self, wider: Any, narrower: Any, statistic: TestStatistic, thetas: list[Any]
    ) -> tuple[Floats, Floats] | None:
        """The strengths of the outcomes that only one rejects, and roughly their chances there."""
        return None

    @abstractmethod
    def probabilities_given(
        self, regions: Any, truth: TruthT, data: Observed, *, exact: bool
    ) -> RegionProbabilities:
        """For regions of looks that are all still to come. A prior is updated by the data."""

    @abstractmethod
    def law(
        self, rule: Rule, looks: Looks, truth: TruthT, quantity: Quantity, given: Decision | None
    ) -> Law:
        """The distribution of a quantity where the study ends, under a single truth."""

    @abstractmethod
    def estimate_of(self, outcome: Any, n: Any) -> Floats:
        """The usual estimate of the effect from each outcome."""

    def effect_of(self, theta: Any) -> Number | None:
        """What an interval is meant to hold, for one of `truth.items`; None under a prior."""
        return None if isinstance(theta, Prior) else theta

    @abstractmethod
    def posterior_between(
        self, theta: Any, outcome: Any, n: Any, low: Floats, high: Floats
    ) -> Floats:
        """P(low ≤ the effect ≤ high | each outcome), under a design prior."""

    def relative_cost(self, rule: Rule) -> float:
        """Of evaluating the rule, against the model's usual test."""
        return 1

    @abstractmethod
    def curve(self, statistic: TestStatistic, n: int, truth: TruthT, null: TruthT) -> Curve:
        """The whole ROC curve at a fixed n, for single truths."""

    @abstractmethod
    def sample(
        self, theta: Any, ns: Sequence[int], reps: int, rng: np.random.Generator
    ) -> Iterator[NDArray[Any]]:
        """The outcomes at each look of `reps` studies, under one of `truth.items`."""
