"""Rates of tests that need more than t, straight from their definitions.

Given the sample variances, a rejection is a normal tail. These average it over each variance in
turn, on the scale of its quantiles, and use neither the noncentral t nor the F distribution.
"""

import numpy as np
from scipy import integrate, special, stats


def _variance_nodes(df, step):
    """Sample variances over the true one, and their weights: the tanh-sinh rule on quantiles."""
    if df == 0:
        return np.ones(1), np.ones(1)
    x = np.arange(-3.2, 3.2 + step / 2, step)
    smaller = special.expit(-np.pi * np.abs(np.sinh(x)))
    squares = np.where(x < 0, stats.chi2.ppf(smaller, df), stats.chi2.isf(smaller, df))
    return squares / df, step * np.pi * np.cosh(x) * smaller * (1 - smaller)


def two_sample_tails(n1, n2, sd_ratio, d, levels, *, welch, prior_sd=0, null=0, step=0.04):
    """P(reject in the lower tail) and P(reject in the upper), at one level for each."""
    sd1 = (2 / (1 + sd_ratio**2)) ** 0.5
    sd2 = sd1 * sd_ratio
    (x1, w1), (x2, w2) = _variance_nodes(n1 - 1, step), _variance_nodes(n2 - 1, step)
    v1, v2 = sd1**2 * x1[:, None], sd2**2 * x2[None, :]
    if welch:
        error = np.sqrt(v1 / n1 + v2 / n2)
        df = error**4 / ((v1 / n1) ** 2 / (n1 - 1) + (v2 / n2) ** 2 / (n2 - 1))
    else:
        df = n1 + n2 - 2
        error = np.sqrt(((n1 - 1) * v1 + (n2 - 1) * v2) / df * (1 / n1 + 1 / n2))
    spread = np.sqrt(sd1**2 / n1 + sd2**2 / n2 + prior_sd**2)
    tails = []
    for side, level in zip((-1, 1), levels, strict=True):
        shift = side * null * (1 / n1 + 1 / n2) ** -0.5
        critical = stats.nct.isf(level, df, shift) if null else stats.t.isf(level, df)
        tails.append(w1 @ special.ndtr((side * d - critical * error) / spread) @ w2)
    return tails


def raw_interval_rates(n1, n2, rope, d, level, accept_level, prior_sd=0):
    """P(the t interval lies below the ROPE), P(above it) and P(inside it), where σ is 1."""
    df, unit = (n1 + n2 - 2, (1 / n1 + 1 / n2) ** 0.5) if n2 else (n1 - 1, n1**-0.5)
    spread, low, high = np.hypot(unit, prior_sd), rope[0] - d, rope[1] - d
    outer, inner = (stats.t.isf((1 - each) / 2, df) * unit for each in (level, accept_level))
    sd = stats.chi(df, scale=df**-0.5)
    least, most = sd.ppf(1e-15), sd.isf(1e-15)

    def average(chance, most):
        steps = [
            (abs(e) + k * spread) / c
            for e in (low, high)
            for c in (outer, inner)
            for k in (-8, 0, 8)
        ]
        points = [s for s in [1, *steps] if least < s < most]
        options = {"points": points or None, "epsabs": 1e-12, "epsrel": 1e-12, "limit": 200}
        return integrate.quad(lambda s: chance(s) * sd.pdf(s), least, most, **options)[0]

    def below(x):
        return special.ndtr(x / spread)

    widest = max(min((high - low) / (2 * inner), most), least)
    return (
        average(lambda s: below(low - outer * s), most),
        average(lambda s: below(-high - outer * s), most),
        average(lambda s: below(high - inner * s) - below(low + inner * s), widest),
    )
