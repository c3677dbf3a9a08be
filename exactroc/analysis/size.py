"""`size`: the largest false positive rate over a test's null."""

from typing import Any

from numpy.typing import NDArray

from exactroc.analysis.plans import bind, plan_for, with_group_sizes
from exactroc.core import checks
from exactroc.core.isolation import isolated
from exactroc.core.protocols import Regions, Test
from exactroc.numerics.arrays import Values, unwrap


def size_of(test: Test, regions: Regions[Any], *, exact: bool = False) -> NDArray[Any]:
    """The largest rejection rate of these regions over the test's null."""
    if test.null_range is None:
        raise ValueError(checks.complaint("test", test, "one with a null, to have a size"))
    return test.model.size(regions, test.null_range, exact=exact)


@isolated
def size(test: Test, n: Any) -> Values:
    """The largest rejection rate over the test's null: its point, its interval or its ROPE.

    Raises a ValueError where that maximum cannot be certified.

    Parameters
    ----------
    test : Test
    n : int, array of int, or Looks

    Examples
    --------
    A test at alpha = 0.05 spends less than that, since counts are discrete:

    >>> import exactroc as er
    >>> round(er.size(er.PValue(0.05), n=40), 4)
    0.0385
    """
    test, n = with_group_sizes(test, n)
    return unwrap(size_of(test, bind(test, plan_for(test, n))))
