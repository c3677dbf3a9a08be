"""Time the slowest jobs here and at another commit: `python -m benchmarks.revision [REVISION]`.

Each is run in a new process for each checkout, one after the other. The answers are printed too,
since a faster job must not be a coarser one.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import exactroc as er
from benchmarks.harness import cpu_seconds, ratio, table_row
from exactroc import ttest, twoarm

ROOT = Path(__file__).resolve().parents[1]
FIRST_RELEASE = "70b4c36"


def two_arm_calibration():
    test = er.calibrate(twoarm.PValue(method="chi2"), er.Looks(range(500, 10_001, 500)), fpr=0.05)
    return f"alpha {test.alpha:.6g}"


def two_arm_hdi_sample_size():
    return f"n = {er.sample_size(twoarm.HDIRope((-0.002, 0.002)), (0.026, 0.02)).n}"


def two_arm_sequential_roc():
    curve = er.roc(twoarm.PValue(), er.Looks([200, 400, 600]), (0.36, 0.3))
    return f"area {curve.auc:.5f}, tpr within {curve.resolution:.2g}"


def jzs_calibration():
    test = er.calibrate(ttest.BayesFactor(10, groups=2), er.Looks(range(10, 201)), fpr=0.05)
    return f"threshold {test.threshold:.6g}"


# Each job, and the least speed-up that is wanted over the first release.
SLOWEST = {
    "`calibrate`, two arms, 20 looks to 10,000": (two_arm_calibration, 6),
    "`sample_size`, two-arm HDI+ROPE, 2.6% against 2%": (two_arm_hdi_sample_size, 5),
    "`roc`, two arms, three looks to 600": (two_arm_sequential_roc, 3),
    "`calibrate`, two-group JZS test, 191 looks": (jzs_calibration, 3),
}


def measure(name):
    answers = []
    seconds = cpu_seconds(lambda: answers.append(SLOWEST[name][0]()))
    print(json.dumps([seconds, answers[0], er.__file__]))


def measure_in(checkout, name):
    """Seconds and the answer, from this module's job and that checkout's library."""
    code = "import sys; from benchmarks.revision import measure; measure(sys.argv[1])"
    paths = os.pathsep.join(map(str, (checkout, ROOT)))
    env = {"OPENBLAS_NUM_THREADS": "1"} | dict(os.environ) | {"PYTHONPATH": paths}
    output = subprocess.check_output([sys.executable, "-P", "-c", code, name], env=env)
    seconds, answer, library = json.loads(output)
    if not Path(library).is_relative_to(checkout):
        raise RuntimeError(f"exactroc was imported from {library}, not from {checkout}")
    return seconds, answer


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.revision", description=__doc__)
    parser.add_argument("revision", nargs="?", default=FIRST_RELEASE)
    parser.add_argument("-k", default="", metavar="WORDS", help="only jobs with this in their name")
    options = parser.parse_args()
    command = ["git", "archive", "--format=zip", options.revision, "exactroc"]
    archive = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE)
    if archive.returncode:
        parser.error(f"git could not archive the revision {options.revision!r}")
    other = options.revision
    print(table_row("Job", "Now (s)", f"{other} (s)", "Ratio", "Target", "Now", other))
    print("|---|--:|--:|--:|--:|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)
        for name, (_, wanted) in SLOWEST.items():
            if options.k.lower() in name.lower():
                (now, answer), (then, old) = (measure_in(path, name) for path in (ROOT, folder))
                speed = ratio(then / now, wanted if other == FIRST_RELEASE else None)
                print(table_row(name, f"{now:.3g}", f"{then:.3g}", *speed, answer, old), flush=True)


if __name__ == "__main__":
    main()
