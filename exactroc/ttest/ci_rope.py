"""A confidence interval for Cohen's d against a region of practical equivalence."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np

from exactroc.numerics import intervals, noncentral
from exactroc.numerics.arrays import Bools, Floats
from exactroc.numerics.decimals import Number
from exactroc.ttest.design import Sizes
from exactroc.ttest.rope import EffectRope
from exactroc.ttest.tails import TailEvidence

_LOG_HALF = -math.log(2)


@dataclass(frozen=True, repr=False)
class CIRope(EffectRope):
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
    def evidence(self) -> TailEvidence:
        return TailEvidence(*self._ends, _LOG_HALF, _LOG_HALF)

    @property
    def _equivalence_tests(self) -> list[TailEvidence]:
        """The one-sided tests that d is above the ROPE's low end, and below its high end."""
        low, high = self._ends
        tests = (-math.inf, low), (high, math.inf)
        return [TailEvidence(*ends, _LOG_HALF, _LOG_HALF) for ends in tests if ends[0] < ends[1]]

    def acceptance(self, sizes: Sizes) -> Floats:
        cut, rows = self._accept_cut, np.arange(len(sizes))
        passed = (intervals.union(*e.tails(cut, cut, sizes, rows)) for e in self._equivalence_tests)
        return intervals.combine(lambda *inside: np.logical_and.reduce(inside), *passed)

    def _judge(self, t: Floats, sizes: Sizes) -> tuple[Bools, Bools]:
        passed = [each.strength(t, sizes) >= self._accept_cut for each in self._equivalence_tests]
        return self.evidence.strength(t, sizes) > self.cut, np.logical_and.reduce(passed)

    def _limits(self, t: Floats, sizes: Sizes) -> Floats:
        log_p = _LOG_HALF - self.cut
        shifts = [sign * noncentral.shift_with_tail(log_p, sign * t, sizes.df) for sign in (1, -1)]
        return np.column_stack(shifts) / sizes.root_n[:, None]
