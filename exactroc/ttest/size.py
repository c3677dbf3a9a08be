"""The largest rejection rate over an interval of effects, where no theorem says where it lies."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from exactroc.numerics.arrays import Floats
from exactroc.numerics.terrain import Terrain

if TYPE_CHECKING:
    from exactroc.ttest.base import TTest

_MOST_EFFECTS = 2000


def largest_rate(rate: Callable[[Floats], Floats], test: TTest, root_n: float) -> float:
    """The maximum of `rate` over the test's null.

    The rate is a bounded function smoothed by a normal curve of width 1/√N in d, so a grid of
    half that width brackets every peak.
    """
    low, high = test.evidence.low, test.evidence.high
    if not (high - low) * root_n < _MOST_EFFECTS / 2:
        raise ValueError(
            f"the size of {test} cannot be certified: its rejection rate may peak anywhere in a "
            "null too wide to search. Use rates() at the effects that matter"
        )
    # One step past each end shows a peak that lies just inside it.
    steps = max(math.ceil(2 * (high - low) * root_n), 2)
    grid = low + (high - low) * np.arange(-1, steps + 2) / steps
    grid[-2] = high
    terrain = Terrain.survey(lambda d, _: rate(d), grid[None])
    return float(terrain.heights[(terrain.knots >= low) & (terrain.knots <= high)].max())
