"""A `transitions` machine's callbacks, as a table can hold them."""

import inspect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType
from typing import Any

import transitions

from .._core.callbacks.members import Members, Use, is_a_stub
from .._core.callbacks.payloads import Event, unpacked
from .._table import forms
from .._table.names import ConvertedGuard, callback_name, hint, key_of
from .._table.parts import Row, as_tuple


class _Wrapped:
    """Calls a callback as `transitions` would: with the trigger's arguments, and not the model."""

    is_converted = True

    def __init__(self, callback: Any, machine: Any = None) -> None:
        self.callback = callback
        self._machine = machine  # if it sends an EventData
        self.__name__ = callback_name(callback)

    def __call__(self, model: object, *, event: Event) -> Any:
        callback = self.callback
        found = getattr(model, callback) if isinstance(callback, str) else callback
        if not callable(found):
            return found
        args, kwargs = unpacked(event.payload)
        if self._machine is None:
            return found(*args, **kwargs)
        return found(self._event_data(model, event, args, dict(kwargs)))

    def _event_data(self, model: Any, event: Event, args: Any, kwargs: Any) -> Any:
        machine, row = self._machine, event.row
        name = getattr(model, machine.model_attribute, event.source)
        state = None if name is None or isinstance(name, list) else machine.get_state(name)
        its_event = transitions.Event(key_of(event.trigger or ""), machine)
        data: Any = transitions.EventData(state, its_event, machine, model, args, kwargs)
        if row is not None and event.source is not None:
            dest: Any = None if row.dest is None else key_of(row.dest)
            data.transition = transitions.Transition(self._source(row, key_of(event.source)), dest)
        return data

    def _source(self, row: Row, leaf: str) -> str:
        """The state that the row is declared on, which may be one around the leaf."""
        sources = self._machine.states if row.source == "*" else map(key_of, as_tuple(row.source))
        separator = getattr(self._machine.state_cls, "separator", "")
        around = (each for each in sources if f"{leaf}{separator}".startswith(each + separator))
        return max(around, key=len, default=leaf)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.callback == getattr(other, "callback", None)

    def __hash__(self) -> int:
        return hash(self.__name__)


class _Sending(_Wrapped):
    """Stands for a callback that names a trigger."""

    def __call__(self, model: object, *, event: Event, actor: Any) -> Any:  # type: ignore[override]
        actor.send(self.callback, event.payload)


class MachineCallbacks:
    def __init__(self, machine: Any, triggers: set[str], states: set[str], wraps_all: bool) -> None:
        self._machine, self._wraps_all = machine, wraps_all
        self._triggers = triggers
        infix = "" if machine.model_attribute == "state" else f"{machine.model_attribute}_"
        self._state_tests = {f"is_{infix}{name}": name for name in states}
        self._models = machine.models  # the list itself, so that a removed model can be freed
        self._members = [Members(kind) for kind in dict.fromkeys(map(type, self._models))]
        self.notes: dict[str, None] = {}
        self.faults: dict[str, None] = {}  # names that `transitions` could not call either

    def effects(self, *groups: Iterable[Any]) -> tuple[Any, ...]:
        return tuple(
            _Sending(each) if self._is_helper(each, self._triggers) else self._converted(each)
            for group in groups
            for each in map(self._as_a_name, group)
        )

    def guards(self, guards: Iterable[Any]) -> tuple[Any, ...]:
        converted = (
            forms.in_state(self._state_tests[each])
            if self._is_helper(each, self._state_tests)
            else self._converted(each)
            for each in map(self._as_a_name, guards)
        )
        return tuple(ConvertedGuard(each) if type(each) is str else each for each in converted)

    def _as_a_name(self, callback: object) -> Any:
        """Turn a model's bound method into its name, so that it acts on any model."""
        held = [model for model in self._models if any(each is model for each in held_by(callback))]
        for model in held:
            for name in (*getattr(model, "__dict__", ()), *dir(type(model))):
                found = inspect.getattr_static(model, name)
                is_its_method = inspect.ismethod(callback) and found is callback.__func__
                if is_its_method or (
                    found is callback and name in {*self._triggers, *self._state_tests}
                ):
                    return name
        if held:
            what = f"{callback_name(callback)!r} holds one {type(held[0]).__name__}"
            note = f"{what}, and acts on that whichever object moves; use a method's name"
            self.notes[note] = None
        return callback

    def _is_helper(self, callback: object, helpers: Any) -> bool:
        if not isinstance(callback, str) or callback not in helpers:
            return False
        found = (members.find(callback) for members in self._members)
        return all(each is None or is_a_stub(each.value) for each in found)

    def _converted(self, callback: object) -> Any:
        if isinstance(callback, str):
            self._check_name(callback)
        if self._machine.send_event:
            return _Wrapped(callback, self._machine)
        is_plain = not self._wraps_all and self._is_plain_name(callback)
        return callback if is_plain else _Wrapped(callback)

    def _is_plain_name(self, callback: object) -> bool:
        """Tell whether our own way of calling a name gives it what `transitions` would."""
        if not isinstance(callback, str):
            return False
        for members in self._members:
            member = members.find(callback)
            if member is None and any(_has(model, callback) for model in self._models):
                return False
            if member and member.use is Use.FUNCTION and member.signature.takes_data:
                return False
            if (
                member
                and member.use is Use.READ
                and callable(getattr(self._models[0], "__dict__", {}).get(callback))
            ):
                return False
        return True

    def _check_name(self, name: str) -> None:
        if "." in name:
            return  # `transitions` would import it, and `Machine` says that we do not
        self.faults.update(dict.fromkeys(self.faults_of_name(name)))

    def faults_of_name(self, name: str) -> Iterator[str]:
        """A message for each model that lacks an attribute of this name."""
        for model in self._models:
            if not self._may_have(model, name):
                nearest = hint(name, [each for each in dir(model) if not each.startswith("_")])
                yield f"{name!r} is not an attribute of {type(model).__name__}{nearest}"

    def _may_have(self, model: object, name: str) -> bool:
        members = next(each for each in self._members if each.owner is type(model))
        return members.find(name) is not None or _has(model, name)

    def triggers_sent_by(self, callback: Any) -> set[str]:
        """The triggers that a callback names, or that its code and the methods that it calls do."""
        if self._is_helper(callback, self._triggers):
            return {callback}
        words, waiting = set[str](), [callback]
        while waiting:
            for function in self._functions(waiting.pop()):
                new = set(_words_in(function.__code__)) - words
                words |= new
                waiting += new
        return {word for word in words if self._is_helper(word, self._triggers)}

    def _functions(self, callback: Any) -> list[Any]:
        is_name = isinstance(callback, str)
        found = (
            [getattr(each.owner, callback, None) for each in self._members]
            if is_name
            else [callback]
        )
        return [
            function
            for function in map(inspect.unwrap, filter(inspect.isroutine, found))
            if hasattr(function, "__code__") and not function.__module__.startswith("transitions.")
        ]


def held_by(callback: object, depth: int = 3) -> Iterator[object]:
    """The objects that a bound method, a partial or a function carries with it."""
    held: list[object] = []
    if inspect.ismethod(callback):
        held = [callback.__self__]
    elif isinstance(callback, partial):
        held = [callback.func, *callback.args, *callback.keywords.values()]
    elif inspect.isfunction(callback):
        with suppress(ValueError):  # a cell that is still empty
            outside = inspect.getclosurevars(callback)
            held = [*outside.nonlocals.values(), *outside.globals.values()]
        held += callback.__defaults__ or ()
    for each in held:
        yield each
        yield from held_by(each, depth - 1) if depth else ()


def _has(model: object, name: str) -> bool:
    try:
        return hasattr(model, name)
    except Exception:  # a property may raise, and so does a machine that is its own model
        return name in dir(model)


def _words_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _words_in(constant)
        elif isinstance(constant, str) and {"trigger", "dispatch"} & set(code.co_names):
            yield constant
