"""The thesis's figures of false and true positive rates."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

import exactroc as er
from exactroc.plot.style import BLACK, BLUE, GREEN, GREY, PALETTE, PURPLE, VERMILION
from exactroc.studies.figures import legend, panels
from exactroc.studies.thesis.design import (
    AVERAGE_EFFECT,
    DRAWN_NS,
    FOLLOW_UP_NS,
    HS,
    NS,
    PRIORS,
    THETAS,
    THRESHOLDS,
    rejection_rates,
    tests_of,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NAMES = {"pvalue": "p-value", "bf": "Bayes factor", "ci_rope": "CI+ROPE", "hdi_rope": "HDI+ROPE"}
_COLOURS = dict(zip(_NAMES, (BLUE, VERMILION, GREEN, PURPLE), strict=True))
_STYLES: dict[str, dict[str, Any]] = {
    "pvalue": {"linestyle": "-", "linewidth": 1, "marker": ".", "markersize": 4},
    "bf": {"linestyle": ":", "linewidth": 2, "marker": ".", "markersize": 4},
    "ci_rope": {"linestyle": "none", "marker": "+", "markersize": 10},
    "hdi_rope": {"linestyle": "none", "marker": "^", "markersize": 9, "fillstyle": "none"},
}
_AXIS_LABELS = {"xlabel": "False positive rate", "ylabel": "True positive rate"}
_THIN = {"linewidth": 0.8, "alpha": 0.5, "marker": None}
_USUAL = {"pvalue": 0.05, "bf": 3, "ci_rope": 0.95, "hdi_rope": 0.95}
_USUAL_NAMES = _NAMES | {"pvalue": "p ≤ 0.05", "bf": "BF10 > 3"}


def _roc_points(ax: Any, experiment: int, effects: slice, top: float) -> None:
    for (i, _), colour in zip(enumerate(DRAWN_NS), PALETTE, strict=True):
        for method, style in _STYLES.items():
            rates = rejection_rates(experiment, method)[:, i]
            ax.plot(rates[:, 0], rates[:, effects].mean(axis=1), color=colour, **style)
    ax.set(xlim=(-0.002, 0.12), ylim=(0, top), **_AXIS_LABELS)


def _roc_legend(figure: Figure) -> None:
    methods = {_NAMES[method]: {"color": "0.35", **style} for method, style in _STYLES.items()}
    sizes = {
        f"n = {n}": {"color": c, "linewidth": 4} for n, c in zip(DRAWN_NS, PALETTE, strict=True)
    }
    legend(figure, methods | dict(reversed(sizes.items())))


def roc_of(experiment: int) -> Callable[[], Figure]:
    def draw() -> Figure:
        figure, (ax,) = panels(size=(7.5, 5))
        _roc_points(ax, experiment, slice(1, None), top=0.8)
        ax.set_title(f"Experiment {experiment}: {PRIORS[experiment]}")
        _roc_legend(figure)
        return figure

    draw.__doc__ = f"""Experiment {experiment}: true positives, averaged over the four effect sizes,
        against false positives, with a dot at each threshold."""
    return draw


def roc_by_effect_of(experiment: int) -> Callable[[], Figure]:
    def draw() -> Figure:
        figure, axes = panels(2, 2, (9.5, 7), sharex=True, sharey=True)
        for k, ax in enumerate(axes, start=1):
            _roc_points(ax, experiment, slice(k, k + 1), top=1.02)
            ax.set_title(f"{PRIORS[experiment]}, h = {HS[k]}")
            ax.label_outer()
        _roc_legend(figure)
        return figure

    draw.__doc__ = f"Appendix 1: experiment {experiment}, for each effect size."
    return draw


def rope_follow_up() -> Figure:
    """Appendix 2: the two ROPE tests under a uniform prior at every n from 20 to 60, with power
    averaged over the four effect sizes. A line joins them, and gives n, where they differ.
    """
    figure, (ax,) = panels(size=(7.5, 5))
    points = {}
    for method in ("ci_rope", "hdi_rope"):
        table = er.sweep(tests_of(1, method), FOLLOW_UP_NS, AVERAGE_EFFECT)
        points[method] = np.stack([table["fpr"], table["reject"]], axis=1)
        ax.plot(*points[method].T, color=_COLOURS[method], **_STYLES[method])
    for n, ci, hdi in zip(FOLLOW_UP_NS, *points.values(), strict=True):
        if not np.allclose(ci, hdi):
            ax.plot(*np.transpose([ci, hdi]), color=GREY, linewidth=1, zorder=0)
            ax.annotate(str(n), hdi, (8, -3), textcoords="offset points", fontsize=9)
    ax.set(xlim=(0, 0.032), **_AXIS_LABELS)
    legend(figure, {_NAMES[m]: {"color": _COLOURS[m], **_STYLES[m]} for m in points}, columns=2)
    return figure


def _against_n(methods: tuple[str, str], effects: list[int]) -> Figure:
    side = 2 if len(effects) > 1 else 1
    figure, axes = panels(
        side, side, (8, 5.8) if side > 1 else (6.5, 4.2), sharex=True, sharey=True
    )
    styles = {
        method: {"color": _COLOURS[method], **_STYLES[method], "linewidth": 1.8, "linestyle": line}
        for method, line in zip(methods, "-:", strict=True)
    }
    for ax, k in zip(axes, effects, strict=True):
        for method, style in styles.items():
            rates = rejection_rates(1, method)[..., k]
            if len(rates) > 1:
                ax.plot(NS, rates.T, **style | _THIN)
            ax.plot(NS, rates[THRESHOLDS[method].index(_USUAL[method])], zorder=3, **style)
        ax.set(xlabel="n", ylabel=_AXIS_LABELS["ylabel" if k else "xlabel"], title=f"h = {HS[k]}")
        ax.label_outer()
    axes[0].set_ylim(bottom=0)
    entries = {_USUAL_NAMES[method]: style for method, style in styles.items()}
    if "bf" in styles:
        entries |= {
            "Other alphas": styles["pvalue"] | _THIN,
            "Other thresholds": styles["bf"] | _THIN,
        }
    legend(figure, entries, columns=4)
    return figure


def false_positives() -> Figure:
    """Appendix 6: false positives against n in experiment 1."""
    return _against_n(("pvalue", "bf"), [0])


def false_positives_rope() -> Figure:
    """Appendix 6: the ROPE tests' false positives against n in experiment 1."""
    return _against_n(("ci_rope", "hdi_rope"), [0])


def power() -> Figure:
    """Appendix 6: power against n in experiment 1."""
    return _against_n(("pvalue", "bf"), [1, 2, 3, 4])


def power_rope() -> Figure:
    """Appendix 6: the ROPE tests' power against n in experiment 1."""
    return _against_n(("ci_rope", "hdi_rope"), [1, 2, 3, 4])


def complete_roc() -> Figure:
    """Not in the thesis: all four methods' whole ROC curves at n = 40, with power averaged over the
    four effect sizes. No level rejects an estimate inside the ROPE, so a straight segment closes
    the ROPE tests' curves.
    """
    figure, axes = panels(2, 2, (8, 7.4), sharex=True, sharey=True)
    styles = {
        method: {"color": _COLOURS[method], **_STYLES[method], "linestyle": line, "linewidth": 1.3}
        for method, line in zip(_NAMES, ("-", ":", "--", "-."), strict=True)
    }
    for ax, experiment in zip(axes, PRIORS, strict=True):
        ax.plot([0, 1], [0, 1], color=GREY, linewidth=1)
        areas = []
        for method, style in styles.items():
            curve = er.roc(tests_of(experiment, method)[0], 40, AVERAGE_EFFECT)
            ax.plot(curve.fpr, curve.tpr, **style)
            areas.append(f"{_NAMES[method]}  {curve.auc:.3f}")
        ax.text(1, 0, "\n".join(["Area", *areas]), ha="right", va="bottom", fontsize=9)
        ax.set(title=f"Experiment {experiment}: {PRIORS[experiment]}", **_AXIS_LABELS)
        ax.label_outer()
    legend(figure, {_NAMES[method]: style for method, style in styles.items()}, columns=4)
    return figure


def simulation() -> Figure:
    """Not in the thesis: a seeded simulation of 1,000 samples a cell, like the thesis's own, over
    the exact rates at every n. Experiment 1, at h = 0.2 (top) and h = 0 (bottom).
    """
    figure, axes = panels(2, 4, (11, 5.4), sharex=True, sharey="row")
    every_n, rng = np.arange(NS[0], NS[-1] + 1), np.random.default_rng(1)
    dots = {"color": BLACK, "marker": "o", "markersize": 4, "linestyle": "none"}
    for index, ax in enumerate(axes):
        method, theta = list(_NAMES)[index % 4], THETAS[int(index < 4)]
        test = tests_of(1, method)[THRESHOLDS[method].index(_USUAL[method])]
        ax.plot(every_n, er.rates(test, every_n, theta).reject, color=BLUE, linewidth=0.6)
        ax.plot(NS, er.simulate(test, NS, theta, reps=1000, rng=rng).reject, **dots)
        ax.set(xlabel="n", ylabel=_AXIS_LABELS["ylabel" if index < 4 else "xlabel"])
        ax.set_title(_USUAL_NAMES[method] * (index < 4))
        ax.label_outer()
    legend(figure, {"Exact": {"color": BLUE}, "Simulated": dots}, columns=2)
    return figure
