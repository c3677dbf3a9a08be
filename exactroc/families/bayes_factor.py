"""Tests that compare a Bayes factor with thresholds."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import Any, Self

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
)


@lru_cache(maxsize=256, typed=True)
def _at_most_one(threshold: Number) -> Fraction:
    """The threshold or its inverse."""
    return 1 / as_decimal_fraction(threshold) if threshold > 1 else as_decimal_fraction(threshold)


class BayesFactorTest(Tunable):
    """Rejects when BF10 > threshold, and accepts when BF10 < accept_below."""

    threshold_name = "threshold"
    cut_limits = (-700.0, 700.0)
    null: Number | tuple[Number, Number]
    threshold: Number | tuple[Number, Number]
    accept_below: Number | None
    alternative: str

    def _check_thresholds(self) -> None:
        checks.choice("alternative", self.alternative, checks.ALTERNATIVES)
        check = checks.pair if checks.is_sequence(self.threshold) else checks.number
        checks.store(self, threshold=check("threshold", self.threshold, 0))
        if self.accept_below is not None:
            below = checks.number("accept_below", self.accept_below, 0, 1e308, closed=True)
            checks.store(self, accept_below=below)

    def _build_rule(self) -> Rule:
        rule = self._rule_of_bounds(self.tail_thresholds, self.accept_threshold, strict=True)
        return rule if self.accept_threshold else replace(rule, accept=None)

    @property
    def null_range(self) -> tuple[Number, Number]:
        return self.null if isinstance(self.null, tuple) else (self.null, self.null)

    def log_bf10(self, y: Any, n: Any) -> Values:
        """The natural log of BF10 for the outcome y: a count, t, or a pair of counts."""
        return unwrap(self.strength(y, n))

    def bf10(self, y: Any, n: Any) -> Values:
        """The Bayes factor for H1 over H0. It is inf past 1.8e308, where `log_bf10` goes on."""
        return unwrap(exp(self.log_bf10(y, n)))

    @property
    def tail_thresholds(self) -> tuple[Fraction, Fraction]:
        """The thresholds of the lower and of the upper tail."""
        both = self.threshold if isinstance(self.threshold, tuple) else (self.threshold,) * 2
        return as_decimal_fraction(both[0]), as_decimal_fraction(both[1])

    @property
    def accept_threshold(self) -> Fraction:
        """`accept_below`, with its default worked out."""
        if self.accept_below is not None:
            return as_decimal_fraction(self.accept_below)
        thresholds = self.threshold if isinstance(self.threshold, tuple) else [self.threshold]
        return min(map(_at_most_one, thresholds))

    @property
    def cut(self) -> float:
        return log_fraction(max(self.tail_thresholds))

    def log_thresholds(self, strength: Values) -> Values:
        return strength

    def threshold_at(self, strength: float) -> Fraction:
        return exp_fraction(strength)

    def with_acceptance_held(self) -> Self:
        return self.replace(accept_below=self.accept_threshold)

    def retuned_by_tail(self, lower: ThresholdRange, upper: ThresholdRange) -> Self | None:
        return self.replace(threshold=(self.threshold_within(lower), self.threshold_within(upper)))
