"""The test on two arms that R's `prop.test` and scipy's `chi2_contingency` run by default."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from exactroc.core.statistic import SIDES, Evaluated
from exactroc.numerics.arrays import Ints
from exactroc.numerics.precise import Precise
from exactroc.twoarm import PValue
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.statistic import TableStatistic
from exactroc.twoarm.pooled_z import PooledZ


@dataclass(frozen=True)
class _CorrectedZ(PooledZ):
    """p1 − p2 is moved towards 0 by (1/n1 + 1/n2)/2, but not past it."""

    def estimate(self, y1: Ints, y2: Ints) -> Evaluated:
        (n1, n2), (z, error, upward) = self.arms, super().estimate(y1, y2)
        gap = np.abs(y1 * n2 - y2 * n1)
        return Evaluated(z * np.maximum(gap - (n1 + n2) / 2, 0) / np.maximum(gap, 1), error, upward)

    def precise(self, y1: int, y2: int) -> Precise:
        n1, n2 = self.arms
        gap = abs(y1 * n2 - y2 * n1)
        shrink = Fraction(max(2 * gap - n1 - n2, 0), max(2 * gap, 1))
        return super().precise(y1, y2) * shrink**2


class Yates(PValue):
    """The chi-squared test with Yates's continuity correction."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.method != "chi2" or self.null_range != (0, 0):
            raise ValueError("Yates's correction is for the chi-squared test with no margin")

    def __repr__(self) -> str:
        return super().__repr__().replace("Yates", "PValue") + " with Yates's correction"

    def _statistic_for(self, arms: Arms) -> TableStatistic:
        return _CorrectedZ(arms, SIDES[self.alternative])
