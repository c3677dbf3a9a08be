"""The stopping regions of a schedule, and their probabilities."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from exactroc.core import checks
from exactroc.core.decision import REJECTION, Region
from exactroc.core.looks import Looks
from exactroc.core.protocols import RegionProbabilities, TabulatedProbabilities
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats
from exactroc.plot import charts
from exactroc.ttest.engine.regions import FIXED_ERROR, RegionsOfT
from exactroc.ttest.engine.sequential.panels import Resolution
from exactroc.ttest.engine.sequential.steps import position
from exactroc.ttest.engine.sequential.survival import survivals
from exactroc.ttest.engine.sequential.weights import Weights
from exactroc.ttest.engine.size import largest_rate
from exactroc.ttest.engine.truth import Effect, FixedEffect

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from exactroc.ttest.base import TTest

MAX_LOOKS = 10_000
TARGET_ERROR = 1e-9
RESOLUTIONS = (Resolution(16, 16, 1e-8), Resolution(20, 28, 1e-11), Resolution(20, 56, 1e-12))
_STOPS = (*REJECTION, Region.ACCEPT)


class SequentialRegions(RegionsOfT):
    def __init__(self, test: TTest, looks: Looks) -> None:
        if len(looks) > MAX_LOOKS:
            raise ValueError(checks.complaint("n", looks, f"at most {MAX_LOOKS:,} looks for t"))
        super().__init__(test, test.model.checked(np.array(looks.ns)))
        self._looks, self._weights = looks, dict[Resolution, Weights]()

    @cached_property
    def _binding(self) -> dict[Region, Floats]:
        sets = {region: self.sets(region).copy() for region in _STOPS}
        for region in _STOPS:
            if not self._looks.stops_in(region):
                sets[region][:-1] = np.inf
        return sets | {Region.UNDECIDED: intervals.complement(*sets.values())}

    def binding(self, region: Region) -> Floats:
        return self._binding[region]

    def weights(self, resolution: Resolution) -> Weights:
        if resolution not in self._weights:
            regions = [position(self.binding(r), self.sizes.df[:, None]) for r in Region]
            symmetric = self.test.evidence.symmetric and len(set(self.test.tail_cuts)) == 1
            looks = survivals(self.sizes, regions, symmetric, resolution)
            self._weights[resolution] = Weights(self.sizes, looks, len(Region))
        return self._weights[resolution]

    def under(self, truth: Effect) -> RegionProbabilities:
        checks.broadcast(theta=(*truth.shape, 1), looks=(len(self._looks),))
        for resolution in RESOLUTIONS:
            arrivals = self.weights(resolution).arrivals(truth)
            # What goes on from one look must arrive at the next. The two are found separately.
            leaks = np.abs(arrivals[1:].sum(axis=1) - arrivals[:-1, -1]).sum(axis=0)
            error = FIXED_ERROR + 2 * float(leaks.max(initial=0))
            if error <= TARGET_ERROR:
                arrivals[:-1, -1] = 0
                ends = np.clip(arrivals, 0, 1).transpose(1, 2, 0)
                ends = ends.reshape(len(Region), *truth.shape, len(self._looks))
                return TabulatedProbabilities(dict(zip(Region, ends, strict=True)), error)
        raise ValueError(
            f"the rates of {self.test} under {self._looks} cannot be found to {TARGET_ERROR:g}: "
            f"the error is still {error:.1g}. Use fewer looks"
        )

    def _rejection_rate(self, effects: Floats) -> Floats:
        return np.exp(self.under(FixedEffect(effects)).log_reject())

    def _is_one_sided(self, side: int) -> bool:
        """Whether the study accepts only out to side·inf, and rejects only out to −side·inf."""
        reject = intervals.union(*map(self.binding, REJECTION))
        _, *rejecting = intervals.listed(reject)
        _, *accepting = intervals.listed(self.binding(Region.ACCEPT)[:-1])
        return bool(np.isinf(rejecting[side < 0]).all() and np.isinf(accepting[side > 0]).all())

    def _largest_rates(self) -> Floats:
        evidence = self.test.evidence
        # A larger d raises t at every look of every study, so one-sided rates are monotone.
        monotone = any(
            end == side * np.inf and self._is_one_sided(side)
            for side, end in ((-1, evidence.low), (1, evidence.high))
        )
        if monotone or evidence.low == evidence.high:
            return np.array(self._rejection_rate(np.array(evidence.anchors)).item())
        edges = self.binding(Region.UNDECIDED), *map(self.binding, REJECTION)
        return np.array(largest_rate(self._rejection_rate, self.test, np.hstack(edges), self.sizes))

    def draw(self, ax: Axes) -> None:
        ends = np.hstack([self.binding(region) for region in _STOPS])
        reach = 1.5 * np.quantile(np.r_[3, np.abs(ends[np.isfinite(ends)])], 0.9)
        bands: dict[str, list[tuple[int, float, float]]] = {"reject": [], "accept": []}
        for region in _STOPS:
            rows, low, high = intervals.listed(np.clip(self.binding(region), -reach, reach))
            ns = np.array(self._looks.ns)[rows].tolist()
            bands[region.decision.name.lower()] += zip(ns, low.tolist(), high.tolist(), strict=True)
        charts.stopping_bands(ax, self._looks.ns, bands, "z" if self.sizes.known_variance else "t")
