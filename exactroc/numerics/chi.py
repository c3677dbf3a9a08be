"""What Laplace's method leaves out of E exp(xχ), for a chi variable on k degrees of freedom.

The integrand r^k exp(xr − r²/2) of d log r peaks at r = √k·eᵃ, where sinh a = x/(2√k). With
y = log r − log(that peak), the integral is its peak value times

    ∫ exp(−k(eʸ − 1 − y) − r²(eʸ − 1)²/2) dy  =  √(2π/(k + r²)) · C.

log C is below 1/(12k), and smooth in tanh a and in 1/k, so a small table holds it to 1e-13.
"""

from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from exactroc.numerics.arrays import Floats, Ints

_CELLS, _TERMS = 128, 7  # polynomials on equal cells of tanh a
_SAMPLES = 96  # values of tanh a at which C is integrated
_OWN_TABLE = 32  # a larger k is interpolated in 1/k
_INVERSE_NODES = chebyshev.chebpts1(8)
_FROM_INVERSE = np.linalg.inv(chebyshev.chebvander(_INVERSE_NODES, len(_INVERSE_NODES) - 1))


def _log_correction(k: Floats, tanh: Floats) -> Floats:
    """log C by the trapezoidal rule, stretched for the slow left tail of a small k."""
    step = 0.2
    s = np.arange(-90, 42) * step
    k, r_squared = k[..., None], (k * (1 + tanh) / (1 - tanh))[..., None]
    y = 4 * np.sinh(s / 4) / np.sqrt(k + r_squared)
    growth = np.expm1(y)
    integrand = np.exp(-k * (growth - y) - r_squared * growth**2 / 2)
    return np.asarray(np.log(integrand @ np.cosh(s / 4) * step / np.sqrt(2 * np.pi)))


@cache
def _master_tables() -> Floats:
    """The coefficients of log C(tanh a) − log C(0), indexed by power, k and cell."""
    k = np.r_[1 : _OWN_TABLE + 1, 2 * _OWN_TABLE / (1 + _INVERSE_NODES)]
    nodes = chebyshev.chebpts1(_SAMPLES)
    series = chebyshev.chebfit(nodes, _log_correction(k, nodes[:, None]), _SAMPLES - 1)
    series[0] -= chebyshev.chebval(0.0, series)
    within = (1 + chebyshev.chebpts1(_TERMS)) / 2
    tanh = (np.arange(_CELLS) + within[:, None]) * 2 / _CELLS - 1
    values = chebyshev.chebvander(tanh, _SAMPLES - 1) @ series
    powers = np.linalg.solve(np.vander(within), values.reshape(_TERMS, -1))
    return np.ascontiguousarray(powers.reshape(_TERMS, _CELLS, -1).transpose(0, 2, 1))


class Correction:
    """log C(k, tanh a) − log C(k, 0), for one whole k to a row."""

    def __init__(self, k: Floats) -> None:
        distinct, index = np.unique(k, return_inverse=True)
        angle = np.arccos(np.minimum(2 * _OWN_TABLE / distinct - 1, 1))
        blend = np.cos(angle[:, None] * np.arange(len(_INVERSE_NODES))) @ _FROM_INVERSE
        own = distinct[:, None] == np.arange(1, _OWN_TABLE + 1)
        weights = np.hstack([own, blend * (distinct > _OWN_TABLE)[:, None]])
        self._powers = (weights @ _master_tables()).reshape(_TERMS, -1)
        self._first_cell = index[:, None] * _CELLS

    def __call__(self, tanh: Floats, rows: Ints) -> Floats:
        position = (tanh + 1) * (_CELLS / 2 * (1 - 1e-15))
        cell = position.astype(np.intp)
        position -= cell
        cell += self._first_cell[rows]
        value: Floats = self._powers[0].take(cell)
        for power in self._powers[1:]:
            value *= position
            value += power.take(cell)
        return value
