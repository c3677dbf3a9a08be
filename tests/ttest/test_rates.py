"""Regions and their probabilities at a fixed n."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize, special, stats

import exactroc as er
from exactroc import ttest
from tests.ttest import reference as ref
from tests.ttest.cases import assert_simulation_agrees, cases, random_case


def test_power_that_statsmodels_gives():
    test = ttest.PValue(0.01, alternative="greater")
    assert er.rates(test, 20, 0.4).reject == pytest.approx(0.25361378153829994, abs=1e-12)


def test_false_positives_where_a_normal_approximation_gives_0_000289():
    critical = optimize.brentq(lambda t: ref.log_jzs(t, 10) - math.log(10), 3.6, 3.7, xtol=1e-12)
    test = ttest.BayesFactor(10)
    assert er.partition(test, 10).upper_min == pytest.approx(critical, abs=1e-10)
    assert er.size(test, 10) == pytest.approx(2 * stats.t.sf(critical, 9), rel=1e-9)
    assert round(er.size(test, 10), 6) == 0.005527


@pytest.mark.parametrize("n", [2, 17, 4000, 10**9])
def test_power_in_each_tail(n):
    test, shift = ttest.PValue(0.05, upper_share=0.8, groups=2, ratio=0.3), 2.5
    big_n, df = ref.sizes(n, -(-3 * n // 10))
    regions, result = er.partition(test, n), er.rates(test, n, shift / math.sqrt(big_n))
    edges = [-regions.lower_max, regions.upper_min]
    assert stats.t.sf(edges, df) == pytest.approx([0.01, 0.04], rel=1e-10)
    wanted = np.exp([ref.log_tail(edges[0], df, -shift), ref.log_tail(edges[1], df, shift)])
    assert [result.reject_lower, result.reject_upper] == pytest.approx(wanted, rel=1e-9)


def test_group_two_is_rounded_up_on_the_exact_ratio():
    for ratio, n, second in ((1.1, 50, 55), (Fraction(5, 3), 3, 5), (0.01, 101, 2)):
        assert ttest.from_t(ttest.PValue(groups=2, ratio=ratio), 1.0, n).n2 == second


@pytest.mark.parametrize("test", [ttest.PValue(), ttest.BayesFactor(), ttest.CIRope((-0.1, 0.1))])
def test_power_is_never_nan(test):
    d = np.array([0.5, 3, 10, 1e3, 1e6, 1e30, 1e308])
    result = er.rates(test, [[2], [30], [10**5], [10**9]], np.r_[d, -d])
    total = result.reject + result.accept + result.undecided
    np.testing.assert_allclose(total, 1, atol=1e-10)
    np.testing.assert_allclose(result.reject[:, 5:7], 1, atol=1e-12)


def test_log_reject_goes_on_below_underflow():
    test = ttest.PValue(alternative="greater")
    wanted = ref.log_tail(er.partition(test, 2500).upper_min, 2499, -50)
    assert wanted < -1000
    assert er.rates(test, 2500, -1).log_reject == pytest.approx(wanted, rel=1e-11)


@pytest.mark.parametrize(
    ("prior", "points"),
    [
        (er.Normal(0.3, 0.2), (-2, 0, 0.3, 3)),
        (er.NormalMoment(0.2), (-2, 0, 2)),
        (er.Cauchy(0.5).truncate(-0.2, 1), (-0.2, 0, 1)),
        (er.StudentT(3, 0.3, 0.1).truncate(-1, 1).exclude(0, 0.2), (-1, 0, 0.2, 1)),
        (er.Cauchy(1e8).truncate(-0.1, 0.4), (-0.1, 0.4)),
        (er.NormalMoment(1e3).truncate(-0.1, 0.4), (-0.1, 0.4)),
    ],
)
def test_a_design_prior_averages_the_rates(prior, points):
    test, (nodes, weights) = ttest.BayesFactor(3), special.roots_legendre(80)
    half = np.diff(points)[:, None] / 2
    d = np.array(points[:-1])[:, None] + half * (1 + nodes)
    pointwise, averaged = er.rates(test, 40, d), er.rates(test, 40, prior)
    for name in ("reject_lower", "reject_upper", "accept", "undecided"):
        wanted = (getattr(pointwise, name) * prior.pdf(d) * half * weights).sum()
        assert getattr(averaged, name) == pytest.approx(wanted, abs=1e-10)


def test_a_normal_design_prior_rescales_the_noncentral_t():
    n, test = 10**6, ttest.PValue(alternative="greater")
    spread = math.sqrt(1 + n * 0.5**2)
    wanted = ref.log_tail(er.partition(test, n).upper_min / spread, n - 1, -3 * n**0.5 / spread)
    assert er.rates(test, n, er.Normal(-3, 0.5)).log_reject == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize(("kind", "seed"), cases(10))
def test_regions_agree_with_decisions_and_with_raw_data(kind, seed):
    test, n, theta = random_case(kind, seed)
    regions, result = er.partition(test, n), er.rates(test, n, theta)
    edges = np.ravel(regions.reject.intervals + regions.accept.intervals)
    edges = edges[np.abs(edges) < 1e4]
    step = 1e-7 * (1 + np.abs(edges))
    t = np.r_[edges + step, edges - step, np.sinh(np.linspace(-5, 5, 30))]
    wanted = [1 if x in regions.reject else -1 if x in regions.accept else 0 for x in t]
    assert test.decide(t, n).tolist() == wanted
    assert result.reject + result.accept + result.undecided == pytest.approx(1, abs=1e-10)
    assert_simulation_agrees(result, er.simulate(test, n, theta, reps=20_000, rng=seed))


def test_a_tie_is_decided_alike_alone_and_among_many():
    test, t = ttest.BayesFactor(1, null=(-math.inf, 0)), np.arange(-500, 501) / 100
    assert test.decide(0, 12) == er.Decision.UNDECIDED
    assert (test.decide(t, 12) == np.sign(t)).all()


def test_a_light_tailed_prior_may_never_reject():
    test = ttest.BayesFactor(10, prior=er.Normal(0, 0.3))
    assert er.partition(test, 4).upper_min is None
    assert er.rates(test, 4, 100).reject == 0


def test_size_is_the_largest_rate_over_the_null():
    two_modes = er.Mixture([er.Normal(-0.6, 0.1), er.Normal(0.6, 0.1)])
    d = np.linspace(-0.2, 0.3, 2001)
    for test in (
        ttest.CIRope((-0.2, 0.3)),
        ttest.BayesFactor(null=(-0.2, 0.3)),
        ttest.HDIRope((-0.2, 0.3), level=0.6, prior=two_modes),
    ):
        assert er.size(test, 30) == pytest.approx(er.rates(test, 30, d).reject.max(), abs=1e-7)
    directional = ttest.BayesFactor(10, null=(-math.inf, 0))
    assert er.size(directional, 30) == er.rates(directional, 30, 0).reject


@pytest.mark.parametrize("n", [2, er.Looks([2, 3])])
def test_size_over_an_infinite_null_with_a_bounded_rejection_region(n):
    test = ttest.HDIRope((0, math.inf), level=0.5, prior=er.Cauchy(3.5))
    assert math.isfinite(er.partition(test, 2).reject.intervals[0][0])
    wanted = er.rates(test, n, np.linspace(0, 20, 201)).reject.max()
    assert er.size(test, n) == pytest.approx(wanted, abs=1e-9)


def test_arrays_broadcast_and_may_be_empty():
    test = ttest.BayesFactor((3, 5), prior=er.Normal(0.2, 0.5))
    grid = er.rates(test, [[30], [5], [30]], [0, 0.4])
    assert grid.reject[1, 1] == pytest.approx(er.rates(test, 5, 0.4).reject, abs=1e-12)
    assert grid.accept[2, 0] == pytest.approx(er.rates(test, 30, 0).accept, abs=1e-12)
    for each in (test, ttest.PValue(), ttest.CIRope((0, 1)), ttest.HDIRope((0, 1))):
        assert er.rates(each, 30, []).reject.shape == (0,)
        assert er.rates(each, [], 0.3).accept.shape == (0,)
        assert each.decide([], 30).shape == (0,)


@pytest.mark.parametrize(("kind", "seed"), cases(1))
def test_pickles_and_threads(kind, seed):
    test, n, theta = random_case(kind, seed)
    for plan in (n, er.Looks([n, 2 * n])):
        result = er.rates(test, plan, theta)
        wanted = result.reject
        assert pickle.loads(pickle.dumps(result)).reject == wanted
        copy = pickle.loads(pickle.dumps(test))
        assert (copy, hash(copy)) == (test, hash(test))
        with ThreadPoolExecutor(3) as pool:
            results = [pool.submit(er.rates, copy, plan, theta) for _ in range(3)]
            assert list(pool.map(lambda done: done.result().reject, results)) == [wanted] * 3
