"""Print exactroc's timings beside its peers': `python -m benchmarks [suite ...]`."""

import importlib
import os
import sys

# CPU time counts every thread, and idle BLAS threads spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from benchmarks.harness import report

SUITES = ("binomial", "ttest", "twoarm", "commands")


def main(suites: list[str]) -> None:
    if unknown := set(suites) - set(SUITES):
        sys.exit(f"unknown suite {unknown.pop()!r}: choose from {', '.join(SUITES)}")
    print("| Job | exactroc (ms) | Peer | Peer (ms) | Ratio | Target |")
    print("|---|--:|---|--:|--:|--:|")
    for suite in suites or SUITES:
        for job in importlib.import_module(f"benchmarks.{suite}").JOBS:
            print(report(job), flush=True)


main(sys.argv[1:])
