"""Against R's Exact, scipy and statsmodels."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import exactroc as er
from exactroc.twoarm import CIRope, PValue
from tests.twoarm import reference
from tests.twoarm.cases import ALTERNATIVES

# Exact 3.3: power.exact.test(theta1, theta2, n1, n2, alternative, alpha, method)$power. It calls
# Barnard's test "z-pooled", and chi2 "pearson chisq".
EXACT = [
    ((0.3, 0.5), 50, 50, "two-sided", 0.05, "fisher", 0.4634623624787573),
    ((0.3, 0.5), 50, 50, "two-sided", 0.05, "barnard", 0.5327020483238752),
    ((0.3, 0.5), 50, 50, "two-sided", 0.05, "chi2", 0.5455409512956495),
    ((0.1, 0.45), 15, 25, "less", 0.025, "boschloo", 0.6898751457467771),
    ((0.1, 0.45), 15, 25, "less", 0.025, "barnard", 0.6082022090824233),
    ((0.4, 0.4), 20, 30, "two-sided", 0.05, "fisher", 0.039351146437412235),
    ((0.4, 0.4), 20, 30, "two-sided", 0.05, "boschloo", 0.041764269472930646),
    ((0.4, 0.4), 20, 30, "two-sided", 0.05, "chi2", 0.05208472541799796),
]


@pytest.mark.parametrize(("theta", "n1", "n2", "alternative", "alpha", "method", "power"), EXACT)
def test_power_agrees_with_r_exact(theta, n1, n2, alternative, alpha, method, power):
    test = PValue(alpha, method=method, alternative=alternative, ratio=Fraction(n2, n1))
    assert er.rates(test, n1, theta).reject == pytest.approx(power, abs=1e-13)
    assert float(er.rates(test, n1, theta, exact=True).reject) == pytest.approx(power, abs=1e-13)


@pytest.mark.parametrize("alternative", ALTERNATIVES)
def test_fisher_agrees_with_scipy(alternative):
    rng = np.random.default_rng(7)
    for _ in range(40):
        n1, n2 = (10 ** rng.uniform(0, 5, 2)).astype(int).tolist()
        y1, y2 = rng.binomial([n1, n2], rng.uniform(0, 0.9) * np.array([1, 1.05])).tolist()
        expected = stats.fisher_exact([[y1, n1 - y1], [y2, n2 - y2]], alternative).pvalue
        test = PValue(alternative=alternative, ratio=Fraction(n2, n1))
        assert test.pvalue((y1, y2), n1) == pytest.approx(expected, rel=1e-9)


def scipy_pvalue(method, y1, y2, n1, n2, alternative):
    peer = stats.barnard_exact if method == "barnard" else stats.boschloo_exact
    return peer([[y1, y2], [n1 - y1, n2 - y2]], alternative=alternative, n=64).pvalue


@pytest.mark.parametrize("alternative", ["less", "greater"])
@pytest.mark.parametrize("method", ["barnard", "boschloo"])
@pytest.mark.parametrize(("n1", "n2"), [(8, 12), (10, 10)])
def test_one_sided_unconditional_tests_agree_with_scipy_but_for_lost_ties(
    n1, n2, method, alternative
):
    test = PValue(method=method, alternative=alternative, ratio=Fraction(n2, n1))
    order = reference.extremeness(method, alternative, n1, n2)
    telling = [y for y in order if test.pvalue(y, n1) < 0.3]
    for y in telling[::4]:
        ours, theirs = test.pvalue(y, n1), scipy_pvalue(method, *y, n1, n2, alternative)
        if theirs != pytest.approx(ours, rel=1e-7):
            stronger = [other for other in order if order[other] > order[y]]
            assert sum(value == order[y] for value in order.values()) > 1
            assert reference.size_of([*stronger, y], n1, n2) * (1 - 1e-7) < theirs < ours


def test_two_sided_boschloo_orders_by_the_two_sided_fisher_p_where_scipy_doubles():
    ours = PValue(method="boschloo", ratio=2.4).pvalue((4, 3), 5)
    assert ours == pytest.approx(reference.pvalues("boschloo", "two-sided", 5, 12)[4, 3])
    doubled = 2 * PValue(method="boschloo", alternative="greater", ratio=2.4).pvalue((4, 3), 5)
    assert scipy_pvalue("boschloo", 4, 3, 5, 12, "two-sided") == pytest.approx(doubled)
    assert abs(ours - doubled) > 1e-3


def test_chi2_is_pearsons_test():
    expected = stats.chi2_contingency([[2130, 97_870], [4000, 196_000]], correction=False).pvalue
    assert PValue(method="chi2", ratio=2).pvalue((2130, 4000), 10**5) == pytest.approx(expected)


def test_newcombe_agrees_with_statsmodels():
    # statsmodels 0.15.0: confint_proportions_2indep(56, 70, 48, 80, method="newcomb")
    expected = (0.05243147240236498, 0.33387265403690614)
    found = CIRope((-0.1, 0.1), ratio=Fraction(80, 70)).interval((56, 48), 70)
    assert found == pytest.approx(expected, abs=1e-14)
