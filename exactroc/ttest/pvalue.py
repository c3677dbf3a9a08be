"""Student's t-test."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from exactroc.core import checks
from exactroc.core.families import DirectedPValueTest
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Bools, Floats, Values, unwrap
from exactroc.numerics.decimals import Number, log_fraction
from exactroc.ttest.base import TIE, TTest
from exactroc.ttest.design import Sizes
from exactroc.ttest.effects import MAX_EFFECT
from exactroc.ttest.tails import TailEvidence


@dataclass(frozen=True, repr=False)
class PValue(DirectedPValueTest, TTest):
    """Student's t-test: rejects H0 when p ≤ alpha, and otherwise accepts it.

    Parameters
    ----------
    alpha : float
    null : float
        Cohen's d under H0. Away from 0, p is a tail of the noncentral t.
    alternative : {"two-sided", "less", "greater"}
    upper_share : float
        The part of alpha that a two-sided test spends on the upper tail.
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
    groups: int = 1
    ratio: Number = 1
    known_variance: bool = False

    def __post_init__(self) -> None:
        self._check_cut()
        self._check_design()
        null = checks.number("null", self.null, -MAX_EFFECT, MAX_EFFECT, closed=True)
        checks.store(self, null=null)

    @property
    def null_range(self) -> tuple[Number, Number]:
        return self.null, self.null

    @cached_property
    def evidence(self) -> TailEvidence:
        return TailEvidence(float(self.null), float(self.null), *map(log_fraction, self.shares))

    def pvalue(self, t: Any, n: Any, /) -> Values:
        """The least alpha at which t rejects H0. `n` is group 1's size; both broadcast."""
        t, sizes, shape = self._checked_data(t, n)
        return unwrap(np.exp(self.log_thresholds(self.evidence.strength(t, sizes))).reshape(shape))

    def findings(self, t: float, n: int) -> dict[str, Any]:
        return {"pvalue": self.pvalue(t, n)}

    def acceptance(self, sizes: Sizes) -> Floats:
        return intervals.between(np.full(len(sizes), -np.inf), np.inf)

    def _judge(self, t: Floats, sizes: Sizes) -> tuple[Bools, Bools]:
        reject = self.evidence.strength(t, sizes) >= self.cut * (1 - TIE)
        return reject, ~reject
