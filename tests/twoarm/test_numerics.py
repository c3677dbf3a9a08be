"""The primitives, and the error bounds on which certified decisions rest."""

from fractions import Fraction
from math import comb

import numpy as np
import pytest
from scipy import stats

from exactroc import Beta
from exactroc.numerics import bernstein, difference, hypergeometric, precise, windows
from exactroc.twoarm import BayesFactor, CIRope, HDIRope, PValue
from tests.twoarm import reference
from tests.twoarm.cases import ROBUST

mp = reference.mp


def log_upper_tail(y1, y2, n1, n2):
    term, total = mp.binomial(n1, y1) * mp.binomial(n2, y2) / mp.binomial(n1 + n2, y1 + y2), 0
    while term > total * 1e-20:
        total, y1, y2 = total + term, y1 + 1, y2 - 1
        term *= mp.mpf((n1 - y1 + 1) * (y2 + 1)) / (y1 * (n2 - y2))
    return float(mp.log(total))


@pytest.mark.parametrize(
    ("y1", "y2", "n1", "n2"),
    [
        (9, 2, 10, 10),
        (720, 680, 1400, 1400),
        (2001, 2000, 10**5, 10**5),
        (2130, 19_000, 10**5, 10**6),
        (60_000, 40_000, 10**5, 10**5),
        (3_004_000, 3_000_000, 10**7, 10**7),
        (40, 3, 10**7, 10**7),
    ],
)
def test_hypergeometric_tails(y1, y2, n1, n2):
    odds = hypergeometric.log_odds_below(np.array([y1]), np.array([y1 + y2]), n1, n2)
    found = hypergeometric.log_sides(odds)[1].item()
    assert found == pytest.approx(log_upper_tail(y1, y2, n1, n2), rel=1e-13, abs=3e-12)


def test_the_precise_series_equals_the_rational_sum():
    shapes = Fraction(37, 10), Fraction(1, 3), Fraction(12), Fraction(30)
    found = hypergeometric.precise_sides(*shapes)[1]
    assert precise.compare(found, reference.chance_greater(*shapes)) == 0


def precise_score(test, evidence, y1, y2):
    value = precise.real(evidence.precise(y1, y2))
    if isinstance(test, CIRope) or getattr(test, "method", "") == "chi2":
        return float(mp.sign(value) * abs(value) ** 0.5)
    return float(precise.context().log(value))


@pytest.mark.parametrize("n", [30, 3000, 300_000])
@pytest.mark.parametrize(
    "test",
    [
        PValue(ratio=1.5),
        PValue(method="midp", alternative="less"),
        PValue(method="chi2", ratio=0.7),
        BayesFactor(prior=Beta(200, 9800)),
        BayesFactor(prior=ROBUST, alternative="greater", ratio=2),
        BayesFactor(prior=Beta(0.5, 0.5), null=(-1, 0)),
        CIRope((-0.001, 0.002), ratio=1.5),
    ],
    ids=repr,
)
def test_scores_are_well_inside_their_error_bounds(test, n):
    rng, arms = np.random.default_rng(n), test.statistic.at(n).arms
    theta = rng.random(5) ** 2
    y1, y2 = rng.binomial(arms.n1, theta), rng.binomial(arms.n2, theta * [1, 1, 0.99, 0.9, 0.1])
    evidence = test.statistic.at(n)
    score, error, _ = evidence.scores(y1, y2)
    for i in np.flatnonzero(np.isfinite(score)):
        assert abs(score[i] - precise_score(test, evidence, int(y1[i]), int(y2[i]))) < error[i] / 2


@pytest.mark.slow
def test_an_hdi_score_is_well_inside_its_error_bound():
    test = HDIRope((-0.1, 0.1))
    evidence = test.statistic.at(8)
    (score,), (error,), _ = evidence.scores(np.array([6]), np.array([2]))
    assert abs(score - precise_score(test, evidence, 6, 2)) < error / 10


def test_the_density_of_a_difference():
    delta = np.array([-0.999, -0.4, 0, 1e-9, 0.7])
    shapes = np.tile([[1.0], [2], [1], [2]], delta.size)
    expected = 2 / 3 * (1 - np.abs(delta)) ** 2 * (2 + np.abs(delta))
    np.testing.assert_allclose(np.exp(difference.log_density(shapes, delta)), expected, rtol=1e-12)


@pytest.mark.parametrize(("n", "s"), [(1, 0), (2, 1), (50, 17), (5000, 1), (200_000, 60_001)])
def test_the_maximum_of_one_bernstein_term(n, s):
    expected = mp.binomial(n, s) * (mp.mpf(s) / n) ** s * (mp.mpf(n - s) / n) ** (n - s)
    found = bernstein.maximum([np.eye(1, n + 1, s)])[0]
    assert found == pytest.approx(float(expected), rel=1e-11)


@pytest.mark.parametrize("seed", range(6))
def test_the_maximum_of_a_polynomial_with_many_peaks(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(5, 60))
    weights = [0, *(int(comb(n, s) * rng.random()) for s in range(1, n)), 0]
    coefficients = np.array([weight / comb(n, s) for s, weight in enumerate(weights)])
    counts = np.arange(n + 1)[:, None]
    expected = reference.largest(lambda theta: coefficients @ stats.binom.pmf(counts, n, theta))
    assert bernstein.maximum([coefficients[None]])[0] == pytest.approx(expected, rel=1e-12)
    assert float(bernstein.precise_maximum(weights)) == pytest.approx(expected, rel=1e-12)
    tiny = bernstein.log_maximum(np.log(np.maximum(coefficients, 1e-300))[None] - 5000)[0]
    assert tiny == pytest.approx(np.log(expected) - 5000, abs=1e-11)


@pytest.mark.parametrize("n", [10, 1000, 10**7])
def test_a_window_leaves_out_less_than_it_says(n):
    theta = np.array([0, 1e-9, 0.001, 0.02, 0.5, 0.9999, 1])
    first, last = windows.binomial_window(n, theta, np.log(1e-18))
    assert stats.binom.cdf(first - 1, n, theta).max() < 1e-18
    assert stats.binom.sf(last, n, theta).max() < 1e-18
