"""The one parameter along which an effect is measured: θ, d, or θ1 at a given θ2."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactroc.core import checks
from exactroc.core.protocols import Test
from exactroc.numerics.arrays import Values
from exactroc.numerics.decimals import Number, as_decimal_fraction

_LARGEST_D = 1e9
# Past this, the standard error of d grows in proportion to d.
_LARGE_D = 10


def is_on_two_arms(test: Test) -> bool:
    return test.model.groups == 2 and test.model.discrete


@dataclass(frozen=True)
class EffectAxis:
    """A test's parameter. On two arms it is θ1, and `baseline` is θ2."""

    test: Test
    baseline: Number | None = None

    @classmethod
    def of(cls, test: Test, baseline: Any = None) -> EffectAxis:
        if not is_on_two_arms(test):
            if baseline is not None:
                allowed = (
                    "left out, except on two arms: the effect is measured from the test's null"
                )
                raise ValueError(checks.complaint("baseline", baseline, allowed))
            return cls(test)
        if baseline is None:
            allowed = "theta2, the proportion in arm 2, for a test on two arms"
            raise ValueError(checks.complaint("baseline", baseline, allowed))
        return cls(test, checks.number("baseline", baseline, 0, 1, closed=True))

    @property
    def on_counts(self) -> bool:
        return self.test.model.discrete

    @property
    def name(self) -> str:
        return "theta1" if self.baseline is not None else "theta" if self.on_counts else "d"

    @property
    def ends(self) -> tuple[float, float]:
        return (0.0, 1.0) if self.on_counts else (-_LARGEST_D, _LARGEST_D)

    @property
    def null_edges(self) -> tuple[float, float] | None:
        """Where the test's null begins and ends, within the axis."""
        if (null := self.test.null_range) is None:
            return None
        low, high = (min(max(self._at(edge), self.ends[0]), self.ends[1]) for edge in null)
        return low, high

    def _at(self, edge: Number) -> float:
        if self.baseline is None or math.isinf(edge):
            return float(edge)
        baseline, margin = as_decimal_fraction(self.baseline), as_decimal_fraction(edge)
        is_ratio = getattr(self.test.model, "scale", None) == "ratio"
        return float(baseline * margin if is_ratio else baseline + margin)

    def theta(self, x: Values) -> Any:
        """What the verbs take as `theta`."""
        if self.baseline is None:
            return x
        if not np.ndim(x):
            return float(x), self.baseline
        return np.column_stack([x, np.full(len(x), float(self.baseline))])

    def stabilised(self, x: Values) -> Values:
        """The scale on which an estimate from n observations has a standard error near 1/√n."""
        return 2 * np.arcsin(np.sqrt(x)) if self.on_counts else _LARGE_D * np.arcsinh(x / _LARGE_D)

    def from_stabilised(self, u: Values) -> Values:
        return np.sin(u / 2) ** 2 if self.on_counts else _LARGE_D * np.sinh(u / _LARGE_D)
