"""The thesis's figures of false and true positive rates."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import exactroc as er
from exactroc.plot.style import BLACK, BLUE, GREY, PALETTE
from exactroc.studies.figures import legend, panels
from exactroc.studies.thesis.design import (
    AVERAGE_EFFECT,
    DRAWN_NS,
    FOLLOW_UP_NS,
    HS,
    NAMES,
    NS,
    PRIORS,
    THETAS,
    THRESHOLDS,
    tests_of,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOURS = dict(zip(NAMES, PALETTE, strict=False))
_AXIS_LABELS = {"xlabel": "False positive rate", "ylabel": "True positive rate"}
_USUAL = {"pvalue": 0.05, "bf": 3, "ci_rope": 0.95, "hdi_rope": 0.95}
_USUAL_NAMES = NAMES | {"pvalue": "p ≤ 0.05", "bf": "BF10 > 3"}
_ROPE_METHODS, _POINT_METHODS = ("ci_rope", "hdi_rope"), ("pvalue", "bf")


def _usual_test(method: str) -> er.Test:
    return tests_of(1, method)[THRESHOLDS[method].index(_USUAL[method])]


def _sweep(tests: Mapping[str, Sequence[er.Test]], ns: Any, hs: Sequence[float] | None) -> Any:
    """`sweep`, in the thesis's words. With no `hs`, power is averaged over the four effects."""
    listed = [(name, test) for name, each in tests.items() for test in each]
    thetas = AVERAGE_EFFECT if hs is None else er.theta_from_h(hs)
    labels = {name if len(tests[name]) == 1 else repr(test): test for name, test in listed}
    table = er.sweep(labels, ns, thetas)
    table["test"] = np.repeat([name for name, _ in listed], table.n_rows // len(listed))
    if hs is not None:
        table["h"] = np.resize(hs, table.n_rows)
    return table


def _tests(experiment: int, methods: Iterable[str] = NAMES) -> dict[str, list[er.Test]]:
    return {NAMES[method]: tests_of(experiment, method) for method in methods}


def roc_of(experiment: int) -> Callable[[], Figure]:
    def draw() -> Figure:
        figure, (ax,) = panels(size=(6.4, 4.5))
        _sweep(_tests(experiment), DRAWN_NS, None).plot(ax, x="fpr")
        ax.set(xlim=(-0.002, 0.12), ylim=(0, 0.8))
        ax.set_title(f"Experiment {experiment}: {PRIORS[experiment]}")
        return figure

    draw.__doc__ = """True positives, averaged over the four effect sizes, against false positives,
        with a dot at each threshold."""
    return draw


def roc_by_effect_of(experiment: int) -> Callable[[], Figure]:
    def draw() -> Figure:
        figure, axes = panels(2, 2, (9.5, 7), sharex=True, sharey=True)
        ax = _sweep(_tests(experiment), DRAWN_NS, HS[1:]).plot(axes, x="fpr", col="h")
        ax.set(xlim=(-0.002, 0.12), ylim=(0, 1.02))
        figure.suptitle(f"Experiment {experiment}: {PRIORS[experiment]}")
        return figure

    draw.__doc__ = "True against false positives, with a panel for each effect size."
    return draw


def rope_follow_up() -> Figure:
    """The two ROPE tests under a uniform prior at every n from 20 to 60, with power averaged over
    the four effect sizes. A line joins them, and gives n, where they differ.
    """
    figure, (ax,) = panels(size=(7.5, 5))
    table = _sweep(_tests(1, _ROPE_METHODS), FOLLOW_UP_NS, None)
    table.plot(ax, x="fpr", hue="test").set(xlim=(0, 0.032), title="")
    points = np.column_stack([table["fpr"], table["reject"]]).reshape(2, -1, 2)
    for n, ci, hdi in zip(FOLLOW_UP_NS, *points, strict=True):
        if not np.allclose(ci, hdi):
            ax.plot(*np.transpose([ci, hdi]), color=GREY, linewidth=1, zorder=0)
            ax.annotate(str(n), hdi, (8, -3), textcoords="offset points", fontsize=9)
    return figure


def _against_n(methods: tuple[str, str], hs: Sequence[float]) -> Figure:
    side = 2 if len(hs) > 1 else 1
    size = (9, 5.8) if side > 1 else (6.5, 4.6)
    figure, axes = panels(side, side, size, sharex=True, sharey=True)
    _sweep(_tests(1, methods), NS, hs).plot(axes, hue="test", col="h")
    if methods == _POINT_METHODS:
        for method, dash in zip(methods, "-:", strict=True):
            usual = _sweep({_USUAL_NAMES[method]: [_usual_test(method)]}, NS, hs)
            usual.plot(axes, hue="test", col="h", color=_COLOURS[method], ls=dash, lw=2.2)
    for ax in axes[::side]:
        ax.set(ylabel=_AXIS_LABELS["ylabel" if any(hs) else "xlabel"], ylim=(0, None))
    return figure


def false_positives() -> Figure:
    """The p-value and the Bayes factor at every threshold, in experiment 1, with no effect."""
    return _against_n(_POINT_METHODS, HS[:1])


def false_positives_rope() -> Figure:
    """The ROPE tests' false positives against n in experiment 1."""
    return _against_n(_ROPE_METHODS, HS[:1])


def power() -> Figure:
    """The power of the p-value and the Bayes factor at every threshold, in experiment 1."""
    return _against_n(_POINT_METHODS, HS[1:])


def power_rope() -> Figure:
    """The ROPE tests' power against n in experiment 1."""
    return _against_n(_ROPE_METHODS, HS[1:])


def complete_roc() -> Figure:
    """All four methods' whole ROC curves at n = 40, with power averaged over the
    four effect sizes. No level rejects an estimate inside the ROPE, so a straight segment closes
    the ROPE tests' curves.
    """
    figure, axes = panels(2, 2, (8, 7.4), sharex=True, sharey=True)
    styles = {
        method: {
            "color": _COLOURS[method],
            "marker": ".",
            "markersize": 4,
            "linestyle": line,
            "linewidth": 1.3,
        }
        for method, line in zip(NAMES, ("-", ":", "--", "-."), strict=True)
    }
    for ax, experiment in zip(axes, PRIORS, strict=True):
        ax.plot([0, 1], [0, 1], color=GREY, linewidth=1)
        areas = []
        for method, style in styles.items():
            curve = er.roc(tests_of(experiment, method)[0], 40, AVERAGE_EFFECT)
            ax.plot(curve.fpr, curve.tpr, **style)
            areas.append(f"{NAMES[method]}  {curve.auc:.3f}")
        ax.text(1, 0, "\n".join(["Area", *areas]), ha="right", va="bottom", fontsize=9)
        ax.set(title=f"Experiment {experiment}: {PRIORS[experiment]}", **_AXIS_LABELS)
        ax.label_outer()
    legend(figure, {NAMES[method]: style for method, style in styles.items()}, columns=4)
    return figure


def simulation() -> Figure:
    """A seeded simulation of 1,000 samples a cell, like the thesis's own, over
    the exact rates at every n. Experiment 1, at h = 0.2 (top) and h = 0 (bottom).
    """
    figure, axes = panels(2, 4, (11, 5.4), sharex=True, sharey="row")
    every_n, rng = np.arange(NS[0], NS[-1] + 1), np.random.default_rng(1)
    dots = {"color": BLACK, "marker": "o", "markersize": 4, "linestyle": "none"}
    for index, ax in enumerate(axes):
        method, theta = list(NAMES)[index % 4], THETAS[int(index < 4)]
        test = _usual_test(method)
        ax.plot(every_n, er.rates(test, every_n, theta).reject, color=BLUE, linewidth=0.6)
        ax.plot(NS, er.simulate(test, NS, theta, reps=1000, rng=rng).reject, **dots)
        ax.set(xlabel="n", ylabel=_AXIS_LABELS["ylabel" if index < 4 else "xlabel"])
        ax.set_title(_USUAL_NAMES[method] * (index < 4))
        ax.label_outer()
    legend(figure, {"Exact": {"color": BLUE}, "Simulated": dots}, columns=2)
    return figure
