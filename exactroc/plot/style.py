"""Axes and colours."""

from __future__ import annotations

import importlib.util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, YELLOW, BLACK = "#CC79A7", "#56B4E9", "#F0E442", "#000000"
GREY = "#BBBBBB"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK)
DECISION_COLOURS = {"reject": VERMILION, "undecided": GREY, "accept": BLUE}

INSTALL_HINT = (
    "plotting needs matplotlib: run 'pip install matplotlib', or install the extra exactroc[plot]"
)


def can_plot() -> bool:
    return importlib.util.find_spec("matplotlib") is not None


def add_panels(figure: Figure, count: int, columns: int, **shared: Any) -> list[Axes]:
    """The figure's axes, row by row. `shared` are `sharex` and `sharey`."""
    grid = list(figure.subplots(-(-count // columns), columns, squeeze=False, **shared).flat)
    for ax in grid:
        ax.spines[["top", "right"]].set_visible(False)
    for place in range(count, len(grid)):
        grid[place].remove()
        grid[place - columns].xaxis.set_tick_params(labelbottom=True)
    return grid[:count]


def new_panels(count: int, columns: int, size: tuple[float, float]) -> list[Axes]:
    """The axes of a new pyplot figure, on common scales."""
    try:
        from matplotlib import pyplot
    except ImportError:
        raise ImportError(INSTALL_HINT) from None
    figure = pyplot.figure(figsize=size, layout="constrained")
    return add_panels(figure, count, columns, sharex=True, sharey=True)


def axes(ax: Axes | None) -> Axes:
    """The user's axes, or those of a new figure."""
    return new_panels(1, 1, (6, 4))[0] if ax is None else ax
