"""What the two ROPE tests on one count share."""

from abc import abstractmethod
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from exactroc.binomial.base import EvidenceTest, checked_counts
from exactroc.binomial.engine.statistic import Bar, Boundary, Evidence
from exactroc.core import checks
from exactroc.core.families import Interval, RopeTest
from exactroc.numerics.arrays import Ints, unwrap
from exactroc.numerics.decimals import Proportion, as_decimal_fraction


class CountRopeTest(EvidenceTest, RopeTest):
    """Subclasses describe a lower limit. The upper limit is that of the mirror image."""

    @abstractmethod
    def _evidence(self, edge: Fraction, mirrored: bool) -> Evidence:
        """Evidence that passes −log(1 − level) as the lower limit passes `edge`."""

    @abstractmethod
    def _lower_limit(self, y: Ints, n: Ints, mirrored: bool) -> Proportion:
        """The lower limit at `level`, for flat arrays."""

    def _check_rope(self) -> None:
        self._check_cut(0, 1)
        if self.rope == (0, 1):
            raise ValueError(checks.complaint("rope", self.rope, "narrower than all of [0, 1]"))

    def interval(self, y: Any, n: Any) -> Interval:
        """The closed interval at `level`, as `.low` and `.high`. y and n broadcast."""
        y, n = checked_counts(y, n)
        low = self._lower_limit(y.ravel(), n.ravel(), mirrored=False).p
        high = self._lower_limit((n - y).ravel(), n.ravel(), mirrored=True).q
        return Interval(*(unwrap(np.clip(limit, 0, 1).reshape(y.shape)) for limit in (low, high)))

    def _beyond(self, edge: Fraction, mirrored: bool) -> Evidence | None:
        return self._evidence(edge, mirrored) if 0 < edge < 1 else None

    @cached_property
    def _tails(self) -> tuple[Evidence | None, Evidence | None]:
        low, high = map(as_decimal_fraction, self.rope)
        return self._beyond(1 - low, mirrored=True), self._beyond(high, mirrored=False)

    @cached_property
    def _reject_boundaries(self) -> tuple[Boundary, Boundary]:
        bar, (lower, upper) = (
            Bar(1 / (1 - as_decimal_fraction(self.level)), strict=True),
            self._tails,
        )
        return Boundary(lower, bar, mirrored=True), Boundary(upper, bar, mirrored=False)

    @cached_property
    def _accept_boundaries(self) -> tuple[Boundary, Boundary]:
        bar = Bar(1 / (1 - as_decimal_fraction(self.level_to_accept)), strict=False)
        low, high = map(as_decimal_fraction, self.rope)
        # No limit can cross a ROPE edge at 0 or 1, so that side is always inside.
        inside_low = Boundary(self._beyond(low, mirrored=False), bar, mirrored=low == 0)
        return inside_low, Boundary(self._beyond(1 - high, mirrored=True), bar, mirrored=high < 1)
