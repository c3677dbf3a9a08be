"""A test bound to fixed sample sizes, and what schedules of looks share with that."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactroc.core import checks
from exactroc.core.decision import Region
from exactroc.core.protocols import (
    RegionProbabilities,
    Regions,
    Split,
    TabulatedProbabilities,
    ThresholdRange,
    TrueParameter,
)
from exactroc.numerics import bernstein
from exactroc.numerics.arrays import Ints
from exactroc.twoarm.engine import rational
from exactroc.twoarm.engine.edges import ZONES
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.layout import Layout, diagonals_of
from exactroc.twoarm.engine.split import TableSplit
from exactroc.twoarm.engine.truth import Batch, Common, Independent
from exactroc.twoarm.unconditional import log_rejection_by_total

if TYPE_CHECKING:
    from exactroc.twoarm.base import TwoArmTest

# The mass of each zone, for each truth, at each look; and a bound on the mass left out.
Weighed: TypeAlias = tuple[NDArray[Any], float]

_LOG_TAIL = math.log(1e-18)
# Where it costs little, a small rate gets a window that is wide enough for ten digits of its own.
_SMALL_RATE, _LOG_LEAST_TAIL, _MOST_WIDENED = 1e-7, -720.0, 20_000
_MOST_SPANNED = 3 * 10**6  # diagonals over all looks, at the pace of Fisher's test


def omitted(windows: Sequence[range], sizes: Sequence[int], log_tail: float) -> float:
    cut = sum((w.start > 0) + (w.stop <= n) for w, n in zip(windows, sizes, strict=True))
    return cut * math.exp(log_tail)


class Study(ABC):
    """One plan: the layout at each look, and which zones end the study there."""

    log_tail = _LOG_TAIL

    def __init__(self, layouts: Sequence[Layout], stops: Sequence[Sequence[bool]]) -> None:
        self.layouts, self.stops = layouts, np.array(stops)

    @property
    def arms(self) -> Arms:
        return self.layouts[-1].arms

    @abstractmethod
    def weigh(self, batch: Batch) -> Weighed: ...

    @abstractmethod
    def weigh_common(self, truth: Common) -> Weighed: ...

    @abstractmethod
    def size(self) -> float:
        """The maximum of P(reject) over the common proportion."""


class FixedStudy(Study):
    def __init__(self, layout: Layout) -> None:
        super().__init__([layout], [[True] * len(ZONES)])
        self.layout = layout

    def _weigh(self, batch: Batch, log_tail: float) -> Weighed:
        windows = batch.windows(self.arms, log_tail)
        self.layout.check_reach(diagonals_of(*windows))
        mass = self.layout.mass(*windows, *batch.pmfs(windows, self.arms))
        return mass[..., None], omitted(windows, self.arms, log_tail)

    def weigh(self, batch: Batch) -> Weighed:
        mass, error = self._weigh(batch, self.log_tail)
        least = float(np.min(mass[0] + mass[-1]))
        cheap = self.arms.total * self.layout.test._limits.relative_cost <= _MOST_WIDENED
        if error and least < _SMALL_RATE and cheap:
            log_tail = math.log(least * 1e-11) if least > 1e-300 else _LOG_LEAST_TAIL
            return self._weigh(batch, log_tail)
        return mass, error

    def weigh_common(self, truth: Common) -> Weighed:
        n = self.arms.total
        totals = truth.count.window(n, self.log_tail)
        mass = self.layout.mass_by_total(totals) @ truth.count.pmf(totals, n).T
        return mass[..., None], omitted([totals], [n], self.log_tail)

    def size(self) -> float:
        coefficients = log_rejection_by_total(self.arms, self.layout.edges())
        return math.exp(bernstein.log_maximum(coefficients[None])[0])


class StudyRegions(Regions[TrueParameter]):
    """An array of studies of one test: `which` gives each place's index in `studies`."""

    def __init__(self, test: TwoArmTest, studies: Sequence[Study], which: Ints) -> None:
        self.test, self.studies, self.which = test, studies, which

    def _cells(self, truth: TrueParameter) -> Iterator[tuple[Study, Ints, Ints]]:
        """Each study, its flat places in the result, and the index of the truth at each."""
        rows = np.arange(math.prod(truth.shape)).reshape(truth.shape)
        which, rows = (v.ravel() for v in np.broadcast_arrays(self.which, rows))
        order = np.argsort(which, kind="stable")
        bounds = np.searchsorted(which[order], np.arange(len(self.studies) + 1))
        for study, start, stop in zip(self.studies, bounds[:-1], bounds[1:], strict=True):
            yield study, order[start:stop], rows[order[start:stop]]

    def _blank(self, truth: TrueParameter, dtype: type) -> tuple[NDArray[Any], NDArray[Any]]:
        """The masses by zone, and a flat view to fill them in."""
        looks = len(self.studies[0].layouts) if self.studies else 1
        shape = np.broadcast_shapes(self.which.shape, truth.shape)
        mass: NDArray[Any] = np.zeros((len(ZONES), *shape, looks), dtype=dtype)
        return mass, mass.reshape(len(ZONES), math.prod(shape), looks)

    def under(self, truth: TrueParameter) -> RegionProbabilities:
        (mass, flat), errors = self._blank(truth, float), [0.0]
        for study, places, rows in self._cells(truth):
            if isinstance(truth, Common):
                flat[:, places], error = study.weigh_common(truth)
                errors.append(error)
                continue
            assert isinstance(truth, Independent)
            for batch in truth.batches(rows, study.arms, study.log_tail):
                flat[:, places[batch.places]], error = study.weigh(batch)
                errors.append(error)
        return _by_region(mass, max(errors))

    def exactly_under(self, truth: TrueParameter) -> RegionProbabilities:
        (mass, flat), items = self._blank(truth, object), truth.items()
        for study, places, rows in self._cells(truth):
            flat[:, places] = rational.masses(study, [items[row] for row in rows])
        return _by_region(mass, 0.0)

    def size(self, *, exact: bool = False) -> NDArray[Any]:
        if self.test.null_range != (0, 0):
            allowed = (
                "one with H0: θ1 = θ2, since the maximum over a ROPE or a directional null cannot"
                " be certified (rates gives the false positive rate at any theta in it)"
            )
            raise ValueError(f"test must be {allowed}, got {self.test}")
        sizes = [
            rational.size(study) if exact else min(study.size(), 1.0) for study in self.studies
        ]
        return np.asarray(np.array(sizes, dtype=object if exact else float)[self.which])

    def split(self, look: int) -> Split:
        (study,) = self.studies
        stops = zip(ZONES, study.stops[look], strict=True)
        return TableSplit(
            study.layouts[look], [z if stop else Region.UNDECIDED for z, stop in stops]
        )

    def span(self, test: Any) -> tuple[ThresholdRange, ThresholdRange]:
        (study,) = self.studies
        looks = [each for each, stops in zip(study.layouts, study.stops, strict=True) if any(stops)]
        most = int(_MOST_SPANNED / max(test._limits.relative_cost, 1))
        if sum(layout.arms.total for layout in looks) > most:
            allowed = f"such that the sizes of both arms at all looks sum to at most {most:,}"
            sizes = [layout.arms.n1 for layout in looks]
            raise ValueError(checks.complaint("n", sizes, f"{allowed}, to vary {test}"))
        lower, upper = zip(*(layout.span(test) for layout in looks), strict=True)
        return reduce(ThresholdRange.__and__, lower), reduce(ThresholdRange.__and__, upper)


def _by_region(mass: NDArray[Any], error: float) -> RegionProbabilities:
    by_region = dict(zip(ZONES, mass, strict=True))
    by_region[Region.UNDECIDED] = mass[1] + mass[3]
    return TabulatedProbabilities(by_region, error)


def fixed_regions(test: TwoArmTest, n: Ints) -> StudyRegions:
    sizes, which = np.unique(n, return_inverse=True)
    count, summed = 10 * test._limits.every, test._limits.summed_n
    if sizes.size > count or sizes.sum() > summed:
        allowed = f"at most {count:,} different sizes, with a sum up to {summed:,}, for {test}"
        raise ValueError(checks.complaint("n", n, allowed))
    studies = [FixedStudy(Layout(test, size)) for size in sizes.tolist()]
    return StudyRegions(test, studies, which.reshape(n.shape))
