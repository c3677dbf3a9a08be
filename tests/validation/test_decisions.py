import pickle
from fractions import Fraction
from functools import partial
from math import comb

import numpy as np
import pytest
from scipy import stats

import exactroc as er
from benchmarks import rules
from exactroc import Decision
from exactroc.testing import assert_decisions


def intended(method, threshold, null=0.5, prior=(1, 1)):
    return {
        "pvalue": lambda: er.PValue(threshold, null=null),
        "bf": lambda: er.BayesFactor(threshold, null=null, prior=er.Beta(*prior)),
        "ci_rope": lambda: er.CIRope(rules.ROPE, level=threshold),
        "hdi_rope": lambda: er.HDIRope(rules.ROPE, level=threshold, prior=er.Beta(*prior)),
    }[method]()


def as_rule(vectorised, threshold, **settings):
    return lambda y, n: bool(vectorised(np.array(y), n, threshold, **settings))


# 1/32 is the p-value of 0 in 6.
THRESHOLDS = {"pvalue": 0.03125, "bf": 3, "ci_rope": 0.95, "hdi_rope": 0.95}
NS = [6, 13, 14, 21, 22, 32, 40]


@pytest.mark.parametrize("method", rules.RIGHT)
def test_a_right_rule_passes(method):
    threshold = THRESHOLDS[method]
    check = er.check_decisions(
        as_rule(rules.RIGHT[method], threshold), intended(method, threshold), NS
    )
    assert (check.ok, check.mismatches, check.suspects, bool(check)) == (True, [], [], True)


@pytest.mark.parametrize(
    ("name", "method", "rule", "settings"),
    [
        *rules.WRONG,
        (
            "a normal approximation: continuity",
            "pvalue",
            partial(rules.z_test, correction=0.5),
            {"null": 0.2},
        ),
        ("90% for 95%", "hdi_rope", lambda y, n, level: rules.hdi(y, n, 0.9), {}),
        ("> for ≤", "pvalue", lambda *data: ~rules.pvalue(*data), {}),
        ("the null is left", "pvalue", lambda *data, null: rules.pvalue(*data), {"null": 0.3}),
        (
            "the prior's constant",
            "bf",
            lambda y, n, t, prior: rules.bayes_factor(y, n, t * 12, prior=prior),
            {"prior": (2, 3)},
        ),
        ("log BF10 for BF10", "bf", lambda y, n, t: rules.bayes_factor(y, n, np.exp(t)), {}),
    ],
)
def test_each_mistake_is_named(name, method, rule, settings):
    threshold = THRESHOLDS[method]
    wrong, right = (as_rule(r, threshold, **settings) for r in (rule, rules.RIGHT[method]))
    check = er.check_decisions(wrong, intended(method, threshold, **settings), NS)
    differing = [(n, y) for n in NS for y in range(n + 1) if wrong(y, n) != right(y, n)]
    assert list(zip(check.table["n"], check.mismatches, strict=True)) == differing
    assert not check
    assert check.suspects[0].startswith(name)
    assert name in repr(check)


def test_a_fault_at_one_outcome_and_what_it_costs():
    test = er.PValue(0.05)
    check = er.check_decisions(lambda y, n: y != 3 and test.rejects(y, n), test, 100)
    assert (check.mismatches, check.suspects) == ([3], [])
    lost = comb(100, 3) * Fraction(3, 100) ** 3 * Fraction(97, 100) ** 97
    assert check.rate_error(0.03) == pytest.approx(-float(lost), rel=1e-12)
    assert f"off by {-float(lost):+.3g} at theta = 0.03" in repr(check)
    assert repr(pickle.loads(pickle.dumps(check))) == repr(check)


def test_booleans_are_judged_on_rejection_and_decisions_on_all_three():
    test = er.BayesFactor(3)
    assert er.check_decisions(lambda y, n: abs(y - 10) >= 5, test, 20).ok

    def never_undecided(y, n):
        return Decision.REJECT if abs(y - 10) >= 5 else Decision.ACCEPT

    assert er.check_decisions(never_undecided, test, 20).mismatches == [6, 7, 8, 12, 13, 14]
    inverse = er.check_decisions(lambda y, n: Decision(-test.decide(y, n)), test, 20)
    assert inverse.suspects == ["BF01 for BF10"]


def test_two_arms():
    def fisher(y, n, alpha):
        return stats.fisher_exact([[y[0], n - y[0]], [y[1], 2 * n - y[1]]]).pvalue <= alpha

    test = er.twoarm.PValue(0.05, ratio=2)
    assert er.check_decisions(partial(fisher, alpha=0.05), test, 5).ok
    check = er.check_decisions(lambda y, n: y != (5, 0) and fisher(y, n, 0.05), test, 5)
    assert check.mismatches == [(5, 0)]
    assert check.rate_error(0.5) == pytest.approx(-(2.0**-15))


def test_the_assertion_shows_the_report():
    with pytest.raises(AssertionError, match=r"(?s)DISAGREE.*0\.07835, and should be 0\.04139"):
        assert_decisions(lambda y, n: y <= 5 or y >= 14, er.PValue(0.05), 20)


def test_bad_rules_and_sizes():
    with pytest.raises(TypeError, match=r"got 0.3 for rule\(0, 9\)"):
        er.check_decisions(lambda y, n: 0.3, er.PValue(), 9)
    with pytest.raises(ZeroDivisionError, match=r"rule\(9, 9\)"):
        er.check_decisions(lambda y, n: 1 / (n - y) > 1, er.PValue(), 9)
    for n in ([], range(1, 10**5)):
        with pytest.raises(ValueError, match="n must be one or more sizes"):
            er.check_decisions(lambda y, n: True, er.PValue(), n)
    with pytest.raises(TypeError, match="only counts"):
        er.check_decisions(lambda t, n: True, er.ttest.PValue(), 9)
