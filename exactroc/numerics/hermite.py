"""Noncentral t tails at many degrees of freedom, as P(T > t) = E Φ(λ − tS) on a few nodes.

With η²/2 = S² − 1 − log S² (Temme's variable), the density of x = η·√(ν/2) is the standard normal
density times d log S/dη. Both S and that factor are power series in η, so Gauss–Hermite nodes in x
serve every ν. All terms are positive, so small tails keep their digits.
"""

from functools import cache

import numpy as np
from numpy.polynomial import hermite_e
from scipy import special

from exactroc.numerics.arrays import Floats, log_sum

_LEAST_DF, _TERMS = 24, 24
# A rule of each size has twelve digits up to this steepness of the integrand's log.
_NODE_COUNTS, _STEEPEST = (6, 10, 16, 28), (0.15, 0.6, 1.4, 2.8)


@cache
def _series() -> tuple[Floats, Floats]:
    """The coefficients of S − 1 and of d log S/dη, which follow from 2(S² − 1)·dS/dη = ηS."""
    s, powers = np.zeros(_TERMS + 1), np.arange(1, _TERMS + 1)
    s[:2] = 1, 0.5
    for k in range(2, _TERMS + 1):
        excess = np.r_[0, np.convolve(s, s)[1:]]
        s[k] = (s[k - 1] - 2 * np.convolve(excess, s[1:] * powers)[k]) / (2 * k + 2)
    slope = s[1:] * powers
    for k in range(1, _TERMS):
        slope[k] -= slope[:k] @ s[k:0:-1]
    return np.r_[0, s[1:-1]], slope


@cache
def _rule(count: int) -> Floats:
    """The matrices from powers of √(2/ν) to S − 1 at the nodes, and to the nodes' weights."""
    nodes, weights = hermite_e.hermegauss(count)
    powers = np.vander(nodes, _TERMS, increasing=True)
    excess, slope = _series()
    return np.array([powers * excess, powers * slope * weights[:, None]])


def _powers(x: Floats) -> Floats:
    """x⁰, x¹, ... in rows, by doubling: five times as fast as `np.vander`."""
    powers, known = np.ones((_TERMS, len(x))), 1
    while known < _TERMS:
        np.multiply(powers[: min(known, _TERMS - known)], x, out=powers[known : 2 * known])
        x, known = x * x, 2 * known
    return powers


def log_tail(t: Floats, df: Floats, shift: Floats) -> Floats:
    """log P(T > t) for flat arrays of one length; NaN where no rule is good enough."""
    spread, gap = np.sqrt(2 / df), shift - t
    with np.errstate(over="ignore"):
        # The last term allows for the curvature of S in x.
        steepness = spread * (np.abs(t) / 2 * (3 + np.maximum(-gap, 0)) + 2.5)
    result, fit = np.full(len(t), np.nan), (steepness < _STEEPEST[-1]) & (df >= _LEAST_DF)
    if not fit.any():
        return result
    t, spread, gap = t[fit], spread[fit], gap[fit]
    count = _NODE_COUNTS[np.searchsorted(_STEEPEST, steepness[fit].max())]
    excess, weights = _rule(count) @ _powers(spread)
    weights /= weights.sum(axis=0)
    z = gap - t * excess
    if z.min() > -35:
        logs = np.log(np.einsum("ij,ij->j", weights, special.ndtr(z)))
    else:
        logs = log_sum(np.log(weights) + special.log_ndtr(z), axis=0)
    result[fit] = np.minimum(logs, 0)
    return result
