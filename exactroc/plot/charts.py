"""The few kinds of chart that results draw."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import cycle
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from exactroc.numerics.arrays import Values
from exactroc.plot.legends import panel_legend
from exactroc.plot.style import DECISION_COLOURS, GREY, PALETTE
from exactroc.plot.text import as_text, setting, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_MARKERS = 60
_MOST_BARS = 200


def lines(
    ax: Axes,
    series: Mapping[str, tuple[Values, Values]],
    xlabel: str,
    ylabel: str,
    **style: Any,
) -> None:
    """One line for each label. Series named after a decision take its colour."""
    drawn = len(ax.get_legend_handles_labels()[0])
    for index, (label, (x, y)) in enumerate(series.items(), start=drawn):
        round_, place = divmod(index, len(PALETTE))
        defaults: dict[str, Any] = {
            "color": DECISION_COLOURS.get(label, PALETTE[place]),
            "linestyle": ("-", "--", ":", "-.")[round_ % 4],
            "marker": "." if len(x) <= MOST_MARKERS else None,
        }
        ax.plot(x, y, label=as_text(label), **(defaults | style))
    ax.set(xlabel=xlabel, ylabel=ylabel)
    panel_legend(ax)


def theta_axis(thetas: list[Any]) -> tuple[list[Any], str]:
    """Pairs of proportions lie along the one that varies, or else along their difference."""
    if all(isinstance(theta, Real) for theta in thetas):
        return list(map(float, thetas)), "θ"
    if all(isinstance(t, tuple) and all(isinstance(arm, Real) for arm in t) for t in thetas):
        first, second = np.array(thetas, dtype=float).T
        options = {"θ1": (first, second), "θ2": (second, first), "θ1 − θ2": (first - second, 0)}
        for name, (x, rest) in (*options.items(), ("θ1", (first, 0))):
            if not np.ptp(rest) and len(set(x.round(12))) == len(set(thetas)):
                return x.tolist(), name
    return list(map(short, thetas)), "θ"


def rate_lines(ax: Axes, table: Mapping[str, Any], name: str | None = None) -> None:
    """Rates against whichever of n and theta varies more, with a line for each of the rest."""
    ns, thetas = table["n"].tolist(), table["theta"].tolist()
    along_n = len(set(ns)) >= len(set(thetas))
    x, xlabel, fixed, other = (ns, "n", thetas, "θ") if along_n else (*theta_axis(thetas), ns, "n")
    several = len(set(fixed)) > 1
    groups: dict[str, list[int]] = {}
    for row, value in enumerate(fixed):
        parts = [str(name)] * bool(name) + [setting(other, value, digits=6)] * several
        groups.setdefault(", ".join(parts), []).append(row)
    position = np.array(x)
    if position.dtype.kind != "U":
        groups = {key: sorted(rows, key=x.__getitem__) for key, rows in groups.items()}
    if alone := len(groups) == 1 and not name:
        (rows,) = groups.values()
        series = {k: (position[rows], table[k][rows].astype(float)) for k in DECISION_COLOURS}
    else:
        series = {k: (position[r], table["reject"][r].astype(float)) for k, r in groups.items()}
    lines(ax, series, xlabel, "Probability" if alone else "P(reject H0)")


def bars(ax: Axes, heights: Mapping[str, float], ylabel: str) -> None:
    """One bar for each label, with its value written on top."""
    colours = [DECISION_COLOURS.get(k, c) for k, c in zip(heights, cycle(PALETTE), strict=False)]
    ax.bar_label(ax.bar(list(heights), list(heights.values()), color=colours), fmt="%.4g")
    ax.set(ylabel=ylabel)
    ax.margins(y=0.1)


def rule(ax: Axes, *, x: float | None = None, y: float | None = None) -> None:
    """Thin reference lines."""
    for value, draw in ((x, ax.axvline), (y, ax.axhline)):
        if value is not None:
            draw(value, color=GREY, linewidth=1, zorder=0)


def log_axis(axis: Any) -> None:
    """Label a logarithmic axis as 3, not 3×10⁰, and at 2 and 5 where its range is short."""
    from matplotlib.ticker import LogLocator

    low, high = axis.get_view_interval()
    if high < 300 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def dots(ax: Axes, labels: Sequence[str], values: Values, xlabel: str) -> None:
    """One row for each label, from the top down."""
    ax.plot(values, range(len(labels)), "o", color=PALETTE[0])
    ax.set_yticks(range(len(labels)), map(as_text, labels))
    ax.set(xlabel=xlabel, ylim=(len(labels) - 0.5, -0.5))


def residuals(
    ax: Axes, series: Mapping[str, tuple[Values, Values]], limit: float, xlabel: str
) -> None:
    """z-scores as points, over the band ±limit. Beyond the band the scale is logarithmic."""
    ax.axhspan(-limit, limit, color=GREY, alpha=0.3, linewidth=0)
    ylabel = "Error as a z-score (the band passes)"
    for (label, points), marker in zip(series.items(), cycle("os^D"), strict=False):
        style = {"marker": marker, "markersize": 3, "linestyle": "none", "alpha": 0.7}
        lines(ax, {label: points}, xlabel, ylabel, rasterized=len(points[0]) > 5000, **style)
    ax.set_yscale("symlog", linthresh=limit, linscale=0.5)
    ticks = (-40, -20, -10, -5, -2, 0, 2, 5, 10, 20, 40)
    low, high = ax.get_ylim()
    ax.set_yticks(ticks, map(str, ticks))
    ax.set_ylim(min(low, -1.2 * limit), max(high, 1.2 * limit))


def decided_distribution(
    ax: Axes, x: Values, height: Values, decisions: Values, xlabel: str, ylabel: str
) -> None:
    """A distribution over outcomes, coloured by the decision (1, 0 or −1) on each."""
    for (label, colour), code in zip(DECISION_COLOURS.items(), (1, 0, -1), strict=True):
        chosen = decisions == code
        if not chosen.any():
            continue
        if len(x) <= _MOST_BARS:
            ax.bar(x[chosen], height[chosen], color=colour, label=label)
        else:
            ax.fill_between(x, height, where=chosen, color=colour, linewidth=0, label=label)
        # A strip under the axis shows decisions where the probability is too small to see.
        strip = -0.025 * float(np.max(height))
        ax.plot(x[chosen], np.full(chosen.sum(), strip), "s", color=colour, markersize=3)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.locator_params(axis="x", nbins=5)
    panel_legend(ax)


def stopping_bands(
    ax: Axes,
    ns: Sequence[int],
    bands: Mapping[str, Sequence[tuple[int, float, float]]],
    ylabel: str,
) -> None:
    """For each decision, the (n, low, high) ranges of the outcome that lead to it."""
    # Many looks merge into bands, which antialiasing would stripe.
    style: dict[str, Any] = {"linewidth": np.clip(450 / len(ns), 1.2, 6), "antialiased": False}
    for label, ranges in bands.items():
        if ranges:
            n, low, high = zip(*ranges, strict=True)
            ax.vlines(n, low, high, color=DECISION_COLOURS[label], label=label, **style)
    ax.set(xlabel="n at the look", ylabel=ylabel)
    panel_legend(ax)
    for handle in ax.get_legend().get_lines():  # type: ignore[union-attr]
        handle.set_linewidth(6)
