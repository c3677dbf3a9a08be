"""ROC curves, several of which may share a panel."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

from exactroc.numerics.arrays import Values
from exactroc.plot.charts import lines
from exactroc.plot.legends import panel_legend
from exactroc.plot.text import as_text, setting, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

_RING = {"s": 70, "facecolors": "none", "linewidths": 1.8, "zorder": 3, "clip_on": False}
_RING_NOTE = "○ the test's own threshold"
_TITLE_LETTERS_PER_INCH = 13


class _Drawn(NamedTuple):
    settings: list[str]
    default_label: str | None  # None where the user named the curve


# A later curve may differ in n or theta, which then move from the title to the legend.
_drawn: WeakKeyDictionary[Line2D, _Drawn] = WeakKeyDictionary()


def _shared_settings(ax: Axes) -> list[str]:
    each = [_drawn[line].settings for line in ax.get_lines() if line in _drawn]
    return [text for text in each[0] if all(text in other for other in each)] if each else []


def _title(ax: Axes) -> str:
    return as_text(", ".join(_shared_settings(ax)))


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
    """(fpr, tpr) with a ring at `own_point`. Settings that all the panel's curves share are its
    title, or the legend's if it has one already. The others join the default labels.
    """
    title_is_free = "".join(ax.get_title().split()) in ("", "".join(_title(ax).split()))
    lines(ax, {label or default_label: rates}, "False positive rate", "True positive rate", **style)
    curve = ax.get_lines()[-1]
    ax.scatter(*own_point, edgecolors=[curve.get_color()], **_RING)  # type: ignore[arg-type]
    texts = [setting(name, value, digits=6) for name, value in settings.items()]
    _drawn[curve] = _Drawn(texts, None if label else default_label)

    shared = _shared_settings(ax)
    for line in ax.get_lines():
        if line in _drawn and (name := _drawn[line].default_label):
            own = [text for text in _drawn[line].settings if text not in shared]
            line.set_label(as_text(", ".join([name, *own])))
    letters = int(_TITLE_LETTERS_PER_INCH * ax.bbox.width / ax.figure.dpi)
    title = wrapped(_title(ax), max(letters, 24))
    if title_is_free:
        ax.set_title(title, fontsize="medium")
    panel_legend(ax, _RING_NOTE if title_is_free else f"{title}\n{_RING_NOTE}".strip())
