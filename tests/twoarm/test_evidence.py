"""One data set: p-values, Bayes factors and intervals, against their definitions."""

import math
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats

import exactroc as er
from exactroc import Beta, Decision
from exactroc.twoarm import BayesFactor, CIRope, HDIRope, PValue
from tests.twoarm import reference
from tests.twoarm.cases import ALTERNATIVES, BAYES_FACTORS, METHODS, TESTS


@pytest.mark.parametrize(("n1", "n2"), [(7, 7), (8, 12), (9, 2), (1, 1)])
@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("method", METHODS)
def test_p_values_follow_their_definitions(method, alternative, n1, n2):
    test = PValue(method=method, alternative=alternative, ratio=Fraction(n2, n1))
    expected = reference.pvalues(method, alternative, n1, n2)
    assert_allclose(test.pvalue(list(expected), n1), list(map(float, expected.values())), 1e-11)


@pytest.mark.parametrize("method", METHODS)
def test_mirrored_tables_get_the_same_float(method):
    p = PValue(method=method, ratio=1.5).pvalue(reference.every_table(8, 12), 8)
    assert_array_equal(p, p[::-1, ::-1])
    p = PValue(method=method).pvalue(reference.every_table(15, 15), 15)
    assert_array_equal(p, p.T)


def test_far_apart_unconditional_p_values_are_the_same_together_as_alone():
    test, tables = PValue(method="barnard"), [(500, 100), (310, 290), (320, 280), (0, 600)]
    assert_allclose(test.pvalue(tables, 600), [test.pvalue(y, 600) for y in tables], rtol=1e-11)


def test_a_one_sided_z_of_zero_ties_with_a_half():
    test = PValue(0.5, method="chi2", alternative="greater", ratio=1.5)
    assert test.rejects([(4, 6), (4, 7)], 10).tolist() == [True, False]


def test_barnard_on_two_mirrored_tables():
    test = PValue(method="barnard", ratio=1.5)
    assert test.pvalue((6, 4), 8) == test.pvalue((2, 8), 8) == pytest.approx(0.0851, abs=5e-5)


@pytest.mark.parametrize("test", BAYES_FACTORS, ids=repr)
def test_bayes_factors_equal_rational_arithmetic(test):
    arms = reference.arms_of(test, 9)
    every = reference.tables(*arms)
    expected = [float(reference.bf10(test, *y, *arms)) for y in every]
    assert_allclose(test.bf10(every, 9), expected, rtol=1e-12)


def test_log_bayes_factor_keeps_its_digits_at_ten_million_an_arm():
    mp, n = reference.mp, 10**7

    def log_beta(successes, trials):
        return mp.log(mp.beta(successes + 2, trials - successes + 98) / mp.beta(2, 98))

    for y1, y2 in [(201_500, 200_000), (5_000_000, 5_000_001), (0, 17), (n, 0)]:
        expected = float(log_beta(y1, n) + log_beta(y2, n) - log_beta(y1 + y2, 2 * n))
        found = BayesFactor(prior=Beta(2, 98)).log_bf10((y1, y2), n)
        assert found == pytest.approx(expected, rel=1e-13, abs=1e-10)


@pytest.mark.parametrize(("y", "n"), [((3, 1), 5), ((0, 2), 40), ((2130, 2000), 100_000)])
def test_chance_to_beat_under_jeffreys_priors(y, n):
    first, second = (stats.beta(count + 0.5, n - count + 0.5) for count in y)
    ends = second.ppf([1e-17, 1 - 1e-15])
    expected = integrate.tanhsinh(lambda x: first.sf(x) * second.pdf(x), *ends, rtol=1e-13).integral
    test = BayesFactor(prior=Beta(0.5, 0.5), null=(-1, 0))
    assert test.chance_to_beat(y, n) == pytest.approx(expected, rel=1e-10)
    assert test.bf10(y, n) == pytest.approx(expected / (1 - expected), rel=1e-9)


def test_tables_that_lean_neither_way_give_round_numbers():
    test = BayesFactor(1, null=(-1, 0), prior=Beta(2, 98))
    assert (test.chance_to_beat((2000, 2000), 10**5), test.bf10((2000, 2000), 10**5)) == (0.5, 1)
    assert test.decide((2000, 2000), 10**5) == Decision.UNDECIDED
    assert PValue(method="midp").pvalue((205, 205), 400) == 1


@pytest.mark.parametrize("level", [0.95, 0.01, 0.999999999])
def test_newcombe_limits(level):
    every = reference.tables(10, 15)
    expected = np.array([reference.newcombe(*y, 10, 15, level) for y in every], dtype=float)
    found = CIRope((-0.1, 0.1), level=level, ratio=1.5).interval(every, 10)
    assert_allclose(np.transpose(found), expected, atol=1e-13)


@pytest.mark.parametrize(
    ("y", "n", "prior", "level"),
    [
        ((7, 2), 10, Beta(1, 1), 0.95),
        ((0, 3), 6, Beta(0.5, 0.5), 0.8),
        ((0, 0), 12, Beta(1, 1), 0.9),
        ((2130, 2000), 100_000, Beta(2, 98), 0.99),
    ],
)
def test_hdi_has_equally_dense_limits_and_the_right_mass(y, n, prior, level):
    first, second = (stats.beta(count + prior.a, n - count + prior.b) for count in y)

    def mean_over_arm_2(function, shift):
        kinks = np.unique(np.r_[0, second.cdf([-shift, 1 - shift]), 1])
        parts = integrate.tanhsinh(
            lambda u: function(second.ppf(u) + shift), kinks[:-1], kinks[1:], rtol=1e-12
        )
        return parts.integral.sum()

    low, high = HDIRope((-0.1, 0.1), level=level, prior=prior).interval(y, n)
    mass = mean_over_arm_2(first.cdf, high) - mean_over_arm_2(first.cdf, low)
    assert mass == pytest.approx(level, abs=1e-10)
    # A singular density keeps this check to seven digits.
    assert mean_over_arm_2(first.pdf, low) == pytest.approx(mean_over_arm_2(first.pdf, high), 1e-7)


def test_an_hdi_of_a_density_with_a_pole_at_one_end():
    test = HDIRope((-0.1, 0.1), level=1 - 1e-12, prior=(Beta(0.5, 0.5), Beta(1000, 0.3)))
    low, high = test.interval((0, 12), 12)
    assert low == -1
    # Arm 2 is all but 1, so the upper limit is arm 1's quantile, less 1.
    assert high == pytest.approx(stats.beta.isf(1e-12, 0.5, 12.5) - 1, abs=0.005)


def test_an_hdi_at_a_tiny_level_closes_on_the_mode():
    low, high = HDIRope((-0.1, 0.1), level=1e-9).interval((1, 0), 1)
    assert low <= high
    # Beta(2, 1) − Beta(1, 2) + 1 has the density 2(6s − s³ − 4)/3 above 1.
    assert_allclose([low, high], math.sqrt(2) - 1, atol=1e-6)


@pytest.mark.parametrize("test", TESTS, ids=repr)
def test_decisions_and_partitions_match_the_reference(test):
    expected = reference.decisions(test, 10)
    assert len(np.unique(expected)) > 1
    assert_array_equal(
        test.decide(reference.every_table(*reference.arms_of(test, 10)), 10), expected
    )
    assert_array_equal(er.partition(test, 10).decisions, expected)


HAIR = Fraction(1, 10**30)


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("method", ["fisher", "midp", "chi2"])
def test_a_p_value_on_the_threshold_rejects(method, alternative):
    for y, p in list(reference.pvalues(method, alternative, 6, 9).items())[3::7]:
        if p == 1:
            continue
        # An irrational p has no tie, so the threshold goes a hair above it.
        alpha = p if isinstance(p, Fraction) else Fraction(str(p)) + HAIR / 2
        test = PValue(alpha, method=method, alternative=alternative, ratio=1.5)
        assert test.rejects(y, 6)
        assert y in er.partition(test, 6).reject
        assert not test.retuned(alpha - HAIR).rejects(y, 6)


@pytest.mark.parametrize("method", ["barnard", "boschloo"])
def test_an_unconditional_p_value_on_the_threshold_rejects(method):
    # The size of {(3, 0), (0, 3)} is the maximum of 2θ³(1 − θ)³.
    assert PValue(0.03125, method=method).rejects((3, 0), 3)
    assert not PValue(Fraction(1, 32) - HAIR, method=method).rejects((3, 0), 3)
    # With unequal arms the maximum of θ²(1 − θ)³ lies at 2/5, on no grid.
    test = PValue(0.03456, method=method, alternative="greater", ratio=1.5)
    assert test.rejects((2, 0), 2)
    assert not test.retuned(Fraction("0.03456") - HAIR).rejects((2, 0), 2)


@pytest.mark.parametrize("test", BAYES_FACTORS, ids=repr)
def test_a_bayes_factor_on_the_threshold_is_undecided(test):
    arms = reference.arms_of(test, 9)
    for y in reference.tables(*arms)[5::23]:
        factor = reference.bf10(test, *y, *arms)
        verdicts = [
            test.replace(threshold=factor * scale, accept_below=factor * scale).decide(y, 9)
            for scale in (1 - HAIR, 1, 1 + HAIR)
        ]
        assert verdicts == [Decision.REJECT, Decision.UNDECIDED, Decision.ACCEPT]


def test_a_rope_edge_a_hair_from_newcombes_limit():
    low, high = (Fraction(str(limit)) for limit in reference.newcombe(9, 2, 10, 10, 0.95))
    assert CIRope((-1, low - HAIR)).decide((9, 2), 10) == Decision.REJECT
    assert CIRope((-1, low + HAIR)).decide((9, 2), 10) == Decision.UNDECIDED
    assert CIRope((low - HAIR, high + HAIR)).decide((9, 2), 10) == Decision.ACCEPT
    assert CIRope((low - HAIR, high - HAIR)).decide((9, 2), 10) == Decision.UNDECIDED


def test_an_hdi_that_ends_on_the_rope_is_inside_it():
    # Beta(1, 2) − Beta(1, 2) has the density 4/3 − 2|δ| + 2|δ|³/3.
    level = 2 * (Fraction(4, 3) / 2 - Fraction(1, 4) + Fraction(1, 6) / 16)
    assert HDIRope((-0.5, 0.5), level=level).decide((0, 0), 1) == Decision.ACCEPT
    assert HDIRope((-0.5, 0.5), level=level + HAIR).decide((0, 0), 1) == Decision.UNDECIDED


def test_data_broadcast_against_n_and_scalars_give_scalars():
    test = PValue(ratio=1.5)
    grid = test.pvalue([[[5, 1]], [[2, 6]]], [8, 9, 20])
    assert grid.shape == (2, 3)
    assert grid[1, 2] == pytest.approx(float(reference.fisher(2, 6, 20, 30, "two-sided")))
    assert type(test.pvalue((5, 1), 8)) is float
    assert test.decide((7, 1), 8) is Decision.REJECT
    assert test.pvalue(np.zeros((0, 2), dtype=int), 8).shape == (0,)


def test_arm_two_is_rounded_up_on_the_exact_ratio():
    assert math.ceil(1.1 * 50) == 56
    assert er.partition(PValue(ratio=1.1), 50).decisions.shape == (51, 56)
    assert er.partition(PValue(ratio=1.1), 11).decisions.shape == (12, 14)


def test_prior_sensitivity():
    priors = [Beta(1, 1), (Beta(2, 5), Beta(1, 1))]
    result = er.prior_sensitivity(BayesFactor(), (9, 2), 12, priors)
    expected = [reference.bf10(BayesFactor(prior=prior), 9, 2, 12, 12) for prior in priors]
    assert_allclose(result.bf10, np.array(expected, dtype=float), rtol=1e-12)
