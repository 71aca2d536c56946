"""A sheet with a header and one row a line, as spreadsheets and people save it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, zip_longest
from typing import Any

from .._table import forms
from .._table.building.located import Located
from .._table.building.plain import name_fault
from .._table.limits import MAX_ROWS
from .._table.names import FileText, Name, key_of, listed, nearest
from .._table.parts import CALLBACK_COLUMNS, GUARD_COLUMNS, ROW_COLUMNS, State, as_tuple
from .._table.problems import IdleColumn, Problems, Remark, remark
from .headings import (
    NEEDS,
    NOTE_HEADINGS,
    REQUIRED,
    Header,
    advice_on,
    advice_on_amounts,
    fault_of,
    folded,
    header_of,
    sounds_like_a_rule,
)
from .slips import check_for_nowhere, check_lookalikes, slip_in
from .text import UnreadableFile

LINES_SEARCHED_FOR_HEADER = 100
_FORM_WORDS = "|".join(
    ("final", "buffer", "tags", "in_state", *forms.TRIGGER_FORMS, *forms.DEST_FORMS)
)
_FORM = re.compile(rf"({_FORM_WORDS})\s*\((.*)\)", re.IGNORECASE | re.DOTALL)
_GUARD_FORM = re.compile(
    r"(in_state|has_tag|cooldown|weight)\s*\((.*)\)", re.IGNORECASE | re.DOTALL
)
# A quote inside a word, as in `guard's post`, opens and closes nothing.
_LIST_MARKS = re.compile(r"""(?<!\w)(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')(?!\w)|[(\[\]),]""")
_CELL_ERROR = re.compile(r"#(N/A|NAME\?|DIV/0!|(REF|VALUE|NULL|NUM|SPILL|CALC|ERROR)!)|Err:\d{3}")
_COMMA_IN_A_NUMBER = re.compile(r"(?<![\w.])\d+,\d")
_RULE = re.compile(  # a comparison or an assignment
    r"(?:^|\b(?:and|or|not|if) +|, *)[^\W\d][\w.()]* *(?:[-+*/=!<>]?=>?|[<>≤≥≠]) *[-\w'\"]"
)

Record = tuple[int, list[str]]  # a line's number, and its cells


class SheetReader:
    """Turns a sheet's lines into rows. `columns` says what its own headings stand for."""

    def __init__(self, place: str, columns: Mapping[str, str], problems: Problems) -> None:
        self._place = place
        self._columns = {folded(heading): column for heading, column in columns.items()}
        self._problems = problems
        self._idle_columns: dict[str, IdleColumn] = {}
        self.remarks: list[Remark] = []

    def header_of(self, record: Record) -> Header:
        return header_of(*record, self._columns)

    def keywords(self, header: Header, records: Iterable[Record], states: object) -> dict[str, Any]:
        header, above, records = self._around_the_header(header, iter(records))
        rows = []
        named: dict[str, str] = {}  # each state, with the place that first names it
        marks: dict[str, dict[str, Any]] = defaultdict(dict)  # what the rows say of each state
        triggers: dict[str, str] = {}
        initial, sources = None, set[str]()
        for row, place in self._rows(header, records):
            if (dest := _FORM.fullmatch(row["dest"] or "")) and dest[1] == "final":
                row["dest"] = dest[2]
                marks[dest[2]]["final"] = True
            if row["trigger"] is None:
                for name in row["source"]:
                    named.setdefault(name, place)
                    marks[name].setdefault("tags", []).extend(_items(row["dest"][5:-1]))
                continue
            if dest and dest[1] == "buffer":
                seconds = self._seconds(dest[2], row, place)
                for name in row["source"]:
                    named.setdefault(name, place)
                    marks[name].setdefault("buffer", {})[row["trigger"]] = seconds
                continue
            sources.update(row["source"])
            if len(row["trigger"]) > 1 and not forms.parse(row["trigger"]):  # `a` and `A` are keys
                triggers.setdefault(row["trigger"], place)
            form = forms.parse(row["dest"])
            for name in (*row["source"], form.argument if form else row["dest"]):
                if name_fault(name) is None:
                    named.setdefault(name, place)
            initial = initial or next((name for name in row["source"] if name in named), None)
            rows.append(Located(row, place))
            if len(rows) > MAX_ROWS:
                raise UnreadableFile(f"{place}: a table holds at most {MAX_ROWS:,} rows")
        self._check_titles(header, above, named)
        if not rows and not self._problems.messages:
            raise UnreadableFile(f"{self._place}:{header.line}: there are no rows below the header")
        check_lookalikes(triggers, "trigger", self._problems)
        if states is not None:
            return {"states": _marked(states, marks), "transitions": rows}
        check_lookalikes(named, "state", self._problems)
        dead_ends = {n: at for n, at in named.items() if n not in sources and n not in marks}
        check_for_nowhere(dead_ends, self._problems)
        flat = [Located(State(name, **marks[name]), place) for name, place in named.items()]
        return {"states": flat, "transitions": rows, "initial": initial}

    def _rows(
        self, header: Header, records: Iterable[Record]
    ) -> Iterator[tuple[dict[str, Any], str]]:
        """Yield a row for each trigger of each line, with its place."""
        self._check_header(header)
        for line, cells in records:
            place = f"{self._place}:{line}"
            if _is_a_comment(header, cells):
                continue
            if (again := self.header_of((line, cells))).score[0] == len(REQUIRED):
                if any(c and c != was for c, was in zip_longest(again.columns, header.columns)):
                    self._check_header(header := again)
            elif row := self._row(header, cells, place):
                for trigger in row.get("trigger", [None]):
                    yield as_from_a_file(row | {"trigger": trigger}), place

    def _around_the_header(
        self, header: Header, records: Iterator[Record]
    ) -> tuple[Header, list[Record], Iterator[Record]]:
        """Split the lines at the header. In one merged over several lines, the lowest counts."""
        above = []
        for line, cells in records:
            if line < header.line:
                above.append((line, cells))
            elif line > header.line:
                pairs = list(zip_longest(header.headings, cells, fillvalue=""))
                required = [p for p, c in zip(pairs, header.columns, strict=False) if c in REQUIRED]
                if line > header.line + 1 or {up == low for up, low in required if low} != {True}:
                    return header, above, chain([(line, cells)], records)
                header = self.header_of((line, [low or up for up, low in pairs]))
        return header, above, records

    def _check_titles(self, header: Header, above: list[Record], named: dict[str, str]) -> None:
        for line, cells in above:
            row = dict(zip(header.columns, cells, strict=False))
            states = [*_items(row.get("source", "")), row.get("dest")]
            if row.get("trigger") and row.get("source") and any(map(named.__contains__, states)):
                cause = f"this looks like a row, but the header is below it, on line {header.line}"
                self._problems.add(f"{self._place}:{line}", cause)

    def _check_cell(self, cell: str, heading: str, column: str, place: str) -> None:
        cause, is_unexplained = None, self._is_unexplained(heading, column)
        for item in _items(cell) if column in ROW_COLUMNS and column != "dest" else ():
            if slip := slip_in(item, column):
                self._problems.add(place, slip)
        if is_unexplained and heading in self._idle_columns:
            self._idle_columns[heading].cells.append(cell)
        if _CELL_ERROR.fullmatch(cell):
            cause = "is a spreadsheet's error; mend its formula"
        elif column in REQUIRED and any(len(each.splitlines()) > 1 for each in _items(cell)):
            cause = "has a line break inside a name"
        elif column in (*CALLBACK_COLUMNS, "trigger") and _splits_a_number(cell, column):
            cause = "has a comma in a number; write 1500 or 1.5, and a space after a list's comma"
        if cause and column in ROW_COLUMNS:
            self._problems.add(place, f"{cell!r:.60} under {heading!r} {cause}")
        elif is_unexplained and (_RULE.search(cell) or sounds_like_a_rule(heading)):
            cause = f"the column {heading!r} holds rules, such as {cell!r:.60}, and is none of ours"
            advice = advice_on(heading) if _RULE.search(cell) else advice_on_amounts(heading)
            self._problems.add(place, f"{cause}; {advice}")
            self._columns[folded(heading)] = column  # so that it is told once
        elif cause:
            self.remarks.append(remark("column", place, f"{cell!r} under {heading!r} {cause}"))

    def _is_unexplained(self, heading: str, column: str) -> bool:
        is_known = column in (*ROW_COLUMNS, *NOTE_HEADINGS) or folded(heading) in self._columns
        return bool(heading) and not is_known

    def _seconds(self, text: str, row: dict[str, Any], place: str) -> object:
        if any(row.get(column) for column in CALLBACK_COLUMNS):
            self._problems.add(place, "a line with buffer() only declares it, and has no callbacks")
        return forms.seconds_of(f"timeout({text})") or text

    def _check_header(self, header: Header) -> None:
        place = f"{self._place}:{header.line}"
        if missing := [column for column in REQUIRED if column not in header.columns]:
            others = [column for column in header.columns if column not in ROW_COLUMNS]
            causes = [
                f"no column {column!r}"
                + (f" (is it {near!r}?)" if (near := nearest(column, others, 0.5)) else "")
                for column in missing
            ]
            raise UnreadableFile(f"{place}: the header has {' and '.join(causes)}")
        pairs = list(zip(header.headings, header.columns, strict=True))
        for column in ROW_COLUMNS:
            # Several of the sheet's own columns may be said to hold guards, or effects.
            named = () if column in REQUIRED else (*self._columns, *NEEDS)
            rivals = [each for each, its in pairs if its == column and folded(each) not in named]
            if len(rivals) > 1:
                self._problems.add(place, f"the column {column!r} is doubled: {listed(rivals)}")
        for heading in (each for each, its in pairs if self._is_unexplained(each, its)):
            if fault := fault_of(heading):
                self._problems.add(place, fault)
            else:
                self.remarks.append(idle := IdleColumn.of(heading, place, advice_on(heading)))
                self._idle_columns.setdefault(heading, idle)

    def _row(self, header: Header, cells: list[str], place: str) -> dict[str, Any] | None:
        for index, cell in enumerate(cells):
            is_row_number = index == 0 and cell.isdigit()
            if cell and not is_row_number and not any(header.headings[index : index + 1]):
                advice = "give it one, or put quotes around a cell that holds a list"
                self._problems.add(place, f"{cell!r} is in a column with no heading; {advice}")
        row: dict[str, Any] = {}
        meta: dict[str, str] = {}
        for heading, column, cell in zip(
            *header[1:], [*cells, *[""] * len(header[1])], strict=False
        ):
            if cell:
                self._check_cell(cell, heading, column, place)
            if column not in ROW_COLUMNS and heading:
                meta[heading] = "\n".join(filter(None, [meta.get(heading), cell]))
            elif cell and column == "dest":
                row[column] = _spelt(cell)
            elif cell and heading:
                form = _GUARD_FORM if column in GUARD_COLUMNS else _FORM
                row.setdefault(column, []).extend(_spelt(item, form) for item in _items(cell))
        if not row:
            self._remark_on_stray_text(meta, place)
            return None
        if row.keys() == {"source", "dest"} and row["dest"].startswith("tags("):
            return row
        if missing := [column for column in ("trigger", "source") if not row.get(column)]:
            advice = "; if the line is a note, start it with #" * (len(row) == 1)
            self._problems.add(place, f"the {' and the '.join(missing)} must be filled in{advice}")
            return None
        return {"dest": None, "meta": meta} | row

    def _remark_on_stray_text(self, meta: dict[str, str], place: str) -> None:
        for heading, cell in meta.items():
            if cell and not cell.isdigit() and heading.casefold() not in NOTE_HEADINGS:
                cause = f"{cell!r:.60} under {heading!r} belongs to no row, and is left out"
                self.remarks.append(remark("column", place, cause))

    def unused_columns(self, header: Header) -> list[str]:
        return sorted(self._columns.keys() - map(folded, header.headings))


def as_from_a_file(part: dict[str, Any]) -> dict[str, Any]:
    """Mark the text of a row or a state that names callbacks."""
    for key in part.keys() & {*CALLBACK_COLUMNS, "on_enter", "on_exit", "on_tick"}:
        part[key] = list(map(FileText, as_tuple(part[key])))
    if isinstance(part.get("task"), str):
        part["task"] = FileText(part["task"])
    if "trigger" in part:
        part["trigger"] = _trigger_from_a_file(part["trigger"])
    return part


def _trigger_from_a_file(trigger: Any) -> Any:
    if isinstance(trigger, list):
        return list(map(_trigger_from_a_file, trigger))
    return FileText(trigger) if forms.length_from_data(trigger) else trigger


def _is_a_comment(header: Header, cells: list[str]) -> bool:
    """Tell whether a line is a # comment. A cell error or an id may start with # too."""
    first, column = next(pair for pair in zip_longest(cells, header.columns) if pair[0])
    is_a_number = column not in ROW_COLUMNS and " " not in first and sum(map(bool, cells)) > 2
    return first.startswith("#") and not is_a_number and not _CELL_ERROR.fullmatch(first)


def _items(cell: str) -> list[str]:
    """Split at the commas that are outside brackets and quotes."""
    if "," not in cell:
        return [cell] if cell else []
    items, start, depth = [], 0, 0
    for mark in _LIST_MARKS.finditer(cell):
        depth += (mark[0] in "([") - (mark[0] in ")]")
        if mark[0] == "," and depth <= 0:
            items.append(cell[start : mark.start()])
            start = mark.end()
    items = cell.split(",") if depth else [*items, cell[start:]]  # a lone bracket is just text
    return list(filter(None, map(str.strip, items)))


def _splits_a_number(cell: str, column: str) -> bool:
    """Tell whether a cell has a number such as 1,500, which its comma would split."""
    if not _COMMA_IN_A_NUMBER.search(cell):
        return False
    items = [cell] if column == "trigger" else _items(cell)
    in_a_form = any(
        re.match(r"(?i)(timeout|cooldown|weight)\s*\(\s*\d+,\d", each) for each in items
    )
    whole = sum(len(_COMMA_IN_A_NUMBER.findall(each)) for each in items)
    return in_a_form or whole < len(_COMMA_IN_A_NUMBER.findall(cell))


def _spelt(cell: str, pattern: re.Pattern[str] = _FORM) -> str:
    """Undo the capitals and spaces that get into a form, as in `Timeout (2)`."""
    form = pattern.fullmatch(cell)
    return f"{form[1].lower()}({form[2].strip()})" if form else cell


def _marked(states: object, marks: Mapping[str, dict[str, Any]]) -> list[object]:
    marked = []
    for state in as_tuple(states):
        if isinstance(state, Name):
            state = State(state, **marks.get(key_of(state), {}))
        elif isinstance(state, State | Mapping):
            fields = dict(vars(state) if isinstance(state, State) else state)
            for key in fields.keys() & {"children", "parallel", "states"}:
                fields[key] = _marked(fields[key], marks)
            if isinstance(name := fields.get("name"), Name):
                mark = marks.get(key_of(name), {})
                buffer = {**(fields.get("buffer") or {}), **mark.get("buffer", {})}
                tags = (*as_tuple(fields.get("tags")), *mark.get("tags", ()))
                fields |= mark | {"buffer": buffer, "tags": tags}
            state = fields
        marked.append(state)
    return marked
