"""The distribution of X − Y, for independent X ~ Beta(a, b) and Y ~ Beta(c, d).

Its density at δ is ∫ f_X(y + δ) f_Y(y) dy. The range of y has length m = 1 − |δ|; let u be the
position in it. In t = logit u the integrand is analytic, also for shapes below 1, and so the
trapezoidal rule converges geometrically. Its step is halved until two results agree.

`shapes` has the rows a, b, c, d and one column for each problem. No shape is below `LEAST_SHAPE`,
and in each pair one is at least 1, which makes the density unimodal.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import special

from exactroc.numerics import precise
from exactroc.numerics.arrays import Bools, Floats, Ints, Values, log, log_sum
from exactroc.numerics.beta import log_beta_cdf, log_kernel
from exactroc.numerics.decimals import Proportion
from exactroc.numerics.quadrature import log_integral
from exactroc.numerics.search import rising_root

LEAST_SHAPE = 0.1  # the integrand's tails, e^(−shape·|t|), must end before e^(−|t|) underflows
_END = 1 - 2.0**-52
# Halving the step about squares the error, so results this close leave less than 1e-12.
_AGREEMENT = 1e-8
_STEP = 0.3  # at twice this, a normal integrand is just within that agreement
_MOST_HALVINGS = 9
_STRETCH = 3  # t = peak + width · 3 sinh(x / 3) is even near the peak, and reaches far
_CHUNK = 2048


def moments(shapes: Floats) -> tuple[Floats, Floats]:
    """The mean of X − Y, and the variances of X and of Y."""
    total = shapes[0::2] + shapes[1::2]
    means = shapes[0::2] / total
    return means[0] - means[1], means * shapes[1::2] / (total * (total + 1))


def _places(delta: Any, u: Any, v: Any) -> tuple[Any, Any, Any, Any]:
    """X, 1 − X, Y and 1 − Y at the position u = 1 − v, free of cancellation, in any arithmetic."""
    above, below, length = (abs(delta) + delta) / 2, (abs(delta) - delta) / 2, 1 - abs(delta)
    u, v = length * u, length * v
    return above + u, below + v, below + u, above + v


def _peak(shapes: Floats, delta: Floats) -> tuple[Floats, Floats]:
    """About where in t the integrand peaks, and its width there, by Newton's method."""
    powers, length = np.maximum(shapes - 1, 0), 1 - np.abs(delta)
    low, high = np.full(delta.shape, -60.0), np.full(delta.shape, 60.0)
    t = np.log((1 + powers[0] + powers[2]) / (1 + powers[1] + powers[3]))
    for _ in range(60):
        u, v = Proportion.of_logit(t)
        shares = length * np.array([u, v, u, v]) / np.array(_places(delta, u, v))
        pull = powers * shares
        up, down = 1 + pull[:2] + pull[2:]
        give = pull * (1 - shares)
        slope = 1 - v * (give[0] + give[2]) / up - u * (give[1] + give[3]) / down
        width = np.minimum(1 / np.sqrt(slope * (up * v + down * u) / 2), 1)
        step = (np.log(up / down) - t) / slope
        if np.all(np.abs(step) < 0.05 * width):
            break
        low, high = np.where(step > 0, t, low), np.where(step > 0, high, t)
        inside = (t + step >= low) & (t + step <= high)
        t = np.where(inside, t + step, (low + high) / 2)
    return t, width


def _log_beta_density(shapes: Floats, p: Floats, q: Floats) -> Floats:
    a, b = shapes[..., None]
    return np.asarray(log_kernel(a, b, Proportion(p, q)) - np.log(p * q))


def _log_integral(
    shapes: Floats, delta: Floats, log_integrand: Callable[[Ints, Any, Floats], Floats]
) -> Floats:
    """log ∫ over y. The integrand gets its problems, `_places`, and log(f_Y dy) at the nodes."""
    peak, width = _peak(shapes, delta)
    constant = np.log(width * (1 - np.abs(delta)))

    def log_terms(rows: Ints, x: Floats) -> Floats:
        t = peak[rows, None] + width[rows, None] * (_STRETCH * np.sinh(x / _STRETCH))
        u, v = Proportion.of_logit(np.clip(t, -600, 600))
        places = _places(delta[rows, None], u, v)
        weights = _log_beta_density(shapes[2:, rows], *places[2:]) + constant[rows, None]
        return log_integrand(rows, places, weights + np.log(u * v * np.cosh(x / _STRETCH)))

    rows: Ints = np.arange(delta.size)
    extent = 2 * _STEP * math.ceil((14 - _STRETCH * math.log(shapes.min(initial=1))) / (2 * _STEP))
    terms = log_terms(rows, np.arange(-extent, extent + _STEP / 2, _STEP))
    previous, result = (
        log_sum(terms[:, ::2]) + math.log(2 * _STEP),
        log_sum(terms) + math.log(_STEP),
    )
    for step in _STEP / 2 ** np.arange(_MOST_HALVINGS):
        settled = np.isclose(result[rows], previous, rtol=1e-14, atol=_AGREEMENT)
        if not (rows := rows[~settled]).size:
            break
        previous = result[rows]
        between = log_sum(log_terms(rows, np.arange(step / 2 - extent, extent, step)))
        result[rows] = np.logaddexp(previous, between + math.log(step)) - math.log(2)
    return np.asarray(result)


def log_density(shapes: Floats, delta: Floats) -> Floats:
    """The log density at −1 < δ < 1."""

    def log_integrand(rows: Ints, places: Any, log_weights: Floats) -> Floats:
        return log_weights + _log_beta_density(shapes[:2, rows], *places[:2])

    return _log_integral(shapes, delta, log_integrand)


def _log_upper_tail(shapes: Floats, delta: Floats, floor: Floats) -> Floats:
    """log P(X − Y > δ), without the terms below exp(floor)."""
    # (1 − Y) − (1 − X) is the same difference. Integrate over the narrower variable.
    first, second = moments(shapes)[1]
    shapes = np.where(first < second, shapes[::-1], shapes)

    def log_integrand(rows: Ints, places: Any, log_weights: Floats) -> Floats:
        row, node = np.nonzero(log_weights > floor[rows, None])
        x = Proportion(places[0][row, node], places[1][row, node])
        tails = np.full(log_weights.shape, -np.inf)
        tails[row, node] = log_beta_cdf(shapes[1, rows[row]], shapes[0, rows[row]], x.flipped)
        return np.asarray(log_weights + tails)

    below = np.maximum(-delta, 0)
    certain = log_beta_cdf(shapes[2], shapes[3], Proportion(below, 1 - below))
    return np.asarray(np.logaddexp(certain, _log_integral(shapes, delta, log_integrand)))


def _log_upper_tail_by_quantile(shapes: Floats, delta: Floats) -> Floats:
    """The same for shapes below `LEAST_SHAPE`, as the mean of P(X > Y + δ) over Y's quantiles."""
    a, b, c, d = np.where(shapes[:2].min(axis=0) < shapes[2:].min(axis=0), shapes[::-1], shapes)

    def log_integrand(u: Floats, rows: Ints) -> Floats:
        x = special.betaincinv(c[rows, None], d[rows, None], u) + delta[rows, None]
        return np.asarray(log(special.betaincc(a[rows, None], b[rows, None], np.clip(x, 0, 1))))

    mean, variance = a / (a + b), moments(np.array([a, b, c, d]))[1][0]
    marks = np.vstack([0 * a, 0 * a + 1, *(mean + k * np.sqrt(variance) for k in (-6, 0, 6))])
    inner = special.betainc(c, d, np.clip(marks - delta, 0, 1))
    return log_integral(log_integrand, np.sort(np.vstack([0 * a, inner, 0 * a + 1]).T, axis=1))


def log_sides(shapes: Floats, delta: Values) -> tuple[Floats, Floats]:
    """log P(X − Y < δ) and log P(X − Y > δ), for shapes of any size."""
    delta = np.clip(np.broadcast_to(delta, shapes.shape[1:]), -_END, _END)
    # Integrate the smaller tail. That below δ is the tail of Y − X above −δ.
    upper = moments(shapes)[0] < delta
    shapes, delta = np.where(upper, shapes, shapes[[2, 3, 0, 1]]), np.where(upper, delta, -delta)
    small, tiny = np.empty(delta.size), shapes.min(axis=0) < LEAST_SHAPE
    for start in range(0, delta.size, _CHUNK):
        rows = np.arange(start, min(start + _CHUNK, delta.size))
        if (some := rows[tiny[rows]]).size:
            small[some] = _log_upper_tail_by_quantile(shapes[:, some], delta[some])
        if (some := rows[~tiny[rows]]).size:
            small[some] = _log_upper_tail(shapes[:, some], delta[some], np.full(some.size, -np.inf))
    large = log(-np.expm1(np.minimum(small, 0)))
    return np.where(upper, large, small), np.where(upper, small, large)


def _equally_dense(shapes: Floats, delta: Floats, height: Floats) -> Floats:
    """The point across the mode with the density of δ, or the end of the range if there is none."""
    mean, variances = moments(shapes)
    sd = np.sqrt(variances.sum(axis=0))

    def secant(x: Floats, rows: Ints) -> Floats:  # changes sign once; linear for a normal density
        x = np.where(x == delta[rows], x - np.copysign(1e-7 * sd[rows], x), x)
        return (height[rows] - log_density(shapes[:, rows], x)) / (x - delta[rows])

    root, rows = np.clip(2 * mean - delta, -_END, _END), np.arange(delta.size)
    margin = 0.3 * (sd + np.abs(mean - delta))
    while rows.size:  # a root at the end of its bracket gets a wider one
        low, high = (np.clip(root[rows] + side * margin[rows], -_END, _END) for side in (-1, 1))
        root[rows] = found = rising_root(
            lambda x, some, rows=rows: secant(x, rows[some]),  # type: ignore[misc]
            *(low, high, 1e-13 * sd.min()),
        )
        rows, margin = rows[((found == low) | (found == high)) & (np.abs(found) < _END)], 4 * margin
    return np.asarray(root)


def log_mass_less_dense(shapes: Floats, delta: Values) -> tuple[Floats, Bools]:
    """log P(the density is lower than at δ), and whether the mode lies above δ.

    δ is outside a highest-density interval exactly when that mass is below 1 − level.
    """
    delta = np.clip(np.broadcast_to(delta, shapes.shape[1:]), -_END, _END)
    mass, above = np.empty(delta.size), np.empty(delta.size, dtype=bool)
    for start in range(0, delta.size, _CHUNK):
        part = slice(start, start + _CHUNK)
        some, edge = shapes[:, part], delta[part]
        height = log_density(some, edge)
        other = _equally_dense(some, edge, height)
        ends = np.r_[np.maximum(edge, other), -np.minimum(edge, other)]
        # A tail is its height over its slope, and no slope is near e^20.
        floor = np.tile(np.minimum(height, 0) - 55, 2)
        tails = _log_upper_tail(np.hstack([some, some[[1, 0, 3, 2]]]), ends, floor)
        # Where no point is equally dense, the density rises to that end, and it has no tail.
        tails = np.where((ends < _END) | (ends == np.r_[edge, -edge]), tails, -np.inf)
        mass[part], above[part] = np.logaddexp(*tails.reshape(2, -1)), other > edge
    return np.minimum(mass, 0), above


def _precise_integral(shapes: list[Any], delta: Any, of_x: Callable[[Any, Any], Any]) -> Any:
    """∫ of_x(X, 1 − X) f_Y dy by the same rule, on mpmath reals."""
    mp, (c, d) = precise.context(), shapes[2:]
    rough = _peak(np.array(shapes, dtype=float)[:, None], np.array([float(delta)]))
    peak, width = (precise.real(float(value[0])) for value in rough)

    def term(x: Any) -> Any:
        odds = mp.exp(peak + width * _STRETCH * mp.sinh(x / _STRETCH))
        u, v = odds / (1 + odds), 1 / (1 + odds)
        p, q, y, rest = _places(delta, u, v)
        return of_x(p, q) * y ** (c - 1) * rest ** (d - 1) * u * v * mp.cosh(x / _STRETCH)

    extent = math.ceil(_STRETCH * math.asinh(100 / float(width * min(1, *shapes))))
    step = precise.real(1)
    total = mp.fsum(term(step * k) for k in range(-extent, extent + 1))
    for _ in range(_MOST_HALVINGS + 2):
        step, extent = step / 2, 2 * extent
        between = step * mp.fsum(term(step * k) for k in range(1 - extent, extent, 2))
        total, change = total / 2 + between, abs(total / 2 - between)
        if change < total * precise.real(10) ** -(precise.TIE_DIGITS // 2 + 20):
            break
    return total * width * (1 - abs(delta)) / mp.exp(precise.log_beta_function(c, d))


def _precise_upper_tail(a: Any, b: Any, c: Any, d: Any, x: Any) -> Any:
    inner = _precise_integral([a, b, c, d], x, lambda p, q: precise.real_beta_cdf(b, a, q, p))
    return inner + (precise.real_beta_cdf(c, d, -x, 1 + x) if x < 0 else 0)


def precise_sides(fractions: tuple[Fraction, ...], delta: Fraction) -> tuple[Any, Any]:
    """The two probabilities of `log_sides`, to more than 100 digits."""
    mean, (first, second) = moments(np.array(fractions, dtype=float))
    a, b, c, d = map(precise.real, fractions[::-1] if first < second else fractions)
    if mean < float(delta):
        above = _precise_upper_tail(a, b, c, d, precise.real(delta))
        return 1 - above, above
    below = _precise_upper_tail(b, a, d, c, precise.real(-delta))
    return below, 1 - below


def precise_mass_less_dense(fractions: tuple[Fraction, ...], edge: Fraction) -> Any:
    """The mass of `log_mass_less_dense`, to more than 100 digits."""
    first, second = moments(np.array(fractions, dtype=float))[1]
    fractions = fractions[::-1] if first < second else fractions
    rough = np.array(fractions, dtype=float)[:, None]
    shapes, delta = [precise.real(shape) for shape in fractions], precise.real(edge)
    a, b, c, d = shapes

    def log_height(x: Any) -> Any:
        height = _precise_integral(shapes, x, lambda p, q: p ** (a - 1) * q ** (b - 1))
        return precise.context().log(height)

    start = np.array([float(edge)])
    other = precise.real(float(_equally_dense(rough, start, log_density(rough, start))[0]))
    if abs(other) < _END:
        height = log_height(delta)
        other = precise.polish(lambda x: (log_height(x) - height) / (x - delta), float(other))
    low, high = sorted((delta, other))
    upper = _precise_upper_tail(a, b, c, d, high) if high < _END else 0
    return upper + (_precise_upper_tail(b, a, d, c, -low) if low > -_END else 0)
