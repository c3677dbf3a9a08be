"""Timing of a job beside its peer: CPU seconds, cold caches, the best of a few runs."""

import gc
import importlib.util
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np


class MissingPeerError(Exception):
    """The peer is not installed."""


def clear_caches() -> None:
    """Those of exactroc's functions, and of its classes' methods and properties."""
    modules = [m for name, m in sys.modules.copy().items() if name.split(".")[0] == "exactroc"]
    values = [value for module in modules for value in vars(module).values()]
    for owner in {value for value in values if isinstance(value, type)}:
        for member in vars(owner).values():
            values.append(getattr(member, "__func__", getattr(member, "fget", member)))
    for value in values:
        if not isinstance(value, type) and callable(getattr(value, "cache_clear", None)):
            value.cache_clear()


def _cpu_time() -> float:
    spent = os.times()
    return time.process_time() + spent.children_user + spent.children_system


def cpu_seconds(work: Callable[[], object], budget: float = 1.5) -> float:
    """The least CPU time of repeated runs. `work` must build its own tests, so all are cold."""
    times: list[float] = []
    while len(times) < 2 or (sum(times) < budget and len(times) < 200):
        clear_caches()
        gc.disable()
        start = _cpu_time()
        try:
            work()
            times.append(_cpu_time() - start)
        finally:
            gc.enable()
        if times[-1] > 4 * budget:
            break
    return min(times)


@dataclass(frozen=True)
class Python:
    """A peer in Python. `needs` names a package that may be absent.

    With `same`, it must give the job's own numbers, which shows that both do the same work.
    """

    name: str
    work: Callable[[], object]
    needs: str = "scipy"
    same: bool = False

    def seconds(self) -> float:
        if importlib.util.find_spec(self.needs) is None:
            raise MissingPeerError(f"{self.needs} is not installed")
        return cpu_seconds(self.work)


@dataclass(frozen=True)
class Floor(Python):
    """Code written here for one job alone, as an expert would. Nobody can install it, so it is
    shown apart from the tools that people use.
    """

    same: bool = True


@dataclass(frozen=True)
class R:
    """A peer in R: `call` is timed inside R, after `package` has been loaded.

    A package that is not installed is sourced from the folder of R files that the environment
    variable PACKAGE_SOURCE names, such as BFPWR_SOURCE. `same` is as for `Python`.
    """

    package: str
    call: str
    same: bool = False

    @property
    def name(self) -> str:
        return f"R {self.package}"

    def _run(self, code: str) -> list[float]:
        """The numbers that the code gives. In it, `work()` makes the call."""
        if shutil.which("Rscript") is None:
            raise MissingPeerError("Rscript is not on the PATH")
        variable = f"{self.package.upper()}_SOURCE"
        script = f"""
            files <- list.files(Sys.getenv("{variable}"), "[.]R$", full.names = TRUE)
            found <- suppressMessages(require({self.package}, quietly = TRUE))
            if (!found && !length(files)) quit(status = 3)
            if (!found) for (file in files) source(file)
            work <- function() {{ {self.call} }}
            numbers <- {{ {code} }}
            cat("\\n", format(numbers, digits = 17))
        """
        done = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True)
        if done.returncode == 3:
            raise MissingPeerError(f"install the R package {self.package}, or set {variable}")
        if done.returncode:
            raise RuntimeError(done.stderr)
        return list(map(float, done.stdout.splitlines()[-1].split()))

    def work(self) -> list[float]:
        return self._run("as.numeric(work())")

    def seconds(self) -> float:
        """R's clock counts milliseconds, so a quick call is timed in batches."""
        (best,) = self._run("""
            each <- function(times) sum(system.time(for (i in 1:times) work())[1:2]) / times
            first <- each(1)
            times <- ceiling(0.2 / max(if (first < 0.2) each(2) else first, 2e-4))
            if (first < 3) min(each(times), each(times), each(times)) else first
        """)
        return best


@dataclass(frozen=True)
class Job:
    """`target` is the least ratio wanted, the peer's time over ours."""

    name: str
    ours: Callable[[], object]
    peer: Python | R | None = None
    target: float | None = 2.0

    def and_floor(self, floor: Floor, target: float | None = None) -> list["Job"]:
        """This job, and the same against a floor."""
        return [self, Job(self.name, self.ours, floor, target)]


def table_row(*cells: str) -> str:
    return "| " + " | ".join(cells) + " |"


def ratio(value: float, target: float | None) -> tuple[str, str]:
    """The cells for a ratio and its target."""
    shown = f"{value:,.0f}×" if value >= 100 else f"{value:.3g}×"
    if target is None:
        return shown, ""
    return shown + " (missed)" * (value < target), f"{target:.3g}×"


def report(job: Job) -> str:
    """One row of a Markdown table."""
    ours = cpu_seconds(job.ours)
    cells = [job.name, f"{ours * 1000:.4g}"]
    if job.peer is None:
        return table_row(*cells)
    try:
        theirs = job.peer.seconds()
    except MissingPeerError as reason:
        return table_row(*cells, job.peer.name, "", f"skipped: {reason}", "")
    if job.peer.same:
        found, expected = np.ravel(job.ours()), np.ravel(job.peer.work())
        np.testing.assert_allclose(found, expected, rtol=1e-7, err_msg=job.name)
    return table_row(
        *cells, job.peer.name, f"{theirs * 1000:.5g}", *ratio(theirs / ours, job.target)
    )


def print_tables(jobs: Sequence[Job]) -> None:
    # Once a large block has been freed, glibc reuses memory for arrays and no longer maps it anew.
    # Without this, a time would depend on which jobs ran before, by up to a factor of three.
    np.empty(30 * 2**20, dtype=np.uint8)
    compared = (
        "| Job | exactroc (ms) | {0} | {0} (ms) | Ratio | Target |\n|---|--:|---|--:|--:|--:|"
    )
    tools = [job for job in jobs if job.peer and not isinstance(job.peer, Floor)]
    floors = [job for job in jobs if isinstance(job.peer, Floor)]
    alone = [job for job in jobs if job.peer is None]
    for title, header, chosen in (
        ("Against tools that people use", compared.format("Tool"), tools),
        ("Against numpy written for the one job: the floor", compared.format("Floor"), floors),
        ("With no peer", "| Job | exactroc (ms) |\n|---|--:|", alone),
    ):
        if chosen:
            print(f"\n## {title}\n\n{header}", flush=True)
        for job in chosen:
            print(report(job), flush=True)
