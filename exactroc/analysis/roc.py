"""`roc`: true against false positives, as a test's threshold moves."""

from __future__ import annotations

import heapq
import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from exactroc.analysis.plans import (
    bind,
    by_look,
    checked_tunable,
    describe_n,
    look_sizes,
    plan_for,
    single_truth,
    total,
)
from exactroc.core import checks
from exactroc.core.decision import Decision
from exactroc.core.display import Result, Summary
from exactroc.core.families import Tunable
from exactroc.core.looks import Looks
from exactroc.core.protocols import Curve, Span, Test, Truth
from exactroc.core.table import Table, show
from exactroc.numerics.arrays import Floats, Values, exp
from exactroc.plot import charts
from exactroc.plot.style import axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def likelihood_ratio(log_tpr: Values, log_fpr: Values) -> Floats:
    """tpr / fpr from their logs. It is 1 where nothing is rejected, which tells nothing."""
    with np.errstate(invalid="ignore"):
        return np.asarray(exp(np.where(log_tpr == log_fpr, 0.0, log_tpr - log_fpr)))


@dataclass(frozen=True, repr=False, eq=False)
class Roc(Result):
    """An ROC curve from (0, 0) to (1, 1).

    Point i rejects every outcome whose evidence is `thresholds[i]` or stronger.
    """

    test: Tunable
    n: int | Looks
    theta: Any
    null: Any
    _curve: Curve

    @property
    def fpr(self) -> Floats:
        """P(reject | null), rising."""
        return self._curve.fpr

    @property
    def tpr(self) -> Floats:
        """P(reject | theta), rising."""
        return self._curve.tpr

    @cached_property
    def log_rates(self) -> tuple[Floats, Floats]:
        """log fpr and log tpr. For one count at a fixed n they go on below underflow."""
        return self._curve.log_rates()

    @cached_property
    def log_thresholds(self) -> Floats:
        """The logs of `thresholds`, which neither overflow nor underflow."""
        return np.asarray(self.test.log_thresholds(self._curve.strength))

    @cached_property
    def thresholds(self) -> Floats:
        """The p-value, BF10 or critical level of the weakest outcome that each point rejects."""
        return np.asarray(exp(self.log_thresholds))

    @cached_property
    def lr_plus(self) -> Floats:
        """tpr / fpr, the slope of the chord from the origin. At the origin it is 1."""
        log_fpr, log_tpr = self.log_rates
        return likelihood_ratio(log_tpr, log_fpr)

    @cached_property
    def auc(self) -> float:
        """The area under the curve: trapezoidal, but by quadrature for t at a fixed n."""
        area = self._curve.auc
        return min(float(np.trapezoid(self.tpr, self.fpr)) if area is None else area, 1.0)

    @property
    def resolution(self) -> float:
        """How far in tpr the curve may stray between its points; 0 when none is left out."""
        return self._curve.error

    @property
    def table(self) -> Table:
        """One row for each point."""
        columns = {"fpr": self.fpr, "tpr": self.tpr, "lr_plus": self.lr_plus}
        return Table({self.test.threshold_name: self.thresholds} | columns)

    def plot(self, ax: Axes | None = None, *, label: str | None = None, **style: Any) -> Axes:
        """Draw the curve. Further keywords go to matplotlib's `plot`."""
        ax = axes(ax)
        label = label or f"{type(self.test).__name__} (AUC {self.auc:.3f})"
        series = {label: (self.fpr, self.tpr)}
        charts.lines(ax, series, "False positive rate", "True positive rate", **style)
        return ax

    def _summary(self) -> Summary:
        facts: dict[str, object] = {"null": self.null, "auc": self.auc, "points": len(self.fpr)}
        if self.resolution:
            facts["between points"] = f"tpr within {self.resolution:.2g}"
        title = f"ROC curve of {self.test}, {describe_n(self.n)}, theta = {show(self.theta)}"
        return Summary(title, facts)


class _Point(NamedTuple):
    fpr: float
    tpr: float
    span: Span


def _sequential_curve(test: Tunable, looks: Looks, truth: Truth, null: Truth) -> Curve:
    """Each threshold needs a pass of its own, so fill the largest gap first while it is cheap."""
    held = test.with_acceptance_held()
    least, most = test.cut_limits[0], 700.0
    points = [_Point(0, 0, Span(math.inf, math.inf)), _Point(1, 1, Span(-math.inf, -math.inf))]
    gaps: list[tuple[float, _Point, _Point]] = []

    def note_gap(strict: _Point, liberal: _Point) -> None:
        high, low = min(strict.span.kept, most), max(liberal.span.rejected, least)
        if high - low > 1e-10 * max(1, abs(low)):  # closer strengths differ by rounding
            width, height = liberal.fpr - strict.fpr, liberal.tpr - strict.tpr
            heapq.heappush(gaps, (-height * (width + height / 16), strict, liberal))

    note_gap(*points)
    for _ in range(test.model.curve_budget(test, looks)):
        if not gaps:
            break
        _, strict, liberal = heapq.heappop(gaps)
        ends = max(liberal.span.rejected, least), min(strict.span.kept, most)
        middle = math.sinh(sum(map(math.asinh, ends)) / 2)
        regions = bind(held.retuned(held.threshold_at(middle)), looks)
        fpr, tpr = (total(by_look(regions.under(t), Decision.REJECT)) for t in (null, truth))
        lower, upper = regions.span(held)
        points.append(point := _Point(float(fpr), float(tpr), lower & upper))
        note_gap(strict, point)
        note_gap(point, liberal)

    points.sort(key=lambda point: -point.span.rejected)
    rates = np.maximum.accumulate([point[:2] for point in points])
    # A strength that no surviving path can reach adds no point.
    new = np.r_[True, np.diff(rates, axis=0).any(axis=1)]
    strength = np.array([point.span.rejected for point in points])
    unresolved = max((liberal.tpr - strict.tpr for _, strict, liberal in gaps), default=0.0)
    return Curve(rates[new, 0], rates[new, 1], strength[new], error=unresolved)


def roc(test: Test, n: int | Looks, theta: Any, *, null: Any = None) -> Roc:
    """The whole ROC curve, with one point for each distinct strength of evidence.

    It varies alpha, one Bayes factor threshold, or a ROPE test's level; the test's own threshold
    plays no part. Under `Looks` the accept boundary stays where the test puts it. A long schedule
    gets a subset of its points, each exact: see `Roc.resolution`.

    Parameters
    ----------
    test : Test
    n : int or Looks
    theta : float or prior
        The truth behind true positives.
    null : float or prior, optional
        The truth behind false positives. By default the test's point null, the middle of its ROPE,
        or for two arms their weighted mean. An interval null has no default.

    Examples
    --------
    How well can 20 flips tell a 70% coin from a fair one?

    >>> import exactroc as er
    >>> round(er.roc(er.BayesFactor(), n=20, theta=0.7).auc, 6)
    0.823098
    """
    test = checked_tunable(test)
    plan = plan_for(test, n, single=True)
    truth = single_truth(test.model, theta)
    last = look_sizes(plan)[..., -1]
    under_null = test.model.null_truth(test, null, truth, last)
    if under_null is None or under_null.shape:
        allowed = "one value or a prior (this test has no default)" if null is None else "one value"
        raise ValueError(checks.complaint("null", null, allowed))
    if isinstance(plan, Looks):
        curve = _sequential_curve(test, plan, truth, under_null)
    else:
        curve = test.model.curve(test, int(last), truth, under_null)
    n = n if isinstance(n, Looks) else int(last)
    return Roc(test, n, truth.items()[0], under_null.items()[0], curve)
