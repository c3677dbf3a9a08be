"""The ROC curve of a continuous outcome: exact points, as many as its bends call for.

The curve is traced by lowering the cut. It is covered by panels of nine cuts each; Romberg's
method on a panel's chords gives its area, and a panel is split while it is rough.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from exactroc.core.protocols import Curve
from exactroc.numerics.arrays import Floats
from exactroc.numerics.level_sets import level_with
from exactroc.ttest.design import Sizes
from exactroc.ttest.engine.statistic import StatisticOfT
from exactroc.ttest.engine.truth import Effect

_EIGHTHS = np.linspace(0, 1, 9)
_QUARTERS = np.linspace(0, 1, 33)
_AREA_TOLERANCE = 2e-11  # of one panel
_GAP_WANTED = 4e-5
# Panels are no longer split for their gaps once there are this many, nor at all at the second.
_ENOUGH_PANELS, _MOST_PANELS = 400, 2000


@dataclass(frozen=True)
class _LogCurve(Curve):
    logs: tuple[Floats, Floats] = (np.zeros(0), np.zeros(0))

    def log_rates(self) -> tuple[Floats, Floats]:
        return self.logs


def _areas(fpr: Floats, tpr: Floats) -> tuple[Floats, Floats]:
    """Each panel's area, and its change in the last step of the extrapolation."""
    sums = [np.trapezoid(tpr[:, ::stride], fpr[:, ::stride], axis=1) for stride in (8, 4, 2, 1)]
    for power in (4, 16, 64):
        previous = sums[-1]
        sums = [fine + (fine - rough) / (power - 1) for rough, fine in pairwise(sums)]
    return np.asarray(sums[0]), np.abs(sums[0] - previous)


def _gaps(log_fpr: Floats, tpr: Floats) -> Floats:
    """How far in tpr each panel's points lie from the chords that skip them."""
    before, at, after = log_fpr[:, :-2], log_fpr[:, 1:-1], log_fpr[:, 2:]
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        share = (np.exp(at - after) - np.exp(before - after)) / -np.expm1(before - after)
    rise = tpr[:, 2:] - tpr[:, :-2]
    off_chord = tpr[:, 1:-1] - tpr[:, :-2] - np.clip(np.nan_to_num(share), 0, 1) * rise
    # A long step in log fpr can hide a bend at its very start.
    leap = np.where(after > before + 3, rise, 0)
    # Where fpr is 1 but for rounding, the curve is a vertical line.
    gaps = np.where(before < -1e-11, np.maximum(np.abs(off_chord), leap / 4), 0)
    return np.asarray(gaps.max(axis=1))


class _Tracer:
    """Points of the curve by position: whole numbers are the turning points of the statistic."""

    def __init__(
        self, statistic: StatisticOfT, sizes: Sizes, truths: tuple[Effect, Effect]
    ) -> None:
        self._statistic, self._sizes, self._truths = statistic, sizes, truths
        heights = statistic.level_sets(sizes).heights[0]
        if statistic.floor > -np.inf:
            heights = np.maximum(np.r_[heights, 0], statistic.floor)
        stations = np.unique(np.r_[heights[np.abs(heights) < 1e299], statistic.floor])
        stations = stations[np.isfinite(stations)]
        distinct = np.r_[True, ~level_with(stations[1:], stations[:-1])][: len(stations)]
        self.stations = stations[distinct][::-1]

    def points(self, position: Floats) -> Floats:
        """The position, the cut, log fpr and log tpr, along a new first axis."""
        distinct, place = np.unique(position, return_inverse=True)
        index = np.minimum(distinct.astype(int), len(self.stations) - 2)
        part = distinct - index
        # Easing in and out removes the square root with which a region opens at a turning point.
        eased = part * part * (3 - 2 * part)
        first, last = np.arcsinh(self.stations[index]), np.arcsinh(self.stations[index + 1])
        cut = np.sinh(first * (1 - eased) + last * eased)
        rows = np.zeros(len(cut), dtype=np.int64)
        sets = np.hstack(self._statistic.tails(cut, cut, self._sizes, rows))
        rates = [truth.log_mass(sets, self._sizes[rows], rows) for truth in self._truths]
        return np.array([distinct, cut, *rates])[:, place.reshape(position.shape)]


def _refined(tracer: _Tracer) -> Floats:
    """The points of all panels, indexed by quantity, panel and node."""
    panels = tracer.points(np.arange(len(tracer.stations) - 1)[:, None] + _EIGHTHS)
    while panels.shape[1] < _MOST_PANELS:
        position, _, log_fpr, log_tpr = panels
        tpr = np.exp(log_tpr)
        gaps = _gaps(log_fpr, tpr)
        wanted = max(_GAP_WANTED, gaps.max() / 16) if len(gaps) < _ENOUGH_PANELS else np.inf
        rough = (gaps > wanted) | (_areas(np.exp(log_fpr), tpr)[1] > _AREA_TOLERANCE)
        rough &= position[:, -1] - position[:, 0] > 1e-9
        if not rough.any():
            break
        first, last = position[rough, :1], position[rough, -1:]
        new = np.empty((4, len(first), len(_QUARTERS)))
        fresh = np.arange(len(_QUARTERS)) % 4 > 0
        new[:, :, ~fresh] = panels[:, rough]
        new[:, :, fresh] = tracer.points(first + (last - first) * _QUARTERS[fresh])
        quarters = (new[:, :, start : start + 9] for start in (0, 8, 16, 24))
        panels = np.concatenate([panels[:, ~rough], *quarters], axis=1)
    return panels[:, np.argsort(panels[0, :, 0])]


def trace(statistic: StatisticOfT, sizes: Sizes, truth: Effect, null: Effect) -> Curve:
    tracer = _Tracer(statistic, sizes, (null, truth))
    if len(tracer.stations) < 2:  # every outcome is equally strong
        diagonal = np.array([0.0, 1.0])
        return Curve(diagonal, diagonal, np.r_[np.inf, tracer.stations, np.inf][:2], 0.5)
    panels = _refined(tracer)
    cut, *logs = np.hstack([panels[1:, :, :-1].reshape(3, -1), panels[1:, -1, -1:]])
    log_fpr, log_tpr = (np.maximum.accumulate(np.r_[-np.inf, each, 0]) for each in logs)
    fpr, tpr = np.exp(log_fpr), np.exp(log_tpr)
    # Outcomes beyond the first cut, and those that no cut rejects, tie.
    ties = np.trapezoid(tpr[:2], fpr[:2]) + np.trapezoid(tpr[-2:], fpr[-2:])
    area = max(float(ties + _areas(*np.exp(panels[2:]))[0].sum()), 0.0)
    error = float(_gaps(panels[2], np.exp(panels[3])).max()) + 1e-9
    new = np.r_[True, (log_fpr[1:] > log_fpr[:-1]) | (log_tpr[1:] > log_tpr[:-1])]
    strength = np.r_[np.inf, cut, cut[-1]]
    return _LogCurve(fpr[new], tpr[new], strength[new], area, error, (log_fpr[new], log_tpr[new]))
