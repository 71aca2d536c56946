"""`Row` and `State`, the values that a table is made of. `Table` checks them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import timedelta
from enum import Enum
from typing import TYPE_CHECKING, Any, Concatenate, Generic, TypeAlias

from .forms import seconds_of, timeout
from .frozen import FrozenMap
from .names import Name, Trigger

# In the meta of a parent that `transitions` rests in, so that no initial state is drawn.
HAS_NO_INITIAL = "fsm_games.has_no_initial"

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    from .chart import Charted

    # With the default, a table whose callbacks are all names needs no annotation.
    Data = TypeVar("Data", default=Any)
    Callback: TypeAlias = str | Callable[Concatenate[Data, ...], object] | Callable[[], object]
    Update: TypeAlias = str | Callable[Concatenate[Data, ...], Data] | Callable[[], Data]
    Callbacks: TypeAlias = Callback[Data] | Sequence[Callback[Data]] | None
    Updates: TypeAlias = Update[Data] | Sequence[Update[Data]] | None
    States: TypeAlias = Iterable[Name | "State[Data]" | Mapping[str, Any]] | type[Enum]
    Rows: TypeAlias = Iterable["Row[Data]" | Sequence[Any] | Mapping[str, Any]]
else:
    from typing import TypeVar

    Data = TypeVar("Data")

GUARD_COLUMNS = ("conditions", "unless")
EFFECT_COLUMNS = ("prepare", "before", "after")
CALLBACK_COLUMNS = (*GUARD_COLUMNS, "update", *EFFECT_COLUMNS)
ROW_COLUMNS = ("trigger", "source", "dest", *CALLBACK_COLUMNS)
STATE_EFFECTS = ("on_enter", "on_exit", "on_tick")
_NO_META = FrozenMap()


def as_tuple(value: object) -> tuple[Any, ...]:
    """Let one item stand for a list of one, and None for an empty list."""
    if value is None:
        return ()
    if isinstance(value, Name | Mapping) or not isinstance(value, Iterable):
        return (value,)
    return tuple(value)


def set_fields(frozen: object, **values: object) -> None:
    for name, value in values.items():
        object.__setattr__(frozen, name, value)


def _rebuilding_repr(part: Any, positional: int) -> str:
    values = [(each.name, getattr(part, each.name)) for each in fields(part)]
    shown = [repr(value) for _, value in values[:positional]]
    shown += [
        f"{name}={value!r}"
        for name, value in values[positional:]
        if value is not None and value is not False and value not in ((), _NO_META)
    ]
    return f"{type(part).__name__}({', '.join(shown)})"


@dataclass(frozen=True, init=False, repr=False)
class Row(Generic[Data]):
    """On `trigger`, in `source`, go to `dest` if the guards agree.

    Each callback is a callable, a name on the data or an expression, or a list of those.

    Args:
        trigger: A name, an event class, or a form such as `timeout(2)`. A list of those makes a row
            for each. `"*"` takes any trigger that the source's other rows do not.
        source: A state's name, a list of names, or `"*"` for all.
        dest: A name, `"="` to leave and enter again, None to stay, or a form such as `push(...)`.
        conditions: Guards that must all be true.
        unless: Guards that must all be false.
        update: What changes the data, between the exits and the entries.
        prepare: Effects that run before the guards.
        before: Effects that run before the exits.
        after: Effects that run after the entries.
        meta: Anything else, such as a line of dialogue. It does not count when rows compare.
    """

    trigger: Trigger
    source: Name | tuple[Name, ...]
    dest: Name | None
    conditions: tuple[Callback[Data], ...]
    unless: tuple[Callback[Data], ...]
    update: tuple[Update[Data], ...]
    prepare: tuple[Callback[Data], ...]
    before: tuple[Callback[Data], ...]
    after: tuple[Callback[Data], ...]
    meta: Mapping[str, Any] = field(compare=False)

    def __init__(
        self,
        trigger: Trigger | Sequence[Trigger],
        source: Name | Iterable[Name],
        dest: Name | None,
        *,
        conditions: Callbacks[Data] = (),
        unless: Callbacks[Data] = (),
        update: Updates[Data] = (),
        prepare: Callbacks[Data] = (),
        before: Callbacks[Data] = (),
        after: Callbacks[Data] = (),
        meta: Mapping[str, Any] | None = None,
    ) -> None:
        seconds = seconds_of(trigger)
        trigger = tuple(trigger) if isinstance(trigger, list) else trigger
        sources = as_tuple(source)
        set_fields(
            self,
            trigger=trigger if seconds is None else timeout(seconds),
            source=sources[0] if len(sources) == 1 and isinstance(sources[0], Name) else sources,
            dest=dest,
            conditions=as_tuple(conditions),
            unless=as_tuple(unless),
            update=as_tuple(update),
            prepare=as_tuple(prepare),
            before=as_tuple(before),
            after=as_tuple(after),
            meta=_frozen_meta(meta),
        )

    def __repr__(self) -> str:
        return _rebuilding_repr(self, 3)


@dataclass(frozen=True, init=False, repr=False)
class State(Generic[Data]):
    """A state with more than a name.

    Args:
        name: Text or an Enum member, which no other state in the table has.
        children: States inside it, of which one is active.
        parallel: Regions inside it, which are all active.
        initial: The descendant in which it starts. By default, the first child.
        final: True if it ends the machine, or finishes its parent.
        on_enter: Effects that run when it is entered.
        on_exit: Effects that run when it is left.
        defer: Triggers that are held for later, if no row takes them here.
        on_tick: Effects that run on every tick while it is active.
        task: An async callback that `fsm_games.aio.running` runs during each visit.
        table: A whole table to nest. Its states are then named `name.state`.
        buffer: By trigger, the seconds for which an event waits for a row to take it.
        timed: True to keep a stopwatch, for `actor.elapsed`.
        tags: Words that `has_tag` finds while it is active, such as `"invulnerable"`.
        meta: Anything else, such as a `label` for diagrams. It does not count when states compare.
    """

    name: Name
    children: tuple[State[Data], ...]
    parallel: tuple[State[Data], ...]
    initial: Name | None
    final: bool
    on_enter: tuple[Callback[Data], ...]
    on_exit: tuple[Callback[Data], ...]
    defer: tuple[Trigger, ...]
    on_tick: tuple[Callback[Data], ...]
    task: Callback[Data] | None
    table: Any  # a `Table`, which is made of states, or None
    buffer: Mapping[Trigger, float]
    timed: bool
    tags: tuple[Name, ...]
    meta: Mapping[str, Any] = field(compare=False)

    def __init__(
        self,
        name: Name,
        *,
        children: States[Data] = (),
        parallel: States[Data] = (),
        initial: Name | None = None,
        final: bool = False,
        on_enter: Callbacks[Data] = (),
        on_exit: Callbacks[Data] = (),
        defer: Trigger | Iterable[Trigger] = (),
        on_tick: Callbacks[Data] = (),
        task: Callback[Data] | None = None,
        table: Charted | None = None,
        buffer: Mapping[Any, float | timedelta] | None = None,
        timed: bool = False,
        tags: Name | Iterable[Name] = (),
        meta: Mapping[str, Any] | None = None,
    ) -> None:
        set_fields(
            self,
            name=name,
            children=_promote_names(children),
            parallel=_promote_names(parallel),
            initial=initial,
            final=final,
            on_enter=as_tuple(on_enter),
            on_exit=as_tuple(on_exit),
            defer=as_tuple(defer),
            on_tick=as_tuple(on_tick),
            task=task,
            table=table,
            buffer=_in_seconds(buffer),
            timed=timed,
            tags=as_tuple(tags),
            meta=_frozen_meta(meta),
        )

    def __repr__(self) -> str:
        return _rebuilding_repr(self, 1)


def _frozen_meta(meta: object) -> object:
    return FrozenMap(meta) if meta and isinstance(meta, Mapping) else meta or _NO_META


def _in_seconds(buffer: object) -> object:
    if not buffer or not isinstance(buffer, Mapping):
        return buffer or _NO_META
    return FrozenMap(
        {on: s.total_seconds() if isinstance(s, timedelta) else s for on, s in buffer.items()}
    )


def _promote_names(states: object) -> tuple[Any, ...]:
    return tuple(State(state) if isinstance(state, Name) else state for state in as_tuple(states))
