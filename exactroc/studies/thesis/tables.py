"""The thesis's tables."""

from itertools import product

import exactroc as er
from exactroc.studies.thesis.design import (
    FOLLOW_UP_NS,
    HS,
    NS,
    PRIORS,
    THRESHOLDS,
    edges,
    rejection_rates,
    rope_edges,
    tests_of,
)

_PRINTED_TABLE_1 = (9.309, 3.221, 2.421, 2.229, 2.242, 2.367, 1.488, 1.682, 1.201, 1.392)


def table_1() -> er.Table:
    """BF10 under a uniform prior at the edge of the alpha = 0.05 region. The threshold
    lies strictly below it, and above the next outcome's, and so gives the same region.
    """
    ns = range(10, 101, 10)
    critical = er.alpha_to_bfcrit(ns, 0.05)
    thresholds = [vars(er.match(er.PValue(), er.BayesFactor(), n).test)["threshold"] for n in ns]
    columns = {"n": ns, "upper_min": critical.upper_min, "bf10": critical.upper}
    return er.Table(columns | {"printed": _PRINTED_TABLE_1, "threshold": thresholds})


def follow_up() -> er.Table:
    """The edges of the two ROPE tests' rejection regions under a uniform
    prior, at every n from 20 to 60.
    """
    rows = [(n, *ci, *hdi, ci != hdi) for n in FOLLOW_UP_NS for ci, hdi in [rope_edges(1, n)]]
    names = ("n", "ci_lower_max", "ci_upper_min", "hdi_lower_max", "hdi_upper_min", "differ")
    return er.Table(dict(zip(names, zip(*rows, strict=True), strict=True)))


def rates() -> er.Table:
    """Every rate that the four experiments estimated, with the edges of its rejection region."""
    rows = []
    for (experiment, prior), (i, n), method in product(PRIORS.items(), enumerate(NS), THRESHOLDS):
        series = (
            THRESHOLDS[method],
            tests_of(experiment, method),
            rejection_rates(experiment, method),
        )
        for threshold, test, by_n in zip(*series, strict=True):
            for h, rate in zip(HS, by_n[i].tolist(), strict=True):
                rows.append((prior.a, prior.b, n, method, threshold, h, *edges(test, n), rate))
    names = ["prior_a", "prior_b", "n", "method", "threshold", "h", "lower_max", "upper_min"]
    return er.Table(dict(zip([*names, "p_reject"], zip(*rows, strict=True), strict=True)))
