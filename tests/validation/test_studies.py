"""Tables with a row for each simulated study."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

import exactroc as er
from benchmarks import simulations
from exactroc.validation.rounding import unrounded_range

PRINTED = {
    "every digit": repr,
    "four digits": "{:.4g}".format,
    "one digit": "{:.1g}".format,
    "three decimals": "{:.3f}".format,
    "a journal": lambda p: "<.001" if p < 0.001 else f"{p:.{2 if p > 0.01 else 3}f}",
    "a narrow cell": lambda p: f"{p:.9f}" if p > 1e-4 else f"{p:.5E}",
    "a decimal comma": lambda p: f"{p:.5f}".replace(".", ","),
}


def binomial_studies(seed=1, theta=0.7, size=400):
    y = np.random.default_rng(seed).binomial(50, theta, size)
    p = np.minimum(2 * stats.binom.cdf(np.minimum(y, 50 - y), 50, 0.5), 1)
    return {"n": 50, "theta": theta, "y": y, "pvalue": p}


def without(table, *names):
    return {name: values for name, values in table.items() if name not in names}


@pytest.mark.parametrize("name", PRINTED)
def test_values_are_compared_at_the_digits_given(name):
    table = binomial_studies()
    exact, row = table["pvalue"].copy(), int(np.argmax(table["y"] == 31))

    def printed():
        return table | {"pvalue": list(map(PRINTED[name], table["pvalue"].tolist()))}

    check = er.check_rates(printed())
    assert (check.ok, er.check_rates(without(printed(), "y")).ok) == (True, True)
    assert check.exact == pytest.approx(exact, rel=1e-10)
    table["pvalue"][row] += {"one digit": 0.1, "a journal": 0.01}.get(name, 0.001)
    assert er.check_rates(printed()).mismatches == [row + 1]


@pytest.mark.parametrize("seed", range(20))
def test_a_printed_number_is_within_its_range(seed):
    rng = np.random.default_rng(seed)
    values = rng.choice([-1, 1], 300) * np.exp(rng.normal(0, rng.choice([1, 5, 50]), 300))
    for form in ("{:.1g}", "{:.2g}", "{:.7g}", "{:.2f}", "{:.3f}", "{:.6f}"):
        some = values[: rng.choice([3, 30, 300])]
        least, most = unrounded_range(np.array([float(form.format(value)) for value in some]))
        assert ((least - 1e-12 * abs(some) <= some) & (some <= most + 1e-12 * abs(some))).all()


def test_the_counts_are_judged_against_scipys_distributions():
    cells = er.check_rates(binomial_studies()).counts.table
    cuts = [float(event.removeprefix("y ≤ ")) for event in cells["event"]]
    assert cells["exact"] == pytest.approx(stats.binom.cdf(cuts, 50, 0.7))
    t = stats.nct.rvs(9, 0.5 * 10**0.5, size=300, random_state=1)
    table = {"n": 10, "d": 0.5, "t": t, "pvalue": 2 * stats.t.sf(abs(t), 9)}
    cells = er.check_rates(table).counts.table
    cuts = [float(event.removeprefix("t ≤ ")) for event in cells["event"]]
    assert cells["exact"] == pytest.approx(stats.nct.cdf(cuts, 9, 0.5 * 10**0.5), abs=1e-5)
    cells = er.check_rates(without(table, "t") | {"d": 0}).counts.table
    cuts = [float(event.removeprefix("pvalue ≤ ")) for event in cells["event"]]
    assert cells["exact"] == pytest.approx(cuts, rel=1e-5, abs=1e-9)


def test_the_false_alarm_bound_covers_the_whole_table():
    for dropped in ((), ("y",)):
        tables = (without(binomial_studies(seed, size=60), *dropped) for seed in range(40))
        assert sum(not er.check_rates(table, false_alarm=0.2) for table in tables) <= 0.2 * 40


def test_data_drawn_wrongly_fail_though_every_value_is_right():
    check = er.check_rates(binomial_studies() | {"theta": 0.67})
    assert (check.ok, check.mismatches, check.table["ok"].any()) == (False, [], False)
    assert er.check_rates(without(binomial_studies(), "theta")).counts is None


def test_studies_that_each_have_a_theta_of_their_own_are_pooled():
    rng = np.random.default_rng(1)
    theta = rng.uniform(0.3, 0.7, 3000)
    for bias, ok in ((0, True), (0.02, False)):
        y = rng.binomial(30, theta + bias)
        table = {"n": 30, "theta": theta, "y": y, "bf10": simulations.bayes_factors(y, 30)}
        settings = {"prior_a": 2, "prior_b": 2}
        assert er.check_rates(table, settings=settings, independent=True).ok == ok


def test_both_values_in_one_row(tmp_path):
    table = binomial_studies()
    table |= {"bf10": 1 / simulations.bayes_factors(table["y"], 50), "prior_a": 2, "prior_b": 2}
    check = er.check_rates(table)
    assert check.diagnosis == {"bf": ["BF01 for BF10"]}
    assert repr(pickle.loads(pickle.dumps(check))) == repr(check)
    assert check.plot(Figure().subplots()).has_data()
    check.to_csv(tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    assert written["exact_value_bf10"].to_numpy() == pytest.approx(1 / table["bf10"])
    assert er.check_rates(tmp_path / "out.csv").diagnosis == check.diagnosis
    own = {"n": 50, "y": table["y"], "p": table["pvalue"]}
    assert er.check_rates(own, test={"p": er.PValue()}).ok


def test_blanks_and_doubled_tails_above_one_are_no_fault():
    table = binomial_studies(theta=0.5)
    table["pvalue"] = 2 * stats.binom.cdf(np.minimum(table["y"], 50 - table["y"]), 50, 0.5)
    table["pvalue"][:3] = np.nan
    check = er.check_rates(table)
    assert check.ok
    assert "a blank pvalue may be any value (3 rows)" in check.assumed
    with pytest.raises(ValueError, match="row 4: pvalue must be from 0 to 1"):
        er.check_rates(table | {"pvalue": table["pvalue"] * 1000})


def test_decisions_without_outcomes_are_counted():
    table = without(binomial_studies(size=2000), "y") | simulations.PVALUE
    assert er.check_rates(table | {"decision": table["pvalue"] <= 0.05}).ok
    check = er.check_rates(table | {"decision": table["pvalue"] <= 0.1})
    assert "one tail for two: the smaller tail is not doubled" in check.suspects


def test_decisions_on_a_rounded_t_and_on_two_arms():
    table = simulations.PVALUE | {"n": 10, "t": [2.26, 2.26, 2.25, 2.28], "decision": [0, 1, 0, 0]}
    check = er.check_rates(table)
    assert (check.mismatches, "t" in repr(check)) == ([2.28], True)
    assert check.plot(Figure().subplots()).has_data()
    pairs = {"n": 5, "n2": 10, "y1": [5, 5, 2], "y2": [0, 10, 4], "decision": [True, True, False]}
    assert er.check_rates(simulations.PVALUE | pairs).mismatches == [(5, 10)]


@pytest.mark.parametrize("n_is_where_it_ended", [False, True])
def test_studies_that_stop_early(n_is_where_it_ended):
    looks, rows = np.array([[10], [20], [30]]), np.arange(500)
    y = np.random.default_rng(1).binomial(10, 0.7, (3, 500)).cumsum(axis=0)
    bf10 = simulations.bayes_factors(y, looks)
    end = np.argmax((bf10 > 3) | (bf10 < 1 / 3) | (looks == 30), axis=0)
    table = {"method": "bf", "threshold": 3, "prior_a": 2, "prior_b": 2, "looks": "10 20 30"}
    table |= {"n": looks[end, 0] if n_is_where_it_ended else 30, "theta": 0.7}
    check = er.check_rates(table | {"y": y[end, rows], "bf10": bf10[end, rows]})
    assert check.ok
    assert check.exact == pytest.approx(bf10[end, rows])
    check = er.check_rates(table | {"n": 30, "y": y[-1], "bf10": bf10[-1]})
    assert check.suspects == ["only the last look is tested"]
