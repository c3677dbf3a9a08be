"""`size` and `calibrate` for false acceptances and for non-binding stops, on one count and on t."""

import math

import numpy as np
import pytest
from scipy import optimize, stats

import exactroc as er
from exactroc import Decision, Looks, ttest

COUNTS = [
    (er.CIRope((0, 0.3), level=0.9, method="wald"), [(0.3, 1)]),
    (er.HDIRope((0.3, 0.7), level=0.8), [(0, 0.3), (0.7, 1)]),
    (er.BayesFactor(2, prior=er.Beta(20, 5)), [(0, 1)]),
    (er.BayesFactor(1.5, null=(0.5, 0.52), prior=er.Beta(1, 3)), [(0, 0.5), (0.52, 1)]),
    (er.Posterior(0.9, null=0.3, accept_below=0.2), [(0.3, 1)]),
    (er.PValue(0.1, alternative="less", accept_above=0.5), [(0, 0.5)]),
    (er.Statistic(lambda y, n: math.cos(y), 0.9, accept_below=-0.5), [(0, 1)]),
]
EFFECTS = [
    (ttest.CIRope((-0.6, 0.7), level=0.8), [(-3, -0.6), (0.7, 3)]),
    (ttest.HDIRope((-math.inf, 0.3)), [(0.3, 3)]),
    (ttest.BayesFactor(2, prior=er.Normal(0.5, 0.3)), [(-9, 3)]),
    (ttest.PValue(0.1, alternative="greater", accept_above=0.5, groups=2), [(0, 3)]),
]


def searched(rate, low, high):
    grid = np.linspace(low, high, 121)
    heights = rate(grid)
    best = heights.argmax()
    bounds = grid[[max(best - 1, 0), min(best + 1, 120)]]
    found = optimize.minimize_scalar(lambda x: -rate(x), bounds=bounds, options={"xatol": 1e-9})
    return max(-found.fun, heights[best])


@pytest.mark.parametrize("n", [30, Looks([10, 20, 30])])
@pytest.mark.parametrize(("test", "outside"), COUNTS + EFFECTS)
def test_the_largest_chance_of_a_false_acceptance(test, outside, n):
    expected = max(searched(lambda x: er.rates(test, n, x).accept, *ends) for ends in outside)
    assert er.size(test, n, decision="accept") == pytest.approx(expected, abs=2e-9)


@pytest.mark.parametrize("test", [test for test, _ in COUNTS + EFFECTS])
def test_sizes_broadcast(test):
    ns = np.array([[3, 40], [25, 3]])
    one_by_one = [er.size(test, n, decision=Decision.ACCEPT) for n in ns.ravel().tolist()]
    assert er.size(test, ns, decision="accept").ravel() == pytest.approx(one_by_one, abs=1e-10)


def test_walds_false_acceptances_are_the_lowest_counts():
    wald = er.CIRope((0, 0.1), level=0.9, method="wald")
    assert er.size(wald, 50, decision="accept") == pytest.approx(stats.binom.cdf(2, 50, 0.1))


def test_tost_holds_its_level():
    tost = ttest.CIRope((-0.5, 0.5), level=0.9, scale="raw", groups=2)
    assert er.size(tost, 500, decision="accept") == pytest.approx(0.05, abs=1e-9)
    welch = ttest.PValue(groups=2, equal_var=False, sd_ratio=2)
    assert er.size(welch, 9, decision="accept") == pytest.approx(1 - er.size(welch, 9), abs=1e-9)


@pytest.mark.parametrize("test", [er.BayesFactor(3), ttest.BayesFactor(3)])
def test_a_stop_that_is_not_binding(test):
    ns = [10, 20, 30, 40]
    never_accepts = test.replace(accept_below=0)
    assert er.size(test, Looks(ns), binding=False) == pytest.approx(
        er.size(never_accepts, Looks(ns))
    )
    only_accepts = Looks(ns, stop_on=Decision.ACCEPT)
    assert er.size(test, only_accepts, binding=False) == pytest.approx(er.size(test, 40), abs=1e-9)
    assert er.size(test, 40, binding=False) == er.size(test, 40)


@pytest.mark.parametrize("options", [{"decision": "undecided"}, {"decision": 1}, {"binding": "no"}])
def test_bad_options_are_named(options):
    with pytest.raises((ValueError, TypeError), match=f"^{next(iter(options))} must be"):
        er.size(er.PValue(), 10, **options)
