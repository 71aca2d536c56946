"""JSON as a tree of text with line numbers."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from .._table.problems import Problems
from .document import Value, mapping_of
from .text import MAX_NESTING, MAX_VALUES, UnreadableFile

# Each string, word, number and bracket. `json` reads them, but does not tell where they were.
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?(\s*:)?|[\[\]{}]|[^\s,:\[\]{}"]+', re.DOTALL)


class _Pairs(list[tuple[str, object]]):
    pass


class _Number(str):
    """A JSON number, kept as the text that was typed, since it may be a name."""


def read_json(text: str, path: Path, problems: Problems) -> Value:
    lines = iter(list(_lines_of_values(text, path)))

    def located(content: object) -> Value:
        line = next(lines)
        if isinstance(content, _Pairs):
            pairs = [(key, located(item)) for key, item in content]
            return Value(mapping_of(pairs, path, problems), line)
        if isinstance(content, list):
            return Value(list(map(located, content)), line)
        if isinstance(content, bool | None):
            return Value("" if content is None else json.dumps(content), line, content is None)
        return Value(str(content), line, quoted=type(content) is str)

    try:
        return located(
            json.loads(
                text,
                parse_int=_Number,
                parse_float=_Number,
                parse_constant=_Number,
                object_pairs_hook=_Pairs,
            )
        )
    except json.JSONDecodeError as error:
        cause = f"not valid JSON at column {error.colno}: {error.msg}"
        if text[: error.pos].rstrip().endswith(",") and text[error.pos :].startswith(("]", "}")):
            cause = "JSON allows no trailing comma before a closing bracket"
        elif text[error.pos :].startswith(("//", "/*", "#")):
            cause = "JSON allows no comments; a .yaml table file does"
        raise UnreadableFile(f"{path}:{error.lineno}: {cause}") from None


def _lines_of_values(text: str, path: Path) -> Iterator[int]:
    """The line of each value, in the order in which they begin. It also enforces the limits."""
    line, counted = 1, 0
    depth = size = 0
    for token in _TOKEN.finditer(text):
        if token[0] in ("]", "}"):
            depth -= 1
        elif not token[1]:  # or it is a key
            line, counted = line + text.count("\n", counted, token.start()), token.start()
            size += 1
            if size > MAX_VALUES:
                raise UnreadableFile(f"{path}:{line}: more than {MAX_VALUES:,} values")
            if depth >= MAX_NESTING:
                cause = f"lists and mappings nest more than {MAX_NESTING} deep"
                raise UnreadableFile(f"{path}:{line}: {cause}")
            depth += token[0] in ("[", "{")
            yield line
