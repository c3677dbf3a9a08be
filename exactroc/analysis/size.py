"""`size`: the largest false positive rate over a test's null."""

from typing import Any

from numpy.typing import NDArray

from exactroc.analysis.plans import Plan, bind, null_of, plan_for, with_group_sizes
from exactroc.core import checks
from exactroc.core.decision import Decision, Region, checked_decision
from exactroc.core.isolation import isolated
from exactroc.core.looks import Looks
from exactroc.core.protocols import Regions, Test
from exactroc.numerics.arrays import Values, unwrap


def checked_error(decision: Any) -> Decision:
    """A decision that can be wrong."""
    return checked_decision("decision", decision, (Decision.REJECT, Decision.ACCEPT))


def with_binding(plan: Plan, binding: Any) -> Plan:
    """The plan, with no early stop to accept unless that is binding."""
    if checks.flag("binding", binding) or not isinstance(plan, Looks):
        return plan
    return Looks(plan, stop_on={Decision.REJECT} if plan.stops_in(Region.REJECT_UPPER) else set())


def size_of(
    test: Test, regions: Regions[Any], decision: Decision = Decision.REJECT, *, exact: bool = False
) -> NDArray[Any]:
    """The largest rate at which these regions take the decision in error."""
    return test.model.size(regions, null_of(test, decision), decision, exact=exact)


@isolated
def size(
    test: Test, n: Any, *, decision: Decision | str = Decision.REJECT, binding: bool = True
) -> Values:
    """The largest rejection rate over the test's null: its point, its interval or its ROPE.

    On two arms it is taken over every pair (θ1, θ2) in the null. Raises a ValueError where the
    maximum cannot be certified.

    Parameters
    ----------
    test : Test
    n : int, array of int, or Looks
    decision : {"reject", "accept"} or Decision
        With "accept", the largest chance of accepting outside the null, up to its very edge: an
        equivalence test's type I error. For a one-sided test, outside is the alternative's side.
    binding : bool
        With False, the rate if every early acceptance were overruled and the study went on, as a
        non-binding futility bound allows.

    Examples
    --------
    A test at alpha = 0.05 spends less than that, since counts are discrete:

    >>> import exactroc as er
    >>> round(er.size(er.PValue(0.05), n=40), 4)
    0.0385

    A 90% Wald interval claims θ ≤ 0.1 in error far more often than 5% of the time:

    >>> wald = er.CIRope((0, 0.1), level=0.9, method="wald")
    >>> round(er.size(wald, n=50, decision="accept"), 3)
    0.112
    """
    test, n = with_group_sizes(test, n)
    error, plan = checked_error(decision), with_binding(plan_for(test, n), binding)
    return unwrap(size_of(test, bind(test, plan), error))
