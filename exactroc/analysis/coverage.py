"""`coverage`: how often an interval holds the truth."""

from typing import Any

from exactroc.analysis.plans import checked_test
from exactroc.core import checks
from exactroc.core.isolation import isolated
from exactroc.core.protocols import Test
from exactroc.families.rope import RopeTest
from exactroc.numerics.arrays import Values, unwrap


@isolated
def coverage(test: Test, n: Any, theta: Any) -> Values:
    """The probability that a ROPE test's closed interval holds the true proportion.

    Parameters
    ----------
    test : CIRope or HDIRope
        Only its interval matters, not its ROPE.
    n : int or array of int
    theta : float, array, or prior

    Examples
    --------
    Wald's 95% interval falls well short near 0:

    >>> import exactroc as er
    >>> round(er.coverage(er.CIRope((0.4, 0.6), method="wald"), n=30, theta=0.1), 4)
    0.8085
    """
    if not isinstance(checked_test(test), RopeTest):
        raise TypeError(checks.complaint("test", test, "a CIRope or HDIRope"))
    assert isinstance(test, RopeTest)
    ns, truth = checks.integers("n", n), test.model.truth(theta)
    checks.broadcast(n=ns.shape, theta=truth.shape)
    return unwrap(test.coverage_at_fixed_n(ns, truth))
