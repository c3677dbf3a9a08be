"""What all tests on two arms share."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

from exactroc.core import checks
from exactroc.core.limits import TableLimits
from exactroc.families.base import RuleTest, Tunable
from exactroc.numerics.decimals import Number
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.margin import SCALES
from exactroc.twoarm.engine.statistic import StatisticBySize, TableStatistic
from exactroc.twoarm.model import TwoArms

# The margins for which the score's error bound keeps enough digits.
_MARGINS = {"difference": (-0.9999, 0.9999), "ratio": (1e-9, 1e9)}


def checked_margin(name: str, value: Any, scale: str) -> Number:
    return checks.number(name, value, *_MARGINS[scale], closed=True)


class TwoArmTest(RuleTest):
    """A test on (y1, y2) successes in n and ceil(ratio·n) trials."""

    public_module = "exactroc.twoarm"
    ratio: Number

    def _check_ratio(self) -> None:
        checks.store(self, ratio=checks.size_ratio(self.ratio, 1e-6, 1e6))

    @cached_property
    def model(self) -> TwoArms:
        return TwoArms(checks.exact_ratio(self.ratio), getattr(self, "scale", "difference"))

    @property
    def default_null(self) -> Number | None:
        """θ1 = θ2 where H0 holds it, or else a margin. The truth gives the rest."""
        equal = SCALES[self.model.scale][1]
        low, high = self.null_range or (equal, equal)
        return equal if low <= equal <= high else low if low == high else None


class TableTest(TwoArmTest, Tunable):
    """A test with a built-in statistic, which is set up anew for each pair of sizes."""

    @property
    @abstractmethod
    def _limits(self) -> TableLimits: ...

    @abstractmethod
    def _statistic_for(self, arms: Arms) -> TableStatistic: ...

    def _check_ratio(self) -> None:
        super()._check_ratio()
        if self.ratio > self._limits.arm:
            raise ValueError(checks.complaint("ratio", self.ratio, f"at most {self._limits.arm:,}"))

    @cached_property
    def statistic(self) -> StatisticBySize:
        return StatisticBySize(self._statistic_for, self.model.ratio, self._limits)
