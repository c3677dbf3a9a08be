"""Error spending on one count, and the arguments that every model shares."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import exactroc as er
from exactroc import ttest, twoarm
from tests.design.spending_reference import SHAPES, budgets, count_arrivals

NS = [15, 32, 50, 80]
GREATER = er.PValue(0.05, null=0.3, alternative="greater")


def decisions(design):
    return [design.decide(np.arange(n + 1), n) for n in design.looks]


def assert_widest(arrivals, tails, nearest_first, allowed):
    """Each look's tail keeps within the budget, and one more count that can occur would not."""
    spent = 0
    for chances, tail, budget in zip(arrivals, tails, allowed, strict=False):
        spent += chances[tail].sum()
        assert spent <= budget
        assert spent + nearest_first(chances[~tail & (chances > 0)])[0] > budget


@pytest.mark.parametrize("binding", [False, True])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize(("alternative", "theta"), [("greater", 0.43), ("less", 0.19)])
def test_both_bounds_are_the_widest_within_their_budgets(alternative, theta, shape, binding):
    test = GREATER.replace(alternative=alternative)
    design = er.alpha_spending(
        test, NS, shape=shape, futility="pocock", theta=theta, binding=binding
    )
    codes, order = decisions(design), -1 if alternative == "greater" else 1
    going_on = [each == 0 if binding else each < 1 for each in codes]
    under_null = count_arrivals(NS, going_on, 0.3)
    assert_widest(
        under_null, [c == 1 for c in codes], lambda c: c[::order], budgets(shape, NS, 0.05)
    )
    under_theta = count_arrivals(NS, [each == 0 for each in codes], theta)
    beta = budgets("pocock", NS, 0.2)[:-1]
    assert_widest(under_theta, [c == -1 for c in codes], lambda c: c[::-order], beta)
    assert not (codes[-1] == 0).any()


def test_futility_that_does_not_bind_leaves_the_efficacy_bounds_alone():
    design = er.alpha_spending(GREATER, NS, futility="pocock", theta=0.45)
    assert design.upper == er.alpha_spending(GREATER, NS).upper


def test_futility_is_capped_at_efficacy():
    design = er.alpha_spending(GREATER, NS, shape="pocock", futility="pocock", theta=0.9)
    assert design.lower[0] == design.upper[0] - 1
    assert er.rates(design, design.looks, 0.5).expected_n == pytest.approx(15)


@pytest.mark.parametrize("method", ["midp", "score", "wald"])
def test_methods_that_order_a_tail_alike_share_their_boundaries(method):
    test = er.PValue(null=0.3, upper_share=0.8)
    assert er.alpha_spending(test.replace(method=method), NS) == er.alpha_spending(test, NS)


@pytest.mark.parametrize("shape", SHAPES[:2])
def test_minlike_spends_on_both_tails_in_order_of_p(shape):
    design = er.alpha_spending(er.PValue(null=0.3, method="minlike"), NS, shape=shape)
    codes, spent = decisions(design), 0
    arrivals = count_arrivals(NS, [each == 0 for each in codes], 0.3)
    for n, chances, code, budget in zip(
        NS, arrivals, codes, budgets(shape, NS, 0.025), strict=True
    ):
        p = np.array([stats.binomtest(y, n, 0.3).pvalue for y in range(n + 1)])
        kept, spent = (code < 1) & (chances > 0), spent + chances[code == 1].sum()
        assert p[(code == 1) & (chances > 0)].max(initial=0) < p[kept].min()
        assert spent <= 2 * budget < spent + chances[p == p[kept].min()].sum()


@pytest.mark.parametrize("method", ["minlike", "blaker"])
@pytest.mark.parametrize("null", [0.2, 0.5])
def test_one_look_is_the_exact_test(method, null):
    test = er.PValue(null=null, method=method)
    for n in range(1, 40, 3):
        (codes,) = decisions(er.alpha_spending(test, [n]))
        assert codes.tolist() == test.decide(np.arange(n + 1), n).tolist()


def test_a_tie_at_a_later_look_fits_and_anything_less_does_not():
    # Two of two has the chance 0.01; three of four after fewer than two of two has 0.0018.
    def upper(alpha):
        test = er.PValue(alpha, null=0.1, alternative="greater")
        return er.alpha_spending(test, [2, 4], shape=lambda t: 1).upper

    assert upper(0.0118) == (2, 3)
    assert upper(Fraction(118, 10**4) - Fraction(1, 10**30)) == (2, None)


def test_a_function_is_a_shape():
    by_name = er.alpha_spending(GREATER, NS, shape=("power", 3))
    assert er.alpha_spending(GREATER, NS, shape=lambda t: t**3) == by_name
    linear = er.alpha_spending(GREATER, NS, shape=("hwang-shih-decani", 0))
    assert linear == er.alpha_spending(GREATER, NS, shape=lambda t: t) != by_name
    late = er.alpha_spending(GREATER, NS, shape=("hwang-shih-decani", -1e4))
    assert late.upper == (None, None, None, er.partition(GREATER, 80).upper_min)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"shape": "of"}, "shape must be 'obrien-fleming'"),
        ({"shape": "power"}, r"\('power', rho\)"),
        ({"shape": ("power", 0)}, "rho in shape must be a finite number above 0"),
        ({"shape": ("hwang-shih-decani", "a")}, "gamma in shape"),
        ({"shape": np.array([0.1, 0.2, 0.5, 1])}, "shape must be"),
        ({"shape": lambda t: 0.05 * t}, r"shape\(1\) must be 1, since"),
        ({"shape": lambda t: 2 * t}, "from 0 to 1"),
        ({"shape": lambda t: np.nan}, "finite"),
        ({"shape": lambda t: abs(2 * t - 1)}, "never fall"),
        ({"futility": True, "theta": 0.5}, "futility must be 'obrien-fleming'"),
        ({"futility": "pocock"}, "theta must be the one effect"),
        ({"futility": "pocock", "theta": er.Beta(5, 5)}, "theta must be the one effect"),
        ({"futility": "pocock", "theta": [0.4, 0.5]}, "theta must be one value"),
        ({"futility": "pocock", "theta": 0.3}, "theta must be above the null"),
        ({"futility": "pocock", "theta": 0.5, "power": 80}, "power must be"),
        ({"futility": "pocock", "theta": 0.5, "binding": "no"}, "binding must be"),
        ({"test": er.PValue(), "futility": "pocock", "theta": 0.7}, "'greater' or 'less'"),
        ({"test": er.BayesFactor()}, "test must be a PValue"),
        ({"test": 0.05}, "test must be"),
        ({"test": GREATER.replace(accept_above=0.5)}, "accept_above must be None"),
        ({"looks": 5}, "looks must be the sample size at each look"),
        ({"looks": [0.25, 0.5, 1]}, "looks must be the sample size at each look"),
        ({"looks": [20, 10]}, "looks must be the sample size at each look"),
        (
            {"looks": er.Looks(NS, stop_on={er.Decision.REJECT}), "futility": "pocock"},
            "also stops to accept",
        ),
        ({"test": ttest.PValue(groups=2, equal_var=False)}, "depend on more than t"),
        ({"test": ttest.PValue(groups=2, sd_ratio=2)}, "depend on more than t"),
        ({"test": ttest.PValue(), "looks": [1, 5]}, "whole number from 2"),
        ({"test": ttest.PValue(), "looks": range(2, 20_000)}, "at most 10,000 looks"),
        ({"test": twoarm.PValue(), "looks": [10**5, 10**6]}, "totals"),
        (
            {"test": twoarm.PValue(alternative="less"), "futility": "pocock", "theta": (0.5, 0.3)},
            "theta must be below the null",
        ),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        er.alpha_spending(**{"test": GREATER, "looks": NS} | arguments)
