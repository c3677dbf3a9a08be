"""Counts under optional stopping."""

import math
import random
from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import stats

import exactroc as er
from exactroc import Decision
from tests.binomial import reference as ref
from tests.binomial.cases import cases, random_test


def over_all_paths(test, looks, stop_on):
    """How many of the 2^n sequences end with each (look, decision, final count)."""
    ends = Counter()
    for flips in product((0, 1), repeat=looks[-1]):
        for look, n in enumerate(looks):
            decision = ref.decisions(test, n)[sum(flips[:n])]
            if decision in stop_on or n == looks[-1]:
                ends[look, decision, sum(flips)] += 1
                break
    return ends


@pytest.mark.parametrize(("kind", "seed"), cases(6))
def test_small_designs_equal_the_sum_over_all_paths(kind, seed):
    test, rng = random_test(kind, seed), random.Random(seed)
    ns = [*sorted(rng.sample([1, 2, 3, 4, 7], 3)), 9]
    stop_on = rng.choice([None, set(), {Decision.REJECT}])
    ends = over_all_paths(
        test, ns, ({1} if kind == "pvalue" else {1, -1}) if stop_on is None else stop_on
    )
    for theta in (0.3, 1, er.Beta(2, 0.5)):
        wanted = {code: np.zeros(4) for code in (1, 0, -1)}
        for (look, code, y), paths in ends.items():
            wanted[code][look] += float(paths * ref.marginal(theta, y, 9) / math.comb(9, y))
        for exact in (False, True):
            result = er.rates(test, er.Looks(ns, stop_on=stop_on), theta, exact=exact)
            np.testing.assert_allclose(result.reject_by_look.astype(float), wanted[1], rtol=1e-12)
            np.testing.assert_allclose(result.accept_by_look.astype(float), wanted[-1], rtol=1e-12)
            assert float(result.undecided) == pytest.approx(wanted[0].sum(), rel=1e-12)
            assert float(result.expected_n) == pytest.approx(sum(wanted.values()) @ ns, rel=1e-12)
        assert result.reject + result.accept + result.undecided == 1


def test_one_look_is_the_fixed_design():
    test = er.BayesFactor()
    one, fixed = er.rates(test, er.Looks([40]), 0.6), er.rates(test, 40, 0.6)
    assert (one.reject, one.expected_n, one.n_quantile(0.5)) == (fixed.reject, 40, 40)
    assert fixed.reject_by_look.tolist() == [fixed.reject]


def test_a_look_at_every_n_to_a_thousand():
    looks = er.Looks(range(10, 1001))
    assert er.rates(er.PValue(), looks, 0.5).reject == pytest.approx(0.393263613903, abs=1e-12)
    result = er.rates(er.BayesFactor(10), looks, 0.5)
    assert (result.reject, result.accept) == pytest.approx(
        (0.062314238121, 0.919678556747), abs=1e-12
    )
    assert result.expected_n == pytest.approx(245.0227365372, abs=1e-9)
    directional = er.rates(er.BayesFactor(10, null=(0, 0.5)), looks, 0.5)
    assert directional.reject == pytest.approx(0.443414487259, abs=1e-12)


@pytest.mark.parametrize(
    "test",
    [er.PValue(null=0.02, alternative="less"), er.BayesFactor(10), er.PValue(1e-200)],
    ids=repr,
)
@pytest.mark.parametrize("theta", [0.03, 0.5, 0.53])
def test_long_gaps_equal_a_plain_convolution(test, theta):
    ns, alive, wanted = [700, 1500, 1650, 4000], np.ones(1), []
    for n in ns:
        gap = n - len(alive) + 1
        alive = np.convolve(alive, stats.binom.pmf(np.arange(gap + 1), gap, theta))
        decisions = test.decide(np.arange(n + 1), n)
        wanted.append(alive[decisions == 1].sum())
        alive[np.isin(decisions, list(test.may_stop_on))] = 0
    got = er.rates(test, er.Looks(ns), theta).reject_by_look
    np.testing.assert_allclose(got, wanted, rtol=1e-10, atol=1e-280)


def test_millions_of_trials_in_a_few_looks_lose_no_probability():
    result = er.rates(er.BayesFactor(10), er.Looks([500_000, 10**6]), [0.5, 0.502])
    assert result.reject + result.accept + result.undecided == pytest.approx(1, abs=1e-11)


def test_simons_design():
    simon = er.Boundaries([10, 29], [1, 5], [None, 6], null=0.1)
    first, second = ref.pmf(10, 0.1), ref.pmf(19, 0.1)
    wanted = sum(first[y] * sum(second[max(6 - y, 0) :]) for y in range(2, 11))
    assert er.rates(simon, simon.looks, 0.1, exact=True).reject == wanted
    assert er.size(simon, simon.looks) == pytest.approx(float(wanted), rel=1e-13)
    assert er.rates(simon, simon.looks, 0.1).n_quantile([0.7, 0.75]).tolist() == [10, 29]
    regions = er.partition(simon, simon.looks)
    assert (regions.at(10).upper_min, regions.at(29).upper_min) == (None, 6)
    assert regions.table["accept_max"].tolist() == [1, 5]
    with pytest.raises(ValueError, match="the design's own"):
        er.rates(simon, 20, 0.1)


def test_size_over_a_rope_is_the_maximum_on_a_fine_grid():
    for rope in ((0.4, 0.6), (0, 0.3)):
        test, looks = er.CIRope(rope, level=0.8), er.Looks(range(5, 200, 5))
        on_grid = er.rates(test, looks, np.linspace(*rope, 501)).reject.max()
        assert er.size(test, looks) == pytest.approx(on_grid, rel=1e-10)


def test_size_finds_a_maximum_inside_the_null():
    # Low θ accepts early and high θ never rejects, so the rate peaks between them.
    class Humped(er.Boundaries):
        null_range = (0.05, 0.95)

    design = Humped(er.Looks([10, 20]), [3, None], [None, None], reject_lower=[None, 11])
    on_grid = er.rates(design, design.looks, np.linspace(0.05, 0.95, 20_001)).reject
    assert 0 < on_grid.argmax() < 20_000
    assert on_grid.max() * (1 - 1e-10) <= er.size(design, design.looks) <= on_grid.max() + 1e-8


@pytest.mark.parametrize("shape", ["obrien-fleming", "pocock"])
@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_alpha_spending_uses_all_that_it_may(shape, alternative):
    ns, test = [20, 45, 70, 100], er.PValue(0.05, null=0.3, alternative=alternative)
    design = er.alpha_spending(test, ns, shape=shape)
    alpha, t = 0.025 if alternative == "two-sided" else 0.05, np.array(ns) / 100
    budget = {
        "pocock": alpha * np.log(1 + (np.e - 1) * t),
        "obrien-fleming": 2 * stats.norm.sf(stats.norm.isf(alpha / 2) / np.sqrt(t)),
    }[shape]

    def spent(upper, lower, look):
        """Each tail's chance of having rejected by this look."""
        cut = er.Boundaries(ns[:look], [None] * look, upper[:look], reject_lower=lower[:look])
        result = er.rates(cut, cut.looks, 0.3)
        return result.reject_upper, result.reject_lower

    bounds = [list(design.upper), list(design.reject_lower or [None] * 4)]
    for tail in {"two-sided": (0, 1), "greater": (0,), "less": (1,)}[alternative]:
        for look, n in enumerate(ns):
            assert spent(*bounds, look + 1)[tail] <= budget[look]
            wider = [list(side) for side in bounds]
            edge = bounds[tail][look]
            wider[tail][look] = (n, 0)[tail] if edge is None else edge + (-1, 1)[tail]
            assert spent(*wider, look + 1)[tail] > budget[look]
    assert er.rates(design, design.looks, 0.4).undecided == 0


def test_alpha_spending_at_one_look_is_the_fixed_test_ties_included():
    design = er.alpha_spending(er.PValue(Fraction(2, 100), null=0.1), [2])
    assert design.upper == (2,)


def test_a_schedule_too_large_is_refused():
    with pytest.raises(ValueError, match="lattice points"):
        er.rates(er.PValue(alternative="less"), er.Looks(range(50, 10**6, 50)), 0.5)
