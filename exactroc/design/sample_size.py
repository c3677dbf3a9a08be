"""`sample_size`: for a test as it stands, or for error-spending boundaries made at each n."""

from typing import Any, cast

from exactroc.analysis.sample_size import SampleSize, find_sample_size
from exactroc.core import checks
from exactroc.core.decision import Decision, checked_decision
from exactroc.core.isolation import isolated
from exactroc.core.looks import Looks
from exactroc.core.protocols import Test
from exactroc.design.shapes import checked_shape
from exactroc.design.spending import alpha_spending
from exactroc.families.pvalue import PValueTest


@isolated
def sample_size(
    test: Test,
    theta: Any,
    *,
    power: float = 0.8,
    decision: Decision | str = Decision.REJECT,
    max_n: int = 10**6,
    looks: Any = None,
    spending: Any = None,
    futility: Any = None,
    binding: bool = False,
) -> SampleSize:
    """The sample size from which P(decision) stays at or above `power`.

    The power of a test on counts is a saw-tooth in n, so the first n that reaches the target is
    not enough: this checks on to twice the answer, and further while the dips still deepen.

    Parameters
    ----------
    test : Test
    theta : float or prior
    power : float
    decision : {"reject", "accept"} or Decision
    max_n : int
        The largest answer wanted.
    looks : Looks, int or callable, optional
        For a sequential study, whose last look is sought. A `Looks` is cut off at one of its looks;
        an int asks for that many evenly spaced looks; a callable gives the schedule that ends at n.
    spending, futility : shapes, optional
        As `shape` and `futility` of `alpha_spending`, which then derives the boundaries of a
        p-value anew at each n. `.design` holds those of the answer.
    binding : bool
        Whether the efficacy bounds may count on every futility stop being obeyed.

    Raises
    ------
    ValueError
        If the target cannot be reached, with the reason and the rate that can be.

    Examples
    --------
    >>> import exactroc as er
    >>> plan = er.sample_size(er.PValue(0.05, alternative="greater"), theta=0.7)
    >>> plan.first, plan.n  # 37 flips have 80% power, but 41 do not
    (37, 42)

    Five looks with O'Brien–Fleming boundaries cost a t-test two more in each group:

    >>> test = er.ttest.PValue(0.05, groups=2)
    >>> er.sample_size(test, 0.5).n, er.sample_size(test, 0.5, looks=5, spending="obrien-fleming").n
    (64, 66)
    """
    if checks.flag("binding", binding) and futility is None:
        raise ValueError(checks.complaint("binding", binding, "False without futility bounds"))
    if spending is None:
        if futility is not None:
            allowed = "a shape for alpha too, such as 'obrien-fleming', to have futility bounds"
            raise ValueError(checks.complaint("spending", spending, allowed))
        return find_sample_size(test, theta, power, decision, max_n, looks)
    if looks is None:
        raise ValueError(checks.complaint("looks", looks, "given with spending, as in looks=5"))
    checked_decision("with spending, decision", decision, [Decision.REJECT])
    checked_shape("spending", spending)

    def design(schedule: Looks) -> Test:
        goal = {"futility": futility, "theta": theta, "power": power, "binding": binding}
        return alpha_spending(cast(PValueTest, test), schedule, shape=spending, **goal)

    return find_sample_size(test, theta, power, decision, max_n, looks, design)
