"""Two arms, beside R's Exact and the best plain numpy and scipy code for each job."""

from dataclasses import replace

import numpy as np
from scipy import signal, special, stats

import exactroc as er
from benchmarks.harness import Job, Python, R
from exactroc.twoarm import BayesFactor, CIRope, HDIRope, PValue

AB_N, AB_THETA = 100_000, (0.022, 0.02)
ROPE = (-0.001, 0.001)
PEEKS = range(500, 10_001, 500)
POWER_CURVE = [(theta, 0.3) for theta in np.linspace(0.3, 0.33, 30)]
Z = special.ndtri(0.975)


def against_exact(name, method, peer_method, target):
    return Job(
        f"{name} power, 400 an arm",
        lambda: er.rates(PValue(method=method), 400, (0.3, 0.5)).reject,
        R("Exact", f"power.exact.test(0.3, 0.5, 400, 400, method = '{peer_method}')"),
        target,
    )


def window(n, theta):
    return np.arange(stats.binom.ppf(1e-12, n, theta), stats.binom.isf(1e-12, n, theta) + 1)


def plain_power(rejects, n=AB_N, theta=AB_THETA):
    """Decide every probable table."""
    y1, y2 = (window(n, p) for p in theta)
    region = rejects(y1[:, None], y2, n)
    return stats.binom.pmf(y1, n, theta[0]) @ region @ stats.binom.pmf(y2, n, theta[1])


def pooled_z(y1, y2, n):
    total = y1 + y2
    return np.abs(y1 - y2) / np.sqrt(np.maximum(total * (1 - total / (2 * n)), 1e-9))


def chi2_rejects(y1, y2, n):
    return pooled_z(y1, y2, n) >= Z


def tail_rejects(y1, y2, n, alpha):
    """Where P(Y2 ≤ y2 | total) ≤ alpha, from one table of hypergeometric probabilities."""
    totals = (y1 + y2).astype(int)
    every = np.arange(totals.min(), totals.max() + 1)
    counts = every[:, None] // 2 + np.arange(-int(5 * every[-1] ** 0.5), 1)
    log_ways = -special.gammaln(np.arange(n + 1) + 1) - special.gammaln(np.arange(n, -1, -1) + 1)
    ways = np.exp(
        log_ways[counts] + log_ways[every[:, None] - counts] - 2 * log_ways[every // 2, None]
    )
    whole = 2 * ways.sum(axis=1) - ways[:, -1] * (every % 2 == 0)
    last = counts[:, 0] + (ways.cumsum(axis=1) <= alpha * whole[:, None]).sum(axis=1) - 1
    return y2 <= last[totals - every[0]]


def fisher_rejects(y1, y2, n):
    """With equal arms, the two-sided p is twice a tail."""
    return tail_rejects(y1, y2, n, 0.025) | tail_rejects(y2, y1, n, 0.025)


def log_bf10(y1, y2, n):
    totals = (y1 + y2).astype(int)
    every = np.arange(totals.min(), totals.max() + 1)
    common = special.betaln(every + 1, 2 * n - every + 1)[totals - every[0]]
    return special.betaln(y1 + 1, n - y1 + 1) + special.betaln(y2 + 1, n - y2 + 1) - common


def beats_control(y1, y2, n):
    """Under uniform priors, P(θ1 > θ2) by a Gauss rule that all tables share."""
    nodes, weights = special.roots_legendre(120)
    x = 0.0205 + 0.0075 * nodes
    density = stats.beta.pdf(x[:, None], y2 + 1, n - y2 + 1)
    return special.betainc(n - y1 + 1, y1 + 1, 1 - x) * (0.0075 * weights) @ density > 0.95


def newcombe_rejects(y1, y2, n):
    def wilson(y):
        spread = Z * np.sqrt(y * (n - y) / n + Z * Z / 4)
        return ((y + Z * Z / 2 + side * spread) / (n + Z * Z) - y / n for side in (-1, 1))

    (down1, up1), (down2, up2), gap = wilson(y1), wilson(y2), (y1 - y2) / n
    return (gap - np.hypot(down1, up2) > ROPE[1]) | (gap + np.hypot(up1, down2) < ROPE[0])


def ab_job(name, make, rejects):
    return Job(
        f"{name}, 100,000 an arm at 2%",
        lambda: er.rates(make(), AB_N, AB_THETA).reject,
        Python("every probable table", lambda: plain_power(rejects), same=True),
    )


def plain_peeking(theta):
    """The surviving mass on a window, carried forward by FFT convolutions."""
    mass, starts, before, rejected = np.ones((1, 1)), [0, 0], 0, 0.0
    for n in PEEKS:
        counts = []
        for arm, p in enumerate(theta):
            step, kept = window(n - before, p), window(n, p)
            mass = signal.fftconvolve(mass, stats.binom.pmf(step, n - before, p)[:, None], axes=0)
            first = int(kept[0] - starts[arm] - step[0])
            mass, starts[arm] = mass[first : first + kept.size].T, kept[0]
            counts.append(kept)
        stops = chi2_rejects(counts[0][:, None], counts[1], n)
        rejected, before = rejected + mass[stops].sum(), n
        mass[stops] = 0
    return rejected


def plain_roc(n, theta):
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
    ab_job("Fisher", PValue, fisher_rejects),
    ab_job("Chi-squared", lambda: PValue(method="chi2"), chi2_rejects),
    ab_job("Bayes factor", BayesFactor, lambda *data: log_bf10(*data) > np.log(3)),
    ab_job("Chance to beat control", lambda: BayesFactor(19, null=(-1, 0)), beats_control),
    ab_job("CI+ROPE", lambda: CIRope(ROPE), newcombe_rejects),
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
    Job(
        "Chi-squared ROC curve, 400 an arm",
        lambda: er.roc(PValue(method="chi2"), 400, (0.36, 0.3)).auc,
        Python("scipy + scikit-learn", lambda: plain_roc(400, (0.36, 0.3)), "sklearn", True),
    ),
    Job(
        "Chi-squared, 20 looks to 10,000 an arm",
        lambda: er.rates(PValue(method="chi2"), er.Looks(PEEKS), (0.31, 0.3)).reject,
        Python("scipy FFT convolution", lambda: plain_peeking((0.31, 0.3)), same=True),
    ),
    Job(
        "Chi-squared, 20 looks to 10,000 an arm, a power curve of 30 thetas",
        lambda: er.rates(PValue(method="chi2"), er.Looks(PEEKS), POWER_CURVE).reject,
        Python("scipy FFT convolution", lambda: list(map(plain_peeking, POWER_CURVE)), same=True),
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
