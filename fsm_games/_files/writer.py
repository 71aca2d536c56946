"""Write a table as a YAML or a JSON table file."""

import json
from collections.abc import Mapping
from enum import Enum
from pathlib import Path
from typing import Any, Literal

import yaml

from .._table.chart import Node, PlacedRow, chart_of, declared_callbacks
from .._table.frozen import frozen
from .._table.names import callback_name, key_of, listed, quoted
from .._table.parts import ROW_COLUMNS, as_tuple
from .._table.problems import Problems, TableError
from .._table.table import Table
from .statecharts.scxml_writer import write_scxml
from .statecharts.xstate_writer import write_xstate
from .table_files import Loader

FORMATS = {"yaml": ".yaml", "json": ".json", "xstate": ".json", "scxml": ".scxml"}
_STATE_KEYS = (
    "initial",
    "final",
    "on_enter",
    "on_exit",
    "on_tick",
    "task",
    "defer",
    "timed",
    "tags",
)


def dump_table(table: Table, format: Literal["yaml", "json", "xstate", "scxml"] = "yaml") -> str:
    """Return the text of a file that `load_table` reads back equal.

    One `TableError` names all that a file cannot hold, such as callables and Enum members.

    Args:
        table: The one to write. Nested tables are written out in full.
        format: `"yaml"` or `"json"`; or `"xstate"` or `"scxml"`, which read back as a table that
            plays the same.
    """
    if format not in FORMATS:
        raise ValueError(f"a table is written as one of {listed(FORMATS)}, not {format!r}")
    if not isinstance(table, Table):
        raise TypeError(f"expected a Table, not {type(table).__name__}")
    if format in ("xstate", "scxml"):
        text = (write_xstate if format == "xstate" else write_scxml)(chart_of(table))
        Loader({}).table(Path(f"the written file{FORMATS[format]}"), {}, text)
        return text
    document = _Writer(table).document()
    if format == "json":
        text = json.dumps(document, ensure_ascii=False, indent=2) + "\n"
    else:
        text = yaml.dump(document, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=2**30)
    loaded = Loader({}).table(Path(f"the written file.{format}"), {}, text)
    if loaded != table:
        raise TableError(["table: something in it would not be read back as it is"])
    return text


class _Writer:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._chart = chart_of(table)
        self._problems = Problems()

    def document(self) -> dict[str, Any]:
        chart, table = self._chart, self._table
        for callback, role, place in declared_callbacks(chart):
            what = f"{role.value} {quoted(callback_name(callback))}"
            if not isinstance(callback, str):
                self._problems.add(place, f"{what} is a callable, and a file holds only names")
            elif callback.startswith("_"):
                self._problems.add(place, f"{what} is private, and a file holds only public names")
        is_first = chart.initial is chart.root.children[0]
        document = {
            "name": table.name,
            "ignore_invalid_triggers": table.ignore_invalid_triggers,
            "initial": None if is_first else self._plain(table.initial, "table"),
        }
        document = {key: value for key, value in document.items() if value}
        if table.data is not None:
            document["data"] = self._values(table.data, "data")
        document["states"] = list(map(self._state, chart.root.children))
        document["transitions"] = list(map(self._row, chart.rows))
        self._problems.raise_any()
        return document

    def _state(self, node: Node) -> object:
        state = {"name": self._plain(node.state.name, node.place)}
        state |= self._filled(node.state, _STATE_KEYS, node.place)
        if buffer := node.state.buffer:
            state["buffer"] = _OneLine(
                {self._plain(on, node.place): float(buffer[on]) for on in buffer}
            )
        if node.state.meta:
            state["meta"] = _OneLine(self._values(node.state.meta, node.place) or {})
        if node.children:
            inside = list(map(self._state, node.children))
            return state | {"parallel" if node.parallel else "children": inside}
        return _OneLine(state) if len(state) > 1 else state["name"]

    def _row(self, placed: PlacedRow) -> object:
        _, row, place = placed
        written = {"trigger": None, "source": None, "dest": None}
        written |= self._filled(row, ROW_COLUMNS, place)
        if row.meta:
            written["meta"] = self._values(row.meta, place)
        return _OneLine(written)

    def _filled(self, part: object, keys: tuple[str, ...], place: str) -> dict[str, Any]:
        items = {
            key: [self._plain(v, place) for v in as_tuple(getattr(part, key) or None)]
            for key in keys
        }
        return {key: each[0] if len(each) == 1 else each for key, each in items.items() if each}

    def _plain(self, value: object, place: str) -> Any:
        if isinstance(value, type) or (isinstance(value, Enum) and not isinstance(value, str)):
            kind = "a class" if isinstance(value, type) else "an Enum member"
            self._problems.add(place, f"{quoted(value)} is {kind}, and a file holds only text")
        return str(key_of(value)) if isinstance(value, str) else value

    def _values(self, value: object, place: str) -> Any:
        try:
            frozen(value)
        except ValueError as error:
            self._problems.add(place, f"a file cannot hold its meta: {error}")
            return None
        if isinstance(value, Mapping):
            if not all(isinstance(key, str) for key in value):
                self._problems.add(place, "a file holds only mappings whose keys are text")
            return {key: self._values(item, place) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._values(item, place) for item in value]
        if isinstance(value, Enum):
            self._problems.add(
                place, f"{quoted(value)} is an Enum member, and a file holds only text"
            )
        return _Quoted(value) if isinstance(value, str) else value


class _OneLine(dict[str, Any]):
    pass


class _Quoted(str):
    """Text among values, where a bare word could be read as a number or as `true`."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(
    _OneLine, lambda dumper, part: dumper.represent_mapping("tag:yaml.org,2002:map", part, True)
)
_Dumper.add_representer(
    _Quoted, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", str(text), '"')
)
