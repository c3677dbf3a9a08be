"""The verbs that vary a threshold or n, on t-tests at a fixed n."""

import math

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import special, stats

import exactroc as er
from exactroc import ttest
from tests.ttest import reference as ref
from tests.ttest.cases import cases, random_case


def test_auc_of_z_tests_has_a_closed_form():
    shift = 0.4 * math.sqrt(20)
    right = special.ndtr(shift / math.sqrt(2))
    one_sided = ttest.PValue(alternative="greater", known_variance=True)
    assert er.roc(one_sided, 20, 0.4).auc == pytest.approx(right, abs=1e-10)
    two_sided = er.roc(ttest.BayesFactor(known_variance=True), 20, 0.4)
    assert two_sided.auc == pytest.approx(right**2 + (1 - right) ** 2, abs=1e-10)


@pytest.mark.parametrize("n", [3, 25])
def test_auc_is_the_chance_of_a_larger_t(n):
    def integrand(t):
        beyond = stats.nct.sf(t, n - 1, np.array([0.5, -0.5]) * math.sqrt(n)).sum()
        return 2 * stats.t.pdf(t, n - 1) * beyond

    wanted = ref.integral(integrand, 0, 3, 30, 3000)
    assert er.roc(ttest.BayesFactor(), n, 0.5).auc == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize(("kind", "seed"), cases(3))
def test_roc_points_are_the_rates_at_their_thresholds(kind, seed):
    test, n, theta = random_case(kind, seed)
    curve = er.roc(test, n, theta, null=0.1)
    assert (curve.fpr[[0, -1]].tolist(), curve.tpr[[0, -1]].tolist()) == ([0, 1], [0, 1])
    assert min(np.diff(curve.fpr).min(), np.diff(curve.tpr).min()) >= 0
    assert abs(curve.auc - np.trapezoid(curve.tpr, curve.fpr)) < curve.resolution < 1e-4
    point = np.searchsorted(curve.fpr, curve.fpr[-2] / 3)
    retuned = test.retuned(curve.thresholds[point])
    found = [er.rates(retuned, n, truth).reject for truth in (0.1, theta)]
    assert found == pytest.approx([curve.fpr[point], curve.tpr[point]], abs=1e-9)


def test_a_curve_that_ends_in_a_vertical_line_is_still_fine():
    curve = er.roc(ttest.PValue(alternative="greater"), 40, er.Cauchy(3))
    assert curve.resolution < 1e-4


def test_compare():
    def curve(test, theta=0.4):
        return er.roc(test, 30, theta)

    p, informed = ttest.PValue(), ttest.BayesFactor(prior=er.Normal(0.5, 0.2))
    assert er.compare(curve(p), curve(ttest.BayesFactor())).verdict == "identical"
    assert er.compare(curve(informed), curve(p)).verdict == "first"
    assert er.compare(curve(informed, -0.4), curve(p, -0.4)).verdict == "second"
    # Neyman and Pearson: a Bayes factor is the best test against its own prior.
    best = er.compare(curve(informed, informed.prior), curve(p, informed.prior))
    assert best.verdict == "first"


def test_match_finds_the_bayes_factor_at_the_critical_t():
    found = er.match(ttest.PValue(0.05), ttest.BayesFactor(), 50)
    assert found.identical
    wanted = math.exp(ref.log_jzs(stats.t.isf(0.025, 49), 50))
    assert found.test.threshold == pytest.approx(wanted, rel=1e-9)


@pytest.mark.parametrize(
    ("source", "target", "identical"),
    [
        (ttest.BayesFactor(3), ttest.PValue(), True),
        (ttest.BayesFactor(3, prior=er.Cauchy(1, loc=0.5)), ttest.PValue(), True),
        (ttest.PValue(), ttest.BayesFactor(prior=er.Cauchy(1, loc=0.5)), True),
        (ttest.PValue(alternative="greater"), ttest.BayesFactor(null=(-math.inf, 0)), True),
        (ttest.PValue(0.01), ttest.CIRope((-0.1, 0.1)), True),
        (ttest.CIRope((-0.1, 0.1)), ttest.HDIRope((-0.1, 0.1)), True),
        (ttest.PValue(), ttest.BayesFactor(alternative="greater"), False),
    ],
)
def test_match(source, target, identical):
    found = er.match(source, target, 40)
    assert found.identical == identical
    first, second = (er.rates(test, 40, [-0.3, 0.3]).reject for test in (source, found.test))
    assert np.allclose(first, second, rtol=0, atol=1e-9) == identical


def test_match_refuses_another_design():
    with pytest.raises(ValueError, match="same data"):
        er.match(ttest.PValue(groups=2), ttest.BayesFactor(), 40)


@pytest.mark.parametrize(("kind", "seed"), cases(2))
def test_calibrate(kind, seed):
    test = random_case(kind, seed)[0]
    assert 0.03 * (1 - 1e-4) < er.size(er.calibrate(test, 60, fpr=0.03), 60) <= 0.03


def test_calibrate_where_the_evidence_falls_again_as_t_grows():
    """With two observations a large t says little, and the posterior returns to the prior."""
    test = ttest.HDIRope((-0.1, 0.1), level=0.999, prior=er.Cauchy(1.28))
    assert er.partition(test.retuned(0.5), 2).reject_upper.intervals[0][1] < 20
    assert 0.0399 < er.size(er.calibrate(test, 2, fpr=0.04), 2) <= 0.04


def test_calibrate_where_no_level_spends_all_of_the_rate():
    test = ttest.HDIRope((-math.inf, -0.162), prior=er.StudentT(3, -1.38, 0.0278), groups=2)
    assert er.size(er.calibrate(test, 40, fpr=0.9), 40) <= 0.9


def test_calibrating_a_p_value_gives_alpha_itself():
    assert er.calibrate(ttest.PValue(0.2), 12, fpr=0.05) == ttest.PValue(0.05)


def test_sample_size_of_the_textbook():
    plan = er.sample_size(ttest.PValue(0.05, groups=2), 0.5, power=0.8)
    assert (plan.first, plan.n) == (64, 64)
    assert plan.rate == pytest.approx(0.80145955792, abs=1e-11)


@pytest.mark.parametrize(
    ("test", "theta", "decision"),
    [
        (ttest.BayesFactor(10, groups=2), 0.5, "reject"),
        (ttest.BayesFactor(6, groups=2, ratio=0.1, alternative="less"), -0.7, "reject"),
        (ttest.BayesFactor(6, prior=er.StudentT(3, 0.35, 0.1)), er.Normal(0.4, 0.1), "reject"),
        (ttest.BayesFactor(6, prior=er.NormalMoment(0.3)), 0, "accept"),
        (ttest.CIRope((-0.3, 0.3)), 0.05, "accept"),
        (ttest.HDIRope((-0.1, 0.1)), 0.6, "reject"),
        (ttest.PValue(known_variance=True), 0.06, "reject"),
    ],
)
def test_sample_size_equals_a_scan_of_every_n(test, theta, decision):
    plan = er.sample_size(test, theta, decision=er.Decision[decision.upper()])
    ns = np.arange(2, plan.n + 30)
    assert ns[getattr(er.rates(test, ns, theta), decision) < 0.8].max() == plan.n - 1


def test_sample_size_says_why_it_cannot_be_reached():
    with pytest.raises(ValueError, match="inside the null"):
        er.sample_size(ttest.BayesFactor(alternative="greater"), -0.3)


def test_sweep_equals_rates():
    tests = [ttest.PValue(), ttest.BayesFactor(3, groups=2), ttest.BayesFactor(null=(-0.1, 0.1))]
    table = er.sweep(tests, [10, 40], [0.3, er.Normal(0.3, 0.1)])
    owners = np.repeat(np.array(tests), 4)
    for row, (test, n, theta) in enumerate(zip(owners, table["n"], table["theta"], strict=True)):
        assert table["reject"][row] == pytest.approx(er.rates(test, n, theta).reject, abs=1e-12)
        assert table["fpr"][row] == pytest.approx(er.size(test, n), abs=1e-12)


def test_a_picture_of_the_regions_reaches_a_distant_critical_value():
    regions = er.partition(ttest.PValue(0.001), 2)
    assert regions.plot(Figure().subplots()).get_xlim()[1] > regions.upper_min > 600


def test_every_result_prints_and_draws():
    test, looks = ttest.BayesFactor(3), er.Looks([10, 20, 30])
    for result in (
        er.partition(test, 30),
        er.partition(test, looks),
        er.partition(test, looks).at(20),
        er.rates(test, looks, 0.3),
        er.roc(test, 30, 0.3),
        er.match(ttest.PValue(), test, 30),
        er.sample_size(test, 0.5),
    ):
        assert "BayesFactor" in repr(result)
        assert result.plot(Figure().subplots()).has_data()
