"""Promise 4: every argument gets a right answer or a quick, clear error."""

import copy
import pickle
import random
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest

import exactroc as er
from exactroc import Decision
from tests.binomial.cases import CI_METHODS, P_METHODS, cases

TEST, ROPE, NAN = er.PValue(), (0.4, 0.6), float("nan")


@pytest.mark.parametrize("n", [20.0, np.int8(20), np.float32(20), np.array(20), Fraction(20)])
def test_scalars_give_floats(n):
    reject = er.rates(TEST, n, 0.5).reject
    assert type(reject) is float
    assert reject == pytest.approx(5425 / 131072, rel=1e-14)


@pytest.mark.parametrize(
    "n", [[20, 30], (20.0, 30), range(20, 31, 10), pd.Series([20, 30], [7, 3])]
)
def test_sequences_give_arrays(n):
    assert er.rates(TEST, n, 0.5).reject.tolist() == [er.size(TEST, 20), er.size(TEST, 30)]


def test_numbers_mean_the_decimal_that_was_typed():
    for alpha in (np.float32(0.02), Decimal("0.02"), Fraction(1, 50)):
        assert er.PValue(alpha) == er.PValue(0.02)
    assert (
        er.rates(TEST, 9, np.float32([0.3]), exact=True).reject[0]
        == er.rates(TEST, 9, 0.3, exact=True).reject
    )


def test_no_values_give_no_rates():
    for test in (TEST, er.BayesFactor(null=ROPE), er.HDIRope(ROPE)):
        assert er.rates(test, [], 0.5).accept.shape == er.rates(test, 5, []).reject.shape == (0,)
        assert test.decide([], 5).shape == (0,)


BAD = {
    "n.*20.5": lambda: er.rates(TEST, 20.5, 0.5),
    "n.*True": lambda: er.rates(TEST, True, 0.5),
    "n must.*True": lambda: er.rates(TEST, [20, True], 0.5),
    "n.*nan": lambda: er.rates(TEST, NAN, 0.5),
    "n.*got 0": lambda: er.rates(TEST, 0, 0.5),
    "n.*'20'": lambda: er.rates(TEST, "20", 0.5),
    "n.*1,000,000,000, got 1000000001": lambda: er.rates(TEST, 10**9 + 1, 0.5),
    "n.*at most 20,000,000 values": lambda: er.rates(TEST, range(1, 10**30), 0.5),
    "n.*single": lambda: er.partition(TEST, [10, 20]),
    "n.*10,000,000 for an array": lambda: er.partition(TEST, 10**8).decisions,
    "n.*10,000,000 for a curve": lambda: er.roc(TEST, 10**8, 0.6),
    "n.*10,000,000, got 100000000": lambda: er.rates(er.CustomTest(max), 10**8, 0.6),
    "n.*exact=True": lambda: er.rates(TEST, 10**6, 0.3, exact=True),
    "theta.*0 to 1.*1.2": lambda: er.rates(TEST, 20, [0.5, 1.2]),
    "theta.*None": lambda: er.rates(TEST, 20, None),
    "theta.*proportion": lambda: er.rates(TEST, 20, er.Cauchy(1)),
    "theta.*one value": lambda: er.roc(TEST, 20, [0.6, 0.7]),
    r"shape \(2,\).*shape \(3,\)": lambda: er.rates(TEST, [10, 20], [0.1, 0.2, 0.3]),
    "at most 20,000,000 values": lambda: er.sweep(TEST, range(1, 10**5), np.linspace(0, 1, 999)),
    "alpha.*between 0 and 1, got 5": lambda: er.PValue(5),
    "null.*got 1": lambda: er.PValue(null=1),
    "null.*no default": lambda: er.roc(er.BayesFactor(null=ROPE), 20, 0.7),
    "alternative.*'two-sided'.*'two.sided'": lambda: er.PValue(alternative="two.sided"),
    "method.*'exact'": lambda: er.CIRope(ROPE, method="exact"),
    "upper_share.*one-sided": lambda: er.PValue(alternative="less", upper_share=0.8),
    "upper_share.*minlike": lambda: er.PValue(method="minlike", upper_share=0.8),
    "threshold.*-3": lambda: er.BayesFactor(-3),
    "threshold.*inf": lambda: er.BayesFactor(float("inf")),
    "threshold.*pair": lambda: er.BayesFactor((1, 2, 3)),
    "prior.*both hypotheses": lambda: er.BayesFactor(prior=er.Point(0.7), alternative="less"),
    "prior.*plain Beta": lambda: er.HDIRope(ROPE, prior=er.Beta(1, 1).truncate(0, 0.5)),
    r"prior.*\(1, 1\)": lambda: er.BayesFactor(prior=(1, 1)),
    "rope.*low < high": lambda: er.CIRope((0.6, 0.4)),
    "rope.*pair": lambda: er.CIRope(0.1),
    "level.*95": lambda: er.HDIRope(ROPE, level=95),
    "y.*n = 20, got 21": lambda: TEST.pvalue(21, 20),
    "a must.*got 0": lambda: er.Beta(0, 1),
    "weights.*2 non-negative": lambda: er.Mixture([er.Point(0), er.Point(1)], [1]),
    "some mass": lambda: er.Beta(1, 1).exclude(0, 1),
    "test.*class": lambda: er.rates(er.PValue, 20, 0.5),
    "test.*threshold to vary": lambda: er.roc(er.CustomTest(max), 20, 0.6),
    "test.*CIRope or HDIRope": lambda: er.coverage(TEST, 20, 0.6),
    "test.*with a null": lambda: er.size(er.Boundaries([9], [1], [5]), 9),
    "upper.*each of the 2 looks": lambda: er.Boundaries([9, 20], [1, 2], [5]),
    "n must be the design's own .looks": lambda: er.rates(
        er.Boundaries([10, 29], [1, 5], [None, 6]), 29, 0.3
    ),
    "65.6% of the studies stop early on the opposite": lambda: er.sample_size(
        er.BayesFactor(3), 0.6, looks=er.Looks(range(10, 1001))
    ),
    "ns.*increasing": lambda: er.Looks([20, 20]),
    "stop_on.*large p-value": lambda: er.rates(
        TEST, er.Looks([5, 9], stop_on={Decision.ACCEPT}), 0.5
    ),
    "ns.*at each look": lambda: er.Looks(5),
    "decision.*CIRope": lambda: er.sample_size(er.PValue(), 0.5, decision="accept"),
    "pass decision='accept'": lambda: er.sample_size(er.CIRope((0.4, 0.6)), 0.5),
    "stop_on.*'undecided'": lambda: er.Looks([5, 9], stop_on={"undecided"}),
    "power.*80": lambda: er.sample_size(TEST, 0.7, power=80),
    "decision.*UNDECIDED": lambda: er.sample_size(TEST, 0.7, decision=Decision.UNDECIDED),
    "reps.*got 0": lambda: er.simulate(TEST, 20, 0.5, reps=0),
    "rng.*'seed'": lambda: er.simulate(TEST, 20, 0.5, reps=5, rng="seed"),
    "h.*got 2": lambda: er.theta_from_h(2),
    "neither true nor false": lambda: bool(TEST.decide(3, 20)),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_is_named(message):
    with pytest.raises((ValueError, TypeError), match=message):
        BAD[message]()


def extreme_test(rng):
    def tiny():
        return 10.0 ** -rng.choice([1, 3, 9, 15])

    def proportion():
        return rng.choice([tiny(), 1 - tiny(), 0.5, rng.random()])

    prior = er.Beta(*(rng.choice([1e-12, 1e-3, 1, 1 + 1e-9, 1e4, 1e9]) for _ in "ab"))
    low = proportion()
    rope = rng.choice([(0, low), (low, 1), (low, low + (1 - low) * rng.choice([0.5, 0.3]))])
    alternative = rng.choice(["two-sided", "less", "greater"])
    return rng.choice(
        [
            lambda: er.PValue(
                rng.choice([1e-300, proportion()]),
                null=proportion(),
                alternative=alternative,
                method=rng.choice(P_METHODS),
            ),
            lambda: er.BayesFactor(
                rng.choice([1e-300, 1, 3, 1e300]),
                prior=prior,
                null=proportion(),
                alternative=alternative,
            ),
            lambda: er.BayesFactor(3, prior=prior, null=rope),
            lambda: er.CIRope(rope, level=proportion(), method=rng.choice(CI_METHODS)),
            lambda: er.HDIRope(rope, level=proportion(), prior=prior),
        ]
    )(), rng.choice([0, 1, 1e-300, proportion(), prior])


@pytest.mark.parametrize(("kind", "seed"), cases(120, ["extreme"]))
def test_extreme_but_legal_values(kind, seed):
    rng = random.Random(seed)
    (test, theta), n = extreme_test(rng), rng.choice([1, 2, 50, 10**4, 10**9])
    result = er.rates(test, n, theta)
    assert result.reject + result.accept + result.undecided == pytest.approx(1, abs=1e-9)
    assert np.exp(result.log_reject) == pytest.approx(result.reject, rel=1e-8, abs=1e-300)
    if n <= 50:
        y = np.arange(n + 1)
        assert er.partition(test, n).decisions.tolist() == test.decide(y, n).tolist()
        assert not np.isnan(er.partition(test, n).table["evidence"]).any()
        assert 0 <= er.roc(test, n, theta, null=0.5).auc <= 1
    if hasattr(test, "interval"):
        low, high = test.interval([0, n // 2, n], n)
        assert np.all((low >= 0) & (low <= high + 1e-15) & (high <= 1))


def power(test):
    return er.rates(test, 3, 0.3).reject


def test_threads_and_processes():
    tests = [
        er.BayesFactor(2, prior=er.Beta(0.5, 0.5).exclude(0.4, 0.6)),
        er.BayesFactor(2),
        TEST,
    ] * 2
    with ThreadPoolExecutor(4) as threads, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert (
            list(threads.map(power, tests))
            == list(pool.map(power, tests))
            == list(map(power, tests))
        )


def results():
    looks, test = er.Looks([10, 20]), er.BayesFactor(prior=er.Beta(2, 1).truncate(0.2, 1))
    curve = er.roc(test, 20, 0.7)
    return [
        *(er.partition(test, n) for n in (20, 10**9, looks)),
        *(er.rates(test, n, 0.7) for n in (20, [10, 20], looks)),
        er.rates(test, [[10], [20]], [0.5, 0.6, 0.7]),
        er.rates(TEST, 3000, 0.123456789, exact=True),
        er.rates(TEST, looks, 0.7, exact=True),
        er.rates(TEST, looks, [0.5, 0.7]),
        er.sample_size(TEST, 0.8, looks=3),
        curve,
        er.compare(curve, er.roc(TEST, 20, 0.7)),
        er.sweep([TEST, test], [10, 20], [0.5, er.Beta(1, 2)]),
        er.sweep({"$a": TEST, "_b$": test}, 20, [0.5, er.Beta(1, 2)]),
        er.match(TEST, test, 20),
        er.sample_size(TEST, 0.8),
        *(er.simulate(test, n, 0.7, reps=10, rng=1) for n in (20, [10, 20])),
        er.prior_sensitivity(test, 15, 20, {1: er.Beta(1, 1), 5: er.Beta(5, 5)}),
        er.prior_sensitivity(test, 15, 20, [er.Beta(1, 1), er.Point(0.7)]),
    ]


@pytest.mark.parametrize("result", results(), ids=lambda result: type(result).__name__)
def test_results_print_pickle_and_draw(result):
    from matplotlib.figure import Figure

    assert repr(pickle.loads(pickle.dumps(result))) == repr(result) == repr(copy.deepcopy(result))
    assert result._repr_html_().count("<table>") >= 1
    ax = Figure().subplots()
    assert result.plot(ax) is ax
    assert ax.has_data()
    ax.figure.draw_without_rendering()
