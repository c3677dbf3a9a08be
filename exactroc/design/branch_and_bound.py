"""The search for optimal boundaries from the first look on.

A partial design has boundaries up to some look. What it has spent, plus the least cost of going on,
bounds the expected n of whatever completes it, at any prices (see `lower_bound`). A partial design
is dropped if its bound is no better than the best design so far. If too many remain, only the most
promising go on, as in a beam search, and the result is then not proved to be the best.
"""

import math
from typing import NamedTuple

import numpy as np

from exactroc.design.beam import one_in_each_cell, traced
from exactroc.design.best_so_far import BestSoFar
from exactroc.design.lattice import Lattice, Look
from exactroc.design.lower_bound import Bound
from exactroc.numerics.arrays import Bools, Floats, Ints, Values

# The logs of the prices' level and ratio also move by ± these: as many as memory allows.
_PRICE_STEPS = (0.3, 2.5, 0.1, 1.0, 6.0, 0.03)
_MOST_COSTS = 10**7
# Partial designs are alike if their spent errors agree to this share of the limits.
_ALIKE = 0.001
_WORTH_GAINING = 1e-4


class _Partial(NamedTuple):
    """Partial designs, one in each row, by their latest look and the row that they came from."""

    parent: Ints
    low: Ints
    high: Ints
    spent: Floats  # patients, the type I error over alpha, and the type II error over beta
    price: Ints  # which pair of prices gave the bound
    bound: Floats

    def take(self, rows: Values) -> "_Partial":
        return _Partial._make(field[rows] for field in self)


def branch_and_bound(lattice: Lattice, bound: Bound, best: BestSoFar, width: int) -> bool:
    """Improve `best`, with up to `width` partial designs at a look. Gives whether that was all."""
    return _Search(lattice, bound, best, width).run()


class _Search:
    def __init__(self, lattice: Lattice, bound: Bound, best: BestSoFar, width: int) -> None:
        self.lattice, self.best, self.width = lattice, best, width
        self.prices = _prices_around(bound, lattice.points)
        self.costs = lattice.costs(self.prices, bound.ending).going_on
        self.cheapest = lattice.cheapest(bound.prices, bound.ending)
        self.spent_by_cheapest = lattice.spending(self.cheapest).going_on
        self.history: list[_Partial] = []
        self.least_dropped = math.inf

    def run(self) -> bool:
        looks, zero = self.lattice.looks, np.zeros(1, dtype=np.int64)
        start = np.array([[looks[0].n, 0.0, 0.0]])
        partial = _Partial(zero, zero, zero + 1 + looks[0].n, start, zero, np.zeros(1))
        share = np.ones((1, len(looks[0].weight)))
        for index, whole in enumerate(looks):
            # Here low..high − 1 are the counts that each partial design can reach.
            reach = np.clip([partial.low, partial.high], whole.first, whole.stop)
            look = whole.between(reach[0].min(), reach[1].max())
            columns = slice(look.first - whole.first, look.stop - whole.first)
            share, cost = share[:, columns], self.costs[index][columns]
            children = self._children(
                look, partial._replace(low=reach[0], high=reach[1]), share, cost
            )
            ended = children.low == children.high
            self._offer(children.take(ended), children.spent[ended])
            partial, share = self._promising(look, children.take(~ended), share, cost)
            self._offer(partial, partial.spent + share @ self.spent_by_cheapest[index][columns])
            if not len(share) or self._little_to_gain(partial):
                break
            self.history.append(partial)
            gap = looks[index + 1].n - look.n
            partial.spent[:, 0] += gap * (share @ look.weight)
            padded = np.zeros((len(share), len(whole.weight)))
            padded[:, columns] = share
            share = padded @ self.lattice.steps[index]
            partial = partial._replace(high=partial.high + gap)
        return bool(self.least_dropped >= self.best.to_beat and self.best.limit > 1)

    def _children(self, look: Look, partial: _Partial, share: Floats, cost: Floats) -> _Partial:
        """Each partial design with each pair of boundaries at this look that is worth a try."""
        type_1 = partial.spent[:, 1:2] + _sums_from(share * look.type_1)
        type_2 = partial.spent[:, 2:] + _sums_below(share * look.type_2)
        # At the parent's prices, a child's bound is a term for its low plus a term for its high.
        price_1, price_2 = self.prices[:, partial.price, None]
        going_on = _sums_from(share * cost.T[partial.price])
        by_low = partial.spent[:, :1] + price_2 * (type_2 - self.best.limit) + going_on
        by_high = price_1 * (type_1 - self.best.limit) - going_on
        edge = np.arange(look.first, look.stop + 1)
        first, stop = partial.low[:, None], partial.high[:, None]
        lowest, highest = first if look.may_reject else stop, stop if look.may_accept else first
        by_low[(edge < first) | (edge > highest) | (type_2 > self.best.limit)] = np.inf
        by_high[(edge < lowest) | (edge > stop) | (type_1 > self.best.limit)] = np.inf
        if look.n == self.lattice.looks[-1].n:
            parent, low = np.nonzero(np.isfinite(by_low + by_high))
            high = low
        else:
            # The best high for each low lies at or above it, and the other way round.
            best_high = np.minimum.accumulate(by_high[:, ::-1], axis=1)[:, ::-1]
            best_low = np.minimum.accumulate(by_low, axis=1)
            parent, low = np.nonzero(self._near_the_least(by_low + best_high))
            pair, high = np.nonzero(self._near_the_least(best_low + by_high)[parent])
            parent, low = parent[pair], low[pair]
        spent = np.column_stack(
            [partial.spent[parent, 0], type_1[parent, high], type_2[parent, low]]
        )
        bound = by_low[parent, low] + by_high[parent, high]
        children = _Partial(parent, edge[low], edge[high], spent, partial.price[parent], bound)
        return children.take((low <= high) & (bound < self.best.to_beat))

    def _near_the_least(self, bounds: Floats) -> Bools:
        """Two counts to either side of each row's best, or more if there are few rows."""
        radius = 2.5 * math.sqrt(self.width / len(bounds))
        near = abs(np.arange(bounds.shape[1]) - bounds.argmin(axis=1)[:, None]) <= radius
        self.least_dropped = bounds.min(where=~near, initial=self.least_dropped)
        return np.asarray(near & (bounds < self.best.to_beat))

    def _promising(
        self, look: Look, children: _Partial, share: Floats, cost: Floats
    ) -> tuple[_Partial, Floats]:
        """The children that go on, each bounded at its best prices, and their surviving shares."""
        children = children.take(self._best_rows(children, 4 * self.width))
        goes_on = (look.counts >= children.low[:, None]) & (look.counts < children.high[:, None])
        share = share[children.parent] * goes_on
        amounts = np.column_stack([share, children.spent[:, 1:] - self.best.limit])
        charges = amounts @ np.vstack([cost, self.prices])
        price = charges.argmax(axis=1)
        bound = children.spent[:, 0] + charges[np.arange(len(price)), price]
        children = children._replace(price=price, bound=bound)
        rows = self._best_rows(children, self.width)
        return children.take(rows), share[rows]

    def _best_rows(self, children: _Partial, most: int) -> Ints:
        rows = np.flatnonzero(children.bound < self.best.to_beat)
        if len(rows) <= most:
            return rows
        rows = rows[np.argsort(children.bound[rows], kind="stable")]
        cells = children.low[rows], children.high[rows], *(children.spent[rows, 1:].T / _ALIKE)
        kept = one_in_each_cell(*cells)[:most]
        self.least_dropped = min(self.least_dropped, children.bound[np.delete(rows, kept)[0]])
        return rows[kept]

    def _offer(self, designs: _Partial, spent: Floats) -> None:
        """Offer designs that keep to the cheapest boundaries after this look, if they go on."""
        rows = np.flatnonzero(spent[:, 1:].max(axis=1) <= self.best.limit)
        for row in rows[np.argsort(spent[rows, 0], kind="stable")]:
            if spent[row, 0] >= self.best.to_beat:
                break
            if spent[row, 1:].max() <= self.best.limit:  # An offer may have lowered it.
                edges = traced([*self.history, designs], row)
                self.best.offer(edges + self.cheapest[len(edges) :], spent[row])

    def _little_to_gain(self, partial: _Partial) -> bool:
        """With no proof to be had, going on would only bend boundaries that hardly a path meets."""
        to_beat = self.best.to_beat
        return bool(self.least_dropped < to_beat < partial.bound.min() * (1 + _WORTH_GAINING))


def _prices_around(bound: Bound, points: int) -> Floats:
    count = int((math.sqrt(_MOST_COSTS / points) - 1) // 2)
    steps = np.array(_PRICE_STEPS[: max(count, 1)])
    level, tilt = np.reshape(np.meshgrid(*[[0, *steps, *-steps]] * 2), (2, -1))
    nearby = bound.positive_prices[:, None] * np.exp([level + tilt / 2, level - tilt / 2])
    return np.column_stack([bound.prices, nearby])


def _sums_below(terms: Floats) -> Floats:
    sums = np.zeros((len(terms), terms.shape[1] + 1))
    np.cumsum(terms, axis=1, out=sums[:, 1:])
    return sums


def _sums_from(terms: Floats) -> Floats:
    return _sums_below(terms[:, ::-1])[:, ::-1]
