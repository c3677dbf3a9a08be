"""Tests that reject when a p-value is small."""

from __future__ import annotations

from fractions import Fraction
from typing import Any, Self

import numpy as np

from exactroc.core import checks
from exactroc.core.protocols import ThresholdRange
from exactroc.core.rule import Rule
from exactroc.families.base import Tunable
from exactroc.numerics.arrays import Values, exp, unwrap
from exactroc.numerics.decimals import (
    Number,
    as_decimal_fraction,
    exp_fraction,
    log_fraction,
    short_decimal,
)

_EVEN_SHARES = Fraction(1, 2), Fraction(1, 2)


class PValueTest(Tunable):
    """Rejects when p ≤ alpha. Accepts when p > accept_above, or without that, all the rest."""

    threshold_name = "alpha"
    accept_name = "accept_above"
    cut_limits = (1e-12, 700.0)
    least_strength = 0.0
    alpha: Number
    accept_above: Number | None
    alternative: str

    def _check_thresholds(self) -> None:
        checks.choice("alternative", self.alternative, checks.ALTERNATIVES)
        checks.store(self, alpha=checks.probability("alpha", self.alpha))
        if self.accept_above is not None:
            checks.store(self, accept_above=checks.probability("accept_above", self.accept_above))

    def _build_rule(self) -> Rule:
        reject = 1 / as_decimal_fraction(self.alpha)
        accept = None if self.accept_above is None else 1 / as_decimal_fraction(self.accept_above)
        return self._rule_of_bounds((reject, reject), accept, strict=False)

    def log_pvalue(self, y: Any, n: Any) -> Values:
        """The natural log of the p-value, which goes on where `pvalue` underflows to 0."""
        return unwrap(self.log_thresholds(self.strength(y, n)))

    def pvalue(self, y: Any, n: Any) -> Values:
        """The p-value of the outcome y: a count, t, or a pair of counts. Both broadcast."""
        return unwrap(self.thresholds(self.strength(y, n)))

    @property
    def cut(self) -> float:
        return -log_fraction(as_decimal_fraction(self.alpha))

    def log_thresholds(self, strength: Values) -> Values:
        return 0.0 - np.maximum(strength, 0)

    def threshold_at(self, strength: float) -> Fraction:
        return exp_fraction(-strength)


def tail_shares(alternative: str, upper_share: Number) -> tuple[Fraction, Fraction]:
    upper = {"less": 0, "greater": 1}.get(alternative, upper_share)
    return (
        _EVEN_SHARES
        if upper == 0.5
        else (1 - as_decimal_fraction(upper), as_decimal_fraction(upper))
    )


class DirectedPValueTest(PValueTest):
    """A p-value whose two-sided form spends `upper_share` of alpha on the upper tail."""

    upper_share: Number

    def _check_thresholds(self) -> None:
        super()._check_thresholds()
        share = checks.number("upper_share", self.upper_share, 0, 1, closed=True)
        if share != 0.5 and self.alternative != "two-sided":
            raise ValueError(checks.complaint("upper_share", share, "0.5 for a one-sided test"))
        checks.store(self, upper_share=share)

    @property
    def shares(self) -> tuple[Fraction, Fraction]:
        """The parts of alpha spent on the lower and on the upper tail."""
        return tail_shares(self.alternative, self.upper_share)

    def retuned_by_tail(self, lower: ThresholdRange, upper: ThresholdRange) -> Self | None:
        if not all(self.shares):
            return None
        # Each tail's own level must lie in [least, most).
        (least_low, most_low), (least_up, most_up) = (
            (share * Fraction(exp(-span.rejected)), share * Fraction(min(exp(-span.kept), 1e300)))
            for share, span in zip(self.shares, (lower, upper), strict=True)
        )
        total = ThresholdRange(
            -log_fraction(most_low + most_up), -log_fraction(least_low + least_up)
        )
        if total.rejected <= 0:
            return None
        if least_low == 0 or least_up == 0:  # an empty tail needs no part of alpha
            side = int(least_low == 0)
            span, shift = (lower, upper)[side], -log_fraction(self.shares[side])
            alpha = self.threshold_within(ThresholdRange(span.kept + shift, span.rejected + shift))
            return self.replace(alpha=alpha, upper_share=side)
        level = as_decimal_fraction(self.threshold_within(total))
        low = max(least_up / level, 1 - most_low / level)
        high = min(most_up / level, 1 - least_low / level)
        clearance = (high - low) / 100
        share = short_decimal(low + clearance, high - clearance) if low < high else low
        return self.replace(alpha=float(level), upper_share=min(float(share), 1))
