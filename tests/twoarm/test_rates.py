"""Rates and sizes at a fixed n."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import exactroc as er
from exactroc import Beta, Mixture, Point
from exactroc.twoarm import BayesFactor, CIRope, PValue
from tests.twoarm import reference
from tests.twoarm.cases import POINT_NULLS, ROBUST, TESTS

THETAS = [
    (0.6, 0.25),
    (0, 1),
    (Fraction(1, 3), 0.999999),
    (ROBUST, 0.4),
    (Beta(0.5, 2), Beta(3, 3)),
]


@pytest.mark.parametrize("test", TESTS, ids=repr)
def test_rates_equal_rational_enumeration(test):
    for theta in THETAS:
        expected = [by_look[0] for by_look in reference.rates(test, [10], theta).values()]
        exact, found = (er.rates(test, 10, theta, exact=flag) for flag in (True, False))
        assert [exact.reject, exact.undecided, exact.accept] == expected
        floats = np.array(expected, dtype=float)
        assert_allclose([found.reject, found.undecided, found.accept], floats, atol=1e-14)


AB_TESTS = [
    PValue(),
    PValue(method="midp", alternative="greater"),
    PValue(method="chi2", ratio=1.5),
    BayesFactor(3, prior=Beta(2, 98)),
    BayesFactor(3, prior=Beta(0.5, 0.5), alternative="greater"),
    BayesFactor(19, null=(-1, 0)),
    CIRope((-0.001, 0.001)),
]


@pytest.mark.parametrize("test", AB_TESTS, ids=repr)
def test_following_the_edge_equals_deciding_every_table_at_100_000_an_arm(test):
    expected = reference.forward_rates(test, [100_000], (0.0215, 0.02), ())
    found = er.rates(test, 100_000, (0.0215, 0.02))
    assert 0.005 < found.reject < 0.9
    rates = [[found.reject], [found.undecided], [found.accept]]
    assert_allclose(rates, list(expected.values()), atol=1e-12)
    assert 0 < found.error_estimate < 1e-16


def test_ten_million_an_arm():
    n, theta = 10**7, (0.3004, 0.3)
    y2 = np.arange(3_000_000 - 12_000, 3_000_000 + 12_000)
    # The z-test's upper edge, from the quadratic in y1 − y2.
    k = stats.norm.isf(0.05) ** 2 / (2 * n)
    a, b, c = 1 + k, -k * (2 * n - 4 * y2), -k * 4 * y2 * (n - y2)
    least = y2 + np.ceil((-b + np.sqrt(b * b - 4 * a * c)) / (2 * a))
    expected = stats.binom.pmf(y2, n, 0.3) @ stats.binom.sf(least - 1, n, 0.3004)
    found = er.rates(PValue(method="chi2", alternative="greater"), n, theta).reject
    assert found == pytest.approx(expected, abs=1e-10)
    assert 0 < found - er.rates(PValue(alternative="greater"), n, theta).reject < 2e-4


def test_a_tiny_rate_keeps_its_digits():
    test, theta = PValue(alternative="greater"), (0.1, 0.7)
    expected = float(er.rates(test, 250, theta, exact=True).reject)
    assert expected < 1e-50
    assert er.rates(test, 250, theta).reject == pytest.approx(expected, rel=1e-9, abs=0)


def test_the_tails_are_the_signs_of_the_difference():
    test = PValue(ratio=1.5)
    rejected = (reference.decisions(test, 10) == 1) * np.outer(
        stats.binom.pmf(range(11), 10, 0.5), stats.binom.pmf(range(16), 15, 0.4)
    )
    upper = np.arange(11)[:, None] / 10 > np.arange(16) / 15
    found = er.rates(test, 10, (0.5, 0.4))
    assert found.reject_upper == pytest.approx(rejected[upper].sum(), abs=1e-15)
    assert found.reject_lower == pytest.approx(rejected[~upper].sum(), abs=1e-15)


def test_each_tail_may_have_its_own_bayes_factor_threshold():
    lower, upper, both = (er.rates(BayesFactor(t), 30, (0.5, 0.45)) for t in (2, 10, (2, 10)))
    assert (both.reject_lower, both.reject_upper) == (lower.reject_lower, upper.reject_upper)
    assert both.accept == upper.accept


def test_n_and_theta_broadcast():
    test, ns = BayesFactor(), np.array([[3000], [20], [3000]])
    thetas = [(0.02, 0.01), (0.9, 0.88), (0.5, 0.5), (0.021, 0.01)]
    expected = [[er.rates(test, n, theta).reject for theta in thetas] for n in ns.ravel()]
    assert_allclose(er.rates(test, ns, thetas).reject, expected, atol=1e-13)


def test_design_priors_average_the_rates():
    test, points = PValue(), [0.02, 0.025, 0.5]
    each = er.rates(test, 20_000, [(point, 0.02) for point in points]).reject
    mixed = er.rates(test, 20_000, (Mixture(map(Point, points)), 0.02)).reject
    assert mixed == pytest.approx(each.mean(), abs=1e-12)
    nodes, weights = np.polynomial.legendre.leggauss(60)
    nodes = 0.35 + 0.05 * nodes
    weights *= stats.beta.pdf(nodes, 30, 70)
    each = er.rates(test, 2000, [(node, 0.3) for node in nodes]).reject
    found = er.rates(test, 2000, (Beta(30, 70).truncate(0.3, 0.4), 0.3)).reject
    assert found == pytest.approx(np.average(each, weights=weights), abs=1e-12)


@pytest.mark.parametrize("test", POINT_NULLS, ids=repr)
def test_size_is_the_maximum_over_the_common_proportion(test):
    region = np.argwhere(reference.decisions(test, 10) == 1).tolist()
    expected = reference.size_of(region, *reference.arms_of(test, 10))
    assert er.size(test, 10) == pytest.approx(expected, rel=1e-12)


def test_size_finds_a_peak_that_a_grid_misses():
    test, n = PValue(method="chi2", ratio=0.1), 5000

    def rate(theta):
        return er.rates(test, n, np.c_[theta, theta]).reject

    size = er.size(test, n)
    assert size > rate(np.linspace(0, 1, 101)).max() + 0.01
    assert size == pytest.approx(reference.largest(lambda x: rate(0.01 * x), 60), rel=1e-10)


@pytest.mark.parametrize("n", [37, 400, 3000])
def test_exact_tests_hold_their_level_and_boschloo_improves_on_fisher(n):
    fisher, barnard, boschloo = (
        PValue(method=m, ratio=1.3) for m in ("fisher", "barnard", "boschloo")
    )
    assert er.size(fisher, n) <= er.size(boschloo, n) <= 0.05
    assert 0.04 < er.size(barnard, n) <= 0.05
    assert len(er.partition(fisher, n).reject) < len(er.partition(boschloo, n).reject)


@pytest.mark.parametrize("method", ["barnard", "boschloo"])
def test_unconditional_regions_end_where_the_p_value_passes_alpha(method):
    test = PValue(method=method)
    decisions = er.partition(test, 400).decisions
    y1 = np.argmax(decisions[::-1] != 1, axis=0)[:380]
    kept = np.c_[400 - y1, np.arange(380)]
    assert test.pvalue(kept + np.array([1, 0]), 400).max() <= 0.05 < test.pvalue(kept, 400).min()
