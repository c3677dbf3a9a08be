"""The Bayes factor t-test."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from exactroc.core import checks
from exactroc.core.families import BayesFactorTest
from exactroc.core.priors import Prior, hypotheses
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Bools, Floats, Values, unwrap
from exactroc.numerics.decimals import Number, log_fraction
from exactroc.ttest.base import TIE, TTest, check_effect_range
from exactroc.ttest.design import Sizes
from exactroc.ttest.effects import DEFAULT_PRIOR, MAX_EFFECT, checked_effect_prior
from exactroc.ttest.marginal import BayesEvidence


@dataclass(frozen=True, repr=False)
class BayesFactor(BayesFactorTest, TTest):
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
        self._check_cut()
        self._check_design()
        checked_effect_prior("prior", self.prior)
        if checks.is_sequence(self.null):
            checks.store(self, null=checks.interval("null", self.null, -math.inf, math.inf))
            check_effect_range("null", self.null_range)
        else:
            null = checks.number("null", self.null, -MAX_EFFECT, MAX_EFFECT, closed=True)
            checks.store(self, null=null)
        low, high = map(float, self.null_range)
        priors = hypotheses(self.prior, self.null, self.alternative)
        checks.store(self, _evidence=BayesEvidence(low, high, *priors))

    @property
    def null_range(self) -> tuple[Number, Number]:
        return self.null if isinstance(self.null, tuple) else (self.null, self.null)

    @property
    def evidence(self) -> BayesEvidence:
        evidence: BayesEvidence = vars(self)["_evidence"]
        return evidence

    @cached_property
    def tail_cuts(self) -> tuple[float, float]:
        lower, upper = map(log_fraction, self.tail_thresholds)
        return lower, upper

    def log_bf10(self, t: Any, n: Any, /) -> Values:
        """The natural log of BF10. `n` is group 1's size; both broadcast."""
        t, sizes, shape = self._checked_data(t, n)
        return unwrap(self.evidence.strength(t, sizes).reshape(shape))

    def findings(self, t: float, n: int) -> dict[str, Any]:
        return {"bf10": self.bf10(t, n), "log_bf10": self.log_bf10(t, n)}

    def acceptance(self, sizes: Sizes) -> Floats:
        # One step below the cut, so that evidence that equals it everywhere is undecided.
        cut = np.nextafter(log_fraction(self.accept_threshold), -np.inf)
        return intervals.complement(
            self.evidence.landscape(sizes).above(cut, np.arange(len(sizes)))
        )

    def _judge(self, t: Floats, sizes: Sizes) -> tuple[Bools, Bools]:
        strength = self.evidence.strength(t, sizes)
        lower, upper = self.tail_cuts
        reject = strength > max(lower, upper) + TIE
        if (doubtful := ~reject & (strength > min(lower, upper) + TIE)).any():
            on_low_side = t[doubtful] < self.evidence.landscape(sizes[doubtful]).centre
            reject[doubtful] = on_low_side == (lower < upper)
        return reject, strength < log_fraction(self.accept_threshold) - TIE
