"""Seeded random tests, priors and designs."""

import math
import random

import exactroc as er
from exactroc import ttest

KINDS = ("pvalue", "point null", "interval null", "ci", "hdi")


def cases(count):
    return [(kind, seed) for kind in KINDS for seed in range(count)]


def random_prior(rng):
    loc, scale = round(rng.uniform(-0.5, 0.5), 2), round(rng.uniform(0.15, 1), 2)
    return rng.choice(
        [
            er.Cauchy(scale),
            er.Cauchy(scale, loc=loc),
            er.Normal(loc, scale),
            er.StudentT(3, loc, scale),
            er.NormalMoment(scale),
            er.Cauchy(scale).exclude(-0.05, 0.05),
            er.Mixture([er.Normal(0, 0.1), er.Normal(loc + 1, scale)], [1, 2]),
        ]
    )


def random_case(kind, seed):
    """A test, a sample size and a truth."""
    rng = random.Random(f"{kind} {seed}")
    design = rng.choice([{}, {"groups": 2}, {"groups": 2, "ratio": rng.choice([0.4, 1.5])}])
    design["known_variance"] = rng.random() < 0.2
    alternative = rng.choice(["two-sided", "less", "greater"])
    rope = rng.choice([(-0.3, 0.3), (-0.1, 0.6), (-math.inf, 0.1), (-0.2, math.inf)])
    level, threshold = rng.choice([0.5, 0.8, 0.95]), rng.choice([2, 3, 10, (5, 2)])
    prior = random_prior(rng)
    if kind == "pvalue":
        test = ttest.PValue(1 - level, null=rng.choice([0, 0.2]), alternative=alternative, **design)
    elif kind == "point null":
        test = ttest.BayesFactor(threshold, prior=prior, alternative=alternative, **design)
    elif kind == "interval null":
        test = ttest.BayesFactor(threshold, prior=prior, null=rope, **design)
    elif kind == "ci":
        test = ttest.CIRope(rope, level=level, accept_level=rng.choice([None, 0.6]), **design)
    else:
        test = ttest.HDIRope(rope, level=level, prior=prior, **design)
    theta = rng.choice([round(rng.uniform(-0.6, 0.6), 2), random_prior(rng)])
    return test, rng.choice([3, 8, 20, 45]), theta


def assert_simulation_agrees(exact, run):
    """Within 4.5 standard errors, and a few studies more for a rate near 0 or 1."""
    for name in ("reject", "accept", "undecided"):
        rate = getattr(exact, name)
        allowed = 4.5 * math.sqrt(rate * (1 - rate) / run.reps) + 3 / run.reps
        assert abs(getattr(run, name) - rate) < allowed, name
