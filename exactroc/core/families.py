"""The three kinds of threshold, shared by every data model: alpha, a Bayes factor and a level."""

import dataclasses
import math
from abc import abstractmethod
from fractions import Fraction
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from exactroc.core import checks
from exactroc.core.decision import Decision
from exactroc.core.protocols import Test, ThresholdRange
from exactroc.numerics.arrays import Values, exp, log, unwrap
from exactroc.numerics.decimals import (
    Number,
    as_decimal_fraction,
    exp_fraction,
    log_fraction,
    short_decimal,
)

# Strengths are good to about 1e-10, so a threshold keeps this clear of a span's ends.
_CLEARANCE = 1e-9
# An open-ended span gets a threshold within this many e-folds of its finite end.
_OPEN_END = 2.5
_EVEN_SHARES = Fraction(1, 2), Fraction(1, 2)


class Tunable(Test):
    """A test whose rejections are a cut on its evidence. `roc`, `match`, `calibrate` move it."""

    threshold_name: ClassVar[str]
    # The strengths between which a float can hold the threshold.
    cut_limits: ClassVar[tuple[float, float]]
    # −1 where the threshold is a tail probability, which falls as the strength rises.
    _direction: ClassVar[int] = -1

    @property
    @abstractmethod
    def cut(self) -> float:
        """The threshold as a strength."""

    @abstractmethod
    def log_thresholds(self, strength: Values) -> Values:
        """The log of the threshold that stands at each strength."""

    def _threshold_from(self, scaled: Fraction) -> Fraction:
        return scaled

    def _replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)  # type: ignore[type-var]

    def retuned(self, threshold: Number) -> Self:
        """The same test under one new threshold."""
        return self._replace(**{self.threshold_name: threshold})

    def retuned_by_tail(self, lower: ThresholdRange, upper: ThresholdRange) -> Self | None:
        """The same test with a cut inside each tail's span, if it can treat them apart."""
        return None

    def with_acceptance_held(self) -> Self:
        """The same test, with an accept boundary that no longer follows the threshold."""
        return self

    def threshold_at(self, strength: float) -> Fraction:
        """The threshold at a strength, also where no float can hold it."""
        return self._threshold_from(exp_fraction(self._direction * strength))

    def threshold_within(self, span: ThresholdRange) -> float:
        """The shortest decimal threshold inside a span; 12 digits where the span is a point."""
        least, most = self.cut_limits
        low, high = max(span.kept, least), min(span.rejected, most)
        if math.isinf(span.kept):
            low = max(low, min(high, self.cut) - _OPEN_END)
        if math.isinf(span.rejected):
            high = min(high, max(low, self.cut) + _OPEN_END)
        if low <= high:
            clearance = min(_CLEARANCE * max(1, abs(low)), (high - low) / 4) or -5e-13
            ends = (exp_fraction(self._direction * s) for s in (low + clearance, high - clearance))
            threshold = self._threshold_from(short_decimal(*sorted(ends)))
            if low == high or as_decimal_fraction(float(threshold)) == threshold:
                return float(threshold)
        raise ValueError(
            f"no float can hold the {self.threshold_name} that {type(self).__name__} would need: "
            f"its evidence there is between e^{span.kept:.6g} and e^{span.rejected:.6g} to one"
        )


class PValueTest(Tunable):
    """Rejects when p ≤ alpha, and otherwise accepts. Subclasses call `_check_cut`."""

    threshold_name = "alpha"
    cut_limits = (1e-12, 700.0)
    may_stop_on = frozenset({Decision.REJECT})
    alpha: Number
    alternative: str

    def _check_cut(self) -> None:
        checks.choice("alternative", self.alternative, checks.ALTERNATIVES)
        checks.store(self, alpha=checks.probability("alpha", self.alpha))

    @property
    def cut(self) -> float:
        return -log_fraction(as_decimal_fraction(self.alpha))

    def log_thresholds(self, strength: Values) -> Values:
        return 0.0 - np.maximum(strength, 0)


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

    def _check_cut(self) -> None:
        super()._check_cut()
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
            return self._replace(alpha=alpha, upper_share=side)
        level = as_decimal_fraction(self.threshold_within(total))
        low = max(least_up / level, 1 - most_low / level)
        high = min(most_up / level, 1 - least_low / level)
        clearance = (high - low) / 100
        share = short_decimal(low + clearance, high - clearance) if low < high else low
        return self._replace(alpha=float(level), upper_share=min(float(share), 1))


@lru_cache(maxsize=256, typed=True)
def _at_most_one(threshold: Number) -> Fraction:
    """The threshold or its inverse."""
    return 1 / as_decimal_fraction(threshold) if threshold > 1 else as_decimal_fraction(threshold)


class BayesFactorTest(Tunable):
    """Rejects when BF10 > threshold, and accepts when BF10 < accept_below."""

    threshold_name = "threshold"
    cut_limits = (-700.0, 700.0)
    _direction = 1
    threshold: Number | tuple[Number, Number]
    accept_below: Number | None
    alternative: str

    def _check_cut(self) -> None:
        checks.choice("alternative", self.alternative, checks.ALTERNATIVES)
        check = checks.pair if checks.is_sequence(self.threshold) else checks.number
        checks.store(self, threshold=check("threshold", self.threshold, 0))
        if self.accept_below is not None:
            below = checks.number("accept_below", self.accept_below, 0, 1e308, closed=True)
            checks.store(self, accept_below=below)

    @abstractmethod
    def log_bf10(self, outcome: Any, n: Any, /) -> Values:
        """The natural log of the Bayes factor for H1 over H0."""

    def bf10(self, outcome: Any, n: Any, /) -> Values:
        """The Bayes factor for H1 over H0. It is inf past 1.8e308, where `log_bf10` goes on."""
        return unwrap(exp(self.log_bf10(outcome, n)))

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
        return min(
            map(
                _at_most_one,
                self.threshold if isinstance(self.threshold, tuple) else [self.threshold],
            )
        )

    @property
    def cut(self) -> float:
        return log_fraction(max(self.tail_thresholds))

    def log_thresholds(self, strength: Values) -> Values:
        return strength

    def with_acceptance_held(self) -> Self:
        return self._replace(accept_below=self.accept_threshold)

    def retuned_by_tail(self, lower: ThresholdRange, upper: ThresholdRange) -> Self | None:
        return self._replace(threshold=(self.threshold_within(lower), self.threshold_within(upper)))


class Interval(NamedTuple):
    """A closed interval's limits."""

    low: Values
    high: Values


class RopeTest(Tunable):
    """Rejects when an interval misses the ROPE, and accepts when it lies inside."""

    threshold_name = "level"
    cut_limits = (1e-12, 36.0)
    rope: tuple[Number, Number]
    level: Number
    accept_level: Number | None

    def _check_cut(self, low: float, high: float) -> None:
        rope = checks.interval("rope", self.rope, low, high)
        checks.store(self, rope=rope, level=checks.probability("level", self.level))
        if self.accept_level is not None:
            checks.store(self, accept_level=checks.probability("accept_level", self.accept_level))

    @abstractmethod
    def interval(self, outcome: Any, n: Any, /) -> tuple[Values, Values]:
        """The interval's lower and upper limits at `level`."""

    @property
    def null_range(self) -> tuple[Number, Number]:
        return self.rope

    @property
    def default_null(self) -> Number | None:
        return (
            None
            if any(map(math.isinf, self.rope))
            else sum(map(as_decimal_fraction, self.rope)) / Fraction(2)
        )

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

    def _threshold_from(self, scaled: Fraction) -> Fraction:
        return 1 - scaled

    def with_acceptance_held(self) -> Self:
        return self._replace(accept_level=self.level_to_accept)
