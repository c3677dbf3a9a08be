"""Willemsen's thesis, with exact values in place of its simulations.

`figure(name)` and `table(name)` give one of `FIGURES` or `TABLES`, and `write(folder)` all of them.

Examples
--------
>>> table("table_1")["bf10"][:3].round(3)
array([9.309, 3.221, 2.421])
"""

from exactroc.studies.study import Exhibit, Study
from exactroc.studies.thesis import claims, tables
from exactroc.studies.thesis import outcome_figures as outcomes
from exactroc.studies.thesis import rate_figures as rates
from exactroc.studies.thesis.design import PRIORS

_FIGURES = {
    "binomial": Exhibit(outcomes.binomial, "A two-sided p-value", "Figure 1"),
    "marginals": Exhibit(outcomes.marginals, "A Bayes factor", "Figure 2"),
    "priors": Exhibit(outcomes.priors, "The four priors", "The first Figure 3"),
    **{
        f"roc_{e}": Exhibit(
            rates.roc_of(e), f"ROC curves under {prior}", f"Results, experiment {e}"
        )
        for e, prior in PRIORS.items()
    },
    "marginals_by_prior": Exhibit(
        outcomes.marginals_by_prior, "The prior and the rejection region", "The second Figure 3"
    ),
    "matched_regions": Exhibit(outcomes.matched_regions, "Matched rejection regions", "Figure 4"),
    "directed_regions": Exhibit(
        outcomes.directed_regions, "A directed p-value", "Figure 5, which the text calls Figure 7"
    ),
    **{
        f"roc_by_effect_{e}": Exhibit(
            rates.roc_by_effect_of(e),
            f"Each effect size under {prior}",
            f"Appendix 1, experiment {e}",
        )
        for e, prior in PRIORS.items()
    },
    "rope_follow_up": Exhibit(rates.rope_follow_up, "Where the ROPE tests differ", "Appendix 2"),
    "false_positives": Exhibit(
        rates.false_positives, "False positives against n", "Appendix 6, plot 1"
    ),
    "false_positives_rope": Exhibit(
        rates.false_positives_rope, "The ROPE tests' false positives", "Appendix 6, plot 2"
    ),
    "power": Exhibit(rates.power, "Power against n", "Appendix 6, plot 3"),
    "power_rope": Exhibit(rates.power_rope, "The ROPE tests' power", "Appendix 6, plot 4"),
    "complete_roc": Exhibit(rates.complete_roc, "Whole ROC curves", "Not in the thesis"),
    "simulation": Exhibit(rates.simulation, "Simulated and exact rates", "Not in the thesis"),
}
_TABLES = {
    "claims": Exhibit(claims.claims, "Each claim, with a verdict", "The whole thesis"),
    "table_1": Exhibit(tables.table_1, "Bayes factors that match alpha = 0.05", "Table 1"),
    "follow_up": Exhibit(tables.follow_up, "The ROPE tests' regions", "Behind Appendix 2"),
    "rates": Exhibit(tables.rates, "Every rate", "Behind the Results and Appendix 1"),
}
_HEADINGS = {
    "lower_max": "Rejects at y ≤",
    "upper_min": "Rejects at y ≥",
    "bf10": "Exact BF10",
    "printed": "As printed",
    "threshold": "Threshold",
    "ci_lower_max": "CI rejects at y ≤",
    "ci_upper_min": "CI rejects at y ≥",
    "hdi_lower_max": "HDI rejects at y ≤",
    "hdi_upper_min": "HDI rejects at y ≥",
    "differ": "They differ",
    "prior_a": "Prior's a",
    "prior_b": "Prior's b",
    "method": "Method",
    "p_reject": "P(reject H0)",
}
_STUDY = Study(
    command="thesis",
    title="The thesis, computed exactly",
    citation="J. Willemsen, Decision Qualities of Bayesian and Frequentist Hypothesis Tests "
    "applied to Binomial Experiments with Predetermined Sample Sizes, Utrecht University.",
    finding="Which test best tells a biased coin from a fair one? Under a symmetric prior, the "
    "Bayes factor and the p-value have the same ROC curve, and the two ROPE tests are points on "
    "it: they differ only in where they put the threshold. A prior that leans toward the true "
    "effect lifts the Bayes factor's curve, and one that leans away lowers it.",
    main_figures=tuple(f"roc_{experiment}" for experiment in PRIORS),
    figures=_FIGURES,
    tables=_TABLES,
    headings=_HEADINGS,
)
FIGURES, TABLES = tuple(_STUDY.figures), tuple(_STUDY.tables)
figure, table, write = _STUDY.figure, _STUDY.table, _STUDY.write
