"""The Bayes factor t-test."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

from exactroc.core import checks
from exactroc.core.priors import Prior, hypotheses
from exactroc.families.bayes_factor import BayesFactorTest
from exactroc.numerics.decimals import Number
from exactroc.ttest.base import TTest, check_effect_range, checked_point_null
from exactroc.ttest.effects import DEFAULT_PRIOR, checked_effect_prior
from exactroc.ttest.marginal import MarginalRatio


@dataclass(frozen=True, repr=False)
class BayesFactor(TTest, BayesFactorTest):
    """Rejects H0 when BF10 > threshold, and accepts it when BF10 < accept_below.

    BF10 is the density of t averaged over H1's prior on Cohen's d, over the same for H0. It is
    found by quadrature, with a relative error below 1e-9.

    Parameters
    ----------
    threshold : float, or a pair for the lower and the upper tail
    prior : Prior
        On d. The default gives the JZS test.
    null : float or (low, high)
        An interval sets the prior inside it against the prior outside it, each renormalised.
        `(-inf, 0)` is the directional test.
    alternative : {"two-sided", "less", "greater"}
        A one-sided H1 keeps the part of the prior beyond the null.
    accept_below : float, optional
        By default min(threshold, 1/threshold).
    groups, ratio, known_variance
        As for `PValue`.

    Examples
    --------
    What does t = 2.5 from two groups of 50 show, and how often would BF10 > 3 be a false alarm?

    >>> import exactroc as er
    >>> test = BayesFactor(3, groups=2)
    >>> round(test.bf10(2.5, 50), 4), round(er.size(test, 50), 4)
    (3.2334, 0.0155)
    """

    threshold: Number | tuple[Number, Number] = 3
    _: KW_ONLY
    prior: Prior = DEFAULT_PRIOR
    null: Number | tuple[Number, Number] = 0
    alternative: str = "two-sided"
    accept_below: Number | None = None
    groups: int = 1
    ratio: Number = 1
    known_variance: bool = False

    def __post_init__(self) -> None:
        self._check_thresholds()
        self._check_design()
        checked_effect_prior("prior", self.prior)
        if checks.is_sequence(self.null):
            checks.store(self, null=checks.interval("null", self.null, -math.inf, math.inf))
            check_effect_range("null", self.null_range)
        else:
            checks.store(self, null=checked_point_null(self.null))
        hypotheses(self.prior, self.null, self.alternative)

    @cached_property
    def statistic(self) -> MarginalRatio:
        low, high = map(float, self.null_range)
        priors = hypotheses(self.prior, self.null, self.alternative)
        return MarginalRatio(self.model, low, high, *priors, isinstance(self.threshold, tuple))
