"""The p-value on one count."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property, lru_cache
from typing import Self

from exactroc.binomial.base import CountTest
from exactroc.binomial.engine.statistic import TwoTails
from exactroc.binomial.paired import Blaker, MinimumLikelihood
from exactroc.binomial.tails import HALF, ExactTail, MidTail, ScoreTail, Tail, WaldTail
from exactroc.core import checks
from exactroc.core.protocols import ThresholdRange
from exactroc.families.pvalue import DirectedPValueTest, tail_shares
from exactroc.numerics.decimals import Number, as_decimal_fraction

TAILS: dict[str, type[Tail]] = {
    "central": ExactTail,
    "minlike": ExactTail,
    "blaker": ExactTail,
    "midp": MidTail,
    "score": ScoreTail,
    "wald": WaldTail,
}
_PAIRED: dict[str, type[Tail]] = {"minlike": MinimumLikelihood, "blaker": Blaker}


@lru_cache(maxsize=256, typed=True)
def _tails_of(method: str, null: Number, alternative: str, upper_share: Number) -> TwoTails:
    """The statistic, which tests of any alpha share."""
    null, (lower, upper) = as_decimal_fraction(null), tail_shares(alternative, upper_share)
    # At a null of ½ the opposite tail is the mirror image, so pairing just doubles.
    if method in _PAIRED and alternative == "two-sided" and null != HALF:
        return TwoTails(_PAIRED[method](1 - null), _PAIRED[method](null))
    tail = TAILS[method]
    return TwoTails(tail(1 - null, lower) if lower else None, tail(null, upper) if upper else None)


@dataclass(frozen=True, repr=False)
class PValue(CountTest, DirectedPValueTest):
    """Reject H0: θ = null when p ≤ alpha, and otherwise accept it.

    A tie is decided exactly, and rejects.

    Parameters
    ----------
    alpha : float
    null : float
    alternative : {"two-sided", "less", "greater"}
    method : {"central", "minlike", "blaker", "midp", "score", "wald"}
        "central" is twice the smaller tail, capped at 1. "minlike" sums the outcomes no likelier
        than y, as scipy's `binomtest` does, and "blaker" those whose smaller tail is no larger.
        One-sided, these three are the same. "midp" counts half of P(Y = y). "score" and "wald" are
        z-tests, with the standard error at the null and at the estimate.
    upper_share : float
        The part of alpha spent on the upper tail: Rice and Gaines's (1994) directed test, with
        p = min(lower tail / (1 − upper_share), upper tail / upper_share, 1).
    accept_above : float, optional
        Accept only when p is above this, and then also before the last look. The rest is undecided.

    Examples
    --------
    Are 15 heads in 20 flips too many for a fair coin?

    >>> test = PValue(0.05)
    >>> round(test.pvalue(15, 20), 4), test.decide(15, 20)
    (0.0414, Decision.REJECT)
    """

    alpha: Number = 0.05
    _: KW_ONLY
    null: Number = 0.5
    alternative: str = "two-sided"
    method: str = "central"
    upper_share: Number = 0.5
    accept_above: Number | None = None

    def __post_init__(self) -> None:
        self._check_thresholds()
        checks.store(self, null=checks.probability("null", self.null))
        if checks.choice("method", self.method, TAILS) in _PAIRED and self.upper_share != 0.5:
            allowed = f"0.5 with method={self.method!r}, which does not split alpha"
            raise ValueError(checks.complaint("upper_share", self.upper_share, allowed))

    @property
    def null_range(self) -> tuple[Number, Number]:
        return self.null, self.null

    def retuned_by_tail(self, lower: ThresholdRange, upper: ThresholdRange) -> Self | None:
        return None if self.method in _PAIRED else super().retuned_by_tail(lower, upper)

    @cached_property
    def statistic(self) -> TwoTails:
        return _tails_of(self.method, self.null, self.alternative, self.upper_share)
