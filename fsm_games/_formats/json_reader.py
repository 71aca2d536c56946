"""JSON as a tree of text, by the standard library's scanner with line numbers added."""

import json
import json.scanner
import re
from bisect import bisect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._table.problems import Problems
from .document import Value, mapping_of
from .text import MAX_NESTING, UnreadableFile

_Scan = Callable[[str, int], tuple[Any, int]]


def read_json(text: str, path: Path, problems: Problems) -> Value:
    line_ends = [match.start() for match in re.finditer(r"\r\n?|\n", text)]
    depth = 0

    def locating(scan: _Scan) -> _Scan:
        def scan_and_locate(text: str, start: int) -> tuple[Value, int]:
            nonlocal depth
            line = bisect(line_ends, start) + 1
            depth += 1
            if depth > MAX_NESTING:
                cause = f"lists and mappings nest more than {MAX_NESTING} deep"
                raise UnreadableFile(f"{path}:{line}: {cause}")
            content, end = scan(text, start)
            depth -= 1
            if content is None:
                return Value("", line, null=True), end
            return Value(text[start:end] if isinstance(content, bool) else content, line), end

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
            cause = "JSON allows no comma before a closing bracket"
        elif text[error.pos :].startswith(("//", "/*", "#")):
            cause = "JSON allows no comments; a .yaml table file does"
        raise UnreadableFile(f"{path}:{error.lineno}: {cause}") from None
    return document
