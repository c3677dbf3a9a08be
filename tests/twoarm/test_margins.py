"""Score tests, Chan's test and intervals against a margin, on the difference and on the ratio."""

import math
import random
from fractions import Fraction
from functools import cache, partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import exactroc as er
from exactroc import Decision
from exactroc.twoarm import CIRope, PValue
from tests.twoarm import margin_reference as reference
from tests.twoarm.cases import ALTERNATIVES

MARGINS = [
    (6, 6, -0.2, "difference"),
    (7, 4, 0.35, "difference"),
    (6, 6, 0.5, "ratio"),
    (4, 7, 1.25, "ratio"),
]
INTERVALS = [
    *(("difference", m, rope) for m in ("wald", "score") for rope in [(-0.4, 0.4), (0, 0.45)]),
    ("difference", "wald", (-1, -0.1)),
    ("difference", "wald", (0.2, 0.7)),
    *(("ratio", m, rope) for m in ("wald", "score") for rope in [(0.5, 2), (0.7, math.inf)]),
    ("ratio", "wald", (1, 3)),
    ("ratio", "score", (0, 1)),
]
score_table = cache(reference.score_table)


def every_table(n1, n2):
    return np.moveaxis(np.indices((n1 + 1, n2 + 1)), 0, -1)


def ordering(n1, n2, null, scale, alternative):
    z = score_table(n1, n2, null, scale)
    return {"greater": z, "less": -z, "two-sided": np.abs(z)}[alternative]


@pytest.mark.parametrize(
    ("y", "n", "null", "scale", "z"),
    [  # gsDesign 3.9.0, testBinomial
        ((83, 85), (100, 100), -0.1, "difference", 1.52108143941397),
        ((0, 0), (20, 30), -0.15, "difference", 2.30089496654212),
        ((8, 162), (15000, 15000), 0.7, "ratio", -9.68510096360097),
        ((45, 50), (120, 110), 0.75, "ratio", 0.604379548523782),
    ],
)
def test_the_score_agrees_with_gsdesign(y, n, null, scale, z):
    test = PValue(null=null, scale=scale, method="chi2", alternative="less")
    assert special.ndtri_exp(test.log_pvalue(y, n)) == pytest.approx(z, rel=1e-9)


@pytest.mark.parametrize(
    ("n", "null", "alpha", "theta", "power"),
    [  # R's Exact 3.3, power.exact.test(method="z-pooled", delta=null)
        ((40, 40), -0.2, 0.025, (0.8, 0.8), 0.5638687),
        ((60, 30), -0.15, 0.05, (0.7, 0.65), 0.6174114),
    ],
)
def test_chans_power_agrees_with_exact(n, null, alpha, theta, power):
    test = PValue(alpha, null=null, method="barnard", alternative="greater")
    assert er.rates(test, n, theta).reject == pytest.approx(power, abs=5e-8)


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("method", ["chi2", "barnard"])
@pytest.mark.parametrize(("n1", "n2", "null", "scale"), MARGINS)
def test_every_p_value_and_region(n1, n2, null, scale, method, alternative):
    z = ordering(n1, n2, null, scale, alternative)
    if method == "chi2":
        expected = stats.norm.sf(z) * (1 + (alternative == "two-sided"))
    else:
        sizes = {
            each: reference.largest_along(partial(reference.rate, z >= each), null, scale)
            for each in np.unique(z)
        }
        expected = np.vectorize(sizes.get)(z)
    test = PValue(
        null=null, scale=scale, method=method, alternative=alternative, ratio=Fraction(n2, n1)
    )
    assert_allclose(test.pvalue(every_table(n1, n2), n1), expected, rtol=1e-9)
    for alpha in (0.031, 0.77):
        decisions = er.partition(test.replace(alpha=alpha), n1).decisions
        assert_array_equal(decisions == 1, expected <= alpha)
    curve = er.roc(test, n1, (0.6, 0.5))
    assert len(curve.fpr) == len(np.unique(np.log(expected).round(9))) + 1


@pytest.mark.parametrize(
    ("null", "scale"), [(-0.1, "difference"), (0.003, "difference"), (0.3, "ratio"), (40, "ratio")]
)
@pytest.mark.parametrize("n", [(150, 150), (200, 3), (1, 90)])
def test_the_score_rises_with_y1_and_falls_with_y2(n, null, scale):
    test = PValue(null=null, scale=scale, method="chi2", alternative="greater")
    log_p = test.log_pvalue(every_table(*n), n)
    assert np.isfinite(log_p).all()
    assert np.diff(log_p, axis=0).max() <= 0 <= np.diff(log_p, axis=1).min()


def test_ties_are_decided_exactly():
    # 3/10 − 4/10 is −0.1, though not in floats, so p is exactly a half.
    score = PValue(0.5, null=-0.1, method="chi2", alternative="greater")
    assert score.decide((3, 4), 10) == Decision.REJECT
    # The chance of (1, 0) is θ1(1 − θ2), at most 0.45² on this margin.
    chan = score.replace(method="barnard", alpha=0.2025)
    assert chan.decide((1, 0), 1) == Decision.REJECT
    assert chan.replace(alpha=math.nextafter(0.2025, 0)).decide((1, 0), 1) == Decision.ACCEPT


@pytest.mark.parametrize(("null", "scale"), [(-0.1, "difference"), (0.8, "ratio")])
def test_an_alpha_next_to_a_p_value(null, scale):
    p = reference.mp.ncdf(-reference.score_z(83, 100, 80, 100, null, scale))
    for step, decision in ((1, Decision.REJECT), (-1, Decision.ACCEPT)):
        alpha = Fraction(int(p * 10**30) + step, 10**30)
        test = PValue(alpha, null=null, scale=scale, method="chi2", alternative="greater")
        assert test.decide((83, 80), 100) == decision


def test_chans_p_value_does_not_underflow():
    test = PValue(null=-0.1, method="barnard", alternative="greater")
    assert test.log_pvalue((600, 0), 600) == pytest.approx(1200 * math.log(0.45), rel=1e-12)


def test_chans_test_where_z_is_far_from_normal():
    # One success in arm 1 gives a z in the thousands, and has a chance of only about n·1e-8.
    test = PValue(1e-12, null=1e-8, scale="ratio", method="barnard", alternative="greater")
    assert_array_equal(
        er.partition(test, 9).decisions == 1, test.pvalue(every_table(9, 9), 9) <= 1e-12
    )


def test_a_ratio_of_one_is_a_difference_of_zero():
    for method in ("fisher", "chi2", "boschloo"):
        plain, tables = PValue(method=method), every_table(5, 5)
        assert_array_equal(plain.replace(scale="ratio").pvalue(tables, 5), plain.pvalue(tables, 5))


@pytest.mark.parametrize("scale", ["difference", "ratio"])
@pytest.mark.parametrize("n", [(4, 3), (17, 17), (10**7, 10**5), (10**6, 10**6)])
def test_the_score_interval_ends_where_z_is_critical(n, scale):
    test, z = CIRope((0.5, 0.9), scale=scale, method="score"), stats.norm.isf(0.025)
    for y1 in (0, 1, n[0] // 2, n[0]):
        for y2 in (0, 2, n[1]):
            low, high = test.interval((y1, y2), n)
            if scale == "ratio":
                at_end = y1 == 0, y2 == 0
            else:
                at_end = (y1, y2) == (0, n[1]), (y1, y2) == (n[0], 0)
            for limit, end, ends, sign in zip(
                (low, high), test.effect_range, at_end, (1, -1), strict=True
            ):
                if ends:
                    assert limit == end
                else:
                    found = reference.score_z(y1, n[0], y2, n[1], limit, scale)
                    assert found == pytest.approx(sign * z, rel=1e-8)


def test_wald_intervals():
    z = stats.norm.isf(0.025)
    half = z * math.sqrt(0.8 * 0.2 / 70 + 0.6 * 0.4 / 80)
    test = CIRope((0.1, 0.9), method="wald")
    assert test.interval((56, 48), (70, 80)) == pytest.approx((0.2 - half, 0.2 + half))
    assert test.interval((70, 0), 70) == (1, 1)
    katz, half = test.replace(scale="ratio"), z * math.sqrt(1 / 56 - 1 / 70 + 1 / 48 - 1 / 80)
    assert katz.interval((56, 48), (70, 80)) == pytest.approx(np.exp([-half, half]) * 4 / 3)
    assert [katz.interval(y, 9) for y in [(0, 0), (0, 4), (4, 0)]] == [(0, math.inf)] * 3


@pytest.mark.parametrize("n", [(24, 24), (31, 5)])
@pytest.mark.parametrize(("scale", "method", "rope"), INTERVALS)
def test_decisions_follow_the_interval(scale, method, rope, n):
    test = CIRope(
        rope, level=0.8, accept_level=0.6, scale=scale, method=method, ratio=Fraction(n[1], n[0])
    )
    tables = every_table(*n)
    low, high = test.interval(tables, n[0])
    inner_low, inner_high = test.replace(level=0.6).interval(tables, n[0])
    assert not np.isnan([low, high]).any()
    # An interval that is one point on an edge may miss it by rounding.
    above, below = low > rope[1] + 1e-12, high < rope[0] - 1e-12
    inside = (inner_low >= rope[0] - 1e-12) & (inner_high <= rope[1] + 1e-12)
    expected = np.where(above | below, 1, -1 * inside)
    assert_array_equal(test.decide(tables, n[0]), expected)
    assert_array_equal(er.partition(test, n[0]).decisions, expected)
    found = er.rates(test, n[0], (0.4, 0.3))
    for name, region in (
        ("reject_lower", below),
        ("reject_upper", above),
        ("accept", expected == -1),
    ):
        assert getattr(found, name) == pytest.approx(reference.rate(region, 0.4, 0.3), abs=1e-12)
    curve = er.roc(test, n[0], (0.4, 0.3), null=0.3)
    assert np.abs(curve.tpr - found.reject).min() < 1e-12


@pytest.mark.parametrize("theta", [(0.05, 0.05), (0.95, 0.95), (0.3, 0.1)])
@pytest.mark.parametrize("method", ["wald", "score"])
@pytest.mark.parametrize("scale", ["difference", "ratio"])
def test_an_interval_that_is_one_point_covers_it(scale, method, theta):
    test = CIRope((0.5, 0.9), scale=scale, method=method)
    low, high = test.interval(every_table(20, 20), 20)
    effect = theta[0] / theta[1] if scale == "ratio" else theta[0] - theta[1]
    expected = reference.rate((low <= effect) & (effect <= high), *theta)
    assert er.coverage(test, 20, theta) == pytest.approx(expected, abs=1e-12)


def test_the_score_test_at_ab_sizes():
    n, theta = 200_000, (0.021, 0.02)
    test = PValue(0.025, null=0.98, scale="ratio", method="chi2", alternative="greater")
    y1, y2 = (np.arange(-500, 501) + round(n * p) for p in theta)
    # Farrington and Manning's own formula.
    b = 0.98 * (n + y2) + y1[:, None] + n
    p2 = (b - np.sqrt(b * b - 8 * n * 0.98 * (y1[:, None] + y2))) / (4 * n * 0.98)
    variance = (0.98 * p2 * (1 - 0.98 * p2) + 0.98**2 * p2 * (1 - p2)) / n
    region = (y1[:, None] - 0.98 * y2) / n / np.sqrt(variance) >= stats.norm.isf(0.025)
    expected = stats.binom.pmf(y1, n, theta[0]) @ region @ stats.binom.pmf(y2, n, theta[1])
    assert er.rates(test, n, theta).reject == pytest.approx(expected, abs=1e-11)
    rope = CIRope((0, 0.98), scale="ratio")
    assert er.rates(rope, n, theta).reject == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize(
    ("null", "scale", "pair"), [(-0.1, "difference", (0.55, 0.65)), (0.5, "ratio", (0.4, 0.8))]
)
def test_false_positives_are_counted_on_the_margin(null, scale, pair):
    test = PValue(null=null, scale=scale, method="chi2", alternative="greater")
    fpr = er.sweep([test], 40, [(0.6, 0.6)])["fpr"]
    assert fpr == pytest.approx([er.rates(test, 40, pair).reject])


@pytest.mark.parametrize("seed", range(40))
def test_extreme_margins_give_finite_rates_that_match_the_decisions(seed):
    rng = random.Random(seed)
    scale = rng.choice(["difference", "ratio"])
    edges = (
        [1e-9, 0.01, 1 - 1e-12, 1, 7, 1e9]
        if scale == "ratio"
        else [-0.9999, -0.5, 0, 1e-15, 1 / 3, 0.9999]
    )
    design = {"scale": scale, "ratio": rng.choice([1, 0.01, Fraction(7, 3)])}
    level, n = rng.choice([1e-12, 0.05, 0.5, 1 - 1e-12]), rng.choice([1, 2, 17])
    if seed % 2:
        method, alternative = rng.choice(["chi2", "barnard"]), rng.choice(ALTERNATIVES)
        test = PValue(
            level, null=rng.choice(edges), method=method, alternative=alternative, **design
        )
    else:
        rope = tuple(sorted(rng.sample(edges, 2)))
        test = CIRope(rope, level=level, method=rng.choice(["wald", "score"]), **design)
    tables = every_table(n, test.model.second_group_size(n))
    assert not np.isnan(test.pvalue(tables, n) if seed % 2 else test.interval(tables, n)).any()
    decisions = test.decide(tables, n)
    assert_array_equal(er.partition(test, n).decisions, decisions)
    if seed % 2:
        p = test.pvalue(tables, n)
        clear = ~np.isclose(p, level, rtol=1e-11, atol=0)
        assert_array_equal((decisions == 1)[clear], (p <= level)[clear])
    for theta in [(0, 0), (1, 1), (0.3, 0.9)]:
        expected = reference.rate(decisions == 1, *theta)
        assert er.rates(test, n, theta).reject == pytest.approx(expected, abs=1e-12)
    assert 0 <= er.size(test, n) <= (level + 1e-12 if test.method == "barnard" else 1)
