"""The variance at the restricted estimates, against bisection in mpmath."""

import numpy as np
import pytest

from exactroc.twoarm.restricted import variance_given_difference, variance_given_ratio
from tests.twoarm import margin_reference as reference

NULLS = [("difference", null) for null in (0, 1e-7, -0.002, 0.1, -0.5, 0.999999)]
NULLS += [("ratio", null) for null in (1e-7, 0.7, 0.999999, 1, 3, 1e6)]


@pytest.mark.parametrize(("scale", "null"), NULLS)
def test_the_error_is_well_inside_its_bound(scale, null):
    rng = np.random.default_rng(1)
    formula = variance_given_difference if scale == "difference" else variance_given_ratio
    for _ in range(12):
        n1, n2 = (10 ** rng.uniform(0, 7, 2)).astype(int).tolist()
        y1, y2 = (int(rng.choice([0, 1, n - 1, n, rng.integers(n + 1)])) for n in (n1, n2))
        (found,), (error,) = formula(np.array([y1]), n1, np.array([y2]), n2, float(null))
        expected = reference.restricted_variance(y1, n1, y2, n2, *reference.line(null, scale))
        assert abs(found - expected) <= error * 1e-16 / 3 + 1e-30
