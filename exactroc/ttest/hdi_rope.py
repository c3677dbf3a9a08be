"""The posterior's highest-density set for Cohen's d against a region of practical equivalence."""

from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from functools import cached_property

from exactroc.core import checks
from exactroc.core.priors import Prior
from exactroc.core.statistic import BOTH, UPPER
from exactroc.engine.thresholds import Pair, Threshold
from exactroc.numerics.arrays import Floats
from exactroc.numerics.decimals import Number
from exactroc.numerics.noncentral import BATCH
from exactroc.numerics.quadrature import in_batches
from exactroc.ttest.design import Sizes
from exactroc.ttest.effects import DEFAULT_PRIOR, checked_effect_prior
from exactroc.ttest.hdi import DenserThanRope, PosteriorDensity
from exactroc.ttest.rope import EffectRope


@dataclass(frozen=True, repr=False)
class HDIRope(EffectRope):
    """Rejects H0 when the HDI of d misses the ROPE, and accepts it when it lies inside.

    A posterior may have several modes. Decisions use its highest-density set, which may then have
    gaps; `interval` gives the set's hull.

    Parameters
    ----------
    rope : (low, high)
        In units of Cohen's d. One end may be infinite.
    level : float
    prior : Prior
        On d, with no point masses.
    accept_level : float, optional
        The level of the set that accepts; by default `level`.
    groups, ratio, known_variance
        As for `PValue`.

    Examples
    --------
    Does t = 3 from 40 pairs rule out a negligible effect?

    >>> test = HDIRope((-0.1, 0.1))
    >>> test.decide(3, 40), [round(limit, 3) for limit in test.interval(3, 40)]
    (Decision.REJECT, [0.124, 0.766])
    """

    rope: tuple[Number, Number]
    _: KW_ONLY
    level: Number = 0.95
    prior: Prior = DEFAULT_PRIOR
    accept_level: Number | None = None
    groups: int = 1
    ratio: Number = 1
    known_variance: bool = False

    def __post_init__(self) -> None:
        self._check_arguments()
        if any(piece.density is None for piece in checked_effect_prior("prior", self.prior).pieces):
            raise ValueError(checks.complaint("prior", self.prior, "one with no point masses"))

    @cached_property
    def statistic(self) -> DenserThanRope:
        return DenserThanRope(self.model, *self._ends, self.prior, outside=False)

    def _acceptance(self, bound: Fraction) -> Pair:
        # A set with gaps can lie inside the ROPE for several stretches of t.
        inside = DenserThanRope(self.model, *self._ends, self.prior, outside=True)
        return Threshold(inside, BOTH, bound, strict=True), Threshold(None, UPPER)

    def _against_point(self, effect: Number) -> tuple[DenserThanRope, DenserThanRope]:
        statistic = DenserThanRope(
            self.model, float(effect), float(effect), self.prior, outside=False
        )
        return statistic, statistic

    def _limits(self, t: Floats, sizes: Sizes) -> Floats:
        checks.reals("t", t, -sizes.farthest, sizes.farthest)
        return in_batches(
            lambda *data: PosteriorDensity(self.prior, *data).hull(self.cut), BATCH, t, sizes
        )
