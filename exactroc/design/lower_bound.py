"""A proved lower bound on the expected n, by Lagrangian duality.

A design within both limits is charged (see `lattice`) at most E[n] + price₁ + price₂. So at any
prices, the least charge of all designs less the two prices is a lower bound on E[n].
"""

from typing import NamedTuple

import numpy as np

from exactroc.design.lattice import Edges, Lattice
from exactroc.design.requirements import ROUNDING
from exactroc.numerics.arrays import Floats

# Prices are sought up to this many times the last n.
_HIGHEST_PRICE = 1000
_MOST_ROUNDS = 100


class Bound(NamedTuple):
    """No design with this ending needs fewer than `value` patients on average."""

    value: float
    prices: Floats
    ending: Edges

    @property
    def positive_prices(self) -> Floats:
        """A limit that leaves room has a price of 0, which no factor would raise."""
        return np.maximum(self.prices, 1e-3 * self.value)


def lower_bound(lattice: Lattice, ending: Edges = (), precision: float = 1e-7) -> Bound:
    """The bound at the prices that make it largest. One above the last n means that nothing fits.

    It is concave in the prices. So its slope at the centre of a polygon that holds the best prices
    tells which part of the polygon to cut away.
    """
    last_n = lattice.looks[-1].n
    polygon = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]) * _HIGHEST_PRICE * last_n
    best = Bound(float(lattice.looks[0].n), np.zeros(2), ending)
    prices = np.full(2, last_n / 4)
    for _ in range(_MOST_ROUNDS):
        nudge = 1e-7 * (prices + best.value)
        nearby = prices[:, None] + nudge[:, None] * np.eye(2, 3, 1)
        charge, *nudged = lattice.costs(nearby, ending).charge
        value = charge * (1 - ROUNDING) - prices.sum()
        if value > best.value:
            best = Bound(float(value), prices, ending)
        gain = value - best.value + (polygon - prices) @ ((np.array(nudged) - charge) / nudge - 1)
        if gain.max() <= precision * best.value or best.value > last_n:
            break
        polygon = _clipped(polygon, gain)
        prices = _centroid(polygon)
    return best


def _clipped(polygon: Floats, height: Floats) -> Floats:
    """The part of a convex polygon where a linear function, given at its corners, is ≥ 0."""
    corners = []
    for i in range(len(polygon)):
        if (height[i - 1] < 0) != (height[i] < 0):
            along = height[i - 1] / (height[i - 1] - height[i])
            corners.append((1 - along) * polygon[i - 1] + along * polygon[i])
        if height[i] >= 0:
            corners.append(polygon[i])
    return np.array(corners)


def _centroid(polygon: Floats) -> Floats:
    a, b = polygon[1:-1] - polygon[0], polygon[2:] - polygon[0]
    areas = abs(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) + 1e-300
    return np.asarray(polygon[0] + areas @ (a + b) / (3 * areas.sum()))
