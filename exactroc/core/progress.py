"""A progress line for long calls."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")

_QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.2


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Gives a function to call with news. After a second, a terminal shows it on one line."""
    due, line = time.monotonic() + _QUIET_SECONDS, ""

    def show(text: str) -> None:
        nonlocal due, line
        if (now := time.monotonic()) >= due and sys.stderr and sys.stderr.isatty():
            due, line = now + _REFRESH_SECONDS, text.ljust(len(line))
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if line:
            print("\r" + " " * len(line), end="\r", file=sys.stderr, flush=True)


def tracked(items: Sequence[Item], label: str) -> Iterator[Item]:
    """The items. After a second, a terminal shows how far they have got."""
    started = time.monotonic()
    due = started + _QUIET_SECONDS
    with status_line() as show:
        for done, item in enumerate(items):
            if done and (now := time.monotonic()) >= due:
                left = (now - started) / done * (len(items) - done)
                show(f"{label}: {done / len(items):.0%}, about {left:.0f} s left")
            yield item
