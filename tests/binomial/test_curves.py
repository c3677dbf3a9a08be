"""ROC curves of one count."""

import random
from functools import cmp_to_key
from itertools import accumulate, groupby

import numpy as np
import pytest

import exactroc as er
from tests.binomial import reference as ref
from tests.binomial.cases import cases, prior, random_test


def reference_curve(test, n, theta, null):
    evidence = [
        -ref.pvalue(test, y, n) if isinstance(test, er.PValue) else ref.bayes_factor(test, y, n)
        for y in range(n + 1)
    ]
    key = cmp_to_key(lambda a, b: ref.sign(evidence[b], evidence[a]))
    ties = [list(group) for _, group in groupby(sorted(range(n + 1), key=key), key=key)]
    rates = [
        [0, *accumulate(float(sum(ref.marginal(t, y, n) for y in tie)) for tie in ties)]
        for t in (null, theta)
    ]
    return *rates, [float(abs(evidence[tie[0]])) for tie in ties]


def assert_reference_curve(test, n, theta, null):
    curve = er.roc(test, n, theta, null=null)
    fpr, tpr, thresholds = reference_curve(test, n, theta, null)
    np.testing.assert_allclose(curve.fpr, fpr, rtol=1e-11)
    np.testing.assert_allclose(curve.tpr, tpr, rtol=1e-11)
    np.testing.assert_allclose(curve.thresholds[1:], thresholds, rtol=1e-10)
    np.testing.assert_allclose(curve.lr_plus[1:], np.divide(tpr[1:], fpr[1:]), rtol=1e-10)
    assert curve.auc == pytest.approx(np.trapezoid(tpr, fpr), rel=1e-11)


@pytest.mark.parametrize(("kind", "seed"), cases(30, ["pvalue", "bf"]))
def test_one_point_for_each_distinct_strength(kind, seed):
    rng = random.Random(seed)
    n, theta = rng.choice([1, 2, 3, 4, 7, 9, 12]), rng.choice([0.7, prior(rng)])
    assert_reference_curve(random_test(kind, seed), n, theta, 0.4)


@pytest.mark.parametrize(
    "test",
    [
        er.BayesFactor(prior=er.Beta(1, 5)),
        er.BayesFactor(prior=er.Beta(1, 3), null=(0.4, 0.6)),
        er.BayesFactor(prior=er.Beta(2, 1).truncate(0.1, 0.8)),
        er.BayesFactor(prior=er.Beta(1, 1).exclude(0.45, 0.6)),
        er.BayesFactor(prior=er.Mixture([er.Beta(1, 1), er.Point(0.55)])),
        er.PValue(null=0.3, method="score"),
    ],
    ids=repr,
)
def test_ties_and_near_ties_across_the_tails(test):
    assert_reference_curve(test, 100, 0.6, 0.5)


@pytest.mark.parametrize(("kind", "seed"), cases(12, ["ci", "hdi"]))
def test_a_rope_curve_passes_through_every_level(kind, seed):
    test, n = random_test(kind, seed), random.Random(seed).choice([1, 5, 12, 25])
    curve = er.roc(test, n, 0.7, null=0.4)
    levels = curve.thresholds
    for i in np.flatnonzero((levels[:-1] < 1 - 1e-9) & (levels[:-1] - levels[1:] > 1e-12)):
        between = test.retuned((levels[i] + levels[i + 1]) / 2)
        wanted = er.rates(between, n, [0.4, 0.7]).reject
        assert (curve.fpr[i], curve.tpr[i]) == pytest.approx(wanted, rel=1e-11)
    assert (curve.fpr[[0, -1]].tolist(), curve.tpr[[0, -1]].tolist()) == ([0, 1], [0, 1])
    assert np.all(np.diff(curve.fpr) >= 0)
    assert np.all(np.diff(levels) <= 0)


def test_outcomes_inside_the_rope_share_the_last_segment():
    curve = er.roc(er.CIRope((0.4, 0.6)), 20, 0.7)
    assert len(curve.fpr) == 1 + 8 + 1
    assert 1 - curve.fpr[-2] == pytest.approx(float(sum(ref.pmf(20, 0.5)[8:13])))


@pytest.mark.parametrize(
    ("test", "points"),
    [
        (er.PValue(), 50_002),
        (er.PValue(alternative="less"), 100_002),
        (er.BayesFactor(prior=er.Beta(1, 5)), 50_004),
        (er.BayesFactor(prior=er.Beta(1, 1).exclude(0.45, 0.6)), 100_002),
    ],
    ids=repr,
)
def test_large_curves_keep_every_point_and_their_logs(test, points):
    curve = er.roc(test, 100_000, 0.503)
    assert len(curve.fpr) == points
    assert np.isfinite(curve.log_thresholds[1:]).all()
    assert not np.isnan(curve.lr_plus).any()
    assert curve.log_rates[0][1] == pytest.approx(-100_000 * np.log(2), abs=0.7)
