import pickle
from fractions import Fraction
from functools import partial
from math import comb

import numpy as np
import pytest
from matplotlib.figure import Figure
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
    lost = 0.2**5 * 0.9**10
    assert check.rate_error((0.2, 0.1)) == pytest.approx(-lost)
    assert check.rate_error([(0.2, 0.1), (0.5, 0.5)]) == pytest.approx([-lost, -(2.0**-15)])
    with pytest.raises((TypeError, ValueError), match="theta must be"):
        check.rate_error([0.1, 0.2, 0.3])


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
    with pytest.raises(TypeError, match="a boolean for every outcome or a Decision"):
        er.check_decisions(
            lambda y, n: y > 5 if n < 500 else Decision.REJECT, er.PValue(), [499, 500]
        )


@pytest.mark.parametrize("test", [er.twoarm.PValue(), er.ttest.PValue(groups=2)])
def test_two_groups_refuse_a_tuple_of_sizes(test):
    with pytest.raises(ValueError, match="n must be a list"):
        er.check_decisions(lambda y, n: True, test, (8, 6))
    with pytest.raises(ValueError, match="n must be a list"):
        er.check_simulation(lambda *_: 0, test, (8, 6), [(0.5, 0.5)], reps=10)


def test_a_design_is_checked_at_each_of_its_looks():
    design = er.ByLook([10, 20], [er.PValue(0.01), er.PValue(0.05)])
    assert er.check_decisions(lambda y, n: abs(2 * y - n) >= 10, design, design.looks).ok
    check = er.check_decisions(lambda y, n: abs(2 * y - n) >= 8, design, design.looks)
    assert check.mismatches == [1, 9, 6, 14]
    assert "at n = 10" in repr(check)


def t_rule(critical, df=lambda n: n - 1):
    return lambda t, n: abs(t) >= critical(df(n))


def two_sided(df):
    return stats.t.isf(0.025, df)


def test_a_right_rule_on_t_has_the_exact_critical_values():
    check = er.check_decisions(t_rule(two_sided), er.ttest.PValue(), [2, 20])
    expected = np.outer(two_sided([1, 19]), [-1, 1]).ravel()
    assert (check.ok, check.mismatches) == (True, [])
    assert check.critical_values["given"] == pytest.approx(expected, rel=1e-9)
    assert check.critical_values["exact"] == pytest.approx(expected, rel=1e-9)


def test_a_wrong_rule_on_t_is_told_where_and_what_it_costs():
    z, exact = stats.norm.isf(0.025), two_sided(9)
    check = er.check_decisions(t_rule(lambda df: z), er.ttest.PValue(), 10)
    assert np.array(check.mismatches) == pytest.approx(np.array([(-exact, -z), (z, exact)]))
    assert check.suspects == ["a normal approximation: z's critical value for t's"]
    assert check.rate_error(0) == pytest.approx(2 * stats.t.sf(z, 9) - 0.05, rel=1e-8)
    law = stats.nct(9, 0.5 * 10**0.5)
    assert check.rate_error(0.5) == pytest.approx(
        np.diff(law.cdf([-exact, -z, z, exact]))[::2].sum()
    )
    assert "1.95996" in repr(check)
    assert "2.26216" in repr(check)
    assert check.plot(Figure().subplots()).has_data()


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("the total n", t_rule(two_sided, lambda n: n - 2)),
        ("one sample", t_rule(two_sided)),
        ("a normal approximation: z's", t_rule(lambda df: 1.96)),
        ("one tail for two: only the upper", lambda t, n: t >= two_sided(2 * n - 2)),
        (
            "the critical values are rounded",
            t_rule(lambda df: two_sided(df).round(2), lambda n: 2 * n - 2),
        ),
    ],
)
def test_mistakes_in_a_rule_on_t_are_named(name, rule):
    assert (
        er.check_decisions(rule, er.ttest.PValue(groups=2), [10, 30]).suspects[0].startswith(name)
    )


def test_a_rule_on_t_with_three_decisions():
    def rule(t, n, accept_below=1 / 3):
        bf10 = np.exp(t * t / 2 * n / (n + 1)) / np.sqrt(n + 1)  # a z-test, under Normal(0, 1)
        return Decision(int(bf10 > 3) - int(bf10 < accept_below))

    test = er.ttest.BayesFactor(3, prior=er.Normal(0, 1), known_variance=True)
    assert er.check_decisions(rule, test, 30).ok
    check = er.check_decisions(partial(rule, accept_below=0), test, 30)
    edge = np.sqrt(2 * 31 / 30 * np.log(31**0.5 / 3))
    assert check.mismatches == [pytest.approx((-edge, edge))]
    assert check.rate_error(0, "accept") == pytest.approx(2 * stats.norm.sf(edge) - 1)
    assert np.isnan(check.critical_values["given"]).tolist() == [False, True, True, False]


def test_a_test_that_needs_more_than_t_is_refused():
    welch = er.ttest.PValue(groups=2, equal_var=False)
    with pytest.raises(ValueError, match="use check_simulation"):
        er.check_decisions(t_rule(two_sided), welch, 10)
    with pytest.raises(ValueError, match="do not follow from t"):
        er.check_rates({"n": 10, "t": 1.5, "decision": "accept"}, test=welch)
