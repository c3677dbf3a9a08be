"""The t at which a study ends, cut into cells on which polynomials hold every function of it."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.polynomial import chebyshev

from exactroc.core import limits
from exactroc.core.decision import Region
from exactroc.core.priors import Point, Prior
from exactroc.engine.looks import ending_regions
from exactroc.numerics.arrays import Bools, Floats, Ints, log
from exactroc.ttest.engine.sequential.panels import Panels, Resolution, divided
from exactroc.ttest.engine.sequential.regions import SequentialRegions
from exactroc.ttest.engine.sequential.steps import position, statistic
from exactroc.ttest.engine.truth import Effect

# The nodes all but include a cell's ends, so that a jump cannot hide beside them.
NODES = chebyshev.chebpts2(25) * (1 - 1e-13)
TO_SERIES = np.linalg.inv(chebyshev.chebvander(NODES, len(NODES) - 1)).T
TO_INTEGRAL = chebyshev.chebint(TO_SERIES, lbnd=-1, axis=1)
WEIGHTS = TO_INTEGRAL.sum(axis=1)

LAST_OCTAVE = 40
_OCTAVES = 2.0 ** np.arange(LAST_OCTAVE + 1)
_AROUND = np.arange(-12, 12.1, 2)  # in standard deviations
_WIDEST = 3.0


@dataclass(frozen=True)
class Cells:
    """Each is the stretch middle ± radius of one panel's u, with a row of values at its nodes."""

    panel: Ints
    middle: Floats
    radius: Floats
    t: Floats
    log_density: Floats  # of t, for a step of 1 in the cell's own coordinate from −1 to 1
    survival: Floats

    def __getitem__(self, rows: Bools | Ints) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    @property
    def density(self) -> Floats:
        """Of the study's ending at each node."""
        return np.asarray(np.exp(self.log_density) * self.survival)

    @property
    def log_weight(self) -> Floats:
        return np.asarray(self.log_density + log(self.survival))

    @property
    def mass(self) -> Floats:
        return np.asarray(self.density @ WEIGHTS)


def roughness(values: Floats) -> Floats:
    """The size of the last Chebyshev terms of each row, which stands for the error of its fit."""
    return np.asarray(np.abs(values @ TO_SERIES[:, -3:]).max(axis=1))


def _landmarks(truth: Effect, root_n: float, df: float) -> Floats:
    """The x around which the density of t changes, and those at which |t| doubles."""
    (theta,) = truth.items()
    marks = [position(np.r_[-_OCTAVES, 0, _OCTAVES], df)]
    for piece in (theta if isinstance(theta, Prior) else Point(theta)).pieces:
        loc, scale = (float(getattr(piece.density, name, 0)) for name in ("loc", "scale"))
        places = np.array([float(piece.low), float(piece.high), loc if piece.density else np.inf])
        marks += [x + _AROUND for x in position(places[np.abs(places) < 1e12] * root_n, df)]
        marks.append(position((loc + scale * _AROUND) * root_n, df))
    last = position(_OCTAVES[-1], df)
    return np.unique(np.clip(np.concatenate(marks), -last, last))


class Endings:
    """The panels of the survival on which the study ends, under one truth."""

    def __init__(self, regions: SequentialRegions, truth: Effect, resolution: Resolution) -> None:
        self.regions, self._truth = regions, truth
        # The looks and sides at which the study can end with a t of any size.
        self.tails: set[tuple[int, int]] = set()
        parts, labels, looks = [], [], list[int]()
        for look, ((panels, region), ending) in enumerate(
            zip(regions.survivals(resolution, truth), ending_regions(regions.looks), strict=False)
        ):
            ends = np.array([each in ending for each in Region])[region]
            flat = np.isinf(panels.root_radius)
            parts.append(panels[ends & ~flat])
            labels.append(region[ends & ~flat])
            for i in np.flatnonzero(ends & flat).tolist():
                parts.append(self._cut_up(panels[i : i + 1], look))
                labels.append(np.full(len(parts[-1].low), region[i]))
            looks += [look] * (sum(map(len, labels)) - len(looks))
        self.panels, self.look = Panels.joined(parts), np.array(looks, dtype=np.int64)
        self.decision = np.array([region.decision for region in Region])[np.concatenate(labels)]

    def _cut_up(self, panel: Panels, look: int) -> Panels:
        """A panel on which the survival is constant, as finite ones that suit the density."""
        low, high, sizes = panel.low[0], panel.high[0], self.regions.sizes
        marks = _landmarks(self._truth, sizes.root_n[look], sizes.df[look])
        edges = np.unique(np.clip(marks, low, high))
        finite = Panels.blank(edges[:-1], edges[1:], np.array([-np.inf, np.inf]), len(panel.powers))
        finite.powers[0] = panel.powers[0, 0]
        self.tails |= {(look, side) for side, end in ((-1, low), (1, high)) if np.isinf(end)}
        return finite

    def first_cells(self) -> Cells:
        widths = (self.panels.high - self.panels.low) * (self.panels.variation > 0)
        return self._cells(*divided(np.minimum(widths / _WIDEST, 1000)))

    def _cells(self, panel: Ints, middle: Floats, radius: Floats) -> Cells:
        if len(panel) > limits.MAX_T_CELLS:
            raise ValueError(
                f"of must be smooth but for a few jumps, or n have fewer looks: this needs more"
                f" than {limits.MAX_T_CELLS:,} stretches of t"
            )
        panels, u = self.panels[panel], middle + radius * NODES[:, None]
        sizes = self.regions.sizes[np.repeat(self.look[panel], len(NODES))]
        t = statistic(panels.x_at(u).T.ravel(), sizes.df)
        slope = panels.slope_at(u) * radius
        logs = self._truth.log_density(t, sizes)[:, 0] + np.log1p(t * t / sizes.df) / 2
        logs = logs.reshape(slope.T.shape) + log(np.abs(slope.T))
        return Cells(
            panel, middle, radius, t.reshape(logs.shape), logs, np.maximum(panels.h_at(u).T, 0)
        )

    def split(self, cells: Cells, parts: Floats | int) -> Cells:
        owner, middle, radius = divided(np.broadcast_to(parts - 1, cells.panel.shape))
        whole = cells.radius[owner]
        return self._cells(cells.panel[owner], cells.middle[owner] + whole * middle, whole * radius)

    def resolved(
        self, cells: Cells, judge: Callable[[Cells], tuple[Bools, Floats]]
    ) -> tuple[Cells, Floats]:
        """Quarter the cells that `judge` finds rough. It also gives values, which are kept."""
        done, values = [], []
        while True:
            rough, found = judge(cells)
            rough &= cells.radius > 1e-14
            done.append(cells[~rough])
            values.append(found[~rough])
            if not rough.any():
                return Cells.joined(done), np.concatenate(values)
            cells = self.split(cells[rough], 4)

    def n_of(self, cells: Cells) -> Ints:
        return np.asarray(self.regions.ns[self.look[cells.panel]])
