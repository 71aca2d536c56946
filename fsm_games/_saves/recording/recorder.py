"""Write an actor's steps as JSON Lines, and read them back."""

from __future__ import annotations

import builtins
import json
import warnings
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from ..._core.errors import Mismatch, SaveError, as_save_error
from ..._core.keep.captured import Captured
from ..._core.keep.values import is_value
from ..._core.keep.walk import NO_OBJECTS
from ..._core.outcome import FIRED
from ..._core.step.memory import suspensions_in
from ..._core.step.run import Value
from ..._core.timers.timer import SLACK
from ..._runtime.actor import START_ROWS, Actor, Followed, actor_behind, run_of
from ..._runtime.loop import HEAR_OF_CTRL_C, Loop
from ..._runtime.snapshot import present_value, value_for, value_of
from ..._runtime.step_record import RESTORE, Step, details_of, position_of, step_of
from ..._table import forms
from ..._table.limits import MAX_FILE_BYTES
from ..._table.names import key_of
from ..digests import row_key
from ..schema import (
    RECORDING,
    VERSIONS,
    Document,
    RecordedStep,
    RecordingEnd,
    RecordingHeader,
    checked,
    parse_json,
    to_json,
    with_envelope,
    without_envelope,
)
from ..snapshots import Saving, checked_save
from ..values.registry import registry_of
from .outline import outline, payload_outline


def record(
    actor: Actor | Followed, path: str | PathLike[str], *, payloads: bool = False
) -> Recorder:
    """Write where an actor is now, and then each step that it takes, to a file.

    Use the result in a `with` block, or call its `close()`.

    Args:
        actor: An actor, or what `track` returned.
        path: The file to write. It holds JSON Lines.
        payloads: Whether to write the arguments of a tracker's triggers, which may be passwords.
            An actor's are always written, since a replay needs them.
    """
    if not isinstance(actor := actor_behind(actor), Actor):
        advice = "record one of its actors, or save it all with dump_world"
        raise TypeError(f"record takes one Actor, not a {type(actor).__name__}; {advice}")
    return Recorder(actor, Path(path), payloads)


class Recorder:
    def __init__(self, actor: Actor, path: Path, payloads: bool) -> None:
        actor.triggers  # noqa: B018 (it catches up with the clock, and with an attached object)
        self._run = run = run_of(actor)
        self._planner = run.configuration.planner.pure
        self._program = program = self._planner.program
        self._hides_payloads = bool(program.tracking) and not payloads
        self._rows = [row_key(placed.row) for placed in program.chart.rows]
        self._unsaved = ""  # why it holds no data
        self._held: Any = None  # the data before the next step, parts of which a payload may name
        with as_save_error("the actor cannot be recorded"):
            start = self._start(actor)
        self._saved_data, self._shown = json.dumps(start["data"]), self._outline()
        header = {
            "rows": [name for name, _ in self._rows],
            "callbacks": [callbacks for _, callbacks in self._rows],
            "start_rows": list(START_ROWS.get(actor, ())),
            "time_ps": run.now,
            "start": start,
            "shown": self._shown,
        } | ({"unsaved": self._unsaved} if self._unsaved else {})
        first_line = to_json(with_envelope(RECORDING, header), "the start of the recording")
        self._file = path.open("w", encoding="utf-8", newline="\n", buffering=1)
        self._file.write(first_line)
        self._stop_listening = actor.listen(self._hear)
        HEAR_OF_CTRL_C.add(self)

    def _start(self, actor: Actor) -> Document:
        """Save the start. If its data cannot be saved, record the steps for the page alone."""
        run = self._run
        try:
            value = value_of(actor.snapshot())
            self._held = value[1]
            return checked_save(value)
        except (Mismatch, TypeError, ValueError) as error:
            refers_to_others = run.loop.objects is not NO_OBJECTS and "dump_world" in str(error)
            if is_value(run.data) or refers_to_others:
                advice = ["no replay could follow it; leave that out with ignore= or keep="]
                raise Mismatch(*error.args, *advice * refers_to_others) from None
            self._unsaved, self._held = str(error.args[0]), None
        return self._saved(present_value(run, None))

    def _outline(self) -> Any:
        return outline(self._run.data, self._program.keeping)

    def close(self) -> None:
        if not self._file.closed:
            now, timers = self._run.now, self._run.memory.timers
            is_due = {"timer_is_due": True} if timers and timers[0][0] <= now + SLACK else {}
            self._stop_listening()
            with self._file:
                self._file.write(to_json({"end_ps": now, **is_due}, "the end"))

    def __enter__(self) -> Recorder:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _hear(self, step: Step) -> None:
        try:
            with as_save_error("the step cannot be recorded, so the recording ends before it"):
                self._file.write(to_json(self._line(step), "the step"))
        except Exception:  # a later step would leave a gap
            self._stop_listening()
            with suppress(OSError):
                self._file.close()
            raise

    def after_ctrl_c(self, loop: Loop) -> None:
        """Record where the actor is, as a restore, since Ctrl-C may have hidden a step."""
        if loop is self._run.loop and not self._file.closed and not self._unsaved:
            self._saved_data = ""
            self._hear(step_of(self._run, RESTORE, None, FIRED))

    def _line(self, step: Step) -> Document:
        line = {"time_ps": self._run.now, **as_recorded(step)}
        if (program := self._run.program) is not self._program:
            if not program.tracking:
                raise Mismatch("the actor was swapped onto another machine; begin a new recording")
            line |= self._renumbered([row_key(program.chart.rows[n - 1].row) for n in step.rows])
        if self._hides_payloads and step.payload is not None and step.trigger != RESTORE:
            line["payload"] = {"$unsaved": True}
        elif (payload := self._payload(line["trigger"], step.payload)) is not None:
            line["payload"] = payload
            if line["trigger"] not in (RESTORE, forms.TICK) and type(payload) in (list, dict):
                line["payload_shown"] = payload_outline(
                    line["trigger"], step.payload, program.keeping
                )
        has_changed = True
        if not self._unsaved:
            self._held = value_of(step.snapshot)[1]
            saved = Saving().data(registry_of(self._program), self._held)["data"]
            if has_changed := (text := json.dumps(saved)) != self._saved_data:  # 1 is not true
                line["changed"], self._saved_data = [saved], text
        if has_changed and ((shown := self._outline()) != self._shown or "changed" in line):
            line["shown"] = self._shown = shown
        return line

    def _renumbered(self, fired: list[tuple[str, str]]) -> Document:
        """A tracked machine's rows have changed. The new ones are numbered after the header's."""
        new = [each for each in dict.fromkeys(fired) if each not in self._rows]
        self._rows += new
        added = [{"row": name, "callbacks": callbacks} for name, callbacks in new]
        found: Document = {
            "new_rows": added,
            "rows": [self._rows.index(each) + 1 for each in fired],
        }
        return {key: each for key, each in found.items() if each}

    def _saved(self, value: Value) -> Document:
        return Saving().position(value) | {"data": None} if self._unsaved else checked_save(value)

    def _payload(self, trigger: str, payload: Any) -> Any:
        if trigger == RESTORE:
            return self._saved(value_for(self._run.configuration.planner.pure, payload))
        if trigger == forms.TICK:
            is_exact = isinstance(payload, Fraction | Decimal)
            plain = payload if isinstance(payload, int) else float(payload)
            return {f"${type(payload).__name__}": str(payload)} if is_exact else plain
        if trigger == forms.FAILED and isinstance(payload, Exception):
            return _error_as_json(payload)
        try:
            saving = Saving(checks=True)
            if type(self._held) is Captured and not is_value(payload):
                saving.data(registry_of(self._program), self._held)
            return saving.payload(self._program, trigger, payload)
        except Mismatch:
            if not self._unsaved and not self._program.tracking:
                raise
            return {"$unsaved": True}


def _error_as_json(error: Exception) -> Document:
    """Record an error as its nearest built-in class, since loading imports nothing."""
    kind = next(each for each in type(error).__mro__ if getattr(builtins, each.__name__, 0) is each)
    args = [each if type(each) in (int, float, str) else str(each) for each in error.args]
    return {"$error": kind.__name__, "args": args}


def as_recorded(step: Step) -> Document:
    """The step without its time, its payload and its data."""
    details, stacks = details_of(step), value_of(position_of(step))[2].stacks
    line = {
        "trigger": key_of(step.trigger),
        "outcome": step.outcome.value,
        "rows": list(step.rows),
        "sources": [each.transition.source.key for each in details.fired if each.transition],
        "left": list(map(key_of, step.left)),
        "entered": list(map(key_of, step.entered)),
        "states": list(map(key_of, position_of(step).states)),
        "held": list(map(key_of, position_of(step).held)),
        "suspended": [", ".join(each.leaves) for each in suspensions_in(stacks)],
        "error": step.error,
        "interrupted": details.was_interrupted,
        "task": details.task_state,
    }
    return {key: value for key, value in line.items() if value}


class Recording(NamedTuple):
    version: int
    header: Document
    entries: Iterator[tuple[str, Document]]  # the steps and the end, each with its file and line


def read_recording(path: str | PathLike[str]) -> Recording:
    lines = _lines(Path(path))
    place, first = next(lines, (f"{path}", b"null"))
    if first.strip() == b"{" and Path(path).stat().st_size <= MAX_FILE_BYTES:
        _refuse_a_save(Path(path))
    version, body = without_envelope(parse_json(first, place), RECORDING, place)
    header = checked(RecordingHeader, body, place)

    def entries() -> Iterator[tuple[str, Document]]:
        document: Any = {}
        for place, line in lines:
            try:
                document = parse_json(line, place)
            except SaveError:
                if line.endswith((b"\n", b"\r")) or len(line) > MAX_FILE_BYTES:
                    raise
                break  # the writer was cut off in the middle of this line
            is_end = isinstance(document, dict) and "end_ps" in document
            checked(RecordingEnd if is_end else RecordedStep, document, place)
            for new in document.get("new_rows", ()):
                header["rows"].append(new["row"])
                header.setdefault("callbacks", []).append(new["callbacks"])
            if max(document.get("rows", ()), default=0) > len(header["rows"]):
                raise SaveError(f"{place} is damaged: it names a row that the header lacks")
            yield place, document
        if "end_ps" not in document:
            cause = "was cut off, or is still being written; it is read to its last whole step"
            warnings.warn(f"{path} {cause}", UserWarning, stacklevel=3)

    return Recording(version, header, entries())


def _refuse_a_save(path: Path) -> None:
    try:
        document = parse_json(path.read_bytes(), str(path))
    except SaveError:
        return
    if document.get("format") in set(VERSIONS) - {RECORDING}:
        without_envelope(document, RECORDING, str(path))


def _lines(path: Path) -> Iterator[tuple[str, bytes]]:
    with path.open("rb") as file:
        lines = iter(lambda: file.readline(MAX_FILE_BYTES + 1), b"")
        yield from ((f"{path}:{n}", line) for n, line in enumerate(lines, 1) if line.strip())
