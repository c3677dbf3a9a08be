"""What every verb does first: check the test and `n`, and bind them."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactroc.core import checks
from exactroc.core.decision import REGIONS_OF, Decision
from exactroc.core.families import Tunable
from exactroc.core.looks import Looks
from exactroc.core.protocols import (
    Model,
    RegionProbabilities,
    Regions,
    SampleSizeLimits,
    Test,
    TrueParameter,
)
from exactroc.numerics.arrays import Ints

# Fixed sample sizes in any shape, or one schedule whose `stop_on` is set.
Plan: TypeAlias = Ints | Looks

# A rate this close to a target may be on the wrong side of it by rounding.
NEAR_TIE = 1e-11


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
    stop_on = test.may_stop_on if n.stop_on is None else n.stop_on
    if not stop_on <= test.may_stop_on:
        allowed = "{Decision.REJECT} or empty: a large p-value would end almost every study at once"
        raise ValueError(checks.complaint("stop_on", set(stop_on), allowed))
    if len(n) == 1:
        return np.array(n.ns[0])
    return n if n.stop_on is not None else Looks(np.array(n.ns), stop_on=stop_on)


def listed_plans(n: Any) -> list[Any]:
    """An `n` that may list several schedules, as a list of schedules and of flat arrays."""
    listed = isinstance(n, list | tuple) and any(isinstance(item, Looks) for item in n)
    items = n if listed else [n]
    return [i if isinstance(i, Looks) else checks.integers("n", i).ravel() for i in items]


def bind(test: Test, plan: Plan) -> Regions[Any]:
    if isinstance(plan, Looks):
        return test.model.bind_looks(test, plan)
    return test.model.bind(test, plan)


def look_sizes(plan: Plan) -> Ints:
    """The n of each look, along the last axis."""
    return np.array(plan.ns) if isinstance(plan, Looks) else plan[..., None]


def single_truth(model: Model[Any, Any], theta: Any) -> TrueParameter:
    truth: TrueParameter = model.truth(theta)
    if truth.shape:
        raise TypeError(checks.complaint("theta", theta, "one value, or a prior"))
    return truth


def by_look(mass: RegionProbabilities, decision: Decision) -> NDArray[Any]:
    """P(the study ends at each look with this decision)."""
    first, *others = map(mass.of, REGIONS_OF[decision])
    return sum(others, first)


def total(rates_by_look: NDArray[Any]) -> NDArray[Any]:
    """The sum over looks, which rounding must not take past 1."""
    summed = np.asarray(rates_by_look.sum(axis=-1), dtype=rates_by_look.dtype)
    if summed.dtype == object:
        return np.asarray(summed + Fraction(0), dtype=object)
    return np.asarray(np.minimum(summed, 1.0))


def describe_n(n: Any) -> str:
    if isinstance(n, Looks):
        return repr(n)
    return f"n = {int(n)}" if np.ndim(n) == 0 else f"{np.size(n):,} values of n"


def sample_size_limits(test: Test) -> SampleSizeLimits:
    return test.model.reach(test)


def null_share(test: Test, truth: TrueParameter) -> float:
    """The probability that a single truth lies in H0."""
    return test.model.null_share(test, truth)


def affordable_passes(test: Test, looks: Looks) -> int:
    """How many passes over a schedule one search may make."""
    return test.model.curve_budget(test, looks)


def default_null_truth(
    test: Test, null: Any, truth: TrueParameter, n: Ints
) -> TrueParameter | None:
    """The truth behind false positives: the user's `null`, or else the test's, if it has one."""
    return test.model.null_truth(test, null, truth, n)


def rates_by_row(
    tests: Sequence[Test], which: Ints, n: Ints, truth: TrueParameter, decision: Decision
) -> NDArray[Any]:
    """P(decision) in each row of a table: under tests[which[i]], at n[i] and the i-th truth."""
    regions = tests[0].model.bind_rows(tests, which, n)
    return total(by_look(regions.under(truth), decision))
