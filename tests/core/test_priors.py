import math

import mpmath
import numpy as np
import pytest
from scipy import integrate, stats

import exactroc as er

X = np.array([0.01, 0.3, 0.95])


@pytest.mark.parametrize(
    ("prior", "peer"),
    [
        (er.Beta(0.5, 7), stats.beta(0.5, 7)),
        (er.Cauchy(0.7, loc=0.1), stats.cauchy(0.1, 0.7)),
        (er.Normal(0.3, 2), stats.norm(0.3, 2)),
        (er.StudentT(3, 0.35, 0.1), stats.t(3, 0.35, 0.1)),
        (er.Normal(0, 1).truncate(0.2, math.inf), stats.truncnorm(0.2, math.inf)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_densities_masses_and_draws_agree_with_scipy(prior, peer):
    np.testing.assert_allclose(prior.pdf(X), peer.pdf(X), rtol=1e-12)
    assert prior.mass(0.25, 0.5) == pytest.approx(peer.cdf(0.5) - peer.cdf(0.25), rel=1e-12)
    assert stats.kstest(prior.sample(2000, rng=1), peer.cdf).pvalue > 1e-4


@pytest.mark.parametrize(
    "prior",
    [
        er.NormalMoment(0.3),
        er.Cauchy(0.1).exclude(-0.1, 0.2).truncate(-3, 3),
        er.Mixture([er.Beta(2, 2).truncate(0.2, 1), er.Normal(0, 0.2)], [1, 4]).exclude(-0.1, 0.2),
    ],
    ids=repr,
)
def test_built_up_priors_are_normalised(prior):
    def area(high):
        return integrate.quad(prior.pdf, -3, high, points=[-0.1, 0.2, min(high, 1)])[0]

    assert area(3) == pytest.approx(1, abs=1e-9)
    assert prior.mass(-math.inf, 0.4) == pytest.approx(area(0.4), abs=1e-9)
    assert np.mean(prior.sample(20_000, rng=2) <= 0.4) == pytest.approx(area(0.4), abs=0.015)
    assert eval(repr(prior), vars(er)) == prior


def test_thin_and_remote_intervals_keep_their_digits():
    with mpmath.workdps(40):
        thin = mpmath.betainc(2.5, 3, "0.3", "0.300000000001", regularized=True)
        remote = mpmath.ncdf(-30) - mpmath.ncdf(-31)
    assert er.Beta(2.5, 3).mass(0.3, 0.300000000001) == pytest.approx(float(thin), rel=1e-12, abs=0)
    assert er.Normal(0, 1).mass(30, 31) == pytest.approx(float(remote), rel=1e-12, abs=0)


def test_a_point_on_the_edge_is_inside():
    points = er.Mixture([er.Point(0.2), er.Point(0.5)])
    assert points.truncate(0, 0.2).mass(0.2, 0.2) == points.exclude(0, 0.2).mass(0.5, 0.5) == 1
    with pytest.raises(TypeError, match="no density"):
        points.pdf(0.2)


def test_cohens_h():
    assert er.theta_from_h(0) == 0.5
    for null in (0.5, 0.03):
        theta = er.theta_from_h([-0.2, 0.7], null)
        by_definition = 2 * np.arcsin(np.sqrt(theta)) - 2 * np.arcsin(np.sqrt(null))
        assert by_definition == pytest.approx([-0.2, 0.7], rel=1e-13)
        assert er.cohens_h(theta, null) == pytest.approx([-0.2, 0.7], rel=1e-13)
    assert er.rope_from_h(0.5, null=0.01)[0] == 0


def expectation(prior, low, high, function):
    """E function(θ) under a truncated Beta, by mpmath's quadrature from the denser end."""
    with mpmath.workdps(40):
        a, b, low, high = (mpmath.mpf(str(v)) for v in (prior.a, prior.b, low, high))
        near, far = (low, high) if low > a / (a + b) else (high, low)
        breaks = [near] + [near + (far - near) / 4**k for k in range(20, -1, -1)]

        def density(x):
            return (x / near) ** (a - 1) * ((1 - x) / (1 - near)) ** (b - 1)

        def integral(integrand):
            return mpmath.quad(integrand, breaks, method="gauss-legendre", maxdegree=4)

        return float(integral(lambda x: density(x) * function(x)) / integral(density))


REMOTE = [
    (er.Beta(3, 1e9), 0.2, 0.7),
    (er.Beta(1e9, 2.5), 0, 0.3),
    (er.Beta(1e9, 1e9), 0.2, 0.4995),
    (er.Beta(1e8, 3e8), 0.3, 0.3000000001),
    (er.Beta(500, 500), 0, 0.05),
    (er.Beta(5e4, 2e4), 0.1, 0.3),
]


@pytest.mark.parametrize(("beta", "low", "high"), REMOTE, ids=repr)
def test_rates_under_a_prior_cut_from_a_far_tail(beta, low, high):
    prior = beta.truncate(low, high)
    no_success = er.rates(er.PValue(0.5, null=1e-4), 7, prior).accept
    wanted = expectation(beta, low, high, lambda x: (1 - x) ** 7)
    assert no_success == pytest.approx(wanted, rel=1e-11)
    for n in (1000, 10**6, 10**9):
        result = er.rates(er.PValue(null=0.3), n, prior)
        assert result.accept + result.reject == pytest.approx(1, abs=1e-10 if n < 10**9 else 1e-9)


def test_far_tails_keep_their_shares():
    notched = er.Beta(1e9, 1e9).exclude(0.4, 0.6)
    assert notched.mass(0, 0.5) == pytest.approx(0.5, rel=1e-13)
    assert er.rates(er.PValue(0.5, null=1e-4), 1, notched).accept == pytest.approx(0.5, rel=1e-12)
    # With a = 1 the survival function is (1 − x)^b.
    wanted = -math.expm1(1e9 * math.log1p(-1e-9 / 0.8))
    cut = er.Beta(1, 1e9).truncate(0.2, 0.7)
    assert cut.mass(0, 0.200000001) == pytest.approx(wanted, rel=1e-12)


@pytest.mark.parametrize(("beta", "low", "high"), REMOTE, ids=repr)
def test_draws_from_a_far_tail(beta, low, high):
    draws = beta.truncate(low, high).sample(4000, rng=3)
    mean = expectation(beta, low, high, lambda x: x)
    assert 0 < abs(draws.mean() - mean) < 4 * draws.std() / math.sqrt(draws.size)


@pytest.mark.parametrize(
    ("prior", "cdf"),
    [
        (er.Beta(1000, 1e9), stats.gamma(1000, scale=1e-9).cdf),  # right to 1e-4
        (er.Beta(1e9, 1000), lambda x: stats.gamma(1000, scale=1e-9).sf(1 - x)),
        (er.Beta(1e9, 1e9), stats.norm(0.5, 8e9**-0.5).cdf),
        (er.Beta(0.02, 1), lambda x: x**0.02),
        (er.Beta(1e-12, 1).truncate(0.2, 0.7), stats.loguniform(0.2, 0.7).cdf),
        (er.Beta(1e-12, 1e-12).truncate(0.2, 0.8), lambda x: np.log(4 * x / (1 - x)) / np.log(16)),
        (er.Normal(0, 1).truncate(37.1, 38), stats.truncnorm(37.1, 38).cdf),
        (er.Cauchy(1).truncate(1e100, math.inf), lambda x: 1 - 1e100 / x),
        (er.StudentT(3, 0, 1).truncate(1e30, math.inf), lambda x: 1 - (1e30 / x) ** 3),
    ],
    ids=lambda value: repr(value) if hasattr(value, "pieces") else "",
)
def test_draws_at_extreme_settings(prior, cdf):
    assert stats.kstest(prior.sample(3000, rng=4), cdf).pvalue > 1e-3
