"""Seeded random tests and priors."""

import os
import random

import exactroc as er

P_METHODS = ["central", "minlike", "blaker", "midp", "score", "wald"]
CI_METHODS = ["wilson", "wald", "clopper-pearson", "agresti-coull", "jeffreys"]
ALTERNATIVES = ["two-sided", "two-sided", "less", "greater"]
KINDS = ["pvalue", "bf", "ci", "hdi"]


def proportion(rng):
    return rng.choice([0.5, 0.5, 0.25, 0.1, 0.98, round(rng.uniform(0.02, 0.98), 2)])


def beta(rng):
    shapes = [0.2, 0.5, 1, 1, 1.5, 2, 5, 17.3]
    return er.Beta(rng.choice(shapes), rng.choice(shapes))


def stretch(rng):
    low, high = sorted(rng.sample(range(21), 2))
    return (low / 20, high / 20) if high - low < 20 else (0.45, 0.55)


def prior(rng):
    return rng.choice(
        [
            beta(rng),
            beta(rng),
            beta(rng).truncate(*stretch(rng)),
            beta(rng).exclude(*stretch(rng)),
            er.Point(rng.choice([0, 1, 0.3, 0.5, 0.8])),
            er.Mixture([beta(rng), er.Point(0.7), beta(rng).truncate(0.1, 0.4)], [3, 1, 0.5]),
            er.Mixture([beta(rng), beta(rng), er.Point(0.95)]).exclude(0.4, 0.6),
        ]
    )


def random_test(kind, seed):
    rng = random.Random(f"{kind}{seed}")
    alternative = rng.choice(ALTERNATIVES)
    if kind == "pvalue":
        method = rng.choice(P_METHODS)
        directed = alternative == "two-sided" and method not in ("minlike", "blaker")
        return er.PValue(
            rng.choice([0.05, 0.001, 0.125, 0.25, 0.5, 0.9]),
            null=proportion(rng),
            alternative=alternative,
            method=method,
            upper_share=rng.choice([0.5, 0.5, 0.8]) if directed else 0.5,
        )
    while kind == "bf":
        try:
            return er.BayesFactor(
                rng.choice([0.2, 1, 1.5, 2, 3, 10, 100]),
                prior=prior(rng),
                null=rng.choice([proportion(rng), proportion(rng), stretch(rng)]),
                alternative=alternative,
                accept_below=rng.choice([None, None, 0, 0.5, 4]),
            )
        except ValueError:  # the prior has no mass under one hypothesis
            continue
    levels = {
        "level": rng.choice([0.95, 0.9, 0.5, 0.2, 0.999]),
        "accept_level": rng.choice([None, None, 0.8]),
    }
    if kind == "ci":
        return er.CIRope(stretch(rng), method=rng.choice(CI_METHODS), **levels)
    return er.HDIRope(stretch(rng), prior=beta(rng), **levels)


def cases(count, kinds=KINDS):
    """(kind, seed) pairs. EXACTROC_CASES multiplies their number, for a longer run."""
    count *= int(os.environ.get("EXACTROC_CASES", "1"))
    return [(kind, seed) for kind in kinds for seed in range(count)]
