"""Adaptive integration of positive functions, in logs, for many problems at once."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from exactroc.numerics.arrays import Floats, Ints, Values, log

# function(x, rows) gives the values at x[i, :] of problem rows[i].
RowFunction = Callable[[Floats, Ints], Floats]

# The Clenshaw–Curtis rule includes a panel's ends, so a peak at one of them is always seen.
_NODES = chebyshev.chebpts2(25)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1))
_WEIGHTS = chebyshev.chebval(1.0, chebyshev.chebint(_TO_SERIES, lbnd=-1))
_RULE = np.vstack([_WEIGHTS, _TO_SERIES[-3:]]).T
# A bound on the last Chebyshev coefficients. The rule's own error is about a thousandth of them.
_LOG_TOLERANCE = np.log(1e-9)
_ROUNDING = 16 * np.finfo(float).eps
# The mean count for each problem at which rounding noise, not shape, must be driving the splits.
_MOST_PANELS = 1000
_THIRDS = np.linspace(0, 1, 4)


def _measure(log_integrand: RowFunction, rows: Ints, low: Floats, high: Floats) -> Floats:
    """For each panel: its ends, and the logs of its integral and of that integral's uncertainty."""
    half = (high - low) / 2
    x = low[:, None] + half[:, None] * (1 + _NODES)
    x[:, -1] = high
    values = np.maximum(log_integrand(x, rows), -1e300)
    peak = values.max(axis=1)
    # Logs past 1e12 have too few digits after the point, so only their leading digits are sought.
    coarseness = np.maximum(1, 1e-12 * np.abs(peak))
    sums = np.exp((values - peak[:, None]) / coarseness[:, None]) @ _RULE
    error = np.abs(sums[:, 1:]).max(axis=1)
    noise = _ROUNDING * (np.abs(peak) / coarseness + np.maximum(-low, high) / half)
    # Between two nodes, a parabola rises by at most this share of its range over the panel.
    hidden = 0.005 * (peak - values[:, 1:-1].min(axis=1))
    hidden *= peak > np.maximum(values[:, 0], values[:, -1])
    scale = np.where(peak > -1e300, peak + np.log(half), -np.inf)
    doubt = scale + hidden * (error > 1e-3) + coarseness * log(error * (error > noise))
    return np.stack([low, high, scale + np.log(sums[:, 0]), doubt])


def _trisect(low: Floats, high: Floats) -> Floats:
    """Equal thirds; geometric ones for a panel that spans orders of magnitude."""
    cuts = low[:, None] + (high - low)[:, None] * _THIRDS
    wide = ((low > 0) & (high > 8 * low)) | ((high < 0) & (low < 8 * high))
    if wide.any():
        first, last = (np.log(np.abs(end[wide, None])) for end in (low, high))
        cuts[wide] = np.sign(low[wide, None]) * np.exp(first + (last - first) * _THIRDS)
    cuts[:, 0], cuts[:, -1] = low, high
    return cuts


def log_integral(
    log_integrand: RowFunction, breaks: Floats, log_addend: Values = -np.inf
) -> Floats:
    """log(addend + ∫ integrand) from breaks[i, 0] to breaks[i, -1], to about 1e-12.

    Each row of `breaks` is sorted, and should mark the integrand's peaks and changes of scale.
    """
    cuts, owners = breaks, np.arange(len(breaks))
    rows, panels = owners[:0], np.empty((4, 0))
    while True:
        used = cuts[:, 1:] - cuts[:, :-1] > 1e-300
        new_rows = owners[np.nonzero(used)[0]]
        new = _measure(log_integrand, new_rows, cuts[:, :-1][used], cuts[:, 1:][used])
        rows, panels = np.concatenate([rows, new_rows]), np.concatenate([panels, new], axis=1)
        low, high, part, doubt = panels
        total = np.full(len(breaks), log_addend, dtype=float)
        np.logaddexp.at(total, rows, part)
        # Every panel is judged again, since an early total can be far too large.
        allowed = total + _LOG_TOLERANCE * np.maximum(1, 1e-13 * np.abs(total))
        rough = doubt > allowed[rows]
        if not rough.any():
            return total
        if len(rows) > _MOST_PANELS * (len(breaks) + 10):
            raise ValueError("an integral cannot be found to nine digits: use a less extreme prior")
        cuts, owners = _trisect(low[rough], high[rough]), rows[rough]
        rows, panels = rows[~rough], panels[:, ~rough]


def in_batches(function: Callable[..., Floats], size: int, *columns: Values) -> Floats:
    """Apply a function to equally long arrays, `size` rows at a time, to stay in the cache."""
    count = len(columns[0])
    if count <= size:
        return function(*columns)
    starts = range(0, count, size)
    return np.concatenate([function(*(c[i : i + size] for c in columns)) for i in starts])
