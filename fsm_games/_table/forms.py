"""The special triggers, guards and destinations. Each one is nothing but its spelling as text."""

import math
import re
from datetime import timedelta
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple, SupportsFloat

from .names import FileText, Name, key_of

ANY = "*"
ALWAYS = "always()"
FINISHED = "finished()"
TICK = "tick()"
POP = "pop()"
# To a table these two are plain triggers. Only `fsm_games.aio` sends them by itself.
SUCCEEDED = "succeeded()"
FAILED = "failed()"
AFTER_EXITS = "after exits:"

TRIGGER_FORMS = ("always", "finished", "tick", "timeout")
DEST_FORMS = ("history", "deep_history", "push", "pop")
_BARE = (ALWAYS, FINISHED, TICK, POP)
_GUARD_FORM = re.compile(r"(cooldown|weight)\((.*)\)", re.DOTALL)
_HAS_TAG = re.compile(r"has_tag\((.*)\)", re.DOTALL)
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
    """Trigger: tried once, when the source has been active for so many `seconds` of game time.

    Text is a name or an expression, which is read from the data when the source is entered.
    """
    return f"timeout({_spelt(seconds)})"


def cooldown(seconds: SupportsFloat | timedelta | str, name: str | None = None) -> str:
    """Guard: true unless the row has fired a short while ago, in the actor's time.

    Args:
        seconds: How long. Text is a name or an expression, which is read when the row fires.
        name: Rows that give the same one share the cooldown. `time_left` takes it too.
    """
    return f"cooldown({_spelt(seconds)}{'' if name is None else f', {name}'})"


def weight(n: SupportsFloat | str) -> str:
    """Guard: one of the passing rows with weights is drawn, each as often as its `n` says.

    Text is a name or an expression. A weight of 0 does not pass.
    """
    return f"weight({_spelt(n)})"


def _spelt(amount: SupportsFloat | timedelta | str) -> str:
    if isinstance(amount, str) and _number(amount) is None:
        return amount
    if isinstance(amount, timedelta):
        amount = amount.total_seconds()
    return repr(float(amount) + 0.0).removesuffix(".0")


def succeeded() -> str:
    """Trigger: the source's `task` has returned, and the payload is its result."""
    return SUCCEEDED


def failed() -> str:
    """Trigger: the source's `task` has raised, and the payload is the exception."""
    return FAILED


def in_state(state: Name) -> str:
    """Guard: true while `state` is active, so that one region can look at another."""
    return f"in_state({key_of(state)})"


def has_tag(tag: Name) -> str:
    """Guard: true while a state with this `tag` is active."""
    return f"has_tag({key_of(tag)})"


def history(state: Name, default: Name | None = None) -> str:
    """Destination: `state`, and the child that was active when it was last left.

    If it has never been left, `default` is entered in place of its initial state.
    """
    return f"history({_with_default(state, default)})"


def deep_history(state: Name, default: Name | None = None) -> str:
    """Destination: `state`, and the leaves that were active when it was last left, or `default`."""
    return f"deep_history({_with_default(state, default)})"


def _with_default(state: Name, default: Name | None) -> str:
    return key_of(state) if default is None else f"{key_of(state)}, {key_of(default)}"


def push(state: Name) -> str:
    """Destination: suspend the active sibling of `state`, with no exit, and enter `state`."""
    return f"push({key_of(state)})"


def pop() -> str:
    """Destination: exit the pushed state and resume what it suspended, with no entry."""
    return POP


class ParsedForm(NamedTuple):
    word: str
    argument: str


def parse(text: object) -> ParsedForm | None:
    """Return the form that `text` spells, or None for anything else."""
    if not isinstance(text, str) or not text.endswith(")"):
        return None
    word, bracket, argument = text[:-1].partition("(")
    if text in _BARE or (bracket and word in _WITH_ARGUMENT):
        return ParsedForm(word, argument)
    return None


class GuardForm(NamedTuple):
    word: str
    amount: float | str  # a number, or a name or an expression
    name: str  # of a cooldown, if it has one


def guard_form(text: object) -> GuardForm | None:
    """Return the `cooldown(...)` or `weight(...)` that `text` spells, or None for anything else."""
    found = _GUARD_FORM.fullmatch(text) if isinstance(text, str) else None
    if found is None or not _is_balanced(found[2]):
        return None
    word, amount, name = found[1], found[2], ""
    before, comma, after = amount.rpartition(",")
    if word == "cooldown" and comma and _is_balanced(before):
        amount, name = before, after.strip().removeprefix("name=").strip("\"'")
    number, amount = _number(amount), amount.strip()
    as_written = FileText(amount) if type(text) is FileText else amount
    return GuardForm(word, as_written if number is None else number, name)


def _is_balanced(text: str) -> bool:
    depths = list(accumulate((each in "([") - (each in ")]") for each in text))
    return not depths or (min(depths) >= 0 and not depths[-1])


def seconds_of(trigger: object) -> float | None:
    """Return the length of a well-formed `timeout(...)`, or None for anything else."""
    form = parse(trigger)
    if form is None or form.word != "timeout":
        return None
    seconds = _number(form.argument)
    return seconds if seconds is not None and 0 <= seconds < math.inf else None


def is_for_a_wildcard(trigger: str) -> bool:
    """A `"*"` row takes no task's end, nor what analysis puts in the place of a timeout."""
    return trigger not in (SUCCEEDED, FAILED) and not trigger.startswith("timeout(")


def is_timeout(trigger: object) -> bool:
    form = parse(trigger)
    return form is not None and form.word == "timeout"


@lru_cache(maxsize=1024, typed=True)
def _length_in(trigger: str) -> str | None:
    form = parse(trigger)
    if form is None or form.word != "timeout" or _number(form.argument) is not None:
        return None
    return FileText(form.argument.strip()) if type(trigger) is FileText else form.argument.strip()


def length_from_data(trigger: object) -> str | None:
    """Return the name or the expression in a `timeout(...)` that holds no number, or else None."""
    return _length_in(trigger) if isinstance(trigger, str) else None


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def watched_state(callback: object) -> str | None:
    """Return the state that an `in_state(...)` guard looks at, or None for anything else."""
    form = parse(callback)
    return form.argument if form and form.word == "in_state" else None


def watched_tag(callback: object) -> str | None:
    """Return the tag in a guard that is spelt `has_tag(...)`, or None for anything else."""
    found = _HAS_TAG.fullmatch(callback) if isinstance(callback, str) else None
    return found[1].strip().strip("\"'") if found and _is_balanced(found[1]) else None


def without_after_exits(callback: object) -> Any:
    """The effect itself, of one under `before` that is written as `after exits: effect`."""
    if isinstance(callback, str) and callback.startswith(AFTER_EXITS):
        text = callback.removeprefix(AFTER_EXITS).strip()
        return FileText(text) if type(callback) is FileText else text
    return callback


def split_at_exits(before: tuple[Any, ...]) -> tuple[list[Any], list[Any]]:
    """A row's `before` effects that run before its exits, and those that wait for them."""
    pairs = [(each, without_after_exits(each)) for each in before]
    return [one for one, bare in pairs if one is bare], [b for one, b in pairs if one is not b]
