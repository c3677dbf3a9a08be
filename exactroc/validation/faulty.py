"""Tests on one count as they are often miscoded. Each runs on the engine's fast path."""

from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from exactroc.binomial.engine.statistic import TailStatistic, TwoTails
from exactroc.binomial.hdi_rope import HDIRope
from exactroc.binomial.pvalue import PValue
from exactroc.binomial.tails import HALF, ExactTail, PosteriorTail, ScoreTail, Tail
from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.numerics.decimals import as_decimal_fraction
from exactroc.numerics.precise import Precise, real


class OpenTail(Tail):
    """P(Y > y), which is what `sf(y)` and `1 - pbinom(y)` give."""

    continuity = -0.5

    def log_tail(self, y: Ints, n: Values) -> Floats:
        return np.where(y < n, ExactTail(self.null).log_tail(np.minimum(y + 1, n), n), -np.inf)

    def precise_tail(self, y: int, n: int) -> Precise:
        return ExactTail(self.null).precise_tail(y + 1, n)


class CorrectedScoreTail(ScoreTail):
    """The score test with a continuity correction, as in R's `prop.test`."""

    def excess(self, y: Ints, n: Values) -> Floats:
        return super().excess(y, n) - 0.5

    def precise_z(self, y: int, n: int) -> Any:
        return real(y - HALF - n * self.null) / real(n * self.null * (1 - self.null)) ** 0.5


@dataclass(frozen=True, repr=False)
class MisreadPValue(PValue):
    """A p-value whose lower and upper tail are each of a given kind."""

    _: KW_ONLY
    kinds: tuple[type[Tail], type[Tail]] = (ExactTail, ExactTail)

    @cached_property
    def statistic(self) -> TwoTails:
        null = as_decimal_fraction(self.null)
        lower, upper = (
            kind(theta, share) if share else None
            for kind, theta, share in zip(self.kinds, (1 - null, null), self.shares, strict=True)
        )
        return TwoTails(lower, upper)


class EqualTailedRope(HDIRope):
    """Decides on the posterior's two quantiles."""

    def tail_at(self, edge: Fraction, mirrored: bool) -> TailStatistic:
        a, b = self._shapes(mirrored)
        return PosteriorTail(edge, a=a, b=b)
