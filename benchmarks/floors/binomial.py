"""One count."""

import numpy as np
from scipy import special

Z = special.ndtri(0.975)


def log_factorials(n):
    return special.gammaln(np.arange(1.0, n + 2))


def log_choose(n):
    logs = log_factorials(n)
    return logs[n] - logs - logs[::-1]


def pmf(n, theta, log_ways=None):
    log_ways = log_choose(n) if log_ways is None else log_ways
    return np.exp(log_ways + np.arange(n + 1) * special.logit(theta) + n * np.log1p(-theta))


def at_most(y, n, theta):
    return special.betainc(n - y, y + 1, 1 - theta)


def wilson(y, n):
    centre, spread = y + Z * Z / 2, Z * np.sqrt(y * (n - y) / n + Z * Z / 4)
    return (centre - spread) / (n + Z * Z), (centre + spread) / (n + Z * Z)


def hdi(a, b):
    """Every 95% HDI at once, by Newton's method for equal densities and the mass between them."""
    low, high = np.where(b == 1, 0.05 ** (1 / a), 0), np.where(a == 1, 1 - 0.05 ** (1 / b), 1)
    inner = (a > 1) & (b > 1)
    a, b = a[inner], b[inner]
    # The ends are held as logits, and start from a normal approximation with a term for skew.
    mode = (a - 1) / (a + b - 2)
    reach = Z / np.sqrt((a + b - 1) * mode * (1 - mode))
    ends = special.logit(mode) - (1 - 2 * mode) * reach**2 / 6 + reach * np.array([[-1], [1]])
    log_beta, open_ = special.betaln(a, b), np.arange(a.size)
    while open_.size:
        p, q, x = a[open_], b[open_], special.expit(ends[:, open_])
        log_density = (p - 1) * np.log(x) + (q - 1) * np.log1p(-x) - log_beta[open_]
        slope, rate = (p - 1) - (p + q - 2) * x, np.exp(log_density) * x * (1 - x)
        below = special.betainc(p, q, x)
        tilt, excess = log_density[1] - log_density[0], below[1] - below[0] - 0.95
        step = (tilt * rate[::-1] - excess * slope[::-1]) / (
            slope[0] * rate[1] - slope[1] * rate[0]
        )
        ends[:, open_] += step
        open_ = open_[abs(step).max(axis=0) > 3e-3]  # the error left is near the step's square
    low[inner], high[inner] = special.expit(ends)
    return low, high


def thesis_grid(shapes, ns, thetas, alphas, thresholds, rope):
    """All decisions at once, and then one matrix product for each n."""
    y, n = np.concatenate([np.arange(n + 1) for n in ns]), np.repeat(ns, np.add(ns, 1))
    a, b = np.array(shapes).T[..., None]
    logs = log_factorials(max(ns) + np.sum(shapes))

    def log_beta(a, b):
        return logs[a - 1] + logs[b - 1] - logs[a + b - 1]

    def misses(low, high):
        return (low > rope[1]) | (high < rope[0])

    log_bf10 = log_beta(a + y, b + n - y) - log_beta(a, b) + n * np.log(2)
    rejects = np.empty((len(shapes), len(alphas) + len(thresholds) + 2, y.size))
    rejects[:, : len(alphas)] = 2 * at_most(np.minimum(y, n - y), n, 0.5) <= alphas[:, None]
    rejects[:, len(alphas) : -2] = log_bf10[:, None] > np.log(thresholds)[:, None]
    rejects[:, -2], rejects[:, -1] = misses(*wilson(y, n)), misses(*hdi(a + y, b + n - y))
    log_ways = logs[n] - logs[y] - logs[n - y]
    mass = np.exp(log_ways + np.outer(np.log(thetas), y) + np.outer(np.log1p(-thetas), n - y)).T
    rows = rejects.reshape(-1, y.size)
    starts = np.flatnonzero(y == 0)
    by_n = [rows[:, i : i + k + 1] @ mass[i : i + k + 1] for i, k in zip(starts, ns, strict=True)]
    return np.stack(by_n, axis=1).ravel()


def pvalue_rate(n, null, theta):
    log_ways = log_choose(n)
    mass = pmf(n, null, log_ways)
    rejects = (mass.cumsum() <= 0.025) | (mass[::-1].cumsum()[::-1] <= 0.025)
    return pmf(n, theta, log_ways) @ rejects


def pvalue_power(ns, null, theta):
    """Cornish and Fisher's guess at each edge, checked only where it is close to a whole number."""

    def lower_tail(null, theta):
        guess = ns * null - Z * np.sqrt(ns * null * (1 - null)) - 0.5
        guess += (1 - 2 * null) * (Z * Z - 1) / 6
        edge, nearest = np.floor(guess), np.rint(guess)
        close = abs(guess - nearest) < 1 / np.sqrt(ns)
        edge[close] = nearest[close] - (at_most(nearest[close], ns[close], null) > 0.025)
        return np.where(edge >= 0, at_most(edge, ns, theta), 0)

    return lower_tail(null, theta) + lower_tail(1 - null, 1 - theta)


def bayes_factor_power(ns, threshold, theta):
    """One bisection for all the lower edges. The upper ones mirror them."""
    logs = log_factorials(ns[-1] + 1)
    needed = np.log(threshold) + logs[ns + 1] - ns * np.log(2)
    low, high = np.full(ns.size, -1), ns // 2
    for _ in range(int(ns[-1]).bit_length()):
        middle = (low + high + 1) >> 1
        rejects = logs[middle] + logs[ns - middle] > needed
        low, high = np.where(rejects, middle, low), np.where(rejects, high, middle)
    return np.where(low >= 0, at_most(low, ns, theta) + at_most(low, ns, 1 - theta), 0)


def symmetric_roc_area(n, theta):
    """For an even n, the outcomes enter in pairs from both ends, so nothing needs sorting."""
    log_ways, rates = log_choose(n), []
    for truth in (0.5, theta):
        mass = pmf(n, truth, log_ways)
        rates.append(np.r_[0, np.cumsum(mass[: n // 2] + mass[: n // 2 : -1]), 1])
    return np.trapezoid(rates[1], rates[0])


def minlike_pvalues(n, null):
    mass = pmf(n, null)
    rising = np.sort(mass)
    return rising.cumsum()[rising.searchsorted(mass * (1 + 1e-7), "right") - 1]


def wilson_coverage(n, thetas):
    low, high = wilson(np.arange(n + 1), n)
    first, last = high.searchsorted(thetas), low.searchsorted(thetas, "right") - 1
    return at_most(last, n, thetas) - at_most(first - 1, n, thetas)


def boundary_crossings(ns, lower, upper, thetas):
    """P(reject) at each look, when every trial from the first look on brings one."""
    thetas = np.array(thetas)
    mass, rejected = np.zeros((ns[-1] + 2, thetas.size)), np.empty((ns.size, thetas.size))
    mass[: ns[0]] = np.transpose([pmf(ns[0] - 1, theta) for theta in thetas])
    first, end, failure = 0, ns[0], 1 - thetas
    for look, (low, high) in enumerate(zip(lower.tolist(), upper.tolist(), strict=True)):
        successes = mass[first:end] * thetas
        mass[first:end] *= failure
        mass[first + 1 : end + 1] += successes
        rejected[look] = mass[high : end + 1].sum(axis=0)
        mass[high : end + 1] = 0
        first, end = max(first, low + 1), min(end + 1, high)
    return rejected.T
