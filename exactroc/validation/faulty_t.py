"""t-tests as they are often miscoded. Only their regions differ, which is all that rates use."""

from dataclasses import fields
from functools import cached_property

import numpy as np

from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.ttest import PValue
from exactroc.ttest.design import Sizes
from exactroc.ttest.tails import TailProbability


class _NormalTails(TailProbability):
    def tails(
        self, lower: Values, upper: Values, sizes: Sizes, rows: Ints
    ) -> tuple[Floats, Floats]:
        return super().tails(lower, upper, Sizes(sizes.root_n, np.full(len(sizes), np.inf)), rows)


class _InflatedTails(TailProbability):
    def tails(
        self, lower: Values, upper: Values, sizes: Sizes, rows: Ints
    ) -> tuple[Floats, Floats]:
        shrink = np.sqrt(sizes.df / (sizes.df + self.design.groups))[rows, None]
        low, high = super().tails(lower, upper, sizes, rows)
        return low * shrink, high * shrink


def _as(kind: type[TailProbability], statistic: TailProbability) -> TailProbability:
    return kind(*(getattr(statistic, field.name) for field in fields(statistic)))


class ZCritical(PValue):
    """Compares t with the normal distribution's critical value."""

    @cached_property
    def statistic(self) -> TailProbability:
        return _as(_NormalTails, super().statistic)


class BiasedVariance(PValue):
    """Uses numpy's default `std`, which inflates t."""

    @cached_property
    def statistic(self) -> TailProbability:
        return _as(_InflatedTails, super().statistic)
