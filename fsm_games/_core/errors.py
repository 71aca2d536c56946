from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

from transitions import MachineError

from .._table.names import Name, printable

_MOST_NOTES = 100

Raised = TypeVar("Raised", bound=BaseException)


class EngineError(MachineError):
    """A `MachineError` that prints as a sentence; the original prints its message's repr."""

    def __str__(self) -> str:
        return str(self.value)


class InvalidTrigger(EngineError):
    """No active state has a row for `trigger`. `state` is where the actor was."""

    trigger: Name
    state: Name


class UnknownTrigger(InvalidTrigger):
    """The table has no such trigger anywhere."""


class LimitError(EngineError):
    """Something ran away, and was stopped at a documented limit."""


class SaveError(ValueError):
    """A save or a recording cannot be written or read. The message has every reason."""


class ReplayError(ValueError):
    """The machine does not do what the recording says. `step` is the first that differs, from 1."""

    step: int


class Mismatch(Exception):
    """What was saved and what it is loaded into do not go together. `args` are the reasons."""


@contextmanager
def as_save_error(summary: str) -> Iterator[None]:
    try:
        yield
    except Mismatch as mismatch:
        raise SaveError("\n  ".join([f"{summary}:", *map(printable, mismatch.args)])) from None


def add_note(error: BaseException, note: str) -> None:
    # One exception object may be raised again and again, and a frozen one takes no notes.
    if note not in getattr(error, "__notes__", ()):
        with suppress(AttributeError):
            error.add_note(note)


def first_of(errors: Sequence[Raised]) -> Raised:
    """The first error, with the others as its notes."""
    first, *others = errors
    notes = [f"{type(other).__name__}: {other}" for other in others[:_MOST_NOTES]]
    notes += [f"{len(others) - _MOST_NOTES:,} more errors"] * (len(others) > _MOST_NOTES)
    with suppress(AttributeError):
        for note in notes:
            first.add_note(f"Also raised: {note}")
    return first


def uninterrupted(work: Callable[[], object]) -> None:
    """Do work that is safe to repeat. If Ctrl-C strikes, finish the work before raising it."""
    try:
        work()
    except KeyboardInterrupt:
        uninterrupted(work)
        raise
