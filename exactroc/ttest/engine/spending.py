"""Error spending on the joint law of the t statistics, or of the z statistics."""

import math
from abc import abstractmethod
from fractions import Fraction

import numpy as np
from numpy.polynomial import legendre
from scipy import special

from exactroc.core.statistic import LOWER, UPPER
from exactroc.engine.spending import LEAST_LEVEL, RESERVE, Running
from exactroc.numerics.arrays import Floats
from exactroc.numerics.noncentral import LARGEST_T, LOG_SQRT_2PI, log_tail, upper_quantile
from exactroc.numerics.search import rising_root
from exactroc.ttest.design import Sizes
from exactroc.ttest.engine.sequential.panels import Panels, divided, fitting, gauss
from exactroc.ttest.engine.sequential.regions import RESOLUTIONS
from exactroc.ttest.engine.sequential.steps import position, statistic
from exactroc.ttest.engine.sequential.survival import FLAT, CuttableSurvival
from exactroc.ttest.engine.truth import FixedEffect

# A normal density beyond this many standard deviations carries under 1e-16.
_NORMAL_REACH = 8.3
_FARTHEST_Z = 37.5  # and beyond this many, under 1e-307
# A Gauss rule of this many nodes integrates a normal curve over this many of its standard
# deviations to 1e-13.
_Z_NODES, _Z_SPAN = 32, 13.0
# With closer looks than this, as a share of the information, the nodes outnumber the panels.
_LEAST_Z_STEP = 0.008
# h·density on a part of a panel, at most this wide, is a polynomial of this many terms.
_PART_WIDTH, _PART_TERMS = 0.5, 24


class RunningStatistic(Running[float]):
    """Studies whose bounds are values of t or z. They are continuous, so all is spent."""

    def __init__(self, sizes: Sizes, effect: float) -> None:
        self.sizes, self.effect, self.look = sizes, effect, 0
        self._spent: dict[int, Fraction] = {}

    def spend(self, side: int, budget: Fraction) -> float:
        spent = self._spent.get(side, Fraction(0))
        left, self._spent[side] = float(budget - spent), max(budget, spent)
        if left < LEAST_LEVEL:
            bound = side * math.inf
        elif self.look and self.any_left:
            bound = self._bound_with_chance(side, left * (1 - RESERVE))
        else:
            bound = self.quantile(side, left)
        self.stop(side, bound)
        return bound

    def quantile(self, side: int, chance: float) -> float:
        """The bound with this chance beyond it, had no study stopped."""
        here = self.sizes[[self.look]]
        shift = side * self.effect * here.root_n
        return side * float(upper_quantile(np.log([chance]), here.df, shift)[0])

    @property
    @abstractmethod
    def any_left(self) -> bool:
        """Whether any study reaches this look."""

    @abstractmethod
    def _bound_with_chance(self, side: int, chance: float) -> float:
        """The bound beyond which studies arrive with this chance; −side·inf if fewer arrive."""


class RunningZ(RunningStatistic):
    """Armitage, McPherson and Rowe's (1969) recursion, on Gauss nodes.

    With x = z − d√N, one look's x is a times the one before, plus a normal of variance b² = 1 − a².
    """

    def __init__(self, sizes: Sizes, effect: float) -> None:
        super().__init__(sizes, effect)
        a = np.r_[0, sizes.root_n[:-1] / sizes.root_n[1:]]
        self._a, self._b = a.tolist(), np.sqrt((1 - a) * (1 + a)).tolist()
        self._means = (effect * sizes.root_n).tolist()
        # x at this look is a mixture of normals, with these centres and weights.
        self._centres, self._weights = np.zeros(1), np.ones(1)
        self._going_on = {LOWER: -_NORMAL_REACH, UPPER: _NORMAL_REACH}

    @staticmethod
    def serves(sizes: Sizes) -> bool:
        steps = 1 - (sizes.root_n[:-1] / sizes.root_n[1:]) ** 2
        return sizes.known_variance and bool(np.all(steps >= _LEAST_Z_STEP))

    def advance(self, look: int) -> None:
        if look:
            blur, a, b = self._b[look - 1], self._a[look], self._b[look]
            x, weights = self._nodes(1 / math.hypot(1 / blur, a / b))
            distances = (x[:, None] - self._centres) / blur
            density = _normal_density(distances) @ self._weights / blur
            self._centres, self._weights = a * x, weights * density
        self.look, self._going_on = look, {LOWER: -_NORMAL_REACH, UPPER: _NORMAL_REACH}

    def _nodes(self, sd: float) -> tuple[Floats, Floats]:
        """A rule over the x that go on, for an integrand whose narrowest feature has this sd."""
        low, high = self._going_on[LOWER], self._going_on[UPPER]
        if low >= high:
            return np.zeros(0), np.zeros(0)
        count, (nodes, weights) = math.ceil((high - low) / (_Z_SPAN * sd)), gauss(_Z_NODES)
        radius = (high - low) / (2 * count)
        x = low + radius * (np.arange(1, 2 * count, 2)[:, None] + nodes)
        return x.ravel(), np.tile(radius * weights, count)

    def stop(self, side: int, bound: float) -> None:
        # A side that is spent on is followed all the way out, to keep the digits of a tiny budget.
        farthest = _FARTHEST_Z if side in self._spent else _NORMAL_REACH
        self._going_on[side] = side * min(side * (bound - self._means[self.look]), farthest)

    @property
    def any_left(self) -> bool:
        return bool(self._weights.any())

    def _bound_with_chance(self, side: int, chance: float) -> float:
        centres, weights, b = side * self._centres, self._weights, self._b[self.look]
        share = chance / weights.sum()
        if share >= 1:
            return -side * math.inf
        beyond = -b * special.ndtri(share)
        low, x = centres.min() + beyond, min(centres.max() + beyond, -special.ndtri(chance))
        # The log of the tail is concave, so Newton's method closes in from any x above the root.
        # Where the tail underflows, bisection finds a lower x to start from.
        high, step = x, math.inf
        while abs(step) > 1e-9 and high - low > 1e-13:  # Newton's error is the step's square
            distances = (x - centres) / b
            tail = weights @ special.ndtr(-distances)
            low, high = (x, high) if tail > chance else (low, x)
            slope = weights @ _normal_density(distances) / b
            step = math.log(chance / tail) * tail / slope if tail and slope else math.inf
            x = x - step if low - 1e-9 <= x - step <= high + 1e-9 else (low + high) / 2
        return float(self._means[self.look] + side * x)


def _normal_density(x: Floats) -> Floats:
    logs = x * x / -2 - LOG_SQRT_2PI
    return np.asarray(np.exp(logs, out=np.zeros_like(logs), where=logs > -705))  # no subnormals


class RunningT(RunningStatistic):
    """A tail's chance is ∫ h·density, where h is the survival that `sequential` carries."""

    def __init__(self, sizes: Sizes, effect: float) -> None:
        super().__init__(sizes, effect)
        self._survival = CuttableSurvival(sizes, RESOLUTIONS[0])
        self._going_on = {LOWER: -math.inf, UPPER: math.inf}

    def advance(self, look: int) -> None:
        if look:
            self._survival.advance(look, self._going_on[LOWER], self._going_on[UPPER])
        self.look, self._going_on = look, {LOWER: -math.inf, UPPER: math.inf}

    def stop(self, side: int, bound: float) -> None:
        self._going_on[side] = float(position(bound, self.sizes.df[self.look]))

    @property
    def any_left(self) -> bool:
        return bool(self._survival.panels.low.size)

    def _bound_with_chance(self, side: int, chance: float) -> float:
        # Seen in a mirror, a lower tail is an upper one.
        panels = self._survival.panels if side == UPPER else self._survival.panels.mirrored()
        tails = _UpperTails(panels, self.sizes[[self.look]], side * self.effect)
        return side * tails.bound_with_chance(chance)


class _UpperTails:
    """∫ h·density from any t upwards, at one look."""

    def __init__(self, panels: Panels, here: Sizes, effect: float) -> None:
        self._here, self._effect = here, effect
        constant = np.isinf(panels.root_radius) | (panels.variation < 10 * FLAT)
        self._flat, curved = panels[constant], panels[~constant]
        owner, self._middle, self._radius = divided((curved.high - curved.low) / _PART_WIDTH)
        self._parts = curved[owner]

    def _chance_above(self, x: Floats) -> Floats:
        """P(t is above each position), had no study stopped."""
        chance, finite = np.where(x > 0, 0.0, 1.0), np.isfinite(x)
        here = self._here[np.zeros(finite.sum(), dtype=int)]
        t = statistic(x[finite], here.df)
        chance[finite] = np.exp(log_tail(t, here.df, self._effect * here.root_n))
        return chance

    def _series(self) -> Floats:
        """For each part, a column: the Legendre series of h·density, on [−1, 1]."""
        parts = self._parts
        u = self._middle + self._radius * gauss(_PART_TERMS)[0][:, None]
        here = self._here[np.zeros(u.size, dtype=int)]
        t = np.clip(statistic(parts.x_at(u).ravel(), here.df), -LARGEST_T, LARGEST_T)
        density = FixedEffect(np.array(self._effect)).density(t, here)[:, 0]
        density *= np.sqrt(1 + t * t / here.df)
        values = parts.h_at(u) * density.reshape(u.shape) * parts.slope_at(u) * self._radius
        return np.asarray(fitting(_PART_TERMS)[0] @ values)

    def bound_with_chance(self, chance: float) -> float:
        flat, series = self._flat, self._series()
        above_low, above_high = self._chance_above(flat.table[:2])
        masses = np.r_[flat.powers[0] * (above_low - above_high), 2 * series[0]]
        downward = np.argsort(-np.r_[flat.low, self._parts.x_at(self._middle)])
        passed = np.flatnonzero(np.cumsum(masses[downward]) > chance)
        if not passed.size:
            return -math.inf
        piece, left = downward[passed[0]], chance - masses[downward[: passed[0]]].sum()
        if piece < len(flat.low):
            tail = np.log([above_high[piece] + left / flat.powers[0, piece]])
            return float(upper_quantile(tail, self._here.df, self._effect * self._here.root_n)[0])
        part = piece - len(flat.low)
        return float(statistic(self._within(part, series[:, part], left), self._here.df)[0])

    def _within(self, part: int, series: Floats, chance: float) -> Floats:
        """The position above which a part holds this chance."""
        # On a panel above 0, x falls as u rises.
        top = -1 if self._parts.low[part] >= 0 else 1
        from_top = -top * legendre.legint(series, lbnd=top)
        root = rising_root(lambda v, _: top * (chance - legendre.legval(v, from_top)), [-1], [1])
        return self._parts[part : part + 1].x_at(self._middle[part] + self._radius[part] * root)
