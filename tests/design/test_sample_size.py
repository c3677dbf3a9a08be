"""`sample_size` with boundaries that are derived at each n."""

import pickle

import numpy as np
import pytest
from scipy import stats

import exactroc as er
from exactroc import sample_size, ttest, twoarm

OBF = "obrien-fleming"
GREATER = {"alternative": "greater"}


# The inflation factors are those of rpact 4.4.0, at a one-sided alpha of 0.025.
@pytest.mark.parametrize(
    ("looks", "power", "futility", "binding", "inflation"),
    [(3, 0.9, OBF, False, 1.05939345420794), (5, 0.8, "pocock", True, 1.1920759684107)],
)
def test_inflation_agrees_with_rpact(looks, power, futility, binding, inflation):
    test, d = ttest.PValue(0.025, known_variance=True, **GREATER), 0.01
    options = {"power": power, "futility": futility, "binding": binding}
    plan = sample_size(test, d, looks=looks, spending=OBF, **options)
    one_look = ((stats.norm.isf(0.025) + stats.norm.ppf(power)) / d) ** 2
    assert plan.n == pytest.approx(inflation * one_look + 0.5, abs=1)


@pytest.mark.parametrize(
    ("test", "theta", "futility"),
    [
        (er.PValue(0.025, null=0.2, **GREATER), 0.4, OBF),
        (er.PValue(0.025, null=0.05, alternative="less"), 0.015, ("power", 2)),
        (ttest.PValue(groups=2), 0.5, None),
        (ttest.PValue(), er.Normal(3, 0.1), None),
        (twoarm.PValue(0.025, method="chi2", **GREATER), (0.7, 0.3), "pocock"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_it_agrees_with_a_design_at_each_n(test, theta, futility):
    def design(n):
        return er.alpha_spending(test, [-(-n // 2), n], futility=futility, theta=theta)

    plan = sample_size(test, theta, looks=2, spending=OBF, futility=futility)
    assert (plan.design, plan.looks) == (design(plan.n), plan.design.looks)
    ns = np.arange(max(plan.first - plan.n // 8, 4), plan.n + plan.n // 8 + 2)
    reached = np.array([er.rates(d, d.looks, theta).reject >= 0.8 for d in map(design, ns)])
    assert (plan.first, plan.n) == (ns[reached][0], ns[~reached].max(initial=3) + 1)
    assert f"{plan.n}" in repr(pickle.loads(pickle.dumps(plan)))


def test_a_schedule_that_is_cut_short_spends_all_of_alpha():
    test = ttest.PValue(known_variance=True)
    plan = sample_size(test, 0.5, looks=er.Looks(range(10, 100, 10)), spending="pocock")
    assert plan.looks.ns == (10, 20, 30, 40)
    assert er.size(plan.design, plan.looks) == pytest.approx(0.05, abs=1e-8)


@pytest.mark.parametrize(
    ("message", "options"),
    [
        ("looks must be given", {"spending": OBF}),
        ("spending must be a shape", {"looks": 3, "futility": OBF}),
        ("spending must be.*'pocok'", {"looks": 3, "spending": "pocok"}),
        ("binding must be False", {"looks": 3, "spending": OBF, "binding": True}),
        ("decision must be", {"looks": 3, "spending": OBF, "decision": "accept"}),
        ("alternative must be", {"looks": 3, "spending": OBF, "futility": OBF}),
        ("past max_n=500", {"looks": 3, "spending": OBF, "max_n": 500}),
        ("inside the null", {"looks": 3, "spending": OBF, "theta": 0.5}),
    ],
)
def test_refusals(message, options):
    with pytest.raises(ValueError, match=message):
        sample_size(er.PValue(), **({"theta": 0.55} | options))
