"""`calibrate`'s shortcut where a size is costly: search by the rate at the worst values of theta.

A rate that is too high at one theta in the null proves that a cut fails. So only a cut that seems
to hold needs a size, which either confirms it or shows a worse theta to search at.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from exactroc.analysis.bracket import Bracket, Trial, headroom_of
from exactroc.analysis.plans import null_of, total
from exactroc.core.decision import Decision
from exactroc.core.probabilities import by_look
from exactroc.core.protocols import Regions, ThresholdRange
from exactroc.families.base import Tunable
from exactroc.numerics.decimals import Number

_RATE_ERROR = 1e-11  # what a rate may be off by
_MOST_SIZES = 12
# The first cut is interpolated from this near the target, in logs.
_ROUGH_HEADROOM, _MOST_ROUGH_STEPS = 0.25, 4
_LEAST_STEP = 1e-3


@dataclass(frozen=True)
class WorstCaseSearch:
    """It narrows a bracket whose own trials are sizes. Mostly one or two of them close it."""

    bracket: Bracket
    test: Tunable
    regions_at: Callable[[float], Regions[Any]]
    fpr: Number
    decision: Decision

    def _try_at(self, thetas: list[Any], cut: float) -> Trial:
        regions = self.regions_at(cut)
        mass = regions.under(self.test.model.truth(thetas))
        rate = float(total(by_look(mass, self.decision)).max()) - _RATE_ERROR
        headroom = headroom_of(rate, self.fpr, holds=rate <= self.fpr)
        return Trial(ThresholdRange(cut, cut), headroom, regions, thetas)

    def _early_worst_cases(self, cut: float) -> list[Any]:
        if self.decision != Decision.REJECT:
            return []
        null = null_of(self.test, self.decision)
        return self.test.model.worst_cases_of_early_looks(self.regions_at(cut), null)

    def _rough_start(self, guess: list[Any], start: float) -> tuple[float, list[Any]]:
        """A cut near the answer, and any thetas that seem worst there. Nothing rests on either."""
        rough = Bracket(partial(self._try_at, guess), self.bracket.limits)
        if not rough.enclose(start):
            return start, []
        for _ in range(_MOST_ROUGH_STEPS):
            if min(map(abs, rough.headrooms)) > _ROUGH_HEADROOM:
                rough.headroom(rough.estimate)
        cut = rough.estimate
        headroom = self._try_at(self._early_worst_cases(cut) or guess, cut).headroom
        cut = rough.within_limits(cut - max(min(headroom, 1), -1) * rough.cut_per_headroom)
        return cut, self._early_worst_cases(cut)

    def _closed_at(self, thetas: list[Any], start: float) -> Bracket | None:
        """A copy of the bracket, closed on the least cut that holds at these thetas."""
        bracket = replace(self.bracket, try_cut=partial(self._try_at, thetas))
        if not bracket.enclose(start, least_step=_LEAST_STEP):
            return None
        if self.decision == Decision.REJECT and not bracket.is_closed:
            wider, narrower = (end and end.regions for end in (bracket.failing, bracket.holding))
            if jumps := self.test.model.jumps_between(wider, narrower, self.test.statistic, thetas):
                bracket.close_on_jumps(*jumps)
        bracket.close()
        return bracket

    def narrow(self, start: float) -> None:
        bracket, null = self.bracket, null_of(self.test, self.decision)
        guess = self.test.model.likely_worst_cases(self.regions_at(start), null, self.decision)
        if not guess:
            return
        cut, thetas = self._rough_start(guess, start)
        for _ in range(_MOST_SIZES):
            if thetas:
                if not (at_worst := self._closed_at(thetas, cut)):
                    return
                bracket.failing, cut = at_worst.failing, at_worst.ends[1]
            latest = bracket.holding if bracket.headroom(cut) > 0 else bracket.failing
            if bracket.is_closed or not (thetas := latest.worst if latest else []):
                return
