"""The certified maximum of f(θ) = Σ c_s C(n, s) θ^s (1 − θ)^(n − s) on [0, 1], for c ≥ 0.

Subdividing f itself costs n² a split. But with θ = sin²(φ/2), f is a cosine series in φ, and
|f(φ + iy)| ≤ max c · coshⁿ y ≤ max c · exp(n y²/2). Cauchy's estimates then give two bounds:

- Term k of the series is at most 2 max c · exp(−k²/2n), so about 9√n values of f fix all of it.
- On a grid of step 1/(8√n), the polynomial through 20 neighbours is within 1e-15 max c of f.

Those short polynomials are subdivided by de Casteljau's algorithm, until none has a Bernstein
coefficient above the best value found. Since max c ≤ √(2n) max f, the error is relative.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from scipy import special

from exactroc.numerics import precise
from exactroc.numerics.arrays import Floats, log
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import Proportion
from exactroc.numerics.windows import reach

_LOG_NEGLIGIBLE = -42.0
_STENCIL = 20
_GAP = 1e-13  # between the bounds at which subdivision stops: above the rounding of a flat f
_LARGEST_CACHED = 20_000


def _basis(n: int) -> Iterator[tuple[slice, Floats]]:
    """The binomial probabilities at the inner nodes, in blocks that leave out the negligible."""
    steps = min(n, math.ceil(math.sqrt(-2 * _LOG_NEGLIGIBLE * n)))
    logits = 2 * np.log(np.tan(np.arange(1, steps) * (np.pi / 2 / steps)))
    for start in range(0, logits.size, 48):
        block = logits[start : start + 48]
        theta, centre = Proportion.of_logit(block), block[block.size // 2]
        spread = reach(n * theta.p * theta.q, _LOG_NEGLIGIBLE)
        first = max(int(np.min(n * theta.p - spread)), 0)
        counts = np.arange(first, min(int(np.max(n * theta.p + spread)), n) + 1)
        logs = np.multiply.outer(block - centre, counts - counts[counts.size // 2])
        logs += log_binomial_pmf(counts, n, Proportion.of_logit(centre))
        yield slice(first, first + counts.size), special.softmax(logs, axis=1).T


@lru_cache(maxsize=4)
def _cached_basis(n: int) -> list[tuple[slice, Floats]]:
    return list(_basis(n))


def _cosine_series(coefficients: Floats) -> Floats:
    """For each row, the a_k of f = Σ a_k cos kφ."""
    n = coefficients.shape[1] - 1
    basis = _cached_basis(n) if n <= _LARGEST_CACHED else _basis(n)
    inner = [coefficients[:, counts] @ block for counts, block in basis]
    values = np.hstack([coefficients[:, :1], *inner, coefficients[:, -1:]])
    series = np.fft.rfft(np.hstack([values, values[:, -2:0:-1]]), norm="forward").real
    series[:, 1:-1] *= 2
    return series


def _on_grid(polynomials: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The sum's values over a whole period, and how far it can rise between two of them."""
    n = max(each.shape[1] for each in polynomials) - 1
    steps = 32 * math.ceil(math.pi * math.sqrt(n) / 4)
    series = np.zeros((len(polynomials[0]), steps + 1))
    for part in map(_cosine_series, polynomials):
        series[:, : part.shape[1]] += part
    rise = np.abs(series) @ (np.arange(steps + 1) * (np.pi / steps)) ** 2 / 8  # h² max|f″| / 8
    series[:, 1:] /= 2
    return np.fft.irfft(series, norm="forward"), rise


@cache
def _matrices() -> tuple[Floats, Floats]:
    """From a stencil's values to Bernstein form on its middle step; from that to both halves."""
    order = np.arange(_STENCIL)
    nodes = order - (_STENCIL // 2 - 1)
    lagrange = np.empty((_STENCIL, _STENCIL))
    for row, node in enumerate(nodes):
        product = np.ones(1)
        for other in nodes[nodes != node]:
            product = np.convolve(product, np.array([-other, 1 - other]) / (node - other))
        lagrange[row] = product / special.binom(_STENCIL - 1, order)
    left = np.triu(special.binom(order, order[:, None])) / 2.0**order
    return lagrange, np.hstack([left, left[::-1, ::-1]])


def maximum(polynomials: Sequence[Floats]) -> Floats:
    """For each row, the maximum of the sum of polynomials, whose degrees may differ."""
    values, rise = _on_grid(polynomials)
    half = values[:, : values.shape[1] // 2 + 1]
    best = half.max(axis=1)
    rows, steps = np.nonzero(np.maximum(half[:, :-1], half[:, 1:]) > (best - rise)[:, None])
    to_bernstein, to_halves = _matrices()
    stencil = steps[:, None] + np.arange(1 - _STENCIL // 2, 1 + _STENCIL // 2)
    pieces = values[rows[:, None], stencil] @ to_bernstein
    while (alive := pieces.max(axis=1) > best[rows] * (1 + _GAP) + 1e-310).any():
        pieces = (pieces[alive] @ to_halves).reshape(-1, _STENCIL)
        rows = np.repeat(rows[alive], 2)
        np.maximum.at(best, rows[1::2], pieces[1::2, 0])
    return np.asarray(np.maximum(best, 0))


def log_maximum(log_coefficients: Floats) -> Floats:
    """The log of `maximum` for one polynomial a row, which never underflows."""
    scale = np.maximum(log_coefficients.max(axis=1), -1e300)
    return np.asarray(scale + log(maximum([np.exp(log_coefficients - scale[:, None])])))


def precise_maximum(weights: Sequence[int]) -> Any:
    """The maximum of Σ weights[s] θ^s (1 − θ)^(n − s), to 110 digits."""
    n, mp = len(weights) - 1, precise.context()
    if not any(weights) or weights[0] or weights[-1]:  # here the weights are at most C(n, s)
        return precise.real(int(any(weights)))
    reals = [precise.real(weight) for weight in weights]
    scaled = [weight / math.comb(n, s) for s, weight in enumerate(reals)]
    peak = max(scaled)
    (values,), (rise,) = _on_grid([np.array([[float(c / peak) for c in scaled]])])
    steps, shrink = values.size // 2, (mp.sqrt(5) - 1) / 2

    def height(step: Any) -> Any:
        cos, sin = mp.cos_sin(mp.pi * step / (2 * steps))
        total, odds = 0, (sin / cos) ** 2
        for weight in reversed(reals):
            total = total * odds + weight
        return total * cos ** (2 * n)

    def golden_section(near: Any, far: Any) -> Any:
        inner = near + shrink * (far - near)
        top = height(inner)
        for _ in range(270):  # the place to 56 digits gives the height to twice as many
            trial = far + shrink * (near - far)
            if (value := height(trial)) > top:
                far, inner, top = inner, trial, value
            else:
                near, far = far, trial
        return top

    summits = (values >= np.roll(values, 1)) & (values >= np.roll(values, -1))
    rivals = np.flatnonzero((summits & (values >= values.max() - rise))[: steps + 1])
    return max(golden_section(step - 1, step + 1) for step in rivals.tolist())
