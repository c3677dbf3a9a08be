"""One count, beside R, scipy and scikit-learn, and beside the floor."""

import numpy as np
from scipy import special, stats

import exactroc as er
from benchmarks.floors import binomial as floor
from benchmarks.harness import Floor, Job, Python, R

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


def r_vector(values):
    return f"c({', '.join(map(str, values))})"


# The same enumeration, with the intervals of R's binom package.
THESIS_GRID_IN_R = f"""
    rope <- (1 + sin(c(-0.1, 0.1))) / 2
    misses <- function(interval) interval$lower > rope[2] | interval$upper < rope[1]
    at_n <- function(n, a, b) {{
        y <- 0:n
        log_bf10 <- lbeta(a + y, b + n - y) - lbeta(a, b) + n * log(2)
        rejects <- cbind(
            outer(2 * pbinom(pmin(y, n - y), n, 0.5), {r_vector(ALPHAS)}, "<="),
            outer(log_bf10, log({r_vector(THRESHOLDS)}), ">"),
            misses(binom.wilson(y, n)),
            misses(binom.bayes(y, n, prior.shape1 = a, prior.shape2 = b)))
        sapply({r_vector(THETAS)}, function(theta) dbinom(y, n, theta) %*% rejects)
    }}
    sapply(list({", ".join(map(r_vector, SHAPES))}), function(prior) aperm(
        sapply({r_vector(NS)}, at_n, prior[1], prior[2], simplify = "array"), c(2, 3, 1)))
"""


def scipy_power(n, null, theta):
    lower, upper = stats.binom.ppf(0.025, n, null) - 1, stats.binom.isf(0.025, n, null)
    return stats.binom.cdf(lower, n, theta) + stats.binom.sf(upper, n, theta)


def sklearn_roc(n, theta, evidence):
    from sklearn.metrics import roc_curve

    y = np.arange(n + 1)
    weights = np.r_[stats.binom.pmf(y, n, 0.5), stats.binom.pmf(y, n, theta)]
    truth, score = np.repeat([0, 1], n + 1), np.tile(evidence(y, n), 2)
    fpr, tpr, _ = roc_curve(truth, score, sample_weight=weights, drop_intermediate=False)
    return np.trapezoid(tpr, fpr)


def log_bf10(y, n):
    return special.betaln(1 + y, 1 + n - y) + n * np.log(2)


def minus_p(y, n):
    return -stats.binom.cdf(np.minimum(y, n - y), n, 0.5)


def boundaries():
    ns = np.arange(10, 510)
    reach = 1.5 * np.sqrt(ns)
    return ns, np.floor(ns / 2 - reach).astype(int), np.ceil(ns / 2 + reach).astype(int)


def sequential_design():
    design = er.Boundaries(*boundaries())
    result = er.rates(design, design.looks, [0.5, 0.6])
    _ = result.accept_by_look, result.expected_n  # gsDesign gives these too
    return result.reject_by_look


def every_look(last, theta):
    result = er.rates(er.BayesFactor(10), er.Looks(range(10, last + 1)), theta)
    return result.reject, result.accept, result.expected_n


def at_a_billion(make):
    result = er.rates(make(), 10**9, 0.55003)
    return result.reject, result.accept, result.undecided


ROPE = (0.45, 0.55)
TO_20000, TO_2000 = np.arange(1, 20_001), np.arange(1, 2001)
GRID = (SHAPES, NS, THETAS, ALPHAS, THRESHOLDS, (1 + np.sin([-0.1, 0.1])) / 2)
PROPORTIONS = np.linspace(0.001, 0.999, 1000)
JOBS = [
    *Job(
        "Thesis grid, 7,280 rates", thesis_grid, R("binom", THESIS_GRID_IN_R, same=True)
    ).and_floor(Floor("Newton steps for all HDIs", lambda: floor.thesis_grid(*GRID)), target=1),
    *Job(
        "One rate: p-value, n = 137, null 0.3",
        lambda: er.rates(er.PValue(null=0.3), 137, 0.4).reject,
        Python("scipy.stats", lambda: scipy_power(137, 0.3, 0.4), same=True),
        1 / 1.5,
    ).and_floor(Floor("cumulative sums", lambda: floor.pvalue_rate(137, 0.3, 0.4))),
    *Job(
        "p-value power, n = 1..20,000",
        lambda: er.rates(er.PValue(null=0.3), TO_20000, 0.32).reject,
        Python("scipy.stats", lambda: scipy_power(TO_20000, 0.3, 0.32), same=True),
        3,
    ).and_floor(Floor("a guess at each edge", lambda: floor.pvalue_power(TO_20000, 0.3, 0.32))),
    *Job(
        "Bayes factor power, n = 1..2,000",
        lambda: er.rates(er.BayesFactor(10), TO_2000, 0.55).reject,
        R("bfpwr", "pbinbf01(k = 0.1, n = 1:2000, p0 = 0.5, type = 'point', dp = 0.55)"),
    ).and_floor(
        Floor("bisection for the edges", lambda: floor.bayes_factor_power(TO_2000, 10, 0.55))
    ),
    *Job(
        "p-value ROC curve, n = 1e6",
        lambda: er.roc(er.PValue(), 10**6, 0.501).auc,
        Python("scipy + scikit-learn", lambda: sklearn_roc(10**6, 0.501, minus_p), "sklearn", True),
        3,
    ).and_floor(Floor("cumulative sums", lambda: floor.symmetric_roc_area(10**6, 0.501))),
    *Job(
        "Bayes factor ROC curve, n = 1e6",
        lambda: er.roc(er.BayesFactor(), 10**6, 0.501).auc,
        Python(
            "scipy + scikit-learn", lambda: sklearn_roc(10**6, 0.501, log_bf10), "sklearn", True
        ),
        3,
    ).and_floor(Floor("cumulative sums", lambda: floor.symmetric_roc_area(10**6, 0.501))),
    Job("Rates at n = 1e9: p-value", lambda: at_a_billion(er.PValue)),
    Job("Rates at n = 1e9: Bayes factor", lambda: at_a_billion(er.BayesFactor)),
    Job("Rates at n = 1e9: CI+ROPE", lambda: at_a_billion(lambda: er.CIRope(ROPE))),
    Job("Rates at n = 1e9: HDI+ROPE", lambda: at_a_billion(lambda: er.HDIRope(ROPE))),
    Job(
        "Sample size, BF10 > 10 at 0.52 (12,859)",
        lambda: er.sample_size(er.BayesFactor(10), 0.52).n,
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
    *Job(
        "All minlike p-values, n = 1,000",
        lambda: er.PValue(null=0.3, method="minlike").pvalue(np.arange(1001), 1000).clip(1e-290),
        Python(
            "scipy binomtest",
            lambda: [stats.binomtest(y, 1000, 0.3).pvalue for y in range(1001)],
        ),
        200,
    ).and_floor(Floor("one sort", lambda: floor.minlike_pvalues(1000, 0.3).clip(1e-290))),
    *Job(
        "Wilson coverage, n = 1,000, 1,000 thetas",
        lambda: er.coverage(er.CIRope(ROPE), 1000, PROPORTIONS),
        R("binom", "binom.coverage(seq(0.001, 0.999, length.out = 1000), 1000, method = 'wilson')"),
        200,
    ).and_floor(Floor("two tails a theta", lambda: floor.wilson_coverage(1000, PROPORTIONS))),
    *Job(
        "500 looks, two thetas",
        sequential_design,
        R(
            "gsDesign",
            "n <- 10:509; reach <- 1.5 * sqrt(n); "
            "gsBinomialExact(500, c(0.5, 0.6), n, floor(n / 2 - reach), ceiling(n / 2 + reach))"
            "$upper$prob",
            same=True,
        ),
        100,
    ).and_floor(
        Floor("a loop over looks", lambda: floor.boundary_crossings(*boundaries(), [0.5, 0.6]))
    ),
    Job(
        "Looks to n = 1,000, 100 thetas",
        lambda: every_look(1000, np.linspace(0.5, 0.7, 100)),
        Floor("exactroc at one theta", lambda: every_look(1000, 0.6), same=False),
        1 / 3,
    ),
    Job("Looks to n = 100,000", lambda: every_look(100_000, 0.5)),
]
