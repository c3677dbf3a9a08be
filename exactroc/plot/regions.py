"""Drawing a test's regions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from exactroc.core.pictures import DecidedDistribution, DecisionMap, Picture
from exactroc.plot import charts
from exactroc.plot.maps import decision_map

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw(ax: Axes, picture: Picture) -> None:
    if isinstance(picture, DecidedDistribution):
        charts.decided_distribution(ax, *picture)
    elif isinstance(picture, DecisionMap):
        decision_map(ax, *picture)
    else:
        charts.stopping_bands(ax, *picture)
