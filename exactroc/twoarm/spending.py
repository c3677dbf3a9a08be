"""Error spending for a p-value on two arms, which gives a nominal level for each look."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from exactroc.core.looks import Looks
from exactroc.core.rule import Rule
from exactroc.core.statistic import SIDES
from exactroc.families.by_look import ByLook
from exactroc.families.spending import Spending
from exactroc.numerics.decimals import as_decimal_fraction
from exactroc.twoarm.engine.layout import check_diagonals
from exactroc.twoarm.engine.rates_at_nodes import AlongMargin, OnePair
from exactroc.twoarm.engine.regions import check_schedule
from exactroc.twoarm.engine.spending import HIGHEST_LEVEL, RunningTables
from exactroc.twoarm.pvalue import PValue


class TableSpending(Spending[float]):
    """A two-sided test has one level for both tails, and spends their sum."""

    def __init__(self, test: PValue, looks: Looks) -> None:
        self.test, self.looks, self._margin = test, looks, test.margin
        check_schedule(looks, test.statistic.limits, "looks")
        self._by_look = [test.statistic.at(n) for n in looks]

    @property
    def shares(self) -> Mapping[int, Fraction]:
        return {SIDES[self.test.alternative]: Fraction(1)}

    def distance_from_null(self, theta: Any) -> float:
        first, second = map(as_decimal_fraction, theta)
        return float(first - self._margin.shift - self._margin.slope * second)

    def running(self, theta: Any, budgets: Sequence[Fraction]) -> RunningTables:
        def rule_at(level: float) -> Rule:
            return self.test.retuned(level).decision_rule

        nodes = self._null() if theta is None else OnePair(theta)
        return RunningTables(self.test.statistic, rule_at, self.looks, nodes, budgets)

    def _null(self) -> AlongMargin:
        last = self._by_look[-1].arms
        check_diagonals(last.totals, last, self.test.statistic.limits)
        kept = frozenset.intersection(*(statistic.symmetry for statistic in self._by_look))
        even = self._margin.is_equality and any(each.swaps_outcomes for each in kept)
        return AlongMargin(self._margin, last, even=even)

    def design(
        self, efficacy: Mapping[int, Sequence[float]], futility: Sequence[float], theta: Any
    ) -> ByLook:
        (levels,) = efficacy.values()
        tests = list(map(self.test.retuned, levels))
        for look, level in enumerate(futility):
            if level < HIGHEST_LEVEL:
                tests[look] = tests[look].replace(accept_above=level)
        return ByLook(self.looks, tests, theta=theta)
