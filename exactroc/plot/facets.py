"""Many lines, told apart by panel, colour and dash."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, cycle
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from exactroc.numerics.arrays import Values
from exactroc.plot.charts import MOST_MARKERS
from exactroc.plot.legends import shared_legend
from exactroc.plot.style import PALETTE, new_panels
from exactroc.plot.text import as_text
from exactroc.plot.titles import name_settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

_DASHES = ("-", ":", "--", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)))
_MARKERS = "+^xsDvo*"
_THIN = {"linewidth": 0.8, "alpha": 0.7, "marker": None}
_MOST_ENTRIES = 8
_MOST_SHADES_NAMED = 14


class Series(NamedTuple):
    """One line. `panel` has the parts of its title; `colour` and `dash` name it in the legend."""

    x: Values
    y: Values
    panel: tuple[str, ...]
    colour: str
    dash: str


def _colours(names: list[str], taken: int, ordered: bool) -> dict[str, Any]:
    if len(names) <= len(PALETTE):
        return {name: PALETTE[i % len(PALETTE)] for i, name in enumerate(names, start=taken)}
    from matplotlib import colormaps

    shades = colormaps["viridis" if ordered else "turbo"](np.linspace(0.05, 0.9, len(names)))
    return dict(zip(names, map(tuple, shades), strict=True))


def _dashes(names: Sequence[str], series: Sequence[Series]) -> dict[str, dict[str, Any]]:
    """A dash for each name; or a symbol, if its series are single points."""
    points: dict[str, int] = {}
    for name, each in zip(names, series, strict=True):
        points[name] = max(points.get(name, 0), len(each.x))
    dashes, markers, styles = cycle(_DASHES), cycle(_MARKERS), {}
    for name, count in points.items():
        if count == 1:
            symbol = {"marker": next(markers), "markersize": 9, "fillstyle": "none"}
            styles[name] = symbol | {"linestyle": "none"}
        else:
            dash, dot = next(dashes), "." if count <= MOST_MARKERS else None
            styles[name] = {"linestyle": dash, "linewidth": 2 if dash == ":" else 1.3}
            styles[name] |= {"marker": dot, "markersize": 4}
    return styles


def _named_colours(colours: dict[str, Any], ordered: bool) -> list[str]:
    """A long run of shades is read from a few of them."""
    names = list(colours)
    if not ordered or len(names) <= _MOST_SHADES_NAMED:
        return names
    return [names[i] for i in np.linspace(0, len(names) - 1, 7).round().astype(int)]


def _axes_for(count: int, given: Sequence[Axes] | None, wide_legend: bool) -> list[Axes]:
    if given is not None:
        return list(given[:count])
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    size = (3.4 * columns + 2.2, 2.7 * math.ceil(count / columns) + 0.7)
    return new_panels(count, columns, size if count > 1 else (7.5, 4.6) if wide_legend else (6, 4))


def _draw(ax: Axes, each: Series, look: dict[str, Any], style: dict[str, Any]) -> Line2D:
    from matplotlib.cbook import normalize_kwargs
    from matplotlib.lines import Line2D

    return ax.plot(each.x, each.y, **look | normalize_kwargs(style, Line2D))[0]


def _key(colours: dict[str, Any], dashes: dict[str, dict[str, Any]]) -> dict[str, Line2D]:
    """Legend entries for each dash and for each colour, in place of one for each line."""
    from matplotlib.lines import Line2D

    looks: dict[str, Any] = {name: {"color": "0.35"} | look for name, look in dashes.items()}
    looks |= {name: {"color": colour, "linewidth": 4} for name, colour in colours.items()}
    return {as_text(name): Line2D([], [], **look) for name, look in looks.items() if name}


def _labels(series: Sequence[Series], crowded: bool) -> list[str]:
    """Among too many lines to name, the first of each colour stands for the rest."""
    if not crowded:
        return [", ".join(filter(None, (each.colour, each.dash))) for each in series]
    counts, labels = Counter((each.panel, each.colour) for each in series), []
    for each in series:
        count = counts.pop((each.panel, each.colour), 0)
        several = f" ({count} lines)" if count > 1 and len(each.x) > 1 else ""
        labels.append(f"{each.colour}{several}".strip() if count else "")
    return labels


def draw_series(
    given: Sequence[Axes] | None,
    series: Sequence[Series],
    axis_labels: tuple[str, str],
    /,
    *,
    ordered_colours: bool,
    **style: Any,
) -> list[Axes]:
    """Draw on the given axes, one for each panel, or on a new figure.

    Lines of one colour are dashed differently, or drawn thin if there are too many for that.
    """
    titles = list(dict.fromkeys(each.panel for each in series))
    hues = list(dict.fromkeys(each.colour for each in series))
    kinds = len({each.dash for each in series})
    by_dash, crowded = 1 < kinds <= len(_DASHES), kinds > len(_DASHES)
    # Where the dash has nothing else to tell, it follows the colour, so that equal lines both show.
    dash_names = [s.dash if by_dash else "" if ordered_colours else s.colour for s in series]
    dashes, labels = _dashes(dash_names, series), _labels(series, crowded)
    many = len(set(labels)) > _MOST_ENTRIES
    panels = dict(zip(titles, _axes_for(len(titles), given, many), strict=True))
    earlier = panels[titles[0]].get_legend_handles_labels()[0]
    colours = _colours(hues, len(earlier), ordered_colours)

    lines = defaultdict(list)
    for each, dash_name, label in zip(series, dash_names, labels, strict=True):
        look = {"color": colours[each.colour], "label": as_text(label)} | dashes[dash_name]
        if crowded and len(each.x) > 1:
            look |= _THIN
        lines[each.panel].append(_draw(panels[each.panel], each, look, style))
    for title, ax in panels.items():
        name_settings(ax, lines[title], title)
        if series[0].x.dtype.kind == "U":
            ax.tick_params(axis="x", labelrotation=90)
        ax.set_xlabel(as_text(axis_labels[0]) if ax.xaxis.get_ticklabels() else "")
        ax.set_ylabel(as_text(axis_labels[1]) if ax.yaxis.get_ticklabels() else "")

    keyed = many and (by_dash or ordered_colours)
    listed = [*earlier, *(() if keyed else chain(*lines.values()))]
    entries = {name: line for line in listed if not (name := str(line.get_label())).startswith("_")}
    if keyed:
        named = {name: colours[name] for name in _named_colours(colours, ordered_colours)}
        entries |= _key(named, dashes if by_dash else {})
    shared_legend(list(panels.values()), entries)
    return list(panels.values())
