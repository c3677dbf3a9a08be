"""Evidence as a function of t, free of any threshold, and the sets on which it passes a cut."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from exactroc.core import checks
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.numerics.level_sets import LevelSets, level_with
from exactroc.ttest.design import Sizes

# Where evidence is first looked at: standard deviations of t from an anchor, and far-off t.
_NEAR = np.array([-8.0, -4.0, -2.0, 0.0, 2.0, 4.0, 8.0])
_FAR = np.array([30.0, 1e3, 1e6])
SECONDS_ALLOWED = 60
# Finding the regions at one n weighs about this many t.
_VALUES_PER_N = 50


@dataclass(frozen=True)
class Evidence(ABC):
    """The strength of each t against the hypothesis that low ≤ d ≤ high."""

    low: float
    high: float
    # No threshold rejects an outcome of this strength or less.
    floor = -math.inf
    # Whether edges are found by a search, which stops at `Sizes.farthest`.
    searched = True

    @abstractmethod
    def strength(self, t: Floats, sizes: Sizes) -> Floats: ...

    @property
    def anchors(self) -> tuple[float, ...]:
        """The finite ends of H0, near which the evidence turns."""
        return tuple(sorted({end for end in (self.low, self.high) if math.isfinite(end)}))

    @property
    @abstractmethod
    def symmetric(self) -> bool:
        """Whether t and −t are equally strong."""

    @property
    @abstractmethod
    def seconds_per_n(self) -> float:
        """Roughly what the regions at one n cost."""

    @property
    def grid(self) -> tuple[Floats, Floats]:
        """The first look at the evidence. This one is enough where it has a single valley."""
        return _NEAR, _FAR

    def check_affordable(self, count: int, name: Literal["n", "t"]) -> None:
        """Refuse more than about a minute's work on regions at different n, or on single t."""
        seconds = self.seconds_per_n / (1 if name == "n" else _VALUES_PER_N)
        if count * seconds > SECONDS_ALLOWED / 2:
            most = int(float(f"{SECONDS_ALLOWED / seconds:.0e}"))
            if count > most:
                allowed = f"at most {most:,} different values for this test"
                raise ValueError(checks.complaint(name, count, allowed))

    def landscape(self, sizes: Sizes) -> "Landscape":
        return _remembered(self, sizes) if len(sizes) <= 2048 else Landscape(self, sizes)

    def tails(
        self, lower: Values, upper: Values, sizes: Sizes, rows: Ints
    ) -> tuple[Floats, Floats]:
        """The outcomes stronger than a cut on the low side, and than another on the high side."""
        landscape = self.landscape(sizes)
        low = landscape.above(lower, rows)
        high = low if np.array_equal(lower, upper) else landscape.above(upper, rows)
        centre = landscape.centre[rows, None]
        low, high = intervals.aligned(low, high)
        return np.minimum(low, centre), np.maximum(high, centre)


class Landscape:
    """The evidence over every t, at each of several sizes."""

    def __init__(self, evidence: Evidence, sizes: Sizes) -> None:
        self._evidence, self._sizes = evidence, sizes
        near, far = evidence.grid
        far = np.r_[far, sizes.farthest]
        anchors = np.array(evidence.anchors)
        if evidence.symmetric:
            anchors = np.unique(np.r_[0, np.abs(anchors)])
        else:
            far = np.r_[far, -far]
        middle = sizes.root_n[:, None] * anchors
        sd = np.sqrt(1 + middle**2 / (2 * sizes.df[:, None]))
        around = (middle[:, :, None] + sd[:, :, None] * near).reshape(-1, anchors.size * near.size)
        grid = np.hstack([around, np.tile(far, (len(sizes), 1))])
        if evidence.symmetric:
            grid = np.abs(grid[:, (near < 0).sum() :])
        self._terrain = LevelSets.survey(self._strength, np.arcsinh(grid))

    def _strength(self, stretched: Floats, rows: Ints) -> Floats:
        sizes = self._sizes[np.repeat(rows, stretched.shape[1])]
        return self._evidence.strength(np.sinh(stretched).ravel(), sizes).reshape(stretched.shape)

    @property
    def knots(self) -> Floats:
        """A grid from the lowest t to the highest, which includes every turn."""
        knots = np.sinh(self._terrain.knots)
        return np.hstack([-knots[:, ::-1], knots]) if self._evidence.symmetric else knots

    @property
    def heights(self) -> Floats:
        """The strength at each of `knots`."""
        heights = self._terrain.heights
        return np.hstack([heights[:, ::-1], heights]) if self._evidence.symmetric else heights

    @cached_property
    def centre(self) -> Floats:
        """The t of weakest evidence: ∓inf where the evidence only rises or only falls."""
        knots, heights = self._terrain.knots, self._terrain.heights
        if self._evidence.symmetric:
            return np.zeros(len(knots))
        weakest = np.sinh(knots[np.arange(len(knots)), heights.argmin(axis=1)])
        at_low, at_high = level_with(heights[:, [0, -1]], heights.min(axis=1, keepdims=True)).T
        middle = np.mean(self._evidence.anchors) * self._sizes.root_n
        return np.select([at_low & at_high, at_low, at_high], [middle, -np.inf, np.inf], weakest)

    def above(self, cut: Values, rows: Ints) -> Floats:
        """The t whose strength exceeds the cut, at sizes[rows]."""
        sets = np.sinh(self._terrain.above(np.full(len(rows), cut), rows))
        if not self._evidence.symmetric:
            return sets
        half = np.maximum(sets, 0)
        return intervals.union(-half[:, ::-1], half)


# Tests that differ only in their thresholds share this.
_remembered = lru_cache(maxsize=16)(Landscape)
