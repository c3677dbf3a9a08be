"""The import and the commands, each in a new process, as a user meets them."""

import atexit
import compileall
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from scipy import special

import exactroc as er
from benchmarks.harness import Job, Python
from exactroc.studies.thesis.design import ROPE, THETAS, THRESHOLDS, tests_of

_FOLDER = tempfile.TemporaryDirectory()
atexit.register(_FOLDER.cleanup)
compileall.compile_dir(er.__path__[0], quiet=1)  # as an installation does


def python(*arguments, status=0):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode != status:
        raise RuntimeError(done.stdout + done.stderr)


@cache
def results_file(rows, faulty):
    """Simulated counts for the thesis's 26 tests at as many n as it takes."""
    listed = [
        (m, *pair) for m in THRESHOLDS for pair in zip(THRESHOLDS[m], tests_of(1, m), strict=True)
    ]
    methods, thresholds, tests = zip(*listed, strict=True)
    if faulty:
        tests = [er.CIRope(ROPE, method="wald") if isinstance(t, er.CIRope) else t for t in tests]
    table = er.sweep(tests, np.arange(-(-rows // len(tests) // len(THETAS))) + 10, THETAS)
    each, size = table.n_rows // len(tests), table.n_rows
    columns = {"method": np.repeat(methods, each), "threshold": np.repeat(thresholds, each)}
    columns |= {"n": table["n"], "theta": table["theta"], "reps": np.full(size, 1000)}
    columns |= {"rope_low": np.full(size, ROPE[0]), "rope_high": np.full(size, ROPE[1])}
    columns["rejections"] = np.random.default_rng(1).binomial(1000, table["reject"])
    path = Path(_FOLDER.name, f"{rows}-{faulty}.csv")
    er.Table(columns).to_csv(path)
    return path


@cache
def studies_file(rows):
    """One-sample t-tests, each with a t and a p-value of its own, to every digit."""
    rng = np.random.default_rng(1)
    n, d = rng.choice([20, 50, 100, 200], rows), rng.choice([0, 0.3], rows)
    t = rng.normal(d * np.sqrt(n)) / np.sqrt(rng.chisquare(n - 1) / (n - 1))
    path = Path(_FOLDER.name, f"{rows}-studies.csv")
    er.Table({"n": n, "d": d, "t": t, "pvalue": 2 * special.stdtr(n - 1, -abs(t))}).to_csv(path)
    return path


def check(rows, faulty=False):
    path = results_file(rows, faulty)
    return lambda: python("-m", "exactroc", "check", path, status=int(faulty))


def check_studies(rows):
    path = studies_file(rows)
    return lambda: python("-m", "exactroc", "check", path)


JOBS = [
    Job(
        "`import exactroc`",
        lambda: python("-c", "import exactroc"),
        Python("`import scipy.special`", lambda: python("-c", "import scipy.special")),
        0.75,
    ),
    Job(
        "`exactroc thesis`",
        lambda: python("-m", "exactroc", "thesis", Path(_FOLDER.name, "thesis")),
    ),
    Job("`exactroc guide`", lambda: python("-m", "exactroc", "guide", Path(_FOLDER.name, "guide"))),
    Job("`exactroc check`, 2,000 rows", check(2000)),
    Job("`exactroc check`, 100,000 rows", check(10**5)),
    Job("`exactroc check`, 100,000 rows with a fault", check(10**5, faulty=True)),
    Job("`exactroc check`, 1,000,000 rows", check(10**6)),
    Job("`exactroc check`, 100,000 single studies", check_studies(10**5)),
    Job("`exactroc check`, 1,000,000 single studies", check_studies(10**6)),
]
