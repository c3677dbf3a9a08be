"""The p-value on two arms."""

from dataclasses import KW_ONLY, dataclass

from exactroc.core import checks, limits
from exactroc.core.statistic import BOTH, SIDES
from exactroc.families.pvalue import PValueTest
from exactroc.numerics.decimals import Number
from exactroc.twoarm.base import TableTest
from exactroc.twoarm.conditional import MinimumLikelihood, Tail, TwoSidedMidP
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.statistic import TableStatistic
from exactroc.twoarm.pooled_z import PooledZ
from exactroc.twoarm.unconditional import Unconditional

_LIMITS = {
    "fisher": limits.CONDITIONAL_TEST,
    "midp": limits.CONDITIONAL_TEST,
    "chi2": limits.Z_TEST,
    "barnard": limits.UNCONDITIONAL_TEST,
    "boschloo": limits.UNCONDITIONAL_TEST,
}


@dataclass(frozen=True, repr=False)
class PValue(TableTest, PValueTest):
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
    accept_above : float, optional
        Accept only when p is above this, and then also before the last look. The rest is undecided.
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
    accept_above: Number | None = None
    ratio: Number = 1

    def __post_init__(self) -> None:
        self._check_thresholds()
        checks.choice("method", self.method, _LIMITS)
        self._check_ratio()

    @property
    def null_range(self) -> tuple[Number, Number]:
        return 0, 0

    @property
    def _limits(self) -> limits.TableLimits:
        return _LIMITS[self.method]

    def _statistic_for(self, arms: Arms) -> TableStatistic:
        side, mid = SIDES[self.alternative], self.method == "midp"
        statistic: TableStatistic
        if self.method in ("chi2", "barnard"):
            statistic = PooledZ(arms, side)
        elif side == BOTH:
            statistic = (TwoSidedMidP if mid else MinimumLikelihood)(arms, side)
        else:
            statistic = Tail(arms, side, mid)
        if self.method in ("barnard", "boschloo"):
            return Unconditional(arms, side, statistic)
        return statistic
