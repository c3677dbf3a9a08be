"""Drawing the distribution of a quantity."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from exactroc.numerics.arrays import Floats
from exactroc.plot.charts import log_axis
from exactroc.plot.legends import panel_legend
from exactroc.plot.style import BLUE, VERMILION

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def stems(ax: Axes, values: Floats, probabilities: Floats) -> None:
    ax.vlines(values, 0, probabilities, color=BLUE, linewidth=1.5)
    ax.plot(values, probabilities, "o", color=BLUE, markersize=3)
    ax.set(ylabel="Probability")


def histogram(ax: Axes, edges: Floats, probabilities: Floats) -> None:
    ax.stairs(probabilities, edges, fill=True, color=BLUE)
    ax.set(ylabel="Probability of each bin")


def finish(ax: Axes, xlabel: str, thresholds: Sequence[float], *, logarithmic: bool) -> None:
    """Mark the thresholds, and label the axis."""
    label = f"Threshold{'s' * (len(thresholds) > 1)}: {', '.join(f'{x:.4g}' for x in thresholds)}"
    for index, x in enumerate(thresholds):
        ax.axvline(x, color=VERMILION, linestyle="--", linewidth=1, label=None if index else label)
    ax.set_xlabel(xlabel)
    ax.set_ylim(bottom=0)
    if logarithmic:
        ax.set_xscale("log")
        log_axis(ax.xaxis)
    panel_legend(ax)
