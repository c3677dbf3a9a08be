"""What the two ROPE tests on Cohen's d share."""

import math
from abc import abstractmethod
from typing import Any

from exactroc.core.families import Interval, RopeTest
from exactroc.numerics.arrays import Floats, unwrap
from exactroc.numerics.decimals import as_decimal_fraction, log_fraction
from exactroc.ttest.base import TTest, check_effect_range
from exactroc.ttest.design import Sizes


class EffectRope(RopeTest, TTest):
    def _check_arguments(self) -> None:
        self._check_cut(-math.inf, math.inf)
        check_effect_range("rope", self.rope)
        self._check_design()

    @property
    def _ends(self) -> tuple[float, float]:
        return float(self.rope[0]), float(self.rope[1])

    @property
    def _accept_cut(self) -> float:
        return -log_fraction(1 - as_decimal_fraction(self.level_to_accept))

    @abstractmethod
    def _limits(self, t: Floats, sizes: Sizes) -> Floats:
        """The interval for each t, in two columns."""

    def interval(self, t: Any, n: Any, /) -> Interval:
        """The lower and upper limits for d at `level`. `n` is group 1's size; both broadcast."""
        t, sizes, shape = self._checked_data(t, n)
        lower, upper = self._limits(t, sizes).T
        return Interval(unwrap(lower.reshape(shape)), unwrap(upper.reshape(shape)))

    def findings(self, t: float, n: int) -> dict[str, Any]:
        return {"interval": self.interval(t, n)}
