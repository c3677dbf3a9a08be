"""A statistic gives each outcome a number, and a larger number is further from H0.

`outcome` is an array of counts y, an array of t, or a pair of arrays (y1, y2). `n` is group 1's
size, and broadcasts against it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from exactroc.numerics.arrays import Floats, Values
from exactroc.numerics.decimals import log_fraction

LOWER, BOTH, UPPER = -1, 0, 1
SIDES = {"less": LOWER, "two-sided": BOTH, "greater": UPPER}


class Evaluated(NamedTuple):
    """A statistic in floats. Infinite values are exact."""

    value: Floats
    error: Values = 0.0  # a bound on the rounding error
    upper: Values = None  # whether each outcome lies in the upper tail, where that matters


class TestStatistic(ABC):
    """Only `value` is needed. Each further method buys exactness or speed.

    A threshold on a statistic is given as an exact *bound*. For the built-in statistics that is
    1/alpha, a Bayes factor, posterior odds or 1/(1 − level), and the value is its logarithm.
    """

    __test__ = False  # not a pytest class
    # Whether the value only rises as the outcome moves out along either tail. If so, an engine may
    # search for a region's edges, and need not enumerate the outcomes.
    monotone: ClassVar[bool] = False
    # Whether `at` must be called before `on_side`, `critical_bound` and `level`.
    varies_with_n: ClassVar[bool] = False

    @abstractmethod
    def value(self, outcome: Any, n: Any, /) -> Floats:
        """The statistic of each outcome."""

    @property
    def one_at_a_time(self) -> bool:
        """Whether each outcome costs a call of a Python function."""
        return False

    def evaluate(self, outcome: Any, n: Any, /) -> Evaluated:
        """`value`, with a bound on its error."""
        return Evaluated(self.value(outcome, n))

    def compare_precisely(self, outcome: Any, n: int, bound: Any, /) -> int:
        """The sign of value − level(bound), for one outcome within its error of that level."""
        return 0

    def level(self, bound: Any) -> float:
        """The value at a bound."""
        return log_fraction(bound)

    def margins(self, outcome: Any, n: Any, levels: Floats, /) -> Evaluated:
        """How far each value is above a level. Override it where the sign is cheaper to find."""
        value, error, upper = self.evaluate(outcome, n)
        finite = np.isfinite(levels)
        if finite.all():
            return Evaluated(value - levels, error, upper)
        with np.errstate(invalid="ignore"):
            return Evaluated(np.where(value == levels, 0.0, value - levels), error * finite, upper)

    def on_side(self, side: int) -> TestStatistic | None:
        """The statistic that judges one tail, or None if that tail never rejects."""
        return self

    def at(self, n: int) -> TestStatistic:
        """The statistic at one sample size."""
        return self

    def critical_bound(self, bound: Any) -> Any:
        """The bound to compare with, where the value only orders the outcomes for a p-value."""
        return bound
