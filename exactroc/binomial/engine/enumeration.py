"""The plain sums of `exactroc.engine.enumeration`, over y = 0..n."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from exactroc.binomial.engine.regions import FixedRegions
from exactroc.binomial.engine.split import Run, zones_of_runs
from exactroc.binomial.engine.truth import CountTruth, PointTruth
from exactroc.core import checks, limits
from exactroc.core.decision import Decision, Region
from exactroc.core.probabilities import RegionProbabilities
from exactroc.core.progress import tracked
from exactroc.core.rule import Rule
from exactroc.engine import zones
from exactroc.engine.enumeration import sum_by_zone, zone_of_each
from exactroc.numerics.arrays import Floats, Ints, log_sum
from exactroc.numerics.decimals import as_decimal_fraction


def enumerate_runs(rule: Rule, n: int) -> list[Run]:
    """Ask the rule about every y, and give the stretches on which its answer is the same."""
    y, null = np.arange(n + 1), as_decimal_fraction(0.5 if rule.null is None else rule.null)
    zone = zone_of_each(rule, y, n, above_null=y > int(n * null))
    firsts = np.flatnonzero(np.diff(zone, prepend=-1)).tolist()
    stops = [*firsts[1:], n + 1]
    return [(a, b, zones.REGIONS[zone[a]]) for a, b in zip(firsts, stops, strict=True)]


def check_outcomes(rules: Sequence[Rule], sizes: Ints) -> None:
    """Refuse to enumerate too much."""
    checks.integers("n", sizes, 1, limits.MAX_ENUMERATED_N)
    scalar = any(rule.one_at_a_time for rule in set(rules))
    most = limits.MAX_ENUMERATED_OUTCOMES if scalar else limits.MAX_VECTORIZED_OUTCOMES
    if sizes.sum() > most:
        allowed = f"sizes that add up to at most {most:,}, as the rule is asked about each y"
        allowed += " (a function with vectorized=True goes further)" * scalar
        raise ValueError(checks.complaint("n", sizes.tolist(), allowed))


class EnumeratedRegions(FixedRegions):
    """The regions of a rule of which nothing is known but its decisions."""

    def __init__(self, rule: Rule, n: Ints) -> None:
        self.n, sizes = n, np.unique(n)
        check_outcomes([rule], sizes)
        self.runs_by_n = {
            size: enumerate_runs(rule.at(size), size)
            for size in tracked(sizes.tolist(), "Enumerating the outcomes")
        }

    def runs(self) -> Iterator[list[Run]]:
        return (self.runs_by_n[n] for n in self.n.ravel().tolist())

    def zones(self, n: int) -> Ints:
        return zones_of_runs(self.runs_by_n[n])

    def under(self, truth: CountTruth) -> RegionProbabilities:
        return _EnumeratedProbabilities(self, truth)


@dataclass(frozen=True)
class _EnumeratedProbabilities(RegionProbabilities):
    regions: EnumeratedRegions
    truth: CountTruth

    def _each_n(self, total: Callable[[int, CountTruth], Any], count: int) -> Floats:
        """`count` sums for each n, on just the thetas that it is paired with."""
        n, truth = self.regions.n, self.truth
        sizes = np.broadcast_to(n, np.broadcast_shapes(n.shape, truth.shape))
        result = np.empty((count, *sizes.shape))
        for size in self.regions.runs_by_n:
            here = sizes == size
            batches = truth.batches(here, size) if isinstance(truth, PointTruth) else [truth]
            if sums := [np.reshape(total(size, batch), (count, -1)) for batch in batches]:
                result[:, here] = np.hstack(sums)
        return result

    @cached_property
    def _by_region(self) -> dict[Region, Floats]:
        def total(n: int, truth: CountTruth) -> Floats:
            return sum_by_zone(self.regions.zones(n), truth.pmf(n))

        return zones.by_region(self._each_n(total, zones.COUNT)[..., None])

    def of(self, region: Region) -> Floats:
        return self._by_region[region]

    def log_reject(self) -> Floats:
        def total(n: int, truth: CountTruth) -> Any:
            rejected = zones.DECISIONS[self.regions.zones(n)] == Decision.REJECT
            return log_sum(truth.log_pmf(np.flatnonzero(rejected), n))

        return np.asarray(self._each_n(total, 1)[0])
