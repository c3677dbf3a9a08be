"""Error spending against gsDesign and rpact, and on two arms against one `size`."""

from typing import Any

import numpy as np
from scipy import special

import exactroc as er
from benchmarks.harness import Job, Python, R
from exactroc import ttest, twoarm
from exactroc.numerics.arrays import Floats

TO_10_000 = er.Looks(range(2000, 10_001, 2000))
# The effect at which five looks to 100, with binding futility, have 80% power.
PLANNED = 0.305883325963729


def z_bounds(looks: int, **settings: Any) -> Floats:
    test = ttest.PValue(0.025, alternative="greater", known_variance=True)
    design: Any = er.alpha_spending(test, range(20, 20 * looks + 1, 20), **settings)
    return np.asarray(-special.ndtri([each.alpha for each in design.tests]))


def against_size(name: str, **settings: Any) -> Job:
    return Job(
        f"Two-arm spending, 5 looks to 10,000 an arm: {name}",
        lambda: er.alpha_spending(twoarm.PValue(0.05, **settings), TO_10_000),
        Python("one `size`", lambda: er.size(twoarm.PValue(0.01, **settings), TO_10_000)),
        target=1 / 5,
    )


BINDING = """getDesignGroupSequential(kMax = 5, alpha = 0.025, beta = 0.2, typeOfDesign = "asOF",
    typeBetaSpending = "bsP", bindingFutility = TRUE)$criticalValues"""

JOBS = [
    Job(
        "z bounds, 20 looks",
        lambda: z_bounds(20, shape=("power", 2)),
        R("gsDesign", "gsDesign(k = 20, test.type = 1, sfu = sfPower, sfupar = 2)$upper$bound"),
    ),
    Job(
        "z bounds with binding futility, 5 looks",
        lambda: z_bounds(5, futility="pocock", theta=PLANNED, binding=True),
        R("rpact", BINDING),
        target=10,
    ),
    Job(
        "The same, and the n with 80% power",
        lambda: er.sample_size(
            ttest.PValue(0.025, alternative="greater", known_variance=True),
            PLANNED,
            looks=5,
            spending="obrien-fleming",
            futility="pocock",
            binding=True,
        ),
        R("rpact", BINDING),
        target=10,
    ),
    against_size("Fisher's test"),
    against_size("chi-squared, one-sided", method="chi2", alternative="greater"),
    against_size("Boschloo's test", method="boschloo"),
    against_size("a margin of −0.1", method="chi2", alternative="greater", null=-0.1),
    Job(
        "t bounds with futility, 20 looks",
        lambda: er.alpha_spending(
            ttest.PValue(0.025, alternative="greater", groups=2),
            range(10, 201, 10),
            futility="pocock",
            theta=0.3,
        ),
    ),
    Job("Bounds on one count, 1,000 looks", lambda: er.alpha_spending(er.PValue(), range(1, 1001))),
]
