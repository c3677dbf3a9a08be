"""What `distribution` can give the law of."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from exactroc.core import checks
from exactroc.core.law import Quantity
from exactroc.core.protocols import Test
from exactroc.core.user_function import UserFunction, take
from exactroc.families.base import Tunable
from exactroc.families.bayes_factor import BayesFactorTest
from exactroc.families.custom import StatisticTest
from exactroc.families.posterior import PosteriorTest
from exactroc.families.pvalue import PValueTest
from exactroc.numerics.arrays import Floats

# The float error of the log of a p-value or Bayes factor, relative to 1 + its size.
_ROUNDING = 1e-12


class Evidence(NamedTuple):
    name: str
    bounded: bool
    thresholds: tuple[str, ...]  # the test's arguments that hold them


_EVIDENCE: dict[type, Evidence] = {
    PValueTest: Evidence("p-value", True, ("alpha", "accept_above")),
    BayesFactorTest: Evidence("BF10", False, ("threshold", "accept_threshold")),
    PosteriorTest: Evidence("posterior probability", True, ("threshold", "accept_below")),
    StatisticTest: Evidence("statistic", False, ("threshold", "accept_below")),
}


def _tests_by_look(test: Test, ns: tuple[int, ...]) -> list[Any]:
    """Each different test that is applied."""
    return list({id(each): each for each in map(test.at_look, ns)}.values())


def evidence_of(test: Test, ns: tuple[int, ...]) -> Evidence:
    for family, evidence in _EVIDENCE.items():
        if all(isinstance(each, family) for each in _tests_by_look(test, ns)):
            return evidence
    allowed = (
        f'"estimate", "n" or a function for {test}, which has no p-value, Bayes factor, posterior'
        " probability or statistic at every look"
    )
    raise ValueError(checks.complaint("of", "evidence", allowed))


def thresholds_of(test: Test, ns: tuple[int, ...]) -> list[float]:
    """Those of the last look."""
    values = (getattr(test.at_look(ns[-1]), name) for name in evidence_of(test, ns).thresholds)
    return sorted({float(v) for value in values if value is not None for v in np.ravel(value)})


def _keys(test: Tunable, outcome: Any, n: Any) -> Floats:
    strength = test.statistic.value(outcome, n)
    return (
        strength if isinstance(test, StatisticTest) else np.asarray(test.log_thresholds(strength))
    )


def _keys_by_look(test: Any, outcome: Any, n: Any) -> Floats:
    if not np.ndim(n):
        return _keys(test.at_look(int(n)), outcome, n)
    keys = np.empty(len(n))
    for size in np.unique(n).tolist():
        keys[n == size] = _keys(test.at_look(size), take(outcome, n == size), size)
    return keys


def evidence_quantity(test: Test, ns: tuple[int, ...]) -> Quantity:
    evidence, tests = evidence_of(test, ns), _tests_by_look(test, ns)
    keys = partial(_keys, tests[0]) if len(tests) == 1 else partial(_keys_by_look, test)
    if isinstance(tests[0], StatisticTest):
        return Quantity(keys, False, one_at_a_time=test.decision_rule.one_at_a_time)
    cost = test.model.relative_cost(test.decision_rule)
    return Quantity(keys, evidence.bounded, True, _ROUNDING, relative_cost=cost)


def _final_n(outcome: Any, n: Any) -> Any:
    return n


FINAL_N = Quantity(_final_n, bounded=True)


def estimate_quantity(test: Test) -> Quantity:
    if getattr(test.model, "scale", None) == "ratio":
        allowed = (
            "a function of ((y1, y2), n) for a test of a ratio, since the observed ratio has no"
            " value at y2 = 0; for the difference, too, write it out"
        )
        raise ValueError(checks.complaint("of", "estimate", allowed))
    return Quantity(test.model.estimate_of, bounded=test.model.discrete)


def function_quantity(function: Callable[..., Any], vectorized: bool) -> Quantity:
    keys = partial(UserFunction("of", function, vectorized).numbers, booleans=True)
    return Quantity(keys, bounded=False, one_at_a_time=not vectorized)
