"""`calibrate`'s shortcut where a size is costly: search by the rate at the worst values of theta.

A rate that is too high at one theta in the null proves that a cut fails. So only a cut that seems
to hold needs a size, which either confirms it or shows a worse theta to search at.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from exactroc.analysis.bracket import Bracket, Trial, headroom_of
from exactroc.analysis.plans import by_look, total
from exactroc.analysis.size import null_of
from exactroc.core.decision import Decision
from exactroc.core.protocols import Regions, ThresholdRange
from exactroc.families.base import Tunable
from exactroc.numerics.decimals import Number

_RATE_ERROR = 1e-11  # what a rate may be off by
_MOST_SIZES = 12
# The first size is taken where the rate at a guess is this near the target, in logs.
_ROUGH_HEADROOM, _MOST_ROUGH_STEPS = 0.02, 4


@dataclass(frozen=True)
class WorstCaseSearch:
    """It narrows a bracket whose own trials are sizes. Mostly two of them close it."""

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

    def _rough_cut(self, thetas: list[Any], start: float) -> float:
        """About where the rate at these thetas is fpr."""
        rough = Bracket(partial(self._try_at, thetas), self.bracket.limits)
        if not rough.enclose(start):
            return start
        for _ in range(_MOST_ROUGH_STEPS):
            if abs(rough.headroom(rough.estimate)) < _ROUGH_HEADROOM:
                break
        return rough.estimate

    def _closed_at(self, thetas: list[Any], start: float) -> Bracket | None:
        """A copy of the bracket, closed on the least cut that holds at these thetas."""
        bracket = replace(self.bracket, try_cut=partial(self._try_at, thetas))
        if not bracket.enclose(start, least_step=_ROUGH_HEADROOM / 20):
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
        cut = self._rough_cut(guess, start)
        for _ in range(_MOST_SIZES):
            latest = bracket.holding if bracket.headroom(cut) > 0 else bracket.failing
            if bracket.is_closed or not (latest and latest.worst):
                return
            if not (at_worst := self._closed_at(latest.worst, cut)):
                return
            bracket.failing, cut = at_worst.failing, at_worst.ends[1]
