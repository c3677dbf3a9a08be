from fractions import Fraction

import mpmath
import numpy as np
import pytest

from exactroc.numerics import precise
from exactroc.numerics.decimals import floor_of, short_decimal
from exactroc.numerics.search import first_passing, rising_root
from exactroc.numerics.summation import graded_sum_rule


@pytest.mark.parametrize("margin", [lambda d: d, np.sign, lambda d: d**3, lambda d: d * np.nan])
def test_the_search_is_right_however_poor_its_guide(margin):
    rng = np.random.default_rng(1)
    low, high = rng.integers(0, 5, 300), rng.integers(0, 10 ** rng.integers(1, 10, 300))
    answer = np.clip(rng.integers(-2, high + 4), low, np.maximum(high + 1, low))

    def probe(k, rows):
        return k >= answer[rows, None], margin(k - answer[rows, None] + 0.5)

    found = first_passing(probe, low, high, rng.normal(0, 1e6, 300))
    np.testing.assert_array_equal(found, np.minimum(answer, high + 1))


def test_roots_to_the_last_digits_and_the_nearer_end_where_there_is_none():
    targets = np.array([1e-9, 2.0, 500.0, -1.0, 2000.0])
    roots = rising_root(lambda x, i: x**3 - targets[i], np.zeros(5), 10.0)
    np.testing.assert_allclose(roots, np.cbrt(np.clip(targets, 0, 1000)), rtol=2e-15)


def test_a_billion_terms_from_a_graded_rule():
    nodes, weights = graded_sum_rule(1, 10**9, [])
    assert weights @ (1 / nodes) == pytest.approx(float(mpmath.harmonic(10**9 - 1)), rel=1e-14)


def test_decimals():
    assert floor_of(Fraction(29, 100), np.array([100, 10**9])).tolist() == [29, 290_000_000]
    assert short_decimal(Fraction(2229, 1000), Fraction(2421, 1000)) == Fraction(23, 10)
    assert short_decimal(Fraction(1, 100), Fraction(2, 100)) == Fraction(15, 1000)


def test_the_precise_beta_cdf_has_a_hundred_digits_and_leaves_mpmath_alone():
    got = precise.beta_cdf(Fraction(61, 2), Fraction(7, 3), Fraction(9, 10))
    assert mpmath.mp.dps == 15
    with mpmath.workdps(140):
        wanted = mpmath.betainc(30.5, mpmath.mpf(7) / 3, 0, "0.9", regularized=True)
        assert abs(mpmath.mpf(got) / wanted - 1) < mpmath.mpf(10) ** -110
