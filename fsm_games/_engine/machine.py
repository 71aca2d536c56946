from __future__ import annotations

import itertools
import typing
import warnings
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Never, TypeAlias, cast
from weakref import WeakValueDictionary

import transitions

from .._table.names import Name
from .._table.parts import Data
from .._table.problems import TableWarning
from .._table.table import Table
from .actor import Actor
from .engine import Engine
from .events import Event
from .loop import Loop, PureLoop
from .memory import BLANK
from .position import Snapshot
from .stepper import Stepper

if TYPE_CHECKING:
    # No value has this type. Mypy solves parameters that mention a Callable last, so `data_type`
    # sets Data before a table of names, which is a Table[Any], can blur it.
    _Last: TypeAlias = tuple[Never, Callable[[Data], None]]

# A save can hold snapshots of other machines. Loading imports nothing, so it looks for them here.
LIVE_MACHINES: WeakValueDictionary[int, Machine[Any]] = WeakValueDictionary()
_serial_numbers = itertools.count()


class Machine(Generic[Data]):
    """A table, compiled once. It is immutable, and shared by all its actors on any thread.

    Callbacks given by name are attributes of `data_type`. A callback that cannot run raises
    `TableError`, and the table's warnings are issued as `TableWarning`.
    """

    def __init__(
        self, table: Table[Data] | _Last[Data], data_type: type[Data] | None = None
    ) -> None:
        if not isinstance(table, Table):
            raise TypeError(f"Machine takes a Table, not {type(table).__name__}")
        self._compile(table, data_type)
        for warning in table.warnings:
            warnings.warn(warning, TableWarning, stacklevel=2)

    @staticmethod
    def _quietly(table: Table[Any]) -> Machine[Any]:
        machine: Machine[Any] = object.__new__(Machine)
        machine._compile(table, None)
        return machine

    def _compile(self, table: Table[Data], data_type: type[Data] | None) -> None:
        data_class = typing.get_origin(data_type) or data_type
        if data_class is not None and not isinstance(data_class, type):
            raise TypeError(f"data_type is the class of the data, not {data_type!r}")
        self._table = table
        self._data_type = data_type
        self._engine = engine = Engine(table, data_class)
        # An attribute of a stock machine is slow to read, because it has a __getattr__.
        self._chart = chart = table._chart
        self._callbacks = engine.row_callbacks
        self._strict = not table.ignore_invalid_triggers
        self._endings = frozenset(leaf.key for leaf in chart.leaves if leaf.ends_machine)
        self._tick = engine.tick
        self._ticking_leaves = frozenset(engine.tick.transitions)
        self._events: dict[Name, Event] = {key: engine.events[key] for key in chart.triggers}
        self._events |= {
            name: engine.events[key]
            for key, name in chart.triggers.items()
            if not isinstance(name, int)  # or the number 1 would pass for an IntEnum's member
        }
        LIVE_MACHINES[next(_serial_numbers)] = self

    @property
    def table(self) -> Table[Data]:
        return self._table

    @property
    def data_type(self) -> type[Data] | None:
        return self._data_type

    @property
    def engine(self) -> transitions.Machine:
        """The flat `transitions` machine that selects and fires the rows. It is for reading."""
        return self._engine

    def start(self, data: Data | None = None) -> Actor[Data]:
        """Make an actor and enter the initial states, with their callbacks."""
        actor = self._new_actor(data, Loop())
        actor._loop.start(actor)
        return actor

    def resume(self, snapshot: Snapshot[Data]) -> Actor[Data]:
        """Make an actor that carries on from `snapshot`. No callbacks run."""
        self._check_fits(snapshot)
        return Actor(self, snapshot._situation, Loop())

    def initial(self, data: Data | None = None) -> Snapshot[Data]:
        """Return where `start` would leave an actor. Guards and updates run; effects do not."""
        actor = self._new_actor(data, PureLoop())
        actor._enter_initial_states()
        return actor.snapshot()

    def step(self, snapshot: Snapshot[Data], trigger: Name, payload: Any = None) -> Snapshot[Data]:
        """Return the snapshot after an event. Guards and updates run; effects do not.

        `step(snapshot, tick(), dt)` passes time.
        """
        stepper = Stepper(self, snapshot)
        situation = stepper.step(snapshot, trigger, payload)
        if situation is None:
            stepper.raise_if_invalid(trigger)
            return snapshot
        return Snapshot(self, situation)

    def _new_actor(self, data: Data | None, loop: Loop) -> Actor[Data]:
        return Actor(self, (self._engine.router.start.lanes, cast(Data, data), BLANK), loop)

    @cached_property
    def _shape(self) -> object:
        """All that gives a snapshot its meaning. Machines that agree on it can share snapshots."""
        router, states = self._engine.router, self._chart.states
        return (
            [(node.key, node.end, node.parallel, node.state.final) for node in states],
            list(router.timers.values()),
            [{node.key for node in nodes} for nodes in (router.stack_owners, router.remembered)],
            self._engine.deferrable,
        )

    def _check_fits(self, snapshot: Snapshot[Any]) -> None:
        if not isinstance(snapshot, Snapshot):
            raise TypeError(f"expected a Snapshot, not {type(snapshot).__name__}")
        if snapshot._machine is not self and snapshot._machine._shape != self._shape:
            raise ValueError(
                f"{snapshot!r} comes from another table than {self!r}; "
                "dump_snapshot and load_snapshot carry a snapshot over to an edited table"
            )

    def __repr__(self) -> str:
        data = f" on {self._data_type.__name__}" if self._data_type else ""
        return f"<Machine{data} of {repr(self._table)[1:]}"

    def __getstate__(self) -> tuple[Table[Data], type[Data] | None]:
        return self._table, self._data_type

    def __setstate__(self, state: tuple[Table[Data], type[Data] | None]) -> None:
        self._compile(*state)

    def __deepcopy__(self, memo: object) -> Machine[Data]:
        return self

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        return self._table._repr_mimebundle_(**options)
