"""A rule on counts, bound to a schedule of looks."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactroc.binomial.engine.binding import runs_by_look
from exactroc.binomial.engine.lattice import LONG_GAP, PathCounts, PathShares
from exactroc.binomial.engine.regions import ExactProbabilities, ranges_of_runs
from exactroc.binomial.engine.split import CountSplit, Run
from exactroc.binomial.engine.truth import CountTruth
from exactroc.core import checks, limits
from exactroc.core.decision import REJECTION, Decision, Region
from exactroc.core.looks import Looks
from exactroc.core.pictures import StoppingBands
from exactroc.core.probabilities import RegionProbabilities
from exactroc.core.protocols import Regions, ThresholdRange
from exactroc.core.rule import Rule
from exactroc.core.split import Split
from exactroc.core.statistic import TestStatistic
from exactroc.engine.looks import Survivors, ending_regions, follow, rules_by_look
from exactroc.numerics.arrays import Floats, Ints, log, log_sum


class Stops(NamedTuple):
    """The points of one region at which paths end, in order of look."""

    look: Ints
    y: Ints
    values: NDArray[Any]


def check_lattice(ns: Ints, widths: Any) -> None:
    """Refuse a schedule whose lattice, of these widths after each look, is too large."""
    gaps = np.diff(ns).astype(float)
    # A long gap is one convolution, whose multiply-adds are ten times as quick.
    reach = np.minimum(widths, 40 * np.sqrt(ns[:-1]))
    jump = (widths + np.minimum(gaps, 40 * np.sqrt(gaps))) * np.minimum(reach, gaps) / 10
    work = np.where(gaps < LONG_GAP, gaps * (widths + 3000), jump + 1e6).sum()
    if ns[-1] > limits.MAX_ENUMERATED_N or work > limits.MAX_LATTICE_POINTS:
        raise ValueError(
            f"n must be a schedule that ends by {limits.MAX_ENUMERATED_N:,} and has at most "
            f"{limits.MAX_LATTICE_POINTS:.0e} lattice points on which the study goes on, "
            f"got {len(ns):,} looks up to {ns[-1]:,} with {work:.0e}"
        )


class _Stretch(NamedTuple):
    """Neighbouring points at which paths end."""

    region: Region
    look: int
    first: int
    values: NDArray[Any]


@dataclass
class _SurvivingPaths(Survivors[_Stretch]):
    paths: PathShares
    ns: tuple[int, ...]
    runs: list[list[Run]]

    def advance(self, look: int) -> bool:
        self.paths.advance(self.ns[look])
        return len(self.paths.values) > 0

    def stop(self, look: int, regions: frozenset[Region]) -> Iterator[_Stretch]:
        paths = self.paths
        for first, stop, region in self.runs[look]:
            if stop > paths.first and first < paths.stop and region in regions:
                y, values = paths.remove(first, stop)
                # A band in the middle is empty but for its rims.
                if len(values) > 2 and len(kept := values.nonzero()[0]) <= 4:
                    for k in kept.tolist():
                        yield _Stretch(region, look, y + k, values[k : k + 1].copy())
                else:
                    yield _Stretch(region, look, y, values)


class SequentialRegions(Regions[CountTruth]):
    def __init__(self, rule: Rule, looks: Looks) -> None:
        self.looks, self.ns = looks, np.array(looks.ns)
        check_lattice(self.ns, 0)
        # The rule's own regions, whether or not the study stops in them.
        self.runs = runs_by_look(rules_by_look(rule, looks), self.ns)

    @cached_property
    def _ending_regions(self) -> list[frozenset[Region]]:
        return ending_regions(self.looks)

    def binding_runs(self, look: int) -> list[Run]:
        """Before the last look, an outcome that does not stop the study is undecided."""
        ends = self._ending_regions[look]
        return [(a, b, r if r in ends else Region.UNDECIDED) for a, b, r in self.runs[look]]

    def _widths(self) -> Ints:
        """How many outcomes lie between the outermost ones on which the study goes on."""
        ends = self._ending_regions[0]
        going = ([run for run in runs if run[2] not in ends] for runs in self.runs[:-1])
        return np.array([runs[-1][1] - runs[0][0] if runs else 0 for runs in going])

    def _walk(self, kind: type[PathShares]) -> dict[Region, Stops]:
        if self.ns[-1] > 10**5:
            check_lattice(self.ns, self._widths())
        ns = self.looks.ns
        found = list(follow(_SurvivingPaths(kind(ns[0], ns[-1]), ns, self.runs), self.looks))
        return {r: _gathered([each[1:] for each in found if each.region is r]) for r in Region}

    @cached_property
    def stops(self) -> dict[Region, Stops]:
        return self._walk(PathShares)

    def under(self, truth: CountTruth) -> RegionProbabilities:
        checks.broadcast(theta=(*truth.shape, 1), looks=self.ns.shape)
        return _SequentialProbabilities(self.stops, self.ns, truth)

    def exactly_under(self, truth: CountTruth) -> RegionProbabilities:
        last = checks.integer(
            "the last n with exact=True", self.looks.ns[-1], 1, limits.MAX_EXACT_LOOK
        )
        truths = truth.exact_array()
        masses = {r: np.full((*truth.shape, len(self.ns)), Fraction(0)) for r in Region}
        for exact in truths.flat:
            exact.check_size(last)
        for region, stops in self._walk(PathCounts).items():
            for look in np.unique(stops.look).tolist():
                here, n = stops.look == look, self.looks.ns[look]
                paths = [
                    (k, y, n)
                    for k, y in zip(stops.values[here], stops.y[here].tolist(), strict=True)
                ]
                for index, exact in np.ndenumerate(truths):
                    masses[region][(*index, look)] = exact.of_paths(paths)
        return ExactProbabilities(masses)

    def split(self, look: int) -> Split:
        return CountSplit(self.looks.ns[look], tuple(self.binding_runs(look)))

    def threshold_ranges(self, statistic: TestStatistic) -> tuple[ThresholdRange, ThresholdRange]:
        # Rejection wins an overlap, so it matters also at looks that stop only to accept.
        among = slice(None) if self._ending_regions[0] else slice(-1, None)
        return ranges_of_runs(statistic, self.ns[among], self.runs[among])

    def picture(self) -> StoppingBands:
        bands: dict[str, list[tuple[int, float, float]]] = {d.name.lower(): [] for d in Decision}
        drawn = np.unique(np.linspace(0, len(self.ns) - 1, 400).round().astype(int))
        for n, runs in ((self.looks.ns[look], self.binding_runs(look)) for look in drawn):
            for first, stop, region in runs:
                low, high = max(first - 0.5, 0) / n, min(stop - 0.5, n) / n
                bands[region.decision.name.lower()].append((n, low, high))
        return StoppingBands(self.ns[drawn].tolist(), bands, "Share of successes, y / n")


def _gathered(found: list[tuple[int, int, NDArray[Any]]]) -> Stops:
    if not found:
        return Stops(np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64), np.zeros(0))
    looks, firsts, values = zip(*found, strict=True)
    lengths = np.fromiter(map(len, values), dtype=np.int64)
    y = np.arange(lengths.sum()) + np.repeat(firsts - (np.cumsum(lengths) - lengths), lengths)
    shares = np.concatenate(values)
    some = shares != 0
    return Stops(np.repeat(looks, lengths)[some], y[some], shares[some])


@dataclass(frozen=True)
class _SequentialProbabilities(RegionProbabilities):
    stops: dict[Region, Stops]
    ns: Ints
    truth: CountTruth

    def _log_terms(self, region: Region) -> Any:
        """log(share × probability) of the region's points, in batches that fit the cache."""
        look, y, share = self.stops[region]
        step = max(2**15 // max(math.prod(self.truth.shape), 1), 16)
        for here in (slice(i, i + step) for i in range(0, len(y), step)):
            yield look[here], self.truth.log_pmf(y[here], self.ns[look[here]]) + log(share[here])

    @cached_property
    def _known(self) -> dict[Region, Floats]:
        return {}

    def of(self, region: Region) -> Floats:
        if region not in self._known:
            mass = np.zeros((*self.truth.shape, len(self.ns)))
            for look, terms in self._log_terms(region):
                starts = np.flatnonzero(np.diff(look, prepend=-1))
                mass[..., look[starts]] += np.add.reduceat(np.exp(terms), starts, axis=-1)
            self._known[region] = mass
        return self._known[region]

    def log_reject(self) -> Floats:
        sums = [log_sum(terms) for region in REJECTION for _, terms in self._log_terms(region)]
        return np.asarray(log_sum(np.array([np.full(self.truth.shape, -np.inf), *sums]), axis=0))
