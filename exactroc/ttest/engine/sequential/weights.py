"""A quadrature rule for ∫ h(t)·density(t) dt over each region of each look.

The survival is rough but the density is smooth. So the density is interpolated on coarse cells,
and h is folded into the weights once. Each further d then costs a few dozen values a look.
"""

import math
from collections.abc import Iterable

import numpy as np
from numpy.polynomial import chebyshev

from exactroc.core import limits
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.noncentral import LARGEST_T
from exactroc.ttest.design import Sizes
from exactroc.ttest.engine.sequential.panels import Panels, divided, gauss
from exactroc.ttest.engine.sequential.steps import statistic
from exactroc.ttest.engine.sequential.survival import FLAT
from exactroc.ttest.engine.truth import Effect

# 24 nodes hold the density of x to 1e-12 on a cell this wide, or 0.6√ν where ν is small.
_CELL_WIDTH, _CELL_NODES = 3.0, chebyshev.chebpts1(24)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_CELL_NODES, len(_CELL_NODES) - 1))
_MOST_PARTS = 2 * 10**6
_BATCH = 1 << 12


class Weights:
    """The chance of arriving in each region at each look, as a linear function of the density."""

    def __init__(self, sizes: Sizes, survivals: Iterable[tuple[Panels, Ints]], regions: int):
        by_look, labels = zip(*survivals, strict=True)
        panels, region = Panels.joined(list(by_look)), np.concatenate(labels)
        look = np.repeat(np.arange(len(labels)), [len(each) for each in labels])
        self._sizes, self._regions = sizes, regions
        self._width = np.minimum(_CELL_WIDTH, 0.6 * np.sqrt(sizes.df))
        # Where h is constant over a long way, tail probabilities do the work.
        long = panels.high - panels.low > 10 * self._width[look]
        flat = np.isinf(panels.root_radius) | (long & (panels.variation < 10 * FLAT))
        self._flat = panels[flat], look[flat], region[flat]
        self._cell_look, self._cell, self._weights = self._folded(
            panels[~flat], look[~flat], region[~flat]
        )

    def _folded(self, panels: Panels, look: Ints, region: Ints) -> tuple[Ints, Ints, Floats]:
        """The look and the number of each cell, and its weights by region and node."""
        lengths = 2 * (panels.high - panels.low) / self._width[look]
        if lengths.sum() > _MOST_PARTS:
            span = float(np.abs(panels.table[:2]).max())
            raise ValueError(
                "n must have fewer looks, or closer ones: this test's boundaries lie up to "
                f"{span:.1g} standard errors from 0, which is too wide a range to integrate over"
            )
        first, last = (np.floor(x / self._width[look]).astype(np.int64) for x in panels.table[:2])
        lowest, highest = np.zeros((2, len(self._sizes)), dtype=np.int64)
        np.minimum.at(lowest, look, first)
        np.maximum.at(highest, look, last)
        offset = np.cumsum(highest - lowest + 1) - highest - 1
        keys, moments = [np.zeros(0, dtype=np.int64)], [np.zeros((0, len(_CELL_NODES)))]
        owners, middle, radius = divided(lengths)
        for start in range(0, len(owners), _BATCH):
            owner = owners[parts := slice(start, start + _BATCH)]
            scaled, weight = self._nodes(panels[owner], middle[parts], radius[parts])
            scaled /= self._width[look[owner]]
            cell = np.clip(np.floor(scaled).astype(np.int64), first[owner], last[owner])
            key = ((cell + offset[look[owner]]) * self._regions + region[owner]).T.ravel()
            runs = np.flatnonzero(np.diff(key, prepend=-1))
            basis = chebyshev.chebvander((2 * (scaled - cell) - 1).T.ravel(), len(_CELL_NODES) - 1)
            keys.append(key[runs])
            moments.append(np.add.reduceat(basis.T * weight.T.ravel(), runs, axis=1).T)
        cell, region = np.divmod(np.concatenate(keys), self._regions)
        used, index = np.unique(cell, return_inverse=True)
        weights = np.zeros((len(used), self._regions, len(_CELL_NODES)))
        np.add.at(weights, (index, region), np.concatenate(moments) @ _TO_SERIES)
        cell_look = (offset + highest).searchsorted(used)
        return cell_look, used - offset[cell_look], weights

    @staticmethod
    def _nodes(panels: Panels, middle: Floats, radius: Floats) -> tuple[Floats, Floats]:
        """Gauss nodes x on a part of each panel, and their weights times h."""
        nodes, weights = gauss(len(panels.powers))
        u = middle + radius * nodes[:, None]
        return panels.x_at(u), panels.h_at(u) * panels.slope_at(u) * radius * weights[:, None]

    def arrivals(self, truth: Effect) -> Floats:
        """P(the study reaches a look, and t falls in a region), by look, region and truth."""
        densities = len(self._cell) * len(_CELL_NODES) * truth.relative_cost
        if densities > limits.MAX_T_DENSITIES:
            raise ValueError(
                "theta must have fewer values or a simpler prior, or n fewer looks: these need "
                f"{densities:.1g} densities, and the limit is {limits.MAX_T_DENSITIES:.1g}"
            )
        count = math.prod(truth.shape)
        total = np.zeros((len(self._sizes), self._regions, count))
        step = 1 + 16 * _BATCH // max(count, 1)
        for start in range(0, len(self._cell), step):
            cells = slice(start, start + step)
            look = self._cell_look[cells, None]
            x = (self._cell[cells, None] + (1 + _CELL_NODES) / 2) * self._width[look]
            sizes = self._sizes[np.repeat(look, x.shape[1])]
            # Past LARGEST_T the square overflows, and the density adds less than 1e-130.
            t = np.clip(statistic(x.ravel(), sizes.df), -LARGEST_T, LARGEST_T)
            density = truth.density(t, sizes) * np.sqrt(1 + t * t / sizes.df)[:, None]
            np.add.at(total, look[:, 0], self._weights[cells] @ density.reshape(*x.shape, count))
        panels, look, region = self._flat
        rows, which = np.divmod(np.arange(len(look) * count), max(count, 1))
        sets = intervals.between(*statistic(panels.table[:2], self._sizes.df[look]))
        mass = np.exp(truth.log_mass(sets[rows], self._sizes[look[rows]], which))
        np.add.at(total, (look[rows], region[rows], which), mass * panels.powers[0, rows])
        return total
