"""What YAML and JSON table files share: a tree of text with line numbers, and its meaning."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._table.building.located import Located
from .._table.building.plain import LIST_COLUMNS
from .._table.limits import MAX_DEPTH
from .._table.problems import Problems
from .sheet import as_from_a_file
from .text import UnreadableFile

TABLE_KEYS = ("states", "transitions", "initial", "name", "ignore_invalid_triggers", "data")
_NESTING_KEYS = ("children", "parallel", "states")
_NAME_KEYS = ("name", "trigger", "source")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NUMBER = re.compile(
    r"[-+]?(0|[1-9][0-9_]*)?(\.\d*)?(e[-+]?\d+)?|[-+]?(\.inf|\.nan|Infinity|NaN)", re.I
)


@dataclass(slots=True)
class Value:
    content: str | list[Value] | dict[str, Value]
    line: int
    null: bool = False  # `null`, `~` or nothing: no value, except where only a name can stand
    quoted: bool = False
    key: str = ""  # as typed, if it stands in a mapping


def mapping_of(
    pairs: Iterable[tuple[str, Value]], path: Path, problems: Problems
) -> dict[str, Value]:
    mapping: dict[str, Value] = {}
    for spelling, value in pairs:
        key, value.key = spelling.strip().casefold(), spelling
        if key in mapping:
            cause = f"the key {spelling!r} is doubled; it is also on line {mapping[key].line}"
            problems.add(f"{path}:{value.line}", cause)
        mapping.setdefault(key, value)
    return mapping


class DocumentReader:
    """Turns the tree into `Table`'s keywords. `Table` finds whatever else is wrong with them.

    `nest` loads the table of another file, given its name and the place that names it.
    """

    def __init__(self, path: Path, problems: Problems, nest: Callable[[str, str], object]) -> None:
        self._nest = nest
        self._path = path
        self._problems = problems
        self.state_count = 0

    def keywords(self, document: Value) -> dict[str, Any]:
        if not isinstance(document.content, dict):
            cause = "a table file is a mapping with the keys 'states' and 'transitions'"
            raise UnreadableFile(f"{self._place(document)}: {cause}")
        if "statechart" in document.content:
            cause = "this is a statechart of sismic, a format that we do not read"
            advice = "we read our own tables, XState's JSON and SCXML"
            raise UnreadableFile(f"{self._path}: {cause}; {advice}")
        keywords: dict[str, Any] = {}
        for key, value in document.content.items():
            if key == "states":
                keywords[key] = self._states(value, 1)
            elif key == "transitions":
                keywords[key] = [self._row(row) for row in _items(value)]
            elif key not in TABLE_KEYS:
                self._problems.unknown(self._place(value), "key", key, TABLE_KEYS)
            elif key == "ignore_invalid_triggers":
                keywords[key] = self._boolean(key, value)
            elif key == "data":
                keywords[key] = Located(_typed(value, _BOOLEANS), self._place(value))
            elif not value.null:
                text = self._text(value)
                keywords[key] = Located(text, self._place(value)) if key == "initial" else text
        return keywords

    def _place(self, value: Value) -> str:
        return f"{self._path}:{value.line}"

    def _states(self, value: Value, depth: int) -> list[Located]:
        states = _states_in(value)
        self.state_count += len(states)
        if states and depth > MAX_DEPTH:
            raise UnreadableFile(f"{self._place(value)}: states nest more than {MAX_DEPTH} deep")
        return [Located(self._state(state, depth), self._place(state)) for state in states]

    def _state(self, value: Value, depth: int) -> object:
        if not isinstance(value.content, dict):
            return self._text(value)
        state: dict[str, Any] = {}
        for key, item in value.content.items():
            if key in _NESTING_KEYS:
                state[key] = self._states(item, depth + 1)
            elif key == "table" and not item.null:
                state[key] = self._nest(self._text(item), self._place(item))
            elif key == "buffer":
                state[key] = _typed(item, {})
            else:
                state[key] = (
                    self._boolean(key, item) if key in ("final", "timed") else self._cell(key, item)
                )
        return as_from_a_file(state)

    def _row(self, value: Value) -> Located:
        content = value.content
        row: object
        if isinstance(content, dict):
            row = as_from_a_file({key: self._cell(key, item) for key, item in content.items()})
        elif isinstance(content, list) and len(content) <= len(LIST_COLUMNS):
            cells = {
                key: self._cell(key, item) for key, item in zip(LIST_COLUMNS, content, strict=False)
            }
            row = list(as_from_a_file(cells).values())
        else:
            row = self._cell("source", value)
        return Located(row, self._place(value))

    def _cell(self, key: str, value: Value) -> object:
        if value.null and key not in _NAME_KEYS:
            return None
        if key == "meta":  # here `No` is a line of dialogue
            return _typed(value, {"true": True, "false": False})
        if isinstance(value.content, list):
            return [self._text(item) for item in value.content]
        return self._text(value)

    def _text(self, value: Value) -> str:
        if isinstance(value.content, str):
            return value.content
        kind = "list" if isinstance(value.content, list) else "mapping"
        advice = "if it is a name with a colon or a bracket in it, put it in quotes"
        self._problems.add(self._place(value), f"expected a name, but found a {kind}; {advice}")
        return f"<{kind} on line {value.line}>"

    def _boolean(self, key: str, value: Value) -> bool:
        word = "false" if value.null else self._text(value).casefold()
        if word not in _BOOLEANS:
            self._problems.add(self._place(value), f"{key} is true or false, not {word!r}")
        return _BOOLEANS.get(word, False)


def _typed(value: Value, booleans: dict[str, bool]) -> Any:
    """Convert a value under `data` or `meta`, where a bare word may be a number or null."""
    content = value.content
    if isinstance(content, list):
        return [_typed(item, booleans) for item in content]
    if isinstance(content, dict):
        return {item.key: _typed(item, booleans) for item in content.values()}
    if value.null or value.quoted:
        return None if value.null else content
    return scalar_of(content, booleans)


def scalar_of(word: str, booleans: dict[str, bool] = _BOOLEANS) -> Any:
    for convert in (int, float) if _NUMBER.fullmatch(word) else ():
        with suppress(ValueError):
            return convert(re.sub(r"\.(?=inf|nan)", "", word.lower()))
    return booleans.get(word.casefold(), word)


def _states_in(value: Value) -> list[Value]:
    """List the states, whether written as a list, as a mapping by name, or as one alone."""
    by_name = value.content if isinstance(value.content, dict) else {}
    name = by_name.get("name")
    if not by_name or (name and isinstance(name.content, str) and not name.null):
        return _items(value)
    states = []
    for each in by_name.values():
        fields = each.content if isinstance(each.content, dict) else {"children": each}
        states.append(Value({"name": Value(each.key, each.line, quoted=True), **fields}, each.line))
    return states


def _items(value: Value) -> list[Value]:
    if isinstance(value.content, list):
        return value.content
    return [] if value.null else [value]
