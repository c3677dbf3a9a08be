"""The catalogue of familiar mistakes. Each turns a test into the one that was coded instead."""

import dataclasses
from collections.abc import Callable, Collection, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from scipy import special

from exactroc.binomial.bayes_factor import BayesFactor
from exactroc.binomial.ci_rope import INTERVALS, CIRope
from exactroc.binomial.hdi_rope import HDIRope
from exactroc.binomial.pvalue import PValue
from exactroc.binomial.tails import ExactTail
from exactroc.core.decision import Decision
from exactroc.core.densities import Beta
from exactroc.core.protocols import Test
from exactroc.families.bayes_factor import BayesFactorTest
from exactroc.families.pvalue import PValueTest
from exactroc.families.rope import RopeTest
from exactroc.numerics.decimals import as_decimal_fraction, exp_fraction
from exactroc.validation.faulty import CorrectedScoreTail, EqualTailedRope, MisreadPValue, OpenTail

# Moves a threshold past a tie, and past nothing else.
_HAIR = 1 + Fraction(1, 10**40)

_INVERTED = "BF01 for BF10"
_NEGATED = "> for ≤: a large p-value rejects"
_STOPS = {
    "studies do not stop when they accept": frozenset({Decision.REJECT}),
    "studies also stop when they accept": frozenset(Decision) - {Decision.UNDECIDED},
    "only the last look is tested": frozenset[Decision](),
}

# Every model's methods. A test refuses those of another model.
_P_METHODS = {
    "central": "another two-sided convention: twice the smaller tail",
    "minlike": "another two-sided convention: minlike, as in binom.test and binomtest",
    "score": "a normal approximation: the score z-test",
    "wald": "a normal approximation: the Wald z-test",
    "chi2": "a normal approximation: the pooled z-test",
    "blaker": "another two-sided convention: Blaker's",
    "midp": "another convention: the mid-p value",
    "fisher": "another test: Fisher's",
}


class Mistake(NamedTuple):
    """The test that was coded by mistake. A `reversed` one swaps reject and accept."""

    test: Test
    reversed: bool = False
    stop_on: frozenset[Decision] | None = None  # in place of the schedule's


Candidates = Iterator[tuple[str, Callable[[], Test]]]


def _changed(test: Any, **changes: Any) -> Callable[[], Test]:
    return lambda: dataclasses.replace(test, **changes)


def _recast(kind: Any, test: Any, **extra: Any) -> Callable[[], Test]:
    return lambda: kind(**{f.name: getattr(test, f.name) for f in dataclasses.fields(test)} | extra)


def _of_sides(test: PValueTest | BayesFactorTest) -> Candidates:
    if test.alternative == "two-sided":
        for side in ("greater", "less"):
            yield f"one tail for two: the alternative {side!r}", _changed(test, alternative=side)
    else:
        other = "less" if test.alternative == "greater" else "greater"
        yield "two tails for one", _changed(test, alternative="two-sided")
        yield "the wrong tail", _changed(test, alternative=other)


def _of_pvalue(test: PValueTest) -> Candidates:
    alpha = as_decimal_fraction(test.alpha)
    yield "< for ≤: p = alpha does not reject", _changed(test, alpha=alpha / _HAIR)
    yield _NEGATED, _changed(test)
    if test.alternative == "two-sided":
        paired = getattr(test, "method", None) in ("minlike", "blaker")
        plain = {"method": "central"} if paired else {}
        undoubled = _changed(test, alpha=2 * alpha, **plain)
        yield "one tail for two: the smaller tail is not doubled", undoubled
        for side, tail in (("greater", "upper"), ("less", "lower")):
            only = _changed(test, alpha=alpha / 2, alternative=side)
            yield f"one tail for two: only the {tail} tail is tested", only
    yield from _of_sides(test)
    if isinstance(test, PValue):
        lower, upper = map(bool, test.shares)
        for name, kinds, possible in (
            ("an off-by-one tail: P(Y > y) for P(Y ≥ y)", (ExactTail, OpenTail), upper),
            ("an off-by-one tail: P(Y < y) for P(Y ≤ y)", (OpenTail, ExactTail), lower),
            ("an off-by-one tail on both sides", (OpenTail, OpenTail), lower and upper),
        ):
            if possible:
                yield name, _recast(MisreadPValue, test, kinds=kinds)
    if hasattr(test, "method"):
        for method, name in _P_METHODS.items():
            yield name, _changed(test, method=method)
    if isinstance(test, PValue):
        corrected = _recast(MisreadPValue, test, kinds=(CorrectedScoreTail,) * 2)
        yield "a normal approximation: continuity-corrected", corrected
    if not getattr(test, "known_variance", True):
        from exactroc.validation import faulty_t  # loads the t-tests, so only when they are used

        yield (
            "a normal approximation: z's critical value for t's",
            _recast(faulty_t.ZCritical, test),
        )
        yield "the variance is divided by n, not n − 1", _recast(faulty_t.BiasedVariance, test)


def _of_bayes_factor(test: BayesFactorTest) -> Candidates:
    thresholds, below = test.tail_thresholds, test.accept_threshold
    # BF01 > t is BF10 < 1/t: the rule rejects where this test accepts, and the reverse.
    least = 1 / max(thresholds)
    most = max(least, 1 / below if below else 10**300)
    yield _INVERTED, _changed(test, threshold=most, accept_below=least)
    weak = _changed(test, threshold=[t / _HAIR for t in thresholds], accept_below=below * _HAIR)
    yield "≥ for >: a Bayes factor at the threshold decides", weak
    logged = [exp_fraction(min(float(t), 700)) for t in thresholds]
    yield "log BF10 for BF10", _changed(test, threshold=logged, accept_below=below)
    yield from _of_sides(test)
    if isinstance(test, BayesFactor) and isinstance(test.prior, Beta):
        log_beta = float(special.betaln(float(test.prior.a), float(test.prior.b)))
        if 0 < abs(log_beta) < 600:
            scale = exp_fraction(-log_beta)
            unscaled = {"threshold": [t * scale for t in thresholds], "accept_below": below * scale}
            yield "the prior's constant B(a, b) is left out", _changed(test, **unscaled)


def _of_rope(test: RopeTest) -> Candidates:
    if isinstance(test, CIRope):
        for method in INTERVALS:
            yield f"{method.title()} for {test.method.title()}", _changed(test, method=method)
    if isinstance(test, HDIRope):
        yield "an equal-tailed interval for the HDI", _recast(EqualTailedRope, test)
    level, to_accept = as_decimal_fraction(test.level), as_decimal_fraction(test.level_to_accept)
    narrow = _changed(test, level=2 * level - 1, accept_level=2 * to_accept - 1)
    yield "90% for 95%: the interval leaves 1 − level in each tail", narrow
    wide = _changed(test, level=(1 + level) / 2, accept_level=(1 + to_accept) / 2)
    yield "97.5% for 95%: 1 − level is halved twice", wide


def _of_prior(test: Any) -> Candidates:
    prior = test.prior
    if isinstance(prior, Beta):
        yield "swapped prior shapes", _changed(test, prior=Beta(prior.b, prior.a))
        yield "a uniform prior for the one given", _changed(test, prior=Beta(1, 1))


def mistakes_in(test: Test, only: Collection[str] | None = None) -> dict[str, Mistake]:
    """Every mistake that this test allows, the commonest first; or `only` those named."""
    candidates: list[tuple[str, Callable[[], Test]]] = []
    if isinstance(test, PValueTest):
        candidates += _of_pvalue(test)
    if isinstance(test, BayesFactorTest):
        candidates += _of_bayes_factor(test)
    if isinstance(test, RopeTest):
        candidates += _of_rope(test)
    if hasattr(test, "prior"):
        candidates += _of_prior(test)
    if isinstance(test, PValue | BayesFactor):
        candidates.append(("the null is left at 0.5", _changed(test, null=0.5)))
    found = {}
    for name, build in candidates:
        if only is not None and name not in only:
            continue
        try:
            mistaken = build()
        except ValueError:  # such as twice an alpha of 0.6
            continue
        if (swaps := name in (_INVERTED, _NEGATED)) or mistaken != test:
            found[name] = Mistake(mistaken, reversed=swaps)
    for name, stop_on in _STOPS.items():
        if stop_on <= test.may_stop_on and (only is None or name in only):
            found[name] = Mistake(test, stop_on=stop_on)
    return found


def mistakes_across(
    tests: Sequence[Test], only: Collection[str] | None
) -> dict[str, list[Mistake]]:
    """Each mistake as made in all of these tests. One that it does not touch stays as it is."""
    each = [mistakes_in(test, only) for test in tests]
    names = dict.fromkeys(only or (name for found in each for name in found))
    return {
        name: [found.get(name, Mistake(t)) for t, found in zip(tests, each, strict=True)]
        for name in names
    }
