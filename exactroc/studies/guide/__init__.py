"""Defazio's guide to the Bayes factor t-test, with every number recomputed.

`figure(name)` and `table(name)` give one of `FIGURES` or `TABLES`, and `write(folder)` all of them.

Examples
--------
>>> table("table_1")["unimodal_bound"].round(3)
array([0.638, 0.409, 0.123, 0.018])
"""

from exactroc.studies.guide import claims, figures, tables
from exactroc.studies.study import Exhibit, Study

# The guide's figures are all new, so each names the section that it illustrates.
_STANDARD = "For the section “The standard Bayes factor test against the point-null”"
_SENSITIVITY = "For the section “The sensitivity to priors”"
_LINDLEY = "For the section “Lindley’s paradox”"
_ALTERNATIVE = "For the section “Changing the alternative hypothesis”"
_RECOMMENDATIONS = "For the section “Recommendations when using point-nulls”"
_ONE_SIDED = "For the section “One-sided tests”"
_POINT_NULL = "For the section “So, should I use a point null hypothesis?”"

_FIGURES = (
    Exhibit(figures.approximations, "Jeffreys's approximation", _STANDARD),
    Exhibit(figures.critical_t, "The critical t against n", _LINDLEY),
    Exhibit(figures.bounds, "Bounds on the Bayes factor", "Table 1, as curves"),
    Exhibit(figures.power, "The cost in power", _LINDLEY),
    Exhibit(figures.evidence_for_null, "Evidence for a true null", _ALTERNATIVE),
    Exhibit(figures.sensitivity, "Sensitivity to the prior", _RECOMMENDATIONS),
    Exhibit(figures.calibration, "Calibration", _SENSITIVITY),
    Exhibit(figures.one_sided, "One-sided tests", _ONE_SIDED),
    Exhibit(figures.optional_stopping, "Optional stopping", _ONE_SIDED),
)
_TABLES = (
    Exhibit(claims.claims, "Each claim, with a verdict", "The whole guide"),
    Exhibit(tables.default_bayes_factor, "The default Bayes factor", _STANDARD),
    Exhibit(tables.approximations, "Approximate formulas", "For the section “Parameter priors”"),
    Exhibit(tables.table_1, "Bounds on the Bayes factor", "Table 1"),
    Exhibit(tables.sample_sizes, "Sample sizes", _LINDLEY),
    Exhibit(tables.five_sigma, "Five sigma", _POINT_NULL),
    Exhibit(tables.evidence_for_null, "Evidence for a true null", _ALTERNATIVE),
    Exhibit(tables.sensitivity, "Sensitivity to the prior", _RECOMMENDATIONS),
    Exhibit(tables.calibration, "Calibration", _SENSITIVITY),
    Exhibit(tables.one_sided, "One-sided tests", _ONE_SIDED),
    Exhibit(tables.optional_stopping, "Optional stopping", _ONE_SIDED),
)
_HEADINGS = {
    "jeffreys": "Jeffreys's",
    "wide_normal": "Wide normal prior",
    "flat_prior": "Flat prior",
    "cauchy_as_printed": "Cauchy, as printed",
    "cauchy_corrected": "Cauchy, corrected",
    "likelihood_ratio": "Likelihood ratio",
    "printed_ratio": "Ratio as printed",
    "unimodal_bound": "Unimodal bound",
    "printed_bound": "Bound as printed",
    "threshold": "Threshold",
    "prior": "Prior",
    "bf10": "BF10",
    "low": "BF10 from",
    "high": "BF10 to",
    "p_h0": "P(range | H0)",
    "p_h1": "P(range | H1)",
    "odds": "Odds of H1",
    "one_sided_p": "One-sided p",
    "directional": "P(H0 | t), directional",
    "point_null": "P(H0 | t), point null",
    "data": "Data",
    "test": "Test",
    "last_n": "Last n",
    "reject_at_last_n_alone": "P(reject), one look at the last n",
    "reject": "P(reject)",
    "accept": "P(accept)",
    "expected_n": "Expected n",
}
_STUDY = Study(
    command="guide",
    title="The guide to the Bayes factor test, computed exactly",
    citation="A. Defazio, A complete guide to the Bayes factor test (2016), "
    "https://www.aarondefazio.com/tangentially/?p=90.",
    finding="The default Bayes factor t-test asks for more evidence than p ≤ 0.05, and in large "
    "samples ever more, so it needs more data for the same power. In return it gives few false "
    "positives when you look after every observation. That holds for a point null only: a "
    "directional Bayes factor behaves like a one-sided p-value.",
    main_figures=("critical_t", "bounds"),
    figures={exhibit.make.__name__: exhibit for exhibit in _FIGURES},
    tables={exhibit.make.__name__: exhibit for exhibit in _TABLES},
    headings=_HEADINGS,
)
FIGURES, TABLES = tuple(_STUDY.figures), tuple(_STUDY.tables)
figure, table, write = _STUDY.figure, _STUDY.table, _STUDY.write
