"""Priors on Cohen's d: which ones are allowed, and their integrals against the likelihood."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from exactroc.core import checks
from exactroc.core.densities import Cauchy, LocationScale, Normal, StudentFamily
from exactroc.core.priors import Piece, Prior
from exactroc.numerics import noncentral
from exactroc.numerics.arrays import Floats, Ints, Values, log, log_sum
from exactroc.numerics.noncentral import BATCH, LOG_SQRT_2PI, Likelihood
from exactroc.numerics.quadrature import RowFunction, in_batches, log_integral
from exactroc.ttest.design import Sizes

DEFAULT_PRIOR = Cauchy(math.sqrt(0.5))
# No hypothesis concerns a larger effect. The limit keeps every region's edges within reach.
MAX_EFFECT = 1000
# The scales of a prior. In a narrower one, rounding d would show in the ninth digit.
_SCALES, _LEAST_SCALE_PER_LOC = (1e-10, 1e10), 1e-6
# With fewer degrees of freedom, a Student prior has real mass beyond the range of a float.
_LEAST_DF = 0.1
# Where a prior's log tail changes by less than this, one Gauss rule integrates its density.
_SHORT, (_GAUSS_NODES, _GAUSS_WEIGHTS) = 2e-3, np.polynomial.legendre.leggauss(8)
_PRIOR_MARKS = np.array([-8.0, -2.5, 0.0, 2.5, 8.0])


def checked_effect_prior(name: str, prior: Any) -> Prior:
    allowed = "a prior on an effect size, such as Cauchy(1) or Normal(0.5, 0.1)"
    if not isinstance(prior, Prior):
        raise TypeError(checks.complaint(name, prior, allowed))
    for piece in prior.pieces:
        density, places = piece.density, [max(float(piece.low), 0), -min(float(piece.high), 0)]
        if isinstance(density, LocationScale):
            places.append(abs(float(density.loc)))
            least = max(_SCALES[0], _LEAST_SCALE_PER_LOC * places[-1])
            if not least <= density.scale <= _SCALES[1]:
                scales = f"of a scale from {least:g} to {_SCALES[1]:g} (or a Point)"
                raise ValueError(checks.complaint(name, prior, scales))
            if isinstance(density, StudentFamily) and density.df < _LEAST_DF:
                raise ValueError(checks.complaint(name, prior, f"of a df of {_LEAST_DF} or more"))
        elif density is not None:
            raise ValueError(checks.complaint(name, prior, allowed))
        if max(places) > MAX_EFFECT:
            raise ValueError(checks.complaint(name, prior, f"located within ±{MAX_EFFECT}"))
    return prior


def family(piece: Piece) -> LocationScale:
    assert isinstance(piece.density, LocationScale)
    return piece.density


def is_symmetric(prior: Prior) -> bool:
    """Whether the prior is its own mirror image about 0."""

    def pieces(sign: int) -> list[tuple[Any, ...]]:
        described = []
        for piece in prior.pieces:
            loc, scale, df = (getattr(piece.density, name, 0) for name in ("loc", "scale", "df"))
            ends = sorted((sign * piece.low, sign * piece.high))
            kind = type(piece.density).__name__
            described.append((kind, sign * loc, scale, df, ends, round(piece.log_factor, 13)))
        return sorted(described)

    return pieces(1) == pieces(-1)


def _breaks(
    likelihood: Likelihood, root_n: Floats, loc: float, scale: float, low: Values, high: Values
) -> Floats:
    """Panels of λ for an integral over d from `low` to `high`; none unless low < high."""
    low, high = (np.where(low < high, np.clip(end, -1e145, 1e145), 0) for end in (low, high))
    return likelihood.breaks(
        low * root_n, high * root_n, root_n[:, None] * (loc + scale * _PRIOR_MARKS)
    )


def log_average(
    prior: Prior,
    likelihood: Likelihood,
    log_value: RowFunction,
    root_n: Floats,
    low: Values = -math.inf,
    high: Values = math.inf,
) -> Floats:
    """log ∫ value(d·√N) dprior(d), where value is a multiple of the likelihood.

    `low` and `high` limit the integral.
    """

    def log_integrand(piece: Piece, shift: Floats, rows: Ints) -> Floats:
        scale = root_n[rows, None]
        density = family(piece).log_density(shift / scale) + (piece.log_factor - np.log(scale))
        return np.asarray(log_value(shift, rows) + density)

    total = np.full(len(root_n), -np.inf)
    for piece in prior.pieces:
        if piece.density is None:
            value = log_value(float(piece.low) * root_n[:, None], np.arange(len(root_n)))
            inside = (low <= float(piece.low)) & (float(piece.low) <= high)
            total = np.logaddexp(total, np.where(inside, piece.log_factor + value[:, 0], -np.inf))
        else:
            ends = np.maximum(low, float(piece.low)), np.minimum(high, float(piece.high))
            place = float(family(piece).loc), float(family(piece).scale)
            breaks = _breaks(likelihood, root_n, *place, *ends)
            total = log_integral(partial(log_integrand, piece), breaks, total)
    return total


def posterior_between(prior: Prior, t: Floats, sizes: Sizes, low: Floats, high: Floats) -> Floats:
    """P(low ≤ d ≤ high | t), for flat arrays."""

    def batch(t: Floats, sizes: Sizes, low: Floats, high: Floats) -> Floats:
        likelihood = Likelihood(t, sizes.df)
        average = partial(log_average, prior, likelihood, likelihood.log_shape, sizes.root_n)
        return np.exp(np.minimum(average(low, high) - average(), 0))

    return in_batches(batch, BATCH, t, sizes, low, high)


def _log_beyond(density: LocationScale) -> Callable[[Floats], Floats]:
    """log P(standardised d > z), for arrays."""
    if isinstance(density, Normal):
        return lambda z: np.asarray(special.log_ndtr(-z))
    if isinstance(density, StudentFamily):
        if density.df == 1:
            return lambda z: np.log(np.arctan2(1, z) / np.pi)
        return lambda z: noncentral.log_central_tail(z, float(density.df))

    def moment(z: Floats) -> Floats:
        # The tail is Φ(−z) + z·φ(z).
        size = np.abs(z)
        ratio = special.erfcx(size / math.sqrt(2)) * math.sqrt(math.pi / 2)
        smaller = np.log(ratio + size) - size * size / 2 - LOG_SQRT_2PI
        return np.asarray(np.where(z > 0, smaller, np.log1p(-np.exp(smaller))))

    return moment


def _log_piece_tail(piece: Piece, sign: int, t: Floats, sizes: Sizes) -> Floats:
    """log ∫ P(sign·T > t | d) dpiece(d).

    By parts this is the tail at the piece's near end, plus the integral of the tail's slope times
    the piece's mass beyond d.
    """
    root_n = sizes.root_n
    low, high = sorted((sign * float(piece.low), sign * float(piece.high)))
    at_end = np.full(len(t), -np.inf)
    if low > -1e100:
        at_end = piece.log_mass + noncentral.log_tail(t, sizes.df, low * root_n)
    if piece.density is None:
        return at_end
    density, slope = family(piece), Likelihood(t, sizes.df, tail=True)
    loc, scale, log_beyond = sign * float(density.loc), float(density.scale), _log_beyond(density)
    side = 1 if high > loc else -1  # the tails that are small over the piece
    beyond_end = log_beyond(np.array([side * (high - loc) / scale])) if high < 1e100 else -np.inf

    def log_integrand(shift: Floats, rows: Ints) -> Floats:
        d = shift / root_n[rows, None]
        beyond = log_beyond(side * (d - loc) / scale)
        gap = np.abs(beyond - beyond_end)
        mass = np.maximum(beyond, beyond_end) + log(-np.expm1(-gap))
        # The difference cancels over a short stretch, such as all of Cauchy(1e6).truncate(0, 1).
        if (short := gap < _SHORT).any():
            half = np.abs(high - d[short]) / 2
            inside = sign * (high - half[:, None] * (1 + _GAUSS_NODES))
            mass[short] = log(half) + log_sum(density.log_density(inside) + np.log(_GAUSS_WEIGHTS))
        return np.asarray(slope.log_shape(shift, rows) + mass + (piece.log_factor - LOG_SQRT_2PI))

    return log_integral(log_integrand, _breaks(slope, root_n, loc, scale, low, high), at_end)


def log_predictive_tail(prior: Prior, sign: int, t: Floats, sizes: Sizes) -> Floats:
    """log P(sign·T > t), with d drawn from the prior."""
    t = np.clip(t, -noncentral.LARGEST_T, noncentral.LARGEST_T)
    parts = [in_batches(partial(_log_piece_tail, p, sign), BATCH, t, sizes) for p in prior.pieces]
    return np.asarray(np.minimum(np.logaddexp.reduce(parts), 0))
