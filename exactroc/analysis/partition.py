"""`partition`: which outcomes lead to which decision."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from exactroc.analysis.plans import (
    bind,
    describe_n,
    echoed,
    plan_for,
    with_group_sizes,
)
from exactroc.core import checks
from exactroc.core.decision import REJECTION, Region
from exactroc.core.display import Result, Summary
from exactroc.core.isolation import isolated
from exactroc.core.looks import Looks
from exactroc.core.protocols import Regions, Test
from exactroc.core.split import OutcomeSet, Split
from exactroc.core.table import Table
from exactroc.families.base import Tunable
from exactroc.plot.regions import draw
from exactroc.plot.style import axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class Partition(Result):
    """The regions of a test. Each is a lazy set: it has `in`, and iterates when finite.

    Under `Looks`, take one look's regions with `.at(n)`.
    """

    test: Test
    n: int | tuple[int, int] | Looks
    _regions: Regions[Any]
    _look: int | None = None

    @cached_property
    def _split(self) -> Split:
        if self._look is None:
            raise ValueError("the regions differ from look to look: choose one with .at(n)")
        return self._regions.split(self._look)

    @property
    def reject(self) -> OutcomeSet:
        """R_y: the outcomes that reject H0."""
        return self._split.outcomes(*REJECTION)

    @property
    def reject_lower(self) -> OutcomeSet:
        """RL_y: those that reject H0 on the low side."""
        return self._split.outcomes(Region.REJECT_LOWER)

    @property
    def reject_upper(self) -> OutcomeSet:
        """RU_y: those that reject H0 on the high side."""
        return self._split.outcomes(Region.REJECT_UPPER)

    @property
    def accept(self) -> OutcomeSet:
        """A_y: those that accept H0."""
        return self._split.outcomes(Region.ACCEPT)

    @property
    def undecided(self) -> OutcomeSet:
        """J_y: the rest. Before the last look, those on which the study goes on."""
        return self._split.outcomes(Region.UNDECIDED)

    @property
    def lower_max(self) -> Any:
        """The largest outcome of RL_y, or None."""
        return self._split.edges()["lower_max"]

    @property
    def upper_min(self) -> Any:
        """The smallest outcome of RU_y, or None."""
        return self._split.edges()["upper_min"]

    @cached_property
    def decisions(self) -> NDArray[Any]:
        """For counts, the `Decision` on each outcome as an integer."""
        return self._split.decisions()

    @cached_property
    def table(self) -> Table:
        """For counts, each outcome's evidence and decision; for a schedule, each look's edges."""
        if self._look is not None:
            columns, test = self._split.every_outcome(), self._test_at_this_look
            evidence = [None] * self.decisions.size
            if isinstance(test, Tunable):
                outcomes = np.column_stack(list(columns.values()))
                outcomes = outcomes if len(columns) > 1 else outcomes[:, 0]
                evidence = test.thresholds(test.strength(outcomes, self.n))
            return Table(columns | {"evidence": evidence, "decision": self.decisions.ravel()})
        edges = [self._regions.split(look).edges() for look in range(len(self._ns))]
        return Table({"n": self._ns} | {name: [row[name] for row in edges] for name in edges[0]})

    @property
    def _ns(self) -> tuple[int, ...]:
        if isinstance(self.n, Looks):
            return self.n.ns
        return self.n[:1] if isinstance(self.n, tuple) else (self.n,)

    @property
    def _test_at_this_look(self) -> Test:
        return self.test.at_look(self._ns[0])

    def at(self, n: int) -> Partition:
        """The regions at the look with this sample size."""
        n = checks.integer("n", n)
        if n not in self._ns:
            raise ValueError(checks.complaint("n", n, f"one of the looks, {describe_n(self.n)}"))
        return (
            Partition(self.test, n, self._regions, self._ns.index(n))
            if self._look is None
            else self
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the regions, or a schedule's stopping boundaries."""
        ax = axes(ax)
        if self._look is None and (boundaries := self._regions.picture()):
            draw(ax, boundaries)
            return ax
        null, ends = self.test.default_null, self.test.null_range
        if null is None and ends:
            null = float(np.mean([float(end) for end in ends if np.isfinite(float(end))]))
        draw(ax, (self._regions.split(-1) if self._look is None else self._split).picture(null))
        if self._look is None:
            ax.set_title("The last look; .at(n) gives the others")
        return ax

    def _summary(self) -> Summary:
        title = f"Partition by {self.test}, {describe_n(self.n)}"
        if self._look is None:
            try:
                return Summary(title, {}, self.table)
            except ValueError:  # too large to list
                return Summary(title, {})
        return Summary(title, {region.value: self._split.outcomes(region) for region in Region})


@isolated
def partition(test: Test, n: Any) -> Partition:
    """Cut the sample space into the outcomes that reject H0, accept it, or decide nothing.

    Parameters
    ----------
    test : Test
    n : int or Looks

    Examples
    --------
    How many heads in 20 flips does a Bayes factor of 3 need?

    >>> import exactroc as er
    >>> er.partition(er.BayesFactor(3), n=20)
    Partition by BayesFactor(threshold=3), n = 20
      reject_lower  0..5
      reject_upper  15..20
      accept        9..11
      undecided     6..8, 12..14
    """
    sized, first_size = with_group_sizes(test, n)
    plan = plan_for(sized, first_size, single=True)
    if isinstance(plan, Looks):
        return Partition(test, n, bind(sized, plan))
    regions = bind(sized, plan)
    regions.check_has_split()
    return Partition(test, echoed(None if isinstance(n, Looks) else n, plan, test), regions, 0)
