"""Load a table from a file, and the tables that it nests from theirs."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from importlib.resources.abc import Traversable
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, cast

from .._table.building.located import Located, unwrap
from .._table.chart import chart_of
from .._table.limits import MAX_DEPTH, MAX_ROWS, MAX_STATES
from .._table.names import hint, listed
from .._table.problems import Problems, Remark, TableError
from .._table.table import Table
from .csv_reader import read_csv
from .document import TABLE_KEYS, DocumentReader, Value
from .headings import Header, checked_columns
from .json_reader import read_json
from .sheet import LINES_SEARCHED_FOR_HEADER, Record, SheetReader
from .statecharts.builder import table_keywords
from .statecharts.scxml_reader import read_scxml
from .statecharts.sketch import sketch
from .statecharts.xstate_reader import read_xstate
from .text import Resource, UnreadableFile, read_bytes, read_text
from .workbooks import read_workbook
from .yaml_reader import read_yaml

_DOCUMENT_READERS = {".yaml": read_yaml, ".yml": read_yaml, ".json": read_json}
_WORKBOOK_ENDINGS = (".xlsx", ".ods")
SHEET_ENDINGS = (".csv", ".tsv", *_WORKBOOK_ENDINGS)
TABLE_ENDINGS = (*_DOCUMENT_READERS, *SHEET_ENDINGS, ".scxml")
_SCRIPT_ENDINGS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx")


def load_table(
    path: str | PathLike[str] | Traversable,
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    **overrides: object,
) -> Table:
    """Read a table from a file. Nothing is run. One `TableError` lists every mistake, by line.

    Args:
        path: A `.yaml`, `.json`, `.csv`, `.xlsx`, `.ods` or `.scxml` file, which may come from
            `importlib.resources`. JSON may hold an XState 5 machine.
        columns: What a sheet's own headings stand for, as in `{"Lock": "conditions"}`.
        sheet: The name of the one to read, in a workbook.
        overrides: Keywords of `Table`. `data` changes only the names that it has.
    """
    for key in overrides:
        if key not in TABLE_KEYS:
            raise TypeError(f"load_table() has no keyword {key!r}{hint(key, TABLE_KEYS)}")
    file = Path(path) if isinstance(path, str | PathLike) else cast(Path, Resource(path))
    return Loader(checked_columns(columns), sheet).table(file, overrides)


def sketch_of(path: Path) -> Table | None:
    """A table that looks like an XState or SCXML file, only to be drawn; else None."""
    with suppress(UnreadableFile, TableError):
        if path.suffix.lower() == ".scxml":
            return sketch(read_scxml(read_bytes(path), path, Problems()))
        if path.suffix.lower() == ".json" and _is_xstate(
            read_json(text := read_text(path), path, Problems())
        ):
            return sketch(read_xstate(text, path, Problems()))
    return None


class Loader:
    def __init__(self, columns: Mapping[str, str], sheet: str | None = None) -> None:
        self._columns = columns
        self._sheet = sheet
        self._open: list[Path] = []  # the files that are being read, outermost first
        self._nested: dict[Path, Table | None] = {}
        self._sizes: dict[Path, int] = {}

    def table(self, path: Path, overrides: dict[str, Any], text: str | None = None) -> Table:
        problems = Problems()
        self._open.append(path.resolve())
        try:
            keywords, remarks = self._keywords(path, text, overrides.get("states"), problems)
            table: Table = Table(**_overridden(keywords, overrides, path))
        except UnreadableFile as error:
            raise TableError([*problems.messages, str(error)]) from None
        except TableError as error:
            placed = (f"{path}{e[5:]}" if e.startswith("table: ") else e for e in error.errors)
            raise TableError(dict.fromkeys([*problems.messages, *placed])) from None
        finally:
            self._open.pop()
        problems.raise_any()
        chart_of(table).remarks += dict.fromkeys(remarks)
        return table

    def _keywords(
        self, path: Path, text: str | None, states: object, problems: Problems
    ) -> tuple[dict[str, Any], list[Remark]]:
        ending = path.suffix.lower()
        if ending in _SCRIPT_ENDINGS:
            raise UnreadableFile(
                f"{path}: JavaScript is not run. Export the machine as JSON from its editor, or "
                "name its guards and actions and save JSON.stringify(machine.config) as .json"
            )
        if ending == ".scxml":
            statechart = read_scxml(text.encode() if text else read_bytes(path), path, problems)
            return table_keywords(statechart), statechart.remarks
        if ending in _DOCUMENT_READERS:
            text, doubled_keys = text or read_text(path), Problems()
            document = _DOCUMENT_READERS[ending](text, path, doubled_keys)
            if ending == ".json" and _is_xstate(document):
                statechart = read_xstate(text, path, problems)
                return table_keywords(statechart), statechart.remarks
            problems.extend(doubled_keys.messages)
            reader = DocumentReader(path, problems, partial(self._nest, path, problems))
            return reader.keywords(document), []
        if ending in _WORKBOOK_ENDINGS:
            sheet, header, records = self._find_sheet(path, problems)
        elif ending in SHEET_ENDINGS:
            sheet = SheetReader(str(path), self._columns, problems)
            header, records = read_csv(path, sheet)
        else:
            advice = "; save a spreadsheet as .xlsx, .ods or 'CSV UTF-8'" * (
                ending in (".xls", ".xlsm", ".numbers")
            )
            raise UnreadableFile(
                f"{path}: a table file ends in .yaml, .json, .csv, .xlsx, .ods or .scxml{advice}"
            )
        for heading in sheet.unused_columns(header) if len(self._open) == 1 else ():
            cause = f"there is no column {heading!r}{hint(heading, header.headings)}"
            problems.add(f"{path}:{header.line}", cause)
        return sheet.keywords(header, records, states), sheet.remarks

    def _find_sheet(
        self, path: Path, problems: Problems
    ) -> tuple[SheetReader, Header, Iterable[Record]]:
        sheets = read_workbook(path)
        if self._sheet is not None and self._sheet not in sheets:
            raise UnreadableFile(f"{path}: it has no sheet {self._sheet!r}, only {listed(sheets)}")
        found = {}
        for name in sheets if self._sheet is None else [self._sheet]:
            reader = SheetReader(f"{path}[{name}]", self._columns, problems)
            headers = map(reader.header_of, islice(sheets[name].lines(), LINES_SEARCHED_FOR_HEADER))
            if header := max(headers, key=lambda each: each.score, default=None):
                found[name] = reader, header
        most = max((header.score for _, header in found.values()), default=(0, 0))
        best = [name for name, (_, header) in found.items() if header.score == most]
        if not most[0]:
            raise UnreadableFile(f"{path}: no sheet has the columns trigger, source and dest")
        if len(best) > 1:
            advice = "choose one with --sheet (in Python, sheet=)"
            raise UnreadableFile(f"{path}: the sheets {listed(best)} each hold a table; {advice}")
        (reader, header), sheet = found[best[0]], sheets[best[0]]
        if sheet.has_more_lines_than(header.line + MAX_ROWS):
            raise UnreadableFile(f"{path}[{best[0]}]: a table holds at most {MAX_ROWS:,} rows")
        return reader, header, sheet.lines()

    def _size(self, path: Path, depth: int) -> int:
        """Count the states before any is built, since each file may double them."""

        def count(name: str, _place: str) -> None:
            if _is_beside(path, name) and depth <= MAX_DEPTH:
                inside.append(self._size(path.parent / name, depth + 1))

        inside: list[int] = []
        with suppress(UnreadableFile, OSError, ValueError, RuntimeError):  # told when it is loaded
            real, read = path.resolve(), _DOCUMENT_READERS.get(path.suffix.lower())
            if read and real not in self._sizes:
                self._sizes[real] = 0
                reader = DocumentReader(path, Problems(), count)
                reader.keywords(read(read_text(path), path, Problems()))
                self._sizes[real] = reader.state_count + sum(inside)
            return self._sizes.get(real, 0)
        return 0

    def _nest(self, outer: Path, problems: Problems, name: str, place: str) -> Table | None:
        path = outer.parent / name
        if self._size(outer, 0) > MAX_STATES:
            cause = f"with the tables that it nests, a table holds at most {MAX_STATES:,} states"
            raise UnreadableFile(f"{outer}: {cause}")
        try:
            real = path.resolve()
            if not _is_beside(outer, name):
                problems.add(place, f"the table {name!r} is outside this file's folder")
            elif real in self._open or len(self._open) > MAX_DEPTH:
                problems.add(place, f"the table {name!r} is nested inside itself, or too deep")
            elif real not in self._nested:
                self._nested[real] = None  # so that its mistakes are told once
                self._nested[real] = self.table(path, {})
            return self._nested.get(real)
        except TableError as error:
            problems.extend(error.errors)
        except (OSError, ValueError, RuntimeError) as error:
            problems.add(
                place, f"cannot read the table {name!r}: {getattr(error, 'strerror', error)}"
            )
        return None


def _is_beside(outer: Path, name: str) -> bool:
    real = (outer.parent / name).resolve()
    return not Path(name).is_absolute() and real.is_relative_to(outer.parent.resolve())


def _is_xstate(document: Value) -> bool:
    """Tell XState's JSON from ours: it has no list of transitions, and states by name."""
    keys = document.content if isinstance(document.content, dict) else {}
    if "transitions" in keys or "states" not in keys:
        return "transitions" not in keys and not keys.keys().isdisjoint(("on", "invoke", "context"))
    states = keys["states"].content
    return isinstance(states, dict) and any(isinstance(s.content, dict) for s in states.values())


def _overridden(keywords: dict[str, Any], overrides: dict[str, Any], path: Path) -> dict[str, Any]:
    merged = keywords | overrides
    if path.suffix.lower() in SHEET_ENDINGS:
        merged["states"] = keywords["states"]  # the override, with the sheet's final marks
    declared, place = unwrap(keywords.get("data"))
    if isinstance(declared, Mapping) and isinstance(given := overrides.get("data"), Mapping):
        for name in given.keys() - declared.keys():
            raise UnreadableFile(f"{place}: the data has no {name!r}{hint(name, declared)}")
        merged["data"] = Located({**declared, **given}, place)
    for key in ("states", "transitions"):
        if key not in merged:
            raise UnreadableFile(f"{path}: the key {key!r} is missing")
    return merged
