"""A confidence interval for θ1 − θ2 or θ1/θ2, against a ROPE."""

import math
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from functools import partial

from exactroc.core import checks, limits
from exactroc.core.statistic import BOTH
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.decimals import Number, as_decimal_fraction
from exactroc.twoarm.base import checked_margin
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.margin import SCALES, Margin
from exactroc.twoarm.engine.statistic import StatisticBySize, TableStatistic, z_of
from exactroc.twoarm.newcombe import Newcombe, newcombe_interval
from exactroc.twoarm.rope import DifferenceRopeTest
from exactroc.twoarm.score import MarginStatistic, ScoreZ, score_interval
from exactroc.twoarm.wald import WaldZ, wald_interval

# For each scale, the methods. The first is the default.
_METHODS = {"difference": ("newcombe", "wald", "score"), "ratio": ("score", "wald")}
_STATISTICS: dict[str, type[MarginStatistic]] = {
    "newcombe": Newcombe,
    "wald": WaldZ,
    "score": ScoreZ,
}
_LIMITS = {
    "newcombe": limits.CONFIDENCE_INTERVAL,
    "wald": limits.WALD_INTERVAL,
    "score": limits.SCORE_TEST,
}


@dataclass(frozen=True, repr=False)
class CIRope(DifferenceRopeTest):
    """Reject H0 when the interval misses the ROPE, and accept it when it lies inside.

    Both are closed.

    Parameters
    ----------
    rope : (float, float)
        The differences that count as none, within [−1, 1], or the ratios, within [0, inf].
        `(-1, margin)` tests for superiority by that margin, and with a negative margin for
        non-inferiority.
    level : float
    scale : {"difference", "ratio"}
        Whether the interval and the ROPE are for θ1 − θ2 or for θ1/θ2.
    method : {"newcombe", "wald", "score"}, optional
        "newcombe", the default for a difference and only for that, is Newcombe's (1998) hybrid of
        the arms' Wilson intervals. "score", the default for a ratio, holds the margins that
        Farrington and Manning's test does not reject. "wald" is the estimate ± z standard errors;
        for a ratio it is on the log scale, and runs from 0 to inf if an arm has no success.
    accept_level : float, optional
        The level of the interval that must lie inside. By default `level`; 0.9 gives the usual two
        one-sided tests at 5%.
    ratio : float
        Arm 2 has ceil(ratio·n) trials.

    Examples
    --------
    56 of 70 against 48 of 80: is the gain more than five points?

    >>> from fractions import Fraction
    >>> test = CIRope((-0.05, 0.05), ratio=Fraction(80, 70))
    >>> [round(limit, 4) for limit in test.interval((56, 48), 70)], test.decide((56, 48), 70)
    ([0.0524, 0.3339], Decision.REJECT)

    8 cases among 15,000 vaccinated, and 162 among as many controls. What is the risk ratio?

    >>> test = CIRope((0.7, float("inf")), scale="ratio")
    >>> [round(limit, 4) for limit in test.interval((8, 162), 15_000)]
    [0.0246, 0.099]
    """

    rope: tuple[Number, Number]
    _: KW_ONLY
    level: Number = 0.95
    scale: str = "difference"
    method: str | None = None
    accept_level: Number | None = None
    ratio: Number = 1

    def __post_init__(self) -> None:
        checks.choice("scale", self.scale, SCALES)
        self._check_thresholds()
        methods = _METHODS[self.scale]
        method = methods[0] if self.method is None else self.method
        checks.store(self, method=checks.choice("method", method, methods))
        if self.method != "newcombe":
            for edge in set(self.rope) - set(self.effect_range):
                checked_margin("each of rope", edge, self.scale)
        self._check_ratio()

    def __repr__(self) -> str:
        return super().__repr__().replace(f", method={_METHODS[self.scale][0]!r}", "")

    @property
    def _limits(self) -> limits.TableLimits:
        return _LIMITS[str(self.method)]

    def _against(self, arms: Arms, edge: Fraction) -> TableStatistic:
        return _STATISTICS[str(self.method)](arms, BOTH, Margin(self.scale, edge))

    def _against_edge(self, edge: Number, side: int) -> StatisticBySize:
        margin = Margin(self.scale, as_decimal_fraction(edge))
        if self.method != "wald" or not margin.is_equality:
            return super()._against_edge(edge, side)
        # Only here can an interval be one point on the edge, which is inside the ROPE.
        against = partial(WaldZ, side=BOTH, margin=margin, side_of_point=side)
        return StatisticBySize(against, self.model.ratio, self._limits)

    def _against_point(self, effect: Number) -> tuple[StatisticBySize, StatisticBySize]:
        against = super()._against_edge(effect, BOTH)  # an interval that is this point holds it
        return against, against

    def _interval_for(self, arms: Arms, y1: Ints, y2: Ints) -> tuple[Floats, Floats]:
        z = max(z_of(self.cut + math.log(2)), 1e-60)
        if self.method == "newcombe":
            return newcombe_interval(arms, y1, y2, z)
        interval = wald_interval if self.method == "wald" else score_interval
        return interval(arms, y1, y2, z, self.scale)
