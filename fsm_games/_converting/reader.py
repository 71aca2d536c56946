"""Read a `transitions` machine as a table."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum
from itertools import repeat, zip_longest
from typing import Any, NamedTuple

import transitions

from .._table.chart import Scope, chart_of, entry_set, leaves_among
from .._table.names import Name, callback_name, key_of, listed
from .._table.parts import HAS_NO_INITIAL, Row, State, as_tuple
from .._table.problems import TableError, TableWarning
from .._table.table import Table
from .callbacks import MachineCallbacks
from .differences import MACHINE_HOOKS, differences_of_play, lost_from_the_machine

# What the mix-ins in transitions.extensions.states add to a state.
_STATE_EXTRAS = ("on_final", "timeout", "retries")
TOGETHER = "all states"  # the parent that we give to top-level states that are active at once


def from_transitions(machine: transitions.Machine) -> Table:
    """Read a `transitions` machine as a table that plays by our rules. See also `track`.

    Nested states get their full names, and automatic `to_*` triggers are left out. What would be
    lost in play, such as a hook or a lock, is a `TableError`. Where our rules are seen to differ
    from those of `transitions`, there is a `TableWarning`.

    Args:
        machine: A `Machine` or a `HierarchicalMachine` of `transitions`. It is not changed.
    """
    reader = MachineReader(machine)
    table = reader.table()
    if reader.losses:
        advice = "to keep these, let transitions run the program, and use track(machine) for undo"
        raise TableError([*reader.losses, advice])
    for note in (*reader.faults, *reader.differences(table)):
        warnings.warn(note, TableWarning, stacklevel=2)
    return table


class Top(NamedTuple):
    """The states and the events at a machine's top level."""

    states: dict[str, Any]
    events: dict[str, Any]


def top_of(machine: Any) -> Top:
    """Find the top level. During an event, a nested machine's own `states` is an inner one."""
    outer = vars(machine).get("_stack")
    return Top(*outer[0][1:3]) if outer else Top(machine.states, machine.events)


class MachineReader:
    """Reads a `transitions` machine, and changes nothing in it.

    If it `takes_anything`, the table describes the machine as it is, even where it cannot be played
    by our rules. `top` is what `top_of` gave at some earlier time.
    """

    def __init__(self, machine: Any, takes_anything: bool = False, top: Top | None = None) -> None:
        if not isinstance(machine, transitions.Machine):
            raise TypeError(f"expected a transitions.Machine, not {type(machine).__name__}")
        self.losses: dict[str, None] = {}  # what a table would not do in play
        self._notes: dict[str, None] = {}
        self._takes_anything = takes_anything
        self._origins: list[
            tuple[Row, str, list[Any]]
        ] = []  # with its scope, and the original rows
        self._machine: Any = machine
        self._separator: str = getattr(machine.state_cls, "separator", "")
        self._top = top or top_of(machine)
        self._scopes = dict(self._walk(self._top, ""))
        self.unknown_states: dict[str, None] = {}  # that rows name
        self._sources: set[str] = set()
        self._events = [e for scope in self._scopes.values() for e in _events_of(scope).values()]
        self.triggers = {event.name for event in self._events}
        self._callbacks = MachineCallbacks(
            machine, self.triggers, set(self._scopes), takes_anything
        )
        self.faults_of_name = self._callbacks.faults_of_name
        self._sent = self._note_triggers_in_callbacks()

    @property
    def faults(self) -> list[str]:
        """The names that its models lack."""
        return list(self._callbacks.faults)

    def table(self) -> Table:
        machine = self._machine
        # Rows declared inside a state go first there too.
        scopes = sorted(self._scopes.items(), key=lambda scope: -len(scope[0]))
        self._origins = [each for name, scope in scopes for each in self._rows(scope, name)]
        states = [self._state(state, "") for state in self._top.states.values()]
        everywhere = {key_of(state.name) for state in states if not state.final}
        guards = [guard for row in self.original_rows for guard in row.conditions]
        parts = [*self._states, *self._events, *self.original_rows, *guards]
        for lost in lost_from_the_machine(machine, parts):
            self._lose(lost)
        initial = self._initial(states)
        states += (State(n, meta={"label": f"{n} (no such state)"}) for n in self.unknown_states)
        if self._starts_in_several(""):
            states, initial = [State(TOGETHER, parallel=states)], None
        return Table(
            states,
            [self._with_wildcard(row, everywhere) for row, _, _ in self._origins],
            initial,
            name=machine.name.removesuffix(": ") or _title_of(machine),
            ignore_invalid_triggers=bool(machine.ignore_invalid_triggers),
        )

    def differences(self, table: Table) -> list[str]:
        """Where our rules would play the table that `table()` gave in another way."""
        scopes = [scope for _, scope, _ in self._origins]
        if self._machine.send_event:
            self._differ("each callback gets a fresh EventData, and not one for the whole step")
        if self._machine.send_event and any(scopes):
            self._differ("event.transition has full names, for a row declared inside a state too")
        for note in (*self._callbacks.notes, *differences_of_play(chart_of(table), scopes)):
            self._differ(note)
        return list(self._notes)

    @property
    def _states(self) -> list[Any]:
        return [scope for name, scope in self._scopes.items() if name]

    def callback_lists(self) -> list[list[Any]]:
        """Each list of callbacks that the machine, a state or a row has."""
        parts = (self._machine, *self._states, *self.original_rows)
        found = (getattr(part, name, None) for part in parts for name in _lists_of(part))
        return [each for each in found if isinstance(each, list)]

    def callbacks(self) -> list[Any]:
        guards = [guard.func for row in self.original_rows for guard in row.conditions]
        return guards + [each for group in self.callback_lists() for each in group]

    @property
    def original_rows(self) -> list[Any]:
        return [row for event in self._events for row in _transitions_of(event)]

    def row_numbers(self) -> Iterator[tuple[Any, int, Name]]:
        """Each original row that the table has, with its number there, and its source."""
        for number, (_, scope, original_rows) in enumerate(self._origins, 1):
            yield from (
                (each, number, self._reference(scope, each.source)) for each in original_rows
            )

    def states_by_name(self) -> dict[Name, Any]:
        """The original states, by their names in the table."""
        return {self._declared(name): state for name, state in self._scopes.items() if name}

    def names_in(self, value: object) -> list[Name]:
        """The table's names for what a state attribute holds."""
        return list(map(self._declared, self._names(value)))

    def _note_triggers_in_callbacks(self) -> set[str]:
        """Return the triggers that callbacks send. Note those that would now run later."""
        machine = self._machine
        early = [each for state in self._states for each in (*state.on_enter, *state.on_exit)]
        last = []
        for row in self.original_rows:
            after = [*row.after, *machine.after_state_change]
            guards = (guard.func for guard in row.conditions)
            early += [*row.prepare, *guards, *machine.before_state_change, *row.before, *after[:-1]]
            last += after[-1:]
        sent: set[str] = set()
        for group in (early, last):
            for callback in {id(each): each for each in group}.values():
                sent |= (its_own := self._callbacks.triggers_sent_by(callback))
                if its_own and group is early and not machine.has_queue:
                    sending = f"{callback_name(callback)!r} may send {listed(sorted(its_own))}"
                    self._differ(f"{sending}, which now waits until the step is over")
        return sent

    def _walk(self, scope: object, name: str) -> Iterator[tuple[str, Any]]:
        yield name, scope
        for key, state in getattr(scope, "states", {}).copy().items():
            yield from self._walk(state, self._full_name(name, key))

    def _full_name(self, scope: str, name: Name) -> str:
        key = name.name if isinstance(name, Enum) else name
        return f"{scope}{self._separator}{key}" if scope else key

    def _declared(self, full_name: str) -> Name:
        """Return the table's name for a state. A top-level Enum member stays one."""
        state = self._top.states.get(full_name)
        return state.value if state else full_name

    def _reference(self, scope: str, name: object) -> Any:
        if not isinstance(name, Name):
            return name  # `Table` will say that it is no state
        inside = self._full_name(scope, name)
        return self._declared(
            name if inside not in self._scopes and name in self._scopes else inside
        )

    def _state(self, original: Any, scope: str) -> State:
        name = self._full_name(scope, original.name)
        inner = [self._state(child, name) for child in getattr(original, "states", {}).values()]
        initial = [
            self._full_name(name, start.name if isinstance(start, transitions.State) else start)
            for start in as_tuple(getattr(original, "initial", None) or None)
        ]
        parallel, meta = len(initial) > 1 or self._starts_in_several(name), _label_of(original)
        if inner and not initial:
            meta |= {HAS_NO_INITIAL: "yes"} if self._takes_anything else {}
            self._lose(f"resting in {name!r} with no child active; give it an initial state")
        if parallel and len(initial) < len(inner):
            self._lose(f"entering only some of the regions of {name!r}")
        final = bool(original.final)
        if final and (inner or (not scope and name in self._sources)):
            self._differ(f"{name!r} is not final, since it has {'children' if inner else 'rows'}")
            final = False
        for extra in _STATE_EXTRAS:
            if getattr(original, extra, None):
                self._lose(f"{extra} of the state {name!r}")
        if scope and isinstance(original.value, Enum):
            self._differ(f"the Enum members inside {scope!r} are now text, under full names")
        ignores = original.ignore_invalid_triggers
        if ignores is not None and bool(ignores) != bool(self._machine.ignore_invalid_triggers):
            self._lose(f"ignore_invalid_triggers of the state {name!r}; a table has one setting")
        return State(
            self._declared(name),
            children=() if parallel else inner,
            parallel=inner if parallel else (),
            initial=initial[0] if initial and not parallel else None,
            final=final,
            on_enter=self._callbacks.effects(original.on_enter),
            on_exit=self._callbacks.effects(original.on_exit),
            tags=getattr(original, "tags", ()),
            meta=meta,
        )

    def _starts_in_several(self, scope: str) -> bool:
        """Tell whether a list as the machine's `initial` makes regions of a scope's children."""
        starts = self._names(self._machine.initial)
        if not self._takes_anything or len(starts) < 2:
            return False
        children = (self._full_name(scope, key) for key in self._scopes[scope].states)
        end = self._separator
        return sum(any((s + end).startswith(c + end) for s in starts) for c in children) > 1

    def _rows(self, scope: object, scope_name: str) -> Iterator[tuple[Row, str, list[Any]]]:
        for trigger, event in _events_of(scope).items():
            if self._is_automatic(event):
                continue
            by_source = [self._without_repeats(rows) for rows in event.transitions.values()]
            # The machine has a transition for each source. Those alike become one row again, but
            # only at the same rank, so that each source still tries its rows in the same order.
            for rank in zip_longest(*by_source):
                alike: dict[object, list[tuple[Row, Any]]] = {}
                for original in filter(None, rank):
                    row = self._row(trigger, original, scope_name)
                    if not self._takes_anything or self._can_be_shown(row):
                        label = row.meta.get("label")
                        likeness = replace(row, source=(), dest=repr(row.dest)), label
                        alike.setdefault(likeness, []).append((row, original))
                        self._sources.add(self._full_name(scope_name, original.source))
                for group in alike.values():
                    rows, original_rows = zip(*group, strict=True)
                    sources = tuple([row.source for row in rows])
                    yield replace(rows[0], source=sources), scope_name, list(original_rows)

    def _can_be_shown(self, row: Row) -> bool:
        """A misspelt state gets a box of its own."""
        ends = [end for end in (row.source, row.dest or row.source) if not isinstance(end, Enum)]
        unknown = [end for end in ends if end not in self._scopes]
        if not all(
            isinstance(end, str) and end.replace(" ", "_").isidentifier() for end in unknown
        ):
            return False
        for name in map(str, unknown):
            self.unknown_states[name] = None
            self._lose(f"a row with the unknown state {name!r}")
        return True

    def _row(self, trigger: str, original: Any, scope: str) -> Row:
        machine, callbacks = self._machine, self._callbacks
        return Row(
            trigger,
            self._reference(scope, original.source),
            self._reference(scope, original.dest) if original.dest else None,
            conditions=callbacks.guards(
                guard.func for guard in original.conditions if guard.target
            ),
            unless=callbacks.guards(
                guard.func for guard in original.conditions if not guard.target
            ),
            prepare=callbacks.effects(original.prepare),
            before=callbacks.effects(machine.before_state_change, original.before),
            after=callbacks.effects(original.after, machine.after_state_change),
            meta=_label_of(original),
        )

    def _is_automatic(self, event: Any) -> bool:
        """Tell whether `transitions` alone made a trigger's rows, and no callback sends it."""
        lists = list(filter(None, event.transitions.values()))
        if event.name in self._sent or not all(
            map(self._looks_automatic, _transitions_of(event), repeat(event.name))
        ):
            return False
        # A hierarchical machine repeats its own rows, but not for states that hold no others.
        may_repeat = any(
            getattr(self._scopes.get(rows[0].dest), "states", 0)
            or rows[0].dest not in self._top.states
            for rows in lists
        )
        return all(
            rows[0].source in self._top.states and (len(rows) == 1 or may_repeat) for rows in lists
        )

    def _looks_automatic(self, original: Any, trigger: str) -> bool:
        machine = self._machine
        names = (f"to_{original.dest}", f"to_{machine.model_attribute}_{original.dest}")
        return bool(machine.auto_transitions) and trigger in names and _is_bare(original)

    def _without_repeats(self, rows: list[Any]) -> list[Any]:
        """Drop a hand-written row that only repeats the automatic `to_` row before it."""
        is_repeat = (
            _is_bare(each) and _is_bare(rows[0]) and each.dest == rows[0].dest for each in rows[1:]
        )
        return rows[:1] + [each for each, skip in zip(rows[1:], is_repeat, strict=True) if not skip]

    @staticmethod
    def _with_wildcard(row: Row, everywhere: set[str]) -> Row:
        sources = set(map(key_of, as_tuple(row.source)))
        return replace(row, source="*") if sources == everywhere and len(sources) > 2 else row

    def _initial(self, states: list[State]) -> Name | None:
        """Choose the initial state. A conversion starts where the models are, if they agree."""
        machine = self._machine
        declared = self._names(machine.initial)
        if self._takes_anything:
            if len(declared) > 1:
                self._lose(f"starting in {listed(declared)} at once")
            return next((self._declared(name) for name in declared if name in self._scopes), None)
        places = {self._names(getattr(m, machine.model_attribute, None)) for m in machine.models}
        if declared and places and set(declared) <= self._scopes.keys():
            chart = chart_of(Table(states, []))
            nodes = [chart.find(self._declared(name)) for name in declared]
            entered = entry_set(Scope(chart.root, False), filter(None, nodes))
            leaves = tuple([key_of(leaf.state.name) for leaf in leaves_among(entered)])
            places = {declared if self._keys(each) == leaves else each for each in places}
        if len(places) > 1:
            self._differ("each model's own state is not in the table; attach(model) starts there")
        initial = next(iter(places)) if len(places) == 1 else declared or min(places, default=())
        if len(initial) > 1:
            self._lose(f"starting in {listed(initial)} at once")
        return self._declared(initial[0]) if initial else None

    def _names(self, states: object) -> tuple[str, ...]:
        """The full names in a state attribute, which may hold members and lists of lists."""
        if isinstance(states, list | tuple):
            return tuple([name for each in states for name in self._names(each)])
        if isinstance(states, Enum):
            found = (name for name, state in self._scopes.items() if name and state.value is states)
            return (next(found, states.name),)
        return (states,) if isinstance(states, str) else ()

    def _keys(self, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple([key_of(self._declared(name)) for name in names])

    def _lose(self, what: str) -> None:
        self.losses[f"not carried over: {what}"] = None

    def _differ(self, how: str) -> None:
        self._notes[f"differs from transitions: {how}"] = None


def _lists_of(part: Any) -> list[str]:
    if not isinstance(part, transitions.Machine):
        return part.dynamic_methods  # type: ignore[no-any-return]
    return [*MACHINE_HOOKS, "before_state_change", "after_state_change"]


def _title_of(machine: object) -> str:
    """What a graph machine writes above its diagram, unless that is the default."""
    title = getattr(machine, "title", "")
    return title if isinstance(title, str) and title != "State Machine" else ""


def _label_of(part: object) -> dict[str, str]:
    label = getattr(part, "label", None)
    return {"label": str(label)} if label else {}


def _events_of(scope: object) -> dict[str, Any]:
    return dict(getattr(scope, "events", {}))  # a copy, since another thread may be playing


def _transitions_of(event: Any) -> Iterator[Any]:
    return (row for rows in list(event.transitions.values()) for row in rows)


def _is_bare(original: Any) -> bool:
    return not (original.conditions or original.prepare or original.before or original.after)
