"""Two arms, beside R's Exact, scipy and scikit-learn, and beside the floor."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import stats

import exactroc as er
from benchmarks.floors import twoarm as floor
from benchmarks.harness import Floor, Job, Python, R
from exactroc.twoarm import BayesFactor, CIRope, HDIRope, PValue

AB_N, AB_THETA = 100_000, (0.022, 0.02)
ROPE = (-0.001, 0.001)
PEEKS = range(500, 10_001, 500)
POWER_CURVE = [(theta, 0.3) for theta in np.linspace(0.3, 0.33, 30)]


def against_exact(name, method, peer_method, target):
    return Job(
        f"{name} power, 400 an arm",
        lambda: er.rates(PValue(method=method), 400, (0.3, 0.5)).reject,
        R("Exact", f"power.exact.test(0.3, 0.5, 400, 400, method = '{peer_method}')"),
        target,
    )


def ab_job(name, make, edges, **sides):
    return Job(
        f"{name}, 100,000 an arm at 2%",
        lambda: er.rates(make(), AB_N, AB_THETA).reject,
        Floor("the edge for each y1", lambda: floor.power(edges, AB_N, AB_THETA, **sides)),
        None,
    )


def pooled_z(y1, y2, n):
    total = y1 + y2
    return np.abs(y1 - y2) / np.sqrt(np.maximum(total * (1 - total / (2 * n)), 1e-9))


def sklearn_roc(n, theta):
    from sklearn.metrics import roc_curve

    y = np.arange(n + 1)
    weights = [
        np.outer(*stats.binom.pmf(y, n, np.c_[[*pair]])) for pair in ([np.mean(theta)] * 2, theta)
    ]
    score = np.tile(pooled_z(y[:, None], y, n).round(10).ravel(), 2)
    fpr, tpr, _ = roc_curve(np.repeat([0, 1], (n + 1) ** 2), score, sample_weight=np.ravel(weights))
    return np.trapezoid(tpr, fpr)


JOBS = [
    against_exact("Boschloo", "boschloo", "boschloo", 20),
    against_exact("Barnard", "barnard", "z-pooled", 10),
    against_exact("Fisher", "fisher", "fisher", 3),
    against_exact("Chi-squared", "chi2", "pearson chisq", 2),
    Job(
        "One Boschloo p-value, 400 an arm",
        lambda: PValue(method="boschloo", alternative="greater").pvalue((150, 120), 400),
        Python(
            "scipy",
            lambda: stats.boschloo_exact([[150, 120], [250, 280]], "greater").pvalue,
            same=True,
        ),
    ),
    Job(
        "One Barnard p-value, 400 an arm",
        lambda: PValue(method="barnard", alternative="greater").pvalue((150, 120), 400),
        Python(
            "scipy",
            lambda: stats.barnard_exact([[150, 120], [250, 280]], "greater").pvalue,
            same=True,
        ),
    ),
    ab_job("Fisher", PValue, floor.fisher_edges),
    ab_job("Chi-squared", lambda: PValue(method="chi2"), floor.chi2_edges),
    ab_job("Bayes factor", BayesFactor, floor.bayes_factor_edges),
    ab_job(
        "Chance to beat control",
        lambda: BayesFactor(19, null=(-1, 0)),
        floor.beats_control_edges,
        two_sided=False,
    ),
    ab_job("CI+ROPE", lambda: CIRope(ROPE), partial(floor.newcombe_edges, margin=ROPE[1])),
    Job(
        "One-sided Bayes factor, 100,000 an arm at 2%",
        lambda: er.rates(BayesFactor(alternative="greater"), AB_N, AB_THETA).reject,
    ),
    Job("HDI+ROPE, 100,000 an arm at 2%", lambda: er.rates(HDIRope(ROPE), AB_N, AB_THETA).reject),
    Job("Fisher, 10,000,000 an arm", lambda: er.rates(PValue(), 10**7, (0.3003, 0.3)).reject),
    Job("Fisher's size, 100,000 an arm", lambda: er.size(PValue(), AB_N)),
    Job("Fisher's sample size, 2.2% against 2%", lambda: er.sample_size(PValue(), AB_THETA)),
    Job(
        "Boschloo's sample size, 50% against 30%",
        lambda: er.sample_size(PValue(method="boschloo"), (0.5, 0.3)),
    ),
    *Job(
        "Chi-squared ROC curve, 400 an arm",
        lambda: er.roc(PValue(method="chi2"), 400, (0.36, 0.3)).auc,
        Python("scipy + scikit-learn", lambda: sklearn_roc(400, (0.36, 0.3)), "sklearn", True),
    ).and_floor(Floor("sorting a quarter", lambda: floor.chi2_roc_area(400, (0.36, 0.3)))),
    Job(
        "Chi-squared, 20 looks to 10,000 an arm",
        lambda: er.rates(PValue(method="chi2"), er.Looks(PEEKS), (0.31, 0.3)).reject,
        Floor("FFT convolution", lambda: floor.chi2_peeking(PEEKS, (0.31, 0.3))),
        1,
    ),
    Job(
        "Chi-squared, 20 looks to 10,000 an arm, a power curve of 30 thetas",
        lambda: er.rates(PValue(method="chi2"), er.Looks(PEEKS), POWER_CURVE).reject,
        Floor("FFT convolution", lambda: [floor.chi2_peeking(PEEKS, t) for t in POWER_CURVE]),
    ),
    *(
        Job(
            f"{name}, 20 looks to 10,000 an arm",
            lambda test=test: er.rates(replace(test), er.Looks(PEEKS), (0.31, 0.3)).reject,
        )
        for name, test in [
            ("Fisher", PValue()),
            ("Boschloo", PValue(method="boschloo")),
            ("Bayes factor", BayesFactor(10)),
            ("HDI+ROPE", HDIRope((-0.01, 0.01))),
        ]
    ),
    Job("Fisher's size, 20 looks to 10,000 an arm", lambda: er.size(PValue(), er.Looks(PEEKS))),
]
