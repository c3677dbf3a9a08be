"""The catalogue of familiar mistakes. Each turns a test into the one that was coded instead."""

import dataclasses
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import Any

from scipy import special

from exactroc.binomial.bayes_factor import BayesFactor
from exactroc.binomial.ci_rope import INTERVALS, CIRope
from exactroc.binomial.hdi_rope import HDIRope
from exactroc.binomial.pvalue import PValue
from exactroc.binomial.tails import ExactTail
from exactroc.core.decision import Decision
from exactroc.core.densities import Beta, Cauchy
from exactroc.core.protocols import Test
from exactroc.families.bayes_factor import BayesFactorTest
from exactroc.families.by_look import ByLook
from exactroc.families.posterior import PosteriorTest
from exactroc.families.pvalue import PValueTest
from exactroc.families.rope import RopeTest
from exactroc.numerics.decimals import as_decimal_fraction, exp_fraction
from exactroc.validation.data_models import T_TEST, TWO_ARMS, model_of_test
from exactroc.validation.faulty import CorrectedScoreTail, EqualTailedRope, MisreadPValue, OpenTail
from exactroc.validation.procedure import Procedure, Reported, has_students_t

# Moves a threshold past a tie, and past nothing else.
_HAIR = 1 + Fraction(1, 10**40)

# A difference of log-likelihoods that chance seldom gives.
_DECISIVE = 3.0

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


Build = Callable[[], Procedure]
Candidates = Iterator[tuple[str, Build]]


def _changed(test: Test, **changes: Any) -> Build:
    return lambda: Procedure(test.replace(**changes))


def _recast(kind: Any, test: Any, **extra: Any) -> Build:
    own = {field.name: getattr(test, field.name) for field in dataclasses.fields(test)}
    return lambda: Procedure(kind(**own | extra))


def _and(build: Build, **how: Any) -> Build:
    """With further fields of the `Procedure`."""
    return lambda: dataclasses.replace(build(), **how)


def _of_sides(test: PValueTest | BayesFactorTest | PosteriorTest) -> Candidates:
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
    yield "> for ≤: a large p-value rejects", _and(_changed(test), reversed=True)
    if test.alternative == "two-sided":
        paired = getattr(test, "method", None) in ("minlike", "blaker")
        plain = {"method": "central"} if paired else {}
        undoubled = _and(_changed(test, alpha=2 * alpha, **plain), reported=Reported(-math.log(2)))
        yield "one tail for two: the smaller tail is not doubled", undoubled
        for side, tail in (("greater", "upper"), ("less", "lower")):
            only = _and(
                _changed(test, alpha=alpha / 2, alternative=side), reported=Reported(math.log(2))
            )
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
    if model_of_test(test) == T_TEST:
        yield from _of_t_test(test)
    if model_of_test(test) == TWO_ARMS:
        from exactroc.validation.faulty_twoarm import Yates  # loads the two-arm tests

        if isinstance(test, Yates):
            yield "Yates's correction is left out", _recast(TWO_ARMS.test_class("PValue"), test)
        else:
            # It is so near Fisher's test that counts seldom tell them apart. But it is what a
            # chi-squared test does by default, in R and in scipy.
            likelier = _DECISIVE * (getattr(test, "method", None) == "chi2")
            yates = _and(_recast(Yates, test, method="chi2"), log_prior=likelier)
            yield "Yates's correction, as in prop.test and chi2_contingency", yates


def _of_t_test(test: Any) -> Candidates:
    from exactroc.validation import faulty_t  # loads the t-tests

    if test.known_variance:
        return
    if test.groups == 2 and test.equal_var:
        yield "Welch's test for Student's, as in R's t.test", _changed(test, equal_var=False)
    elif test.groups == 2:
        yield "Student's test for Welch's, as in scipy's ttest_ind", _changed(test, equal_var=True)
    if has_students_t(test):
        normal = "a normal approximation: z's critical value for t's"
        yield normal, _recast(faulty_t.ZCritical, test)
        yield "the variance is divided by n, not n − 1", _recast(faulty_t.BiasedVariance, test)


def _of_bayes_factor(test: BayesFactorTest) -> Candidates:
    thresholds, below = test.tail_thresholds, test.accept_threshold
    # BF01 > t is BF10 < 1/t: the rule rejects where this test accepts, and the reverse.
    least = 1 / max(thresholds)
    most = max(least, 1 / below if below else 10**300)
    inverted = _changed(test, threshold=most, accept_below=least)
    yield "BF01 for BF10", _and(inverted, reversed=True, reported=Reported(power=-1))
    weak = _changed(test, threshold=[t / _HAIR for t in thresholds], accept_below=below * _HAIR)
    yield "≥ for >: a Bayes factor at the threshold decides", weak
    logged = [exp_fraction(min(float(t), 700)) for t in thresholds]
    in_logs = _changed(test, threshold=logged, accept_below=below)
    yield "log BF10 for BF10", _and(in_logs, reported=Reported(logged=True))
    yield from _of_sides(test)
    if isinstance(test, BayesFactor) and isinstance(test.prior, Beta):
        log_beta = float(special.betaln(float(test.prior.a), float(test.prior.b)))
        if 0 < abs(log_beta) < 600:
            scale = exp_fraction(-log_beta)
            unscaled = {"threshold": [t * scale for t in thresholds], "accept_below": below * scale}
            left_out = _and(_changed(test, **unscaled), reported=Reported(log_beta))
            yield "the prior's constant B(a, b) is left out", left_out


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
    if isinstance(prior, Cauchy):
        for name, scale in (("√2/2", math.sqrt(0.5)), ("1", 1)):
            yield f"a Cauchy scale of {name} for the one given", _changed(test, prior=Cauchy(scale))


def _sharing_n(test: Test) -> Procedure:
    shared = Procedure(test, n_is_total=True)
    if test.own_looks:
        return Procedure(test.replace(looks=shared.plan(test.own_looks)), n_is_total=True)
    return shared


def _of_data(test: Any) -> Candidates:
    """Mistakes in what is drawn, whatever the test."""
    if test.model.groups == 2:
        yield "the total n for n per group", lambda: _sharing_n(test)
    if model_of_test(test) != T_TEST:
        return
    if hasattr(test, "groups") and test.groups == 1:
        yield "two groups for one sample", _changed(test, groups=2)
    elif hasattr(test, "groups"):
        yield "one sample, or pairs, for two groups", _changed(test, groups=1)
    # With σ² for σ, the ratio of the two is squared, and d changes by a factor that depends on
    # them. A fitted factor can mimic other mistakes, so it must fit clearly better to come first.
    spread = {"sd_ratio": test.sd_ratio**2} if getattr(test, "sd_ratio", 1) != 1 else {}
    squared = _and(_changed(test, **spread), effect_scale=None, log_prior=-2 * _DECISIVE)
    yield "a variance passed as a standard deviation", squared


def _of_schedule(test: Test) -> Candidates:
    unchanged = partial(Procedure, test)
    for name, stop_on in _STOPS.items():
        if stop_on <= test.may_stop_on:
            yield name, partial(unchanged, stop_on=stop_on)
    yield "fresh data at each look", partial(unchanged, sample="fresh")
    yield "each look tests only the newest batch", partial(unchanged, sample="newest")


def _at_each_look(design: ByLook, name: str, procedures: list[Procedure]) -> Procedure:
    if any(each != Procedure(each.test, reported=each.reported) for each in procedures):
        raise ValueError(f"{name} is more than a change of test")
    return Procedure(design.replace(tests=[each.test for each in procedures]))


def _of_test(test: Test, only: Collection[str] | None) -> Candidates:
    if isinstance(test, PValueTest):
        yield from _of_pvalue(test)
    if isinstance(test, BayesFactorTest):
        yield from _of_bayes_factor(test)
    if isinstance(test, RopeTest):
        yield from _of_rope(test)
    if isinstance(test, PosteriorTest):
        yield from _of_sides(test)
    if isinstance(test, ByLook):
        for name, procedures in mistakes_across(test.tests, only, sequential=False).items():
            yield name, partial(_at_each_look, test, name, procedures)
    if hasattr(test, "prior"):
        yield from _of_prior(test)
    if isinstance(test, PValue | BayesFactor):
        yield "the null is left at 0.5", _changed(test, null=0.5)


def mistakes_in(test: Test, only: Collection[str] | None, sequential: bool) -> dict[str, Procedure]:
    """Every mistake that this test allows, the commonest first; or `only` those named."""
    found = {}
    for name, build in chain(
        _of_test(test, only), _of_data(test), _of_schedule(test) if sequential else ()
    ):
        if only is None or name in only:
            try:
                mistaken = build()
            except (ValueError, TypeError):  # such as twice an alpha of 0.6
                continue
            if mistaken != Procedure(test):
                found[name] = mistaken
    return found


def mistakes_across(
    tests: Sequence[Test], only: Collection[str] | None, *, sequential: bool
) -> dict[str, list[Procedure]]:
    """Each mistake as made in all of these tests. One that it does not touch stays as it is."""
    each = [mistakes_in(test, only, sequential) for test in tests]
    names = dict.fromkeys(only or (name for found in each for name in found))
    return {
        name: [found.get(name, Procedure(t)) for t, found in zip(tests, each, strict=True)]
        for name in names
    }
