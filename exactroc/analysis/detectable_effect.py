"""`detectable_effect`: the smallest effect that a study of a given size is likely to find.

Power need not rise all the way from the null. But it is an average over the data, so it cannot
turn within a fraction of a standard error. The search walks outward in such steps, and looks into
each peak that it passes.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from exactroc.analysis.effect_axis import EffectAxis
from exactroc.analysis.plans import (
    bind,
    describe_n,
    look_sizes,
    null_share,
    plan_for,
    total,
    with_group_sizes,
)
from exactroc.analysis.power_curve import probit
from exactroc.core import checks
from exactroc.core.decision import Decision
from exactroc.core.isolation import isolated
from exactroc.core.probabilities import by_look
from exactroc.core.progress import status_line
from exactroc.core.protocols import Test
from exactroc.core.table import show
from exactroc.numerics.arrays import Floats, Values

# Distances are in standard errors.
_STEP = 0.5
_FIRST_STEPS, _MOST_STEPS_AT_ONCE = 12, 512
# Beyond this distance the steps grow in proportion to it.
_EVEN_STEPS_END = 2048
# A rate changes by at most 0.4 in a standard error, so half a step hides no more than this.
_HIDDEN_PEAK = 0.4 * _STEP / 2
# The answer lies this far past the root, so that rounding leaves it with the power asked for.
_PAST_ROOT = 1e-10

# The power at each of an array of distances from the null.
PowerAt = Callable[[Floats], Floats]


def _peak(power_at: PowerAt, low: float, high: float) -> tuple[float, float]:
    """The place and the height of the one maximum between two distances."""
    while True:
        distances = np.linspace(low, high, 11)
        best = int(np.argmax(rates := power_at(distances)))
        if high - low < 1e-4:
            return float(distances[best]), float(rates[best])
        low, high = distances[max(best - 1, 0)], distances[min(best + 1, 10)]


def _walk(power_at: PowerAt, target: float, end: float) -> tuple[Floats, Floats]:
    """Distances and their power, from the null until the last one reaches the target, or `end`."""
    distances, rates, count = np.zeros(0), np.zeros(0), _FIRST_STEPS
    while not distances.size or distances[-1] < end:
        step = _STEP * max(distances[-1] / _EVEN_STEPS_END, 1) if distances.size else _STEP
        start, seen = distances[-1] + step if distances.size else 0, distances.size
        more = np.unique(np.minimum(start + step * np.arange(count), end))
        distances, rates = np.r_[distances, more], np.r_[rates, power_at(more)]
        for i in np.flatnonzero(rates > target - _HIDDEN_PEAK):
            if rates[i] >= target:
                return distances[: i + 1], rates[: i + 1]
            if (
                max(seen - 1, 1) <= i < rates.size - 1
                and rates[i - 1] + 1e-9 < rates[i] >= rates[i + 1]
            ):
                place, height = _peak(power_at, distances[i - 1], distances[i + 1])
                if height >= target:
                    return np.r_[distances[:i], place], np.r_[rates[:i], height]
                rates[i] = height
        count = min(2 * count, _MOST_STEPS_AT_ONCE)
    return distances, rates


def _root(power_at: PowerAt, target: float, distances: Floats, rates: Floats) -> float:
    """Where the power crosses the target, between two distances.

    Its probit is nearly linear, so two or three secant steps do. One that strays gives way to
    bisection.
    """
    (low, high), goal = distances.tolist(), probit(target)
    (old, new), (at_old, at_new) = (low, high), (probit(rate) - goal for rate in rates)
    for step in itertools.count():
        guess = new - at_new * (new - old) / (at_new - at_old) if at_new != at_old else math.nan
        if abs(guess - new) * max(abs(guess - old), 1e-3) < 1e-12 or high - low < _PAST_ROOT:
            break
        guess = guess if low < guess < high and step < 20 else (low + high) / 2
        old, at_old, new, at_new = new, at_new, guess, probit(power_at(np.array([guess]))[0]) - goal
        low, high = (new, high) if at_new < 0 else (low, new)
    return (guess if low <= guess <= high else high) + _PAST_ROOT


@isolated
def detectable_effect(
    test: Test,
    n: Any,
    *,
    power: float = 0.8,
    direction: str = "greater",
    baseline: float | None = None,
) -> float:
    """The θ or d nearest the null at which the test rejects with probability `power`.

    This is the minimal detectable effect. Where the null is an interval, a ROPE or a margin, the
    search starts at its edge. A design that names no null starts where it rejects least often.

    Parameters
    ----------
    test : Test
    n : int, Looks, or (n1, n2) for two groups
    power : float
    direction : {"greater", "less"}
        The side of the null on which to look.
    baseline : float
        On two arms, θ2. The answer is then θ1.

    Raises
    ------
    ValueError
        If no effect on that side has the power, or if the null itself has.

    Examples
    --------
    What can 50 in each group find, and how far must a 2% conversion rate rise for 10,000 an arm?

    >>> import exactroc as er
    >>> round(er.detectable_effect(er.ttest.PValue(groups=2), n=50), 4)
    0.5659
    >>> round(er.detectable_effect(er.twoarm.PValue(), n=10_000, baseline=0.02), 4)
    0.026
    """
    test, size = with_group_sizes(test, n)
    plan = plan_for(test, size)
    if look_sizes(plan).ndim > 1:
        raise TypeError(
            checks.complaint(
                "n", n, "one sample size, or Looks; (n1, n2) needs a test of two groups"
            )
        )
    target = float(checks.probability("power", power))
    side = 1 if checks.choice("direction", direction, ("greater", "less")) == "greater" else -1
    axis, regions = EffectAxis.of(test, baseline), bind(test, plan)
    error = 1 / math.sqrt(look_sizes(plan).max())

    with status_line() as report:

        def power_of(effects: Floats) -> Floats:
            report(f"detectable_effect: trying {axis.name} = {effects[-1]:.6g}")
            return total(
                by_look(regions.under(test.model.truth(axis.theta(effects))), Decision.REJECT)
            )

        start, last = _start(axis, side, power_of, error), axis.ends[side > 0]
        origin = axis.stabilised(start)

        def effect(distance: Values) -> Values:
            return axis.from_stabilised(origin + side * error * distance)

        def power_at(distances: Floats) -> Floats:
            return power_of(effect(distances))

        end = abs(axis.stabilised(last) - origin) / error
        if not end or null_share(test, test.model.truth(axis.theta(float(effect(end / 2))))):
            other = "less" if side > 0 else "greater"
            allowed = f"a side with effects outside the null of {test} (try {other!r})"
            raise ValueError(checks.complaint("direction", direction, allowed))
        distances, rates = _walk(power_at, target, end)
        if rates[0] < target <= rates[-1]:
            return float(effect(min(_root(power_at, target, distances[-2:], rates[-2:]), end)))

    study, best = f"{test} with {describe_n(n)}", int(rates.argmax())
    if rates[0] >= target:
        raise ValueError(
            f"power={power} needs no effect: {study} already rejects with probability "
            f"{rates[0]:.4g} at {axis.name} = {show(start)}, the nearest value to the null"
        )
    raise ValueError(
        f"power={power} cannot be reached by {study} at any {axis.name} from {show(start)} "
        f"to {show(last)}: the most is {rates[best]:.4g}, near {effect(distances[best]):.4g}"
    )


def _start(axis: EffectAxis, side: int, power_of: PowerAt, error: float) -> float:
    """The null's edge on that side or, without a null, where rejection is rarest."""
    if edges := axis.null_edges:
        return edges[side > 0]
    low, high = map(axis.stabilised, axis.ends)
    count = min(int((high - low) / (error * _STEP)) + 2, 2 * _EVEN_STEPS_END)
    effects = axis.from_stabilised(np.linspace(low, high, count))
    return float(effects[power_of(effects).argmin()])
