"""A rate as a function of two proportions, and its certified maximum over part of the unit square.

f(θ1, θ2) = Σ share[y1, y2] P(y1 | θ1) P(y2 | θ2), summed over looks, is a polynomial in each
proportion with Bernstein coefficients in [0, 1]. So what `bernstein` says holds along both axes:
values at nodes fix it, and on each cell of a fine grid in φ a short polynomial stands for it.

The maximum over a closed region lies on its edge, or else where both derivatives in φ are 0 (f is
even in φ about each side of the square, so this covers the sides). Given the maximum on the edge, a
cell is ruled out when it misses the region, when its coefficients are no higher, or when they rise
or fall throughout along an axis.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from exactroc.numerics import bernstein
from exactroc.numerics.arrays import Bools, Floats, Ints, Values
from exactroc.numerics.bernstein import NEIGHBOURS, Peak
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import Proportion
from exactroc.numerics.windows import binomial_window

# Whether a region meets each rectangle, given by its least and greatest θ1, and the same of θ2.
Meets: TypeAlias = Callable[[tuple[Values, Values], tuple[Values, Values]], Bools]

# The values come through Fourier transforms of a function as large as 1, so this error is absolute.
_NOISE = 1e-13
# Each term has f″ ≥ −1.09·n·f in φ. So along each axis f rises within a step of 1/(8√n) by a factor
# of at most 1/(1 − 1.09/512).
_RISE = 1.005
_CELLS_AT_ONCE = 2048
_ROWS_AT_ONCE = 128
_MOST_SPLITS = 10**6


class Block(NamedTuple):
    """A rectangle of tables at one look, and the share of the paths to each table that count."""

    sizes: tuple[int, int]
    rows: range
    columns: range
    share: Floats


def binomial_probabilities(counts: range, n: int, theta: Proportion) -> Floats:
    """P(Y = y) in a row for each θ, by tilting one distribution that is centred on the counts."""
    y, middle = np.arange(counts.start, counts.stop), len(counts) // 2
    centre = Proportion((y[middle] + 0.5) / (n + 1), (n - y[middle] + 0.5) / (n + 1))
    base, certain = log_binomial_pmf(y, n, centre), theta.p * theta.q == 0
    logs = np.multiply.outer(np.where(certain, 0, theta.logit - centre.logit), y - y[middle])
    logs += base - base[middle]
    logs += log_binomial_pmf(y[middle], n, theta)[:, None]
    # Products of numbers below e^−340 would be subnormal, and slow.
    probabilities = np.exp(logs, out=np.zeros_like(logs), where=logs > -340)
    probabilities[certain] = y == np.where(theta.p[certain] > 0, n, 0)[:, None]
    return np.asarray(probabilities)


class BinomialBasis:
    """The binomial probabilities at rising proportions, wherever they are not negligible."""

    def __init__(self, n: int, theta: Proportion) -> None:
        first, last = binomial_window(n, theta.p, bernstein.LOG_NEGLIGIBLE)
        self._first, self._last = (
            np.minimum.accumulate(first[::-1])[::-1],
            np.maximum.accumulate(last),
        )
        self._n, self._theta = n, theta
        self._blocks: dict[range, tuple[slice, Floats]] = {}

    def block(self, counts: range) -> tuple[slice, Floats]:
        """The proportions within reach of these counts, and a row of probabilities for each."""
        if counts not in self._blocks:
            start = int(np.searchsorted(self._last, counts.start))
            near = slice(start, max(int(np.searchsorted(self._first, counts.stop)), start))
            theta = Proportion(self._theta.p[near], self._theta.q[near])
            self._blocks[counts] = near, binomial_probabilities(counts, self._n, theta)
        return self._blocks[counts]


class _Sum(ABC):
    """A sum over blocks, which come look by look."""

    def __init__(self, theta: tuple[Proportion, Proportion]) -> None:
        self._theta, self._sizes = theta, (0, 0)
        self._bases: list[BinomialBasis] = []

    @abstractmethod
    def add(self, block: Block) -> None: ...

    def _factors(self, block: Block) -> Iterator[tuple[slice, Floats]]:
        if block.sizes != self._sizes:
            self._sizes, self._bases = (
                block.sizes,
                list(map(BinomialBasis, block.sizes, self._theta)),
            )
        return map(BinomialBasis.block, self._bases, (block.rows, block.columns))


class SegmentSum(_Sum):
    """f at the points (θ1[i], θ2[i]) of a segment along which both rise."""

    def __init__(self, theta: tuple[Proportion, Proportion]) -> None:
        super().__init__(theta)
        self.values = np.zeros(len(theta[0].p))

    def add(self, block: Block) -> None:
        (near1, first), (near2, second) = self._factors(block)
        start, stop = max(near1.start, near2.start), min(near1.stop, near2.stop)
        if start < stop:
            first = first[start - near1.start : stop - near1.start]
            second = second[start - near2.start : stop - near2.start]
            self.values[start:stop] += np.vecdot(first @ block.share, second)


class SquareSum(_Sum):
    """f at every pair of nodes, for arms of at most these sizes."""

    def __init__(self, n1: int, n2: int) -> None:
        super().__init__((bernstein.nodes(n1), bernstein.nodes(n2)))
        self.values = np.zeros([len(theta.p) for theta in self._theta])

    def add(self, block: Block) -> None:
        (near1, first), (near2, second) = self._factors(block)
        self.values[near1, near2] += first @ block.share @ second.T


class _Cells(NamedTuple):
    """Rectangles in (φ1, φ2), measured in steps of the grid, and f on each in Bernstein form."""

    starts: Floats  # [cell, axis]
    widths: Floats
    coefficients: Floats  # [cell, along φ1, along φ2]

    def take(self, some: Bools | slice) -> "_Cells":
        return _Cells(*(part[some] for part in self))

    def halves(self, axis: int) -> "_Cells":
        starts, widths = np.repeat(self.starts, 2, axis=0), np.repeat(self.widths, 2, axis=0)
        widths[:, axis] /= 2
        starts[1::2, axis] += widths[1::2, axis]
        size = NEIGHBOURS.size
        both = np.moveaxis(self.coefficients, axis + 1, 2) @ bernstein.subdivision_matrices()[1]
        parts = both.reshape(-1, size, 2, size).swapaxes(1, 2).reshape(-1, size, size)
        return _Cells(starts, widths, np.moveaxis(parts, 2, axis + 1))


class _Search:
    """Branch and bound over the cells of the grid."""

    def __init__(self, steps: Ints, meets: Meets, best: Peak) -> None:
        self.steps, self.meets, self.best, self.splits = steps, meets, best, 0

    @property
    def to_beat(self) -> float:
        return self.best.height + _NOISE

    def theta(self, place: Values, axis: int) -> Floats:
        return np.asarray(bernstein.at_angles(place, int(self.steps[axis])).p)

    def note(self, heights: Floats, theta1: Floats, theta2: Floats) -> None:
        """Keep the highest of these points that lies in the region."""
        heights = np.where(self.meets((theta1, theta1), (theta2, theta2)), heights, 0)
        if heights.max(initial=0) > self.to_beat:
            where = np.unravel_index(heights.argmax(), heights.shape)
            place = tuple(float(np.broadcast_to(t, heights.shape)[where]) for t in (theta1, theta2))
            self.best = Peak(float(heights[where]), place)

    def _open(self, cells: _Cells) -> _Cells:
        """The cells that may still hold a higher maximum."""
        cells = cells.take(cells.coefficients.max(axis=(1, 2)) > self.to_beat)
        first, second = (
            self.theta(cells.starts[:, axis] + np.outer([0, 1], cells.widths[:, axis]), axis)
            for axis in (0, 1)
        )
        corners = np.moveaxis(cells.coefficients, 0, 2)[[0, -1]][:, [0, -1]]
        self.note(corners, first[:, None], second[None])
        possible = self.meets((first[0], first[1]), (second[0], second[1]))
        for axis in (1, 2):
            slopes = np.diff(cells.coefficients, axis=axis)
            possible &= (slopes.min(axis=(1, 2)) < _NOISE) & (slopes.max(axis=(1, 2)) > -_NOISE)
        return cells.take(possible)

    def subdivide(self, cells: _Cells) -> None:
        pending = [cells]
        while pending:
            cells = self._open(pending.pop())
            self.splits += len(cells.starts)
            if self.splits > _MOST_SPLITS:
                raise ValueError(
                    "the size of this test cannot be certified: its rate is too flat around its"
                    " maximum. Use rates() at the values that matter"
                )
            # Halving only across a ridge keeps the number of cells along it from doubling.
            bends = [
                np.abs(np.diff(cells.coefficients, 2, axis)).max(axis=(1, 2)) for axis in (1, 2)
            ]
            for axis, some in enumerate([bends[0] >= bends[1], bends[0] < bends[1]]):
                halves = cells.take(some).halves(axis)
                for start in range(0, len(halves.starts), _CELLS_AT_ONCE):
                    pending.append(halves.take(slice(start, start + _CELLS_AT_ONCE)))

    def scan(self, first_row: int, strip: Floats) -> None:
        """Search some rows of cells, from the grid's values on them and on their neighbours."""
        before, after = -NEIGHBOURS[0], NEIGHBOURS[-1] - 1
        values = strip[before:-after, : self.steps[1] + 1]
        first = self.theta(first_row + np.arange(len(values)), 0)[:, None]
        second = self.theta(np.arange(values.shape[1]), 1)
        self.note(values, first, second)
        highest = np.maximum(values[:-1], values[1:])
        highest = np.minimum(np.maximum(highest[:, :-1], highest[:, 1:]) * _RISE, 1)
        inside = self.meets((first[:-1], first[1:]), (second[:-1], second[1:]))
        places = np.argwhere(inside & (highest > self.to_beat))
        to_bernstein = bernstein.subdivision_matrices()[0]
        for start in range(0, len(places), _CELLS_AT_ONCE):
            some = places[start : start + _CELLS_AT_ONCE]
            rows, columns = some[:, :1] + before + NEIGHBOURS, some[:, 1:] + NEIGHBOURS
            coefficients = to_bernstein.T @ strip[rows[:, :, None], columns[:, None]] @ to_bernstein
            self.subdivide(
                _Cells(some + np.array([first_row, 0.0]), np.ones(some.shape), coefficients)
            )


def maximum_inside(values: Floats, meets: Meets, on_edge: Peak) -> Peak:
    """The maximum over a closed region, from a `SquareSum` and the maximum on the region's edge.

    The sides of the unit square do not count as edges. The place is the pair (θ1, θ2).
    """
    steps = np.array([bernstein.grid_steps(count) for count in values.shape])
    search = _Search(steps, meets, on_edge)
    columns = np.array_split(values.T, 1 + len(values.T) // _ROWS_AT_ONCE)
    finer = np.vstack(
        [bernstein.on_grid([some])[0][:, : steps[0] + 1].copy() for some in columns]
    ).T
    for start in range(0, steps[0], _ROWS_AT_ONCE):
        stop = min(start + _ROWS_AT_ONCE, steps[0])
        rows = np.abs(np.arange(start + NEIGHBOURS[0], stop + NEIGHBOURS[-1]))
        strip = finer[np.minimum(rows, 2 * steps[0] - rows)]  # f is even about both ends
        search.scan(start, bernstein.on_grid([strip])[0])
    return search.best
