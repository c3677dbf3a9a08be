"""Print exactroc's timings beside its peers': `python -m benchmarks [suite ...] [-k WORDS]`.

A suite is any module here with a list of `JOBS`.
"""

import argparse
import importlib
import os
import pkgutil

# CPU time counts every thread, and idle BLAS threads spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import benchmarks
from benchmarks.harness import print_tables


def jobs_of(module: str) -> list:
    return getattr(importlib.import_module(f"benchmarks.{module}"), "JOBS", [])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help="by default, all")
    parser.add_argument("-k", default="", metavar="WORDS", help="only jobs with this in their name")
    options = parser.parse_args()
    modules = [m.name for m in pkgutil.iter_modules(benchmarks.__path__) if m.name != "__main__"]
    for suite in options.suites:
        if suite not in modules or not jobs_of(suite):
            parser.error(
                f"unknown suite {suite!r}: choose from {', '.join(filter(jobs_of, modules))}"
            )
    jobs = [job for suite in options.suites or modules for job in jobs_of(suite)]
    print_tables([job for job in jobs if options.k.lower() in job.name.lower()])


main()
