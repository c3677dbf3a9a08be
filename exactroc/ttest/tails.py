"""Tail probabilities as a statistic: the basis of the p-value and of the confidence interval."""

import math
from dataclasses import dataclass

import numpy as np

from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.numerics.noncentral import log_tail, upper_quantile
from exactroc.ttest.design import Sizes
from exactroc.ttest.engine.statistic import StatisticOfT


@dataclass(frozen=True)
class TailProbability(StatisticOfT):
    """The larger of log(share / P(T ≤ t | low)) and log(share / P(T ≥ t | high))."""

    log_lower_share: float
    log_upper_share: float
    monotone = True
    floor = 0.0
    searched = False

    @property
    def symmetric(self) -> bool:
        return self.low == -self.high and self.log_lower_share == self.log_upper_share

    @property
    def relative_cost(self) -> float:
        return 2 if any(self.anchors) else 0.03

    @property
    def _sides(self) -> list[tuple[int, float, float]]:
        """The sign, the effect and the log share of each tail that the test has."""
        both = (-1, self.low, self.log_lower_share), (1, self.high, self.log_upper_share)
        return [side for side in both if math.isfinite(side[1]) and side[2] > -math.inf]

    def strength(self, t: Floats, sizes: Sizes) -> Floats:
        by_side = [
            log_share - log_tail(sign * t, sizes.df, sign * effect * sizes.root_n)
            for sign, effect, log_share in self._sides
        ]
        return np.asarray(np.maximum.reduce(by_side))

    def tails(
        self, lower: Values, upper: Values, sizes: Sizes, rows: Ints
    ) -> tuple[Floats, Floats]:
        sizes, zeros = sizes[rows], np.zeros(len(rows))
        edge = dict.fromkeys((-1, 1), zeros + np.inf)
        for sign, effect, log_share in self._sides:
            if sign > 0 and self.symmetric and np.array_equal(lower, upper):
                edge[1] = edge[-1]
                continue
            log_p = zeros + (log_share - (upper if sign > 0 else lower))
            edge[sign] = upper_quantile(log_p, sizes.df, sign * effect * sizes.root_n)
        return intervals.between(-np.inf, -edge[-1]), intervals.between(edge[1], np.inf)
