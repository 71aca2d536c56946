"""Save one snapshot as text, and load it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .._core.errors import as_save_error
from .._core.keep.values import is_value
from .._runtime.machine import Machine, planners_of
from .._runtime.snapshot import Snapshot, as_snapshot, value_for
from .._table.names import Name, renaming
from .._table.parts import Data
from .schema import (
    SAVE,
    SavedSnapshot,
    checked,
    parse_json,
    to_json,
    with_envelope,
    without_envelope,
)
from .snapshots import Loading, Migrate, checked_save


def dump_snapshot(machine: Machine[Data], snapshot: Snapshot[Data]) -> str:
    """Return a `snapshot` of `machine` as JSON, or raise `SaveError` if it would not load alike."""
    value = value_for(planners_of(machine).pure, snapshot)
    with as_save_error("the snapshot cannot be saved"):
        return to_json(with_envelope(SAVE, checked_save(value)), "the save", indent=2)


def load_snapshot(
    machine: Machine[Data],
    text: str | bytes,
    renamed: Mapping[Any, Name] | None = None,
    *,
    into: Data | None = None,
    migrate: Migrate | None = None,
    machines: Iterable[Machine] = (),
    on_load: Callable[[Data], object] | None = None,
) -> Snapshot[Data]:
    """Read a save, even from before the table was edited. It imports nothing.

    A save that does not fit raises `SaveError` with every mismatch.

    Args:
        machine: The one that the snapshot is to be of.
        text: What `dump_snapshot` returned.
        renamed: Old names of states, triggers, tables and classes, with the new ones.
        into: The object that `resume` or `restore` will fill. By default a new one is made.
        migrate: Turns the old data's JSON into the new.
        machines: Those of any snapshots inside the data.
        on_load: Called with the filled object, to give it what a save leaves out.
    """
    planner = planners_of(machine).pure
    if into is not None and is_value(into):
        raise TypeError("into= is for an object that can change; a value is made anew")
    version, body = without_envelope(parse_json(text, "the save"), SAVE, "the text")
    saved = checked(SavedSnapshot, body, "the save")
    loading = Loading(version, renaming(renamed), [planners_of(each).pure for each in machines])
    with as_save_error("the save does not fit the machine"):
        return as_snapshot(loading.snapshot(planner, saved, into, migrate, on_load))
