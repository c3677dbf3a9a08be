"""Tests against a margin, the slow way: bisection in mpmath, and sums over every table."""

from fractions import Fraction

import mpmath
import numpy as np
from scipy import optimize, stats

mp = mpmath.MPContext()
mp.dps = 50


def real(value):
    value = Fraction(str(value))
    return mp.mpf(value.numerator) / value.denominator


def line(null, scale):
    """θ1 = shift + slope·θ2."""
    return (real(null), real(1)) if scale == "difference" else (real(0), real(null))


def restricted_variance(y1, n1, y2, n2, shift, slope):
    """The likelihood is log-concave along the margin, so its slope changes sign at most once."""
    low, high = max(-shift / slope, real(0)), min((1 - shift) / slope, real(1))
    for _ in range(130):
        p2 = (low + high) / 2
        p1 = shift + slope * p2
        if slope * (y1 - n1 * p1) / (p1 * (1 - p1)) + (y2 - n2 * p2) / (p2 * (1 - p2)) > 0:
            low = p2
        else:
            high = p2
    return p1 * (1 - p1) / n1 + slope**2 * p2 * (1 - p2) / n2


def score_z(y1, n1, y2, n2, null, scale):
    shift, slope = line(null, scale)
    excess = mp.chop(real(y1) / n1 - shift - slope * y2 / n2, 1e-45)
    return excess / mp.sqrt(restricted_variance(y1, n1, y2, n2, shift, slope))


def score_table(n1, n2, null, scale):
    """z for every table, rounded so that equal values tie."""
    rows = [[score_z(y1, n1, y2, n2, null, scale) for y2 in range(n2 + 1)] for y1 in range(n1 + 1)]
    return np.array(rows, dtype=float).round(11)


def rate(region, theta1, theta2):
    """The probability of a region, or of a share of each table."""
    first, second = (
        stats.binom.pmf(np.arange(size), size - 1, np.clip(theta, 0, 1)[..., None])
        for size, theta in zip(region.shape, (theta1, theta2), strict=True)
    )
    return np.vecdot(first @ region, second)


def largest_along(height, null, scale):
    """The maximum of height(θ1, θ2) on a margin, from a grid and Brent's method."""
    shift, slope = map(float, line(null, scale))
    grid = np.linspace(max(-shift / slope, 0), min((1 - shift) / slope, 1), 601)
    heights = height(shift + slope * grid, grid)
    best = heights.argmax()
    found = optimize.minimize_scalar(
        lambda p2: -height(shift + slope * p2, p2),
        bounds=grid[[max(best - 1, 0), min(best + 1, 600)]],
        options={"xatol": 1e-10},
    )
    return max(-found.fun, heights[best])


def largest_over(height, low, high, scale):
    """The same from one margin to another, with Nelder and Mead's method inside."""
    inner = {low, high} - ({0, np.inf} if scale == "ratio" else {-1, 1})

    def inside(theta1, theta2):
        if scale == "difference":
            return (low <= theta1 - theta2) & (theta1 - theta2 <= high)
        return (low * theta2 <= theta1) & (theta1 / high <= theta2)

    axis = np.linspace(0, 1, 81)
    heights = height(axis[:, None], axis) * inside(axis[:, None], axis)
    found = optimize.minimize(
        lambda theta: -height(*theta) * inside(*theta),
        axis[list(np.unravel_index(heights.argmax(), heights.shape))],
        method="Nelder-Mead",
        bounds=[(0, 1)] * 2,
        options={"xatol": 1e-8, "fatol": 1e-15},
    )
    return max([-found.fun, *(largest_along(height, edge, scale) for edge in inner)])
