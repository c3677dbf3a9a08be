"""Independent references: mpmath, and scipy's densities under plain quadrature."""

from itertools import pairwise

import mpmath as mp
import numpy as np
from scipy import integrate, optimize, special, stats


def sizes(n1, n2=None):
    """N and the degrees of freedom."""
    return (n1, n1 - 1) if n2 is None else (n1 * n2 / (n1 + n2), n1 + n2 - 2)


def _log_quad(log_f, points):
    peak = max(log_f(p) for p in points[1:-1])
    return peak + mp.log(mp.quad(lambda x: mp.exp(log_f(x) - peak), points, maxdegree=4))


def _log_student_cdf(x, df):
    """log P(T < x), where the hypergeometric series would not converge at a large df."""
    size = abs(x)
    unit = 1 / (1 + (df + 1) * size / (df + size**2))
    # Over u = log(1 + distance/unit), a power tail and a normal tail both fall off quickly.
    at_start = -(df + 1) / 2 * mp.log1p(size**2 / df)

    def density(u):
        value = size + unit * mp.expm1(u)
        return mp.exp(u - (df + 1) / 2 * mp.log1p(value**2 / df) - at_start)

    constant = mp.loggamma((df + 1) / 2) - mp.loggamma(df / 2) - mp.log(df * mp.pi) / 2
    area = mp.quad(density, [0, 2, 4, 12, 30], method="gauss-legendre", maxdegree=4)
    smaller = constant + at_start + mp.log(unit * area)
    return smaller if x < 0 else mp.log1p(-mp.exp(smaller))


def log_jzs(t, n1, n2=None, scale=0.5**0.5, side=0):
    """log BF10 under a Cauchy prior, or its half on one side, as a mixture over Normal(0, g)."""
    with mp.workdps(26):
        big_n, df = map(mp.mpf, sizes(n1, n2))
        t, r = mp.mpf(t), mp.mpf(scale)

        def log_f(s):
            g = mp.exp(s)
            w = 1 + big_n * g
            ratio = (1 + t * t / df) / (1 + t * t / (w * df))
            value = (df + 1) / 2 * mp.log(ratio) - mp.log(w) / 2 - s / 2 - r * r / (2 * g)
            if side:
                x = side * t * mp.sqrt((df + 1) * big_n * g / (df * w + t * t))
                value += mp.log(2) + _log_student_cdf(x, df + 1)
            return value + mp.log(r / mp.sqrt(2 * mp.pi))

        # The trapezoidal rule converges geometrically here.
        step, first = mp.mpf(1) / 3, 2 * mp.log(r) - 5
        last = mp.log(r * r + (1 + t * t) / big_n) + 28
        terms = (mp.exp(log_f(first + i * step)) for i in range(int((last - first) / step)))
        return float(mp.log(step * mp.fsum(terms)))


def log_normal_bf10(t, n, loc, scale):
    """log BF10 under a normal prior, where t/√(1 + n·scale²) is again noncentral t."""
    with mp.workdps(30):
        df, w = mp.mpf(n - 1), 1 + n * mp.mpf(scale) ** 2
        u, shift = t / mp.sqrt(w), loc * mp.sqrt(n / w)
        x = shift * u / mp.sqrt(df + u * u)
        mode = (x + mp.sqrt(x * x + 4 * df)) / 2
        sd = mode / mp.sqrt(mode**2 + df)
        points = sorted({max(mode + j * sd, 0) for j in (-40, -8, -3, 0, 3, 8, 16, 60)})
        moment = _log_quad(lambda r: df * mp.log(r) - r * r / 2 + x * r, points)
        moment -= (df - 1) / 2 * mp.log(2) + mp.loggamma((df + 1) / 2)
        central = (df + 1) / 2 * (mp.log1p(mp.mpf(t) ** 2 / df) - mp.log1p(u * u / df))
        return float(central - mp.log(w) / 2 + moment - shift**2 / 2)


def log_tail(t, df, shift):
    """log P(T > t) = log E Φ(shift − tS), by a dense trapezoidal rule over log S."""
    width = 40 / np.sqrt(df) + 40 / df
    y = np.linspace(-width, min(width, 6), 200_001)
    log_weight = df * (y - np.expm1(2 * y) / 2)
    terms = log_weight + special.log_ndtr(shift - t * np.exp(y))
    return special.logsumexp(terms) - special.logsumexp(log_weight)


def density(t, df, shift):
    """The density of T = (Z + shift)/S, as E S·φ(tS − shift), for a moderate df and t."""
    if np.isinf(df):
        return stats.norm.pdf(t - shift)
    s = np.exp(np.linspace(-40 / df - 8 / np.sqrt(df), min(8 / np.sqrt(df), 2.5), 400))
    weight = np.exp(df * (np.log(s) - (s * s - 1) / 2))
    gap = np.multiply.outer(t, s) - np.asarray(shift)[..., None]
    return np.exp(-gap * gap / 2) @ (s * weight) / weight.sum() / np.sqrt(2 * np.pi)


def integral(function, *points):
    """Adaptive quadrature between each pair of neighbouring points."""
    options = {"epsabs": 1e-14, "epsrel": 1e-12, "limit": 200}
    return sum(integrate.quad(function, *ends, **options)[0] for ends in pairwise(points))


def marginal(prior, t, big_n, df, jumps=()):
    """The density of t under a continuous prior."""
    centre, sd = t / np.sqrt(big_n), np.sqrt((1 + t * t / df) / big_n)
    points = sorted({*(centre + sd * np.array([-14, -3, 0, 3, 14])), 0, *jumps})
    return integral(lambda d: density(t, df, d * np.sqrt(big_n)) * prior.pdf(d), *points)


def highest_density_set(prior, t, n, level, jumps=()):
    """The intervals of the posterior's highest-density set, by root finding on a dense grid."""

    def posterior(d):
        return density(t, n - 1, d * np.sqrt(n)) * prior.pdf(d)

    grid = np.linspace(-6.0001, 6.0002, 2401)
    heights = posterior(grid)
    nodes, weights = special.roots_legendre(20)

    def mass(low, high):
        cuts = np.union1d(np.linspace(low, high, 25), [j for j in jumps if low < j < high])
        half = np.diff(cuts)[:, None] / 2
        return float((posterior(cuts[:-1, None] + half * (1 + nodes)) * half * weights).sum())

    total = sum(mass(low, low + 3) for low in (-6, -3, 0, 3))

    def contour(height):
        flips = np.flatnonzero(np.diff(heights > height))
        ends = [
            optimize.brentq(lambda d: posterior(d) - height, grid[i], grid[i + 1], xtol=1e-13)
            for i in flips
        ]
        return np.reshape(ends, (-1, 2))

    def excess(log_height):
        return sum(mass(*ends) for ends in contour(np.exp(log_height))) / total - level

    top = np.log(heights.max())
    return contour(np.exp(optimize.brentq(excess, top - 7, top - 0.01, xtol=1e-12)))


def two_looks(going_on, stopping, first, second, d):
    """P(t₁ in `going_on` and t₂ > `stopping` > 0), from the joint law of means and squares.

    `first` and `second` are (N, df). Given Z₁ and the first sum of squares, t₂ exceeds a bound
    when a quadratic in the new normal V exceeds the m squares of added noise.
    """
    (n1, df1), (n2, df2) = first, second
    a, m = np.sqrt(n1 / n2), df2 - df1 - 1
    b, c = np.sqrt(1 - a * a), stopping**2 / df2

    def rule(low, high, count):
        nodes, weights = special.roots_legendre(count)
        angle = np.pi / 2 * nodes  # which tames square roots at both ends
        low, half = np.asarray(low)[..., None], np.asarray(high - low)[..., None] / 2
        return low + half * (1 + np.sin(angle)), half * weights * np.pi / 2 * np.cos(angle)

    root, root_weight = rule(max(np.sqrt(df1) - 7, 0), np.sqrt(df1) + 7, 56)
    t, t_weight = rule(*going_on, 56)
    z = root[:, None] * t / np.sqrt(df1)
    weight = (root_weight * stats.chi.pdf(root, df1) * root / np.sqrt(df1))[:, None] * t_weight
    weight = weight * stats.norm.pdf(z - d * np.sqrt(n1))
    # Z₂ = aZ₁ + bW, and the squares gain (bZ₁ − aW)².
    square = b * b - c * a * a
    linear, constant = a * b * z * (1 + c), z * z * (a * a - c * b * b) - c * root[:, None] ** 2
    assert square > 0, "the looks must be far enough apart for the region of W to be a ray"
    start = (-linear + np.sqrt(linear**2 - square * constant)) / square
    mean = d * np.sqrt(n2 - n1)
    w, w_weight = rule(np.clip(start, mean - 8, mean + 8), mean + 8, 80)
    room = (square * w * w + 2 * linear[..., None] * w + constant[..., None]) / c
    passing = special.chdtr(m, np.maximum(room, 0)) if m else 1
    return float((weight * (w_weight * stats.norm.pdf(w - mean) * passing).sum(axis=-1)).sum())
