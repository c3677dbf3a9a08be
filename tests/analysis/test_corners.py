"""Legal settings in which a shortcut's usual assumption fails."""

import numpy as np
import pytest

import exactroc as er
from exactroc import Decision, ttest


@pytest.mark.parametrize(
    ("test", "theta"),
    [
        (er.PValue(null=0.05, method="wald"), 0.005),
        (er.PValue(0.1, null=0.01, alternative="less", method="wald"), 0.001),
        (er.PValue(null=0.001, method="wald"), 0.0001),
    ],
)
def test_a_dip_long_after_a_strong_start(test, theta):
    ns = np.arange(1, 50_000)
    assert er.sample_size(test, theta).n == ns[er.rates(test, ns, theta).reject < 0.8].max() + 1


def test_a_small_max_n_does_not_hide_that_a_rate_falls_away():
    with pytest.raises(ValueError, match="outside the null"):
        er.sample_size(
            er.PValue(0.02, null=0.75, accept_above=0.02),
            0.7,
            power=0.2,
            decision="accept",
            max_n=60,
        )


def test_a_schedule_that_stops_only_to_accept():
    looks = er.Looks([10, 20], stop_on={Decision.ACCEPT})
    tests = [er.BayesFactor(t, accept_below=1) for t in np.geomspace(0.1, 1e5, 300)]
    sizes = np.unique(er.sweep(tests, looks, 0.5)["reject"].round(12))
    assert np.isin(sizes, er.roc(er.BayesFactor(1), looks, 0.7).fpr.round(12)).all()
    best = er.size(er.calibrate(er.BayesFactor(1), looks, fpr=0.1), looks)
    assert best == pytest.approx(sizes[sizes <= 0.1].max())


def test_coarse_curves_are_told_apart_or_refused():
    looks = er.Looks([10, 20, 40])
    pvalue = er.roc(ttest.PValue(), looks, 0.5)
    assert er.compare(pvalue, er.roc(ttest.PValue(0.01), looks, 0.5)).verdict == "identical"
    assert er.compare(pvalue, er.roc(ttest.BayesFactor(accept_below=0), looks, 0.5)).gap > 0.02
    assert er.compare(pvalue, er.roc(ttest.PValue(), looks, 0.52)).verdict == "second"
    with pytest.raises(ValueError, match="too close"):
        er.compare(pvalue, er.roc(ttest.PValue(), looks, 0.500001))


def test_looks_that_no_study_reaches():
    for exact in (False, True):
        result = er.rates(er.BayesFactor(), er.Looks([10, 20, 40]), [0, 0.5], exact=exact)
        assert result.n_quantile(1).tolist() == [10, 40]
    always_stops = er.CustomTest(lambda y, n: er.Decision(1 if y > 8 else -1))
    assert er.rates(always_stops, er.Looks([10, 20]), 0.5).expected_n == 10


def test_a_target_that_always_rejects_the_extremes_cannot_match_an_empty_region():
    result = er.match(er.BayesFactor(30), er.PValue(method="wald"), 5)
    assert (result.identical, list(result.differences)) == (False, [0, 5])


def test_a_design_refuses_a_schedule_that_skips_its_stops():
    with pytest.raises(ValueError, match="the design's own"):
        er.rates(er.Boundaries([10, 29], [1, 5], [None, 6]), er.Looks([29]), 0.3)
    with pytest.raises(ValueError, match="stops to reject"):
        er.alpha_spending(er.PValue(), er.Looks([10, 20], stop_on=set()))


def test_numpy_values_and_sets():
    region = er.partition(er.BayesFactor(), 20).reject
    assert np.isin(np.arange(21), region).tolist() == [abs(y - 10) >= 5 for y in range(21)]
    assert np.ptp(er.rates(er.PValue(), 20, [np.float32(0.1), 0.1]).reject) == 0
    assert er.rates(er.CustomTest(lambda y, n: y > 3), 5, []).reject.shape == (0,)


def test_a_sequential_plan_prints_its_false_positive_rate():
    assert "P(reject) at 0.5 " in repr(er.sample_size(er.PValue(), 0.7, looks=2))
    test = er.twoarm.PValue()
    plan = er.sample_size(test, (0.7, 0.2), looks=2)
    false_positives = er.rates(test, plan.looks, (0.45, 0.45)).reject
    assert f"P(reject) at (0.45, 0.45)  {false_positives:.6g}" in repr(plan)
