"""One plan on two arms, and its probabilities at a fixed n."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactroc.core.decision import Region
from exactroc.engine import zones
from exactroc.twoarm.engine.enumeration import EnumeratedLayout, check_tables_asked
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.layout import Layout, diagonals_of
from exactroc.twoarm.engine.truth import Batch, Common

# The mass of each zone, for each truth, at each look; and a bound on the mass left out.
Weighed: TypeAlias = tuple[NDArray[Any], float]

_LOG_TAIL = math.log(1e-18)
# Where it costs little, a small rate gets a window that is wide enough for ten digits of its own.
_SMALL_RATE, _LOG_LEAST_TAIL, _MOST_WIDENED = 1e-7, -720.0, 20_000


def omitted(windows: Sequence[range], sizes: Sequence[int], log_tail: float) -> float:
    cut = sum((w.start > 0) + (w.stop <= n) for w, n in zip(windows, sizes, strict=True))
    return cut * math.exp(log_tail)


class Study(ABC):
    """One plan: the layout at each look, and which zones end the study there."""

    log_tail = _LOG_TAIL

    def __init__(self, layouts: Sequence[Layout], ending: Sequence[frozenset[Region]]) -> None:
        self.layouts = layouts
        self.stops = np.array([[region in each for region in zones.REGIONS] for each in ending])

    @property
    def arms(self) -> Arms:
        return self.layouts[-1].arms

    @abstractmethod
    def weigh(self, batch: Batch) -> Weighed: ...

    @abstractmethod
    def weigh_common(self, truth: Common) -> Weighed: ...

    def windows(self, batch: Batch) -> list[tuple[range, range]]:
        """The counts of each arm that carry probability, at each look."""
        return [batch.windows(layout.arms, self.log_tail) for layout in self.layouts]

    @property
    def is_enumerated(self) -> bool:
        return any(isinstance(layout, EnumeratedLayout) for layout in self.layouts)

    def asked(self, tables: Iterable[int]) -> Counter[bool]:
        """Of so many tables at each look, how many a rule is asked about one at a time, or not."""
        counts = Counter[bool]()
        for layout, count in zip(self.layouts, tables, strict=True):
            if isinstance(layout, EnumeratedLayout):
                counts[layout.rule.one_at_a_time] += count
        return counts

    def check_asked(self, tables: Iterable[int]) -> None:
        for one_at_a_time, count in self.asked(tables).items():
            check_tables_asked(count, one_at_a_time)


class FixedStudy(Study):
    def __init__(self, layout: Layout) -> None:
        super().__init__([layout], [frozenset(Region)])
        self.layout = layout

    def _weigh(self, batch: Batch, log_tail: float) -> Weighed:
        windows = batch.windows(self.arms, log_tail)
        self.layout.check_reach(diagonals_of(*windows))
        mass = self.layout.mass(*windows, *batch.pmfs(windows, self.arms))
        return mass[..., None], omitted(windows, self.arms, log_tail)

    def weigh(self, batch: Batch) -> Weighed:
        mass, error = self._weigh(batch, self.log_tail)
        least = float(np.min(mass[0] + mass[-1]))
        cheap = self.arms.total * self.layout.limits.relative_cost <= _MOST_WIDENED
        if error and least < _SMALL_RATE and cheap and not self.is_enumerated:
            log_tail = math.log(least * 1e-11) if least > 1e-300 else _LOG_LEAST_TAIL
            return self._weigh(batch, log_tail)
        return mass, error

    def weigh_common(self, truth: Common) -> Weighed:
        n = self.arms.total
        totals = truth.count.window(n, self.log_tail)
        mass = self.layout.mass_by_total(totals) @ truth.count.pmf(totals, n).T
        return mass[..., None], omitted([totals], [n], self.log_tail)
