"""The posterior probability that θ1 − θ2 lies on one side of a margin."""

import math
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import special

from exactroc.core import checks, limits
from exactroc.core.priors import Prior
from exactroc.core.statistic import SIDES, UPPER, Evaluated
from exactroc.families.posterior import PosteriorTest
from exactroc.numerics import difference
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.cornish_fisher import Cumulants
from exactroc.numerics.decimals import Number, as_decimal_fraction
from exactroc.numerics.precise import Precise, real
from exactroc.twoarm.bayesian import UNIFORM, BayesianTest
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.screening import screened
from exactroc.twoarm.engine.statistic import TableStatistic, rounding, z_of_odds
from exactroc.twoarm.priors import Directional, PosteriorStatistic, checked_priors


class PosteriorOdds(Directional):
    """The log odds that θ1 − θ2 lies on `side` of 0: a Bayes factor, with even prior odds."""

    def log_prior_odds(self) -> float:
        return 0.0

    def precise_prior_odds(self) -> Precise:
        return Fraction(1)


@dataclass(frozen=True)
class OddsBeyondMargin(PosteriorStatistic):
    """The log odds that θ1 − θ2 lies on `side` of a margin.

    Whatever the priors, a success more in arm 1 and one fewer in arm 2 shift the difference upward.
    """

    margin: Fraction

    @property
    def precise_cost(self) -> float:
        return 2e4 * len(self.priors.offsets) * math.cbrt(self.arms.total + self.priors.worth)

    def estimate(self, y1: Ints, y2: Ints) -> Evaluated:
        below, above = self.priors.log_sides_of(float(self.margin), self.arms, y1, y2)
        odds = self.side * (above - below)
        error = 1e-10 + 4 * rounding(self.arms.total + self.priors.worth, odds)
        return Evaluated(odds, error, np.full(y1.size, self.side == UPPER))

    def margins(self, table: tuple[Ints, Ints], n: Any, levels: Floats, /) -> Evaluated:
        """How far a quantile lies beyond the margin. Only where that is close is it integrated."""
        (y1, y2), held = table, np.clip(levels, -1e4, 1e4)
        z = -np.sign(held) * special.ndtri_exp(special.log_expit(-np.abs(held)))
        gaps, errors = [], []
        for shapes in self.priors.shapes(self.arms, y1, y2):
            posterior = Cumulants.of_difference(shapes)
            edge = (float(self.margin) - posterior.mean) / posterior.sd
            gaps.append(self.side * (posterior.quantile(-self.side * z) - edge))
            errors.append(posterior.error(z))
        # A mixture lies on the side on which all of its components lie.
        beyond, short = np.greater(gaps, errors), np.less(gaps, np.negative(errors))
        settled = np.asarray(beyond.all(axis=0) | short.all(axis=0))
        rough = np.mean(gaps, axis=0) * (np.abs(z) + 1), np.full(y1.size, self.side == UPPER)
        return screened(rough, settled, super().margins, table, n, levels)

    def precise(self, y1: int, y2: int) -> Precise:
        (n1, n2), below, above = self.arms, 0, 0
        for p, q in self.priors.pairs():
            weight = real(p.precise_sequence(y1, n1)) * real(q.precise_sequence(y2, n2))
            shapes = p.a + y1, p.b + n1 - y1, q.a + y2, q.b + n2 - y2
            lower, upper = difference.precise_sides(shapes, self.margin)
            below, above = below + weight * lower, above + weight * upper
        return (above / below) ** self.side

    def guess(self, totals: Ints, score: float, side: int) -> Floats:
        return self.posterior_guess(totals, side * z_of_odds(score), float(self.margin))


@dataclass(frozen=True, repr=False)
class Posterior(BayesianTest, PosteriorTest):
    """Reject H0 when P(θ1 − θ2 > null | y1, y2) > threshold.

    The arms have independent priors. A tie is decided exactly, and does not reject.

    Parameters
    ----------
    threshold : float
    prior : Beta, Mixture of Beta, or a pair of these
        One prior serves each arm.
    null : float
        A margin on the difference. At 0 the probability is the chance to beat control.
    alternative : {"greater", "less"}
        "less" takes P(θ1 − θ2 < null | y1, y2).
    accept_below : float, optional
        Accept when the probability is below this; the rest is undecided. Without it, the last look
        accepts whatever it does not reject.
    ratio : float
        Arm 2 has ceil(ratio·n) trials.

    Examples
    --------
    83 of 100 respond to the new drug, and 85 to the old. Is it at most ten points worse?

    >>> test = Posterior(0.975, null=-0.1)
    >>> round(test.probability((83, 85), 100), 4), test.decide((83, 85), 100)
    (0.9394, Decision.ACCEPT)
    """

    threshold: Number = 0.95
    _: KW_ONLY
    prior: Prior | tuple[Prior, Prior] = UNIFORM
    null: Number = 0
    alternative: str = "greater"
    accept_below: Number | None = None
    ratio: Number = 1

    def __post_init__(self) -> None:
        self._check_thresholds()
        null = checks.number("null", self.null, -1, 1)
        checks.store(self, null=null, prior=checked_priors(self.prior))
        self._check_ratio()

    @property
    def _limits(self) -> limits.TableLimits:
        return limits.POSTERIOR_OF_DIFFERENCE if self.null else limits.ONE_SIDED_BAYES_FACTOR

    def _statistic_for(self, arms: Arms) -> TableStatistic:
        side = SIDES[self.alternative]
        if self.null:
            return OddsBeyondMargin(arms, side, self._priors, as_decimal_fraction(self.null))
        return PosteriorOdds(arms, side, self._priors)
