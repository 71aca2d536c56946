"""`Snapshot`, and what it has in common with an actor: it can tell where it is."""

from typing import Any, Generic

from .._core.kept import Copier, as_data
from .._core.memory import Memory, rebased, seconds_until
from .._core.run import Configuration, Planning, Run, Value
from .._core.triggers import state_of
from .._table.chart import Chart
from .._table.names import Name, hint, key_of, quoted
from .._table.parts import Data


class Located(Generic[Data]):
    __slots__ = ()

    _configuration: Configuration
    _data: Any
    _memory: Memory  # its timers count from 0

    @property
    def states(self) -> tuple[Name, ...]:
        """The active leaves, in declared order."""
        nodes = self._configuration.planner.program.chart.nodes
        return tuple([nodes[leaf].state.name for leaf in self._configuration.leaves if leaf])

    @property
    def state(self) -> Name:
        """The innermost state that holds all the active leaves: without regions, the leaf."""
        configuration = self._configuration
        return state_of(configuration.planner.program.chart, configuration.leaves)

    @property
    def done(self) -> bool:
        """True in a top-level final state."""
        return self._configuration.done

    @property
    def held(self) -> tuple[Name, ...]:
        """The triggers of the deferred events that are waiting, oldest first."""
        declared = self._configuration.planner.program.chart.triggers
        return tuple([declared[trigger] for trigger, _ in self._memory.held])

    @property
    def next_timeout(self) -> float | None:
        """The seconds until a timer is due, or None if none is running."""
        timers = self._memory.timers
        return seconds_until(timers[0].due, 0) if timers else None

    def is_in(self, name: Name) -> bool:
        """Tell whether a state is active, at any depth. A suspended state is not."""
        configuration = self._configuration
        chart = configuration.planner.program.chart
        node = chart.nodes.get(name) if name and type(name) is str else chart.find(name)
        if node is None:
            raise unknown_state(chart, name)
        return chart.is_active(node, configuration.leaves)

    def __repr__(self) -> str:
        table = self._configuration.planner.program.chart.name
        parts = [f"in {', '.join(repr(key_of(state)) for state in self.states)}"]
        if self._data is not None:
            parts.append(f"data={self._data!r}")
        if self._memory.held:
            parts.append(f"held={[trigger for trigger, _ in self._memory.held]}")
        return f"<{type(self).__name__} {f'of {table!r} ' if table else ''}{', '.join(parts)}>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from .._diagram.notebook import mime_bundle  # only Jupyter comes here

        return mime_bundle(self._configuration.planner.program.chart, self.states)


class Snapshot(Located[Data]):
    """Everything that an actor is, as an immutable value.

    Get one from `Machine.initial`, `Machine.at`, `Machine.step` or `Actor.snapshot`.
    """

    __slots__ = ("_configuration", "_data", "_memory")

    def __init__(self, value: Value, /) -> None:
        self._configuration, self._data, self._memory = value

    @property
    def data(self) -> Data:
        """The data itself. Under `keep`, a stand-in for the object that has the kept values."""
        if self._configuration.planner.program.keep:
            return as_data(self._data)  # type: ignore[no-any-return]
        return self._data  # type: ignore[no-any-return]

    def _identity(self) -> tuple[object, ...]:
        configuration = self._configuration
        return (
            configuration.leaves,
            configuration.planner.program.chart.name,
            self._data,
            self._memory,
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Snapshot):
            return NotImplemented
        return self._identity() == Snapshot._identity(other)

    def __hash__(self) -> int:
        return hash(self._identity())


def unknown_state(chart: Chart, name: object) -> ValueError:
    return ValueError(f"unknown state {quoted(name)}{hint(name, chart.nodes)}")


def value_of(snapshot: Snapshot[Any]) -> Value:
    return snapshot._configuration, snapshot._data, snapshot._memory  # noqa: SLF001


def value_for(planner: Planning, snapshot: Snapshot[Any]) -> Value:
    """A snapshot's value as `planner` would hold it, if it is of the same table or one as good."""
    if not isinstance(snapshot, Snapshot):
        raise TypeError(f"expected a Snapshot, not {type(snapshot).__name__}")
    configuration, data, memory = value = value_of(snapshot)
    if configuration.planner is planner:
        return value
    program, its_own = planner.program, configuration.planner.program
    if its_own is not program and its_own.shape != program.shape:
        raise ValueError(
            f"{snapshot!r} comes from another table than {program.table!r}; "
            "machine.adopt(snapshot) carries a snapshot over to an edited table"
        )
    return configuration.under(planner), data, memory


def present_value(run: Run, data: Any) -> Value:
    """A run as it stands, on the planner that skips effects, and with timers that count from 0."""
    configuration, memory = run.configuration, run.memory
    if memory.released:
        memory = memory._replace(released=())
    return configuration.under(configuration.planner.pure), data, rebased(memory, -run.loop.now)


def snapshot_of(run: Run) -> Snapshot[Any]:
    keep = run.configuration.planner.program.keep
    data = Copier(run.loop.references).keep(run.data, keep) if keep else run.data
    return Snapshot(present_value(run, data))
