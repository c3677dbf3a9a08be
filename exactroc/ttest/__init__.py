"""Tests on normal means: one sample, pairs or two groups.

The outcome is t, and `theta` is Cohen's d. `n` is group 1's size. Every verb of `exactroc` works
on these tests.
"""

from exactroc.ttest.approximations import (
    flat_prior_bf10,
    jeffreys_bf10,
    known_variance_cauchy_bf10,
    likelihood_ratio_bound,
    unimodal_bound,
    wide_normal_bf10,
)
from exactroc.ttest.bayes_factor import BayesFactor
from exactroc.ttest.ci_rope import CIRope
from exactroc.ttest.custom import CustomTest, Statistic
from exactroc.ttest.hdi_rope import HDIRope
from exactroc.ttest.posterior import Posterior
from exactroc.ttest.pvalue import PValue
from exactroc.ttest.report import from_samples, from_t

__all__ = [
    "BayesFactor",
    "CIRope",
    "CustomTest",
    "HDIRope",
    "PValue",
    "Posterior",
    "Statistic",
    "flat_prior_bf10",
    "from_samples",
    "from_t",
    "jeffreys_bf10",
    "known_variance_cauchy_bf10",
    "likelihood_ratio_bound",
    "unimodal_bound",
    "wide_normal_bf10",
]
