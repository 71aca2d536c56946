"""`Snapshot`, and what it has in common with an actor: it can tell where it is."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import Any, Generic

from .._core.callbacks.call_sites import CallContext
from .._core.callbacks.subject import Subject
from .._core.keep.captured import Captured, as_data, leaving_alone
from .._core.keep.layouts import Reference
from .._core.keep.parts import set_quietly
from .._core.step.memory import Memory, first_due, rebased, with_timers
from .._core.step.microsteps import by_region
from .._core.step.planner import Planner
from .._core.step.run import Configuration, Run, Value
from .._core.step.triggers import state_of
from .._core.timers.buffer import held_triggers
from .._core.timers.cooldown import cooling_until
from .._core.timers.stopwatch import no_stopwatch, reading
from .._core.timers.timeout import Timeout
from .._core.timers.timer import to_seconds
from .._table.chart import Chart, Scope, entry_set, leaves_among
from .._table.names import Name, hint, key_of, listed, quoted
from .._table.parts import Data, as_tuple
from .attach.helpers import add_helpers, attribute_value, helper_of
from .holding import subject_of, uncaptured


class StateQueries(Reference, Generic[Data]):
    __slots__ = ()

    _configuration: Configuration
    _data: Any
    _memory: Memory  # its timers count from 0

    @property
    def states(self) -> tuple[Name, ...]:
        """The active leaves, in declared order."""
        nodes = self._configuration.program.chart.nodes
        return tuple([nodes[leaf].state.name for leaf in self._configuration.leaves if leaf])

    @property
    def state(self) -> Name:
        """The innermost state that holds all the active leaves: without regions, the leaf."""
        configuration = self._configuration
        return state_of(configuration.program.chart, configuration.leaves)

    @property
    def done(self) -> bool:
        """True in a top-level final state."""
        return self._configuration.done

    @property
    def held(self) -> tuple[Name, ...]:
        """The triggers of the events that are waiting: deferred, then buffered, oldest first."""
        declared = self._configuration.program.chart.triggers
        return tuple([declared[trigger] for trigger in held_triggers(self._memory)])

    @property
    def next_timeout(self) -> float | None:
        """The seconds until a timeout, a cooldown or a buffer runs out, or None if none will."""
        due = first_due(self._memory)
        return None if due is None else to_seconds(due)

    def time_left(self, name: Name) -> float | None:
        """The seconds until the state or cooldown of this `name` runs out; None if it won't."""
        program, memory = self._configuration.program, self._memory
        node = program.chart.find(name)
        guards = program.cooldowns.by_name.get(key_of(name)) if name else None
        if node is None and not guards:
            nearest = hint(name, filter(None, [*program.chart.nodes, *program.cooldowns.by_name]))
            raise ValueError(f"no state or cooldown is named {quoted(name)}{nearest}")
        timeouts = (
            due for due, t in memory.timers if node and type(t) is Timeout and t.state == node.key
        )
        due = next(timeouts, None)
        if due is None and guards:
            due = cooling_until(memory.timers, guards[0].trigger, 0)
        return None if due is None else to_seconds(due)

    def elapsed(self, state: Name) -> float | None:
        """The seconds for which `state` has been active, or None if it is not active.

        The state must be `timed`, or have a callback that reads `elapsed`.
        """
        program = self._configuration.program
        if (node := program.chart.find(state)) is None:
            raise unknown_state(program.chart, state)
        if node not in program.timed_states:
            raise no_stopwatch(node.key)
        return reading(self._memory.timers, node.key, 0)

    def is_in(self, name: Name) -> bool:
        """Tell whether the state of this `name` is active, at any depth, and not suspended."""
        configuration = self._configuration
        chart = configuration.program.chart
        node = chart.nodes.get(name) if name and type(name) is str else chart.find(name)
        if node is None:
            raise unknown_state(chart, name)
        return chart.is_active(node, configuration.leaves)

    def has_tag(self, tag: Name) -> bool:
        """Tell whether a state with this `tag` is active, at any depth, and not suspended."""
        return self._configuration.program.chart.has_tag(tag, self._configuration.leaves)

    def __repr__(self) -> str:
        table = self._configuration.program.chart.name
        parts = [f"in {', '.join(repr(key_of(state)) for state in self.states)}"]
        if self._data is not None:
            parts.append(f"data={self._data!r}")
        if held := held_triggers(self._memory):
            parts.append(f"held={held}")
        kind = "Snapshot" if isinstance(self, Snapshot) else "Actor"
        return f"<{kind} {f'of {table!r} ' if table else ''}{', '.join(parts)}>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from .._diagram.notebook import mime_bundle  # only Jupyter comes here

        return mime_bundle(self._configuration.program.chart, self.states)


class Snapshot(StateQueries[Data]):
    """Everything that an actor is, as an immutable value.

    Get one from `Machine.initial`, `Machine.at`, `Machine.step` or `Actor.snapshot`.
    """

    __slots__ = ("_configuration", "_data", "_memory")

    @property
    def data(self) -> Data:
        """A value itself, or a new copy of an object as it was. Changing that changes nothing."""
        captured = self._data
        if type(captured) is not Captured:
            return captured  # type: ignore[no-any-return]
        program = self._configuration.program
        helper = helper_of(program, captured.owner)
        if helper is None and captured.keeping.names == ():
            return captured.owner  # type: ignore[no-any-return]
        data = captured.copy()
        if program.tracking:
            program.tracking.show(data, self._configuration.leaves)
        if helper is not None:
            shown = attribute_value(program.chart, self._configuration.leaves)
            with leaving_alone(captured.owner, [helper.attribute]):
                set_quietly(data, helper.attribute, shown)
            add_helpers(program, self, data, helper.attribute)
        return data  # type: ignore[no-any-return]

    def _identity(self) -> tuple[object, ...]:
        configuration = self._configuration
        return (
            configuration.leaves,
            configuration.program.chart.name,
            self._data,
            self._memory,
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Snapshot):
            return NotImplemented
        return self._identity() == Snapshot._identity(other)

    def __hash__(self) -> int:
        return hash(self._identity())


class Glance(Snapshot[Data]):
    """A snapshot for one call of `moves` or the like. It copies its object only once."""

    __slots__ = ("_copy",)

    @property
    def data(self) -> Data:
        if type(self._data) is not Captured:
            return self._data  # type: ignore[no-any-return]
        if not hasattr(self, "_copy"):
            self._copy: Data = super().data
        return self._copy


class Dealt(Snapshot[Data]):
    """A start that drew with no seed. Each game of a report starts from `undealt`."""

    __slots__ = ("undealt",)

    undealt: Any  # what was held of the data


@subject_of.register
def _(snapshot: Snapshot) -> Any:
    return getattr(value_of(snapshot)[1], "run", None)


def unknown_state(chart: Chart, name: object) -> ValueError:
    return ValueError(f"unknown state {quoted(name)}{hint(name, chart.nodes)}")


def as_snapshot(value: Value, kind: type[Snapshot] = Snapshot) -> Snapshot:
    """Wrap a value. A search makes millions, so `Snapshot` has no `__init__` to slow it."""
    new = kind()
    new._configuration, new._data, new._memory = value  # noqa: SLF001
    return new


value_of: Callable[[Snapshot], Value] = attrgetter("_configuration", "_data", "_memory")


def value_for(planner: Planner, snapshot: Snapshot) -> Value:
    """A snapshot's value as `planner` would hold it, if it is of the same table or one as good."""
    if not isinstance(snapshot, Snapshot):
        raise TypeError(f"expected a Snapshot, not {type(snapshot).__name__}")
    configuration, data, memory = value = value_of(snapshot)
    if configuration.planner is planner:
        return value
    program, its_own = planner.program, configuration.program
    if its_own is not program and its_own.shape != program.shape:
        raise ValueError(
            f"{snapshot!r} comes from another table than {program.table!r}; "
            "machine.adopt(snapshot) carries a snapshot over to an edited table"
        )
    return configuration.under(planner), data, memory


def value_at(planner: Planner, states: object, data: Any, memory: Memory) -> Value:
    """A value that is in these states, with other regions initial and all timers fresh."""
    program, chart = planner.program, planner.program.chart
    nodes = []
    for name in as_tuple(states):
        if (node := chart.find(name)) is None:
            raise unknown_state(chart, name)
        nodes.append(node)
    active = entry_set(Scope(chart.root, False), nodes)
    if not set(nodes) <= set(active):
        raise ValueError(f"{listed(node.key for node in nodes)} cannot be active together")
    configuration = planner.configuration(by_region(chart.root, leaves_among(active)))
    fresh = [timer for node in active for timer in program.microsteps.timers.get(node, ())]
    reader = Subject(as_data(data) if fresh else None)
    timers = (program.timer_starter(timer, CallContext(""))(reader, None) for timer in fresh)
    memory = with_timers(memory, [(timer.length, timer) for timer in timers if timer])
    return configuration.unsettled() if configuration.settles else configuration, data, memory


def present_value(run: Run, data: Any) -> Value:
    """A run as it stands, on the planner that skips effects, and with timers that count from 0."""
    configuration, memory = run.configuration, run.memory
    if memory.released:
        memory = memory._replace(released=())
    return configuration.under(configuration.planner.pure), data, rebased(memory, -run.now)


def snapshot_of(run: Run, is_lazy: bool = False) -> Snapshot:
    """A lazy one looks at an object only when it is first asked about it."""
    captured = uncaptured(run)
    if type(captured) is Captured and not is_lazy:
        captured.now()
    return as_snapshot(present_value(run, captured))
