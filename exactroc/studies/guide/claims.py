"""The guide's claims. Each result and verdict is computed."""

import math

import numpy as np
from scipy import integrate, special

import exactroc as er
from exactroc import ttest
from exactroc.studies.guide import tables
from exactroc.studies.guide.tables import DEFAULT
from exactroc.studies.study import Claim, claims_table, listed, verdict

# The guide's figures from the debate on precognition.
_TEN_BAYES_FACTORS = (5.88, 1.81, 1.63, 1.05, 0.88, 0.58, 0.47, 0.32, 0.29, 0.13)
_COMBINED_INFORMED = 13_669


def _default_test() -> Claim:
    t, n = tables.EXAMPLE_T, tables.EXAMPLE_N

    def likelihood(d: float) -> float:
        return float(ttest.BayesFactor(prior=er.Point(d)).bf10(t, n) * DEFAULT.prior.pdf(d))

    averaged, bf10 = integrate.quad(likelihood, -1, 2, epsrel=1e-7)[0], DEFAULT.bf10(t, n)
    return Claim(
        "The default Bayes factor averages the likelihood ratio over a Cauchy prior of scale √½",
        f"t = {t} and n = {n} give BF10 = {bf10:.6g}; integrating over d gives {averaged:.6g}",
        verdict(math.isclose(averaged, bf10, rel_tol=1e-6)),
    )


def _jeffreys() -> Claim:
    ratio = tables.approximations()["jeffreys"]
    return Claim(
        "Jeffreys's √(2/πn)·exp(t²/2) works well for n in the hundreds or thousands",
        f"For a Cauchy scale of 1 and t = 2, 3, 5, it is {listed(ratio[:3], '.3g')} times the "
        f"exact value at n = 100, and {listed(ratio[3:], '.4g')} times at n = 1,000",
        verdict(*(abs(ratio - 1) < 0.25)),
    )


def _wide_normal() -> Claim:
    ratio = tables.approximations()["wide_normal"][3]
    result = f"The formula is {ratio:.4g} times the exact value at n = 1,000, t = 2 and SD 10"
    statement = "A wide normal prior divides the Bayes factor by its SD"
    return Claim(statement, result, verdict(abs(ratio - 1) < 0.01))


def _flat_prior() -> Claim:
    error = np.abs(tables.approximations()["flat_prior"] - 1).max()
    result = (
        f"For a known variance it is within {error:.0e} of the limit of ever wider normal priors"
    )
    return Claim("A flat prior gives s·√(2π/n)·exp(z²/2)", result, verdict(error < 1e-9))


def _known_variance() -> Claim:
    table = tables.approximations()
    printed, corrected = table["cauchy_as_printed"][2], table["cauchy_corrected"][2]
    return Claim(
        "With a known variance, Jeffreys's formula is multiplied by 1 + t²/n",
        f"At n = 100 and t = 5 that gives {printed:.4g} times the exact value; dividing by it gives"
        f" {corrected:.4g}",
        verdict(abs(printed - 1) <= abs(corrected - 1)),
    )


def _critical_t() -> Claim:
    test, ns = ttest.BayesFactor(10), [*range(40, 81), 10**6, 10**9]
    critical = np.array([er.partition(test, n).upper_min for n in ns])
    least = int(critical.argmin())
    return Claim(
        "The Bayes factor's critical t grows with n, about as √log n",
        f"For BF10 > 10 it falls to {critical[least]:.3f} at n = {ns[least]}, then grows: to "
        f"{critical[-2]:.3f} at n = 10⁶ and {critical[-1]:.3f} at 10⁹",
        verdict(least == 0, np.all(np.diff(critical[least:]) > 0)),
    )


def _lindley() -> Claim:
    n, p = 50_000, 0.0478
    t = -special.stdtrit(n - 1, p / 2)
    bf10 = DEFAULT.bf10(t, n)
    return Claim(
        "At n = 50,000, p = 0.0478 goes with BF10 = 0.028, or 36:1 for the null",
        f"t = {t:.4f} gives {bf10:.5f}, or {1 / bf10:.0f}:1",
        verdict(round(bf10, 3) == 0.028, round(1 / bf10) == 36),
    )


def _as_printed(statement: str, column: str, printed: str) -> Claim:
    table = tables.table_1()
    last_digit = 10.0 ** -np.array([len(str(value)) - 2 for value in table[printed]])
    result = f"{listed(table[column], '.4g')}; printed as {listed(table[printed])}"
    return Claim(statement, result, verdict(*(abs(table[column] - table[printed]) < last_digit)))


def _likelihood_ratios() -> Claim:
    return _as_printed("Table 1's likelihood ratios", "likelihood_ratio", "printed_ratio")


def _unimodal_bounds() -> Claim:
    return _as_printed("Table 1's bounds over unimodal priors", "unimodal_bound", "printed_bound")


def _more_data() -> Claim:
    _, by_pvalue, *by_bayes_factor = tables.sample_sizes().values()
    ratios = np.ravel(by_bayes_factor / by_pvalue)
    return Claim(
        "The Bayes factor often needs 2 to 4 times as much data for the same power",
        f"{ratios.min():.2f} to {ratios.max():.2f} times, for d = 0.1 to 0.8, at 3 and at 10",
        verdict(*((ratios >= 2) & (ratios <= 4))),
    )


def _five_sigma() -> Claim:
    table = tables.five_sigma()
    n = dict(zip(table["threshold"], table["n"], strict=True))
    return Claim(
        "Five sigma matches the Bayes factor's threshold at millions of points",
        f"For BF10 = 100 at n = {n[100]:.2g}; for BF10 = 10 at n = {n[10]:.2g}",
        verdict(*(1e6 <= n[threshold] < 1e8 for threshold in (10, 100))),
    )


def _precognition() -> Claim:
    against, odds = 1 / math.prod(_TEN_BAYES_FACTORS), 10**6 / _COMBINED_INFORMED
    return Claim(
        "Ten Bayes factors combine to 19:1 against; a factor of 13,669 turns 1:10⁶ into 1:76",
        f"{against:.2f}:1; 1:{odds:.1f}",
        verdict(round(against) == 19, round(odds) == 76),
    )


def _decision_theory() -> Claim:
    return Claim("Sequential tests call for decision theory", "Nothing to compute", "advice")


def _faster_for_null() -> Claim:
    table = tables.evidence_for_null()
    needed = table["BF01 > 10"]
    sizes = listed(f"{n:,} ({prior})" for prior, n in zip(table["prior"], needed, strict=True))
    return Claim(
        "Non-local and notched priors gather evidence for a true null faster",
        f"BF01 > 10 has 80% probability from n = {sizes}",
        verdict(*(needed[1:] < needed[0])),
    )


def _several_priors() -> Claim:
    *single, unimodal, best = tables.sensitivity()["bf10"]
    return Claim(
        "Report the Bayes factor under several priors, and bounds over a class",
        f"t = {tables.EXAMPLE_T} and n = {tables.EXAMPLE_N} give {min(single):.3g} to "
        f"{max(single):.3g}; at most {unimodal:.3g} under a unimodal symmetric prior, and "
        f"{best:.3g} under any",
        "computed",
    )


def _calibrated() -> Claim:
    table = tables.calibration()
    inside = (table["low"] < table["odds"]) & (table["odds"] < table["high"])
    return Claim(
        "Bayes factors are calibrated when the data come from the priors",
        f"The true odds of H1 lie inside {inside.sum()} of {inside.size} ranges of BF10",
        verdict(*inside),
    )


def _one_sided() -> Claim:
    table = tables.one_sided()
    directional, point = (table[k] / table["one_sided_p"] for k in ("directional", "point_null"))
    return Claim(
        "One-sided tests with a non-point null behave like the p-value",
        f"For n = 20 to 1,000 and t = 1 to 3, P(H0 | t) is {directional.min():.2f} to "
        f"{directional.max():.2f} times the p-value; with a point null, {point.min():.0f} to "
        f"{point.max():.0f} times",
        verdict(*(abs(np.log2(directional)) < 1)),
    )


def _optional_stopping() -> Claim:
    point, directional, pvalue = (rates.reject for _, rates in tables.peeking()["t-test"].values())
    return Claim(
        "Under optional stopping a point-null test has few false positives, a directional one many",
        f"With a look at every n from 10 to 200: {point:.4f} and {directional:.4f} at BF10 > 10, "
        f"against {pvalue:.4f} at p ≤ 0.05",
        verdict(point < 0.05, directional > 0.2),
    )


def claims() -> er.Table:
    """The guide's claims against exact results, for one sample."""
    return claims_table(
        [
            *(_default_test, _jeffreys, _wide_normal, _flat_prior, _known_variance, _critical_t),
            *(_lindley, _likelihood_ratios, _unimodal_bounds, _more_data, _five_sigma),
            *(_precognition, _decision_theory, _faster_for_null, _several_priors, _calibrated),
            *(_one_sided, _optional_stopping),
        ]
    )
