"""Every built-in test of every model, held to the enumeration of its own decisions.

A `CustomTest` declares nothing, so it runs the plain sums of `exactroc.engine.enumeration`.
"""

import pickle
from collections import defaultdict
from itertools import product

import numpy as np
import pytest
from scipy import stats

import exactroc as er
from exactroc import Beta, Decision, Looks, ttest, twoarm
from tests.binomial.cases import cases as count_cases
from tests.binomial.cases import random_test
from tests.ttest.cases import cases as t_cases
from tests.ttest.cases import random_case
from tests.twoarm.cases import ROBUST, TESTS

COUNT_TESTS = [
    *(random_test(kind, seed) for kind, seed in count_cases(12)),
    *(er.PValue(0.1, null=0.3, method=m, accept_above=0.6) for m in ("central", "blaker", "wald")),
    er.Posterior(0.9, prior=Beta(0.2, 0.8), null=0.2),
    er.Posterior(0.8, prior=ROBUST, null=0.4, alternative="less", accept_below=0.3),
]
TWO_ARM_TESTS = [
    *TESTS,
    *(twoarm.PValue(0.1, method=m, accept_above=0.5) for m in ("fisher", "chi2", "boschloo")),
    twoarm.PValue(0.1, method="chi2", null=-0.2, alternative="greater"),
    twoarm.PValue(0.1, method="barnard", null=0.7, scale="ratio", alternative="less", ratio=1.5),
    twoarm.CIRope((-0.3, 0.3), level=0.7, method="wald"),
    twoarm.CIRope((0.5, 2), level=0.7, scale="ratio"),
    twoarm.Posterior(0.9, prior=ROBUST, accept_below=0.4),
    twoarm.Posterior(0.8, null=-0.1, alternative="less", accept_below=0.1, ratio=1.5),
]
T_TESTS = [
    *(random_case(kind, seed)[0] for kind, seed in t_cases(2) if (kind, seed) != ("hdi", 1)),
    ttest.PValue(0.1, accept_above=0.6, groups=2),
    ttest.Posterior(0.9, prior=er.Normal(0.1, 0.5), null=0.1, accept_below=0.3),
]
CASES = [
    *((test, [0.1, 0.55, 0.98], Beta(2, 3), (6, 17, 40)) for test in COUNT_TESTS),
    *((test, [(0.7, 0.2), (0.4, 0.5)], (Beta(2, 3), 0.3), (4, 7, 11)) for test in TWO_ARM_TESTS),
    *((test, [-0.4, 0.1], er.Normal(0.2, 0.3), (8, 20)) for test in T_TESTS),
]
every_case = pytest.mark.parametrize(
    ("test", "thetas", "prior", "ns"), CASES, ids=[repr(case[0]) for case in CASES]
)


def enumerated(test):
    """The same decisions, from a function that the engines know nothing about."""

    def rule(outcome, n):
        if test.model.groups == 2 and test.model.discrete:
            outcome = np.stack(outcome, axis=-1)
        # Not `decide`, which looks many t up in the very regions that are under test.
        decisions = test.model.on_data(test.decision_rule.decisions, outcome, n)
        return decisions if Decision.ACCEPT in test.may_stop_on else decisions == Decision.REJECT

    design = {
        k: getattr(test, k) for k in ("groups", "ratio", "known_variance") if hasattr(test, k)
    }
    module = {"exactroc": er, "exactroc.ttest": ttest, "exactroc.twoarm": twoarm}[
        test.public_module
    ]
    return module.CustomTest(rule, vectorized=True, **design)


@every_case
def test_rates_are_those_of_the_enumeration(test, thetas, prior, ns):
    plain, tolerance = enumerated(test), 1e-12 if test.model.discrete else 2e-9
    plans = [(ns[-1], thetas), (Looks(ns), prior)]
    if test.model.discrete:
        plans += [(list(ns), prior), (Looks(ns, stop_on={Decision.REJECT}), thetas)]
    for n, theta in plans:
        quick, slow = er.rates(test, n, theta), er.rates(plain, n, theta)
        for name in ("reject_by_look", "accept_by_look", "undecided"):
            assert getattr(quick, name) == pytest.approx(getattr(slow, name), abs=tolerance), name


@pytest.mark.parametrize("test", COUNT_TESTS + TWO_ARM_TESTS, ids=repr)
def test_regions_and_curves_are_those_of_the_enumeration(test):
    quick, slow = er.partition(test, 9), er.partition(enumerated(test), 9)
    assert np.array_equal(quick.decisions, slow.decisions)
    assert (set(quick.reject), set(quick.accept)) == (set(slow.reject), set(slow.accept))
    theta, null = ((0.7, 0.3), (0.4, 0.4)) if test.model.groups == 2 else (0.7, 0.4)
    curve = er.roc(test, 9, theta, null=null)
    fpr, tpr = (er.rates(enumerated(test), 9, each).reject for each in (null, theta))
    if not isinstance(getattr(test, "threshold", 0), tuple):
        assert np.min(abs(curve.fpr - fpr) + abs(curve.tpr - tpr)) < 1e-11


@every_case
def test_a_pickle_holds_only_the_public_name_and_arguments(test, thetas, prior, ns):
    fresh = pickle.dumps(test.replace())
    er.rates(test, ns[0], thetas)
    assert pickle.dumps(test) == fresh
    assert pickle.loads(fresh) == test
    assert b"exactroc.binomial" not in fresh
    assert b"exactroc.core" not in fresh


@pytest.mark.parametrize("arms", [1, 2])
def test_the_enumeration_is_the_sum_over_all_paths(arms):
    looks, theta = (2, 5, 9), (0.6, 0.3)[:arms]

    def rule(y, n):
        return Decision((7 * int(np.sum(np.multiply(y, (1, 3)[:arms]))) + n) % 5 % 3 - 1)

    going, ended, before = {(0,) * arms: 1.0}, defaultdict(float), 0
    for look, n in enumerate(looks):
        arrived = defaultdict(float)
        for (y, chance), more in product(
            going.items(), product(range(n - before + 1), repeat=arms)
        ):
            arrived[tuple(np.add(y, more))] += (
                chance * stats.binom.pmf(more, n - before, theta).prod()
            )
        going, before = {y: p for y, p in arrived.items() if rule(y, n) == 0}, n
        for y, chance in arrived.items():
            ended[look, rule(y, n)] += chance
    test = (er if arms == 1 else twoarm).CustomTest(rule)
    result = er.rates(test, Looks(looks), theta if arms == 2 else theta[0])
    assert result.reject_by_look == pytest.approx([ended[look, 1] for look in range(3)], abs=1e-14)
    assert result.accept_by_look == pytest.approx([ended[look, -1] for look in range(3)], abs=1e-14)
