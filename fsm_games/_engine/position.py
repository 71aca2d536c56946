"""What actors and snapshots both tell: where they are. Also `Snapshot` itself."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Generic

from .._table.chart import Lanes
from .._table.names import Name, hint, key_of, quoted
from .._table.parts import Data
from .memory import Memory

if TYPE_CHECKING:
    from .machine import Machine


class Position(Generic[Data]):
    __slots__ = ("_data", "_lanes", "_machine", "_memory")

    _machine: Machine[Data]
    _lanes: Lanes
    _data: Data
    _memory: Memory

    @property
    def data(self) -> Data:
        return self._data

    @property
    def states(self) -> tuple[Name, ...]:
        """The active leaves, in declared order."""
        nodes = self._machine._chart.nodes
        return tuple([nodes[leaf].state.name for leaf in self._lanes if leaf])

    @property
    def state(self) -> Name:
        """The innermost state that holds all the active leaves: without regions, the leaf."""
        chart, lanes = self._machine._chart, self._lanes
        first = chart.nodes[lanes[0]]
        if len(lanes) == 1:
            return first.state.name
        last = chart.leaves_in(lanes)[-1]
        return next(node for node in reversed(first.path) if node.holds(last)).state.name

    @property
    def done(self) -> bool:
        """True in a top-level final state."""
        return self._lanes[0] in self._machine._endings

    @property
    def held(self) -> tuple[Name, ...]:
        """The triggers of the deferred events that are waiting, oldest first."""
        declared = self._machine._chart.triggers
        return tuple([declared[trigger] for trigger, _ in self._memory.held])

    def is_in(self, name: Name) -> bool:
        """Tell whether a state is active, at any depth. A suspended state is not."""
        chart = self._machine._chart
        node = chart.find(name)
        if node is None:
            raise ValueError(f"unknown state {quoted(name)}{hint(name, chart.nodes)}")
        return chart.is_active(node, self._lanes)

    def __repr__(self) -> str:
        table = self._machine.table.name
        parts = [f"in {', '.join(repr(key_of(state)) for state in self.states)}"]
        if self._data is not None:
            parts.append(f"data={self._data!r}")
        if self._memory.held:
            parts.append(f"held={[trigger for trigger, _ in self._memory.held]}")
        return f"<{type(self).__name__} {f'of {table!r} ' if table else ''}{', '.join(parts)}>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from .._diagram.notebook import mime_bundle  # only Jupyter comes here

        return mime_bundle(self._machine.table, self.states)


# All that tells one situation of a machine from another.
Situation = tuple[Lanes, Any, Memory]


class Snapshot(Position[Data]):
    """Everything that an actor is, as an immutable value. It holds the data, not a copy.

    Get one from `Machine.initial`, `Machine.step` or `Actor.snapshot`.
    """

    __slots__ = ()

    def __init__(self, machine: Machine[Data], situation: Situation, /) -> None:
        self._machine = machine
        self._lanes, self._data, self._memory = situation

    @property
    def _situation(self) -> Situation:
        return self._lanes, self._data, self._memory

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Snapshot):
            return NotImplemented
        mine = (self._lanes, self._data, self._memory)
        return mine == (other._lanes, other._data, other._memory) and (
            self._machine is other._machine or self._machine.table.name == other._machine.table.name
        )

    def __hash__(self) -> int:
        return hash((self._lanes, self._data, self._memory))
