"""ROC plots, and legends in a grid of subplots."""

from itertools import product

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import exactroc as er
from exactroc import ttest, twoarm


def ring(ax):
    return ax.collections[-1].get_offsets()[0]


def test_an_roc_plot_marks_the_threshold_and_names_its_settings():
    ax = er.roc(er.PValue(0.05), 20, 0.7).plot(Figure().subplots())
    rejected = [*range(6), *range(15, 21)]
    np.testing.assert_allclose(
        ring(ax), [stats.binom.pmf(rejected, 20, p).sum() for p in (0.5, 0.7)]
    )
    assert ax.get_title() == "n = 20, θ = 0.7, null = 0.5"


@pytest.mark.parametrize(
    ("test", "n", "theta", "null"),
    [
        (er.BayesFactor(), er.Looks([10, 20]), er.Beta(6, 3), None),
        (er.HDIRope((0.4, 0.6)), 50, 0.8, 0.6),
        (er.Statistic(lambda y, n: y - n, -6), 20, 0.7, None),
        (er.Posterior(0.9, prior=er.Beta(1, 1)), 20, 0.7, None),
        (twoarm.PValue(), (15, 20), (0.7, 0.3), None),
        (twoarm.BayesFactor(), 15, (0.7, 0.3), er.Beta(2, 2)),
        (ttest.BayesFactor(), 20, 0.5, None),
    ],
)
def test_the_mark_lies_on_the_curve(test, n, theta, null):
    curve = er.roc(test, n, theta, null=null)
    fpr, tpr = ring(curve.plot(Figure().subplots()))
    assert tpr == pytest.approx(er.rates(test, n, theta).reject)
    assert np.interp(fpr, curve.fpr, curve.tpr) == pytest.approx(tpr, abs=1e-3)


def test_settings_that_differ_move_to_the_legend_and_a_users_title_stays():
    ax = Figure().subplots()
    for n in (20, 30):
        er.roc(er.PValue(), n, 0.7).plot(ax)
    assert ax.get_title() == "θ = 0.7, null = 0.5"
    assert [text.get_text()[-6:] for text in ax.get_legend().get_texts()] == ["n = 20", "n = 30"]
    ax.set_title("Mine")
    er.roc(er.PValue(), 40, 0.7).plot(ax, label="forty")
    assert (ax.get_title(), ax.get_lines()[-1].get_label()) == ("Mine", "forty")
    assert "θ = 0.7" in ax.get_legend().get_title().get_text()


@pytest.mark.parametrize("layout", [None, "constrained", "tight"])
def test_each_legend_is_in_sight_and_clear_of_other_panels(layout):
    test = er.BayesFactor()
    results = [
        er.roc(test, 20, 0.7),
        er.partition(test, 20),
        er.sweep([test, er.PValue()], [10, 20, 30], [0.6, 0.7]),
        er.partition(test, er.Looks([10, 20])),
        er.partition(twoarm.BayesFactor(), 10),
        er.rates(test, range(10, 30), 0.7),
    ]
    figure = Figure(figsize=(11, 8), layout=layout)
    panels = [r.plot(ax) for r, ax in zip(results, figure.subplots(2, 3).flat, strict=True)]
    figure.draw_without_rendering()
    for own, other in product(panels, panels):
        box = own.get_legend().get_window_extent()
        assert all(figure.bbox.contains(*corner) for corner in box.corners())
        if other is not own:
            assert not box.overlaps(other.bbox)
            assert not box.overlaps(other.get_legend().get_window_extent())


def test_a_legend_clears_long_tick_labels():
    tests = [er.BayesFactor(prior=er.Beta(a, a)) for a in (1, 10, 100)]
    ax = er.sweep(tests, 50, [0.5, 0.7]).plot(Figure(layout="constrained").subplots(), x="prior")
    ax.figure.draw_without_rendering()
    assert ax.get_legend().get_window_extent().y1 <= ax.xaxis.label.get_window_extent().y0
