"""A recording, laid out for the HTML page."""

import json
from collections import defaultdict
from os import PathLike
from typing import Any

from .._engine.memory import PICOSECONDS
from .._engine.trace import RESTORE
from .._table.names import printable
from .._table.table import Table
from .errors import SaveError
from .recording import read_recording, signature
from .schema import RecordedStep


def read_timeline(table: Table[Any], path: str | PathLike[str]) -> list[dict[str, object]]:
    """The start, then each step. States and rows are numbered as in `table`, as it is today."""
    header, entries = read_recording(path)
    numbers: defaultdict[str, list[int]] = defaultdict(list)
    for number, row in reversed(list(enumerate(table.transitions, 1))):
        numbers[signature(row)].append(number)
    row_numbers = [numbers[row].pop() if numbers[row] else None for row in header.rows]

    def missing(place: str, what: str) -> SaveError:
        return SaveError(f"{place}: the recording is of another table; this one has no {what}")

    def state_numbers(names: list[str], place: str) -> list[int]:
        for name in names:
            if table._chart.find(name) is None:
                raise missing(place, f"state {name!r}")
        return [table._chart.nodes[name].order for name in names]

    timeline: list[dict[str, object]] = [
        {
            "time": header.time_ps / PICOSECONDS,
            "states": state_numbers(header.start.states, f"{path}:1"),
            "rows": [],
            "data": _shown(header.start.data),
        }
    ]
    for place, step in entries:
        if not isinstance(step, RecordedStep):
            continue
        for number in step.rows:
            if row_numbers[number - 1] is None:
                raise missing(place, f"row {header.rows[number - 1]!r}")
        moment: dict[str, object] = {
            "time": step.time_ps / PICOSECONDS,
            "states": state_numbers(step.states, place),
            "rows": [row_numbers[number - 1] for number in step.rows],
            "trigger": printable(step.trigger),
            "outcome": step.error or step.outcome,
        }
        if step.payload is not None and step.trigger != RESTORE:
            moment["payload"] = _shown(step.payload)
        if step.changed:
            moment["data"] = _shown(step.changed[0])
        timeline.append(moment)
    return timeline


def _shown(value: object, indent: str = "") -> str:
    """JSON with short parts on one line. As text, since JavaScript would round big numbers."""
    if isinstance(value, dict) and "fingerprint" in value and "states" in value:
        value = {"states": value["states"], "data": value.get("data")}  # a snapshot inside the data
    flat = json.dumps(value, ensure_ascii=False)
    inner = indent + "  "
    if isinstance(value, dict) and len(flat) > 60:
        lines = [f"{inner}{_shown(key)}: {_shown(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and len(flat) > 60 and isinstance(value[0], dict | list):
        return "[\n" + ",\n".join(inner + _shown(item, inner) for item in value) + f"\n{indent}]"
    return flat
