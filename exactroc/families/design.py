"""What every sequential design shares: its schedule, and how it shows itself."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from exactroc.core import checks
from exactroc.core.looks import Looks
from exactroc.core.table import Table
from exactroc.families.base import RuleTest
from exactroc.families.protocol_table import ProtocolTable
from exactroc.plot.style import axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SequentialDesign(RuleTest):
    """A test with looks of its own.

    `print` and a notebook show a protocol's table. In an f-string it is one line, like any test.
    """

    looks: Any
    theta: Any

    def _check_looks(self) -> None:
        checks.store(self, looks=self.looks if isinstance(self.looks, Looks) else Looks(self.looks))

    def _check_theta(self) -> None:
        if self.theta is not None:
            if (truth := self.model.truth(self.theta)).shape:
                raise TypeError(checks.complaint("theta", self.theta, "one value, or a prior"))
            checks.store(self, theta=truth.items()[0])

    @property
    def own_looks(self) -> Looks:
        looks: Looks = self.looks
        return looks

    @cached_property
    def _protocol(self) -> ProtocolTable:
        return ProtocolTable(self, self.looks, self.theta)

    @property
    def table(self) -> Table:
        """A row for each look. A column that would be empty is left out.

        n
            The sample size, with `n2` where group 2 differs.
        reject_at_most, accept_at_least, accept_at_most, reject_at_least
            The bounds on the count, t or z. On two arms they are on y1/n1 − y2/n2, at the total
            y1 + y2 that `theta` expects, or else at half of the trials.
        reject_p, accept_p
            The nominal levels: a look rejects when p ≤ reject_p, and accepts when p > accept_p.
            Where the look's test is no p-value, they are its rates under H0 as a single look.
        alpha_spent, alpha_nonbinding
            The chance under H0 of having rejected by then; the same if no study stopped to accept.
        beta_spent
            The chance at `theta` of having accepted by then.
        stop_null, stop_theta
            The chance of ending at this look.
        """
        return self._protocol.table

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the bounds of each look against n, in the outcome's own units."""
        self._protocol.draw(ax := axes(ax))
        return ax

    def __str__(self) -> str:
        return repr(self._protocol)

    def _repr_html_(self) -> str:
        return self._protocol.to_html()

    def __format__(self, spec: str) -> str:
        return format(repr(self), spec)
