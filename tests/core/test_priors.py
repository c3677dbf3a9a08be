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
