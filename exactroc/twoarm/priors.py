"""Independent priors on the two arms, and the Bayes factors that they give.

A step along a diagonal multiplies the likelihood by the odds ratio. So the marginal likelihood is
log-convex there: it falls while the posterior mean of the log odds ratio is negative, and then
rises. Cut to θ1 > θ2, where every odds ratio exceeds 1, it only rises.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import Any

import numpy as np
from scipy import special

from exactroc.core import checks
from exactroc.core.marginal import Marginal, Part, checked_proportion_prior
from exactroc.core.priors import Prior
from exactroc.core.statistic import BOTH, SIDES, UPPER, Evaluated
from exactroc.numerics import difference, hypergeometric
from exactroc.numerics.arrays import Bools, Floats, Ints, Values, log_sum
from exactroc.numerics.precise import Precise, to_common_type
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.statistic import TableStatistic, normal_guess, rounding, z_of_odds
from exactroc.twoarm.engine.symmetry import (
    ARMS,
    ARMS_AND_OUTCOMES,
    OUTCOMES,
    Symmetry,
    balanced,
    of_counts,
    of_posteriors,
)

_LARGEST_SHAPE = 10**7  # a prior may be worth as much as the largest arm
_NO_DATA = np.zeros(1, dtype=np.int64)
# For a normal posterior z errors above 0, one-sided BF10 is its value at z = 0 times 2Φ(z)e^(z²/2).
_Z = np.sinh(np.linspace(-9, 4.3, 400))
_LOG_GAIN = np.log(special.erfcx(-_Z / math.sqrt(2)))


def checked_priors(prior: Any) -> Prior | tuple[Prior, Prior]:
    """One prior for each arm alike, or a pair: betas, or mixtures of them."""
    if checks.is_sequence(prior) and len(prior) != 2:
        raise ValueError(checks.complaint("prior", prior, "one prior, or a pair of priors"))
    pair = tuple(prior) if checks.is_sequence(prior) else (prior,)
    for each in pair:
        for part in Marginal.of(checked_proportion_prior("prior", each)).parts:
            if not part.a or part != part.untruncated or max(part.a, part.b) > _LARGEST_SHAPE:
                allowed = "a Beta or a Mixture of them, untruncated and with shapes up to 1e7"
                raise ValueError(checks.complaint("prior", each, allowed))
    return pair if len(pair) == 2 else pair[0]


def _log_marginal(marginal: Marginal, y: Ints, n: int) -> Floats:
    first, last = y.min(initial=n), y.max(initial=0)
    if 0 <= last - first < y.size:  # many tables share few counts
        return np.asarray(marginal.log_probability(np.arange(first, last + 1), n)[y - first])
    return marginal.log_probability(y, n)


@dataclass(frozen=True)
class Priors:
    """The two arms' priors, each a mixture of betas."""

    first: Marginal
    second: Marginal

    @staticmethod
    @lru_cache(maxsize=256)
    def of(prior: Prior | tuple[Prior, Prior]) -> Priors:
        return Priors(*map(Marginal.of, prior if isinstance(prior, tuple) else (prior, prior)))

    @cached_property
    def symmetry(self) -> Symmetry:
        """The relabellings that map the priors onto themselves."""
        mirrored = self.first.mirrored(), self.second.mirrored()
        holds = {
            ARMS: self.first == self.second,
            OUTCOMES: (self.first, self.second) == mirrored,
            ARMS_AND_OUTCOMES: self.second == mirrored[0],
        }
        return frozenset(each for each in holds if holds[each])

    def posterior_symmetry(self, arms: Arms) -> Symmetry:
        """The relabellings that at most turn the posterior round."""
        if len(self.offsets) > 1:
            return self.symmetry & of_counts(arms)
        ((p, q),) = self.pairs()
        return of_posteriors(arms, p.a, p.b, q.a, q.b)

    @cached_property
    def worth(self) -> float:
        """In observations, which add to n in the rounding error."""
        return float(sum(max(p.a + p.b for p in arm.parts) for arm in (self.first, self.second)))

    @cached_property
    def _components(self) -> list[list[Marginal]]:
        return [[Marginal((part,)) for part in arm.parts] for arm in (self.first, self.second)]

    def pairs(self) -> Iterator[tuple[Part, Part]]:
        return product(self.first.parts, self.second.parts)

    @cached_property
    def offsets(self) -> list[hypergeometric.Offsets]:
        """The four shapes of each pair of components."""
        return [(float(p.a), float(p.b), float(q.a), float(q.b)) for p, q in self.pairs()]

    def log_joint(self, arms: Arms, y1: Ints, y2: Ints) -> Floats:
        """log P(the table, and that the arms came from each pair of components), pairs first."""
        first, second = (
            [_log_marginal(component, y, n) for component in components]
            for components, y, n in zip(self._components, (y1, y2), arms, strict=True)
        )
        return np.array([p + q for p, q in product(first, second)])

    def log_shares(self, arms: Arms, y1: Ints, y2: Ints) -> Floats:
        """The log posterior weight of each pair of components."""
        if len(self.offsets) == 1:
            return np.zeros((1, y1.size))
        joint = self.log_joint(arms, y1, y2)
        return np.asarray(joint - log_sum(joint, axis=0))

    def shapes(self, arms: Arms, y1: Ints, y2: Ints) -> Floats:
        """The posterior's shapes: for each pair of components, four rows with a column a table."""
        counts = np.array([y1, arms.n1 - y1, y2, arms.n2 - y2])
        return np.asarray(counts + np.array(self.offsets)[..., None])

    def upward(self, arms: Arms, y1: Ints, y2: Ints) -> Bools:
        """Whether the posterior mean of the log odds ratio is positive."""
        a, b, c, d = special.digamma(self.shapes(arms, y1, y2).swapaxes(0, 1))
        shares = np.exp(self.log_shares(arms, y1, y2))
        return np.asarray((shares * ((a - b) - (c - d))).sum(axis=0) > 0)

    def log_sides(self, arms: Arms, y1: Ints, y2: Ints, side: int) -> tuple[Floats, Floats]:
        """The log posterior probability that θ1 − θ2 lies on this side of 0, and on the other."""
        odds = [hypergeometric.log_odds_greater(y1, y2, *arms, each) for each in self.offsets]
        sides = np.array(hypergeometric.log_sides(side * np.array(odds)))
        mixed = log_sum(sides + self.log_shares(arms, y1, y2), axis=1)
        even = balanced(self.posterior_symmetry(arms), arms, y1, y2)
        this, other = np.where(even, -math.log(2), mixed)
        return this, other

    def log_sides_of(self, margin: Values, arms: Arms, y1: Ints, y2: Ints) -> Floats:
        """The log posterior probability that θ1 − θ2 lies below a margin, and above it."""
        sides = [difference.log_sides(each, margin) for each in self.shapes(arms, y1, y2)]
        return np.asarray(log_sum(sides + self.log_shares(arms, y1, y2)[:, None], axis=0))

    @cached_property
    def _log_prior_sides(self) -> list[float]:
        return [float(v[0]) for v in self.log_sides(Arms(0, 0), _NO_DATA, _NO_DATA, UPPER)]

    def log_prior_sides(self, side: int) -> list[float]:
        return self._log_prior_sides[::side]

    def precise_sequence(self, arms: Arms, y1: int, y2: int, side: int) -> Precise:
        """The chance of one sequence with these counts, and of θ1 − θ2 lying on this side of 0."""
        (n1, n2), terms = arms, []
        if side == BOTH:
            return math.prod(
                to_common_type(_sequence(self.first, y1, n1), _sequence(self.second, y2, n2))
            )
        for p, q in self.pairs():
            sides = hypergeometric.precise_sides(p.a + y1, p.b + n1 - y1, q.a + y2, q.b + n2 - y2)
            factors = _sequence(p, y1, n1), _sequence(q, y2, n2), sides[side == UPPER]
            terms.append(math.prod(to_common_type(*factors)))
        return sum(to_common_type(*terms))

    @cached_property
    def precise_prior_sides(self) -> dict[int, Precise]:
        return {side: self.precise_sequence(Arms(0, 0), 0, 0, side) for side in SIDES.values()}


@lru_cache(maxsize=1 << 14)
def _sequence(prior: Marginal | Part, y: int, n: int) -> Precise:
    return prior.precise_sequence(y, n)


@lru_cache(maxsize=256)
def _is_even(common: Marginal) -> bool:
    return common == common.mirrored()


def _quotient(top: Precise, bottom: Precise) -> Precise:
    top, bottom = to_common_type(top, bottom)
    return top / bottom


@dataclass(frozen=True)
class PosteriorStatistic(TableStatistic):
    """A statistic from independent priors."""

    priors: Priors

    @property
    def relabellings(self) -> Symmetry:
        return self.priors.posterior_symmetry(self.arms)

    @property
    def precise_cost(self) -> float:
        if self.side == BOTH:
            return 10
        size = self.arms.total + self.priors.worth
        whole = (np.mod(self.priors.offsets, 1) == 0).all(axis=1).tolist()
        return 2 * sum(hypergeometric.precise_cost(size, whole=each) for each in whole)

    def posterior_guess(self, totals: Ints, z: Any, difference: float = 0.0) -> Floats:
        """`normal_guess`, with the priors' shapes counted as data."""
        a, b, c, d = np.mean(self.priors.offsets, axis=0)
        sizes = self.arms.n1 + a + b, self.arms.n2 + c + d
        return np.asarray(normal_guess(sizes, totals + a + c, z, difference) - a)


@dataclass(frozen=True)
class Directional(PosteriorStatistic):
    """θ1 − θ2 on `side` of 0 against the other side: posterior odds over prior odds."""

    def log_prior_odds(self) -> float:
        this, other = self.priors.log_prior_sides(self.side)
        return this - other

    def precise_prior_odds(self) -> Precise:
        return _quotient(*(self.priors.precise_prior_sides[s] for s in (self.side, -self.side)))

    def estimate(self, y1: Ints, y2: Ints) -> Evaluated:
        odds = np.subtract(*self.priors.log_sides(self.arms, y1, y2, self.side))
        magnitude = np.abs(odds) + abs(self.log_prior_odds())
        magnitude -= self.priors.log_shares(self.arms, y1, y2).min(axis=0)
        error = 2 * rounding(self.arms.total + self.priors.worth, magnitude)
        return Evaluated(odds - self.log_prior_odds(), error, np.full(y1.size, self.side == UPPER))

    def precise(self, y1: int, y2: int) -> Precise:
        sides, table = (self.side, -self.side), (y1, y2)
        prior_odds = self.precise_prior_odds()
        if self.balanced(y1, y2):
            return 1 / prior_odds
        odds = _quotient(*(self.priors.precise_sequence(self.arms, *table, side) for side in sides))
        return _quotient(odds, prior_odds)

    def guess(self, totals: Ints, score: float, side: int) -> Floats:
        return self.posterior_guess(totals, side * z_of_odds(score + self.log_prior_odds()))


@dataclass(frozen=True)
class AgainstCommon(PosteriorStatistic):
    """Independent proportions, kept to `side` if it names one, against one common proportion."""

    common: Marginal

    @property
    def relabellings(self) -> Symmetry:
        shared = of_counts(self.arms) & self.priors.symmetry
        return shared if _is_even(self.common) else shared & {ARMS}

    def _two_sided(self, y1: Ints, y2: Ints) -> tuple[Floats, Floats]:
        """log P(table | H1) and log P(table | H0)."""
        null = _log_marginal(self.common, y1 + y2, self.arms.total)
        joint = log_sum(self.priors.log_joint(self.arms, y1, y2), axis=0)
        return joint, null + hypergeometric.log_pmf(y1, y2, *self.arms)

    def estimate(self, y1: Ints, y2: Ints) -> Evaluated:
        top, bottom = self._two_sided(y1, y2)
        magnitude = -top - bottom
        if self.side == BOTH:
            upward = self.priors.upward(self.arms, y1, y2)
        else:
            upward = np.full(y1.size, self.side == UPPER)
            after = self.priors.log_sides(self.arms, y1, y2, self.side)[0]
            before = self.priors.log_prior_sides(self.side)[0]
            top, magnitude = top + after - before, magnitude - after - before
        size = (
            self.arms.total + self.priors.worth + float(max(p.a + p.b for p in self.common.parts))
        )
        return Evaluated(top - bottom, 2 * rounding(size, magnitude / 4), upward)

    def precise(self, y1: int, y2: int) -> Precise:
        joint = self.priors.precise_sequence(self.arms, y1, y2, self.side)
        marginal = _quotient(joint, self.priors.precise_prior_sides[self.side])
        return _quotient(marginal, _sequence(self.common, y1 + y2, self.arms.total))

    def guess(self, totals: Ints, score: float, side: int) -> Floats:
        first, stop = self.arms.ends(totals)
        centre = np.clip(self.posterior_guess(totals, 0.0), first, stop - 1)
        y1 = np.rint(centre).astype(np.int64)
        gain = score - np.subtract(*self._two_sided(y1, totals - y1))
        if self.side == BOTH:
            return self.posterior_guess(totals, side * np.sqrt(2 * np.maximum(gain, 0)))
        gain += math.log(2) + self.priors.log_prior_sides(side)[0]
        return self.posterior_guess(totals, side * np.interp(gain, _LOG_GAIN, _Z))
