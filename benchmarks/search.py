"""The searches for single-arm designs: Simon's beside clinfun's, and optimal boundaries."""

from functools import partial

import exactroc as er
from benchmarks.harness import Job, R


def simon_table(null, theta, alpha, power, max_n):
    """r1, n1, r, n, the expected n and the chance of stopping early: minimax, then optimal."""
    table = er.simon(null, theta, alpha=alpha, power=power, max_n=max_n).table
    return [table[name][[0, -1]] for name in ("r1", "n1", "r", "n", "expected_n", "early_stop")]


def simon_job(null, theta, alpha, power, max_n, target):
    call = f"""
        out <- ph2simon({null}, {theta}, {alpha}, 1 - {power}, nmax = {max_n})$out
        out[c(1, which.min(out[, 5])), ]
    """
    ours = partial(simon_table, null, theta, alpha, power, max_n)
    name = f"Simon's designs, {null} against {theta}, max_n = {max_n}"
    return Job(name, ours, R("clinfun", call, same=True), target)


def optimal_job(name, looks, null, theta):
    ours = partial(er.optimal_design, looks, null, theta, power=0.9)
    return Job(f"Optimal boundaries, {name}", ours)


JOBS = [
    simon_job(0.1, 0.3, 0.05, 0.8, 100, target=2),
    simon_job(0.2, 0.4, 0.05, 0.9, 100, target=2),
    simon_job(0.3, 0.5, 0.05, 0.9, 100, target=2),
    simon_job(0.5, 0.6, 0.05, 0.9, 300, target=10),
    simon_job(0.4, 0.47, 0.025, 0.9, 750, target=30),
    optimal_job("3 looks to 54", [18, 36, 54], 0.2, 0.4),
    optimal_job("a look after each of 54", range(1, 55), 0.2, 0.4),
    optimal_job("5 looks to 5,000", range(1000, 5001, 1000), 0.3, 0.32),
    optimal_job("a look after each of 1,000", range(1, 1001), 0.5, 0.55),
]
