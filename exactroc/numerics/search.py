"""Where a rising function crosses zero, for many problems at once."""

from collections.abc import Callable

import numpy as np

from exactroc.numerics.arrays import Bools, Floats, Ints, Values

# probe(k, rows) judges the integers k[i, j] of problem rows[i]. It gives whether each passes,
# and a margin that is about zero at the crossing and only steers the search.
Probe = Callable[[Ints, Ints], tuple[Bools, Floats]]

_NEWTON_ROUNDS = 6


def first_passing(probe: Probe, low: Ints, high: Ints, guess: Floats) -> Ints:
    """The least k in low..high that passes, or high + 1, where passing is monotone in k.

    Each round probes a few neighbours of the guess, so a good guess is confirmed in one round.
    A poor one is followed by Newton steps, and then by bisection.
    """
    found = np.array(high + 1, dtype=np.int64)
    rows: Ints = np.flatnonzero(low <= high)
    if rows.size < found.size:
        low, high, guess = low[rows], high[rows], guess[rows]
    rounds = 0
    while rows.size:
        # A call costs as much as hundreds of values, so few problems get a wider window.
        width = min(max(96 // rows.size, 2), 6)
        start = np.fmax(np.fmin(np.ceil(guess) - width // 2, high - (width - 1)), low)
        k = np.minimum(start.astype(np.int64)[:, None] + np.arange(width), high[:, None])
        passes, margin = probe(k, rows)
        first = k[:, 0] + passes.argmax(axis=1)
        inside, early = passes[:, -1], passes[:, 0]
        low = np.where(inside, np.where(early, low, first), k[:, -1] + 1)
        high = np.where(inside, first - 1, high)
        found[rows] = low
        unsettled = low <= high
        if not unsettled.any():
            break
        rows, low, high, k = (v[unsettled] for v in (rows, low, high, k))
        margin = margin[unsettled]
        rounds += 1
        with np.errstate(all="ignore"):
            slope = (margin[:, -1] - margin[:, 0]) / (k[:, -1] - k[:, 0])
            newton = k[:, 0] - margin[:, 0] / slope
        trusted = np.isfinite(newton) & (slope > 0) & (rounds <= _NEWTON_ROUNDS or rounds % 2 == 0)
        guess = np.where(trusted, newton, (low + high + 1) / 2)
    return found


def rising_root(
    function: Callable[[Floats, Ints], Floats], low: Values, high: Values, tolerance: float = 0.0
) -> Floats:
    """The root in [low, high] of function(x, rows), or the nearer end where there is none.

    Chandrupatla's (1997) method on one-dimensional arrays: inverse quadratic interpolation where
    that is safe, and otherwise bisection. It stops at `tolerance` plus a few ulps. scipy's
    `elementwise.find_root` does the same, but is slow to import and doubles an interval's time.
    """
    new, far = (np.array(v, dtype=float) for v in np.broadcast_arrays(low, high))
    rows: Ints = np.arange(new.size)
    f_new, f_far = function(new, rows), function(far, rows)
    root = np.where(f_new >= 0, new, far)
    active = (f_new < 0) & (f_far > 0)
    step = np.full(new.size, 0.5)
    while active.any():
        rows = rows[active]
        new, far, f_new, f_far, step = (v[active] for v in (new, far, f_new, f_far, step))
        x = new + step * (far - new)
        f_x = function(x, rows)
        same_side = (f_x < 0) == (f_new < 0)
        old, f_old = np.where(same_side, new, far), np.where(same_side, f_new, f_far)
        far, f_far = np.where(same_side, far, new), np.where(same_side, f_far, f_new)
        new, f_new = x, f_x
        root[rows] = best = np.where(np.abs(f_new) < np.abs(f_far), new, far)
        with np.errstate(all="ignore"):
            least = (4e-16 * np.abs(best) + tolerance + 1e-300) / np.abs(far - new)
            xi, phi = (new - far) / (old - far), (f_new - f_far) / (f_old - f_far)
            quadratic = f_new / (f_far - f_new) * f_old / (f_far - f_old)
            quadratic += (
                (old - new) / (far - new) * f_new / (f_old - f_new) * f_far / (f_old - f_far)
            )
            safe = (phi * phi < xi) & ((1 - phi) ** 2 < 1 - xi)
            step = np.clip(np.where(safe, quadratic, 0.5), least, 1 - least)
        active = (least < 0.5) & (f_new != 0)
    return root
