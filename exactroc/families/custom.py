"""Tests made from a user's function, of which nothing is known but its values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from exactroc.core import checks
from exactroc.core.rule import FunctionRule, Rule
from exactroc.core.statistic import TestStatistic
from exactroc.core.user_function import UserFunction
from exactroc.families.base import RuleTest, Tunable
from exactroc.numerics.arrays import Floats, Values, log
from exactroc.numerics.decimals import (
    Number,
)


@dataclass(frozen=True, eq=False)
class FunctionStatistic(TestStatistic):
    """A user's statistic. It is compared with a threshold as the float that it is."""

    function: UserFunction

    @property
    def one_at_a_time(self) -> bool:
        return not self.function.vectorized

    def value(self, outcome: Any, n: Any, /) -> Floats:
        return self.function.numbers(outcome, n)

    def level(self, bound: Any) -> float:
        return float(bound)


class FunctionTest(RuleTest):
    """A test whose function is told only group 1's size."""

    null: Number
    vectorized: bool

    @property
    def null_range(self) -> tuple[Number, Number]:
        return self.null, self.null

    def _why_not_two_sizes(self, n: tuple[Any, ...]) -> str | None:
        return "since your function is told only that size; for unequal groups give ratio=n2/n1"


class CustomRuleTest(FunctionTest):
    """Takes the decisions that a user's rule gives. False accepts, but only at the last look."""

    rule: Callable[..., Any]

    def _build_rule(self) -> Rule:
        return FunctionRule(UserFunction("rule", self.rule, self.vectorized), self.null)

    def _check_function(self) -> None:
        self._build_rule()


class StatisticTest(FunctionTest, Tunable):
    """Rejects when a user's statistic > threshold, and accepts when it is < accept_below."""

    threshold_name = "threshold"
    cut_limits = (-1e300, 1e300)
    function: Callable[..., Any]
    threshold: Number
    accept_below: Number | None

    def _check_function(self) -> None:
        UserFunction("function", self.function, self.vectorized)
        checks.store(self, threshold=checks.number("threshold", self.threshold))
        if self.accept_below is not None:
            checks.store(self, accept_below=checks.number("accept_below", self.accept_below))

    @cached_property
    def statistic(self) -> TestStatistic:
        return FunctionStatistic(UserFunction("function", self.function, self.vectorized))

    def _build_rule(self) -> Rule:
        return self._rule_of_bounds((self.threshold,) * 2, self.accept_below, strict=True)

    @property
    def cut(self) -> float:
        return float(self.threshold)

    def thresholds(self, strength: Values) -> Values:
        return strength

    def log_thresholds(self, strength: Values) -> Values:
        with np.errstate(invalid="ignore"):
            return log(strength)

    def threshold_at(self, strength: float) -> Fraction:
        return Fraction(strength)
