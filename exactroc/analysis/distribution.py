"""`distribution`: the law of any quantity at the look and outcome where the study ends."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from exactroc.analysis import quantities
from exactroc.analysis.plans import (
    Plan,
    bind,
    describe_n,
    echoed,
    look_sizes,
    plan_for,
    single_truth,
    with_group_sizes,
)
from exactroc.core import checks
from exactroc.core.decision import Decision, Region, checked_decision
from exactroc.core.display import Result, Summary
from exactroc.core.isolation import isolated
from exactroc.core.law import Law, Quantity
from exactroc.core.looks import Looks
from exactroc.core.probabilities import TrueParameter
from exactroc.core.protocols import Test
from exactroc.core.table import show
from exactroc.engine.law import DiscreteLaw, Ending, Endings
from exactroc.numerics.arrays import Floats, Values, exp, log, unwrap
from exactroc.plot import laws
from exactroc.plot.style import axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_MOST_STEMS, _BINS = 80, 60


@dataclass(frozen=True, repr=False, eq=False)
class Distribution(Result):
    """The law of a quantity where the study ends.

    Attributes
    ----------
    name : str
        What the quantity is.
    given : Decision or None
        The decision that it is conditioned on.
    """

    test: Test
    n: Any
    theta: Any
    name: str
    given: Decision | None
    _law: Law
    _in_logs: bool
    _thresholds: list[float]

    @property
    def probability(self) -> float:
        """The probability of the decision `given`; 1 if there is none."""
        return 1.0 if self.given is None else self._law.probability

    @cached_property
    def mean(self) -> float:
        """The mean. It is inf if it diverges one way, and a ValueError if it cannot be given."""
        return self._law.moment(1, 0.0)

    @cached_property
    def std(self) -> float:
        """The standard deviation. It is inf if the variance diverges."""
        return self._law.moment(2, self.mean) if math.isfinite(self.mean) else math.inf

    def _numbers(self, keys: Values) -> Values:
        return exp(keys) if self._in_logs else keys

    def cdf(self, x: Any) -> Values:
        """P(the quantity ≤ x). A value that equals x but for rounding counts."""
        x = checks.reals("x", x, infinite=True)
        keys = log(np.maximum(x.ravel(), 0)) if self._in_logs else x.ravel()
        return unwrap(self._law.cdf(keys).reshape(x.shape) * ((x >= 0) | (not self._in_logs)))

    def quantile(self, q: Any) -> Values:
        """The least x whose cdf reaches q."""
        q = checks.reals("q", q, 0, 1)
        return unwrap(self._numbers(self._law.quantile(q.ravel())).reshape(q.shape))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the law, with the test's thresholds. A Bayes factor gets a logarithmic axis."""
        ax, logarithmic = axes(ax), self.name == "BF10"
        label = self.name if self.name in ("BF10", "p-value") else self.name.capitalize()
        if self.given is not None:
            label += f", given the decision {self.given.name.lower()!r}"
        marks = [x for x in self._thresholds if x > 0 or not logarithmic]
        if atoms := self._law.atoms(_MOST_STEMS):
            laws.stems(ax, self._drawable(self._numbers(atoms[0])), atoms[1])
        else:
            ends = np.r_[self._drawable(self.quantile([0.002, 0.998])), marks]
            spacing = np.geomspace if logarithmic else np.linspace
            edges: Floats = spacing(ends.min(), ends.max(), _BINS + 1)
            laws.histogram(ax, edges, np.diff(self.cdf(edges[1:]), prepend=0))
        laws.finish(ax, label, marks, logarithmic=logarithmic)
        return ax

    def _drawable(self, x: Floats) -> Floats:
        return np.clip(x, 1e-100 if self.name == "BF10" else -1e100, 1e100)

    def _summary(self) -> Summary:
        facts: dict[str, object] = {}
        if self.given is not None:
            facts["given"] = f"{self.given.name.lower()}, with probability {self.probability:.6g}"
        if self.name != "BF10":  # whose mean says little, and may cost a pass over every outcome
            try:
                facts |= {"mean": self.mean, "std": self.std}
            except (ValueError, ArithmeticError):
                facts["mean"] = "not available: see .mean"
        for q, value in zip(
            _SHOWN_QUANTILES, self.quantile(_SHOWN_QUANTILES).tolist(), strict=True
        ):
            facts[f"{q:.0%} quantile"] = value
        title = f"Distribution of the {self.name} of {self.test}, {describe_n(self.n)}"
        return Summary(f"{title}, theta = {show(self.theta)}", facts)


class _LooksEndedAt(Endings):
    """The law of n needs only the rates, look by look."""

    def __init__(self, test: Test, plan: Plan, truth: TrueParameter) -> None:
        self._ns, self._mass = look_sizes(plan), bind(test, plan).under(truth)
        self.omitted = self._mass.error

    def probable(self, quantity: Quantity) -> Iterator[Ending]:
        return (Ending(self._ns, self._ns, log(self._mass.of(r)), r.decision) for r in Region)

    def every(self, quantity: Quantity) -> Iterator[Ending]:
        return self.probable(quantity)


def law_of(
    test: Test, plan: Plan, truth: TrueParameter, quantity: Quantity, given: Decision | None = None
) -> Law:
    looks = plan if isinstance(plan, Looks) else Looks(plan)
    return test.model.law(test.decision_rule, looks, truth, quantity, given)


@isolated
def distribution(
    test: Test,
    n: Any,
    theta: Any,
    of: str | Callable[..., Any] = "evidence",
    *,
    given: Decision | str | None = None,
    vectorized: bool = False,
) -> Distribution:
    """The law of a quantity at the look and outcome where the study ends.

    For counts it is a finite sum. For t it rests on quadrature, good to 1e-9 in probability.

    Parameters
    ----------
    test : Test
    n : int or Looks
    theta : float, pair, or prior
    of : {"evidence", "estimate", "n"} or callable
        "evidence" is the test's p-value, BF10, posterior probability or statistic. "estimate" is
        y/n, the difference of the two proportions, or the observed d. A function takes
        `(outcome, n)`. If it gives booleans, the mean is their probability.
    given : Decision, "reject", "accept" or "undecided", optional
        Condition on the study's ending with this decision.
    vectorized : bool
        Whether the function takes arrays.

    Examples
    --------
    The winner's curse: a 55% coin that is found to be biased in 100 flips looks like a 63% coin.

    >>> import exactroc as er
    >>> round(er.distribution(er.PValue(), 100, 0.55, "estimate", given="reject").mean, 4)
    0.6282
    """
    sized, first_size = with_group_sizes(test, n)
    plan, truth = plan_for(sized, first_size, single=True), single_truth(test.model, theta)
    decision = None if given is None else checked_decision("given", given)
    ns, thresholds = tuple(look_sizes(plan).tolist()), list[float]()
    if checks.flag("vectorized", vectorized) and not callable(of):
        raise ValueError(
            checks.complaint("vectorized", vectorized, "False unless of is a function")
        )
    if callable(of):
        if sized is not test:
            allowed = (
                "group 1's size, since your function is told only that; give the test ratio=n2/n1"
            )
            raise ValueError(checks.complaint("n", n, allowed))
        name, quantity = "function", quantities.function_quantity(of, vectorized)
    elif checks.choice("of", of, ("evidence", "estimate", "n")) == "evidence":
        name, quantity = (
            quantities.evidence_of(sized, ns).name,
            quantities.evidence_quantity(sized, ns),
        )
        thresholds = quantities.thresholds_of(sized, ns)
    elif of == "estimate":
        name, quantity = of, quantities.estimate_quantity(sized)
    else:
        name, quantity = "final n", quantities.FINAL_N
    if name == "final n":
        law: Law = DiscreteLaw(_LooksEndedAt(sized, plan, truth), quantity, decision)
    else:
        law = law_of(sized, plan, truth, quantity, decision)
    theta = truth.items()[0]
    return Distribution(
        test, echoed(n, plan, test), theta, name, decision, law, quantity.in_logs, thresholds
    )
