"""The special triggers, guards and destinations. Each one is nothing but its spelling as text."""

import math
from datetime import timedelta
from typing import NamedTuple, SupportsFloat

from .names import FileText, Name, key_of

ALWAYS = "always()"
FINISHED = "finished()"
TICK = "tick()"
POP = "pop()"
# To a table these two are plain triggers. Only `fsm_games.aio` sends them by itself.
SUCCEEDED = "succeeded()"
FAILED = "failed()"

TRIGGER_FORMS = ("always", "finished", "tick", "timeout")
DEST_FORMS = ("history", "deep_history", "push", "pop")
_BARE = (ALWAYS, FINISHED, TICK, POP)
_WITH_ARGUMENT = ("timeout", "in_state", "history", "deep_history", "push")


def always() -> str:
    """Trigger: tried at the start, and after each step in which a row fired, until none fires."""
    return ALWAYS


def finished() -> str:
    """Trigger: like `always()`, once the source's active child is final or all its regions are."""
    return FINISHED


def tick() -> str:
    """Trigger: tried once on each `tick(dt)`, with `dt` as the payload."""
    return TICK


def timeout(seconds: SupportsFloat | timedelta | str) -> str:
    """Trigger: tried once, when the source has been active for this much game time.

    Text is a name or an expression, which is read from the data when the source is entered.
    """
    if isinstance(seconds, str) and _number(seconds) is None:
        return f"timeout({seconds})"
    if isinstance(seconds, timedelta):
        seconds = seconds.total_seconds()
    return f"timeout({repr(float(seconds) + 0.0).removesuffix('.0')})"


def succeeded() -> str:
    """Trigger: the source's `task` has returned, and the payload is its result."""
    return SUCCEEDED


def failed() -> str:
    """Trigger: the source's `task` has raised, and the payload is the exception."""
    return FAILED


def in_state(state: Name) -> str:
    """Guard: true while `state` is active, so that one region can look at another."""
    return f"in_state({key_of(state)})"


def history(state: Name) -> str:
    """Destination: `state`, and the child that was active when it was last left."""
    return f"history({key_of(state)})"


def deep_history(state: Name) -> str:
    """Destination: `state`, and the leaves that were active when it was last left."""
    return f"deep_history({key_of(state)})"


def push(state: Name) -> str:
    """Destination: suspend the active sibling of `state`, with no exit, and enter `state`."""
    return f"push({key_of(state)})"


def pop() -> str:
    """Destination: exit the pushed state and resume what it suspended, with no entry."""
    return POP


class Form(NamedTuple):
    word: str
    argument: str


def parse(text: object) -> Form | None:
    """Return the form that `text` spells, or None for anything else."""
    if not isinstance(text, str) or not text.endswith(")"):
        return None
    word, bracket, argument = text[:-1].partition("(")
    if text in _BARE or (bracket and word in _WITH_ARGUMENT):
        return Form(word, argument)
    return None


def seconds_of(trigger: object) -> float | None:
    """Return the length of a well-formed `timeout(...)`, or None for anything else."""
    form = parse(trigger)
    if form is None or form.word != "timeout":
        return None
    seconds = _number(form.argument)
    return seconds if seconds is not None and 0 <= seconds < math.inf else None


def is_timeout(trigger: object) -> bool:
    form = parse(trigger)
    return form is not None and form.word == "timeout"


def length_from_data(trigger: object) -> str | None:
    """Return the name or the expression in a `timeout(...)` that holds no number, or else None."""
    form = parse(trigger)
    if form is None or form.word != "timeout" or _number(form.argument) is not None:
        return None
    return FileText(form.argument.strip()) if type(trigger) is FileText else form.argument.strip()


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def watched_state(callback: object) -> str | None:
    """Return the state that an `in_state(...)` guard looks at, or None for anything else."""
    form = parse(callback)
    return form.argument if form and form.word == "in_state" else None
