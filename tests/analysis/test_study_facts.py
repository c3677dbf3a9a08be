"""What a printed `sample_size` gives a protocol."""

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


def test_a_sequential_equivalence_test_gives_its_false_acceptances():
    test, options = er.CIRope((0.2, 0.4), level=0.9), {"decision": Decision.ACCEPT, "looks": 2}
    at_edge = er.rates(test, er.sample_size(test, 0.3, **options).looks, 0.4).accept
    assert facts(test, 0.3, **options)["P(accept) at 0.4"] == f"{at_edge:.6g}"
