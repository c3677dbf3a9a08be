"""The least cut at which an error rate holds, where that rate falls as the cut rises."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from exactroc.core.protocols import Regions, ThresholdRange
from exactroc.numerics.arrays import Floats
from exactroc.numerics.decimals import Number
from exactroc.numerics.search import rising_root

# Strengths are good to about 1e-10, so closer ones belong to one outcome.
SAME_STRENGTH = 1e-9
_GUIDED_STEPS = 8


def _margin(cut: float) -> float:
    return SAME_STRENGTH * max(1, abs(cut))


class Trial(NamedTuple):
    """What one cut showed."""

    cuts: ThresholdRange  # those that are known to give the same rate
    headroom: float
    regions: Regions[Any]
    worst: list[Any]  # values of theta around the one with this rate, if the model gives them


def headroom_of(rate: float, allowed: Number, *, holds: bool) -> float:
    """log(allowed / rate), with the sign that `holds` gives it even where the two are equal."""
    distance = max(abs(math.log(allowed) - math.log(max(rate, 1e-300))), 1e-300)
    return distance if holds else -distance


@dataclass
class Bracket:
    """The cut must pass `failing`'s weakest outcome, and `holding` does."""

    try_cut: Callable[[float], Trial]
    limits: tuple[float, float]
    holding: Trial | None = None
    failing: Trial | None = None

    def within_limits(self, cut: float) -> float:
        return min(max(cut, self.limits[0]), self.limits[1])

    def headroom(self, cut: float) -> float:
        """The headroom at a cut. One that cannot give a new region costs nothing."""
        if self.failing and cut <= self.failing.cuts.rejected + _margin(cut):
            return self.failing.headroom
        if self.holding and cut >= self.holding.cuts.kept - _margin(cut):
            return self.holding.headroom
        return self._record(self.try_cut(cut))

    def _record(self, trial: Trial) -> float:
        if trial.headroom > 0:
            self.holding = trial
        else:
            self.failing = trial
        return trial.headroom

    @property
    def ends(self) -> tuple[float, float]:
        """The cuts that are still in doubt lie between these."""
        assert self.holding
        assert self.failing
        return self.within_limits(self.failing.cuts.rejected), self.within_limits(
            self.holding.cuts.kept
        )

    @property
    def is_closed(self) -> bool:
        if not (self.holding and self.failing):
            return False
        low, high = self.ends
        return high - low <= 2 * _margin(low)

    @property
    def headrooms(self) -> tuple[float, float]:
        """At those two ends."""
        assert self.holding
        assert self.failing
        return self.failing.headroom, self.holding.headroom

    @property
    def _share_to_root(self) -> float:
        """How far from the failing end the headroom would be 0, if it were a straight line."""
        below, above = self.headrooms
        return below / (below - above)

    @property
    def estimate(self) -> float:
        low, high = self.ends
        return low + (high - low) * self._share_to_root

    @property
    def cut_per_headroom(self) -> float:
        (low, high), (below, above) = self.ends, self.headrooms
        return (high - low) / (above - below)

    def enclose(self, start: float, least_step: float = 0.1) -> bool:
        """Step outward from a cut. Gives False if all cuts hold, or all fail."""
        least, most = self.limits
        cut = self.within_limits(start)
        headroom, boldness = self.headroom(cut), 1.3
        while not (self.holding and self.failing):
            step = math.copysign(min(max(abs(headroom), least_step), 3) * boldness, -headroom)
            previous, cut = (
                cut,
                min(max(cut + step, least + (cut - least) / (boldness * boldness)), most),
            )
            if cut == previous:
                return False
            headroom, boldness = self.headroom(cut), 2 * boldness
        return True

    def close(self) -> None:
        """Narrow in on an answer that is enclosed."""
        low, high = self.ends
        if not self.is_closed:
            rising_root(
                lambda x, _: np.array([self.headroom(x[0])]), [low], [high], SAME_STRENGTH / 4
            )

    def close_on_jumps(self, strengths: Floats, weights: Floats) -> None:
        """The same, given every cut at which the rate jumps, and the rough size of each jump.

        Interpolating in the sum of the jumps finds the one that crosses the target in a few trials.
        """
        order = np.argsort(strengths)
        strengths, summed = strengths[order], np.r_[0, np.cumsum(weights[order])]
        (starts,) = np.nonzero(np.diff(strengths, prepend=-np.inf) > 4 * _margin(self.ends[0]))
        # Gap i lies below jump i, and after the last jump comes the holding end.
        jumps, summed = strengths[starts], summed[np.r_[starts, -1]]
        low, high, steps = 0, jumps.size, 0
        while high - low > 1:
            target = summed[low] + (summed[high] - summed[low]) * self._share_to_root
            gap = (
                int(np.searchsorted(summed, target)) if steps < _GUIDED_STEPS else (low + high) // 2
            )
            gap, steps = min(max(gap, low + 1), high - 1), steps + 1
            trial = self.try_cut((jumps[gap - 1] + jumps[gap]) / 2)
            low, high = (low, gap) if self._record(trial) > 0 else (gap, high)
        if jumps.size:
            assert self.holding
            assert self.failing
            jump = float(jumps[low])
            self.failing = self.failing._replace(cuts=ThresholdRange(jump, jump))
            past = jump + 2 * _margin(jump)
            self.holding = self.holding._replace(cuts=ThresholdRange(past, past))
