"""Simulations as users write them with scipy, rightly and with familiar mistakes.

Each takes a generator, and gives a table. Its keyword arguments switch a mistake on.
"""

import itertools
from functools import partial

import numpy as np
from scipy import special, stats

import exactroc as er

REPS, STUDIES = 2000, 500
PVALUE = {"method": "pvalue", "threshold": 0.05}


def over_grid(simulate, **axes):
    """A row for each result of simulate(*values), at every combination of the axes' values."""
    rows = []
    for values in itertools.product(*axes.values()):
        columns = dict(zip(axes, values, strict=True)) | simulate(*values)
        rows.append(np.broadcast_arrays(*map(np.atleast_1d, columns.values())))
    return dict(zip(columns, map(np.concatenate, zip(*rows, strict=True)), strict=True))


def signif(values, digits=4):
    return np.array([float(f"{value:.{digits}g}") for value in values])


def t_test(rng, n, d, reps, *, ratio=1, sds=(2, 2), welch=False, total=False, variance=False):
    """t and p for two groups."""
    sizes = np.array([n, ratio * n]) // (1 + ratio if total else 1)
    difference, spreads = d * np.sqrt(np.mean(np.square(sds))), np.square(sds) if variance else sds
    x, y = map(rng.normal, (difference, 0), spreads, ((size, reps) for size in sizes))
    summaries = [v for z in (x, y) for v in (z.mean(axis=0), z.std(axis=0, ddof=1), len(z))]
    return stats.ttest_ind_from_stats(*summaries, equal_var=not welch)


def t_rates(rng, **options):
    def cell(n, d):
        return {"rate": np.mean(t_test(rng, n, d, REPS, **options).pvalue <= 0.05)}

    return over_grid(cell, n=[12, 24, 48], d=[0, 0.5, 0.8]) | PVALUE | {"groups": 2, "reps": REPS}


def unequal_rates(rng, *, meant="welch", **options):
    table = t_rates(rng, **{"ratio": 2, "sds": (3, 1), "welch": meant == "welch"} | options)
    return table | {"ratio": 2, "sd_ratio": 1 / 3, "variant": meant}


def t_studies(rng, *, outcome=True, **options):
    def cell(n, d):
        t, p = t_test(rng, n, d, STUDIES, **options)
        return {"pvalue": signif(p)} | ({"t": t.round(3)} if outcome else {})

    return over_grid(cell, n=[12, 48], d=[0, 0.8]) | {"groups": 2}


def chi_squared(rng, n, theta1, reps, *, yates=False, total=False, one_seed=False):
    """The counts and p, against a proportion of 0.2."""
    n, seeds = n // 2 if total else n, rng.integers(2**32, size=2)
    streams = map(np.random.default_rng, seeds[[0, 0]] if one_seed else seeds)
    y1, y2 = (each.binomial(n, p, reps) for each, p in zip(streams, (theta1, 0.2), strict=True))
    gap, successes = np.maximum(abs(y1 - y2) - yates, 0), y1 + y2
    square = 2 * n * gap**2 / np.maximum(successes * (2 * n - successes), 1)
    return y1, y2, special.chdtrc(1, square)


TWO_ARMS = PVALUE | {"variant": "chi2", "theta2": 0.2}


def two_arm_rates(rng, **options):
    def cell(n, theta1):
        return {"rate": np.mean(chi_squared(rng, n, theta1, REPS, **options)[2] <= 0.05)}

    return over_grid(cell, n=[50, 100, 200], theta1=[0.2, 0.3]) | TWO_ARMS | {"reps": REPS}


def two_arm_studies(rng, **options):
    def cell(n, theta1):
        y1, y2, p = chi_squared(rng, n, theta1, STUDIES, **options)
        return {"y1": y1, "y2": y2, "pvalue": p.round(4)}

    return over_grid(cell, n=[50, 200], theta1=[0.2, 0.3]) | TWO_ARMS


def peeking(rng, d, reps, *, fresh=False, only_last=False):
    """The p-value on which a one-sample t-test ends, with looks at 10, 20 and 30."""
    x, ends = rng.normal(d, size=(30, reps)), None
    for n in (30,) if only_last else (30, 20, 10):
        sample = rng.normal(d, size=(n, reps)) if fresh else x[:n]
        p = 2 * special.stdtr(n - 1, -abs(sample.mean(axis=0)) * n**0.5 / sample.std(0, ddof=1))
        ends = p if ends is None else np.where(p <= 0.05, p, ends)
    return ends


PEEKING = PVALUE | {"groups": 1, "n": 30, "looks": "10 20 30"}


def peeking_rates(rng, **options):
    table = over_grid(
        lambda d: {"rate": np.mean(peeking(rng, d, REPS, **options) <= 0.05)}, d=[0, 0.2, 0.4]
    )
    return table | PEEKING | {"reps": REPS}


def peeking_studies(rng, **options):
    return (
        over_grid(lambda d: {"pvalue": signif(peeking(rng, d, REPS, **options))}, d=[0, 0.4])
        | PEEKING
    )


def bayes_factors(y, n, *, constant=True, power=1):
    log_m1 = special.betaln(2 + y, 2 + n - y) - constant * special.betaln(2, 2)
    return np.exp(power * (log_m1 + n * np.log(2)))


def count_studies(rng, *, outcome=True, bias=0.0, **options):
    def cell(n, theta):
        y = rng.binomial(n, theta + bias, STUDIES)
        return {"bf10": signif(bayes_factors(y, n, **options))} | ({"y": y} if outcome else {})

    return over_grid(cell, n=[20, 60], theta=[0.5, 0.7]) | {"prior_a": 2, "prior_b": 2}


WIDE = {"power_p": er.PValue(), "power_bf": er.BayesFactor(3, prior=er.Beta(2, 2))}


def wide_rates(rng, **options):
    def cell(n, theta):
        y = rng.binomial(n, theta, REPS)
        p = 2 * stats.binom.cdf(np.minimum(y, n - y), n, 0.5)
        return {
            "power_p": np.mean(p <= 0.05),
            "power_bf": np.mean(bayes_factors(y, n, **options) > 3),
        }

    return over_grid(cell, n=[20, 50, 100], theta=[0.5, 0.6, 0.7]) | {"reps": REPS}


def check(table):
    return er.check_rates(table, test=WIDE if "power_p" in table else None)


TOTAL, VARIANCE = "the total n for n per group", "a variance passed as a standard deviation"
CONSTANT, FRESH = "the prior's constant", "fresh data at each look"
# Each kind of table: its correct simulation, and by the start of each mistake's name, the options
# that make it. A name in brackets is a fault that the checker has no name for.
KINDS = {
    "Rates, t-test": (t_rates, {TOTAL: {"total": True}, VARIANCE: {"variance": True}}),
    "Rates, Welch's test": (
        unequal_rates,
        {"Student's test for Welch's": {"welch": False}, VARIANCE: {"variance": True}},
    ),
    "Rates, Student's test under unequal variances": (
        partial(unequal_rates, meant="student"),
        {"Welch's test for Student's": {"welch": True}},
    ),
    "Rates, two arms": (two_arm_rates, {"Yates's": {"yates": True}, TOTAL: {"total": True}}),
    "Rates, three looks": (
        peeking_rates,
        {FRESH: {"fresh": True}, "only the last look": {"only_last": True}},
    ),
    "Rates, a wide table": (wide_rates, {"BF01 for BF10": {"power": -1}}),
    "Studies with y and BF10": (
        count_studies,
        {CONSTANT: {"constant": False}, "(theta is 0.02 too large)": {"bias": 0.02}},
    ),
    "Studies with BF10 alone": (
        partial(count_studies, outcome=False),
        {CONSTANT: {"constant": False}, "BF01 for BF10": {"power": -1}},
    ),
    "Studies with t and p": (
        t_studies,
        {
            TOTAL: {"total": True},
            VARIANCE: {"variance": True},
            "Welch's test for Student's": {"welch": True},
        },
    ),
    "Studies with p alone": (
        partial(t_studies, outcome=False),
        {TOTAL: {"total": True}, VARIANCE: {"variance": True}},
    ),
    "Studies with y1, y2 and p": (
        two_arm_studies,
        {
            "Yates's": {"yates": True},
            TOTAL: {"total": True},
            "(one seed for both arms)": {"one_seed": True},
        },
    ),
    "Studies with p after three looks": (peeking_studies, {FRESH: {"fresh": True}}),
}
