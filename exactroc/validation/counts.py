"""Exact tests of simulated counts against the rates that they estimate."""

import math
from typing import NamedTuple

import numpy as np

from exactroc.binomial.engine.probability import between
from exactroc.numerics.arrays import Bools, Floats, Ints, in_chunks
from exactroc.numerics.decimals import Proportion
from exactroc.numerics.search import first_passing

# The Fourier sum behind a pooled p-value is good to about 1e-15.
LEAST_POOLED_P = 1e-13


class Counts(NamedTuple):
    """Rejections among `reps` studies. A rounded rate stands for any count from least to most."""

    least: Ints
    most: Ints
    reps: Ints

    def of(self, rows: Ints) -> "Counts":
        return Counts(*(values[rows] for values in self))

    def nearest(self, rate: Floats) -> Ints:
        """The count that is kindest to this rate."""
        return np.clip(np.rint(self.reps * rate).astype(np.int64), self.least, self.most)


def binomial_tail(count: Ints, reps: Ints, rate: Floats, upper: Bools) -> Floats:
    """P(X ≥ count) where `upper`, and otherwise P(X ≤ count)."""
    stretch = np.where(upper, count, 0), np.where(upper, reps, count) + 1
    return np.asarray(between([stretch], reps, Proportion(rate, 1 - rate))[0])


def cell_pvalues(counts: Counts, rate: Floats) -> Floats:
    """The exact binomial test of each cell: twice the tail beyond its count."""
    count = counts.nearest(rate)
    return np.minimum(2 * binomial_tail(count, counts.reps, rate, count > counts.reps * rate), 1)


def passing_counts(reps: Ints, rate: Floats, alpha: float) -> tuple[Ints, Ints]:
    """The least and the most rejections with a p-value above alpha."""

    def most(rate: Floats) -> Ints:
        def probe(count: Ints, rows: Ints) -> tuple[Bools, Floats]:
            tail = binomial_tail(count, reps[rows, None], rate[rows, None], np.array(True))
            return 2 * tail <= alpha, np.log(alpha / 2) - np.log(tail + 1e-320)

        mean = reps * rate
        guess = mean + np.sqrt(-2 * math.log(alpha) * mean * (1 - rate))
        return first_passing(probe, np.rint(mean).astype(np.int64) + 1, reps, guess) - 1

    return reps - most(1 - rate), most(rate)


def pooled_pvalue(counts: Counts, rate: Floats) -> float:
    """The exact two-sided test of the total of independent cells.

    The total is a sum of binomials. Its distribution comes from its characteristic function, on a
    window outside which Bernstein's inequality leaves less than 1e-25.
    """
    mean, variance = float(counts.reps @ rate), float(counts.reps @ (rate * (1 - rate)))
    total = min(max(round(mean), int(counts.least.sum())), int(counts.most.sum()))
    half, excess = int(12 * math.sqrt(variance)) + 64, total - round(mean)
    if abs(excess) >= half:
        return LEAST_POOLED_P
    # |φ(ω)| ≤ exp(−variance·(1 − cos ω)), so only the lowest frequencies count.
    width = 2 * half + 1
    omega = 2 * np.pi / width * np.arange(1, min(half, 1000) + 1)
    omega = omega[variance * (1 - np.cos(omega)) < 46]

    def log_phi(cells: Floats) -> Floats:
        reps, p = cells
        sine, versine = np.sin(omega)[:, None], 2 * np.sin(omega / 2)[:, None] ** 2
        modulus = np.log1p(-2 * p * (1 - p) * versine) / 2
        phase = np.arctan2(p * sine, 1 - p * versine) - p * omega[:, None]
        return np.asarray((modulus @ reps + 1j * (phase @ reps))[:, None])

    centred = in_chunks(log_phi, np.stack([counts.reps, rate])).sum(axis=1)
    phi = np.exp(centred + 1j * omega * (mean - round(mean)))
    first, last = (excess, half) if total > mean else (-half, excess)
    # Σ e^(−iωk) over the tail, in closed form.
    window = np.exp(-0.5j * omega * (first + last)) * np.sin(omega * (last - first + 1) / 2)
    tail = (last - first + 1 + 2 * float((phi * window / np.sin(omega / 2)).real.sum())) / width
    return min(max(2 * tail, LEAST_POOLED_P), 1.0)
