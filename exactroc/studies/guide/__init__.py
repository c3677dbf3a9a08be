"""Defazio's guide to the Bayes factor t-test, with every number recomputed.

`figure(name)` and `table(name)` give one of `FIGURES` or `TABLES`, and `write(folder)` all of them.

Examples
--------
>>> table("table_1")["unimodal_bound"].round(3)
array([0.638, 0.409, 0.123, 0.018])
"""

from exactroc.studies.guide import claims, figures, tables
from exactroc.studies.study import Study

_FIGURES = (
    *(figures.approximations, figures.critical_t, figures.bounds, figures.power),
    *(figures.evidence_for_null, figures.sensitivity, figures.calibration, figures.one_sided),
    figures.optional_stopping,
)
_TABLES = (
    *(claims.claims, tables.default_bayes_factor, tables.approximations, tables.table_1),
    *(tables.sample_sizes, tables.five_sigma, tables.evidence_for_null, tables.sensitivity),
    *(tables.calibration, tables.one_sided, tables.optional_stopping),
)
_STUDY = Study(
    "guide",
    "The guide to the Bayes factor test, computed exactly",
    "A. Defazio, A complete guide to the Bayes factor test (2016), "
    "https://www.aarondefazio.com/tangentially/?p=90.",
    figures={draw.__name__: draw for draw in _FIGURES},
    tables={compute.__name__: compute for compute in _TABLES},
)
FIGURES, TABLES = tuple(_STUDY.figures), tuple(_STUDY.tables)
figure, table, write = _STUDY.figure, _STUDY.table, _STUDY.write
