"""YAML as a tree of text. It is built from parser events, so nothing is typed or constructed."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from .._table.problems import Problems
from .document import Value, mapping_of
from .text import MAX_NESTING, MAX_VALUES, UnreadableFile

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # libyaml is optional in PyYAML
_NULLS = ("", "~", "null", "Null", "NULL")
_HARMLESS_TAGS = (None, *(f"tag:yaml.org,2002:{kind}" for kind in ("str", "seq", "map")))


class _Anchor(NamedTuple):
    value: Value
    size: int


def read_yaml(text: str, path: Path, problems: Problems) -> Value:
    try:
        return _Builder(yaml.parse(text, _LOADER), path, problems).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = f"not valid YAML: {error.problem}"
        if error.context == "while scanning an alias":
            cause = 'a bare * starts an alias in YAML; quote it: "*"'
        elif re.search("^ *\t|\u00a0", "".join(text.split("\n")[line - 1 : line])):
            cause += "; the line has a tab or a no-break space, and YAML needs plain spaces"
        elif error.context and error.context_mark:
            cause += f", {error.context} from line {error.context_mark.line + 1}"
        raise UnreadableFile(f"{path}:{line}: {cause}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UnreadableFile(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None


class _Builder:
    def __init__(self, events: Iterator[Any], path: Path, problems: Problems) -> None:
        self._events = events
        self._path = path
        self._problems = problems
        self._anchors: dict[str, _Anchor] = {}
        self._size = 0

    def document(self) -> Value:
        documents = []
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                documents.append(self._value(event, 1))
        filled = [document for document in documents if not document.null]
        if len(filled) > 1:
            raise self._refusal(filled[1].line, "a second document; a file holds one table")
        return filled[0] if filled else Value("", 1, null=True)

    def _refusal(self, line: int, cause: str) -> UnreadableFile:
        return UnreadableFile(f"{self._path}:{line}: {cause}")

    def _value(self, event: Any, depth: int) -> Value:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), line)
        if event.tag not in _HARMLESS_TAGS:
            advice = "; to negate a guard, write not, or put it under unless" * (
                event.tag[0] == "!"
            )
            raise self._refusal(
                line, f"the tag {event.tag!r} has no meaning in a table file{advice}"
            )
        if depth > MAX_NESTING:
            raise self._refusal(line, f"lists and mappings nest more than {MAX_NESTING} deep")
        size_before = self._size
        self._grow(1, line)
        if isinstance(event, yaml.ScalarEvent):
            is_bare = event.implicit[0]
            value = Value(event.value, line, is_bare and event.value in _NULLS, quoted=not is_bare)
        else:
            items = []
            while not isinstance(inner := next(self._events), yaml.CollectionEndEvent):
                items.append(self._value(inner, depth + 1))
            is_list = isinstance(event, yaml.SequenceStartEvent)
            value = Value(items if is_list else self._mapping(items), line)
        if event.anchor:
            self._anchors[event.anchor] = _Anchor(value, self._size - size_before)
        return value

    def _alias(self, name: str, line: int) -> Value:
        if name not in self._anchors:
            raise self._refusal(
                line, f"*{name} refers to no earlier anchor; if it is a name, quote it"
            )
        value, size = self._anchors[name]
        self._grow(size, line)
        return Value(value.content, line, value.null, value.quoted)

    def _grow(self, size: int, line: int) -> None:
        self._size += size
        if self._size > MAX_VALUES:
            raise self._refusal(line, f"more than {MAX_VALUES:,} values, with aliases expanded")

    def _mapping(self, items: list[Value]) -> dict[str, Value]:
        pairs = []
        merged: dict[str, Value] = {}
        for key, value in zip(items[::2], items[1::2], strict=True):
            if not isinstance(key.content, str):
                raise self._refusal(key.line, "a key must be a word, not a list or a mapping")
            if key.content != "<<" or key.quoted:
                pairs.append(
                    (key.content, Value(value.content, key.line, value.null, value.quoted))
                )
                continue
            for base in value.content if isinstance(value.content, list) else [value]:
                if not isinstance(base.content, dict):
                    raise self._refusal(key.line, "<< merges mappings only")
                merged = base.content | merged
        return merged | mapping_of(pairs, self._path, self._problems)
