"""Axes and colours."""

from __future__ import annotations

import importlib.util
from typing import TYPE_CHECKING

from exactroc.plot.legends import panel_legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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


def axes(ax: Axes | None) -> Axes:
    """The user's axes, or those of a new figure."""
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError:
        raise ImportError(INSTALL_HINT) from None
    _, new = pyplot.subplots(figsize=(6, 4), layout="constrained")
    new.spines[["top", "right"]].set_visible(False)
    return new


def legend_below(ax: Axes, columns: int = 4) -> None:
    panel_legend(ax)
