"""One sample size's regions, as sets of counts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import chain
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactroc.binomial.engine.truth import checked_truth
from exactroc.core import checks, limits
from exactroc.core.decision import REJECTION, Region
from exactroc.core.pictures import DecidedDistribution
from exactroc.core.split import OutcomeLine, OutcomeSet, Split
from exactroc.engine import zones
from exactroc.numerics.arrays import Ints
from exactroc.numerics.decimals import Number

# The outcomes first..stop − 1, and their region.
Run: TypeAlias = tuple[int, int, Region]

_MOST_DRAWN = 2000


def zones_of_runs(runs: Sequence[Run]) -> Ints:
    """The zone of every outcome."""
    lengths = [stop - first for first, stop, _ in runs]
    return np.repeat([zones.REGIONS.index(region) for _, _, region in runs], lengths)


class Counts(OutcomeSet, Set[int]):
    """A set of counts, held as ranges. It iterates in order and compares with any set."""

    def __init__(self, stretches: Iterable[tuple[int, int]]) -> None:
        self.ranges: list[range] = []
        for first, stop in stretches:
            if self.ranges and self.ranges[-1].stop == first:
                first = self.ranges.pop().start
            self.ranges.append(range(first, stop))

    @classmethod
    def _from_iterable(cls, outcomes: Iterable[Any]) -> frozenset[Any]:
        return frozenset(outcomes)

    def __contains__(self, outcome: object) -> bool:
        if not isinstance(outcome, Real) or not float(outcome).is_integer():
            return False
        return any(int(float(outcome)) in stretch for stretch in self.ranges)

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(self.ranges)

    def __len__(self) -> int:
        return sum(map(len, self.ranges))

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        """Without this, numpy takes a set for one object, and `np.isin` finds nothing in it."""
        checks.integer("the number of outcomes", len(self), 0, limits.MAX_CELLS)
        return np.fromiter(self, dtype=dtype or np.int64, count=len(self))

    def __eq__(self, other: object) -> bool:
        return self.ranges == other.ranges if isinstance(other, Counts) else super().__eq__(other)

    @property
    def extent(self) -> float:
        return len(self)

    def __repr__(self) -> str:
        words = [f"{r[0]}..{r[-1]}" if len(r) > 1 else str(r[0]) for r in self.ranges[:12]]
        return ", ".join(words + ["..."] * (len(self.ranges) > 12)) or "none"


@dataclass(frozen=True)
class CountSplit(Split):
    n: int
    runs: tuple[Run, ...]

    def outcomes(self, *regions: Region) -> Counts:
        return Counts((first, stop) for first, stop, region in self.runs if region in regions)

    def edges(self) -> dict[str, Any]:
        lower, accept, upper = (
            self.outcomes(region).ranges
            for region in (Region.REJECT_LOWER, Region.ACCEPT, Region.REJECT_UPPER)
        )
        return {
            "lower_max": lower[-1][-1] if lower else None,
            "accept_min": accept[0][0] if accept else None,
            "accept_max": accept[-1][-1] if accept else None,
            "upper_min": upper[0][0] if upper else None,
        }

    def line(self, theta: Any) -> OutcomeLine:
        runs = [(first, stop - 1, region.decision) for first, stop, region in self.runs]
        return OutcomeLine("y", list(runs))

    def disagreement(self, other: CountSplit) -> Counts:
        mine, theirs = (
            {end for r in split.outcomes(*REJECTION).ranges for end in (r.start, r.stop)}
            for split in (self, other)
        )
        flips = sorted(mine ^ theirs)
        return Counts(zip(flips[::2], flips[1::2], strict=True))

    def decisions_at(self, y: Ints) -> Ints:
        codes = np.array([int(region.decision) for _, _, region in self.runs])
        return np.asarray(codes[np.searchsorted([run[1] for run in self.runs], y, side="right")])

    def every_outcome(self) -> dict[str, Ints]:
        if self.n > limits.MAX_ENUMERATED_N:
            allowed = f"at most {limits.MAX_ENUMERATED_N:,} for an array over every y"
            raise ValueError(checks.complaint("n", self.n, allowed))
        return {"y": np.arange(self.n + 1)}

    def decisions(self) -> NDArray[Any]:
        return self.decisions_at(self.every_outcome()["y"])

    def picture(self, null: Number | None) -> DecidedDistribution:
        null, n = 0.5 if null is None else float(null), self.n
        first, last = 0, n
        if n > 100:  # zoom in on the edges and on the null's bulk
            marks = [n * null, *(run[0] for run in self.runs[1:])]
            margin = 4 * np.sqrt(n * null * (1 - null)) + 4
            first, last = max(0, int(min(marks) - margin)), min(n, int(max(marks) + margin))
        y = np.unique(np.linspace(first, last, _MOST_DRAWN).round().astype(np.int64))
        height = np.exp(checked_truth(null).log_pmf(y, n))
        labels = f"Successes y of n = {n:,}", f"P(y | θ = {null:.4g})"
        return DecidedDistribution(y, height, self.decisions_at(y), *labels)
