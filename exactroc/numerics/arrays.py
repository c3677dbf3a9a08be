"""Array types, and sums in logs."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
# A number or an array of numbers: what a broadcasting function takes or gives.
Values: TypeAlias = Any

_CHUNK = 1 << 13


def unwrap(values: Values) -> Values:
    """A Python scalar for a 0-d array, so that scalars in give scalars out."""
    array = np.asarray(values)
    return array.item() if array.ndim == 0 else array


def log(values: Values) -> Values:
    """The logarithm, with log 0 = −inf and no warning."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def exp(values: Values) -> Values:
    """The exponential, overflowing to inf with no warning."""
    with np.errstate(over="ignore", under="ignore"):
        return np.exp(values)


def log_sum(log_terms: Values, axis: int = -1) -> Values:
    """log Σ exp along an axis; −inf for an empty or all-zero sum."""
    peak = np.max(log_terms, axis=axis, keepdims=True, initial=-np.inf)
    peak = np.where(np.isfinite(peak), peak, 0.0)
    return log(np.exp(log_terms - peak).sum(axis=axis)) + peak.squeeze(axis)


def in_chunks(function: Callable[[Values], Values], values: Values) -> Values:
    """`function` along a long last axis, in pieces whose temporaries stay in the CPU's cache."""
    pieces = range(0, max(values.shape[-1], 1), _CHUNK)
    return np.concatenate([function(values[..., i : i + _CHUNK]) for i in pieces], axis=-1)
