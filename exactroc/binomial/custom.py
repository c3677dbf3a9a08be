"""Any rule or statistic on one count that a user can write down."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from exactroc.binomial.base import CountTest
from exactroc.core import checks
from exactroc.families.custom import CustomRuleTest, StatisticTest
from exactroc.numerics.decimals import Number


@dataclass(frozen=True, repr=False)
class CustomTest(CountTest, CustomRuleTest):
    """A test from your own rule, which is asked about every y from 0 to n.

    Parameters
    ----------
    rule : callable
        `rule(y, n)` gives a `Decision`, or else True to reject. False accepts at the last look, and
        before that lets the study go on.
    null : float
        Where `size` is taken. Rejections up to n·null form the lower tail.
    vectorized : bool
        Whether the rule takes two arrays of equal length, and not two ints.

    Examples
    --------
    How often does "more than 14 heads" accuse a fair coin?

    >>> import exactroc as er
    >>> round(er.size(CustomTest(lambda y, n: y > 14), n=20), 4)
    0.0207
    """

    rule: Callable[..., Any]
    _: KW_ONLY
    null: Number = 0.5
    vectorized: bool = False

    def __post_init__(self) -> None:
        checks.store(self, null=checks.probability("null", self.null))
        self._check_function()


@dataclass(frozen=True, repr=False)
class Statistic(CountTest, StatisticTest):
    """Reject H0 when your own statistic > threshold. It need not be monotone in y.

    Parameters
    ----------
    function : callable
        `function(y, n)` gives a number, which is taken as the float that it is.
    threshold : float
    accept_below : float, optional
        Accept when the statistic is below this; the rest is undecided. Without it, the last look
        accepts whatever it does not reject.
    null, vectorized
        As for `CustomTest`.

    Examples
    --------
    The likelihood ratio of a 70% coin is an e-value, so stopping when it passes 20 stays within 5%:

    >>> import exactroc as er
    >>> test = Statistic(lambda y, n: 1.4**y * 0.6 ** (n - y), 20)
    >>> round(er.size(test, er.Looks(range(1, 201))), 4)
    0.0429
    """

    function: Callable[..., Any]
    threshold: Number
    _: KW_ONLY
    accept_below: Number | None = None
    null: Number = 0.5
    vectorized: bool = False

    def __post_init__(self) -> None:
        checks.store(self, null=checks.probability("null", self.null))
        self._check_function()
