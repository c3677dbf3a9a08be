"""Looks, against counting paths and against carrying the mass forward."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import exactroc as er
from exactroc import Beta, Decision, Looks
from exactroc.twoarm import BayesFactor, CIRope, PValue
from tests.twoarm import reference
from tests.twoarm.cases import BAYES_FACTORS, P_VALUES, ROPES

NS = [3, 4, 10]


def stops_of(test):
    return (1,) if isinstance(test, PValue) else (1, -1)


def assert_same_rates(found, expected, tolerance):
    for ours, verdict in ((found.reject_by_look, 1), (found.accept_by_look, -1)):
        assert_allclose(ours, np.array(expected[verdict], dtype=float), rtol=0, atol=tolerance)
    assert found.undecided == pytest.approx(float(expected[0][-1]), abs=tolerance)


@pytest.mark.parametrize("test", P_VALUES[::2] + BAYES_FACTORS + ROPES, ids=repr)
def test_rates_equal_counting_paths(test):
    for theta in [(0.7, 0.35), (Beta(2, 1), Beta(0.5, 3)), (1, 0.5)]:
        expected = reference.rates(test, NS, theta, stops_of(test))
        assert_same_rates(er.rates(test, Looks(NS), theta), expected, 1e-14)
        exact = er.rates(test, Looks(NS), theta, exact=True)
        assert (list(exact.reject_by_look), list(exact.accept_by_look)) == (
            expected[1],
            expected[-1],
        )
        assert exact.expected_n == np.sum(list(expected.values()), axis=0) @ NS


@pytest.mark.parametrize("stop_on", [(), (1,), (-1,)])
def test_only_the_chosen_decisions_stop_the_study(stop_on):
    test, looks = BAYES_FACTORS[0], Looks(NS, stop_on=map(Decision, stop_on))
    expected = reference.rates(test, NS, (0.6, 0.4), stop_on)
    assert_same_rates(er.rates(test, looks, (0.6, 0.4)), expected, 1e-14)


@pytest.mark.parametrize(
    ("test", "ns", "theta"),
    [
        (PValue(method="chi2"), range(500, 10_001, 500), (0.055, 0.05)),
        (PValue(ratio=0.3), [95, 96, 97, 400, 1100], (0.52, 0.47)),
        (BayesFactor(10, ratio=2), [100, 900, 1000], (0.93, 0.9)),
        (BayesFactor(19, null=(-1, 0)), [10_000, 50_000, 100_000], (0.0105, 0.01)),
        (CIRope((-0.05, 0.05)), range(200, 1001, 200), (0.32, 0.3)),
    ],
    ids=repr,
)
def test_large_designs_equal_carrying_the_mass_forward(test, ns, theta):
    found = er.rates(test, Looks(ns), theta)
    assert_same_rates(found, reference.forward_rates(test, ns, theta, stops_of(test)), 1e-11)
    assert found.error_estimate < 1e-10


def test_twenty_peeks_at_10_000_an_arm_make_five_per_cent_a_quarter():
    found = er.rates(PValue(method="chi2"), Looks(range(500, 10_001, 500)), (0.3, 0.3))
    assert found.reject + found.accept == pytest.approx(1, abs=1e-11)
    # A normal mean behaves almost alike.
    walks = np.random.default_rng(0).normal(size=(200_000, 20)).cumsum(axis=1)
    crossed = (np.abs(walks) > 1.96 * np.sqrt(np.arange(1, 21))).any(axis=1)
    assert found.reject == pytest.approx(crossed.mean(), abs=0.004)


def test_a_study_that_never_stops_early_is_the_fixed_design():
    test, theta = BayesFactor(ratio=1.5), (Beta(30, 70), Beta(28, 70))
    fixed = er.rates(test, 1500, theta)
    found = er.rates(test, Looks([10, 700, 1500], stop_on=set()), theta)
    assert_allclose([found.reject, found.accept], [fixed.reject, fixed.accept], atol=1e-11)
    assert er.size(test, Looks([10, 700, 1500], stop_on=set())) == pytest.approx(
        er.size(test, 1500), abs=1e-11
    )


def test_a_study_that_always_stops_at_once():
    found = er.rates(BayesFactor(1e-9), Looks([200, 400, 600]), (0.3, 0.3))
    assert_allclose(found.reject_by_look, [1, 0, 0], atol=1e-12)


def test_many_thetas_share_a_pass():
    looks, thetas = Looks([300, 600, 900]), [(0.05, 0.03), (0.9, 0.85), (0.06, 0.03), (0, 0)]
    expected = [er.rates(PValue(), looks, theta).reject_by_look for theta in thetas]
    assert_allclose(er.rates(PValue(), looks, thetas).reject_by_look, expected, atol=1e-12)


@pytest.mark.parametrize(
    "test",
    [
        PValue(method="chi2"),
        PValue(method="chi2", alternative="greater"),
        PValue(method="chi2", alternative="greater", ratio=2),
        BayesFactor(2, prior=Beta(1, 4), accept_below=0.1),
    ],
    ids=repr,
)
def test_size_is_the_maximum_over_the_common_proportion(test):
    looks = Looks([60, 250, 400])
    expected = reference.largest(lambda x: er.rates(test, looks, np.c_[x, x]).reject, 200)
    assert er.size(test, looks) == pytest.approx(expected, abs=1e-10)


def test_calibrating_a_design_that_peeks():
    looks = Looks([20, 40, 60])
    test = er.calibrate(PValue(), looks, fpr=0.05)
    assert er.size(test, looks) <= 0.05
    p = np.concatenate([er.partition(test, n).table["evidence"] for n in looks])
    assert er.size(test.retuned(p[p > test.alpha].min() * (1 + 1e-9)), looks) > 0.05


@pytest.mark.parametrize("null", [0.4, Beta(2, 3)])
def test_each_point_of_a_sequential_roc_curve_is_a_design(null):
    test, ns = BayesFactor(3, accept_below=0.5), [3, 6]
    curve = er.roc(test, Looks(ns), (0.8, 0.3), null=null)
    assert len(curve.fpr) > 6
    for threshold, fpr, tpr in list(zip(curve.thresholds, curve.fpr, curve.tpr, strict=True))[1:-1]:
        design = test.retuned(float(threshold * (1 - 1e-9)))
        assert tpr == pytest.approx(float(sum(reference.rates(design, ns, (0.8, 0.3), (1, -1))[1])))
        false_alarms = sum(
            count * reference.sequence_chance(null, sum(y), 2 * n)
            for n, ended in zip(ns, reference.endings(design, ns, (1, -1)), strict=True)
            for y, count in ended.items()
            if reference.decisions(design, n)[y] == 1
        )
        assert fpr == pytest.approx(float(false_alarms))


def test_before_the_last_look_a_p_value_does_not_accept():
    result = er.partition(PValue(), Looks([10, 20]))
    assert not result.at(10).accept
    assert set(result.at(10).undecided) == set(er.partition(PValue(), 10).accept)
    assert set(result.at(20).accept) == set(er.partition(PValue(), 20).accept)
    assert len(result.table["n"]) == 2


def test_sample_size_of_a_design_that_peeks():
    plan = er.sample_size(PValue(0.02, method="chi2"), (0.36, 0.3), looks=3)
    assert er.rates(plan.test, plan.looks, (0.36, 0.3)).reject == pytest.approx(plan.rate)
    assert plan.curve[plan.ns == plan.n - 1].item() < 0.8 <= plan.rate
