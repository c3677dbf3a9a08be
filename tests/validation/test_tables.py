"""Tables of every model and shape, under the user's own names."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import exactroc as er
from benchmarks import simulations
from exactroc import ttest, twoarm
from exactroc.cli import main
from exactroc.testing import assert_rates
from exactroc.validation.faulty_twoarm import Yates

MISTAKES = [(kind, name) for kind, (_, names) in simulations.KINDS.items() for name in names]
RATES = {"method": "pvalue", "threshold": 0.05, "n": 20, "reps": 100, "rejections": 5}


def simulated(simulate, **options):
    return simulate(np.random.default_rng(1), **options)


@pytest.mark.parametrize("kind", simulations.KINDS)
def test_a_correct_simulation_agrees(kind):
    assert simulations.check(simulated(simulations.KINDS[kind][0]))


@pytest.mark.parametrize(("kind", "name"), MISTAKES)
def test_each_mistake_is_caught_and_named(kind, name):
    simulate, mistakes = simulations.KINDS[kind]
    check = simulations.check(simulated(simulate, **mistakes[name]))
    assert not check.ok
    assert check.suspects[0].startswith(name) if name[0] != "(" else not check.suspects


def power_of_t(n1, n2, d):
    df, shift = n1 + n2 - 2, d * np.sqrt(n1 * n2 / (n1 + n2))
    return sum(stats.nct.sf(stats.t.isf(0.025, df), df, side * shift) for side in (1, -1))


@pytest.mark.parametrize(
    "second", [{"n2": [20, 40]}, {"ratio": "0.666666666666667"}, {"ratio": "2/3"}]
)
@pytest.mark.parametrize("test", [None, ttest.PValue(groups=2)])
def test_the_second_group_has_the_size_given(second, test):
    check = er.check_rates(RATES | {"n": [30, 60], "d": 0.5} | second, test=test)
    assert check.exact == pytest.approx(power_of_t(np.array([30, 60]), np.array([20, 40]), 0.5))


@pytest.mark.parametrize(
    ("settings", "test"),
    [
        ({"d": 0, "null": 0.1, "alternative": "less"}, ttest.PValue(null=0.1, alternative="less")),
        (
            {"d": 0, "method": "bf", "threshold": 3, "prior_scale": 1},
            ttest.BayesFactor(3, prior=er.Cauchy(1)),
        ),
        (
            {"d": 0, "method": "ci_rope", "threshold": 0.9, "rope_low": "-Inf", "rope_high": 0.2},
            ttest.CIRope((-np.inf, 0.2), level=0.9),
        ),
        (
            {"d": 0, "variant": "Welch", "sd_ratio": 2},
            ttest.PValue(groups=2, equal_var=False, sd_ratio=2),
        ),
        ({"theta1": 0.3, "theta2": 0.2, "d": 0.1, "n2": 30}, twoarm.PValue(ratio=1.5)),
        (
            {
                "theta1": 0.3,
                "theta2": 0.2,
                "method": "bf",
                "threshold": 3,
                "prior_a": 1,
                "prior_b": 2,
            },
            twoarm.BayesFactor(3, prior=er.Beta(1, 2)),
        ),
        (
            {"theta1": 0.3, "theta2": 0.2, "variant": "chi2", "null": -0.1},
            twoarm.PValue(method="chi2", null=-0.1),
        ),
        ({"theta": 0.7, "d": 0.2}, er.PValue()),
    ],
)
def test_settings_build_the_test_that_the_report_opens_with(settings, test):
    check = er.check_rates(RATES | settings)
    truth = (0.3, 0.2) if "theta1" in settings else settings.get("theta", 0)
    assert check.exact == pytest.approx([er.rates(test, 20, truth).reject])
    assert repr(check).replace(".0,", ",").replace(".0)", ")").startswith(f"Read as {test} on")


def test_yates_is_that_of_scipy():
    tables = [(3, 12), (9, 10), (10, 15), (20, 4), (0, 7)]
    expected = [stats.chi2_contingency([[a, 20 - a], [b, 30 - b]]).pvalue for a, b in tables]
    assert Yates(method="chi2", ratio=1.5).pvalue(tables, 20) == pytest.approx(expected)
    assert_rates(simulated(simulations.two_arm_rates, yates=True) | {"variant": "yates"})


def test_rows_with_and_without_a_schedule():
    check = er.check_rates(
        RATES | {"n": 3, "threshold": 0.5, "theta": 0.5, "looks": ["", "2 3", "3"]}
    )
    assert check.exact == pytest.approx(
        [1 / 4, 1 / 2, 1 / 4]
    )  # all alike after two, or after three
    only_rejects = er.Looks([10, 20], stop_on={er.Decision.REJECT})
    table = {"theta": 0.7, "reps": 1, "rate": 1}
    check = er.check_rates(table, test=er.BayesFactor(2), settings={"looks": only_rejects})
    assert check.exact == [er.rates(er.BayesFactor(2), only_rejects, 0.7).reject]


LOOKS = er.Looks([10, 20, 30])


@pytest.mark.parametrize(
    ("test", "n", "truth"),
    [
        (ttest.PValue(groups=2, ratio=2, equal_var=False, sd_ratio=0.3), 8, {"d": 0.8}),
        (ttest.PValue(groups=2, ratio=2, sd_ratio=0.3), 8, {"d": 0.8}),
        (ttest.CIRope((-1, 1), scale="raw", groups=2), 20, {"d": 1.5}),
        (ttest.Statistic(lambda t, n: t, 2, vectorized=True), LOOKS, {"d": 0.3}),
        (twoarm.Posterior(), LOOKS, {"theta1": 0.5, "theta2": 0.3}),
        (
            er.ByLook(LOOKS, [er.PValue(alpha) for alpha in (0.01, 0.02, 0.04)]),
            LOOKS,
            {"theta": 0.7},
        ),
        (
            er.Predictive(er.Posterior(), 30, prior=er.Beta(1, 1), accept_below=0.1),
            LOOKS,
            {"theta": 0.65},
        ),
    ],
)
@pytest.mark.parametrize("kept", [1, 0.7])
def test_any_test_is_checked_as_a_simulation_and_as_a_table(test, n, truth, kept):
    def run(n, theta, reps, rng):
        return int(kept * er.simulate(test, n, theta, reps=reps, rng=rng).rejections)

    theta = tuple(truth.values()) if len(truth) > 1 else next(iter(truth.values()))
    table = truth | {"looks" if n is LOOKS else "n": n, "reps": 4000}
    checks = (
        er.check_simulation(run, test, n, [theta], reps=4000, rng=1),
        er.check_rates(table | {"rejections": run(n, theta, 4000, 2)}, test=test),
    )
    assert [check.ok for check in checks] == [kept == 1] * 2


def test_fresh_data_with_a_test_for_each_look():
    design = er.ByLook([10, 30], [ttest.PValue(0.02), ttest.PValue(0.04)])
    table = {"d": 0, "reps": 10**6, "rate": 1 - 0.98 * 0.96}
    assert er.check_rates(table, test=design).suspects[0] == "fresh data at each look"


def test_a_wide_table_is_written_back_wide(tmp_path):
    table = pd.DataFrame(simulated(simulations.wide_rates, constant=False)).rename(
        columns={"n": "N"}
    )
    counts = table.assign(power_p=(table["power_p"] * table["reps"]).round().astype(int))
    for each in (table, counts):
        check = er.check_rates(each, test=simulations.WIDE)
        assert list(check.diagnosis) == ["power_bf"]
    check.to_csv(tmp_path / "out.csv")
    er.check_rates(tmp_path / "out.csv", test=simulations.WIDE).to_csv(tmp_path / "again.csv")
    written = pd.read_csv(tmp_path / "again.csv")
    assert written.shape == (9, 5 + 6)
    assert written.iloc[:, :5].equals(counts)
    assert (written["agrees_power_p"].all(), written["agrees_power_bf"].all()) == (True, False)


OWN_NAMES = '"","N","n","effect","nsim","power"\n"1",20,40,0.5,1000,0.34\n'


def test_the_command_says_what_would_mend_a_table(tmp_path, capsys):
    (path := tmp_path / "own.csv").write_text(OWN_NAMES)
    command = ["check", str(path), "--column", "n=N"]
    assert main(command) == 2
    message = capsys.readouterr().err
    remedies = [
        "--column d=effect",
        "--column reps=nsim",
        "--column rate=power",
        "--set method=pvalue",
    ]
    assert all(part in message for part in (*remedies, "--set threshold=", "'effect', 'nsim'"))
    command += [*" ".join(remedies).split(), "--set", "threshold=0.05"]
    assert main(command) == 1
    assert "two groups for one sample" in capsys.readouterr().out
    assert main([*command, "--set", "groups=2"]) == 0
    assert main([*command, "--set", "groups"]) == main([*command, "--set", "method=bf"]) == 2


COUNT = RATES | {"theta": 0.5}
MISUNDERSTOOD = {
    "'groups' is for .* but the table is of one count.*--column d=": (COUNT | {"groups": 2}, {}),
    "setting n2 is for": (COUNT, {"settings": {"n2": 30}}),
    "'prior_a' is for .* prior_scale": (RATES | {"d": 0, "prior_a": 1}, {}),
    "'sd_ratio' is for a t-test": (RATES | {"theta1": 0.1, "theta2": 0.1, "sd_ratio": 2}, {}),
    "groups must be 2": (RATES | {"theta1": 0.1, "theta2": 0.1, "groups": 1}, {}),
    "columns of one count .* and a t-test": (COUNT | {"d": 0.5}, {}),
    "needs a column 'theta2'": (RATES | {"theta1": 0.1}, {}),
    "needs a column 'd': --column d=theta": (COUNT, {"test": ttest.PValue()}),
    "n must be the last of the looks": (COUNT | {"looks": 5}, {}),
    "looks must be the sample sizes in increasing order": (COUNT | {"looks": "20 10"}, {}),
    "ratio must be the row's n2 / n": (RATES | {"d": 0, "n2": 30, "ratio": 2}, {}),
    "ratio must be 1 unless groups=2": (RATES | {"d": 0, "n2": 30, "groups": 1}, {}),
    "bf assumes equal variances": (RATES | {"d": 0, "method": "bf", "variant": "welch"}, {}),
    "row 2: a t-test needs more than 1": (RATES | {"d": 0, "n": [5, 1]}, {}),
    "groups is 2, but the test is": (RATES | {"d": 0, "groups": 2}, {"test": ttest.PValue()}),
    "n2 is 30 at n = 20": (RATES | {"d": 0, "n2": 30}, {"test": ttest.PValue(groups=2, ratio=2)}),
    "differs from row to row": (COUNT | {"threshold": [0.01, 0.05]}, {"test": er.PValue()}),
    "cannot stand beside test=": (COUNT, {"test": er.PValue(), "settings": {"null": 0.3}}),
    "threshold is 0.05, but it is set to 0.01": (COUNT, {"settings": {"threshold": 0.01}}),
    "each name in settings must be one of": (COUNT, {"settings": {"alpha": 0.01}}),
    "has no column 'size'; it has 'method'": (COUNT, {"columns": {"n": "size"}}),
    "for the result.*--column pvalue=p_value": ({"n": 9, "theta": 0.5, "p_value": 0.3}, {}),
}


@pytest.mark.parametrize("message", MISUNDERSTOOD)
def test_a_table_that_is_not_understood_gets_no_verdict(message):
    table, options = MISUNDERSTOOD[message]
    with pytest.raises(ValueError, match=message):
        er.check_rates(table, **options)


def test_a_column_can_be_left_out_or_blank():
    assert_rates(COUNT | {"groups": "A"}, columns={"groups": None})
    assert_rates(COUNT | {"groups": "NA", "pvalue": 0.3, "t": 12.5})
