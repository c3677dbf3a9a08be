"""What the two ROPE tests on Cohen's d share."""

import math
from abc import abstractmethod

from exactroc.families.rope import RopeTest
from exactroc.numerics.arrays import Floats, Ints
from exactroc.ttest.base import TTest, check_effect_range
from exactroc.ttest.design import Sizes
from exactroc.ttest.engine.statistic import StatisticOfT


class EffectRope(TTest, RopeTest):
    effect_range = (-math.inf, math.inf)

    def _check_arguments(self) -> None:
        self._check_thresholds()
        check_effect_range("rope", self.rope)
        self._check_design()

    @property
    def _ends(self) -> tuple[float, float]:
        return float(self.rope[0]), float(self.rope[1])

    @property
    @abstractmethod
    def statistic(self) -> StatisticOfT: ...

    @abstractmethod
    def _limits(self, t: Floats, sizes: Sizes) -> Floats:
        """The interval for each t, in two columns."""

    def interval_limits(self, t: Floats, n: Ints, /) -> Floats:
        self.statistic.check_affordable(len(t), "t")
        return self._limits(t, self.model.sizes(n)).T
