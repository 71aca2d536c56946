"""A counter on the terminal for a run that takes a while. Pipes and short runs see nothing."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_UPDATES = 0.2


# True counts on a terminal, False is silent, and a function gets each line of the count.
Progress = bool | Callable[[str], object]


@contextmanager
def reporting(progress: Progress, what: str) -> Iterator[Callable[[int], None]]:
    next_update = time.monotonic() + _QUIET_SECONDS
    line = ""

    def report(count: int) -> None:
        nonlocal next_update, line
        if not progress or time.monotonic() < next_update:
            return
        next_update = time.monotonic() + _SECONDS_BETWEEN_UPDATES
        if callable(progress):
            progress(f"{count:,} {what}")
        elif sys.stderr is not None and sys.stderr.isatty():
            line = f"{count:,} {what}"
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield report
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
