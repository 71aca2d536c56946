"""A sheet with a header and one row a line, as spreadsheets and people save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from .._table import forms
from .._table.limits import MAX_ROWS
from .._table.names import Name, hint, key_of, nearest
from .._table.parts import CALLBACK_COLUMNS, ROW_COLUMNS, State, as_tuple
from .._table.plain import Located, name_fault
from .._table.problems import Problems
from .text import UnreadableFile

_SEPARATORS = ",;\t|"
_REQUIRED = ROW_COLUMNS[:3]
_LINES_SEARCHED_FOR_HEADER = 100
# Not close in spelling, but whoever heads a column so expects it to hold guards.
_GUARD_WORDS = ("guard", "guards", "if", "when")
_FORM_WORDS = "|".join(("final", "in_state", *forms.TRIGGER_FORMS, *forms.DEST_FORMS))
_FORM = re.compile(rf"({_FORM_WORDS})\s*\((.*)\)", re.IGNORECASE | re.DOTALL)

_Record = tuple[int, list[str]]


def read_csv(text: str, path: Path, problems: Problems, states: object = None) -> dict[str, Any]:
    separator, header_line, header = _find_header(text, path)
    _check_header(header, f"{path}:{header_line}", problems)
    rows = []
    named: dict[str, str] = {}  # each state, with the place that first names it
    finals = set()
    initial = None
    for line, cells in _records(text, separator, path):
        if line <= header_line or _headings(cells) == header:
            continue
        place = f"{path}:{line}"
        row = _row(header, cells, place, problems)
        if row is None:
            continue
        if (dest := _FORM.fullmatch(row["dest"] or "")) and dest[1] == "final":
            row["dest"] = dest[2]
            finals.add(dest[2])
        form = forms.parse(row["dest"])
        for name in (*row["source"], form.argument if form else row["dest"]):
            if name_fault(name) is None:
                named.setdefault(name, place)
        initial = initial or next((name for name in row["source"] if name in named), None)
        rows.append(Located(row, place))
        if len(rows) > MAX_ROWS:
            raise UnreadableFile(f"{place}: a table holds at most {MAX_ROWS:,} rows")
    if not rows and not problems.messages:
        raise UnreadableFile(f"{path}:{header_line}: there are no rows below the header")
    if states is not None:
        return {"states": _mark_final(states, finals), "transitions": rows}
    _check_lookalikes(named, problems)
    flat = [Located(State(name, final=name in finals), place) for name, place in named.items()]
    return {"states": flat, "transitions": rows, "initial": initial}


def _check_lookalikes(named: dict[str, str], problems: Problems) -> None:
    """A sheet declares a state by naming it, so a slip in case or accents would make a second."""
    first_spelling: dict[str, str] = {}
    for name, place in named.items():
        likeness = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        first = first_spelling.setdefault(likeness, name)
        if first != name:
            cause = f"{name!r} looks like the state {first!r} of {named[first]}"
            problems.add(place, f"{cause}; spell them alike, or tell them further apart")


def _records(text: str, separator: str, path: Path, *, strict: bool = True) -> Iterator[_Record]:
    # Strict reading catches a quote that is never closed, but would also refuse `"a, b" ,c`.
    if strict:
        text = re.sub(rf'" +(?=[{separator}\r\n]|\Z)', '"', text)
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield line, stripped
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise UnreadableFile(
                f"{path}:{line}: not valid CSV ({error}); check its quotes"
            ) from None


def _headings(cells: list[str]) -> list[str]:
    return [cell.casefold() for cell in cells]


def _find_header(text: str, path: Path) -> tuple[str, int, list[str]]:
    candidates = [
        (separator, line, _headings(cells))
        for separator in _SEPARATORS
        for line, cells in islice(
            _records(text, separator, path, strict=False), _LINES_SEARCHED_FOR_HEADER
        )
    ]
    separator, line, header = max(
        candidates,
        key=lambda candidate: (sum(name in candidate[2] for name in _REQUIRED), -candidate[1]),
        default=(",", 1, []),
    )
    missing = [column for column in _REQUIRED if column not in header]
    if len(missing) == len(_REQUIRED):
        advice = "; save it as UTF-8, not UTF-16" if "\0" in text else ""
        raise UnreadableFile(f"{path}: no header with the columns trigger, source and dest{advice}")
    if missing:
        others = [heading for heading in header if heading not in ROW_COLUMNS]
        causes = [
            f"no column {column!r}"
            + (f" (is it {near!r}?)" if (near := nearest(column, others, 0.5)) else "")
            for column in missing
        ]
        raise UnreadableFile(f"{path}:{line}: the header has {' and '.join(causes)}")
    return separator, line, header


def _check_header(header: list[str], place: str, problems: Problems) -> None:
    for column in ROW_COLUMNS:
        if header.count(column) > 1:
            problems.add(place, f"the column {column!r} is doubled")
    for heading in header:
        if heading not in ROW_COLUMNS and (meant := _column_meant_by(heading)):
            cause = f"unknown column {heading!r}{hint(meant, [meant])}"
            problems.add(place, f"{cause} If it only holds notes, call it 'notes'")


def _column_meant_by(heading: str) -> str | None:
    first_word = re.split(r"[\W_\d]", heading)[0]
    if first_word in _GUARD_WORDS:
        return "conditions"
    for column in CALLBACK_COLUMNS:
        if len(first_word) >= 4 and column.startswith(first_word):
            return column
    return nearest(heading, ROW_COLUMNS, 0.81) or nearest(first_word, CALLBACK_COLUMNS, 0.81)


def _row(
    header: list[str], cells: list[str], place: str, problems: Problems
) -> dict[str, Any] | None:
    for index, cell in enumerate(cells):
        is_row_number = index == 0 and cell.isdigit()
        if cell and not is_row_number and (index >= len(header) or not header[index]):
            advice = "give it one, or put quotes around a cell that holds a list"
            problems.add(place, f"{cell!r} is in a column with no heading; {advice}")
    filled = {key: cell for key, cell in zip(header, cells, strict=False) if cell}
    if filled.keys().isdisjoint(ROW_COLUMNS):
        return None  # a line with nothing but notes
    if missing := [column for column in ("trigger", "source") if column not in filled]:
        problems.add(place, f"the {' and the '.join(missing)} must be filled in")
        return None
    row: dict[str, Any] = {
        column: [_spelt(item.strip()) for item in filled[column].split(",") if item.strip()]
        for column in ("source", *CALLBACK_COLUMNS)
        if column in filled
    }
    row["trigger"] = _spelt(filled["trigger"])
    row["dest"] = _spelt(filled["dest"]) if "dest" in filled else None
    return row


def _spelt(cell: str) -> str:
    """Undo the capitals and spaces that get into a form, as in `Timeout (2)`."""
    form = _FORM.fullmatch(cell)
    return f"{form[1].lower()}({form[2].strip()})" if form else cell


def _mark_final(states: object, finals: set[str]) -> list[object]:
    marked = []
    for state in as_tuple(states):
        if isinstance(state, Name):
            state = State(state, final=key_of(state) in finals)
        elif isinstance(state, State | Mapping):
            fields = dict(vars(state) if isinstance(state, State) else state)
            for key in fields.keys() & {"children", "parallel", "states"}:
                fields[key] = _mark_final(fields[key], finals)
            if isinstance(name := fields.get("name"), Name) and key_of(name) in finals:
                fields["final"] = True
            state = fields
        marked.append(state)
    return marked
