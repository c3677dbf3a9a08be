"""Counts so far: whether the study can still be running, and the posterior that they give."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactroc.core import checks, limits
from exactroc.core.densities import Beta
from exactroc.core.marginal import Marginal
from exactroc.core.priors import Mixture, Point, Prior
from exactroc.core.rule import Rule
from exactroc.numerics.arrays import Bools, Ints
from exactroc.numerics.precise import to_common_type


class PastLook(NamedTuple):
    rule: Rule
    sizes: tuple[int, ...]  # of each arm
    stop_on: list[int]

    def goes_on(self, counts: Sequence[Ints]) -> Bools:
        outcome = tuple(y.ravel() for y in counts) if len(counts) == 2 else counts[0].ravel()
        decisions = self.rule.decisions(outcome, self.sizes[0])
        return ~np.isin(decisions, self.stop_on).reshape(counts[0].shape)


def can_be_reached(past: Sequence[PastLook], counts: Ints, sizes: Ints) -> bool:
    """Whether some path to these counts goes on at every past look."""
    straight = (np.array(look.sizes) * counts // sizes for look in past)
    if all(look.goes_on(y[:, None]).all() for look, y in zip(past, straight, strict=True)):
        return True
    # Work backward. `reached` marks the counts from `first` on that can lead to the data.
    first, reached = counts, np.ones([1] * len(counts), dtype=bool)
    for look in reversed(past):
        gaps, sizes = sizes - look.sizes, np.array(look.sizes)
        last, earlier = np.minimum(first + reached.shape - 1, sizes), np.maximum(first - gaps, 0)
        if np.prod(last - earlier + 1) > limits.MAX_ENUMERATED_OUTCOMES:
            raise ValueError("observed lies so far out that the study has almost surely stopped")
        for axis, gap in enumerate(gaps.tolist()):
            y = np.arange(earlier[axis], last[axis] + 1) - first[axis]
            running = np.insert(np.cumsum(reached, axis=axis), 0, 0, axis=axis)
            low, high = (running.take(k, axis, mode="clip") for k in (y, y + gap + 1))
            reached = high > low
        first = earlier
        places = np.nonzero(reached)
        reached[places] = look.goes_on([k + start for k, start in zip(places, first, strict=True)])
        if not reached.any():
            return False
    return True


def updated(prior: Any, y: int, n: int, *, exact: bool) -> Any:
    """The posterior after y successes in n trials. A plain value stays as it is."""
    if not isinstance(prior, Prior):
        return prior
    parts = Marginal.of(prior).parts
    weights = to_common_type(*(part.precise_sequence(y, n) for part in parts))
    if not (total := sum(weights)):
        allowed = f"a prior under which {y} of {n} can happen"
        raise ValueError(checks.complaint("theta", prior, allowed))
    if exact and len(parts) > 1 and not isinstance(total, Fraction):
        raise ValueError(checks.complaint("exact", exact, "False where a posterior is irrational"))
    components: list[Prior] = []
    shares = []
    for part, weight in zip(parts, weights, strict=True):
        if (share := weight / total) > 1e-300:
            shares.append(share if isinstance(share, Fraction) else float(share))
            if not part.a:
                components.append(Point(part.low))
                continue
            beta = Beta(part.a + y, part.b + n - y)
            components.append(
                beta if part == part.untruncated else beta.truncate(part.low, part.high)
            )
    return Mixture(components, shares)
