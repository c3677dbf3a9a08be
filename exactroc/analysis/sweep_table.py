"""The table that `sweep` gives, and its figures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from exactroc.core.table import Table
from exactroc.plot import charts
from exactroc.plot.style import axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Sweep(Table):
    """The table that `sweep` gives."""

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw P(reject) against n, or against theta where that varies more."""
        ax = axes(ax)
        charts.rate_lines(ax, self)
        return ax
