"""Exact alpha-spending boundaries for a binomial p-value."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import special

from exactroc.binomial.boundaries import Boundaries
from exactroc.binomial.engine.lattice import PathCounts, PathShares
from exactroc.binomial.engine.sequential import check_lattice
from exactroc.binomial.pvalue import PValue
from exactroc.core import checks, limits
from exactroc.core.decision import Decision
from exactroc.core.looks import Looks
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import Proportion, as_decimal_fraction

# Lan and DeMets's (1983) spending functions: the part of alpha used up by information t.
_SHAPES: dict[str, Callable[[float, float], float]] = {
    "obrien-fleming": lambda t, alpha: 2 * special.ndtr(special.ndtri(alpha / 2) / math.sqrt(t)),
    "pocock": lambda t, alpha: alpha * math.log1p((math.e - 1) * t),
}
_NEAR_TIE = 1e-11


class _TooCloseError(Exception):
    """Floats cannot tell whether a boundary fits its budget."""


def _stopping_counts(
    ns: tuple[int, ...], null: Fraction, budgets: list[list[Fraction]], exact: bool
) -> list[list[int | None]]:
    """At each look, stop as many of the most extreme counts as each tail's budget allows."""
    alive = (PathCounts if exact else PathShares)(ns[0], ns[-1])
    number: Any = Fraction if exact else float
    spent = [number(0), number(0)]
    bounds: list[list[int | None]] = [[], []]

    def chances(y: Any, n: int) -> Any:
        if exact:
            return np.array([null**k * (1 - null) ** (n - k) for k in y.tolist()])
        return np.exp(log_binomial_pmf(y, n, Proportion.of(null)))

    for look, n in enumerate(ns):
        alive.advance(n)
        for upper in (0, 1):
            budget, width = number(budgets[upper][look]), 8
            y = np.arange(alive.first, alive.stop)[:: -1 if upper else 1][
                : len(alive.values) if budget else 0
            ]
            while True:
                running = spent[upper] + np.cumsum(
                    alive.values[y[:width] - alive.first] * chances(y[:width], n)
                )
                if width >= len(y) or running[-1] > budget:
                    break
                width *= 8
            if (
                not exact
                and n <= limits.MAX_EXACT_LOOK
                and np.any(abs(running - budget) < _NEAR_TIE * budget)
            ):
                raise _TooCloseError
            count = int(np.sum(running <= budget))
            bounds[upper].append(int(y[count - 1]) if count else None)
            if count:
                spent[upper] = running[count - 1]
                alive.remove(*((int(y[count - 1]), n + 1) if upper else (0, int(y[count - 1]) + 1)))
    return bounds


def alpha_spending(test: PValue, looks: Any, *, shape: str = "obrien-fleming") -> Boundaries:
    """The widest boundaries whose exact false positive rate stays within a spending function.

    Each tail spends its own share of alpha by n / (the last n). What discreteness leaves unspent at
    one look carries over. The design stops early only to reject, and accepts at the end.

    Parameters
    ----------
    test : PValue
        Gives alpha, the null, the alternative and `upper_share`. Its method must be "central".
    looks : Looks, or increasing sample sizes
    shape : {"obrien-fleming", "pocock"}
        O'Brien and Fleming's saves most of alpha for the end; Pocock's spends it about evenly.

    Examples
    --------
    >>> import exactroc as er
    >>> design = alpha_spending(PValue(0.025, alternative="greater"), [25, 50, 75, 100])
    >>> design.upper, round(er.size(design, design.looks), 4)
    ((24, 36, 49, 61), 0.0193)
    """
    if not isinstance(test, PValue) or test.method != "central":
        raise TypeError(checks.complaint("test", test, 'a PValue on one count, method "central"'))
    if (
        isinstance(looks, Looks)
        and looks.stop_on is not None
        and Decision.REJECT not in looks.stop_on
    ):
        raise ValueError(checks.complaint("looks", looks, "a schedule that stops to reject"))
    spend, ns = _SHAPES[checks.choice("shape", shape, _SHAPES)], Looks(looks).ns
    check_lattice(np.array(ns), np.array(ns[:-1]) * (not all(test.shares)))
    budgets = [
        [Fraction(spend(n / ns[-1], float(alpha)) if alpha else 0) for n in ns[:-1]] + [alpha]
        for alpha in (share * as_decimal_fraction(test.alpha) for share in test.shares)
    ]
    try:
        lower, upper = _stopping_counts(ns, as_decimal_fraction(test.null), budgets, exact=False)
    except _TooCloseError:
        lower, upper = _stopping_counts(ns, as_decimal_fraction(test.null), budgets, exact=True)
    accept = [None] * (len(ns) - 1) + [ns[-1] if upper[-1] is None else upper[-1] - 1]
    return Boundaries(
        ns, accept, upper, null=test.null, reject_lower=lower if test.shares[0] else None
    )
