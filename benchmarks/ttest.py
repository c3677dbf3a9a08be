"""t-tests, beside pingouin, statsmodels, scipy and R, and beside the floor."""

import numpy as np
from scipy import stats

import exactroc as er
from benchmarks.floors import ttest as floor
from benchmarks.harness import Floor, Job, Python, R
from exactroc import ttest

TS = np.linspace(-5, 5, 1000)
R_TS = "seq(-5, 5, length.out = 1000)"
TO_5000 = np.arange(2, 5001)
EVERY_N, EFFECTS, PATHS = np.arange(10, 201), [0, 0.4], 400_000
INFORMED = er.StudentT(3, 0.35, 0.102)
ROPE = (-0.1, 0.1)


def pingouin_bf10():
    from pingouin import bayesfactor_ttest

    return [bayesfactor_ttest(t, 50, 50, r=0.5**0.5) for t in TS]


def statsmodels_n():
    from statsmodels.stats.power import TTestIndPower

    return np.ceil(TTestIndPower().solve_power(0.5, alpha=0.05, power=0.8))


def scipy_power(n, d):
    critical, shift = stats.t.isf(0.025, n - 1), d * np.sqrt(n)
    return stats.nct.sf(critical, n - 1, shift) + stats.nct.sf(critical, n - 1, -shift)


def stopping(groups, **options):
    test = ttest.BayesFactor(10, groups=groups, **options)
    result = er.rates(test, er.Looks(EVERY_N), EFFECTS)
    return result.reject, result.accept, result.expected_n


def simulated_stopping(groups):
    """Running sums of the studies still going, against critical values that are given free."""
    edges = er.partition(ttest.BayesFactor(10, groups=groups), er.Looks(EVERY_N)).table
    upper = dict(zip(EVERY_N, edges["upper_min"], strict=True))
    lower = {n: t or 0 for n, t in zip(EVERY_N, edges["accept_max"], strict=True)}

    def run(d, rng):
        sums, squares = np.zeros((groups, PATHS)), np.zeros(PATHS)
        rejected = accepted = used = 0
        for n in range(1, EVERY_N[-1] + 1):
            used += len(squares)
            errors = rng.standard_normal(sums.shape)
            sums += errors
            squares += np.einsum("ij,ij->j", errors, errors)
            if n in upper:
                variance = (squares - np.einsum("ij,ij->j", sums, sums) / n) / (groups * (n - 1))
                difference = d * n + (sums[0] if groups == 1 else sums[0] - sums[1])
                t_squared = difference**2 / (groups * n * variance)
                reject, accept = t_squared > upper[n] ** 2, t_squared < lower[n] ** 2
                rejected, accepted = rejected + reject.sum(), accepted + accept.sum()
                going_on = ~(reject | accept)
                sums, squares = sums.compress(going_on, axis=1), squares[going_on]
        return np.array([rejected, accepted, used]) / PATHS

    return lambda: [run(d, np.random.default_rng(1)) for d in EFFECTS]


def bayes_factors(**options):
    return ttest.BayesFactor(groups=2, **options).bf10(TS, 50)


def bayes_sample_size(theta=0.5, **options):
    return er.sample_size(ttest.BayesFactor(10, groups=2, **options), theta).n


JOBS = [
    *Job(
        "1,000 default Bayes factors",
        bayes_factors,
        Python("pingouin", pingouin_bf10, "pingouin", same=True),
        25,
    ).and_floor(Floor("one quadrature rule", lambda: floor.default_bayes_factors(TS, 50))),
    Job(
        "1,000 one-sided Bayes factors",
        lambda: bayes_factors(alternative="greater"),
        R("BayesFactor", f"for (t in {R_TS}) ttest.tstat(t, 50, 50, nullInterval = c(0, Inf))"),
    ),
    Job(
        "1,000 Bayes factors, informed prior",
        lambda: bayes_factors(prior=INFORMED, alternative="greater"),
    ),
    Job(
        "Sample size, BF10 > 10 at d = 0.5 (120)",
        bayes_sample_size,
        R("bfpwr", "ntbf01(k = 0.1, power = 0.8, dpm = 0.5, dpsd = 0)", same=True),
        20,
    ),
    Job("Sample size, one-sided BF10 > 10", lambda: bayes_sample_size(alternative="greater")),
    Job(
        "Sample size, informed prior and design prior",
        lambda: bayes_sample_size(er.Normal(0.5, 0.1), prior=INFORMED, alternative="greater"),
    ),
    Job(
        "Sample size, p ≤ 0.05 at d = 0.5 (64)",
        lambda: er.sample_size(ttest.PValue(groups=2), 0.5).n,
        Python("statsmodels", statsmodels_n, "statsmodels", same=True),
    ),
    Job(
        "Sample size, p ≤ 0.05 at d = 0.5 (64)",
        lambda: er.sample_size(ttest.PValue(groups=2), 0.5).n,
        R("stats", "ceiling(power.t.test(delta = 0.5, power = 0.8, strict = TRUE)$n)", same=True),
    ),
    *Job(
        "One t-test's power, n = 37",
        lambda: er.rates(ttest.PValue(), 37, 0.4).reject,
        Python("scipy.stats", lambda: scipy_power(37, 0.4), same=True),
        1 / 1.5,
    ).and_floor(Floor("scipy.special", lambda: floor.power(37, 0.4))),
    *Job(
        "t-test power, n = 2..5,000",
        lambda: er.rates(ttest.PValue(), TO_5000, 0.05).reject,
        Python("scipy.stats", lambda: scipy_power(TO_5000, 0.05), same=True),
    ).and_floor(Floor("scipy.special", lambda: floor.power(TO_5000, 0.05))),
    Job(
        "t-test power, n = 2..5,000",
        lambda: er.rates(ttest.PValue(), TO_5000, 0.05).reject,
        R("stats", "power.t.test(2:5000, 0.05, type = 'one', strict = TRUE)$power", same=True),
    ),
    Job(
        "1,000 confidence intervals for d",
        lambda: np.array(ttest.CIRope(ROPE).interval(TS / 2, 50)),
        Floor("secant steps for all limits", lambda: floor.intervals_for_d(TS / 2, 50)),
        None,
    ),
    Job("ROC curve of the default Bayes factor", lambda: er.roc(ttest.BayesFactor(), 50, 0.4).auc),
    Job("Rates of HDI+ROPE on d", lambda: er.rates(ttest.HDIRope(ROPE), 500, 0.1).undecided),
    Job(
        "191 looks at one sample, two effects",
        lambda: stopping(1),
        Floor("400,000 simulated paths", simulated_stopping(1), same=False),
        3,
    ),
    Job(
        "191 looks at two groups, two effects",
        lambda: stopping(2),
        Floor("400,000 simulated paths", simulated_stopping(2), same=False),
        3,
    ),
    Job(
        "191 looks, one-sided, groups of 2 to 3",
        lambda: stopping(2, ratio=1.5, alternative="greater"),
    ),
]
