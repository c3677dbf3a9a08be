"""The Bayes factor on one count."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from exactroc.binomial.base import CountTest
from exactroc.binomial.marginal_ratio import RatioInBothTails
from exactroc.core import checks
from exactroc.core.densities import Beta
from exactroc.core.marginal import checked_proportion_prior
from exactroc.core.priors import Prior, hypotheses
from exactroc.families.bayes_factor import BayesFactorTest
from exactroc.numerics.arrays import Values, exp, unwrap
from exactroc.numerics.decimals import Number

UNIFORM = Beta(1, 1)


class Marginals(NamedTuple):
    """The probability of the observed count under each hypothesis."""

    m0: Values
    m1: Values


@lru_cache(maxsize=256, typed=True)
def _bayes_factor(prior: Prior, null: Any, alternative: str) -> RatioInBothTails:
    """The statistic, which tests of any threshold share."""
    return RatioInBothTails.of(prior, *hypotheses(prior, null, alternative))


@dataclass(frozen=True, repr=False)
class BayesFactor(CountTest, BayesFactorTest):
    """Reject H0 when BF10 > threshold, and accept it when BF10 < accept_below.

    BF10 = P(y | H1) / P(y | H0). A tie is decided exactly, and is undecided.

    Parameters
    ----------
    threshold : float or (float, float)
        A pair gives the lower and the upper tail their own.
    prior : prior on a proportion
        θ under H1.
    null : float or (float, float)
        An interval sets the prior inside it against the prior outside, each renormalised.
        `(0, 0.2)` is the directional test.
    alternative : {"two-sided", "less", "greater"}
        One-sided, H1 is the prior on that side of the null.
    accept_below : float, optional
        By default the least of the thresholds and their inverses. 0 never accepts.

    Examples
    --------
    15 heads in 20 flips are about three times as likely from an unknown coin as from a fair one:

    >>> test = BayesFactor(3)
    >>> round(test.bf10(15, 20), 4), test.decide(15, 20)
    (3.2206, Decision.REJECT)
    """

    threshold: Number | tuple[Number, Number] = 3
    _: KW_ONLY
    prior: Prior = UNIFORM
    null: Number | tuple[Number, Number] = 0.5
    alternative: str = "two-sided"
    accept_below: Number | None = None

    def __post_init__(self) -> None:
        self._check_thresholds()
        checked_proportion_prior("prior", self.prior)
        if checks.is_sequence(self.null):
            checks.store(self, null=checks.interval("null", self.null, 0, 1))
        else:
            checks.store(self, null=checks.probability("null", self.null))
        _bayes_factor(self.prior, self.null, self.alternative)

    @cached_property
    def statistic(self) -> RatioInBothTails:
        return _bayes_factor(self.prior, self.null, self.alternative)

    def marginals(self, y: Any, n: Any) -> Marginals:
        """P(y | H0) and P(y | H1), as `.m0` and `.m1`."""
        ratio = self.statistic.ratio
        logs = (
            self.model.on_data(m.log_probability, y, n) for m in (ratio.null, ratio.alternative)
        )
        return Marginals(*(unwrap(exp(each)) for each in logs))
