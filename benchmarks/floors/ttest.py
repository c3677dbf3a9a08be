"""t-tests."""

import numpy as np
from scipy import special


def power(n, d):
    critical, shift = special.stdtrit(n - 1, 0.025), d * np.sqrt(n)
    return special.nctdtr(n - 1, -shift, critical) + special.nctdtr(n - 1, shift, critical)


def default_bayes_factors(ts, n):
    """Two groups of n. The JZS integral, by one trapezoidal rule in log g for every t."""
    step, df, squared_scale = 0.5, 2 * n - 2, 0.5
    g = np.exp(np.arange(-4.5, 19, step))
    spread = 1 + n / 2 * g
    weights = step * np.sqrt(squared_scale / (2 * np.pi * g * spread))
    weights *= np.exp(-squared_scale / (2 * g))
    squares = ts[:, None] ** 2
    return ((df + squares) / (df + squares / spread)) ** ((df + 1) / 2) @ weights


def intervals_for_d(ts, n):
    """All limits at once, by a secant step on the probit scale, where the cdf is nearly linear."""
    df, z = n - 1, special.ndtri(np.array([[0.975], [0.025]]))
    spread = np.sqrt(1 + ts * ts / (2 * df))

    def excess(shift):
        return special.ndtri(special.nctdtr(df, shift, ts)) - z

    first = ts * (1 - 1 / (4 * df)) - z * spread
    first_excess = excess(first)
    second = first + first_excess * spread
    second_excess = excess(second)
    return (second - second_excess * (second - first) / (second_excess - first_excess)) / np.sqrt(n)
