"""The contract for the distribution of a quantity at the look and outcome where a study ends."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from exactroc.numerics.arrays import Floats, Values, log


class Quantity(NamedTuple):
    """A number for each outcome. Its *key* is that number or, if `in_logs`, its logarithm."""

    keys: Callable[[Any, Any], Values]  # of (outcome, n); booleans count as 0 and 1
    bounded: bool
    in_logs: bool = False
    # Keys this close, relative to 1 + their size, may differ only by rounding or quadrature.
    rounding: float = 0.0
    # For a user's function, whether it is asked one outcome at a time. None for the library's own.
    one_at_a_time: bool | None = None
    relative_cost: float = 0.1  # of one table's key, against that of Fisher's p-value

    def deviations(self, keys: Floats, centre: float) -> tuple[Floats, Floats]:
        """The log of |number − centre|, which never overflows, and its sign."""
        if not self.in_logs:
            return log(np.abs(keys - centre)), np.sign(keys - centre)
        if not centre:
            return keys, np.ones(keys.shape)
        gap = keys - math.log(centre)
        return np.maximum(keys, math.log(centre)) + log(-np.expm1(-np.abs(gap))), np.sign(gap)


class Law(ABC):
    """The distribution of a quantity's key."""

    @property
    @abstractmethod
    def probability(self) -> float:
        """Of the decision that it is conditioned on."""

    @abstractmethod
    def cdf(self, keys: Floats) -> Floats:
        """P(key ≤ each of a flat array)."""

    @abstractmethod
    def quantile(self, q: Floats) -> Floats:
        """The least key whose cdf reaches each of a flat array."""

    @abstractmethod
    def moment(self, power: int, centre: float) -> float:
        """The root of E (number − centre)^power, for a power of 1 or 2, or a ValueError."""

    def atoms(self, most: int) -> tuple[Floats, Floats] | None:
        """The likely keys and their probabilities, if there are no more than this many."""
        return None
