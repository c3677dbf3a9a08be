"""The curve that `roc` gives, and its figure."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from exactroc.analysis.plans import (
    bind,
    default_null_truth,
    describe_n,
    look_sizes,
    plan_for,
    single_truth,
    total,
    with_group_sizes,
)
from exactroc.core.decision import Decision
from exactroc.core.display import Result, Summary
from exactroc.core.looks import Looks
from exactroc.core.probabilities import by_look
from exactroc.core.protocols import Curve
from exactroc.core.table import Table, show
from exactroc.families.base import Tunable
from exactroc.numerics.arrays import Floats, Values, exp
from exactroc.plot.curves import roc_curve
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
    n: int | tuple[int, int] | Looks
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
        """The p-value, BF10, level, probability or statistic of each point's weakest outcome."""
        return np.asarray(self.test.thresholds(self._curve.strength))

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

    @cached_property
    def operating_point(self) -> tuple[float, float]:
        """(fpr, tpr) at the test's own threshold."""
        test, n = with_group_sizes(self.test, self.n)
        plan, truth = plan_for(test, n), single_truth(test.model, self.theta)
        null = default_null_truth(test, self.null, truth, look_sizes(plan)[..., -1])
        assert null is not None
        regions = bind(test, plan)
        fpr, tpr = (total(by_look(regions.under(t), Decision.REJECT)) for t in (null, truth))
        return float(fpr), float(tpr)

    def plot(self, ax: Axes | None = None, *, label: str | None = None, **style: Any) -> Axes:
        """Draw the curve, with a ring at the test's own threshold.

        The title names n, theta and the null, where all the curves on the axes share them.
        Further keywords go to matplotlib's `plot`.
        """
        ax = axes(ax)
        roc_curve(
            ax,
            (self.fpr, self.tpr),
            self.operating_point,
            {"n": self.n, "θ": self.theta, "null": self.null},
            label=label,
            default_label=f"{type(self.test).__name__} (AUC {self.auc:.3f})",
            **style,
        )
        return ax

    def _summary(self) -> Summary:
        facts: dict[str, object] = {"null": self.null, "auc": self.auc, "points": len(self.fpr)}
        if self.resolution:
            facts["between points"] = f"tpr within {self.resolution:.2g}"
        title = f"ROC curve of {self.test}, {describe_n(self.n)}, theta = {show(self.theta)}"
        return Summary(title, facts)
