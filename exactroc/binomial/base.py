"""What all tests on one count share."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from exactroc.binomial.engine.edges import EdgeRegions
from exactroc.binomial.engine.statistic import Boundary, Evidence, locate, reached
from exactroc.binomial.model import COUNTS, CountModel
from exactroc.core import checks
from exactroc.core.decision import decisions_from
from exactroc.core.families import Tunable
from exactroc.core.protocols import SampleSizeLimits, Test
from exactroc.numerics.arrays import Bools, Floats, Ints, Values, exp

if TYPE_CHECKING:
    from exactroc.binomial.engine.regions import FixedRegions


def checked_counts(y: Any, n: Any) -> tuple[Ints, Ints]:
    """y successes in n trials, broadcast to one shape."""
    successes, trials = checks.integers("y", y, 0), checks.integers("n", n)
    checks.broadcast(y=successes.shape, n=trials.shape)
    successes, trials = np.broadcast_arrays(successes, trials)
    if (over := successes > trials).any():
        allowed = f"a whole number from 0 to n = {trials[over][0]}"
        raise ValueError(checks.complaint("y", successes[over][0], allowed))
    return successes, trials


class CountTest(Test):
    """A test on y successes in n trials."""

    @property
    def _reach(self) -> SampleSizeLimits:
        return SampleSizeLimits(least=1, every=4 * 10**6, quick=checks.MAX_N, most=checks.MAX_N)

    @property
    def model(self) -> CountModel:
        return COUNTS

    @abstractmethod
    def _judge(self, y: Ints, n: Ints) -> tuple[Bools, Bools]:
        """Whether each outcome rejects, and whether it accepts, for checked flat arrays."""

    @abstractmethod
    def _regions(self, n: Ints) -> FixedRegions: ...

    def _evidence_column(self, y: Ints, n: Ints) -> Values:
        return [None] * len(y)

    def decide(self, y: Any, n: Any) -> Values:
        """The `Decision` on y successes in n trials; an integer array where they broadcast."""
        y, n = checked_counts(y, n)
        # Simulations repeat few outcomes many times.
        outcomes, where = np.unique(n << 32 | y, return_inverse=True)
        reject, accept = self._judge(outcomes & 0xFFFFFFFF, outcomes >> 32)
        where = where.reshape(y.shape)
        return decisions_from(reject[where], accept[where])

    def rejects(self, y: Any, n: Any) -> Values:
        """Whether y successes in n trials reject H0."""
        return super().rejects(y, n)


class EvidenceTest(CountTest, Tunable):
    """A test made of evidence in each tail, and of bars for that evidence to clear."""

    @property
    @abstractmethod
    def _tails(self) -> tuple[Evidence | None, Evidence | None]:
        """The evidence of the lower tail, to be read at n − y, and of the upper."""

    @property
    @abstractmethod
    def _reject_boundaries(self) -> tuple[Boundary, Boundary]:
        """Outcomes below the first reject, and so do those from the second on."""

    @cached_property
    def _accept_boundaries(self) -> tuple[Boundary, Boundary]:
        """Outcomes from the first up to the second accept: by default, all that do not reject."""
        return self._reject_boundaries

    def _judge(self, y: Ints, n: Ints) -> tuple[Bools, Bools]:
        boundaries = self._reject_boundaries + self._accept_boundaries
        past_lower, in_upper, in_accept, past_accept = reached(boundaries, y, n)
        return ~past_lower | in_upper, in_accept & ~past_accept

    def _reject_edges(self, n: Ints) -> Ints:
        return locate(self._reject_boundaries, n)

    def _accept_edges(self, n: Ints) -> Ints:
        return locate(self._accept_boundaries, n)

    def _regions(self, n: Ints) -> FixedRegions:
        return EdgeRegions(self, n)

    def _strength(self, y: Ints, n: Ints) -> Floats:
        """The stronger of the two tails' evidence."""
        strength = np.full(y.shape, -np.inf)
        whole_range = y.size > 64 and n.min() == n.max() < 2 * y.size
        for evidence, k in zip(self._tails, (n - y, y), strict=True):
            if evidence and whole_range:
                size = n.ravel()[:1]
                first = int(evidence.informative_from(size)[0])
                table = np.r_[
                    np.full(first, -np.inf), evidence.estimate_from(first, int(size[0]))[0]
                ]
                strength = np.maximum(strength, table[k])
            elif evidence:
                strength = np.maximum(strength, evidence.strength(k, n))
        return strength

    def _evidence_column(self, y: Ints, n: Ints) -> Values:
        return exp(self.log_thresholds(self._strength(y, n)))
