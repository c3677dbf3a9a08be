import io
import itertools
import pickle
import random

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import exactroc as er
from benchmarks import rules
from benchmarks.checker import Study
from exactroc.core import progress
from exactroc.testing import assert_rates, assert_simulation
from exactroc.validation.counts import Counts, cell_pvalues, passing_counts, pooled_pvalue


def exactly(count, reps):
    return Counts(*map(np.array, (count, count, reps)))


@pytest.mark.parametrize("seed", range(30))
def test_cell_and_pooled_pvalues_against_scipy(seed):
    rng = random.Random(seed)
    reps = np.array([rng.choice([1, 7, 100, 3000]) for _ in range(4)])
    rate = np.array([rng.choice([0, 1, 0.5, 1e-4, rng.random()]) for _ in reps])
    count = np.random.default_rng(seed).binomial(reps, rate**1.05)
    tails = stats.binom.cdf(count, reps, rate), stats.binom.sf(count - 1, reps, rate)
    expected = np.minimum(2 * np.minimum(*tails), 1)
    assert cell_pvalues(exactly(count, reps), rate) == pytest.approx(expected, rel=1e-9)

    pmf = np.ones(1)
    for size, p in zip(reps, rate, strict=True):
        pmf = np.convolve(pmf, stats.binom.pmf(np.arange(size + 1), size, p))
    total = count.sum()
    tail = pmf[total:].sum() if total > reps @ rate else pmf[: total + 1].sum()
    assert pooled_pvalue(exactly(count, reps), rate) == pytest.approx(
        min(2 * tail, 1), rel=1e-10, abs=2e-13
    )

    for size, p, low, high in zip(reps, rate, *passing_counts(reps, rate, 1e-4), strict=True):
        k = np.arange(size + 1)
        passes = 2 * np.minimum(stats.binom.cdf(k, size, p), stats.binom.sf(k - 1, size, p)) > 1e-4
        assert (low, high) == (k[passes].min(), k[passes].max())


def simulation(rule, threshold, bias=0):
    return lambda n, theta, reps, rng: rule(rng.binomial(n, theta + bias, reps), n, threshold).sum()


GRID = {"n": [20, 50, 100], "theta": [0.5, 0.7], "reps": 5000, "rng": 1}


def test_a_right_simulation_passes_and_says_what_it_could_have_shown():
    check = er.check_simulation(simulation(rules.pvalue, 0.05), er.PValue(), **GRID)
    assert check.ok
    assert list(zip(check.table["n"], check.table["theta"], strict=True)) == list(
        itertools.product(GRID["n"], GRID["theta"])
    )
    z = stats.norm.isf(0.0005 / 6 / 2)
    assert check.detectable == pytest.approx(z * np.sqrt(0.416 * 0.584 / 5000), rel=0.02)
    assert check.detectable == check.table["detectable"].max()
    assert repr(pickle.loads(pickle.dumps(check))) == repr(check)
    assert check.plot(Figure().subplots()).has_data()


def test_a_wrong_simulation_fails_with_its_mistake():
    with pytest.raises(AssertionError, match="Wald for Wilson"):
        assert_simulation(simulation(rules.wald, 0.95), er.CIRope(rules.ROPE), **GRID)


def test_pooling_catches_a_bias_that_no_cell_shows():
    run = simulation(rules.pvalue, 0.05, bias=0.001)
    check = er.check_simulation(run, er.PValue(), range(50, 250), 0.6, reps=1000, rng=1)
    assert not check.failing.any()
    assert not check.ok


def test_a_cell_that_needs_no_draws_leaves_the_others_pooled():
    check = er.check_simulation(
        simulation(rules.pvalue, 0.05), er.PValue(), **GRID | {"theta": [0, 0.6]}
    )
    assert ([pool.rows.size for pool in check.pooled.values()], check.assumed) == ([3], [])


def test_a_simulation_that_ignores_its_stream_is_not_pooled():
    def run(n, theta, reps, rng):
        return simulation(rules.pvalue, 0.05)(n, theta, reps, np.random.default_rng(3))

    check = er.check_simulation(run, er.PValue(), range(50, 70), 0.6, reps=1000)
    assert (check.ok, check.pooled) == (True, {})
    assert "not pooled" in repr(check)


@pytest.mark.parametrize("independent", [False, True])
def test_the_false_alarm_rate_holds_for_shared_draws(independent):
    study = Study(ns=[20, 30])
    tables = (study.run(seed, reuse_seed=not independent) for seed in range(40))
    failed = sum(not er.check_rates(t, false_alarm=0.2, independent=independent) for t in tables)
    assert failed <= 0.2 * 40


@pytest.mark.parametrize(("name", "method", "rule", "settings"), rules.WRONG[1:])
def test_a_table_points_to_the_method_and_the_mistake(name, method, rule, settings):
    check = er.check_rates(Study(method, rule, settings, ns=[20, 21, 30, 40]).run(1))
    assert list(check.diagnosis) == [method]
    assert check.suspects[0].startswith(name)


def test_other_models_and_schedules():
    def t_test(n, d, reps, rng, alpha=0.05):
        return (stats.ttest_1samp(rng.normal(d, size=(n, reps)), 0).pvalue <= alpha).sum()

    def peeking(looks, theta, reps, rng):
        y = rng.binomial(10, theta, (len(looks), reps)).cumsum(axis=0)
        return rules.pvalue(y, np.array(looks.ns)[:, None], 0.05).any(axis=0).sum()

    def two_arms(n, theta, reps, rng):
        y1, y2 = (rng.binomial(n, p, reps) for p in theta)
        return (
            2 * n * (y1 - y2) ** 2 > stats.chi2.isf(0.05, 1) * (y1 + y2) * (2 * n - y1 - y2)
        ).sum()

    options = {"reps": 4000, "rng": 2}
    assert_simulation(t_test, er.ttest.PValue(), [5, 30], [0, 0.5], **options)
    assert_simulation(peeking, er.PValue(), er.Looks([10, 20, 30]), [0.5, 0.7], **options)
    thetas = [(0.3, 0.3), (0.5, 0.3)]
    assert_simulation(two_arms, er.twoarm.PValue(method="chi2"), [20, 50], thetas, **options)
    wrong = er.check_simulation(two_arms, er.twoarm.PValue(), [20, 50], thetas, **options)
    assert "a normal approximation: the pooled z-test" in wrong.suspects
    wrong = er.check_simulation(t_test, er.ttest.PValue(0.025), [5, 30], [0, 0.5], **options)
    assert wrong.suspects == ["one tail for two: the smaller tail is not doubled"]


def test_mistakes_in_schedules_and_in_t():
    def never_accepts(looks, theta, reps, rng):
        y = rng.binomial(10, theta, (len(looks), reps)).cumsum(axis=0)
        return rules.bayes_factor(y, np.array(looks.ns)[:, None], 3).any(axis=0).sum()

    def t_test(ddof, critical):
        def run(n, d, reps, rng):
            x = rng.normal(d, size=(n, reps))
            return (abs(x.mean(0)) * n**0.5 > critical(n) * x.std(0, ddof=ddof)).sum()

        return run

    def first_suspect(run, test, n, theta):
        return er.check_simulation(run, test, n, theta, reps=20_000, rng=1).suspects[0]

    looks, design = er.Looks(range(10, 101, 10)), (er.ttest.PValue(), [4, 10], [0, 1])
    assert "do not stop" in first_suspect(never_accepts, er.BayesFactor(3), looks, [0.5, 0.6])
    assert "divided by n" in first_suspect(t_test(0, lambda n: stats.t.isf(0.025, n - 1)), *design)
    assert "z's critical value" in first_suspect(t_test(1, lambda n: 1.959964), *design)


def test_a_boolean_rule_goes_on_until_it_rejects():
    def rule(y, n):
        return stats.beta.sf(0.2, 1 + y, 1 + n - y) > 0.95

    def run(looks, theta, reps, rng):
        y = rng.binomial(10, theta, (len(looks), reps)).cumsum(axis=0)
        return rule(y, np.array(looks.ns)[:, None]).any(axis=0).sum()

    looks, test = er.Looks([10, 20, 30, 40]), er.CustomTest(rule, null=0.2)
    check = er.check_simulation(run, test, looks, 0.2, reps=10_000, rng=1)
    assert (check.ok, check.exact[0]) == (True, pytest.approx(0.125890, abs=5e-7))


@pytest.mark.parametrize("result", [0.05, -1, 101, None, True, [1, 2]])
def test_run_must_give_a_count(result):
    with pytest.raises((ValueError, TypeError), match=r"run\(20, 0.5, 100, rng\) must give"):
        er.check_simulation(lambda *_: result, er.PValue(), 20, 0.5, reps=100)


def test_rounded_rates_pass_and_wrong_round_ones_do_not():
    table = {
        "method": "pvalue",
        "threshold": 0.05,
        "n": 20,
        "theta": [0.5, 0.7, 0.9],
        "reps": 10**8,
    }
    exact = er.rates(er.PValue(), 20, table["theta"]).reject
    for printed in (exact, exact.round(2), exact.round(5), [float(f"{p:.2g}") for p in exact]):
        assert_rates(table | {"rate": printed})
    assert_rates(table | {"theta": [0.6, 0.7, 0.8], "rate": [0.1, 0.4, 0.8]})
    for wrong in ([0.04, 0.4, 0.99], [0, 0, 1], [0.041, 0.415, 0.989]):
        assert not er.check_rates(table | {"rate": wrong}).ok


def test_progress_shows_only_on_a_terminal(monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    for terminal in (True, False):
        stream = io.StringIO()
        stream.isatty = lambda terminal=terminal: terminal
        monkeypatch.setattr("sys.stderr", stream)
        er.check_simulation(lambda *_: 4, er.PValue(), [20, 30], 0.5, reps=100)
        assert ("Simulating: 50%" in stream.getvalue()) == terminal
