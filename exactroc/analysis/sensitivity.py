"""`prior_sensitivity`: one data set's Bayes factor under many priors."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from exactroc.analysis.plans import describe_n
from exactroc.core import checks
from exactroc.core.decision import Decision
from exactroc.core.display import Result, Summary
from exactroc.core.isolation import isolated
from exactroc.core.table import Table, column, show
from exactroc.families.bayes_factor import BayesFactorTest
from exactroc.numerics.arrays import Floats, exp
from exactroc.plot import charts
from exactroc.plot.style import axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class Sensitivity(Result):
    """A Bayes factor, and the test's decision, for each of several priors."""

    test: BayesFactorTest
    outcome: Any
    n: int | tuple[int, int]
    labels: tuple[Any, ...]
    priors: tuple[Any, ...]
    log_bf10: Floats
    decisions: tuple[Decision, ...]

    @property
    def bf10(self) -> Floats:
        """BF10 under each prior."""
        return np.asarray(exp(self.log_bf10))

    @property
    def robust(self) -> bool:
        """Whether every prior leads to the same decision."""
        return len(set(self.decisions)) == 1

    @property
    def table(self) -> Table:
        """One row for each prior."""
        decisions = [decision.name.lower() for decision in self.decisions]
        columns = {"bf10": self.bf10, "log_bf10": self.log_bf10, "decision": decisions}
        return Table({"label": self.labels} | columns)

    def plot(self, ax: Axes | None = None, *, xlabel: str = "Prior") -> Axes:
        """Draw BF10 against the labels, between the test's thresholds."""
        ax = axes(ax)
        x, name = column(self.labels), f"BF10 of outcome {show(self.outcome)}, {describe_n(self.n)}"
        numeric = x.dtype != object
        if numeric:
            charts.lines(ax, {"": (x, self.bf10)}, xlabel, name)
        else:
            charts.dots(ax, list(map(show, self.labels)), self.bf10, name)
        along = "y" if numeric else "x"
        for threshold in {*self.test.tail_thresholds, self.test.accept_threshold} - {0}:
            charts.rule(ax, **{along: float(threshold)})
        ax.set(**{f"{along}scale": "log"})
        charts.log_axis(ax.yaxis if numeric else ax.xaxis)
        return ax

    def _summary(self) -> Summary:
        facts = {"BF10 ranges over": (self.bf10.min(), self.bf10.max()), "robust": self.robust}
        title = f"Prior sensitivity of outcome {show(self.outcome)}, {describe_n(self.n)}"
        return Summary(title, facts, self.table)


@isolated
def prior_sensitivity(test: BayesFactorTest, outcome: Any, n: Any, priors: Any) -> Sensitivity:
    """One data set's Bayes factor under each of a family of priors.

    Parameters
    ----------
    test : BayesFactor
        Gives the null, the alternative and the thresholds. Its own prior is replaced.
    outcome : y, t or (y1, y2)
    n : int
    priors : list of priors, or dict of label to prior
        Numeric labels, such as each prior's scale, become the plot's x axis.

    Examples
    --------
    Is 15 heads in 20 flips evidence of bias, whatever the prior's width?

    >>> import exactroc as er
    >>> priors = {a: er.Beta(a, a) for a in (0.5, 1, 5, 50)}
    >>> result = er.prior_sensitivity(er.BayesFactor(3), 15, 20, priors)
    >>> result.bf10.round(2), result.robust
    (array([2.4 , 3.22, 3.3 , 1.39]), False)
    """
    if not isinstance(test, BayesFactorTest):
        raise TypeError(checks.complaint("test", test, "a BayesFactor"))
    checks.integer("n", test.with_group_sizes(n)[1])
    listed = priors.values() if isinstance(priors, Mapping) else priors
    family = tuple(listed) if isinstance(listed, Iterable) else ()
    if not family:
        raise ValueError(checks.complaint("priors", priors, "a list or dict of one or more priors"))
    tests = [test.replace(prior=prior) for prior in family]
    log_bf10 = np.array([each.log_bf10(outcome, n) for each in tests])
    if log_bf10.ndim != 1:
        raise ValueError(checks.complaint("outcome", outcome, "that of a single data set"))
    labels = tuple(priors if isinstance(priors, Mapping) else map(repr, family))
    decisions = tuple(each.decide(outcome, n) for each in tests)
    return Sensitivity(test, outcome, n, labels, family, log_bf10, decisions)
