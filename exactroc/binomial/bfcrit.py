"""The thesis's translation of an alpha into Bayes factors."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from exactroc.binomial.bayes_factor import UNIFORM, BayesFactor
from exactroc.binomial.engine.edges import find_edges
from exactroc.binomial.pvalue import PValue
from exactroc.core import checks
from exactroc.core.display import Result, Summary
from exactroc.core.isolation import isolated
from exactroc.core.priors import Prior
from exactroc.engine.thresholds import ThresholdRule
from exactroc.numerics.arrays import Values, unwrap
from exactroc.numerics.decimals import Number


@dataclass(frozen=True, repr=False, eq=False)
class CriticalBayesFactors(Result):
    """BF10 at the two edges of a p-value's rejection region, and those edges.

    An empty tail has None for both.
    """

    n: Values
    alpha: Number
    prior: Prior
    null: Number
    lower: Values
    upper: Values
    lower_max: Values
    upper_min: Values

    def _summary(self) -> Summary:
        title = f"BF10 at the edges of p ≤ {self.alpha}, with {self.prior} against {self.null}"
        names = ("n", "lower", "lower_max", "upper", "upper_min")
        return Summary(title, {name: getattr(self, name) for name in names})


@isolated
def alpha_to_bfcrit(
    n: Any, alpha: Number, *, prior: Prior = UNIFORM, null: Number = 0.5
) -> CriticalBayesFactors:
    """The Bayes factors of the last outcomes that the two-sided central p-value rejects.

    They give the p-value's region under BF10 ≥ value. `BayesFactor` rejects only above its
    threshold, so use `match` for a threshold to test with.

    Parameters
    ----------
    n : int or array of int
    alpha : float
    prior : prior on a proportion
    null : float

    Examples
    --------
    At n = 100, a result that is just significant is hardly any evidence:

    >>> round(alpha_to_bfcrit(100, 0.05).upper, 3)
    1.392
    """
    sizes, test = checks.integers("n", n), PValue(alpha, null=null)
    rule = test.decision_rule
    assert isinstance(rule, ThresholdRule)
    lower_stop, upper_min = find_edges(rule.reject, sizes)
    edges = np.stack([lower_stop - 1, upper_min])
    values = BayesFactor(prior=prior, null=null).bf10(np.clip(edges, 0, sizes), sizes)
    if (empty := (edges < 0) | (edges > sizes)).any():
        values, edges = (np.where(empty, np.array(None), v) for v in (values, edges))
    fields = map(unwrap, (*values, *edges))
    return CriticalBayesFactors(unwrap(sizes), test.alpha, prior, test.null, *fields)
