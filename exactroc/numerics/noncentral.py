"""The noncentral t distribution of T = (Z + λ)/S, in logs. df = inf gives the normal.

With ρ = t/√(ν + t²), the density at t over the central density is

    LR(λ) = exp(−λ²/2) · E exp(λρχ),   χ on k = ν + 1 degrees of freedom.

The same expression with k = ν is proportional to the density of tS − Z at λ, whose integral up to
λ is P(T > t). So one function gives likelihoods and tails, at every size.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from exactroc.numerics import hermite
from exactroc.numerics.arrays import Bools, Floats, Ints, Values, log, log_sum
from exactroc.numerics.beta import log_beta_cdf
from exactroc.numerics.chi import Correction
from exactroc.numerics.decimals import Proportion
from exactroc.numerics.quadrature import in_batches, log_integral
from exactroc.numerics.search import rising_root

BATCH, _FEW = 256, 64
LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)
# Squares of these still fit in a float.
LARGEST_T, LARGEST_SHIFT = 1e140, 1e120
# A normal curve has fallen by e^-40 this many standard deviations from its peak.
_REACH = 9.0
_AROUND_PEAK = np.array([-8.0, -3.0, 0.0, 3.0, 8.0])
_FROM_EDGE = np.array([12.0, 40.0])
# Trapezoidal nodes that spread out, to cover the slow left tail of log S at few degrees of freedom.
_EVEN = np.arange(-85, 54) * 0.17
_STRETCHED, _LOG_STRETCH = 4 * np.sinh(_EVEN / 4), np.log(np.cosh(_EVEN / 4))
# Fisher's expansion of the t quantile over z: a polynomial in z² for each power of 1/ν.
_FISHER_TERMS = (
    (4, (1, 1)),
    (96, (5, 16, 3)),
    (384, (3, 19, 17, -15)),
    (92160, (79, 776, 1482, -1920, -945)),
    (368640, (27, 339, 930, -1782, -765, 17955)),
)


class Likelihood:
    """The likelihood of λ, for one t to a row. It is log-concave.

    With `tail=True` it is the density of tS − Z instead.
    """

    def __init__(self, t: Floats, df: Floats, *, tail: bool = False) -> None:
        self.t, self._normal = t, bool(np.isinf(df).any())
        spread = t * t / df
        self.centre, self.sd = t, np.sqrt(1 + spread / 2)
        # The curvature of the log is at least 1/(1 + spread) everywhere.
        self.reach = _REACH * np.sqrt(1 + spread)
        if not self._normal:
            k = df if tail else df + 1
            self.centre = t * np.sqrt(k / df)
            self._correction = Correction(k)
            rho = t / np.sqrt(df + t * t)
            columns = [k, rho / (2 * np.sqrt(k)), rho * np.sqrt(k), 1 / (1 + spread)]
            self._columns = np.array([*columns, np.log1p(spread)])[:, :, None]

    def _laplace(self, sinh: Floats, rows: Ints) -> tuple[Floats, Floats, Floats]:
        """a, e^−|a|, and the log of the factor that turns the peak of E exp(λρχ) into its value."""
        a, cosh = np.arcsinh(sinh), np.sqrt(1 + sinh * sinh)
        factor = self._correction(sinh / cosh, rows) - (a + np.log(cosh)) / 2
        return a, 1 / (cosh + np.abs(sinh)), factor

    def log_ratio(self, shift: Floats, rows: Ints) -> Floats:
        """log LR(λ), which keeps its digits near λ = 0."""
        if self._normal:
            return shift * (self.t[rows, None] - shift / 2)
        k, to_sinh, _, cos_squared, _ = self._columns[:, rows]
        sinh = shift * to_sinh
        a, decay, factor = self._laplace(sinh, rows)
        # For λρ > 0 the peak holds exp(λ²ρ²/2), which is cancelled here by hand.
        square = shift * shift * np.where(sinh > 0, cos_squared, 1.0)
        return np.asarray(k * (a + sinh * decay) - square / 2 + factor)

    def log_shape(self, shift: Floats, rows: Ints) -> Floats:
        """log LR(λ) − (k/2) log(1 + t²/ν), which keeps its digits near the peak."""
        if self._normal:
            return -((shift - self.t[rows, None]) ** 2) / 2
        k, to_sinh, rho_root_k, cos_squared, log_secant = self._columns[:, rows]
        a, decay, factor = self._laplace(shift * to_sinh, rows)
        normal_part = shift * cos_squared - rho_root_k * np.where(a > 0, decay, 1 / decay)
        chi_part = 2 * a - log_secant
        return np.asarray(factor - (normal_part**2 + k * (np.expm1(chi_part) - chi_part)) / 2)

    def _slope(self, shift: Floats) -> Floats:
        """About the derivative of the log."""
        if self._normal:
            return self.t - shift
        _, to_sinh, rho_root_k, cos_squared, _ = self._columns[:, :, 0]
        return np.asarray(rho_root_k * np.exp(-np.arcsinh(shift * to_sinh)) - shift * cos_squared)

    def breaks(self, low: Values, high: Values, marks: Floats | None = None) -> Floats:
        """Panels for integrating over [low, high], against a weight whose features are `marks`."""
        nearest = np.minimum(np.maximum(self.centre, low), high)
        slope = self._slope(nearest)
        e_fold = np.copysign(1 / (np.abs(slope) + 4 / self.sd), -slope)
        outside = (nearest != self.centre)[:, None]
        points = [
            self.centre[:, None] + self.sd[:, None] * _AROUND_PEAK,
            nearest[:, None] + outside * e_fold[:, None] * _FROM_EDGE,
        ]
        first = last = nearest
        if marks is not None:
            points.append(marks)
            middle = np.minimum(np.maximum(marks.mean(axis=1), low), high)
            first, last = np.minimum(nearest, middle), np.maximum(nearest, middle)
        # The second term keeps a width where the first is lost to rounding.
        first = np.maximum(first - self.reach - 1e-9 * np.abs(first), low)[:, None]
        last = np.minimum(last + self.reach + 1e-9 * np.abs(last), high)[:, None]
        inner = np.minimum(np.maximum(np.hstack(points), first), last)
        return np.sort(np.hstack([first, inner, last]), axis=1)


def log_density_scale(df: Floats) -> Floats:
    """What turns `Likelihood.log_shape` into the log density of T."""
    # log(Γ(h + ½)/Γ(h)/√h). A difference of log gammas, as in `poch`, loses 1e-11 at h = 5000.
    half = df / 2
    small = np.minimum(half, 30)
    ratio = np.log(special.gamma(small + 0.5) / special.gamma(small) / np.sqrt(small))
    series = np.polyval([17 / 14336, -1 / 640, 1 / 192, -1 / 8], half**-2) / half
    return np.asarray(np.where(half > 30, series, ratio) - LOG_SQRT_2PI)


def log_central_tail(t: Floats, df: Values) -> Floats:
    """log P(T > t) at λ = 0."""
    if np.isinf(df).any():
        return np.asarray(special.log_ndtr(-t))
    smaller = special.stdtr(df, -np.abs(t))
    result = np.where(t > 0, log(smaller), np.log1p(-smaller))
    deep = (smaller < 1e-100) & (t > 0)
    if deep.any():
        df, t = np.broadcast_to(df, t.shape)[deep], t[deep]
        # Past LARGEST_T the tail is a power law.
        held = np.minimum(t, LARGEST_T)
        x = Proportion(df / (df + held**2), held**2 / (df + held**2))
        result[deep] = log_beta_cdf(df / 2, 0.5, x) - math.log(2) - df * np.log(t / held)
    return np.asarray(result)


def _integrated_log_tail(t: Floats, df: Floats, shift: Floats) -> Floats:
    density = Likelihood(np.clip(t, -LARGEST_T, LARGEST_T), df, tail=True)
    below = shift < density.centre  # the smaller side is the one integrated
    breaks = density.breaks(np.where(below, -np.inf, shift), np.where(below, shift, np.inf))
    smaller = np.minimum(log_integral(density.log_shape, breaks) - LOG_SQRT_2PI, -1e-300)
    return np.where(below, smaller, np.log1p(-np.exp(np.minimum(smaller, -1e-3))))


def _series_log_tail(t: Floats, df: Floats, shift: Floats) -> Floats:
    """scipy's series where it has ten digits, and otherwise NaN.

    Its absolute error grows with df (6e-9 at 1e9), and small tails come out as NaN.
    """
    plain = (np.abs(shift) < 30) & (df < 1e5) & (np.abs(t) < 1e3)
    tail = special.nctdtr(df, -shift, -t, out=np.zeros(len(t)), where=plain)
    return np.log(np.where(tail > 1e-7 * np.maximum(df, 30), np.minimum(tail, 1), np.nan))


def _opposite_log_tail(t: Floats, df: Floats, shift: Floats) -> Floats:
    """E Φ(λ − tS) where t > 0 > λ, as in the far tail of a two-sided test; otherwise NaN.

    In log S the integrand has one peak, no narrower than that of S's own density. So one
    trapezoidal rule serves both, and their ratio needs no gamma function.
    """
    result = np.full(len(t), np.nan)
    fit = (t > 0) & (t < 1e50) & (shift < 0) & (shift > -1e3) & (df < 1e5)
    t, df, shift = (v[fit, None] for v in (t, df, shift))
    pull = -shift * t
    peak = np.log(2 * df / (pull + np.sqrt(pull * pull + 4 * df * (df + t * t))))
    around = _STRETCHED / np.sqrt(2 * df)
    y = np.array([peak + around, around])
    terms = df * (y - np.expm1(2 * y) / 2)
    terms[0] += special.log_ndtr(shift - t * np.exp(y[0]))
    with_tail, alone = log_sum(terms + _LOG_STRETCH)
    result[fit] = with_tail - alone
    return result


def log_tail(t: Floats, df: Floats, shift: Floats) -> Floats:
    """log P(T > t), for finite t and flat arrays of one length."""
    if np.count_nonzero(df == np.inf):
        return np.asarray(special.log_ndtr(shift - t))
    if not np.count_nonzero(shift):
        return log_central_tail(t, df)
    # The series has the smaller overhead, and the Gauss–Hermite rule the smaller cost per value.
    direct = _series_log_tail, _opposite_log_tail
    first, *others = (*direct, hermite.log_tail) if len(t) < _FEW else (hermite.log_tail, *direct)
    result = in_batches(first, 4 * BATCH, t, df, shift)
    for method in (*others, _integrated_log_tail):
        rest = np.isnan(result)
        if not np.count_nonzero(rest):
            break
        result[rest] = in_batches(method, BATCH, t[rest], df[rest], shift[rest])
    return result


def _root_near(rising: Callable[[Floats, Ints], Floats], guess: Floats, scale: Floats) -> Floats:
    """The root of a rising function, which probably lies within `scale` of `guess`."""
    start, unit = np.arcsinh(guess), scale / np.hypot(1, guess)

    def at(steps: Floats, rows: Ints) -> Floats:
        return np.asarray(np.sinh(np.clip(start[rows] + unit[rows] * steps, -700, 700)))

    rows = every = np.arange(len(guess))
    width = np.ones(len(guess))
    while rows.size:
        both = np.r_[rows, rows]
        ends = rising(at(np.r_[-width[rows], width[rows]], both), both).reshape(2, -1)
        rows = rows[((ends[0] > 0) | (ends[1] < 0)) & (width[rows] * unit[rows] < 1400)]
        width[rows] *= 8
    return at(rising_root(lambda steps, i: rising(at(steps, i), i), -width, width, 1e-13), every)


def _inverted_central_tail(log_p: Floats, df: Floats) -> tuple[Floats, Bools]:
    t = -special.stdtrit(df, np.exp(np.maximum(log_p, -200)))
    return t, np.abs(log(special.stdtr(df, -t)) - log_p) < 1e-13


def _central_quantile(log_p: Floats, df: Floats) -> tuple[Floats, Bools]:
    """`upper_quantile` at λ = 0, and whether each value is good to rounding or only a guess."""
    if len(df) < 8 * _FEW:
        return _inverted_central_tail(log_p, df)
    z = -special.ndtri_exp(log_p)
    square, correction = z * z, np.zeros(len(df))
    for divisor, coefficients in _FISHER_TERMS[::-1]:
        correction = (correction + np.polyval(coefficients, square) / divisor) / df
    t, good = z * (1 + correction), df > 60 * (1 + square)
    rest = ~good
    t[rest], good[rest] = _inverted_central_tail(log_p[rest], df[rest])
    return t, good


def upper_quantile(log_p: Floats, df: Floats, shift: Floats) -> Floats:
    """The t at which log P(T > t) = log_p, for flat arrays of one length; −inf from log_p = 0."""
    if np.count_nonzero(df == np.inf):
        return np.asarray(shift - special.ndtri_exp(np.minimum(log_p, 0)))
    high = log_p > -math.log(2)
    if np.count_nonzero(high):
        t, certain = np.full(len(df), -np.inf), log_p >= 0
        t[~high] = upper_quantile(log_p[~high], df[~high], shift[~high])
        high &= ~certain
        other = np.minimum(np.log(-np.expm1(log_p[high])), -math.log(2))
        t[high] = -upper_quantile(other, df[high], -shift[high])
        return t
    t, confirmed = _central_quantile(log_p, df)
    if np.count_nonzero(rest := (shift != 0) | ~confirmed):
        log_p, df, shift = log_p[rest], df[rest], shift[rest]
        sd = np.sqrt(1 + shift * shift / (2 * df))
        guess = shift + sd * t[rest]
        t[rest] = _root_near(lambda x, i: log_p[i] - log_tail(x, df[i], shift[i]), guess, sd)
    return np.asarray(t)


def shift_with_tail(log_p: float, t: Floats, df: Floats) -> Floats:
    """The λ at which log P(T > t) = log_p."""
    z = special.ndtri_exp(log_p)
    if np.isinf(df).any():
        return np.asarray(t + z)
    sd = np.sqrt(1 + t * t / (2 * df))
    return _root_near(lambda x, i: log_tail(t[i], df[i], x) - log_p, t + sd * z, sd)
