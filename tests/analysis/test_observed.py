"""Conditional and predictive power, against sums over every way to finish the study."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import special, stats

import exactroc as er
from exactroc import Beta, Decision, Looks, Mixture, Point, ttest, twoarm

SIMON = er.Boundaries([10, 29], [1, 5], [None, 6], null=0.1)


def finish(test, looks, y, n, chance_of_success):
    """P(reject) by following every path; `chance_of_success(y, n)` may learn from the data."""
    if (n in looks and (decision := test.decide(y, n)) != Decision.UNDECIDED) or n == looks[-1]:
        return Fraction(int(decision == Decision.REJECT))
    p = chance_of_success(y, n)
    success, failure = (finish(test, looks, y + k, n + 1, chance_of_success) for k in (1, 0))
    return p * success + (1 - p) * failure


@pytest.mark.parametrize("looks", [[12], [4, 9, 12], [3, 5, 7, 10, 12], [5, 12]])
@pytest.mark.parametrize("custom", [False, True])
def test_one_count(looks, custom):
    built_in = er.BayesFactor(2, accept_below=0.42)
    test = er.CustomTest(built_in.decide) if custom else built_in
    mixture = Mixture([Point(0.2), Point(0.9)], [3, 1])

    def learned(y, n):
        low, high = (
            w * p**y * (1 - p) ** (n - y) for w, p in ((3, Fraction(1, 5)), (1, Fraction(9, 10)))
        )
        return (low / 5 + high * Fraction(9, 10)) / (low + high)

    for theta, chance in (
        (0.7, lambda y, n: Fraction(7, 10)),
        (Beta(2, 3), lambda y, n: Fraction(2 + y, 5 + n)),
        (mixture, learned),
    ):
        wanted = finish(built_in, looks, 4, 5, chance)
        result = er.rates(test, Looks(looks), theta, observed=(4, 5))
        assert result.reject == pytest.approx(float(wanted), rel=1e-12)
        assert result.reject + result.accept + result.undecided == pytest.approx(1)
        assert result.reject_by_look.shape == (len(looks),)
        assert er.rates(test, Looks(looks), theta, observed=(4, 5), exact=True).reject == wanted


def test_many_sizes_and_a_huge_one():
    ns = np.array([50, 400, 10**8])
    result = er.rates(er.PValue(alternative="greater"), ns, 0.5, observed=(30, 40))
    critical = stats.binom.isf(0.05, ns, 0.5) + 1
    assert result.reject == pytest.approx(stats.binom.sf(critical - 31, ns - 40, 0.5), rel=1e-9)


@pytest.mark.parametrize("custom", [False, True])
@pytest.mark.parametrize("theta", [(0.7, 0.3), (Beta(1, 1), 0.3)])
def test_two_arms(custom, theta):
    built_in = twoarm.PValue(0.1, method="chi2", ratio=1.5)
    test = twoarm.CustomTest(built_in.rejects, ratio=1.5) if custom else built_in
    wanted = 0
    for x1, x2, z1, z2 in product(range(3), range(4), range(5), range(7)):
        if built_in.rejects((3 + x1, 2 + x2), 6) or built_in.rejects(
            (3 + x1 + z1, 2 + x2 + z2), 10
        ):
            first = stats.binom.pmf(x1, 2, 0.7) * stats.binom.pmf(z1, 4, 0.7)
            if isinstance(theta[0], Beta):
                first = stats.betabinom.pmf(x1, 2, 4, 2) * stats.betabinom.pmf(
                    z1, 4, 4 + x1, 4 - x1
                )
            wanted += first * stats.binom.pmf(x2, 3, 0.3) * stats.binom.pmf(z2, 6, 0.3)
    result = er.rates(test, Looks([2, 6, 10]), theta, observed=((3, 2), 4))
    assert result.reject == pytest.approx(wanted, abs=1e-12)


def test_two_arms_of_any_sizes_so_far():
    result = er.rates(twoarm.PValue(), (20, 15), (0.6, 0.2), observed=((7, 3), (11, 15)))
    rejects = twoarm.PValue().rejects([(7 + x, 3) for x in range(10)], (20, 15))
    assert result.reject == pytest.approx(stats.binom.pmf(range(10), 9, 0.6) @ rejects, abs=1e-12)


def test_z_has_its_closed_forms():
    test = ttest.PValue(0.025, alternative="greater", groups=2, known_variance=True)
    needed = special.ndtri(0.975) * math.sqrt(50) - 1.2 * math.sqrt(
        20
    )  # of the score still to come
    conditional = er.rates(test, 100, [0, 0.4], observed=(1.2, 40)).reject
    assert conditional == pytest.approx(special.ndtr((np.array([0, 12]) - needed) / 30**0.5))
    variance = 1 / (20 + 1 / 0.09)
    mean = (1.2 * math.sqrt(20) + 0.2 / 0.09) * variance
    wanted = special.ndtr((30 * mean - needed) / math.sqrt(30 + 900 * variance))
    predictive = er.rates(test, [100, 100], er.Normal(0.2, 0.3), observed=(1.2, 40)).reject
    assert predictive == pytest.approx([wanted] * 2, abs=1e-10)


def test_z_with_two_looks_to_come_and_a_cauchy_prior():
    test, looks, c = ttest.PValue(known_variance=True), Looks([10, 30, 60]), special.ndtri(0.975)

    def power(d):
        def kept(score):
            ends = (np.array([-c, c]) * 60**0.5 - score - 30 * d) / 30**0.5
            return (
                stats.norm.pdf(score, 20**0.5 + 10 * d, 10**0.5)
                * np.diff(special.ndtr(ends), axis=0)[0]
            )

        nodes, weights = special.roots_legendre(60)
        return 1 - c * 30**0.5 * sum(
            w * kept(c * 30**0.5 * x) for x, w in zip(nodes, weights, strict=True)
        )

    assert er.rates(test, looks, 0.3, observed=(1, 20)).reject == pytest.approx(
        power(0.3), abs=1e-9
    )
    d, weights = special.roots_legendre(50)
    d = 1.5 * d + 1.5
    posterior = weights * stats.norm.pdf(1 - d * 20**0.5) / (1 + 4 * d * d)
    wanted = posterior @ np.array([power(each) for each in d]) / posterior.sum()
    result = er.rates(test, looks, er.Cauchy(0.5).truncate(0, 3), observed=(1, 20))
    assert result.reject == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: er.rates(SIMON, SIMON.looks, 0.3, observed=(1, 10)), "already stopped, to accept"),
        (lambda: er.rates(SIMON, SIMON.looks, 0.3, observed=(1, 15)), "at an earlier look"),
        (lambda: er.rates(SIMON, SIMON.looks, 0.3, observed=(7, 29)), "below the n"),
        (lambda: er.rates(SIMON, SIMON.looks, 0.3, observed=(16, 15)), "from 0 to 15"),
        (
            lambda: er.rates(twoarm.PValue(), Looks([10, 30]), (0.5, 0.5), observed=((11, 0), 11)),
            "earlier",
        ),
        (lambda: er.rates(ttest.PValue(), 30, 0.3, observed=(1, 10)), "known_variance"),
        (lambda: er.rates(er.PValue(), 30, Point(0), observed=(1, 10)), "can happen"),
    ],
)
def test_data_that_cannot_be_continued(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_data_that_only_an_unusual_path_reaches():
    assert er.rates(SIMON, SIMON.looks, 0.3, observed=(2, 25)).reject == pytest.approx(0.3**4)
