"""Error spending on two arms, against sums over every table on a fine grid of the null."""

import math

import numpy as np
import pytest

import exactroc as er
from exactroc import twoarm
from tests.design.spending_reference import arrivals, budgets

NS = [8, 15, 24]
GRID = np.sin(np.linspace(0, np.pi / 2, 301)) ** 2
METHODS = ["fisher", "midp", "chi2", "barnard", "boschloo"]


def every_table(test, ns):
    sizes = [(n, math.ceil(test.ratio * n)) for n in ns]
    return sizes, [np.stack(np.indices((n1 + 1, n2 + 1)), axis=-1) for n1, n2 in sizes]


def assert_widest(by_look, tails, orders, allowed):
    """Each tail keeps within the budget at every theta, and with the next tables it would not."""
    spent = 0
    for chances, tail, order, budget in zip(by_look, tails, orders, allowed, strict=False):
        spent = spent + chances[:, tail].sum(axis=1)
        assert spent.max() <= budget
        left = ~tail & chances.any(axis=0)
        following = left & (order <= order[left].min() + 1e-6 * abs(order[left].min()))
        assert (spent + chances[:, following].sum(axis=1)).max() > budget


def check(test, design, null, alpha_budgets, theta=None, binding=False):
    sizes, tables = every_table(test, design.looks.ns)
    codes = list(map(design.decide, tables, design.looks))
    p = list(map(test.pvalue, tables, design.looks))
    going_on = [each == 0 if binding else each < 1 for each in codes]
    assert_widest(arrivals(sizes, going_on, *null), [c == 1 for c in codes], p, alpha_budgets)
    assert not (codes[-1] == 0).any()
    if theta:
        under_theta = arrivals(sizes, [each == 0 for each in codes], *theta)
        beta = budgets("pocock", design.looks.ns, 0.2)[:-1]
        assert_widest(under_theta, [c == -1 for c in codes], [-each for each in p], beta)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("ratio", [1, 1.5])
@pytest.mark.parametrize("shape", ["obrien-fleming", "pocock"])
def test_two_sided_levels_are_the_largest_within_the_budget(method, ratio, shape):
    test = twoarm.PValue(method=method, ratio=ratio)
    design = er.alpha_spending(test, NS, shape=shape)
    check(test, design, (GRID, GRID), 2 * budgets(shape, NS, 0.025))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("binding", [False, True])
@pytest.mark.parametrize(
    ("alternative", "ratio", "theta"), [("greater", 1, (0.6, 0.3)), ("less", 1.5, (0.15, 0.4))]
)
def test_futility(method, binding, alternative, ratio, theta):
    test = twoarm.PValue(method=method, alternative=alternative, ratio=ratio)
    design = er.alpha_spending(test, NS, futility="pocock", theta=theta, binding=binding)
    check(test, design, (GRID, GRID), budgets("obrien-fleming", NS, 0.05), theta, binding)


@pytest.mark.parametrize("method", ["chi2", "barnard"])
@pytest.mark.parametrize("binding", [False, True])
@pytest.mark.parametrize(
    ("settings", "margin", "theta"),
    [
        ({"null": -0.2, "alternative": "greater"}, (0.8 * GRID, 0.2 + 0.8 * GRID), (0.6, 0.55)),
        ({"null": 0.7, "scale": "ratio", "alternative": "less"}, (0.7 * GRID, GRID), (0.2, 0.6)),
        ({"null": 0.1, "ratio": 1.5}, (0.1 + 0.9 * GRID, 0.9 * GRID), None),
    ],
)
def test_along_a_whole_margin(method, binding, settings, margin, theta):
    test, tails = twoarm.PValue(method=method, **settings), 1 if theta else 2
    design = er.alpha_spending(test, NS, futility=theta and "pocock", theta=theta, binding=binding)
    check(test, design, margin, tails * budgets("obrien-fleming", NS, 0.05 / tails), theta, binding)


@pytest.mark.parametrize(("alternative", "ratio"), [("two-sided", 0.6), ("less", 1), ("less", 2)])
def test_many_tiles(alternative, ratio):
    ns, test = [150, 400, 700], twoarm.PValue(alternative=alternative, ratio=ratio)
    design, tails = er.alpha_spending(test, ns), 1 + (alternative == "two-sided")
    for look, budget in enumerate(tails * budgets("obrien-fleming", ns, 0.05 / tails)):
        so_far, (*earlier, latest) = er.Looks(ns[: look + 1]), design.tests[: look + 1]
        wider = er.ByLook(so_far, [*earlier, latest.replace(alpha=1.03 * latest.alpha)])
        assert er.size(design, so_far) <= budget < er.size(wider, so_far)


def test_one_look_of_barnards_test_is_that_test():
    test = twoarm.PValue(method="barnard", ratio=1.5)
    (_,), (tables,) = every_table(test, [14])
    assert np.array_equal(er.alpha_spending(test, [14]).decide(tables, 14), test.decide(tables, 14))


@pytest.mark.parametrize("binding", [False, True])
def test_futility_is_capped_at_efficacy(binding):
    test = twoarm.PValue(alternative="greater")
    design = er.alpha_spending(test, [30, 60, 90], futility="pocock", theta=(1, 0), binding=binding)
    assert design.tests[0].accept_above == design.tests[0].alpha
    assert er.rates(design, design.looks, (0.6, 0.3)).expected_n == pytest.approx(30)
