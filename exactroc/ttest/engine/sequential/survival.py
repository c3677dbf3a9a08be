"""Carry the survival h from look to look."""

import bisect
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from exactroc.core.decision import Region
from exactroc.engine.looks import Survivors
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.ttest.design import Sizes
from exactroc.ttest.engine.sequential.panels import Average, Panels, Resolution, fitting, gauss
from exactroc.ttest.engine.sequential.steps import Kink, Step, steps_to

# A survival that varies by less than this is constant.
FLAT = 1e-13
# The width of the panels beside a blurred boundary, in standard deviations of its blur.
_FIRST_PANEL = 4.0
_SAME_EDGE = 1e-12
_MOST_PANELS = 2000


@dataclass
class _Survival:
    """h on the panels where it is not 0, and what is known of its shape."""

    live: Panels
    kinks: list[Kink] = field(default_factory=list)
    # Past boundaries: where each now lies, and over what width it has been blurred.
    blurs: list[tuple[float, float]] = field(default_factory=list)

    def tail_value(self, side: int) -> float:
        """h beyond the first (0) or the last (−1) finite edge."""
        end = (self.live.low, self.live.high)[side][side]
        return float(self.live.powers[0, side]) if math.isinf(end) else 0.0


def _blurred(blurs: list[tuple[float, float]], step: Step) -> list[tuple[float, float]]:
    if not blurs:
        return []
    x, width = np.array(blurs).T[:, :, None]
    v = step.mode + step.sd * np.array([0, 0, -1.5, 1.5])
    moved = step.target(x + width * np.array([0, 1, 0, 0]), v)
    shift = np.abs(moved[:, 1:] - moved[:, :1])
    width = np.hypot(shift[:, 0], shift[:, 1:].max(axis=1) / 1.5)
    return list(zip(moved[:, 0].tolist(), np.maximum(width, 1e-9).tolist(), strict=True))


def _mesh(required: list[float], blurs: list[tuple[float, float]]) -> Floats:
    """The required edges, and others whose spacing doubles away from each blurred boundary."""
    edges = sorted(required)
    optional = []
    for x, width in blurs:
        spacing = _FIRST_PANEL * width
        optional += [(spacing, x), (spacing, x - spacing), (spacing, x + spacing)]
        while x - spacing > edges[0] or x + spacing < edges[-1]:
            optional += [(spacing, x - 2 * spacing), (spacing, x + 2 * spacing)]
            spacing *= 2
    for spacing, x in sorted(optional):
        place = bisect.bisect(edges, x)
        if 0 < place < len(edges) and min(x - edges[place - 1], edges[place] - x) > 0.45 * spacing:
            edges.insert(place, x)
    mesh: Floats = np.array(edges)
    return np.delete(mesh, np.flatnonzero(mesh[1:] - mesh[:-1] < _SAME_EDGE))


def _fitted(average: Average, mesh: Floats, kinks: list[Kink], resolution: Resolution) -> Panels:
    """Polynomials through the new survival, on panels that are halved until they fit."""
    terms, (to_series, to_powers) = resolution.terms, fitting(resolution.terms)
    anchors = np.array([-np.inf, *sorted(kink.x for kink in kinks), np.inf])
    low, high, parts, count = mesh[:-1], mesh[1:], list[Panels](), 0
    while True:
        panels = Panels.blank(low, high, anchors, terms)
        x = panels.x_at(gauss(terms)[0][:, None])
        series = to_series @ average(x.ravel()).reshape(x.shape)
        panels.powers[:] = to_powers @ series
        # A narrow panel holds little probability, whatever d is.
        rough = np.abs(series[-2:]).max(axis=0) * np.minimum(high - low, 1) > resolution.tolerance
        count += len(low)
        if not rough.any() or count > _MOST_PANELS:
            whole = Panels.joined([*parts, panels])
            return whole[np.argsort(whole.low)] if parts else whole
        parts.append(panels[~rough])
        middle = panels.x_at(np.zeros(1))[rough]
        low, high = np.concatenate([low[rough], middle]), np.concatenate([middle, high[rough]])


def _stepped(
    old: _Survival, step: Step, boundaries: list[float], symmetric: bool, resolution: Resolution
) -> _Survival:
    """The survival after one step, on panels that cover the line and break at the boundaries."""
    kinks, blurs = step.moved(old.kinks), _blurred(old.blurs, step)
    edges = old.live.table[:2]
    finite = edges[np.isfinite(edges)]
    extent = (step.reach(finite.min()).min(), step.reach(finite.max()).max()) if finite.size else ()
    required = [0.0, *extent, *boundaries, *(kink.x for kink in kinks)]
    if symmetric:
        mesh = _mesh([x for x in required if x >= 0], [blur for blur in blurs if blur[0] >= 0])
    else:
        mesh = _mesh(required, blurs)
    finite_part = _fitted(Average(old.live, step, resolution.nodes), mesh, kinks, resolution)
    last = Panels.constant(mesh[-1], np.inf, old.tail_value(-1), resolution.terms)
    right = Panels.joined([finite_part, last])
    if symmetric:
        return _Survival(Panels.joined([right.mirrored(), right]), kinks, blurs)
    first = Panels.constant(-np.inf, mesh[0], old.tail_value(0), resolution.terms)
    return _Survival(Panels.joined([first, right]), kinks, blurs)


def _arrived(
    state: _Survival,
    steps: list[Step],
    boundaries: list[float],
    symmetric: bool,
    resolution: Resolution,
) -> _Survival:
    """The survival after all the steps to a look. It has no panels if no study gets there."""
    for step in steps:
        if not state.live.low.size:
            break
        state = _stepped(state, step, boundaries * (step is steps[-1]), symmetric, resolution)
        if step is not steps[-1]:
            state.live = state.live[state.live.powers.any(axis=0)]
    return state


def _matters(panels: Panels) -> Bools:
    return np.asarray(np.abs(panels.powers).sum(axis=0) > FLAT / 100)


def _with_flat_ends_merged(live: Panels) -> Panels:
    """Let each infinite panel take in the neighbours on which h has already settled."""
    for _ in range(2):
        if len(live.low) > 1 and live.low[0] == -np.inf:
            settled = live.variation + np.abs(live.powers[0] - live.powers[0, 0]) < FLAT
            settled[1:] &= (live.low[1:] == live.high[:-1]) & (live.high[1:] < np.inf)
            count = int(np.logical_and.accumulate(settled).sum())
            end = live.high[count - 1]
            live = live[np.r_[0, count : len(settled)]]
            live.high[0] = end
        live = live.mirrored()
    return live


def _stopped(arrived: _Survival, going_on: Floats, live: Panels) -> _Survival:
    """What is left of the survival once the study has stopped outside `going_on`."""
    ends = going_on[np.isfinite(going_on)].tolist()

    def kept(x: float) -> bool:
        return bisect.bisect(going_on, x) % 2 == 1

    kinks = [kink for kink in arrived.kinks if kept(kink.x)] + [Kink(x) for x in ends]
    blurs = [
        (x, width)
        for x, width in arrived.blurs
        if kept(x) and all(abs(x - end) > _FIRST_PANEL * width for end in ends)
    ]
    if np.isinf(live.table[:2]).any():
        live = _with_flat_ends_merged(live)
    return _Survival(live, kinks, blurs + [(x, 0.0) for x in ends])


class SurvivingStudies(Survivors[tuple[Panels, Ints]]):
    """At each look it gives h before stopping, and the index in `Region` of each of its panels.

    `regions` holds the `intervals` of x of each `Region`, with a row for each look.
    """

    def __init__(
        self, sizes: Sizes, regions: list[Floats], symmetric: bool, resolution: Resolution
    ) -> None:
        self._sizes, self._symmetric, self._resolution = sizes, symmetric, resolution
        self._going_on = regions[list(Region).index(Region.UNDECIDED)]
        ends = np.hstack(regions)
        self._ends = np.where(np.isfinite(ends), ends, np.inf)
        starts = np.hstack([each[:, ::2] for each in regions])
        starts[starts == np.hstack([each[:, 1::2] for each in regions])] = np.inf
        owners = np.concatenate([np.full(each.shape[1] // 2, i) for i, each in enumerate(regions)])
        order = np.argsort(starts, axis=1)
        self._starts, self._owners = np.take_along_axis(starts, order, axis=1), owners[order]
        self._state = _Survival(Panels.constant(-np.inf, np.inf, 1, resolution.terms))

    def advance(self, look: int) -> bool:
        boundaries = sorted(set(self._ends[look].tolist()) - {np.inf})
        if not look:
            spans = zip([-np.inf, *boundaries], [*boundaries, np.inf], strict=True)
            panels = [Panels.constant(*span, 1, self._resolution.terms) for span in spans]
            self._state = _Survival(Panels.joined(panels))
            return True
        steps = steps_to(self._sizes, look)
        self._state = _arrived(self._state, steps, boundaries, self._symmetric, self._resolution)
        return bool(self._state.live.low.size)

    def stop(self, look: int, regions: frozenset[Region]) -> Iterator[tuple[Panels, Ints]]:
        panels = self._state.live
        inner = np.clip(panels.table[:2], -1e300, 1e300).sum(axis=0) / 2
        region = self._owners[look, self._starts[look].searchsorted(inner, side="right") - 1]
        matters = _matters(panels)
        yield panels[matters], region[matters]
        goes_on = np.array([each not in regions for each in Region])[region]
        self._state = _stopped(self._state, self._going_on[look], panels[matters & goes_on])


class CuttableSurvival:
    """h for a design whose boundaries are chosen at each look, once h is known there."""

    def __init__(self, sizes: Sizes, resolution: Resolution) -> None:
        self._sizes, self._resolution = sizes, resolution
        self._state = _Survival(Panels.constant(-np.inf, np.inf, 1, resolution.terms))

    @property
    def panels(self) -> Panels:
        return self._state.live[_matters(self._state.live)]

    def advance(self, look: int, low: float, high: float) -> None:
        """Move on to a look, with the studies that lay between these positions before."""
        # A panel that is cut short keeps its polynomial, of which a step reads only that part.
        live = self.panels
        live.table[:2] = np.maximum(live.low, low), np.minimum(live.high, high)
        state = _stopped(self._state, np.array([low, high]), live[live.low < live.high])
        self._state = _arrived(state, steps_to(self._sizes, look), [], False, self._resolution)
