"""The lines of a CSV file, with whichever separator makes a header of one of them."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from .headings import Header
from .sheet import LINES_SEARCHED_FOR_HEADER, Record, SheetReader
from .text import UnreadableFile, read_text

_SEPARATORS = ",;\t|"


def read_csv(path: Path, reader: SheetReader) -> tuple[Header, Iterator[Record]]:
    text = read_text(path)
    candidates = [
        (reader.header_of(record), separator)
        for separator in _SEPARATORS
        for record in islice(_records(text, separator, None), LINES_SEARCHED_FOR_HEADER)
    ]
    best = max(candidates, key=lambda each: (each[0].score, -each[0].line), default=None)
    if best is None or not best[0].score[0]:
        advice = "; save it as UTF-8, not UTF-16" if "\0" in text else ""
        raise UnreadableFile(f"{path}: no header with the columns trigger, source and dest{advice}")
    header, separator = best
    # Strict reading catches a quote that is never closed, but would also refuse `"a, b" ,c`.
    quoted_cell = rf'(?<![^{separator}\r\n])( *+"(?:[^"]++|"")*+") *+(?=[{separator}\r\n]|\Z)'
    return header, _records(re.sub(quoted_cell, r"\1", text), separator, path)


def _records(text: str, separator: str, path: Path | None) -> Iterator[Record]:
    """Yield the lines of a CSV text. With no `path`, stop quietly at the first fault."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=bool(path))
    line = 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield line, stripped
            line = reader.line_num + 1
    except csv.Error as error:
        if path:
            cause = f"not valid CSV ({error}); check its quotes"
            raise UnreadableFile(f"{path}:{line}: {cause}") from None
