"""Legends that stay with their panel."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from exactroc.plot.text import wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.legend import Legend

_MOST_COLUMNS = 4
_MOST_ENTRIES_BELOW = 8
_LINES_PER_INCH = 4.3
_SHARED = "shared-legend"
_INCHES_BELOW_AXES = 0.45


def _arrangements(labels: Sequence[str], columns: int) -> Iterator[dict[str, Any]]:
    """From the widest to the narrowest."""
    for count in range(min(columns, len(labels)), 0, -1):
        yield {"labels": labels, "ncols": count}
    for width in (80, 64, 52, 42, 34, 28, 22, 16):
        yield {"labels": [wrapped(label, width) for label in labels], "fontsize": "small"}


def _fitted(
    draw: Callable[..., Legend], labels: Sequence[str], width: float, columns: int
) -> Legend:
    """The legend in as many columns as fit in `width` pixels. If one is too wide, it is wrapped."""
    legend = None
    for arrangement in _arrangements(labels, columns):
        if legend is not None:
            legend.remove()
        legend = draw(**arrangement)
        if legend.get_window_extent().width <= width:
            break
    assert legend is not None
    return legend


def panel_legend(
    ax: Axes, entries: Mapping[str, Any] | None = None, *, title: str | None = None
) -> None:
    """A legend under the x label, where it covers no data, if the figure's layout engine will make
    room for it. Otherwise the next row of panels would hide it, so it goes inside the axes.
    """
    from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
    from matplotlib.transforms import ScaledTranslation

    handles, labels = ax.get_legend_handles_labels()
    if entries is not None:
        handles, labels = list(entries.values()), list(entries)
    if not handles:
        return
    options: dict[str, Any] = {"handles": handles, "title": title, "title_fontsize": "small"}
    engine = ax.figure.figure.get_layout_engine()
    managed = isinstance(engine, ConstrainedLayoutEngine | TightLayoutEngine)
    if managed and ax.get_subplotspec() is not None:
        lettering = ax.xaxis.get_tightbbox()
        depth = (ax.bbox.y0 - lettering.y0) / ax.figure.dpi if lettering else 0
        shift = ScaledTranslation(0, -max(depth, _INCHES_BELOW_AXES), ax.figure.dpi_scale_trans)
        options |= {"bbox_to_anchor": (0.5, 0), "bbox_transform": ax.transAxes + shift}
        options |= {"loc": "upper center", "frameon": False}
        _fitted(lambda **how: ax.legend(**options | how), labels, ax.bbox.width, _MOST_COLUMNS)
        return
    options |= {"loc": "upper left", "edgecolor": "none"}
    for size, columns in (("small", 1), ("x-small", 2), ("xx-small", 3)):
        smaller = {"fontsize": size, "title_fontsize": size}
        legend = _fitted(
            lambda smaller=smaller, **how: ax.legend(**options | how | smaller),
            labels,
            0.95 * ax.bbox.width,
            columns,
        )
        if legend.get_window_extent().height <= 0.9 * ax.bbox.height:
            break
    legend.set_loc("best")  # last, since each measurement would search the data for it


def shared_legend(panels: Sequence[Axes], entries: Mapping[str, Any]) -> None:
    """One legend at the right of a figure that these panels fill. Otherwise each has its own."""
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    figure = panels[0].figure
    managed = isinstance(figure.figure.get_layout_engine(), ConstrainedLayoutEngine)
    small = len(panels) == 1 and len(entries) <= _MOST_ENTRIES_BELOW
    if small or not managed or set(panels) != set(figure.axes):
        for ax in panels:
            panel_legend(ax, entries)
    elif entries:
        figure.legends[:] = [old for old in figure.legends if old.get_gid() != _SHARED]
        if earlier := panels[0].get_legend():
            earlier.remove()
        place: dict[str, Any] = {"loc": "outside right center", "frameon": False}
        labels = [wrapped(label, 26) for label in entries]
        lines = sum(label.count("\n") + 1 for label in labels)
        room = _LINES_PER_INCH * figure.bbox.height / figure.dpi
        if lines > room:
            place |= {"ncols": math.ceil(0.7 * lines / room), "fontsize": "x-small"}
        figure.legend(list(entries.values()), labels, **place).set_gid(_SHARED)
