"""The certified maximum of f(θ) = Σ c_s C(n, s) θ^s (1 − θ)^(n − s) on [0, 1], for c ≥ 0.

Subdividing f itself costs n² a split. But with θ = sin²(φ/2), f is a cosine series in φ, and
|f(φ + iy)| ≤ max c · coshⁿ y ≤ max c · exp(n y²/2). Cauchy's estimates then give two bounds:

- Term k of the series is at most 2 max c · exp(−k²/2n), so about 9√n values of f fix all of it.
- On a grid of step 1/(8√n), the polynomial through 20 neighbours is within 1e-15 max c of f.

Those short polynomials are subdivided by de Casteljau's algorithm, until none has a Bernstein
coefficient above the best value found. Since max c ≤ √(2n) max f, the error is relative.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from exactroc.numerics import precise
from exactroc.numerics.arrays import Floats, Values, log
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import Proportion
from exactroc.numerics.windows import reach

LOG_NEGLIGIBLE = -42.0
_STENCIL = 20
# The grid points, counted from the start of a step, whose polynomial stands for f on that step.
NEIGHBOURS = np.arange(1 - _STENCIL // 2, 1 + _STENCIL // 2)
GAP = 1e-13  # between the bounds at which subdivision stops: above the rounding of a flat f
_LARGEST_CACHED = 20_000


class Peak(NamedTuple):
    """A maximum, about where it lies, and a stretch of θ outside which f is below some level."""

    height: float
    place: Any
    stretch: tuple[float, float] = (0.0, 1.0)


def at_angles(steps: Values, count: int) -> Proportion:
    """θ at φ = π·steps/count."""
    return Proportion(*(np.sin(s * (np.pi / 2 / count)) ** 2 for s in (steps, count - steps)))


def nodes(n: int) -> Proportion:
    """The θ from 0 to 1 whose values fix a polynomial of degree n."""
    count = min(n, math.ceil(math.sqrt(-2 * LOG_NEGLIGIBLE * n)))
    return at_angles(np.arange(count + 1), count)


def _basis(n: int) -> Iterator[tuple[slice, Floats]]:
    """The binomial probabilities at the inner nodes, in blocks that leave out the negligible."""
    logits = nodes(n).logit[1:-1]
    for start in range(0, logits.size, 48):
        block = logits[start : start + 48]
        theta, centre = Proportion.of_logit(block), block[block.size // 2]
        spread = reach(n * theta.p * theta.q, LOG_NEGLIGIBLE)
        first = max(int(np.min(n * theta.p - spread)), 0)
        counts = np.arange(first, min(int(np.max(n * theta.p + spread)), n) + 1)
        logs = np.multiply.outer(block - centre, counts - counts[counts.size // 2])
        logs += log_binomial_pmf(counts, n, Proportion.of_logit(centre))
        logs -= logs.max(axis=1, keepdims=True)
        weights = np.exp(logs, out=logs)
        weights /= weights.sum(axis=1, keepdims=True)
        yield slice(first, first + counts.size), weights.T


@lru_cache(maxsize=4)
def _cached_basis(n: int) -> list[tuple[slice, Floats]]:
    return list(_basis(n))


def values_at_nodes(coefficients: Floats) -> Floats:
    """For each row of coefficients, f at the `nodes` of its degree."""
    n = coefficients.shape[1] - 1
    basis = _cached_basis(n) if n <= _LARGEST_CACHED else _basis(n)
    inner = [coefficients[:, counts] @ block for counts, block in basis]
    return np.hstack([coefficients[:, :1], *inner, coefficients[:, -1:]])


def _cosine_series(values: Floats) -> Floats:
    """For each row, the a_k of f = Σ a_k cos kφ."""
    series = np.fft.rfft(np.hstack([values, values[:, -2:0:-1]]), norm="forward").real
    series[:, 1:-1] *= 2
    return series


def grid_steps(node_count: int) -> int:
    """At least 8π√n, for the greatest degree n that has so many nodes."""
    degree = max(node_count - 1, (node_count - 1) ** 2 // int(-2 * LOG_NEGLIGIBLE))
    return 32 * math.ceil(math.pi * math.sqrt(degree) / 4)


def on_grid(terms: Sequence[Floats]) -> tuple[Floats, Floats]:
    """From values at nodes: their sum over a whole period, and how far it can rise in a step."""
    steps = grid_steps(max(each.shape[1] for each in terms))
    series = np.zeros((len(terms[0]), steps + 1))
    for part in map(_cosine_series, terms):
        series[:, : part.shape[1]] += part
    rise = np.abs(series) @ (np.arange(steps + 1) * (np.pi / steps)) ** 2 / 8  # h² max|f″| / 8
    series[:, 1:] /= 2
    return np.fft.irfft(series, norm="forward"), rise


@cache
def subdivision_matrices() -> tuple[Floats, Floats]:
    """From the values at `NEIGHBOURS` to Bernstein form on a step; from that to both halves."""
    order = np.arange(_STENCIL)
    lagrange = np.empty((_STENCIL, _STENCIL))
    for row, node in enumerate(NEIGHBOURS):
        product = np.ones(1)
        for other in np.delete(NEIGHBOURS, row):
            product = np.convolve(product, np.array([-other, 1 - other]) / (node - other))
        lagrange[row] = product / special.binom(_STENCIL - 1, order)
    left = np.triu(special.binom(order, order[:, None])) / 2.0**order
    return lagrange, np.hstack([left, left[::-1, ::-1]])


def _maximum_on_grid(values: Floats, rise: Floats) -> Floats:
    half = values[:, : values.shape[1] // 2 + 1]
    best = half.max(axis=1)
    rows, steps = np.nonzero(np.maximum(half[:, :-1], half[:, 1:]) > (best - rise)[:, None])
    to_bernstein, to_halves = subdivision_matrices()
    pieces = values[rows[:, None], steps[:, None] + NEIGHBOURS] @ to_bernstein
    while (alive := pieces.max(axis=1) > best[rows] * (1 + GAP) + 1e-310).any():
        pieces = (pieces[alive] @ to_halves).reshape(-1, _STENCIL)
        rows = np.repeat(rows[alive], 2)
        np.maximum.at(best, rows[1::2], pieces[1::2, 0])
    return np.asarray(np.maximum(best, 0))


def maximum_of_values(terms: Sequence[Floats]) -> Floats:
    """For each row, the maximum of a sum of polynomials, each given at its own `nodes`."""
    return _maximum_on_grid(*on_grid(terms))


def maximum(polynomials: Sequence[Floats]) -> Floats:
    """For each row, the maximum of the sum of polynomials, whose degrees may differ."""
    return maximum_of_values([values_at_nodes(each) for each in polynomials])


def log_maximum(logs: Floats, *, at_nodes: bool = False) -> Floats:
    """The log of each row's maximum, from the logs of its coefficients or of its values."""
    scale = np.maximum(logs.max(axis=1), -1e300)
    scaled = [np.exp(logs - scale[:, None])]
    return np.asarray(scale + log(maximum_of_values(scaled) if at_nodes else maximum(scaled)))


def peak(terms: Sequence[Floats], level: float = 0.0) -> Peak:
    """`maximum_of_values` for one sum, with the θ at which a parabola puts it."""
    values, rise = on_grid([each[None] for each in terms])
    steps = values.size // 2
    step = int(values[0, : steps + 1].argmax())
    before, here, after = values[0, step + np.arange(-1, 2)]
    shift = (after - before) / (2 * bend) if (bend := 2 * here - before - after) > 0 else 0
    place = at_angles(np.clip(step + shift, 0, steps), steps)
    near = np.r_[step, np.flatnonzero(values[0, : steps + 1] + rise >= level)]
    low, high = at_angles(np.clip([near.min() - 1, near.max() + 1], 0, steps), steps).p.tolist()
    return Peak(float(_maximum_on_grid(values, rise)[0]), place, (low, high))


def precise_peak(values: Floats, height: Callable[[Any, Any], Any]) -> Any:
    """The maximum of height(θ, 1 − θ) to 110 digits. `values` is a multiple of it at the nodes."""
    (grid,), (rise,) = on_grid([values[None]])
    steps, mp = grid.size // 2, precise.context()
    shrink = (mp.sqrt(5) - 1) / 2

    def at_step(step: Any) -> Any:
        cos, sin = mp.cos_sin(mp.pi * step / (2 * steps))
        return height(sin * sin, cos * cos)

    def golden_section(near: Any, far: Any) -> Any:
        inner = near + shrink * (far - near)
        top = at_step(inner)
        for _ in range(270):  # the place to 56 digits gives the height to twice as many
            trial = far + shrink * (near - far)
            if (value := at_step(trial)) > top:
                far, inner, top = inner, trial, value
            else:
                near, far = far, trial
        return top

    summits = (grid >= np.roll(grid, 1)) & (grid >= np.roll(grid, -1))
    rivals = np.flatnonzero((summits & (grid >= grid.max() - rise))[: steps + 1])
    return max(golden_section(step - 1, step + 1) for step in rivals.tolist())


def precise_maximum(weights: Sequence[int]) -> Any:
    """The maximum of Σ weights[s] θ^s (1 − θ)^(n − s), to 110 digits."""
    n = len(weights) - 1
    if not any(weights) or weights[0] or weights[-1]:  # here the weights are at most C(n, s)
        return precise.real(int(any(weights)))
    reals = [precise.real(weight) for weight in weights]
    scaled = [weight / math.comb(n, s) for s, weight in enumerate(reals)]
    largest = max(scaled)

    def height(p: Any, q: Any) -> Any:
        total, odds = 0, p / q
        for weight in reversed(reals):
            total = total * odds + weight
        return total * q**n

    coefficients = np.array([[float(c / largest) for c in scaled]])
    return precise_peak(values_at_nodes(coefficients)[0], height)
