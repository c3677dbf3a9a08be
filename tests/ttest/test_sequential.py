"""t-tests under optional stopping."""

import math
import random
from itertools import pairwise

import numpy as np
import pytest
from scipy import special, stats

import exactroc as er
from exactroc import Decision, ttest
from exactroc.ttest.engine.sequential import regions as engine
from exactroc.ttest.engine.sequential.panels import Resolution
from tests.ttest import reference as ref
from tests.ttest.cases import assert_simulation_agrees, cases, random_case

FIVE = er.Looks(range(20, 101, 20))


@pytest.mark.parametrize(
    ("groups", "reject", "accept", "expected_n"),
    [
        (1, [0.0418211383, 0.9965792600], [0.6807195162, 0.0000203038], [156.07536325, 55.3470116]),
        (2, [0.0410466660, 0.8921227848], [0, 0], [193.88788320, 96.91787243]),
    ],
)
def test_a_look_at_every_n(groups, reject, accept, expected_n):
    """The figures come from a separate program, which works in angles on fixed panels."""
    result = er.rates(ttest.BayesFactor(10, groups=groups), er.Looks(range(10, 201)), [0, 0.4])
    assert result.reject == pytest.approx(reject, abs=1e-10)
    assert result.accept == pytest.approx(accept, abs=1e-10)
    assert result.expected_n == pytest.approx(expected_n, abs=2e-8)
    assert result.error_estimate < 1e-9


@pytest.mark.parametrize(
    ("test", "first", "second"),
    [
        (ttest.PValue(alternative="greater"), (6,), (14,)),
        (ttest.PValue(0.2, alternative="greater"), (4,), (5,)),
        (ttest.BayesFactor(3), (25,), (40,)),
        (ttest.BayesFactor(3, alternative="greater"), (15,), (40,)),
        (ttest.BayesFactor(3, alternative="greater", groups=2, ratio=1.5), (9, 14), (20, 30)),
        (ttest.BayesFactor((6, 3), groups=2, ratio=0.3), (11, 4), (31, 10)),
        (ttest.BayesFactor(5, null=(-math.inf, 0), groups=2, ratio=3), (5, 15), (12, 36)),
    ],
)
def test_two_looks_against_quadrature_over_means_and_squares(test, first, second):
    looks = er.Looks([first[0], second[0]])
    regions = er.partition(test, looks)
    going_on = np.clip(regions.at(first[0]).undecided.intervals, -30, 30)
    edge, sizes = regions.at(second[0]).upper_min, (ref.sizes(*first), ref.sizes(*second))
    for d in (0, 0.5):
        wanted = er.rates(test, first[0], d).reject_upper
        for low, high in going_on:
            cuts = np.unique(np.clip([-30, -6, 0, 30], low, high))
            wanted += sum(ref.two_looks(part, edge, *sizes, d) for part in pairwise(cuts))
        assert er.rates(test, looks, d).reject_upper == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize("alternative", ["two-sided", "greater"])
def test_known_variance_against_recursive_integration(alternative):
    test = ttest.PValue(0.02, alternative=alternative, known_variance=True)
    ns, d, (nodes, weights) = [3, 10, 12, 30, 50], 0.3, special.roots_legendre(300)
    critical = stats.norm.isf(0.01 if alternative == "two-sided" else 0.02)
    sums, mass, previous, wanted = np.zeros(1), np.ones(1), 0, []
    for n in ns:
        step = stats.norm(sums[:, None] + d * (n - previous), math.sqrt(n - previous))
        low, high = np.array([-critical if alternative == "two-sided" else -8, critical]) * n**0.5
        wanted.append(mass @ (step.sf(high) + step.cdf(low))[:, 0])
        sums, previous = low + (high - low) * (1 + nodes) / 2, n
        mass = mass @ step.pdf(sums) * weights * (high - low) / 2
    assert er.rates(test, er.Looks(ns), d).reject_by_look == pytest.approx(wanted, abs=1e-10)


def test_pococks_constant():
    """Five looks at 5% need |z| > 2.413 (Pocock, 1977)."""
    test = er.calibrate(ttest.PValue(known_variance=True), FIVE, fpr=0.05)
    assert round(stats.norm.isf(test.alpha / 2), 3) == 2.413


@pytest.mark.parametrize(("kind", "seed"), cases(5))
def test_any_design_against_raw_data(kind, seed):
    test, n, theta = random_case(kind, seed)
    rng = random.Random(seed)
    ns = n + np.cumsum([0, *rng.choices([1, 1, 2, 7, 20], k=5)])
    looks = er.Looks(ns, stop_on=rng.choice([None, None, {Decision.REJECT}]))
    result = er.rates(test, looks, theta)
    assert result.error_estimate <= 1e-9
    assert result.reject + result.accept + result.undecided == pytest.approx(1, abs=1e-9)
    assert result.reject_by_look[0] == pytest.approx(er.rates(test, n, theta).reject, abs=1e-11)
    run = er.simulate(test, looks, theta, reps=10_000, rng=seed)
    assert_simulation_agrees(result, run)
    assert abs(run.mean_n - result.expected_n) < 4.5 * np.ptp(ns) / 2 / math.sqrt(run.reps)


@pytest.mark.parametrize("ratio", [0.25, 1.5])
def test_one_sided_unequal_groups_at_every_n_against_raw_data(ratio):
    test = ttest.BayesFactor(6, alternative="greater", groups=2, ratio=ratio)
    looks = er.Looks(range(3, 31))
    run = er.simulate(test, looks, 0.4, reps=200_000, rng=1)
    assert_simulation_agrees(er.rates(test, looks, 0.4), run)


@pytest.mark.parametrize(("kind", "seed"), cases(1))
def test_one_look_or_no_stopping_is_the_fixed_design(kind, seed):
    test, n, theta = random_case(kind, seed)
    fixed = er.rates(test, n + 9, theta)
    for looks in (er.Looks([n + 9]), er.Looks([n, n + 1, n + 9], stop_on=set())):
        result = er.rates(test, looks, theta)
        assert (result.reject, result.accept) == pytest.approx(
            (fixed.reject, fixed.accept), abs=1e-10
        )


def test_a_design_prior_averages_the_rates():
    nodes, weights = special.roots_hermitenorm(60)
    test = ttest.BayesFactor(5, alternative="greater")
    wanted = weights @ er.rates(test, FIVE, 0.2 + 0.1 * nodes).accept_by_look / weights.sum()
    found = er.rates(test, FIVE, er.Normal(0.2, 0.1)).accept_by_look
    assert found == pytest.approx(wanted, abs=1e-10)


@pytest.mark.parametrize(
    "ns", [range(2, 12), [2, 10**9], [10**9 - 2, 10**9 - 1, 10**9], [5, 6, 10**5, 10**5 + 1]]
)
def test_extreme_schedules(ns):
    result = er.rates(ttest.PValue(), er.Looks(ns), [0, 1e-4, -2, 1e6])
    np.testing.assert_allclose(result.reject + result.accept, 1, atol=1e-9)
    assert 0.05 < result.reject[0] < 0.05 * len(ns)


def test_looks_far_apart_are_nearly_independent():
    assert er.size(ttest.PValue(), er.Looks([2, 10**9])) == pytest.approx(1 - 0.95**2, abs=1e-8)


def test_the_error_does_not_build_up_over_many_looks():
    result = er.rates(ttest.PValue(), er.Looks(range(5000, 5500)), 0)
    assert abs(result.reject + result.accept - 1) < result.error_estimate < 1e-10


def test_a_coarse_pass_is_refined_or_refused(monkeypatch):
    test, coarse = ttest.BayesFactor(3), Resolution(5, 4, 1e-2)
    wanted = er.rates(test, FIVE, 0.3).reject
    monkeypatch.setattr(engine, "RESOLUTIONS", (coarse, *engine.RESOLUTIONS))
    assert er.rates(test, FIVE, 0.3).reject == wanted
    monkeypatch.setattr(engine, "RESOLUTIONS", (coarse,))
    with pytest.raises(ValueError, match="cannot be found to 1e-09"):
        er.rates(test, FIVE, 0.3)


def test_boundaries_are_those_of_the_fixed_designs():
    regions = er.partition(ttest.PValue(), FIVE)
    assert regions.table["upper_min"] == pytest.approx(stats.t.isf(0.025, np.array(FIVE.ns) - 1))
    assert 0 in regions.at(80).undecided
    assert 0 in regions.at(100).accept


def test_size_over_an_interval_null():
    test = ttest.BayesFactor(5, null=(-0.1, 0.2))
    wanted = er.rates(test, FIVE, np.linspace(-0.1, 0.2, 301)).reject.max()
    assert er.size(test, FIVE) == pytest.approx(wanted, abs=1e-8)
    with pytest.raises(ValueError, match="cannot be certified"):
        er.size(ttest.CIRope((-900, 900), known_variance=True), FIVE)


def test_calibrate_holds_the_accept_boundary():
    test = er.calibrate(ttest.BayesFactor(6, alternative="greater", groups=2), FIVE, fpr=0.05)
    assert float(test.accept_below) == pytest.approx(1 / 6)
    assert 0.05 - 1e-6 < er.size(test, FIVE) <= 0.05


def test_roc_points_are_the_rates_at_their_thresholds():
    test, looks = ttest.BayesFactor(3), er.Looks([15, 30])
    curve = er.roc(test, looks, 0.4)
    assert min(np.diff(curve.fpr).min(), np.diff(curve.tpr).min()) >= 0
    assert curve.resolution < 0.05
    point = np.searchsorted(curve.fpr, 0.05)
    retuned = test.with_acceptance_held().retuned(curve.thresholds[point])
    found = er.rates(retuned, looks, [0, 0.4]).reject
    assert found == pytest.approx([curve.fpr[point], curve.tpr[point]], abs=1e-9)


@pytest.mark.parametrize(
    ("looks", "ending_at"),
    [
        (er.Looks(range(10, 500)), lambda n: range(10, n + 1)),
        (3, lambda n: [math.ceil(n * k / 3) for k in (1, 2, 3)]),
    ],
)
def test_sample_size(looks, ending_at):
    test = ttest.BayesFactor(10)
    n = er.sample_size(test, 0.6, looks=looks).n
    before, at = (er.rates(test, er.Looks(ending_at(last)), 0.6).reject for last in (n - 1, n))
    assert before < 0.8 <= at


def test_sweep_and_quantiles():
    tests = [ttest.PValue(), ttest.BayesFactor(3, groups=2)]
    table = er.sweep(tests, FIVE, 0.4)
    results = [er.rates(test, FIVE, 0.4) for test in tests]
    assert table["expected_n"] == pytest.approx([result.expected_n for result in results])
    assert table["fpr"] == pytest.approx([er.size(test, FIVE) for test in tests])
    assert results[0].n_quantile([0.1, 0.5, 1]).tolist() == [20, 40, 100]
