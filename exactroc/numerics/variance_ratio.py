"""Averages of a probability over u = log F, where F has Fisher's distribution on (ν₁, ν₂).

With ν₂ = inf, F is a sample variance over the true one. The density of u is smooth and falls off
on both sides, so the trapezoidal rule on a few dozen nodes usually has twelve digits. Where its
highest frequencies show that it has not, adaptive quadrature takes over.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeAlias, TypeVar

import numpy as np

from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.beta import log_kernel
from exactroc.numerics.decimals import Proportion
from exactroc.numerics.quadrature import log_integral

Part = TypeVar("Part")
# function(parts, u, rows) gives the log probability of each part, at u[i, :] in problem rows[i].
LogProbabilities: TypeAlias = Callable[[Sequence[Part], Floats, Ints], Floats]

_NODE_COUNTS = (64, 160)
# A bound on the highest frequencies. The rule's own error is about their square, or at worst,
# for a sudden step, as large as they are.
_TOLERANCE = 1e-10
# Normal deviates: the range of the trapezoidal rule, and the adaptive rule's first panels.
_RANGE = np.array([-7.5, 7.5])
_PANELS = np.array([-38.0, -8.0, -3.0, 0.0, 3.0, 8.0, 38.0])
# An average below this share of the floor has no reliable digit, and is given as 0.
_LOST = 1e-11
# A panel needs no more digits than would this share of the whole.
_SHARE_OF_PANEL = 1e-3
_AS_IF_INFINITE = 1e30
_FARTHEST = 500.0  # leaves e^u room to be multiplied
_LEAST_RATIO = 2.0**-53 - 1  # keeps log1p finite


@cache
def _trapezoidal_rule(count: int) -> tuple[Floats, Floats]:
    """Nodes on [0, 1], and the columns that give their sum and the evidence of its error."""
    index = np.arange(count)
    # A wave's amplitude needs its sine and its cosine, since either may vanish by chance.
    angle = np.pi * index * (1 - 2 / count)
    waves = np.array([np.ones(count), np.cos(angle), np.sin(angle)]) / (count - 1)
    # What lies beyond an end is less than its height over a further quarter of the range.
    ends = (index % (count - 1) == 0) / 4
    return index / (count - 1), np.vstack([waves, ends]).T


class LogVarianceRatio:
    """The distribution of u = log F, for one pair of degrees of freedom to a row."""

    def __init__(self, df1: Floats, df2: Floats) -> None:
        a, b = df1[:, None] / 2, np.minimum(df2[:, None], _AS_IF_INFINITE) / 2
        shares = Proportion(a / (a + b), b / (a + b))
        self._columns = np.array([a, b, shares.p, shares.q, log_kernel(a, b, shares)])

    def log_density(self, u: Floats, rows: Ints) -> Floats:
        # B = ν₁F/(ν₁F + ν₂) is Beta(a, b). These are log(p/B) and log(q/(1 − B)), for its mean p.
        a, b, p, q, at_mode = self._columns[:, rows]
        first = np.log1p(np.maximum(q * np.expm1(-u), _LEAST_RATIO))
        second = np.log1p(np.maximum(p * np.expm1(u), _LEAST_RATIO))
        return np.asarray(at_mode - (a * first + b * second))

    def _rough_quantiles(self, z: Floats, rows: Ints) -> Floats:
        """Normal near the mode, and far from it those of tails that fall as e^(au) and e^(−bu)."""
        a, b = self._columns[:2, rows]
        u = z * np.sqrt(1 / a + 1 / b + (z / np.where(z < 0, a, b) / 2) ** 2)
        return np.asarray(np.minimum(np.maximum(u, -_FARTHEST), _FARTHEST))

    def _trapezoidal(
        self,
        log_probabilities: LogProbabilities[Part],
        parts: Sequence[Part],
        rows: Ints,
        count: int,
    ) -> tuple[Floats, Floats]:
        """The average of each part, and the evidence of their errors."""
        nodes, rule = _trapezoidal_rule(count)
        ends = self._rough_quantiles(_RANGE, rows)
        width = ends[:, 1:] - ends[:, :1]
        u = ends[:, :1] + width * nodes
        sums = np.exp(log_probabilities(parts, u, rows) + self.log_density(u, rows)) @ rule * width
        return sums[..., 0], np.abs(sums[..., 1:]).sum(axis=(0, 2))

    def _adaptive(
        self,
        log_probabilities: LogProbabilities[Part],
        part: Part,
        rows: Ints,
        kinks: Floats,
        floor: Floats,
    ) -> Floats:
        breaks = self._rough_quantiles(_PANELS, rows)
        kinks = np.clip(kinks[:, None], breaks[:, :1], breaks[:, -1:])
        breaks = np.sort(np.hstack([breaks, kinks]), axis=1)
        owners = rows.repeat(breaks.shape[1] - 1)

        def log_integrand(u: Floats, panels: Ints) -> Floats:
            (log_probability,) = log_probabilities([part], u, owners[panels])
            return np.asarray(log_probability + self.log_density(u, owners[panels]))

        # Each panel is held to its own digits. Against the whole integral, a sudden step far out in
        # a tail would pass unresolved, and cost 2e-9.
        panels = np.column_stack([breaks[:, :-1].ravel(), breaks[:, 1:].ravel()])
        floors = (floor * _SHARE_OF_PANEL).repeat(breaks.shape[1] - 1)
        integrals = np.exp(log_integral(log_integrand, panels, np.log(floors))) - floors
        integrals[integrals < _LOST * floors] = 0
        return np.asarray(integrals.reshape(len(rows), -1).sum(axis=1))

    def average(
        self,
        log_probabilities: LogProbabilities[Part],
        parts: Sequence[Part],
        floor: float,
        kinks: Floats | None = None,
    ) -> Floats:
        """The mean probability of each part in each row, to nine digits of their sum plus `floor`.

        Parameters
        ----------
        log_probabilities : callable
        parts : list
        floor : float
            It stops the search for digits that the probabilities do not have.
        kinks : array, optional
            A u for each row, at which the probabilities are not smooth.
        """
        every = np.arange(self._columns.shape[1])
        averages, pending = np.zeros((len(parts), len(every))), np.ones(len(every), dtype=bool)
        if kinks is None:
            kinks, rows = np.zeros(len(every)), every
        else:
            low, high = self._rough_quantiles(_RANGE, every).T
            rows = every[(kinks < low) | (kinks > high)]
        for count in _NODE_COUNTS:
            if rows.size:
                found, error = self._trapezoidal(log_probabilities, parts, rows, count)
                rough = error > _TOLERANCE * (found.sum(axis=0) + floor)
                averages[:, rows], pending[rows] = found, rough
                rows = rows[rough]
        if (rows := every[pending]).size:
            floors = floor + averages[:, rows].sum(axis=0)
            for index, part in enumerate(parts):
                averages[index, rows] = self._adaptive(
                    log_probabilities, part, rows, kinks[rows], floors
                )
        return np.where(averages > _LOST * floor, np.minimum(averages, 1), 0.0)
