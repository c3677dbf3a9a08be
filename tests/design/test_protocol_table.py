"""How a design shows itself, whoever made it."""

import pickle

import numpy as np
import pytest
from scipy import stats

import exactroc as er
from exactroc import ttest, twoarm

SIMON = er.Boundaries([10, 29], [1, 5], [None, 6], null=0.1, theta=0.3)
VACCINE = er.Boundaries(
    [10, 29], None, None, null=0.9, reject_lower=[None, 23], accept_upper=[9, 24]
)
PETO = er.ByLook([20, 40, 60], [ttest.PValue(alpha, groups=2) for alpha in (0.001, 0.001, 0.05)])
TABLES = er.ByLook(
    [20, 40],
    [twoarm.PValue(0.01, method="chi2", ratio=2), twoarm.PValue(0.04, method="chi2", ratio=2)],
    theta=(0.5, 0.2),
)
DESIGNS = [SIMON, VACCINE, PETO, TABLES]


def test_simons_design():
    table, binom = SIMON.table, stats.binom
    first = np.arange(2, 11)
    size, power = (binom.pmf(first, 10, p) @ binom.sf(5 - first, 19, p) for p in (0.1, 0.3))
    expected = {
        "n": [10, 29],
        "accept_at_most": [1, 5],
        "reject_at_least": [None, 6],
        "reject_p": [None, binom.sf(5, 29, 0.1)],
        "accept_p": [binom.sf(1, 10, 0.1), None],
        "alpha_spent": [0, size],
        "alpha_nonbinding": [0, binom.sf(5, 29, 0.1)],
        "beta_spent": [binom.cdf(1, 10, 0.3), 1 - power],
        "stop_null": [binom.cdf(1, 10, 0.1), binom.sf(1, 10, 0.1)],
        "stop_theta": [binom.cdf(1, 10, 0.3), binom.sf(1, 10, 0.3)],
    }
    assert list(table) == list(expected)
    for name, values in expected.items():
        assert table[name].tolist() == pytest.approx(values), name
    for shown in str(SIMON), SIMON._repr_html_():
        assert f"{power:.6g} at theta = 0.3" in shown
        assert f"{size:.6g}" in shown


def test_accepting_on_many_events_mirrors_accepting_on_few():
    mirror = er.rates(VACCINE, VACCINE.looks, [0.9, 0.7])
    original = er.rates(SIMON, SIMON.looks, [0.1, 0.3])
    assert mirror.reject_by_look == pytest.approx(original.reject_by_look)
    assert mirror.accept_by_look == pytest.approx(original.accept_by_look)
    assert VACCINE.decide(np.arange(11), 10).tolist() == [0] * 9 + [-1] * 2
    assert VACCINE.table["accept_at_least"].tolist() == [9, 24]


def test_bounds_that_contradict_each_other_are_refused():
    with pytest.raises(ValueError, match="reject_lower must be below accept_upper"):
        er.Boundaries([10], None, None, reject_lower=[4], accept_upper=[4])
    with pytest.raises(ValueError, match="lower or accept_upper must be None"):
        er.Boundaries([10], [2], None, accept_upper=[8])
    with pytest.raises(TypeError, match="theta must be one value"):
        er.Boundaries([10], [2], [3], theta=[0.1, 0.3])


def test_tests_on_different_scales_share_no_design():
    tests = [twoarm.PValue(null=0.5, method="chi2", scale=each) for each in ("ratio", "difference")]
    with pytest.raises(ValueError, match="on one scale"):
        er.ByLook([10, 20], tests)


def test_t_bounds():
    critical = stats.t.isf([0.0005, 0.0005, 0.025], [38, 78, 118])
    assert PETO.table["reject_at_least"] == pytest.approx(critical)
    assert PETO.table["reject_at_most"] == pytest.approx(-critical)
    assert PETO.table["reject_p"].tolist() == [0.001, 0.001, 0.05]


def test_two_arms_show_the_difference_at_the_expected_total():
    assert TABLES.table["n2"].tolist() == [40, 80]
    for row, test in zip(TABLES.table.rows(), TABLES.tests, strict=True):
        n1, n2 = row["n"], row["n2"]
        y1 = np.arange(round(0.3 * (n1 + n2)) + 1)
        y2 = y1[::-1]
        difference = y1 / n1 - y2 / n2
        rejects = np.abs(difference) / np.sqrt(0.21 * (1 / n1 + 1 / n2)) >= stats.norm.isf(
            test.alpha / 2
        )
        assert row["reject_at_least"] == pytest.approx(difference[rejects & (difference > 0)].min())
        assert row["reject_at_most"] == pytest.approx(difference[rejects & (difference < 0)].max())
    assert "at null = (0.3, 0.3)" in str(TABLES)


def test_a_schedule_that_does_not_stop_to_accept_shows_no_such_bound():
    design = SIMON.replace(looks=er.Looks([10, 29], stop_on={er.Decision.REJECT}))
    assert design.table["accept_at_most"].tolist() == [None, 5]
    assert not {"accept_p", "alpha_nonbinding"} & set(design.table)


def test_other_tests_get_the_nominal_level_of_their_bound():
    design = er.ByLook([20, 40], [er.BayesFactor(10), er.BayesFactor(3)])
    upper = design.table["reject_at_least"]
    assert design.table["reject_p"] == pytest.approx(2 * stats.binom.sf(upper - 1, [20, 40], 0.5))


def test_early_acceptances_off_the_line_that_is_shown_still_count():
    design = er.ByLook([20, 40], [twoarm.BayesFactor(3)] * 2)
    assert design.table["accept_at_most"][0] is None
    overruled = er.Looks([20, 40], stop_on={er.Decision.REJECT})
    expected = er.rates(design, overruled, (0.5, 0.5)).reject
    assert design.table["alpha_nonbinding"][-1] == pytest.approx(expected)


def test_a_sweep_keeps_its_own_theta():
    table = er.sweep([SIMON, SIMON.replace(theta=0.4)], [SIMON.looks], [0.1, 0.2])
    assert table["theta"].tolist() == [0.1, 0.2] * 2


def test_scattered_regions_are_listed():
    odd = er.CustomTest(lambda y, n: y % 3 == 1)
    assert er.ByLook([4, 6], [odd, odd]).table["reject"].tolist() == ["1, 4", "1, 4"]


def test_without_a_null_or_beyond_the_limits_it_still_prints():
    assert list(er.Boundaries([5, 9], [0, 4], [5, 5]).table) == [
        "n",
        "accept_at_most",
        "reject_at_least",
    ]
    assert "no table" in str(er.Boundaries([10**8, 10**9], None, [10**8, 10**9], null=0.5))


@pytest.mark.parametrize("design", DESIGNS)
def test_repr_is_a_call_and_titles_stay_on_one_line(design):
    names = vars(er) | {"ttest": ttest, "twoarm": twoarm}
    for copy in eval(repr(design), names), pickle.loads(pickle.dumps(design)):
        assert (copy, copy.theta) == (design, design.theta)
    assert "\n" in str(design)
    assert "\n" not in f"{design}"
    title = repr(er.rates(design, design.looks, design.theta or 0.4)).splitlines()[0]
    assert f"{design}" in title


def test_the_plot_has_counts_and_futility_stops():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    ax = SIMON.plot(figure.subplots())
    drawn = {line.get_label(): list(line.get_ydata()) for line in ax.lines}
    assert drawn["accept at or below"] == [1, 5]
    assert drawn["reject at or above"] == pytest.approx([np.nan, 6], nan_ok=True)
