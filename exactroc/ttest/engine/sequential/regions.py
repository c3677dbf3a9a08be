"""The stopping regions of a schedule, and their probabilities."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from exactroc.core import checks, limits
from exactroc.core.decision import REJECTION, Region
from exactroc.core.looks import Looks
from exactroc.core.pictures import StoppingBands
from exactroc.core.probabilities import RegionProbabilities, TabulatedProbabilities
from exactroc.core.rule import Rule
from exactroc.engine.looks import ending_regions, follow, rules_by_look
from exactroc.engine.thresholds import ThresholdRule
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats, Ints
from exactroc.ttest.design import Design
from exactroc.ttest.engine.regions import (
    FIXED_ERROR,
    RegionsOfT,
    declared_statistic,
    intervals_by_row,
)
from exactroc.ttest.engine.sequential.panels import Panels, Resolution
from exactroc.ttest.engine.sequential.steps import position
from exactroc.ttest.engine.sequential.survival import SurvivingStudies
from exactroc.ttest.engine.sequential.weights import Weights
from exactroc.ttest.engine.truth import Effect

TARGET_ERROR = 1e-9
RESOLUTIONS = (Resolution(20, 16, 1e-8), Resolution(20, 28, 1e-11), Resolution(20, 56, 1e-12))
_FEW_EDGES, _REACHES = 8, 1.5 ** np.arange(4, 36)
_STOPS = (*REJECTION, Region.ACCEPT)


def _is_symmetric(rule: Rule) -> bool:
    """Whether the rule takes the same decision on t and on −t."""
    if not (isinstance(rule, ThresholdRule) and (statistic := declared_statistic(rule))):
        return False
    return statistic.symmetric and rule.reject[0].bound == rule.reject[1].bound


def check_look_count(looks: Looks, name: str = "n") -> None:
    if len(looks) > limits.MAX_T_LOOKS:
        allowed = f"at most {limits.MAX_T_LOOKS:,} looks for t"
        raise ValueError(checks.complaint(name, looks, allowed))


class SequentialRegions(RegionsOfT):
    def __init__(self, rule: Rule, design: Design, looks: Looks) -> None:
        check_look_count(looks)
        ns, rules = design.checked(np.array(looks.ns)), rules_by_look(rule, looks)
        super().__init__(design, ns, intervals_by_row(rules, design, ns))
        self.looks, self.symmetric = looks, all(map(_is_symmetric, set(rules)))
        self._weights: dict[tuple[Resolution, tuple[float, ...]], Weights] = {}

    @cached_property
    def _binding(self) -> dict[Region, Floats]:
        ending = ending_regions(self.looks)
        sets = {
            region: np.where(
                [[region in each] for each in ending], self.intervals.of(region), np.inf
            )
            for region in _STOPS
        }
        return sets | {Region.UNDECIDED: intervals.complement(*sets.values())}

    def binding(self, region: Region) -> Floats:
        return self._binding[region]

    def _reach(self, truth: Effect) -> tuple[float, ...]:
        """At each look, a |t| past which edges are ignored, since t all but never gets there.

        A user's rule can have thousands of edges far out, and each would have to be followed.
        """
        looks = len(self.looks)
        if self.binding(Region.UNDECIDED).shape[1] <= _FEW_EDGES:
            return (np.inf,) * looks
        count = math.prod(truth.shape)
        step, look, which = np.indices((len(_REACHES), looks, count)).reshape(3, -1)
        tails = _REACHES[step, None] * np.array([-np.inf, -1, 1, np.inf])
        beyond = truth.log_mass(tails, self.sizes[look], which).reshape(-1, looks, count)
        too_likely = (beyond > math.log(1e-12 / looks)).any(axis=2).sum(axis=0)
        return tuple(np.r_[_REACHES, np.inf][too_likely].tolist())

    def survivals(self, resolution: Resolution, truth: Effect) -> Iterator[tuple[Panels, Ints]]:
        """At each look that can be reached: the survival, and the region of each of its panels."""
        reach, regions = np.array(self._reach(truth))[:, None], []
        for ends in map(self.binding, Region):
            ends = np.where(np.abs(ends) > reach, np.copysign(np.inf, ends), ends)
            regions.append(position(ends, self.sizes.df[:, None]))
        return follow(SurvivingStudies(self.sizes, regions, self.symmetric, resolution), self.looks)

    def weights(self, resolution: Resolution, truth: Effect) -> Weights:
        """They serve every truth that reaches as far."""
        if (key := (resolution, self._reach(truth))) not in self._weights:
            self._weights[key] = Weights(self.sizes, self.survivals(resolution, truth), len(Region))
        return self._weights[key]

    def under(self, truth: Effect) -> RegionProbabilities:
        checks.broadcast(theta=(*truth.shape, 1), looks=(len(self.looks),))
        self.intervals.check_known(truth)
        for resolution in RESOLUTIONS:
            arrivals = self.weights(resolution, truth).arrivals(truth)
            # What goes on from one look must arrive at the next. The two are found separately.
            leaks = np.abs(arrivals[1:].sum(axis=1) - arrivals[:-1, -1]).sum(axis=0)
            error = FIXED_ERROR + 2 * float(leaks.max(initial=0))
            if error <= TARGET_ERROR:
                arrivals[:-1, -1] = 0
                ends = np.clip(arrivals, 0, 1).transpose(1, 2, 0)
                ends = ends.reshape(len(Region), *truth.shape, len(self.looks))
                return TabulatedProbabilities(dict(zip(Region, ends, strict=True)), error)
        raise ValueError(
            f"the rates under {self.looks} cannot be found to {TARGET_ERROR:g}: "
            f"the error is still {error:.1g}. Use fewer looks"
        )

    def picture(self) -> StoppingBands:
        ends = np.hstack([self.binding(region) for region in _STOPS])
        reach = 1.5 * np.quantile(np.r_[3, np.abs(ends[np.isfinite(ends)])], 0.9)
        bands: dict[str, list[tuple[int, float, float]]] = {"reject": [], "accept": []}
        for region in _STOPS:
            rows, low, high = intervals.listed(np.clip(self.binding(region), -reach, reach))
            ns = np.array(self.looks.ns)[rows].tolist()
            bands[region.decision.name.lower()] += zip(ns, low.tolist(), high.tolist(), strict=True)
        return StoppingBands(list(self.looks), bands, "z" if self.sizes.known_variance else "t")
