"""`simulate`: the Monte Carlo cross-check. It uses no region and no rate of the engines."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from exactroc.analysis.plans import (
    describe_n,
    echoed,
    look_sizes,
    plan_for,
    with_group_sizes,
)
from exactroc.core import checks, limits
from exactroc.core.decision import Decision
from exactroc.core.display import Result, Summary
from exactroc.core.isolation import isolated
from exactroc.core.looks import Looks
from exactroc.core.protocols import Test
from exactroc.core.table import Table, column, show
from exactroc.numerics.arrays import Values, unwrap
from exactroc.plot import charts
from exactroc.plot.style import axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BATCH = 100_000


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(Result):
    """Counts from `reps` simulated studies: scalars for scalar input, and otherwise arrays."""

    test: Test
    n: Any
    theta: Any
    reps: int
    rejections: Values
    acceptances: Values
    mean_n: Values
    table: Table

    @property
    def reject(self) -> Values:
        """The share of studies that rejected H0."""
        return self.rejections / self.reps

    @property
    def accept(self) -> Values:
        """The share that accepted H0."""
        return self.acceptances / self.reps

    @property
    def undecided(self) -> Values:
        """The share that ended with no decision."""
        return (self.reps - self.rejections - self.acceptances) / self.reps

    @property
    def standard_error(self) -> Values:
        """The Monte Carlo standard error of `reject`."""
        return unwrap(np.sqrt(self.reject * (1 - self.reject) / self.reps))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the simulated rates."""
        ax = axes(ax)
        if np.ndim(self.rejections):
            charts.rate_lines(ax, self.table)
        else:
            shares = {"reject": self.reject, "undecided": self.undecided, "accept": self.accept}
            charts.bars(ax, shares, f"Share of {self.reps:,} studies")
        return ax

    def _summary(self) -> Summary:
        title = f"{self.reps:,} simulated studies of {self.test}, {describe_n(self.n)}"
        if np.ndim(self.rejections):
            return Summary(title, {}, self.table)
        names = ("reject", "standard_error", "accept", "undecided", "mean_n")
        return Summary(f"{title}, theta = {show(self.theta)}", {k: getattr(self, k) for k in names})


def _run(
    test: Test, theta: Any, looks: Looks, reps: int, rng: np.random.Generator
) -> tuple[int, int, int]:
    """Rejections, acceptances and the total sample size of `reps` studies."""
    final, ended_at = np.zeros(reps, dtype=int), np.zeros(reps, dtype=int)
    stop_on = [int(decision) for decision in Decision if looks.stops_on(decision)]
    last, interim = test.decision_rule, test.decision_rule.interim(looks.stop_on)
    running = np.arange(reps)
    for n, outcomes in zip(looks, test.model.sample(theta, looks.ns, reps, rng), strict=True):
        rule = last if n == looks.ns[-1] else interim
        final[running], ended_at[running] = test.model.decisions(rule, outcomes[running], n), n
        running = running[~np.isin(final[running], stop_on)]
        if not running.size:
            break
    counts = (np.sum(final == Decision.REJECT), np.sum(final == Decision.ACCEPT), ended_at.sum())
    return int(counts[0]), int(counts[1]), int(counts[2])


@isolated
def simulate(test: Test, n: Any, theta: Any, *, reps: int, rng: Any = None) -> Simulation:
    """Draw `reps` data sets, and apply the test to each as an analyst would.

    Parameters
    ----------
    test : Test
    n : int, array of int, or Looks
    theta : float, array, or prior
        It broadcasts against `n`. A prior gives each study a theta of its own.
    reps : int
    rng : int or numpy.random.Generator, optional

    Examples
    --------
    >>> import exactroc as er
    >>> test = er.BayesFactor(3)
    >>> run = er.simulate(test, n=20, theta=0.7, reps=10_000, rng=1)
    >>> abs(run.reject - er.rates(test, 20, 0.7).reject) < 4 * run.standard_error
    True
    """
    sized, first_size = with_group_sizes(test, n)
    plan = plan_for(sized, first_size)
    truth, ns = test.model.truth(theta), look_sizes(plan)
    shape = checks.broadcast(n=ns.shape[:-1], theta=truth.shape)
    decisions_per_rep = max(int(np.prod(shape)), 1) * ns.shape[-1]
    reps = checks.integer(
        "reps", reps, 1, max(limits.MAX_SIMULATED_DECISIONS // decisions_per_rep, 1)
    )
    generator = checks.generator(rng)
    thetas = np.broadcast_to(column(truth.items()).reshape(truth.shape), shape).ravel()
    schedules = np.broadcast_to(ns, (*shape, ns.shape[-1])).reshape(-1, ns.shape[-1])
    counts = np.zeros((3, len(thetas)), dtype=np.int64)
    for cell, (value, sizes) in enumerate(zip(thetas.tolist(), schedules.tolist(), strict=True)):
        looks = plan if isinstance(plan, Looks) else Looks(sizes)
        for done in range(0, reps, _BATCH):
            counts[:, cell] += _run(sized, value, looks, min(_BATCH, reps - done), generator)
    shares = {"reject": counts[0], "accept": counts[1], "undecided": reps - counts[0] - counts[1]}
    table = Table(
        {"n": schedules[:, -1], "theta": thetas} | {k: v / reps for k, v in shares.items()}
    )
    rejections, acceptances, trials = (unwrap(row.reshape(shape)) for row in counts)
    n, theta = echoed(n, plan, test), copy.deepcopy(theta)
    return Simulation(test, n, theta, reps, rejections, acceptances, trials / reps, table)
