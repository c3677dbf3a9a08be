"""`detectable_effect`, against closed forms and scans of the power."""

import math

import numpy as np
import pytest
from scipy import optimize, stats

import exactroc as er
from exactroc import detectable_effect, ttest, twoarm


def test_one_count_is_a_beta_quantile():
    # 59 or more of 100 reject, and P(Y ≥ 59) is the cdf of Beta(59, 42).
    test = er.PValue(alternative="greater")
    for power in (0.1, 0.8, 0.999999):
        wanted = stats.beta.ppf(power, 59, 42)
        assert detectable_effect(test, 100, power=power) == pytest.approx(wanted, rel=1e-10)
    less = detectable_effect(er.PValue(alternative="less"), 100, direction="less")
    assert less == pytest.approx(stats.beta.isf(0.8, 42, 59), rel=1e-10)


@pytest.mark.parametrize("n", [1, 30, 10**8])
def test_z_has_a_closed_form(n):
    test = ttest.PValue(0.025, alternative="greater", known_variance=True)
    wanted = (stats.norm.isf(0.025) + stats.norm.ppf(0.9)) / math.sqrt(n)
    assert detectable_effect(test, n, power=0.9) == pytest.approx(wanted, rel=1e-9)


@pytest.mark.parametrize(("n", "alpha"), [(50, 0.05), (2, 1e-4)])
def test_t_agrees_with_the_noncentral_t(n, alpha):
    df, critical = 2 * n - 2, stats.t.isf(alpha / 2, 2 * n - 2)

    def shortfall(d):
        return stats.nct.sf(critical, df, np.array([d, -d]) * math.sqrt(n / 2)).sum() - 0.8

    test, wanted = ttest.PValue(alpha, groups=2), optimize.brentq(shortfall, 0, 200, xtol=1e-13)
    assert detectable_effect(test, n) == pytest.approx(wanted, rel=1e-9)
    assert detectable_effect(test, n, direction="less") == pytest.approx(-wanted, rel=1e-9)
    assert er.sample_size(test, detectable_effect(test, n)).n == n


LOOKS = er.Looks([20, 40, 60])
CASES = [
    (er.BayesFactor(10), 10**9, 0.5, 0.5, None),
    (er.BayesFactor(10, null=(0.15, 0.25)), 200, 0.15, 0.25, None),
    (er.HDIRope((0.4, 0.6)), LOOKS, 0.4, 0.6, None),
    (er.PValue(null=1e-5), 10**6, 1e-5, 1e-5, None),
    (ttest.BayesFactor(3), LOOKS, 0, 0, None),
    (ttest.CIRope((-0.1, 0.3), groups=2), 80, -0.1, 0.3, None),
    (twoarm.PValue(ratio=2), 300, 0.2, 0.2, 0.2),
    (twoarm.CIRope((-0.05, 0.1)), 200, 0.25, 0.4, 0.3),
    (twoarm.PValue(null=-0.1, method="chi2"), 200, 0.6, 0.6, 0.7),
    (twoarm.CIRope((0.8, 1.25), scale="ratio"), 2000, 0.16, 0.25, 0.2),
    (ttest.PValue(groups=2, equal_var=False, sd_ratio=3), (10, 25), 0, 0, None),
    (ttest.CIRope((-0.2, 0.2), scale="raw"), 30, -0.2, 0.2, None),
    (er.Statistic(lambda y, n: abs(y / n - 0.3), 0.1, null=0.3), 100, 0.3, 0.3, None),
    (twoarm.BayesFactor(3), LOOKS, 0.5, 0.5, 0.5),
]


@pytest.mark.parametrize("direction", ["less", "greater"])
@pytest.mark.parametrize(
    ("test", "n", "low", "high", "baseline"), CASES, ids=lambda v: type(v).__name__
)
def test_no_nearer_effect_has_the_power(test, n, low, high, baseline, direction):
    found = detectable_effect(test, n, direction=direction, baseline=baseline)
    assert type(found) is float
    assert found < low if direction == "less" else found > high
    effects = np.linspace(low if direction == "less" else high, found, 30)
    rates = er.rates(test, n, effects if baseline is None else [(x, baseline) for x in effects])
    assert rates.reject[:-1].max() < 0.8 <= rates.reject[-1] < 0.8 + 1e-9


def test_the_nearest_of_several_crossings():
    test = er.CustomTest(lambda y, n: 600 <= y <= 640 or y >= 900)

    def band(theta):
        return stats.binom.cdf(640, 1000, theta) - stats.binom.cdf(599, 1000, theta)

    peak = optimize.minimize_scalar(lambda x: -band(x), bounds=(0.6, 0.64), options={"xatol": 1e-9})
    barely = -peak.fun - 1e-7
    wanted = optimize.brentq(lambda x: band(x) - barely, 0.5, peak.x)
    assert detectable_effect(test, 1000, power=barely) == pytest.approx(wanted, abs=1e-8)
    beyond = detectable_effect(test, 1000, power=barely + 2e-7)
    assert beyond == pytest.approx(stats.beta.ppf(barely + 2e-7, 900, 101), rel=1e-10)


def test_a_design_with_its_own_looks_and_no_null():
    simon = er.Boundaries([10, 29], [1, 5], [None, 6])

    def power(theta):
        first = np.arange(2, 11)
        return stats.binom.pmf(first, 10, theta) @ stats.binom.sf(5 - first, 19, theta)

    assert power(detectable_effect(simon, simon.looks)) == pytest.approx(0.8, abs=1e-9)
    with pytest.raises(ValueError, match="the design's own"):
        detectable_effect(simon, 29)


@pytest.mark.parametrize(
    ("message", "test", "n", "options"),
    [
        ("the most is 0, ", er.PValue(), 5, {}),
        ("at any theta1 from 0.9 to 1: the most is", twoarm.PValue(), 30, {"baseline": 0.9}),
        ("at any d from 0 to", ttest.BayesFactor(10, prior=er.Normal(0, 0.1)), 3, {}),
        ("needs no effect.*0.05 at d = 0, the nearest", ttest.PValue(), 30, {"power": 0.04}),
        ("direction.*try 'less'", ttest.PValue(alternative="less"), 30, {}),
        ("direction.*try 'greater'", er.BayesFactor(null=(0, 0.2)), 30, {"direction": "less"}),
        ("direction.*'two-sided'", er.PValue(), 30, {"direction": "two-sided"}),
        ("baseline must be theta2", twoarm.PValue(), 30, {}),
        ("baseline.*got 20", twoarm.PValue(), 30, {"baseline": 20}),
        ("baseline must be left out", er.PValue(), 30, {"baseline": 0.2}),
        ("power.*got 80", er.PValue(), 30, {"power": 80}),
        ("n must be one", er.PValue(), [30, 40], {}),
    ],
)
def test_refusals(message, test, n, options):
    with pytest.raises((ValueError, TypeError), match=message):
        detectable_effect(test, n, **options)


def test_two_group_sizes():
    for test, options in ((ttest.PValue(groups=2), {}), (twoarm.PValue(), {"baseline": 0.3})):
        unequal = detectable_effect(test.replace(ratio=2.5), 40, **options)
        assert detectable_effect(test, (40, 100), **options) == unequal


def test_designs_and_posterior_rules_of_every_model():
    z = ttest.PValue(0.025, alternative="greater", known_variance=True)
    # rpact 4.4.0: at this d, these looks and bounds have 90% power.
    d = 0.272415065808089
    design = er.alpha_spending(z, [50, 100, 150], futility="obrien-fleming", theta=d, power=0.9)
    assert detectable_effect(design, design.looks, power=0.9) == pytest.approx(d, rel=1e-7)
    efficacy = twoarm.PValue(0.025, null=0.7, scale="ratio", alternative="less", method="chi2")
    for test in (
        er.alpha_spending(efficacy, [200, 400]),
        twoarm.Posterior(0.975, null=-0.03, alternative="less"),
    ):
        n = test.own_looks or 400
        found = detectable_effect(test, n, direction="less", baseline=0.1)
        assert found < 0.07
        assert er.rates(test, n, (found, 0.1)).reject == pytest.approx(0.8, abs=1e-9)
