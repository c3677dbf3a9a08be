"""`rates(observed=)`: the rest of a study, given its data so far."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.analysis.plans import Plan, bind, look_sizes
from exactroc.core import checks
from exactroc.core.decision import Decision, Region
from exactroc.core.looks import Looks
from exactroc.core.probabilities import RegionProbabilities, TrueParameter
from exactroc.core.protocols import Observed, Test
from exactroc.engine.looks import rules_by_look
from exactroc.engine.observed import PastLook, can_be_reached
from exactroc.numerics.arrays import Floats


@dataclass(frozen=True)
class _AfterPastLooks(RegionProbabilities):
    """The probabilities at the looks to come, after a 0 for each look that has passed."""

    to_come: RegionProbabilities
    passed: int
    error: float = 0.0

    def of(self, region: Region) -> NDArray[Any]:
        later = self.to_come.of(region)
        return np.concatenate([later[..., :1] * 0] * self.passed + [later], axis=-1)

    def log_reject(self) -> Floats:
        return self.to_come.log_reject()


def checked_observed(test: Test, observed: Any) -> Observed:
    model = test.model
    if not isinstance(observed, tuple | list) or len(observed) != 2:
        raise TypeError(checks.complaint("observed", observed, "a pair (outcome, n so far)"))
    outcome, n = observed
    if model.discrete and model.groups == 2 and not checks.is_sequence(outcome):
        raise TypeError(checks.complaint("observed", observed, "((y1, y2), n so far) on two arms"))
    if isinstance(n, tuple) and model.groups == 2:
        if len(n) != 2:
            raise ValueError(checks.complaint("observed n", n, "one size, or (n1, n2)"))
        sizes = tuple(checks.integer("observed n", size) for size in n)
    else:
        sizes = model.group_sizes(checks.integer("observed n", n))
    if not model.discrete:
        return Observed(float(checks.number("the observed z", outcome, -1e6, 1e6)), sizes)
    counts = checks.integers("the observed outcome", outcome, 0)
    if counts.shape != ((2,) if model.groups == 2 else ()) or np.any(counts > sizes):
        allowed = f"a pair of counts within {sizes}" if model.groups == 2 else f"from 0 to {n}"
        raise ValueError(checks.complaint("the observed outcome", outcome, allowed))
    return Observed(tuple(counts.tolist()) if counts.ndim else int(counts), sizes)


def _check_not_stopped(test: Test, looks: Looks, passed: int, data: Observed) -> None:
    model, ns = test.model, looks.ns[:passed]
    rules = rules_by_look(test.decision_rule, looks)
    stop_on = [int(decision) for decision in Decision if looks.stops_on(decision)]
    if model.group_sizes(ns[-1]) == data.sizes:
        decision = Decision(model.decisions(rules[passed - 1], data.outcome, ns[-1]).item())
        if decision in stop_on:
            raise ValueError(
                f"observed must be data at which the study goes on, but at {data.outcome} with"
                f" n = {ns[-1]} it has already stopped, to {decision.name.lower()} H0"
            )
    if model.discrete:
        past = [PastLook(r, model.group_sizes(n), stop_on) for r, n in zip(rules, ns, strict=False)]
        running = can_be_reached(past, np.atleast_1d(data.outcome), np.array(data.sizes))
    else:  # any z can follow from any other
        regions = bind(test, looks)
        running = all(regions.split(look).outcomes(Region.UNDECIDED) for look in range(passed))
    if not running:
        raise ValueError(
            "observed must be data at which the study goes on, but on every way to"
            f" {data.outcome} at n = {data.sizes[0]} it has already stopped at an earlier look"
        )


def probabilities_given(
    test: Test, plan: Plan, truth: TrueParameter, data: Observed, *, exact: bool
) -> RegionProbabilities:
    ns = np.unique(look_sizes(plan))
    sizes = np.array([test.model.group_sizes(n) for n in ns.tolist()]).reshape(
        len(ns), len(data.sizes)
    )
    passed = np.asarray((sizes <= data.sizes).all(axis=1))
    if passed[-1] if isinstance(plan, Looks) else passed.any():
        allowed = "below the n at which the study ends"
        raise ValueError(checks.complaint("observed n", data.sizes[0], allowed))
    if (sizes[~passed] < data.sizes).any():
        allowed = "such that neither group is larger than at the next look"
        raise ValueError(checks.complaint("observed n", data.sizes, allowed))
    if count := int(passed.sum()):
        assert isinstance(plan, Looks)
        _check_not_stopped(test, plan, count, data)
        rest = plan.ns[count:]
        plan = Looks(rest, stop_on=plan.stop_on) if len(rest) > 1 else np.array(rest[0])
    to_come = test.model.probabilities_given(bind(test, plan), truth, data, exact=exact)
    return _AfterPastLooks(to_come, count, to_come.error)
