"""`match`, `compare`, `sweep`, the sequential `roc`, `simulate` and `prior_sensitivity`."""

import csv
import itertools
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import exactroc as er
from tests.binomial import reference as ref
from tests.binomial.cases import KINDS, cases, random_test

ROPE = er.rope_from_h(0.1)
FOUR = [er.PValue(), er.BayesFactor(), er.CIRope(ROPE), er.HDIRope(ROPE)]


def rejected(test, n):
    return {y for y, decision in enumerate(ref.decisions(test, n)) if decision == 1}


@pytest.mark.parametrize(("source", "target"), list(itertools.product(FOUR, FOUR)), ids=repr)
def test_any_two_methods_match_under_a_threshold_that_prints(source, target):
    result = er.match(source, target, 19)
    reprinted = eval(repr(result.test), vars(er))
    assert result.identical
    assert rejected(reprinted, 19) == rejected(source, 19)
    assert len(repr(getattr(reprinted, target.threshold_name))) <= 6
    low, high = result.range
    for threshold, same in ((low * 1.0001, True), (high / 1.0001, True), (low / 1.0001, False)):
        assert (er.partition(target.retuned(threshold), 19).reject == rejected(source, 19)) == same


def test_an_asymmetric_region_needs_a_pair_or_a_directed_p_value():
    skewed = er.BayesFactor(3, prior=er.Beta(2, 1))
    directed = er.match(skewed, er.PValue(), 20)
    assert directed.identical
    assert directed.range is None
    assert rejected(directed.test, 20) == {*range(5), *range(15, 21)}
    pair = er.match(er.PValue(), er.BayesFactor(prior=er.Beta(5, 1)), 20)
    assert pair.identical
    assert pair.lower_range[0] < pair.test.threshold[0] < pair.lower_range[1]
    one_sided = er.match(er.PValue(alternative="greater"), er.PValue(), 5000)
    assert (one_sided.identical, one_sided.test.upper_share) == (True, 1)


def test_where_nothing_matches_the_differences_are_shown():
    result = er.match(er.BayesFactor(3, prior=er.Beta(2, 1)), er.CIRope(ROPE), 20)
    assert not result.identical
    assert list(result.differences) in ([5], [15])
    assert "they differ at" in repr(result)


def test_a_threshold_that_no_float_holds_is_an_error():
    with pytest.raises(ValueError, match="no float can hold the level"):
        er.match(er.PValue(1e-60), er.CIRope(ROPE), 400)


@pytest.mark.parametrize(("kind", "seed"), cases(15))
def test_match_reports_the_truth(kind, seed):
    source, target = random_test(kind, seed), random_test(KINDS[seed % 4], seed + 100)
    assert er.match(source, source, 25).identical
    try:
        result = er.match(source, target, 25)
    except ValueError as error:
        assert "no float can hold" in str(error)  # noqa: PT017
        return
    regions = [set(er.partition(test, 25).reject) for test in (source, result.test)]
    assert set(result.differences) == regions[0] ^ regions[1]
    assert result.identical == (regions[0] == regions[1])


def test_alpha_to_bfcrit():
    result = er.alpha_to_bfcrit(20, 0.05, prior=er.Beta(2, 1), null=0.4)
    test = er.BayesFactor(prior=er.Beta(2, 1), null=0.4)
    assert rejected(er.PValue(null=0.4), 20) == {
        *range(result.lower_max + 1),
        *range(result.upper_min, 21),
    }
    assert result.lower == pytest.approx(float(ref.bayes_factor(test, result.lower_max, 20)))
    assert result.upper == pytest.approx(float(ref.bayes_factor(test, result.upper_min, 20)))
    assert er.alpha_to_bfcrit(5, 0.05).upper is None
    assert 0.1 < er.alpha_to_bfcrit(1074, 0.05).upper < 1


def test_compare():
    def curve(test, theta=0.65, n=40):
        return er.roc(test, n, theta)

    p = curve(er.PValue())
    assert er.compare(p, curve(er.BayesFactor())).verdict == "identical"
    better = curve(er.BayesFactor(prior=er.Beta(5, 1)))
    result = er.compare(p, better)
    grid = np.union1d(p.fpr, better.fpr)
    gaps = np.interp(grid, p.fpr, p.tpr) - np.interp(grid, better.fpr, better.tpr)
    assert (result.verdict, result.gap) == ("second", pytest.approx(gaps.min()))
    assert (
        er.compare(p, curve(er.PValue(), er.Mixture([er.Point(0.5), er.Point(0.9)]))).verdict
        == "crossing"
    )
    # These two part only where the false positive rate has underflowed.
    huge = [curve(er.PValue(alternative=side), 0.7, 100_000) for side in ("greater", "two-sided")]
    assert er.compare(*huge).verdict == "first"


def test_sweep_rows_equal_single_calls():
    tests = {f"{kind}{seed}": random_test(kind, seed) for kind, seed in cases(4)}
    tests["custom"] = er.CustomTest(lambda y, n: y == 3, null=0.2)
    for thetas in ([0, 0.4, 0.9], [er.Beta(2, 3), 0.4], 0.7):
        frame = pd.DataFrame(er.sweep(tests, [5, 40], thetas))
        assert len(frame) == len(tests) * 2 * np.size(thetas)
        assert frame.label.unique().tolist() == list(tests)
        for row in frame.itertuples():
            test = tests[row.label]
            single = er.rates(test, row.n, row.theta)
            for name in ("reject", "reject_lower", "reject_upper", "accept", "undecided"):
                assert getattr(row, name) == pytest.approx(getattr(single, name), rel=1e-12)
            at_null = test.default_null
            fpr = er.size(test, row.n) if at_null is None else er.rates(test, row.n, at_null).reject
            assert row.fpr == pytest.approx(fpr, rel=1e-12)
            assert row.lr_plus == pytest.approx(single.reject / fpr if fpr else 1, rel=1e-11)


def test_sweep_over_schedules():
    looks = er.Looks([10, 20, 30])
    table = er.sweep(FOUR[:2], [looks, 30], [0.5, 0.7])
    assert table["looks"].tolist() == [3, 3, 1, 1] * 2
    wanted = er.rates(FOUR[1], looks, 0.7)
    assert (table["reject"][5], table["expected_n"][5]) == (wanted.reject, wanted.expected_n)
    simon = er.Boundaries([10, 29], [1, 5], [None, 6])
    assert er.sweep(simon, simon.looks, 0.3)["fpr"].tolist() == [None]


def test_a_sweep_keeps_every_digit_and_its_labels_as_text_in_a_csv(tmp_path):
    table = er.sweep({"=1+1": er.PValue(), "naïve, <b>": er.BayesFactor()}, 20, 0.7)
    table.to_csv(tmp_path / "sweep.csv")
    with open(tmp_path / "sweep.csv", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["label"] for row in rows] == ["'=1+1", "naïve, <b>"]
    assert [float(row["reject"]) for row in rows] == table["reject"].tolist()
    assert (rows[0]["alpha"], rows[0]["threshold"]) == ("0.05", "")
    assert "&lt;b&gt;" in table._repr_html_()


@pytest.mark.parametrize("test", [*FOUR, er.BayesFactor(prior=er.Beta(2, 1))], ids=repr)
def test_a_sequential_roc_curve_has_a_point_for_every_threshold(test):
    looks = er.Looks([6, 10, 15])
    curve, held = er.roc(test, looks, 0.7), test.with_acceptance_held()
    evidence = np.unique(
        np.concatenate([er.partition(test, n).table["evidence"] for n in looks]).round(11)
    )
    between = [t for t in (evidence[1:] + evidence[:-1]) / 2 if t > 0]
    points = {tuple(er.rates(held.retuned(t), looks, [0.5, 0.7]).reject.round(12)) for t in between}
    got = set(zip(curve.fpr.round(12), curve.tpr.round(12), strict=True))
    assert got == points | {(0, 0), (1, 1)}
    assert curve.resolution == 0


@pytest.mark.parametrize(("kind", "seed"), cases(3))
@pytest.mark.parametrize("n", [30, er.Looks([10, 25, 60])], ids=repr)
def test_simulation_agrees_with_the_exact_rates(kind, seed, n):
    test = random_test(kind, seed)
    for theta in (0.45, er.Mixture([er.Beta(2, 5).exclude(0.1, 0.3), er.Point(0.8)], [2, 1])):
        run, exact = er.simulate(test, n, theta, reps=4000, rng=seed), er.rates(test, n, theta)
        assert stats.binomtest(run.rejections, run.reps, exact.reject).pvalue > 1e-5
        assert stats.binomtest(run.acceptances, run.reps, exact.accept).pvalue > 1e-5
        assert run.mean_n == pytest.approx(exact.expected_n, abs=2)


def test_simulation_broadcasts_and_repeats_with_its_seed():
    runs = [
        er.simulate(FOUR[0], [[10], [20]], [0, 0.5, Fraction(1, 3)], reps=50, rng=3) for _ in "ab"
    ]
    assert runs[0].rejections.shape == (2, 3)
    assert runs[0].rejections.tolist() == runs[1].rejections.tolist()
    assert runs[0].reject[:, 0].tolist() == [1, 1]


def test_prior_sensitivity():
    priors = [er.Beta(1, 1), er.Beta(30, 10), er.Point(0.2)]
    result = er.prior_sensitivity(er.BayesFactor(null=0.4), 14, 20, priors)
    wanted = [ref.bayes_factor(er.BayesFactor(null=0.4, prior=p), 14, 20) for p in priors]
    np.testing.assert_allclose(result.bf10, np.array(wanted, dtype=float), rtol=1e-12)
    assert result.table["decision"].tolist() == ["reject", "reject", "accept"]
