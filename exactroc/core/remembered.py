"""Values of a statistic, kept while one call tries many thresholds on the same outcomes."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactroc.core import limits
from exactroc.numerics.arrays import Ints

Columns: TypeAlias = list[NDArray[Any]]

# For each statistic, its sorted keys and their values.
_known = ContextVar[dict[Hashable, tuple[Ints, Columns]] | None]("remembered", default=None)


@contextmanager
def remembering() -> Iterator[None]:
    token = _known.set({})
    try:
        yield
    finally:
        _known.reset(token)


def remembered(statistic: Hashable, compute: Callable[[Ints], Columns], keys: Ints) -> Columns:
    """compute(keys), for sorted distinct keys. While `remembering`, each is computed once."""
    known = _known.get()
    if known is None or not keys.size:
        return compute(keys)
    if statistic not in known or known[statistic][0].size * len(known) > limits.MAX_REMEMBERED:
        known[statistic] = keys, compute(keys)
    old, columns = known[statistic]
    places = np.searchsorted(old, keys)
    new = old[np.minimum(places, old.size - 1)] != keys
    if new.any():
        pairs = zip(columns, compute(keys[new]), strict=True)
        columns = [np.insert(column, places[new], values) for column, values in pairs]
        known[statistic] = np.insert(old, places[new], keys[new]), columns
        places += np.cumsum(new) - new
    return [column[places] for column in columns]
