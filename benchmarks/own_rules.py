"""A user's own rule, and a distribution at stopping, beside vectorised simulations of them."""

import numpy as np
from scipy import special

import exactroc as er
from benchmarks.harness import Floor, Job
from exactroc import ttest, twoarm

PRIOR_VARIANCE, A_B_LOOKS, CONVERSION = 0.01**2, range(500, 10_001, 500), 0.1
T_LOOKS, EFFECT, QUANTILES = range(10, 110), 0.3, [0.05, 0.25, 0.5, 0.75, 0.95]


def mixture_sprt(y, n):
    p1, p2 = y[0] / n, y[1] / n
    variance = np.maximum(p1 * (1 - p1) + p2 * (1 - p2), 1e-12) / n
    shrinkage = PRIOR_VARIANCE / (PRIOR_VARIANCE + variance)
    return np.log1p(-shrinkage) / 2 + shrinkage * (p1 - p2) ** 2 / (2 * variance)


def exact_false_positives():
    test = twoarm.Statistic(mixture_sprt, np.log(20), vectorized=True)
    return er.rates(test, er.Looks(A_B_LOOKS), (CONVERSION, CONVERSION)).reject


def simulated_false_positives(paths=1_000_000, batch=20_000):
    rng, rejections = np.random.default_rng(1), 0
    for _ in range(paths // batch):
        y, rejected = np.zeros((2, batch), dtype=int), np.zeros(batch, dtype=bool)
        for n in A_B_LOOKS:
            y += rng.binomial(A_B_LOOKS.step, CONVERSION, y.shape)
            rejected |= mixture_sprt(y, n) > np.log(20)
        rejections += rejected.sum()
    return rejections / paths


def exact_quantiles():
    return er.distribution(ttest.BayesFactor(10), er.Looks(T_LOOKS), EFFECT).quantile(QUANTILES)


def jzs_on_a_grid(t, n):
    """BF10 as a mixture of normal priors (Rouder and others, 2009), summed over log g."""
    log_g, step = np.linspace(-6, 14, 60, retstep=True)
    g = np.exp(log_g)[:, None]
    weights = step / (2 * np.sqrt(np.pi * g)) * np.exp(-1 / (4 * g)) / np.sqrt(1 + n * g)
    ratio = (1 + t**2 / ((1 + n * g) * (n - 1))) / (1 + t**2 / (n - 1))
    return special.logsumexp(-n / 2 * np.log(ratio), b=weights, axis=0)


def simulated_quantiles(paths=400_000):
    """Running sums of the studies that go on, with BF10 interpolated at each look."""
    rng, grid, ends = np.random.default_rng(1), np.linspace(0, 12, 121), []
    total = rng.normal(EFFECT * T_LOOKS[0], T_LOOKS[0] ** 0.5, paths)
    squares = total**2 / T_LOOKS[0] + rng.chisquare(T_LOOKS[0] - 1, paths)
    for n in T_LOOKS:
        log_bf = jzs_on_a_grid(grid, n)
        accept, reject = np.interp([-np.log(10), np.log(10)], log_bf, grid) ** 2
        t2 = total**2 * (n - 1) / (n * squares - total**2)
        stops = (t2 > reject) | (t2 < accept) | (n == T_LOOKS[-1])
        ends.append(np.interp(np.sqrt(t2[stops]), grid, log_bf))
        total, squares = total[~stops], squares[~stops]
        x = rng.normal(EFFECT, 1, total.size)
        total, squares = total + x, squares + x * x
    return np.exp(np.quantile(np.concatenate(ends), QUANTILES))


JOBS = [
    Job(
        "A user's mixture SPRT, 20 looks to 10,000 an arm",
        exact_false_positives,
        Floor("a million simulated paths", simulated_false_positives, same=False),
        3,
    ),
    Job(
        "Quantiles of the JZS Bayes factor at stopping, 100 looks",
        exact_quantiles,
        Floor("400,000 simulated paths", simulated_quantiles, same=False),
        3,
    ),
]
