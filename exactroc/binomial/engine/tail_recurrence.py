"""Probabilities along a run of sample sizes, from a few of them and the flow in between.

From n to n + 1, a region's edge k nearly always stays or moves up by one. If it stays, the tail
above it gains the paths that step over it: P(Y = k)·k/(n + 1), at n + 1. If it moves, the tail
loses those that fail to: P(Y = k)·(n + 1 − k)/(n + 1). One such term costs a tenth of a binomial
tail, and a thousandth of a tail under a prior.
"""

from collections.abc import Callable

import numpy as np

from exactroc.numerics.arrays import Floats, Ints

_BLOCK = 64
# A running sum is trusted while it stays within this factor of the terms that went into it.
_CANCELLATION = 8


def log_along_n(
    first: Ints,
    stop: Ints,
    n: Ints,
    direct: Callable[[Ints, Ints, Ints], Floats],
    log_pmf: Callable[[Ints, Ints], Floats],
) -> Floats:
    """direct(first, stop, n), the log of P(first ≤ Y < stop), for flat arrays."""
    count = len(n) // _BLOCK * _BLOCK
    if not count or 2 * np.count_nonzero(n[1:] - n[:-1] == 1) < len(n):
        return direct(first, stop, n)
    blocks = low, high, sizes = [v[:count].reshape(-1, _BLOCK) for v in (first, stop, n)]
    ends = direct(*(v[:, [0, -1]].ravel() for v in blocks)).reshape(-1, 2)
    # Each block is walked from its smaller end, so that the sum grows and little cancels.
    backward, anchor = ends[:, 1] < ends[:, 0], ends.min(axis=1, keepdims=True)
    after = sizes[:, 1:]
    flow, irregular = np.zeros(after.shape), after - sizes[:, :-1] != 1
    with np.errstate(all="ignore"):
        for edge, sign in ((low, 1), (high, -1)):
            if not edge.any() or (edge > sizes).all():
                continue  # the end of the sample space, which nothing crosses
            k = edge[:, :-1]
            move = edge[:, 1:] - k
            irregular |= move >> 1 != 0
            flow += np.exp(log_pmf(k, np.maximum(after, k)) - anchor) * (
                sign * (k - move * after) / after
            )
        flow[irregular] = np.nan
        flow[backward] = -flow[backward, ::-1]
        ratio = 1 + np.cumsum(flow, axis=1)
        sound = _CANCELLATION * ratio > 1 + np.cumsum(np.abs(flow), axis=1)
        walked = np.where(sound, anchor + np.log(ratio), np.nan)
    walked = np.concatenate([anchor, walked], axis=1)
    walked[backward] = walked[backward, ::-1]
    result = np.concatenate([walked.ravel(), np.full(len(n) - count, np.nan)])
    missing = np.flatnonzero(np.isnan(result))
    if missing.size:
        result[missing] = direct(first[missing], stop[missing], n[missing])
    return result
