"""A sequential design given by its stopping counts."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from exactroc.binomial.base import CountTest
from exactroc.binomial.engine.edges import EdgeRegions
from exactroc.binomial.engine.regions import FixedRegions
from exactroc.core import checks
from exactroc.core.looks import Looks
from exactroc.core.protocols import SampleSizeLimits
from exactroc.numerics.arrays import Bools, Ints
from exactroc.numerics.decimals import Number


@dataclass(frozen=True, repr=False)
class Boundaries(CountTest):
    """Reject H0 when y ≥ upper[i] at looks[i], and accept it when y ≤ lower[i].

    Pass its `.looks` to a verb as `n`.

    Parameters
    ----------
    looks : Looks, or increasing sample sizes
    lower, upper : list of int or None
        One for each look. None is no bound.
    null : float, optional
        Needed for `size`.
    reject_lower : list of int or None, optional
        Also reject when y ≤ reject_lower[i], for a two-sided design. Rejection wins an overlap.

    Examples
    --------
    Simon's optimal two-stage design for 10% against 30%:

    >>> import exactroc as er
    >>> simon = Boundaries([10, 29], [1, 5], [None, 6], null=0.1)
    >>> result = er.rates(simon, simon.looks, theta=[0.1, 0.3])
    >>> result.reject.round(4), result.expected_n.round(1)
    (array([0.0471, 0.8051]), array([15. , 26.2]))
    """

    looks: Any
    lower: Any
    upper: Any
    _: KW_ONLY
    null: Number | None = None
    reject_lower: Any = None

    def __post_init__(self) -> None:
        checks.store(self, looks=self.looks if isinstance(self.looks, Looks) else Looks(self.looks))
        for name in ("lower", "upper", "reject_lower"):
            bounds = getattr(self, name)
            if bounds is None:
                continue
            if not checks.is_sequence(bounds) or len(bounds) != len(self.looks):
                allowed = f"a count or None for each of the {len(self.looks)} looks"
                raise ValueError(checks.complaint(name, bounds, allowed))
            counts = checks.integers(f"each of {name}", [0 if k is None else k for k in bounds], -1)
            given = zip(bounds, counts.tolist(), strict=True)
            checks.store(self, **{name: tuple(None if k is None else count for k, count in given)})
        if self.null is not None:
            checks.store(self, null=checks.probability("null", self.null))

    @property
    def null_range(self) -> tuple[Number, Number] | None:
        return None if self.null is None else (self.null, self.null)

    @property
    def own_looks(self) -> Looks:
        looks: Looks = self.looks
        return looks

    @property
    def _reach(self) -> SampleSizeLimits:
        raise TypeError(checks.complaint("test", self, "one that is defined for every n"))

    @cached_property
    def _edges(self) -> Ints:
        """For each look: where RL stops, where RU starts, and where acceptance stops."""
        ns = np.array(self.looks.ns)

        def filled(bounds: Any, missing: int) -> Ints:
            return np.array([missing if k is None else k for k in bounds or [None] * len(ns)])

        edges = (
            filled(self.reject_lower, -1) + 1,
            filled(self.upper, 2**62),
            filled(self.lower, -1) + 1,
        )
        return np.clip(edges, 0, ns + 1)

    def _edges_at(self, n: Ints) -> Ints:
        look = np.minimum(np.searchsorted(self.looks.ns, n), len(self.looks) - 1)
        if (unknown := np.take(self.looks.ns, look) != n).any():
            raise ValueError(
                checks.complaint("n", n[unknown][0], f"one of the design's {self.looks}")
            )
        return np.asarray(self._edges[:, look])

    def _judge(self, y: Ints, n: Ints) -> tuple[Bools, Bools]:
        lower_stop, upper_first, accept_stop = self._edges_at(n)
        return (y < lower_stop) | (y >= upper_first), y < accept_stop

    def _reject_edges(self, n: Ints) -> Ints:
        return self._edges_at(n)[:2]

    def _accept_edges(self, n: Ints) -> Ints:
        return np.stack([np.zeros_like(n), self._edges_at(n)[2]])

    def _regions(self, n: Ints) -> FixedRegions:
        self._edges_at(n)
        return EdgeRegions(self, n)
