"""`coverage`: how often an interval holds the truth."""

from functools import partial
from typing import Any

import numpy as np

from exactroc.analysis.distribution import law_of
from exactroc.analysis.plans import Plan, look_sizes, plan_for, total, with_group_sizes
from exactroc.core import checks
from exactroc.core.decision import Decision
from exactroc.core.isolation import isolated
from exactroc.core.law import Quantity
from exactroc.core.looks import Looks
from exactroc.core.probabilities import by_look
from exactroc.core.progress import tracked
from exactroc.core.protocols import Test
from exactroc.core.table import column
from exactroc.families.rope import RopeTest
from exactroc.numerics.arrays import Values, unwrap


def _chance_to_cover(test: RopeTest, theta: Any, outcome: Any, n: Any) -> Values:
    """Whether each outcome's interval holds theta; under a prior, the posterior chance of that."""
    effect = test.model.effect_of(theta)
    if effect is not None and (missing := test.rule_that_misses(effect)):
        return missing.decisions(outcome, n) != Decision.REJECT
    low, high = test.interval_limits(outcome, n)
    if effect is None:
        return test.model.posterior_between(theta, outcome, n, low, high)
    return (low <= effect) & (effect <= high)


def _one_coverage(test: RopeTest, plan: Plan, theta: Any) -> float:
    truth, effect = test.model.truth(theta), test.model.effect_of(theta)
    if (
        not isinstance(plan, Looks)
        and effect is not None
        and (missing := test.rule_that_misses(effect))
    ):
        misses = by_look(test.model.bind(missing, plan).under(truth), Decision.REJECT)
        return 1 - float(total(misses))
    cost = test.model.relative_cost(test.decision_rule)
    covers = Quantity(
        partial(_chance_to_cover, test, theta), True, one_at_a_time=False, relative_cost=cost
    )
    return min(law_of(test, plan, truth, covers).moment(1, 0.0), 1.0)


@isolated
def coverage(test: Test, n: Any, theta: Any) -> Values:
    """The probability that a ROPE test's closed interval, where the study ends, holds the truth.

    Parameters
    ----------
    test : CIRope or HDIRope
        At a fixed n only its interval matters. Under `Looks` its ROPE decides when the study stops.
        If a highest-density set for d has gaps, a d that lies in one is missed.
    n : int, array of int, or Looks
    theta : float, pair, array, or prior

    Examples
    --------
    Wald's 95% interval falls well short near 0:

    >>> import exactroc as er
    >>> round(er.coverage(er.CIRope((0.4, 0.6), method="wald"), n=30, theta=0.1), 4)
    0.8085
    """
    test, n = with_group_sizes(test, n)
    if not isinstance(test, RopeTest):
        raise TypeError(checks.complaint("test", test, "a CIRope or HDIRope"))
    plan, truth = plan_for(test, n), test.model.truth(theta)
    shape = checks.broadcast(n=look_sizes(plan).shape[:-1], theta=truth.shape)
    if not isinstance(plan, Looks) and (found := test.coverage_at_fixed_n(plan, truth)) is not None:
        return unwrap(found)
    thetas = np.broadcast_to(column(truth.items()).reshape(truth.shape), shape).ravel().tolist()
    if isinstance(plan, Looks):
        plans: list[Plan] = [plan] * len(thetas)
    else:
        plans = [np.array(size) for size in np.broadcast_to(plan, shape).flat]
    cases = tracked(list(zip(plans, thetas, strict=True)), "Finding the coverage")
    return unwrap(np.reshape([_one_coverage(test, *case) for case in cases], shape))
