"""The search for optimal boundaries among those near a given design.

The cheapest design at the best prices misses one limit or leaves room under it, since counts are
discrete. Moving a few boundaries by one count mends that. The search goes through the looks with
many variants of the design at once. Each is whole, and its expected n and error rates are known.
"""

from itertools import product

import numpy as np

from exactroc.design.beam import one_in_each_cell, traced
from exactroc.design.best_so_far import BestSoFar
from exactroc.design.lattice import Edges, Lattice, Look
from exactroc.design.requirements import ROUNDING
from exactroc.numerics.arrays import Floats, Ints

_WIDTH = 60
# Variants are alike if their error rates agree to this share of the limits, divided by the looks.
_ALIKE = 0.01


def local_search(
    lattice: Lattice, design: Edges, prices: Floats, penalty: float, best: BestSoFar
) -> Edges:
    """Offer `best` the best variant within the limits, and give the variant with the least charge.

    The prices rise by the share `penalty` for error beyond a limit, and fall by it for room left.
    """
    charge, going_on = lattice.spending(design)
    best.offer(design, charge)
    spent, share = charge[None], np.ones((1, len(lattice.looks[0].weight)))
    history: list[tuple[Ints, Ints, Ints]] = []
    least, fitting = best.to_beat, None
    for index, (look, cost) in enumerate(zip(lattice.looks, going_on, strict=True)):
        last = index == len(design) - 1
        low, high = _moves(look, *design[index], last)
        accepts, rejects = look.counts[:, None] < low, look.counts[:, None] >= high
        goes_on = ~(accepts | rejects)
        costs = goes_on[:, :, None] * cost[:, None]
        costs[:, :, 1] += rejects * look.type_1[:, None]
        costs[:, :, 2] += accepts * look.type_2[:, None]
        change = share @ (costs - costs[:, :1]).reshape(len(cost), -1)
        spent = (spent[:, None] + change.reshape(len(spent), -1, 3)).reshape(-1, 3)
        parent, move = np.divmod(np.arange(len(spent)), len(low))
        excess = spent[:, 1:] - 1
        expected_n = np.where(spent[:, 1:].max(axis=1) <= best.limit, spent[:, 0], np.inf)
        if expected_n[row := expected_n.argmin()] < least:
            least = expected_n[row] * (1 - ROUNDING)
            fitting = [*history, (parent, low[move], high[move])], int(row)
        charged = np.maximum(excess * (1 + penalty), excess * max(1 - penalty, 0))
        rows = np.argsort(spent[:, 0] + charged @ prices, kind="stable")
        rows = rows[one_in_each_cell(*excess[rows].T * (len(design) / _ALIKE))[:_WIDTH]]
        spent, parent, move = spent[rows], parent[rows], move[rows]
        history.append((parent, low[move], high[move]))
        if not last:
            share = (share[parent] * goes_on.T[move]) @ lattice.steps[index]
    if fitting:
        edges = traced(*fitting) + design[len(fitting[0]) :]
        best.offer(edges, lattice.spending(edges).charge)
    return traced(history, 0)


def _moves(look: Look, low: int, high: int, last: bool) -> Ints:
    """The lows and highs within one count of these, which come first."""
    lows = (low, low - 1, low + 1) if look.may_accept else (low,)
    highs = (high, high - 1, high + 1) if look.may_reject else (high,)
    pairs = zip(lows, highs, strict=True) if last else product(lows, highs)
    return np.array([(a, b) for a, b in pairs if look.first <= a <= b <= look.stop]).T
