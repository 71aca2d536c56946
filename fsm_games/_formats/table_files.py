from os import PathLike
from pathlib import Path
from typing import Any

from .._table.names import hint
from .._table.problems import Problems, TableError
from .._table.table import Table
from .csv_reader import read_csv
from .document import TABLE_KEYS, DocumentReader
from .json_reader import read_json
from .text import UnreadableFile, read_text
from .yaml_reader import read_yaml

_DOCUMENT_READERS = {".yaml": read_yaml, ".yml": read_yaml, ".json": read_json}
TABLE_ENDINGS = (*_DOCUMENT_READERS, ".csv", ".tsv")


def load_table(path: str | PathLike[str], **overrides: Any) -> Table[Any]:
    """Read a `.yaml`, `.json` or `.csv` table. `overrides` are keywords of `Table`.

    Callbacks stay names, and nothing is imported or run. One `TableError` lists every mistake,
    each with its line.
    """
    path = Path(path)
    for key in overrides:
        if key not in TABLE_KEYS:
            raise TypeError(f"load_table() has no keyword {key!r}{hint(key, TABLE_KEYS)}")
    problems = Problems()
    try:
        keywords = _read_keywords(path, overrides, problems)
        for key in ("states", "transitions"):
            if key not in keywords:
                raise UnreadableFile(f"{path}: the key {key!r} is missing")
        table: Table[Any] = Table(**keywords)
    except UnreadableFile as error:
        raise TableError([*problems.messages, str(error)]) from None
    except TableError as error:
        placed = [
            f"{path}{text[5:]}" if text.startswith("table: ") else text for text in error.errors
        ]
        raise TableError([*problems.messages, *placed]) from None
    problems.raise_any()
    return table


def _read_keywords(path: Path, overrides: dict[str, Any], problems: Problems) -> dict[str, Any]:
    ending = path.suffix.lower()
    if ending not in TABLE_ENDINGS:
        advice = (
            "; save a spreadsheet as 'CSV UTF-8'" if ending in (".xlsx", ".xls", ".ods") else ""
        )
        raise UnreadableFile(f"{path}: a table file ends in .yaml, .json or .csv{advice}")
    text = read_text(path)
    if ending in _DOCUMENT_READERS:
        document = _DOCUMENT_READERS[ending](text, path, problems)
        return DocumentReader(path, problems).keywords(document) | overrides
    sheet = read_csv(text, path, problems, overrides.get("states"))
    return sheet | overrides | {"states": sheet["states"]}
