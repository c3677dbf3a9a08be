"""`rates`: the probabilities of a test's regions."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from exactroc.analysis.observed import checked_observed, probabilities_given
from exactroc.analysis.plans import (
    NEAR_TIE,
    Plan,
    bind,
    describe_n,
    echoed,
    look_sizes,
    plan_for,
    total,
    with_group_sizes,
)
from exactroc.core import checks
from exactroc.core.decision import Decision, Region
from exactroc.core.display import Result, Summary
from exactroc.core.isolation import isolated
from exactroc.core.looks import Looks
from exactroc.core.probabilities import RegionProbabilities, TrueParameter, by_look
from exactroc.core.protocols import Test
from exactroc.core.table import Table, column, show
from exactroc.numerics.arrays import Values, unwrap
from exactroc.plot import charts
from exactroc.plot.style import axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DECISIONS = ("reject", "undecided", "accept")
_MOST_RUNNING_SUMS = 7


@dataclass(frozen=True, repr=False, eq=False)
class Rates(Result):
    """The probability of each decision: floats for scalar input, and otherwise arrays.

    Each is worked out when it is first read.
    """

    test: Test
    n: Any
    theta: Any
    observed: Any
    _plan: Plan
    _truth: TrueParameter
    _mass: RegionProbabilities

    @cached_property
    def reject(self) -> Values:
        """P(reject H0): the false positive rate under H0, and elsewhere the power."""
        return unwrap(total(self.reject_by_look))

    @cached_property
    def reject_lower(self) -> Values:
        """P(the outcome falls in RL_y)."""
        return unwrap(total(self._mass.of(Region.REJECT_LOWER)))

    @cached_property
    def reject_upper(self) -> Values:
        """P(the outcome falls in RU_y)."""
        return unwrap(total(self._mass.of(Region.REJECT_UPPER)))

    @cached_property
    def accept(self) -> Values:
        """P(accept H0)."""
        return unwrap(total(self.accept_by_look))

    @cached_property
    def undecided(self) -> Values:
        """P(no decision by the end)."""
        return unwrap(total(self._mass.of(Region.UNDECIDED)))

    @cached_property
    def log_reject(self) -> Values:
        """log P(reject H0). For one count it goes on where `reject` underflows."""
        return unwrap(np.minimum(self._mass.log_reject(), 0.0))

    @cached_property
    def reject_by_look(self) -> NDArray[Any]:
        """P(stop and reject at each look), not cumulative. The look axis is last."""
        return by_look(self._mass, Decision.REJECT)

    @cached_property
    def accept_by_look(self) -> NDArray[Any]:
        """P(stop and accept at each look), not cumulative. The look axis is last."""
        return by_look(self._mass, Decision.ACCEPT)

    @property
    def error_estimate(self) -> float:
        """The absolute error from quadrature or omitted outcomes; 0 for a finite sum."""
        return self._mass.error

    @cached_property
    def expected_n(self) -> Values:
        """The mean sample size at which the study ends."""
        return unwrap(expected_size(self._mass, self._plan))

    def n_quantile(self, q: Any) -> Values:
        """The first look by which the study has ended with probability q or more.

        An array q gets leading axes of its own, as in `numpy.quantile`.
        """
        q = checks.reals("q", q, 0, 1)
        q = q.reshape(q.shape + (1,) * np.ndim(self.reject))
        checks.broadcast(q=q.shape, rates=np.shape(self.reject))
        decided = self.reject_by_look + self.accept_by_look
        ended = np.cumsum(decided.astype(float), axis=-1)
        ending = decided + self._mass.of(Region.UNDECIDED)
        goes_on = np.logical_or.accumulate((ending > 0)[..., :0:-1], axis=-1)[..., ::-1]
        # A sum that is q but for rounding has reached it, unless q asks for certainty.
        needed = np.where(q < 1, q * (1 - NEAR_TIE), np.inf)
        look = ((ended[..., :-1] < needed[..., None]) & goes_on).sum(axis=-1, keepdims=True)
        ns = np.broadcast_to(look_sizes(self._plan), (*look.shape[:-1], ended.shape[-1]))
        return unwrap(np.take_along_axis(ns, look, axis=-1)[..., 0])

    @property
    def table(self) -> Table:
        """One row for each n and theta."""
        shape = np.shape(self.reject)
        thetas = column(self._truth.items()).reshape(self._truth.shape)
        columns = {"n": look_sizes(self._plan)[..., -1], "theta": thetas}
        columns |= {name: getattr(self, name) for name in self._shown}
        return Table({name: np.broadcast_to(v, shape).ravel() for name, v in columns.items()})

    @property
    def _shown(self) -> tuple[str, ...]:
        sequential = ("expected_n",) if isinstance(self._plan, Looks) else ()
        return ("reject", "reject_lower", "reject_upper", "accept", "undecided", *sequential)

    def plot(self, ax: Axes | None = None, *, label: str | None = None) -> Axes:
        """Draw the rates against n or theta; for a schedule and a few thetas, look by look.

        With a `label` only P(reject) is drawn, under that name, so that results can share axes.
        """
        ax = axes(ax)
        if isinstance(self._plan, Looks) and np.size(self.reject) <= _MOST_RUNNING_SUMS:
            self._draw_running_sums(ax, self._plan, label)
        elif np.ndim(self.reject):
            charts.rate_lines(ax, self.table, label)
        elif label:
            charts.bars(ax, {label: float(self.reject)}, "P(reject H0)")
        else:
            charts.bars(ax, {k: float(getattr(self, k)) for k in _DECISIONS}, "Probability")
        return ax

    def _draw_running_sums(self, ax: Axes, looks: Looks, label: str | None) -> None:
        thetas, stops = self._truth.items(), self.reject_by_look.reshape(-1, len(looks))
        if len(thetas) > 1:
            names = [f"{label + ', ' if label else ''}θ = {show(theta)}" for theta in thetas]
        else:
            names = [label] if label else ["reject", "accept"]
            stops = np.vstack([stops, self.accept_by_look])
        sums = np.cumsum(stops.astype(float), axis=1)
        series = {name: (looks.ns, row) for name, row in zip(names, sums, strict=False)}
        decided = "stopped" if "accept" in series else "rejected H0"
        charts.lines(ax, series, "n", f"Probability of having {decided}", drawstyle="steps-post")

    def _summary(self) -> Summary:
        title = f"Rates of {self.test}, {describe_n(self.n)}"
        if self.observed is not None:
            title += f", given {show(self.observed[0])} at n = {self.observed[1]}"
        if np.ndim(self.reject):
            return Summary(title, self.test.model.assumptions, self.table)
        facts = {name: getattr(self, name) for name in self._shown} | self.test.model.assumptions
        return Summary(f"{title}, theta = {show(self._truth.items()[0])}", facts)


def expected_size(mass: RegionProbabilities, plan: Plan) -> NDArray[Any]:
    ns = look_sizes(plan)
    stops = by_look(mass, Decision.REJECT)
    if isinstance(plan, Looks):
        stops = stops + by_look(mass, Decision.ACCEPT)
    saved = (stops * (ns[..., -1:] - ns).astype(stops.dtype)).sum(axis=-1)
    first, last = (ns[..., i].astype(stops.dtype) for i in (0, -1))
    return np.asarray(np.maximum(last - saved, first), dtype=stops.dtype)


@isolated
def rates(test: Test, n: Any, theta: Any, *, exact: bool = False, observed: Any = None) -> Rates:
    """The probability of each decision: for counts, Σ P(Y = y | θ) over each region.

    Parameters
    ----------
    test : Test
    n : int, array of int, or Looks
        With two groups, a tuple (n1, n2) gives both sizes.
    theta : float, array, or prior
        The truth. It broadcasts against `n`. A prior averages the rates over it.
    exact : bool
        Give `Fraction`s. Only for counts, where the rates are rational.
    observed : (outcome, n so far), optional
        Give the rates of a study that has got this far without stopping: its conditional power. A
        prior as `theta` is updated by these data, which gives predictive power. For counts, and z.

    Examples
    --------
    How often does BF10 > 3 call a fair coin biased, and how often does it catch a 70% coin?

    >>> import exactroc as er
    >>> er.rates(er.BayesFactor(3), n=20, theta=[0.5, 0.7]).reject.round(6)
    array([0.041389, 0.416414])
    >>> er.rates(er.BayesFactor(3), n=20, theta=0.5, exact=True).reject
    Fraction(5425, 131072)
    """
    sized, first_size = with_group_sizes(test, n)
    plan, truth = plan_for(sized, first_size), test.model.truth(theta)
    checks.broadcast(n=look_sizes(plan).shape[:-1], theta=truth.shape)
    exact = checks.flag("exact", exact)
    if observed is None:
        regions = bind(sized, plan)
        mass = regions.exactly_under(truth) if exact else regions.under(truth)
    else:
        data = checked_observed(sized, observed)
        mass = probabilities_given(sized, plan, truth, data, exact=exact)
    theta, observed = copy.deepcopy((theta, observed))
    return Rates(test, echoed(n, plan, test), theta, observed, plan, truth, mass)
