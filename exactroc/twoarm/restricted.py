"""The variance of p1 − slope·p2 at the likeliest proportions on a margin.

This is the denominator of Farrington and Manning's (1990) score statistic. The formulas take arrays
of floats, or object arrays of long reals.
"""

from typing import NamedTuple

import numpy as np

from exactroc.numerics.arrays import Values

_MOST_NEWTON_STEPS = 200


class Variance(NamedTuple):
    value: Values
    error: Values  # a bound, in units of the arithmetic's rounding


def variance_given_difference(
    y1: Values, n1: Values, y2: Values, n2: Values, difference: Values
) -> Variance:
    """Under θ1 − θ2 = difference, where the likeliest θ2 is the middle root of a cubic.

    The usual trigonometric formula loses half the digits where two roots meet, as at zero cells.
    So the table is turned to put the largest root far from the others, and that is divided out.
    """
    y1, n1, y2, n2 = np.broadcast_arrays(y1, n1, y2, n2, difference)[:4]
    y1, n1, y2, n2 = np.where(difference < 0, [y2, n2, y1, n1], [y1, n1, y2, n2])
    delta = abs(difference)
    room = 1 - delta
    nearer_one = y1 + y2 > n1 + (n2 - n1) * room / 2
    y1, n1, y2, n2 = np.where(nearer_one, [n2 - y2, n2, n1 - y1, n1], [y1, n1, y2, n2])
    # The likelihood equation is x³ + b·x² + c·x + d = 0.
    total, wide = n1 + n2, delta > room
    # Next to a difference of 1 the roots are of the size of `room`, so nothing larger may cancel.
    b = np.where(
        wide,
        n2 - y1 - y2 - (n1 + 2 * n2) * room,
        (n1 + 2 * n2) * delta - (total + y1 + y2),
    )
    c = y2 * (room - delta) + np.where(
        wide, y1 - n1 + room * (n1 - n2 + n2 * room), y1 - delta * (n1 + n2 * room)
    )
    b, c = b / total, c / total
    d = y2 * delta * room / total
    largest, last_step = 1 + 0 * b, 1e-70 if b.dtype == object else 1e-9
    for _ in range(_MOST_NEWTON_STEPS):  # the cubic is convex from this root up to 1
        step = (((largest + b) * largest + c) * largest + d) / ((3 * largest + 2 * b) * largest + c)
        largest = largest - step
        if np.all(abs(step) <= last_step * largest):
            break
    product = -d / largest
    summed = (c - product) / largest
    p2 = (summed + (summed * summed - 4 * product) ** 0.5) / 2
    p1 = p2 + delta
    variance = p1 * (room - p2) / n1 + p2 * (1 - p2) / n2
    return Variance(variance, 40 * (p1 / n1 + p1 / n2) / (room * room))


def variance_given_ratio(y1: Values, n1: Values, y2: Values, n2: Values, ratio: Values) -> Variance:
    """Under θ1/θ2 = ratio, where the likeliest θ2 is the smaller root of a quadratic."""
    first, second = ratio * (n1 + y2), y1 + n2
    discriminant = (first - second) ** 2 + 4 * ratio * (n1 - y1) * (n2 - y2)
    p2 = 2 * (y1 + y2) / (first + second + discriminant**0.5)
    p1 = ratio * p2
    terms = p1 / n1, ratio * ratio * p2 / n2
    return Variance(terms[0] * abs(1 - p1) + terms[1] * abs(1 - p2), 40 * sum(terms))
