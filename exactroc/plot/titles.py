"""Naming the settings behind a panel's lines, such as n and theta.

Those that all its lines share are the title. A line drawn later may differ in some, which then move
from the title to the labels.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from exactroc.plot.text import as_text, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

_LETTERS_PER_INCH = 13


class _Drawn(NamedTuple):
    settings: Sequence[str]
    label: str | None  # None where the label is to stay as it is


_drawn: WeakKeyDictionary[Line2D, _Drawn] = WeakKeyDictionary()
_titles: WeakKeyDictionary[Axes, str] = WeakKeyDictionary()


def name_settings(
    ax: Axes, lines: Iterable[Line2D], settings: Sequence[str], *, relabel: bool = True
) -> str:
    """Note the settings of new lines. If the user has titled the panel, it gives the text that
    would have been the title.
    """
    for line in lines:
        label = str(line.get_label())
        _drawn[line] = _Drawn(settings, label if relabel and not label.startswith("_") else None)
    known = {line: _drawn[line] for line in ax.get_lines() if line in _drawn}
    shared = [text for text in settings if all(text in each.settings for each in known.values())]
    for line, each in known.items():
        if each.label is not None:
            own = (as_text(text) for text in each.settings if text not in shared)
            line.set_label(", ".join([each.label, *own]))

    letters = int(_LETTERS_PER_INCH * ax.bbox.width / ax.figure.dpi)
    title = wrapped(as_text(", ".join(shared)), max(letters, 24))
    if ax.get_title() not in ("", _titles.get(ax)):
        return title
    ax.set_title(title, fontsize="medium")
    _titles[ax] = title
    return ""
