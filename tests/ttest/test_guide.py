"""The claims of A. Defazio, *A complete guide to the Bayes factor test* (2016), made exact."""

import math

import numpy as np
import pytest
from scipy import optimize, stats

import exactroc as er
from exactroc import ttest
from tests.ttest import reference as ref

DEFAULT = ttest.BayesFactor()


def critical_t(threshold, n):
    return er.partition(ttest.BayesFactor(threshold), n).upper_min


def test_jeffreys_formula_overstates_the_evidence():
    t, n = [2, 3, 5], np.array([[100], [1000]])
    ratio = ttest.jeffreys_bf10(t, n) / ttest.BayesFactor(prior=er.Cauchy(1)).bf10(t, n)
    assert ratio.round(2).tolist() == [[1.07, 1.27, 4.34], [1.01, 1.03, 1.18]]
    assert ratio[1, 0].round(3) == 1.007


def test_a_wide_normal_prior_divides_the_bayes_factor_by_its_sd():
    exact = ttest.BayesFactor(prior=er.Normal(0, 10)).bf10(2, 1000)
    assert round(ttest.wide_normal_bf10(2, 1000, 10) / exact, 3) == 1.002


def test_flat_prior_formula_is_exact_for_a_known_variance():
    z, n, sigma = 2.3, 50, 3
    error = sigma / math.sqrt(n)
    area = ref.integral(lambda mean: stats.norm.pdf(z * error, mean, error), -10, 1, 10)
    wanted = area / stats.norm.pdf(z * error, 0, error)
    assert ttest.flat_prior_bf10(z, n, sigma) == pytest.approx(wanted, rel=1e-11)


def test_known_variance_formula_has_its_factor_in_the_denominator():
    exact = ttest.BayesFactor(prior=er.Cauchy(1), known_variance=True).bf10(20, 1000)
    assert ttest.known_variance_cauchy_bf10(20, 1000) == pytest.approx(exact, rel=1e-3)
    assert ttest.jeffreys_bf10(20, 1000) * (1 + 20**2 / 1000) > 1.9 * exact


def test_critical_t_falls_and_then_grows_as_the_root_of_log_n():
    table = er.partition(ttest.BayesFactor(10), er.Looks(range(5, 300))).table
    least = np.argmin(table["upper_min"])
    assert (table["n"][least], round(table["upper_min"][least], 3)) == (57, 3.094)
    growth = critical_t(10, 10**9) ** 2 - critical_t(10, 10**6) ** 2
    assert growth == pytest.approx(math.log(1000), rel=1e-4)


def test_lindleys_paradox_at_fifty_thousand():
    assert round(ttest.PValue().pvalue(1.9792, 50_000), 4) == 0.0478
    bf10 = DEFAULT.bf10(1.9792, 50_000)
    assert (round(bf10, 5), round(1 / bf10)) == (0.03577, 28)


def test_table_of_bounds():
    z = stats.norm.isf(np.array([0.1, 0.05, 0.01, 0.001]) / 2)
    ratio, unimodal = 1 / ttest.likelihood_ratio_bound(z), 1 / ttest.unimodal_bound(z)
    assert ratio == pytest.approx(np.exp(-z * z / 2), rel=1e-11)
    assert list(map(round, ratio, (4, 4, 4, 5))) == [0.2585, 0.1465, 0.0362, 0.00445]
    assert list(map(round, unimodal, (3, 3, 3, 4))) == [0.638, 0.409, 0.123, 0.0180]


@pytest.mark.parametrize(("t", "df"), [(0.6, 5), (1.05, None), (-2.5, 3), (4, 40), (6, None)])
def test_bounds_against_direct_maximisation(t, df):
    def ratio(shift):
        return ref.density(t, df or math.inf, shift) / ref.density(t, df or math.inf, 0)

    def largest(function):
        bounds, options = (1e-7, 12), {"xatol": 1e-9}
        return -optimize.minimize_scalar(lambda x: -function(x), bounds=bounds, options=options).fun

    point = largest(lambda shift: ratio(math.copysign(shift, t)))
    uniform = largest(lambda width: ref.integral(ratio, -width, width) / (2 * width))
    assert ttest.likelihood_ratio_bound(t, df) == pytest.approx(point, rel=1e-9)
    assert ttest.unimodal_bound(t, df) == pytest.approx(uniform, rel=1e-9)


def test_bounds_hold_over_a_family_of_priors():
    priors = {scale: er.Cauchy(scale) for scale in np.geomspace(0.01, 10, 25)}
    result = er.prior_sensitivity(DEFAULT, 2.6, 30, priors)
    assert not result.robust
    assert result.bf10.max() < ttest.unimodal_bound(2.6, 29) < ttest.likelihood_ratio_bound(2.6, 29)


def test_how_much_more_data_a_bayes_factor_needs():
    tests = ttest.PValue(0.05), ttest.BayesFactor(3), ttest.BayesFactor(10)
    ns = np.array([[er.sample_size(test, d).n for test in tests] for d in (0.1, 0.2, 0.5, 0.8)])
    assert ns.tolist() == [[787, 1519, 1848], [199, 336, 422], [34, 48, 63], [15, 19, 26]]
    ratios = ns[:, 1:] / ns[:, :1]
    assert (ratios.min().round(1), ratios.max().round(2)) == (1.3, 2.35)


def test_five_sigma():
    assert critical_t(100, 9_150_000) < 5 < critical_t(100, 9_250_000)
    assert critical_t(10, 915_000_000) < 5 < critical_t(10, 925_000_000)


def test_non_local_priors_gather_evidence_for_the_null_faster():
    def decay(prior):
        return -np.diff(ttest.BayesFactor(prior=prior).log_bf10(0, [10**4, 10**6]))[0] / np.log(100)

    assert decay(er.Cauchy(1)) == pytest.approx(0.5, abs=1e-3)
    assert decay(er.NormalMoment(0.5)) == pytest.approx(1.5, abs=1e-3)
    assert decay(er.Cauchy(1).exclude(-0.1, 0.1)) > 1000


def test_bayes_factors_are_calibrated_when_data_come_from_the_priors():
    """Among data sets with BF10 near 3, three come from H1 for each one from H0."""
    wide, narrow = ttest.BayesFactor(2.9999), ttest.BayesFactor(3.0001)
    h0, h1 = (
        er.rates(wide, 30, theta).reject - er.rates(narrow, 30, theta).reject
        for theta in (0, DEFAULT.prior)
    )
    assert h1 / h0 == pytest.approx(3, rel=1e-6)


def test_a_directional_bayes_factor_behaves_like_the_p_value():
    p = ttest.PValue(alternative="greater").pvalue(2, [20, 1000, 10**6])
    odds = ttest.BayesFactor(null=(-math.inf, 0)).bf10(2, [20, 1000, 10**6])
    assert np.all(np.abs(odds * p / (1 - p) - 1) < [0.3, 0.01, 1e-4])


def test_optional_stopping_harms_only_the_directional_test():
    looks = er.Looks(range(10, 101))
    assert er.size(ttest.BayesFactor(10), looks) < 0.04
    assert er.size(ttest.BayesFactor(10, null=(-math.inf, 0)), looks) > 0.3
