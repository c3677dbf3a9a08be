"""The threshold that spends an error rate, where that rate changes smoothly with it.

The log of an error rate is nearly a straight line in the strength of the threshold, with a slope
near −1. So interpolation finds the root in a few steps. Each step tries the short decimal that
would be the answer if the root were where it now seems, so the last step also confirms it.
"""

import math
from collections.abc import Callable, Sequence

from exactroc.core.protocols import ThresholdRange
from exactroc.families.base import Tunable

# To be short, a threshold may be this much too strict, as long as it leaves no more than the share
# UNSPENT of the error rate unused.
SHORTENING, UNSPENT = 1e-6, 1e-5
_ROUNDING = 1e-8
_MOST_STEPS, _LONGEST_STEP = 8, 3.0


def near_root(root: float) -> ThresholdRange:
    """Where to seek a short threshold. A round one may lie a rounding error below the root."""
    return ThresholdRange(root - _ROUNDING * max(1, abs(root)), root + SHORTENING)


def _root(tried: Sequence[tuple[float, float]]) -> float:
    """The cut of no headroom, by inverse interpolation through pairs of a cut and its headroom."""
    if len(tried) == 1:
        return tried[0][0] - tried[0][1]
    return sum(
        cut * math.prod(other / (other - headroom) for _, other in tried if other != headroom)
        for cut, headroom in tried
    )


def interpolated(
    test: Tunable, headroom_of: Callable[[Tunable], float], cut: float, headroom: float
) -> Tunable | None:
    """The retuned test, or None if the steps do not settle and the root must be bracketed.

    `headroom_of` gives log(the rate allowed / a test's rate), which is `headroom` at `cut`.
    """
    least, most = test.cut_limits
    tried, latest = [(cut, headroom)], None
    for _ in range(_MOST_STEPS):
        root = min(max(_root(tried[-3:]), cut - _LONGEST_STEP), cut + _LONGEST_STEP)
        if not least + SHORTENING < root < most:
            return None
        try:
            candidate = test.retuned(test.threshold_within(near_root(root)))
        except ValueError:  # no float lies that near, which need not be so at the true root
            return None
        if candidate == latest:
            return candidate if 0 < headroom < UNSPENT else None
        latest, cut, headroom = candidate, candidate.cut, headroom_of(candidate)
        tried = [each for each in tried if abs(each[0] - cut) > _ROUNDING / 10]
        if any((headroom - other) * (cut - at) <= 0 for at, other in tried):
            return None
        tried.append((cut, headroom))
    return None
