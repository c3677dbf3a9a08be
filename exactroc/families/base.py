"""Tests that are built from a rule, and those among them that have a threshold to vary."""

from __future__ import annotations

import math
from abc import abstractmethod
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, Self

from exactroc.core.decision import Decision, as_decisions
from exactroc.core.protocols import Test, ThresholdRange
from exactroc.core.rule import Rule
from exactroc.core.statistic import TestStatistic
from exactroc.engine.thresholds import ThresholdRule, in_both_tails
from exactroc.numerics.arrays import Floats, Values, exp
from exactroc.numerics.decimals import (
    Number,
    as_decimal_fraction,
    short_decimal,
)

# Strengths are good to about 1e-10, so a threshold keeps this clear of a range's ends.
_CLEARANCE = 1e-9
# A range with an open end gets a threshold within this strength of its finite end.
_OPEN_END = 2.5


class RuleTest(Test):
    """A test that is a thin constructor of its rule."""

    @abstractmethod
    def _build_rule(self) -> Rule: ...

    @cached_property
    def decision_rule(self) -> Rule:
        return self._build_rule()

    def decide(self, y: Any, n: Any) -> Values:
        """The `Decision` on the outcome y, or an integer array for many outcomes.

        The outcome is a count, t, or a pair of counts (y1, y2). It broadcasts against n.
        """
        test, n = self.with_group_sizes(n)
        return as_decisions(test.model.decisions(test.decision_rule, y, n))


class Tunable(RuleTest):
    """A test that rejects beyond a threshold, which `roc`, `match` and `calibrate` can move."""

    threshold_name: ClassVar[str]
    accept_name: ClassVar[str] = "accept_below"
    # Whether accepting needs a strength above its bound, as an interval inside a ROPE does.
    accepts_on_strong_evidence: ClassVar[bool] = False
    # The strengths between which a float can hold the threshold.
    cut_limits: ClassVar[tuple[float, float]]
    # No threshold rejects an outcome of this strength or less.
    least_strength: ClassVar[float] = -math.inf

    @property
    @abstractmethod
    def statistic(self) -> TestStatistic:
        """What the threshold is put on. Its value is a strength."""

    @property
    @abstractmethod
    def cut(self) -> float:
        """The threshold as a strength."""

    @abstractmethod
    def log_thresholds(self, strength: Values) -> Values:
        """The log of the threshold that stands at each strength."""

    @abstractmethod
    def threshold_at(self, strength: float) -> Fraction:
        """The threshold at a strength, also where no float can hold it."""

    def thresholds(self, strength: Values) -> Values:
        """The threshold that stands at each strength: a p-value, a Bayes factor, and so on."""
        return exp(self.log_thresholds(strength))

    def strength(self, y: Any, n: Any) -> Floats:
        """The strength of a user's data."""
        test, n = self.with_group_sizes(n)
        return test.model.on_data(test.statistic.value, y, n)

    def _rule_of_bounds(
        self, reject: tuple[Any, Any], accept_below: Any, *, strict: bool
    ) -> ThresholdRule:
        """Reject beyond a bound in each tail. With no accept bound, accept the rest at the end."""
        rejection = in_both_tails(self.statistic, *reject, strict=strict)
        if accept_below is None:
            return ThresholdRule(self.statistic, rejection, None, True, self.default_null)
        acceptance = in_both_tails(self.statistic, accept_below, accept_below, strict=False)
        return ThresholdRule(self.statistic, rejection, acceptance, False, self.default_null)

    @property
    def may_stop_on(self) -> frozenset[Decision]:
        rule = self.decision_rule
        only_rejects = isinstance(rule, ThresholdRule) and rule.accepts_rest
        return frozenset({Decision.REJECT}) if only_rejects else super().may_stop_on

    def retuned(self, threshold: Number) -> Self:
        """The same test under one new threshold."""
        return self.replace(**{self.threshold_name: threshold})

    def retuned_by_tail(self, lower: ThresholdRange, upper: ThresholdRange) -> Self | None:
        """The same test with a threshold inside each tail's range, if it can treat them apart."""
        return None

    def with_acceptance_held(self) -> Self:
        """The same test, with an accept boundary that no longer follows the threshold."""
        return self

    def threshold_within(self, strengths: ThresholdRange) -> float:
        """The shortest decimal threshold inside a range; 12 digits where the range is a point."""
        least, most = self.cut_limits
        low, high = max(strengths.kept, least), min(strengths.rejected, most)
        if math.isinf(strengths.kept):
            nearest = min(high, self.cut)
            low = max(low, nearest - max(_OPEN_END, 1e-3 * abs(nearest)))
        if math.isinf(strengths.rejected):
            nearest = max(low, self.cut)
            high = min(high, nearest + max(_OPEN_END, 1e-3 * abs(nearest)))
        if low <= high:
            clearance = min(_CLEARANCE * max(1, abs(low)), (high - low) / 4)
            clearance = clearance or -5e-13 * max(1, 1e-2 * abs(low))
            ends = map(self.threshold_at, (low + clearance, high - clearance))
            threshold = short_decimal(*sorted(ends))
            if low == high or as_decimal_fraction(float(threshold)) == threshold:
                return float(threshold)
        raise ValueError(
            f"no float can hold the {self.threshold_name} that {type(self).__name__} would need: "
            f"its evidence there is between e^{strengths.kept:.6g} and e^{strengths.rejected:.6g}"
            " to one"
        )
