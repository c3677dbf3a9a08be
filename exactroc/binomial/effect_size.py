"""Cohen's h: the difference of two proportions on the scale 2·arcsin √θ."""

import math
from typing import Any

import numpy as np

from exactroc.core import checks
from exactroc.core.isolation import isolated
from exactroc.families.rope import Rope
from exactroc.numerics.arrays import Values, unwrap
from exactroc.numerics.decimals import Number, as_decimal_fraction


@isolated
def cohens_h(theta: Any, null: Number = 0.5) -> Values:
    """h = 2·arcsin √theta − 2·arcsin √null.

    Examples
    --------
    >>> round(cohens_h(0.6), 4)
    0.2014
    """
    theta, null = checks.reals("theta", theta, 0, 1), float(checks.probability("null", null))
    # The sine and cosine of h/2, in forms that do not cancel when theta is near the null.
    sine = (theta - null) / (np.sqrt(theta * (1 - null)) + np.sqrt(null * (1 - theta)))
    cosine = np.sqrt(theta * null) + np.sqrt((1 - theta) * (1 - null))
    return unwrap(2 * np.arctan2(sine, cosine))


@isolated
def theta_from_h(h: Any, null: Number = 0.5) -> Values:
    """The proportion at Cohen's h from the null: (1 + sin h)/2 for a null of ½.

    Examples
    --------
    >>> round(theta_from_h(0.2), 4)
    0.5993
    """
    h = checks.reals("h", h, cohens_h(0.0, null) - 1e-15, cohens_h(1.0, null) + 1e-15)
    p = float(null)
    theta = p + math.sqrt(p * (1 - p)) * np.sin(h) + (1 - 2 * p) * np.sin(h / 2) ** 2
    return unwrap(np.clip(theta, 0, 1))


@isolated
def rope_from_h(h: Number, null: Number = 0.5) -> Rope:
    """The proportions within ±h of the null, clipped to [0, 1].

    The pair remembers its null, which is where a test with this ROPE counts its false positives.

    Examples
    --------
    >>> [round(edge, 4) for edge in rope_from_h(0.1)]
    [0.4501, 0.5499]
    """
    h, null = checks.number("h", h, 0), checks.probability("null", null)
    least, most = cohens_h([0, 1], null).tolist()
    high = theta_from_h(h, null) if h < most else 1.0
    if null == 0.5:  # symmetric to the last decimal, so that y ties with n − y
        return Rope((float(1 - as_decimal_fraction(high)), high), null)
    return Rope((theta_from_h(-h, null) if -h > least else 0.0, high), null)
