"""One look's regions, as sets of tables."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.core import checks, limits
from exactroc.core.decision import REJECTION, Region
from exactroc.core.pictures import DecisionMap
from exactroc.core.split import OutcomeLine, OutcomeSet, Split
from exactroc.numerics.arrays import Ints
from exactroc.numerics.decimals import Number
from exactroc.twoarm.engine.enumeration import EnumeratedLayout
from exactroc.twoarm.engine.layout import EdgeLayout, Layout

_MOST_DRAWN = 801  # counts along each axis
_QUICK_DIAGONALS = 40_000  # at the cost of Fisher's test


class Tables(OutcomeSet, Set[tuple[int, int]]):
    """A lazy set of pairs (y1, y2). It iterates by total and then by y1.

    `runs` gives the starts and the stops in y1 of its runs, on each diagonal of a range.
    """

    def __init__(self, layout: Layout, runs: Callable[[range], tuple[Ints, Ints]]) -> None:
        self._layout, self._runs = layout, runs

    @classmethod
    def _from_iterable(cls, outcomes: Any) -> frozenset[Any]:
        return frozenset(outcomes)

    @property
    def _quick(self) -> bool:
        arms, limits = self._layout.arms, self._layout.limits
        if isinstance(self._layout, EnumeratedLayout):
            return arms.tables <= limits.tables // 2
        return arms.total * max(limits.relative_cost, 1) <= _QUICK_DIAGONALS

    @cached_property
    def _all_runs(self) -> tuple[Ints, Ints]:
        return self._runs(self._layout.arms.totals)

    def __contains__(self, outcome: object) -> bool:
        try:
            y1, y2 = checks.integers("outcome", outcome, 0).tolist()
            inside = y1 <= self._layout.arms.n1 and y2 <= self._layout.arms.n2
        except (TypeError, ValueError):
            return False
        if not inside:
            return False
        if self._quick:  # find every edge once, for the questions that follow
            starts, stops = (ends[:, y1 + y2] for ends in self._all_runs)
        else:
            starts, stops = self._runs(range(y1 + y2, y1 + y2 + 1))
        return bool(np.any((starts <= y1) & (y1 < stops)))

    def __iter__(self) -> Iterator[tuple[int, int]]:
        for total, ends in enumerate(zip(*(v.T.tolist() for v in self._all_runs), strict=True)):
            for start, stop in zip(*ends, strict=True):
                yield from ((y1, total - y1) for y1 in range(start, stop))

    def __len__(self) -> int:
        starts, stops = self._all_runs
        return int((stops - starts).sum())

    @property
    def extent(self) -> float:
        return len(self)

    def extreme(self, sign: int) -> tuple[int, int] | None:
        """The table with the largest observed difference, or with sign −1 the smallest."""
        (starts, stops), (n1, n2) = self._all_runs, self._layout.arms
        run, totals = np.nonzero(starts < stops)
        if not run.size:
            return None
        y1 = (stops - 1 if sign > 0 else starts)[run, totals]
        best = np.argmax(sign * (y1 * n2 - (totals - y1) * n1))
        return int(y1[best]), int(totals[best] - y1[best])

    def __repr__(self) -> str:
        arms = self._layout.arms
        if not self._quick:
            return f"some of {arms.tables:,} tables"
        if len(self) <= 6:
            return ", ".join(map(str, self)) or "none"
        return f"{len(self):,} of {arms.tables:,} tables"


@dataclass(frozen=True)
class TableSplit(Split):
    layout: Layout
    regions: Sequence[Region]  # of each zone

    def _runs(self, regions: Sequence[Region], totals: range) -> tuple[Ints, Ints]:
        return self.layout.runs([region in regions for region in self.regions], totals)

    def outcomes(self, *regions: Region) -> Tables:
        return Tables(self.layout, partial(self._runs, regions))

    def edges(self) -> dict[str, Any]:
        """Tables, ordered by their observed difference y1/n1 − y2/n2."""
        accept = self.outcomes(Region.ACCEPT)
        return {
            "lower_max": self.outcomes(Region.REJECT_LOWER).extreme(1),
            "accept_min": accept.extreme(-1),
            "accept_max": accept.extreme(1),
            "upper_min": self.outcomes(Region.REJECT_UPPER).extreme(-1),
        }

    def line(self, theta: Any) -> OutcomeLine:
        n1, n2 = self.layout.arms
        total = round(n1 * theta[0] + n2 * theta[1])
        runs = []
        for region in Region:
            starts, stops = self._runs([region], range(total, total + 1))
            for y1 in np.hstack([starts, stops - 1])[(starts < stops)[:, 0]]:
                low, high = ((y1 * n2 - (total - y1) * n1) / (n1 * n2)).tolist()
                runs.append((low, high, region.decision))
        return OutcomeLine("y1/n1 − y2/n2", sorted(runs))

    def _differing_runs(self, other: TableSplit, totals: range) -> tuple[Ints, Ints]:
        flips = np.sort(
            np.vstack([*self._runs(REJECTION, totals), *other._runs(REJECTION, totals)]), 0
        )
        return flips[0::2], flips[1::2]

    def disagreement(self, other: TableSplit) -> Tables:
        return Tables(self.layout, partial(self._differing_runs, other))

    @property
    def _codes(self) -> NDArray[np.int8]:
        return np.array([int(region.decision) for region in self.regions], dtype=np.int8)

    def _check_tables(self, most: int) -> None:
        if self.layout.arms.tables > most:
            allowed = f"small enough for at most {most:,} tables, to list them all"
            raise ValueError(checks.complaint("n", self.layout.arms.n1, allowed))

    def decisions(self) -> NDArray[Any]:
        """Indexed by [y1, y2]."""
        self._check_tables(limits.MAX_CELLS)
        zones = self.layout.every_zone()
        return np.asarray(self._codes[zones], dtype=np.int64)

    def every_outcome(self) -> dict[str, Ints]:
        self._check_tables(self.layout.limits.tables)
        y1, y2 = np.indices([n + 1 for n in self.layout.arms]).reshape(2, -1)
        return {"y1": y1, "y2": y2}

    def picture(self, null: Number | None) -> DecisionMap:
        n1, n2 = self.layout.arms
        y1, y2 = (np.linspace(0, n, min(n + 1, _MOST_DRAWN)).round().astype(int) for n in (n1, n2))
        if isinstance(self.layout, EdgeLayout):
            zone = (y1[:, None] >= self.layout.edges()[1:5, y1[:, None] + y2]).sum(axis=0)
        else:
            assert isinstance(self.layout, EnumeratedLayout)
            zone = self.layout.zones_of(np.repeat(y1, y2.size), np.tile(y2, y1.size))
        labels = f"Successes y2 of {n2:,} in arm 2", f"Successes y1 of {n1:,} in arm 1"
        return DecisionMap(self._codes[zone].reshape(y1.size, y2.size), (n2, n1), *labels)
