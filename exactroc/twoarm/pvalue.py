"""The p-value on two arms."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property

from exactroc.core import checks, limits
from exactroc.core.statistic import BOTH, SIDES
from exactroc.families.pvalue import PValueTest
from exactroc.numerics.decimals import Number, as_decimal_fraction
from exactroc.twoarm.base import TableTest, checked_margin
from exactroc.twoarm.conditional import MinimumLikelihood, Tail, TwoSidedMidP
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.margin import SCALES, Margin
from exactroc.twoarm.engine.statistic import TableStatistic
from exactroc.twoarm.pooled_z import PooledZ
from exactroc.twoarm.score import ScoreZ
from exactroc.twoarm.unconditional import Unconditional

_LIMITS = {
    "fisher": limits.CONDITIONAL_TEST,
    "midp": limits.CONDITIONAL_TEST,
    "chi2": limits.Z_TEST,
    "barnard": limits.UNCONDITIONAL_TEST,
    "boschloo": limits.UNCONDITIONAL_TEST,
}
_LIMITS_WITH_MARGIN = {"chi2": limits.SCORE_TEST, "barnard": limits.CHAN_TEST}


@dataclass(frozen=True, repr=False)
class PValue(TableTest, PValueTest):
    """Reject H0: θ1 = θ2, or a margin between them, when p ≤ alpha, and otherwise accept it.

    A tie is decided exactly, and rejects.

    Parameters
    ----------
    alpha : float
    null : float, optional
        H0 is θ1 − θ2 = null (by default 0) or, on the ratio scale, θ1/θ2 = null (by default 1).
    scale : {"difference", "ratio"}
    method : {"fisher", "midp", "chi2", "barnard", "boschloo"}
        "fisher" conditions on the total; two-sided, it sums the tables no likelier than the
        observed one. "midp" counts half of the observed table; two-sided, it doubles the smaller
        tail. "chi2" is the pooled z-test, uncorrected. "barnard" orders the tables by that z, and
        "boschloo" by Fisher's p (the two-sided one for a two-sided test). Their p is the largest
        probability of a table at least as extreme, over every common proportion.
        With any other null, "chi2" is Farrington and Manning's score test, "barnard" is Chan's
        unconditional test in the order of that score, and the other methods are refused.
    alternative : {"two-sided", "less", "greater"}
        "greater" means that the difference, or the ratio, is above `null`.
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

    83 of 100 against 85 of 100: is the new treatment less than ten points worse?

    >>> test = PValue(0.025, null=-0.1, method="chi2", alternative="greater")
    >>> round(test.pvalue((83, 85), n=100), 4)
    0.0641
    """

    alpha: Number = 0.05
    _: KW_ONLY
    null: Number | None = None
    scale: str = "difference"
    method: str = "fisher"
    alternative: str = "two-sided"
    accept_above: Number | None = None
    ratio: Number = 1

    def __post_init__(self) -> None:
        self._check_thresholds()
        checks.choice("method", self.method, _LIMITS)
        checks.choice("scale", self.scale, SCALES)
        if self.null is not None:
            checks.store(self, null=checked_margin("null", self.null, self.scale))
        if not self.margin.is_equality and self.method not in _LIMITS_WITH_MARGIN:
            allowed = (
                "'chi2' (Farrington and Manning's score test) or 'barnard' (Chan's unconditional"
                f" test) with null={self.null}"
            )
            raise ValueError(checks.complaint("method", self.method, allowed))
        self._check_ratio()

    @property
    def null_range(self) -> tuple[Number, Number]:
        null = SCALES[self.scale][1] if self.null is None else self.null
        return null, null

    @cached_property
    def margin(self) -> Margin:
        """H0, as a line in the square of (θ1, θ2)."""
        return Margin(self.scale, as_decimal_fraction(self.null_range[0]))

    @property
    def _limits(self) -> limits.TableLimits:
        return (_LIMITS if self.margin.is_equality else _LIMITS_WITH_MARGIN)[self.method]

    def _statistic_for(self, arms: Arms) -> TableStatistic:
        side, mid = SIDES[self.alternative], self.method == "midp"
        statistic: TableStatistic
        if not self.margin.is_equality:
            statistic = ScoreZ(arms, side, self.margin)
        elif self.method in ("chi2", "barnard"):
            statistic = PooledZ(arms, side)
        elif side == BOTH:
            statistic = (TwoSidedMidP if mid else MinimumLikelihood)(arms, side)
        else:
            statistic = Tail(arms, side, mid)
        if self.method in ("barnard", "boschloo"):
            return Unconditional(arms, side, statistic, self.margin)
        return statistic
