"""Any rule that a user can write down."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from exactroc.binomial.base import CountTest
from exactroc.binomial.engine.enumeration import EnumeratedRegions
from exactroc.binomial.engine.regions import FixedRegions
from exactroc.core import checks
from exactroc.core.decision import Decision, ask_rule
from exactroc.core.protocols import SampleSizeLimits
from exactroc.numerics.arrays import Bools, Ints
from exactroc.numerics.decimals import Number


@dataclass(frozen=True, repr=False)
class CustomTest(CountTest):
    """A test from your own function, which is asked about every y from 0 to n.

    Parameters
    ----------
    rule : callable
        `rule(y, n)` takes two ints. It gives a `Decision` for every outcome, or else True to reject
        and False to accept.
    null : float
        Where `size` is taken. Rejections up to n·null form the lower tail.

    Examples
    --------
    How often does "more than 14 heads" accuse a fair coin?

    >>> import exactroc as er
    >>> round(er.size(CustomTest(lambda y, n: y > 14), n=20), 4)
    0.0207
    """

    rule: Callable[[int, int], Any]
    _: KW_ONLY
    null: Number = 0.5

    def __post_init__(self) -> None:
        if not callable(self.rule):
            raise TypeError(checks.complaint("rule", self.rule, "a function of (y, n)"))
        checks.store(self, null=checks.probability("null", self.null))

    @property
    def null_range(self) -> tuple[Number, Number]:
        return self.null, self.null

    @property
    def _reach(self) -> SampleSizeLimits:
        return SampleSizeLimits(least=1, every=4000, quick=4000, most=10**5)

    def _judge(self, y: Ints, n: Ints) -> tuple[Bools, Bools]:
        decisions, _ = ask_rule(self.rule, y.tolist(), n.tolist())
        return decisions == Decision.REJECT, decisions == Decision.ACCEPT

    def _regions(self, n: Ints) -> FixedRegions:
        return EnumeratedRegions(self, n)
