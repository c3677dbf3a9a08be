"""`optimal_design`, against a search that tries all boundaries, and against its own lower bound."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
from scipy import special

import exactroc as er
from exactroc import optimal_design, simon
from exactroc.design import optimal_search
from tests.design.every_design import CASES, least_expected_n

ACCEPT, REJECT = er.Decision.ACCEPT, er.Decision.REJECT


def checked(looks, null, theta, alpha=0.05, power=0.8, at=None):
    """The result, once `rates` has confirmed what it claims."""
    found = optimal_design(looks, null, theta, alpha=alpha, power=power, minimize_at=at)
    design = found.design
    assert design.looks == (looks if isinstance(looks, er.Looks) else er.Looks(looks))
    result = er.rates(design, design.looks, [null, theta])
    assert result.reject[0] <= alpha
    assert result.reject[1] >= power
    assert not result.undecided.any()
    assert found.expected_n == er.rates(design, design.looks, null if at is None else at).expected_n
    assert found.lower_bound <= found.expected_n
    return found


def at_point(p):
    return lambda y, n: p**y * (1 - p) ** (n - y)


def under_beta(a, b):
    return lambda y, n: special.beta(a + y, b + n - y) / special.beta(a, b)


@pytest.mark.parametrize("seed", range(60 * CASES))
def test_it_finds_what_trying_all_boundaries_finds(seed):
    rng = np.random.default_rng(seed)
    ns = np.cumsum(rng.integers(1, 9, size=rng.integers(1, 5))).tolist()
    null = round(rng.uniform(0.03, 0.5), 3)
    theta = round(null + rng.uniform(0.3, 0.48), 3)
    alpha, power = float(rng.choice([0.021, 0.051, 0.21])), float(rng.choice([0.61, 0.81, 0.91]))
    stop_on = [None, {ACCEPT}, {REJECT}, None, set()][seed % 5]
    at, mirrored, sequence = [
        (None, None, at_point(null)),
        (theta, 1 - theta, at_point(theta)),
        (er.Beta(2, 3), er.Beta(3, 2), under_beta(2, 3)),
        (1.0, 0.0, at_point(1.0)),
    ][seed % 4]
    allowed = (stop_on is None or stop in stop_on for stop in (ACCEPT, REJECT))
    least = least_expected_n(ns, null, theta, alpha, power, sequence, *allowed)
    looks = er.Looks(ns, stop_on=stop_on)
    for problem in ((null, theta, alpha, power, at), (1 - null, 1 - theta, alpha, power, mirrored)):
        if least is None:
            with pytest.raises(ValueError, match="there is no design"):
                checked(looks, *problem)
        else:
            found = checked(looks, *problem)
            assert (found.expected_n, found.exhaustive) == (pytest.approx(least, rel=1e-7), True)


@pytest.mark.parametrize(
    ("looks", "null", "theta", "power"),
    [([18, 36, 54], 0.2, 0.4, 0.9), ([12, 24, 36], 0.1, 0.3, 0.85)],
)
def test_three_looks_get_the_true_optimum(looks, null, theta, power):
    least = least_expected_n(looks, null, theta, 0.05, power, at_point(null))
    assert checked(looks, null, theta, power=power).expected_n == pytest.approx(least)


def test_a_look_after_each_of_simons_54_patients_saves_a_quarter():
    found = checked(range(1, 55), 0.2, 0.4, power=0.9)
    assert found.lower_bound == pytest.approx(22.62, abs=0.005)
    assert found.expected_n < 22.7


@pytest.mark.parametrize(
    ("looks", "null", "least"), [(range(3, 31, 3), 0.1, 12.394), (range(2, 21, 2), 0.05, 7.169)]
)
def test_small_trials_reach_the_optimum_where_the_bound_is_loose(looks, null, least):
    assert checked(looks, null, 0.3).expected_n == pytest.approx(least, abs=0.0005)


def test_the_lower_bound_is_that_of_the_linear_program_over_designs_that_draw_lots():
    """Its variables are the paths that accept, reject and go on at each count."""
    from scipy.optimize import linprog

    points = [(n, y) for n in range(1, 21) for y in range(n + 1)]
    flow, cost = np.zeros((len(points), len(points), 3)), np.zeros((3, len(points), 3))
    for i, (n, y) in enumerate(points):
        flow[i, i] = 1
        for before, share in (((n - 1, y - 1), y / n), ((n - 1, y), 1 - y / n)):
            if before in points:
                flow[i, points.index(before), 2] = -share
        null, theta = (special.comb(n, y) * at_point(p)(y, n) for p in (0.3, 0.6))
        cost[0, i], cost[1, i, 1], cost[2, i, 0] = (
            [n * null, n * null, 1e4 * (n == 20)],
            null,
            theta,
        )
    cost, flow = cost.reshape(3, -1), flow.reshape(len(points), -1)
    least = linprog(cost[0], cost[1:], [0.05, 0.2], flow, [n == 1 for n, _ in points]).fun
    assert checked(range(1, 21), 0.3, 0.6).lower_bound == pytest.approx(least, rel=1e-5)


@pytest.mark.parametrize(
    ("looks", "null", "theta", "alpha", "at"),
    [
        (range(12, 241, 12), 0.5, 0.6, 0.05, None),
        (range(1, 48), 0.2, 0.4, 0.05, None),
        (range(10, 151, 10), 0.3, 0.17, 0.05, er.Beta(2, 6)),
        (er.Looks(range(5, 101, 5), stop_on={ACCEPT}), 0.3, 0.45, 0.05, er.Beta(1, 1)),
        (er.Looks(range(5, 101, 5), stop_on={REJECT}), 0.3, 0.45, 0.05, 0.45),
        (range(20, 401, 20), 0.2, 0.4, 1e-12, 0.3),
        (range(1000, 5001, 1000), 0.3, 0.32, 0.05, None),
        (range(1, 1001), 0.2, 0.4, 0.05, None),
        (range(1, 1001), 0.5, 0.55, 0.05, er.Beta(1, 1)),
    ],
)
def test_larger_trials_come_within_two_percent_of_the_bound(looks, null, theta, alpha, at):
    found = checked(looks, null, theta, alpha, 0.9, at)
    assert found.expected_n < 1.02 * found.lower_bound


def test_the_local_search_alone_comes_near_the_bound(monkeypatch):
    monkeypatch.setattr(optimal_search, "branch_and_bound", lambda *_: False)
    assert checked(range(1, 55), 0.2, 0.4, power=0.9).expected_n < 22.7


@pytest.mark.parametrize(
    ("null", "theta", "step", "at"), [(0.6, 0.7, 10, None), (0.8, 0.95, 1, 1.0)]
)
def test_looks_that_only_just_hold_simons_minimax_design_get_a_design(null, theta, step, at):
    minimax = simon(null, theta, power=0.9).minimax
    n1, n = minimax.looks
    found = checked(sorted({*range(step, n, step), n1, n}), null, theta, power=0.9, at=at)
    assert found.expected_n < er.rates(minimax, minimax.looks, at or null).expected_n


def test_an_error_rate_equal_to_its_limit_meets_it_and_a_hair_more_does_not():
    ns, null, theta, hair = [3, 6, 9], Fraction(1, 2), Fraction(9, 10), Fraction(1, 10**30)
    design = optimal_design(ns, null, theta, alpha=0.1).design
    size, power = er.rates(design, design.looks, [null, theta], exact=True).reject
    answers = []
    for alpha, wanted in (
        (size, power),
        (size - hair, power - Fraction(1, 100)),
        (size, power + hair),
    ):
        found = optimal_design(ns, null, theta, alpha=alpha, power=wanted)
        least = least_expected_n(ns, null, theta, alpha, wanted, at_point(null))
        assert found.expected_n == pytest.approx(least)
        answers.append(found.design == design)
    assert answers == [True, False, False]


def test_the_rates_of_a_fixed_test_as_limits_give_that_test_stopped_once_it_is_decided():
    """By Neyman and Pearson's lemma, little else on 80 patients is within 1e-12 of these rates."""
    test = er.PValue(0.05, alternative="greater")
    size, power = er.rates(test, 80, [0.5, 0.65], exact=True).reject
    ns, needed = range(4, 81, 4), er.partition(test, 80).upper_min
    lower, upper = [max(needed - 1 - (80 - n), -1) for n in ns], [needed] * len(ns)
    curtailed = er.Boundaries(ns, lower, upper)
    found = optimal_design(ns, 0.5, 0.65, alpha=size + 1e-12, power=power - 1e-12)
    assert found.expected_n == pytest.approx(er.rates(curtailed, curtailed.looks, 0.5).expected_n)


def test_one_look_gives_the_exact_binomial_test():
    found = checked([60], 0.2, 0.4)
    usual = er.partition(er.PValue(0.05, null=0.2, alternative="greater"), 60).upper_min
    assert (found.design.upper, found.expected_n, found.lower_bound) == ((usual,), 60, 60)


def test_the_bounds_themselves_honour_stop_on():
    futility, efficacy = (
        checked(er.Looks([15, 30, 45], stop_on={stop}), 0.2, 0.4, at=0.3).design
        for stop in (ACCEPT, REJECT)
    )
    assert futility.upper[:-1] == efficacy.lower[:-1] == (None, None)


def test_looks_after_every_study_has_ended_have_no_bounds():
    found = checked([30, 60, 90], 0.2, 0.6)
    assert (found.expected_n, found.design.lower[1], found.design.upper[1]) == (30, None, None)
    assert "largest n    30" in repr(found)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"looks": [10, 20]}, ValueError, "there is no design .* at least 23 patients"),
        ({"looks": [23]}, ValueError, "there is no design .* add a few patients"),
        ({"looks": 5}, TypeError, "looks must be the sample size at each look"),
        ({"looks": [30, 20]}, ValueError, "increasing"),
        ({"looks": range(1, 3000)}, ValueError, "at most 2,000 looks"),
        ({"minimize_at": [0.1, 0.3]}, TypeError, "minimize_at must be one value, or a prior"),
        ({"minimize_at": er.Normal(0, 1)}, ValueError, "minimize_at must be a prior on a prop"),
        ({"minimize_at": 1.5}, ValueError, "minimize_at must be a number from 0 to 1"),
    ],
)
def test_refusals_name_the_cause(arguments, error, message):
    with pytest.raises(error, match=message):
        optimal_design(**{"looks": [15, 30], "null": 0.1, "theta": 0.3} | arguments)


def test_it_prints_plots_and_pickles():
    with np.errstate(all="raise"):
        found = pickle.loads(pickle.dumps(optimal_design([18, 36, 54], 0.2, 0.4, power=0.9)))
    for text in (repr(found), found._repr_html_()):
        assert all(part in text for part in ("28.9458", "no boundaries do better", "alpha_spent"))
    figure = pytest.importorskip("matplotlib.figure").Figure()
    drawn = {tuple(line.get_ydata()) for line in found.plot(figure.subplots()).lines}
    assert {found.design.lower, found.design.upper} <= drawn
