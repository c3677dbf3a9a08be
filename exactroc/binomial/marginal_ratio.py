"""The ratio of two marginal likelihoods: a Bayes factor, or posterior odds.

Whatever the prior, BF10 falls and then rises in y, since the binomial kernel is totally positive.
The upper tail starts at the bottom of that valley.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from exactroc.binomial.engine.statistic import (
    TailStatistic,
    TwoTails,
    coarse_to_fine,
    rounding_bound,
)
from exactroc.core import checks
from exactroc.core.limits import MAX_ENUMERATED_N
from exactroc.core.marginal import Marginal
from exactroc.core.priors import Prior
from exactroc.numerics.arrays import Bools, Floats, Ints, Values
from exactroc.numerics.beta import log_kernel
from exactroc.numerics.decimals import Proportion, floor_of
from exactroc.numerics.precise import Precise, compare, to_common_type
from exactroc.numerics.search import first_passing

_BELOW_FLOATS = -800.0


@dataclass(frozen=True)
class MarginalRatio(TailStatistic):
    """BF10 = P(y | H1) / P(y | H0), for any two priors."""

    null: Marginal
    alternative: Marginal
    rough_guess = True

    @staticmethod
    def of(null: Marginal, alternative: Marginal) -> MarginalRatio:
        first, *others = alternative.parts
        plain = not others and first == first.untruncated
        point = null.support[0] == null.support[1]
        return (DensityRatio if plain and point else MarginalRatio)(null, alternative)

    def mirrored(self) -> MarginalRatio:
        return type(self)(self.null.mirrored(), self.alternative.mirrored())

    @cached_property
    def only_rises(self) -> bool:
        return self.alternative.support[0] >= self.null.support[1]

    @cached_property
    def _shapes(self) -> float:
        """The priors' worth in observations, which adds to n in the rounding error."""
        return float(max(part.a + part.b for part in self.null.parts + self.alternative.parts))

    def estimate(self, y: Ints, n: Values) -> tuple[Floats, Floats]:
        top, bottom = self.alternative.log_probability(y, n), self.null.log_probability(y, n)
        magnitude = np.abs(top) + np.abs(bottom) + 2 * self._largest_factor
        return top - bottom, len(self.alternative.parts) * rounding_bound(
            magnitude, n + self._shapes
        )

    @cached_property
    def _largest_factor(self) -> float:
        return max(map(abs, self.null.log_factors + self.alternative.log_factors))

    def precise(self, y: int, n: int) -> Precise:
        top, bottom = to_common_type(
            self.alternative.precise_sequence(y, n), self.null.precise_sequence(y, n)
        )
        return top / bottom

    def guess(self, level: Values, n: Values) -> Floats:
        p, q = Proportion.of(self.null.support[1])
        return np.asarray(n * p + np.sqrt(n * p * q * np.maximum(2 * level + np.log(n), 1)))

    def start(self, n: Ints) -> Ints:
        if self.only_rises:
            return super().start(n)
        return _valleys(self, n.astype(np.int64).tobytes()).reshape(n.shape)

    def _small_steps(self, y: Ints, n: Ints, error: Floats) -> tuple[Floats, Bools]:
        """The change from y to y + 1 with no cancellation, and whether its sign is in doubt."""
        (top, top_terms), (bottom, bottom_terms) = (
            marginal.mean_odds(y, n) for marginal in (self.alternative, self.null)
        )
        noise = 2 * error * (top_terms + bottom_terms) + 1e-14 * bottom
        return (top - bottom) / bottom, np.abs(top - bottom) <= noise

    def find_valleys(self, n: Ints, guess: Floats | None) -> Ints:
        """The first y whose successor has a larger Bayes factor, or n."""

        def steps(y: Ints, n: Ints) -> tuple[Floats, Bools]:
            """The change in strength from each y to the next, and whether its sign is in doubt."""
            strength, error = self.estimate(np.concatenate([y, y[:, -1:] + 1], axis=1), n)
            with np.errstate(invalid="ignore"):
                step = np.diff(strength, axis=1)
            # A window repeats its last y where it runs out of outcomes.
            step = np.where(y == y[:, -1:], step[:, -1:], step)
            # Below every threshold, and past the n of any ROC curve, the exact bottom has no say.
            matters = (strength[:, 1:] > _BELOW_FLOATS) | (n <= MAX_ENUMERATED_N)
            error = error[:, 1:] + error[:, :-1]
            doubtful = matters & (np.abs(step) < error)
            if doubtful.any():
                close = y[doubtful], np.broadcast_to(n, y.shape)[doubtful], error[doubtful]
                step[doubtful], doubtful[doubtful.copy()] = self._small_steps(*close)
            return step, doubtful

        def probe(y: Ints, rows: Ints) -> tuple[Bools, Floats]:
            step, doubtful = steps(y, n[rows, None])
            rises = (step > 0) & ~doubtful
            if doubtful.any():
                # A level step between two clear ones is the bottom, and each tail keeps one end.
                k, size = y[doubtful][:, None], n[rows[doubtful.nonzero()[0]], None]
                before = steps(np.maximum(k - 1, 0), size)[1] & (k > 0)
                after = steps(np.minimum(k + 1, size - 1), size)[1] & (k + 1 < size)
                rises[doubtful] = [
                    flat and compare(self.precise(i + 1, m), self.precise(i, m)) > 0
                    for flat, i, m in np.hstack([before | after, k, size]).tolist()
                ]
            return rises, step

        near: Values = n * float(sum(self.null.support) / 2) if guess is None else guess[0]
        return first_passing(probe, np.zeros_like(n), n - 1, near)[None]

    def informative_from(self, n: Ints) -> Ints:
        if self.alternative.support == self.null.support:  # one point against itself
            return n + 1
        if any(part.high > 0 and part.low < 1 for part in self.alternative.parts):
            return self.start(n)
        # H1 has mass only at 0 and 1, so every outcome in between has BF10 = 0.
        return n + (self.alternative.support[1] < 1)

    def order_by_symmetry(self, y: Ints, other: Any, other_y: Ints, n: int) -> Floats:
        """Two tails may rest on the same H0, and on H1s that differ only far from the data.

        Their Bayes factors then agree to hundreds of digits, but what differs compares in floats.
        """
        null, alternative, shift = other.null, other.alternative, Fraction(0)
        shapes = {part[2:4] for part in self.alternative.parts}
        if len(shapes) == 1 and all(shape := shapes.pop()):
            # Beta(a, b) at y has the posterior of Beta(b, a) at y + a − b.
            shift = shape[0] - shape[1]
            null, alternative = (
                Marginal(tuple(sorted(p._replace(a=p.b, b=p.a) for p in m.parts)))
                for m in (null, alternative)
            )
        if null != self.null or shift.denominator != 1:
            return np.full(y.shape, np.nan)
        order = np.zeros(y.shape)
        if alternative != self.alternative:
            rest = self.alternative.without_common_mass(alternative)
            mine, theirs = (marginal.log_probability(y, n) for marginal in rest)
            larger = np.maximum(mine, theirs)
            with np.errstate(invalid="ignore"):
                clear = np.abs(mine - theirs) > 4 * rounding_bound(larger, n + self._shapes)
                order = np.where(clear, np.sign(mine - theirs), np.nan)
        return np.where(y + int(shift) == other_y, order, np.nan)


@lru_cache(maxsize=16)
def _valleys(ratio: MarginalRatio, n: bytes) -> Ints:
    """Rejection, acceptance and every threshold share this search."""
    return np.asarray(coarse_to_fine(ratio.find_valleys, np.frombuffer(n, dtype=np.int64))[0])


class DensityRatio(MarginalRatio):
    """A beta prior against a point null: BF10 = prior density / posterior density, at the null."""

    rough_guess = False

    @cached_property
    def _constants(self) -> tuple[float, float, Proportion, float]:
        (part,) = self.alternative.parts
        a, b, theta = float(part.a), float(part.b), Proportion.of(self.null.support[0])
        return a, b, theta, float(log_kernel(a, b, theta))

    def estimate(self, y: Ints, n: Values) -> tuple[Floats, Floats]:
        a, b, theta, before = self._constants
        after = log_kernel(a + y, b + (n - y), theta)
        return before - after, rounding_bound(np.abs(after) + abs(before), n + (a + b))

    def start(self, n: Ints) -> Ints:
        # BF10 rises from y to y + 1 when (a + y)/(b + n − y − 1) exceeds the null's odds.
        (part,), null = self.alternative.parts, self.null.support[0]
        last_fall = floor_of(null, n, null * (part.a + part.b - 1) - part.a)
        return np.minimum(np.maximum(last_fall + 1, 0), n)

    def guess(self, level: Values, n: Values) -> Floats:
        a, b, (p, q), before = self._constants
        total = n + (a + b)
        variance = total * (p * q)
        z2 = np.maximum(2 * (level - before) + np.log(variance / (2 * math.pi)), 0)
        return np.asarray(total * p - a + np.sqrt(z2 * variance) + (z2 + 3) * ((q - p) / 6))


@dataclass(frozen=True, eq=False)
class RatioInBothTails(TwoTails):
    """The log ratio, cut into its falling and its rising part."""

    ratio: MarginalRatio

    @classmethod
    def of(cls, prior: Prior, under_null: Prior, under_alternative: Prior) -> RatioInBothTails:
        """For two hypotheses that were made from a user's `prior`."""
        null = Marginal.of(under_null)
        if all(part.high == 0 or part.low == 1 for part in null.parts):
            allowed = "one with mass in H0 besides 0 and 1"
            raise ValueError(checks.complaint("prior", prior, allowed))
        ratio = MarginalRatio.of(null, Marginal.of(under_alternative))
        if ratio.only_rises:
            return cls(None, ratio, ratio)
        mirrored = ratio if (image := ratio.mirrored()) == ratio else image
        return cls(mirrored, None if mirrored.only_rises else ratio, ratio)

    def value(self, y: Ints, n: Values, /) -> Floats:
        return self.ratio.estimate(y, n)[0]
