"""What every verb does first: check the test and `n`, and bind them."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from exactroc.core import checks
from exactroc.core.decision import Decision
from exactroc.core.looks import Looks
from exactroc.core.probabilities import TrueParameter, by_look
from exactroc.core.protocols import Model, Regions, SampleSizeLimits, Test
from exactroc.families.base import Tunable
from exactroc.numerics.arrays import Ints, unwrap
from exactroc.numerics.decimals import Number

# Fixed sample sizes in any shape, or one schedule.
Plan: TypeAlias = Ints | Looks

# A rate this close to a target may be on the wrong side of it by rounding.
NEAR_TIE = 1e-11

TestT = TypeVar("TestT", bound=Test)


def checked_test(test: Any, name: str = "test") -> Test:
    if not isinstance(test, Test):
        allowed = "a test, such as PValue(0.05) or BayesFactor(3)"
        raise TypeError(checks.complaint(name, test, allowed))
    return test


def checked_tunable(test: Any, name: str = "test") -> Tunable:
    if not isinstance(checked_test(test, name), Tunable):
        raise TypeError(checks.complaint(name, test, "a test with a threshold to vary"))
    tunable: Tunable = test
    return tunable


def with_group_sizes(test: TestT, n: Any) -> tuple[TestT, Any]:
    """Check the test. With two groups, a tuple n = (n1, n2) becomes its ratio, and n1."""
    checked_test(test)
    return test.with_group_sizes(n)


def fixed_sizes(test: Test, n: Any) -> Ints:
    sizes = checks.integers("n", n)
    if (looks := test.own_looks) and (sizes != looks.ns[0]).any():
        allowed = f"the design's own .looks, {looks}: a plain n would leave out its earlier stops"
        raise ValueError(checks.complaint("n", n, allowed))
    return sizes


def plan_for(test: Test, n: Any, *, single: bool = False) -> Plan:
    """Check `n`. One look is a fixed design."""
    if not isinstance(n, Looks):
        return np.array(checks.integer("n", n)) if single else fixed_sizes(test, n)
    if (own := test.own_looks) and n.ns != own.ns[: len(n)]:
        raise ValueError(checks.complaint("n", n, f"the design's own .looks, {own}"))
    if own and own.stop_on is not None and n.stop_on is None:
        n = Looks(n, stop_on=own.stop_on)
    if n.stop_on:
        test.decision_rule.interim(n.stop_on)  # refuses to stop on a mere failure to reject
    return np.array(n.ns[0]) if len(n) == 1 else n


def listed_plans(n: Any, test: Test | None = None) -> list[Any]:
    """An `n` that may list several schedules, as a list of schedules and of flat arrays."""
    if isinstance(n, tuple) and test and test.model.groups == 2:
        allowed = "a list here; for unequal groups, give the test ratio=n2/n1"
        raise ValueError(checks.complaint("n", n, allowed))
    listed = isinstance(n, list | tuple) and any(isinstance(item, Looks) for item in n)
    items = n if listed else [n]
    return [i if isinstance(i, Looks) else checks.integers("n", i).ravel() for i in items]


def bind(test: Test, plan: Plan) -> Regions[Any]:
    if isinstance(plan, Looks):
        return test.model.bind_looks(test.decision_rule, plan)
    return test.model.bind(test.decision_rule, plan)


def echoed(n: Any, plan: Plan, test: Test) -> Any:
    """The user's `n`, as a result keeps it."""
    if isinstance(n, tuple) and test.model.groups == 2:
        return tuple(map(int, n))
    return n if isinstance(n, Looks) else unwrap(plan)


def look_sizes(plan: Plan) -> Ints:
    """The n of each look, along the last axis."""
    return np.array(plan.ns) if isinstance(plan, Looks) else plan[..., None]


def single_truth(model: Model[Any], theta: Any) -> TrueParameter:
    truth: TrueParameter = model.truth(theta)
    if truth.shape:
        raise TypeError(checks.complaint("theta", theta, "one value, or a prior"))
    return truth


def total(rates_by_look: NDArray[Any]) -> NDArray[Any]:
    """The sum over looks, which rounding must not take past 1."""
    summed = np.asarray(rates_by_look.sum(axis=-1), dtype=rates_by_look.dtype)
    if summed.dtype == object:
        return np.asarray(summed + Fraction(0), dtype=object)
    return np.asarray(np.minimum(summed, 1.0))


def describe_n(n: Any) -> str:
    if isinstance(n, Looks):
        return repr(n)
    if isinstance(n, tuple):
        return f"n1 = {n[0]}, n2 = {n[1]}"
    return f"n = {int(n)}" if np.ndim(n) == 0 else f"{np.size(n):,} values of n"


def sample_size_limits(test: Test) -> SampleSizeLimits:
    if not test.is_defined_for_every_n:
        raise TypeError(checks.complaint("test", test, "one that is defined for every n"))
    return test.model.sample_size_limits(test.decision_rule)


def null_of(test: Test, decision: Decision) -> tuple[Number, Number]:
    """H0. Accepting is no error on the side that a one-sided test ignores."""
    if test.null_range is None:
        raise ValueError(checks.complaint("test", test, "one with a null, to have a size"))
    (low, high), alternative = test.null_range, getattr(test, "alternative", None)
    if decision == Decision.REJECT:
        return low, high
    return (
        -math.inf if alternative == "greater" else low,
        math.inf if alternative == "less" else high,
    )


def null_share(test: Test, truth: TrueParameter) -> float:
    """The probability that a single truth lies in H0, or on the side that the test ignores."""
    if test.null_range is None:
        return 0.0
    return test.model.share_between(truth.items()[0], *null_of(test, Decision.ACCEPT))


def affordable_passes(test: Test, looks: Looks) -> int:
    """How many passes over a schedule one search may make."""
    return test.model.affordable_passes(test.decision_rule, looks)


def default_null_truth(
    test: Test, null: Any, truth: TrueParameter, n: Ints
) -> TrueParameter | None:
    """The truth behind false positives: the user's `null`, or else the test's, if it has one."""
    found: TrueParameter | None = test.model.null_truth(null, test.default_null, truth, n)
    return found


def rates_by_row(
    tests: Sequence[Test], which: Ints, n: Ints, truth: TrueParameter, decision: Decision
) -> NDArray[Any]:
    """P(decision) in each row of a table: under tests[which[i]], at n[i] and the i-th truth."""
    used, row_test = np.unique(which, return_inverse=True)
    model, rules = tests[used[0]].model, [tests[i].decision_rule for i in used]
    if regions := model.bind_rows(rules, row_test, n):
        return total(by_look(regions.under(truth), decision))
    rates, thetas = np.empty(len(n)), truth.items()
    for index in used.tolist():
        test, rows = tests[index], np.flatnonzero(which == index)
        some = test.model.truth([thetas[row] for row in rows])
        rates[rows] = total(by_look(bind(test, plan_for(test, n[rows])).under(some), decision))
    return rates
