"""The survival as a piecewise polynomial, and its integral over one step."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.ttest.engine.sequential.steps import Step


class Resolution(NamedTuple):
    terms: int  # of each panel's polynomial
    nodes: int  # of each Gauss rule
    tolerance: float  # on a polynomial's last Legendre coefficients


@cache
def gauss(nodes: int) -> tuple[Floats, Floats]:
    return legendre.leggauss(nodes)


@cache
def fitting(terms: int) -> tuple[Floats, Floats]:
    """The matrices from values at Gauss nodes to a Legendre series, and from that to powers."""
    to_series = np.linalg.inv(legendre.legvander(gauss(terms)[0], terms - 1))
    to_powers = np.zeros((terms, terms))
    for degree in range(terms):
        to_powers[: degree + 1, degree] = legendre.leg2poly(np.eye(degree + 1)[degree])
    return np.asarray(to_series, dtype=float), to_powers


def divided(lengths: Floats) -> tuple[Ints, Floats, Floats]:
    """Cut copies of [−1, 1] into `lengths` or more equal parts: their owner, middle and radius."""
    counts = lengths.astype(np.int64) + 1
    owner = np.repeat(np.arange(len(counts)), counts)
    radius = 1 / counts[owner]
    index = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
    return owner, (2 * index + 1) * radius - 1, radius


@dataclass(frozen=True)
class Panels:
    """Adjacent panels, one to a column. On each, h is a polynomial in u from −1 to 1, where

        √|anchor − x| = root_middle + root_radius·u.

    The anchor is the nearest kink further from 0, so the kink's half-integer powers are smooth in
    u. The first and the last panel of a survival are infinite, and constant.
    """

    table: Floats

    low = property(lambda self: self.table[0])
    high = property(lambda self: self.table[1])
    anchor = property(lambda self: self.table[2])
    root_middle = property(lambda self: self.table[3])
    root_radius = property(lambda self: self.table[4])
    powers = property(lambda self: self.table[5:])

    @classmethod
    def blank(cls, low: Floats, high: Floats, kinks: Floats, terms: int) -> "Panels":
        """Finite panels that do not straddle 0, with h = 0. `kinks` runs from −inf to inf."""
        right, width = low >= 0, high - low
        after = kinks[kinks.searchsorted(high - 1e-10)] - high
        before = low - kinks[kinks.searchsorted(low + 1e-10) - 1]
        gap = np.minimum(np.maximum(np.where(right, after, before), 0), 30 * width)
        near, far = np.sqrt(gap), np.sqrt(gap + width)
        table = np.zeros((5 + terms, len(low)))
        anchor = np.where(right, high + gap, low - gap)
        table[:5] = low, high, anchor, (far + near) / 2, (far - near) / 2
        return cls(table)

    @classmethod
    def constant(cls, low: float, high: float, value: float, terms: int) -> "Panels":
        table = np.zeros((5 + terms, 1))
        table[:6, 0] = low, high, 0, 0, np.inf, value
        return cls(table)

    @classmethod
    def joined(cls, parts: list["Panels"]) -> "Panels":
        return cls(np.concatenate([part.table for part in parts], axis=1))

    def __getitem__(self, columns: Ints | Bools | slice) -> "Panels":
        return Panels(self.table[:, columns])

    def mirrored(self) -> "Panels":
        table = self.table[:, ::-1].copy()
        table[:3] = -table[[1, 0, 2]]
        return Panels(table)

    @property
    def variation(self) -> Floats:
        """A bound on how far h strays from its value at u = 0."""
        return np.asarray(np.abs(self.powers[1:]).sum(axis=0))

    def x_at(self, u: Floats) -> Floats:
        distance = (self.root_middle + self.root_radius * u) ** 2
        return np.asarray(self.anchor - np.copysign(distance, self.anchor))

    def slope_at(self, u: Floats) -> Floats:
        """|dx/du|."""
        return np.asarray(2 * self.root_radius * (self.root_middle + self.root_radius * u))

    def h_at(self, u: Floats) -> Floats:
        """h, for a column of u to each panel."""
        powers = self.powers
        value = powers[-1] * u
        for power in powers[-2:0:-1]:
            value += power
            value *= u
        return np.asarray(value + powers[0])


class Average:
    """x ↦ the mean of h(source(x, v)) over v, with h = 0 outside some live panels."""

    def __init__(self, live: Panels, step: Step, nodes: int) -> None:
        self._live, self._step, self._rule = live, step, gauss(nodes)
        edges = np.union1d(live.low, live.high)
        self._edges = edges[np.isfinite(edges)]
        self._kinked = live.root_middle < 3 * live.root_radius
        self._kinked &= np.isfinite(live.root_radius)
        low, high = step.window
        _, middle, radius = divided(np.array([2 * (high - low) / step.stride]))
        v = low + (high - low) / 2 * (1 + middle + radius * self._rule[0][:, None])
        self._total = (high - low) / 2 * (self._rule[1] @ step.weight(v) @ radius)

    def _stretches(self, x: Floats) -> tuple[Ints, Ints, Floats, Floats]:
        """The ranges of v over which a source stays in one live panel: whose, which, and where."""
        step, live, (first, last) = self._step, self._live, self._step.window
        crossings = step.crossings(x, self._edges)
        cuts = np.empty((len(x), crossings.shape[1] + 2))
        cuts[:, 0], cuts[:, -1] = first, last
        np.fmax(np.fmin(crossings, last), first, out=cuts[:, 1:-1])
        cuts.sort(axis=1)
        row, column = np.nonzero(cuts[:, 1:] > cuts[:, :-1])
        low, high = cuts[row, column], cuts[row, column + 1]
        middle, radius = (low + high) / 2, (high - low) / 2
        source = step.source(x[row], middle)
        panel = live.low.searchsorted(source, side="right") - 1
        alive = (panel >= 0) & (source <= live.high[panel])
        return row[alive], panel[alive], middle[alive], radius[alive]

    def __call__(self, x: Floats) -> Floats:
        step, (nodes, weights) = self._step, self._rule
        row, panel, middle, radius = self._stretches(x)
        # y + y(1 − y²)/2 lingers at both ends, which smooths a square root at either.
        bend = self._kinked[panel] / 2
        owner, part_middle, part_radius = divided(2 * radius * (1 + bend) / step.stride)
        row, bend, radius = row[owner], bend[owner], radius[owner]
        y = part_middle + part_radius * nodes[:, None]
        bent = bend * y * y
        v = middle[owner] + radius * y * (1 + bend - bent)
        panels = self._live[panel[owner]]
        u = np.sqrt(np.abs(panels.anchor - step.source(x[row], v)))
        u -= panels.root_middle
        u /= panels.root_radius
        integrand = panels.h_at(np.clip(u, -1, 1, out=u)) * step.weight(v) * (1 + bend - 3 * bent)
        parts = (weights @ integrand) * (radius * part_radius / self._total)
        return np.asarray(np.bincount(row, parts, len(x)), dtype=float)
