"""The named continuous priors: `Beta` for a proportion, and the rest for an effect size."""

import math
from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction

import numpy as np
from scipy import special

from exactroc.core import checks
from exactroc.core.priors import Density
from exactroc.numerics import precise
from exactroc.numerics.arrays import Floats, Values, log
from exactroc.numerics.beta import beta_quantile_of_log, log_beta_between, log_beta_cdf, log_kernel
from exactroc.numerics.decimals import Number, Proportion, as_decimal_fraction

_LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)


@dataclass(frozen=True, repr=False)
class Beta(Density):
    """The beta prior on a proportion, with density ∝ θ^(a − 1) (1 − θ)^(b − 1).

    The shapes lie between 1e-12 and 1e9.

    Examples
    --------
    >>> round(Beta(5, 1).mass(0.5, 1), 10)  # this prior expects successes
    0.96875
    """

    a: Number
    b: Number
    support = (0, 1)

    def __post_init__(self) -> None:
        a = checks.number("a", self.a, 1e-12, 1e9, closed=True)
        checks.store(self, a=a, b=checks.number("b", self.b, 1e-12, 1e9, closed=True))

    def log_density(self, x: Floats) -> Floats:
        a, b = float(self.a), float(self.b)
        x = np.clip(x, 0, 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            inside = log_kernel(a, b, Proportion(x, 1 - x)) - np.log(x * (1 - x))
        at_ends = special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b)
        return np.asarray(np.where((x > 0) & (x < 1), inside, at_ends))

    def log_mass(self, low: Number, high: Number) -> float:
        if (low, high) == self.support:
            return 0.0
        first, last = as_decimal_fraction(low), as_decimal_fraction(high)
        ends = Proportion.of(first), Proportion.of(last)
        return float(log_beta_between(float(self.a), float(self.b), *ends, float(last - first)))

    def fine_log_mass(self, low: Number, high: Number) -> Number:
        rough = self.log_mass(low, high)
        if rough > -1e3:
            return rough
        a, b, first, last = map(as_decimal_fraction, (self.a, self.b, low, high))
        if first > a / (a + b):  # subtract small tails
            a, b, first, last = b, a, 1 - last, 1 - first
        mass = precise.real(precise.beta_cdf(a, b, last)) - precise.real(
            precise.beta_cdf(a, b, first)
        )
        return Fraction(rough) + Fraction(float(precise.context().log(mass) - rough))

    def draw_between(self, low: float, high: float, uniform: Floats) -> Floats:
        a, b = float(self.a), float(self.b)
        ends = Proportion.of_decimals(np.array([low, high]))
        # Each draw's two tails, in logs. It is found from the smaller, which keeps its digits.
        below, above = (
            np.logaddexp(np.log1p(-uniform) + at_low, log(uniform) + at_high)
            for at_low, at_high in (log_beta_cdf(a, b, ends), log_beta_cdf(b, a, ends.flipped))
        )
        lower, draws = below < above, np.empty(uniform.shape)
        draws[lower] = beta_quantile_of_log(a, b, below[lower]).p
        draws[~lower] = beta_quantile_of_log(b, a, above[~lower]).q
        return draws

    def __repr__(self) -> str:
        return f"Beta({self.a!r}, {self.b!r})"


class LocationScale(Density):
    """A family that is symmetric about `loc`. Subclasses give its standard form."""

    loc: Number
    scale: Number

    def __post_init__(self) -> None:
        loc = checks.number("loc", self.loc)
        checks.store(self, loc=loc, scale=checks.number("scale", self.scale, 0))

    @abstractmethod
    def _standard_log_density(self, z: Floats) -> Values: ...

    @abstractmethod
    def _standard_cdf(self, z: float) -> float: ...

    @abstractmethod
    def _standard_quantile(self, probability: Floats) -> Values: ...

    def _standardised(self, low: Number, high: Number) -> tuple[float, float, int]:
        """The interval in standard units, reflected (sign −1) so that its tails are small."""
        first, last = ((float(end) - float(self.loc)) / float(self.scale) for end in (low, high))
        return (-last, -first, -1) if first > 0 else (first, last, 1)

    def log_density(self, x: Floats) -> Floats:
        with np.errstate(over="ignore"):
            z = (x - float(self.loc)) / float(self.scale)
            return np.asarray(self._standard_log_density(z) - math.log(self.scale))

    def log_mass(self, low: Number, high: Number) -> float:
        first, last, _ = self._standardised(low, high)
        below, through = self._standard_cdf(first), self._standard_cdf(last)
        if below <= 0.99 * through or math.isinf(first):
            return float(log(through - below))
        # The difference would cancel, but then the interval is short: integrate over it.
        nodes, weights = special.roots_legendre(24)
        half = float(as_decimal_fraction(high) - as_decimal_fraction(low)) / float(self.scale) / 2
        density = np.exp(self._standard_log_density(first + half * (1 + nodes)))
        return float(log(half * (weights @ density)))

    def draw_between(self, low: float, high: float, uniform: Floats) -> Floats:
        first, last, sign = self._standardised(low, high)
        below, through = self._standard_cdf(first), self._standard_cdf(last)
        z = self._standard_quantile(np.maximum(below + uniform * (through - below), 5e-324))
        return np.asarray(float(self.loc) + sign * float(self.scale) * z)


@dataclass(frozen=True, repr=False)
class Normal(LocationScale):
    """The normal prior on an effect size, with mean `loc` and standard deviation `scale`."""

    loc: Number
    scale: Number

    def _standard_log_density(self, z: Floats) -> Values:
        return -z * z / 2 - _LOG_SQRT_2PI

    def _standard_cdf(self, z: float) -> float:
        return float(special.ndtr(z))

    def _standard_quantile(self, probability: Floats) -> Values:
        return special.ndtri(probability)

    def __repr__(self) -> str:
        return f"Normal({self.loc!r}, {self.scale!r})"


class StudentFamily(LocationScale):
    """What `StudentT` and `Cauchy` share."""

    df: Number

    def _standard_log_density(self, z: Floats) -> Values:
        df = float(self.df)
        constant = math.log(special.poch(df / 2, 0.5) / math.sqrt(df * math.pi))
        return constant - (df + 1) / 2 * np.log1p(z * z / df)

    def _standard_cdf(self, z: float) -> float:
        return float(special.stdtr(float(self.df), z))

    def _standard_quantile(self, probability: Floats) -> Values:
        return special.stdtrit(float(self.df), probability)


@dataclass(frozen=True, repr=False)
class StudentT(StudentFamily):
    """Student's t prior on an effect size, shifted by `loc` and stretched by `scale`."""

    df: Number
    loc: Number
    scale: Number

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.store(self, df=checks.number("df", self.df, 0))

    def __repr__(self) -> str:
        return f"StudentT({self.df!r}, {self.loc!r}, {self.scale!r})"


@dataclass(frozen=True, repr=False)
class Cauchy(StudentFamily):
    """The Cauchy prior on an effect size: half its mass lies within `scale` of `loc`."""

    scale: Number
    _: KW_ONLY
    loc: Number = 0
    df = 1

    def __repr__(self) -> str:
        return f"Cauchy({self.scale!r}{f', loc={self.loc!r}' if self.loc else ''})"


@dataclass(frozen=True, repr=False)
class NormalMoment(LocationScale):
    """Johnson and Rossell's (2010) non-local prior: (δ/scale)² times the Normal(0, scale) density.

    It is zero at the null, and its modes lie at ±√2·scale.
    """

    scale: Number
    loc = 0

    def _standard_log_density(self, z: Floats) -> Values:
        return 2 * log(np.abs(z)) - z * z / 2 - _LOG_SQRT_2PI

    def _standard_cdf(self, z: float) -> float:
        tail = float(special.chdtrc(3, z * z)) / 2  # z² is chi-squared on 3 degrees of freedom
        return tail if z < 0 else 1 - tail

    def _standard_quantile(self, probability: Floats) -> Values:
        tail = np.minimum(probability, 1 - probability)
        return np.sign(probability - 0.5) * np.sqrt(special.chdtri(3, 2 * tail))

    def __repr__(self) -> str:
        return f"NormalMoment({self.scale!r})"
