"""Write an actor's steps as JSON Lines, and read them back."""

from __future__ import annotations

import json
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from .._engine.actor import Actor
from .._engine.trace import RESTORE, Step
from .._table import forms
from .._table.names import key_of
from .._table.parts import Row, as_tuple
from .errors import SaveError
from .save_reader import SaveReader
from .save_writer import save_data, save_payload
from .saves import as_save_error, checked_save, require_equal
from .schema import (
    RECORDING_FORMAT,
    RecordedStep,
    RecordingEnd,
    RecordingHeader,
    parse_json,
    validate,
    with_envelope,
    without_envelope,
)
from .text import MAX_FILE_BYTES, UnreadableFile, decode


def record(actor: Actor[Any], path: str | PathLike[str]) -> Recorder:
    """Write where `actor` is now, and then each step that it takes, to `path`.

    Use the result in a `with` block, or call its `close()`.
    """
    return Recorder(actor, Path(path))


def signature(row: Row[Any]) -> str:
    """Identify a row in a way that outlives its number."""
    sources = ", ".join(map(key_of, as_tuple(row.source)))
    dest = "(stay)" if row.dest is None else key_of(row.dest)
    return f"{key_of(row.trigger)}: {sources} -> {dest}"


class Recorder:
    def __init__(self, actor: Actor[Any], path: Path) -> None:
        self._actor = actor
        self._machine = machine = actor._machine
        start = checked_save(machine, actor.snapshot())
        rows = [signature(row) for row in machine.table.transitions]
        header = RecordingHeader(rows=rows, time_ps=actor._loop.now, start=start)
        self._saved_data = start.data
        self._file = path.open("w", encoding="utf-8", newline="\n", buffering=1)
        self._write(with_envelope(RECORDING_FORMAT, header))
        self._stop_listening = actor.listen(self._hear)

    def close(self) -> None:
        if not self._file.closed:
            self._stop_listening()
            with self._file:
                self._write(RecordingEnd(end_ps=self._actor._loop.now).plain())

    def __enter__(self) -> Recorder:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _write(self, document: dict[str, Any]) -> None:
        self._file.write(json.dumps(document, ensure_ascii=False) + "\n")

    def _hear(self, step: Step) -> None:
        try:
            with as_save_error("the step cannot be recorded, so the recording ends before it"):
                payload = self._payload(key_of(step.trigger), step.payload)
                data = save_data(self._machine, step.snapshot.data)
        except SaveError:
            self._stop_listening()
            self._file.close()
            raise
        recorded = as_recorded(step, self._actor._loop.now)
        recorded.payload = payload
        if data != self._saved_data:
            recorded.changed, self._saved_data = [data], data
        self._write(recorded.plain())

    def _payload(self, trigger: str, payload: Any) -> Any:
        if trigger == RESTORE:
            return checked_save(self._machine, payload).plain()
        if trigger == forms.TICK:
            return float(payload) if not isinstance(payload, int) else payload
        saved = save_payload(self._machine, trigger, payload)
        loaded = SaveReader(self._machine, {}).payload(trigger, saved)
        require_equal(f"the payload of {trigger!r}", payload, loaded)
        return saved


def as_recorded(step: Step, time_ps: int) -> RecordedStep:
    """The step without its payload and data."""
    return RecordedStep(
        time_ps=time_ps,
        trigger=key_of(step.trigger),
        outcome=step.outcome.value,
        rows=list(step.rows),
        left=list(map(key_of, step.left)),
        entered=list(map(key_of, step.entered)),
        states=list(map(key_of, step.snapshot.states)),
        held=list(map(key_of, step.snapshot.held)),
        error=step.error,
    )


class Recording(NamedTuple):
    header: RecordingHeader
    entries: Iterator[tuple[str, RecordedStep | RecordingEnd]]  # each with its file and line


def read_recording(path: str | PathLike[str]) -> Recording:
    documents = _documents(Path(path))
    place, first = next(documents, (f"{path}", None))
    header = validate(RecordingHeader, without_envelope(first, RECORDING_FORMAT, place), place)

    def entries() -> Iterator[tuple[str, RecordedStep | RecordingEnd]]:
        for place, document in documents:
            if isinstance(document, dict) and "end_ps" in document:
                yield place, validate(RecordingEnd, document, place)
                continue
            step = validate(RecordedStep, document, place)
            if max(step.rows, default=0) > len(header.rows):
                raise SaveError(f"{place} is damaged: it names a row that the header lacks")
            yield place, step

    return Recording(header, entries())


def _documents(path: Path) -> Iterator[tuple[str, Any]]:
    with path.open("rb") as file:
        lines = iter(lambda: file.readline(MAX_FILE_BYTES + 1), b"")
        for number, line in enumerate(lines, 1):
            try:
                text = decode(line, path, number)
            except UnreadableFile as error:
                raise SaveError(str(error)) from None
            if text.strip():
                yield f"{path}:{number}", parse_json(text, f"{path}:{number}")
