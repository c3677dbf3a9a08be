"""One count, beside the best plain numpy and scipy code for each job, and beside R."""

import numpy as np
from scipy import optimize, special, stats

import exactroc as er
from benchmarks.harness import Job, Python, R

NS = [*range(20, 101, 10), 150, 200, 250, 300, 400]
THETAS = (1 + np.sin([0, 0.2, 0.3, 0.4, 0.5])) / 2
ALPHAS = np.array([0.05, 0.025, 0.02, 0.015, 0.01, 0.005, 0.001, 0.0005, 0.0002, 0.0001])
THRESHOLDS = np.array([1.5, 2, 3, 4, 5, 6, 7, 8, 10, 15, 30, 50, 80, 100])
SHAPES = [(1, 1), (1, 5), (5, 1), (5, 5)]


def thesis_grid():
    rope, tests = er.rope_from_h(0.1), []
    for prior in (er.Beta(a, b) for a, b in SHAPES):
        tests += [er.PValue(alpha) for alpha in ALPHAS]
        tests += [er.BayesFactor(threshold, prior=prior) for threshold in THRESHOLDS]
        tests += [er.CIRope(rope), er.HDIRope(rope, prior=prior)]
    return er.sweep(tests, NS, THETAS)["reject"]


def log_bf10(y, n, a=1, b=1):
    return special.betaln(a + y, b + n - y) - special.betaln(a, b) + n * np.log(2)


def plain_hdi(a, b):
    def ends(below):
        return special.betaincinv(a, b, below), special.betaincinv(a, b, below + 0.95)

    def width(below):
        low, high = ends(below)
        return high - low

    options = {"xatol": 1e-8}
    return ends(optimize.minimize_scalar(width, bounds=(0, 0.05), options=options).x)


def plain_thesis_grid():
    low, high = (1 + np.sin([-0.1, 0.1])) / 2
    z, rates = special.ndtri(0.975), []
    for a, b in SHAPES:
        by_n = []
        for n in NS:
            y = np.arange(n + 1)
            p = 2 * stats.binom.cdf(np.minimum(y, n - y), n, 0.5)
            spread = z * np.sqrt(y * (n - y) / n + z * z / 4) * np.array([[-1], [1]])
            intervals = (
                (y + z * z / 2 + spread) / (n + z * z),
                np.transpose([plain_hdi(a + k, b + n - k) for k in y]),
            )
            rejects = [
                *(p <= ALPHAS[:, None]),
                *(log_bf10(y, n, a, b) > np.log(THRESHOLDS)[:, None]),
            ]
            rejects += [(left > high) | (right < low) for left, right in intervals]
            by_n.append(np.array(rejects) @ stats.binom.pmf(y[:, None], n, THETAS))
        rates.append(np.stack(by_n, axis=1))
    return np.ravel(rates)


def plain_p_power(n, null, theta):
    lower, upper = stats.binom.ppf(0.025, n, null) - 1, stats.binom.isf(0.025, n, null)
    return stats.binom.cdf(lower, n, theta) + stats.binom.sf(upper, n, theta)


def plain_bf_power(ns, threshold, theta):
    power = []
    for n in ns:
        y = np.arange(n + 1)
        power.append(stats.binom.pmf(y[log_bf10(y, n) > np.log(threshold)], n, theta).sum())
    return np.array(power)


def plain_roc(n, theta, evidence):
    from sklearn.metrics import roc_curve

    y = np.arange(n + 1)
    weights = np.r_[stats.binom.pmf(y, n, 0.5), stats.binom.pmf(y, n, theta)]
    truth, score = np.repeat([0, 1], n + 1), np.tile(evidence(y, n), 2)
    fpr, tpr, _ = roc_curve(truth, score, sample_weight=weights, drop_intermediate=False)
    return np.trapezoid(tpr, fpr)


def minus_p(y, n):
    return -stats.binom.cdf(np.minimum(y, n - y), n, 0.5)


def sequential_design():
    ns = np.arange(10, 510)
    reach = 1.5 * np.sqrt(ns)
    design = er.Boundaries(ns, np.floor(ns / 2 - reach), np.ceil(ns / 2 + reach))
    result = er.rates(design, design.looks, [0.5, 0.6])
    return result.reject_by_look, result.accept_by_look, result.expected_n


def every_look(last, theta):
    result = er.rates(er.BayesFactor(10), er.Looks(range(10, last + 1)), theta)
    return result.reject, result.accept, result.expected_n


def at_a_billion(make):
    result = er.rates(make(), 10**9, 0.55003)
    return result.reject, result.accept, result.undecided


ROPE = (0.45, 0.55)
TO_20000, TO_2000 = np.arange(1, 20_001), np.arange(1, 2001)
JOBS = [
    Job(
        "Thesis grid, 7,280 rates",
        thesis_grid,
        Python("enumeration", plain_thesis_grid, same=True),
        50,
    ),
    Job(
        "One rate: p-value, n = 137, null 0.3",
        lambda: er.rates(er.PValue(null=0.3), 137, 0.4).reject,
        Python("scipy.stats", lambda: plain_p_power(137, 0.3, 0.4), same=True),
        1,
    ),
    Job(
        "p-value power, n = 1..20,000",
        lambda: er.rates(er.PValue(null=0.3), TO_20000, 0.32).reject,
        Python("scipy.stats", lambda: plain_p_power(TO_20000, 0.3, 0.32), same=True),
        3,
    ),
    Job(
        "Bayes factor power, n = 1..2,000",
        lambda: er.rates(er.BayesFactor(10), TO_2000, 0.55).reject,
        Python("enumeration", lambda: plain_bf_power(TO_2000, 10, 0.55), same=True),
        50,
    ),
    Job(
        "p-value ROC curve, n = 1e6",
        lambda: er.roc(er.PValue(), 10**6, 0.501).auc,
        Python("scipy + scikit-learn", lambda: plain_roc(10**6, 0.501, minus_p), "sklearn", True),
        3,
    ),
    Job(
        "Bayes factor ROC curve, n = 1e6",
        lambda: er.roc(er.BayesFactor(), 10**6, 0.501).auc,
        Python("scipy + scikit-learn", lambda: plain_roc(10**6, 0.501, log_bf10), "sklearn", True),
        3,
    ),
    Job("Rates at n = 1e9: p-value", lambda: at_a_billion(er.PValue)),
    Job("Rates at n = 1e9: Bayes factor", lambda: at_a_billion(er.BayesFactor)),
    Job("Rates at n = 1e9: CI+ROPE", lambda: at_a_billion(lambda: er.CIRope(ROPE))),
    Job("Rates at n = 1e9: HDI+ROPE", lambda: at_a_billion(lambda: er.HDIRope(ROPE))),
    Job(
        "Sample size, BF10 > 10 at 0.52 (12,859)",
        lambda: er.sample_size(er.BayesFactor(10), 0.52),
        R(
            "bfpwr",
            "nbinbf01(k = 0.1, power = 0.8, p0 = 0.5, type = 'point', dp = 0.52, "
            "nrange = c(1, 10^5))",
        ),
        10,
    ),
    Job(
        "Sample size under a design prior (n near 10,000)",
        lambda: er.sample_size(er.BayesFactor(10), er.Beta(20, 20), power=0.815),
    ),
    Job(
        "All minlike p-values, n = 1,000",
        lambda: er.PValue(null=0.3, method="minlike").pvalue(np.arange(1001), 1000),
        Python(
            "scipy binomtest",
            lambda: [stats.binomtest(y, 1000, 0.3).pvalue for y in range(1001)],
        ),
        200,
    ),
    Job(
        "Wilson coverage, n = 1,000, 1,000 thetas",
        lambda: er.coverage(er.CIRope(ROPE), 1000, np.linspace(0.001, 0.999, 1000)),
        R("binom", "binom.coverage(seq(0.001, 0.999, length.out = 1000), 1000, method = 'wilson')"),
        200,
    ),
    Job(
        "500 looks, two thetas",
        sequential_design,
        R(
            "gsDesign",
            "n <- 10:509; reach <- 1.5 * sqrt(n); "
            "gsBinomialExact(500, c(0.5, 0.6), n, floor(n / 2 - reach), ceiling(n / 2 + reach))",
        ),
        100,
    ),
    Job(
        "Looks to n = 1,000, 100 thetas",
        lambda: every_look(1000, np.linspace(0.5, 0.7, 100)),
        Python("exactroc, one theta", lambda: every_look(1000, 0.6)),
        1 / 3,
    ),
    Job("Looks to n = 100,000", lambda: every_look(100_000, 0.5)),
]
