"""The sample size of Student's t-test or the z-test, whose power is proved to rise with n.

Each is uniformly most powerful among unbiased tests, and one such test is to ignore the last
observation. So there is one crossing, and the sizes on both sides of it settle the answer.
"""

import math

from scipy import special

from exactroc.analysis.power_curve import PowerCurve
from exactroc.core.decision import Decision
from exactroc.core.protocols import SampleSizeLimits, Test
from exactroc.core.statistic import SIDES
from exactroc.families.pvalue import PValueTest

# With any other setting the test is not unbiased, or not the most powerful.
_PLAIN = {"null": 0, "upper_share": 0.5, "equal_var": True, "sd_ratio": 1}


def _normal_approximation(test: Test, alpha: float, d: float, power: float) -> float:
    """The usual formula, with Guenther's (1981) allowance for estimating the variance."""
    second = (test.model.second_group_size(1000) or 0) / 1000
    z = -float(special.ndtri(alpha))
    known = ((z + float(special.ndtri(power))) / d) ** 2 * (1 + 1 / second if second else 1)
    return known + (0 if getattr(test, "known_variance", False) else z * z / 2 / (1 + second))


def finds_the_only_crossing(curve: PowerCurve, limits: SampleSizeLimits, max_n: int) -> bool:
    """Try the sizes around the usual formula's, if power rises with n; and say if that sufficed."""
    test, (d,) = curve.test, curve.truth.items()
    if not isinstance(test, PValueTest) or not isinstance(d, float) or test.model.discrete:
        return False
    side = SIDES[test.alternative]
    is_plain = all(getattr(test, name, usual) == usual for name, usual in _PLAIN.items())
    if not is_plain or curve.decision != Decision.REJECT or side * d < 0 or abs(d) < 1e-6:
        return False
    alpha = float(test.alpha) / (1 if side else 2)
    guess = math.ceil(_normal_approximation(test, alpha, d, float(curve.power)))
    first, last = max(guess - 3, limits.least), min(guess + 2, max_n, limits.most)
    curve.evaluate(range(first, last + 1))
    return first <= last and curve.reached[-1] and (first == limits.least or not curve.reached[0])
