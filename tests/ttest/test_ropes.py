"""The confidence interval and the highest-density set of Cohen's d."""

import math

import numpy as np
import pytest
from scipy import stats

import exactroc as er
from exactroc import Decision, ttest
from tests.ttest import reference as ref

ROPE = (-0.1, 0.1)
TWO_MODES = er.Mixture([er.Normal(-0.6, 0.1), er.Normal(0.6, 0.1)])


@pytest.mark.parametrize(("t", "n"), [(0, 2), (2.5, 3), (-4, 30), (60, 500), (1000, 10**8)])
@pytest.mark.parametrize("level", [0.5, 0.95, 0.999999])
def test_each_confidence_limit_leaves_its_share_beyond_t(t, n, level):
    low, high = ttest.CIRope(ROPE, level=level).interval(t, n)
    tails = ref.log_tail(t, n - 1, low * n**0.5), ref.log_tail(-t, n - 1, -high * n**0.5)
    assert tails == pytest.approx([math.log((1 - level) / 2)] * 2, abs=1e-9)


def test_known_variance_intervals_are_normal():
    wanted = stats.norm.interval(0.95, 2 / 5, 1 / 5)
    assert ttest.CIRope(ROPE, known_variance=True).interval(2, 25) == pytest.approx(wanted)
    test = ttest.HDIRope(ROPE, prior=er.Normal(1, 0.5), known_variance=True)
    wanted = stats.norm.interval(0.95, (25 * 0.4 + 4) / 29, 29**-0.5)
    assert test.interval(2, 25) == pytest.approx(wanted, abs=1e-10)


@pytest.mark.parametrize(
    ("prior", "t", "n", "parts"),
    [
        (er.Cauchy(0.7), 3, 40, 1),
        (er.StudentT(3, 0.35, 0.102), -1, 8, 1),
        (er.Cauchy(0.7).truncate(0, math.inf), 0.5, 20, 1),
        (er.NormalMoment(0.4), 0.3, 15, 2),
        (TWO_MODES, 0.2, 10, 2),
    ],
)
def test_highest_density_set(prior, t, n, parts):
    wanted = ref.highest_density_set(prior, t, n, 0.9, jumps=[0])
    assert len(wanted) == parts
    low, high = ttest.HDIRope(ROPE, level=0.9, prior=prior).interval(t, n)
    assert (low, high) == pytest.approx((wanted[0, 0], wanted[-1, 1]), abs=1e-9)

    def decide(*rope):
        return ttest.HDIRope(rope, level=0.9, prior=prior).decide(t, n)

    assert decide(low - 1e-8, high + 1e-8) == Decision.ACCEPT
    assert decide(low - 1e-8, high - 1e-8) == Decision.UNDECIDED
    assert decide(high + 1e-8, math.inf) == Decision.REJECT
    if parts == 2:
        start, end = wanted[0, 1], wanted[1, 0]
        assert decide(start + 1e-8, end - 1e-8) == Decision.REJECT
        assert decide(start - 1e-8, end - 1e-8) == Decision.UNDECIDED


@pytest.mark.parametrize("kind", [ttest.CIRope, ttest.HDIRope])
def test_at_each_critical_t_the_interval_touches_the_rope(kind):
    test = kind((-0.3, 0.4), groups=2, ratio=2)
    regions = er.partition(test, 150)
    ((first, last),) = regions.accept.intervals
    low, high = test.interval([regions.lower_max, first, last, regions.upper_min], 150)
    np.testing.assert_allclose([high[0], low[1], high[2], low[3]], [-0.3, -0.3, 0.4, 0.4], 1e-9)


def test_accept_level_gives_the_two_one_sided_tests():
    test = ttest.CIRope((-0.3, 0.3), accept_level=0.9)
    shift = 0.3 * math.sqrt(100)
    edge = stats.nct.ppf(0.05, 99, shift)
    assert er.rates(test, 100, 0).accept == pytest.approx(1 - 2 * stats.t.sf(edge, 99), abs=1e-9)
