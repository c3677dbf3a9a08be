"""Calls that could give a plausible wrong number. Each gives the right one, or is refused."""

import decimal
import pickle
import random

import numpy as np
import pytest
from scipy import special, stats

import exactroc as er
from exactroc import Beta, Decision, Looks, ttest, twoarm


def test_a_ratio_of_sizes_never_adds_a_trial():
    wanted = stats.fisher_exact([[21, 302], [25, 675]]).pvalue
    assert twoarm.PValue(ratio=700 / 323).pvalue((21, 25), 323) == pytest.approx(wanted, rel=1e-10)
    rng = random.Random(1)
    for most in [1000] * 6000 + [10**6, 10**8] * 300:
        n1, n2 = rng.randint(2, most), rng.randint(2, most)
        assert ttest.PValue(groups=2, ratio=n2 / n1).model.second_group_size(n1) == n2
    assert twoarm.PValue(ratio=1.1).model.second_group_size(10) == 11


def test_a_tuple_gives_both_group_sizes():
    result = er.rates(twoarm.PValue(), (800, 605), (0.4, 0.5))
    assert (round(result.reject, 6), result.n) == (0.958727, (800, 605))
    assert "n1 = 800, n2 = 605" in repr(result)
    assert twoarm.PValue().pvalue((21, 25), (323, 700)) == pytest.approx(0.050007, abs=1e-6)
    assert ttest.PValue(groups=2).pvalue(2.1, (5, 8)) == pytest.approx(2 * stats.t.sf(2.1, 11))
    assert er.rates(er.PValue(), (20, 30), 0.7).reject.shape == (2,)


@pytest.mark.parametrize(
    ("test", "theta"), [(twoarm.BayesFactor(), (0.6, 0.3)), (ttest.BayesFactor(groups=2), 0.5)]
)
@pytest.mark.parametrize(
    "verb",
    [
        lambda test, n, theta: er.size(test, n),
        lambda test, n, theta: er.roc(test, n, theta).operating_point,
        lambda test, n, theta: er.partition(test, n).upper_min,
        lambda test, n, theta: er.size(er.calibrate(test, n, fpr=0.05), n),
        lambda test, n, theta: er.match(test, test.retuned(9), n).range,
        lambda test, n, theta: er.simulate(test, n, theta, reps=200, rng=1).rejections,
        lambda test, n, theta: er.distribution(test, n, theta).quantile(0.4),
    ],
)
def test_every_verb_reads_a_tuple_as_the_ratio_does(verb, test, theta):
    assert verb(test, (12, 18), theta) == verb(test.replace(ratio=1.5), 12, theta)


@pytest.mark.parametrize(
    "call",
    [
        lambda: er.rates(twoarm.PValue(), (10, 20, 30), (0.4, 0.5)),
        lambda: er.rates(ttest.PValue(groups=2), (10,), 0.5),
        lambda: er.rates(twoarm.PValue(ratio=2), (10, 20), (0.4, 0.5)),
        lambda: er.rates(twoarm.CustomTest(lambda y, n: True), (10, 20), (0.4, 0.5)),
        lambda: er.distribution(twoarm.PValue(), (10, 20), (0.4, 0.5), lambda y, n: n),
        lambda: er.sweep(twoarm.PValue(), (10, 20), (0.4, 0.5)),
        lambda: er.sweep(ttest.PValue(groups=2), (10, 20, 30), 0.5),
    ],
)
def test_a_tuple_that_could_mean_something_else_is_refused(call):
    with pytest.raises(ValueError, match=r"n must be.*(list|ratio)"):
        call()


def test_a_rope_from_h_keeps_its_null():
    test = pickle.loads(pickle.dumps(er.HDIRope(er.rope_from_h(0.2, null=0.1)))).retuned(0.9)
    curve = er.roc(test, 60, 0.2)
    assert (curve.null, er.compare(curve, er.roc(er.PValue(null=0.1), 60, 0.2)).verdict) == (
        0.1,
        "second",
    )
    row = next(er.sweep(test, 60, 0.2).rows())
    assert (row["fpr_at"], row["fpr"]) == (0.1, pytest.approx(er.rates(test, 60, 0.1).reject))
    with pytest.raises(ValueError, match=r"same null, got 0\.1 and 0\.5"):
        er.compare(curve, er.roc(er.PValue(), 60, 0.2))


def test_a_sweep_keeps_a_setting_that_shares_a_name_with_a_result():
    design = er.Boundaries([10], [None], [9], reject_lower=[1], null=0.5)
    row = next(er.sweep(design, design.looks, 0.5).rows())
    assert (row["test_reject_lower"], row["reject_lower"]) == ((1,), pytest.approx(11 / 1024))


def test_quantiles_of_n_get_an_axis_of_their_own():
    looks = Looks(range(10, 101, 10))
    result = er.rates(er.BayesFactor(3), looks, [0.5, 0.75])
    one_by_one = [
        [er.rates(result.test, looks, t).n_quantile(q) for t in (0.5, 0.75)] for q in (0.5, 0.8)
    ]
    assert result.n_quantile([0.5, 0.8]).tolist() == one_by_one


def test_simons_r_typed_as_upper_is_refused():
    with pytest.raises(ValueError, match="upper = 13"):
        er.Boundaries([13, 43], [3, 12], [None, 12])


def test_results_share_no_writable_array():
    theta, n = np.array([0.5, 0.7]), np.array([20, 30])
    results = [er.rates(er.PValue(), n, theta), er.simulate(er.PValue(), n, theta, reps=9)]
    theta[0], n[0] = 0.1, 1
    assert [(r.theta.tolist(), r.n.tolist()) for r in results] == [([0.5, 0.7], [20, 30])] * 2
    results += [
        er.rates(twoarm.PValue(), Looks([5, 9]), (0.5, 0.2)),
        er.roc(ttest.PValue(), 9, 0.5),
        er.partition(er.PValue(), 9),
        er.sample_size(er.PValue(), 0.8),
        er.prior_sensitivity(er.BayesFactor(), 3, 9, [Beta(1, 1), Beta(2, 2)]),
    ]
    for result in results:
        values = [getattr(result, name) for name in dir(result) if name[0] != "_"]
        arrays = [value for value in values if isinstance(value, np.ndarray)]
        assert arrays
        assert not any(array.flags.writeable for array in arrays), type(result)


CALLS = [
    lambda: er.rates(er.HDIRope((0.4, 0.6)), Looks([500, 4000]), [0.01, 0.5]).reject.tolist(),
    lambda: er.roc(er.BayesFactor(), 5000, 0.9).lr_plus[-2],
    lambda: er.rates(er.PValue(null=0.123456789), 10**6, 0.123956789).reject,
    lambda: ttest.BayesFactor(prior=er.Normal(0.3, 0.1)).bf10(-40, 900),
    lambda: repr(er.sample_size(ttest.PValue(), 0.5)),
    lambda: er.size(twoarm.PValue(method="barnard"), 150),
    lambda: repr(er.partition(twoarm.BayesFactor(), 900)),
    lambda: er.distribution(ttest.BayesFactor(), 30, 0.5).quantile(0.3),
    lambda: er.detectable_effect(er.PValue(), 5000),
    lambda: er.alpha_spending(er.PValue(), [2000, 4000]).upper,
    lambda: er.Normal(0, 0.01).truncate(0, 1).pdf(0.9),
    lambda: er.coverage(er.HDIRope((0.4, 0.6)), 3000, 0.001),
]


@pytest.mark.parametrize("call", CALLS)
def test_the_callers_settings_do_not_leak_in(call):
    with np.errstate(all="raise"), special.errstate(all="raise"), decimal.localcontext(prec=2):
        strict = call()
        assert np.geterr()["under"] == special.geterr()["underflow"] == "raise"
    assert strict == call()


def test_oversized_input_is_refused_or_answered_at_once():
    with pytest.raises(ValueError, match="at most 1,000,000 looks"):
        Looks(range(10, 10**7))
    result = er.rates(er.BayesFactor(3, null=(0.49999, 0.50001)), 10**9, 0.5)
    edge = er.partition(result.test, 10**9).upper_min
    assert result.test.decide([edge - 1, edge], 10**9).tolist() == [0, 1]
    assert result.reject == pytest.approx(2 * stats.binom.sf(edge - 1, 10**9, 0.5), rel=1e-7)


def test_small_things():
    assert er.PValue().log_pvalue(2030, 2030) == pytest.approx(-2029 * np.log(2))
    assert ttest.PValue(known_variance=True).log_pvalue(50, 9) == pytest.approx(
        special.log_ndtr(-50) + np.log(2)
    )
    assert twoarm.PValue().log_pvalue((999, 0), 999) == pytest.approx(
        np.log(2 * 1999) + special.betaln(1000, 1000), rel=1e-12
    )
    pairs = er.rates(twoarm.PValue(), 40, [(0.1, 0.05), (0.3, 0.05)]).reject
    assert (
        er.rates(twoarm.PValue(), 40, (np.array([0.1, 0.3]), 0.05)).reject.tolist()
        == pairs.tolist()
    )
    assert er.sample_size(er.BayesFactor(), 0.5, decision="accept").decision == Decision.ACCEPT
