"""Searches that try every design, and share no code with the library."""

import os
from fractions import Fraction
from functools import cache
from math import comb

import numpy as np

CASES = int(os.environ.get("EXACTROC_CASES", "1"))


@cache
def binomial(n, p):
    """Fractions for a Fraction, and floats for a float."""
    return np.array([comb(n, y) * p**y * (1 - p) ** (n - y) for y in range(n + 1)])


def two_stage_designs(null, theta, alpha, power, max_n):
    """For each n that has a design, the best one as (expected n, r1, n1, r, n)."""
    best = []
    for n in range(2, max_n + 1):
        fitting = []
        for n1 in range(1, n):
            size, reached = (_rejection_rates(n1, n, p) for p in (null, theta))
            # Of one n1's designs, that with the largest r1 stops most often.
            for r1, r in np.argwhere(np.triu((size <= alpha) & (reached >= power)))[-1:].tolist():
                expected_n = n1 + (n - n1) * binomial(n1, null)[r1 + 1 :].sum()
                fitting.append((expected_n, r1, n1, r, n))
        if fitting:
            best.append(min(fitting, key=lambda d: (round(d[0], 10), d[2])))
    return best


def _rejection_rates(n1, n, p):
    """P(Y1 > r1 and Y > r) at [r1, r]."""
    joint = np.zeros((n1 + 1, n + 1), dtype=object if isinstance(p, Fraction) else float)
    y1, y2 = np.ogrid[: n1 + 1, : n - n1 + 1]
    joint[y1, y1 + y2] = np.outer(binomial(n1, p), binomial(n - n1, p))
    return joint[::-1, ::-1].cumsum(axis=0).cumsum(axis=1)[::-1, ::-1][1:, 1:]


def least_expected_n(ns, null, theta, alpha, power, sequence, accept=True, reject=True):
    """Over all boundaries that reject on many successes; None if none fit.

    `sequence(y, n)` is the chance of one path to (y, n), where the expected n is taken.
    """

    @cache
    def chances(n):
        laws = (lambda y, n: null**y * (1 - null) ** (n - y),)
        laws += (lambda y, n: theta**y * (1 - theta) ** (n - y), sequence)
        return [np.array([law(y, n) for y in range(n + 1)]) for law in laws]

    least = None

    def complete(look, paths, patients, type_1, type_2):
        nonlocal least
        if least is not None and patients >= least:
            return
        n, gap = ns[look], ns[look] - (ns[look - 1] if look else 0)
        paths = np.convolve(paths, [comb(gap, k) for k in range(gap + 1)])
        at_null, at_theta, weight = (paths * each for each in chances(n))
        last, (alive,) = look == len(ns) - 1, np.nonzero(paths)
        first, stop = alive[0], alive[-1] + 1
        for low in range(first, stop + 1) if accept or last else [first]:
            if (missed := type_2 + at_theta[:low].sum()) > 1 - power:
                break
            for high in [low] if last else range(low, stop + 1) if reject else [stop]:
                if (size := type_1 + at_null[high:].sum()) > alpha:
                    continue
                if low == high:
                    least = patients if least is None else min(least, patients)
                    continue
                going_on = np.where((np.arange(n + 1) >= low) & (np.arange(n + 1) < high), paths, 0)
                more = (ns[look + 1] - n) * weight[low:high].sum()
                complete(look + 1, going_on, patients + more, size, missed)

    complete(0, np.array([1]), ns[0], 0, 0)
    return least
