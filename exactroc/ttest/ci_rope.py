"""A confidence interval for d or for the mean, against a region of practical equivalence."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from exactroc.core import checks
from exactroc.core.statistic import UPPER
from exactroc.families.rope import RopeOfLimits
from exactroc.numerics import noncentral
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.decimals import Number
from exactroc.ttest.design import Sizes
from exactroc.ttest.estimate_tails import TailProbabilityOfEstimate, t_interval
from exactroc.ttest.model import TModel
from exactroc.ttest.model_beyond_t import RawScaleModel
from exactroc.ttest.rope import EffectRope
from exactroc.ttest.tails import TailProbability

_LOG_HALF = -math.log(2)
_MOST_RAW_EDGE = 1e100


@dataclass(frozen=True, repr=False)
class CIRope(EffectRope, RopeOfLimits):
    """Rejects H0 when the interval misses the ROPE, and accepts it when it lies inside.

    The interval for d inverts the noncentral t: each limit leaves (1 − level)/2 beyond the observed
    t. With `scale="raw"` it is the usual t interval for the mean, or the difference of means.

    Parameters
    ----------
    rope : (low, high)
        In the units that `scale` names. One end may be infinite.
    level : float
    accept_level : float, optional
        The level of the interval that accepts; by default `level`. 0.9 gives the two one-sided
        tests of equivalence at 5%.
    scale : {"d", "raw"}
        Cohen's d, or the data's own units. The usual TOST is `scale="raw", level=0.9`. The verbs
        then take the true σ to be 1, so divide the ROPE and theta by the σ that you expect. They
        serve only a fixed n, and the test is applied with `from_samples`, since t is not enough.
    groups, ratio, known_variance
        As for `PValue`.

    Examples
    --------
    With no true effect, how many pairs show that d is within ±0.2, four times in five?

    >>> import exactroc as er
    >>> test = CIRope((-0.2, 0.2), accept_level=0.9)
    >>> er.sample_size(test, theta=0, decision=er.Decision.ACCEPT).n
    215

    How often does the usual TOST show two equal means to be within one σ, with 10 in each group?

    >>> round(er.rates(CIRope((-1, 1), level=0.9, scale="raw", groups=2), 10, 0).accept, 4)
    0.3909
    """

    rope: tuple[Number, Number]
    _: KW_ONLY
    level: Number = 0.95
    accept_level: Number | None = None
    scale: str = "d"
    groups: int = 1
    ratio: Number = 1
    known_variance: bool = False

    def __post_init__(self) -> None:
        if checks.choice("scale", self.scale, ("d", "raw")) == "d":
            self._check_arguments()
            return
        self._check_thresholds()
        self._check_design()
        finite = [abs(end) for end in self._ends if math.isfinite(end)]
        if not finite or max(finite) > _MOST_RAW_EDGE:
            allowed = f"a pair within ±{_MOST_RAW_EDGE:g}, of which one end may be infinite"
            raise ValueError(checks.complaint("rope", self.rope, allowed))

    @cached_property
    def model(self) -> TModel:
        if self.scale == "d":
            return super().model
        return RawScaleModel(self.groups, checks.exact_ratio(self.ratio), self.known_variance)

    def _one_sided_tests(self, low: float, high: float) -> TailProbability:
        kind = TailProbability if self.scale == "d" else TailProbabilityOfEstimate
        return kind(self.model, low, high, _LOG_HALF, _LOG_HALF)

    @cached_property
    def statistic(self) -> TailProbability:
        return self._one_sided_tests(*self._ends)

    def _against_edge(self, edge: Number, side: int) -> TailProbability:
        null = (-math.inf, float(edge)) if side == UPPER else (float(edge), math.inf)
        return self._one_sided_tests(*null)

    def coverage_at_fixed_n(self, n: Ints, truth: Any) -> Floats | None:
        """The interval inverts the very distribution of t, so it holds every d equally often."""
        return np.full(
            np.broadcast_shapes(self.model.checked(n).shape, truth.shape), float(self.level)
        )

    def interval_limits(self, outcome: Any, n: Ints, /) -> Floats:
        if self.scale == "d":
            return super().interval_limits(outcome, n)
        return t_interval(outcome, _LOG_HALF - self.cut)

    def _limits(self, t: Floats, sizes: Sizes) -> Floats:
        log_p = _LOG_HALF - self.cut
        shifts = [sign * noncentral.shift_with_tail(log_p, sign * t, sizes.df) for sign in (1, -1)]
        return np.column_stack(shifts) / sizes.root_n[:, None]
