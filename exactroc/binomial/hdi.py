"""The highest-density interval of a beta posterior.

Deciding needs no interval. A point u below the mode lies outside the HDI exactly when the mass
that is less dense than u falls short of 1 − level. That mass is two tails: below u, and above the
equally dense point across the mode.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from exactroc.binomial.tails import Tail
from exactroc.numerics import precise
from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.numerics.beta import beta_quantile, log_beta_cdf
from exactroc.numerics.decimals import Proportion, floor_of
from exactroc.numerics.precise import Precise, real
from exactroc.numerics.search import rising_root


def _drop(offset: Floats, mode: Proportion) -> Floats:
    """The fall in log density at `offset` logits from the mode, over a + b − 2."""
    # log(q + p·eˢ) − p·s cancels unless it is expanded around the smaller of p and q.
    small, s = np.minimum(*mode), np.where(mode.p <= mode.q, offset, -offset)
    overflow = np.maximum(s - 600, 0)
    return np.asarray(np.log1p(small * np.expm1(s - overflow)) + overflow - small * s)


def _across_the_mode(offset: Floats, mode: Proportion) -> Floats:
    """The positive offset with the same density as a negative one, by Newton's method."""
    p, q = mode
    drop = np.maximum(_drop(offset, mode), 1e-280)
    scaled = drop / (p * q)
    s = np.maximum(np.log1p(scaled + np.sqrt(2 * scaled)), drop / q)
    for _ in range(50):
        slope = -p * q * np.expm1(-s) / (p + q * np.exp(-s))
        step = (_drop(s, mode) - drop) / slope
        s = np.maximum(s - step, s / 4)
        if np.all(np.abs(step) <= 1e-8 * s + 1e-15):  # the next step would be its square
            break
    return np.asarray(s)


def log_mass_less_dense(successes: Floats, failures: Floats, u: Proportion) -> Floats:
    """For the density θ^successes (1 − θ)^failures and a point u below its mode."""
    a, b = successes + 1, failures + 1
    rising = failures <= 0  # then the mode is at 1, and there is no upper tail
    failures = np.where(rising, 1.0, failures)
    mode = Proportion(successes / (successes + failures), failures / (successes + failures))
    centre = np.log(successes / failures)
    across = centre + _across_the_mode(np.minimum(u.logit - centre, 0), mode)
    above = log_beta_cdf(b, a, Proportion.of_logit(-across))
    return np.asarray(np.logaddexp(log_beta_cdf(a, b, u), np.where(rising, -np.inf, above)))


def hdi_lower_limit(successes: Values, failures: Values, alpha: float) -> Proportion:
    """The lower end of the 1 − alpha HDI, for one-dimensional arrays of the density's powers."""
    logit = np.full(successes.shape, -np.inf)
    rising, peaked = failures <= 0, (successes > 0) & (failures > 0)
    if rising.any():
        logit[rising] = beta_quantile(successes[rising] + 1, failures[rising] + 1, alpha).logit
    s, f = successes[peaked], failures[peaked]
    centre, spread = np.log(s / f), np.sqrt(1 / (s + 1) + 1 / (f + 1))

    # On these scales the equation is nearly linear, and the whole range of floats is short.
    def surplus(x: Floats, i: Ints) -> Floats:
        u = Proportion.of_logit(centre[i] - spread[i] * np.sinh(x))
        strength = np.maximum(-log_mass_less_dense(s[i], f[i], u), 0)
        return np.asarray(np.log1p(strength) - np.log1p(-np.log(alpha)))

    x = rising_root(surplus, 0.0, np.arcsinh((centre + 700) / spread), 1e-14)
    logit[peaked] = centre - spread * np.sinh(x)
    return Proportion.of_logit(logit)


@dataclass(frozen=True, kw_only=True)
class HdiTail(Tail):
    """The posterior mass less dense than the null, under a Beta(a, b) prior."""

    a: Fraction
    b: Fraction

    def start(self, n: Ints) -> Ints:
        past_mode = floor_of(self.null, n, self.null * (self.a + self.b - 2) + 1 - self.a) + 1
        # A posterior that only rises has its mode at 1; one that only falls, at 0.
        return np.clip(past_mode, int(self.a <= 1), n + (self.b > 1))

    def _powers(self, y: Values, n: Values) -> tuple[Floats, Floats]:
        # `start` may lie past n, and then an outcome with no interior mode stands in unused.
        return np.maximum(y + float(self.a - 1), 1e-300), (n - y) + float(self.b - 1)

    def log_tail(self, y: Ints, n: Values) -> Floats:
        return log_mass_less_dense(*self._powers(y, n), self.theta)

    def precise_tail(self, y: int, n: int) -> Precise:
        a, b = self.a + y, self.b + n - y
        below = precise.beta_cdf(a, b, self.null)
        if b <= 1 or a == b:
            return below if b <= 1 else 2 * below
        mp, mode = precise.context(), (a - 1) / (a + b - 2)
        p, q = real(mode), real(1 - mode)
        offset = mp.log(real(self.null * (1 - mode) / ((1 - self.null) * mode)))

        def drop(s: Any) -> Any:
            return mp.log(q + p * mp.exp(s)) - p * s

        guess = max(_across_the_mode(np.array(float(offset)), Proportion.of(mode)).item(), 1e-300)
        s = precise.polish(
            lambda s: drop(s) - drop(offset), guess if offset < -1e-6 else -float(offset)
        )
        odds = p / q * mp.exp(s)
        return real(below) + precise.real_beta_cdf(
            real(b), real(a), 1 / (1 + odds), odds / (1 + odds)
        )

    def guess(self, level: Values, n: Values) -> Floats:
        p, q = self.theta
        total = n + float(self.a + self.b - 1)
        z = self.critical_z(level + np.log(2))
        centre = total * p + 0.5 - float(self.a) + (z * z + 3) * ((q - p) / 6)
        return np.asarray(centre + z * np.sqrt(total * (p * q)))

    def order_by_symmetry(self, y: Ints, other: Any, other_y: Ints, n: int) -> Floats:
        shift = self.a - other.a  # the same posterior may arise from both tails
        same = self.null == other.null and shift.denominator == 1
        return np.where(same & (y + int(shift) == other_y), 0.0, np.nan)
