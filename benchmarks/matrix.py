"""Every test × verb × kind of prior, at a small, a usual and ten times the usual size.

`python -m benchmarks.matrix [binomial ttest twoarm]` prints cold CPU milliseconds for each size.
"""

import math
import sys
from dataclasses import replace

import numpy as np

import exactroc as er
from benchmarks.harness import cpu_seconds
from exactroc import ttest, twoarm


def binomial_tests():
    null, rope, beta = 0.37, (0.34, 0.41), er.Beta(2.5, 3.5)
    for method in ("central", "minlike", "blaker", "midp", "score", "wald"):
        yield f"p {method}", er.PValue(0.03, null=null, method=method)
    yield "BF beta", er.BayesFactor(6, prior=beta, null=null)
    yield "BF one-sided", er.BayesFactor(6, prior=beta, null=null, alternative="greater")
    yield "BF notched", er.BayesFactor(6, prior=beta.exclude(*rope), null=null)
    yield "BF mixture", er.BayesFactor(6, prior=er.Mixture([beta, er.Point(0.45)]), null=null)
    yield "BF interval null", er.BayesFactor(6, prior=beta, null=rope)
    yield "BF directional", er.BayesFactor(6, prior=beta, null=(0, null))
    for method in ("wilson", "wald", "clopper-pearson", "agresti-coull", "jeffreys"):
        yield f"CI {method}", er.CIRope(rope, level=0.93, method=method)
    yield "HDI", er.HDIRope(rope, level=0.93, prior=beta)
    yield "posterior", er.Posterior(0.97, prior=beta, null=null)
    yield "own", er.Statistic(lambda y, n: (y - n * null) / n**0.5, 1, null=null, vectorized=True)


def ttest_tests():
    rope = (-0.08, 0.08)
    yield "p", ttest.PValue(0.03)
    yield "BF default", ttest.BayesFactor(6, groups=2)
    yield "BF one-sided", ttest.BayesFactor(6, alternative="greater")
    yield "BF informed", ttest.BayesFactor(6, prior=er.StudentT(3, 0.3, 0.15))
    yield "BF non-local", ttest.BayesFactor(6, prior=er.NormalMoment(0.3))
    yield "BF notched", ttest.BayesFactor(6, prior=er.Cauchy(0.6).exclude(*rope))
    yield "BF interval null", ttest.BayesFactor(6, null=rope)
    yield "BF directional", ttest.BayesFactor(6, null=(-math.inf, 0))
    yield "CI", ttest.CIRope(rope, level=0.93)
    yield "HDI", ttest.HDIRope(rope, level=0.93)
    yield "Welch", ttest.PValue(0.03, groups=2, equal_var=False, sd_ratio=1.7)
    yield "CI raw", ttest.CIRope(rope, level=0.93, scale="raw")
    yield "posterior", ttest.Posterior(0.97)
    yield "own", ttest.Statistic(lambda t, n: abs(t), 2.2, vectorized=True)


def twoarm_tests():
    for method in ("fisher", "midp", "chi2", "barnard", "boschloo"):
        yield f"p {method}", twoarm.PValue(0.03, method=method)
    yield "BF", twoarm.BayesFactor(6, prior=er.Beta(2.5, 3.5))
    yield "BF one-sided", twoarm.BayesFactor(6, alternative="greater")
    yield "BF directional", twoarm.BayesFactor(6, null=(-1, 0))
    yield "CI", twoarm.CIRope((-0.02, 0.02), level=0.93)
    yield "HDI", twoarm.HDIRope((-0.02, 0.02), level=0.93)
    for method in ("chi2", "barnard"):
        yield f"margin {method}", twoarm.PValue(0.03, null=0.02, method=method)
    yield "CI ratio", twoarm.CIRope((0.95, 1.05), level=0.93, scale="ratio")
    yield "posterior", twoarm.Posterior(0.97, null=0.02)
    yield "own", twoarm.Statistic(lambda y, n: (y[0] - y[1]) / n**0.5, 1.3, vectorized=True)


# The tests, the sizes, the null, and the truth and a design prior for a power near 80% at n.
MODELS = {
    "binomial": (
        binomial_tests,
        (23, 470, 4700),
        0.37,
        lambda n: 0.41 + 1.6 / n**0.5,
        lambda theta, n: er.Beta(theta * n * 2, (1 - theta) * n * 2),
    ),
    "ttest": (
        ttest_tests,
        (13, 130, 1300),
        0,
        lambda n: 0.08 + 3.5 / n**0.5,
        lambda d, n: er.Normal(d, 0.7 / n**0.5),
    ),
    "twoarm": (
        twoarm_tests,
        (17, 130, 1300),
        0.3,
        lambda n: (0.32 + 2 / n**0.5, 0.3),
        lambda theta, n: tuple(er.Beta(p * n * 2, (1 - p) * n * 2) for p in theta),
    ),
}


def verbs(test, reference, n, null, theta, prior):
    """Each call works on a fresh copy of the test, so that nothing is cached."""
    looks = er.Looks([math.ceil(n * k / 5) for k in range(1, 6)])
    baseline = theta[1] if isinstance(theta, tuple) else None

    def three(result):
        return result.reject, result.accept, result.undecided

    calls = {
        "partition": lambda t: repr(er.partition(t, n)),
        "rates": lambda t: three(er.rates(t, n, theta)),
        "design prior": lambda t: three(er.rates(t, n, prior)),
        "size": lambda t: er.size(t, n),
        "roc": lambda t: er.roc(t, n, theta, null=null).auc,
        "sweep, 20 n": lambda t: er.sweep(t, np.arange(n, n + 20), [theta], null=null),
        "match": lambda t: er.match(replace(reference(t)), t, n),
        "calibrate": lambda t: er.calibrate(t, n, fpr=0.04),
        "sample_size": lambda t: er.sample_size(t, theta),
        "…under a prior": lambda t: er.sample_size(t, prior),
        "detectable_effect": lambda t: er.detectable_effect(t, n, baseline=baseline),
        "distribution": lambda t: er.distribution(t, n, theta).quantile([0.1, 0.5, 0.9]),
        "coverage": lambda t: er.coverage(t, n, theta),
        "simulate 10⁴": lambda t: er.simulate(t, n, theta, reps=10**4, rng=1),
        "5 looks": lambda t: three(er.rates(t, looks, theta)),
        "…calibrated": lambda t: er.calibrate(t, looks, fpr=0.04),
        "…mean estimate": lambda t: er.distribution(t, looks, theta, "estimate").mean,
        "…alpha_spending": lambda t: er.alpha_spending(t, looks),
    }
    return {name: lambda call=call: call(replace(test)) for name, call in calls.items()}


def milliseconds(work):
    try:
        return f"{float(f'{cpu_seconds(work, budget=0.03) * 1000:.2g}'):g}"
    except (TypeError, ValueError):
        return "–"


def main(names):
    for name in names or MODELS:
        tests, sizes, null, truth, design_prior = MODELS[name]
        print(f"\n{name}: n = {' / '.join(map(str, sizes))}; – is a refusal\n")
        _, first = next(tests())

        def reference(test, first=first):
            return replace(first, groups=test.groups) if hasattr(test, "groups") else first

        for index, (label, test) in enumerate(tests()):
            jobs = [
                verbs(test, reference, n, null, truth(n), design_prior(truth(n), n)) for n in sizes
            ]
            if not index:
                print(
                    "| Test | " + " | ".join(jobs[0]) + " |\n" + "|---" * (len(jobs[0]) + 1) + "|"
                )
            cells = (" / ".join(milliseconds(job[verb]) for job in jobs) for verb in jobs[0])
            print(f"| {label} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
