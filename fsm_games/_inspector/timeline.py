"""A recording, laid out for the page as moments: the start, and then each step."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from os import PathLike
from typing import Any

from .._core.errors import SaveError
from .._core.passing import signature
from .._core.timers.timer import PICOSECONDS
from .._runtime.step_record import RESTORE
from .._saves.digests import callbacks_text
from .._saves.recording.outline import outline, payload_outline
from .._saves.recording.recorder import read_recording
from .._saves.schema import Document
from .._table.chart import Chart, Node
from .._table.forms import TICK
from .._table.names import printable

Moment = dict[str, Any]

_LONGEST_FRAME = PICOSECONDS // 8


def moment_of(
    time_ps: int, trigger: str, outcome: str, states: list[Node], held: list[str], is_news: bool
) -> Moment:
    """What every moment has. States are numbered as in the diagram.

    A tick `is_news` if it moves, or fires a row that the tick before did not. For other events,
    `Polling` tells. The page folds the steps that are no news.
    """
    return {
        "time": time_ps / PICOSECONDS,
        "trigger": printable(trigger),
        "outcome": outcome,
        "states": [node.order for node in states],
        "held": list(map(printable, held)),
        "rows": [],  # each as its number, and that of the state that it fired from
        "routine": not is_news and outcome in ("fired", "refused"),
    }


class Polling:
    """Tells which events a loop sends in every frame, as one that has no `tick` does."""

    def __init__(self) -> None:
        # By trigger: its time, its rows, and how often it had those in a row.
        self._latest: dict[str, tuple[int, object, int]] = {}
        self._polled: set[str] = set()

    def is_news(self, trigger: str, now: int, rows: Sequence[object], has_moved: bool) -> bool:
        then, rows_then, repeats = self._latest.get(trigger, (now, None, 0))
        repeats = repeats + 1 if rows == rows_then else 0
        self._latest[trigger] = now, rows, repeats
        if has_moved or trigger.endswith(")"):  # a timeout or a restore is never polled
            return True
        # With no clock to go by, only a long run of refusals tells.
        if repeats and (0 < now - then < _LONGEST_FRAME or (not rows and repeats > 10)):
            self._polled.add(trigger)
            return False
        return bool(rows) or trigger not in self._polled


def read_timeline(chart: Chart, path: str | PathLike[str]) -> list[Moment]:
    _, header, entries = read_recording(path)
    rows = _rows_today(chart, header)

    def missing(place: str, what: str) -> SaveError:
        return SaveError(f"{place}: the recording is of another table; this one has no {what}")

    def states(names: list[str], place: str) -> list[Node]:
        for name in names:
            if chart.find(name) is None:
                raise missing(place, f"state {name!r}")
        return [chart.nodes[name] for name in names]

    start = header["start"]
    active = states(start["states"], f"{path}:1")
    held = [event["trigger"] for event in (*start.get("held", ()), *start.get("buffered", ()))]
    first = moment_of(header["time_ps"], "", "", active, held, is_news=True)
    started = (rows[number - 1] for number in header.get("start_rows", ()) if number <= len(rows))
    first |= {
        "data": header.get("shown") or outline(start["data"]),
        "suspended": list(_suspended_in(start)),
        "rows": [[each[0], None] for each in started if len(each) == 1],
    }
    timeline, released, usual_rows = [first], list[str](), set[int]()
    polling = Polling()
    for place, step in entries:
        if "end_ps" in step:
            continue
        rows = _rows_today(chart, header) if step.get("new_rows") else rows
        before, active = active, states(step["states"], place)
        is_news = bool(step.get("left") or step.get("entered")) or active != before
        if step["trigger"] == TICK:
            is_news |= not usual_rows.issuperset(step.get("rows", ()))
            usual_rows = set(step.get("rows", ()))
        else:
            is_news = polling.is_news(
                step["trigger"], step["time_ps"], step.get("rows", ()), is_news
            )
        outcome = printable(step.get("error") or step["outcome"])
        moment = moment_of(
            step["time_ps"], step["trigger"], outcome, active, step.get("held", []), is_news
        )
        moment["suspended"] = list(map(printable, step.get("suspended", ())))
        for index, number in enumerate(step.get("rows", ())):
            match rows[number - 1]:
                case []:
                    raise missing(place, f"row {header['rows'][number - 1]!r}")
                case [today]:
                    moment["rows"].append([today, _source(chart, today, step, index, before)])
                case several:
                    moment.setdefault("unsure", []).append(several)
        if step["trigger"] == RESTORE:
            released = []
            payload = step.get("payload")
            moment |= (
                {"data": outline(payload["data"])}
                if isinstance(payload, dict) and "data" in payload
                else {}
            )
        else:
            if released[:1] == [step["trigger"]]:
                moment["released"] = bool(released.pop(0))
            is_dropped = step["trigger"].startswith("buffer(")
            released[:0] = (
                []
                if is_dropped
                else [trigger for trigger in held if trigger not in step.get("held", ())]
            )
            if step.get("payload") not in (None, {"$unsaved": True}):
                shown = step.get("payload_shown")
                moment["payload"] = shown or payload_outline(step["trigger"], step["payload"])
        if step.get("shown") or step.get("changed"):
            moment["data"] = step.get("shown") or outline(step["changed"][0])
        held = step.get("held", [])
        timeline.append(moment)
    return timeline


def _suspended_in(saved: Document) -> Iterator[str]:
    for each in (one for stack in saved.get("stacks", ()) for one in stack["suspended"]):
        yield printable(", ".join(each["states"]))
        yield from _suspended_in(each)


def _rows_today(chart: Chart, header: Document) -> list[list[int]]:
    """For each recorded row, the rows that it may be in the table as it is now: at best, one."""
    alike, recorded = defaultdict(list), defaultdict(list)
    for number, row, _ in chart.rows:
        alike[signature(row)].append((number, callbacks_text(row)))
    for wild in (each for each in chart.transitions if each.is_wild):
        alike[signature(wild.row, wild.trigger)].append((wild.number, callbacks_text(wild.row)))
    texts = dict(enumerate(header.get("callbacks", ())))
    for index, name in enumerate(header["rows"]):
        recorded[name].append(texts.get(index))

    def matches(index: int, name: str) -> list[int]:
        same = [number for number, text in alike[name] if text == texts.get(index)]
        if not same and len(recorded[name]) > len(alike[name]) == 1:
            return []  # the one that is left may be any of them
        return same or [number for number, _ in alike[name]]

    return [matches(*each) for each in enumerate(header["rows"])]


def _source(chart: Chart, row: int, step: Document, index: int, before: list[Node]) -> int | None:
    for name in step.get("sources", ())[index : index + 1]:
        return chart.nodes[name].order if chart.find(name) else None
    # Version 1 did not record it, so it is the innermost source that was active.
    seen = {node.key for leaf in before for node in leaf.path} | set(step.get("entered", ())) - set(
        step["states"]
    )
    sources = [
        each.source for each in chart.transitions if each.number == row and each.source.key in seen
    ]
    return (
        max(sources, key=lambda node: (node.key in step.get("left", ()), len(node.path))).order
        if sources
        else None
    )
