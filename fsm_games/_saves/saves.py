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
    """Return `snapshot` as JSON, or raise `SaveError` if it would not come back the same."""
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

    `renamed` maps old names of states, triggers and tables to new ones, and `migrate` turns the
    old data's JSON into the new. `into` is the object that kept values will be written onto.
    `machines` are those of any snapshots inside the data. A save that does not fit raises
    `SaveError` with every mismatch.
    """
    planner = planners_of(machine).pure
    if into is not None and is_value(into):
        raise TypeError("into= is for an object that can change; a value is made anew")
    version, body = without_envelope(parse_json(text, "the save"), SAVE, "the text")
    saved = checked(SavedSnapshot, body, "the save")
    loading = Loading(version, renaming(renamed), [planners_of(each).pure for each in machines])
    with as_save_error("the save does not fit the machine"):
        return as_snapshot(loading.snapshot(planner, saved, into, migrate, on_load))
