"""What a printed `sample_size` gives a protocol."""

import numpy as np
import pytest
from scipy import stats

import exactroc as er
from exactroc import Decision, ttest, twoarm


def facts(*arguments, **options):
    lines = repr(er.sample_size(*arguments, **options)).splitlines()[1:]
    return {name: text.strip() for name, text in (line.strip().split("  ", 1) for line in lines)}


def test_one_count():
    shown = facts(er.PValue(alternative="greater"), 0.7)
    assert stats.binom.sf(26, 42, 0.5) <= 0.05 < stats.binom.sf(25, 42, 0.5)
    assert shown["critical region"] == "y in 27..42"
    assert shown["false positive rate"] == f"{stats.binom.sf(26, 42, 0.5):.6g}"


def test_t_and_z():
    shown = facts(ttest.PValue(groups=2, alternative="greater"), 0.5)
    assert shown["critical region"] == f"t in [{stats.t.isf(0.05, 100):.6g}, inf)"
    assert shown["false positive rate"] == "0.05"
    shown = facts(ttest.PValue(known_variance=True), 0.5)
    assert shown["critical region"] == "z in (-inf, -1.95996], [1.95996, inf)"


def test_two_arms():
    shown = facts(twoarm.PValue(alternative="greater"), (0.5, 0.3))
    n = int(shown["n"].split()[0])
    y2 = round(0.3 * n)
    pvalues = (stats.fisher_exact([[y, n - y], [y2, n - y2]], "greater").pvalue for y in range(n))
    least = next(y1 for y1, p in enumerate(pvalues) if p <= 0.05)
    assert shown["critical region"] == f"y1 in {least}..{n}, if y2 = {y2}"
    assert 0.03 < float(shown["false positive rate"]) < 0.05


def test_a_large_ab_test_gives_the_rate_at_one_point_of_the_null():
    shown = facts(twoarm.PValue(method="chi2"), (0.022, 0.02))
    assert float(shown["P(reject) at (0.021, 0.021)"]) == pytest.approx(0.05, abs=2e-4)


def test_an_equivalence_test_gives_its_false_acceptances():
    test = er.CIRope((0.2, 0.4), level=0.9, method="clopper-pearson")
    shown = facts(test, 0.3, decision="accept")
    first, last = map(int, shown["acceptance region"].removeprefix("y in ").split(".."))
    at_edges = stats.binom.pmf(np.arange(first, last + 1), 189, [[0.2], [0.4]]).sum(axis=1)
    assert shown["type I error"].startswith(f"{at_edges.max():.6g} ")


@pytest.mark.parametrize(
    ("test", "theta", "looks"),
    [
        (er.CIRope((0.2, 0.4), level=0.9), 0.3, 2),
        (ttest.CIRope((-0.5, 0.5), level=0.9, groups=2, scale="raw"), 0, None),
        (twoarm.CIRope((-0.25, 0.25), level=0.9), (0.3, 0.3), None),
    ],
    ids=["looks", "TOST", "two arms"],
)
def test_the_type_one_error_of_acceptance_is_its_size(test, theta, looks):
    plan = er.sample_size(test, theta, decision=Decision.ACCEPT, looks=looks)
    largest = er.size(test, plan.looks or plan.n, decision=Decision.ACCEPT)
    assert 0.04 < largest < 0.1
    assert f"type I error {largest:.6g} " in " ".join(repr(plan).split())


def test_a_large_equivalence_trial_gives_the_rate_at_each_edge():
    shown = facts(twoarm.CIRope((-0.002, 0.002)), (0.02, 0.02), decision="accept")
    for theta1 in (0.018, 0.022):
        assert float(shown[f"P(accept) at ({theta1}, 0.02)"]) == pytest.approx(0.025, abs=5e-4)
