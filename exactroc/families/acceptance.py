"""A test's accept bound as a threshold to vary."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

from exactroc.core import checks
from exactroc.core.decision import Decision
from exactroc.core.protocols import Model
from exactroc.core.rule import Rule
from exactroc.core.statistic import TestStatistic
from exactroc.families.base import Tunable
from exactroc.numerics.arrays import Values
from exactroc.numerics.decimals import Number


@dataclass(frozen=True, repr=False)
class AcceptBound(Tunable):
    """The same test, whose `cut` stands for its accept bound: a higher cut accepts less."""

    test: Tunable
    threshold_name = "accept bound"

    @classmethod
    def of(cls, test: Tunable) -> AcceptBound:
        if Decision.ACCEPT not in test.may_stop_on:
            allowed = f"one with an accept bound to vary: give it any {test.accept_name}"
            raise ValueError(checks.complaint("test", test, allowed))
        return cls(test.with_acceptance_held())

    @property
    def _sign(self) -> int:
        return 1 if self.test.accepts_on_strong_evidence else -1

    @property
    def cut(self) -> float:
        bound = getattr(self.test, self.test.accept_name)
        return self._sign * (self.test.retuned(bound) if bound else self.test).cut

    @property
    def cut_limits(self) -> tuple[float, float]:  # type: ignore[override]
        least, most = self.test.cut_limits
        # Rejection wins an overlap, so a bound past the threshold would accept nothing more.
        return (least, most) if self._sign > 0 else (-self.test.cut, -least)

    def threshold_at(self, strength: float) -> Fraction:
        return self.test.threshold_at(self._sign * strength)

    def log_thresholds(self, strength: Values) -> Values:
        return self.test.log_thresholds(self._sign * strength)

    def retuned(self, threshold: Number) -> Self:
        return self.replace(test=self.test.replace(**{self.test.accept_name: threshold}))

    def _build_rule(self) -> Rule:
        return self.test.decision_rule

    @property
    def statistic(self) -> TestStatistic:
        return self.test.statistic

    @property
    def model(self) -> Model[Any]:
        return self.test.model

    @property
    def null_range(self) -> tuple[Number, Number] | None:
        return self.test.null_range

    @property
    def alternative(self) -> str | None:
        return getattr(self.test, "alternative", None)
