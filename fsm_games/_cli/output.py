import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .._table.names import printable


class UserError(Exception):
    """A mistake of the user's. Its message is all that they need to see."""


def say(text: object) -> None:
    print(printable(str(text)))


def complain(text: object) -> None:
    for line in str(text).split("\n"):
        print(printable(line), file=sys.stderr)


@contextmanager
def counting() -> Iterator[Callable[[str], object] | bool]:
    """What shows the progress of an analysis, on a terminal."""
    if not sys.stderr.isatty():
        yield False
        return
    from rich.console import Console

    with Console(stderr=True, markup=False).status("working") as status:
        yield status.update


def ask(prompt: str) -> str:
    """Prompt on standard error, so that standard output holds only results."""
    sys.stdout.flush()
    print(printable(prompt), end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    if not line or not sys.stdin.isatty():
        complain(line.strip())
    if not line:
        raise EOFError
    return line.strip()
