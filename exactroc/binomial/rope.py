"""What the two ROPE tests on one count share."""

from abc import abstractmethod
from fractions import Fraction
from functools import cached_property

import numpy as np

from exactroc.binomial.base import CountTest
from exactroc.binomial.coverage import interval_coverage
from exactroc.binomial.engine.statistic import Mirrored, TailStatistic, TwoTails
from exactroc.binomial.engine.truth import CountTruth, PointTruth
from exactroc.core import checks
from exactroc.core.statistic import UPPER, TestStatistic
from exactroc.families.rope import RopeOfLimits
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.decimals import Number, Proportion, as_decimal_fraction


class CountRopeTest(CountTest, RopeOfLimits):
    """Subclasses describe a lower limit. The upper limit is that of the mirror image."""

    effect_range = (0, 1)

    @abstractmethod
    def tail_at(self, edge: Fraction, mirrored: bool) -> TailStatistic:
        """The statistic that passes −log(1 − level) as the lower limit passes `edge`."""

    @abstractmethod
    def lower_limit(self, y: Ints, n: Ints, mirrored: bool) -> Proportion:
        """The lower limit at `level`, for flat arrays."""

    def _check_rope(self) -> None:
        self._check_thresholds()
        if self.rope == (0, 1):
            raise ValueError(checks.complaint("rope", self.rope, "narrower than all of [0, 1]"))

    def interval_limits(self, y: Ints, n: Ints, /) -> Floats:
        low, high = self.lower_limit(y, n, False).p, self.lower_limit(n - y, n, True).q
        return np.clip([low, high], 0, 1)

    def coverage_at_fixed_n(self, n: Ints, truth: CountTruth) -> Floats | None:
        return interval_coverage(self, n, truth) if isinstance(truth, PointTruth) else None

    def _against_edge(self, edge: Number, side: int) -> TestStatistic:
        if side == UPPER:
            return self.tail_at(as_decimal_fraction(edge), mirrored=False)
        return Mirrored(self.tail_at(1 - as_decimal_fraction(edge), mirrored=True))

    @cached_property
    def statistic(self) -> TwoTails:
        low, high = map(as_decimal_fraction, self.rope)
        return TwoTails(
            self.tail_at(1 - low, mirrored=True) if low > 0 else None,
            self.tail_at(high, mirrored=False) if high < 1 else None,
        )
