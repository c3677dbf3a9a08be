"""t-tests as they are often miscoded. Only their regions differ, which is all that rates use."""

import numpy as np

from exactroc.numerics.arrays import Floats
from exactroc.ttest import PValue
from exactroc.ttest.design import Sizes


class ZCritical(PValue):
    """Compares t with the normal distribution's critical value."""

    def rejection(self, sizes: Sizes) -> tuple[Floats, Floats]:
        return super().rejection(Sizes(sizes.root_n, np.full(len(sizes), np.inf)))


class BiasedVariance(PValue):
    """Uses numpy's default `std`, which inflates t."""

    def rejection(self, sizes: Sizes) -> tuple[Floats, Floats]:
        shrink = np.sqrt(sizes.df / (sizes.df + self.groups))[:, None]
        lower, upper = super().rejection(sizes)
        return lower * shrink, upper * shrink
