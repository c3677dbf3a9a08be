"""The largest rate along a margin and over a band, against scipy's optimisers on plain sums."""

from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from scipy import stats

from exactroc.numerics import bernstein, surface
from exactroc.numerics.decimals import Proportion
from exactroc.twoarm.engine.margin import SCALES, Band, Margin
from tests.twoarm.margin_reference import largest_along, largest_over, rate

BANDS = [
    Band.of("difference", (-0.2, 0.1)),
    Band.of("difference", (-1, -0.1)),
    Band.of("difference", (0, 1)),
    Band.of("ratio", (0.8, 1.25)),
    Band.of("ratio", (3, np.inf)),
]


def blocks(region, side=50):
    n1, n2 = (size - 1 for size in region.shape)
    for top in range(0, n1 + 1, side):
        for left in range(0, n2 + 1, side):
            share = region[top : top + side, left : left + side]
            rows, columns = range(top, top + len(share)), range(left, left + share.shape[1])
            yield surface.Block((n1, n2), rows, columns, share)


def along(region, margin):
    nodes = margin.nodes(sum(region.shape) - 2)
    total = surface.SegmentSum(nodes)
    for block in blocks(region):
        total.add(block)
    return bernstein.peak([total.values])


def over(region, band):
    square = surface.SquareSum(*(size - 1 for size in region.shape))
    for block in blocks(region):
        square.add(block)
    edge = max((along(region, margin) for margin in band.margins), key=lambda peak: peak.height)
    return surface.maximum_inside(square.values, band.meets, edge)


def searched_along(region, margin):
    return largest_along(partial(rate, region), margin.value, margin.scale)


def searched_over(region, band):
    scale = band.margins[0].scale
    ends = (float(m.value) if m else end for m, end in zip(band, SCALES[scale][::2], strict=True))
    return largest_over(partial(rate, region), *ends, scale)


def scattered(seed, n1, n2):
    region = (np.random.default_rng(seed).random((n1 + 1, n2 + 1)) < 0.2) * 1.0
    region[[0, -1]] = region[:, [0, -1]] = 0  # or a corner would have the rate 1
    return region


@pytest.mark.parametrize("n", [1, 7, 400, 10**6])
def test_tilted_probabilities_are_binomial(n):
    theta = np.array([0, 1e-9, 0.299, 0.3, 0.31, 1])
    counts = range(max(int(0.3 * n) - 200, 0), min(int(0.3 * n) + 200, n) + 1)
    found = surface.binomial_probabilities(counts, n, Proportion.of_decimals(theta))
    expected = stats.binom.pmf(counts, n, theta[:, None])
    np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-140)


@pytest.mark.parametrize(("n1", "n2"), [(2, 3), (12, 9), (130, 75)])
@pytest.mark.parametrize(
    "margin",
    [Margin("difference", Fraction(-1, 10)), *(Margin("ratio", Fraction(r, 4)) for r in (1, 5))],
)
def test_the_maximum_along_a_margin(n1, n2, margin):
    region = scattered(n1, n1, n2)
    assert along(region, margin).height == pytest.approx(searched_along(region, margin), rel=1e-11)


@pytest.mark.parametrize(("n1", "n2"), [(6, 9), (30, 17)])
@pytest.mark.parametrize("band", BANDS)
def test_the_maximum_over_a_band(n1, n2, band):
    region = scattered(n2, n1, n2)
    assert over(region, band).height == pytest.approx(searched_over(region, band), abs=1e-11)


def test_one_table_peaks_at_its_own_proportions():
    region = np.zeros((301, 201))
    region[41, 133] = 1
    found = over(region, BANDS[1])
    assert found.height == pytest.approx(rate(region, 41 / 300, 133 / 200), abs=2e-13)
    assert found.place == pytest.approx((41 / 300, 133 / 200), abs=1e-5)


@pytest.mark.parametrize("columns", [slice(None), slice(0, 1), slice(-1, None)])
def test_a_ridge_and_the_sides_of_the_square(columns):
    region = np.zeros((41, 31))
    region[13, columns] = 1
    band = BANDS[2] if columns.start == 0 else BANDS[1]
    assert over(region, band).height == pytest.approx(stats.binom.pmf(13, 40, 13 / 40), abs=2e-13)
