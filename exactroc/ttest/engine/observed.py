"""The rest of a z-test, given its z so far.

With information N = n, or n₁n₂/(n₁ + n₂), the score z√N has independent increments. So the data to
come are a z-test of their own, with information N − N₀ and regions that are shifted.
"""

import copy
import math
from dataclasses import dataclass

import numpy as np

from exactroc.core.decision import Region
from exactroc.core.priors import Prior
from exactroc.core.probabilities import RegionProbabilities, TabulatedProbabilities
from exactroc.numerics.arrays import Floats
from exactroc.ttest.design import Sizes
from exactroc.ttest.effects import family
from exactroc.ttest.engine.fixed import FixedRegions
from exactroc.ttest.engine.intervals import Intervals
from exactroc.ttest.engine.regions import RegionsOfT
from exactroc.ttest.engine.sequential.panels import divided, gauss
from exactroc.ttest.engine.sequential.regions import SequentialRegions
from exactroc.ttest.engine.truth import Effect, FixedEffect, RandomEffect

_MARKS = np.r_[-np.geomspace(1e12, 40, 40), -39:40, np.geomspace(40, 1e12, 40)]


@dataclass
class _RemainingIntervals(Intervals):
    whole: RegionsOfT
    score: float
    root_rest: Floats

    def of(self, region: Region) -> Floats:
        scores = self.whole.intervals.of(region) * self.whole.sizes.root_n[:, None]
        return np.asarray((scores - self.score) / self.root_rest[:, None])

    def check_known(self, truth: Effect) -> None:
        self.whole.intervals.check_known(truth)


def _posterior_nodes(prior: Prior, z: float, root_n: float, widest: float) -> tuple[Floats, Floats]:
    """A quadrature rule for the posterior of d, on panels that are at most `widest` wide."""
    (nodes, weights), effects, logs = gauss(12), [], []
    for piece in prior.pieces:
        if piece.density is None:
            d, log_weight = np.array([float(piece.low)]), np.array([piece.log_factor])
        else:
            loc, scale, estimate = float(family(piece).loc), float(family(piece).scale), z / root_n
            marks = [
                estimate + _MARKS / root_n,
                loc + _MARKS * scale,
                np.linspace(loc, estimate, 200),
            ]
            # The posterior piles up at an end of the piece that cuts the likelihood off.
            ends = [float(end) for end in (piece.low, piece.high) if math.isfinite(end)]
            marks += [end + np.outer([-1, 1], 2.0 ** np.arange(-24, 4)) / root_n for end in ends]
            edges = np.unique(
                np.clip(np.concatenate(marks, None), float(piece.low), float(piece.high))
            )
            height = piece.log_density(edges) - (edges * root_n - z) ** 2 / 2
            matters = np.maximum(height[1:], height[:-1]) > height.max() - 60
            low, width = edges[:-1][matters], np.diff(edges)[matters]
            owner, middle, radius = divided(width / widest)
            half = width[owner, None] / 2
            d = low[owner, None] + half * (1 + middle[:, None] + radius[:, None] * nodes)
            log_weight = piece.log_density(d) + np.log(half * radius[:, None] * weights)
        effects.append(d.ravel())
        logs.append((log_weight - (d * root_n - z) ** 2 / 2).ravel())
    posterior = np.exp(np.concatenate(logs) - max(each.max() for each in logs))
    kept = posterior > 1e-18
    return np.concatenate(effects)[kept], posterior[kept] / posterior.sum()


def probabilities_given(
    regions: RegionsOfT, truth: Effect, z: float, information: float
) -> RegionProbabilities:
    rest = copy.copy(regions)
    root_rest = np.sqrt(regions.sizes.root_n**2 - information)
    rest.sizes = Sizes(root_rest, regions.sizes.df)
    rest.intervals = _RemainingIntervals(regions, z * math.sqrt(information), root_rest)
    if isinstance(rest, SequentialRegions):
        rest.symmetric = False
    if not isinstance(truth, RandomEffect):
        return rest.under(truth)
    effects, weights = _posterior_nodes(truth.prior, z, math.sqrt(information), 2 / root_rest.max())
    if isinstance(rest, FixedRegions):
        rest.row = rest.row[..., None]
    by_effect = rest.under(FixedEffect(effects))
    return TabulatedProbabilities({r: weights @ by_effect.of(r) for r in Region}, by_effect.error)
