"""The t-test's sample size from one crossing, held to the search that assumes nothing."""

import numpy as np
import pytest

import exactroc as er
from exactroc import ttest
from exactroc.numerics import noncentral
from tests.ttest import reference


@pytest.mark.parametrize("seed", range(40))
def test_it_agrees_with_a_scan_of_every_n(seed):
    rng = np.random.default_rng(seed)
    alternative = str(rng.choice(["two-sided", "less", "greater"]))
    design = [{}, {"groups": 2}, {"groups": 2, "ratio": 0.3}, {"known_variance": True}][seed % 4]
    test = ttest.PValue(rng.choice([0.2, 0.05, 1e-6]), alternative=alternative, **design)
    d = 10 ** rng.uniform(-0.8, 0.6) * (-1 if alternative == "less" else 1)
    power = rng.choice([0.1, 0.8, 0.999])
    plan = er.sample_size(test, d, power=power)
    ns = np.arange(plan.ns[0], plan.checked_to + 1)
    rates = er.rates(test, ns, d).reject
    assert plan.first == plan.n == ns[rates < power].max(initial=ns[0] - 1) + 1
    assert plan.exhaustive <= (plan.ns.size == ns.size)
    np.testing.assert_allclose(plan.curve, rates[plan.ns - ns[0]], atol=1e-11)


def test_max_n_still_holds():
    assert er.sample_size(ttest.PValue(groups=2), 0.5, max_n=64).n == 64
    with pytest.raises(ValueError, match="past max_n=63"):
        er.sample_size(ttest.PValue(groups=2), 0.5, max_n=63)


def test_the_far_tail_keeps_its_digits():
    rows = [(12.7, 1, -3), (2.07, 22, -2.9), (0.4, 2, -30), (1e6, 3, -1), (1.96, 99_000, -2.8)]
    found = noncentral.log_tail(*np.array(rows, dtype=float).T)
    np.testing.assert_allclose(found, [reference.log_tail(*row) for row in rows], atol=1e-11)
