"""A map of decisions over a plane of outcomes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from exactroc.numerics.arrays import Values
from exactroc.plot.legends import panel_legend
from exactroc.plot.style import DECISION_COLOURS

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def decision_map(
    ax: Axes, decisions: Values, last: tuple[int, int], xlabel: str, ylabel: str
) -> None:
    """Colour each decision (1, 0 or −1) on an even grid from (0, 0) to `last`, which is (x, y)."""
    from matplotlib.colors import ListedColormap
    from matplotlib.ticker import MaxNLocator

    ax.imshow(
        -decisions,
        cmap=ListedColormap(list(DECISION_COLOURS.values())),
        vmin=-1,
        vmax=1,
        origin="lower",
        extent=(-0.5, last[0] + 0.5, -0.5, last[1] + 0.5),
        aspect="auto",
        interpolation="nearest",
    )
    for (label, colour), code in zip(DECISION_COLOURS.items(), (1, 0, -1), strict=True):
        if (decisions == code).any():
            ax.plot([], [], "s", color=colour, label=label)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.set(xlabel=xlabel, ylabel=ylabel)
    panel_legend(ax)
