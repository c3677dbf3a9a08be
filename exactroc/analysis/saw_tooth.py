"""Where a rate crosses its target, when there are too many n to try them all.

On counts the rate is a saw-tooth. It drifts while the critical value stays, and jumps back when
that moves. Near θ = ½ a tooth is a few n wide, so a window around the crossing shows many. For rare
events one tooth spans about 1/θ sizes, and the window shows only a drift that is too steep to last.
"""

import math
from dataclasses import dataclass

import numpy as np

from exactroc.analysis.power_curve import PowerCurve, probit
from exactroc.core.protocols import SampleSizeLimits
from exactroc.numerics.arrays import Floats

# A window with this many steps up, and as many down, has shown how deep the teeth are.
_ENOUGH_TEETH = 4
# The drift elsewhere is taken to be at most this many times as steep as in the window.
_STEEPER = 1.5


def find_crossing(curve: PowerCurve) -> int:
    """An n that reaches the target, after one that does not. The probit is nearly linear in √n."""
    low = curve.last_failure
    high, goal = curve.next_after(low), probit(float(curve.power))
    widths = [math.inf, math.inf]
    while high - low > 1:
        below, above = (probit(curve.at(n)) - goal for n in (low, high))
        stalled = high - low > widths[-2] / 2 or not below < 0 < above
        share = 0.5 if stalled else below / (below - above)
        widths.append(high - low)
        guess = math.ceil((math.sqrt(low) + share * (math.sqrt(high) - math.sqrt(low))) ** 2)
        n = min(max(guess, low + 1), high - 1)
        low, high = (low, n) if curve.at(n) >= curve.power else (n, high)
    return high


def _trend(curve: PowerCurve, n: int) -> float:
    """The slope at n of a smooth curve through rates found well to either side."""
    before, after = np.searchsorted(curve.ns, [0.8 * n, 1.2 * n]).tolist()
    ends = [max(before - 1, 0), min(after, curve.ns.size - 1)]
    (low, high), (z_low, z_high) = np.sqrt(curve.ns[ends]), map(probit, curve.rates[ends])
    density = math.exp(-(probit(float(curve.power)) ** 2) / 2) / math.sqrt(2 * math.pi)
    return float(density * (z_high - z_low) / (high - low) / (2 * math.sqrt(n)))


@dataclass
class _Window:
    """The sizes from `first` to `last`, around the crossing, and the rates found among them."""

    curve: PowerCurve
    centre: int
    least: int
    most: int
    below: int
    above: int

    @property
    def first(self) -> int:
        return max(self.centre - self.below, self.least)

    @property
    def last(self) -> int:
        return min(self.centre + self.above, self.most)

    def _rates(self, first: float, last: float) -> Floats:
        return self.curve.rates[(self.curve.ns >= first) & (self.curve.ns <= last)]

    @property
    def steps(self) -> Floats:
        return np.diff(self._rates(self.first, self.last))

    @property
    def teeth(self) -> int:
        return int(min(np.count_nonzero(self.steps > 0), np.count_nonzero(self.steps < 0)))

    def unclear_sides(self) -> tuple[bool, bool]:
        """For each side, whether its outer half comes within a whole tooth of the target."""
        rates, target = self._rates(self.first, self.last), self.curve.power
        tooth = np.max(np.maximum.accumulate(rates) - rates)
        below = self._rates(self.first, self.centre - self.below / 2 - 1).max(initial=-1)
        above = self._rates(self.centre + self.above / 2 + 1, self.last).min(initial=2)
        lucky_start = self.curve.first_success < self.centre / 2
        return bool(below + tooth >= target and not lucky_start), bool(above - tooth < target)

    def widen(self, below: bool, above: bool) -> None:
        self.below += below * max(min(self.below, 32), self.below // 4)
        self.above += above * max(min(self.above, 32), self.above // 4)


def _try_every_n(window: _Window, budget: int) -> None:
    """Widen the window until its ends are clear of the target, or its teeth prove long."""
    while True:
        window.curve.evaluate(range(window.first, window.last + 1))
        width, unclear = window.below + window.above, window.unclear_sides()
        if not any(unclear) or (width >= 32 and window.teeth < 2) or 2 * width > budget:
            return
        window.widen(*unclear)


def _fill_gaps(curve: PowerCurve, drift: float, first: int, last: int) -> None:
    """Halve each gap between the sizes tried, until the drift cannot cross the target within it.

    If the rate rises by at most `drift` a step, and otherwise only drops, then a rate that is
    10·drift above the target shows that the ten sizes before it reach the target too.
    """
    curve.evaluate([first, last])
    while True:
        left, right, excess = curve.ns[:-1], curve.ns[1:], curve.rates - float(curve.power)
        start, end = (excess[:-1], excess[1:]) if drift > 0 else (excess[1:], excess[:-1])
        change = abs(drift) * (right - left - 1)
        may_fail = (left >= curve.last_failure) & (end < change)
        may_reach = (right <= curve.first_success) & (start + change >= 0)
        gaps = (may_fail | may_reach) & (right - left > 1) & (left >= first) & (right <= last)
        if not gaps.any():
            return
        curve.evaluate((left + right)[gaps] // 2)


def examine_crossing(
    curve: PowerCurve, limits: SampleSizeLimits, horizon: int, width: int = 4
) -> None:
    """Try the sizes that could move the answer, around the last failure found so far.

    They include `width` sizes on each side of it.
    """
    centre = find_crossing(curve)
    window = _Window(
        curve, centre, limits.least, min(max(horizon, centre + width), limits.most), width, width
    )
    _try_every_n(window, limits.every)
    steps, trend = window.steps, _trend(curve, centre)
    rises, falls = steps[steps > 0], steps[steps < 0]
    follows_trend = abs(steps.mean() - trend) < 0.2 * trend  # so no long tooth is hidden
    if follows_trend or not steps.any():
        return
    drift = np.quantile(rises, 0.8) if rises.size >= falls.size else np.quantile(falls, 0.2)
    budget = curve.ns.size + max(2 * limits.every, 100)
    while window.above < centre and curve.ns.size < budget:
        if window.teeth >= _ENOUGH_TEETH and not any(window.unclear_sides()):
            return
        window.below, window.above = 2 * window.below, 2 * window.above
        _fill_gaps(curve, _STEEPER * float(drift), window.first, window.last)
