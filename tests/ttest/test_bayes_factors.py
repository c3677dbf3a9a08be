"""Bayes factors against mpmath, plain quadrature and other programs."""

import math
import random

import numpy as np
import pytest
from scipy import special

import exactroc as er
from exactroc import ttest
from tests.ttest import reference as ref
from tests.ttest.cases import random_prior

R = math.sqrt(0.5)
SIDES = {"less": -1, "two-sided": 0, "greater": 1}
# t, n1, n2, prior, options and BF01, from pingouin 0.7.0 (bayesfactor_ttest), BayesFactor
# 0.9.12-4.8 (ttest.tstat) and bfpwr 0.1.6 (tbf01). They integrate to about five digits.
PEERS = [
    (2.5, 50, 50, er.Cauchy(R), {}, 0.30927051896541163),  # pingouin
    (-1.2, 15, 40, er.Cauchy(1), {}, 2.378342753157128),  # pingouin
    (0, 10, None, er.Cauchy(1), {}, 4.3042910949590825),  # BayesFactor, as are the next seven
    (4, 200, None, er.Cauchy(0.5), {}, 0.005132489314736276),
    (-1.2, 15, 40, er.Cauchy(1), {}, 2.378342753225045),
    (6, 500, 500, er.Cauchy(R), {}, 3.711154981607906e-07),
    (2.5, 20, None, er.Cauchy(R), {"alternative": "less"}, 12.763353818346907),
    (1.8, 30, 40, er.Cauchy(R), {"alternative": "greater"}, 0.5394820844166505),
    (2.5, 20, None, er.Cauchy(R), {"null": (-0.1, 0.1)}, 0.39594934120297237),
    (0.5, 100, 100, er.Cauchy(R), {"null": (-0.2, 0.2)}, 20.15742070242572),
    (2.5, 20, None, er.Cauchy(R), {}, 0.370076342704538),  # bfpwr, as are the rest
    (2.5, 50, 50, er.StudentT(3, 0.35, 0.102), {"alternative": "greater"}, 0.06876343412175782),
    (2, 30, None, er.StudentT(10, 0.5, 0.2), {}, 0.2506017468953977),
    (-2.2, 25, 35, er.StudentT(5, -0.3, 0.3), {"alternative": "less"}, 0.16072677384715398),
]


def close_logs(wanted):
    """Nine digits of the Bayes factor, or as many as a float's log can hold."""
    return pytest.approx(wanted, abs=1e-10, rel=1e-14)


@pytest.mark.parametrize(("t", "n1", "n2", "prior", "options", "bf01"), PEERS)
def test_peers(t, n1, n2, prior, options, bf01):
    report = ttest.from_t(ttest.BayesFactor(prior=prior, **options), t, n1, n2)
    assert 1 / report.bf10 == pytest.approx(bf01, rel=1e-5)


def test_inputs_on_which_other_programs_have_failed():
    values = [ttest.BayesFactor(alternative=side).bf10(0.5, 20) for side in SIDES]
    assert values == pytest.approx([0.16645593274, 0.25998263525, 0.35350933775], abs=1e-11)
    huge = ttest.BayesFactor(groups=2)
    assert huge.log_bf10(1000, 100) == pytest.approx(836.053606979, abs=1e-9)
    assert huge.bf10(1000, 100) == math.inf


@pytest.mark.parametrize("n", [2, 3, 10, 137, 10**4, 10**6, 10**8])
def test_default_bayes_factor(n):
    for t in (0, 0.7, -3, 12, 100, 1000):
        wanted = close_logs(ref.log_jzs(t, n))
        assert ttest.BayesFactor().log_bf10(t, n) == wanted
        # The same prior under another name takes the general route.
        assert ttest.BayesFactor(prior=er.StudentT(1, 0, R)).log_bf10(t, n) == wanted


@pytest.mark.parametrize("scale", [1e-6, 0.01, 5, 1e5])
def test_scales_and_unequal_groups(scale):
    report = ttest.from_t(ttest.BayesFactor(prior=er.Cauchy(scale)), 3.3, 7, 1000)
    assert report.log_bf10 == close_logs(ref.log_jzs(3.3, 7, 1000, scale))


@pytest.mark.parametrize(
    ("t", "n"), [(-1000, 2), (2, 2), (-4, 30), (1000, 30), (-60, 10**4), (-1000, 10**8), (3, 10**8)]
)
def test_one_sided_bayes_factor_on_either_side(t, n):
    wanted = close_logs(ref.log_jzs(t, n, side=1))
    assert ttest.BayesFactor(alternative="greater").log_bf10(t, n) == wanted
    assert ttest.BayesFactor(alternative="less").log_bf10(-t, n) == wanted


@pytest.mark.parametrize("n", [2, 25, 10**4, 10**8])
@pytest.mark.parametrize(("loc", "scale"), [(0, 1), (0.35, 0.01)])
def test_normal_prior(n, loc, scale):
    test = ttest.BayesFactor(prior=er.Normal(loc, scale))
    for t in (-1000, -2, 5, 1000):
        assert test.log_bf10(t, n) == close_logs(ref.log_normal_bf10(t, n, loc, scale))


@pytest.mark.parametrize("seed", range(12))
def test_any_prior_and_null_against_plain_quadrature(seed):
    rng = random.Random(seed)
    prior, t, n = random_prior(rng), rng.uniform(-4, 4), rng.choice([4, 15, 90])
    null = rng.choice([0, 0.2, (-0.1, 0.3), (-math.inf, 0)])
    jumps = (-0.1, -0.05, 0.05, 0.3)
    if isinstance(null, tuple):
        inside, outside = (
            ref.marginal(part, t, n, n - 1, jumps)
            for part in (prior.truncate(*null), prior.exclude(*null))
        )
    else:
        inside = ref.density(t, n - 1, null * math.sqrt(n))
        outside = ref.marginal(prior, t, n, n - 1, jumps)
    test = ttest.BayesFactor(prior=prior, null=null)
    assert test.bf10(t, n) == pytest.approx(outside / inside, rel=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_one_sided_pair_averages_to_the_two_sided_value(seed):
    prior = random_prior(random.Random(seed))
    t, n = np.array([-1000, -6, 0, 0.5, 40]), np.array([[2], [20], [10**5]])
    less, both, greater = (
        ttest.BayesFactor(prior=prior, alternative=side).log_bf10(t, n) for side in SIDES
    )
    below, above = np.log([prior.mass(-math.inf, 0), prior.mass(0, math.inf)])
    assert np.logaddexp(below + less, above + greater) == close_logs(both)


def test_known_variance_has_closed_forms():
    z, n = np.array([-1000, -3, 0, 2.2, 30]), 40
    gain = n * 0.5**2
    normal = (z * z * gain / (1 + gain) - np.log1p(gain)) / 2
    moment = normal + np.log((1 + z * z * gain / (1 + gain)) / (1 + gain))
    cauchy = np.log(special.voigt_profile(z, 1, 0.5 * np.sqrt(n)) * np.sqrt(2 * np.pi)) + z * z / 2
    point = 0.5 * np.sqrt(n) * z - gain / 2
    priors = er.Normal(0, 0.5), er.NormalMoment(0.5), er.Cauchy(0.5), er.Point(0.5)
    for prior, wanted in zip(priors, (normal, moment, cauchy, point), strict=True):
        test = ttest.BayesFactor(prior=prior, known_variance=True)
        assert test.log_bf10(z, n) == close_logs(wanted)


@pytest.mark.parametrize("prior", [er.Point(0), er.Point(0).truncate(-1, 1)])
def test_a_prior_that_equals_the_null_decides_nothing(prior):
    test = ttest.BayesFactor(1, prior=prior)
    assert er.rates(test, 3, 0.5).undecided == 1
    assert test.decide(2.0, 3) == er.Decision.UNDECIDED
    assert er.roc(test, 3, 0.5).auc == 0.5
