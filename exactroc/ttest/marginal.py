"""The ratio of two marginal likelihoods of t: a Bayes factor, or posterior odds."""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from exactroc.core.densities import Cauchy
from exactroc.core.priors import Prior
from exactroc.core.statistic import Evaluated
from exactroc.numerics.arrays import Floats, Values, log_sum
from exactroc.numerics.noncentral import BATCH, LOG_SQRT_2PI, Likelihood
from exactroc.numerics.quadrature import in_batches
from exactroc.ttest.design import Sizes
from exactroc.ttest.effects import is_symmetric, log_average
from exactroc.ttest.engine.statistic import StatisticOfT

# The trapezoidal rule in log g errs by about exp(−π²/step), and each margin by less than 1e-12.
_STEP, _LEFT_MARGIN, _RIGHT_MARGIN = 0.3, 4.3, 14.0
_NODE_COUNTS = 8  # node counts are multiples of this, so that many values share one


def _jzs_batch(scale: float, nodes: int, t: Floats, sizes: Sizes) -> Floats:
    log_g = 2 * math.log(scale) - _LEFT_MARGIN + _STEP * np.arange(nodes)[:, None]
    t_squared, gain = t * t, np.exp(log_g) * sizes.root_n**2
    inflation = 1 + gain
    gain /= inflation
    if sizes.known_variance:
        terms = gain * (t_squared / 2)
    else:
        terms = (sizes.df + 1) / 2 * np.log1p(gain * t_squared / (sizes.df + t_squared / inflation))
    terms -= np.log(inflation) / 2
    terms -= (log_g + scale**2 * np.exp(-log_g)) / 2
    peak = terms.max(axis=0)
    values = np.exp(terms - peak)
    # Beyond the last node the integrand falls as 1/g: a geometric series.
    total = values.sum(axis=0) + values[-1] / math.expm1(_STEP)
    return np.asarray(peak + np.log(total * (_STEP * scale)) - LOG_SQRT_2PI)


def log_jzs(scale: float, t: Floats, sizes: Sizes) -> Floats:
    """log BF10 for a Cauchy prior about 0, as a mixture of Normal(0, g) priors.

    Each of those has a closed form (Rouder and others, 2009), which leaves one integral over g.
    """
    width = np.log1p((1 + t * t) / (sizes.root_n * scale) ** 2) + _LEFT_MARGIN + _RIGHT_MARGIN
    counts = _NODE_COUNTS * np.ceil((width / _STEP + 1) / _NODE_COUNTS).astype(int)
    result = np.empty(len(t))
    for nodes in set(counts.tolist()):
        rows = counts == nodes
        result[rows] = in_batches(partial(_jzs_batch, scale, nodes), BATCH, t[rows], sizes[rows])
    return result


def log_marginal_ratio(prior: Prior, t: Floats, sizes: Sizes) -> Floats:
    """log of the density of t under a prior, over its density at d = 0."""
    if all(piece.low == piece.high == 0 for piece in prior.pieces):
        return np.full(len(t), log_sum(np.array([piece.log_factor for piece in prior.pieces])))
    if isinstance(prior, Cauchy) and prior.loc == 0:
        return log_jzs(float(prior.scale), t, sizes)

    def batch(t: Floats, sizes: Sizes) -> Floats:
        likelihood = Likelihood(t, sizes.df)
        return log_average(prior, likelihood, likelihood.log_ratio, sizes.root_n)

    return in_batches(batch, BATCH, t, sizes)


@dataclass(frozen=True)
class MarginalRatio(StatisticOfT):
    """The log ratio. It has at most one minimum, since the noncentral t is totally positive."""

    under_null: Prior
    under_alternative: Prior
    # Whether the tails have thresholds of their own, which makes it worth finding where they meet.
    tells_tails: bool = False
    monotone = True

    @cached_property
    def symmetric(self) -> bool:
        return is_symmetric(self.under_null) and is_symmetric(self.under_alternative)

    @property
    def relative_cost(self) -> float:
        if self.symmetric and isinstance(self.under_alternative, Cauchy):
            return 1
        pieces = self.under_null.pieces + self.under_alternative.pieces
        return sum(0.1 if piece.density is None else 10 for piece in pieces)

    def evaluate(self, t: Floats, n: Values, /) -> Evaluated:
        evaluated = super().evaluate(t, n)
        if not (self.tells_tails and len(t)):
            return evaluated
        ns, row = np.unique(np.broadcast_to(n, t.shape), return_inverse=True)
        return evaluated._replace(upper=t >= self.level_sets(self.design.sizes(ns)).centre[row])

    def strength(self, t: Floats, sizes: Sizes) -> Floats:
        alternative = log_marginal_ratio(self.under_alternative, t, sizes)
        return alternative - log_marginal_ratio(self.under_null, t, sizes)
