"""The best design that the searches for optimal boundaries have found."""

from exactroc.binomial.boundaries import Boundaries
from exactroc.core.looks import Looks
from exactroc.design.lattice import Edges, Lattice
from exactroc.design.requirements import ROUNDING, Requirements
from exactroc.numerics.arrays import Floats

_MOST_NEAR_MISSES = 10


class BestSoFar:
    """`to_beat` is the expected n that a design must be under to take its place."""

    def __init__(self, looks: Looks, wanted: Requirements, lattice: Lattice) -> None:
        self._looks, self._wanted, self._lattice = looks, wanted, lattice
        self.to_beat = looks.ns[-1] + 1e-3
        self.edges: Edges = ()
        self.design: Boundaries | None = None
        self._near_misses = 0

    @property
    def limit(self) -> float:
        """The most that an error rate over its limit may be, in a search's own sums.

        At first there is room for a tie. But a long schedule has designs so close together that a
        search would fill that room, and then no design that it offered would fit.
        """
        return 1 + ROUNDING if self._near_misses < _MOST_NEAR_MISSES else 1 - 2 * ROUNDING

    def offer(self, edges: Edges, spent: Floats) -> None:
        """Keep a design if it is better and within both limits.

        `spent` is its expected n, its type I error over alpha, and its type II error over beta.
        """
        expected_n, used = float(spent[0]), float(spent[1:].max())
        if expected_n >= self.to_beat or used > 1 + ROUNDING:
            return
        design = self._boundaries(edges)
        if used < 1 - ROUNDING or self._wanted.met_by(design):
            self.edges, self.design, self.to_beat = edges, design, expected_n * (1 - ROUNDING)
        else:
            self._near_misses += 1

    def _boundaries(self, edges: Edges) -> Boundaries:
        """A bound that no path can reach is put next to the counts that paths do reach."""
        lower, upper = [], []
        first, stop, before = 0, 1, 0
        for look, (low, high) in zip(self._lattice.looks, edges, strict=True):
            if first < stop:
                stop += look.n - before
                low = min(max(low, first), stop) if look.may_accept else first
                high = min(max(high, first), stop) if look.may_reject else stop
                first, stop, before = low, high, look.n
            elif look is not self._lattice.looks[-1]:  # Every study has ended by now.
                low, high = 0, look.n + 1
            lower.append(low - 1)
            upper.append(high)
        return self._wanted.boundaries(self._looks, lower, upper)
