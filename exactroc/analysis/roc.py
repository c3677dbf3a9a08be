"""`roc`: true against false positives, as a test's threshold moves."""

from __future__ import annotations

import heapq
import math
from typing import Any, NamedTuple

import numpy as np

from exactroc.analysis.plans import (
    affordable_passes,
    bind,
    checked_tunable,
    default_null_truth,
    echoed,
    look_sizes,
    plan_for,
    single_truth,
    total,
    with_group_sizes,
)
from exactroc.analysis.roc_curve import Roc
from exactroc.core import checks
from exactroc.core.decision import Decision
from exactroc.core.isolation import isolated
from exactroc.core.looks import Looks
from exactroc.core.priors import Prior
from exactroc.core.probabilities import TrueParameter, by_look
from exactroc.core.progress import tracked
from exactroc.core.protocols import Curve, Model, Test, ThresholdRange
from exactroc.core.remembered import remembering
from exactroc.families.base import Tunable

_WIDEST_HALVED = 2 * math.asinh(1000)  # every built-in strength lies within ±1,000


class _Point(NamedTuple):
    fpr: float
    tpr: float
    span: ThresholdRange


def _between(low: float, high: float, own: float) -> float:
    """A strength that halves a gap. A user's statistic, of unknown scale, starts at its own."""
    low, high, own = map(math.asinh, (low, high, own))
    if high - low <= _WIDEST_HALVED:
        return math.sinh((low + high) / 2)
    nearest = min(max(own, low), high)
    reach = 2 + abs(nearest - own)
    return math.sinh((max(low, nearest - reach) + min(high, nearest + reach)) / 2)


def _together(model: Model[Any], truths: list[TrueParameter]) -> list[TrueParameter]:
    """The truths as one array where they are plain values, so that they can share a pass."""
    items = [each.items()[0] for each in truths]
    if any(isinstance(part, Prior) for item in items for part in np.ravel(item)):
        return truths
    return [model.truth(items)]


@remembering()
def _sequential_curve(
    test: Tunable, looks: Looks, truth: TrueParameter, null: TrueParameter
) -> Curve:
    """Each threshold needs a pass of its own, so fill the largest gap first while it is cheap."""
    held = test.with_acceptance_held()
    least, most = test.cut_limits[0], max(test.cut_limits[1], 700.0)
    points = [
        _Point(0, 0, ThresholdRange(math.inf, math.inf)),
        _Point(1, 1, ThresholdRange(-math.inf, -math.inf)),
    ]
    gaps: list[tuple[float, _Point, _Point]] = []

    def note_gap(strict: _Point, liberal: _Point) -> None:
        high, low = min(strict.span.kept, most), max(liberal.span.rejected, least)
        if high - low > 1e-10 * max(1, abs(low)):  # closer strengths differ by rounding
            width, height = liberal.fpr - strict.fpr, liberal.tpr - strict.tpr
            heapq.heappush(gaps, (-height * (width + height / 16), strict, liberal))

    note_gap(*points)
    truths = _together(test.model, [null, truth])
    for _ in tracked(range(affordable_passes(test, looks)), "Trying thresholds"):
        if not gaps:
            break
        _, strict, liberal = heapq.heappop(gaps)
        ends = max(liberal.span.rejected, least), min(strict.span.kept, most)
        middle = _between(*ends, own=held.cut)
        regions = bind(held.retuned(held.threshold_at(middle)), looks)
        span = ThresholdRange(middle, middle)
        if not regions.ranges_are_costly:  # first, since it finds the edges that the rates need
            lower, upper = regions.threshold_ranges(held.statistic)
            span = lower & upper
        fpr, tpr = np.hstack([total(by_look(regions.under(t), Decision.REJECT)) for t in truths])
        points.append(point := _Point(float(fpr), float(tpr), span))
        note_gap(strict, point)
        note_gap(point, liberal)

    points.sort(key=lambda point: -point.span.rejected)
    rates = np.maximum.accumulate([point[:2] for point in points])
    # A strength that no surviving path can reach adds no point.
    new = np.r_[True, np.diff(rates, axis=0).any(axis=1)]
    strength = np.array([point.span.rejected for point in points])
    unresolved = max((liberal.tpr - strict.tpr for _, strict, liberal in gaps), default=0.0)
    return Curve(rates[new, 0], rates[new, 1], strength[new], error=unresolved)


@isolated
def roc(test: Test, n: Any, theta: Any, *, null: Any = None) -> Roc:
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
    tunable = checked_tunable(test)
    sized, first_size = with_group_sizes(tunable, n)
    plan, truth = plan_for(sized, first_size, single=True), single_truth(test.model, theta)
    last = look_sizes(plan)[..., -1]
    under_null = default_null_truth(sized, null, truth, last)
    if under_null is None or under_null.shape:
        if null is None:
            raise ValueError(f"null must be given, as one value or a prior: {test} has no default")
        raise ValueError(checks.complaint("null", null, "one value"))
    if isinstance(plan, Looks):
        curve = _sequential_curve(sized, plan, truth, under_null)
    else:
        curve = sized.model.curve(sized.statistic, int(last), truth, under_null)
    return Roc(tunable, echoed(n, plan, test), truth.items()[0], under_null.items()[0], curve)
