"""What a one-sided design on one count has to achieve.

The searches look for designs that reject on many successes. Where theta is below the null they
count failures instead, and `Requirements.boundaries` turns their answer back.
"""

import bisect
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from exactroc.analysis.plans import NEAR_TIE
from exactroc.analysis.rates import rates
from exactroc.binomial.boundaries import Boundaries
from exactroc.core import checks
from exactroc.core.looks import Looks
from exactroc.numerics.arrays import Values
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import Number, Proportion, as_decimal_fraction

# Sums over a lattice of looks are good to 1e-9 at the size limits. An error rate this close to its
# limit, relative to it, passes for the time being, and `Requirements.met_by` then decides.
ROUNDING = 1e-8
# A probability this small, relative to an error rate's limit, is left out of those sums.
NEGLIGIBLE = 1e-14
# Below this, the terms that add up to an error rate would underflow.
_LEAST_ERROR = 1e-250


@dataclass(frozen=True)
class Requirements:
    """P(reject) is at most `alpha` at `null`, and at least `power` at `theta`."""

    null: Number
    theta: Number
    alpha: Number
    power: Number

    def __post_init__(self) -> None:
        checks.store(self, **{name: checks.probability(name, v) for name, v in vars(self).items()})
        if as_decimal_fraction(self.theta) == as_decimal_fraction(self.null):
            raise ValueError(checks.complaint("theta", self.theta, "above or below the null"))
        if self.alpha < _LEAST_ERROR:
            raise ValueError(checks.complaint("alpha", self.alpha, f"at least {_LEAST_ERROR}"))
        if self.power <= self.alpha or self.beta < _LEAST_ERROR:
            allowed = f"above alpha, {self.alpha}, and below 1"
            raise ValueError(checks.complaint("power", self.power, allowed))

    @cached_property
    def beta(self) -> float:
        return float(1 - as_decimal_fraction(self.power))

    def limits_with_room(self, rounding: float) -> tuple[float, float]:
        return float(self.alpha) * (1 + rounding), self.beta * (1 + rounding)

    @cached_property
    def counts_failures(self) -> bool:
        return as_decimal_fraction(self.theta) < as_decimal_fraction(self.null)

    @cached_property
    def exact_proportions(self) -> tuple[Fraction, Fraction]:
        """The chance of what the searches count: at the null, and at theta."""
        null, theta = as_decimal_fraction(self.null), as_decimal_fraction(self.theta)
        return (1 - null, 1 - theta) if self.counts_failures else (null, theta)

    @cached_property
    def proportions(self) -> tuple[Proportion, ...]:
        return tuple(map(Proportion.of, self.exact_proportions))

    def successes(self, count: Values, n: Values) -> Values:
        """The user's count, from the one that the searches use."""
        return n - count if self.counts_failures else count

    def boundaries(self, looks: Looks, lower: Sequence[int], upper: Sequence[int]) -> Boundaries:
        """Accept at or below `lower`, and reject at or above `upper`, in the searches' count."""
        accept, reject = (
            [self.successes(k, n) if 0 <= k <= n else None for k, n in zip(ks, looks, strict=True)]
            for ks in (lower, upper)
        )
        design = partial(Boundaries, looks, null=self.null, theta=self.theta)
        if self.counts_failures:
            return design(None, None, reject_lower=reject, accept_upper=accept)
        return design(accept, reject)

    def met_by(self, design: Boundaries) -> bool:
        """As `rates` computes it, and in fractions if that is close, so that a tie passes."""
        thetas = [self.null, self.theta]
        result = rates(design, design.looks, thetas)
        used = max(result.reject[0] / float(self.alpha), result.accept[1] / self.beta)
        if abs(used - 1) <= NEAR_TIE:
            with suppress(ValueError):  # too long for fractions, so the floats decide
                return self.met_by_fractions(
                    *rates(design, design.looks, thetas, exact=True).reject
                )
        return bool(used <= 1)

    def met_by_fractions(self, size: Fraction, power: Fraction) -> bool:
        return size <= as_decimal_fraction(self.alpha) and power >= as_decimal_fraction(self.power)

    def least_n(self, most: int) -> int:
        """No test on fewer patients meets both limits. It is `most` + 1 if none up to there does.

        By Neyman and Pearson's lemma the best is the randomised test on all n, and its power rises
        with n.
        """
        high = 32
        while high < most and not self.within_reach(high):
            high *= 2
        return 1 + bisect.bisect(range(1, min(high, most) + 1), False, key=self.within_reach)

    def within_reach(self, n: int) -> bool:
        """Whether the most powerful randomised test on n patients meets both limits."""
        null, theta = (np.exp(log_binomial_pmf(np.arange(n + 1), n, p)) for p in self.proportions)
        type_1, type_2 = np.append(0, np.cumsum(null[::-1])), np.append(0, np.cumsum(theta))[::-1]
        alpha, beta = self.limits_with_room(ROUNDING)
        return bool(np.interp(alpha, type_1, type_2) <= beta)

    def __str__(self) -> str:
        limits = f"alpha = {self.alpha}, power = {self.power}"
        return f"null = {self.null} against theta = {self.theta}, {limits}"
