"""`calibrate`: the threshold that holds a test's false positive rate."""

import math
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from exactroc.analysis.plans import (
    NEAR_TIE,
    Plan,
    bind,
    checked_tunable,
    describe_n,
    plan_for,
    with_group_sizes,
)
from exactroc.analysis.size import size_of
from exactroc.core import checks
from exactroc.core.isolation import isolated
from exactroc.core.looks import Looks
from exactroc.core.protocols import Regions, Test, ThresholdRange
from exactroc.families.base import Tunable
from exactroc.numerics.decimals import Number, as_decimal_fraction
from exactroc.numerics.search import rising_root

TestT = TypeVar("TestT", bound=Test)

# Strengths are good to about 1e-10, so closer ones belong to one outcome.
_SAME_STRENGTH = 1e-9
# A continuous outcome has no gap between regions. To be short, its threshold may be this much too
# strict, as long as it leaves no more than the share _UNSPENT of the false positive rate unused.
_SHORTENINGS = (1e-6, 1e-8, 1e-10)
_UNSPENT = 1e-5


def _headroom(test: Test, regions: Regions[Any], fpr: Number) -> float:
    """log(fpr / size), positive exactly when size ≤ fpr."""
    size = float(size_of(test, regions))
    holds = size <= fpr
    if abs(size - fpr) <= NEAR_TIE * fpr:
        try:
            holds = size_of(test, regions, exact=True).item() <= as_decimal_fraction(fpr)
        except ValueError:  # not rational, so the floats decide
            holds = size <= fpr
    distance = max(abs(math.log(fpr) - math.log(max(size, 1e-300))), 1e-300)
    return distance if holds else -distance


@dataclass
class _Bracket:
    """What is known of the cut: it must pass `failing`'s weakest outcome, and `holding` does."""

    test: Tunable
    plan: Plan
    fpr: Number
    holding: tuple[ThresholdRange, float] | None = None
    failing: tuple[ThresholdRange, float] | None = None

    def headroom(self, cut: float) -> float:
        """`_headroom` at a cut. One that cannot give a new region costs nothing."""
        margin = _SAME_STRENGTH * max(1, abs(cut))
        if self.failing and cut <= self.failing[0].rejected + margin:
            return self.failing[1]
        if self.holding and cut >= self.holding[0].kept - margin:
            return self.holding[1]
        regions = bind(self.test.retuned(self.test.threshold_at(cut)), self.plan)
        headroom = _headroom(self.test, regions, self.fpr)  # first, since it may refuse
        lower, upper = regions.threshold_ranges(self.test.statistic)
        if headroom > 0:
            self.holding = lower & upper, headroom
        else:
            self.failing = lower & upper, headroom
        return headroom

    def close(self) -> None:
        """Step outward from the test's own cut until the answer is enclosed, then narrow in."""
        least, most = self.test.cut_limits
        cut = previous = min(max(self.test.cut, least), most)
        headroom, boldness = self.headroom(cut), 1.3
        while not (self.holding and self.failing):
            step = math.copysign(min(max(abs(headroom), 0.1), 3) * boldness, -headroom)
            previous, cut = cut, min(max(cut + step, least + (cut - least) / boldness**2), most)
            if cut == previous:
                return
            headroom, boldness = self.headroom(cut), 2 * boldness
        low, high = sorted((previous, cut))
        rising_root(lambda x, _: np.array([self.headroom(x[0])]), [low], [high], _SAME_STRENGTH / 4)


@isolated
def calibrate(test: TestT, n: int | Looks, *, fpr: float) -> TestT:
    """The test with the largest rejection region whose `size` is at most `fpr`.

    Its threshold is the shortest decimal that gives that region; for a t-test, a decimal of about
    seven digits. Under `Looks` the accept boundary is held where `test` has it, since the false
    positive rate is not monotone in a threshold that moves both boundaries.

    Parameters
    ----------
    test : Test
    n : int or Looks
    fpr : float

    Examples
    --------
    Which alpha keeps five looks at an overall 5%?

    >>> import exactroc as er
    >>> looks = er.Looks(range(20, 101, 20))
    >>> test = er.calibrate(er.PValue(), looks, fpr=0.05)
    >>> test, round(er.size(test, looks), 4)
    (PValue(alpha=0.02), 0.0456)
    """
    sized, first_size = with_group_sizes(test, n)
    if sized is not test:  # the sizes of the groups belong to n, and not to the answer
        found = calibrate(sized, first_size, fpr=fpr)
        return found.replace(ratio=1)
    tunable = checked_tunable(test)
    plan = plan_for(tunable, n, single=True)
    target = checks.probability("fpr", fpr)
    if isinstance(plan, Looks):
        tunable = tunable.with_acceptance_held()
    bracket = _Bracket(tunable, plan, target)
    bracket.close()
    if bracket.holding is None:
        assert bracket.failing
        least = float(target) * math.exp(-bracket.failing[1])
        allowed = f"at least {least:.6g}, the least that {test} can reach with {describe_n(n)}"
        raise ValueError(checks.complaint("fpr", fpr, allowed))
    span = bracket.holding[0]
    if span.kept < span.rejected:
        return cast(TestT, tunable.retuned(tunable.threshold_within(span)))
    # A round answer such as 0.05 may lie a rounding error on either side of the root.
    cut, scale = span.kept, max(1, abs(span.kept))
    near = ThresholdRange(cut - 10 * _SAME_STRENGTH * scale, cut + _SHORTENINGS[0])
    for span in (near, *(ThresholdRange(cut, cut + width) for width in _SHORTENINGS)):
        candidate = tunable.retuned(tunable.threshold_within(span))
        if 0 < _headroom(candidate, bind(candidate, plan), target) < _UNSPENT:
            break
    return cast(TestT, candidate)
