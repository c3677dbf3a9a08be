"""P(first ≤ Y < stop) without an array over y, to full relative precision."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from exactroc.binomial.engine.tail_recurrence import log_along_n
from exactroc.core.marginal import Marginal
from exactroc.numerics.arrays import Floats, Ints, Values, in_chunks, log
from exactroc.numerics.beta import beta_cdf, log_beta_cdf, log_binomial_pmf
from exactroc.numerics.decimals import Proportion
from exactroc.numerics.summation import gauss_sum_rule, graded_sum_rule

# Below this many values, walking along n saves less than it costs.
_LONG_RUN = 1024


def _far_tails(edges: Values, n: Ints, theta: Proportion) -> tuple[Floats, Values]:
    """The tail beyond each edge on the side away from the mean, and whether that is upward."""
    rest = n + 1 - edges
    upward: Values = (edges - 0.5) * theta.q > (rest - 0.5) * theta.p
    a: Values = np.where(upward, edges, rest)
    b = n + 1 - a
    p, q = np.where(upward, *theta), np.where(upward, *theta.flipped)
    tail, inside = np.zeros(a.shape), b > 0
    tail[inside] = beta_cdf(a[inside], b[inside], Proportion(p[inside], q[inside]))
    return tail, upward


def _from_tails(first: Values, stop: Values, n: Ints, theta: Proportion) -> Floats:
    shape = np.broadcast(first, stop, n).shape
    crossed = len(shape) > 2 and shape[-1] == 1 and np.ndim(theta.p) <= 1
    edges = np.empty((2, *(shape if crossed else np.broadcast(first, stop, n, theta.p).shape)), int)
    edges[0], edges[1] = first, stop
    if crossed:  # a sweep, where many tests and regions share an edge
        keys, where = np.unique((n << 32 | edges)[..., 0], return_inverse=True)
        tails = _far_tails(keys[:, None] & 0xFFFFFFFF, keys[:, None] >> 32, theta)
        (at_first, at_stop), (above, past) = (v[where.reshape(edges.shape[:-1])] for v in tails)
    else:
        (at_first, at_stop), (above, past) = _far_tails(edges, n, theta)
    mass = np.where(above == past, abs(at_first - at_stop), 1 - (at_first + at_stop))
    if n.max(initial=0) > 10**4:
        # A thin slice cancels between its tails; but then its terms are nearly equal, so sum them.
        thin = (mass < 0.4 * np.maximum(at_first, at_stop)) & (stop > first)
        if thin.any():
            first, stop, n, p, q = (
                np.broadcast_to(v, thin.shape)[thin][:, None] for v in (first, stop, n, *theta)
            )
            rules = np.array([gauss_sum_rule(length) for length in (stop - first)[:, 0].tolist()])
            terms = log_binomial_pmf(first + rules[:, 0], n, Proportion(p, q))
            mass[thin] = (np.exp(terms) * rules[:, 1]).sum(axis=1)
    return np.asarray(mass)


def between(stretches: Sequence[tuple[Values, Values]], n: Ints, theta: Proportion) -> Floats:
    """The binomial probability of each stretch (first, stop), along a new first axis."""
    if n.size >= _LONG_RUN and not np.ndim(theta.p):
        return np.stack([_by_walking(first, stop, n, theta) for first, stop in stretches])
    shape = np.broadcast(n, *chain(*stretches)).shape
    ends = np.empty((2, len(stretches), *[1] * (np.ndim(theta.p) - len(shape)), *shape), dtype=int)
    for i, (first, stop) in enumerate(stretches):
        ends[0, i], ends[1, i] = first, stop
    return _from_tails(ends[0], ends[1], n, theta)


def _by_walking(first: Values, stop: Values, n: Ints, theta: Proportion) -> Floats:
    first, stop, n = np.broadcast_arrays(first, stop, n)
    mass = log_along_n(
        *(first.ravel(), stop.ravel(), n.ravel()),
        direct=lambda a, b, size: log(_from_tails(a, b, size, theta)),
        log_pmf=lambda y, size: log_binomial_pmf(y, size, theta),
    )
    return np.asarray(np.exp(mass).reshape(n.shape))


def log_at_least(y: Ints, n: Values, theta: Proportion) -> Floats:
    """log P(Y ≥ y) for a binomial, with 0 ≤ y ≤ n."""

    def direct(y: Ints, _: Values, n: Values) -> Floats:
        return np.where(y > 0, log_beta_cdf(np.maximum(y, 1.0), n + 1.0 - y, theta), 0.0)

    if y.size < _LONG_RUN or np.size(n) < _LONG_RUN or np.ndim(theta.p):
        return direct(y, None, n)
    y, n = (v.T for v in np.broadcast_arrays(y, n))  # a search puts each n in a row of its own
    sizes = n.ravel()
    tail = log_along_n(
        y.ravel(), sizes + 1, sizes, direct, lambda k, m: log_binomial_pmf(k, m, theta)
    )
    return tail.reshape(y.shape).T


def log_tails(first: Ints, stop: Ints, n: Ints, theta: Proportion) -> Floats:
    """log P(Y < first or Y ≥ stop) for a binomial."""
    lower, upper = (
        np.where(y > n, -np.inf, log_at_least(np.minimum(y, n), n, x))
        for y, x in ((n + 1 - first, theta.flipped), (stop, theta))
    )
    return np.asarray(np.logaddexp(lower, upper))


def _log_sums(ranges: Ints, marginal: Marginal) -> Floats:
    """log Σ P(Y = y) for each row (first, stop, n), none of them empty, under one beta part."""
    ranges, where = np.unique(ranges, axis=0, return_inverse=True)
    (part,) = marginal.parts
    features = [float(x) for x in (part.low, part.high, part.a / (part.a + part.b))]
    sums = []
    for batch in np.array_split(ranges, -(-len(ranges) // 256)):
        rules = [graded_sum_rule(a, b, (n * x for x in features)) for a, b, n in batch.tolist()]
        y, weights = (np.concatenate(parts) for parts in zip(*rules, strict=True))
        lengths = np.array([len(nodes) for nodes, _ in rules])
        cells = np.stack([y, np.repeat(batch[:, 2], lengths)])
        terms = in_chunks(lambda cell: marginal.log_probability(*cell), cells) + log(weights)
        starts = np.cumsum(lengths) - lengths
        peak = np.maximum.reduceat(terms, starts)
        sums.append(
            peak + np.log(np.add.reduceat(np.exp(terms - np.repeat(peak, lengths)), starts))
        )
    return np.asarray(np.concatenate(sums)[where.ravel()])


def log_between_under_prior(first: Values, stop: Values, n: Ints, marginal: Marginal) -> Floats:
    """log P(first ≤ Y < stop) under one beta part."""
    first, stop, n = np.broadcast_arrays(first, stop, n)
    result, filled = np.full(n.shape, -np.inf), stop > first
    if filled.any():
        result[filled] = log_along_n(
            *(first[filled], stop[filled], n[filled]),
            direct=lambda a, b, size: _log_sums(np.stack([a, b, size], axis=1), marginal),
            log_pmf=marginal.log_probability,
        )
    return result
