"""Thresholds on statistics, and comparisons with them that rounding cannot get wrong."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias, TypeGuard

import numpy as np

from exactroc.core.decision import Decision
from exactroc.core.rule import Rule, refuse_early_acceptance
from exactroc.core.statistic import LOWER, UPPER, Evaluated, TestStatistic
from exactroc.core.user_function import count_of, listed
from exactroc.numerics.arrays import Bools, Floats, Ints, Values
from exactroc.numerics.decimals import Number


class Threshold(NamedTuple):
    """The outcomes in one tail whose statistic exceeds a bound or, unless strict, equals it.

    With no statistic, there are none.
    """

    statistic: TestStatistic | None
    side: int
    bound: Any = None
    strict: bool = False


Pair: TypeAlias = tuple[Threshold, Threshold]


def in_both_tails(statistic: TestStatistic, lower: Any, upper: Any, *, strict: bool) -> Pair:
    """The thresholds at two bounds. A bound of None leaves its tail empty."""
    return (
        Threshold(None if lower is None else statistic.on_side(LOWER), LOWER, lower, strict),
        Threshold(None if upper is None else statistic.on_side(UPPER), UPPER, upper, strict),
    )


def by_statistic(statistics: Sequence[TestStatistic | None]) -> dict[TestStatistic, list[int]]:
    """The places in a list at which each statistic stands, so that it is evaluated once."""
    # Fractions are slow to hash, and most tests in a sweep hold the very same statistic.
    by_identity: dict[int, list[int]] = {}
    for index, statistic in enumerate(statistics):
        by_identity.setdefault(id(statistic), []).append(index)
    groups: dict[TestStatistic, list[int]] = {}
    for places in by_identity.values():
        if (statistic := statistics[places[0]]) is not None:
            groups.setdefault(statistic, []).extend(places)
    return groups


class Comparison:
    """Several thresholds on one statistic. `which` picks one of them for each outcome."""

    def __init__(self, statistic: TestStatistic, thresholds: Sequence[Threshold]) -> None:
        self.statistic, self.thresholds = statistic, thresholds
        self.levels = np.array([statistic.level(each.bound) for each in thresholds])
        self.upper = np.array([each.side == UPPER for each in thresholds])

    def exceeded(self, which: Values, outcome: Any, n: Any) -> tuple[Bools, Floats]:
        """Whether each outcome is beyond its threshold, and by how much: NaN in the other tail."""
        return self.certify(
            which, outcome, n, self.statistic.margins(outcome, n, self.levels[which])
        )

    def certify(
        self, which: Values, outcome: Any, n: Any, margins: Evaluated
    ) -> tuple[Bools, Floats]:
        """Decide by the floats, and redo precisely what lies within rounding of its threshold."""
        margin, error, upper = margins
        if upper is not None:
            margin = np.where(upper == self.upper[which], margin, np.nan)
        beyond, doubtful = margin > 0, np.abs(margin) <= error
        if doubtful.any():
            doubtful &= np.isfinite(margin)

            def each(values: Values) -> Values:
                return np.broadcast_to(values, margin.shape)[doubtful]

            outcome = tuple(map(each, outcome)) if isinstance(outcome, tuple) else each(outcome)
            cases = zip(
                listed(outcome), *(each(v).tolist() for v in (n, which, error)), strict=True
            )
            beyond[doubtful] = [self._precisely(*case) for case in cases]
        return beyond, margin

    def _precisely(self, outcome: Any, n: int, which: int, error: float) -> bool:
        _, _, bound, strict = self.thresholds[which]
        sign = self.statistic.compare_precisely(outcome, n, bound) if error else 0
        return sign > 0 or (sign == 0 and not strict)


def exceeded(thresholds: Sequence[Threshold], outcome: Any, n: Any) -> Bools:
    """Whether each of a flat array of outcomes is beyond each threshold, one row for each."""
    beyond = np.zeros((len(thresholds), count_of(outcome)), dtype=bool)
    for statistic, rows in by_statistic([each.statistic for each in thresholds]).items():
        comparison = Comparison(statistic, [thresholds[row] for row in rows])
        beyond[rows] = comparison.exceeded(np.arange(len(rows))[:, None], outcome, n)[0]
    return beyond


def is_accepted(accept: Pair, beyond_first: Bools, beyond_second: Bools) -> Bools:
    """Whether an outcome lies above the first threshold's edge, and below the second's."""
    first, second = accept
    above_first = beyond_first == (first.side != LOWER)
    below_second = beyond_second == (second.side == LOWER)
    return np.asarray(above_first & below_second)


@dataclass(frozen=True, eq=False)
class ThresholdRule(Rule):
    """Rejects beyond either of two thresholds, and accepts between two others.

    Attributes
    ----------
    statistic
        What orders the outcomes of both tails, as in an ROC curve.
    reject
        The thresholds of RL_y and of RU_y. Rejection wins an overlap.
    accept
        The thresholds at the lower and at the upper edge of A_y. Those of a Bayes factor face
        outward, so that A_y is what exceeds neither; those of a ROPE test face inward, so that it
        is what exceeds both.
    accepts_rest
        With no `accept`: whether the last look accepts all that it does not reject.
    """

    statistic: TestStatistic
    reject: Pair
    accept: Pair | None = None
    accepts_rest: bool = False
    null: Number | None = None

    @property
    def monotone(self) -> bool:
        return self.statistic.monotone

    @property
    def varies_with_n(self) -> bool:
        return self.statistic.varies_with_n

    @property
    def one_at_a_time(self) -> bool:
        return self.statistic.one_at_a_time

    def at(self, n: int) -> ThresholdRule:
        if not self.varies_with_n:
            return self
        sized = {id(self.statistic): self.statistic.at(n)}

        def at_this_size(threshold: Threshold) -> Threshold:
            statistic, side, bound, strict = threshold
            if statistic is None:
                return threshold
            if id(statistic) not in sized:
                sized[id(statistic)] = statistic.at(n)
            tail = sized[id(statistic)].on_side(side)
            bound = tail and tail.critical_bound(bound)
            return Threshold(None if bound is None else tail, side, bound, strict)

        reject, accept = (
            pair and (at_this_size(pair[0]), at_this_size(pair[1]))
            for pair in (self.reject, self.accept)
        )
        assert reject
        return ThresholdRule(
            sized[id(self.statistic)], reject, accept, self.accepts_rest, self.null
        )

    def interim(self, stop_on: frozenset[Decision] | None) -> ThresholdRule:
        if not self.accepts_rest:
            return self
        refuse_early_acceptance(stop_on, "with no accept bound, a large p-value or small statistic")
        return replace(self, accepts_rest=False)

    def decisions(self, outcome: Any, n: Any, /) -> Ints:
        if self.varies_with_n:
            return self.at(n).decisions(outcome, n)
        lower, upper, *inner = exceeded(self.reject + (self.accept or ()), outcome, n)
        accepted = is_accepted(self.accept, *inner) if self.accept else self.accepts_rest
        return np.where(lower | upper, 1, np.where(accepted, -1, 0))


def is_monotone(rule: Rule) -> TypeGuard[ThresholdRule]:
    """Whether the rule's regions may be found by searching for their edges."""
    return isinstance(rule, ThresholdRule) and rule.monotone
