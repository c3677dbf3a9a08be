"""Promise 2: the relative accuracy of rates."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

import exactroc as er
from tests.binomial import reference as ref
from tests.binomial.cases import CI_METHODS, cases, prior, random_test


def at_most(y, n):
    """A test that rejects exactly when Y ≤ y."""
    return er.Boundaries([n], [None], [None], reject_lower=[y])


@pytest.mark.parametrize(("kind", "seed"), cases(8))
def test_rates_are_the_reference_sums(kind, seed):
    test, rng = random_test(kind, seed), random.Random(seed)
    n = rng.choice([2, 3, 4, 7, 9, 12, 19])
    for theta in (0, 1, 0.37, 0.999999999, prior(rng)):
        result = er.rates(test, n, theta)
        for name, code in (("reject", 1), ("undecided", 0), ("accept", -1)):
            wanted = float(ref.rate(test, n, theta, code))
            assert getattr(result, name) == pytest.approx(wanted, rel=1e-12, abs=0)
        assert math.exp(result.log_reject) == pytest.approx(result.reject, rel=1e-12, abs=0)
    exact = er.rates(test, n, Fraction(2, 7), exact=True)
    terms = zip(ref.pmf(n, Fraction(2, 7)), ref.decisions(test, n), strict=True)
    assert exact.reject == sum(p for p, decision in terms if decision == 1)
    assert exact.reject + exact.accept + exact.undecided == 1


@pytest.mark.parametrize(("n", "tolerance"), [(2000, 1e-10), (10**6, 1e-10), (10**9, 1e-9)])
def test_tails_keep_their_promised_digits(n, tolerance):
    rng = random.Random(n)
    for _ in range(40):
        theta = Fraction(f"{10 ** rng.uniform(-math.log10(n) - 1, -0.3):.3g}")
        theta = rng.choice([theta, 1 - theta])
        spread = math.sqrt(n * theta * (1 - theta)) + 1
        y = int(
            np.clip(
                n * float(theta) - rng.choice([2, 36]) * rng.uniform(-0.5, 1) * spread, 0, n - 1
            )
        )
        wanted = ref.log_tail(y, n, theta, -1)
        result = er.rates(at_most(y, n), n, float(theta))
        assert result.log_reject == pytest.approx(float(wanted), abs=tolerance, rel=1e-13)
        if wanted > -690:
            assert result.reject == pytest.approx(float(ref.mp.exp(wanted)), rel=tolerance, abs=0)


def test_hard_values():
    assert er.rates(at_most(3 * 10**7, 10**8), 10**8, 0.3).reject == pytest.approx(
        0.50004933192745, rel=1e-11
    )
    wanted = float(sum(ref.pmf(2000, 0.3)[:39]))
    assert f"{wanted:.1e}" == "6.3e-244"
    assert er.rates(at_most(38, 2000), 2000, 0.3).reject == pytest.approx(wanted, rel=1e-11, abs=0)
    test = er.BayesFactor(3, null=0.7, prior=er.Beta(5, 1))
    assert er.rates(test, 6, 0.95).reject == pytest.approx(0.7351, abs=5e-5)


def test_log_reject_goes_on_below_underflow():
    result = er.rates(at_most(1000, 10**6), 10**6, 0.3)
    assert result.reject == 0
    assert result.log_reject == pytest.approx(float(ref.log_tail(1000, 10**6, 0.3, -1)), rel=1e-13)


@pytest.mark.parametrize("width", [1, 17, 3000, 40_000])
def test_a_thin_slice_at_huge_n_keeps_its_digits(width):
    n, first = 10**9, 300_004_000
    design = er.Boundaries([n], [first - 1], [first + width])
    tails = (ref.mp.exp(ref.log_tail(y, n, 0.3, 1)) for y in (first, first + width))
    wanted = float(next(tails) - next(tails))
    assert er.rates(design, n, 0.3).undecided == pytest.approx(wanted, rel=1e-9, abs=0)


def test_equivalence_by_clopper_pearson():
    test = er.CIRope((0.2, 0.4), level=0.9, method="clopper-pearson")
    assert list(er.partition(test, 500).accept) == list(range(116, 182))
    assert er.rates(test, 500, 0.3).accept == pytest.approx(0.9984743628803, abs=1e-13)


@pytest.mark.parametrize(("kind", "seed"), cases(5))
def test_a_run_of_n_under_a_design_prior_equals_the_plain_sums(kind, seed):
    test, theta = random_test(kind, seed), prior(random.Random(seed))
    curve = er.rates(test, range(1, 1501), theta)
    marginals = er.BayesFactor(prior=theta).marginals
    for n in (1, 2, 333, 1024, 1500):
        decisions, chance = er.partition(test, n).decisions, marginals(np.arange(n + 1), n).m1
        for name, code in (("reject", 1), ("undecided", 0), ("accept", -1)):
            wanted = chance[decisions == code].sum()
            assert getattr(curve, name)[n - 1] == pytest.approx(wanted, rel=1e-10, abs=1e-300)


def test_design_priors_at_huge_n():
    n, y = 10**9, 123_456_789
    # Under Beta(a, 1), P(Y ≤ y) = B(y + 1 + a, n − y) / B(y + 1, n − y).
    for a in (1, 0.01, 7.5, 300):
        wanted = ref.mp.beta(y + 1 + ref.real(a), n - y) / ref.mp.beta(y + 1, n - y)
        result = er.rates(at_most(y, n), n, er.Beta(a, 1))
        assert result.reject == pytest.approx(float(wanted), rel=1e-9, abs=0)
    # Well inside a uniform prior's support, each y has probability 1/((n + 1)·width).
    wanted = (Fraction(y + 1, n + 1) - Fraction(1, 10)) / Fraction(3, 10)
    result = er.rates(at_most(y, n), n, er.Beta(1, 1).truncate(0.1, 0.4))
    assert result.reject == pytest.approx(float(wanted), rel=1e-9)


def test_exact_rates_under_a_design_prior():
    test = er.BayesFactor(10)
    assert er.rates(test, 100, er.Beta(1, 1), exact=True).reject == Fraction(72, 101)
    theta = er.Mixture([er.Beta(0.5, 2), er.Point(0.3), er.Beta(2, 3).exclude(0.2, 0.7)])
    assert ref.sign(er.rates(test, 12, theta, exact=True).reject, ref.rate(test, 12, theta)) == 0
    with pytest.raises(ValueError, match="irrational"):
        er.rates(test, 12, er.Beta(0.5, 2).truncate(0, 0.3), exact=True)


@pytest.mark.parametrize(("kind", "seed"), cases(8))
def test_size_is_the_largest_rate_over_the_null(kind, seed):
    test = random_test(kind, seed)
    over_the_null = er.rates(test, 37, np.linspace(*map(float, test.null_range), 201)).reject
    assert er.size(test, 37) == pytest.approx(over_the_null.max(), rel=1e-12)


@pytest.mark.parametrize("method", [*CI_METHODS, "hdi"])
def test_coverage_is_the_chance_of_the_intervals_that_hold_theta(method):
    rope, n = (0.4, 0.6), 14
    test = er.HDIRope(rope) if method == "hdi" else er.CIRope(rope, method=method)
    limits = [ref.interval(test, y, n, 0.95) for y in range(n + 1)]
    thetas = [0, 0.003, 0.2, 0.5, 0.77, 1]
    wanted = [
        float(
            sum(p for p, (a, b) in zip(ref.pmf(n, t), limits, strict=True) if a <= ref.real(t) <= b)
        )
        for t in thetas
    ]
    np.testing.assert_allclose(er.coverage(test, n, thetas), wanted, rtol=1e-12)
    np.testing.assert_allclose([er.coverage(test, n, t) for t in thetas], wanted, rtol=1e-12)


def test_coverage_counts_a_limit_that_equals_theta():
    test = er.CIRope((0.4, 0.6), level=0.98, method="clopper-pearson")
    assert er.coverage(test, 2, [0.1, 0.09999999999999999]) == pytest.approx([1, 0.99])


def test_an_hdi_covers_at_its_level_on_average_over_its_prior():
    test = er.HDIRope((0.4, 0.6), level=0.9, prior=er.Beta(2, 5))
    assert er.coverage(test, [5, 60], er.Beta(2, 5)) == pytest.approx([0.9, 0.9], rel=1e-11)
