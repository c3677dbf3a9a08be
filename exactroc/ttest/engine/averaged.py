"""The probabilities of regions whose edges move with the estimated standard error."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from exactroc.core.decision import REJECTION, Region
from exactroc.core.protocols import RegionProbabilities
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.numerics.quadrature import in_batches
from exactroc.numerics.variance_ratio import LogVarianceRatio
from exactroc.ttest.engine.standard_error import Boundary, StandardErrorLaw
from exactroc.ttest.engine.truth import Effect, FixedEffect

# A tail keeps its digits however small it is. The chance between two edges is a difference of
# tails, which does not.
_TAIL_FLOOR, _DIFFERENCE_FLOOR = 1e-290, 1e-3
_CELLS_AT_ONCE = 128


class Boundaries(NamedTuple):
    """The edges of a rule's regions, from low to high. With None, a region has no such edge."""

    reject_below: Boundary | None
    accept_above: Boundary | None
    accept_below: Boundary | None
    reject_above: Boundary | None


class AveragedProbabilities(RegionProbabilities):
    """At size rows[i] under the truth which[i], for arrays of one shape."""

    error = 1e-10

    def __init__(
        self, law: StandardErrorLaw, boundaries: Boundaries, truth: Effect, rows: Ints, which: Ints
    ) -> None:
        self._law, self._boundaries, self._truth = law, boundaries, truth
        self._shape, self._rows, self._which = rows.shape, rows.ravel(), which.ravel()
        self._origin = np.zeros(rows.size)
        if isinstance(truth, FixedEffect):
            effects = truth.values.ravel()[self._which]
            self._origin += law.origin([each for each in boundaries if each], effects)
            self._truth, self._which = FixedEffect(effects - self._origin), np.arange(rows.size)
        self._found: dict[Region, Floats] = {}

    def _edges(self, wanted: Sequence[int], u: Floats, cells: Ints) -> list[Values]:
        """Some of `Boundaries` by index, as flat arrays. A missing one lies at infinity."""
        present = [each for index in wanted if (each := self._boundaries[index])]
        edges = iter(self._law.edges(present, u, self._rows[cells], self._origin[cells]))
        return [
            next(edges).ravel() if self._boundaries[i] else np.full(u.size, (i - 1.5) * np.inf)
            for i in wanted
        ]

    def _sets(self, region: Region, u: Floats, cells: Ints) -> Floats:
        lower, low, high, upper = self._edges(range(4), u, cells)
        low = np.clip(low, lower, upper)
        high = np.clip(high, low, upper)
        if region == Region.ACCEPT:
            return intervals.between(low, high)
        return np.hstack([intervals.between(lower, low), intervals.between(high, upper)])

    def _log_mass(self, sets: Floats, u: Floats, cells: Ints) -> Floats:
        cells = cells.repeat(u.shape[1])
        sizes = self._law.sizes[self._rows[cells]]
        return self._truth.log_mass(sets, sizes, self._which[cells]).reshape(u.shape)

    def _variance_ratio(self, cells: Ints) -> LogVarianceRatio:
        return LogVarianceRatio(self._law.df1[self._rows[cells]], self._law.df2[self._rows[cells]])

    def _tails(self, cells: Ints) -> Floats:
        """A column for each tail. They are found together, to the digits of their sum."""
        present = [side for side in (0, 1) if self._boundaries[3 * side]]
        problems, upper = cells.repeat(len(present)), np.tile(np.array(present, bool), len(cells))

        def log_probability(u: Floats, among: Ints) -> Floats:
            below, above = self._edges((0, 3), u, problems[among])
            is_upper = upper[among].repeat(u.shape[1])
            sets = np.where(is_upper, above, -np.inf), np.where(is_upper, np.inf, below)
            return self._log_mass(np.array(sets).T, u, problems[among])

        smooth = np.full(len(problems), np.inf)
        average = self._variance_ratio(problems).average
        tails = np.zeros((len(cells), 2))
        found = average(log_probability, _TAIL_FLOOR, smooth, len(present))
        tails[:, present] = found.reshape(-1, len(present))
        return tails

    def _between(self, region: Region, kinks: Floats, cells: Ints) -> Floats:
        def log_probability(u: Floats, among: Ints) -> Floats:
            return self._log_mass(self._sets(region, u, cells[among]), u, cells[among])

        average = self._variance_ratio(cells).average
        return average(log_probability, _DIFFERENCE_FLOOR, kinks[self._rows[cells]])

    def of(self, region: Region) -> Floats:
        if region not in self._found:
            cells = np.arange(len(self._rows))
            if region in REJECTION:
                tails = in_batches(self._tails, _CELLS_AT_ONCE, cells)
                self._found.update(zip(REJECTION, tails.T, strict=True))
            else:
                _, low, high, _ = self._boundaries
                smooth = np.full(len(self._law.sizes), np.inf)
                kinks = self._law.meeting(low, high) if low and high else smooth
                between = partial(self._between, region, kinks)
                self._found[region] = in_batches(between, _CELLS_AT_ONCE, cells)
        return self._found[region].reshape(*self._shape, 1)
