"""All the Python source that the library writes: a call of a callback, and a plan that runs often.

Only checked identifiers go into the text. Every other value is an argument of the function that
makes the function, so plans that read alike share one compiled text.
"""

import linecache
from collections.abc import Callable, Sequence
from functools import lru_cache
from types import CoroutineType
from typing import Any, NamedTuple

from .errors import add_note
from .payloads import Args, Event

Call = Callable[[Any, Any], Any]  # takes a run and the payload

_GLOBALS = {
    "__name__": __name__, "add_note": add_note, "Args": Args, "CoroutineType": CoroutineType,
    "Event": Event,
}  # fmt: skip


class Lines(NamedTuple):
    """Statements that set `answer`. A name in them that ends in `_#` is a key of `values`."""

    text: tuple[str, ...]
    values: dict[str, Any]


class Spelling(NamedTuple):
    """How the usual call of a callback reads."""

    call: str
    provided: tuple[str, ...] = ()  # what must hold, or else `site.call` works the call out
    unless_callable: bool = False  # it reads an attribute, which may turn out to be a function


def call_lines(
    spelling: Spelling | None, may_return_anything: bool, is_update: bool
) -> tuple[str, ...]:
    general = "answer = site_#.call(run, payload)"
    body = [general]
    if spelling is not None:
        body = [f"answer = {spelling.call}"]
        body += ["if callable(answer):", f"    {general}"] * spelling.unless_callable
        if spelling.provided:
            body = [
                f"if {' and '.join(spelling.provided)}:",
                *_indented(body),
                "else:",
                f"    {general}",
            ]
    lines = ["data = run.data", "try:", *_indented(body)]
    lines += ["except Exception as error:", "    add_note(error, site_#.note)", "    raise"]
    if not may_return_anything:
        is_none = "answer is None or " * is_update
        lines += [f"if {is_none}type(answer) is CoroutineType:", "    site_#.refuse(answer)"]
    return (*lines, *["run.data = answer"] * is_update)


def function_of(lines: Lines) -> Call:
    """A function that runs these lines. It remembers them, so that a plan can take them in."""
    call: Any = _call_maker(lines.text, tuple(lines.values))(*lines.values.values())
    call.lines = lines
    return call  # type: ignore[no-any-return]


@lru_cache(maxsize=4096)
def _call_maker(text: tuple[str, ...], names: tuple[str, ...]) -> Callable[..., Call]:
    body = [line.replace("_#", "") for line in (*text, "return answer")]
    return _maker("call", names, tuple(body))


class RowScript(NamedTuple):
    """One row, as the things to do in order."""

    prepare: Sequence[Call]
    guards: Sequence[tuple[Call, bool]]  # each with the answer that lets the row fire
    leaving: Sequence[Call]
    target: Any  # the new configuration, if it is known
    arriving: Sequence[Call]
    result: Any  # what to return; with None, the answer of the last call


def plan_function(rows: Sequence[RowScript]) -> Call:
    """One function that judges these rows in order, and fires the first that passes."""
    values: dict[str, Any] = {}

    def named(word: str, value: Any) -> str:
        values[name := f"{word}_{len(values)}"] = value
        return name

    def taken_in(calls: Sequence[Call]) -> list[str]:
        body: list[str] = []
        for call in calls:
            lines = getattr(call, "lines", None) or Lines(
                ("answer = call_#(run, payload)",), {"call": call}
            )
            ending = f"_{len(values)}"
            values.update({name + ending: value for name, value in lines.values.items()})
            body += (line.replace("_#", ending) for line in lines.text)
        return body

    body: list[str] = []
    for row in rows:
        body += taken_in(row.prepare)
        for depth, (guard, wanted) in enumerate(row.guards):
            body += _indented(
                [*taken_in([guard]), "if answer:" if wanted else "if not answer:"], depth
            )
        firing = taken_in(row.leaving)
        if row.target is not None:
            firing.append(f"run.configuration = {named('target', row.target)}")
        firing += taken_in(row.arriving)
        firing.append(f"return {'answer' if row.result is None else named('fired', row.result)}")
        body += _indented(firing, len(row.guards))
    return _maker("fire", tuple(values), (*body, "return ()"))(*values.values())


@lru_cache(maxsize=4096)
def _maker(name: str, arguments: tuple[str, ...], body: tuple[str, ...]) -> Callable[..., Call]:
    inner = [f"def {name}(run, payload):", *_indented(body), f"return {name}"]
    text = "\n".join([f"def make({', '.join(arguments)}):", *_indented(inner), ""])
    file = f"<fsm_games {name} {hash(text) % 16**12:012x}>"
    linecache.cache[file] = len(text), None, text.splitlines(keepends=True), file
    made: dict[str, Callable[..., Call]] = {}
    exec(compile(text, file, "exec"), _GLOBALS, made)
    return made["make"]


def _indented(lines: Sequence[str], depth: int = 1) -> list[str]:
    return ["    " * depth + line for line in lines]
