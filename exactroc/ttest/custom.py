"""Any rule or statistic on t that a user can write down."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from exactroc.core import checks
from exactroc.families.custom import CustomRuleTest, StatisticTest
from exactroc.numerics.decimals import Number
from exactroc.ttest.base import TTest, checked_point_null


@dataclass(frozen=True, repr=False)
class CustomTest(TTest, CustomRuleTest):
    """A test from your own rule on t. Its regions may be any number of intervals.

    The rule is asked on a grid of t, and each change of its answer is then located to 14 digits. An
    interval narrower than the grid's step may be missed. That step is 0.01·√(1 + t²/16) up to
    |t| = 1,000, and 5% of |t| beyond.

    Parameters
    ----------
    rule : callable
        `rule(t, n)` gives a `Decision`, or else True to reject. False accepts at the last look, and
        before that lets the study go on. `n` is group 1's size.
    null : float
        The d at which `size` is taken. Rejections up to its t form the lower tail.
    vectorized : bool
        Whether the rule takes two arrays of equal length, and not a float and an int.
    groups, ratio, known_variance
        As for `PValue`.

    Examples
    --------
    How often does "|t| > 2" raise a false alarm with 10 observations?

    >>> import exactroc as er
    >>> round(er.size(CustomTest(lambda t, n: abs(t) > 2), n=10), 4)
    0.0766
    """

    rule: Callable[..., Any]
    _: KW_ONLY
    null: Number = 0
    vectorized: bool = False
    groups: int = 1
    ratio: Number = 1
    known_variance: bool = False

    def __post_init__(self) -> None:
        checks.store(self, null=checked_point_null(self.null))
        self._check_design()
        self._check_function()


@dataclass(frozen=True, repr=False)
class Statistic(TTest, StatisticTest):
    """Reject H0 when your own statistic > threshold. It need not be monotone in t.

    Its regions are found as those of `CustomTest` are.

    Parameters
    ----------
    function : callable
        `function(t, n)` gives a number, which is taken as the float that it is.
    threshold : float
    accept_below : float, optional
        Accept when the statistic is below this; the rest is undecided. Without it, the last look
        accepts whatever it does not reject.
    null, vectorized, groups, ratio, known_variance
        As for `CustomTest`.

    Examples
    --------
    Which observed d, at five looks, is a false alarm 5% of the time?

    >>> import exactroc as er
    >>> observed_d = Statistic(lambda t, n: abs(t) / n**0.5, 0.5, vectorized=True)
    >>> round(er.calibrate(observed_d, er.Looks(range(20, 101, 20)), fpr=0.05).threshold, 3)
    0.473
    """

    function: Callable[..., Any]
    threshold: Number
    _: KW_ONLY
    accept_below: Number | None = None
    null: Number = 0
    vectorized: bool = False
    groups: int = 1
    ratio: Number = 1
    known_variance: bool = False

    def __post_init__(self) -> None:
        checks.store(self, null=checked_point_null(self.null))
        self._check_design()
        self._check_function()
