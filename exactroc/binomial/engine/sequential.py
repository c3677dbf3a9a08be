"""A test on counts, bound to a schedule of looks."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactroc.binomial.engine.lattice import LONG_GAP, PathCounts, Survivors
from exactroc.binomial.engine.regions import CountRegions, ExactMass, FixedRegions, rejection
from exactroc.binomial.engine.split import CountSplit, Run
from exactroc.binomial.engine.truth import CountTruth, PointTruth
from exactroc.core import checks
from exactroc.core.decision import REJECTION, Region
from exactroc.core.looks import Looks
from exactroc.core.protocols import RegionProbabilities, Split, ThresholdRange
from exactroc.numerics.arrays import Floats, Ints, log, log_sum
from exactroc.numerics.decimals import Proportion
from exactroc.plot import charts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_EXACT_N = 2000
# Lattice points to update: about a minute's work.
_MOST_WORK = 4e10
_SIZE_TOLERANCE = 1e-10
_MOST_SIZE_THETAS = 5000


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
    if ns[-1] > checks.MAX_ENUMERATED_N or work > _MOST_WORK:
        raise ValueError(
            f"n must be a schedule that ends by {checks.MAX_ENUMERATED_N:,} and has at most "
            f"{_MOST_WORK:.0e} lattice points on which the study goes on, got {len(ns):,} looks "
            f"up to {ns[-1]:,} with {work:.0e}"
        )


@dataclass(eq=False)
class SequentialRegions(CountRegions):
    test: Any
    looks: Looks

    def __post_init__(self) -> None:
        self.ns = np.array(self.looks.ns)
        check_lattice(self.ns, 0)
        self.fixed: FixedRegions = self.test._regions(self.ns)
        # Before the last look, an outcome that does not stop the study is undecided.
        early = {r: r if self.looks.stops_in(r) else Region.UNDECIDED for r in Region}
        self.runs: list[list[Run]] = list(self.fixed.runs())
        if any(region is not shown for region, shown in early.items()):
            self.runs[:-1] = [[(a, b, early[r]) for a, b, r in runs] for runs in self.runs[:-1]]

    def _walk(self, survivors: type[Survivors]) -> dict[Region, Stops]:
        last, undecided = len(self.runs) - 1, Region.UNDECIDED
        if self.ns[-1] > 10**5:
            going = [[run for run in runs if run[2] is undecided] for runs in self.runs[:-1]]
            check_lattice(self.ns, np.array([g[-1][1] - g[0][0] if g else 0 for g in going]))
        alive = survivors(self.looks.ns[0], self.looks.ns[-1])
        found: list[tuple[Region, int, int, NDArray[Any]]] = []
        for look, (n, runs) in enumerate(zip(self.looks.ns, self.runs, strict=True)):
            alive.advance(n)
            for first, stop, region in runs:
                ends = region is not undecided or look == last
                if ends and stop > alive.first and first < alive.stop:
                    y, values = alive.remove(first, stop)
                    if len(values) > 2:  # a band in the middle is empty but for its rims
                        (kept,) = values.nonzero()
                        found += _stretches(region, look, y, values, kept)
                    else:
                        found.append((region, look, y, values))
        return {region: _gathered([f[1:] for f in found if f[0] is region]) for region in Region}

    @cached_property
    def stops(self) -> dict[Region, Stops]:
        return self._walk(Survivors)

    def under(self, truth: CountTruth) -> RegionProbabilities:
        checks.broadcast(theta=(*truth.shape, 1), looks=self.ns.shape)
        return _SequentialMass(self.stops, self.ns, truth)

    def exactly_under(self, truth: CountTruth) -> RegionProbabilities:
        last = checks.integer("the last n with exact=True", self.looks.ns[-1], 1, MOST_EXACT_N)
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
        return ExactMass(masses)

    def size(self, *, exact: bool = False) -> NDArray[Any]:
        if len(self.null_ends) == 1:
            return super().size(exact=exact)
        if exact:
            raise ValueError("the size of a sequential test of an interval is not rational")
        return np.array(self._largest_rate(float(super().size())))

    def _largest_rate(self, best: float) -> float:
        """The maximum over an interval null, which early stops may put anywhere inside it.

        In the logit, the rate's second derivative is at least −nθ(1 − θ) times the rate. That
        bounds it between any two points, so halve the stretches that could still beat the best.
        """
        n = self.looks.ns[-1]
        # Within ε of 0 or 1 the rate differs from its end value by at most nε.
        limit = min(-math.log(max(best, 1e-280) * _SIZE_TOLERANCE / n), 700)
        ends = [
            Proportion.of_decimals(np.array(float(end))).logit for end in sorted(self.null_ends)
        ]
        x = np.clip(ends, -limit, limit)
        rate = self._reject_at(x)
        while len(x) <= _MOST_SIZE_THETAS:
            best = max(best, float(rate.max()))
            nearest = Proportion.of_logit(np.clip(0, x[:-1], x[1:]))
            slack = 1 - np.diff(x) ** 2 / 8 * n * nearest.p * nearest.q
            ceiling = max(best * (1 + _SIZE_TOLERANCE), 1e-300)
            open_ = np.flatnonzero(np.maximum(rate[:-1], rate[1:]) > ceiling * slack)
            if ceiling >= 1 or not open_.size:
                return min(best, 1.0)
            middle = (x[open_] + x[open_ + 1]) / 2
            x, rate = (
                np.insert(x, open_ + 1, middle),
                np.insert(rate, open_ + 1, self._reject_at(middle)),
            )
        raise ValueError(f"the size of {self.test} under {self.looks} cannot be certified")

    def _reject_at(self, logit: Floats) -> Floats:
        theta = Proportion.of_logit(logit)
        return rejection(self.under(PointTruth(theta, theta.p)))

    def split(self, look: int) -> Split:
        return CountSplit(self.test, self.looks.ns[look], tuple(self.runs[look]))

    def span(self, test: Any) -> tuple[ThresholdRange, ThresholdRange]:
        # Rejection wins an overlap, so it matters also at looks that stop only to accept.
        return self.fixed.span(test, slice(None) if self.looks.stop_on else slice(-1, None))

    def draw(self, ax: Axes) -> None:
        bands: dict[str, list[tuple[int, float, float]]] = {
            "reject": [],
            "undecided": [],
            "accept": [],
        }
        drawn = np.unique(np.linspace(0, len(self.ns) - 1, 400).round().astype(int))
        for n, runs in ((self.looks.ns[look], self.runs[look]) for look in drawn):
            for first, stop, region in runs:
                low, high = max(first - 0.5, 0) / n, min(stop - 0.5, n) / n
                bands[region.decision.name.lower()].append((n, low, high))
        charts.stopping_bands(ax, self.ns[drawn].tolist(), bands, "Share of successes, y / n")


def _stretches(
    region: Region, look: int, y: int, values: NDArray[Any], kept: Ints
) -> list[tuple[Region, int, int, NDArray[Any]]]:
    if len(kept) > 4:
        return [(region, look, y, values)]
    return [(region, look, y + k, values[k : k + 1].copy()) for k in kept.tolist()]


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
class _SequentialMass(RegionProbabilities):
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
