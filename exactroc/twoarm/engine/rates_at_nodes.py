"""A two-arm rate that is added up piece by piece: along a whole margin, or at one pair."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import product

import numpy as np

from exactroc.numerics import bernstein
from exactroc.numerics.arrays import Floats
from exactroc.numerics.decimals import Proportion
from exactroc.numerics.surface import Block, SegmentSum
from exactroc.numerics.windows import binomial_window, reach
from exactroc.twoarm.engine.lattice import Arms, integers
from exactroc.twoarm.engine.margin import Margin
from exactroc.twoarm.engine.tiles import TILE, Place, counts_of, null_band


class Nodes(ABC):
    """Pairs (θ1, θ2). A rate is the array of its values at them, so rates can be added."""

    def __init__(self, theta: tuple[Proportion, Proportion]) -> None:
        self._theta, self._sum = theta, SegmentSum(theta)

    def window(self, arms: Arms, log_tail: float) -> set[Place]:
        """The tiles that carry probability at some node."""
        ends = [
            binomial_window(n, each.p, log_tail) for n, each in zip(arms, self._theta, strict=True)
        ]
        window: set[Place] = set()
        for top, bottom, left, right in np.unique(np.vstack(ends).T // TILE, axis=0).tolist():
            window.update(product(range(top, bottom + 1), range(left, right + 1)))
        return window

    @abstractmethod
    def largest(self, rate: Floats) -> float: ...

    def rate(self, arms: Arms, tiles: Iterable[tuple[Place, Floats]]) -> Floats:
        """The chance of these shares of the paths to some tables."""
        self._sum.values = np.zeros_like(self._sum.values)
        for (row, column), share in tiles:
            rows, columns = counts_of(row, arms.n1), counts_of(column, arms.n2)
            self._sum.add(Block(arms, rows, columns, share[: len(rows), : len(columns)]))
        return self._sum.values


class OnePair(Nodes):
    def __init__(self, theta: tuple[float, float]) -> None:
        first, second = (Proportion.of_decimals(np.array([each])) for each in theta)
        super().__init__((first, second))

    def largest(self, rate: Floats) -> float:
        return float(rate[0])


class AlongMargin(Nodes):
    """The nodes fix the rate along the whole margin, and its maximum is certified.

    An `even` rate is the same at a common proportion and its complement, so half of it will do.
    """

    def __init__(self, margin: Margin, last: Arms, *, even: bool) -> None:
        super().__init__(margin.nodes(last.total))
        self._margin, self._even = margin, even

    def window(self, arms: Arms, log_tail: float) -> set[Place]:
        if not self._margin.is_equality:
            return super().window(arms, log_tail)
        totals = arms.totals
        if self._even:
            totals = totals[: math.ceil(arms.total / 2 + reach(arms.total / 4, log_tail)) + 1]
        return null_band(arms, integers(totals), log_tail)

    def largest(self, rate: Floats) -> float:
        if self._even:
            rate = np.where(np.arange(rate.size) < rate.size / 2, rate, rate[::-1])
        return float(bernstein.maximum_of_values([rate[None]])[0])
