"""Welch's test and TOST, beside the simulations that people run for their power."""

import numpy as np
from scipy import special, stats

import exactroc as er
from benchmarks.harness import Floor, Job, Python
from exactroc import ttest

STUDIES, BATCH = 400_000, 4000
SD_RATIO = 2
SDS = np.sqrt(2 / (1 + SD_RATIO**2)) * np.array([1, SD_RATIO])


def welch_power(n, d):
    return er.rates(ttest.PValue(groups=2, equal_var=False, sd_ratio=SD_RATIO), n, d).reject


def scipy_simulation(n, d):
    """Raw observations, in batches that stay in the cache."""
    rng, rejections = np.random.default_rng(1), 0
    for _ in range(STUDIES // BATCH):
        x, y = rng.normal(d, SDS[0], (n, BATCH)), rng.normal(0, SDS[1], (n, BATCH))
        rejections += np.sum(stats.ttest_ind(x, y, equal_var=False).pvalue <= 0.05)
    return rejections / STUDIES


def simulated_summaries(n, d):
    """Three draws a study, and a p-value only between the two extreme critical values."""
    rng, rejections = np.random.default_rng(1), 0
    variances = SDS**2 / n
    least, most = special.stdtrit([2 * n - 2, n - 1], 0.975) ** 2
    for _ in range(STUDIES // BATCH):
        first, second = (rng.gamma((n - 1) / 2, 2 * v / (n - 1), BATCH) for v in variances)
        squared = rng.normal(d, np.sqrt(variances.sum()), BATCH) ** 2 / (first + second)
        near = (squared >= least) & (squared < most)
        first, second = first[near], second[near]
        df = (n - 1) * (first + second) ** 2 / (first**2 + second**2)
        rejections += np.sum(squared >= most)
        rejections += np.sum(special.stdtr(df, -np.sqrt(squared[near])) <= 0.025)
    return rejections / STUDIES


def power_jobs(n, d):
    name = f"Welch's power, {n} in each group"
    raw = Python("400,000 studies by scipy's ttest_ind", lambda: scipy_simulation(n, d))
    summaries = Floor("400,000 studies as summaries", lambda: simulated_summaries(n, d), same=False)
    return [Job(name, lambda: welch_power(n, d), peer, target=100) for peer in (raw, summaries)]


def tost_size():
    test = ttest.CIRope((-0.5, 0.5), level=0.9, scale="raw", groups=2)
    return er.sample_size(test, 0, decision="accept").n


JOBS = [
    *power_jobs(25, 0.6),
    *power_jobs(10, 1.3),
    Job("Welch's power at 100 effects", lambda: welch_power(25, np.linspace(0, 1.5, 100))),
    Job("Sample size of TOST", tost_size),
]
