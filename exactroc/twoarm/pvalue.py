"""The p-value on two arms."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from exactroc.core import checks
from exactroc.core.families import PValueTest
from exactroc.numerics.arrays import Values, unwrap
from exactroc.numerics.decimals import Number, as_decimal_fraction
from exactroc.twoarm.base import Limits, TwoArmTest
from exactroc.twoarm.conditional import MinimumLikelihood, Tail, TwoSidedMidP
from exactroc.twoarm.engine.edges import Rule
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.statistic import BOTH, SIDES, Evidence
from exactroc.twoarm.pooled_z import PooledZ
from exactroc.twoarm.unconditional import Unconditional, critical_bound

_UNCONDITIONAL = Limits(arm=10_000, every=400, tables=501**2, summed_n=5 * 10**6, relative_cost=6)
_LIMITS = {
    "fisher": Limits(),
    "midp": Limits(),
    "chi2": Limits(every=3000, relative_cost=0.1),
    "barnard": _UNCONDITIONAL,
    "boschloo": _UNCONDITIONAL,
}


@dataclass(frozen=True, repr=False)
class PValue(TwoArmTest, PValueTest):
    """Reject H0: θ1 = θ2 when p ≤ alpha, and otherwise accept it.

    A tie is decided exactly, and rejects.

    Parameters
    ----------
    alpha : float
    method : {"fisher", "midp", "chi2", "barnard", "boschloo"}
        "fisher" conditions on the total; two-sided, it sums the tables no likelier than the
        observed one. "midp" counts half of the observed table; two-sided, it doubles the smaller
        tail. "chi2" is the pooled z-test, uncorrected. "barnard" orders the tables by that z, and
        "boschloo" by Fisher's p (the two-sided one for a two-sided test). Their p is the largest
        probability of a table at least as extreme, over every common proportion.
    alternative : {"two-sided", "less", "greater"}
        "greater" means θ1 > θ2.
    ratio : float
        Arm 2 has ceil(ratio·n) trials.

    Examples
    --------
    6 of 8 treated patients recover, and 4 of 12 controls. Is that more than chance?

    >>> test = PValue(0.05, method="barnard", ratio=1.5)
    >>> round(test.pvalue((6, 4), n=8), 4), test.decide((6, 4), n=8)
    (0.0851, Decision.ACCEPT)
    """

    alpha: Number = 0.05
    _: KW_ONLY
    method: str = "fisher"
    alternative: str = "two-sided"
    ratio: Number = 1

    def __post_init__(self) -> None:
        self._check_cut()
        checks.choice("method", self.method, _LIMITS)
        self._check_ratio()

    def pvalue(self, y: Any, n: Any) -> Values:
        """The p-value of the counts y = (y1, y2), or of an array of pairs."""
        return unwrap(self._on_data(self._evidence_column, y, n))

    @property
    def null_range(self) -> tuple[Number, Number]:
        return 0, 0

    @property
    def _limits(self) -> Limits:
        return _LIMITS[self.method]

    def _evidence(self, arms: Arms) -> Evidence:
        side, mid = SIDES[self.alternative], self.method == "midp"
        statistic: Evidence
        if self.method in ("chi2", "barnard"):
            statistic = PooledZ(arms, side)
        elif side == BOTH:
            statistic = (TwoSidedMidP if mid else MinimumLikelihood)(arms, side)
        else:
            statistic = Tail(arms, side, mid)
        if self.method in ("barnard", "boschloo"):
            return Unconditional(arms, side, statistic)
        return statistic

    def _rule(self, arms: Arms) -> Rule:
        evidence, alpha = self._evidence(arms), as_decimal_fraction(self.alpha)
        if isinstance(evidence, Unconditional):
            return Rule.reject_or_accept(evidence, critical_bound(evidence, alpha))
        return Rule.reject_or_accept(evidence, 1 / alpha)
