"""The guide's numbers. Tests are on one sample, and the prior is Cauchy(√½) unless stated."""

import bisect
import math
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from scipy import special

import exactroc as er
from exactroc import ttest
from exactroc.studies.study import from_rows

DEFAULT = ttest.BayesFactor()
DIRECTIONAL = (-math.inf, 0)
POWER_TESTS = {
    "p ≤ 0.05": ttest.PValue(0.05),
    "BF10 > 3": ttest.BayesFactor(3),
    "BF10 > 10": ttest.BayesFactor(10),
}
NULL_PRIORS = {
    "Cauchy": DEFAULT.prior,
    "Non-local": er.NormalMoment(0.35),
    "Notched Cauchy": er.Cauchy(math.sqrt(0.5)).exclude(-0.1, 0.1),
}
# One data set for the sensitivity analysis.
EXAMPLE_T, EXAMPLE_N = 2.5, 50


def z_of(p: Any) -> Any:
    """The z of a two-sided p-value."""
    return -special.ndtri(np.divide(p, 2))


def default_bayes_factor() -> er.Table:
    """The default (JZS) Bayes factor BF10, for each n and t."""
    ns = np.array([5, 10, 20, 50, 100, 1000, 50_000])
    return er.Table({"n": ns} | {f"t = {t}": DEFAULT.bf10(t, ns) for t in (0, 1, 2, 2.5, 3, 4, 5)})


def approximations() -> er.Table:
    """Each approximate formula divided by the exact Bayes factor. The Cauchy scale is 1 and the
    wide normal's SD 10. The last three columns are for a known variance.
    """
    n, t = np.array(list(product((100, 1000), (2, 3, 5)))).T

    def exact(prior: Any, known_variance: bool = False) -> Any:
        return ttest.BayesFactor(prior=prior, known_variance=known_variance).bf10(t, n)

    # A normal prior this wide is flat wherever the likelihood is not 0.
    flat = exact(er.Normal(0, 1e6), True) * 1e6 * math.sqrt(2 * math.pi)
    cauchy = exact(er.Cauchy(1), True)
    return er.Table(
        {
            "n": n,
            "t": t,
            "jeffreys": ttest.jeffreys_bf10(t, n) / exact(er.Cauchy(1)),
            "wide_normal": ttest.wide_normal_bf10(t, n, 10) / exact(er.Normal(0, 10)),
            "flat_prior": ttest.flat_prior_bf10(t, n) / flat,
            "cauchy_as_printed": ttest.jeffreys_bf10(t, n) * (1 + t * t / n) / cauchy,
            "cauchy_corrected": ttest.known_variance_cauchy_bf10(t, n) / cauchy,
        }
    )


def table_1() -> er.Table:
    """The least BF01 that any prior can give, which is the likelihood ratio, and the least
    under a unimodal symmetric prior. The variance is known.
    """
    p = np.array([0.1, 0.05, 0.01, 0.001])
    return er.Table(
        {
            "p": p,
            "z": z_of(p),
            "likelihood_ratio": 1 / ttest.likelihood_ratio_bound(z_of(p)),
            "printed_ratio": [0.258, 0.146, 0.036, 0.0044],
            "unimodal_bound": 1 / ttest.unimodal_bound(z_of(p)),
            "printed_bound": [0.644, 0.409, 0.123, 0.018],
        }
    )


def sample_sizes() -> er.Table:
    """The n for 80% power."""
    ds = (0.1, 0.2, 0.5, 0.8)
    sizes = {name: [er.sample_size(test, d).n for d in ds] for name, test in POWER_TESTS.items()}
    return er.Table({"d": ds} | sizes)


def five_sigma() -> er.Table:
    """The largest n at which t = 5 still gives a Bayes factor above each threshold."""

    def last_n(threshold: int) -> int:
        ns = range(1000, 10**9)
        return ns[bisect.bisect(ns, False, key=lambda n: DEFAULT.bf10(5, n) <= threshold) - 1]

    thresholds = (10, 30, 100, 300, 1000)
    return er.Table({"threshold": thresholds, "n": list(map(last_n, thresholds))})


def evidence_for_null() -> er.Table:
    """The n from which a true null is accepted with 80% probability. The non-local prior is
    NormalMoment(0.35), with modes at ±0.5, and the notch is (−0.1, 0.1).
    """

    def needed(threshold: int, prior: Any) -> int:
        test = ttest.BayesFactor(threshold, prior=prior)
        return er.sample_size(test, 0, decision=er.Decision.ACCEPT).n

    sizes = {
        f"BF01 > {k}": [needed(k, prior) for prior in NULL_PRIORS.values()] for k in (3, 10, 30)
    }
    return er.Table({"prior": list(NULL_PRIORS)} | sizes)


def sensitivity() -> er.Table:
    """BF10 for t = 2.5 and n = 50 under several priors, and the most that a class can give."""
    priors = [
        *(er.Cauchy(r) for r in (0.1, 0.25, 0.5, 1, 2)),
        er.Normal(0, 1),
        er.NormalMoment(0.35),
    ]
    result = er.prior_sensitivity(DEFAULT, EXAMPLE_T, EXAMPLE_N, priors)
    bounds = {
        "the best unimodal symmetric prior": ttest.unimodal_bound(EXAMPLE_T, EXAMPLE_N - 1),
        "the best of all priors": ttest.likelihood_ratio_bound(EXAMPLE_T, EXAMPLE_N - 1),
    }
    return er.Table({"prior": [*result.labels, *bounds], "bf10": [*result.bf10, *bounds.values()]})


def calibration() -> er.Table:
    """With n = 50 and d drawn from the test's own prior under H1: how much likelier BF10 is to fall
    in each range under H1 than under H0. A calibrated Bayes factor has these odds inside the range.
    """
    ends = [0.16, 0.2, 0.25, 0.35, 0.5, 0.7, 1, 1.5, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100]
    tests = [ttest.BayesFactor(threshold) for threshold in ends]
    h0, h1 = (-np.diff(er.sweep(tests, 50, truth)["reject"]) for truth in (0, DEFAULT.prior))
    return er.Table({"low": ends[:-1], "high": ends[1:], "p_h0": h0, "p_h1": h1, "odds": h1 / h0})


def null_probabilities(t: Any, n: int) -> dict[str, Any]:
    """The one-sided p-value, and P(H0 | t) from even odds under two kinds of null."""
    return {
        "one_sided_p": ttest.PValue(alternative="greater").pvalue(t, n),
        "directional": 1 / (1 + ttest.BayesFactor(null=DIRECTIONAL).bf10(t, n)),
        "point_null": 1 / (1 + ttest.BayesFactor(alternative="greater").bf10(t, n)),
    }


def one_sided() -> er.Table:
    """The one-sided p-value beside the posterior probability of H0, from even odds: for H0 that
    d ≤ 0 (directional), and for H0 that d = 0. H1 is d > 0.
    """
    cases = product((20, 100, 1000), (1.0, 2.0, 3.0))
    return from_rows({"n": n, "t": t} | null_probabilities(t, n) for n, t in cases)


@cache
def peeking() -> dict[str, dict[str, tuple[er.Looks, Any]]]:
    """For each kind of data and each test, its schedule and its rates when there is no effect."""
    designs: dict[str, tuple[Any, er.Looks, float, Any]] = {
        "t-test": (ttest, er.Looks(range(10, 201)), 0, DIRECTIONAL),
        "Coin": (er, er.Looks(range(10, 1001)), 0.5, (0, 0.5)),
    }
    results = {}
    for data, (model, looks, null, directional) in designs.items():
        tests = {
            "Point-null BF10 > 10": model.BayesFactor(10),
            "Directional BF10 > 10": model.BayesFactor(10, null=directional),
            "Two-sided p ≤ 0.05": model.PValue(0.05),
        }
        results[data] = {name: (looks, er.rates(test, looks, null)) for name, test in tests.items()}
    return results


def optional_stopping() -> er.Table:
    """No effect, and a look after every observation from the tenth on. A Bayes factor also stops
    below 1/10. The coin's prior is uniform.
    """
    return from_rows(
        {"data": data, "test": name, "last_n": looks.ns[-1]}
        | {"reject_at_last_n_alone": er.rates(rates.test, looks.ns[-1], rates.theta).reject}
        | {key: getattr(rates, key) for key in ("reject", "accept", "expected_n")}
        for data, tests in peeking().items()
        for name, (looks, rates) in tests.items()
    )
