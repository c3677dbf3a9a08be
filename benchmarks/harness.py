"""Timing of a job beside its peer: CPU seconds, cold caches, the best of a few runs."""

import gc
import importlib.util
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


class MissingPeerError(Exception):
    """The peer is not installed."""


def clear_caches() -> None:
    for name, module in list(sys.modules.items()):
        if name.startswith("exactroc"):
            for value in vars(module).values():
                if callable(getattr(value, "cache_clear", None)):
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
class R:
    """A peer in R: `call` is timed inside R, after `package` has been loaded."""

    package: str
    call: str

    @property
    def name(self) -> str:
        return f"R {self.package}"

    def seconds(self) -> float:
        if shutil.which("Rscript") is None:
            raise MissingPeerError("Rscript is not on the PATH")
        script = f"""
            if (!requireNamespace("{self.package}", quietly = TRUE)) quit(status = 3)
            suppressMessages(library({self.package}))
            once <- function() sum(system.time({{ {self.call} }})[1:2])
            best <- once()
            if (best < 3) best <- min(best, once(), once())
            cat("\\n", best)
        """
        done = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True)
        if done.returncode == 3:
            raise MissingPeerError(f"the R package {self.package} is not installed")
        if done.returncode:
            raise RuntimeError(done.stderr)
        return float(done.stdout.split()[-1])


@dataclass(frozen=True)
class Job:
    """`target` is the least ratio wanted, the peer's time over ours."""

    name: str
    ours: Callable[[], object]
    peer: Python | R | None = None
    target: float = 2.0


def report(job: Job) -> str:
    """One row of a Markdown table."""
    ours = cpu_seconds(job.ours)
    cells = [job.name, f"{ours * 1000:.4g}", "", "", "", ""]
    if job.peer:
        cells[2], cells[5] = job.peer.name, f"{job.target:.3g}×"
        try:
            theirs = job.peer.seconds()
            if isinstance(job.peer, Python) and job.peer.same:
                np.testing.assert_allclose(job.ours(), job.peer.work(), rtol=1e-7)
            missed = " (missed)" if theirs / ours < job.target else ""
            cells[3:5] = f"{theirs * 1000:.5g}", f"{theirs / ours:.3g}×{missed}"
        except MissingPeerError as reason:
            cells[4] = f"skipped: {reason}"
    return "| " + " | ".join(cells) + " |"
