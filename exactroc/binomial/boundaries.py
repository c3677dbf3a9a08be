"""A sequential design given by its stopping counts."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from exactroc.binomial.base import CountTest
from exactroc.binomial.engine.edges import StoppingCounts
from exactroc.core import checks
from exactroc.core.looks import Looks
from exactroc.numerics.arrays import Ints
from exactroc.numerics.decimals import Number


@dataclass(frozen=True, repr=False)
class Boundaries(CountTest):
    """Reject H0 when y ≥ upper[i] at looks[i], and accept it when y ≤ lower[i].

    Pass its `.looks` to a verb as `n`.

    Parameters
    ----------
    looks : Looks, or increasing sample sizes
    lower, upper : list of int or None
        One for each look, with lower < upper. None is no bound.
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
        self._refuse_overlap()

    def _refuse_overlap(self) -> None:
        for n, lower, upper in zip(self.looks, self.lower or (), self.upper or (), strict=False):
            if lower is not None and upper is not None and lower >= upper:
                raise ValueError(
                    f"lower must be below upper at each look, got {lower} and {upper} at n = {n}."
                    f" A count equal to upper rejects: to reject above {lower}, as with Simon's r,"
                    f" give upper = {lower + 1}. To reject on low counts, use reject_lower"
                )

    @property
    def null_range(self) -> tuple[Number, Number] | None:
        return None if self.null is None else (self.null, self.null)

    @property
    def own_looks(self) -> Looks:
        looks: Looks = self.looks
        return looks

    def _build_rule(self) -> StoppingCounts:
        ns = np.array(self.looks.ns)

        def filled(bounds: Any, missing: int) -> Ints:
            return np.array([missing if k is None else k for k in bounds or [None] * len(ns)])

        lower_stop, accept_stop = filled(self.reject_lower, -1) + 1, filled(self.lower, -1) + 1
        edges = np.clip([lower_stop, filled(self.upper, 2**62), accept_stop], 0, ns + 1)
        return StoppingCounts(self.looks, edges, self.null)
