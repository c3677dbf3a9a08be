"""The highest-density interval of θ1 − θ2, against a ROPE."""

import math
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import special

from exactroc.core import checks, limits
from exactroc.core.densities import Beta
from exactroc.core.priors import Prior
from exactroc.core.statistic import BOTH, Evaluated
from exactroc.numerics import difference
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.numerics.cornish_fisher import Cumulants
from exactroc.numerics.decimals import Number
from exactroc.numerics.precise import Precise
from exactroc.numerics.search import rising_root
from exactroc.twoarm.bayesian import UNIFORM, BayesianTest
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.screening import screened
from exactroc.twoarm.engine.statistic import EdgeStatistic, TableStatistic, rounding, z_of
from exactroc.twoarm.priors import PosteriorStatistic, checked_priors
from exactroc.twoarm.rope import DifferenceRopeTest


@dataclass(frozen=True)
class LessDense(EdgeStatistic, PosteriorStatistic):
    """The score is −log of the posterior mass that is less dense than `edge`."""

    @property
    def precise_cost(self) -> float:
        whole = not np.mod(self.priors.offsets, 1).any()
        return (2e4 if whole else 1e5) * math.cbrt(self._size)

    @property
    def _size(self) -> float:
        return self.arms.total + self.priors.worth

    def _exact_shapes(self, y1: int, y2: int) -> tuple[Fraction, ...]:
        (p,), (q,), (n1, n2) = self.priors.first.parts, self.priors.second.parts, self.arms
        return p.a + y1, p.b + n1 - y1, q.a + y2, q.b + n2 - y2

    def _peaks_at_zero(self, y1: Ints, y2: Ints) -> Bools:
        """It does if both densities fall, or both rise, or if the arms have the same mode."""
        a, b, c, d = self.priors.shapes(self.arms, y1, y2)[0] - 1
        peaks = (np.maximum(a, c) <= 0) | (np.maximum(b, d) <= 0)
        for i in np.flatnonzero(~peaks & np.isclose(a * d, b * c, rtol=1e-12)):
            a, b, c, d = (shape - 1 for shape in self._exact_shapes(int(y1[i]), int(y2[i])))
            peaks[i] = a * d == b * c and min(a + c, b + d) > 0
        return np.asarray(peaks)

    def estimate(self, y1: Ints, y2: Ints) -> Evaluated:
        rows = ~self._peaks_at_zero(y1, y2) if self.even else slice(None)
        shapes = self.priors.shapes(self.arms, y1[rows], y2[rows])[0]
        score, upward = np.full(y1.size, -np.inf), np.zeros(y1.size, dtype=bool)
        mass, upward[rows] = difference.log_mass_less_dense(shapes, float(self.edge))
        score[rows] = -mass
        # Near the mode the density is flat, which magnifies the error in the point across it.
        noise = 4 * rounding(self._size, score)
        return Evaluated(
            score, noise * (1 + 1 / (np.maximum(score, 0) + np.sqrt(noise) / 4)), upward
        )

    def margins(self, table: tuple[Ints, Ints], n: Any, levels: Floats, /) -> Evaluated:
        """How far the edge lies outside the interval. Only where that is close is it integrated."""
        posterior = Cumulants.of_difference(self.priors.shapes(self.arms, *table)[0])
        edge = (float(self.edge) - posterior.mean) / posterior.sd
        z = -special.ndtri_exp(-np.clip(levels, 0, 1e4) - math.log(2))
        below, above = posterior.densest_limit(-z) - edge, edge - posterior.densest_limit(z)
        outside, upper = np.maximum(below, above), edge < posterior.densest_limit(0)
        settled = (np.abs(outside) > posterior.error(z)) & (levels > 0)
        # The score rises by about this much for each standard deviation.
        return screened((outside * (z + 0.5), upper), settled, super().margins, table, n, levels)

    def precise(self, y1: int, y2: int) -> Precise:
        return 1 / difference.precise_mass_less_dense(self._exact_shapes(y1, y2), self.edge)

    def guess(self, totals: Ints, score: float, side: int) -> Floats:
        return self.posterior_guess(totals, side * z_of(score + math.log(2)), float(self.edge))


@dataclass(frozen=True, repr=False)
class HDIRope(DifferenceRopeTest, BayesianTest):
    """Reject H0 when the HDI of θ1 − θ2 misses the ROPE, and accept it when it lies inside.

    Both are closed. The posterior of the difference is found by quadrature, not by sampling.

    Parameters
    ----------
    rope : (float, float)
        The differences that count as none, within [−1, 1].
    level : float
    prior : Beta or (Beta, Beta)
        One prior serves each arm. The shapes are at least 0.1.
    accept_level : float, optional
        The level of the interval that must lie inside. By default `level`.
    ratio : float
        Arm 2 has ceil(ratio·n) trials.

    Examples
    --------
    505 against 495 of 1000: are the arms within six points of each other?

    >>> test = HDIRope((-0.06, 0.06))
    >>> [round(limit, 4) for limit in test.interval((505, 495), 1000)]
    [-0.0338, 0.0537]
    >>> test.decide((505, 495), 1000)
    Decision.ACCEPT
    """

    rope: tuple[Number, Number]
    _: KW_ONLY
    level: Number = 0.95
    prior: Prior | tuple[Prior, Prior] = UNIFORM
    accept_level: Number | None = None
    ratio: Number = 1

    def __post_init__(self) -> None:
        self._check_thresholds()
        self._check_ratio()
        checks.store(self, prior=checked_priors(self.prior))
        for prior in self.prior if isinstance(self.prior, tuple) else (self.prior,):
            if not isinstance(prior, Beta) or min(prior.a, prior.b) < difference.LEAST_SHAPE:
                allowed = f"a plain Beta with shapes of at least {difference.LEAST_SHAPE}"
                raise ValueError(checks.complaint("prior", prior, allowed))

    @property
    def _limits(self) -> limits.TableLimits:
        return limits.HIGHEST_DENSITY_INTERVAL

    def _against(self, arms: Arms, edge: Fraction) -> TableStatistic:
        return LessDense(arms, BOTH, self._priors, edge)

    def _interval_for(self, arms: Arms, y1: Ints, y2: Ints) -> tuple[Floats, Floats]:
        # The upper limit is the lower limit of θ2 − θ1, negated.
        shapes = self._priors.shapes(arms, y1, y2)[0]
        shapes = np.hstack([shapes, shapes[[2, 3, 0, 1]]])
        target = math.sqrt(self.cut)

        def excess(limit: Floats, rows: Ints) -> Floats:  # nearly linear for a normal posterior
            mass, above = difference.log_mass_less_dense(shapes[:, rows], limit)
            return np.asarray(target - np.where(above, 1, -1) * np.sqrt(-mass))

        mean, variances = difference.moments(shapes)
        sd = np.sqrt(variances.sum(axis=0))
        # No tail is longer than that of a gamma density with the least shape.
        low, high = np.maximum(mean - 4 * (1 + self.cut) * sd, -1), np.minimum(mean + 2 * sd, 1)
        lower, negated = rising_root(excess, low, high, 1e-12 * sd.min()).reshape(2, -1)
        # At a level below 1e-7, rounding may leave the two limits the wrong way round.
        return np.minimum(lower, -negated), np.maximum(lower, -negated)
