"""The expansion that spares most tables the quadrature, held to that quadrature."""

import math

import numpy as np
import pytest
from scipy import special

import exactroc as er
from exactroc import twoarm
from exactroc.numerics import difference
from exactroc.numerics.cornish_fisher import Cumulants


@pytest.mark.parametrize("z", [0.02, 1, 1.96, 2.6, 3.5, 5, 8])
def test_the_error_is_within_a_third_of_its_bound(z):
    rng = np.random.default_rng(round(100 * z))
    shapes = 10 ** rng.uniform(0, rng.uniform(1, 6, 700), (4, 700))
    shapes[rng.integers(0, 4, 100), np.arange(100)] = 10 ** rng.uniform(-1, 0.5, 100)
    shapes = shapes[:, np.isfinite(Cumulants.of_difference(shapes).error(z))]
    posterior = Cumulants.of_difference(shapes)
    assert shapes.shape[1] > 100
    for signed in (-z, z):
        limit = posterior.mean + posterior.sd * posterior.densest_limit(signed)
        inside = np.abs(limit) < 1
        mass, mode_above = difference.log_mass_less_dense(shapes[:, inside], limit[inside])
        true_z = special.ndtri_exp(mass - math.log(2)) * np.where(mode_above, 1, -1)
        assert (np.abs(true_z - signed) < posterior.error(z)[inside] / 3).all()
        limit = posterior.mean + posterior.sd * posterior.quantile(signed)
        inside = np.abs(limit) < 1
        tail = difference.log_sides(shapes[:, inside], limit[inside])[int(signed > 0)]
        assert (np.abs(special.ndtri_exp(tail) + z) < posterior.error(z)[inside] / 3).all()


@pytest.mark.parametrize(
    ("options", "n", "theta"),
    [
        ({}, 3000, 0.02),
        ({"level": 0.5, "ratio": 0.3}, 400, 0.6),
        ({"level": 0.9999, "prior": (er.Beta(0.1, 0.1), er.Beta(30, 3))}, 900, 0.95),
    ],
)
def test_decisions_follow_the_integrated_interval(options, n, theta):
    test = twoarm.HDIRope((-0.01, 0.02), **options)
    y2 = round(theta * test.model.second_group_size(n))
    y1 = np.arange(max(round(theta * n) - 60, 0), min(round(theta * n) + 100, n))
    tables = np.column_stack([y1, np.full(y1.size, y2)])
    low, high = test.interval(tables, n)
    wanted = np.select([(low > 0.02) | (high < -0.01), (low >= -0.01) & (high <= 0.02)], [1, -1])
    assert len(set(wanted)) > 1
    np.testing.assert_array_equal(test.decide(tables, n), wanted)


def test_an_ab_test_sample_size():
    plan = er.sample_size(twoarm.HDIRope((-0.002, 0.002)), (0.026, 0.02))
    assert (plan.first, plan.n) == (22_009, 22_021)  # by quadrature of every table


@pytest.mark.parametrize(
    "options",
    [
        {"accept_below": 0.2},
        {"accept_below": 0.5, "alternative": "less", "ratio": 0.4},
        {"accept_below": 1e-4, "prior": er.Mixture([er.Beta(1, 1), er.Beta(30, 70)])},
    ],
)
def test_posterior_decisions_follow_the_integrated_probability(options):
    test = twoarm.Posterior(0.975, null=0.02, **options)
    y2 = round(0.3 * test.model.second_group_size(2000)) + np.arange(3)
    tables = np.stack(np.meshgrid(np.arange(480, 760), y2), axis=-1)
    chance = test.probability(tables, 2000)
    wanted = np.select([chance > 0.975, chance < options["accept_below"]], [1, -1])
    assert len(np.unique(wanted)) == 3
    np.testing.assert_array_equal(test.decide(tables, 2000), wanted)
