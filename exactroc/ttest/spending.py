"""Error spending for a t-test or a z-test, which gives a nominal level for each look."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from exactroc.core.looks import Looks
from exactroc.core.statistic import LOWER, UPPER
from exactroc.engine.spending import LEAST_LEVEL, Running
from exactroc.families.by_look import ByLook
from exactroc.families.spending import Spending, tail_by_tail
from exactroc.numerics.noncentral import log_tail
from exactroc.ttest.engine.sequential.regions import check_look_count
from exactroc.ttest.engine.spending import RunningT, RunningZ
from exactroc.ttest.model_beyond_t import ModelBeyondT
from exactroc.ttest.pvalue import PValue

_HIGHEST_LEVEL = 1 - 1e-11  # a test's alpha and accept_above must be below 1


class TSpending(Spending[float]):
    def __init__(self, test: PValue, looks: Looks) -> None:
        self.test, self.looks = test, looks
        if isinstance(test.model, ModelBeyondT):
            raise ValueError(test.model.refusal)
        check_look_count(looks, "looks")
        self._sizes = test.model.sizes(test.model.checked(np.array(looks.ns)))

    @property
    def shares(self) -> Mapping[int, Fraction]:
        return tail_by_tail(self.test)

    def distance_from_null(self, theta: Any) -> float:
        return float(theta - self.test.null)

    def running(self, theta: Any, budgets: Sequence[Fraction]) -> Running[float]:
        effect = float(self.test.null if theta is None else theta)
        return (RunningZ if RunningZ.serves(self._sizes) else RunningT)(self._sizes, effect)

    def _nominal(self, side: int, bounds: Sequence[float]) -> list[float]:
        """The one-sided p-value of a bound at each of the first looks."""
        t, sizes = side * np.array(bounds), self._sizes[: len(bounds)]
        p, finite = np.where(t > 0, 0.0, 1.0), np.isfinite(t)
        shift = side * float(self.test.null) * sizes.root_n
        p[finite] = np.exp(log_tail(t[finite], sizes.df[finite], shift[finite]))
        return list(p.tolist())

    def design(
        self, efficacy: Mapping[int, Sequence[float]], futility: Sequence[float], theta: Any
    ) -> ByLook:
        test, tails = self.test, {side: self._nominal(side, efficacy[side]) for side in efficacy}
        levels = np.clip(np.sum(list(tails.values()), axis=0), LEAST_LEVEL, _HIGHEST_LEVEL).tolist()
        changes = [{"alpha": _rounded(level)} for level in levels]
        symmetric = test.upper_share == 0.5 and (test.known_variance or test.null == 0)
        if LOWER in tails and UPPER in tails and not symmetric:
            for change, upper, level in zip(changes, tails[UPPER], levels, strict=True):
                if level > LEAST_LEVEL:
                    change["upper_share"] = _rounded(upper / level)
        if futility:
            (side,) = tails
            for change, p in zip(changes, self._nominal(side, futility), strict=False):
                if p < _HIGHEST_LEVEL:
                    change["accept_above"] = max(_rounded(p), change["alpha"])
        return ByLook(self.looks, [test.replace(**change) for change in changes], theta=theta)


def _rounded(level: float) -> float:
    """Without the digits that are only noise, so that a single look keeps its own alpha."""
    return float(f"{level:.12g}")
