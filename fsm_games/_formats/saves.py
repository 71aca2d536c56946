import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from .._engine.machine import Machine
from .._engine.position import Snapshot
from .._table.names import Name, key_of, printable
from .._table.parts import Data
from .errors import SaveError
from .save_reader import SaveReader
from .save_writer import save_snapshot
from .schema import (
    SAVE_FORMAT,
    SavedSnapshot,
    parse_json,
    validate,
    with_envelope,
    without_envelope,
)
from .values import Misfit

TYPING_ADVICE = (
    "Data is typed by the machine's data_type and its annotations, and a payload by the "
    "annotation on a callback's second parameter; both must compare by value"
)


def dump_snapshot(machine: Machine[Data], snapshot: Snapshot[Data]) -> str:
    """Return `snapshot` as versioned JSON, or raise `SaveError` if it would not come back equal."""
    document = with_envelope(SAVE_FORMAT, checked_save(machine, snapshot))
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n"


def load_snapshot(
    machine: Machine[Data], text: str, renamed: Mapping[Any, Name] | None = None
) -> Snapshot[Data]:
    """Read a save, even from before the table was edited. Nothing is imported or run.

    `renamed` maps old names of states, triggers and tables to new ones. A save that does not
    fit raises `SaveError` with every mismatch.
    """
    body = without_envelope(parse_json(text, "the save", is_save=True), SAVE_FORMAT, "the text")
    saved = validate(SavedSnapshot, body, "the save")
    with as_save_error("the save does not fit the machine"):
        return reader_for(machine, renamed).snapshot(saved)


def reader_for(machine: Machine[Any], renamed: Mapping[Any, Name] | None) -> SaveReader:
    return SaveReader(machine, {key_of(old): key_of(new) for old, new in (renamed or {}).items()})


def checked_save(machine: Machine[Any], snapshot: Snapshot[Any]) -> SavedSnapshot:
    machine._check_fits(snapshot)
    with as_save_error("the snapshot cannot be saved"):
        saved = save_snapshot(machine, snapshot)
        loaded = SaveReader(machine, {}).snapshot(saved)
        require_equal("data", snapshot.data, loaded.data)
        require_equal("the held events", snapshot._memory.held, loaded._memory.held)
    return saved


def require_equal(place: str, value: object, loaded: object) -> None:
    if loaded is not value and loaded != value:
        raise Misfit(f"{place}: {value!r:.200} would come back as {loaded!r:.200}. {TYPING_ADVICE}")


@contextmanager
def as_save_error(summary: str) -> Iterator[None]:
    try:
        yield
    except Misfit as misfit:
        raise SaveError("\n  ".join([f"{summary}:", *map(printable, misfit.args)])) from None
