"""The posterior probability that Cohen's d lies on one side of the null."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property

from exactroc.core import checks
from exactroc.core.priors import Prior
from exactroc.families.posterior import PosteriorTest, split_at_null
from exactroc.numerics.decimals import Number
from exactroc.ttest.base import TTest, checked_point_null
from exactroc.ttest.effects import DEFAULT_PRIOR, checked_effect_prior
from exactroc.ttest.marginal import MarginalRatio


@dataclass(frozen=True, repr=False)
class Posterior(TTest, PosteriorTest):
    """Reject H0 when P(d > null | t) > threshold. A point mass on the null counts to H0.

    The posterior odds are found by quadrature, with a relative error below 1e-9.

    Parameters
    ----------
    threshold : float
    prior : Prior
        On Cohen's d.
    null : float
    alternative : {"greater", "less"}
        "less" takes P(d < null | t).
    accept_below : float, optional
        Accept when the probability is below this; the rest is undecided. Without it, the last look
        accepts whatever it does not reject.
    groups, ratio, known_variance
        As for `PValue`.

    Examples
    --------
    A sceptical prior makes "95% probability of benefit" stricter than a one-sided test at 5%:

    >>> import exactroc as er
    >>> round(er.size(Posterior(0.95, prior=er.Normal(0, 0.2), groups=2), n=50), 4)
    0.0099
    """

    threshold: Number = 0.95
    _: KW_ONLY
    prior: Prior = DEFAULT_PRIOR
    null: Number = 0
    alternative: str = "greater"
    accept_below: Number | None = None
    groups: int = 1
    ratio: Number = 1
    known_variance: bool = False

    def __post_init__(self) -> None:
        self._check_thresholds()
        self._check_design()
        checks.store(self, null=checked_point_null(self.null))
        split_at_null(checked_effect_prior("prior", self.prior), self.null, self.alternative)

    @cached_property
    def statistic(self) -> MarginalRatio:
        null, sides = float(self.null), split_at_null(self.prior, self.null, self.alternative)
        return MarginalRatio(self.model, null, null, *sides)
