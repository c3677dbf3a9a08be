"""The other verbs at a fixed n, and what their results can do."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import groupby
from math import comb

import numpy as np
import pytest
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import exactroc as er
from exactroc import Beta, Decision, Looks, Mixture
from exactroc.core import limits
from exactroc.twoarm import BayesFactor, CIRope, HDIRope, PValue
from tests.twoarm import reference
from tests.twoarm.cases import BAYES_FACTORS, P_VALUES, ROPES


def running_sums(strengths, arms, chance):
    """From the strongest tables down, one sum for each distinct strength."""
    ordered = sorted(strengths, key=strengths.get, reverse=True)
    steps = [
        sum(comb(arms[0], y1) * comb(arms[1], y2) * chance(y1, y2) for y1, y2 in tied)
        for _, tied in groupby(ordered, key=strengths.get)
    ]
    return np.cumsum([0, *steps]).astype(float)


def evidence_of(test, arms):
    """Each table's strength, and the Bayes factor or p-value that is shown for it."""
    if isinstance(test, BayesFactor):
        factors = {y: reference.bf10(test, *y, *arms) for y in reference.tables(*arms)}
        return factors, factors
    p = reference.pvalues(test.method, test.alternative, *arms)
    if test.method not in ("barnard", "boschloo"):
        return {y: -p[y] for y in p}, p
    # Each further table raises p, if only in the 20th digit, until (0, 0) takes it to 1.
    order = reference.extremeness(test.method, test.alternative, *arms)
    return {y: max(order[y], order[0, 0]) for y in p}, p


@pytest.mark.parametrize("test", P_VALUES + BAYES_FACTORS, ids=repr)
def test_roc_has_one_point_for_each_distinct_strength(test):
    n1, n2 = arms = reference.arms_of(test, 10)
    (strengths, shown), chance = evidence_of(test, arms), reference.sequence_chance
    tpr = running_sums(strengths, arms, lambda y1, y2: chance(0.7, y1, n1) * chance(0.4, y2, n2))
    mean = Fraction(7 * n1 + 4 * n2, 10 * (n1 + n2))
    for null, common in [(None, mean), (0.2, 0.2), (Beta(2, 3), Beta(2, 3))]:
        curve = er.roc(test, 10, (0.7, 0.4), null=null)
        fpr = running_sums(strengths, arms, lambda *y, c=common: chance(c, sum(y), n1 + n2))
        assert_allclose([curve.fpr, curve.tpr], [fpr, tpr], atol=1e-14)
    thresholds = {strengths[y]: float(shown[y]) for y in sorted(strengths, key=strengths.get)}
    assert_allclose(curve.thresholds[:0:-1], list(thresholds.values()), rtol=1e-10)
    assert curve.resolution == 0


@pytest.mark.parametrize("test", ROPES, ids=repr)
def test_each_point_of_a_rope_curve_is_a_level(test):
    curve = er.roc(test, 6, (0.8, 0.3), null=(0.4, 0.5))
    levels = (curve.thresholds[1:-1] + curve.thresholds[2:]) / 2
    usable = np.flatnonzero(levels < 1 - 1e-9)[::3]
    assert usable.size
    for i in usable:
        found = er.rates(test.retuned(levels[i]), 6, [(0.4, 0.5), (0.8, 0.3)]).reject
        assert_allclose([curve.fpr[i + 1], curve.tpr[i + 1]], found, atol=1e-14)


def test_a_rope_curve_tells_apart_tables_that_agree_in_floats():
    # The lopsided ROPE makes each table a hair stronger than its mirror image.
    even, lopsided = (CIRope((-0.1, Fraction(1, 10) - hair)) for hair in (0, Fraction(1, 10**30)))
    tied, apart = (er.roc(test, 5, (0.8, 0.3)) for test in (even, lopsided))
    finite = np.count_nonzero((tied.thresholds > 0) & (tied.thresholds < 1))
    assert len(apart.fpr) == len(tied.fpr) + finite
    assert (apart.auc > tied.auc, apart.resolution) == (True, 0)


def test_an_hdi_curve_reports_the_near_ties_that_would_take_minutes():
    test = HDIRope((-0.1, Fraction(1, 10) - Fraction(1, 10**30)), prior=Beta(0.5, 0.5))
    curve = er.roc(test, 5, (0.8, 0.3))
    assert curve.resolution == pytest.approx(np.diff(curve.tpr)[:-1].max())


def test_roc_of_an_ab_test_passes_through_its_rates():
    test, theta = PValue(), (0.022, 0.02)
    curve = er.roc(test, 100_000, theta)
    point = np.searchsorted(curve.thresholds, 0.05) - 1
    expected = er.rates(test, 100_000, [(0.021, 0.021), theta]).reject
    assert_allclose([curve.fpr[point], curve.tpr[point]], expected, atol=1e-10)
    assert curve.resolution < 1e-10


@pytest.mark.parametrize(
    ("test", "n"),
    [
        (HDIRope((-0.05, 0.05), prior=Beta(2, 8)), 40),  # posteriors mirror each other off centre
        (HDIRope((-1, 0), ratio=2), 30),  # equal proportions put the mode on the edge
        (BayesFactor(null=(-1, 0), prior=Beta(2, 8)), 300),
        (PValue(method="midp"), 400),
    ],
    ids=repr,
)
def test_families_of_exact_ties_need_no_slow_arithmetic(test, n, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TIES_SETTLED", 0)
    assert er.roc(test, n, (0.5, 0.4)).resolution == 0


def test_tables_that_there_is_no_time_to_tell_apart_share_a_point_and_say_so(monkeypatch):
    test = BayesFactor(prior=Mixture([Beta(2, 98), Beta(1, 1)]))
    full = er.roc(test, 80, (0.7, 0.5))
    monkeypatch.setattr(limits, "MAX_TIES_SETTLED", 500)
    coarse = er.roc(test, 80, (0.7, 0.5))
    assert len(coarse.fpr) < len(full.fpr)
    assert full.resolution == 0 < coarse.resolution
    points = np.searchsorted(full.fpr + full.tpr, (coarse.fpr + coarse.tpr) * (1 - 1e-14))
    assert_allclose([full.fpr[points], full.tpr[points]], [coarse.fpr, coarse.tpr], atol=1e-12)
    assert np.abs(np.interp(full.fpr, coarse.fpr, coarse.tpr) - full.tpr).max() <= coarse.resolution


def test_boschloo_and_fisher_share_a_one_sided_curve():
    tests = (PValue(method=method, alternative="greater") for method in ("fisher", "boschloo"))
    fisher, boschloo = (er.roc(test, 25, (0.6, 0.3)) for test in tests)
    assert er.compare(fisher, boschloo).verdict == "identical"


def test_regions_are_sets_of_pairs():
    test = BAYES_FACTORS[2]
    result, expected = er.partition(test, 10), reference.decisions(test, 10)
    for region, code in ((result.reject, 1), (result.undecided, 0), (result.accept, -1)):
        members = set(map(tuple, np.argwhere(expected == code).tolist()))
        assert (set(region), len(region)) == (members, len(members))
        assert {y for y in reference.tables(11, 11) if y in region} == members
    assert not any(junk in result.reject for junk in (3, (10, -1), (10, 0.5), "ab", (10, 0, 0)))
    assert np.subtract(*result.upper_min) == min(y1 - y2 for y1, y2 in result.reject_upper)
    assert np.subtract(*result.lower_max) == max(y1 - y2 for y1, y2 in result.reject_lower)
    assert_array_equal(result.table["decision"], expected.ravel())
    assert_allclose(result.table["evidence"], test.bf10(reference.tables(10, 10), 10))


def test_a_huge_partition_answers_without_being_listed():
    result = er.partition(PValue(), 10**7)
    assert (201_300, 200_000) in result.reject_upper
    assert (201_200, 200_000) in result.accept
    assert "tables" in repr(result)


def test_a_partition_plots_as_a_map():
    result = er.partition(BayesFactor(2, ratio=1.5), 30)
    ax = result.plot(Figure().subplots())
    (image,) = ax.images
    assert list(image.get_extent()) == [-0.5, 45.5, -0.5, 30.5]
    assert ("y2" in ax.get_xlabel(), "y1" in ax.get_ylabel()) == (True, True)
    colours = image.to_rgba(image.get_array())
    legend = {line.get_label(): to_rgba(line.get_color()) for line in ax.lines}
    for name, code in (("reject", 1), ("undecided", 0), ("accept", -1)):
        assert_array_equal(np.isclose(colours, legend[name]).all(axis=-1), result.decisions == code)


def test_match_finds_the_threshold_or_names_the_differences():
    source = PValue(method="boschloo", alternative="greater")
    found = er.match(source, PValue(alternative="greater"), 30)
    assert found.identical
    assert set(er.partition(found.test, 30).reject) == set(er.partition(source, 30).reject)
    found = er.match(PValue(), BayesFactor(), 60)
    ours, theirs = (set(er.partition(test, 60).reject) for test in (found.test, PValue()))
    assert not found.identical
    assert set(found.differences) == ours ^ theirs


@pytest.mark.parametrize("alternative", ["two-sided", "less"])
@pytest.mark.parametrize(("base", "method"), [("fisher", "boschloo"), ("chi2", "barnard")])
def test_calibrating_a_statistic_gives_its_unconditional_test(base, method, alternative):
    test = PValue(method=base, alternative=alternative, ratio=1.5)
    calibrated = er.calibrate(test, 40, fpr=0.05)
    expected = PValue(0.05, method=method, alternative=alternative, ratio=1.5)
    assert_array_equal(er.partition(calibrated, 40).decisions, er.partition(expected, 40).decisions)


def test_calibrate_settles_a_size_that_equals_the_target():
    test = er.calibrate(PValue(), 3, fpr=0.03125)
    assert set(er.partition(test, 3).reject) == {(3, 0), (0, 3)}


def test_sample_size_is_where_the_power_stays_up():
    test, theta = PValue(ratio=0.6), (0.8, 0.3)
    plan = er.sample_size(test, theta)
    ns = np.arange(1, plan.checked_to + 1)
    enough = np.array([reference.forward_rates(test, [n], theta, ())[1][0] >= 0.8 for n in ns])
    assert (plan.first, plan.n) == (ns[enough].min(), ns[~enough].max() + 1)


@pytest.mark.parametrize(
    ("test", "theta", "decision"),
    [
        (PValue(), (0.022, 0.02), Decision.REJECT),
        (CIRope((-0.002, 0.002)), (0.02, 0.02), Decision.ACCEPT),
    ],
    ids=repr,
)
def test_sample_size_of_an_ab_test(test, theta, decision):
    plan = er.sample_size(test, theta, decision=decision)
    rates = getattr(er.rates(test, plan.n + np.arange(-1, 20), theta), decision.name.lower())
    assert plan.n > 50_000
    assert rates[0] < 0.8 <= rates[1:].min()


@pytest.mark.parametrize(
    ("test", "theta"),
    [
        (PValue(), (0.3, 0.3)),
        (PValue(alternative="greater"), (0.2, 0.3)),
        (CIRope((-0.2, 0.2)), (Beta(30, 70), Beta(30, 70))),
    ],
    ids=repr,
)
def test_sample_size_explains_a_truth_inside_the_null(test, theta):
    with pytest.raises(ValueError, match="inside the null"):
        er.sample_size(test, theta)


def test_sweep():
    tests = {"p": PValue(), "bf": BayesFactor(ratio=2), "rope": CIRope((0.1, 0.2))}
    thetas = [(0.6, 0.3), (Beta(6, 4), 0.3)]
    table = er.sweep(tests, [20, 35], thetas)
    assert len(table["reject"]) == 12
    columns = (table[name] for name in ("label", "n", "theta", "reject", "fpr"))
    for label, n, theta, reject, fpr in zip(*columns, strict=True):
        assert reject == pytest.approx(er.rates(tests[label], n, theta).reject)
        if label == "rope":  # it holds no common proportion
            assert fpr == pytest.approx(er.size(tests[label], n))
        else:
            mean = 0.45 if label == "p" else 0.4
            assert fpr == pytest.approx(er.rates(tests[label], n, (mean, mean)).reject)


def test_sweep_under_a_prior_on_the_common_proportion():
    test, null = PValue(ratio=1.5), Beta(2, 3)
    expected = sum(
        comb(10, y1) * comb(15, y2) * reference.sequence_chance(null, y1 + y2, 25)
        for y1, y2 in np.argwhere(reference.decisions(test, 10) == 1).tolist()
    )
    table = er.sweep(test, 10, (0.6, 0.3), null=null)
    assert table["fpr"].item() == pytest.approx(float(expected), abs=1e-14)


@pytest.mark.parametrize("n", [30, Looks([10, 20, 30])], ids=repr)
@pytest.mark.parametrize(
    "test", [P_VALUES[1], P_VALUES[12], BAYES_FACTORS[5], *ROPES[1::2]], ids=repr
)
def test_simulation_agrees(test, n):
    theta = (Beta(4, 6), 0.55)
    run, expected = er.simulate(test, n, theta, reps=20_000, rng=3), er.rates(test, n, theta)
    assert_allclose([run.reject, run.accept], [expected.reject, expected.accept], atol=0.014)
    assert run.mean_n == pytest.approx(expected.expected_n, abs=0.3)


@pytest.mark.parametrize("test", [P_VALUES[12], BAYES_FACTORS[8], *ROPES[::3]], ids=repr)
def test_tests_and_results_pickle(test):
    results = [
        test,
        er.partition(test, 8),
        er.partition(test, Looks([4, 8])),
        er.rates(test, Looks([4, 8]), (Beta(2, 2), 0.3)),
        er.roc(test, 8, (0.6, 0.3)),
        er.match(test, test, 8),
    ]
    for result in results:
        shown = repr(result)
        assert repr(pickle.loads(pickle.dumps(result))) == shown
    assert pickle.loads(pickle.dumps(test)) == test


def test_threads_get_the_same_answers():
    def work(test):
        return er.rates(test, Looks([15, 40]), (0.6, 0.4)).reject, er.roc(test, 15, (0.6, 0.4)).auc

    tests = 2 * (P_VALUES[::3] + BAYES_FACTORS[-3:])
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, tests)) == list(map(work, tests))
