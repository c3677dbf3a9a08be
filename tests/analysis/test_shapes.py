"""Long runs of n and broadcast grids take routes of their own, to the same values."""

import random

import numpy as np
import pytest

import exactroc as er

TESTS = [
    er.PValue(0.001, null=0.3),
    er.PValue(null=0.3, method="minlike"),
    er.BayesFactor(10, prior=er.Beta(2, 3).exclude(0.2, 0.4), null=0.3),
    er.CIRope((0.1, 0.6), method="clopper-pearson"),
    er.HDIRope((0.25, 0.35)),
]
RUN = np.arange(1, 1301)
NAMES = ("reject", "reject_lower", "accept", "undecided")


@pytest.mark.parametrize("test", TESTS, ids=repr)
@pytest.mark.parametrize(
    ("n", "theta"),
    [
        (RUN * 7, 0.3),
        (RUN[::-1], 0.34),
        (RUN.reshape(2, 5, -1), 0.34),
        (RUN[:, None], [0, 0.3, 0.34]),
        (RUN, [[0.3], [1]]),
        (RUN[:, None, None], [[0.3], [0.34]]),
        (RUN, np.linspace(0, 1, RUN.size)),
        (np.array([[[5], [900]]]), [0.34]),
        (np.array([[[5], [900]]]), [[[0.2]], [[0.34]]]),
        (RUN[:, None], er.Mixture([er.Beta(30, 60), er.Point(0.4)])),
    ],
    ids=lambda value: str(np.shape(value)),
)
def test_any_shape_gives_the_scalar_values(test, n, theta):
    result, rng = er.rates(test, n, theta), random.Random(1)
    ns, thetas = np.broadcast_arrays(n, np.array(theta, dtype=object))
    for _ in range(4):
        index = tuple(map(rng.randrange, ns.shape))
        single = er.rates(test, ns[index], thetas[index])
        for name in NAMES:
            assert getattr(result, name)[index] == pytest.approx(getattr(single, name), rel=1e-10)
        assert result.log_reject[index] == pytest.approx(single.log_reject, rel=1e-10, abs=1e-10)


@pytest.mark.parametrize("theta", [0.34, [0.3, 0.34], [0.34, er.Beta(30, 60)]], ids=repr)
def test_a_long_sweep_gives_the_scalar_values(theta):
    tests = [*TESTS, er.CIRope((0.01, 0.59))]
    rows = list(er.sweep(dict(enumerate(tests)), RUN + 2000, theta).rows())
    for row in random.Random(1).sample(rows, 30):
        test = tests[row["label"]]
        single, null = (er.rates(test, row["n"], t) for t in (row["theta"], test.default_null))
        assert [row[name] for name in NAMES] == pytest.approx(
            [getattr(single, k) for k in NAMES], rel=1e-10
        )
        assert np.log(row["lr_plus"]) == pytest.approx(
            single.log_reject - null.log_reject, abs=1e-8
        )
