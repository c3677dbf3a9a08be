"""ROC curves, several of which may share a panel."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from exactroc.numerics.arrays import Values
from exactroc.plot.charts import lines
from exactroc.plot.legends import panel_legend
from exactroc.plot.text import setting
from exactroc.plot.titles import name_settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RING: dict[str, Any] = {"s": 70, "facecolors": "none", "linewidths": 1.8, "clip_on": False}
_RING_NOTE = "○ the test's own threshold"


def roc_curve(
    ax: Axes,
    rates: tuple[Values, Values],
    own_point: tuple[float, float],
    settings: Mapping[str, object],
    /,
    *,
    label: str | None,
    default_label: str,
    **style: Any,
) -> None:
    """(fpr, tpr) with a ring at `own_point`, under a title that names the settings."""
    lines(ax, {label or default_label: rates}, "False positive rate", "True positive rate", **style)
    curve = ax.get_lines()[-1]
    ax.scatter(*own_point, edgecolors=[curve.get_color()], zorder=3, **_RING)
    texts = [setting(name, value, digits=6) for name, value in settings.items()]
    heading = name_settings(ax, [curve], texts, relabel=not label)
    panel_legend(ax, title=f"{heading}\n{_RING_NOTE}".strip())
