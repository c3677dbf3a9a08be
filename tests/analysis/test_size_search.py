"""`sample_size` where the first n that reaches the target is not the answer."""

import io

import numpy as np
import pytest
from scipy import stats

import exactroc as er
from exactroc import Decision, ttest, twoarm
from exactroc.core import progress

OPTIMIST = er.HDIRope((0.45, 0.55), prior=er.Beta(140, 60))
HISTORICAL_CONTROL = twoarm.BayesFactor(19, null=(-1, 0), prior=(er.Beta(1, 1), er.Beta(20, 80)))


def power(test, n, theta, looks=1):
    return er.rates(test, er.Looks([-(-n * k // looks) for k in range(1, looks + 1)]), theta).reject


def test_one_look_is_a_fixed_design():
    test = ttest.HDIRope((-0.1, 0.1), prior=er.Normal(0.5, 0.1))
    plan = er.sample_size(test, 0.15, looks=1)
    assert (plan.first, plan.n, plan.looks) == (2, 1187, er.Looks([1187]))
    assert power(test, 1186, 0.15) < 0.8 <= power(test, 1187, 0.15)


@pytest.mark.parametrize(
    ("test", "theta", "looks", "dip"),
    [
        (er.HDIRope((0.45, 0.55), prior=er.Beta(25, 2)), 0.58, 2, 600),
        (ttest.HDIRope((-0.1, 0.1), prior=er.Normal(0.5, 0.03)), 0.104, 1, 65_536),
        (HISTORICAL_CONTROL, (0.7, 0.695), 1, 4096),
        (HISTORICAL_CONTROL, (0.7, 0.69), 2, 4096),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_dip_after_a_start_that_the_prior_won(test, theta, looks, dip):
    plan = er.sample_size(test, theta, looks=looks)
    assert power(test, dip, theta, looks) < 0.8 < power(test, 20, theta, looks)
    assert plan.n > dip
    assert power(test, plan.n - 1, theta, looks) < 0.8 <= power(test, plan.n, theta, looks)


def test_a_dip_within_a_schedule_that_waits_for_its_last_look():
    ns = [10, 20, 40, 80, 1000, 8000, 14_000]
    plan = er.sample_size(OPTIMIST, 0.56, looks=er.Looks(ns, stop_on=set()))
    assert (plan.first, plan.n) == (10, 14_000)


def test_a_small_max_n_does_not_hide_the_dip():
    with pytest.raises(ValueError, match="past max_n=50"):
        er.sample_size(OPTIMIST, 0.56, max_n=50)


@pytest.mark.parametrize("looks", [None, 2])
@pytest.mark.parametrize(
    ("test", "theta"),
    [(er.BayesFactor(3), 0.51), (ttest.BayesFactor(3), 0.01), (twoarm.BayesFactor(3), (0.1, 0.11))],
    ids=["count", "t", "two arms"],
)
def test_acceptance_of_a_small_effect_does_not_last(test, theta, looks):
    with pytest.raises(ValueError, match="outside the null"):
        er.sample_size(test, theta, decision=Decision.ACCEPT, looks=looks)


def test_stops_that_every_longer_schedule_keeps_do_last():
    test, wanted = er.BayesFactor(10), {"decision": Decision.ACCEPT}
    n = er.sample_size(test, 0.51, looks=lambda n: range(10, n + 1), **wanted).n
    before, at = (er.rates(test, er.Looks(range(10, end)), 0.51).accept for end in (n, n + 1))
    assert before < 0.8 <= at


@pytest.mark.parametrize(
    ("test", "theta"),
    [(er.BayesFactor(10), 0.55), (ttest.BayesFactor(3), 0.1), (twoarm.BayesFactor(3), (0.55, 0.5))],
    ids=["count", "t", "two arms"],
)
@pytest.mark.parametrize("looks", [lambda n: range(10, n + 1), er.Looks(range(10, 10_000))])
def test_a_target_lost_to_early_acceptance_is_refused_at_once(test, theta, looks):
    with pytest.raises(ValueError, match=r"stop early on the opposite.* at n = \d{1,3};"):
        er.sample_size(test, theta, looks=looks)


@pytest.mark.parametrize("theta", [2e-6, 4e-7])
def test_rare_events_have_teeth_a_million_wide(theta):
    test = er.PValue(0.025, null=1e-6, alternative="greater" if theta > 1e-6 else "less")
    plan = er.sample_size(test, theta, max_n=10**8)

    def reached(n):
        if theta > 1e-6:
            return stats.binom.sf(stats.binom.isf(0.025, n, 1e-6), n, theta) >= 0.8
        return stats.binom.cdf(stats.binom.ppf(0.025, n, 1e-6) - 1, n, theta) >= 0.8

    assert plan.n - plan.first > 500_000
    assert reached(np.arange(plan.n, 2 * plan.n, 5000)).all()
    assert not reached(np.arange(plan.first - 1, 0, -5000)).any()
    assert reached(np.array([plan.first, plan.n - 1])).tolist() == [True, False]


def test_long_teeth_under_a_schedule():
    test = er.PValue(null=0.00066)
    plan = er.sample_size(test, 0.0016, looks=2)
    assert (plan.first, plan.n) == (9128, 10_496)  # from a scan of every n
    assert power(test, 10_495, 0.0016, 2) < 0.8 <= power(test, 9128, 0.0016, 2)


def test_a_terminal_shows_how_the_search_goes(monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    stream = io.StringIO()
    stream.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", stream)
    er.sample_size(er.PValue(), 0.8, looks=2)
    assert "sample_size: trying n = " in stream.getvalue()


def test_a_decision_may_be_a_word():
    by_name = er.sample_size(er.BayesFactor(3), 0.5, decision="accept")
    assert (by_name.decision, by_name.n) == (Decision.ACCEPT, 90)


@pytest.mark.parametrize(
    ("test", "theta"),
    [
        (ttest.PValue(alternative="greater"), er.Normal(0.1, 0.2)),
        (twoarm.PValue(alternative="greater"), (er.Beta(6, 4), 0.5)),
    ],
    ids=["t", "two arms"],
)
def test_a_one_sided_test_ignores_the_other_side(test, theta):
    with pytest.raises(ValueError, match=r"(30\.85|25\.39)% of its mass inside the null"):
        er.sample_size(test, theta, power=0.9)


@pytest.mark.parametrize("alpha", [1e-200, 1e-300])
def test_critical_values_too_large_to_square_raise_no_warning(alpha):
    assert alpha * 0.99 < er.rates(ttest.PValue(alpha), er.Looks([2, 3]), 0).reject < alpha * 2.01
