"""What a protocol states beside the sample size: the critical values, and the type I error.

They are only printed, so a figure that a test does not have, or that would be slow, is left out or
gives way to a cheaper one under another name.
"""

from contextlib import suppress
from typing import Any

import numpy as np

from exactroc.analysis.effect_axis import EffectAxis, is_on_two_arms
from exactroc.analysis.partition import partition
from exactroc.analysis.plans import default_null_truth, sample_size_limits
from exactroc.analysis.rates import rates
from exactroc.analysis.size import size
from exactroc.core.decision import Decision
from exactroc.core.looks import Looks
from exactroc.core.priors import Prior
from exactroc.core.protocols import Test
from exactroc.core.table import show

Facts = dict[str, object]


def _counts_in_arm_1(test: Test, n: int, theta: tuple[Any, Any], decision: Decision) -> str:
    """The y1 that lead to the decision, when arm 2 has its expected count."""
    second_size = test.model.second_group_size(n)
    assert second_size
    y2 = round(float(theta[1]) * second_size)

    def decides(y1: Any) -> Any:
        return test.decide(np.column_stack([y1, np.full(len(y1), y2)]), n) == decision

    offsets = np.outer([-1, 0, 1], 1 << np.arange(n.bit_length() + 1)).ravel()
    y1 = np.unique(np.clip(np.add.outer([round(float(p) * n) for p in theta], offsets), 0, n))
    inside = decides(y1)
    while (gaps := np.flatnonzero((inside[1:] != inside[:-1]) & (np.diff(y1) > 1))).size:
        middles = (y1[gaps] + y1[gaps + 1]) // 2
        y1, inside = np.insert(y1, gaps + 1, middles), np.insert(inside, gaps + 1, decides(middles))
    starts, stops = np.flatnonzero(np.diff(np.r_[False, inside, False])).reshape(-1, 2).T
    runs = ", ".join(f"{low}..{high}" for low, high in zip(y1[starts], y1[stops - 1], strict=True))
    return f"y1 in {runs or 'none'}, if y2 = {y2}"


def critical_region(test: Test, n: int, theta: Any, decision: Decision) -> Facts:
    """The outcomes that lead to the decision, at a fixed n."""
    name = "critical region" if decision == Decision.REJECT else "acceptance region"
    with suppress(ValueError, TypeError):
        if not is_on_two_arms(test):
            region = getattr(partition(test, n), decision.name.lower())
            statistic = "z" if getattr(test.model, "known_variance", False) else "t"
            return {name: f"{'y' if test.model.discrete else statistic} in {region}"}
        if not any(isinstance(each, Prior) for each in theta):
            return {name: _counts_in_arm_1(test, n, theta, decision)}
    return {}


def _size_is_quick(test: Test, plan: int | Looks) -> bool:
    """Whether it takes a fraction of a second."""
    if isinstance(plan, Looks):
        return len(plan) <= 20 and plan.ns[-1] <= (300 if is_on_two_arms(test) else 5000)
    if not is_on_two_arms(test):
        return True
    return plan <= sample_size_limits(test).every * (20 if test.null_range == (0, 0) else 3)


def _null_points(test: Test, n: int, theta: Any) -> list[Any]:
    """Where to count errors when the largest rate is not sought: the null, or its edges."""
    if is_on_two_arms(test) and test.null_range != (0, 0):
        if isinstance(theta[1], Prior):
            return []
        axis = EffectAxis.of(test, theta[1])
    elif test.null_range and test.null_range[0] != test.null_range[1]:
        axis = EffectAxis.of(test)
    else:
        truth = default_null_truth(test, None, test.model.truth(theta), np.array(n))
        points = truth.items() if truth else []
        return [point if isinstance(point, tuple) else float(point) for point in points]
    return [axis.theta(edge) for edge in sorted({*(axis.null_edges or ())} - {*axis.ends})]


def type_one_error(test: Test, plan: int | Looks, theta: Any, decision: Decision) -> Facts:
    """The chance of a false rejection or, for an equivalence test, of a false acceptance."""
    is_interval = test.null_range is not None and test.null_range[0] != test.null_range[1]
    error = decision if is_interval else Decision.REJECT
    verb = error.name.lower()
    with suppress(ValueError, TypeError):
        if error == Decision.ACCEPT and _size_is_quick(test, plan):
            largest = show(size(test, plan, decision=error))
            return {"type I error": f"{largest} (the largest chance of accepting outside the null)"}
        if error == Decision.REJECT and isinstance(plan, int) and _size_is_quick(test, plan):
            return {"false positive rate": size(test, plan)}
    with suppress(ValueError, TypeError):
        points = _null_points(test, plan.ns[-1] if isinstance(plan, Looks) else plan, theta)
        return {f"P({verb}) at {show(at)}": getattr(rates(test, plan, at), verb) for at in points}
    return {}
