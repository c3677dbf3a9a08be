"""The two-arm tests from their definitions, one table at a time. Nothing here uses the engines."""

import math
from collections import defaultdict
from fractions import Fraction
from functools import cache
from itertools import product

import mpmath
import numpy as np
from scipy import optimize, stats

from exactroc import Mixture, twoarm

mp = mpmath.MPContext()
mp.dps = 50


def exact(value):
    return Fraction(str(value))


def real(value):
    return mp.mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else value


def arms_of(test, n):
    return n, math.ceil(exact(test.ratio) * n)


def tables(n1, n2):
    return list(product(range(n1 + 1), range(n2 + 1)))


def every_table(n1, n2):
    """An array of pairs, indexed by [y1, y2]."""
    return np.stack(np.indices((n1 + 1, n2 + 1)), axis=-1)


def fisher(y1, y2, n1, n2, alternative, mid=False):
    total = y1 + y2
    ways = {
        k: math.comb(n1, k) * math.comb(n2, total - k)
        for k in range(max(0, total - n2), min(n1, total) + 1)
    }
    own = Fraction(ways[y1], 2 if mid else 1)
    less = own + sum(w for k, w in ways.items() if k < y1)
    greater = own + sum(w for k, w in ways.items() if k > y1)
    both = 2 * min(less, greater) if mid else sum(w for w in ways.values() if w <= ways[y1])
    chosen = {"less": less, "greater": greater, "two-sided": both}[alternative]
    return Fraction(chosen) / math.comb(n1 + n2, total)


def signed_square_of_z(y1, y2, n1, n2, alternative):
    pooled, gap = Fraction(y1 + y2, n1 + n2), Fraction(y1, n1) - Fraction(y2, n2)
    gap = {"less": -gap, "greater": gap, "two-sided": abs(gap)}[alternative]
    return gap and gap * abs(gap) / (pooled * (1 - pooled) * Fraction(n1 + n2, n1 * n2))


def chi2(y1, y2, n1, n2, alternative):
    square = real(signed_square_of_z(y1, y2, n1, n2, alternative))
    return mp.ncdf(-mp.sign(square) * mp.sqrt(abs(square))) * (1 + (alternative == "two-sided"))


def largest(function, points=400):
    """The maximum of a vectorised function on [0, 1]: every peak of a fine grid, refined."""
    grid = np.sin(np.linspace(0, np.pi / 2, points)) ** 2
    values = function(grid)
    best, middle = values.max(), values[1:-1]
    peaks = (middle > values[:-2]) & (middle >= values[2:]) & (middle > 0.98 * best)
    for i in np.flatnonzero(peaks & (middle < 1 - 1e-13)):
        found = optimize.minimize_scalar(
            lambda theta: -function(np.array([theta]))[0],
            bounds=(grid[i], grid[i + 2]),
            options={"xatol": 1e-10},
        )
        best = max(best, -found.fun)
    return best


def size_of(region, n1, n2):
    ways, totals = np.zeros(n1 + n2 + 1), np.arange(n1 + n2 + 1)[:, None]
    for y1, y2 in region:
        ways[y1 + y2] += math.comb(n1, y1) * math.comb(n2, y2)
    return largest(lambda theta: ways @ (theta**totals * (1 - theta) ** totals[::-1]))


@cache
def pvalues(method, alternative, n1, n2):
    """Of every table: fractions, 50 digits for chi2, and floats for the unconditional tests."""
    every = tables(n1, n2)
    if method in ("fisher", "midp"):
        return {y: fisher(*y, n1, n2, alternative, method == "midp") for y in every}
    if method == "chi2":
        return {y: chi2(*y, n1, n2, alternative) for y in every}
    order = extremeness(method, alternative, n1, n2)
    sizes = {
        level: size_of([y for y in every if order[y] >= level], n1, n2)
        for level in set(order.values())
    }
    return {y: sizes[order[y]] for y in every}


def extremeness(method, alternative, n1, n2):
    if method == "barnard":
        return {y: signed_square_of_z(*y, n1, n2, alternative) for y in tables(n1, n2)}
    return {y: -p for y, p in pvalues("fisher", alternative, n1, n2).items()}


def components(prior):
    """The weight and the shapes of each beta in a prior."""
    if not isinstance(prior, Mixture):
        return [(Fraction(1), exact(prior.a), exact(prior.b))]
    weights = [exact(weight) / sum(map(exact, prior.weights)) for weight in prior.weights]
    return [(w, exact(p.a), exact(p.b)) for w, p in zip(weights, prior.components, strict=True)]


def rising(x, count):
    return math.prod((x + k for k in range(count)), start=Fraction(1))


@cache
def beta_moment(a, b, successes, failures):
    return rising(a, successes) * rising(b, failures) / rising(a + b, successes + failures)


def sequence_chance(theta, y, n):
    """Of one sequence with y successes, under a proportion or a prior."""
    if isinstance(theta, int | float | Fraction):
        return exact(theta) ** y * (1 - exact(theta)) ** (n - y)
    return sum(w * beta_moment(a, b, y, n - y) for w, a, b in components(theta))


def chance_greater(a, b, c, d):
    """P(Beta(a, b) > Beta(c, d)). One must have whole shapes, so that its cdf is a polynomial."""
    if c.denominator > 1 or d.denominator > 1:
        assert a.denominator == b.denominator == 1
        return 1 - chance_greater(c, d, a, b)
    n = int(c + d - 1)
    return sum(math.comb(n, k) * beta_moment(a, b, k, n - k) for k in range(int(c), n + 1))


def joint_sides(priors, y1, y2, n1, n2):
    """The chance of one sequence with these counts and of θ1 < θ2, and the same for θ1 > θ2."""
    less = greater = 0
    for (v, a, b), (w, c, d) in product(*map(components, priors)):
        joint = v * w * beta_moment(a, b, y1, n1 - y1) * beta_moment(c, d, y2, n2 - y2)
        chance = chance_greater(a + y1, b + n1 - y1, c + y2, d + n2 - y2)
        less, greater = less + joint * (1 - chance), greater + joint * chance
    return less, greater


def bf10(test, y1, y2, n1, n2):
    priors = test.prior if isinstance(test.prior, tuple) else (test.prior,) * 2
    if test.null == 0 and test.alternative == "two-sided":
        top = sequence_chance(priors[0], y1, n1) * sequence_chance(priors[1], y2, n2)
    else:
        after, before = joint_sides(priors, y1, y2, n1, n2), joint_sides(priors, 0, 0, 0, 0)
        less, greater = (a / b for a, b in zip(after, before, strict=True))
        if test.null != 0:
            return greater / less if test.null == (-1, 0) else less / greater
        top = greater if test.alternative == "greater" else less
    nulls = [test.null_prior] if test.null_prior else priors
    return top * len(nulls) / sum(sequence_chance(null, y1 + y2, n1 + n2) for null in nulls)


@cache
def wilson(y, n, level):
    z = mp.sqrt(2) * mp.erfinv(real(exact(level)))
    spread = z * mp.sqrt(mp.mpf(y) * (n - y) / n + z * z / 4)
    return [(y + z * z / 2 + side * spread) / (n + z * z) for side in (-1, 1)]


def newcombe(y1, y2, n1, n2, level):
    p1, p2 = mp.mpf(y1) / n1, mp.mpf(y2) / n2
    (low1, high1), (low2, high2) = wilson(y1, n1, level), wilson(y2, n2, level)
    return p1 - p2 - mp.hypot(p1 - low1, high2 - p2), p1 - p2 + mp.hypot(high1 - p1, p2 - low2)


def decision(test, y1, y2, n1, n2):
    """1, 0 or −1. An HDI's limits are taken from the test: they are checked on their own."""
    if isinstance(test, twoarm.PValue):
        p = pvalues(test.method, test.alternative, n1, n2)[y1, y2]
        alpha = exact(test.alpha)
        return 1 if p <= (real(alpha) if test.method == "chi2" else alpha) else -1
    if isinstance(test, twoarm.BayesFactor):
        factor, threshold = bf10(test, y1, y2, n1, n2), exact(test.threshold)
        below = test.accept_below
        below = min(threshold, 1 / threshold) if below is None else exact(below)
        return 1 if factor > threshold else -int(factor < below)
    low, high = (real(exact(edge)) for edge in test.rope)
    limits = newcombe if isinstance(test, twoarm.CIRope) else hdi_limits(test)
    left, right = limits(y1, y2, n1, n2, test.level)
    if left > high or right < low:
        return 1
    left, right = limits(y1, y2, n1, n2, test.accept_level or test.level)
    return -int(max(left, -1) >= low and min(right, 1) <= high)


@cache
def hdi_limits(test):
    @cache
    def intervals(n1, n2, level):
        return np.stack(test.retuned(level).interval(every_table(n1, n2), n1), axis=-1)

    return lambda y1, y2, n1, n2, level: intervals(n1, n2, level)[y1, y2].tolist()


@cache
def decisions(test, n):
    n1, n2 = arms_of(test, n)
    return np.reshape([decision(test, *y, n1, n2) for y in tables(n1, n2)], (n1 + 1, n2 + 1))


def endings(test, ns, stop_on):
    """For each look, the number of sequences that end the study at each table."""
    paths, before = {(0, 0): 1}, (0, 0)
    for n in ns:
        arms, arrived = arms_of(test, n), defaultdict(int)
        added = arms[0] - before[0], arms[1] - before[1]
        for (y1, y2), count in paths.items():
            for k1, k2 in tables(*added):
                ways = math.comb(added[0], k1) * math.comb(added[1], k2)
                arrived[y1 + k1, y2 + k2] += count * ways
        verdicts = decisions(test, n)
        paths = {y: c for y, c in arrived.items() if n < ns[-1] and verdicts[y] not in stop_on}
        yield {y: count for y, count in arrived.items() if y not in paths}
        before = arms


def rates(test, ns, theta, stop_on=()):
    """For each decision, the probability of ending with it at each look, in fractions."""
    found = {verdict: [Fraction(0)] * len(ns) for verdict in (1, 0, -1)}
    for look, (n, ended) in enumerate(zip(ns, endings(test, ns, stop_on), strict=True)):
        first, second = (
            [sequence_chance(each, y, size) for y in range(size + 1)]
            for each, size in zip(theta, arms_of(test, n), strict=True)
        )
        for (y1, y2), count in ended.items():
            found[decisions(test, n)[y1, y2]][look] += count * first[y1] * second[y2]
    return found


def forward_rates(test, ns, theta, stop_on):
    """The same in floats, for large arms: the mass itself goes forward, and `decide` stops it."""
    mass, before, counts = np.ones((1, 1)), (0, 0), [np.zeros(1, dtype=int)] * 2
    found = {verdict: np.zeros(len(ns)) for verdict in (1, 0, -1)}
    for look, n in enumerate(ns):
        arms = arms_of(test, n)
        for arm, (size, p) in enumerate(zip(arms, theta, strict=True)):
            spread = 7.5 * math.sqrt(size * p * (1 - p)) + 10
            new = np.arange(max(int(size * p - spread), 0), min(int(size * p + spread), size) + 1)
            added, step = size - before[arm], new[:, None] - counts[arm]
            pmf = np.append(stats.binom.pmf(np.arange(added + 1), added, p), 0)
            mass, counts[arm] = (pmf[np.where(step < 0, -1, step.clip(0, added + 1))] @ mass).T, new
        alive = mass > 1e-20
        verdicts = np.zeros(mass.shape, dtype=int)
        verdicts[alive] = test.decide(np.stack(np.meshgrid(*counts, indexing="ij"), -1)[alive], n)
        for verdict in stop_on if n < ns[-1] else found:
            found[verdict][look] = mass[verdicts == verdict].sum()
            mass[verdicts == verdict] = 0
        before = arms
    return found
