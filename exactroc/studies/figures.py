"""Making and saving figures, without pyplot and its global state."""

from __future__ import annotations

import io
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exactroc.core.files import replacing
from exactroc.plot.style import INSTALL_HINT, add_panels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "pdf", "svg")


def _as_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=90)
    return buffer.getvalue()


def new_figure(width: float, height: float) -> Figure:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise ImportError(INSTALL_HINT) from None
    figure = Figure(figsize=(width, height), layout="constrained")
    vars(figure)["_repr_png_"] = partial(_as_png, figure)  # a notebook shows it without pyplot
    return figure


def panels(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (6.5, 4.2), **shared: Any
) -> tuple[Figure, list[Any]]:
    """A figure and its axes, row by row."""
    figure = new_figure(*size)
    return figure, add_panels(figure, rows * columns, columns, **shared)


def legend(
    figure: Figure, entries: Mapping[str, Mapping[str, Any]], columns: int | None = None
) -> None:
    """A legend of line styles outside the axes: on the right, or in columns on top."""
    from matplotlib.lines import Line2D

    handles = [Line2D([], [], **style) for style in entries.values()]
    where: Any = "outside upper center" if columns else "outside right center"
    figure.legend(handles, list(entries), loc=where, ncols=columns or 1, frameon=False)


def save_figure(figure: Figure, path: Path) -> None:
    """With no date and no random ids, so that the same figure gives the same bytes."""
    from matplotlib import rc_context

    undated = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}.get(path.suffix)
    with replacing(path) as draft, rc_context({"svg.hashsalt": "exactroc"}):
        figure.savefig(draft, dpi=150, metadata=undated)
