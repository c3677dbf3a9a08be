"""t-tests as they are often miscoded."""

from dataclasses import fields
from functools import cached_property

import numpy as np

from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.ttest import PValue
from exactroc.ttest.design import Sizes
from exactroc.ttest.tails import TailProbability


def _as_if_known(sizes: Sizes) -> Sizes:
    return Sizes(sizes.root_n, np.full(len(sizes), np.inf))


class _NormalTails(TailProbability):
    def strength(self, t: Floats, sizes: Sizes) -> Floats:
        return super().strength(t, _as_if_known(sizes))

    def tails(
        self, lower: Values, upper: Values, sizes: Sizes, rows: Ints
    ) -> tuple[Floats, Floats]:
        return super().tails(lower, upper, _as_if_known(sizes), rows)


class _InflatedTails(TailProbability):
    def _inflation(self, sizes: Sizes) -> Floats:
        return np.sqrt(1 + self.design.groups / sizes.df)

    def strength(self, t: Floats, sizes: Sizes) -> Floats:
        return super().strength(t * self._inflation(sizes), sizes)

    def tails(
        self, lower: Values, upper: Values, sizes: Sizes, rows: Ints
    ) -> tuple[Floats, Floats]:
        inflation = self._inflation(sizes)[rows, None]
        low, high = super().tails(lower, upper, sizes, rows)
        return low / inflation, high / inflation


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
