"""One data set, and bad arguments."""

import math

import numpy as np
import pytest
from scipy import stats

import exactroc as er
from exactroc import ttest

X, Y = np.random.default_rng(5).normal([[0.8], [0]], 1, (2, 12))
P, BF = ttest.PValue(), ttest.BayesFactor()


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_samples_agree_with_scipy(alternative):
    test, side = ttest.PValue(alternative=alternative), {"alternative": alternative}
    for report, wanted in (
        (ttest.from_samples(test, X), stats.ttest_1samp(X, 0, **side)),
        (ttest.from_samples(test, X, Y, paired=True), stats.ttest_rel(X, Y, **side)),
        (ttest.from_samples(test, X, Y[:7]), stats.ttest_ind(X, Y[:7], **side)),
    ):
        found = report.t, report.pvalue, report.df
        assert found == pytest.approx((wanted.statistic, wanted.pvalue, wanted.df), rel=1e-12)


def test_a_known_sigma_gives_z():
    report = ttest.from_samples(ttest.PValue(known_variance=True), X, Y, sigma=2)
    z = (X.mean() - Y.mean()) / (2 * math.sqrt(2 / 12))
    assert (report.t, report.pvalue) == pytest.approx((z, 2 * stats.norm.sf(abs(z))))


@pytest.mark.parametrize("paired", [False, True])
def test_units_do_not_matter(paired):
    wanted = ttest.from_samples(BF, X, Y, paired=paired).bf10
    for unit in (1e-300, 1.7e308 / np.abs([X, Y]).max()):
        assert ttest.from_samples(BF, X * unit, Y * unit, paired=paired).bf10 == pytest.approx(
            wanted
        )


def test_a_large_offset_costs_no_digits():
    x, y = np.array([1.0, 4, 6]), np.array([0.0, 1, 3, 3])
    wanted = stats.ttest_ind(x, y).statistic
    assert ttest.from_samples(P, x + 1e15, y + 1e15).t == pytest.approx(wanted, rel=1e-14)


def test_a_report_carries_its_design_to_the_verbs():
    report = ttest.from_t(ttest.CIRope((-0.1, 0.1)), 3.0, 15, 40)
    assert (report.n2, report.df, report.pvalue) == (40, 53, None)
    assert report.d == pytest.approx(3 * math.sqrt(1 / 15 + 1 / 40))
    assert 3.0 in er.partition(report.test, report.n1).reject
    assert "n1 = 15, n2 = 40" in repr(report)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: ttest.PValue(groups=3), ValueError, "groups must"),
        (lambda: ttest.PValue(ratio=2), ValueError, "ratio must be 1 unless groups=2"),
        (lambda: ttest.PValue(groups=2, ratio=0), ValueError, "ratio must"),
        (lambda: ttest.PValue(known_variance=1), TypeError, "known_variance must"),
        (lambda: ttest.PValue(null=1e4), ValueError, "null must"),
        (lambda: ttest.BayesFactor(prior=0.707), TypeError, "prior must"),
        (lambda: ttest.BayesFactor(prior=er.Beta(1, 1)), ValueError, "effect size"),
        (lambda: ttest.BayesFactor(prior=er.Cauchy(1e-20)), ValueError, "scale"),
        (lambda: ttest.BayesFactor(prior=er.StudentT(1e-3, 0, 1)), ValueError, "df of"),
        (lambda: ttest.BayesFactor(prior=er.Point(1), alternative="less"), ValueError, "mass"),
        (lambda: ttest.CIRope((-math.inf, math.inf)), ValueError, "rope must"),
        (lambda: ttest.HDIRope((0, 1), prior=er.Point(0)), ValueError, "point masses"),
        (lambda: BF.bf10(math.nan, 10), ValueError, "t must"),
        (lambda: BF.bf10([1, 2], [5, 6, 7]), ValueError, "broadcast"),
        (lambda: BF.bf10(2, 1), ValueError, "n must"),
        (lambda: er.rates(P, er.Looks([1, 5]), 0), ValueError, "n must"),
        (lambda: er.rates(ttest.PValue(groups=2, ratio=3), 10**9, 0), ValueError, "333,333,333"),
        (lambda: er.rates(P, 10, math.inf), ValueError, "theta must"),
        (lambda: er.rates(P, 10, er.Beta(2, 2)), ValueError, "theta must"),
        (lambda: er.rates(P, 10, 0, exact=True), ValueError, "exact must"),
        (lambda: er.partition(P, 10).decisions, TypeError, "only counts"),
        (lambda: er.rates(P, er.Looks(range(2, 20_000)), 0), ValueError, "10,000 looks"),
        (lambda: er.rates(ttest.HDIRope((0, 1)), range(2, 10**5), 0), ValueError, "at most 6,000"),
        (lambda: er.rates(P, np.full(2 * 10**6, 9), er.Cauchy(1)), ValueError, "design prior"),
        (lambda: ttest.HDIRope((0, 1)).interval(np.zeros(10**6), 9), ValueError, "t must be at"),
        (lambda: er.rates(P, er.Looks(range(9, 200)), np.zeros(10**5)), ValueError, "fewer values"),
        (lambda: er.simulate(P, 10**9, 0, reps=100), ValueError, "reps must"),
        (lambda: ttest.from_t(er.PValue(), 2, 10), TypeError, "exactroc.ttest"),
        (lambda: ttest.from_samples(P, [1, math.nan]), ValueError, "x must"),
        (lambda: ttest.from_samples(P, [[1, 2]]), ValueError, "one-dimensional"),
        (lambda: ttest.from_samples(P, [2, 2, 2]), ValueError, "x must vary"),
        (lambda: ttest.from_samples(P, [1.1, 3.1], [1, 3], paired=True), ValueError, "must vary"),
        (lambda: ttest.from_samples(P, X, Y[:3], paired=True), ValueError, "as long as x"),
        (lambda: ttest.from_samples(P, X, sigma=1), ValueError, "sigma must"),
        (lambda: ttest.from_samples(ttest.PValue(groups=2), X), ValueError, "groups=1"),
        (lambda: ttest.unimodal_bound(2, df=0), ValueError, "df must"),
        (lambda: ttest.unimodal_bound(np.ones(10**7)), ValueError, "at most"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        call()
