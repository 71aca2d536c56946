"""Check each callback once, and work out ahead how to call it.

Compiled rows refer to callbacks by number. Each class of data gets its own list of what the
numbers mean, which is how a subclass's override is honoured with no lookup in a step. A second
list has the effects blanked out, which is all that makes `Machine.step` pure.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from .._table import forms
from .._table.chart import Chart, Node
from .._table.names import callback_name, quoted
from .._table.problems import Problems

if TYPE_CHECKING:
    from .actor import Actor

# How a prepared callback is called: f(data), f(data, payload) or f(actor, payload).
DATA, PAYLOAD, ACTOR = range(3)

Call = tuple[Callable[..., Any], int]
Calls = tuple[Call, ...]
Guards = tuple[tuple[int, bool], ...]  # each with the answer that refuses its row

_Parameter = inspect.Parameter
_POSITIONAL = (_Parameter.POSITIONAL_ONLY, _Parameter.POSITIONAL_OR_KEYWORD)
_MISSING = object()


class Role(Enum):
    GUARD = "guard"
    UPDATE = "update"
    EFFECT = "effect"


class UnusableCallback(Exception):
    pass


class Callbacks:
    def __init__(self, chart: Chart, data_class: type | None) -> None:
        self.problems = Problems()
        self._chart = chart
        self._data_class = data_class
        self._declared: list[tuple[Any, Role]] = []
        self._prepared: list[Call] = []
        self._numbers: dict[tuple[object, Role], int] = {}
        self._faults: dict[int, str] = {}
        self._by_class: dict[tuple[type, bool], Calls] = {}

    def register(self, callbacks: Iterable[object], role: Role, place: str) -> tuple[int, ...]:
        numbers = tuple([self._number(callback, role) for callback in callbacks])
        for number in numbers:
            if number in self._faults:
                self.problems.add(place, self._faults[number])
        return numbers

    def register_finished(self, node: Node) -> int:
        """Number the guard that tells a `finished()` row from an `always()` row."""
        return self._own_guard(node, _state_test(self._chart.is_finished, node))

    def register_test(self, prepare: tuple[int, ...], guards: Guards) -> int | None:
        """Number one call that runs `prepare` and judges `guards`. A lone condition is its own."""
        if not prepare and not guards:
            return None
        if not prepare and len(guards) == 1 and not guards[0][1]:
            return guards[0][0]

        def test(actor: Actor[Any], payload: object) -> bool:
            for number in prepare:
                invoke(number, actor, payload)
            return first_refusal(guards, actor, payload) is None

        return self._own_guard((prepare, guards), (test, ACTOR))

    def _own_guard(self, identity: object, call: Call) -> int:
        number = self._numbers.setdefault((identity, Role.GUARD), len(self._declared))
        if number == len(self._declared):
            self._declared.append((call[0], Role.GUARD))
            self._prepared.append(call)
        return number

    def name_of(self, number: int) -> str:
        return callback_name(self._declared[number][0])

    def bound_to(self, data_class: type, effects: bool) -> Calls:
        # Two threads may both fill this cache; they store equal values.
        calls = self._by_class.get((data_class, effects))
        if calls is None:
            numbers = range(len(self._prepared))
            calls = tuple(self._bind(number, data_class, effects) for number in numbers)
            self._by_class[data_class, effects] = calls
        return calls

    def _number(self, callback: object, role: Role) -> int:
        identity = (callback if isinstance(callback, str) else id(callback), role)
        number = self._numbers.setdefault(identity, len(self._declared))
        if number == len(self._declared):
            self._declared.append((callback, role))
            try:
                self._prepared.append(self._prepare(callback, role, self._data_class))
            except UnusableCallback as fault:
                self._prepared.append((_skip, DATA))
                self._faults[number] = f"{role.value} {quoted(callback_name(callback))} {fault}"
        return number

    def _bind(self, number: int, data_class: type, effects: bool) -> Call:
        callback, role = self._declared[number]
        if role is Role.EFFECT and not effects:
            return _skip, DATA
        if not isinstance(callback, str) or data_class is self._data_class:
            return self._prepared[number]
        try:
            return self._prepare(callback, role, data_class)
        except UnusableCallback as fault:
            expected = getattr(self._data_class, "__name__", "")
            raise TypeError(
                f"the data is a {data_class.__name__} where the machine expects a {expected}: "
                f"{role.value} {callback!r} {fault}"
            ) from None

    def _prepare(self, callback: Any, role: Role, data_class: type | None) -> Call:
        if not isinstance(callback, str):
            return prepare_callable(callback, role)
        watched = forms.watched_state(callback)
        if watched is not None:
            return _state_test(self._chart.is_active, self._chart.nodes[watched])
        if data_class is None:
            raise UnusableCallback("is a name, so the machine needs a type: Machine(table, MyData)")
        attribute = getattr(data_class, callback, _MISSING)
        if callback.startswith("_"):
            raise UnusableCallback("is private; only public names can be used")
        if attribute is _MISSING and callback not in (fields := _annotated_fields(data_class)):
            public = [name for name in (*dir(data_class), *fields) if not name.startswith("_")]
            nearest = self.problems.hint(callback, public)
            raise UnusableCallback(f"is not an attribute of {data_class.__name__}{nearest}")
        if callable(attribute):
            return prepare_callable(attribute, role)
        if role is not Role.GUARD:
            raise UnusableCallback("is not a method; only a guard may name a field or a property")
        return attrgetter(callback), DATA


def invoke(number: int, actor: Actor[Any], payload: object) -> Any:
    call, style = actor._calls[number]
    data = actor._data
    return call(data) if style is DATA else call(actor if style is ACTOR else data, payload)


def first_refusal(guards: Guards, actor: Actor[Any], payload: object) -> tuple[int, bool] | None:
    for guard in guards:
        if bool(invoke(guard[0], actor, payload)) is guard[1]:
            return guard
    return None


def prepare_callable(function: Callable[..., Any], role: Role) -> Call:
    _refuse_suspending(function)
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return function, DATA
    positional = [p for p in parameters if p.kind in _POSITIONAL]
    required = sum(p.default is p.empty for p in positional)
    takes_any = any(p.kind is _Parameter.VAR_POSITIONAL for p in parameters)
    keywords = {p.name: p for p in parameters if p.kind is _Parameter.KEYWORD_ONLY}
    wants_actor = role is Role.EFFECT and keywords.pop("actor", None) is not None
    unfilled = [name for name, p in keywords.items() if p.default is p.empty]
    if unfilled:
        raise UnusableCallback(f"needs the keyword {unfilled[0]!r}; only an effect gets 'actor'")
    if required > 2 or not (positional or takes_any):
        raise UnusableCallback("must take (data) or (data, payload)")
    needs_payload = required == 2
    may_take_payload = not needs_payload and (len(positional) > 1 or takes_any)
    if not wants_actor and not may_take_payload:
        return function, PAYLOAD if needs_payload else DATA

    def call(actor: Actor[Any], payload: object) -> Any:
        was_sent = payload is not None and not actor._loop.in_tick
        extra = (payload,) if needs_payload or (may_take_payload and was_sent) else ()
        if wants_actor:
            return function(actor._data, *extra, actor=actor)
        return function(actor._data, *extra)

    return call, ACTOR


def _refuse_suspending(function: Callable[..., Any]) -> None:
    for body in (function, type(function).__call__):
        if inspect.iscoroutinefunction(body) or inspect.isasyncgenfunction(body):
            raise UnusableCallback("is async, but a step runs to its end at once")
        if inspect.isgeneratorfunction(body):
            raise UnusableCallback("is a generator, so calling it would run nothing")


def _annotated_fields(data_class: type) -> set[str]:
    return {name for base in data_class.__mro__ for name in inspect.get_annotations(base)}


def _state_test(test: Callable[[Node, Any], bool], node: Node) -> Call:
    return (lambda actor, _: test(node, actor._lanes)), ACTOR


def _skip(_: object) -> None:
    pass


def declared_callbacks(chart: Chart) -> Iterator[tuple[tuple[object, ...], Role, str]]:
    """Each state's and each row's callbacks, in groups of one role, with their place."""
    for node in chart.states:
        yield (*node.state.on_enter, *node.state.on_exit), Role.EFFECT, node.place
    for link in chart.links:
        row = link.row
        yield (*row.conditions, *row.unless), Role.GUARD, link.place
        yield row.update, Role.UPDATE, link.place
        yield (*row.prepare, *row.before, *row.after), Role.EFFECT, link.place


def callable_faults(chart: Chart) -> tuple[str, ...]:
    """What is wrong with a table's callables. Names can be checked only against a data type."""
    callbacks = Callbacks(chart, None)
    for declared, role, place in declared_callbacks(chart):
        callbacks.register(filter(callable, declared), role, place)
    return callbacks.problems.messages
