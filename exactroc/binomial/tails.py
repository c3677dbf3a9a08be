"""One-sided p-values as statistics: exact, mid-p, Jeffreys's, and the normal approximations.

A confidence interval's lower limit exceeds u exactly when such a p-value at the null u is below
half of 1 − level. So the ROPE tests use these too, and need no interval to decide.
"""

from abc import abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import special

from exactroc.binomial.engine.probability import log_at_least
from exactroc.binomial.engine.statistic import TailStatistic, rounding_bound
from exactroc.numerics import precise
from exactroc.numerics.arrays import Floats, Ints, Values, in_chunks
from exactroc.numerics.beta import log_beta_cdf, log_binomial_pmf
from exactroc.numerics.decimals import Proportion, floor_of, log_fraction
from exactroc.numerics.precise import Precise, real
from exactroc.numerics.search import rising_root

HALF = Fraction(1, 2)


@dataclass(frozen=True)
class Tail(TailStatistic):
    """p = (a tail probability) / share, and strength = −log p."""

    null: Fraction
    share: Fraction = HALF
    # How far above the normal quantile the first rejected y lies.
    continuity: ClassVar[float] = 0.0

    @cached_property
    def theta(self) -> Proportion:
        return Proportion.of(self.null)

    @abstractmethod
    def log_tail(self, y: Ints, n: Values) -> Floats: ...

    @abstractmethod
    def precise_tail(self, y: int, n: int) -> Precise: ...

    def _from_log_tail(self, log_tail: Floats, n: Values) -> tuple[Floats, Floats]:
        return log_fraction(self.share) - log_tail, rounding_bound(log_tail, n)

    def estimate(self, y: Ints, n: Values) -> tuple[Floats, Floats]:
        return self._from_log_tail(self.log_tail(y, n), n)

    def precise(self, y: int, n: int) -> Precise:
        share, tail = precise.to_common_type(self.share, self.precise_tail(y, n))
        return share / tail

    def critical_z(self, level: Values) -> Floats:
        return np.asarray(-special.ndtri_exp(np.minimum(log_fraction(self.share) - level, -1e-16)))

    def guess(self, level: Values, n: Values) -> Floats:
        p, q = self.theta
        z = self.critical_z(level)
        skew = (z * z - 1) * ((q - p) / 6)  # Cornish and Fisher's first correction
        return np.asarray(n * p + z * np.sqrt(n * (p * q)) + skew + self.continuity)

    def informative_from(self, n: Ints) -> Ints:
        if self.share == 1:  # never capped, though 1 − p may be too small for any arithmetic
            return self.start(n)
        return self.first_above_zero(n)


class ExactTail(Tail):
    """P(Y ≥ y)."""

    continuity = 0.5

    def log_tail(self, y: Ints, n: Values) -> Floats:
        return log_at_least(y, n, self.theta)

    def precise_tail(self, y: int, n: int) -> Precise:
        if y == 0 or y > n:
            return Fraction(y == 0)
        return precise.beta_cdf(y, n - y + 1, self.null)

    def estimate_from(self, first: int, n: int) -> tuple[Floats, Floats]:
        log_pmf = in_chunks(lambda y: log_binomial_pmf(y, n, self.theta), np.arange(first, n + 1.0))
        return self._from_log_tail(np.logaddexp.accumulate(log_pmf[::-1])[::-1], n)


class MidTail(Tail):
    """P(Y > y) + P(Y = y)/2, which is the mean of two exact tails."""

    def log_tail(self, y: Ints, n: Values) -> Floats:
        at_least = ExactTail(self.null).log_tail(y, n)
        return np.asarray(
            at_least + np.log1p(-np.exp(log_binomial_pmf(y, n, self.theta) - at_least) / 2)
        )

    def precise_tail(self, y: int, n: int) -> Precise:
        if 2 * y == n and self.null == HALF:
            return HALF
        return (
            sum(
                precise.to_common_type(
                    *(ExactTail(self.null).precise_tail(k, n) for k in (y, y + 1))
                )
            )
            / 2
        )


@dataclass(frozen=True)
class PosteriorTail(Tail):
    """The posterior mass below the null under a beta prior, by default Jeffreys's."""

    a: Fraction = HALF
    b: Fraction = HALF

    def log_tail(self, y: Ints, n: Values) -> Floats:
        return log_beta_cdf(y + float(self.a), (n - y) + float(self.b), self.theta)

    def precise_tail(self, y: int, n: int) -> Precise:
        return precise.beta_cdf(y + self.a, n - y + self.b, self.null)


class NormalTail(Tail):
    """1 − Φ(z), for some statistic z."""

    def excess(self, y: Ints, n: Values) -> Floats:
        """y − n·null, in a form that keeps its digits near 0 and near 1."""
        return np.asarray(y * self.theta.q - (n - y) * self.theta.p)

    @abstractmethod
    def z(self, y: Ints, n: Values) -> Floats: ...

    @abstractmethod
    def precise_z(self, y: int, n: int) -> Any: ...

    def log_tail(self, y: Ints, n: Values) -> Floats:
        return np.asarray(special.log_ndtr(-self.z(y, n)))

    def precise_tail(self, y: int, n: int) -> Precise:
        mp = precise.context()
        return HALF if y == n * self.null else mp.erfc(self.precise_z(y, n) / mp.sqrt(2)) / 2

    def guess(self, level: Values, n: Values) -> Floats:
        p, q = self.theta
        return np.asarray(n * p + self.critical_z(level) * np.sqrt(n * (p * q)))


class ScoreTail(NormalTail):
    """The standard error is taken at the null. This is the test behind Wilson's interval."""

    def z(self, y: Ints, n: Values) -> Floats:
        return np.asarray(self.excess(y, n) / np.sqrt(n * (self.theta.p * self.theta.q)))

    def precise_z(self, y: int, n: int) -> Any:
        return real(y - n * self.null) / real(n * self.null * (1 - self.null)) ** 0.5

    def _signed_square(self, y: Ints, n: int) -> tuple[Any, int]:
        """n·z·|z| as an array of integers over one denominator."""
        top, bottom = self.null.numerator, self.null.denominator
        excess = y.astype(np.int64 if n * bottom**2 < 2**31 else object) * bottom - n * top
        return excess * abs(excess), top * (bottom - top)

    def order_by_symmetry(self, y: Ints, other: TailStatistic, other_y: Ints, n: int) -> Floats:
        if self == other or not isinstance(other, ScoreTail) or other.share != self.share:
            return super().order_by_symmetry(y, other, other_y, n)
        (a, b), (c, d) = self._signed_square(y, n), other._signed_square(other_y, n)
        return np.asarray(np.sign(a * d - c * b), dtype=float)


class WaldTail(NormalTail):
    """The standard error is taken at the estimate, so y = 0 and y = n have infinite z."""

    def z(self, y: Ints, n: Values) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(self.excess(y, n) / np.sqrt(y * (n - y) / n))

    def precise_z(self, y: int, n: int) -> Any:
        return (
            real(y - n * self.null) / real(Fraction(y * (n - y), n)) ** 0.5 if y else real("-inf")
        )

    def guess(self, level: Values, n: Values) -> Floats:
        p, q = self.theta
        z = self.critical_z(level)
        return np.asarray(
            n * (n * p + z * z / 2 + z * np.sqrt(n * (p * q) + z * z / 4)) / (n + z * z)
        )


class AgrestiCoullTail(NormalTail):
    """z is the multiplier at which Agresti and Coull's lower limit touches the null."""

    @staticmethod
    def _shortfall(z: Any, y: Any, n: Any, excess: Any, null: Any) -> Any:
        """ñ·(null − lower limit), after adding z²/2 successes and z²/2 failures."""
        added = z * z / 2
        error = ((y + added) * (n - y + added) / (n + 2 * added)) ** 0.5
        return z * error - excess - added * (1 - 2 * null)

    def start(self, n: Ints) -> Ints:
        return floor_of(self.null, n) + 1

    def informative_from(self, n: Ints) -> Ints:
        return self.start(n)

    def z(self, y: Ints, n: Values) -> Floats:
        shape = np.broadcast_shapes(np.shape(y), np.shape(n))
        y, n = (np.broadcast_to(v, shape).ravel() for v in (y, n))
        excess = self.excess(y, n)

        def shortfall(z: Floats, i: Ints) -> Floats:
            return np.asarray(self._shortfall(z, y[i], n[i], excess[i], self.theta.p))

        # The interval contains Wilson's, so the score statistic bounds z.
        most = np.maximum(ScoreTail(self.null).z(y, n), 1e-300)
        return rising_root(shortfall, 1e-12 * most, most).reshape(shape)

    def precise_z(self, y: int, n: int) -> Any:
        known = y, n, real(y - n * self.null), real(self.null)
        return precise.polish(lambda z: self._shortfall(z, *known), self.z(np.array(y), n).item())
