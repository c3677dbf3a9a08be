"""A sequential design given by its stopping counts."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from exactroc.binomial.base import CountTest
from exactroc.binomial.engine.edges import StoppingCounts
from exactroc.core import checks
from exactroc.families.design import SequentialDesign
from exactroc.numerics.arrays import Ints
from exactroc.numerics.decimals import Number

_NO_COUNT = 2**62


@dataclass(frozen=True, repr=False)
class Boundaries(SequentialDesign, CountTest):
    """Reject H0 when y ≥ upper[i] at looks[i], and accept it when y ≤ lower[i].

    Pass its `.looks` to a verb as `n`. `print`, `.table` and `.plot()` show it as a protocol does.

    Parameters
    ----------
    looks : Looks, or increasing sample sizes
    lower, upper : list of int or None
        One for each look, with lower < upper. None is no bound.
    null : float, optional
        Needed for `size`.
    reject_lower : list of int or None, optional
        Also reject when y ≤ reject_lower[i], for a two-sided design. Rejection wins an overlap.
    accept_upper : list of int or None, optional
        Accept when y ≥ accept_upper[i], for a design that rejects on few events. A look has this
        bound or `lower`, not both.
    theta : float or prior, optional
        The effect that the study is planned for, at which the table also gives the rates.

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
    accept_upper: Any = None
    theta: Any = field(default=None, compare=False)

    def __post_init__(self) -> None:
        self._check_looks()
        for name in ("lower", "upper", "reject_lower", "accept_upper"):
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
        self._check_theta()

    def _refuse_overlap(self) -> None:
        for n, lower, upper in self._where_both(self.lower, self.upper):
            if lower >= upper:
                raise ValueError(
                    f"lower must be below upper at each look, got {lower} and {upper} at n = {n}."
                    f" A count equal to upper rejects: to reject above {lower}, as with Simon's r,"
                    f" give upper = {lower + 1}. To reject on low counts, use reject_lower"
                )
        for n, reject, accept in self._where_both(self.reject_lower, self.accept_upper):
            if reject >= accept:
                raise ValueError(
                    "reject_lower must be below accept_upper at each look,"
                    f" got {reject} and {accept} at n = {n}"
                )
        for n, lower, accept in self._where_both(self.lower, self.accept_upper):
            raise ValueError(
                "lower or accept_upper must be None at each look, which accepts on low counts or"
                f" on high ones, got {lower} and {accept} at n = {n}"
            )

    def _where_both(self, first: Any, second: Any) -> list[tuple[int, int, int]]:
        """The n and the two bounds, at each look that has both."""
        rows = zip(self.looks, first or (), second or (), strict=False)
        return [row for row in rows if None not in row]

    @property
    def null_range(self) -> tuple[Number, Number] | None:
        return None if self.null is None else (self.null, self.null)

    @property
    def alternative(self) -> str:
        """The side on which it can reject."""
        low, high = (
            any(k is not None for k in each or ()) for each in (self.reject_lower, self.upper)
        )
        return "two-sided" if low == high else "greater" if high else "less"

    def _build_rule(self) -> StoppingCounts:
        ns = np.array(self.looks.ns)

        def filled(bounds: Any, missing: int) -> Ints:
            return np.array([missing if k is None else k for k in bounds or [None] * len(ns)])

        rejection = filled(self.reject_lower, -1) + 1, filled(self.upper, _NO_COUNT)
        accept_upper = filled(self.accept_upper, _NO_COUNT)
        accepts_high = accept_upper < _NO_COUNT
        acceptance = np.where(
            accepts_high, [accept_upper, ns + 1], [0 * ns, filled(self.lower, -1) + 1]
        )
        return StoppingCounts(self.looks, np.clip([*rejection, *acceptance], 0, ns + 1), self.null)
