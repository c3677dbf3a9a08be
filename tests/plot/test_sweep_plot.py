"""What `sweep(...).plot()` draws, against `rates` of one test at a time."""

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy import stats

import exactroc as er
from exactroc import ttest, twoarm

ROPE = (0.25, 0.35)
FOUR = {
    "p": er.PValue(null=0.3),
    "BF": er.BayesFactor(null=0.3),
    "CI": er.CIRope(ROPE),
    "HDI": er.HDIRope(ROPE),
}
NS, THETAS = [40, 20, 60], [0.4, 0.45, 0.5, 0.55]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def by_label(ax):
    return {line.get_label(): line for line in ax.get_lines()}


def legend_texts(ax):
    legend = ax.get_legend() or ax.figure.legends[0]
    return [" ".join(text.get_text().split()) for text in legend.get_texts()]


def test_each_test_has_a_colour_and_each_theta_a_panel():
    first = er.sweep(FOUR, NS, THETAS).plot()
    panels = first.figure.axes
    assert panels[0] is first
    assert [ax.get_title() for ax in panels] == [f"θ = {theta}" for theta in THETAS]
    assert legend_texts(first) == list(FOUR)
    for ax, theta in zip(panels, THETAS, strict=True):
        for (label, line), test in zip(by_label(ax).items(), FOUR.values(), strict=True):
            expected = [sorted(NS), er.rates(test, sorted(NS), theta).reject]
            np.testing.assert_allclose(line.get_data(), expected)
            assert line.get_color() == by_label(first)[label].get_color()
    assert len({line.get_color() for line in first.get_lines()}) == 4


def test_against_fpr_a_line_joins_only_the_thresholds_of_one_method():
    priors, thresholds = (er.Beta(1, 1), er.Beta(5, 1)), (10, 3, 1.5)
    tests = [er.BayesFactor(k, prior=prior) for k in thresholds for prior in priors]
    ax = er.sweep([*tests, er.CIRope((0.45, 0.55))], [20, 50], 0.7).plot(x="fpr")
    lines = by_label(ax)
    assert len(lines) == 6
    line = lines["n = 50, BayesFactor, prior = Beta(5, 1)"]
    expected = [er.rates(test, 50, [0.5, 0.7]).reject for test in tests[1::2]]
    np.testing.assert_allclose(line.get_xydata(), expected)
    point = lines["n = 50, CIRope"]
    assert (point.get_linestyle(), point.get_color()) == ("None", line.get_color())
    assert (ax.get_title(), ax.get_ylabel()) == ("θ = 0.7", "True positive rate")


def test_one_given_axes_hold_every_line_and_tell_them_apart():
    ax = Figure().subplots()
    assert er.sweep(FOUR, NS, THETAS).plot(ax) is ax
    assert len({(line.get_color(), line.get_linestyle()) for line in ax.get_lines()}) == 16
    assert set(legend_texts(ax)) == {*FOUR, *(f"θ = {theta}" for theta in THETAS)}


def test_chosen_columns_and_given_panels():
    table, panels = er.sweep(FOUR, NS, THETAS), Figure().subplots(2, 2)
    table["percent"] = np.round(100 * table["theta"])
    table.plot(panels, x="percent", y="undecided", hue="n", col="label", lw=3)
    assert [ax.get_title() for ax in panels.flat] == list(FOUR)
    line = by_label(panels[0, 1])["n = 60"]
    expected = [[40, 45, 50, 55], er.rates(FOUR["BF"], 60, THETAS).undecided]
    np.testing.assert_allclose(line.get_data(), expected)
    assert line.get_linewidth() == 3
    assert all(ax.get_legend() for ax in panels.flat)


def test_a_setting_as_x():
    tests = [ttest.BayesFactor(k, groups=groups) for groups in (1, 2) for k in (3, 10)]
    line = by_label(er.sweep(tests, 30, 0.5).plot(x="threshold"))["BayesFactor, groups = 2"]
    expected = [er.rates(test, 30, 0.5).reject for test in tests[2:]]
    np.testing.assert_allclose(line.get_data(), [[3, 10], expected])


def test_pairs_of_proportions_lie_along_the_one_that_varies():
    pairs = [(theta, 0.3) for theta in THETAS]
    ax = er.sweep({"$a$": twoarm.PValue(), "_b": twoarm.BayesFactor()}, 20, pairs).plot()
    assert (ax.get_xlabel(), legend_texts(ax)) == ("θ1", [r"\$a\$", "_b"])
    assert [line.get_xdata().tolist() for line in ax.get_lines()] == [THETAS] * 2


def test_close_values_keep_their_own_panels():
    figure = er.sweep(FOUR, NS, [0.500001, 0.500002]).plot().figure
    assert [ax.get_title() for ax in figure.axes] == ["θ = 0.500001", "θ = 0.500002"]


def test_a_second_sweep_moves_theta_from_the_title_to_the_legend():
    tests = {name: FOUR[name] for name in ("p", "BF")}
    ax = er.sweep(tests, NS, 0.5).plot()
    er.sweep(tests, NS, 0.6).plot(ax)
    assert ax.get_title() == ""
    assert legend_texts(ax) == ["p, θ = 0.5", "BF, θ = 0.5", "p, θ = 0.6", "BF, θ = 0.6"]
    assert len({line.get_color() for line in ax.get_lines()}) == 4


def test_one_test_at_one_theta_shows_every_decision():
    assert legend_texts(er.sweep(FOUR["BF"], NS, 0.5).plot()) == ["reject", "undecided", "accept"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "power"}, r"x must be .*'reject'.*got 'power'"),
        ({"hue": "reject"}, r"hue must be .*got 'reject'"),
        ({"ax": Figure().subplots(), "col": "theta"}, "a list of 40 axes"),
        ({"x": "n", "col": "theta"}, r"at most 36 values \(this has 40\)"),
        ({"x": "alpha", "y": "level"}, "no row has a value for both"),
    ],
)
def test_what_cannot_be_drawn_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        er.sweep(FOUR, NS, np.linspace(0.3, 0.7, 40)).plot(**options)


def test_designs_that_differ_in_a_setting_named_like_a_result_are_not_joined():
    designs = [er.Boundaries([10, 20], [None, None], [9, 15], reject_lower=[k, 5]) for k in (0, 2)]
    thetas = [0.2, 0.5, 0.8]
    ax = er.sweep(designs, designs[0].looks, thetas).plot(y="expected_n")
    for line, design in zip(ax.get_lines(), designs, strict=True):
        expected = er.rates(design, design.looks, thetas).expected_n
        np.testing.assert_allclose(line.get_data(), [thetas, expected])


def test_negative_thresholds_of_a_statistic_make_one_roc_line():
    def shortfall(y, n):
        return y - n

    tests = [er.Statistic(shortfall, threshold) for threshold in (-4, -6, -8)]
    (line,) = er.sweep(tests, 20, 0.7).plot(x="fpr").get_lines()
    np.testing.assert_allclose(line.get_data(), stats.binom.sf([16, 14, 12], 20, [[0.5], [0.7]]))
