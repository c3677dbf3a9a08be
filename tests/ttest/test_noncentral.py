"""The noncentral t distribution, and the tools that integrate and cut it."""

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

from exactroc.numerics import hermite, intervals, noncentral
from exactroc.numerics.level_sets import LevelSets
from exactroc.numerics.quadrature import log_integral
from tests.ttest import reference as ref


def random_tails(count):
    rng = np.random.default_rng(1)
    df = np.round(10 ** rng.uniform(0, rng.choice([2, 4, 9], count)))
    t = rng.choice([-1, 1], count) * 10 ** rng.uniform(-1, 1.6, count)
    return t, df, t + rng.normal(size=count) * rng.choice([1, 4, 15], count)


def test_tails_keep_their_relative_accuracy_alone_and_in_bulk():
    t, df, shift = random_tails(90)
    wanted = [ref.log_tail(*row) for row in zip(t, df, shift, strict=True)]
    alone = [noncentral.log_tail(*row[:, None])[0] for row in np.column_stack([t, df, shift])]
    np.testing.assert_allclose(alone, wanted, rtol=1e-11, atol=2e-10)
    np.testing.assert_allclose(noncentral.log_tail(t, df, shift), wanted, rtol=1e-11, atol=2e-10)


def test_each_hermite_rule_agrees_with_adaptive_quadrature():
    t, df, shift = random_tails(1500)
    quick = np.array([hermite.log_tail(*r[:, None])[0] for r in np.column_stack([t, df, shift])])
    used = ~np.isnan(quick)
    assert used.sum() > 500
    wanted = noncentral._integrated_log_tail(t[used], df[used], shift[used])
    np.testing.assert_allclose(quick[used], wanted, rtol=1e-13, atol=1e-12)


def test_quantiles_invert_tails():
    _, df, shift = random_tails(200)
    log_p = -(10 ** np.random.default_rng(2).uniform(-6, 2.3, len(df)))
    for centre in (shift, 0 * shift):
        t = noncentral.upper_quantile(log_p, df, centre)
        np.testing.assert_allclose(noncentral.log_tail(t, df, centre), log_p, rtol=1e-9, atol=1e-10)


@pytest.mark.parametrize("p", [0.4, 0.025, 1e-4, 1e-12])
def test_central_quantiles_in_bulk(p):
    df = np.arange(1.0, 4000)
    t = noncentral.upper_quantile(np.full(len(df), np.log(p)), df, 0 * df)
    np.testing.assert_allclose(stats.t.sf(t, df), p, rtol=1e-11)


@pytest.mark.parametrize("df", [1, 2, 7, 31, 32, 59, 61, 5000, 10**8])
def test_density(df):
    t, shift = np.array([-1.5, 0.3, 2.0]), np.array([[-3, 0, 0.5, 4.0]] * 3)
    dfs = np.full(3, float(df))
    shape = noncentral.Likelihood(t, dfs).log_shape(shift, np.arange(3))
    density = np.exp(shape + noncentral.log_density_scale(dfs)[:, None])
    np.testing.assert_allclose(density, ref.density(t[:, None], df, shift), rtol=1e-10)
    with mp.workdps(40):
        at_zero = mp.log(mp.rf(mp.mpf(df) / 2, 0.5) / mp.sqrt(df * mp.pi))
    assert noncentral.log_density_scale(dfs)[0] == pytest.approx(float(at_zero), abs=1e-14)


def test_quadrature_finds_a_narrow_peak_far_below_underflow():
    def log_normal(x, rows):
        return -(((x - 1.234) / 1e-4) ** 2) / 2 - 5000

    total = log_integral(log_normal, np.array([[-100.0, 100.0]]))
    assert total[0] + 5000 == pytest.approx(np.log(1e-4 * np.sqrt(2 * np.pi)), abs=1e-10)


def test_quadrature_refuses_noise():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="nine digits"):
        log_integral(lambda x, rows: rng.normal(size=x.shape), np.array([[0.0, 1.0]]))


def test_terrain_finds_peaks_between_its_knots():
    terrain = LevelSets.survey(lambda x, rows: np.sin(x), np.arange(10.0)[None])
    low = np.arcsin(0.9999)
    wanted = [low, np.pi - low, 2 * np.pi + low, 3 * np.pi - low]
    np.testing.assert_allclose(terrain.above(np.array([0.9999]), np.array([0]))[0, :4], wanted)


def test_interval_algebra_agrees_with_membership():
    rng = np.random.default_rng(3)
    first, second = (np.sort(rng.integers(-4, 5, (50, k)), axis=1) * 1.0 for k in (4, 6))
    first[first == -4], second[second == 4] = -np.inf, np.inf
    x = np.tile(np.arange(-5.5, 6), (50, 1))

    def inside(sets):
        return ((sets[:, None, ::2] < x[..., None]) & (x[..., None] < sets[:, None, 1::2])).any(-1)

    either = inside(first) | inside(second)
    assert (inside(intervals.union(first, second)) == either).all()
    assert (intervals.holds(intervals.complement(first, second), x) == ~either).all()
