"""What the four tests on t share."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from exactroc.core import checks
from exactroc.core.decision import decisions_from
from exactroc.core.families import Tunable
from exactroc.numerics import intervals
from exactroc.numerics.arrays import Bools, Floats, Ints, Values
from exactroc.numerics.decimals import Number, as_decimal_fraction
from exactroc.ttest.design import Sizes
from exactroc.ttest.effects import MAX_EFFECT
from exactroc.ttest.engine.statistic import Evidence
from exactroc.ttest.model import TModel

MAX_T = 1e100
# With this many t for each n, finding the regions is quicker than weighing every t.
_MANY = 400
# A t this close to a region's edge, relative to 1 + |t|, is weighed all the same.
_BESIDE_EDGE = 1e-9
# Evidence this close to a cut equals it, as a symmetric directional Bayes factor is 1 at t = 0.
TIE = 1e-14


def check_effect_range(name: str, ends: tuple[Number, Number]) -> None:
    finite = [abs(end) for end in map(float, ends) if np.isfinite(end)]
    if not finite or max(finite) > MAX_EFFECT:
        allowed = f"a pair within ±{MAX_EFFECT}, of which one end may be infinite"
        raise ValueError(checks.complaint(name, ends, allowed))


class TTest(Tunable):
    """A test whose outcome is t. Subclasses call `_check_design`."""

    namespace = "ttest."
    groups: int
    ratio: Number
    known_variance: bool

    def _check_design(self) -> None:
        groups = checks.integer("groups", self.groups, 1, 2)
        ratio = checks.size_ratio(self.ratio, 1e-9, 1e9)
        if groups == 1 and ratio != 1:
            raise ValueError(checks.complaint("ratio", ratio, "1 unless groups=2"))
        known = checks.flag("known_variance", self.known_variance)
        checks.store(self, groups=groups, ratio=ratio, known_variance=known)

    @cached_property
    def model(self) -> TModel:
        return TModel(self.groups, as_decimal_fraction(self.ratio), self.known_variance)

    @property
    @abstractmethod
    def evidence(self) -> Evidence:
        """The strength of each t against H0."""

    @property
    def tail_cuts(self) -> tuple[float, float]:
        """The strengths that reject H0 on the low side and on the high side."""
        return (self.cut,) * 2

    def rejection(self, sizes: Sizes) -> tuple[Floats, Floats]:
        """RL and RU at each size."""
        return self.evidence.tails(*self.tail_cuts, sizes, np.arange(len(sizes)))

    @abstractmethod
    def acceptance(self, sizes: Sizes) -> Floats:
        """The t that accept H0 at each size, unless they reject it."""

    @abstractmethod
    def _judge(self, t: Floats, sizes: Sizes) -> tuple[Bools, Bools]:
        """Whether each t rejects H0, and whether it accepts H0."""

    @abstractmethod
    def findings(self, t: float, n: int) -> dict[str, Any]:
        """What an analyst would report, by name."""

    def _checked_data(
        self, t: Any, n: Any, *, weighed: bool = True
    ) -> tuple[Floats, Sizes, tuple[int, ...]]:
        """t and its sizes as flat arrays, and the shape to give back."""
        if self.groups == 2 and not checks.is_sequence(t):
            checks.not_two_sizes(n)
        t, n = checks.reals("t", t, -MAX_T, MAX_T), self.model.checked(n)
        shape = checks.broadcast(t=t.shape, n=n.shape)
        if t.shape != n.shape:
            t, n = np.broadcast_arrays(t, n)
        self.evidence.check_affordable(t.size if weighed else 0, "t")
        return t.ravel(), self.model.sizes(n.ravel()), shape

    def _look_up(self, t: Floats, distinct: Sizes, row: Ints) -> tuple[Bools, Bools]:
        """`_judge` for many t at each of a few sizes, from the regions."""
        sets = intervals.union(*self.rejection(distinct)), self.acceptance(distinct)
        margin = _BESIDE_EDGE * (1 + np.abs(t))
        beside = np.column_stack([t - margin, t + margin])
        reject, accept = (intervals.holds(each[row], beside).T for each in sets)
        # Which side of an edge a t lies on must not depend on how many others came with it.
        if (near := (reject[0] != reject[1]) | (accept[0] != accept[1])).any():
            self.evidence.check_affordable(int(near.sum()), "t")
            reject[0, near], accept[0, near] = self._judge(t[near], distinct[row[near]])
        return reject[0], accept[0]

    def decide(self, t: Any, n: Any, /) -> Values:
        """The `Decision` on one t, or an integer array for many. `n` is group 1's size."""
        t, sizes, shape = self._checked_data(t, n, weighed=False)
        t = np.clip(t, -sizes.farthest, sizes.farthest) if self.evidence.searched else t
        if len(t) >= _MANY * max(np.size(n), 1):
            ns = self.model.checked(n)
            self.evidence.check_affordable(ns.size, "n")
            row = np.broadcast_to(np.arange(ns.size).reshape(ns.shape), shape).ravel()
            reject, accept = self._look_up(t, self.model.sizes(ns.ravel()), row)
        else:
            self.evidence.check_affordable(len(t), "t")
            reject, accept = self._judge(t, sizes)
        return decisions_from(reject.reshape(shape), accept.reshape(shape))
