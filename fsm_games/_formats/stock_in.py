"""Read a stock `transitions` machine as a table."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from enum import Enum
from itertools import zip_longest
from typing import Any

import transitions

from .._table.names import Name, callback_name, key_of, listed
from .._table.parts import Row, State, as_tuple
from .._table.problems import TableWarning
from .._table.table import Table

_MACHINE_HOOKS = ("prepare_event", "finalize_event", "on_exception", "on_final")
# What the mix-ins in transitions.extensions.states add to a state.
_STATE_EXTRAS = ("on_final", "timeout", "tags", "retries", "volatile_cls")


def from_transitions(machine: transitions.Machine) -> Table[Any]:
    """Read a stock `Machine` or `HierarchicalMachine`, without changing it.

    Nested states get their full names, and automatic `to_*` triggers are left out. Each thing
    that cannot be carried over is named in a `TableWarning`.
    """
    if not isinstance(machine, transitions.Machine):
        raise TypeError(f"expected a transitions.Machine, not {type(machine).__name__}")
    reader = StockReader(machine)
    table = reader.table()
    for note in reader.notes:
        warnings.warn(note, TableWarning, stacklevel=2)
    return table


class _StockCallback:
    """A stock callable gets the trigger's arguments, and not the model."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.__name__ = callback_name(function)

    def __call__(self, _data: object, *payload: object) -> Any:
        return self.function(*payload)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _StockCallback) and self.function == other.function

    def __hash__(self) -> int:
        return hash(self.__name__)


def _callbacks(*groups: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(_StockCallback(c) if callable(c) else c for group in groups for c in group)


class StockReader:
    def __init__(self, machine: Any) -> None:
        self.notes: list[str] = []
        self._machine = machine
        self._separator: str = getattr(machine.state_cls, "separator", "")
        self._scopes = dict(self._walk(machine, ""))
        self._sources: set[str] = set()

    def table(self) -> Table[Any]:
        machine = self._machine
        # Rows declared inside a state go first there too.
        scopes = sorted(self._scopes.items(), key=lambda scope: -len(scope[0]))
        rows = [row for name, scope in scopes for row in self._rows(scope, name)]
        states = [self._state(state, "") for state in machine.states.values()]
        everywhere = {key_of(state.name) for state in states if not state.final}
        rows = [self._with_wildcard(row, everywhere) for row in rows]
        self._note_machine_features()
        return Table(
            states,
            rows,
            self._initial(),
            name=machine.name.removesuffix(": "),
            ignore_invalid_triggers=bool(machine.ignore_invalid_triggers),
        )

    def _walk(self, scope: Any, name: str) -> Iterator[tuple[str, Any]]:
        yield name, scope
        for key, state in getattr(scope, "states", {}).items():
            yield from self._walk(state, self._full_name(name, key))

    def _full_name(self, scope: str, name: Name) -> str:
        key = name.name if isinstance(name, Enum) else name
        return f"{scope}{self._separator}{key}" if scope else key

    def _declared(self, full_name: str) -> Name:
        """A top-level Enum member stays one. Stock knows even a StrEnum member by its `.name`."""
        state = self._machine.states.get(full_name)
        return state.value if state else full_name

    def _reference(self, scope: str, name: str) -> Name:
        inside = self._full_name(scope, name)
        return self._declared(
            name if inside not in self._scopes and name in self._scopes else inside
        )

    def _state(self, stock: Any, scope: str) -> State[Any]:
        name = self._full_name(scope, stock.name)
        inner = [self._state(child, name) for child in getattr(stock, "states", {}).values()]
        initial = [
            self._full_name(name, start.name if isinstance(start, transitions.State) else start)
            for start in as_tuple(getattr(stock, "initial", None))
        ]
        parallel = len(initial) > 1
        if inner and not initial:
            self._lose(f"resting in {name!r} with no child active; it now enters its first child")
        if parallel and len(initial) < len(inner):
            self._lose(f"entering only some of the regions of {name!r}; it now enters all")
        final = bool(stock.final)
        if final and (inner or (not scope and name in self._sources)):
            self._lose(
                f"the final mark of {name!r}, since it has {'children' if inner else 'rows'}"
            )
            final = False
        for extra in _STATE_EXTRAS:
            if getattr(stock, extra, None):
                self._lose(f"{extra} of the state {name!r}")
        ignores = stock.ignore_invalid_triggers
        if ignores is not None and bool(ignores) != bool(self._machine.ignore_invalid_triggers):
            self._lose(f"ignore_invalid_triggers of the state {name!r}; a table has one setting")
        return State(
            self._declared(name),
            children=() if parallel else inner,
            parallel=inner if parallel else (),
            initial=initial[0] if len(initial) == 1 else None,
            final=final,
            on_enter=_callbacks(stock.on_enter),
            on_exit=_callbacks(stock.on_exit),
        )

    def _rows(self, scope: Any, scope_name: str) -> Iterator[Row[Any]]:
        for trigger, event in getattr(scope, "events", {}).items():
            by_source = [
                [row for row in rows if not self._is_automatic(trigger, row)]
                for rows in event.transitions.values()
            ]
            # Stock keeps one transition for each source. Those alike become one row again, but
            # only at the same rank, so that each source still tries its rows in the same order.
            for rank in zip_longest(*by_source):
                alike: dict[object, tuple[Row[Any], list[Name]]] = {}
                for stock in filter(None, rank):
                    row = self._row(trigger, stock, scope_name)
                    likeness = (
                        row.dest,
                        row.conditions,
                        row.unless,
                        row.prepare,
                        row.before,
                        row.after,
                    )
                    alike.setdefault(likeness, (row, []))[1].extend(as_tuple(row.source))
                    self._sources.add(self._full_name(scope_name, stock.source))
                yield from (replace(row, source=tuple(sources)) for row, sources in alike.values())

    def _row(self, trigger: str, stock: Any, scope: str) -> Row[Any]:
        machine = self._machine
        return Row(
            trigger,
            self._reference(scope, stock.source),
            self._reference(scope, stock.dest) if stock.dest else None,
            conditions=_callbacks(guard.func for guard in stock.conditions if guard.target),
            unless=_callbacks(guard.func for guard in stock.conditions if not guard.target),
            prepare=_callbacks(stock.prepare),
            before=_callbacks(machine.before_state_change, stock.before),
            after=_callbacks(stock.after, machine.after_state_change),
        )

    def _is_automatic(self, trigger: str, stock: Any) -> bool:
        machine = self._machine
        names = (f"to_{stock.dest}", f"to_{machine.model_attribute}_{stock.dest}")
        has_callbacks = stock.conditions or stock.prepare or stock.before or stock.after
        return machine.auto_transitions and trigger in names and not has_callbacks

    @staticmethod
    def _with_wildcard(row: Row[Any], everywhere: set[str]) -> Row[Any]:
        sources = set(map(key_of, as_tuple(row.source)))
        return replace(row, source="*") if sources == everywhere and len(sources) > 2 else row

    def _initial(self) -> Name | None:
        machine = self._machine
        initial = as_tuple(machine.initial)
        if not initial and machine.models:
            initial = as_tuple(getattr(machine.models[0], machine.model_attribute, None))
        if len(initial) > 1:
            self._lose(f"starting in {listed(initial)} at once; it now starts in the first")
        if not initial or not isinstance(initial[0], Name):
            return None
        return self._declared(self._full_name("", initial[0]))

    def _note_machine_features(self) -> None:
        for hook in _MACHINE_HOOKS:
            if getattr(self._machine, hook, None):
                self._lose(f"the machine's {hook} callbacks")
        if self._machine.send_event:
            self._lose("send_event; callbacks now get the payload, not an EventData")

    def _lose(self, what: str) -> None:
        self.notes.append(f"not carried over: {what}")
