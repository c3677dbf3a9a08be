"""The definition: take the decision on every y = 0..n, and add up the probabilities.

`edges` reaches the same regions by search, and the tests hold it to this.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactroc.binomial.engine.regions import FixedRegions
from exactroc.binomial.engine.split import Run
from exactroc.binomial.engine.truth import CountTruth, PointTruth
from exactroc.core import checks
from exactroc.core.decision import REJECTION, Decision, Region
from exactroc.core.protocols import RegionProbabilities
from exactroc.numerics.arrays import Bools, Floats, log_sum
from exactroc.numerics.decimals import as_decimal_fraction

_MOST_OUTCOMES = 2 * checks.MAX_ENUMERATED_N


def enumerate_regions(test: Any, n: int) -> dict[Region, Bools]:
    """For each region, which of y = 0..n lie in it. Rejections split at n·null."""
    y = np.arange(n + 1)
    decision = test.decide(y, n)
    low = y <= int(n * as_decimal_fraction(test.default_null))
    return {
        Region.REJECT_LOWER: (decision == Decision.REJECT) & low,
        Region.REJECT_UPPER: (decision == Decision.REJECT) & ~low,
        Region.ACCEPT: decision == Decision.ACCEPT,
        Region.UNDECIDED: decision == Decision.UNDECIDED,
    }


def plain_sum(region: Bools, n: int, truth: CountTruth) -> Floats:
    """Σ P(Y = y) over the region."""
    return np.asarray(truth.pmf(n)[..., region].sum(axis=-1))


class EnumeratedRegions(FixedRegions):
    """The regions of a test of which nothing is known but its decisions."""

    def __init__(self, test: Any, n: Any) -> None:
        super().__init__(test, checks.integers("n", n, 1, checks.MAX_ENUMERATED_N))
        sizes = np.unique(self.n)
        if sizes.sum() > _MOST_OUTCOMES:
            allowed = (
                f"sizes that add up to at most {_MOST_OUTCOMES:,}, as the rule is asked each y"
            )
            raise ValueError(checks.complaint("n", n, allowed))
        self.masks = {size: enumerate_regions(test, size) for size in sizes.tolist()}

    def runs(self) -> Iterator[list[Run]]:
        regions = list(Region)
        for n in self.n.ravel().tolist():
            label = np.argmax([self.masks[n][region] for region in regions], axis=0)
            firsts = np.flatnonzero(np.diff(label, prepend=-1)).tolist()
            stops = [*firsts[1:], n + 1]
            yield [(a, b, regions[label[a]]) for a, b in zip(firsts, stops, strict=True)]

    def under(self, truth: CountTruth) -> RegionProbabilities:
        return _EnumeratedMass(self, truth)


@dataclass(frozen=True)
class _EnumeratedMass(RegionProbabilities):
    regions: EnumeratedRegions
    truth: CountTruth

    def _each_n(self, total: Any) -> Floats:
        """total(n, truth) for each n, on just the thetas that it is paired with."""
        n, truth = self.regions.n, self.truth
        sizes = np.broadcast_to(n, np.broadcast_shapes(n.shape, truth.shape))
        result = np.empty(sizes.shape)
        for size in self.regions.masks:
            here = sizes == size
            if isinstance(truth, PointTruth):
                batches = truth.batches(here, size)
                result[here] = np.concatenate([[], *(total(size, batch) for batch in batches)])
            else:
                result[here] = total(size, truth)
        return result

    def of(self, region: Region) -> Floats:
        masks = self.regions.masks
        return self._each_n(lambda n, truth: plain_sum(masks[n][region], n, truth))[..., None]

    def log_reject(self) -> Floats:
        def total(n: int, truth: CountTruth) -> Any:
            lower, upper = (self.regions.masks[n][region] for region in REJECTION)
            return log_sum(truth.log_pmf(np.flatnonzero(lower | upper), n))

        return self._each_n(total)
