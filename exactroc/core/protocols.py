"""The contract between the verbs and the data models.

    test.model.bind(test, n)  ->  Regions     the sample space, cut by the test
    regions.under(truth)      ->  Mass        the chance of each region, look by look
    regions.split(look)       ->  Split       one look's regions, as sets of outcomes

Evidence is compared on one scale, *strength*, on which more is further from H0: −log p for a
p-value, log BF10 for a Bayes factor, and for a ROPE test −log(1 − the level at which the interval
just touches the ROPE).
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from exactroc.core import checks
from exactroc.core.decision import REJECTION, Decision, Region
from exactroc.core.display import call_repr
from exactroc.core.looks import Looks
from exactroc.core.priors import Prior
from exactroc.core.table import Table
from exactroc.numerics.arrays import Floats, Ints, Values, log
from exactroc.numerics.decimals import Number

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Test(ABC):
    """An immutable decision rule. Subclasses are frozen dataclasses with `repr=False`."""

    __test__ = False  # not a pytest class, though users import it beside theirs
    # Printed before its name, since each data model has a PValue of its own.
    namespace: ClassVar[str] = ""
    # The decisions that may end a sequential study early, and by default do.
    may_stop_on: ClassVar[frozenset[Decision]] = frozenset({Decision.REJECT, Decision.ACCEPT})

    @property
    @abstractmethod
    def model(self) -> Model[Any, Any]:
        """The data model that this test belongs to."""

    @property
    @abstractmethod
    def null_range(self) -> tuple[Number, Number] | None:
        """H0 as (low, high), equal for a point; None if the test names no null."""

    @property
    def default_null(self) -> Number | None:
        """Where false positives are counted unless the user says otherwise."""
        null = self.null_range
        return null[0] if null and null[0] == null[1] else None

    @property
    def own_looks(self) -> Looks | None:
        """The schedule, if the test is a sequential design in itself."""
        return None

    @abstractmethod
    def decide(self, outcome: Any, n: Any, /) -> Values:
        """The `Decision` on one data set, or an integer array for many."""

    def rejects(self, outcome: Any, n: Any, /) -> Values:
        """Whether the test rejects H0 on these data."""
        return self.decide(outcome, n) == Decision.REJECT

    def __repr__(self) -> str:
        return self.namespace + call_repr(self)


class TrueParameter(ABC):
    """A checked `theta`: an array of parameter values, or one design prior."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """What `n` broadcasts against; () for one value or a prior."""

    @abstractmethod
    def items(self) -> list[Any]:
        """Each single theta as a user would pass it, in C order."""


class SingleTruth(TrueParameter):
    """A truth that is no array: a design prior, or a pair of them."""

    prior: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return ()

    def items(self) -> list[Any]:
        return [self.prior]


TestT = TypeVar("TestT", bound=Test)
TruthT = TypeVar("TruthT", bound=TrueParameter)


class RegionProbabilities(ABC):
    """The probability of ending in each region, under one truth."""

    # The engine's estimate of its absolute error, where it rests on quadrature or truncation.
    error: float = 0.0

    @abstractmethod
    def of(self, region: Region) -> NDArray[Any]:
        """P(the study ends at each look, in this region). The look axis is last."""

    def log_reject(self) -> Floats:
        """log P(reject), without the look axis. Override it to go on below underflow."""
        return np.asarray(log(sum(self.of(region).sum(axis=-1) for region in REJECTION)))


@dataclass(frozen=True)
class TabulatedProbabilities(RegionProbabilities):
    """A `RegionProbabilities` that was worked out for all regions at once."""

    by_region: Mapping[Region, NDArray[Any]]
    error: float = 0.0

    def of(self, region: Region) -> NDArray[Any]:
        return self.by_region[region]


class OutcomeSet(ABC):
    """A lazy set of outcomes. Finite ones also have a length, and iterate."""

    @abstractmethod
    def __contains__(self, outcome: object) -> bool: ...

    @abstractmethod
    def __repr__(self) -> str:
        """A few words, such as '0..5, 15..20' or 'none'."""

    @property
    @abstractmethod
    def extent(self) -> float:
        """How much it holds: a count, or any measure that is 0 only for the empty set."""

    def __bool__(self) -> bool:
        return self.extent > 0


class Split(ABC):
    """The regions at one look. Outcomes that do not stop the study there are undecided."""

    @abstractmethod
    def outcomes(self, *regions: Region) -> OutcomeSet:
        """The union of these regions."""

    @abstractmethod
    def edges(self) -> dict[str, Any]:
        """`lower_max`, `accept_min`, `accept_max` and `upper_min`; None for an empty region."""

    @abstractmethod
    def disagreement(self, other: Any) -> OutcomeSet:
        """The outcomes that just one of two splits of the same sample space rejects."""

    @abstractmethod
    def draw(self, ax: Axes) -> None:
        """Picture the regions."""

    def decisions(self) -> NDArray[Any]:
        raise TypeError(
            "only counts have a decision for each outcome: use the regions, or check_simulation"
        )

    def table(self) -> Table:
        raise TypeError("only counts have a row for each outcome; use the regions")


class ThresholdRange(NamedTuple):
    """The strengths on both sides of a rejection region's edge: any cut between them draws it.

    They are equal for a continuous outcome, and out of order where no cut can draw the region.
    """

    kept: float = -math.inf  # the strongest outcome that is not rejected
    rejected: float = math.inf  # the weakest that is

    def __and__(self, other: ThresholdRange) -> ThresholdRange:
        return ThresholdRange(max(self.kept, other.kept), min(self.rejected, other.rejected))


class HasProbabilities(ABC, Generic[TruthT]):
    """Regions, or a stack of them, whose probabilities can be found."""

    @abstractmethod
    def under(self, truth: TruthT) -> RegionProbabilities:
        """The mass, whose shape is the plan's broadcast against the truth's, plus the look axis."""


class Regions(HasProbabilities[TruthT]):
    """A test bound to a plan: an array of fixed sample sizes, or one schedule of looks."""

    def exactly_under(self, truth: TruthT) -> RegionProbabilities:
        """The same as `under`, in object arrays of Fractions."""
        raise ValueError("exact must be False here: these rates are not rational, got True")

    @abstractmethod
    def size(self, *, exact: bool = False) -> NDArray[Any]:
        """The largest rejection rate over H0, in the plan's shape, or a ValueError."""

    @abstractmethod
    def split(self, look: int) -> Split:
        """One look's regions. A single fixed n is look 0, and −1 is the last."""

    @abstractmethod
    def span(self, test: Any) -> tuple[ThresholdRange, ThresholdRange]:
        """The evidence of `test` at the edges of RL and of RU, over all looks of a single plan.

        `test` may be another test on the same data. A directed p-value's strength includes its
        share of alpha and is not capped. A tail that `test` lacks has strength −inf.
        """

    def draw(self, ax: Axes) -> None:
        """Picture a schedule's stopping boundaries; by default, just its last look."""
        self.split(-1).draw(ax)
        ax.set_title("The last look; .at(n) gives the others")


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
    every: int  # evaluating every n up to here takes seconds at most
    quick: int  # a dozen single n up to here take milliseconds
    most: int  # the largest legal n


class Model(ABC, Generic[TestT, TruthT]):
    """A kind of data and its algorithms. Models that compare equal share a sample space."""

    @abstractmethod
    def truth(self, theta: Any, name: str = "theta") -> TruthT:
        """Check a user's `theta`."""

    def truths(self, theta: Any) -> list[TruthT]:
        """Check a sweep's `theta`, which may list several design priors."""
        if isinstance(theta, list | tuple) and any(isinstance(item, Prior) for item in theta):
            return [self.truth(item) for item in theta]
        return [self.truth(theta)]

    def null_truth(self, test: TestT, null: Any, truth: TruthT, n: Ints) -> TruthT | None:
        """The truth behind false positives, when `truth` is the one behind true positives.

        `null` is the user's argument. Gives None if that is None and the test has no default.
        """
        null = test.default_null if null is None else null
        return None if null is None else self.truth(null, "null")

    @abstractmethod
    def null_share(self, test: TestT, truth: TruthT) -> float:
        """The probability that a single truth lies in H0."""

    def second_group_size(self, n: int) -> int | None:
        """The size of group 2 when group 1 has n, if there are two."""
        return None

    @abstractmethod
    def reach(self, test: TestT) -> SampleSizeLimits: ...

    @abstractmethod
    def bind(self, test: TestT, n: Ints) -> Regions[TruthT]:
        """The regions for every n in an array of any shape. Refuses an n out of reach."""

    @abstractmethod
    def bind_looks(self, test: TestT, looks: Looks) -> Regions[TruthT]:
        """The stopping regions for two or more looks, whose `stop_on` is set."""

    def bind_all(self, tests: Sequence[TestT], n: Ints) -> HasProbabilities[TruthT]:
        """Many tests along a new first axis. Override it to share work between them."""
        return Stack([self.bind(test, n) for test in tests])

    def bind_rows(self, tests: Sequence[TestT], which: Ints, n: Ints) -> HasProbabilities[TruthT]:
        """A test of its own for each of a flat array of n: `which` holds its index."""
        raise TypeError(checks.complaint("tests", tests, "tests on one count"))

    @abstractmethod
    def curve(self, test: TestT, n: int, truth: TruthT, null: TruthT) -> Curve:
        """The whole ROC curve at a fixed n, for single truths."""

    @abstractmethod
    def curve_budget(self, test: TestT, looks: Looks) -> int:
        """How many thresholds a sequential ROC curve can afford in several seconds."""

    @abstractmethod
    def sample(
        self, test: TestT, theta: Any, ns: Sequence[int], reps: int, rng: np.random.Generator
    ) -> Iterator[NDArray[Any]]:
        """The outcomes at each look of `reps` studies, under one of `TrueParameter.items`."""

    def coverage(self, test: TestT, n: Ints, truth: TruthT) -> Floats:
        """P(the test's interval holds theta)."""
        raise TypeError(checks.complaint("test", test, "a CIRope or HDIRope on one count"))


@dataclass(frozen=True)
class Stack(HasProbabilities[TruthT]):
    """Several regions of one shape, along a new first axis."""

    parts: Sequence[HasProbabilities[TruthT]]

    def under(self, truth: TruthT) -> RegionProbabilities:
        masses = [part.under(truth) for part in self.parts]
        return _StackedMass(masses, max(mass.error for mass in masses))


@dataclass(frozen=True)
class _StackedMass(RegionProbabilities):
    masses: Sequence[RegionProbabilities]
    error: float = 0.0

    def of(self, region: Region) -> NDArray[Any]:
        return np.stack([mass.of(region) for mass in self.masses])

    def log_reject(self) -> Floats:
        return np.stack([mass.log_reject() for mass in self.masses])
