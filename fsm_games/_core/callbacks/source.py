"""Write the call of a callback as Python source, and compile what the library writes.

Only checked identifiers go into the text. Every other value is an argument of the function that
makes the function, so plans that read alike share one compiled text.
"""

import itertools
import linecache
import weakref
from collections.abc import Callable, Sequence
from functools import lru_cache
from types import CodeType, CoroutineType
from typing import Any, NamedTuple

from ..._table.expressions import Role
from ..errors import add_note
from ..keep.values import OBJECT_CLASSES, VALUE_CLASSES
from ..outcome import FIRED, REFUSED
from .payloads import Args
from .subject import Call

_GLOBALS = {
    "__name__": __name__, "add_note": add_note, "Args": Args, "CoroutineType": CoroutineType,
    "FIRED": FIRED, "REFUSED": REFUSED, "VALUE_CLASSES": VALUE_CLASSES,
    "OBJECT_CLASSES": OBJECT_CLASSES,
}  # fmt: skip


_SERIAL_NUMBERS = itertools.count(1)
LOOK = "data = run.data"
_BEFORE_AN_UPDATE = (
    "if run.undo is not None and type(data) not in VALUE_CLASSES:",
    "    run.before_an_update(payload)",
)


class Lines(NamedTuple):
    """Statements that read `data` and set `answer`.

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
    spelling: Spelling | None, role: Role, is_update: bool, may_undo: bool
) -> tuple[str, ...]:
    general = "answer = site_#.call(run, payload)"
    body = [general]
    if spelling is not None:
        body = [f"answer = {spelling.call}"]
        body += ["if callable(answer):", f"    {general}"] * spelling.unless_callable
        provided = list(spelling.provided)
        provided += ["(method is own_# or method in usual_#)"] * bool(spelling.method)
        if provided:
            body = [f"if {' and '.join(provided)}:", *indented(body), "else:", f"    {general}"]
        if spelling.method:
            lookup = f"    method = type(data).{spelling.method}"
            body = ["try:", lookup, "except AttributeError:", "    method = None", *body]
    lines = ["try:", *indented(body)]
    lines += ["except Exception as error:", "    add_note(error, site_#.note)", "    raise"]
    if is_update:
        lines = [
            *_BEFORE_AN_UPDATE * may_undo,
            *lines,
            "if answer is None:",
            "    if type(data) not in OBJECT_CLASSES:",
            "        site_#.new_data(run, None)",
            "elif type(answer) is type(data) and not run.attribute:",
            "    data = run.data = answer",
            "else:",
            "    data = run.data = site_#.new_data(run, answer)",
        ]
    elif role is not Role.TASK:
        is_usual = "answer is None" if role is Role.EFFECT else "answer is False or answer is True"
        lines += [f"if not ({is_usual}) and type(answer) is CoroutineType:"]
        lines += ["    site_#.refuse_coroutine(answer)"]
    return tuple(lines)


def function_of(lines: Lines) -> Call:
    """A function that runs these lines. It remembers them, so that a plan can take them in."""
    call: Any = _call_maker(lines.text, tuple(lines.values))(*lines.values.values())
    call.lines = lines
    return call  # type: ignore[no-any-return]


@lru_cache(maxsize=512)
def _call_maker(text: tuple[str, ...], names: tuple[str, ...]) -> Callable[..., Call]:
    body = [line.replace("_#", "") for line in (LOOK, *text, "return answer")]
    return maker_of("call(run, payload)", names, tuple(body))


@lru_cache(maxsize=512)
def maker_of(header: str, arguments: tuple[str, ...], body: tuple[str, ...]) -> Callable[..., Call]:
    name = header.partition("(")[0]
    inner = [f"def {header}:", *indented(body), f"return {name}"]
    text = "\n".join([f"def make({', '.join(arguments)}):", *indented(inner), ""])
    file = f"<fsm_games {name} {next(_SERIAL_NUMBERS)}>"
    made: dict[str, Callable[..., Call]] = {}
    exec(compile(text, file, "exec"), _GLOBALS, made)
    # Tracebacks show the text, for as long as any function that was made from it lives.
    linecache.cache[file] = len(text), None, text.splitlines(keepends=True), file
    [code] = (each for each in made["make"].__code__.co_consts if isinstance(each, CodeType))
    weakref.finalize(code, linecache.cache.pop, file, None)
    return made["make"]


def indented(lines: Sequence[str], depth: int = 1) -> list[str]:
    return ["    " * depth + line for line in lines]
