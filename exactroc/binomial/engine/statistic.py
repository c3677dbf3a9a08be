"""Evidence against H0 in the upper tail, and cuts on it that rounding cannot get wrong.

Only upper tails are ever written down. A test's lower tail is the upper tail of its mirror image
(θ → 1 − θ), read at n − y; so symmetric settings mirror exactly, and share their work.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import ClassVar, NamedTuple

import numpy as np

from exactroc.numerics.arrays import Bools, Floats, Ints, Values, in_chunks
from exactroc.numerics.decimals import log_fraction
from exactroc.numerics.precise import Precise, compare
from exactroc.numerics.search import first_passing


def rounding_bound(magnitude: Values, n: Values) -> Floats:
    """A bound on the float error of a log probability: about 100 times the worst measured.

    The kernels lose a few ulps of |y − nθ|, which is at most √(n · magnitude).
    """
    size = 1 + abs(magnitude)
    return np.asarray(2e-13 * size + np.sqrt(9e-28 * (n + 1e5) * size))


class Evidence(ABC):
    """A threshold-free, hashable statistic that rises with y from `start(n)` on."""

    # Whether `guess` is so rough that neighbouring n are a better guide.
    rough_guess: ClassVar[bool] = False

    @abstractmethod
    def estimate(self, y: Ints, n: Values) -> tuple[Floats, Floats]:
        """The strength in float64, for start(n) ≤ y ≤ n, and a bound on its error."""

    @abstractmethod
    def precise(self, y: int, n: int) -> Precise:
        """e^strength, for an outcome of finite strength."""

    @abstractmethod
    def guess(self, cut: Values, n: Values) -> Floats:
        """Roughly the y at which the strength crosses `cut`."""

    def start(self, n: Ints) -> Ints:
        """The first outcome of the upper tail."""
        return np.zeros(n.shape, dtype=np.int64)

    def informative_from(self, n: Ints) -> Ints:
        """The first outcome that some threshold tells from the weakest of all."""
        return self.start(n)

    def estimate_from(self, first: int, n: int) -> tuple[Floats, Floats]:
        """`estimate` at every y from `first` to n."""
        both = in_chunks(lambda y: np.stack(self.estimate(y, n)), np.arange(first, n + 1))
        return both[0], both[1]

    def order_by_symmetry(self, y: Ints, other: Evidence, other_y: Ints, n: int) -> Floats:
        """The sign of this strength minus another's where algebra gives it, and otherwise NaN."""
        return np.where((self == other) & (y == other_y), 0.0, np.nan)

    def strength(self, y: Ints, n: Ints) -> Floats:
        """The strength of any outcome: −inf before the tail starts."""
        start = self.start(n)
        value, _ = self.estimate(np.minimum(np.maximum(y, start), n), n)
        return np.where(y >= start, value, -np.inf)

    def passes(self, bars: Sequence[Bar], y: Ints, n: Ints) -> list[Bools]:
        """Whether each outcome clears each bar, for y and n of one shape."""
        sizes, where = np.unique(n, return_inverse=True)
        inside = y >= self.start(sizes)[where.reshape(n.shape)]
        y, n = y[inside], n[inside]
        strength, error = self.estimate(y, n)
        answers = [np.zeros(inside.shape, dtype=bool) for _ in bars]
        for answer, bar in zip(answers, bars, strict=True):
            margin = strength - log_fraction(bar.height)
            answer[inside] = self._certify(margin, error, y, n, [bar], 0)
        return answers

    def _certify(
        self, margin: Floats, error: Floats, y: Ints, n: Values, bars: Sequence[Bar], which: Values
    ) -> Bools:
        """margin > 0, with each outcome within rounding of its bar redone precisely."""
        passes, doubtful = margin > 0, np.abs(margin) < error
        if np.count_nonzero(doubtful):
            y, n, which = (np.broadcast_to(v, margin.shape)[doubtful] for v in (y, n, which))
            cases = zip(y.tolist(), n.tolist(), which.tolist(), strict=True)
            passes[doubtful] = [bars[i].cleared_by(self.precise(k, m)) for k, m, i in cases]
        return passes

    def first_past(self, bars: Sequence[Bar], n: Ints) -> Ints:
        """The first y that clears each bar, or n + 1: a row for each bar, a column for each n."""
        if len(bars) == n.size == 1 and (edge := self._confirmed_guess(bars[0], n)) is not None:
            return np.array([[edge]])
        cuts = np.array([log_fraction(bar.height) for bar in bars])

        def solve(n: Ints, guess: Floats | None) -> Ints:
            which, column = np.divmod(np.arange(cuts.size * n.size), max(n.size, 1))
            sizes, cut = n[column], cuts[which]

            def probe(y: Ints, rows: Ints) -> tuple[Bools, Floats]:
                rows = rows[:, None]
                strength, error = self.estimate(y, sizes[rows])
                margin = strength - cut[rows]
                return self._certify(margin, error, y, sizes[rows], bars, which[rows]), margin

            guess = self.guess(cut, sizes) if guess is None else guess.ravel()
            return first_passing(probe, self.start(n)[column], sizes, guess).reshape(cuts.size, -1)

        return coarse_to_fine(solve, n) if self.rough_guess else solve(n, None)

    def _confirmed_guess(self, bar: Bar, n: Ints) -> int | None:
        """One edge, if it lies next to its guess. The general search costs thrice as much."""
        size, start, cut = int(n[0]), int(self.start(n)[0]), log_fraction(bar.height)
        centre = int(min(max(float(self.guess(cut, size)), start), size))
        low, high = max(centre - 2, start), min(centre + 3, size)
        if low > high:
            return size + 1
        y = np.arange(low, high + 1)
        strength, error = self.estimate(y, size)
        passes = self._certify(strength - cut, error, y, size, [bar], 0).tolist()
        edge = low + passes.count(False)
        return edge if (edge > low or low == start) and (edge <= high or high == size) else None


def coarse_to_fine(solve: Callable[[Ints, Floats | None], Ints], n: Ints) -> Ints:
    """Find edges for a few of many n first, and interpolate them as the guess for all."""
    if n.size <= 256:
        return solve(n, None)
    coarse = np.unique(np.r_[np.sort(n)[::16], n.max()])
    edges = coarse_to_fine(solve, coarse)
    return solve(n, np.array([np.interp(n, coarse, row) - 0.5 for row in edges]))


class Bar(NamedTuple):
    """What e^strength must exceed (strict), or reach."""

    height: Fraction
    strict: bool

    def cleared_by(self, value: Precise) -> bool:
        return compare(value, self.height) >= int(self.strict)


class Boundary(NamedTuple):
    """A border between two regions: where some evidence starts, or stops, clearing a bar.

    Read upward, it is the first y that clears the bar. Mirrored, it is the first y whose n − y no
    longer does. With no evidence nothing clears the bar, which puts it at n + 1, or at 0.
    """

    evidence: Evidence | None
    bar: Bar
    mirrored: bool

    def at(self, n: Ints) -> int:
        """Its y, for an array that holds one n."""
        stop = int(n[0]) + 1
        first = int(self.evidence.first_past([self.bar], n)[0, 0]) if self.evidence else stop
        return stop - first if self.mirrored else first


def _grouped(boundaries: Sequence[Boundary]) -> dict[Evidence | None, list[int]]:
    # Fractions are slow to hash, and most tests in a sweep hold the very same evidence.
    by_identity: dict[int, list[int]] = {}
    for index, boundary in enumerate(boundaries):
        by_identity.setdefault(id(boundary.evidence), []).append(index)
    groups: dict[Evidence | None, list[int]] = {}
    for members in by_identity.values():
        groups.setdefault(boundaries[members[0]].evidence, []).extend(members)
    return groups


def reached(boundaries: Sequence[Boundary], y: Ints, n: Ints) -> Bools:
    """Whether each outcome lies at or above each boundary, by evaluating the evidence there."""
    result = np.zeros((len(boundaries), *y.shape), dtype=bool)
    for evidence, members in _grouped(boundaries).items():
        for mirrored in (False, True):
            rows = [i for i in members if boundaries[i].mirrored == mirrored]
            if rows and evidence:
                bars = [boundaries[i].bar for i in rows]
                result[rows] = evidence.passes(bars, n - y if mirrored else y, n)
            result[rows] ^= mirrored
    return result


def locate(boundaries: Sequence[Boundary], n: Ints) -> Ints:
    """Each boundary's y for every n, by search: the shortcut to what `reached` defines."""
    flat = n.ravel()
    if not n.ndim and len(boundaries) == 2 and boundaries[0][:2] != boundaries[1][:2]:
        return np.array([boundary.at(flat) for boundary in boundaries])  # nothing to share
    result = np.empty((len(boundaries), flat.size), dtype=np.int64)
    for evidence, members in _grouped(boundaries).items():
        if evidence is None:
            result[members] = flat + 1
            continue
        bars = [boundaries[i].bar for i in members]
        keys = [(bar.height.as_integer_ratio(), bar.strict) for bar in bars]
        distinct = dict(zip(keys, bars, strict=True))
        row = {key: index for index, key in enumerate(distinct)}
        result[members] = evidence.first_past([*distinct.values()], flat)[[row[k] for k in keys]]
    mirrored = np.array([[boundary.mirrored] for boundary in boundaries])
    return np.where(mirrored, flat + 1 - result, result).reshape(len(boundaries), *n.shape)
