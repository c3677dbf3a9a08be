"""The stand-in for enumeration where the outcome is continuous.

A user's function is asked on a dense grid of t, and each change of decision between two neighbours
is narrowed down by bisection. So it finds every interval that is wider than the grid's step:
0.01 near t = 0, 0.01·√(1 + t²/16) up to |t| = 1,000, and 5% of |t| from there to 1e12.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from exactroc.core import checks, limits
from exactroc.core.decision import Region
from exactroc.core.progress import tracked
from exactroc.core.protocols import ThresholdRange
from exactroc.core.rule import Rule
from exactroc.core.statistic import TestStatistic
from exactroc.engine import zones
from exactroc.engine.enumeration import threshold_range, zone_of_each
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.ttest.design import Design, Sizes
from exactroc.ttest.engine.intervals import Intervals
from exactroc.ttest.engine.statistic import StatisticOfT
from exactroc.ttest.engine.truth import Effect

_STEP = 0.01
# The grid is asked ring by ring. A formula such as exp(t²/2) overflows in an outer ring, which does
# no harm unless t gets there.
_RINGS = (8, 16, 32, 64, 128, 256, 1e3, 1e6, 1e12)
_NEGLIGIBLE = 1e-12
_EDGE_WIDTH = 1e-14  # relative to 1 + |t|


@cache
def _rings() -> list[Floats]:
    # Half a step off 0, where a function may well be undefined.
    near = 4 * np.sinh(np.arange(_STEP / 2, 4 * np.arcsinh(250), _STEP) / 4)
    t = np.r_[near, np.geomspace(1e3, 1e12, 430)]
    rings = np.split(t, np.searchsorted(t, _RINGS[:-1]))
    return [np.r_[-ring[::-1], ring] for ring in rings]


def probing_step(t: Floats) -> Floats:
    """The grid's step near each t."""
    return np.where(np.abs(t) < 1e3, _STEP * np.hypot(1, t / 4), np.abs(t) / 20)


class Probed(NamedTuple):
    """A function on the grid, as far out as it works, and the error that it raised beyond."""

    t: Floats
    values: Values
    failure: Exception | None

    def check_known(self, truth: Effect, sizes: Sizes) -> None:
        if self.failure is not None:
            count = int(np.prod(truth.shape))
            beyond = np.tile([-np.inf, self.t[0], self.t[-1], np.inf], (count, 1))
            chance = truth.log_mass(beyond, sizes[np.zeros(count, dtype=int)], np.arange(count))
            if np.any(chance > np.log(_NEGLIGIBLE)):
                raise self.failure


def probe(function: Callable[[Floats], Any]) -> Probed:
    inner, *outer = _rings()
    t, values, failure = [inner], [function(inner)], None
    for ring in outer:
        try:
            values.append(function(ring))
        except (ArithmeticError, ValueError) as error:
            failure = error
            break
        t.append(ring)
    order = np.argsort(grid := np.concatenate(t))
    return Probed(grid[order], np.concatenate(values)[order], failure)


def _check_sizes(count: int, one_at_a_time: bool) -> None:
    outcomes = limits.MAX_ENUMERATED_OUTCOMES if one_at_a_time else limits.MAX_VECTORIZED_OUTCOMES
    if count > (most := outcomes // sum(map(len, _rings()))):
        allowed = f"at most {most:,} different values for a user's function of t"
        allowed += " (with vectorized=True it goes further)" * one_at_a_time
        raise ValueError(checks.complaint("n", count, allowed))


class ProbedIntervals(Intervals):
    """The regions of a rule of which nothing is known but its decisions."""

    def __init__(self, rule: Rule, design: Design, ns: Ints) -> None:
        _check_sizes(len(ns), rule.one_at_a_time)
        self._rule, self._ns, self._sizes = rule, ns, design.sizes(ns)
        self._null_t = float(rule.null or 0) * self._sizes.root_n
        self._failures: dict[int, Probed] = {}
        first_zone, brackets = [], [np.zeros((0, 5))]
        for row in tracked(range(len(ns)), "Probing the rule"):
            t, zone, failure = probe(lambda t, row=row: self._zones(t, row))  # type: ignore[misc]
            if failure is not None:
                self._failures[row] = Probed(t[[0, -1]], None, failure)
            i = np.flatnonzero(zone[1:] != zone[:-1])
            brackets.append(np.column_stack([0 * i + row, t[i], t[i + 1], zone[i], zone[i + 1]]))
            first_zone.append(zone[0])
        rows, edges, zone_after = self._narrowed(np.vstack(brackets))
        self._starts = np.c_[np.full(len(ns), -np.inf), intervals.padded(rows, edges, len(ns))]
        self._zone = np.c_[first_zone, intervals.padded(rows, zone_after, len(ns), -1)]

    def _zones(self, t: Floats, rows: Values) -> Ints:
        n = np.broadcast_to(self._ns[rows], t.shape)
        return zone_of_each(self._rule, t, n, above_null=t > self._null_t[rows])

    def _narrowed(self, brackets: Floats) -> tuple[Ints, Floats, Floats]:
        """Each edge's row, its t, and the zone above it. A bracket may turn out to hold several."""
        while True:
            rows, low, high = brackets[:, 0].astype(int), brackets[:, 1], brackets[:, 2]
            if np.bincount(rows).max(initial=0) > limits.MAX_T_INTERVALS:
                raise ValueError(
                    f"a rule on t must have at most {limits.MAX_T_INTERVALS:,} intervals, got more"
                    f" at n = {self._ns[np.bincount(rows).argmax()]}"
                )
            wide = high - low > _EDGE_WIDTH * (1 + np.abs(low))
            if not wide.any():
                order = np.lexsort((low, rows))
                return rows[order], ((low + high) / 2)[order], brackets[order, 4]
            below, above = brackets[wide], brackets[wide]
            below[:, 2] = above[:, 1] = middle = (low + high)[wide] / 2
            below[:, 4] = above[:, 3] = self._zones(middle, rows[wide])
            halves = np.vstack([below, above])
            brackets = np.vstack([brackets[~wide], halves[halves[:, 3] != halves[:, 4]]])

    def of(self, region: Region) -> Floats:
        inside = self._zone == zones.REGIONS.index(region)
        flips = np.diff(inside, axis=1, prepend=False) & (self._starts < np.inf)
        return intervals.padded(np.nonzero(flips)[0], self._starts[flips], len(self._ns))

    def check_known(self, truth: Effect) -> None:
        for row, probed in self._failures.items():
            probed.check_known(truth, self._sizes[[row]])


def probed_range(statistic: TestStatistic, ns: Ints, rejection: Floats) -> ThresholdRange:
    """A user's statistic on both sides of the edges of a rejection region, and on the grid."""
    _check_sizes(len(ns), statistic.one_at_a_time)
    found = ThresholdRange()
    for n, ends in zip(ns.tolist(), rejection, strict=True):
        t, value, _ = probe(lambda t, n=n: statistic.value(t, n))  # type: ignore[misc]
        edges = ends[(ends > t[0]) & (ends < t[-1])]
        step = 100 * _EDGE_WIDTH * (1 + np.abs(edges))
        beside = np.r_[edges - step, edges + step]
        rejected = intervals.holds(ends[None], np.r_[t, beside][None])[0]
        zone = np.where(rejected, zones.REJECT_UPPER, zones.ACCEPT)
        found &= threshold_range(np.r_[value, statistic.value(beside, n)], zone)
    kept, rejected = found
    continuous = abs(rejected - kept) <= 1e-9 * max(1, abs(kept)) < np.inf
    return ThresholdRange(*[(kept + rejected) / 2] * 2) if continuous else found


@dataclass(frozen=True, eq=False)
class ProbedStatistic(StatisticOfT):
    """A user's statistic at one n, with the level sets that an ROC curve needs."""

    statistic: TestStatistic
    n: int
    probed: Probed
    symmetric = False
    relative_cost = 100

    def strength(self, t: Floats, sizes: Sizes) -> Floats:
        return self.statistic.value(np.clip(t, self.probed.t[0], self.probed.t[-1]), self.n)

    def grid(self, sizes: Sizes) -> Floats:
        """Every turn of the dense grid, and a few of its other points."""
        t, values, _ = self.probed
        slope = np.sign(np.diff(np.clip(values, -1e300, 1e300)))
        moving = np.flatnonzero(slope)
        turns = np.flatnonzero(np.diff(slope[moving]))
        before, after = moving[turns], moving[turns + 1]
        kept = np.r_[before, before + 1, after, after + 1, 0 : len(t) : 64, len(t) - 1]
        return np.asarray(t[np.unique(kept)][None])

    def __hash__(self) -> int:
        return id(self)

    def __eq__(self, other: object) -> bool:
        return self is other
