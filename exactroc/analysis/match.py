"""`match`: retune one test until it rejects on the same outcomes as another."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from exactroc.analysis.partition import partition
from exactroc.analysis.plans import (
    bind,
    checked_test,
    checked_tunable,
    describe_n,
    with_group_sizes,
)
from exactroc.core import checks
from exactroc.core.display import Result, Summary
from exactroc.core.isolation import isolated
from exactroc.core.protocols import Test, ThresholdRange
from exactroc.core.split import OutcomeSet
from exactroc.families.base import Tunable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A continuous outcome's two tails have the same strength only up to the model's accuracy.
_SAME_STRENGTH = 1e-8

Range = tuple[float, float]


@dataclass(frozen=True, repr=False, eq=False)
class Match(Result):
    """A test retuned to another's rejection region.

    Attributes
    ----------
    test : Test
        The target, under the shortest decimal threshold that gives the source's region; or, if
        none does, under the closest one that was found.
    identical : bool
        Whether `test` and `source` reject exactly the same outcomes.
    differences : set of outcomes
        Those that only one of them rejects.
    range : (float, float) or None
        Every threshold strictly between these matches. None if no single number does.
    lower_range, upper_range : (float, float) or None
        The same for each tail alone.
    """

    source: Test
    n: int | tuple[int, int]
    test: Tunable
    identical: bool
    differences: OutcomeSet
    range: Range | None
    lower_range: Range | None
    upper_range: Range | None

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the retuned test's regions."""
        return partition(self.test, self.n).plot(ax)

    def _summary(self) -> Summary:
        facts: dict[str, object] = {"test": self.test, "identical": self.identical}
        if not self.identical:
            facts["they differ at"] = self.differences
        elif self.range:
            facts[f"{self.test.threshold_name} between"] = self.range
        return Summary(f"Match to {self.source}, {describe_n(self.n)}", facts)


def _usable(span: ThresholdRange, test: Tunable) -> ThresholdRange | None:
    """The span, if some cut of this test lies in it."""
    kept, rejected = span
    if math.isfinite(kept) and 0 <= kept - rejected <= _SAME_STRENGTH * max(1, abs(kept)):
        kept = rejected
    weakest = rejected <= test.least_strength
    return (
        None if kept > rejected or kept == math.inf or weakest else ThresholdRange(kept, rejected)
    )


def _candidates(target: Tunable, lower: ThresholdRange, upper: ThresholdRange) -> Iterator[Tunable]:
    """Retunings of the target, most promising first."""
    if both := _usable(lower & upper, target):
        yield target.retuned(target.threshold_within(both))
    ordered = all(
        kept <= rejected and kept < math.inf and rejected > -math.inf
        for kept, rejected in (lower, upper)
    )
    if ordered and (by_tail := target.retuned_by_tail(lower, upper)):
        yield by_tail
    # Nothing can match: get one tail right, or come as near to it as a float can.
    for span in (upper, lower, ThresholdRange(kept=(lower & upper).kept)):
        span = ThresholdRange(*np.clip(span, *target.cut_limits).tolist())
        if span.kept < span.rejected or (span.kept == span.rejected not in target.cut_limits):
            yield target.retuned(target.threshold_within(span))
    yield target


def _try_between(target: Tunable, span: ThresholdRange, misfit: Callable[[Tunable], float]) -> None:
    """Where the two tests order outcomes differently, the closest cut lies within the overlap."""
    least, most = np.clip(target.cut_limits, target.cut - 40, target.cut + 40)
    high, low = np.clip(span, least, most)
    for _ in range(3):
        if not high - low > 1e-3:
            return
        ends = np.linspace(low, high, 8).tolist()
        cuts = (target.threshold_within(ThresholdRange(*part)) for part in pairwise(ends))
        best = int(np.argmin([misfit(target.retuned(cut)) for cut in cuts]))
        low, high = ends[max(best - 1, 0)], ends[min(best + 2, 7)]


def _range(span: ThresholdRange, test: Tunable) -> Range | None:
    if (usable := _usable(span, test)) is None:
        return None
    low, high = sorted(test.thresholds(np.array(usable)).tolist())
    return low, high


@isolated
def match(source: Test, target: Test, n: Any) -> Match:
    """Retune `target` so that it rejects exactly where `source` does.

    The threshold lies strictly between the evidence of two outcomes, so it gives that region under
    the target's own inequality, also after printing. Where one number cannot do it, a Bayes factor
    gets a pair of thresholds and a p-value an `upper_share`.

    Raises
    ------
    ValueError
        If a threshold exists but no float can hold it, such as a level of 1 − 1e-30.

    Examples
    --------
    Which Bayes factor is the 5% test in disguise, at n = 50?

    >>> import exactroc as er
    >>> er.match(er.PValue(0.05), er.BayesFactor(), n=50)
    Match to PValue(alpha=0.05), n = 50
      test               BayesFactor(threshold=2.0)
      identical          True
      threshold between  (1.22283, 2.24186)
    """
    target = checked_tunable(target, "target")
    if checked_test(source, "source").model != target.model:
        raise ValueError(checks.complaint("target", target, f"a test on the same data as {source}"))
    sized, first_size = with_group_sizes(source, n)
    if sized is not source:  # the sizes of the groups belong to n, and not to the answer
        found = match(sized, with_group_sizes(target, n)[0], first_size)
        return dataclasses.replace(found, source=source, n=n, test=found.test.replace(ratio=1))
    plan = np.array(checks.integer("n", n))
    regions = bind(source, plan)
    wanted = regions.split(0)
    lower, upper = regions.threshold_ranges(target.statistic)
    tried: list[tuple[Tunable, OutcomeSet]] = []

    def misfit(candidate: Tunable) -> float:
        try:
            differences = wanted.disagreement(bind(candidate, plan).split(0))
            extent = differences.extent
        except ValueError:  # a threshold too close to a tie to be settled at this n
            if candidate is target:
                raise
            return math.inf
        tried.append((candidate, differences))
        return extent

    if all(map(misfit, _candidates(target, lower, upper))):
        _try_between(target, lower & upper, misfit)
    best, differences = min(tried, key=lambda attempt: attempt[1].extent)
    single = not differences and best is tried[0][0]
    whole_range = _range(lower & upper, target) if single else None
    tails = _range(lower, target), _range(upper, target)
    return Match(source, int(plan), best, not differences, differences, whole_range, *tails)
