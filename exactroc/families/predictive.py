"""A design that stops early on the predictive probability of success."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from exactroc.core import checks, limits
from exactroc.core.decision import Decision
from exactroc.core.marginal import Marginal, checked_proportion_prior
from exactroc.core.priors import Prior
from exactroc.core.protocols import Model, Test
from exactroc.core.rule import Rule, RuleByN
from exactroc.engine.prediction import Arm, PredictiveProbability
from exactroc.engine.thresholds import ThresholdRule, in_both_tails
from exactroc.families.base import RuleTest
from exactroc.numerics.arrays import Bools, Values, unwrap
from exactroc.numerics.decimals import Number, as_decimal_fraction


@dataclass(frozen=True, eq=False)
class _PredictiveRule(RuleByN):
    early: Rule
    final: Rule
    final_n: int
    null: Number | None

    @property
    def parts(self) -> tuple[Rule, ...]:
        return self.early, self.final

    def at(self, n: int) -> Rule:
        _check_not_past(n, self.final_n)
        return self.final.at(n) if n == self.final_n else self.early


def _check_not_past(n: Any, final_n: int) -> None:
    if np.any(n > final_n):
        allowed = f"at most the design's final n, {final_n}"
        raise ValueError(checks.complaint("n", int(np.max(n)), allowed))


@dataclass(frozen=True, repr=False)
class Predictive(RuleTest):
    """Before n, stop on the predictive probability that `final` rejects at n. At n, apply `final`.

    Use it with `Looks` that end at n. Both inequalities are strict, and a tie is decided exactly.

    Parameters
    ----------
    final : Test
        On one count or on two arms.
    n : int
        The final sample size; arm 1's, for two arms.
    prior : prior on a proportion, or for two arms a pair of them
        Updated by the data so far, it predicts the rest. One prior serves each arm.
    accept_below : float, optional
        Stop for futility when the predictive probability is below this.
    reject_above : float, optional
        Stop for efficacy when it is above this.

    Examples
    --------
    Lee and Liu's (2008) phase II design, with a look after every patient from the tenth:

    >>> import exactroc as er
    >>> prior = er.Beta(0.2, 0.8)
    >>> final = er.Posterior(0.9, prior=prior, null=0.2)
    >>> design = Predictive(final, 36, prior=prior, accept_below=0.001)
    >>> result = er.rates(design, er.Looks(range(10, 37)), theta=[0.2, 0.4])
    >>> result.reject.round(3), result.expected_n.round(2)
    (array([0.088, 0.906]), array([27.67, 35.65]))
    """

    final: Test
    n: int
    _: KW_ONLY
    prior: Prior | tuple[Prior, Prior]
    accept_below: Number | None = None
    reject_above: Number | None = None

    def __post_init__(self) -> None:
        final = self.final
        if not isinstance(final, Test) or not final.model.discrete or final.own_looks:
            allowed = "a test on one count or on two arms, with no looks of its own"
            raise TypeError(checks.complaint("final", final, allowed))
        most = limits.MAX_PREDICTED_N if final.model.groups == 1 else limits.MAX_PREDICTED_ARM
        checks.store(self, n=checks.integer("n", self.n, 1, most))
        checks.integer("the size of arm 2", self.model.group_sizes(self.n)[-1], 1, most)
        if final.model.groups == 2 and checks.is_sequence(self.prior):
            pair: Any = self.prior
            if len(pair) != 2:
                raise ValueError(checks.complaint("prior", pair, "one prior, or a pair of priors"))
            checks.store(self, prior=tuple(pair))
        for prior in self._priors:
            parts = Marginal.of(checked_proportion_prior("prior", prior)).parts
            if all(part.high == 0 or part.low == 1 for part in parts):
                raise ValueError(checks.complaint("prior", prior, "one with mass besides 0 and 1"))
        for name, never in (("accept_below", 0), ("reject_above", 1)):
            if (bound := getattr(self, name)) is not None:
                bound = checks.number(name, bound, 0, 1, closed=True)
                checks.store(
                    self, **{name: bound if bound == never else checks.probability(name, bound)}
                )

    @property
    def _priors(self) -> tuple[Any, ...]:
        paired = isinstance(self.prior, tuple) and self.model.groups == 2
        return tuple(self.prior) if paired else (self.prior,) * self.model.groups  # type: ignore[arg-type]

    def _final_region(self) -> Bools:
        regions = self.model.bind(self.final.decision_rule, np.array(self.n))
        return np.asarray(regions.split(0).decisions() == Decision.REJECT)

    @cached_property
    def _statistic(self) -> PredictiveProbability:
        arms = map(Arm, map(Marginal.of, self._priors), self.model.group_sizes(self.n))
        return PredictiveProbability(tuple(arms), self.model.group_sizes, self._final_region)

    def _build_rule(self) -> Rule:
        above = (
            None if self.reject_above in (None, 1) else as_decimal_fraction(self.reject_above or 0)
        )
        reject, accept = in_both_tails(self._statistic, above, above, strict=True), None
        if self.accept_below:
            below = as_decimal_fraction(self.accept_below)
            accept = in_both_tails(self._statistic, below, below, strict=False)
        early = ThresholdRule(self._statistic, reject, accept, null=self.default_null)
        return _PredictiveRule(early, self.final.decision_rule, self.n, self.default_null)

    def probability(self, y: Any, n: Any) -> Values:
        """The predictive probability that `final` rejects, given the outcome y at the size n."""
        _check_not_past(checks.integers("n", self.with_group_sizes(n)[1]), self.n)
        return unwrap(self.model.on_data(self._statistic.value, y, n))

    def at_look(self, n: int) -> Test:
        return self.final if n == self.n else self

    @property
    def is_defined_for_every_n(self) -> bool:
        return False

    @property
    def model(self) -> Model[Any]:
        return self.final.model

    @property
    def null_range(self) -> tuple[Number, Number] | None:
        return self.final.null_range

    @property
    def default_null(self) -> Number | None:
        return self.final.default_null

    @property
    def alternative(self) -> str | None:
        """The final test's alternative, if it has one."""
        return getattr(self.final, "alternative", None)
