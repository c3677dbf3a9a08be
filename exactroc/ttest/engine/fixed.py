"""The regions at fixed sample sizes, and their probabilities under the noncentral t."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from exactroc.core import checks
from exactroc.core.decision import REJECTION, Region
from exactroc.core.families import PValueTest
from exactroc.core.protocols import RegionProbabilities
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.quadrature import in_batches
from exactroc.ttest.engine.regions import FIXED_ERROR, RegionsOfT
from exactroc.ttest.engine.size import largest_rate
from exactroc.ttest.engine.truth import Effect, FixedEffect, RandomEffect

if TYPE_CHECKING:
    from exactroc.ttest.base import TTest

_CELLS_AT_ONCE = 1 << 14
# Averaging over a design prior takes an integral for each n.
_MOST_AVERAGES = 10**6


class FixedRegions(RegionsOfT):
    """A test at an array of fixed n."""

    def __init__(self, test: TTest, n: Ints) -> None:
        distinct, row = np.unique(n, return_inverse=True) if n.ndim else (n[None], np.array(0))
        super().__init__(test, distinct)
        self.row = row.reshape(n.shape)

    def under(self, truth: Effect) -> RegionProbabilities:
        if isinstance(truth, RandomEffect) and self.row.size > _MOST_AVERAGES:
            allowed = f"at most {_MOST_AVERAGES:,} sample sizes under a design prior"
            raise ValueError(checks.complaint("n", self.row.size, allowed))
        row, which = self.row, np.arange(math.prod(truth.shape)).reshape(truth.shape)
        if row.shape != which.shape:
            row, which = np.broadcast_arrays(row, which)
        return _FixedMass(self, truth, row, which)

    def _rejection_rate(self, effects: Floats, rows: Ints) -> Floats:
        which = np.arange(effects.size).reshape(effects.shape)
        row = np.broadcast_to(rows[:, None], effects.shape)
        return np.exp(_FixedMass(self, FixedEffect(effects), row, which).log_reject())

    def _largest_rates(self) -> Floats:
        if isinstance(self.test, PValueTest):
            return np.full(self.row.shape, float(self.test.alpha))
        low, high = self.test.evidence.low, self.test.evidence.high
        rows = np.arange(len(self.sizes))
        ends = np.tile(np.unique([low, high]), (len(rows), 1))
        # By total positivity the chance of two tails has no peak, so it is largest at an end.
        size = self._rejection_rate(ends, rows).max(axis=1)
        reject = intervals.union(*self._rejection.values())
        owner, first, last = intervals.listed(reject)
        for row in np.unique(owner[np.isfinite(first) & np.isfinite(last)]):
            rate = partial(self._rejection_rate, rows=np.array([row]))
            size[row] = largest_rate(rate, self.test, reject[[row]], self.sizes[[row]])
        return np.asarray(size[self.row])


@dataclass(frozen=True, eq=False)
class _FixedMass(RegionProbabilities):
    regions: FixedRegions
    truth: Effect
    row: Ints
    which: Ints
    error: float = FIXED_ERROR
    _logs: dict[Region, Floats] = field(default_factory=dict)

    def _log_masses(self, group: tuple[Region, ...], row: Ints, which: Ints) -> Floats:
        """A column for each region."""
        sets = np.concatenate([self.regions.sets(region).take(row, axis=0) for region in group])
        sizes = self.regions.sizes[np.concatenate([row] * len(group))]
        logs = self.truth.log_mass(sets, sizes, np.concatenate([which] * len(group)))
        return logs.reshape(len(group), -1).T

    def _log_of(self, region: Region) -> Floats:
        if region not in self._logs:
            # The two tails are nearly always wanted together, and one call is quicker than two.
            group = REJECTION if region in REJECTION else (region,)
            cells = self.row.ravel(), self.which.ravel()
            logs = in_batches(partial(self._log_masses, group), _CELLS_AT_ONCE, *cells)
            self._logs.update(zip(group, logs.T.reshape(len(group), *self.row.shape), strict=True))
        return self._logs[region]

    def of(self, region: Region) -> Any:
        return np.exp(self._log_of(region))[..., None]

    def log_reject(self) -> Floats:
        return np.asarray(np.minimum(np.logaddexp(*map(self._log_of, REJECTION)), 0))
