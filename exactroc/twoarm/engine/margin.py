"""The pairs (θ1, θ2) with one difference or one ratio, and the bands between two such margins."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactroc.numerics import bernstein
from exactroc.numerics.arrays import Bools, Floats, Ints, Values
from exactroc.numerics.decimals import Number, Proportion, as_decimal_fraction

# For each scale: the least value, the value at θ1 = θ2, and the greatest.
SCALES: dict[str, tuple[int, int, float]] = {"difference": (-1, 0, 1), "ratio": (0, 1, math.inf)}


class Margin(NamedTuple):
    """The line θ1 − θ2 = value or θ1/θ2 = value. Both are θ1 = shift + slope·θ2."""

    scale: str
    value: Fraction

    @classmethod
    def within(cls, scale: str, value: Number) -> "Margin | None":
        """The margin, or None at an end of the scale, beyond which nothing lies."""
        least, _, most = SCALES[scale]
        return cls(scale, as_decimal_fraction(value)) if least < value < most else None

    @property
    def shift(self) -> Fraction:
        return self.value if self.scale == "difference" else Fraction(0)

    @property
    def slope(self) -> Fraction:
        return self.value if self.scale == "ratio" else Fraction(1)

    @property
    def is_equality(self) -> bool:
        """Whether it is θ1 = θ2."""
        return self.value == SCALES[self.scale][1]

    @property
    def with_arms_swapped(self) -> "Margin":
        return self._replace(value=1 / self.value if self.scale == "ratio" else -self.value)

    @property
    def ends(self) -> tuple[tuple[Fraction, Fraction], tuple[Fraction, Fraction]]:
        """The least and greatest θ1 on it, and the same of θ2."""
        shift, slope = self.shift, self.slope
        low, high = max(-shift / slope, Fraction(0)), min((1 - shift) / slope, Fraction(1))
        return (shift + slope * low, shift + slope * high), (low, high)

    def at(self, position: Proportion, number: Any = float) -> tuple[Proportion, Proportion]:
        """θ1 and θ2 at a share of the way along, in the arithmetic of `number`."""
        first, second = (
            Proportion(
                number(low) * position.q + number(high) * position.p,
                number(1 - low) * position.q + number(1 - high) * position.p,
            )
            for low, high in self.ends
        )
        return first, second

    def nodes(self, total: int) -> tuple[Proportion, Proportion]:
        """The points whose rates fix the rate along the whole margin, for n1 + n2 = total.

        At position u, draw each trial with the far end's proportions with chance u, and otherwise
        with the near end's. So a rate is a polynomial in u, with Bernstein coefficients in [0, 1].
        """
        return self.at(bernstein.nodes(total))

    def excess(self, theta1: Values, theta2: Values) -> Floats:
        """How far θ1 lies above the margin."""
        return np.asarray(theta1 - float(self.shift) - float(self.slope) * theta2)

    def observed_excess(self, y1: Ints, y2: Ints, n1: int, n2: int) -> Floats:
        """`excess` at the observed proportions, to a few ulps: a table on the margin gives 0."""
        unit = math.lcm(self.shift.denominator, self.slope.denominator)
        shift, slope = int(self.shift * unit), int(self.slope * unit)
        if max(unit, slope) * n1 * n2 >= 1 << 61:
            y1, y2 = y1.astype(object), y2.astype(object)
        excess = y1 * (n2 * unit) - shift * n1 * n2 - y2 * (n1 * slope)
        return np.asarray(excess / (unit * n1 * n2), dtype=float)

    def exact_excess(self, y1: int, y2: int, n1: int, n2: int) -> Fraction:
        return Fraction(y1, n1) - self.shift - self.slope * Fraction(y2, n2)


EQUALITY = Margin("difference", Fraction(0))


class Search(NamedTuple):
    """Where along a margin to seek the largest rate, and the rate above which to note a stretch.

    A stretch is given as shares of the way along. Outside it the rates may come out too low.
    """

    level: float = 0.0
    stretch: tuple[float, float] = (0.0, 1.0)


EVERYWHERE = Search()


class Band(NamedTuple):
    """The closed part of the unit square between two margins. None leaves that side open."""

    low: Margin | None
    high: Margin | None

    @classmethod
    def of(cls, scale: str, ends: tuple[Number, Number]) -> "Band":
        return cls(Margin.within(scale, ends[0]), Margin.within(scale, ends[1]))

    @property
    def margins(self) -> list[Margin]:
        return [margin for margin in dict.fromkeys(self) if margin]

    @property
    def is_line(self) -> bool:
        return self.low is not None and self.low == self.high

    def meets(self, theta1: tuple[Values, Values], theta2: tuple[Values, Values]) -> Bools:
        """Whether it meets each rectangle, given by the least and greatest θ1 and θ2."""
        meets = np.ones(np.broadcast(*theta1, *theta2).shape, dtype=bool)
        if self.low:
            meets &= self.low.excess(theta1[1], theta2[0]) >= 0
        if self.high:
            meets &= self.high.excess(theta1[0], theta2[1]) <= 0
        return meets
