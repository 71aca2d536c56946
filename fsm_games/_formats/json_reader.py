"""JSON as a tree of text, by the standard library's scanner with line numbers added."""

import json
import json.scanner
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._table.problems import Problems
from .document import Value, mapping_of
from .text import MAX_NESTING, MAX_VALUES, UnreadableFile

_Scan = Callable[[str, int], tuple[Any, int]]


def read_json(text: str, path: Path, problems: Problems) -> Value:
    line, counted = 1, 0
    depth = size = 0

    def locating(scan: _Scan) -> _Scan:
        def scan_and_locate(text: str, start: int) -> tuple[Value, int]:
            nonlocal depth, size, line, counted
            line, counted = line + text.count("\n", counted, start), start
            first_line = line
            depth, size = depth + 1, size + 1
            if size > MAX_VALUES:
                raise UnreadableFile(f"{path}:{line}: more than {MAX_VALUES:,} values")
            if depth > MAX_NESTING:
                cause = f"lists and mappings nest more than {MAX_NESTING} deep"
                raise UnreadableFile(f"{path}:{line}: {cause}")
            content, end = scan(text, start)
            depth -= 1
            if content is None:
                return Value("", first_line, null=True), end
            return Value(text[start:end] if isinstance(content, bool) else content, first_line), end

        return scan_and_locate

    # Only the Python scanner lets its parts be wrapped. Numbers stay text as typed.
    decoder: Any = json.JSONDecoder(
        parse_int=str,
        parse_float=str,
        parse_constant=str,
        object_pairs_hook=lambda pairs: mapping_of(pairs, path, problems),
    )
    parse_array, parse_object = decoder.parse_array, decoder.parse_object
    decoder.parse_array = lambda at, scan: parse_array(at, locating(scan))
    decoder.parse_object = lambda at, strict, scan, *rest: parse_object(
        at, strict, locating(scan), *rest
    )
    decoder.scan_once = locating(json.scanner.py_make_scanner(decoder))  # type: ignore[attr-defined]
    try:
        document: Value = decoder.decode(text)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON at column {error.colno}: {error.msg}"
        if text[: error.pos].rstrip().endswith(",") and text[error.pos :].startswith(("]", "}")):
            cause = "JSON allows no trailing comma before a closing bracket"
        elif text[error.pos :].startswith(("//", "/*", "#")):
            cause = "JSON allows no comments; a .yaml table file does"
        raise UnreadableFile(f"{path}:{error.lineno}: {cause}") from None
    return document
