"""Detectable effects, and the sample sizes of error-spending designs."""

import exactroc as er
from benchmarks.harness import Job, Python, R
from exactroc import ttest, twoarm

SHAPE = "obrien-fleming"


def statsmodels_effect():
    from statsmodels.stats.power import TTestIndPower

    return TTestIndPower().solve_power(nobs1=50, alpha=0.05, power=0.8)


def group_sequential_size():
    test = ttest.PValue(0.025, alternative="greater", known_variance=True)
    return er.sample_size(test, 0.3, looks=5, spending=SHAPE, futility="pocock", binding=True).n


JOBS = [
    Job(
        "Detectable d, 50 in each group",
        lambda: er.detectable_effect(ttest.PValue(groups=2), 50),
        Python("statsmodels", statsmodels_effect, "statsmodels"),
    ),
    Job(
        "Detectable lift, Fisher's test at 100,000 an arm",
        lambda: er.detectable_effect(twoarm.PValue(), 100_000, baseline=0.02),
    ),
    Job(
        "Sample size of a z design, 5 looks with binding futility",
        group_sequential_size,
        R(
            "rpact",
            "getSampleSizeMeans(getDesignGroupSequential(kMax = 5, alpha = 0.025, beta = 0.2,"
            ' typeOfDesign = "asOF", typeBetaSpending = "bsP", bindingFutility = TRUE),'
            " alternative = 0.3, groups = 1, normalApproximation = TRUE)",
        ),
    ),
    Job(
        "Sample size of a z design, 5 looks with binding futility",
        group_sequential_size,
        R(
            "gsDesign",
            "gsDesign(k = 5, test.type = 3, alpha = 0.025, beta = 0.2, delta = 0.3,"
            " sfu = sfLDOF, sfl = sfLDPocock)",
        ),
    ),
]
