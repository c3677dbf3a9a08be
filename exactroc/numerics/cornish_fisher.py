"""Limits for the difference of two beta variables, from its first four cumulants.

They cost a hundredth of the quadrature in `difference`, and come with a bound on their error. So
they settle every comparison with an edge except the few that lie within that bound.

`shapes` is as in `difference`. Everything is in standard deviations from the mean.
"""

from typing import NamedTuple

import numpy as np

from exactroc.numerics.arrays import Floats, Values

# Covers the rounding of the mean, whose ulp is 1e-7 of the least standard deviation.
_ROUNDING = 1e-6


class Cumulants(NamedTuple):
    mean: Floats
    sd: Floats
    skewness: Floats
    excess_kurtosis: Floats
    smallness: Floats  # the terms of the expansion shrink by about this factor each

    @classmethod
    def of_difference(cls, shapes: Floats) -> "Cumulants":
        a, b = shapes[0::2], shapes[1::2]
        total = a + b
        p, q = a / total, b / total
        second = p * q / (total + 1)
        third = 2 * second * (q - p) / (total + 2)
        fourth = 6 * second * ((q - p) ** 2 / (total + 2) - second) / (total + 3)
        variance = second.sum(axis=0)
        sd = np.sqrt(variance)
        # A variable's r-th cumulant is of the order of its variance times (sd/√shape)^(r − 2).
        smallness = np.sqrt((second / np.minimum(a, b)).max(axis=0)) / sd
        skewness = (third[0] - third[1]) / (variance * sd)
        return cls(p[0] - p[1], sd, skewness, fourth.sum(axis=0) / variance**2, smallness)

    def error(self, z: Values) -> Floats:
        """A bound on the error of a quantile or a limit at z; inf where the expansion is of no use.

        The tests measure the true error against the quadrature, and find a third of this at most.
        """
        usable = self.smallness * np.maximum(np.abs(z), 5) <= 1.5
        return np.where(usable, (4 + np.square(z * z) / 3) * self.smallness**3 + _ROUNDING, np.inf)

    def quantile(self, z: Values) -> Floats:
        """The point below which lies Φ(z) of the mass."""
        skew, kurtosis, square = self.skewness, self.excess_kurtosis, z * z
        second_order = kurtosis * (square - 3) / 24 - skew * skew * (2 * square - 5) / 36
        return np.asarray(z + skew * (square - 1) / 6 + z * second_order)

    def densest_limit(self, z: Values) -> Floats:
        """A limit of the highest-density interval that a normal density would have at ±z.

        The limits are equally dense once both z have moved by −skewness/3.
        """
        return np.asarray(self.quantile(z) - self.skewness * (1 + self.skewness * z / 6) / 3)
