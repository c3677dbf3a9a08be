"""A confidence interval for Cohen's d against a region of practical equivalence."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np

from exactroc.core.statistic import UPPER
from exactroc.families.rope import RopeOfLimits
from exactroc.numerics import noncentral
from exactroc.numerics.arrays import Floats
from exactroc.numerics.decimals import Number
from exactroc.ttest.design import Sizes
from exactroc.ttest.rope import EffectRope
from exactroc.ttest.tails import TailProbability

_LOG_HALF = -math.log(2)


@dataclass(frozen=True, repr=False)
class CIRope(EffectRope, RopeOfLimits):
    """Rejects H0 when the interval for d misses the ROPE, and accepts it when it lies inside.

    The interval inverts the noncentral t: each limit leaves (1 − level)/2 beyond the observed t.

    Parameters
    ----------
    rope : (low, high)
        In units of Cohen's d. One end may be infinite.
    level : float
    accept_level : float, optional
        The level of the interval that accepts; by default `level`. 0.9 gives the two one-sided
        tests of equivalence at 5%.
    groups, ratio, known_variance
        As for `PValue`.

    Examples
    --------
    With no true effect, how many pairs show that d is within ±0.2, four times in five?

    >>> import exactroc as er
    >>> test = CIRope((-0.2, 0.2), accept_level=0.9)
    >>> er.sample_size(test, theta=0, decision=er.Decision.ACCEPT).n
    215
    """

    rope: tuple[Number, Number]
    _: KW_ONLY
    level: Number = 0.95
    accept_level: Number | None = None
    groups: int = 1
    ratio: Number = 1
    known_variance: bool = False

    def __post_init__(self) -> None:
        self._check_arguments()

    @cached_property
    def statistic(self) -> TailProbability:
        return TailProbability(self.model, *self._ends, _LOG_HALF, _LOG_HALF)

    def _against_edge(self, edge: Number, side: int) -> TailProbability:
        null = (-math.inf, float(edge)) if side == UPPER else (float(edge), math.inf)
        return TailProbability(self.model, *null, _LOG_HALF, _LOG_HALF)

    def _limits(self, t: Floats, sizes: Sizes) -> Floats:
        log_p = _LOG_HALF - self.cut
        shifts = [sign * noncentral.shift_with_tail(log_p, sign * t, sizes.df) for sign in (1, -1)]
        return np.column_stack(shifts) / sizes.root_n[:, None]
