"""A sequential design's bounds, against n."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from exactroc.plot.charts import MOST_MARKERS, lines
from exactroc.plot.style import DECISION_COLOURS

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_bounds(
    ax: Axes, ns: Sequence[int], bounds: Mapping[str, Sequence[tuple[int, float]]], outcome: str
) -> None:
    """A line of (n, bound) for each name, such as "reject_at_least". It breaks where there is none.

    Each marker points into the outcomes that stop the study.
    """
    for name, points in sorted(bounds.items()):
        decision, _, direction = name.partition("_")
        by_n = dict(points)
        joined = len(by_n) == len(points)
        x, y = (ns, [by_n.get(n, np.nan) for n in ns]) if joined else zip(*points, strict=True)
        lines(
            ax,
            {f"{decision} at or {'above' if direction == 'at_least' else 'below'}": (x, y)},
            "n at the look",
            outcome,
            color=DECISION_COLOURS[decision],
            linestyle="-" if joined else "none",
            marker="^" if direction == "at_least" else "v",
            markersize=7 if len(ns) <= MOST_MARKERS else 2,
        )
    ax.set(xlabel="n at the look", ylabel=f"Bound on {outcome}")
    ax.set_xlim(left=0)
    values = np.array([bound for points in bounds.values() for _, bound in points])
    if values.dtype.kind == "i":
        ax.locator_params(integer=True)
    elif values.size:
        # An early t on few degrees of freedom can be in the thousands, and would flatten the rest.
        last = max(abs(points[-1][1]) for points in bounds.values())
        (low, high), reach = ax.get_ylim(), max(12, 4 * last)
        if max(-low, high) > reach:
            ax.set_ylim(max(values.min() - 1, -reach), min(values.max() + 1, reach))
