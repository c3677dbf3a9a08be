"""`size` and `calibrate` for false acceptances and for non-binding stops, on one count and on t."""

import math

import numpy as np
import pytest
from scipy import optimize, stats

import exactroc as er
from exactroc import Decision, Looks, ttest, twoarm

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


class OneSided(er.Statistic):
    alternative = "greater"


def accepted(test, n):
    ns = n.ns if isinstance(n, Looks) else [n]
    return sum(int((er.partition(test, size).decisions == -1).sum()) for size in ns)


@pytest.mark.parametrize("n", [40, Looks([20, 40])])
@pytest.mark.parametrize(
    ("test", "name", "bounds"),
    [
        (er.CIRope((0, 0.3), method="wald"), "accept_level", np.linspace(0.5, 0.999, 60)),
        (er.HDIRope((0.3, 0.7)), "accept_level", np.linspace(0.5, 0.999, 60)),
        (er.BayesFactor(3, null=(0.3, 0.7)), "accept_below", np.geomspace(1e-3, 1, 60)),
        (er.Posterior(0.9, null=0.3, accept_below=0), "accept_below", np.linspace(0.001, 0.5, 60)),
        (
            er.PValue(alternative="less", accept_above=0.5),
            "accept_above",
            np.linspace(0.5, 0.999, 60),
        ),
        (
            OneSided(lambda y, n: y - n / 2, 9, accept_below=0),
            "accept_below",
            np.arange(-20, 9) + 0.5,
        ),
        (twoarm.CIRope((-0.3, 0.3)), "accept_level", np.linspace(0.6, 0.99, 25)),
    ],
)
def test_calibrating_acceptance_gives_the_largest_region_that_holds(test, name, bounds, n):
    found = er.calibrate(test, n, fpr=0.08, decision="accept")
    assert found == test.replace(**{name: getattr(found, name)})
    assert er.size(found, n, decision="accept") <= 0.08
    assert len(repr(getattr(found, name))) <= 7
    rivals = [test.replace(**{name: bound}) for bound in bounds.round(5).tolist()]
    larger = [rival for rival in rivals if accepted(rival, n) > accepted(found, n)]
    assert min(er.size(rival, n, decision="accept") for rival in larger) > 0.08


@pytest.mark.parametrize(
    ("test", "n"),
    [
        (ttest.CIRope((-0.6, 0.6)), 20),
        (ttest.CIRope((-0.6, 0.6), scale="raw"), 20),
        (ttest.CIRope((-0.6, 0.6)), Looks([20, 30])),
        (ttest.Posterior(accept_below=0.3, prior=er.Normal(0, 1)), 20),
    ],
)
def test_calibrating_acceptance_spends_it_all_on_t(test, n):
    found = er.calibrate(test, n, fpr=0.05, decision=Decision.ACCEPT)
    assert 0.05 * (1 - 1e-5) < er.size(found, n, decision="accept") <= 0.05


@pytest.mark.parametrize("test", [er.BayesFactor(3), ttest.BayesFactor(3), twoarm.BayesFactor(3)])
def test_calibrating_without_binding_ignores_the_accept_bound(test):
    looks = Looks([10, 20, 30])
    found = er.calibrate(test, looks, fpr=0.03, binding=False)
    assert found.threshold == er.calibrate(test.replace(accept_below=0), looks, fpr=0.03).threshold
    assert found.accept_threshold == test.accept_threshold


def test_acceptance_is_calibrated_only_through_an_accept_bound():
    with pytest.raises(ValueError, match=r"^test must be .*accept_above"):
        er.calibrate(er.PValue(), 20, fpr=0.05, decision="accept")


def test_a_chance_of_accepting_that_equals_fpr_holds():
    test = er.CIRope((0, 0.7))  # no success in three has the chance 0.3³ at the ROPE's edge
    for fpr, accepts in ((0.027, 1), (math.nextafter(0.027, 0), 0)):
        assert accepted(er.calibrate(test, 3, fpr=fpr, decision="accept"), 3) == accepts
