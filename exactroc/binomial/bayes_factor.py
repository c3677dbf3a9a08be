"""The Bayes factor on one count."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from exactroc.binomial.base import EvidenceTest, checked_counts
from exactroc.binomial.engine.statistic import Bar, Boundary, Evidence
from exactroc.binomial.marginal_ratio import MarginalRatio
from exactroc.core import checks
from exactroc.core.densities import Beta
from exactroc.core.families import BayesFactorTest
from exactroc.core.marginal import Marginal, checked_proportion_prior
from exactroc.core.priors import Prior, hypotheses
from exactroc.numerics.arrays import Values, exp, unwrap
from exactroc.numerics.decimals import Number

UNIFORM = Beta(1, 1)


class Marginals(NamedTuple):
    """The probability of the observed count under each hypothesis."""

    m0: Values
    m1: Values


@lru_cache(maxsize=256, typed=True)
def _ratios(prior: Prior, null: Any, alternative: str) -> tuple[MarginalRatio, MarginalRatio]:
    """The mirrored and the upright Bayes factor, which tests of any threshold share."""
    under_null, under_alternative = map(Marginal.of, hypotheses(prior, null, alternative))
    if all(part.high == 0 or part.low == 1 for part in under_null.parts):
        raise ValueError(checks.complaint("prior", prior, "one with mass in H0 besides 0 and 1"))
    ratio = MarginalRatio.of(under_null, under_alternative)
    mirrored = ratio.mirrored()
    return ratio if mirrored == ratio else mirrored, ratio


@dataclass(frozen=True, repr=False)
class BayesFactor(EvidenceTest, BayesFactorTest):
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
        self._check_cut()
        checked_proportion_prior("prior", self.prior)
        if checks.is_sequence(self.null):
            checks.store(self, null=checks.interval("null", self.null, 0, 1))
        else:
            checks.store(self, null=checks.probability("null", self.null))
        _ratios(self.prior, self.null, self.alternative)

    @cached_property
    def _both_ways(self) -> tuple[MarginalRatio, MarginalRatio]:
        return _ratios(self.prior, self.null, self.alternative)

    def log_bf10(self, y: Any, n: Any) -> Values:
        """The natural log of BF10 for y successes in n trials. Both broadcast."""
        return unwrap(self._both_ways[1].estimate(*checked_counts(y, n))[0])

    def bf10(self, y: Any, n: Any) -> Values:
        """BF10. It is inf past 1.8e308, where `log_bf10` goes on."""
        return super().bf10(y, n)

    def marginals(self, y: Any, n: Any) -> Marginals:
        """P(y | H0) and P(y | H1), as `.m0` and `.m1`."""
        y, n = checked_counts(y, n)
        ratio = self._both_ways[1]
        return Marginals(
            *(unwrap(exp(m.log_probability(y, n))) for m in (ratio.null, ratio.alternative))
        )

    @property
    def null_range(self) -> tuple[Number, Number]:
        return self.null if isinstance(self.null, tuple) else (self.null, self.null)

    @cached_property
    def _tails(self) -> tuple[Evidence | None, Evidence | None]:
        lower, upper = self._both_ways
        if upper.only_rises:
            return None, upper
        return lower, None if lower.only_rises else upper

    @cached_property
    def _reject_boundaries(self) -> tuple[Boundary, Boundary]:
        (lower, upper), (low, high) = self._tails, self.tail_thresholds
        return Boundary(lower, Bar(low, True), True), Boundary(upper, Bar(high, True), False)

    @cached_property
    def _accept_boundaries(self) -> tuple[Boundary, Boundary]:
        bar, (lower, upper) = Bar(self.accept_threshold, strict=False), self._tails
        if not bar.height:  # from n + 1 up to 0: nothing
            return Boundary(None, bar, mirrored=False), Boundary(None, bar, mirrored=True)
        return Boundary(lower, bar, mirrored=True), Boundary(upper, bar, mirrored=False)
