"""Bad input is refused by name, oversized input at once, and extreme input works."""

import random
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import exactroc as er
from exactroc import Beta, Looks, Mixture, Point
from exactroc.twoarm import BayesFactor, CIRope, HDIRope, PValue
from tests.twoarm import reference
from tests.twoarm.cases import ALTERNATIVES, METHODS

ROPE, THETA = (-0.1, 0.1), (0.3, 0.31)
BARNARD = PValue(method="barnard")

REFUSED = [
    ("alpha", lambda: PValue(1)),
    ("method", lambda: PValue(method="central")),
    ("method", lambda: CIRope(ROPE, method="wilson")),
    ("method", lambda: CIRope((0.8, 1.25), scale="ratio", method="newcombe")),
    ("scale", lambda: PValue(scale="odds")),
    ("scale", lambda: CIRope(ROPE, scale="log")),
    ("of", lambda: er.distribution(CIRope((0.5, 2), scale="ratio"), 10, THETA, "estimate")),
    ("observed", lambda: er.rates(PValue(), 200, THETA, observed=(38, 30))),
    ("method", lambda: PValue(null=-0.1)),
    ("method", lambda: PValue(null=0.8, scale="ratio", method="boschloo")),
    ("null", lambda: PValue(null=1, method="chi2")),
    ("null", lambda: PValue(null=0, scale="ratio", method="chi2")),
    ("null", lambda: PValue(null=ROPE, method="chi2")),
    ("rope", lambda: CIRope(ROPE, scale="ratio")),
    ("rope", lambda: CIRope((0.8, 1.25))),
    ("alternative", lambda: PValue(alternative="larger")),
    ("alternative", lambda: BayesFactor(null=(-1, 0), alternative="less")),
    ("ratio", lambda: PValue(ratio=0)),
    ("ratio", lambda: CIRope(ROPE, ratio="2")),
    ("ratio", lambda: PValue(method="barnard", ratio=20_000)),
    ("null", lambda: BayesFactor(null=0.5)),
    ("null", lambda: BayesFactor(null=ROPE)),
    ("prior", lambda: BayesFactor(prior=er.Cauchy(1))),
    ("prior", lambda: BayesFactor(prior=Point(0.3))),
    ("prior", lambda: BayesFactor(prior=Beta(1, 1).truncate(0, 0.5))),
    ("prior", lambda: BayesFactor(prior=[Beta(1, 1)] * 3)),
    ("prior", lambda: BayesFactor(prior=(1, 1))),
    ("prior", lambda: HDIRope(ROPE, prior=Mixture([Beta(1, 1), Beta(2, 2)]))),
    ("prior", lambda: HDIRope(ROPE, prior=Beta(0.01, 1))),
    ("null_prior", lambda: BayesFactor(null=(-1, 0), null_prior=Beta(1, 1))),
    ("null_prior", lambda: BayesFactor(null_prior=Point(0))),
    ("rope", lambda: CIRope((0.1, -0.1))),
    ("rope", lambda: HDIRope((-2, 2))),
    ("y", lambda: PValue().pvalue(3, 10)),
    ("y", lambda: PValue().pvalue((3, 11), 10)),
    ("y", lambda: PValue().decide((3, -1), 10)),
    ("y", lambda: CIRope(ROPE).interval((0.3, 0.4), 10)),
    ("theta", lambda: er.rates(PValue(), 10, 0.3)),
    ("theta", lambda: er.rates(PValue(), 10, (0.3, 0.4, 0.5))),
    ("theta", lambda: er.rates(PValue(), 10, (0.3, 1.2))),
    ("theta", lambda: er.rates(PValue(), 10, (0.3, float("nan")))),
    ("theta", lambda: er.rates(PValue(), 10, Beta(1, 1))),
    ("theta", lambda: er.rates(PValue(), 10, (er.Normal(0, 1), 0.3))),
    ("null", lambda: er.roc(PValue(), 10, THETA, null=2)),
    ("target", lambda: er.match(PValue(), PValue(ratio=2), 10)),
    ("exact", lambda: er.rates(PValue(), 10, (Beta(0.5, 0.5).truncate(0, 0.3), 0.3), exact=True)),
]
OVERSIZED = [
    lambda: er.rates(PValue(), 10**7 + 1, THETA),
    lambda: er.rates(PValue(ratio=2), 10**7, THETA),
    lambda: er.rates(BARNARD, 10_001, THETA),
    lambda: er.rates(HDIRope(ROPE), 10**6 + 1, (0, 0)),
    lambda: er.rates(HDIRope(ROPE), 10**6, THETA),
    lambda: er.rates(PValue(), 10**6, (Beta(1, 1), Beta(1, 1))),
    lambda: er.rates(PValue(), 301, THETA, exact=True),
    lambda: er.rates(PValue(), range(1, 10**5), THETA),
    lambda: er.rates(BARNARD, range(6000, 10_000), THETA),
    lambda: er.rates(PValue(), Looks(range(1, 3000)), THETA),
    lambda: er.rates(PValue(), Looks(range(10**6, 10**7, 10**6)), THETA),
    lambda: er.rates(PValue(), Looks([10**4, 10**5]), (Beta(1, 1), Beta(1, 1))),
    lambda: er.size(PValue(), 10**6),
    lambda: er.size(PValue(null=0.1, method="chi2"), 10**6),
    lambda: er.size(CIRope(ROPE), 200_000),
    lambda: er.size(CIRope(ROPE), Looks([10**4, 10**5]), decision="accept"),
    lambda: er.rates(BARNARD.replace(null=-0.1), 5001, THETA),
    lambda: er.size(PValue(), Looks(range(5000, 100_001, 5000))),
    lambda: er.calibrate(PValue(), Looks(range(5000, 200_001, 5000)), fpr=0.05),
    lambda: er.roc(PValue(), 10**6, THETA),
    lambda: er.roc(PValue(), Looks(range(10**4, 200_001, 10**4)), (1e-5, 0)),
    lambda: er.roc(BARNARD, 5000, THETA),
    lambda: er.roc(BARNARD, 10_000, (0.03, 0.02)),
    lambda: er.rates(BARNARD, Looks(range(9000, 10_000)), THETA),
    lambda: er.rates(PValue(), Looks([10, 30_000]), (Beta(1, 1), Beta(1, 1))),
    lambda: er.rates(PValue(), Looks(range(50_000, 10**6, 50_000)), THETA),
    lambda: er.partition(PValue(), 5000).decisions,
    lambda: er.partition(BARNARD, 600).table,
    lambda: er.simulate(BARNARD, 10**5, THETA, reps=10),
    lambda: BARNARD.pvalue((1, 1), 10**5),
]


@pytest.mark.parametrize(("name", "call"), REFUSED)
def test_bad_input_is_named(name, call):
    with pytest.raises((ValueError, TypeError), match=rf"^(each of )?{name} must be .*, got "):
        call()


@pytest.mark.parametrize("call", OVERSIZED)
def test_oversized_input_is_refused_with_its_limit(call):
    with pytest.raises(ValueError, match=r"^n must be .*at most \d"):
        call()


def test_a_tie_that_is_too_large_to_settle_is_refused():
    tied = BARNARD.retuned(BARNARD.pvalue((650, 600), 2000))
    with pytest.raises(ValueError, match=r"^alpha must be .*10 digits"):
        tied.decide((650, 600), 2000)


def extreme_test(rng):
    def prior(shapes):
        return tuple(Beta(rng.choice(shapes), rng.choice(shapes)) for _ in range(2))

    ratio = rng.choice([1, 1, 1.5, 0.01, Fraction(7, 3)])
    alternative, level = rng.choice(ALTERNATIVES), rng.choice([0.01, 0.5, 0.95, 1 - 1e-12])
    rope = rng.choice([ROPE, (-1, 0), (-1, 1), (0.3, 0.9), (-0.999999, 0.999999)])
    threshold, shapes = rng.choice([1e-300, 0.2, 1, 3, 1e300]), [1e-9, 0.5, 1, 40, 1e7]
    alpha = rng.choice([1e-300, 0.05, 0.5, 0.999999])
    return rng.choice(
        [
            PValue(alpha, method=rng.choice(METHODS), alternative=alternative, ratio=ratio),
            BayesFactor(threshold, prior=prior(shapes), alternative=alternative, ratio=ratio),
            BayesFactor(threshold, prior=prior(shapes), null=(-1, 0), ratio=ratio),
            CIRope(rope, level=level, ratio=ratio),
            HDIRope(rope, level=level, prior=prior([0.1, 0.5, 1, 40]), ratio=ratio),
        ]
    )


@pytest.mark.parametrize("seed", range(60))
def test_extreme_tests_have_the_edges_that_their_decisions_have(seed):
    rng = random.Random(seed)
    test, n = extreme_test(rng), rng.choice([1, 2, 5, 13])
    result = er.partition(test, n)
    every = reference.every_table(*reference.arms_of(test, n))
    assert_array_equal(result.decisions, test.decide(every, n))
    assert not np.isnan(result.table["evidence"]).any()
    rates = er.rates(test, n, (rng.choice([0, 1e-300, 0.3]), rng.choice([0.5, 1 - 1e-16, 1])))
    assert rates.reject + rates.undecided + rates.accept == pytest.approx(1, abs=1e-13)


def test_a_rope_that_leaves_out_zero_needs_a_null_for_its_curve():
    with pytest.raises(ValueError, match="null must be given"):
        er.roc(CIRope((0.1, 0.2)), 10, THETA)
