"""Error spending for a p-value on one count, which gives stopping counts."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from exactroc.binomial.boundaries import Boundaries
from exactroc.binomial.engine.sequential import check_lattice
from exactroc.binomial.engine.spending import RunningCounts, Tails
from exactroc.binomial.pvalue import PValue
from exactroc.core.looks import Looks
from exactroc.core.statistic import BOTH, LOWER, UPPER
from exactroc.families.spending import Spending, tail_by_tail
from exactroc.numerics.decimals import as_decimal_fraction


class CountSpending(Spending[Tails]):
    """Every method orders the counts of one tail alike, so they give the same boundaries.

    Only the two-sided "minlike" and "blaker" differ, since they order both tails together.
    """

    def __init__(self, test: PValue, looks: Looks) -> None:
        self.test, self.looks = test, looks
        ns = np.array(looks.ns)
        check_lattice(ns, ns[:-1] * (not all(test.shares)))

    @property
    def shares(self) -> Mapping[int, Fraction]:
        if self.test.alternative == "two-sided" and self.test.method in ("minlike", "blaker"):
            return {BOTH: Fraction(1)}
        return tail_by_tail(self.test)

    def distance_from_null(self, theta: Any) -> float:
        return float(theta - self.test.null)

    def running(self, theta: Any, budgets: Sequence[Fraction]) -> RunningCounts:
        truth = as_decimal_fraction(self.test.null if theta is None else theta)
        return RunningCounts(self.looks.ns, truth, self.test.pvalue)

    def design(
        self, efficacy: Mapping[int, Sequence[Tails]], futility: Sequence[Tails], theta: Any
    ) -> Boundaries:
        ns, nothing = self.looks.ns, [Tails()] * len(self.looks)
        low, high = (efficacy.get(side) or efficacy.get(BOTH) for side in (LOWER, UPPER))
        upper = [tails.upper for tails in high or nothing]
        interim = futility or nothing[1:]
        accept_rest = ns[-1] if upper[-1] is None else upper[-1] - 1
        return Boundaries(
            ns,
            [*(tails.lower for tails in interim), accept_rest],
            upper,
            null=self.test.null,
            reject_lower=low and [tails.lower for tails in low],
            accept_upper=[*(t.upper for t in futility), None] if futility and low else None,
            theta=theta,
        )
