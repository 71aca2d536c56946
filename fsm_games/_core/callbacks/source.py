"""All the Python source that the library writes: a call of a callback, and a plan that runs often.

Only checked identifiers go into the text. Every other value is an argument of the function that
makes the function, so plans that read alike share one compiled text.
"""

import linecache
from collections.abc import Callable, Sequence
from functools import lru_cache
from types import CoroutineType
from typing import Any, NamedTuple

from ..errors import add_note
from ..outcome import FIRED, REFUSED
from .payloads import Args

Call = Callable[[Any, Any], Any]  # takes a run and the payload

_GLOBALS = {
    "__name__": __name__, "add_note": add_note, "Args": Args, "CoroutineType": CoroutineType,
    "FIRED": FIRED, "REFUSED": REFUSED,
}  # fmt: skip


_LOOK = ("data = run.data", "kind = type(data)")
# The rows go between these two, which read as `transact` does.
_BEGIN = (
    "configuration, memory, fired = run.configuration, run.memory, ()",
    "data = old_data = run.data",
    "kind = type(data)",
    "try:",
)
_END = (
    "except BaseException as error:",
    "    roll_back(run, plan, payload, (configuration, old_data, memory), error)",
    "    raise",
    "if run.listeners is not None:",
    "    run.loop.report(run, plan, payload, FIRED if fired else REFUSED, fired)",
    "return FIRED if fired else REFUSED",
)


class Lines(NamedTuple):
    """Statements that read `data` and its `kind`, and set `answer`.

    A name in them that ends in `_#` is a key of `values`.
    """

    text: tuple[str, ...]
    values: dict[str, Any]


class Spelling(NamedTuple):
    """How the usual call of a callback reads."""

    call: str
    provided: tuple[str, ...] = ()  # what must hold, or else `site.call` works the call out
    method: str | None = None  # the name, if the class's own function must be one that is known
    unless_callable: bool = False  # it reads an attribute, which may turn out to be a function


def call_lines(
    spelling: Spelling | None, may_return_anything: bool, is_update: bool
) -> tuple[str, ...]:
    general = "answer = site_#.call(run, payload)"
    body = [general]
    if spelling is not None:
        body = [f"answer = {spelling.call}"]
        body += ["if callable(answer):", f"    {general}"] * spelling.unless_callable
        provided = list(spelling.provided)
        provided += ["(method is own_# or method in usual_#)"] * bool(spelling.method)
        if provided:
            body = [f"if {' and '.join(provided)}:", *_indented(body), "else:", f"    {general}"]
        if spelling.method:
            lookup = f"    method = kind.{spelling.method}"
            body = ["try:", lookup, "except AttributeError:", "    method = None", *body]
    lines = ["try:", *_indented(body)]
    lines += ["except Exception as error:", "    add_note(error, site_#.note)", "    raise"]
    if is_update:
        lines += [
            "if answer is None or type(answer) is CoroutineType:",
            "    site_#.refuse(answer)",
        ]
        lines.append("run.data = answer")
    elif not may_return_anything:
        is_odd = "answer is not False and answer is not True and type(answer) is CoroutineType"
        lines += [f"if {is_odd}:", "    site_#.refuse(answer)"]
    return tuple(lines)


def function_of(lines: Lines) -> Call:
    """A function that runs these lines. It remembers them, so that a plan can take them in."""
    call: Any = _call_maker(lines.text, tuple(lines.values))(*lines.values.values())
    call.lines = lines
    return call  # type: ignore[no-any-return]


@lru_cache(maxsize=4096)
def _call_maker(text: tuple[str, ...], names: tuple[str, ...]) -> Callable[..., Call]:
    body = [line.replace("_#", "") for line in (*_LOOK, *text, "return answer")]
    return _maker("call(run, payload)", names, tuple(body))


class RowScript(NamedTuple):
    """One row, as the things to do in order."""

    prepare: Sequence[Call]
    guards: Sequence[tuple[Call, bool]]  # each with the answer that lets the row fire
    leaving: Sequence[Call]
    target: Any  # the new configuration, if it is known
    arriving: Sequence[Call]
    result: Any  # what to return; with None, the answer of the last call


def plan_function(rows: Sequence[RowScript], roll_back: Callable[..., None] | None) -> Any:
    """One function that judges these rows in order, and fires the first that passes.

    With `roll_back`, it is the whole transaction.
    """
    values: dict[str, Any] = {} if roll_back is None else {"roll_back": roll_back}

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
            if not hasattr(call, "lines") or lines.text[-1] == "run.data = answer":
                body += _LOOK
        return body

    body: list[str] = []
    for row in rows:
        body += taken_in(row.prepare)
        for depth, (guard, wanted) in enumerate(row.guards):
            body += _indented(
                [*taken_in([guard]), "if answer:" if wanted else "if not answer:"], depth
            )
        firing = taken_in(row.leaving)
        if not row.arriving and tuple(firing[-len(_LOOK) :]) == _LOOK:
            del firing[-len(_LOOK) :]  # no call is left to read the new data
        if row.target is not None:
            firing.append(f"run.configuration = {named('target', row.target)}")
        firing += taken_in(row.arriving)
        firing.append(f"fired = {named('fired', row.result)}" if row.result else "fired = answer")
        body += _indented(firing, len(row.guards))
        if row is not rows[-1]:
            body += _indented(["break"], len(row.guards))
    if len(rows) > 1:
        body = ["while True:  # until a row has fired", *_indented([*body, "break"])]
    if roll_back is None:
        header, lines = "fire(run, payload)", [*_LOOK, "fired = ()", *body, "return fired"]
    else:
        header, lines = "take(run, plan, payload)", [*_BEGIN, *_indented(body), *_END]
    return _maker(header, tuple(values), tuple(lines))(*values.values())


@lru_cache(maxsize=4096)
def _maker(header: str, arguments: tuple[str, ...], body: tuple[str, ...]) -> Callable[..., Call]:
    name = header.partition("(")[0]
    inner = [f"def {header}:", *_indented(body), f"return {name}"]
    text = "\n".join([f"def make({', '.join(arguments)}):", *_indented(inner), ""])
    file = f"<fsm_games {name} {hash(text) % 16**12:012x}>"
    linecache.cache[file] = len(text), None, text.splitlines(keepends=True), file
    made: dict[str, Callable[..., Call]] = {}
    exec(compile(text, file, "exec"), _GLOBALS, made)
    return made["make"]


def _indented(lines: Sequence[str], depth: int = 1) -> list[str]:
    return ["    " * depth + line for line in lines]
