"""Student's and Welch's t-tests."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property

from exactroc.core import checks
from exactroc.families.pvalue import DirectedPValueTest
from exactroc.numerics.decimals import Number, log_fraction
from exactroc.ttest.base import TTest, checked_point_null
from exactroc.ttest.estimate_tails import TailProbabilityOfEstimate
from exactroc.ttest.model import TModel
from exactroc.ttest.model_beyond_t import UnequalVariancesModel, WelchModel
from exactroc.ttest.tails import TailProbability

_MOST_SD_RATIO = 1e30


@dataclass(frozen=True, repr=False)
class PValue(TTest, DirectedPValueTest):
    """Student's or Welch's t-test: rejects H0 when p ≤ alpha, and otherwise accepts it.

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
        One sample (or paired differences), or two independent groups.
    ratio : float or Fraction
        Group 2 has ceil(ratio·n) observations.
    known_variance : bool
        Makes it a z-test.
    equal_var : bool
        Whether the test pools the two groups' variances. False is Welch's test, R's default.
    sd_ratio : float
        The true σ₂/σ₁, which the test does not know. d is then the difference of means over
        √((σ₁² + σ₂²)/2). `size` holds it fixed, and it plays no part in a decision.

    Notes
    -----
    With `equal_var=False` or an `sd_ratio` other than 1, the rates depend on more than t. Only a
    fixed n is served, and there are no regions of t. Apply Welch's test with `from_samples`.

    Examples
    --------
    How many people in each group give 80% power for a medium effect?

    >>> import exactroc as er
    >>> plan = er.sample_size(PValue(0.05, groups=2), theta=0.5)
    >>> plan.n, round(plan.rate, 8)
    (64, 0.80145956)

    What if the smaller group has four times the standard deviation? Only Welch's test holds 5%:

    >>> for equal_var in (True, False):
    ...     print(round(er.size(PValue(groups=2, equal_var=equal_var, sd_ratio=0.25), (10, 30)), 4))
    0.2386
    0.0505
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
    equal_var: bool = True
    sd_ratio: Number = 1

    def __post_init__(self) -> None:
        self._check_thresholds()
        self._check_design()
        checks.store(self, null=checked_point_null(self.null))
        self._check_variances()

    def _check_variances(self) -> None:
        limits = 1 / _MOST_SD_RATIO, _MOST_SD_RATIO
        sd_ratio = checks.number("sd_ratio", self.sd_ratio, *limits, closed=True)
        checks.store(self, equal_var=checks.flag("equal_var", self.equal_var), sd_ratio=sd_ratio)
        for name, value, default in ("equal_var", self.equal_var, True), ("sd_ratio", sd_ratio, 1):
            if value != default and self.groups == 1:
                raise ValueError(checks.complaint(name, value, f"{default} unless groups=2"))
            if value != default and self.known_variance:
                allowed = f"{default} with known_variance=True, which takes one σ for both groups"
                raise ValueError(checks.complaint(name, value, allowed))
        if not self.equal_var and self.null != 0:
            allowed = (
                "0 for Welch's test, which cannot test a value of d. For a margin in the data's "
                "units, give from_samples mu=margin, and the other verbs theta − margin"
            )
            raise ValueError(checks.complaint("null", self.null, allowed))

    @cached_property
    def model(self) -> TModel:
        if self.equal_var and self.sd_ratio == 1:
            return super().model
        kind = UnequalVariancesModel if self.equal_var else WelchModel
        return kind(2, checks.exact_ratio(self.ratio), False, float(self.sd_ratio))

    @property
    def null_range(self) -> tuple[Number, Number]:
        return self.null, self.null

    @cached_property
    def statistic(self) -> TailProbability:
        null = float(self.null)
        kind = TailProbability if self.equal_var else TailProbabilityOfEstimate
        return kind(self.model, null, null, *map(log_fraction, self.shares))
