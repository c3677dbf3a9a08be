"""`sample_size` and `calibrate`."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import fisher_exact

import exactroc as er
from exactroc import Decision
from tests.binomial import reference as ref
from tests.binomial.cases import cases, random_test

ROPE = (0.4, 0.6)


@pytest.mark.parametrize(
    ("test", "theta", "first", "n"),
    [
        (er.PValue(alternative="greater"), 0.7, 37, 42),
        (er.BayesFactor(10), 0.6, 398, 409),
        (er.BayesFactor(10), 0.52, 12_777, 12_859),
    ],
    ids=repr,
)
def test_known_sample_sizes(test, theta, first, n):
    plan = er.sample_size(test, theta)
    assert (plan.first, plan.n, plan.exhaustive) == (first, n, True)
    assert plan.checked_to >= 2 * n
    assert plan.ns.tolist() == list(range(1, plan.checked_to + 1))


@pytest.mark.parametrize(
    ("test", "theta", "decision"),
    [
        (er.PValue(method="wald"), 0.9, Decision.REJECT),
        (er.PValue(null=0.2, method="blaker"), er.Beta(8, 4), Decision.REJECT),
        (er.BayesFactor(3), 0.5, Decision.ACCEPT),
        (er.HDIRope(ROPE), er.Mixture([er.Point(0.48), er.Point(0.5)]), Decision.ACCEPT),
        (er.CustomTest(lambda y, n: y > n / 2 + n**0.5), 0.7, Decision.REJECT),
    ],
    ids=lambda value: type(value).__name__,
)
def test_sample_size_agrees_with_one_rate_at_a_time(test, theta, decision):
    plan = er.sample_size(test, theta, decision=decision)
    ns = np.arange(1, plan.checked_to + 1)
    rates = np.array([getattr(er.rates(test, n, theta), decision.name.lower()) for n in ns])
    assert (plan.first, plan.n) == (ns[rates >= 0.8][0], ns[rates < 0.8][-1] + 1)
    assert plan.rate == pytest.approx(rates[plan.n - 1], rel=1e-12)


def test_a_rate_that_equals_the_target_reaches_it():
    test, theta = er.BayesFactor(10), er.Beta(1, 1)
    # Under a uniform design prior the rate is the share of the outcomes that reject.
    exact = [Fraction(len(er.partition(test, n).reject), n + 1) for n in range(1, 200)]
    for power in (Fraction(1, 2), Fraction(3, 5), Fraction(7, 10)):
        assert power in exact
        plan = er.sample_size(test, theta, power=float(power))
        assert plan.first == 1 + min(i for i, rate in enumerate(exact) if rate >= power)
        assert plan.n == 2 + max(i for i, rate in enumerate(exact) if rate < power)


def test_beyond_millions_only_the_crossing_is_checked_at_every_n():
    test = er.PValue()
    plan = er.sample_size(test, 0.5007, max_n=10**8)
    ns = np.arange(plan.n - 30_000, plan.n + 30_000)
    reached = er.rates(test, ns, 0.5007).reject >= 0.8
    assert not plan.exhaustive
    assert (plan.first, plan.n) == (ns[reached][0], ns[~reached][-1] + 1)


@pytest.mark.parametrize(
    ("test", "theta", "options", "reason"),
    [
        (er.PValue(), 0.5, {}, r"theta lies inside the null.*P\(reject\) is 0.0498"),
        (er.CIRope(ROPE), er.Beta(1, 1).truncate(0.5, 0.9), {}, "25.00% of its mass inside"),
        (er.PValue(), 0.51, {"max_n": 1000}, "past max_n=1,000"),
        (er.BayesFactor(), 0.51, {"decision": Decision.ACCEPT}, "outside the null"),
        (er.PValue(alternative="less"), 0.7, {}, "lies inside the null"),
        (er.PValue(alternative="greater"), er.Beta(6, 4), {"power": 0.9}, "25.39% of its mass"),
        (er.BayesFactor(prior=er.Point(0.7)), 0.3, {}, "does not rise"),
        (er.BayesFactor(), 0.55, {"looks": er.Looks([10, 20])}, "last look"),
    ],
)
def test_unreachable_targets_are_refused_with_the_reason(test, theta, options, reason):
    with pytest.raises(ValueError, match=reason):
        er.sample_size(test, theta, **options)


@pytest.mark.parametrize("stop_on", [None, set()])
def test_how_far_a_schedule_must_go(stop_on):
    test, ns = er.BayesFactor(10), list(range(10, 401, 10))
    plan = er.sample_size(test, 0.7, looks=er.Looks(ns, stop_on=stop_on))
    cut_off = [er.rates(test, er.Looks(ns[:k], stop_on=stop_on), 0.7).reject for k in range(1, 41)]
    assert plan.n == ns[max(i for i, rate in enumerate(cut_off) if rate < 0.8) + 1]
    assert plan.looks.ns == tuple(range(10, plan.n + 1, 10))


def test_evenly_spaced_looks_and_schedules_of_ones_own():
    test = er.PValue(0.02)
    plan = er.sample_size(test, 0.7, looks=3)
    assert plan.looks.ns == tuple(int(np.ceil(plan.n * k / 3)) for k in (1, 2, 3))
    assert er.rates(test, plan.looks, 0.7).reject >= 0.8
    plan = er.sample_size(test, 0.7, looks=lambda n: er.Looks(range(min(n, 10), n + 1)))
    assert plan.n == er.sample_size(test, 0.7, looks=er.Looks(range(10, 500))).n


@pytest.mark.parametrize(("kind", "seed"), cases(12))
def test_calibrate_finds_the_largest_region_within_the_rate(kind, seed):
    test, n, fpr = random_test(kind, seed), [8, 23, 60][seed % 3], [0.05, 0.3][seed % 2]
    # The size at each of the ROC curve's points.
    sizes = np.max([er.roc(test, n, 0.5, null=end).fpr for end in test.null_range], axis=0)
    strength = er.roc(test, n, 0.5, null=0.5)._curve.strength
    reachable = (sizes <= fpr) & (strength > test.cut_limits[0])
    reachable[:-1] &= strength[1:] < test.cut_limits[1]
    if not reachable.any():
        with pytest.raises(ValueError, match="fpr must be at least"):
            er.calibrate(test, n, fpr=fpr)
        return
    tuned = er.calibrate(test, n, fpr=fpr)
    assert er.size(tuned, n) == pytest.approx(sizes[reachable].max(), rel=1e-10)


def test_calibrate_lets_the_size_equal_the_rate():
    size = 2 * sum(ref.pmf(10, 0.5)[:2])
    assert er.partition(er.calibrate(er.BayesFactor(), 10, fpr=size), 10).lower_max == 1
    just_below = size - Fraction(1, 10**25)
    assert er.partition(er.calibrate(er.BayesFactor(), 10, fpr=just_below), 10).lower_max == 0


def test_calibrated_thresholds_are_short():
    assert er.calibrate(er.BayesFactor(), 100, fpr=0.05) == er.BayesFactor(1)
    assert len(repr(er.calibrate(er.HDIRope(ROPE), 10**9, fpr=0.05).level)) <= 8


def test_under_looks_only_the_reject_boundary_moves():
    looks = er.Looks([20, 40])
    assert er.size(er.BayesFactor(2.5), looks) < er.size(er.BayesFactor(2.6), looks)
    tuned = er.calibrate(er.BayesFactor(3), looks, fpr=0.05)
    assert tuned.accept_below == Fraction(1, 3)
    curve = er.roc(er.BayesFactor(3), looks, 0.7)
    assert er.size(tuned, looks) == pytest.approx(curve.fpr[curve.fpr <= 0.05].max())


def test_a_schedule_function_may_be_empty_at_small_n():
    test = er.BayesFactor(10)
    cut_short = er.sample_size(test, 0.8, looks=er.Looks(range(10, 200)))
    assert er.sample_size(test, 0.8, looks=lambda n: range(10, n + 1)).n == cut_short.n


def test_a_quotient_of_group_sizes_gives_those_sizes():
    for first in range(2, 40):
        tests = (er.ttest.PValue(groups=2, ratio=second / first) for second in range(2, 60))
        assert [test.model.second_group_size(first) for test in tests] == list(range(2, 60))


def test_unequal_arms_and_the_slips_around_them():
    fisher = er.twoarm.PValue(ratio=50 / 30)
    assert fisher.pvalue((12, 5), 30) == pytest.approx(fisher_exact([[12, 18], [5, 45]]).pvalue)
    assert "in group 1, and" in repr(er.sample_size(fisher, (0.6, 0.2)))
    assert er.twoarm.PValue().pvalue((12, 5), (30, 50)) == fisher.pvalue((12, 5), 30)
    with pytest.raises(ValueError, match="not a column for each arm"):
        er.rates(fisher, 30, ([0.4, 0.5], [0.3, 0.2]))


def test_a_match_that_fails_comes_close():
    source, n = er.twoarm.PValue(), 60
    wanted = er.partition(source, n).decisions == 1
    bf10 = er.twoarm.BayesFactor().bf10(np.stack(np.indices(wanted.shape), axis=-1), n)
    fewest = min(np.sum((bf10 > cut) != wanted) for cut in np.geomspace(0.5, 10, 300))
    assert len(er.match(source, er.twoarm.BayesFactor(), n).differences) <= 2 * fewest
