"""Exact error rates, ROC curves and sample sizes of hypothesis tests.

Tests and priors are immutable nouns, and a few verbs serve all of them. The tests named here are
for one binomial count; `exactroc.ttest` and `exactroc.twoarm` hold those for means and A/B tests.
"""

from exactroc.analysis.calibrate import calibrate
from exactroc.analysis.compare import compare
from exactroc.analysis.match import match
from exactroc.analysis.partition import partition
from exactroc.analysis.rates import coverage, rates, size
from exactroc.analysis.roc import roc
from exactroc.analysis.sample_size import sample_size
from exactroc.analysis.sensitivity import prior_sensitivity
from exactroc.analysis.simulate import simulate
from exactroc.analysis.sweep import sweep
from exactroc.core.decision import Decision
from exactroc.core.densities import Beta, Cauchy, Normal, NormalMoment, StudentT
from exactroc.core.looks import Looks
from exactroc.core.priors import Mixture, Point

__version__ = "0.1.0"

__all__ = [
    "Beta",
    "Cauchy",
    "Decision",
    "Looks",
    "Mixture",
    "Normal",
    "NormalMoment",
    "Point",
    "StudentT",
    "calibrate",
    "compare",
    "coverage",
    "match",
    "partition",
    "prior_sensitivity",
    "rates",
    "roc",
    "sample_size",
    "simulate",
    "size",
    "sweep",
]
