"""Rates as fractions, from the number of sequences of outcomes that end at each table."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.core import checks, limits
from exactroc.core.marginal import Marginal
from exactroc.engine import zones
from exactroc.numerics import bernstein, precise
from exactroc.twoarm.engine.study import Study
from exactroc.twoarm.engine.truth import as_prior


def _binomials(n: int) -> NDArray[Any]:
    return np.array([math.comb(n, y) for y in range(n + 1)], dtype=object)


def _one_more_trial(paths: NDArray[Any]) -> NDArray[Any]:
    """Pascal's rule along the first axis."""
    return np.concatenate([paths[:1], paths[1:] + paths[:-1], paths[-1:]])


def _endings(study: Study) -> Iterator[NDArray[Any]]:
    """For each look, how many sequences end at each table, with the zone as the first axis."""
    if max(study.arms) > limits.MAX_EXACT_ARM:
        allowed = f"small enough for arms of at most {limits.MAX_EXACT_ARM} with exact=True"
        raise ValueError(checks.complaint("n", study.arms.n1, allowed))
    paths = np.outer(*map(_binomials, study.layouts[0].arms))
    for layout, stops in zip(study.layouts, study.stops, strict=True):
        for n in layout.arms:
            while len(paths) <= n:
                paths = _one_more_trial(paths)
            paths = paths.T
        zone = layout.every_zone()
        yield np.array([np.where((zone == z) & stop, paths, 0) for z, stop in enumerate(stops)])
        paths = np.where(stops[zone], 0, paths)


def _sequence_chances(theta: Any, n: int) -> tuple[NDArray[Any], int]:
    """The chance of one sequence with each number of successes, over a common denominator."""
    marginal = Marginal.of(as_prior(theta))
    chances = [marginal.precise_sequence(y, n) for y in range(n + 1)]
    if not all(isinstance(chance, Fraction) for chance in chances):
        allowed = "False where the rates are irrational, or their integers too long"
        raise ValueError(checks.complaint("exact", True, allowed))
    unit = math.lcm(*(chance.denominator for chance in chances))
    return np.array([int(chance * unit) for chance in chances], dtype=object), unit


def masses(study: Study, thetas: list[Any]) -> NDArray[Any]:
    """The mass of each zone, for each pair of proportions or priors, at each look."""
    mass = np.empty((zones.COUNT, len(thetas), len(study.layouts)), dtype=object)
    for look, (layout, ended) in enumerate(zip(study.layouts, _endings(study), strict=True)):
        for row, theta in enumerate(thetas):
            (first, unit1), (second, unit2) = map(_sequence_chances, theta, layout.arms)
            mass[:, row, look] = [Fraction(top, unit1 * unit2) for top in ended @ second @ first]
    return mass


def size(study: Study) -> Fraction:
    """The size to 100 digits, which is enough to settle a tie with a decimal."""
    weights = np.zeros(1, dtype=object)
    for ended in _endings(study):
        rejected = ended[0] + ended[-1]
        while len(weights) < sum(rejected.shape) - 1:
            weights = _one_more_trial(weights)
        for y1, row in enumerate(rejected):
            weights[y1 : y1 + len(row)] += row
    largest = bernstein.precise_maximum(weights.tolist())
    return Fraction(precise.context().nstr(largest, precise.TIE_DIGITS))
