"""Posterior and predictive rules, against closed forms, quadrature and sums in fractions."""

import math
import pickle
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from scipy import integrate, special, stats

import exactroc as er
from exactroc import Beta, Decision, Looks, Mixture, Point, ttest, twoarm


@pytest.mark.parametrize(
    ("test", "looks", "theta", "reject", "expected_n"),
    [  # from a plain enumeration with scipy.stats.beta
        (er.Posterior(prior=Beta(0.2, 0.8), null=0.2), [40], 0.2, 0.043241622376323605, 40),
        (er.Posterior(null=0.2), [10, 20, 30, 40], 0.2, 0.1258895356757331, 37.5331033980055),
        (
            er.Posterior(0.99, prior=Beta(0.5, 0.5), null=0.3, accept_below=0.1),
            *([15, 30, 45, 60], 0.5, 0.8531316851413374, 36.65162044371349),
        ),
    ],
)
def test_rates_of_a_posterior_rule(test, looks, theta, reject, expected_n):
    result = er.rates(test, Looks(looks), theta)
    assert (result.reject, result.expected_n) == pytest.approx((reject, expected_n), rel=1e-12)


def test_a_mixture_with_mass_on_the_null():
    prior, y = Mixture([Beta(2, 5), Point(0.3), Point(0.6)], [2, 1, 1]), np.arange(13)
    spread = 2 * stats.betabinom.pmf(y, 12, 2, 5)
    on_null, high = stats.binom.pmf(y, 12, 0.3), stats.binom.pmf(y, 12, 0.6)
    above, below = stats.beta.sf(0.3, 2 + y, 17 - y), stats.beta.cdf(0.3, 2 + y, 17 - y)
    for alternative, mass in (("greater", spread * above + high), ("less", spread * below)):
        test = er.Posterior(prior=prior, null=0.3, alternative=alternative)
        assert test.probability(y, 12) == pytest.approx(mass / (spread + on_null + high), rel=1e-12)


def test_a_tie_neither_rejects_nor_accepts():
    # After 1 of 1 the posterior is 2θ, so P(θ > 0.1) is 0.99 and P(θ > 0.7) is 0.51.
    assert er.Posterior(0.99, null=0.1, accept_below=0.99).decide(1, 1) == Decision.UNDECIDED
    assert er.Posterior(0.51, null=0.7, accept_below=0.51).decide(1, 1) == Decision.UNDECIDED
    assert er.Posterior(0.5099999999999999, null=0.7).decide(1, 1) == Decision.REJECT
    assert twoarm.Posterior(0.5, accept_below=0.5).decide((3, 3), 9) == Decision.UNDECIDED
    assert ttest.Posterior(0.5, accept_below=0.5).decide(0, 9) == Decision.UNDECIDED


def test_a_tie_at_a_margin():
    # X ~ 2x and Y ~ 2(1 − y): P(X − Y > ½) = ∫ 2(1 − y)(1 − (y + ½)²) dy over (0, ½) = 11/32.
    tie = Fraction(11, 32)
    assert twoarm.Posterior(tie, null=0.5, accept_below=tie).decide((1, 0), 1) == Decision.UNDECIDED
    assert twoarm.Posterior(tie - Fraction(1, 10**30), null=0.5).rejects((1, 0), 1)


def test_the_posterior_of_a_normal_mean():
    z, prior = np.array([-3, 0.4, 2.5]), er.Normal(0.1, 0.3)
    precision = 40 + 1 / 0.09
    mean = (z * math.sqrt(40) + 0.1 / 0.09) / precision
    for alternative, sign in (("greater", 1), ("less", -1)):
        test = ttest.Posterior(prior=prior, null=0.05, alternative=alternative, known_variance=True)
        wanted = special.ndtr(sign * (mean - 0.05) * math.sqrt(precision))
        assert test.probability(z, 40) == pytest.approx(wanted, rel=1e-9)


def test_the_posterior_of_d_with_a_point_mass_at_zero():
    def joint(d):
        return stats.nct.pdf(1.7, 14, d * math.sqrt(15)) * stats.norm.pdf(d, 0, 0.5)

    below, above = (integrate.quad(joint, *ends)[0] for ends in ((-1.5, 0), (0, 2.5)))
    test = ttest.Posterior(prior=Mixture([Point(0), er.Normal(0, 0.5)]))
    wanted = above / (below + above + stats.t.pdf(1.7, 14))
    assert test.probability(1.7, 15) == pytest.approx(wanted, rel=1e-8)


@pytest.mark.parametrize("margin", [-0.3, 0, 0.15])
@pytest.mark.parametrize("table", [(0, 0), (0, 9), (6, 0), (6, 9), (4, 2), (1, 7)])
@pytest.mark.parametrize("shapes", [[(1, 1)], [(0.01, 0.02)], [(2, 9), (0.5, 0.5)]])
def test_the_posterior_of_a_difference(shapes, table, margin):
    (y1, y2), total, above = table, 0, 0
    for a, b in shapes:
        for c, d in shapes:
            weight = stats.betabinom.pmf(y1, 6, a, b) * stats.betabinom.pmf(y2, 9, c, d)
            first, second = (a + y1, b + 6 - y1), (c + y2, d + 9 - y2)
            if y2 == 9:  # floats cannot hold quantiles next to 1, so take 1 − θ
                first, second, sign = first[::-1], second[::-1], -1
            else:
                sign = 1

            def beyond(u, first=first, second=second, sign=sign):
                x = np.clip(special.betaincinv(*second, u) + sign * margin, 0, 1)
                return (special.betaincc if sign > 0 else special.betainc)(*first, x)

            ends = special.betainc(*second, np.clip([-sign * margin, 1 - sign * margin], 0, 1))
            part = integrate.quad(beyond, 0, 1, points=ends, epsabs=1e-10, limit=200, full_output=1)
            total, above = total + weight, above + weight * part[0]
    test = twoarm.Posterior(prior=Mixture([Beta(*s) for s in shapes]), null=margin, ratio=1.5)
    tolerance = 1e-3 if margin == 0 and shapes[0][0] < 0.1 else 1e-8  # the reference underflows
    assert test.probability(table, 6) == pytest.approx(above / total, abs=tolerance)
    less = test.replace(alternative="less").probability(table, 6)
    assert less + test.probability(table, 6) == pytest.approx(1, abs=1e-12)


def test_lee_and_lius_design():
    prior = Beta(0.2, 0.8)
    design = er.Predictive(
        er.Posterior(0.9, prior=prior, null=0.2), 36, prior=prior, accept_below=0.001
    )
    result = er.rates(design, Looks(range(10, 37)), [0.2, 0.4])
    assert result.reject == pytest.approx([0.08777926214025843, 0.9061814993930728], rel=1e-12)
    assert result.expected_n == pytest.approx([27.667668093757925, 35.65411211148326], rel=1e-12)


def test_predictive_probabilities_on_two_arms_by_polyas_urn():
    final = twoarm.PValue(0.2, method="chi2", ratio=1.5)
    rejects = er.partition(final, 8).decisions == Decision.REJECT

    @cache
    def chance(y1, n1, y2, n2):
        if n1 < 8:
            p = Fraction(1 + y1, 3 + n1)
            return p * chance(y1 + 1, n1 + 1, y2, n2) + (1 - p) * chance(y1, n1 + 1, y2, n2)
        if n2 < 12:
            p = Fraction(3 + y2, 4 + n2)
            return p * chance(y1, n1, y2 + 1, n2 + 1) + (1 - p) * chance(y1, n1, y2, n2 + 1)
        return int(rejects[y1, y2])

    tables = [(y1, y2) for y1 in range(5) for y2 in range(7)]
    wanted = [chance(y1, 4, y2, 6) for y1, y2 in tables]
    tie = chance(2, 4, 4, 6)
    design = er.Predictive(
        final, 8, prior=(Beta(1, 2), Beta(3, 1)), accept_below=tie, reject_above=tie
    )
    assert design.probability(tables, 4) == pytest.approx(list(map(float, wanted)), abs=1e-14)
    assert design.decide(tables, 4).tolist() == [(p > tie) - (p < tie) for p in wanted]


def test_a_predictive_design_on_two_arms_agrees_with_simulation():
    final = twoarm.Posterior(0.975)
    design = er.Predictive(final, 500, prior=Beta(1, 1), accept_below=0.05, reject_above=0.99)
    looks = Looks([100, 250, 400, 500])
    exact, run = (
        er.rates(design, looks, (0.36, 0.3)),
        er.simulate(design, looks, (0.36, 0.3), reps=20_000, rng=1),
    )
    assert abs(exact.reject - run.reject) < 4 * run.standard_error
    assert exact.expected_n == pytest.approx(run.mean_n, abs=4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: er.Posterior(prior=Point(0.7)), "both sides of null"),
        (lambda: er.Posterior(alternative="two-sided"), "alternative"),
        (lambda: er.Posterior(19), "threshold"),
        (lambda: er.Predictive(ttest.PValue(), 20, prior=Beta(1, 1)), "final"),
        (lambda: er.Predictive(er.PValue(), 20, prior=er.Normal(0, 1)), "prior"),
        (
            lambda: er.rates(
                er.Predictive(er.PValue(), 20, prior=Beta(1, 1)), Looks([10, 30]), 0.5
            ),
            "final n",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_a_predictive_design_has_no_sample_size_to_find():
    design = er.Predictive(er.PValue(), 20, prior=Beta(1, 1), accept_below=0.1)
    with pytest.raises(TypeError, match="defined for every n"):
        er.sample_size(design, 0.8)


def test_the_partition_of_a_predictive_design_passes_between_processes():
    design = er.Predictive(twoarm.PValue(), 9, prior=Beta(1, 1), accept_below=0.1)
    regions = er.partition(design, Looks([3, 6, 9], stop_on={"accept"}))
    copied = pickle.loads(pickle.dumps(regions))
    assert set(copied.at(6).accept) == set(regions.at(6).accept) != set()
