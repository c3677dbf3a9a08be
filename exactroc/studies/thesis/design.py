"""The thesis's four experiments, and their exact rates."""

from functools import cache
from typing import Any

import numpy as np

import exactroc as er

NS = (*range(20, 101, 10), 150, 200, 250, 300, 400)
HS = (0, 0.2, 0.3, 0.4, 0.5)
ALPHAS = (0.05, 0.025, 0.02, 0.015, 0.01, 0.005, 0.001, 0.0005, 0.0002, 0.0001)
CRITICAL_BFS = (1.5, 2, 3, 4, 5, 6, 7, 8, 10, 15, 30, 50, 80, 100)
THRESHOLDS = {"pvalue": ALPHAS, "bf": CRITICAL_BFS, "ci_rope": (0.95,), "hdi_rope": (0.95,)}
NAMES = {"pvalue": "p-value", "bf": "Bayes factor", "ci_rope": "CI+ROPE", "hdi_rope": "HDI+ROPE"}
PRIORS = {1: er.Beta(1, 1), 2: er.Beta(1, 5), 3: er.Beta(5, 1), 4: er.Beta(5, 5)}
ROPE = er.rope_from_h(0.1)

THETAS = er.theta_from_h(HS)
AVERAGE_EFFECT = er.Mixture([er.Point(theta) for theta in THETAS[1:]])
DRAWN_NS = NS[:7]
FOLLOW_UP_NS = range(20, 61)


@cache
def tests_of(experiment: int, method: str) -> list[er.Test]:
    """One test for each of the method's thresholds."""
    prior = PRIORS[experiment]
    if method == "pvalue":
        return [er.PValue(alpha) for alpha in ALPHAS]
    if method == "bf":
        return [er.BayesFactor(threshold, prior=prior) for threshold in CRITICAL_BFS]
    return [er.CIRope(ROPE) if method == "ci_rope" else er.HDIRope(ROPE, prior=prior)]


@cache
def rejection_rates(experiment: int, method: str) -> Any:
    """P(reject), along the axes threshold, n and h."""
    table = er.sweep(tests_of(experiment, method), NS, THETAS)
    rates = np.reshape(table["reject"], (-1, len(NS), len(HS)))
    rates.flags.writeable = False
    return rates


@cache
def edges(test: er.Test, n: int) -> tuple[int | None, int | None]:
    regions = er.partition(test, n)
    return regions.lower_max, regions.upper_min


def rope_edges(experiment: int, n: int) -> list[tuple[Any, Any]]:
    """The edges of CI+ROPE, and of HDI+ROPE."""
    return [edges(tests_of(experiment, method)[0], n) for method in ("ci_rope", "hdi_rope")]
