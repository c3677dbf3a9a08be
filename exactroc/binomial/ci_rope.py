"""A confidence interval against a region of practical equivalence."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction

import numpy as np
from scipy import special

from exactroc.binomial.engine.statistic import TailStatistic
from exactroc.binomial.rope import CountRopeTest
from exactroc.binomial.tails import (
    AgrestiCoullTail,
    ExactTail,
    PosteriorTail,
    ScoreTail,
    Tail,
    WaldTail,
)
from exactroc.core import checks
from exactroc.numerics.arrays import Ints, Values
from exactroc.numerics.beta import beta_quantile
from exactroc.numerics.decimals import Number, Proportion, as_decimal_fraction


def _wald(y: Values, n: Values, tail: float) -> Proportion:
    margin = -special.ndtri(tail) * np.sqrt(y * (n - y) / n)
    return Proportion(np.maximum(y - margin, 0) / n, np.minimum(n - y + margin, n) / n)


def _agresti_coull(y: Ints, n: Ints, tail: float) -> Proportion:
    added = special.ndtri(tail) ** 2
    return _wald(y + added / 2, n + added, tail)


def _wilson(y: Ints, n: Ints, tail: float) -> Proportion:
    z = -special.ndtri(tail)
    spread = z * z / 2 + z * np.sqrt(y * (n - y) / n + z * z / 4)
    # (y + z²/2 − z·√…)/(n + z²) cancels for small y; the two limits multiply to y²/(n(n + z²)).
    return Proportion(y * y / (n * (y + spread)), (n - y + spread) / (n + z * z))


def _clopper_pearson(y: Ints, n: Ints, tail: float) -> Proportion:
    p, q = beta_quantile(np.maximum(y, 1.0), n - y + 1.0, tail)
    return Proportion(np.where(y > 0, p, 0), np.where(y > 0, q, 1))


def _jeffreys(y: Ints, n: Ints, tail: float) -> Proportion:
    return beta_quantile(y + 0.5, n - y + 0.5, tail)


# Each method's lower limit, and the test that it inverts.
INTERVALS: dict[str, tuple[Callable[[Ints, Ints, float], Proportion], type[Tail]]] = {
    "wilson": (_wilson, ScoreTail),
    "wald": (_wald, WaldTail),
    "clopper-pearson": (_clopper_pearson, ExactTail),
    "agresti-coull": (_agresti_coull, AgrestiCoullTail),
    "jeffreys": (_jeffreys, PosteriorTail),
}


@dataclass(frozen=True, repr=False)
class CIRope(CountRopeTest):
    """Reject H0 when the closed interval misses the closed ROPE; accept when it lies inside.

    A limit that falls exactly on the ROPE's edge touches it: that cannot reject, and can accept.

    Parameters
    ----------
    rope : (float, float)
        The proportions that count as no effect.
    level : float
    method : {"wilson", "wald", "clopper-pearson", "agresti-coull", "jeffreys"}
        Limits are clipped to [0, 1]. Jeffreys's are plain posterior quantiles, also at y = 0.
    accept_level : float, optional
        The level of the interval that must lie inside the ROPE; by default `level`.

    Examples
    --------
    The exact equivalence test at 5%: do 150 of 500 show that θ lies between 0.2 and 0.4?

    >>> test = CIRope((0.2, 0.4), level=0.9, method="clopper-pearson")
    >>> [round(limit, 4) for limit in test.interval(150, 500)], test.decide(150, 500)
    ([0.2662, 0.3355], Decision.ACCEPT)
    """

    rope: tuple[Number, Number]
    _: KW_ONLY
    level: Number = 0.95
    method: str = "wilson"
    accept_level: Number | None = None

    def __post_init__(self) -> None:
        self._check_rope()
        checks.choice("method", self.method, INTERVALS)

    def tail_at(self, edge: Fraction, mirrored: bool) -> TailStatistic:
        return INTERVALS[self.method][1](edge)

    def lower_limit(self, y: Ints, n: Ints, mirrored: bool) -> Proportion:
        tail = min(float((1 - as_decimal_fraction(self.level)) / 2), 0.5 - 2**-54)
        return INTERVALS[self.method][0](y, n, tail)
