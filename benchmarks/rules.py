"""The four methods as a user would code them with scipy, rightly and with each familiar mistake.

A rule takes (y, n, threshold), with y an array, and says which outcomes reject.
"""

from functools import cache, partial
from math import sin

import numpy as np
from scipy import optimize, special, stats

ROPE = ((1 - sin(0.1)) / 2, (1 + sin(0.1)) / 2)


def pvalue(y, n, alpha, null=0.5, *, sides=2, closed=1, strict=False):
    p = sides * np.minimum(stats.binom.cdf(y, n, null), stats.binom.sf(y - closed, n, null))
    return p < alpha * (1 - 1e-12) if strict else p <= alpha * (1 + 1e-12)


def minlike(y, n, alpha, null=0.5):
    pmf = stats.binom.pmf(np.arange(n + 1), n, null)
    return (pmf * (pmf <= pmf[y][..., None] * (1 + 1e-7))).sum(axis=-1) <= alpha


def z_test(y, n, alpha, null=0.5, correction=0):
    z = (abs(y - n * null) - correction) / np.sqrt(n * null * (1 - null))
    return 2 * stats.norm.sf(z) <= alpha


def bayes_factor(y, n, threshold, null=0.5, *, prior=(1, 1), power=1):
    a, b = prior
    log_m1 = special.betaln(a + y, b + n - y) - special.betaln(a, b)
    return power * (log_m1 - y * np.log(null) - (n - y) * np.log1p(-null)) > np.log(threshold)


def misses(low, high):
    return (high < ROPE[0]) | (low > ROPE[1])


def wilson(y, n, level, tails=2):
    z = stats.norm.isf((1 - level) / tails)
    centre, margin = y + z * z / 2, z * np.sqrt(y * (n - y) / n + z * z / 4)
    return misses((centre - margin) / (n + z * z), (centre + margin) / (n + z * z))


def wald(y, n, level):
    margin = stats.norm.isf((1 - level) / 2) * np.sqrt(y * (n - y) / n**3)
    return misses(y / n - margin, y / n + margin)


@cache
def _shortest(a, b, level):
    def limits(below):
        return special.betaincinv(a, b, below), special.betaincinv(a, b, below + level)

    def width(below):
        return limits(below)[1] - limits(below)[0]

    bounds = (0, 1 - level)
    return limits(optimize.minimize_scalar(width, bounds=bounds, options={"xatol": 1e-12}).x)


def hdi(y, n, level, prior=(1, 1)):
    return misses(*np.vectorize(_shortest)(prior[0] + y, prior[1] + n - y, level))


def equal_tailed(y, n, level, prior=(1, 1)):
    return misses(*stats.beta.interval(level, prior[0] + y, prior[1] + n - y))


RIGHT = {"pvalue": pvalue, "bf": bayes_factor, "ci_rope": wilson, "hdi_rope": hdi}

# The mistake's name, its method, the rule, and the settings at which it changes a decision.
WRONG = [
    ("< for ≤", "pvalue", partial(pvalue, strict=True), {}),
    ("one tail for two", "pvalue", partial(pvalue, sides=1), {}),
    ("an off-by-one tail", "pvalue", partial(pvalue, closed=0), {}),
    ("another two-sided convention", "pvalue", minlike, {"null": 0.3}),
    ("a normal approximation", "pvalue", z_test, {}),
    ("BF01 for BF10", "bf", partial(bayes_factor, power=-1), {}),
    (
        "swapped prior shapes",
        "bf",
        lambda *data, prior: bayes_factor(*data, prior=prior[::-1]),
        {"prior": (1, 5)},
    ),
    ("Wald for Wilson", "ci_rope", wald, {}),
    ("an equal-tailed interval for the HDI", "hdi_rope", equal_tailed, {}),
    ("90% for 95%", "ci_rope", partial(wilson, tails=1), {}),
]
