"""Tests that between them use every method, side, kind of prior and shape of ROPE."""

from fractions import Fraction

from exactroc import Beta, Mixture
from exactroc.twoarm import BayesFactor, CIRope, HDIRope, PValue

METHODS = ["fisher", "midp", "chi2", "barnard", "boschloo"]
ALTERNATIVES = ["two-sided", "less", "greater"]
ROBUST = Mixture([Beta(2, 9), Beta(1, 1)], [3, 1])

P_VALUES = [
    PValue(alpha, method=method, alternative=alternative, ratio=ratio)
    for method in METHODS
    for alpha, alternative, ratio in [
        (0.05, "two-sided", 1),
        (0.2, "less", 1.5),
        (0.1, "greater", 0.6),
    ]
]
BAYES_FACTORS = [
    BayesFactor(1.5),
    BayesFactor(0.8, prior=Beta(0.5, 0.5), ratio=1.5),
    BayesFactor(2, prior=(Beta(3, 1), Beta(0.5, 2)), accept_below=0.9),
    BayesFactor(3, prior=ROBUST, null_prior=Beta(2, 2), accept_below=0),
    BayesFactor(2, alternative="greater", prior=Beta(2, 5)),
    BayesFactor(3, alternative="less", prior=(Beta(0.3, 1.7), Beta(2, 1)), ratio=Fraction(4, 3)),
    BayesFactor(19, null=(-1, 0)),
    BayesFactor(1, null=(-1, 0), prior=Beta(2, 5)),
    BayesFactor(1, null=(0, 1), prior=ROBUST),
    BayesFactor(4, null=(0, 1), prior=(Beta(1, 3), Beta(2.5, 0.5)), ratio=0.6),
]
ROPES = [
    CIRope((-0.3, 0.3), level=0.7),
    CIRope((-0.2, 0.5), level=0.8, accept_level=0.5, ratio=1.5),
    CIRope((-1, -0.1), level=0.9),
    HDIRope((-0.3, 0.3), level=0.7, prior=Beta(2, 4)),
    HDIRope((0, 1), level=0.8, accept_level=0.6, prior=(Beta(0.5, 0.5), Beta(1, 2)), ratio=0.6),
]
TESTS = P_VALUES + BAYES_FACTORS + ROPES
POINT_NULLS = [test for test in TESTS if test.null_range == (0, 0)]
