"""Willemsen's thesis, with exact values in place of its simulations.

`figure(name)` and `table(name)` give one of `FIGURES` or `TABLES`, and `write(folder)` all of them.

Examples
--------
>>> table("table_1")["bf10"][:3].round(3)
array([9.309, 3.221, 2.421])
"""

from exactroc.studies.study import Study
from exactroc.studies.thesis import claims, tables
from exactroc.studies.thesis import outcome_figures as outcomes
from exactroc.studies.thesis import rate_figures as rates
from exactroc.studies.thesis.design import PRIORS

_STUDY = Study(
    "thesis",
    "The thesis, computed exactly",
    "J. Willemsen, Decision Qualities of Bayesian and Frequentist Hypothesis Tests applied to "
    "Binomial Experiments with Predetermined Sample Sizes, Utrecht University.",
    figures={
        "binomial": outcomes.binomial,
        "marginals": outcomes.marginals,
        "priors": outcomes.priors,
        **{f"roc_{experiment}": rates.roc_of(experiment) for experiment in PRIORS},
        "marginals_by_prior": outcomes.marginals_by_prior,
        "matched_regions": outcomes.matched_regions,
        "directed_regions": outcomes.directed_regions,
        **{f"roc_by_effect_{e}": rates.roc_by_effect_of(e) for e in PRIORS},
        "rope_follow_up": rates.rope_follow_up,
        "false_positives": rates.false_positives,
        "false_positives_rope": rates.false_positives_rope,
        "power": rates.power,
        "power_rope": rates.power_rope,
        "complete_roc": rates.complete_roc,
        "simulation": rates.simulation,
    },
    tables={
        "claims": claims.claims,
        "table_1": tables.table_1,
        "follow_up": tables.follow_up,
        "rates": tables.rates,
    },
)
FIGURES, TABLES = tuple(_STUDY.figures), tuple(_STUDY.tables)
figure, table, write = _STUDY.figure, _STUDY.table, _STUDY.write
