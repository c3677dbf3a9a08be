"""P(first ≤ Y < stop) without an array over y, to full relative precision."""

import numpy as np

from exactroc.binomial.marginal import Marginal
from exactroc.numerics.arrays import Floats, Ints, Values, in_chunks, log
from exactroc.numerics.beta import beta_cdf, log_beta_cdf, log_binomial_pmf
from exactroc.numerics.decimals import Proportion
from exactroc.numerics.summation import gauss_sum_rule, graded_sum_rule

# A running sum may fall this far below the size of its terms before it is computed afresh.
_CANCELLATION = 30
_LONGEST_WALK = 4096


def _far_tail(edge: Ints, n: Ints, theta: Proportion, upward: Values) -> Floats:
    """P(Y ≥ edge) where `upward`, and P(Y < edge) elsewhere."""
    a = np.where(upward, edge, n + 1 - edge)
    x = Proportion(np.where(upward, *theta), np.where(upward, *theta.flipped))
    inside = a <= n
    if inside.all():
        return beta_cdf(a, n + 1.0 - a, x)
    tail = np.zeros(a.shape)
    if inside.any():
        a, n = a[inside], np.broadcast_to(n, inside.shape)[inside]
        tail[inside] = beta_cdf(a, n + 1.0 - a, Proportion(x.p[inside], x.q[inside]))
    return tail


def between(first: Values, stop: Values, n: Ints, theta: Proportion) -> Floats:
    """The binomial probability, from the tail beyond each edge on the side away from the mean."""
    centre = np.rint(n * theta.p)
    above, past = first > centre, stop > centre
    # The literal ends of the sample space have nothing beyond them.
    at_first = 0.0 if isinstance(first, int) and first == 0 else _far_tail(first, n, theta, above)
    at_stop = _far_tail(stop, n, theta, past)
    mass = np.where(above == past, np.abs(at_first - at_stop), 1 - at_first - at_stop)
    if np.max(n, initial=0) > 10**4:
        # A thin slice cancels between its tails; but then its terms are nearly equal, so sum them.
        thin = (mass < 0.4 * np.maximum(at_first, at_stop)) & (stop > first)
        if thin.any():
            first, stop, n, p, q = (
                np.broadcast_to(v, thin.shape)[thin] for v in (first, stop, n, *theta)
            )
            offsets, weights = np.array(
                [gauss_sum_rule(k) for k in (stop - first).tolist()]
            ).swapaxes(0, 1)
            terms = log_binomial_pmf(
                first[:, None] + offsets, n[:, None], Proportion(p[:, None], q[:, None])
            )
            mass[thin] = (np.exp(terms) * weights).sum(axis=1)
    return mass


def log_tails(first: Ints, stop: Ints, n: Ints, theta: Proportion) -> Floats:
    """log P(Y < first or Y ≥ stop) for a binomial."""

    def at_least(y: Ints, theta: Proportion) -> Floats:
        inside = np.clip(y, 1, n)
        tail = log_beta_cdf(inside, n + 1.0 - inside, theta)
        return np.where(y > n, -np.inf, np.where(y < 1, 0.0, tail))

    return np.asarray(np.logaddexp(at_least(n + 1 - first, theta.flipped), at_least(stop, theta)))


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
    """log P(first ≤ Y < stop) under one beta part.

    From n to n + 1 an edge k stays or moves up by one, and the tail above it gains the paths that
    step over it, or loses those that fail to. So a run of n costs two terms each, not a whole sum.
    """
    ranges = np.stack(np.broadcast_arrays(first, stop, n), axis=-1)
    result = np.full(ranges.shape[:-1], -np.inf)
    filled = ranges[..., 1] > ranges[..., 0]
    ranges = ranges[filled]
    if not len(ranges):
        return result
    moves = np.diff(ranges, axis=0)
    follows = np.r_[False, (moves[:, 2] == 1) & ((moves == 0) | (moves == 1)).all(axis=1)]
    values = np.empty(len(ranges))
    heads = np.flatnonzero(~follows)
    values[heads] = _log_sums(ranges[heads], marginal)

    steps = np.flatnonzero(follows)
    edges, sizes = ranges[steps - 1, :2], ranges[steps, 2:]
    log_flow, sign = np.zeros((2, len(ranges), 2))
    sign[steps] = np.where(moves[steps - 1, :2], edges - sizes, edges) / sizes * [1, -1]
    log_flow[steps] = marginal.log_probability(edges, sizes)
    log_flow[sign == 0] = -np.inf
    ends = np.r_[heads[1:], len(ranges)]
    for anchor, end in zip(heads[ends - heads > 1], ends[ends - heads > 1], strict=True):
        while anchor + 1 < end:
            ahead = slice(anchor + 1, min(end, anchor + _LONGEST_WALK))
            flow = sign[ahead] * np.exp(np.minimum(log_flow[ahead] - values[anchor], 600))
            ratio = 1 + np.cumsum(flow.sum(axis=1))
            turnover = 1 + np.cumsum(np.abs(flow).sum(axis=1))
            sound = np.r_[(_CANCELLATION * ratio > turnover) & (turnover < 1e200), False].argmin()
            values[anchor + 1 : anchor + 1 + sound] = values[anchor] + np.log(ratio[:sound])
            anchor += 1 + sound
            if anchor < end:
                values[anchor] = _log_sums(ranges[anchor : anchor + 1], marginal)[0]
    result[filled] = values
    return result
