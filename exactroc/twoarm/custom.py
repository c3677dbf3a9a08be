"""Any rule or statistic on two arms that a user can write down."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from exactroc.core import checks
from exactroc.families.custom import CustomRuleTest, StatisticTest
from exactroc.numerics.decimals import Number
from exactroc.twoarm.base import TwoArmTest


@dataclass(frozen=True, repr=False)
class CustomTest(TwoArmTest, CustomRuleTest):
    """A test from your own rule, which is asked about every table that carries probability.

    Parameters
    ----------
    rule : callable
        `rule((y1, y2), n)` gives a `Decision`, or else True to reject. False accepts at the last
        look, and before that lets the study go on. `n` is arm 1's size.
    null : float
        The θ1 − θ2 at which `size` is taken. Rejections up to that observed difference form the
        lower tail.
    vectorized : bool
        Whether y1, y2 and n are arrays of equal length, and not ints. A/B sizes need it.
    ratio : float
        Arm 2 has ceil(ratio·n) trials.

    Examples
    --------
    "Ship it once it leads by 15 conversions", with a look after every 100 visitors an arm:

    >>> import exactroc as er
    >>> test = CustomTest(lambda y, n: y[0] - y[1] >= 15, vectorized=True)
    >>> round(er.rates(test, er.Looks(range(100, 1001, 100)), theta=(0.1, 0.1)).reject, 4)
    0.211
    """

    rule: Callable[..., Any]
    _: KW_ONLY
    null: Number = 0
    vectorized: bool = False
    ratio: Number = 1

    def __post_init__(self) -> None:
        checks.store(self, null=checks.number("null", self.null, -1, 1))
        self._check_ratio()
        self._check_function()


@dataclass(frozen=True, repr=False)
class Statistic(TwoArmTest, StatisticTest):
    """Reject H0 when your own statistic > threshold. It need not be monotone.

    Parameters
    ----------
    function : callable
        `function((y1, y2), n)` gives a number, which is taken as the float that it is.
    threshold : float
    accept_below : float, optional
        Accept when the statistic is below this; the rest is undecided. Without it, the last look
        accepts whatever it does not reject.
    null, vectorized, ratio
        As for `CustomTest`.

    Examples
    --------
    How well does the plain difference of proportions tell 50% from 30%?

    >>> import exactroc as er
    >>> difference = Statistic(lambda y, n: (y[0] - y[1]) / n, 0.15, vectorized=True)
    >>> round(er.roc(difference, n=50, theta=(0.5, 0.3)).auc, 4)
    0.9269
    """

    function: Callable[..., Any]
    threshold: Number
    _: KW_ONLY
    accept_below: Number | None = None
    null: Number = 0
    vectorized: bool = False
    ratio: Number = 1

    def __post_init__(self) -> None:
        checks.store(self, null=checks.number("null", self.null, -1, 1))
        self._check_ratio()
        self._check_function()
