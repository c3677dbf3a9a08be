"""Tests against a margin, the slow way: bisection in mpmath, and sums over every table."""

from fractions import Fraction

import mpmath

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
