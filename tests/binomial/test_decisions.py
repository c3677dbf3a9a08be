"""Promise 1: decisions on counts are never wrong by rounding."""

import random
from fractions import Fraction

import numpy as np
import pytest

import exactroc as er
from exactroc import Decision
from tests.binomial import reference as ref
from tests.binomial.cases import CI_METHODS, P_METHODS, cases, random_test


@pytest.mark.parametrize(("kind", "seed"), cases(30))
def test_decisions_and_evidence_follow_the_definitions(kind, seed):
    test = random_test(kind, seed)
    for n in (1, random.Random(seed).choice([2, 3, 4, 7, 9, 12, 19])):
        y = np.arange(n + 1)
        assert test.decide(y, n).tolist() == ref.decisions(test, n)
        assert er.partition(test, n).decisions.tolist() == ref.decisions(test, n)
        if kind == "pvalue":
            got, wanted = test.pvalue(y, n), [ref.pvalue(test, k, n) for k in range(n + 1)]
        elif kind == "bf":
            got, wanted = test.bf10(y, n), [ref.bayes_factor(test, k, n) for k in range(n + 1)]
        else:
            got = np.transpose(test.interval(y, n))
            wanted = [ref.interval(test, k, n, test.level) for k in range(n + 1)]
        np.testing.assert_allclose(got, np.array(wanted, dtype=float), rtol=1e-11)


@pytest.mark.parametrize(("kind", "seed"), cases(25))
def test_the_edge_search_finds_the_enumerated_regions(kind, seed):
    test, rng = random_test(kind, seed), random.Random(seed)
    for n in (rng.randint(20, 150), rng.randint(150, 3000)):
        enumerated = test.decide(np.arange(n + 1), n)
        np.testing.assert_array_equal(er.partition(test, n).decisions, enumerated)


@pytest.mark.parametrize(("kind", "seed"), cases(15))
def test_edges_at_huge_n_separate_the_decisions(kind, seed):
    test, n = random_test(kind, seed), random.Random(seed).randint(10**7, 10**9)
    regions = er.partition(test, n)
    for name in ("reject", "accept", "undecided"):
        for stretch in getattr(regions, name).ranges:
            assert (
                test.decide([stretch[0], stretch[-1]], n).tolist() == [Decision[name.upper()]] * 2
            )


@pytest.mark.parametrize(
    ("null", "n", "y", "alpha"), [(0.1, 2, 2, 0.02), (0.95, 1, 0, 0.1), (0.05, 2, 2, 0.005)]
)
def test_p_equal_to_alpha_rejects(null, n, y, alpha):
    test = er.PValue(alpha, null=null)
    assert ref.pvalue(test, y, n) == ref.frac(alpha)
    assert test.rejects(y, n) is True
    assert y in er.partition(test, n).reject
    assert not er.PValue(ref.frac(alpha) - Fraction(1, 10**120), null=null).rejects(y, n)


@pytest.mark.parametrize("method", P_METHODS[:4])
def test_every_attained_p_value_is_a_tie(method):
    for y in range(10):
        p = ref.pvalue(er.PValue(null=0.3, method=method), y, 9)
        if p < 1:
            assert y in er.partition(er.PValue(p, null=0.3, method=method), 9).reject
            lower = er.PValue(p - Fraction(1, 10**30), null=0.3, method=method)
            assert y in er.partition(lower, 9).accept


@pytest.mark.parametrize(
    ("null", "shapes", "n", "y", "threshold"),
    [(0.5, (1, 1), 3, 0, 2), (0.25, (0.5, 0.5), 7, 5, 8), (0.5, (1, 5), 1, 1, 3)],
)
def test_a_bayes_factor_at_its_threshold_is_undecided(null, shapes, n, y, threshold):
    test = er.BayesFactor(threshold, null=null, prior=er.Beta(*shapes))
    assert test.decide(y, n) is Decision.UNDECIDED
    assert y in er.partition(test, n).undecided
    nudged = er.BayesFactor(threshold - Fraction(1, 10**40), null=null, prior=er.Beta(*shapes))
    assert nudged.decide(y, n) != Decision.UNDECIDED


def test_a_limit_on_the_edge_of_the_rope_touches_it():
    # Two successes in two trials put the 98% Clopper–Pearson limit at √0.01.
    options = {"level": 0.98, "method": "clopper-pearson"}
    assert er.CIRope((0, 0.1), **options).decide(2, 2) is Decision.UNDECIDED
    assert er.CIRope((0.1, 1), **options).decide(2, 2) is Decision.ACCEPT
    # Beta(2, 1) has 1% below 0.1; Beta(2, 2) has 2 × 0.028 beyond 0.1 and 0.9.
    assert er.HDIRope((0, 0.1), level=0.99).decide(1, 1) is Decision.UNDECIDED
    assert er.HDIRope((0.1, 0.9), level=0.944).decide(1, 2) is Decision.ACCEPT
    assert er.HDIRope((0.1, 0.9), level=0.9440000000000001).decide(1, 2) is Decision.UNDECIDED


@pytest.mark.parametrize("method", [*CI_METHODS, "hdi"])
def test_a_rope_edge_thirty_digits_from_the_limit(method):
    def make(rope):
        return er.HDIRope(rope) if method == "hdi" else er.CIRope(rope, method=method)

    limit = Fraction(str(ref.interval(make((0, 0.5)), 11, 14, 0.95)[0]))
    assert make((0, limit - Fraction(1, 10**30))).rejects(11, 14)
    assert not make((0, limit + Fraction(1, 10**30))).rejects(11, 14)


def test_a_near_tie_at_a_size_beyond_integers():
    n, y = 10**6, 301_000
    p = Fraction(str(ref.mp.exp(ref.log_tail(y, n, 0.3, 1))))
    for factor, edge in ((1 + Fraction(1, 10**20), y), (1 - Fraction(1, 10**20), y + 1)):
        test = er.PValue(p * factor, null=0.3, alternative="greater")
        assert er.partition(test, n).upper_min == edge


@pytest.mark.parametrize(
    "test",
    [
        *(er.PValue(method=method) for method in P_METHODS),
        *(er.CIRope((0.45, 0.55), method=method) for method in CI_METHODS),
        er.HDIRope(er.rope_from_h(0.1), prior=er.Beta(0.5, 0.5)),
        er.BayesFactor(prior=er.Beta(2, 2).exclude(0.4, 0.6)),
        er.BayesFactor(null=(0.45, 0.55)),
    ],
    ids=repr,
)
def test_symmetric_settings_mirror_exactly(test):
    for n in (1, 30, 777):
        decisions = er.partition(test, n).decisions
        np.testing.assert_array_equal(decisions, decisions[::-1])
    result = er.rates(test, 777, [0.43, 0.57])
    assert result.reject_lower[0] == result.reject_upper[1]


def test_a_pair_of_thresholds_serves_each_tail():
    bf = [ref.bayes_factor(er.BayesFactor(), y, 20) for y in range(21)]
    wanted = [1 if b > (50 if y < 10 else 2) else -1 if b < 0.02 else 0 for y, b in enumerate(bf)]
    assert er.partition(er.BayesFactor((50, 2)), 20).decisions.tolist() == wanted


def test_a_threshold_below_every_bayes_factor_splits_at_the_weakest_outcome():
    regions = er.partition(er.BayesFactor(0.001, null=0.2), 20)
    bf = [ref.bayes_factor(er.BayesFactor(null=0.2), y, 20) for y in range(21)]
    assert (regions.lower_max, regions.upper_min) == (bf.index(min(bf)), bf.index(min(bf)) + 1)


def test_hard_values():
    test = er.BayesFactor(prior=er.Beta(9999, 1))
    assert test.log_bf10(50, 100) == pytest.approx(-243.10058962545, abs=1e-11)
    limits = er.CIRope((0.4, 0.6), method="clopper-pearson").interval(1000, 10**9)
    assert limits == pytest.approx((9.3897304659e-7, 1.063952102e-6), rel=4e-10, abs=0)
    assert er.BayesFactor().marginals(15, 20) == pytest.approx((15504 / 2**20, 1 / 21), rel=1e-13)


@pytest.mark.parametrize("method", P_METHODS)
def test_all_p_values_at_once_equal_those_of_single_outcomes(method):
    test, y = er.PValue(null=0.23, method=method), np.arange(401)
    single = np.concatenate([test.pvalue(part, 400) for part in np.array_split(y, 10)])
    np.testing.assert_allclose(test.pvalue(y, 400), single, rtol=1e-11)


def test_custom_rules():
    three_way = er.CustomTest(lambda y, n: Decision((y % 3) - 1), null=0.4)
    regions = er.partition(three_way, 9)
    assert (set(regions.reject_lower), set(regions.reject_upper)) == ({2}, {5, 8})
    assert list(regions.accept) == [0, 3, 6, 9]
    wanted = sum(ref.pmf(9, 0.7)[y] for y in (2, 5, 8))
    assert er.rates(three_way, 9, 0.7, exact=True).reject == wanted
    assert er.rates(three_way, [9, 12], [[0.7], [0]]).reject[0, 0] == pytest.approx(float(wanted))
    assert er.rates(three_way, 9, 0.7).log_reject == pytest.approx(np.log(float(wanted)))
    for rule in (lambda y, n: y % 2, lambda y, n: y > 2 or Decision.ACCEPT, lambda y, n: None):
        with pytest.raises(TypeError, match="boolean for every outcome"):
            er.partition(er.CustomTest(rule), 5)
