"""`compare`: whether one ROC curve lies above another."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from exactroc.analysis.plans import describe_n
from exactroc.analysis.roc_curve import Roc
from exactroc.core import checks
from exactroc.core.display import Result, Summary
from exactroc.core.isolation import isolated
from exactroc.core.table import show
from exactroc.numerics.arrays import Floats, Values
from exactroc.plot.style import axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The accuracy promised for rates. Curves that differ by less, in either rate, do not differ.
_RELATIVE_ERROR = 1e-9
# A curve with a resolution above this is a subset of its points, as under a long schedule.
_COARSE = 1e-4


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """How two ROC curves lie.

    Attributes
    ----------
    verdict : {"identical", "first", "second", "crossing"}
        "first" means that the first curve is nowhere lower, and somewhere higher.
    gap : float
        The largest difference in tpr, first minus second, with its sign.
    gap_fpr : float
        The false positive rate at which it lies.
    """

    first: Roc
    second: Roc
    verdict: Literal["identical", "first", "second", "crossing"]
    gap: float
    gap_fpr: float

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw both curves."""
        ax = axes(ax)
        self.first.plot(ax, label=f"first: {type(self.first.test).__name__}")
        return self.second.plot(
            ax, label=f"second: {type(self.second.test).__name__}", linestyle="--"
        )

    def _summary(self) -> Summary:
        facts = {
            name: f"{curve.test}, {describe_n(curve.n)}, theta = {show(curve.theta)}"
            for name, curve in (("first", self.first), ("second", self.second))
        } | {"null": show(self.first.null), "verdict": self.verdict}
        gap = {"largest gap": f"{self.gap:+.6g} at fpr {self.gap_fpr:.6g}"} if self.gap else {}
        if resolution := max(self.first.resolution, self.second.resolution):
            gap["resolution"] = f"a gap under {resolution:.2g} may go unseen"
        return Summary("Comparison of two ROC curves", {**facts, **gap})


def _height(curve: Roc, log_fpr: Floats) -> Floats:
    """The curve's tpr, interpolated linearly from logs since fpr may underflow."""
    knots = curve.log_rates[0]
    right = np.clip(np.searchsorted(knots, log_fpr, side="right"), 1, len(knots) - 1)
    low, high = knots[right - 1], knots[right]
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        share = (np.exp(log_fpr - high) - np.exp(low - high)) / -np.expm1(low - high)
    share = np.clip(np.nan_to_num(share, nan=1.0), 0, 1)
    return np.asarray(curve.tpr[right - 1] + share * (curve.tpr[right] - curve.tpr[right - 1]))


def _uncertainty(curve: Roc, log_fpr: Floats) -> Values:
    """How far the true curve may be from the chords: on a coarse one, by how much it bends."""
    if curve.resolution <= _COARSE:
        return curve.resolution
    width, rise = np.maximum(np.diff(curve.fpr), 1e-100), np.diff(curve.tpr)
    bend = np.r_[np.inf, np.abs(np.diff(rise / width)) / (width[1:] + width[:-1]), np.inf]
    # A parabola strays by bend·width²/4. Allow four times that, within the segment's own rise.
    stray = np.minimum(np.maximum(bend[1:], bend[:-1]) * width**2, rise)
    segment = np.clip(np.searchsorted(curve.log_rates[0], log_fpr) - 1, 0, len(stray) - 1)
    return np.minimum(stray[segment], curve.resolution)


def _lead(ahead: Roc, behind: Roc) -> tuple[float, float]:
    """The most by which one curve is surely above the other, and where."""
    log_fpr = np.union1d(ahead.log_rates[0], behind.log_rates[0])
    slack = _RELATIVE_ERROR * np.maximum(1, -np.maximum(log_fpr, -1e12) / 100)
    lowest = _height(ahead, log_fpr - slack) * (1 - _RELATIVE_ERROR)
    highest = _height(behind, log_fpr + slack)
    highest += _uncertainty(ahead, log_fpr) + _uncertainty(behind, log_fpr)
    sure = lowest > highest + 1e-300
    gap = np.where(sure, _height(ahead, log_fpr) - _height(behind, log_fpr), 0)
    return float(gap.max()), float(np.exp(log_fpr[gap.argmax()]))


def _same_null(first: Any, second: Any) -> bool:
    if isinstance(first, tuple) and isinstance(second, tuple):
        return all(map(_same_null, first, second))
    if isinstance(first, Real) and isinstance(second, Real):
        return math.isclose(first, second, rel_tol=1e-12)
    return bool(first == second)


@isolated
def compare(roc_a: Roc, roc_b: Roc) -> Comparison:
    """Compare two ROC curves, each joined up by straight lines, at every false positive rate.

    Both must count their false positives at the same null.

    Where a curve holds only some of its points, a gap must exceed what may lie between them. If
    none does, and the curves are not the same, this raises a ValueError.

    Examples
    --------
    Does a prior that expects heads beat the p-value, when the coin does favour heads?

    >>> import exactroc as er
    >>> informed = er.roc(er.BayesFactor(prior=er.Beta(5, 1)), n=40, theta=0.65)
    >>> er.compare(informed, er.roc(er.PValue(), n=40, theta=0.65)).verdict
    'first'
    """
    for name, curve in (("roc_a", roc_a), ("roc_b", roc_b)):
        if not isinstance(curve, Roc):
            raise TypeError(checks.complaint(name, curve, "a result of roc()"))
    if not _same_null(roc_a.null, roc_b.null):
        raise ValueError(
            f"roc_a and roc_b must count false positives at the same null, got {show(roc_a.null)}"
            f" and {show(roc_b.null)}: give both calls of roc the same null="
        )
    (above, above_at), (below, below_at) = _lead(roc_a, roc_b), _lead(roc_b, roc_a)
    gap, where = (above, above_at) if above >= below else (-below, below_at)
    if above > 0:
        return Comparison(roc_a, roc_b, "crossing" if below > 0 else "first", gap, where)
    if below > 0:
        return Comparison(roc_a, roc_b, "second", gap, where)
    if (resolution := max(roc_a.resolution, roc_b.resolution)) > _COARSE:
        log_fpr = np.union1d(roc_a.log_rates[0], roc_b.log_rates[0])
        apart = np.abs(_height(roc_a, log_fpr) - _height(roc_b, log_fpr)).max()
        if apart > _RELATIVE_ERROR:
            raise ValueError(
                f"roc_a and roc_b are too close to tell apart: they differ by up to {apart:.2g},"
                f" and have a resolution of {resolution:.2g}. Compare the rates of calibrated tests"
            )
    return Comparison(roc_a, roc_b, "identical", gap, where)
