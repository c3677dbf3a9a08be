"""The thesis's claims. Each result and verdict is computed."""

import math
from collections import Counter
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

import exactroc as er
from exactroc.studies.study import Claim, claims_table, listed, verdict
from exactroc.studies.thesis.design import (
    AVERAGE_EFFECT,
    CRITICAL_BFS,
    DRAWN_NS,
    FOLLOW_UP_NS,
    HS,
    NAMES,
    NS,
    PRIORS,
    ROPE,
    THETAS,
    edges,
    rejection_rates,
    rope_edges,
    tests_of,
)
from exactroc.studies.thesis.tables import table_1

_BF_3 = CRITICAL_BFS.index(3)


def _worked_examples() -> Claim:
    tail, bf10 = er.PValue(alternative="greater").pvalue(7, 10), er.BayesFactor().bf10(15, 20)
    return Claim(
        "7 heads in 10 have the tail probability 0.1718; 15 in 20 have BF10 = 3.2",
        f"{tail:.6g}; {bf10:.5g}",
        verdict(abs(tail - 0.1718) < 1e-4, abs(bf10 - 3.2) < 0.05),
    )


def _table_1() -> Claim:
    table = table_1()
    agree = table["bf10"].round(3) == table["printed"]
    result = f"{agree.sum()} of {agree.size} agree: {listed(table['bf10'], '.3f')}"
    return Claim("Table 1's critical Bayes factors", result, verdict(*agree))


def _table_1_regions() -> Claim:
    strict, weak = [], []
    for row in table_1().rows():
        n, wanted = row["n"], edges(er.PValue(), row["n"])
        bf10 = Fraction(2**n, (n + 1) * math.comb(n, row["upper_min"]))
        strict.append(edges(er.BayesFactor(bf10), n) == wanted)
        weak.append(edges(er.BayesFactor(bf10 - Fraction(1, 10**30)), n) == wanted)
    return Claim(
        "Those thresholds give the p-value's rejection region",
        f"At {sum(weak)} of {len(weak)} n under BF10 ≥ threshold, and at {sum(strict)} under "
        "BF10 > threshold, which cannot reject the edge outcome",
        verdict(all(weak), all(strict)),
    )


def _matched_threshold() -> Claim:
    ns = (10, 100, 400)
    values = er.alpha_to_bfcrit(ns, 0.05).upper
    result = f"{listed(values, '.3f')} at n = {listed(ns)}"
    return Claim("The matched threshold grows with n", result, verdict(values[-1] > values[0]))


def _against_pvalue(experiment: int) -> Counter[str]:
    """How the Bayes factor's ROC curve lies to the p-value's, over every n and h."""
    test = er.BayesFactor(prior=PRIORS[experiment])
    words = {"first": "higher", "second": "lower"}
    verdicts = (
        er.compare(er.roc(test, n, theta), er.roc(er.PValue(), n, theta)).verdict
        for n, theta in product(NS, THETAS[1:])
    )
    return Counter(words.get(word, word) for word in verdicts)


def _tally(experiment: int, found: Counter[str]) -> str:
    counts = listed(f"{word} in {count}" for word, count in found.most_common())
    return f"{PRIORS[experiment]}: {counts} of {found.total()} cases of n and h"


def _symmetric_priors() -> Claim:
    found = {experiment: _against_pvalue(experiment) for experiment in (1, 4)}
    return Claim(
        "Symmetric priors give the p-value's ROC curve",
        "; ".join(map(_tally, found, found.values())),
        verdict(*(set(counts) == {"identical"} for counts in found.values())),
    )


def _skewed_priors() -> Claim:
    wrong, right = _against_pvalue(2), _against_pvalue(3)
    return Claim(
        "Beta(1, 5) gives a worse ROC curve than the p-value, and Beta(5, 1) a better one",
        f"{_tally(2, wrong)}; {_tally(3, right)}",
        verdict(set(wrong) - {"identical"} == {"lower"}, set(right) - {"identical"} == {"higher"}),
    )


def _differing(experiment: int, ns: range | tuple[int, ...]) -> list[int]:
    return [n for n in ns if len(set(rope_edges(experiment, n))) > 1]


def _rope_tests_in_experiment_1() -> Claim:
    ns = _differing(1, NS)
    cases = (
        f"n = {n}: edges {ci} by CI, {hdi} by HDI" for n in ns for ci, hdi in [rope_edges(1, n)]
    )
    statement = "Experiment 1: the two ROPE tests differ only at n = 40"
    return Claim(statement, listed(cases), verdict(ns == [40]))


def _follow_up() -> Claim:
    ns = _differing(1, FOLLOW_UP_NS)
    liberal = sum(hdi[1] < ci[1] for ci, hdi in (rope_edges(1, n) for n in ns))
    return Claim(
        "They differ at 9 of n = 20..60, with HDI+ROPE the more liberal",
        f"They differ at {listed(ns)}; HDI+ROPE rejects more at {liberal} of these",
        verdict(len(ns) == 9, liberal == len(ns)),
    )


def _rope_tests_in_experiment_4() -> Claim:
    differing = _differing(4, NS)
    agreeing = [n for n in NS if n not in differing]
    drawn = [n for n in agreeing if n in DRAWN_NS]
    return Claim(
        "Experiment 4: they agree only at n = 40",
        f"Up to n = {DRAWN_NS[-1]} they agree at {listed(drawn)}; overall, at {listed(agreeing)}",
        verdict(drawn == [40], agreeing == [40]),
    )


def _informed_hdi() -> Claim:
    change = np.sign([rope_edges(1, n)[1][1] - rope_edges(4, n)[1][1] for n in NS])
    more, less = np.sum(change > 0), np.sum(change < 0)
    return Claim(
        "Beta(5, 5) makes HDI+ROPE reject more",
        f"Against the uniform prior it rejects more at {more} of {len(NS)} n, and less at {less}",
        verdict(more > less),
    )


def _on_curve(source: er.Test, target: er.Test, n: int) -> bool:
    """Whether one threshold of the target gives the source's region."""
    return er.match(source, target, n).range is not None


def _hdi_on_curve() -> Claim:
    found = [
        _on_curve(er.HDIRope(ROPE, prior=prior), er.BayesFactor(prior=prior), n)
        for prior, n in product(PRIORS.values(), NS)
    ]
    skewed = _on_curve(er.HDIRope(er.rope_from_h(0.1, 0.3)), er.BayesFactor(null=0.3), 29)
    return Claim(
        "The HDI+ROPE point lies on the Bayes factor's curve",
        f"In {sum(found)} of the {len(found)} cases. Outside the study, at null 0.3, Beta(1, 1) and"
        f" n = 29, it {'does too' if skewed else 'does not'}",
        verdict(*found),
    )


def _ci_on_curve() -> Claim:
    found = [_on_curve(er.CIRope(ROPE), er.PValue(), n) for n in NS]
    statement = "The CI+ROPE point lies on the p-value's curve"
    return Claim(statement, f"At {sum(found)} of {len(found)} n", verdict(*found))


def _size_equals(statement: str, sizes: Any, nominal: float, where: str) -> Claim:
    result = f"{sizes.min():.4f} to {sizes.max():.4f} {where}"
    return Claim(statement, result, verdict(np.allclose(sizes, nominal, rtol=0.05)))


def _pvalue_size() -> Claim:
    sizes, where = er.size(er.PValue(), NS), "at alpha = 0.05, over the study's n"
    return _size_equals("The false positive rate equals alpha", sizes, 0.05, where)


def _ci_size() -> Claim:
    statement = "CI+ROPE has a type I error of 0.025"
    sizes = er.size(er.CIRope(ROPE), range(NS[0], NS[-1] + 1))
    return _size_equals(statement, sizes, 0.025, "at the ROPE's edge, over every n from 20 to 400")


def _power_and_n() -> Claim:
    power = rejection_rates(1, "bf")[_BF_3, :, HS.index(0.2)]
    steps = np.diff(power)
    i = int(steps.argmin())
    return Claim(
        "Power rises with n",
        f"BF10 > 3 at h = 0.2 has {power[i]:.3f} at n = {NS[i]}, {power[i + 1]:.3f} at "
        f"n = {NS[i + 1]}, and {power[-1]:.3f} at n = {NS[-1]}",
        verdict(power[-1] > power[0], steps.min() >= 0),
    )


def _false_positives_and_n() -> Claim:
    series = np.concatenate([rejection_rates(experiment, "bf")[..., 0] for experiment in PRIORS])
    rising = (np.diff(series) > 0).any(axis=1)
    return Claim(
        "The Bayes factor's false positives fall with n",
        f"For BF10 > 3 they go from {series[_BF_3, 0]:.4f} to {series[_BF_3, -1]:.4f}; "
        f"{rising.sum()} of the {rising.size} series rise somewhere",
        verdict(series[_BF_3, -1] < series[_BF_3, 0], not rising.any()),
    )


def _power_and_threshold() -> Claim:
    steps = np.diff([rejection_rates(experiment, "bf")[..., 1:] for experiment in PRIORS], axis=1)
    rises, falls = np.sum(steps > 0), np.sum(steps < 0)
    result = f"Of {steps.size:,} steps up in the threshold, {rises} raise it and {falls:,} lower it"
    return Claim("Power rises with the critical Bayes factor", result, verdict(rises > falls))


def _conjecture() -> Claim:
    tests = [test for e in PRIORS for method in ("bf", "hdi_rope") for test in tests_of(e, method)]
    regions = [(edges(test, n), n, test) for test in tests for n in NS]
    distinct = {(region, n): test for region, n, test in regions}
    matched = {key: er.match(test, er.PValue(), key[1]).identical for key, test in distinct.items()}
    found = [matched[region, n] for region, n, _ in regions]
    example = er.BayesFactor(3, prior=er.Beta(2, 1))
    return Claim(
        "Conjecture: a directed p-value can match any Bayesian rejection region",
        f"For {sum(found)} of the {len(found)} regions. Beta(2, 1), n = 20 and BF10 > 3 have the "
        f"edges {edges(example, 20)}, as has {er.match(example, er.PValue(), 20).test}",
        verdict(*found),
    )


def _rope_curves() -> Claim:
    areas = (
        f"{name} {er.roc(tests_of(1, method)[0], 40, AVERAGE_EFFECT).auc:.4f}"
        for method, name in NAMES.items()
    )
    result = f"Areas under the curve in experiment 1, at n = 40: {listed(areas)}"
    return Claim("Left open: the ROPE tests' whole ROC curves", result, "computed")


def claims() -> er.Table:
    """The thesis's claims against exact results. It simulated 1,000 samples a cell, so its own
    points carry noise of up to ±0.03.
    """
    return claims_table(
        [
            *(_worked_examples, _table_1, _table_1_regions, _matched_threshold),
            *(_symmetric_priors, _skewed_priors, _rope_tests_in_experiment_1, _follow_up),
            *(_rope_tests_in_experiment_4, _informed_hdi, _hdi_on_curve, _ci_on_curve),
            *(_pvalue_size, _ci_size, _power_and_n, _false_positives_and_n),
            *(_power_and_threshold, _conjecture, _rope_curves),
        ]
    )
