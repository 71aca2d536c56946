"""Walk a table whose guards cannot be run, by putting questions in their place."""

from collections.abc import Callable
from typing import Any

from .._engine.callbacks import PAYLOAD, Role, declared_callbacks
from .._engine.events import Event
from .._engine.machine import Machine
from .._engine.position import Snapshot
from .._table import forms
from .._table.names import callback_name
from .._table.parts import Row, State
from .._table.table import Table


class Guesser:
    """A machine like `table`, but with no data: `ask` answers for each guard.

    A guard keeps its answer until `forget`, or until a row may have changed the data.
    """

    def __init__(self, table: Table[Any], ask: Callable[[str, int], bool]) -> None:
        self._ask = ask
        self._answers: dict[object, bool] = {}
        self._states_act = any(n.state.on_enter or n.state.on_exit for n in table._chart.states)
        stand_in: Table[Any] = Table(
            map(_without_effects, table.states),
            [self._stand_in(row, number) for number, row in enumerate(table.transitions, 1)],
            table.initial,
            name=table.name,
            ignore_invalid_triggers=table.ignore_invalid_triggers,
        )
        self.machine = Machine._quietly(stand_in)

    def forget(self) -> tuple[()]:
        self._answers.clear()
        return ()

    def _stand_in(self, row: Row[Any], number: int) -> Row[Any]:
        acts = row.update or row.prepare or row.before or row.after or self._states_act
        return Row(
            row.trigger,
            row.source,
            row.dest,
            conditions=[self._question(guard, number) for guard in row.conditions],
            unless=[self._question(guard, number) for guard in row.unless],
            update=(lambda _: self.forget()) if acts else (),
        )

    def _question(self, guard: Any, row: int) -> Any:
        if forms.watched_state(guard) is not None:
            return guard
        identity = guard if isinstance(guard, str) else id(guard)

        def question(_data: object) -> bool:
            if identity not in self._answers:
                self._answers[identity] = self._ask(callback_name(guard), row)
            return self._answers[identity]

        question.__name__ = callback_name(guard)
        return question


def _without_effects(state: State[Any]) -> State[Any]:
    return State(
        state.name,
        children=map(_without_effects, state.children),
        parallel=map(_without_effects, state.parallel),
        initial=state.initial,
        final=state.final,
        defer=state.defer,
    )


def first_snapshot(machine: Machine[Any] | None) -> Snapshot[Any] | None:
    """Start a machine on its data type's defaults, if guards and updates alone can run it."""
    if machine is None or machine.data_type is None:
        return None
    groups = declared_callbacks(machine._chart)
    acts = any(declared for declared, role, _ in groups if role is Role.EFFECT)
    try:
        data = machine.data_type()
    except TypeError:
        return None
    frozen = getattr(getattr(data, "__dataclass_params__", None), "frozen", isinstance(data, tuple))
    return machine.initial(data) if frozen or not acts else None


def needs_payload(snapshot: Snapshot[Any], event: Event) -> bool:
    calls = snapshot._machine._callbacks.bound_to(type(snapshot.data), False)
    rows = [row for rows in event.transitions.values() for row in rows]
    numbers = (n for row in rows for n in (*dict(row.guards), *row.updates))
    return any(calls[number][1] == PAYLOAD for number in numbers)
