"""The probabilities of regions whose edges move with the estimated standard error."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from exactroc.core import checks, limits
from exactroc.core.decision import REJECTION, Region
from exactroc.core.probabilities import RegionProbabilities
from exactroc.core.progress import tracked
from exactroc.core.protocols import Regions, ThresholdRange
from exactroc.core.split import Split
from exactroc.core.statistic import TestStatistic
from exactroc.engine.thresholds import ThresholdRule
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.variance_ratio import LogVarianceRatio
from exactroc.ttest.engine.standard_error import ConditionalRegions
from exactroc.ttest.engine.truth import Effect, FixedEffect

# A tail keeps its digits however small it is. The chance between two edges is a difference of
# tails, which does not.
_TAIL_FLOOR, _DIFFERENCE_FLOOR = 1e-290, 1e-3
_CELLS_AT_ONCE = 128
# Under a design prior, one rate averages over that prior about this many times.
_AVERAGES_PER_RATE = 100


class AveragedRegions(Regions[Effect]):
    """A rule at an array of fixed n. `row` gives each n's place in `conditional`."""

    def __init__(
        self, rule: ThresholdRule, conditional: ConditionalRegions, row: Ints, refusal: str
    ) -> None:
        self.rule, self.conditional, self.row, self._refusal = rule, conditional, row, refusal

    def under(self, truth: Effect) -> RegionProbabilities:
        which = np.arange(math.prod(truth.shape)).reshape(truth.shape)
        row, which = (
            (self.row, which)
            if self.row.shape == which.shape
            else np.broadcast_arrays(self.row, which)
        )
        most = limits.MAX_T_AVERAGES // (
            1 if isinstance(truth, FixedEffect) else _AVERAGES_PER_RATE
        )
        if row.size > most:
            allowed = f"at most {most:,} for this test and this kind of theta"
            raise ValueError(checks.complaint("the combinations of n and theta", row.size, allowed))
        return _AveragedProbabilities(self.conditional, truth, row, which)

    def split(self, look: int) -> Split:
        raise ValueError(self._refusal)

    def check_has_split(self) -> None:
        raise ValueError(self._refusal)

    def threshold_ranges(self, statistic: TestStatistic) -> tuple[ThresholdRange, ThresholdRange]:
        if statistic != self.rule.statistic:
            raise ValueError(self._refusal)
        lower, upper = (statistic.level(threshold.bound) for threshold in self.rule.reject)
        return ThresholdRange(lower, lower), ThresholdRange(upper, upper)


class _AveragedProbabilities(RegionProbabilities):
    """At the size rows[i] under the truth which[i]. Each region is found when it is needed."""

    error = 1e-10

    def __init__(
        self, conditional: ConditionalRegions, truth: Effect, rows: Ints, which: Ints
    ) -> None:
        self._conditional, self._truth, self._shape = conditional, truth, rows.shape
        self._rows, self._which, self._origin = rows.ravel(), which.ravel(), np.zeros(rows.size)
        if isinstance(truth, FixedEffect):
            effects = truth.values.ravel()[self._which]
            self._origin += conditional.origin(effects)
            self._truth, self._which = FixedEffect(effects - self._origin), np.arange(rows.size)
        self._found: dict[Region, Floats] = {}

    def _log_probabilities(
        self, batch: Ints, regions: Sequence[Region], u: Floats, among: Ints
    ) -> Floats:
        cells = batch[among].repeat(u.shape[1])
        sets = self._conditional.given(regions, u.ravel(), self._rows[cells], self._origin[cells])
        cells = np.concatenate([cells] * len(regions))
        sizes = self._conditional.sizes[self._rows[cells]]
        logs = self._truth.log_mass(np.concatenate(sets), sizes, self._which[cells])
        return logs.reshape(len(regions), *u.shape)

    def _averages(self, regions: Sequence[Region], batch: Ints) -> Floats:
        """A row for each region."""
        conditional, rows = self._conditional, self._rows[batch]
        average = LogVarianceRatio(conditional.df1[rows], conditional.df2[rows]).average
        given_u = partial(self._log_probabilities, batch)
        if regions == REJECTION:
            return average(given_u, regions, _TAIL_FLOOR)
        return average(given_u, regions, _DIFFERENCE_FLOOR, conditional.kinks(rows))

    def of(self, region: Region) -> Floats:
        if region not in self._found:
            regions = REJECTION if region in REJECTION else (region,)
            cells, averages = np.arange(len(self._rows)), np.empty((len(regions), len(self._rows)))
            for start in tracked(range(0, len(cells), _CELLS_AT_ONCE), "Integrating"):
                batch = cells[start : start + _CELLS_AT_ONCE]
                averages[:, batch] = self._averages(regions, batch)
            self._found.update(zip(regions, averages, strict=True))
        return self._found[region].reshape(*self._shape, 1)
