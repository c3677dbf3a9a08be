"""Pocket formulas for the Bayes factor of one sample, and bounds on it over classes of priors.

They are those of A. Defazio, *A complete guide to the Bayes factor test* (2016). Each gives BF10,
and its arguments broadcast.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from exactroc.core import checks
from exactroc.core.isolation import isolated
from exactroc.numerics.arrays import Floats, Ints, Values, exp, unwrap
from exactroc.numerics.level_sets import LevelSets
from exactroc.numerics.noncentral import BATCH, Likelihood
from exactroc.numerics.quadrature import in_batches, log_integral

_MAX_T, _MOST_BOUNDS = 1e6, 50_000
_SPREAD = np.linspace(0, 1, 12)


@isolated
def _scaled_ratio(t: Any, n: Any, log_factor: Callable[[Floats, Floats], Floats]) -> Values:
    """factor(t, n) · exp(t²/2) / √n."""
    t, n = checks.reals("t", t, -_MAX_T, _MAX_T), checks.integers("n", n).astype(float)
    checks.broadcast(t=t.shape, n=n.shape)
    return unwrap(exp(log_factor(t, n) + (t * t - np.log(n)) / 2))


def jeffreys_bf10(t: Any, n: Any) -> Values:
    """Jeffreys's √(2/(πn))·exp(t²/2), for a Cauchy prior of scale 1 and large n.

    Examples
    --------
    It overstates the evidence, more so for a large t:

    >>> from exactroc import Cauchy, ttest
    >>> exact = ttest.BayesFactor(prior=Cauchy(1)).bf10([2, 3, 5], 100)
    >>> (jeffreys_bf10([2, 3, 5], 100) / exact).round(2)
    array([1.07, 1.27, 4.34])
    """
    return _scaled_ratio(t, n, lambda t, n: np.log(2 / np.pi) / 2)


def wide_normal_bf10(t: Any, n: Any, sd: float) -> Values:
    """exp(t²/2)/(sd·√n), for a Normal(0, sd) prior on d with sd²·n large.

    Examples
    --------
    A prior ten times as vague gives a tenth of the evidence:

    >>> round(wide_normal_bf10(2, 1000, 10), 5), round(wide_normal_bf10(2, 1000, 100), 5)
    (0.02337, 0.00234)
    """
    log_sd = np.log(float(checks.number("sd", sd, 0)))
    return _scaled_ratio(t, n, lambda t, n: -log_sd)


def flat_prior_bf10(z: Any, n: Any, sigma: float = 1) -> Values:
    """σ·√(2π/n)·exp(z²/2): exact for a known σ and a prior of density 1 on the mean.

    That density is arbitrary, so the value changes with the unit of measurement.

    Examples
    --------
    >>> round(flat_prior_bf10(2, 100), 4)
    1.8522
    """
    log_sigma = np.log(float(checks.number("sigma", sigma, 0)))
    return _scaled_ratio(z, n, lambda z, n: log_sigma + np.log(2 * np.pi) / 2)


def known_variance_cauchy_bf10(z: Any, n: Any) -> Values:
    """√(2/(πn))·exp(z²/2)/(1 + z²/n), for a known variance and a Cauchy prior of scale 1.

    The guide multiplies by 1 + z²/n. The prior's density at the estimate divides by it.

    Examples
    --------
    >>> from exactroc import Cauchy, ttest
    >>> exact = ttest.BayesFactor(prior=Cauchy(1), known_variance=True).bf10(5, 100)
    >>> round(known_variance_cauchy_bf10(5, 100) / exact, 3)
    1.002
    """
    return _scaled_ratio(z, n, lambda z, n: np.log(2 / np.pi) / 2 - np.log1p(z * z / n))


@isolated
def _largest(t: Any, df: Any, log_value: Callable[[Floats, Floats, Floats], Floats]) -> Values:
    """The maximum over λ ≥ 0 of value(λ, |t|, df), which is 1 at λ = 0."""
    t = np.abs(checks.reals("t", t, -_MAX_T, _MAX_T))
    df = np.array(math.inf) if df is None else checks.integers("df", df).astype(float)
    shape = checks.broadcast(t=t.shape, df=df.shape)
    if math.prod(shape) > _MOST_BOUNDS:
        raise ValueError(
            checks.complaint("t", math.prod(shape), f"at most {_MOST_BOUNDS:,} values")
        )

    def batch(t: Floats, df: Floats) -> Floats:
        def heights(shift: Floats, rows: Ints) -> Floats:
            rows = np.repeat(rows, shift.shape[1])
            return log_value(shift.ravel(), t[rows], df[rows]).reshape(shift.shape)

        likelihood = Likelihood(t, df)
        first = np.maximum(likelihood.centre - likelihood.reach, 0)[:, None]
        last = (likelihood.centre + likelihood.reach)[:, None]
        grid = first + (last - first) * _SPREAD**2 + 1e-7
        return np.asarray(LevelSets.survey(heights, grid).heights.max(axis=1, initial=0))

    columns = (np.broadcast_to(v, shape).ravel() for v in (t, df))
    return unwrap(exp(in_batches(batch, BATCH // 8, *columns)).reshape(shape))


def likelihood_ratio_bound(t: Any, df: Any = None) -> Values:
    """The largest BF10 that any prior can give: the likelihood ratio at its maximum.

    Without `df` the variance is known, and this is exp(t²/2).

    Examples
    --------
    At p = 0.05, no prior makes the data less than 0.1465 times as likely under H0:

    >>> round(1 / likelihood_ratio_bound(1.959964), 4)
    0.1465
    """

    def log_ratio(shift: Floats, t: Floats, df: Floats) -> Floats:
        return Likelihood(t, df).log_ratio(shift[:, None], np.arange(len(t)))

    return _largest(t, df, log_ratio)


def unimodal_bound(t: Any, df: Any = None) -> Values:
    """The largest BF10 over priors that are symmetric about 0 and do not rise away from it.

    Each is a mixture of uniform priors, so the best uniform prior attains it. Without `df` the
    variance is known.

    Examples
    --------
    At p = 0.05, no such prior gives odds of even 2.5 to 1:

    >>> round(unimodal_bound(1.959964), 3)
    2.443
    """

    def log_uniform_average(width: Floats, t: Floats, df: Floats) -> Floats:
        likelihood = Likelihood(t, df)
        total = log_integral(likelihood.log_ratio, likelihood.breaks(-width, width))
        return total - np.log(2 * width)

    return _largest(t, df, log_uniform_average)
