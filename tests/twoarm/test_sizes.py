"""The largest rate of an error over a whole null, against optimisers on plain sums."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import exactroc as er
from exactroc import Decision, Looks
from exactroc.analysis.plans import bind
from exactroc.twoarm import BayesFactor, CIRope, CustomTest, HDIRope, Posterior, PValue, Statistic
from tests.twoarm import margin_reference as reference

SCORE = PValue(0.1, null=-0.15, method="chi2", alternative="greater")


class Scattered(er.twoarm.CustomTest):
    """A region of no shape, with an interval for its null."""

    null_range = (-0.3, 0.2)


def scattered(y, n):
    inner = (np.minimum(*y) > 0) & (np.maximum(*y) < n)
    return inner & ((y[0] * y[0] + 3 * y[1]) % 7 == 2)


# Each with the ranges in which rejecting, and then accepting, is an error.
CASES = [
    (SCORE, [(-1, -0.15)], [(-0.15, 1)]),
    (SCORE.replace(accept_above=0.6, ratio=0.7), [(-1, -0.15)], [(-0.15, 1)]),
    (SCORE.replace(null=0.6, scale="ratio", alternative="less"), [(0.6, math.inf)], [(0, 0.6)]),
    (PValue(0.2, accept_above=0.7, method="midp"), [(0, 0)], [(-1, 1)]),
    (BayesFactor(5, null=(0, 1)), [(0, 1)], [(-1, 0)]),
    (CIRope((-0.3, 0.35), level=0.6), [(-0.3, 0.35)], [(-1, -0.3), (0.35, 1)]),
    (CIRope((-1, -0.1), method="wald", ratio=0.4), [(-1, -0.1)], [(-0.1, 1)]),
    (CIRope((0.4, 2), level=0.6, scale="ratio"), [(0.4, 2)], [(0, 0.4), (2, math.inf)]),
    (HDIRope((-0.3, 0.3), level=0.6), [(-0.3, 0.3)], [(-1, -0.3), (0.3, 1)]),
    (
        Statistic(lambda y, n: np.sin(y[0] - 2 * y[1]), 0.8, accept_below=-0.9, null=0.25),
        [(0.25, 0.25)],
        [(-1, 1)],
    ),
    (Scattered(scattered, vectorized=True), [(-0.3, 0.2)], [(-1, -0.3), (0.2, 1)]),
]


def ending_shares(test, ns, decision, binding):
    """For each look, the share of the paths to each table that end there with the decision."""
    going, before, shares = np.ones((1, 1)), (0, 0), []
    accepts_early = (
        binding and Decision.ACCEPT in test.may_stop_on and not isinstance(test, CustomTest)
    )
    for n in ns:
        sizes = n, test.model.second_group_size(n)
        first, second = (
            stats.hypergeom.pmf(np.arange(old + 1), new, np.arange(new + 1)[:, None], old)
            for old, new in zip(before, sizes, strict=True)
        )
        going, before = first @ going @ second.T, sizes
        codes = test.decide(np.moveaxis(np.indices(going.shape), 0, -1), n)
        stops = (codes == 1) | (codes == -1) & accepts_early | (n == ns[-1])
        shares.append(going * stops * (codes == decision))
        going = going * ~stops
    return shares


def searched(test, ns, decision, ranges, binding=True):
    shares = ending_shares(test, ns, decision, binding)

    def height(theta1, theta2):
        return sum(reference.rate(share, theta1, theta2) for share in shares)

    return max(reference.largest_over(height, *ends, test.model.scale) for ends in ranges)


@pytest.mark.parametrize("ns", [[13], [5, 9, 14]])
@pytest.mark.parametrize(("test", "inside", "outside"), CASES)
def test_the_size_is_the_largest_rate_of_an_error(test, inside, outside, ns):
    for decision, ranges in ((Decision.REJECT, inside), (Decision.ACCEPT, outside)):
        found = er.size(test, Looks(ns), decision=decision)
        assert found == pytest.approx(searched(test, ns, decision, ranges), abs=1e-10)


@pytest.mark.parametrize("case", [1, 5])
def test_early_acceptances_may_be_overruled(case):
    (test, inside, _), looks = CASES[case], Looks([8, 16, 24])
    found = er.size(test, looks, binding=False)
    assert found == pytest.approx(searched(test, looks.ns, 1, inside, binding=False), abs=1e-10)
    assert found > er.size(test, looks) + 1e-6


@pytest.mark.parametrize(
    ("test", "n", "power", "size"),
    [  # by plain enumeration, and a refined grid along the margin
        (SCORE.replace(alpha=0.025, null=-0.1), 340, 0.8140274685163502, 0.025936981155889046),
        (
            SCORE.replace(alpha=0.05, null=0.8, scale="ratio", ratio=Fraction(1, 2)),
            120,
            0.7376553534452549,
            0.052921703374133905,
        ),
    ],
)
def test_the_score_tests_power_and_size(test, n, power, size):
    assert er.rates(test, n, (0.7, 0.7)).reject == pytest.approx(power, abs=1e-12)
    assert er.size(test, n) == pytest.approx(size, abs=1e-12)


@pytest.mark.parametrize("n", [700, Looks([250, 700])])
@pytest.mark.parametrize(("scale", "null"), [("difference", -0.15), ("ratio", 3)])
def test_a_size_over_many_tiles(scale, null, n):
    test = SCORE.replace(null=null, scale=scale, ratio=0.6)
    shares = ending_shares(test, getattr(n, "ns", [n]), Decision.REJECT, True)
    expected = reference.largest_along(
        lambda *theta: sum(reference.rate(share, *theta) for share in shares), null, scale
    )
    assert er.size(test, n) == pytest.approx(expected, abs=1e-10)
    rope = CIRope(
        (CIRope((0, 1), scale=scale).effect_range[0], null),
        level=0.8,
        scale=scale,
        method="score",
        ratio=0.6,
    )
    only_rejecting = er.size(rope, n, binding=False)
    assert only_rejecting == pytest.approx(expected, abs=1e-10)


def test_a_peak_deep_inside_the_null_at_2000_an_arm():
    test = Scattered(lambda y, n: (y[0] == 700) & (y[1] == 903), vectorized=True)
    expected = stats.binom.pmf(700, 2000, 700 / 2000) * stats.binom.pmf(903, 2000, 903 / 2000)
    assert er.size(test, 2000) == pytest.approx(expected, abs=1e-12)


def test_chans_test_holds_its_level():
    sizes = er.size(SCORE.replace(method="barnard", alpha=0.025), range(20, 200, 17))
    assert 0.018 < sizes.min() <= sizes.max() <= 0.025


@pytest.mark.parametrize("n", [260, Looks([30, 80, 150, 260])])
@pytest.mark.parametrize(
    ("test", "decision"),
    [
        (PValue(), "reject"),
        (PValue(method="chi2", ratio=0.3), "reject"),
        (SCORE.replace(null=0.8, scale="ratio", accept_above=0.6), "reject"),
        (BayesFactor(null=(-1, 0)), "reject"),
        (CIRope((-0.1, 0.15)), "reject"),
        (CIRope((-0.1, 0.15), method="score"), "accept"),
        (Statistic(lambda y, n: 30 * (y[0] - y[1]) / n**0.5, 1, vectorized=True), "reject"),
    ],
)
def test_searching_at_the_worst_proportions_changes_no_answer(test, decision, n, monkeypatch):
    expected = er.calibrate(test, n, fpr=0.04, decision=decision)
    assert er.size(expected, n, decision=decision) <= 0.04
    monkeypatch.setattr("exactroc.twoarm.model.LEAST_TO_SEARCH_AT_WORST", 0)
    assert er.calibrate(test, n, fpr=0.04, decision=decision) == expected


def test_calibrating_the_score_test_gives_chans_region():
    chan = SCORE.replace(method="barnard", alpha=0.025)
    found = er.calibrate(SCORE, 60, fpr=0.025)
    assert er.partition(found, 60).reject == er.partition(chan, 60).reject


def test_a_size_that_equals_fpr_holds():
    # The chance of (1, 0) is θ1(1 − θ2), at most 0.45² on this margin.
    test = SCORE.replace(null=-0.1)
    assert er.calibrate(test, 1, fpr=0.2025).rejects((1, 0), 1)
    assert not er.calibrate(test, 1, fpr=math.nextafter(0.2025, 0)).rejects((1, 0), 1)


def test_a_statistic_that_is_infinite_too_often_cannot_be_calibrated():
    test = Statistic(lambda y, n: math.inf if y[0] > y[1] == 0 else y[0] - y[1], 2)
    with pytest.raises(ValueError, match=r"^fpr must be at least 0\.2"):
        er.calibrate(test, 10, fpr=0.05)


@pytest.mark.parametrize(("alternative", "null"), [("greater", (-1, -0.1)), ("less", (-0.1, 1))])
def test_a_posteriors_size_covers_its_whole_side_of_the_margin(alternative, null):
    test = Posterior(0.9, null=-0.1, alternative=alternative, accept_below=0.2, prior=er.Beta(2, 5))
    expected = searched(test, [6, 12], Decision.REJECT, [null])
    assert er.size(test, Looks([6, 12])) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("test", [PValue(0.02, method="chi2"), SCORE.replace(alpha=0.02)])
def test_a_stricter_test_is_searched_only_where_the_wider_one_was_too_high(test):
    looks, stricter = Looks([700, 1500]), test.replace(alpha=0.0199)
    size = er.size(stricter, looks)

    def worst_case(each, among):
        regions = bind(each, looks)
        return test.model.worst_case(
            regions, test.null_range, Decision.REJECT, size * 0.9999, among
        )

    low, high = too_high = worst_case(test, None).too_high
    assert high - low < 0.99
    assert worst_case(stricter, too_high).size == pytest.approx(size, abs=1e-11)
