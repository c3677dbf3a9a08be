"""A rule takes the decision on each outcome. It is all that an engine knows of a test."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from exactroc.core import checks
from exactroc.core.decision import Decision
from exactroc.core.user_function import UserFunction, take
from exactroc.numerics.arrays import Ints
from exactroc.numerics.decimals import Number


class Rule(ABC):
    """Only `decisions` is needed."""

    # Where nothing else tells the tails apart, rejections above this estimate are RU_y.
    null: Number | None = None

    @abstractmethod
    def decisions(self, outcome: Any, n: Any, /) -> Ints:
        """The `Decision` on each of a flat array of outcomes, as an integer."""

    @property
    def varies_with_n(self) -> bool:
        """Whether an engine must call `at`, once for each sample size."""
        return False

    @property
    def one_at_a_time(self) -> bool:
        """Whether each outcome costs a call of a Python function."""
        return False

    def at(self, n: int) -> Rule:
        """The rule at one sample size."""
        return self

    def interim(self, stop_on: frozenset[Decision] | None) -> Rule:
        """The rule before the last look, where failing to reject is not yet accepting."""
        return self


class RuleByN(Rule):
    """A different rule at each sample size."""

    varies_with_n = True

    @abstractmethod
    def at(self, n: int) -> Rule: ...

    @property
    @abstractmethod
    def parts(self) -> tuple[Rule, ...]:
        """The rules that it is made of."""

    @property
    def one_at_a_time(self) -> bool:
        return any(part.one_at_a_time for part in self.parts)

    def decisions(self, outcome: Any, n: Any, /) -> Ints:
        if not np.ndim(n):
            return self.at(int(n)).decisions(outcome, n)
        decisions = np.empty(len(n), dtype=np.int64)
        for size in np.unique(n).tolist():
            rows = n == size
            decisions[rows] = self.at(size).decisions(take(outcome, rows), n[rows])
        return decisions


def refuse_early_acceptance(stop_on: frozenset[Decision] | None, reason: str) -> None:
    """For a rule that only rejects or fails to."""
    if Decision.ACCEPT in (stop_on or ()):
        allowed = f"{{Decision.REJECT}} or empty: {reason} would end almost every study at once"
        raise ValueError(checks.complaint("stop_on", set(stop_on or ()), allowed))


@dataclass(frozen=True, eq=False)
class FunctionRule(Rule):
    """A user's rule, which gives decisions, or else true to reject."""

    function: UserFunction
    null: Number | None = None
    if_false: Decision = Decision.ACCEPT
    stop_on: frozenset[Decision] | None = None

    @property
    def one_at_a_time(self) -> bool:
        return not self.function.vectorized

    def decisions(self, outcome: Any, n: Any, /) -> Ints:
        answers = self.function.decisions(outcome, n)
        if answers.dtype != bool:
            return answers
        if answers.size:
            refuse_early_acceptance(self.stop_on, "a rule that gives False")
        return np.where(answers, int(Decision.REJECT), int(self.if_false))

    def interim(self, stop_on: frozenset[Decision] | None) -> Rule:
        return replace(self, if_false=Decision.UNDECIDED, stop_on=stop_on)
