"""Error spending for z and t."""

import numpy as np
import pytest
from scipy import stats

import exactroc as er
from exactroc import ttest
from exactroc.ttest.engine.spending import RunningZ
from tests.design.spending_reference import SHAPES, budgets

Z = ttest.PValue(0.025, alternative="greater", known_variance=True)


def z_bounds(design):
    return design.table["reject_at_least"].astype(float)


# rpact 4.4.0, getDesignGroupSequential()$criticalValues.
@pytest.mark.parametrize(
    ("ns", "sides", "shape", "expected"),
    [
        (range(20, 101, 20), 1, SHAPES[0], [4.8768849, 3.3570119, 2.6802801, 2.2898168, 2.0310321]),
        ([30, 70, 100], 2, SHAPES[1], [2.3118353, 2.2583463, 2.3061803]),
        ([25, 50, 75, 100], 1, SHAPES[2], [3.1553730, 2.8183472, 2.4391318, 2.0136473]),
        ([10, 45, 80, 120], 2, SHAPES[3], [3.5772544, 2.7095510, 2.3621131, 2.0635546]),
    ],
)
def test_z_bounds_are_those_of_rpact(ns, sides, shape, expected):
    test = Z if sides == 1 else ttest.PValue(0.05, known_variance=True)
    assert z_bounds(er.alpha_spending(test, ns, shape=shape)) == pytest.approx(expected, abs=1e-7)


def test_twenty_looks_are_those_of_gsdesign_on_its_finest_grid():
    # gsDesign 3.9.0, gsDesign(k=20, test.type=1, sfu=sfPower, sfupar=2, r=80, tol=1e-10).
    bounds = z_bounds(er.alpha_spending(Z, range(20, 401, 20), shape=("power", 2)))
    assert bounds[4::5] == pytest.approx([3.12202149, 2.72333144, 2.44437055, 2.21968418], abs=2e-8)


# rpact 4.4.0, with typeBetaSpending; theta is where these looks have the power.
@pytest.mark.parametrize(
    ("ns", "settings", "upper", "lower"),
    [
        (
            [50, 100, 150],
            {"futility": "obrien-fleming", "theta": 0.272415065808089, "power": 0.9},
            [3.7103029, 2.5114275, 1.9930475],
            [-0.6945412, 1.0024596],
        ),
        (
            [20, 40, 60, 80, 100],
            {"futility": "pocock", "theta": 0.305883325963729, "power": 0.8, "binding": True},
            [4.8768849, 3.3569931, 2.6765280, 2.2586206, 1.8537397],
            [-0.1946010, 0.4847596, 1.0056870, 1.4401096],
        ),
    ],
)
def test_z_futility_is_that_of_rpact(ns, settings, upper, lower):
    design = er.alpha_spending(Z, ns, **settings)
    assert z_bounds(design) == pytest.approx(upper, abs=1e-6)
    accept_above = [test.accept_above for test in design.tests[:-1]]
    assert stats.norm.isf(accept_above) == pytest.approx(lower, abs=1e-6)
    power = er.rates(design, design.looks, settings["theta"]).reject
    assert power == pytest.approx(settings["power"], abs=1e-6)


@pytest.mark.parametrize("binding", [False, True])
def test_the_shortcut_for_z_agrees_with_the_general_step(binding, monkeypatch):
    def levels():
        test = Z.replace(alternative="less", null=0.2, groups=2, ratio=1.5)
        ns = [7, 30, 33, 80, 200]
        design = er.alpha_spending(test, ns, futility="pocock", theta=-0.05, binding=binding)
        return [each.alpha for each in design.tests] + [t.accept_above for t in design.tests[:-1]]

    quick = levels()
    monkeypatch.setattr(RunningZ, "serves", lambda sizes: False)
    assert levels() == pytest.approx(quick, rel=1e-8, abs=0)


@pytest.mark.parametrize("shape", SHAPES[:2])
@pytest.mark.parametrize(
    ("test", "ns"),
    [
        (ttest.PValue(), [2, 3, 6, 12]),
        (ttest.PValue(upper_share=0.8, groups=2, ratio=0.6), [5, 20, 21, 60]),
        (ttest.PValue(null=0.4), [8, 16, 40]),
        (ttest.PValue(null=-0.3, alternative="less", groups=2), [10**4, 10**5, 10**6]),
        (ttest.PValue(known_variance=True, upper_share=0.1), [500, 501, 1000]),
    ],
)
def test_each_tail_spends_its_share_on_the_joint_law(test, ns, shape):
    design = er.alpha_spending(test, ns, shape=shape)
    for look in range(len(ns)):
        result = er.rates(design, er.Looks(ns[: look + 1]), test.null)
        for spent, share in zip(
            (result.reject_lower, result.reject_upper), test.shares, strict=True
        ):
            budget = budgets(shape, ns, 0.05 * share)[look] if share else 0
            assert spent == pytest.approx(budget, abs=1e-10)
    assert er.size(design, design.looks) <= 0.05


@pytest.mark.parametrize("binding", [False, True])
@pytest.mark.parametrize("sign", [1, -1])
def test_t_futility_spends_beta(sign, binding):
    ns, test = [4, 9, 15, 24], ttest.PValue(alternative="greater" if sign > 0 else "less")
    design = er.alpha_spending(
        test, ns, futility=("power", 2), theta=0.6 * sign, power=0.9, binding=binding
    )
    accepted = er.rates(design, design.looks, 0.6 * sign).accept_by_look.cumsum()
    assert accepted[:-1] == pytest.approx(budgets(("power", 2), ns, 0.1)[:-1], abs=2e-10)
    looks = design.looks if binding else er.Looks(ns, stop_on={er.Decision.REJECT})
    rejected = er.rates(design, looks, 0).reject_by_look.cumsum()
    assert rejected == pytest.approx(budgets("obrien-fleming", ns, 0.05), abs=1e-10)


def test_raw_data_spend_alpha_where_the_nominal_levels_of_z_do_not():
    ns, reps = [2, 3, 4, 5], 10**6
    data = np.random.default_rng(1).standard_normal((reps, 5))
    t = np.array([data[:, :n].mean(1) / data[:, :n].std(1, ddof=1) * n**0.5 for n in ns])

    def errors_from_alpha(known_variance):
        test = ttest.PValue(known_variance=known_variance)
        levels = np.array(
            [each.alpha for each in er.alpha_spending(test, ns, shape="pocock").tests]
        )
        rejects = (np.abs(t.T) >= stats.t.isf(levels / 2, np.array(ns) - 1)).any(axis=1)
        return abs(rejects.mean() - 0.05) / np.sqrt(0.05 * 0.95 / reps)

    assert errors_from_alpha(False) < 3 < 20 < errors_from_alpha(True)


@pytest.mark.parametrize("known_variance", [False, True])
def test_looks_with_nothing_to_spend(known_variance):
    test, ns = ttest.PValue(known_variance=known_variance), [10, 20, 30, 40, 50]
    design = er.alpha_spending(test, ns, shape=lambda t: 0 if t < 0.3 else 0.5 if t < 1 else 1)
    spent = er.rates(design, design.looks, 0).reject_by_look
    assert spent == pytest.approx([0, 0.025, 0, 0, 0.025], abs=1e-10)
    assert [bound is None for bound in design.table["reject_at_least"]] == [1, 0, 1, 1, 0]


def test_one_look_is_the_test_itself():
    for test in Z, ttest.PValue(0.01, null=0.3, upper_share=0.7):
        assert er.alpha_spending(test, [30]).tests == (test,)


@pytest.mark.parametrize("binding", [False, True])
@pytest.mark.parametrize("known_variance", [False, True])
def test_futility_is_capped_at_efficacy(known_variance, binding):
    test = Z.replace(known_variance=known_variance)
    design = er.alpha_spending(test, [30, 60, 90], futility="pocock", theta=3, binding=binding)
    assert design.tests[0].accept_above == design.tests[0].alpha
    assert er.rates(design, design.looks, 0.5).expected_n == pytest.approx(30)
