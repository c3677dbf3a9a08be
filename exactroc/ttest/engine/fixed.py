"""The regions at fixed sample sizes, and their probabilities under the noncentral t."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from exactroc.core import checks, limits
from exactroc.core.decision import REJECTION, Region
from exactroc.core.probabilities import RegionProbabilities
from exactroc.core.rule import Rule
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.quadrature import in_batches
from exactroc.ttest.design import Design
from exactroc.ttest.engine.regions import FIXED_ERROR, RegionsOfT, intervals_of
from exactroc.ttest.engine.truth import Effect, FixedEffect, RandomEffect

_CELLS_AT_ONCE = 1 << 14


class FixedRegions(RegionsOfT):
    """A rule at an array of fixed n."""

    def __init__(self, rule: Rule, design: Design, n: Ints) -> None:
        distinct, row = np.unique(n, return_inverse=True) if n.ndim else (n[None], np.array(0))
        super().__init__(design, distinct, intervals_of(rule, design, distinct))
        self.rule, self.row = rule, row.reshape(n.shape)

    def under(self, truth: Effect) -> RegionProbabilities:
        if isinstance(truth, RandomEffect) and self.row.size > limits.MAX_T_AVERAGES:
            allowed = f"at most {limits.MAX_T_AVERAGES:,} sample sizes under a design prior"
            raise ValueError(checks.complaint("n", self.row.size, allowed))
        self.intervals.check_known(truth)
        row, which = self.row, np.arange(math.prod(truth.shape)).reshape(truth.shape)
        if row.shape != which.shape:
            row, which = np.broadcast_arrays(row, which)
        return _FixedProbabilities(self, truth, row, which)

    def rejection_rate(self, effects: Floats, rows: Ints) -> Floats:
        """P(reject) at effects[i, :], for the size of rows[i]."""
        self.intervals.check_known(FixedEffect(effects))
        which = np.arange(effects.size).reshape(effects.shape)
        row = np.broadcast_to(rows[:, None], effects.shape)
        return np.exp(_FixedProbabilities(self, FixedEffect(effects), row, which).log_reject())


@dataclass(frozen=True, eq=False)
class _FixedProbabilities(RegionProbabilities):
    regions: FixedRegions
    truth: Effect
    row: Ints
    which: Ints
    error: float = FIXED_ERROR
    _logs: dict[Region, Floats] = field(default_factory=dict)

    def _log_masses(self, group: tuple[Region, ...], row: Ints, which: Ints) -> Floats:
        """A column for each region."""
        by_region = [self.regions.binding(region).take(row, axis=0) for region in group]
        sets = np.concatenate(intervals.aligned(*by_region))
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
