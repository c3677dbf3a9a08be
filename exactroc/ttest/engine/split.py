"""One look's regions, as intervals of t."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from exactroc.core.decision import REJECTION, Region
from exactroc.core.pictures import DecidedDistribution
from exactroc.core.split import OutcomeLine, OutcomeSet, Split
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats
from exactroc.numerics.decimals import Number
from exactroc.ttest.design import Sizes
from exactroc.ttest.engine.truth import FixedEffect

# Two searches for one edge agree this closely, relative to 1 + |t|.
_SAME_EDGE = 1e-8


@dataclass(frozen=True, repr=False)
class IntervalSet(OutcomeSet):
    """A union of `intervals` of t. A finite end belongs to it unless it is among `open_ends`."""

    intervals: tuple[tuple[float, float], ...]
    open_ends: frozenset[float] = frozenset()

    def __contains__(self, t: object) -> bool:
        if not isinstance(t, Real) or t in self.open_ends:
            return False
        return any(low <= float(t) <= high for low, high in self.intervals)

    @property
    def extent(self) -> float:
        """Its length on the scale of asinh t."""
        return float(np.diff(np.arcsinh(np.clip(self.intervals or [(0, 0)], -1e308, 1e308))).sum())

    def __repr__(self) -> str:
        excluded = self.open_ends | {-np.inf, np.inf}
        return (
            ", ".join(
                f"{'[('[low in excluded]}{low:.6g}, {high:.6g}{'])'[high in excluded]}"
                for low, high in self.intervals
            )
            or "none"
        )


def _pairs(row: Floats) -> tuple[tuple[float, float], ...]:
    _, low, high = intervals.listed(row)
    return tuple(zip((low + 0.0).tolist(), (high + 0.0).tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class TSplit(Split):
    """An edge belongs to the more decisive of its two regions: reject, then accept."""

    sets: Mapping[Region, Floats]  # each of one row
    sizes: Sizes

    def _union(self, *regions: Region) -> Floats:
        return intervals.union(*(self.sets[region] for region in regions))

    def outcomes(self, *regions: Region) -> IntervalSet:
        ranked = (Region.REJECT_UPPER, Region.REJECT_LOWER, Region.ACCEPT, Region.UNDECIDED)
        firmer = ranked[: min(map(ranked.index, regions))]
        taken = {end for region in firmer for pair in _pairs(self.sets[region]) for end in pair}
        return IntervalSet(_pairs(self._union(*regions)), frozenset(taken))

    def edges(self) -> dict[str, Any]:
        lower, accept, upper = (
            _pairs(self.sets[region])
            for region in (Region.REJECT_LOWER, Region.ACCEPT, Region.REJECT_UPPER)
        )
        return {
            "lower_max": lower[-1][1] if lower else None,
            "accept_min": accept[0][0] if accept else None,
            "accept_max": accept[-1][1] if accept else None,
            "upper_min": upper[0][0] if upper else None,
        }

    def line(self, theta: Any) -> OutcomeLine:
        runs = [
            (*pair, region.decision) for region, row in self.sets.items() for pair in _pairs(row)
        ]
        return OutcomeLine("z" if self.sizes.known_variance else "t", sorted(runs))

    def disagreement(self, other: TSplit) -> IntervalSet:
        either = intervals.combine(
            np.logical_xor, self._union(*REJECTION), other._union(*REJECTION)
        )
        real = (pair for pair in _pairs(either) if np.diff(np.arcsinh(pair))[0] > _SAME_EDGE)
        return IntervalSet(tuple(real))

    def picture(self, null: Number | None) -> DecidedDistribution:
        null = float(null or 0)
        centre = null * self.sizes.root_n[0]
        ends = np.hstack(list(self.sets.values())) - centre
        # Far-off edges would squeeze the picture, but it must show where rejection begins.
        nearest = np.abs(self._union(*REJECTION) - centre).min()
        shown = np.abs(ends) <= max(50, 1.5 * nearest if nearest < 1e100 else 0)
        reach = max(4.0, 1.25 * np.abs(ends[shown]).max(initial=0))
        t = centre + np.union1d(np.linspace(-reach, reach, 2001), np.linspace(-4, 4, 81))
        density = FixedEffect(np.array(null)).density(t, self.sizes[np.zeros(len(t), int)])
        codes = sum(r.decision * intervals.holds(s, t[None])[0] for r, s in self.sets.items())
        name = "z" if self.sizes.known_variance else "t"
        label = f"Density at d = {null:g}"
        return DecidedDistribution(t, density[:, 0], codes, name, label)
