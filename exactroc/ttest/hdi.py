"""The posterior of Cohen's d, its highest-density sets, and the statistic that they give.

A highest-density set misses a range of d exactly when the mass that is denser than every point of
that range reaches the level. So a decision needs one contour of the density, and no search.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from exactroc.core.priors import Prior
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.numerics.level_sets import LevelSets
from exactroc.numerics.noncentral import BATCH, Likelihood
from exactroc.numerics.quadrature import in_batches
from exactroc.numerics.search import rising_root
from exactroc.ttest.design import Sizes
from exactroc.ttest.effects import family, is_symmetric, log_average
from exactroc.ttest.engine.statistic import StatisticOfT

# Where the density is first looked at, in widths of the likelihood and of each piece of the prior.
_OFFSETS = 1.5 * np.sinh(np.linspace(-3, 3, 25))
_OUTWARD = np.linspace(0, 1, 6)[1:]
# The statistic of a posterior with several modes may rise and fall more than once.
_NEAR_T = np.sinh(np.linspace(-3, 3, 13)) * 1.5
_FAR_T = np.array([25.0, 50.0, 200.0, 1e4])


def _just_below(x: float) -> float:
    return x - max(abs(x) * 3e-16, 1e-200)


class PosteriorDensity:
    """The posterior of d given each t. `landmarks` are further values of d that matter."""

    def __init__(self, prior: Prior, t: Floats, sizes: Sizes, landmarks: tuple[float, ...] = ()):
        self._prior, self._t, self._sizes = prior, t, sizes
        self._likelihood, self._rows = Likelihood(t, sizes.df), np.arange(len(t))
        self._levels = LevelSets.survey(self._log_density, self._grid(landmarks))

    def _grid(self, landmarks: tuple[float, ...]) -> Floats:
        likelihood, root_n = self._likelihood, self._sizes.root_n[:, None]
        centre, sd = likelihood.centre[:, None] / root_n, likelihood.sd[:, None] / root_n
        pieces = self._prior.pieces
        places = {(float(family(piece).loc), float(family(piece).scale)) for piece in pieces}
        jumps = {
            float(end) for piece in pieces for end in (piece.low, piece.high) if -1e9 < end < 1e9
        }
        marks: list[float] = [*landmarks, *jumps, *(loc for loc, _ in places)]
        extent = 4 * np.abs(centre - marks).max(axis=1, keepdims=True) + 30 * sd
        columns = []
        widths: list[tuple[Values, Values]] = [(centre, sd), *places]
        for middle, width in widths:
            last = width * _OFFSETS[-1]
            outward = last * np.maximum(extent / last, 1) ** _OUTWARD
            columns += [middle + width * _OFFSETS, middle - outward, middle + outward]
        # Knots close to a jump show which way the density slopes on each side of it.
        nudge = 1e-4 * np.minimum(sd, min(scale for _, scale in places)) * np.array([-1, 1])
        for jump in jumps:
            columns += [np.array([_just_below(jump), jump]), jump + nudge]
        return np.hstack([np.broadcast_to(c, (len(centre), c.shape[-1])) for c in columns])

    def _log_density(self, d: Floats, rows: Ints) -> Floats:
        """Up to a constant. Pieces are open on the right, so that two never overlap at a point."""
        parts = [
            np.where(d < float(piece.high), piece.log_density(d), -np.inf)
            for piece in self._prior.pieces
        ]
        prior = parts[0] if len(parts) == 1 else np.logaddexp.reduce(parts)
        return self._likelihood.log_shape(d * self._sizes.root_n[rows, None], rows) + prior

    def _log_mass(self, rows: Ints, low: Floats, high: Floats) -> Floats:
        likelihood = Likelihood(self._t[rows], self._sizes.df[rows])
        root_n = self._sizes.root_n[rows]
        return log_average(self._prior, likelihood, likelihood.log_shape, root_n, low, high)

    def surprise(self, height: Floats, rows: Ints) -> Floats:
        """−log of the posterior mass whose log density is `height` or less."""
        denser = self._levels.above(height, rows)
        ends = np.pad(denser, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
        query, place = np.nonzero(ends[:, :-1] < ends[:, 1:])
        parts = self._log_mass(rows[query], ends[query, place], ends[query, place + 1])
        masses = np.full((2, len(rows)), -np.inf)
        np.logaddexp.at(masses, (place % 2, query), parts)
        return np.asarray(np.logaddexp(0, masses[1] - masses[0]))

    def strength_against(self, low: float, high: float, outside: bool) -> Floats:
        """−log(1 − the level whose set first touches [low, high], or what lies outside it).

        Where the mode is there already, this goes on below 0, which guides the search for edges.
        """
        ends = [d for end in (low, high) if np.isfinite(end) for d in (_just_below(end), end)]
        d = np.tile(ends, (len(self._rows), 1))
        heights = np.hstack([self._levels.heights, self._log_density(d, self._rows)])
        d = np.hstack([self._levels.knots, d])
        within = (d >= _just_below(low)) & (d <= high) if np.isfinite(low) else d <= high
        beyond = (d < low) | (d >= high)
        target, rest = (
            np.where(where, heights, -1e300).max(axis=1, initial=-1e300)
            for where in ((beyond, within) if outside else (within, beyond))
        )
        strength = rest - target
        if (rows := np.flatnonzero(strength > 0)).size:
            strength[rows] = self.surprise(target[rows], rows)
        return np.asarray(strength)

    def hull(self, cut: float) -> Floats:
        """The least and the greatest d of the set that holds all but e^−cut of the mass."""
        peak = self._levels.heights.max(axis=1)

        def excess(depth: Floats, rows: Ints) -> Floats:
            return np.sqrt(self.surprise(peak[rows] - depth**2, rows)) - float(np.sqrt(cut))

        depth = rising_root(excess, np.zeros(len(peak)), np.sqrt(2 * cut + 80), 1e-12)
        height = np.minimum(peak - depth**2, np.nextafter(peak, -np.inf))
        return np.column_stack(intervals.hull(self._levels.above(height, self._rows)))


@dataclass(frozen=True)
class DenserThanRope(StatisticOfT):
    """How firmly the highest-density set misses the ROPE, or (`outside`) stays within it."""

    prior: Prior
    outside: bool
    floor = 0.0

    @cached_property
    def symmetric(self) -> bool:
        return self.low == -self.high and is_symmetric(self.prior)

    @property
    def relative_cost(self) -> float:
        return 100 * len(self.prior.pieces)

    def grid(self, sizes: Sizes) -> Floats:
        return self._grid_around_anchors(sizes, _NEAR_T, _FAR_T)

    def strength(self, t: Floats, sizes: Sizes) -> Floats:
        def batch(t: Floats, sizes: Sizes) -> Floats:
            posterior = PosteriorDensity(self.prior, t, sizes, self.anchors)
            return posterior.strength_against(self.low, self.high, self.outside)

        return in_batches(batch, BATCH, t, sizes)
