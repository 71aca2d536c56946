"""The sheets of an `.xlsx` or an `.ods` workbook, with each cell as the text that it shows."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from .._table.limits import MAX_FILE_BYTES
from .sheet import Record
from .text import MAX_VALUES, UnreadableFile, read_bytes

_Lines = Iterator[Record]
_NO_RESULT = "its formula has no saved result; open the workbook, let it calculate, and save it"
_FORMULA_ALONE = re.compile(r'<c r="(\w+)"[^<>]*>\s*<f[^<>]*(?:/>|>[^<]*</f>)\s*</c>')


class Sheet(NamedTuple):
    lines: Callable[[], _Lines]
    has_more_lines_than: Callable[[int], bool]  # far quicker than reading them


Sheets = dict[str, Sheet]  # by name


def read_workbook(path: Path) -> Sheets:
    content = read_bytes(path)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_FILE_BYTES:
                cause = f"unpacked, it is larger than {MAX_FILE_BYTES // 2**20} MiB"
                raise UnreadableFile(f"{path}: {cause}")
        sheets = (_ods_sheets if path.suffix.lower() == ".ods" else _xlsx_sheets)(content)
    except ImportError:
        advice = "install fsm-games with its `sheets` extra (or just: pip install openpyxl odfdo)"
        raise UnreadableFile(f"{path}: to read a workbook, {advice}") from None
    except UnreadableFile:
        raise
    except Exception as error:  # a damaged workbook can fail in any part of these libraries
        raise _damaged(f"{path}", error) from None
    return {
        name: sheet._replace(lines=partial(_within_limits, f"{path}[{name}]", sheet.lines))
        for name, sheet in sheets.items()
    }


def _damaged(place: str, error: Exception) -> UnreadableFile:
    advice = "if it has a password, save a copy without one"
    return UnreadableFile(f"{place}: not a workbook that can be read ({error}); {advice}")


class _BadCell(Exception):
    """A workbook's cell cannot be read. `args` are its line, and the cause."""


def _within_limits(place: str, read: Callable[[], _Lines]) -> _Lines:
    size = 0
    try:
        for line, cells in read():
            size += len(cells)
            if size > MAX_VALUES:
                raise _BadCell(line, f"more than {MAX_VALUES:,} cells")
            while cells and not cells[-1].strip():
                cells = cells[:-1]
            if cells:
                yield line, [cell.strip() for cell in cells]
    except _BadCell as fault:
        raise UnreadableFile(f"{place}:{fault.args[0]}: {fault.args[1]}") from None
    except Exception as error:
        raise _damaged(place, error) from None


class _Merges:
    """A cell that is merged down over several rows stands in each of them."""

    def __init__(self) -> None:
        self._running: dict[int, tuple[int, str]] = {}  # by column: the last line, and the text

    def begin(self, column: int, last_line: int, text: str) -> None:
        self._running[column] = last_line, text

    def filled(self, line: int, cells: list[str]) -> list[str]:
        self._running = {at: merge for at, merge in self._running.items() if merge[0] >= line}
        for column, (_, text) in self._running.items() if any(cells) else ():
            cells += [""] * (column + 1 - len(cells))
            cells[column] = text
        return cells


def _xlsx_sheets(content: bytes) -> Sheets:
    from openpyxl.reader.excel import ExcelReader

    @cache
    def opened(data_only: bool) -> Any:
        reader = ExcelReader(io.BytesIO(content), read_only=True, data_only=data_only)
        vars(reader)["read_strings"] = partial(_read_strings_as_they_are, reader)
        with warnings.catch_warnings(action="ignore"):  # about styles and other things we skip
            reader.read()
        return reader

    def is_longer(part: str, most: int) -> bool:
        rows = values.archive.read(part).split(b"</row>")
        return sum(b"<v>" in row or b"<is>" in row for row in rows) > most

    values = opened(True)
    names = [sheet.title for sheet in values.wb.worksheets if sheet.sheet_state == "visible"]
    parts = {sheet.name: relation.target for sheet, relation in values.parser.find_sheets()}
    return {
        name: Sheet(
            partial(_xlsx_lines, opened, name, parts[name]), partial(is_longer, parts[name])
        )
        for name in names
    }


def _read_strings_as_they_are(reader: Any) -> None:
    """Read shared strings raw. openpyxl would undo one escape, and we undo all later."""
    from openpyxl.cell.text import Text
    from openpyxl.xml.constants import SHARED_STRINGS
    from openpyxl.xml.functions import fromstring

    if part := reader.package.find(SHARED_STRINGS):
        strings = fromstring(reader.archive.read(part.PartName[1:])).iterfind("{*}si")
        reader.shared_strings = [getattr(Text.from_tree(each), "content", "") for each in strings]


def _xlsx_lines(opened: Callable[[bool], Any], name: str, part: str) -> _Lines:
    from openpyxl.utils import range_boundaries
    from openpyxl.utils.escape import unescape

    values = opened(True)
    # In its streaming mode openpyxl tells nothing of merged cells.
    source = values.archive.read(part).decode(errors="replace")
    merged: dict[int, list[tuple[int, int]]] = {}
    for cell_range in re.findall(r'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', source):
        left, top, _, bottom = map(int, range_boundaries(cell_range))  # type: ignore[arg-type]
        merged.setdefault(top, []).append((left - 1, bottom))
    has_formulas = re.search(r"<(\w+:)?f[ >]", source)
    sheets = [reader.wb[name] for reader in ([values, opened(False)] if has_formulas else [values])]
    # Nor does it tell an empty result from none, or that a program left 0 for each result.
    unsaved = set(_FORMULA_ALONE.findall(source)) if has_formulas else set()
    settings = values.archive.read(values.parser.workbook_part_name)
    placeholders = (0, None) if re.search(rb'fullCalcOnLoad="(1|true)"', settings) else ()
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs write them wrong
    merges = _Merges()
    for line, rows in enumerate(zip(*(sheet.iter_rows() for sheet in sheets), strict=True), 1):
        if line > MAX_VALUES:
            raise _BadCell(line, "no workbook has so many rows")
        for cell, typed in zip(rows[0], rows[-1], strict=True):
            if typed.data_type == "f" and (
                (cell.value is None and cell.data_type != "str")
                or (cell.data_type != "b" and cell.value in placeholders)
                or typed.coordinate in unsaved
            ):
                raise _BadCell(line, f"cell {typed.coordinate}: {_NO_RESULT}")
        cells = [unescape(_shown(cell)).replace("\r\n", "\n") for cell in rows[0]]
        for column, last_line in merged.get(line, ()):
            merges.begin(column, last_line, "".join(cells[column : column + 1]))
        yield line, merges.filled(line, cells)


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return str(value).removesuffix(" 00:00:00")
    shape = re.fullmatch(r"(#,##)?(0+)(?:\.(0+))?(%?)", cell.number_format or "")
    if shape is None:
        return f"{value:.15g}"
    commas, digits, decimals, percent = shape.groups("")
    width = len(digits) + len(decimals) + bool(decimals) + len(percent) + (value < 0)
    with localcontext(rounding=ROUND_HALF_UP):
        shape_of_it = f"0{width}{',' * bool(commas)}.{len(decimals)}{percent or 'f'}"
        return format(Decimal(f"{value:.15g}"), shape_of_it)


def _ods_sheets(content: bytes) -> Sheets:
    from odfdo import Document

    def is_longer(table: Any, most: int) -> bool:
        return bool(table.get_elements(f"(descendant::table:table-row[*/text:p])[{most + 1}]"))

    document = Document(io.BytesIO(content))
    hiding = "//style:style[style:table-properties/@table:display='false']"
    hidden = {style.get_attribute("style:name") for style in document.content.get_elements(hiding)}
    return {
        str(table.get_attribute("table:name")): Sheet(
            partial(_ods_lines, table), partial(is_longer, table)
        )
        for table in document.body.get_elements("table:table")
        if table.get_attribute("table:style-name") not in hidden
    }


def _ods_text(cell: Any, line: int, column: int) -> str:
    if paragraphs := cell.get_elements("text:p"):
        text = "\n".join(part.inner_text for part in paragraphs)
        for link in cell.get_elements("descendant::text:a") if "](" in text else ():
            text = text.replace(str(link), link.inner_text)  # odfdo writes it as Markdown
        if text:
            return text
    for kind in ("string-", "", "boolean-", "date-", "time-"):
        if (value := cell.get_attribute_string(f"office:{kind}value")) is not None:
            return str(
                value.upper() if kind == "boolean-" else value if kind else f"{float(value):.15g}"
            )
    if not paragraphs and cell.get_attribute_string("table:formula"):
        from odfdo.utils import digit_to_alpha

        raise _BadCell(line, f"cell {digit_to_alpha(column)}{line}: {_NO_RESULT}")
    return ""


def _ods_lines(table: Any) -> _Lines:
    # A sheet may end in a million empty rows written as one, so repeats are counted here.
    def count(element: Any, what: str) -> int:
        return int(element.get_attribute_string(f"table:number-{what}") or 1)

    line, merges = 1, _Merges()
    for row in table.get_elements("descendant::table:table-row"):
        cells: list[str] = []
        column = 0
        for cell in row.children:
            text = _ods_text(cell, line, column)
            repeats = count(cell, "columns-repeated")
            if text and column + repeats > MAX_VALUES:
                raise _BadCell(line, f"more than {MAX_VALUES:,} cells")
            if text and cell.tag == "table:table-cell":
                cells += [""] * (column - len(cells)) + [text] * repeats
                merges.begin(column, line + count(cell, "rows-spanned") - 1, text)
            column += repeats
        repeats = count(row, "rows-repeated")
        for each in range(line, line + repeats) if cells else ():
            yield each, merges.filled(each, list(cells))
        line += repeats
