"""Student's t-test."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property

from exactroc.core import checks
from exactroc.families.pvalue import DirectedPValueTest
from exactroc.numerics.decimals import Number, log_fraction
from exactroc.ttest.base import TTest, checked_point_null
from exactroc.ttest.tails import TailProbability


@dataclass(frozen=True, repr=False)
class PValue(TTest, DirectedPValueTest):
    """Student's t-test: rejects H0 when p ≤ alpha, and otherwise accepts it.

    Parameters
    ----------
    alpha : float
    null : float
        Cohen's d under H0. Away from 0, p is a tail of the noncentral t.
    alternative : {"two-sided", "less", "greater"}
    upper_share : float
        The part of alpha that a two-sided test spends on the upper tail.
    accept_above : float, optional
        Accept only when p is above this, and then also before the last look. The rest is undecided.
    groups : {1, 2}
        One sample (or paired differences), or two independent groups of equal variance.
    ratio : float or Fraction
        Group 2 has ceil(ratio·n) observations.
    known_variance : bool
        Makes it a z-test.

    Examples
    --------
    How many people in each group give 80% power for a medium effect?

    >>> import exactroc as er
    >>> plan = er.sample_size(PValue(0.05, groups=2), theta=0.5)
    >>> plan.n, round(plan.rate, 8)
    (64, 0.80145956)
    """

    alpha: Number = 0.05
    _: KW_ONLY
    null: Number = 0
    alternative: str = "two-sided"
    upper_share: Number = 0.5
    accept_above: Number | None = None
    groups: int = 1
    ratio: Number = 1
    known_variance: bool = False

    def __post_init__(self) -> None:
        self._check_thresholds()
        self._check_design()
        checks.store(self, null=checked_point_null(self.null))

    @property
    def null_range(self) -> tuple[Number, Number]:
        return self.null, self.null

    @cached_property
    def statistic(self) -> TailProbability:
        null = float(self.null)
        return TailProbability(self.model, null, null, *map(log_fraction, self.shares))
