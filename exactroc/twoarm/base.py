"""What all tests on two arms share."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactroc.core import checks
from exactroc.core.decision import decisions_from
from exactroc.core.families import Tunable
from exactroc.numerics.arrays import Floats, Ints, Values, exp
from exactroc.numerics.decimals import Number, as_decimal_fraction
from exactroc.twoarm.engine.edges import DECISIONS, Rule
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.statistic import Evidence
from exactroc.twoarm.model import TwoArms


class Limits(NamedTuple):
    """How far a test goes in seconds."""

    arm: int = 10**7  # the largest arm
    every: int = 1200  # `sample_size` tries every n up to this mean size of an arm
    diagonals: int = 500_001  # the most that one search may follow
    tables: int = 4 * 10**6  # the most that may be scored one by one
    summed_n: int = 10**10  # over the different sizes, or the looks, of one call
    relative_cost: float = 1  # the cost of finding edges, against Fisher's test


class TwoArmTest(Tunable):
    """A test on (y1, y2) successes in n and ceil(ratio·n) trials."""

    namespace = "twoarm."
    ratio: Number

    def _check_ratio(self) -> None:
        checks.store(self, ratio=checks.size_ratio(self.ratio, 1e-6, 1e6))
        if self.ratio > self._limits.arm:
            raise ValueError(checks.complaint("ratio", self.ratio, f"at most {self._limits.arm:,}"))

    @property
    def model(self) -> TwoArms:
        return TwoArms(as_decimal_fraction(self.ratio))

    @property
    def default_null(self) -> Number | None:
        """A difference of 0, where H0 holds it. The common proportion comes from the truth."""
        low, high = self.null_range or (0, 0)
        return 0 if low <= 0 <= high else None

    @property
    def _limits(self) -> Limits:
        return Limits()

    @property
    def _largest_n(self) -> int:
        return math.floor(self._limits.arm / max(as_decimal_fraction(self.ratio), Fraction(1)))

    @abstractmethod
    def _evidence(self, arms: Arms) -> Evidence: ...

    @abstractmethod
    def _rule(self, arms: Arms) -> Rule: ...

    def _arms(self, n: int) -> Arms:
        if n > self._largest_n:
            raise ValueError(checks.complaint("n", n, f"at most {self._largest_n:,} for {self}"))
        return Arms(n, self.model.second_group_size(n))

    def _on_data(
        self,
        work: Callable[[Arms, Ints, Ints], Values],
        y: Any,
        n: Any,
        values: tuple[int, ...] = (),
    ) -> NDArray[Any]:
        """Check the data, and apply `work` to the distinct tables of each n."""
        counts, sizes = checks.integers("y", y, 0), checks.integers("n", n)
        if counts.shape[-1:] != (2,):
            raise ValueError(checks.complaint("y", y, "a pair (y1, y2), or an array of pairs"))
        if counts.ndim == 1:
            checks.not_two_sizes(n)
        shape = checks.broadcast(y=counts.shape[:-1], n=sizes.shape)
        counts = np.broadcast_to(counts, (*shape, 2)).reshape(-1, 2)
        result = np.empty((*values, len(counts)))
        for size in np.unique(sizes).tolist():
            arms = self._arms(size)
            rows = np.flatnonzero(np.broadcast_to(sizes == size, shape))
            y1, y2 = counts[rows].T
            if (over := (y1 > arms.n1) | (y2 > arms.n2)).any():
                culprit = tuple(counts[rows[over][0]].tolist())
                raise ValueError(checks.complaint("y", culprit, f"counts within {arms}"))
            keys, back = np.unique(arms.key(y1, y2), return_inverse=True)
            if keys.size > self._limits.tables:
                allowed = f"at most {self._limits.tables:,} distinct tables for {self}"
                raise ValueError(checks.complaint("y", y, allowed))
            if keys.size:
                result[..., rows] = np.asarray(work(arms, *arms.table_of(keys)))[..., back]
        return result.reshape((*values, *shape))

    def _evidence_column(self, arms: Arms, y1: Ints, y2: Ints) -> Floats:
        """The p-value, BF10 or critical level of each table."""
        return np.asarray(exp(self.log_thresholds(self._evidence(arms).strengths(y1, y2))))

    def decide(self, y: Any, n: Any) -> Values:
        """The `Decision` on the counts y = (y1, y2); an integer array for an array of pairs."""
        codes = self._on_data(lambda arms, *ys: DECISIONS[self._rule(arms).zones(*ys)], y, n)
        return decisions_from(codes > 0, codes < 0)

    def rejects(self, y: Any, n: Any) -> Values:
        """Whether the counts y = (y1, y2) reject H0."""
        return super().rejects(y, n)
