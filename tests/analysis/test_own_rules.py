"""A user's own rule or statistic, in every data model and with every verb."""

import math
import pickle

import numpy as np
import pytest
from scipy import special, stats

import exactroc as er
from exactroc import Decision, Looks, ttest, twoarm
from exactroc.core import limits


def test_false_means_not_rejected_yet():
    def rule(y, n):
        return stats.beta.sf(0.2, 1 + y, 1 + n - y) > 0.95

    looks = Looks([10, 20, 30, 40])
    for vectorized in (False, True):
        test = er.CustomTest(rule, null=0.2, vectorized=vectorized)
        result = er.rates(test, looks, 0.2)
        assert er.size(test, looks) == result.reject == pytest.approx(0.1258895356757331)
        assert result.accept_by_look.tolist() == [0, 0, 0, pytest.approx(1 - result.reject)]
    assert er.simulate(test, looks, 0.2, reps=20_000, rng=1).reject == pytest.approx(
        0.126, abs=0.01
    )
    with pytest.raises(ValueError, match="stop_on"):
        er.rates(test, Looks([10, 20], stop_on={Decision.ACCEPT}), 0.2)


def msprt(y, n):
    p, q = y[0] / n, y[1] / n
    v = np.maximum(p * (1 - p) + q * (1 - q), 1e-12) / n
    return np.sqrt(v / (v + 0.0025)) * np.exp(0.0025 * (p - q) ** 2 / (2 * v * (v + 0.0025)))


def test_a_mixture_sprt():
    test = twoarm.Statistic(msprt, 20, vectorized=True)
    result = er.rates(test, Looks(range(100, 1001, 100)), [(0.1, 0.1), (0.14, 0.1)])
    # From a plain convolution over the whole lattice.
    assert result.reject == pytest.approx([0.010741815047159764, 0.46140446059045115], abs=1e-11)
    assert result.expected_n == pytest.approx([994.641027528281, 835.9957197654586], abs=1e-8)


@pytest.mark.parametrize("n", [5000, Looks([2500, 5000])])
def test_a_rule_is_asked_only_about_tables_that_carry_probability(n):
    least = []

    def rule(y, n):
        least.append((stats.binom.logpmf(y[0], n, 0.1) + stats.binom.logpmf(y[1], n, 0.1)).min())
        return y[0] > y[1] + 60

    er.rates(twoarm.CustomTest(rule, vectorized=True), n, (0.1, 0.1))
    assert min(least) > math.log(1e-23)


def test_a_scalar_rule_that_would_take_minutes_is_refused_before_it_is_asked():
    with pytest.raises(ValueError, match="vectorized=True"):
        er.rates(
            twoarm.CustomTest(lambda y, n: 1 / 0), Looks(range(5000, 100_001, 5000)), (0.5, 0.5)
        )


def test_a_rule_on_t_may_have_many_intervals():
    test = ttest.CustomTest(lambda t, n: Decision(math.floor(4 * t) % 3 - 1 if abs(t) < 5 else 0))
    starts = np.arange(-20, 20)
    chances = np.diff(stats.nct.cdf(np.arange(-20, 21) / 4, 11, 0.3 * 12**0.5))
    result = er.rates(test, 12, 0.3)
    assert result.reject == pytest.approx(chances[starts % 3 == 2].sum(), abs=1e-11)
    assert result.accept == pytest.approx(chances[starts % 3 == 0].sum(), abs=1e-11)
    narrow = ttest.CustomTest(lambda t, n: 1.234 < t < 1.245, known_variance=True)
    assert er.size(narrow, 5) == pytest.approx(special.ndtr(1.245) - special.ndtr(1.234), abs=1e-12)


def test_an_overflow_matters_only_where_t_gets_there():
    test = ttest.Statistic(lambda z, n: math.exp(z * z / 2), math.exp(2), known_variance=True)
    assert er.size(test, 10) == pytest.approx(2 * special.ndtr(-2), abs=1e-12)
    with pytest.raises(OverflowError, match="raised by function"):
        er.rates(test, 10_000, 0.5)


def pooled_z(y, n):
    total = y[0] + y[1]
    return abs(y[0] - y[1]) / np.sqrt(np.maximum(total * (2 * n - total), 1) / (2 * n))


Z = -special.ndtri(0.025)
TWINS = [
    (er.Statistic(lambda y, n: abs(2 * y - n) / n**0.5, Z), er.PValue(method="score"), 0.7),
    (
        ttest.Statistic(lambda z, n: abs(z), Z, vectorized=True, known_variance=True),
        *(ttest.PValue(known_variance=True), 0.5),
    ),
    (twoarm.Statistic(pooled_z, Z, vectorized=True), twoarm.PValue(method="chi2"), (0.7, 0.3)),
]


@pytest.mark.parametrize(("own", "built_in", "theta"), TWINS, ids=["count", "z", "two arms"])
@pytest.mark.parametrize("n", [14, Looks([7, 14])], ids=["fixed", "looks"])
def test_every_verb_serves_a_statistic(own, built_in, theta, n):
    def both(verb):
        return verb(own), pytest.approx(verb(built_in), abs=2e-6)

    looks = 2 if isinstance(n, Looks) else None
    for verb in (
        lambda test: er.rates(test, n, theta).reject_lower,
        lambda test: er.size(test, n),
        lambda test: er.sweep(test, n, [theta])["fpr"][0],
        lambda test: er.size(er.calibrate(test, n, fpr=0.1), n),
        lambda test: er.sample_size(test, theta, looks=looks).n,
        lambda test: er.simulate(test, n, theta, reps=500, rng=1).reject,
        lambda test: er.distribution(test, n, theta, "estimate", given="reject").mean,
        lambda test: er.detectable_effect(
            test, n, baseline=0.3 if test.model.groups == 2 else None
        ),
    ):
        mine, wanted = both(verb)
        assert mine == wanted
    sampled = looks and not own.model.discrete  # then the curve is a subset of its points
    assert er.roc(own, n, theta).auc == pytest.approx(
        er.roc(built_in, n, theta).auc, abs=2e-3 if sampled else 1e-8
    )
    assert er.match(built_in.retuned(0.2), own, 14).identical
    assert er.match(own.retuned(1.5), built_in, 14).identical
    pyplot = pytest.importorskip("matplotlib.pyplot")
    assert "reject_upper" in repr(er.partition(own, n).at(14))
    pyplot.close(er.partition(own, n).plot().figure)


def test_a_statistic_on_any_scale():
    test = er.Statistic(lambda y, n: y - 15, -0.5, accept_below=-6)
    assert (str(er.partition(test, 20).reject), str(er.partition(test, 20).accept)) == (
        "15..20",
        "0..8",
    )
    assert er.roc(test, 20, 0.7).thresholds[1:].tolist() == list(range(5, -16, -1))
    assert -3 < er.calibrate(test, 20, fpr=0.14).threshold < -2
    huge = er.Statistic(lambda y, n: 10.0**y, 3)
    assert str(er.partition(er.calibrate(huge, 20, fpr=0.05), 20).reject) == "15..20"


def test_values_that_differ_by_rounding_share_a_point():
    curve = er.roc(er.Statistic(lambda y, n: abs(y / n - 0.5), 0.1), 301, 0.6)
    assert len(curve.fpr) == 1 + 151


@pytest.mark.parametrize(("module", "theta"), [(er, 0.6), (ttest, 0.3), (twoarm, (0.6, 0.4))])
def test_a_test_for_each_look(module, theta):
    looks = Looks([10, 20, 30])
    for test in (module.PValue(0.1), module.PValue(0.1, accept_above=0.6), module.BayesFactor(2)):
        design, plain = er.ByLook(looks, [test] * 3), er.rates(test, looks, theta)
        assert er.rates(design, looks, theta).accept_by_look == pytest.approx(plain.accept_by_look)
        assert pickle.loads(pickle.dumps(design)) == design
    own = module.CustomTest(lambda y, n: False)
    design = er.ByLook(looks, [module.BayesFactor(2), own, module.PValue(0.2, alternative="less")])
    exact, run = er.rates(design, looks, theta), er.simulate(design, looks, theta, reps=9000, rng=2)
    assert (exact.reject, exact.accept) == pytest.approx((run.reject, run.accept), abs=0.02)
    assert exact.reject_by_look[1] == exact.accept_by_look[1] == 0


def test_accept_above():
    test = er.PValue(0.05, accept_above=0.5)
    p = np.minimum(
        2 * stats.binom.cdf(np.minimum(np.arange(21), np.arange(20, -1, -1)), 20, 0.5), 1
    )
    assert (
        er.partition(test, 20).decisions.tolist()
        == np.select([p <= 0.05, p > 0.5], [1, -1]).tolist()
    )
    assert er.PValue(0.01, accept_above=0.125).decide(4, 4) == Decision.UNDECIDED  # p is 1/8
    result = er.rates(ttest.PValue(0.05, accept_above=0.3), 9, 0)
    assert (result.reject, result.accept) == pytest.approx((0.05, 0.7))


def test_a_subclass_of_test_needs_only_its_public_members():
    class Lead(er.Test):
        model, null_range = twoarm.PValue().model, (0, 0)

        def decide(self, y, n):
            return np.where(np.asarray(y)[..., 0] > np.asarray(y)[..., 1], 1, -1)

    tie = np.sum(stats.binom.pmf(range(13), 12, 0.3) ** 2)
    assert er.rates(Lead(), 12, (0.3, 0.3)).reject == pytest.approx((1 - tie) / 2)
    assert er.sweep(Lead(), [12], [(0.3, 0.3)])["reject"] == pytest.approx([(1 - tie) / 2])


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize(
    ("module", "theta", "bad", "named"),
    [
        (er, 0.5, lambda y: y == 7, r"\(7, 10\)"),
        (ttest, 0.5, lambda t: (t > 2) & (t < 3), r"\(2\.0\d*, 10\)"),
        (twoarm, (0.5, 0.5), lambda y: (y[0] == 7) & (y[1] == 2), r"\(\(7, 2\), 10\)"),
    ],
)
def test_a_fault_in_the_function_names_the_outcome(module, theta, bad, named, vectorized):
    def raises(y, n):
        if np.any(bad(y)):
            raise KeyError("no such cutoff")
        return n * 0.0

    def ask(function):
        return er.rates(module.Statistic(function, 1, vectorized=vectorized), 10, theta).reject

    with pytest.raises(KeyError, match=named):
        ask(raises)
    with pytest.raises(ValueError, match=f"NaN.*{named}"):
        ask(lambda y, n: np.where(bad(y), np.nan, 0))
    with pytest.raises((ValueError, TypeError), match=r"for each outcome.*function\("):
        ask(lambda y, n: np.zeros((2, 3)))
    with pytest.raises(TypeError, match="CustomTest"):
        ask(lambda y, n: bad(y))


def test_a_pair_as_theta_points_to_two_arms():
    with pytest.raises(ValueError, match="twoarm"):
        er.rates(er.Statistic(msprt, 20), 100, (0.1, 0.12))


def test_a_rule_that_never_stops_changing_under_looks():
    test, looks = ttest.CustomTest(lambda t, n: np.sin(t) > 0.9, vectorized=True), Looks([15, 30])
    exact, run = er.rates(test, looks, 0.2), er.simulate(test, looks, 0.2, reps=50_000, rng=3)
    assert abs(exact.reject - run.reject) < 4 * run.standard_error


def test_a_sequential_curve_is_complete_where_a_look_rejects_everything():
    test, looks = er.PValue(method="score"), Looks([7, 14])
    alphas = np.unique([test.pvalue(y, n) for n in looks for y in range(n + 1)])[:-1]
    wanted = {round(er.size(test.retuned(alpha * 1.001), looks), 12) for alpha in alphas}
    curve = er.roc(test, looks, 0.7)
    assert (set(curve.fpr.round(12)), curve.resolution) == (wanted | {0}, 0)


def test_powers_and_products_of_counts_do_not_wrap_round():
    e_value = er.Statistic(lambda y, n: 2**n * 0.7**y * 0.3 ** (n - y), 20, vectorized=True)
    least = next(y for y in range(101) if 14**y * 6 ** (100 - y) > 20 * 10**100)
    assert er.rates(e_value, 100, 0.7).reject == pytest.approx(stats.binom.sf(least - 1, 100, 0.7))

    def pearson(y, n):
        total = y[0] + y[1]
        return 2 * n * (y[0] * n - y[1] * n) ** 2 / (n * n * total * (2 * n - total))

    own = twoarm.Statistic(pearson, stats.chi2.isf(0.05, 1), vectorized=True)
    expected = er.rates(twoarm.PValue(method="chi2"), 100_000, (0.305, 0.3)).reject
    assert er.rates(own, 100_000, (0.305, 0.3)).reject == pytest.approx(expected, abs=1e-10)


def test_a_rule_that_needs_integers_gets_them():
    rejects = np.arange(21) > 14
    by_index = er.CustomTest(lambda y, n: rejects[y], vectorized=True)
    by_sign = er.CustomTest(lambda y, n: np.sign(y - 14), vectorized=True)
    for test in (by_index, by_sign):
        assert er.rates(test, 20, 0.5).reject == pytest.approx(stats.binom.sf(14, 20, 0.5))


def test_a_design_keeps_its_own_stop_on():
    looks = Looks([10, 20], stop_on={Decision.REJECT})
    design = er.ByLook(looks, [er.BayesFactor(2)] * 2)
    stops_first = 2 * stats.binom.cdf(2, 10, 0.5)
    assert er.rates(design, Looks([10, 20]), 0.5).expected_n == pytest.approx(20 - 10 * stops_first)


def test_a_short_schedule_gets_every_point_of_a_scalar_statistics_curve():
    test = twoarm.Statistic(lambda y, n: (y[0] - y[1]) / math.sqrt(n), 0.3)
    curve = er.roc(test, looks := Looks([3, 6, 9]), (0.6, 0.35))
    thresholds = np.linspace(-2, 3.1, 250)
    rates = er.sweep([test.replace(threshold=t) for t in thresholds], looks, [(0.6, 0.35)])
    assert curve.resolution == 0
    assert np.abs(rates["reject"][:, None] - curve.tpr).min(axis=1).max() < 1e-12


def test_a_one_sided_design_errs_by_accepting_only_on_its_own_side():
    simon = er.Boundaries([10, 29], [1, 5], [None, 6], null=0.1)
    assert er.size(simon, simon.looks, decision="accept") == pytest.approx(1 - 0.0470863, abs=1e-7)


@pytest.mark.parametrize("n", [60, Looks([20, 40, 60])])
def test_thresholds_are_searched_alike_without_ranking_every_table(n, monkeypatch):
    test = twoarm.Statistic(msprt, 2, vectorized=True)
    size, curve = er.size(er.calibrate(test, n, fpr=0.05), n), er.roc(test, n, (0.4, 0.2))
    monkeypatch.setattr(limits, "MAX_RANKED", 0)
    assert er.size(er.calibrate(test, n, fpr=0.05), n) == size
    coarse = er.roc(test, n, (0.4, 0.2))
    assert abs(coarse.auc - curve.auc) <= 1e-3
    i = len(coarse.fpr) // 2
    below = test.replace(threshold=float(coarse.thresholds[i]) * (1 - 1e-12))
    assert er.rates(below, n, (0.4, 0.2)).reject == pytest.approx(coarse.tpr[i], abs=1e-12)
