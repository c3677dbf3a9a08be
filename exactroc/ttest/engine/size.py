"""The largest rejection rate over an interval of effects, where no theorem says where it lies."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from exactroc.numerics.arrays import Floats
from exactroc.numerics.level_sets import LevelSets
from exactroc.ttest.design import Sizes
from exactroc.ttest.engine.sequential.steps import position, statistic

if TYPE_CHECKING:
    from exactroc.ttest.base import TTest

_MOST_EFFECTS = 2000
# Neither Z nor √ν·(S − 1) exceeds this with a chance above 1e-15.
_SURE = 8.0


def _passing_effect(edges: Floats, sizes: Sizes) -> float:
    """A d from which t lies above every finite edge at every size, but for a chance of 1e-15."""
    last = np.where(np.isfinite(edges), edges, 0).max(axis=1, initial=0)
    return float(((last * (1 + _SURE / np.sqrt(sizes.df)) + _SURE) / sizes.root_n).max())


def largest_rate(
    rate: Callable[[Floats], Floats], test: TTest, edges: Floats, sizes: Sizes
) -> float:
    """The maximum of `rate` over the test's null, given the regions' edges at each look.

    The rate changes no faster than the last look's likelihood, whose width in λ is √(1 + λ²/2ν).
    So a grid of half that width brackets every peak.
    """
    low, high, root_n = test.evidence.low, test.evidence.high, sizes.root_n[-1]
    # Past the last edge the rate no longer changes, which closes an infinite null.
    high = min(high, max(_passing_effect(edges, sizes), low + 1 / root_n))
    low = max(low, min(-_passing_effect(-edges, sizes), high - 1 / root_n))
    first, last = position(np.array([low, high]) * root_n, 2 * sizes.df[-1])
    if not last - first < _MOST_EFFECTS / 2:
        raise ValueError(
            f"the size of {test} cannot be certified: its rejection rate may peak anywhere in a "
            "null too wide to search. Use rates() at the effects that matter"
        )
    # One step past each end shows a peak that lies just inside it.
    steps = max(math.ceil(2 * (last - first)), 2)
    widths = first + (last - first) * np.arange(-1, steps + 2) / steps
    grid = statistic(widths, 2 * sizes.df[-1]) / root_n
    grid[[1, -2]] = low, high
    terrain = LevelSets.survey(lambda d, _: rate(d), grid[None])
    return float(terrain.heights[(terrain.knots >= low) & (terrain.knots <= high)].max())
