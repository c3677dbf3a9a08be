"""`check_decisions`: a user's decision on each outcome against the exact one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from exactroc.analysis.plans import checked_test, listed_plans
from exactroc.core import checks, limits
from exactroc.core.isolation import isolated
from exactroc.core.looks import Looks
from exactroc.core.progress import tracked
from exactroc.core.protocols import Test
from exactroc.core.user_function import UserFunction
from exactroc.numerics.arrays import Ints
from exactroc.validation.conditions import Conditions
from exactroc.validation.critical_values import judge_rule_on_t
from exactroc.validation.data_models import T_TEST, model_of_test
from exactroc.validation.decision_check import (
    Answers,
    DecisionCheck,
    are_booleans,
    as_codes,
    judge_decisions,
)
from exactroc.validation.procedure import has_students_t, needs_more_than_t
from exactroc.validation.rows import Outcomes, trials_in

_MOST_OUTCOMES = limits.MAX_ENUMERATED_N + 1
_BATCH = 500


def _judge_rule_on_counts(rule: UserFunction, test: Test, sizes: Ints) -> DecisionCheck:
    shapes = trials_in(test, sizes) + 1
    lengths = np.prod(shapes, axis=1)
    y = np.concatenate([np.indices(shape).reshape(len(shape), -1).T for shape in shapes.tolist()])
    ns = sizes.repeat(lengths)
    batches = np.array_split(np.arange(ns.size), -(-ns.size // _BATCH))
    found = [
        rule.decisions(tuple(y[i].T) if y.shape[1] > 1 else y[i, 0], ns[i])
        for i in tracked(batches, "Asking")
    ]
    boolean = are_booleans(each.dtype for each in found)
    decisions = as_codes(np.concatenate(found))
    conditions, rejection_only = Conditions.of_one_test(test, ns), np.full(ns.size, boolean)
    answers = Answers(conditions, Outcomes.exactly(y), decisions, rejection_only)
    return judge_decisions(answers, [], None)


def _count_outcomes(test: Test, sizes: Ints) -> float:
    if not 0 < sizes.sum() <= _MOST_OUTCOMES:
        return float(sizes.sum())
    return float(np.prod(trials_in(test, sizes) + 1.0, axis=1).sum())


@isolated
def check_decisions(rule: Callable[[Any, int], Any], test: Test, n: Any) -> DecisionCheck:
    """Run your rule on every outcome, and compare each decision with the exact one.

    This finds a fault at a single y, which no simulation would notice. A rule on t is asked on a
    grid, in steps of 1% of √(1 + t²), and each change of decision is then located. It agrees if its
    critical values lie within 1e-6·(1 + |t|) of the exact ones.

    Parameters
    ----------
    rule : callable
        `rule(y, n)` gives a `Decision` for every outcome, or else a boolean, which is judged on
        rejection alone. y is a count, the pair (y1, y2) on two arms, or t.
    test : Test
        What the rule is meant to be.
    n : int, list of int, or Looks
        With two groups, these are group 1's sizes, and a tuple is refused.

    Examples
    --------
    scipy's `sf(y)` is P(Y > y), not P(Y ≥ y):

    >>> import exactroc as er
    >>> from scipy.stats import binom
    >>> def rule(y, n):
    ...     return 2 * min(binom.cdf(y, n, 0.5), binom.sf(y, n, 0.5)) <= 0.05
    >>> check = check_decisions(rule, er.PValue(0.05), n=20)
    >>> check.mismatches, check.suspects
    ([14], ['an off-by-one tail: P(Y > y) for P(Y ≥ y)'])
    """
    function = UserFunction("rule", rule, vectorized=False)
    plans = listed_plans(n, checked_test(test))
    sizes = np.unique(np.concatenate([p.ns if isinstance(p, Looks) else p for p in plans]))
    if model_of_test(test) == T_TEST:
        if not 0 < sizes.size <= limits.MAX_SIZES_OF_RULE_ON_T:
            raise ValueError(
                checks.complaint("n", n, f"from 1 to {limits.MAX_SIZES_OF_RULE_ON_T:,} sizes")
            )
        if needs_more_than_t(test) or not has_students_t(test):
            allowed = "one that depends on t alone, with equal variances; else use check_simulation"
            raise ValueError(checks.complaint("test", test, allowed))
        return judge_rule_on_t(function, test, sizes)
    if not 0 < _count_outcomes(test, sizes) <= _MOST_OUTCOMES:
        allowed = f"one or more sizes with at most {_MOST_OUTCOMES:,} outcomes in all"
        raise ValueError(checks.complaint("n", n, allowed))
    return _judge_rule_on_counts(function, test, sizes)
