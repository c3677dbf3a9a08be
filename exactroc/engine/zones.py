"""The five zones. A monotone statistic lays the outcomes out in this order, any of them empty:

reject (RL_y) | undecided | accept | undecided | reject (RU_y)

Other rules scatter their outcomes over the same zones, and use only the first undecided one.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.core.decision import Region
from exactroc.numerics.arrays import Values

REGIONS = (
    Region.REJECT_LOWER,
    Region.UNDECIDED,
    Region.ACCEPT,
    Region.UNDECIDED,
    Region.REJECT_UPPER,
)
COUNT = len(REGIONS)
REJECT_LOWER, UNDECIDED, ACCEPT, UNDECIDED_ABOVE, REJECT_UPPER = range(COUNT)
DECISIONS = np.array([int(region.decision) for region in REGIONS])


def accepted_within(kept: Sequence[Values], accepted: Sequence[Values]) -> tuple[Values, Values]:
    """The edges of the accepting zone, between those of the rejections, which win an overlap."""
    low, high = kept
    first = np.minimum(np.maximum(accepted[0], low), high)
    return first, np.minimum(np.maximum(accepted[1], first), high)


def by_region(by_zone: NDArray[Any]) -> dict[Region, NDArray[Any]]:
    """The probability of each region, from those of the zones along the first axis."""
    undecided = by_zone[UNDECIDED] + by_zone[UNDECIDED_ABOVE]
    return dict(zip(REGIONS, by_zone, strict=True)) | {Region.UNDECIDED: undecided}
