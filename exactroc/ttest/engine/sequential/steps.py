"""Where t stood at the previous look, given where it stands now. None of this depends on d.

Let Z be the standardised mean, and q = t/√ν = Z/√(sum of squares). From N to N′,

    Z = aZ′ + bV,   a = √(N/N′),   b = √(1 − a²),

where V is standard normal. V² joins the sum of squares, and so do m = ν′ − ν − 1 squares of pure
noise. This holds for groups of any sizes. Each of the two changes is one `Step`, a one-dimensional
integral over a variable v.

Positions are x = √ν·asinh(t/√ν), on which t has a spread of about 1 whatever d is.
"""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from exactroc.numerics.arrays import Floats, Values
from exactroc.ttest.design import Sizes

# A step's weight is followed until it has fallen by e to this power.
_DEPTH = 30.0
_SEARCH = np.sinh(np.linspace(-4.6, 4.6, 185))
# Kinks that are smoother or fainter than this are left to the adaptive fit.
_SMOOTH_ORDER, _FAINT = 4.0, math.log(1e-11)


def position(t: Values, df: Values) -> Values:
    return t if np.isinf(df).any() else np.sqrt(df) * np.arcsinh(t / np.sqrt(df))


def statistic(x: Values, df: Values) -> Values:
    return x if np.isinf(df).any() else np.sqrt(df) * np.sinh(x / np.sqrt(df))


class Kink(NamedTuple):
    """A term e^log_size · (|x| − |position|)^order of the survival, on the side nearer to 0."""

    x: float
    order: float = 0.0
    log_size: float = 0.0


class Step(ABC):
    """The earlier position is source(the later one, v), for a random v."""

    # The mode and spread of v, the range that holds its mass, and the most that one rule spans.
    mode: float = 0.0
    sd: float
    window: tuple[float, float]
    stride: float

    @abstractmethod
    def weight(self, v: Floats) -> Floats:
        """The density of v, up to a constant."""

    @abstractmethod
    def source(self, x: Floats, v: Floats) -> Floats: ...

    @abstractmethod
    def target(self, x: Values, v: Values) -> Floats:
        """The inverse of `source` in its first argument."""

    @abstractmethod
    def crossings(self, x: Floats, edges: Floats) -> Floats:
        """For each x, a row that includes every v at which the source is an edge. May hold NaN."""

    def moved(self, kinks: list[Kink]) -> list[Kink]:
        """The kinks that outlast the step."""
        return [k for k in self._moved(kinks) if k.order < _SMOOTH_ORDER and k.log_size > _FAINT]

    def _moved(self, kinks: list[Kink]) -> list[Kink]:
        return []

    def reach(self, x: float) -> Floats:
        """Targets that include the two farthest to which x can move."""
        return self.target(x, np.array(self.window))


class Drift(Step):
    """The whole change of z, where the variance is known: v is V."""

    sd, stride = 1.0, 5.0
    window = (-math.sqrt(2 * _DEPTH), math.sqrt(2 * _DEPTH))

    def __init__(self, a: float, b: float) -> None:
        self._a, self._b = a, b

    def weight(self, v: Floats) -> Floats:
        return np.exp(v * v / -2)

    def source(self, x: Floats, v: Floats) -> Floats:
        return self._a * x - self._b * v

    def target(self, x: Values, v: Values) -> Floats:
        return np.asarray((x + self._b * v) / self._a)

    def crossings(self, x: Floats, edges: Floats) -> Floats:
        return (self._a * x[:, None] - edges) / self._b


class Rotation(Step):
    """The new mean: q = a·q′·cosh v − b·sinh v, where √ν·sinh v has Student's distribution."""

    def __init__(self, a: float, b: float, df: float) -> None:
        self._a, self._b, self._df = a, b, df
        self._before, self._after = math.sqrt(df), math.sqrt(df + 1)
        end = math.asinh(math.sqrt(math.expm1(2 * _DEPTH / df)))
        self.sd, self.window = 1 / self._before, (-end, end)
        self.stride = min(5 * self.sd, 2.0)

    def weight(self, v: Floats) -> Floats:
        return np.asarray(np.exp(np.log1p(np.sinh(v) ** 2) * (self._df / -2)))

    def source(self, x: Floats, v: Floats) -> Floats:
        new = np.sinh(np.clip(x / self._after, -660, 660))  # or its product with cosh v overflows
        q = self._a * new * np.cosh(v) - self._b * np.sinh(v)
        return np.asarray(self._before * np.arcsinh(q))

    def target(self, x: Values, v: Values) -> Floats:
        q = (np.sinh(x / self._before) + self._b * np.sinh(v)) / (self._a * np.cosh(v))
        return np.asarray(self._after * np.arcsinh(q))

    def crossings(self, x: Floats, edges: Floats) -> Floats:
        # The roots of (A − b)e²ᵛ − 2c·eᵛ + (A + b) = 0, in the form that does not cancel.
        b, c = self._b, np.sinh(edges / self._before)
        big_a = self._a * np.sinh(x[:, None] / self._after)
        with np.errstate(all="ignore"):
            pivot = c + np.copysign(np.sqrt(c * c + (b * b - big_a * big_a)), c)
            roots = np.concatenate([pivot / (big_a - b), (big_a + b) / pivot], axis=1)
            return np.asarray(np.log(roots))

    def _fold(self, x: float) -> float:
        """The v that moves x farthest from 0: one step can raise |t| only so much."""
        return math.asinh(self._b / math.sinh(x / self._before))

    def _moved(self, kinks: list[Kink]) -> list[Kink]:
        # Beyond q′ = b/a the sign cannot have changed.
        last = self._after * math.asinh(self._b / self._a)
        moved = [Kink(-last, self._df / 2), Kink(last, self._df / 2)]
        for x, order, log_size in kinks:
            if abs(x) > 1e-9:
                fold = self._fold(x)
                rarity = self._df * math.log(math.cosh(fold))
                moved.append(Kink(float(self.target(x, fold)), order + 0.5, log_size - rarity))
        return moved

    def reach(self, x: float) -> Floats:
        low, high = self.window
        return self.target(x, np.array([low, high, min(max(self._fold(x or 1e-200), low), high)]))


class Noise(Step):
    """m further squares: q = q′·cosh v, where tanh²v is Beta(m/2, ν/2) for the earlier ν."""

    def __init__(self, df: float, m: float) -> None:
        self._df, self._m = df, m
        self._before, self._after = math.sqrt(df), math.sqrt(df + m)
        self._at_mode = (m - 1) / df  # sinh² v
        self.mode = math.asinh(math.sqrt(self._at_mode))
        self.sd = 1 / math.sqrt(df if m == 1 else 2 * df)
        self.stride = min(5 * self.sd, 1.0)
        grid = np.maximum(self.mode + self.sd * _SEARCH, 1e-6 * self.sd)
        heavy = np.flatnonzero(self.weight(grid) > math.exp(-_DEPTH))
        self.window = (grid[heavy[0] - 1] if heavy[0] else 0.0), grid[heavy[-1] + 1]

    def weight(self, v: Floats) -> Floats:
        # sech^ν v · tanh^(m − 1) v over its peak, in a form that keeps its digits at any ν and m.
        square = np.sinh(v) ** 2
        excess = square - self._at_mode
        exponent = np.log1p(excess / (1 + self._at_mode)) * (self._df / -2)
        if self._m > 1:
            ratio = np.maximum(excess / (self._at_mode * (1 + square)), -1 + 1e-16)
            exponent += np.log1p(ratio) * ((self._m - 1) / 2)
        return np.asarray(np.exp(exponent))

    def source(self, x: Floats, v: Floats) -> Floats:
        return np.asarray(self._before * np.arcsinh(np.sinh(x / self._after) * np.cosh(v)))

    def target(self, x: Values, v: Values) -> Floats:
        return np.asarray(self._after * np.arcsinh(np.sinh(x / self._before) / np.cosh(v)))

    def crossings(self, x: Floats, edges: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.arccosh(np.sinh(edges / self._before) / np.sinh(x[:, None] / self._after))

    def _moved(self, kinks: list[Kink]) -> list[Kink]:
        return [Kink(float(self.target(x, 0.0)), p + self._m / 2, size) for x, p, size in kinks]


def steps_to(sizes: Sizes, look: int) -> list[Step]:
    """The steps from the look before to this one."""
    earlier, later = sizes.root_n[look - 1 : look + 1].tolist()
    a, b = earlier / later, math.sqrt(max((later - earlier) * (later + earlier), 0)) / later
    df, later_df = sizes.df[look - 1 : look + 1].tolist()
    if math.isinf(df):
        return [Drift(a, b)]
    m = later_df - df - 1
    return [Rotation(a, b, df), Noise(df + 1, m)] if m else [Rotation(a, b, df)]
