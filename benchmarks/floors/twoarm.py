"""Two equal arms. A rule for a power gives, for each y1, the largest y2 that rejects below it."""

import numpy as np
from scipy import fft, special

from benchmarks.floors.binomial import Z, log_factorials, pmf, wilson


def window(n, theta):
    """The counts within 6.5 standard deviations, which leave out 1e-10, and their probabilities."""
    reach = 6.5 * np.sqrt(n * theta * (1 - theta))
    y = np.arange(max(int(n * theta - reach), 0), int(n * theta + reach) + 8)
    mass = np.cumprod(np.r_[1, (n - y[:-1]) / y[1:] * (theta / (1 - theta))])
    return y, mass / mass.sum()


def power(edges, n, theta, *, two_sided=True):
    (y1, mass1), (y2, mass2) = (window(n, p) for p in theta)
    first = min(y1[0], y2[0])
    edge = edges(np.arange(first, max(y1[-1], y2[-1]) + 1), n)

    def tail(y, mass, other, other_mass):
        below = np.r_[0, other_mass.cumsum()]
        return mass @ below[np.clip(edge[y - first] - other[0] + 1, 0, other.size)]

    return tail(y1, mass1, y2, mass2) + (tail(y2, mass2, y1, mass1) if two_sided else 0)


def bisected(rejects, y1):
    low, high = y1 - 512, y1
    for _ in range(9):
        middle = (low + high) >> 1
        rejected = rejects(middle)
        low, high = np.where(rejected, middle, low), np.where(rejected, high, middle)
    return low


def chi2_edges(y1, n):
    """The lower root in y2 of (y1 − y2)² = z²·total·(1 − total/2n)."""
    k = Z * Z / (2 * n)
    a, b, c = 1 + k, 2 * y1 * (k - 1) - Z * Z, y1 * y1 * (1 + k) - Z * Z * y1
    return np.floor((-b - np.sqrt(b * b - 4 * a * c)) / (2 * a)).astype(int)


def _tail_edges(y1, n, alpha, extra=0):
    """Where P(Y2 ≤ y2 | total) ≤ alpha. `extra` is added to each n and to the total.

    Each total's edge is near the normal approximation, so a short sum inward from the centre of
    the symmetric hypergeometric law finds it.
    """
    n, reach = n + extra, int(3 * np.sqrt(2 * y1[-1]))
    totals = np.arange(2 * y1[0] - reach, 2 * y1[-1] + 1) + extra
    every = np.arange(totals[-1] + 1)
    log_ways = -special.gammaln(every + 1) - special.gammaln(n - every + 1)
    log_all = special.gammaln(totals + 1) + special.gammaln(2 * n - totals + 1)
    log_all += 2 * special.gammaln(n + 1) - special.gammaln(2 * n + 1)
    counts = totals // 2 - np.arange(reach // 3 + 2)[:, None]
    mass = np.exp(log_ways[counts] + log_ways[totals - counts] + log_all)
    mass[0, totals % 2 == 0] /= 2
    last = totals // 2 - 1 - (0.5 - mass.cumsum(axis=0) > alpha).sum(axis=0)
    return last[(totals - extra - last).searchsorted(y1, "right") - 1]


def fisher_edges(y1, n):
    return _tail_edges(y1, n, 0.025)


def beats_control_edges(y1, n):
    """Under uniform priors P(θ1 < θ2) is a hypergeometric tail (Altham 1969)."""
    return _tail_edges(y1, n, 0.05, extra=1)


def bayes_factor_edges(y1, n):
    def log_beta(n, last):
        y = np.arange(last + 1)
        return special.gammaln(y + 1) + special.gammaln(n - y + 1) - special.gammaln(n + 2)

    one, both = log_beta(n, y1[-1]), log_beta(2 * n, 2 * y1[-1])
    needed = np.log(3) - one[y1]
    return bisected(lambda y2: one[y2] - both[y1 + y2] > needed, y1)


def newcombe_edges(y1, n, margin):
    y = np.arange(y1[-1] + 1)
    low, high = wilson(y, n)
    down, up = ((y / n - low) ** 2)[y1], (high - y / n) ** 2
    return bisected(lambda y2: (y1 - y2) / n - np.sqrt(down + up[y2]) > margin, y1)


def chi2_peeking(looks, theta):
    """The surviving mass on a window, carried over equal steps by one FFT convolution an arm."""
    steps = [window(looks[0], p) for p in theta]
    mass, starts, rejected = np.ones((1, 1)), [0, 0], 0.0
    for n in looks:
        counts = []
        for arm, (step, step_mass) in enumerate(steps):
            kept, _ = window(n, theta[arm])
            # What wraps round comes from beyond the window, so the transform need be no longer.
            size = fft.next_fast_len(max(kept.size, len(mass)), real=True)
            wrapped = np.bincount((step + starts[arm] - kept[0]) % size, step_mass, size)
            spectrum = fft.rfft(mass.T, size) * fft.rfft(wrapped)
            mass, starts[arm] = fft.irfft(spectrum, size)[:, : kept.size], kept[0]
            counts.append(kept)
        y1, y2 = counts
        stops = (y2 <= chi2_edges(y1, n)[:, None]) | (y1[:, None] <= chi2_edges(y2, n))
        rejected += mass.sum(where=stops)
        mass[stops] = 0
    return rejected


def chi2_roc_area(n, theta):
    """z is the same when the arms swap and when successes and failures do, so sort a quarter."""
    y, logs = np.arange(n + 1), log_factorials(n)
    y1, y2 = np.nonzero((y[:, None] > y) & (y[:, None] + y <= n))
    total = y1 + y2
    negative_z2 = -((y1 - y2) ** 2) / (total * (2 * n - total))
    order = np.argsort(negative_z2)
    last_of_tie = np.r_[np.diff(negative_z2[order]) > 0, True]
    rates = []
    for pair in ([np.mean(theta)] * 2, theta):
        a, b = (pmf(n, p, logs[n] - logs - logs[::-1]) for p in pair)
        mass = a[y1] * b[y2] + a[y2] * b[y1]
        mass += (a[n - y1] * b[n - y2] + a[n - y2] * b[n - y1]) * (total < n)
        rates.append(np.r_[0, mass[order].cumsum()[last_of_tie], 1])
    return np.trapezoid(rates[1], rates[0])
