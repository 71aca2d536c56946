import sys

from .._table.names import printable


class UserError(Exception):
    """A mistake of the user's. Its message is all that they need to see."""


def say(text: object) -> None:
    print(printable(str(text)))


def complain(text: object) -> None:
    for line in str(text).split("\n"):
        print(printable(line), file=sys.stderr)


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
