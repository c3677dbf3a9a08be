"""A progress line for long checks."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")

_QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.2


def tracked(items: Sequence[Item], label: str) -> Iterator[Item]:
    """The items. After a second, a terminal shows how far they have got."""
    started = time.monotonic()
    due, line = started + _QUIET_SECONDS, ""
    try:
        for done, item in enumerate(items):
            if done and (now := time.monotonic()) >= due and sys.stderr and sys.stderr.isatty():
                left = (now - started) / done * (len(items) - done)
                line = f"{label}: {done / len(items):.0%}, about {left:.0f} s left".ljust(len(line))
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
                due = now + _REFRESH_SECONDS
            yield item
    finally:
        if line:
            print("\r" + " " * len(line), end="\r", file=sys.stderr, flush=True)
