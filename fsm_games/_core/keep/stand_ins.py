"""A copy of a user's object whose attributes can be set with no effect on the object."""

import copy
import inspect
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from types import MemberDescriptorType
from typing import Any

from ..callbacks.members import MISSING, functions_in
from .image import NO_OBJECTS, Image, Names
from .layouts import ATOMS, columns_of, layout_of

_INDIRECT = frozenset(("getattr", "setattr", "vars", "__dict__", "super"))


def stand_in_for(owner: object, names: Names) -> Any:
    """Where one of `names` is a property, what it reaches inside the object is copied too."""
    kind: Any = type(owner)
    for name in columns_of(kind):  # a copy could not fetch one that has expired
        getattr(owner, name)
    twin = copy.copy(owner)
    for name in names:
        if _is_wrapped(owner, name) or kind.__setattr__ is not object.__setattr__:
            _copy_insides(owner, twin, _mentioned_by(kind, name))
    return twin


def assign_as_it_was(twin: object, name: str, value: object) -> None:
    """Give a stand-in a kept value. Only a property runs any code of its class."""
    if _is_wrapped(twin, name):
        setattr(twin, name, value)
    elif _is_in_its_dict(twin, name):
        vars(twin)[name] = value
    else:
        object.__setattr__(twin, name, value)


def assign_anew(twin: object, name: str, value: object) -> None:
    """Update a stand-in. An ORM's column is bypassed, or it would tell its session."""
    kind: Any = type(twin)
    is_a_column = _has_setter(kind, name) and _is_in_its_dict(twin, name)
    (assign_as_it_was if is_a_column else setattr)(twin, name, value)


@contextmanager
def leaving_alone(owner: object, names: Names) -> Iterator[None]:
    """Raise if the block changes `owner`, as a stand-in's property does that stores in a global."""
    wrapped = [name for name in names if _is_wrapped(owner, name)]
    before = [(name, getattr(owner, name, None)) for name in wrapped]
    # One that makes a new value at each reading cannot be watched.
    watched = [(name, was) for name, was in before if _is_same(was, getattr(owner, name, None))]
    try:
        yield
    finally:
        moved = [(name, was) for name, was in watched if not _is_same(was, getattr(owner, name))]
        for name, was in moved:
            setattr(owner, name, was)
    for name, _ in moved:
        raise TypeError(
            f"{type(owner).__name__}.{name} stores its value outside the object, so no stand-in "
            "can have another; store it in the object"
        )


def _is_same(was: object, now: object) -> bool:
    return was is now or (type(was) is type(now) and repr(was) == repr(now))


@lru_cache(maxsize=1024)
def _has_setter(kind: type, name: str) -> bool:
    found = inspect.getattr_static(kind, name, None)
    return hasattr(type(found), "__set__") and type(found) is not MemberDescriptorType


def _is_in_its_dict(owner: object, name: str) -> bool:
    return name in getattr(owner, "__dict__", ()) or name in columns_of(type(owner))


def _is_wrapped(owner: object, name: str) -> bool:
    kind: Any = type(owner)
    if _is_in_its_dict(owner, name):
        return False
    return _has_setter(kind, name) or (hasattr(kind, "__getattr__") and not hasattr(kind, name))


@lru_cache(maxsize=1024)
def _mentioned_by(kind: type, name: str) -> frozenset[str]:
    """The names in the code that runs when `name` is read or set."""
    mentioned, waiting = set[str](), [name, "__setattr__"]
    while waiting:
        for function in functions_in(inspect.getattr_static(kind, waiting.pop(), MISSING)):
            waiting += set(function.__code__.co_names) - mentioned
            mentioned.update(function.__code__.co_names)
    return frozenset(mentioned)


def _copy_insides(owner: object, twin: object, mentioned: frozenset[str]) -> None:
    layout = layout_of(type(owner))  # type: ignore[arg-type]
    held = layout.attributes(owner) if layout and layout.refill else getattr(owner, "__dict__", {})
    insides = {getattr(key, "__name__", key): value for key, value in held.items()}
    if mentioned.isdisjoint(_INDIRECT) and not mentioned.isdisjoint(insides):
        insides = {name: value for name, value in insides.items() if name in mentioned}
    for name, value in insides.items():
        if type(value) not in ATOMS and getattr(twin, name, None) is value:
            with suppress(TypeError, ValueError):  # a lock or a file; `leaving_alone` still watches
                twin_of = Image((), NO_OBJECTS, [value]).copy({id(owner): twin}, None)
                assign_as_it_was(twin, name, twin_of(value))
