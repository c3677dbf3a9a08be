"""What all tests on t share."""

from functools import cached_property

import numpy as np

from exactroc.core import checks
from exactroc.families.base import RuleTest
from exactroc.numerics.decimals import Number
from exactroc.ttest.effects import MAX_EFFECT
from exactroc.ttest.model import TModel


def check_effect_range(name: str, ends: tuple[Number, Number]) -> None:
    finite = [abs(end) for end in map(float, ends) if np.isfinite(end)]
    if not finite or max(finite) > MAX_EFFECT:
        allowed = f"a pair within ±{MAX_EFFECT}, of which one end may be infinite"
        raise ValueError(checks.complaint(name, ends, allowed))


def checked_point_null(null: object) -> Number:
    return checks.number("null", null, -MAX_EFFECT, MAX_EFFECT, closed=True)


class TTest(RuleTest):
    """A test whose outcome is t. Subclasses call `_check_design`."""

    public_module = "exactroc.ttest"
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
        return TModel(self.groups, checks.exact_ratio(self.ratio), self.known_variance)
