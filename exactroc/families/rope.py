"""Tests that hold an interval against a region of practical equivalence."""

from __future__ import annotations

import math
from abc import abstractmethod
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from exactroc.core import checks
from exactroc.core.rule import Rule
from exactroc.core.statistic import LOWER, UPPER, TestStatistic
from exactroc.engine.thresholds import Pair, Threshold, ThresholdRule, in_both_tails
from exactroc.families.base import Tunable
from exactroc.numerics.arrays import Floats, Ints, Values, log, unwrap
from exactroc.numerics.decimals import (
    Number,
    as_decimal_fraction,
    exp_fraction,
    log_fraction,
)


class Interval(NamedTuple):
    """A closed interval's limits."""

    low: Values
    high: Values


class Rope(tuple[Number, Number]):
    """The edges of a ROPE around a null that need not be its middle."""

    null: Number

    def __new__(cls, edges: tuple[Number, Number], null: Number) -> Self:
        rope = super().__new__(cls, edges)
        rope.null = null
        return rope

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self), self.null


class RopeTest(Tunable):
    """Rejects when an interval misses the ROPE, and accepts when it lies inside."""

    threshold_name = "level"
    accept_name = "accept_level"
    accepts_on_strong_evidence = True
    cut_limits = (1e-12, 36.0)
    least_strength = 0.0
    rope: tuple[Number, Number]
    level: Number
    accept_level: Number | None

    @property
    @abstractmethod
    def effect_range(self) -> tuple[float, float]:
        """The least and the greatest effect. No interval passes an edge that lies there."""

    @abstractmethod
    def _acceptance(self, bound: Fraction) -> Pair:
        """The thresholds between which the interval lies inside the ROPE, at 1/(1 − level)."""

    @abstractmethod
    def interval_limits(self, outcome: Any, n: Any, /) -> Floats:
        """The lower and the upper limits, along a first axis, for checked flat arrays."""

    @abstractmethod
    def _against_point(self, effect: Number) -> tuple[TestStatistic, TestStatistic]:
        """The statistics that pass −log(1 − level) as the interval lies below it, and above it."""

    def _check_thresholds(self) -> None:
        rope = checks.interval("rope", self.rope, *self.effect_range)
        if isinstance(self.rope, Rope):
            rope = Rope(rope, self.rope.null)
        checks.store(self, rope=rope, level=checks.probability("level", self.level))
        if self.accept_level is not None:
            checks.store(self, accept_level=checks.probability("accept_level", self.accept_level))

    def _build_rule(self) -> Rule:
        reject, accept = (
            1 / (1 - as_decimal_fraction(level)) for level in (self.level, self.level_to_accept)
        )
        rejection = in_both_tails(self.statistic, reject, reject, strict=True)
        return ThresholdRule(
            self.statistic, rejection, self._acceptance(accept), null=self.default_null
        )

    def interval(self, y: Any, n: Any) -> Interval:
        """The closed interval at `level`, as `.low` and `.high`.

        The outcome y is a count, t, or a pair of counts. It broadcasts against n.
        """
        test, n = self.with_group_sizes(n)
        return Interval(*map(unwrap, test.model.on_data(test.interval_limits, y, n)))

    def coverage_at_fixed_n(self, n: Ints, truth: Any) -> Floats | None:
        """The coverage for all n and truths at once, if there is a shortcut to it."""
        return None

    def rule_that_misses(self, effect: Number) -> Rule | None:
        """The rule that rejects where the interval misses an effect inside the effects' range."""
        least, most = self.effect_range
        if not least < effect < most:
            return None
        lower, upper = self._against_point(effect)
        bound = 1 / (1 - as_decimal_fraction(self.level))
        missing = Threshold(lower, LOWER, bound, True), Threshold(upper, UPPER, bound, True)
        return ThresholdRule(upper, missing, accepts_rest=True, null=effect)

    @property
    def null_range(self) -> tuple[Number, Number]:
        return self.rope

    @cached_property
    def default_null(self) -> Number | None:
        if isinstance(self.rope, Rope):
            return self.rope.null
        if any(map(math.isinf, self.rope)):
            return None
        return checks.number("null", sum(map(as_decimal_fraction, self.rope)) / Fraction(2))

    @property
    def level_to_accept(self) -> Number:
        """`accept_level`, with its default worked out."""
        return self.level if self.accept_level is None else self.accept_level

    @property
    def cut(self) -> float:
        return -log_fraction(1 - as_decimal_fraction(self.level))

    def log_thresholds(self, strength: Values) -> Values:
        strength = np.maximum(strength, 0)
        near_one = np.log1p(-np.exp(-np.maximum(strength, 1)))
        return np.where(strength > 1, near_one, log(-np.expm1(-strength)))

    def threshold_at(self, strength: float) -> Fraction:
        return 1 - exp_fraction(-strength)

    def with_acceptance_held(self) -> Self:
        return self.replace(accept_level=self.level_to_accept)


class RopeOfLimits(RopeTest):
    """For an interval with no gaps.

    A limit passes an edge exactly when a one-sided test at that edge rejects. So no interval is
    needed to decide: rejecting is passing either edge outward, and accepting is passing
    both inward.
    """

    @abstractmethod
    def _against_edge(self, edge: Number, side: int) -> TestStatistic:
        """The statistic that passes −log(1 − level) as the interval clears `edge` on this side."""

    def _acceptance(self, bound: Fraction) -> Pair:
        (low, high), (least, most) = self.rope, self.effect_range
        above_low, below_high = Threshold(None, LOWER), Threshold(None, UPPER)
        if low > least:
            above_low = Threshold(self._against_edge(low, UPPER), UPPER, bound)
        if high < most:
            below_high = Threshold(self._against_edge(high, LOWER), LOWER, bound)
        return above_low, below_high

    def _against_point(self, effect: Number) -> tuple[TestStatistic, TestStatistic]:
        return self._against_edge(effect, LOWER), self._against_edge(effect, UPPER)
