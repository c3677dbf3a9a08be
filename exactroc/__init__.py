"""Exact error rates, ROC curves and sample sizes of hypothesis tests.

Tests and priors are immutable nouns, and a few verbs serve all of them. The tests named here are
for one binomial count; `exactroc.ttest` and `exactroc.twoarm` hold those for means and A/B tests.
"""

import importlib
from typing import TYPE_CHECKING

from exactroc.analysis.calibrate import calibrate
from exactroc.analysis.compare import compare
from exactroc.analysis.coverage import coverage
from exactroc.analysis.detectable_effect import detectable_effect
from exactroc.analysis.distribution import distribution
from exactroc.analysis.match import match
from exactroc.analysis.partition import partition
from exactroc.analysis.rates import rates
from exactroc.analysis.roc import roc
from exactroc.analysis.sensitivity import prior_sensitivity
from exactroc.analysis.simulate import simulate
from exactroc.analysis.size import size
from exactroc.analysis.sweep import sweep
from exactroc.binomial.bayes_factor import BayesFactor
from exactroc.binomial.bfcrit import alpha_to_bfcrit
from exactroc.binomial.boundaries import Boundaries
from exactroc.binomial.ci_rope import CIRope
from exactroc.binomial.custom import CustomTest, Statistic
from exactroc.binomial.effect_size import cohens_h, rope_from_h, theta_from_h
from exactroc.binomial.hdi_rope import HDIRope
from exactroc.binomial.posterior import Posterior
from exactroc.binomial.pvalue import PValue
from exactroc.core.decision import Decision
from exactroc.core.densities import Beta, Cauchy, Normal, NormalMoment, StudentT
from exactroc.core.looks import Looks
from exactroc.core.priors import Mixture, Point
from exactroc.core.protocols import Test
from exactroc.core.table import Table
from exactroc.design.optimal import optimal_design
from exactroc.design.sample_size import sample_size
from exactroc.design.simon import simon
from exactroc.design.spending import alpha_spending
from exactroc.families.by_look import ByLook
from exactroc.families.predictive import Predictive

if TYPE_CHECKING:
    from exactroc import ttest as ttest
    from exactroc import twoarm as twoarm
    from exactroc.validation.decisions import check_decisions
    from exactroc.validation.simulation import check_simulation
    from exactroc.validation.tables import check_rates

__version__ = "0.2.0"

__all__ = [
    "BayesFactor",
    "Beta",
    "Boundaries",
    "ByLook",
    "CIRope",
    "Cauchy",
    "CustomTest",
    "Decision",
    "HDIRope",
    "Looks",
    "Mixture",
    "Normal",
    "NormalMoment",
    "PValue",
    "Point",
    "Posterior",
    "Predictive",
    "Statistic",
    "StudentT",
    "Table",
    "Test",
    "alpha_spending",
    "alpha_to_bfcrit",
    "calibrate",
    "check_decisions",
    "check_rates",
    "check_simulation",
    "cohens_h",
    "compare",
    "coverage",
    "detectable_effect",
    "distribution",
    "match",
    "optimal_design",
    "partition",
    "prior_sensitivity",
    "rates",
    "roc",
    "rope_from_h",
    "sample_size",
    "simon",
    "simulate",
    "size",
    "sweep",
    "theta_from_h",
]


_CHECKERS = {
    "check_decisions": "decisions",
    "check_simulation": "simulation",
    "check_rates": "tables",
}


def __getattr__(name: str) -> object:
    """The other data models and the checkers load on first use, which keeps the import quick."""
    if name in ("ttest", "twoarm"):
        return importlib.import_module(f"exactroc.{name}")
    if name in _CHECKERS:
        return getattr(importlib.import_module(f"exactroc.validation.{_CHECKERS[name]}"), name)
    raise AttributeError(f"module 'exactroc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "ttest", "twoarm"})
