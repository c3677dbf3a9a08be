"""Values that other programs give. A comment names the program of each.

bfpwr 0.1.6 (binbf01, pbinbf01, nbinbf01), binom 1.1-1.1 (binom.confint, binom.coverage,
binom.bayes), exactci 1.4-5 (binom.exact, powerBinom), gsDesign 3.9.0 (gsBinomialExact),
pingouin 0.7.0 (bayesfactor_binom), scipy 1.17.1 (binomtest) and statsmodels 0.15.0
(proportion_confint, binom_test_reject_interval). Their Bayes factors and thresholds k are BF01.
"""

import numpy as np
import pytest

import exactroc as er

P_VALUES = [
    (3, 25, 0.3, "minlike", "two-sided", 0.05071025711690047),  # scipy
    (0, 12, 0.2, "minlike", "two-sided", 0.141274976256),  # scipy
    (11, 25, 0.3, "central", "less", 0.9557535026087176),  # scipy
    (11, 25, 0.3, "central", "greater", 0.09780001112173187),  # scipy
    (7, 20, 0.5, "minlike", "two-sided", 0.26317596435546886),  # exactci
    (7, 20, 0.5, "blaker", "two-sided", 0.26317596435546886),  # exactci
    (3, 25, 0.3, "minlike", "two-sided", 0.05071025711690055),  # exactci
    (3, 25, 0.3, "blaker", "two-sided", 0.05071025711690055),  # exactci
    (0, 12, 0.2, "minlike", "two-sided", 0.14127497625599997),  # exactci
    (0, 12, 0.2, "blaker", "two-sided", 0.08812475596799998),  # exactci
    (130, 1000, 0.1, "minlike", "two-sided", 0.0022017261448611714),  # exactci
    (130, 1000, 0.1, "blaker", "two-sided", 0.0026115068021083133),  # exactci
]
POWERS = [
    (100, 0.5, 0.55, 0.05, "two-sided", 0.13519227295357164),  # exactci
    (60, 0.3, 0.15, 0.01, "two-sided", 0.4448243708758705),  # exactci
    (35, 0.2, 0.4, 0.05, "greater", 0.8048254965693622),  # exactci
]
REGIONS = [
    (100, 0.3, 0.01, (18, 43)),  # statsmodels
    (1000, 0.1, 0.05, (81, 120)),  # statsmodels
]
INTERVALS = [
    (7, 20, 0.95, "wilson", 0.18119182410108203, 0.5671457233147638),  # statsmodels
    (0, 12, 0.95, "wilson", 0.0, 0.24249400665524096),  # statsmodels
    (7, 20, 0.95, "clopper-pearson", 0.15390920478454118, 0.5921885345328282),  # statsmodels
    (0, 12, 0.95, "clopper-pearson", 0.0, 0.2646484693970512),  # statsmodels
    (7, 20, 0.95, "agresti-coull", 0.179926361438228, 0.5684111859776177),  # statsmodels
    (0, 12, 0.95, "agresti-coull", 0.0, 0.281985321888164),  # statsmodels
    (7, 20, 0.95, "jeffreys", 0.172276213631912, 0.5677660938414961),  # statsmodels
    (0, 12, 0.95, "jeffreys", 4.0075310076598856e-05, 0.1853059383124851),  # statsmodels
    (7, 20, 0.95, "wald", 0.1409626969046058, 0.5590373030953941),  # statsmodels
    (0, 12, 0.95, "wald", 0.0, 0.0),  # statsmodels
    (1, 29, 0.9, "wilson", 0.007730807972738015, 0.140683095132512),  # binom
    (1, 29, 0.9, "clopper-pearson", 0.0017671710005495722, 0.15339202452618272),  # binom
    (1, 29, 0.9, "wald", -0.02124983774390389, 0.0902153549852832),  # binom
]
COVERAGES = [
    (0.3, 40, "wilson", 0.944287789936069),  # binom
    (0.1, 30, "wald", 0.8085213615694752),  # binom
    (0.5, 1000, "agresti-coull", 0.9463221503549897),  # binom
]
BAYES_FACTORS = [
    (115, 200, (0.5, 1, 1), 1.1971343302375637),  # pingouin
    (7, 20, (0.5, 1, 1), 1.5525054931640672),  # bfpwr
    (7, 20, ((0, 0.5), 1, 1), 9.568191896795003),  # bfpwr
    (3, 25, ((0, 0.3), 2, 5), 29.5914214828825),  # bfpwr
    (70, 150, (0.5, 0.5, 0.5), 11.014360563090419),  # bfpwr
    (5100, 10000, (0.5, 1, 1), 10.799723158661575),  # bfpwr
    (5100, 10000, ((0, 0.5), 1, 1), 0.023282576225881927),  # bfpwr
    (0, 12, ((0, 0.2), 1, 1), 68.7595761418343),  # bfpwr
]
# A design prior is (a, b, low, high). With k above 1 the event is BF01 > k.
BAYES_POWERS = [
    (100, 0.1, (0.5, 1, 1), 0.55, 0.027280798256070785),  # bfpwr
    (10000, 0.1, (0.5, 1, 1), 0.52, 0.6369788026010827),  # bfpwr
    (60, 0.3333333333333333, (0.3, 2, 5), 0.5, 0.8168530774674272),  # bfpwr
    (200, 3, (0.5, 1, 1), 0.5, 0.8963609615621428),  # bfpwr
    (50, 0.1, ((0, 0.2), 1, 1), 0.4, 0.9044982926444817),  # bfpwr
    (100, 0.1, (0.5, 1, 1), (1, 1, 0, 1), 0.7128712871287134),  # bfpwr
    (110, 0.1, ((0, 0.2), 1, 1), (1, 1, 0.2, 1), 0.9004901878532131),  # bfpwr
    (75, 0.3333333333333333, (0.4, 2, 3), (2, 3, 0.2, 0.8), 0.4588768355538477),  # bfpwr
    (150, 10, ((0, 0.75), 1, 1), (1, 1, 0, 0.75), 0.9089310207614165),  # bfpwr
]
SAMPLE_SIZES = [
    (0.8, 0.1, (0.5, 1, 1), 0.6, 409),  # bfpwr
    (0.8, 0.1, ((0, 0.2), 1, 1), (1, 1, 0.2, 1), 30),  # bfpwr
    (0.9, 0.1, ((0, 0.2), 1, 1), (1, 1, 0.2, 1), 110),  # bfpwr
    (0.9, 0.3333333333333333, ((0, 0.2), 1, 1), 0.4, 36),  # bfpwr
]
# theta, looks, lower, upper, and gsDesign's chance of each boundary in all and expected n.
DESIGNS = [
    (
        0.2,
        [50, 100],
        [3, 7],
        [20, 30],
        (0.005778857252533491, 0.011603898904107311, 99.67056012492118),
    ),  # gsDesign
    (
        0.2,
        [13, 43],
        [3, 12],
        [13, 13],
        (0.9504185502519475, 0.04958144974805249, 20.580270690304005),
    ),  # gsDesign
    (
        0.3,
        [15, 30, 45, 60],
        [2, 8, 15, 24],
        [10, 15, 20, 25],
        (0.9474591616318211, 0.0525408383681795, 39.15873815405369),
    ),  # gsDesign
    (
        0.5,
        [15, 30, 45, 60],
        [2, 8, 15, 24],
        [10, 15, 20, 25],
        (0.07209556704445375, 0.9279044329555464, 36.10235651515666),
    ),  # gsDesign
    (
        0.65,
        [10, 20, 30, 40, 50, 60, 70, 80, 90, 100],
        [1, 4, 8, 12, 16, 20, 24, 29, 33, 38],
        [9, 16, 22, 28, 34, 40, 46, 51, 57, 62],
        (0.0005927217588223387, 0.8165947532073025, 60.360797373505264),
    ),  # gsDesign
]


def close(value):
    return pytest.approx(value, rel=1e-10, abs=0)


def bayes_factor(settings, k=1):
    null, a, b = settings
    return er.BayesFactor(round(max(k, 1 / k)), null=null, prior=er.Beta(a, b))


def design_prior(design):
    return er.Beta(*design[:2]).truncate(*design[2:]) if isinstance(design, tuple) else design


@pytest.mark.parametrize(("y", "n", "null", "method", "alternative", "p"), P_VALUES)
def test_p_values(y, n, null, method, alternative, p):
    assert er.PValue(null=null, method=method, alternative=alternative).pvalue(y, n) == close(p)


@pytest.mark.parametrize(("n", "null", "theta", "alpha", "alternative", "power"), POWERS)
def test_power(n, null, theta, alpha, alternative, power):
    test = er.PValue(alpha, null=null, alternative=alternative)
    assert er.rates(test, n, theta).reject == close(power)


@pytest.mark.parametrize(("n", "null", "alpha", "edges"), REGIONS)
def test_regions(n, null, alpha, edges):
    regions = er.partition(er.PValue(alpha, null=null), n)
    assert (regions.lower_max, regions.upper_min) == edges


@pytest.mark.parametrize(("y", "n", "level", "method", "low", "high"), INTERVALS)
def test_intervals(y, n, level, method, low, high):
    test = er.CIRope((0.4, 0.6), level=level, method=method)
    assert test.interval(y, n) == close((max(low, 0), high))  # R's binom does not clip


def test_hdi():
    limits = er.HDIRope((0.4, 0.6), level=0.9).interval(2, 50)
    assert limits == close((0.009277300628368451, 0.10428845544563996))  # binom


@pytest.mark.parametrize(("theta", "n", "method", "coverage"), COVERAGES)
def test_coverage(theta, n, method, coverage):
    assert er.coverage(er.CIRope((0.4, 0.6), method=method), n, theta) == close(coverage)


@pytest.mark.parametrize(("y", "n", "settings", "bf01"), BAYES_FACTORS)
def test_bayes_factors(y, n, settings, bf01):
    assert 1 / bayes_factor(settings).bf10(y, n) == close(bf01)


@pytest.mark.parametrize(("n", "k", "settings", "design", "power"), BAYES_POWERS)
def test_bayes_factor_power(n, k, settings, design, power):
    result = er.rates(bayes_factor(settings, k), n, design_prior(design))
    assert (result.accept if k > 1 else result.reject) == close(power)


@pytest.mark.parametrize(("power", "k", "settings", "design", "n"), SAMPLE_SIZES)
def test_sample_sizes(power, k, settings, design, n):
    assert er.sample_size(bayes_factor(settings, k), design_prior(design), power=power).n == n


@pytest.mark.parametrize(("theta", "looks", "lower", "upper", "wanted"), DESIGNS)
def test_sequential_designs(theta, looks, lower, upper, wanted):
    result = er.rates(er.Boundaries(looks, lower, upper), er.Looks(looks), theta)
    np.testing.assert_allclose((result.accept, result.reject, result.expected_n), wanted, 1e-11)
