"""Welch's test, Student's under unequal variances, and a ROPE in the data's units."""

import math

import numpy as np
import pytest
from scipy import stats

import exactroc as er
from exactroc import ttest
from tests.ttest.reference_variances import raw_interval_rates, two_sample_tails

WELCH = ttest.PValue(groups=2, ratio=2, equal_var=False, sd_ratio=0.4)
STUDENT = ttest.PValue(groups=2, ratio=2, sd_ratio=0.4)
TOST = ttest.CIRope((-0.6, 0.9), accept_level=0.9, scale="raw", groups=2)
EACH = pytest.mark.parametrize("test", [WELCH, STUDENT, TOST], ids=["welch", "student", "tost"])
SIZES = [2, 3, 5, 12, 40, 1000, 10**5, 10**9]


def close(value, tolerance=1e-10):
    return pytest.approx(value, abs=tolerance, rel=0)


# These six are from one-dimensional quadrature with scipy, by code written apart from the library.
@pytest.mark.parametrize(
    ("n", "sd_ratio", "d", "equal_var", "expected"),
    [
        ((10, 30), 0.25, 0, False, 0.050499545157734894),
        ((10, 30), 0.25, 0, True, 0.2386373559411361),
        ((25, 25), 2, 0.6, False, 0.5410412255374433),
    ],
)
def test_known_rates_under_unequal_variances(n, sd_ratio, d, equal_var, expected):
    test = ttest.PValue(groups=2, equal_var=equal_var, sd_ratio=sd_ratio)
    assert er.rates(test, n, d).reject == close(expected)


@pytest.mark.parametrize(
    ("groups", "n", "margin", "expected"),
    [
        (1, 10, 1.5, 0.9932305114226132),
        (2, 10, 1, 0.39093922216291693),
        (2, 20, 0.5, 0.0303211775771273),
    ],
)
def test_known_power_of_tost(groups, n, margin, expected):
    test = ttest.CIRope((-margin, margin), level=0.9, scale="raw", groups=groups)
    assert er.rates(test, n, 0).accept == close(expected)


@pytest.mark.parametrize("seed", range(40))
def test_unequal_variances_match_the_double_integral(seed):
    rng = np.random.default_rng(seed)
    n1, n2 = rng.choice(SIZES, 2).tolist()
    sd_ratio = 10.0 ** rng.choice([0.3, -0.3, 1, -1, 4, -4, 25, -25])
    alpha, share, welch = rng.choice([0.05, 0.6, 0.002]), rng.choice([0.5, 0.2]), bool(seed % 2)
    error = math.sqrt(2 * (1 / n1 + sd_ratio**2 / n2) / (1 + sd_ratio**2))
    d, prior_sd = rng.choice([0, 1, -3, 8]) * error, error * (seed % 5 == 0)
    test = ttest.PValue(alpha, upper_share=share, groups=2, equal_var=not welch, sd_ratio=sd_ratio)
    found = er.rates(test, (n1, n2), er.Normal(d, prior_sd) if prior_sd else d)
    levels = alpha * (1 - share), alpha * share
    tails = two_sample_tails(n1, n2, sd_ratio, d, levels, welch=welch, prior_sd=prior_sd)
    assert [found.reject_lower, found.reject_upper] == close(tails)
    assert (found.accept, found.undecided) == close((1 - sum(tails), 0))


@pytest.mark.parametrize("welch", [False, True])
@pytest.mark.parametrize(("alternative", "side"), [("less", 0), ("greater", 1)])
def test_one_sided_with_an_accept_bound(welch, alternative, side):
    test = WELCH.replace(equal_var=not welch, alternative=alternative, accept_above=0.7)
    found = er.rates(test, 6, 0.3)
    reject, kept = (
        two_sample_tails(6, 12, 0.4, 0.3, (p, p), welch=welch)[side] for p in (0.05, 0.7)
    )
    assert (found.reject, found.undecided, found.accept) == close((reject, kept - reject, 1 - kept))
    assert (found.reject_upper, found.reject_lower)[side] == 0


@pytest.mark.parametrize(("n", "null"), [((1, 4), 0), ((4, 1), 0), ((7, 15), 0.4)])
def test_student_with_a_group_of_one_or_a_shifted_null(n, null):
    test = ttest.PValue(null=null, groups=2, sd_ratio=3)
    expected = two_sample_tails(*n, 3, null, (0.025, 0.025), welch=False, null=null)
    assert er.size(test, n) == close(sum(expected))


def test_the_limits_of_extreme_sd_ratios_are_one_sample_tests():
    d, alpha = np.linspace(0, 4, 9), 1e-12
    welch = ttest.PValue(alpha, groups=2, equal_var=False, sd_ratio=1e-30)
    one_sample = er.rates(ttest.PValue(alpha), 30, d / math.sqrt(2)).reject
    assert er.rates(welch, (30, 4), d).reject == pytest.approx(one_sample, rel=1e-8, abs=0)


def test_a_sudden_step_far_out_in_a_tail_is_resolved():
    # Rejections need s₁ so small that group 2 lends its degrees of freedom: once in ten million.
    test = ttest.PValue(1e-30, alternative="less", groups=2, equal_var=False, sd_ratio=1e-6)
    found = er.rates(test, (2, 30), 0)
    assert found.reject > 1e-8
    assert found.reject + found.accept == close(1, 1e-12)


def test_an_sd_ratio_next_to_1_gives_the_noncentral_t():
    n, d = np.array(SIZES)[:, None], er.Cauchy(0.3).truncate(0, math.inf)
    test = ttest.PValue(groups=2)
    expected = er.rates(test, n, d).reject
    assert er.rates(test.replace(sd_ratio=1 + 1e-12), n, d).reject == close(expected)


@pytest.mark.parametrize("seed", range(30))
def test_raw_ropes_match_the_integral_over_the_sd(seed):
    rng = np.random.default_rng(seed)
    n1, n2 = int(rng.choice(SIZES[:6])), int(rng.choice(SIZES[:6])) * (seed % 2)
    unit = math.sqrt(1 / n1 + (1 / n2 if n2 else 0))
    low, high = unit * rng.choice([-math.inf, -0.001, -2, -5, -60]), unit * rng.choice([0.001, 3])
    level, accept_level = rng.choice([0.5, 0.9, 0.999], 2)
    d, prior_sd = unit * rng.choice([0, 2, -6]), unit * (seed % 5 == 0)
    test = ttest.CIRope(
        (low, high), level=level, accept_level=accept_level, scale="raw", groups=1 + bool(n2)
    )
    found = er.rates(test, (n1, n2) if n2 else n1, er.Normal(d, prior_sd) if prior_sd else d)
    expected = raw_interval_rates(n1, n2, (low, high), d, level, accept_level, prior_sd)
    assert (found.reject_lower, found.reject_upper, found.accept) == close(expected)
    assert found.undecided == close(1 - sum(expected))


@pytest.mark.parametrize("n", [2, 50, 10**9])
@pytest.mark.parametrize("edge", [0.5, 1e6])
def test_at_the_edge_of_a_raw_rope_t_is_central(n, edge):
    found = er.rates(ttest.CIRope((-math.inf, edge), level=0.9, scale="raw"), n, edge)
    assert (found.accept, found.undecided, found.reject) == close((0.05, 0.9, 0.05))


def test_with_a_known_variance_the_two_scales_agree():
    test, n, d = TOST.replace(known_variance=True), np.array([[1], [20], [300]]), [0, 0.9, -1]
    raw, standardised = (er.rates(each, n, d) for each in (test, test.replace(scale="d")))
    assert raw.accept == close(standardised.accept)
    assert raw.reject == close(standardised.reject)


@EACH
def test_arrays_broadcast(test):
    n, d = np.array([[9], [3], [9], [200]]), np.linspace(-1, 2, 40)
    found = er.rates(test, n, d)
    assert found.reject + found.accept + found.undecided == close(np.ones((4, 40)))
    assert found.reject[1, 30] == close(er.rates(test, 3, d[30]).reject)
    assert found.accept[3, 15] == close(er.rates(test, 200, d[15]).accept)
    assert er.rates(test, 9, []).reject.shape == er.rates(test, [], 0).accept.shape == (0,)


def test_size_is_the_largest_rate_over_the_null():
    assert er.size(WELCH, [4, 9]) == close(er.rates(WELCH, [4, 9], 0).reject)
    over_rope = er.rates(TOST, 5, np.linspace(-0.6, 0.9, 31)).reject
    assert er.size(TOST, 5) == close(over_rope.max())


@pytest.mark.parametrize("rope", [(-0.6, 0.9), (-0.6, math.inf)])
@pytest.mark.parametrize("n", [3, 12, 200])
def test_the_type_one_error_of_tost_is_the_largest_acceptance_outside_the_rope(rope, n):
    outside = [d for d in (-1, -0.6, 0.9, 1.2) if not rope[0] < d < rope[1]]
    largest = max(raw_interval_rates(n, n, rope, d, 0.95, 0.9)[2] for d in outside)
    assert er.size(TOST.replace(rope=rope), n, decision="accept") == close(largest)
    assert largest < 0.05 + 1e-10


@pytest.mark.parametrize("test", [WELCH, STUDENT])
def test_spending_is_refused(test):
    with pytest.raises(ValueError, match="more than t"):
        er.alpha_spending(test, [10, 20, 30])


def test_calibrate_corrects_student():
    test = er.calibrate(STUDENT, 10, fpr=0.05)
    rate = sum(two_sample_tails(10, 20, 0.4, 0, [test.alpha / 2] * 2, welch=False))
    assert 0.05 - 1e-6 < rate <= 0.05


@pytest.mark.parametrize(
    ("test", "d", "decision"),
    [(WELCH, 0.5, "reject"), (STUDENT, 0.02, "reject"), (TOST, 0.1, "accept")],
)
def test_sample_size_is_the_first_n_with_the_power(test, d, decision):
    n = er.sample_size(test, d, decision=decision).n
    before, at = getattr(er.rates(test, [n - 1, n], d), decision)
    assert before < 0.8 <= at


@EACH
def test_detectable_effect(test):
    assert er.rates(test, 8, er.detectable_effect(test, 8)).reject == close(0.8, 1e-8)


def test_a_sweep_gives_each_test_its_own_rates():
    tests = [WELCH, WELCH.replace(sd_ratio=3), STUDENT, TOST, ttest.PValue(groups=2)]
    expected = [er.rates(test, n, 0.7).reject for test in tests for n in (5, 30)]
    assert er.sweep(tests, [5, 30], 0.7)["reject"] == close(expected)


@EACH
@pytest.mark.parametrize("theta", [0.3, er.Normal(0.5, 1)])
def test_raw_data_simulation_agrees(test, theta):
    reps, n = 100_000, 12 if test is TOST else 3
    run, exact = er.simulate(test, n, theta, reps=reps, rng=1), er.rates(test, n, theta)
    for name in ("reject", "accept"):
        rate = getattr(exact, name)
        assert getattr(run, name) == close(rate, 4 * math.sqrt(rate * (1 - rate) / reps))


@pytest.mark.parametrize("equal_var", [False, True])
def test_check_simulation_tells_welch_from_student(equal_var):
    def run(n, d, reps, rng):
        x = rng.normal(d * math.sqrt((25 + 4) / 2), 5, (n, reps))
        y = rng.normal(0, 2, (2 * n, reps))
        return (stats.ttest_ind(x, y, equal_var=equal_var).pvalue <= 0.05).sum()

    for test in (WELCH, STUDENT):
        check = er.check_simulation(run, test, [5, 12], [0, 0.8], reps=4000, rng=1)
        assert check.ok == (test.equal_var == equal_var)


@EACH
def test_check_rates_tells_the_three_apart(test):
    n, d = [5, 5, 12, 12], [0, 1.5, 0, 1.5]
    rejections = er.simulate(test, n, d, reps=4000, rng=1).rejections
    table = {"n": n, "d": d, "reps": [4000] * 4, "rejections": rejections}
    for candidate in (WELCH, STUDENT, TOST):
        assert er.check_rates(table, test=candidate).ok == (candidate is test)


X, Y = np.array([5.9, 6.4, 7.1, 6.8, 9.5, 6.1]), np.array([5.2, 5.8, 6.0, 4.9])


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
@pytest.mark.parametrize("equal_var", [False, True])
def test_from_samples_matches_scipy(alternative, equal_var):
    test = WELCH.replace(equal_var=equal_var, alternative=alternative)
    report = ttest.from_samples(test, X, Y, mu=0.2)
    peer = stats.ttest_ind(X - 0.2, Y, equal_var=equal_var, alternative=alternative)
    assert (report.t, report.df, report.pvalue) == close((peer.statistic, peer.df, peer.pvalue))
    assert (report.decision == er.Decision.REJECT) == (peer.pvalue <= 0.05)


def test_welch_d_is_in_the_unit_of_theta():
    expected = (X.mean() - Y.mean()) / math.sqrt((X.var(ddof=1) + Y.var(ddof=1)) / 2)
    assert ttest.from_samples(WELCH, X, Y).d == close(expected)


def test_welch_with_one_constant_group_is_a_one_sample_test():
    report = ttest.from_samples(WELCH, X, [6, 6, 6])
    assert (report.df, report.pvalue) == close((5, stats.ttest_1samp(X, 6).pvalue))


@pytest.mark.parametrize("unit", [1, 1e4, 1e-200])
def test_a_raw_rope_is_in_the_units_of_the_data(unit):
    low, high = stats.ttest_ind(X, Y).confidence_interval(0.9)
    ropes = {
        (low - 1e-6, high + 1e-6): er.Decision.ACCEPT,
        (low + 1e-6, high + 1e-6): er.Decision.UNDECIDED,
        (low - 1e-6, high - 1e-6): er.Decision.UNDECIDED,
        (-math.inf, low - 1e-6): er.Decision.REJECT,
        (high + 1e-6, 9): er.Decision.REJECT,
    }
    for (first, last), decision in ropes.items():
        test = ttest.CIRope((first * unit, last * unit), level=0.9, scale="raw")
        report = ttest.from_samples(test, X * unit, Y * unit)
        assert report.decision == decision
        assert np.divide(report.interval, unit) == close([low, high])


def test_raw_intervals_for_pairs_and_for_a_known_sigma():
    test = ttest.CIRope((-1, 1), scale="raw")
    paired = ttest.from_samples(test, X[:4], Y, paired=True, mu=1)
    assert paired.interval == close(stats.ttest_rel(X[:4] - 1, Y).confidence_interval())
    known = ttest.from_samples(test.replace(known_variance=True), X, sigma=3)
    assert known.interval == close(stats.norm.interval(0.95, X.mean(), 3 / math.sqrt(6)))


@EACH
@pytest.mark.parametrize(
    "call",
    [
        lambda test: er.partition(test, 10),
        lambda test: er.roc(test, 10, 0.5),
        lambda test: er.match(test, test, 10),
        lambda test: er.rates(test, er.Looks([5, 10]), 0),
        lambda test: er.size(test, er.Looks([5, 10])),
        lambda test: er.simulate(test, er.Looks([5, 10]), 0, reps=10),
        lambda test: er.sample_size(test, 2, looks=3),
        lambda test: er.distribution(test, 10, 0.5, of="estimate"),
    ],
)
def test_what_needs_regions_of_t_is_refused(test, call):
    with pytest.raises(ValueError, match="more than t"):
        call(test)


@pytest.mark.parametrize(
    "call",
    [
        lambda: WELCH.decide(2.1, 10),
        lambda: WELCH.pvalue((2.1, 14.2), 10),
        lambda: TOST.interval(2.1, 10),
        lambda: ttest.from_t(WELCH, 2.1, 10, 12),
        lambda: ttest.from_t(TOST, 2.1, 10),
    ],
)
def test_a_bare_t_is_refused(call):
    with pytest.raises(TypeError, match="from_samples"):
        call()


def test_student_needs_only_t_whatever_the_true_variances():
    assert ttest.from_t(STUDENT, 2.1, 10, 12).pvalue == close(2 * stats.t.sf(2.1, 20))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ttest.PValue(equal_var=False), "equal_var must be True unless groups=2"),
        (lambda: ttest.PValue(sd_ratio=2), "sd_ratio must be 1 unless groups=2"),
        (lambda: STUDENT.replace(known_variance=True), "sd_ratio must be 1 with known_variance"),
        (lambda: WELCH.replace(null=0.2), "null must be 0 for Welch"),
        (lambda: WELCH.replace(sd_ratio=0), "sd_ratio must be"),
        (lambda: TOST.replace(scale="difference"), "scale must be"),
        (lambda: TOST.replace(rope=(-math.inf, math.inf)), "rope must be"),
        (lambda: er.rates(WELCH, 1, 0), "n must be a whole number from 2 "),
        (lambda: er.rates(WELCH.replace(ratio=0.25), 4, 0), "two observations in each group"),
        (lambda: ttest.from_samples(WELCH, X, [1.0]), "y must be two or more"),
        (lambda: ttest.from_samples(WELCH, X, X + 1, paired=True), "groups=1"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
