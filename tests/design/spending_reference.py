"""Spending functions and sequential rates, written apart from the library."""

import numpy as np
from scipy import stats

SHAPES = ["obrien-fleming", "pocock", ("hwang-shih-decani", -4), ("power", 2)]


def budgets(shape, ns, error):
    t = np.array(ns) / ns[-1]
    if shape == "obrien-fleming":
        return 2 * stats.norm.sf(stats.norm.isf(error / 2) / np.sqrt(t))
    if shape == "pocock":
        return error * np.log(1 + (np.e - 1) * t)
    name, parameter = shape
    if name == "power":
        return error * t**parameter
    return error * (1 - np.exp(-parameter * t)) / (1 - np.exp(-parameter))


def _step(before, after, theta):
    """For each theta, the matrix from a count at one look to the count at the next."""
    added = np.arange(after + 1)[:, None] - np.arange(before + 1)
    return stats.binom.pmf(added, after - before, np.reshape(theta, (-1, 1, 1)))


def arrivals(sizes, going_on, theta1, theta2):
    """For each look, P(the study gets there and has each table), as [theta, y1, y2]."""
    chances, before = np.ones((1, 1, 1)), (0, 0)
    for arms, goes_on in zip(sizes, going_on, strict=True):
        first, second = map(_step, before, arms, (theta1, theta2))
        chances = first @ chances @ second.transpose(0, 2, 1)
        yield chances
        chances, before = chances * goes_on, arms


def count_arrivals(ns, going_on, theta):
    """The same for one count."""
    tables = arrivals([(n, 0) for n in ns], [each[:, None] for each in going_on], theta, 0.5)
    return [chances[0, :, 0] for chances in tables]
