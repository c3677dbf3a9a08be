"""The sample space: a lattice of tables (y1, y2), crossed by diagonals of equal total y1 + y2."""

from typing import NamedTuple

import numpy as np

from exactroc.numerics.arrays import Ints
from exactroc.numerics.windows import reach


class Arms(NamedTuple):
    """The sizes of the two arms."""

    n1: int
    n2: int

    @property
    def total(self) -> int:
        return self.n1 + self.n2

    @property
    def tables(self) -> int:
        return (self.n1 + 1) * (self.n2 + 1)

    @property
    def totals(self) -> range:
        return range(self.total + 1)

    def ends(self, totals: Ints) -> tuple[Ints, Ints]:
        """The least y1 on each diagonal, and one more than the greatest."""
        return np.maximum(totals - self.n2, 0), np.minimum(totals, self.n1) + 1

    def key(self, y1: Ints, y2: Ints) -> Ints:
        """One integer for each table, in order of total and then of y1."""
        return (y1 + y2) * (self.n1 + 1) + y1

    def table_of(self, keys: Ints) -> tuple[Ints, Ints]:
        totals, y1 = np.divmod(keys, self.n1 + 1)
        return y1, totals - y1

    def __str__(self) -> str:
        return f"arms of {self.n1:,} and {self.n2:,}"


def integers(span: range) -> Ints:
    return np.arange(span.start, span.stop)


def overlap(first: range, second: range) -> range:
    return range(max(first.start, second.start), min(first.stop, second.stop))


def within(part: range, whole: range) -> slice:
    """Where some counts lie in an array that has an entry for each of the whole."""
    return slice(part.start - whole.start, part.stop - whole.start)


def runs(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Every integer of every range [start, stop), after the index of its range."""
    lengths = np.maximum(stops - starts, 0)
    which = np.repeat(np.arange(lengths.size), lengths)
    return which, np.arange(which.size) + (starts + lengths - np.cumsum(lengths))[which]


def hypergeometric_reach(totals: Ints, n1: int, n2: int, log_tail: float) -> tuple[Ints, Ints]:
    """The least and greatest y1 that carry probability, given each total."""
    n = n1 + n2
    spread = reach(totals * (n - totals) * (n1 * n2 / (n * n * max(n - 1, 1))), log_tail)
    least, most = (
        np.asarray(totals * (n1 / n) + side * spread, dtype=np.int64) for side in (-1, 1)
    )
    first, stop = Arms(n1, n2).ends(totals)
    return np.maximum(least, first), np.minimum(most + 1, stop - 1)
