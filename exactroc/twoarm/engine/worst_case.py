"""What lets `calibrate` search at a few pairs (θ1, θ2), where a rate costs far less than a size."""

import math

import numpy as np

from exactroc.core.statistic import TestStatistic
from exactroc.numerics.arrays import Floats
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import Proportion
from exactroc.twoarm.engine.edges import tables_between
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.layout import EdgeLayout, diagonals_of
from exactroc.twoarm.engine.study import Study
from exactroc.twoarm.engine.truth import Binomials

Pairs = list[tuple[float, float]]

# In standard errors. A small change of the region moves the peak of its rate about this far.
_OFFSETS = np.linspace(-1.5, 1.5, 25)


def neighbours(place: tuple[float, float], scale: str, arms: Arms) -> Pairs:
    """Pairs around one, with its difference or its ratio."""
    larger = max(place)
    offsets = _OFFSETS[:, None] * math.sqrt(larger * (1 - min(place)) / max(arms))
    pairs = place + offsets * (np.divide(place, larger or 1) if scale == "ratio" else 1)
    return list(map(tuple, pairs[((pairs >= 0) & (pairs <= 1)).all(axis=1)].tolist()))


def jumps_between(
    wider: Study, narrower: Study, statistic: TestStatistic, pairs: Pairs
) -> tuple[Floats, Floats] | None:
    """The strengths of the probable tables that only one rejects, and their rough weights."""
    theta, strengths, weights = np.array(pairs), [], []
    middle = theta.mean(axis=0)
    for look, (outer, inner) in enumerate(zip(wider.layouts, narrower.layouts, strict=True)):
        if not (isinstance(outer, EdgeLayout) and isinstance(inner, EdgeLayout)):
            return None
        totals = diagonals_of(
            *(
                Binomials(Proportion(p, 1 - p)).window(n, wider.log_tail)
                for p, n in zip(theta.T, outer.arms, strict=True)
            )
        )
        table = tables_between(inner.edges(totals), outer.edges(totals), totals.start)
        strengths.append(statistic.value(table, outer.arms.n1))
        logs = map(log_binomial_pmf, table, outer.arms, map(Proportion, middle, 1 - middle))
        # Many of the paths to a table have stopped before it, or would reject later anyway.
        weights.append(np.exp(sum(logs)) / math.sqrt(look + 1))
    return np.concatenate(strengths), np.concatenate(weights)
