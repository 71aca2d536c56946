"""`track`: our tools, on a program that `transitions` goes on running."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import transitions

from .._converting.reader import TOGETHER
from .._core.keep.keeping import Codecs, Keeping
from .._runtime.actor import Followed
from .._runtime.machine import Machine
from .._runtime.snapshot import Snapshot
from .._runtime.step_record import Step
from .._table.names import Name
from .run import TrackedRun


def track(
    machine: transitions.Machine,
    model: object = None,
    *,
    ignore: str | Iterable[str] = (),
    keep: str | Iterable[str] | None = None,
    codecs: Codecs | None = None,
) -> Tracker:
    """Give undo, saves, diagrams and the live page to a program that `transitions` runs.

    The result has `state`, `states`, `is_in`, `has_tag`, `data`, `machine`, `snapshot`,
    `restore`, `save`, `load`, `listen` and `close`. `diagram`, `watch` and `record` take it.

    Args:
        machine: Any machine of `transitions`. Nothing about its play changes.
        model: The one to follow. It may be left out if the machine has only one.
        ignore: Attributes of the model that snapshots leave out.
        keep: The only attributes that snapshots hold. By default they hold all.
        codecs: As for `Machine`.
    """
    if not isinstance(machine, transitions.Machine):
        raise TypeError(f"track takes a transitions.Machine, not {type(machine).__name__}")
    if model is None and len(machine.models) != 1:
        count = len(machine.models)
        raise ValueError(f"the machine has {count} models; say which, as in track(machine, model)")
    model = machine.models[0] if model is None else model
    return Tracker(TrackedRun(machine, model, Keeping.of(keep, ignore, codecs)))


class Tracker(Followed):
    """One model of a `transitions` machine. Its states are named as that machine names them."""

    def __init__(self, run: TrackedRun, /) -> None:
        self._run, self._actor = run, run.actor

    @property
    def machine(self) -> Machine:
        """Our machine for the tracked one, as that is now."""
        with self._run.locked():
            return self._run.adapter.machine

    @property
    def data(self) -> Any:
        """The model."""
        return self._run.data

    @property
    def state(self) -> Name:
        """The innermost state that holds all the active ones."""
        with self._run.locked():
            state = self._actor.state
            return state if state == TOGETHER else self._names([state])[0]

    @property
    def states(self) -> tuple[Name, ...]:
        """The innermost active states."""
        with self._run.locked():
            return self._names(self._actor.states)

    def _names(self, states: Iterable[Name]) -> tuple[Name, ...]:
        adapter, chart = self._run.adapter, self._run.program.chart
        return tuple([adapter.name_of(node) for node in filter(None, map(chart.find, states))])

    def is_in(self, state: Name) -> bool:
        """Tell whether `state` is active, at any depth."""
        with self._run.locked():
            return all(map(self._run.is_in, self._run.adapter.nodes_in(state)))

    def has_tag(self, tag: Name) -> bool:
        """Tell whether an active state has this `tag`, under the `Tags` feature."""
        with self._run.locked():
            return self._actor.has_tag(tag)

    def snapshot(self) -> Snapshot:
        """The model's state and its data."""
        with self._run.locked():
            return self._run.snapshot()

    def restore(self, snapshot: Snapshot) -> None:
        """Put the model back as it was in `snapshot`. No callbacks run."""
        with self._run.locked():
            self._run.restore(snapshot)

    def save(self) -> str:
        """The model's state and its data as text, or `SaveError` with all that cannot be saved."""
        with self._run.locked():
            return self._run.save()

    def load(
        self,
        text: str | bytes,
        renamed: Mapping[Any, Name] | None = None,
        *,
        migrate: Callable[[Any], Any] | None = None,
        on_load: Callable[[Any], object] | None = None,
    ) -> None:
        """Fill the model, and the objects inside it, from a save. No constructor or callback runs.

        Args:
            text: What `save` returned.
            renamed, migrate, on_load: As for `load_snapshot`.
        """
        from .._saves.saves import load_snapshot  # pydantic is slow to import

        with self._run.locked():
            machine = self._run.adapter.machine
            loaded = load_snapshot(machine, text, renamed, migrate=migrate, on_load=on_load)
            self._run.restore(loaded)

    def listen(self, listener: Callable[[Step], object]) -> Callable[[], None]:
        """Call `listener` with a `Step` as each event ends. Returns a function that stops it.

        If the listener raises, that is logged, and the program goes on.
        """
        return self._run.listen_to_ends(listener)

    def close(self) -> None:
        """Stop following the model's events."""
        self._run.close()

    def __deepcopy__(self, memo: object) -> None:
        """A model that holds its tracker still copies and pickles. The copy has None there."""

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, ("", "no tracker", None)
