"""The posterior's highest-density interval against a region of practical equivalence."""

from dataclasses import KW_ONLY, dataclass
from fractions import Fraction

from exactroc.binomial.bayes_factor import UNIFORM
from exactroc.binomial.engine.statistic import TailStatistic
from exactroc.binomial.hdi import HdiTail, hdi_lower_limit
from exactroc.binomial.rope import CountRopeTest
from exactroc.core import checks
from exactroc.core.densities import Beta
from exactroc.numerics.arrays import Ints
from exactroc.numerics.decimals import Number, Proportion, as_decimal_fraction


@dataclass(frozen=True, repr=False)
class HDIRope(CountRopeTest):
    """Reject H0 when the posterior's HDI misses the closed ROPE; accept when it lies inside.

    A posterior that only falls or only rises has an HDI that reaches 0 or 1.

    Parameters
    ----------
    rope : (float, float)
        The proportions that count as no effect.
    level : float
        The posterior mass of the HDI.
    prior : Beta
    accept_level : float, optional
        The level of the HDI that must lie inside the ROPE; by default `level`.

    Examples
    --------
    After 15 heads in 20 flips, can a nearly fair coin be ruled out?

    >>> test = HDIRope((0.45, 0.55))
    >>> [round(limit, 4) for limit in test.interval(15, 20)], test.decide(15, 20)
    ([0.5443, 0.8988], Decision.UNDECIDED)
    """

    rope: tuple[Number, Number]
    _: KW_ONLY
    level: Number = 0.95
    prior: Beta = UNIFORM
    accept_level: Number | None = None

    def __post_init__(self) -> None:
        self._check_rope()
        if not isinstance(self.prior, Beta):
            raise TypeError(checks.complaint("prior", self.prior, "a plain Beta(a, b)"))

    def _shapes(self, mirrored: bool) -> tuple[Fraction, Fraction]:
        a, b = as_decimal_fraction(self.prior.a), as_decimal_fraction(self.prior.b)
        return (b, a) if mirrored else (a, b)

    def tail_at(self, edge: Fraction, mirrored: bool) -> TailStatistic:
        a, b = self._shapes(mirrored)
        return HdiTail(edge, Fraction(1), a=a, b=b)

    def lower_limit(self, y: Ints, n: Ints, mirrored: bool) -> Proportion:
        a, b = self._shapes(mirrored)
        return hdi_lower_limit(
            y + float(a - 1), (n - y) + float(b - 1), float(1 - as_decimal_fraction(self.level))
        )
