"""The posterior probability that a proportion lies on one side of the null."""

from dataclasses import KW_ONLY, dataclass
from functools import lru_cache

from exactroc.binomial.base import CountTest
from exactroc.binomial.bayes_factor import UNIFORM
from exactroc.binomial.marginal_ratio import RatioInBothTails
from exactroc.core import checks
from exactroc.core.marginal import checked_proportion_prior
from exactroc.core.priors import Prior
from exactroc.families.posterior import PosteriorTest, split_at_null
from exactroc.numerics.decimals import Number


@lru_cache(maxsize=256, typed=True)
def _posterior_odds(prior: Prior, null: Number, alternative: str) -> RatioInBothTails:
    return RatioInBothTails.of(prior, *split_at_null(prior, null, alternative))


@dataclass(frozen=True, repr=False)
class Posterior(CountTest, PosteriorTest):
    """Reject H0 when P(θ > null | y) > threshold.

    A tie is decided exactly, and does not reject. A point mass on the null counts to H0.

    Parameters
    ----------
    threshold : float
    prior : prior on a proportion
    null : float
    alternative : {"greater", "less"}
        "less" takes P(θ < null | y).
    accept_below : float, optional
        Accept when the probability is below this; the rest is undecided. Without it, the last look
        accepts whatever it does not reject.

    Examples
    --------
    A protocol asks for a 95% probability that the response rate is above 20%. Its type I error:

    >>> import exactroc as er
    >>> test = Posterior(0.95, prior=er.Beta(0.2, 0.8), null=0.2)
    >>> round(test.probability(13, 40), 4), round(er.size(test, 40), 4)
    (0.9629, 0.0432)
    """

    threshold: Number = 0.95
    _: KW_ONLY
    prior: Prior = UNIFORM
    null: Number = 0.5
    alternative: str = "greater"
    accept_below: Number | None = None

    def __post_init__(self) -> None:
        self._check_thresholds()
        checks.store(self, null=checks.probability("null", self.null))
        _posterior_odds(checked_proportion_prior("prior", self.prior), self.null, self.alternative)

    @property
    def statistic(self) -> RatioInBothTails:
        return _posterior_odds(self.prior, self.null, self.alternative)
