"""The parts that a value is made of: its items, its attributes, and so on.

A part reads a value's *content*, which is one level deep and points at the values inside. It works
on many values at once, so that a crowd is read by loops that run in C.
"""

import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from enum import Enum
from itertools import chain, repeat
from operator import attrgetter, is_
from types import MemberDescriptorType
from typing import Any

from .helpers import helper_names

ATOMS: frozenset[type] = frozenset((int, float, str, bool, bytes, complex, type(None)))

Copies = dict[int, Any]  # by the id of a value, what takes its place
Children = list[tuple[Any, Any]]  # each with an attribute's name, or with a 1-tuple of its key


def replaced_in(values: Iterable[Any], copies: Copies) -> Iterable[Any]:
    return map(copies.get, map(id, values), values)


def numbered(items: Iterable[Any]) -> Children:
    return [((index,), each) for index, each in enumerate(items)]


class Part:
    """One part of a value, such as a list's items. By default its content is a tuple."""

    order = 0  # those that hash their items are written later, when the items are whole again
    is_a_link = False  # it points at values that it does not own, as a weak reference does

    def read(self, values: list[Any]) -> list[Any]:
        raise NotImplementedError

    def inside(self, contents: list[Any]) -> Iterable[Any]:
        """All the values that some contents point at."""
        return chain.from_iterable(contents)

    def children(self, content: Any) -> Children:
        """A content with labels, for comparing it and for paths in messages."""
        return numbered(content)

    def replaced(self, content: Any, copies: Copies) -> Any:
        """The same content, pointing at copies."""
        if ATOMS.issuperset(map(type, content)):
            return content
        return tuple(replaced_in(content, copies))

    def write(self, value: Any, content: Any) -> None:
        raise NotImplementedError

    def write_on_copy(self, value: Any, content: Any) -> None:
        """As `write`, but nothing outside the copy may hear of it."""
        self.write(value, content)


class Pointed(Part):
    """What an immutable value points at, as `get` gives it."""

    def __init__(self, get: Callable[[Any], tuple[Any, ...]], is_a_link: bool = False) -> None:
        self._get, self.is_a_link = get, is_a_link

    def read(self, values: list[Any]) -> list[Any]:
        return list(map(self._get, values))


class Numbers(Part):
    """What a holder of numbers holds. `plain` turns a content into something that hashes."""

    def __init__(
        self,
        get: Callable[[Any], Any],
        put: Callable[[Any, Any], object],
        plain: Callable[[Any], Any] = tuple,
    ) -> None:
        self._get, self._plain = get, plain
        self.write = self.write_on_copy = put  # type: ignore[method-assign,assignment]

    def read(self, values: list[Any]) -> list[Any]:
        return list(map(self._get, values))

    def inside(self, contents: list[Any]) -> Iterable[Any]:
        return ()

    def children(self, content: Any) -> Children:
        return [("", repr(self._plain(content)))]


class Listed(Part):
    """The items of a list, a deque or a tuple. A subclass's own methods are not run."""

    def __init__(self, base: Any, is_exact: bool) -> None:
        self.base, self._is_exact = base, is_exact
        if base is list:  # the same in one call, which runs in C
            self.write = self.write_on_copy = list.__init__  # type: ignore[method-assign,assignment]

    def read(self, values: list[Any]) -> list[Any]:
        return list(map(tuple, values if self._is_exact else map(self.base.__iter__, values)))

    def write(self, value: Any, content: Any) -> None:
        self.base.clear(value)
        self.base.extend(value, content)


class Unordered(Listed):
    """The items of a set."""

    order = 1

    def write(self, value: Any, content: Any) -> None:
        # Left alone, a set keeps its order, and an iterator over it stays valid.
        [own] = self.read([value])
        is_same = len(own) == len(content) and all(map(is_, own, content))
        if not (is_same and all(each in value for each in content)):
            self.base.clear(value)
            self.base.update(value, content)


class Keyed(Part):
    """The keys and the values of a dict. Its content is one tuple: the keys, then the values."""

    order = 1

    def __init__(self, base: Any, skipped: frozenset[str] = frozenset()) -> None:
        self.base, self.skipped = base, skipped

    def read(self, values: list[Any]) -> list[Any]:
        base = self.base
        if self.skipped:
            pairs = map(base.items, values)
            values = [base(pair for pair in each if pair[0] not in self.skipped) for each in pairs]
        return [(*base.keys(each), *base.values(each)) for each in values]

    @staticmethod
    def pairs(content: tuple[Any, ...]) -> Iterable[tuple[Any, Any]]:
        return zip(content, content[len(content) // 2 :], strict=False)

    def children(self, content: Any) -> Children:
        keys = set(map(type, content[: len(content) // 2])) - ATOMS
        if all(issubclass(kind, Enum) for kind in keys):
            return [((key,), each) for key, each in self.pairs(content)]
        return [
            child
            for index, (key, each) in enumerate(self.pairs(content))
            for child in ((f"keys()[{index}]", key), (f"values()[{index}]", each))
        ]

    def write(self, value: Any, content: Any) -> None:
        spared = [(key, value[key]) for key in self.skipped if key in value]
        self.base.clear(value)
        for key, item in chain(self.pairs(content), spared):
            self.base.__setitem__(value, key, item)


class Attributes(Part):
    """What is in an object's `__dict__` and its slots, by name. No code of its class runs."""

    def __init__(self, kind: type, base: type = object, skipped: Iterable[str] = ()) -> None:
        """Cover the attributes that are added by the classes from `kind` up to `base`."""
        self.has_dict, self.skipped = bool(kind.__dictoffset__), frozenset(skipped)
        self.slots = {
            name: slot
            for own in reversed(kind.__mro__[: kind.__mro__.index(base)])
            for name, slot in vars(own).items()
            if type(slot) is MemberDescriptorType and name not in ("__dict__", *self.skipped)
        }

    def read(self, values: list[Any]) -> list[Any]:
        dicts: Any = map(vars, values) if self.has_dict else repeat({}, len(values))
        contents: list[dict[str, Any]] = list(map(dict.copy, dicts))
        for name in self.skipped:
            for content in contents:
                content.pop(name, None)
        for name, slot in self.slots.items():
            for value, content in zip(values, contents, strict=True):
                try:  # noqa: SIM105 (suppress would cost five times as much)
                    content[name] = slot.__get__(value)
                except AttributeError:
                    pass
        return contents

    def inside(self, contents: list[Any]) -> Iterable[Any]:
        return chain.from_iterable(map(dict.values, contents))

    def children(self, content: Any) -> Children:
        return sorted(content.items(), key=lambda pair: str(pair[0]))

    def replaced(self, content: Any, copies: Copies) -> Any:
        return {name: copies.get(id(each), each) for name, each in content.items()}

    def write(self, value: Any, content: Any) -> None:
        if not self.slots and not (own := vars(value)):
            own.update(content)
            return
        for name, slot in self.slots.items():
            if name in content:
                slot.__set__(value, content[name])
            else:
                with suppress(AttributeError):
                    slot.__delete__(value)
        if not self.has_dict:
            return
        own, left_alone = vars(value), self.slots.keys()
        if gained := own.keys() - content.keys() - self.skipped:
            left_alone |= helper_names(own)  # type: ignore[assignment]
            for name in gained - left_alone:
                del own[name]
        own.update(
            {n: v for n, v in content.items() if n not in left_alone} if left_alone else content
        )

    write_on_copy = write


class Named(Part):
    """One attribute that `keep` names, which may be a property. Its content is its value."""

    def __init__(self, kind: type, name: str) -> None:
        self.name, self._get = name, attrgetter(name)
        # A property may store its value in the object's other attributes, so it is set last.
        self.order = 3 if _is_computed_by(kind, name) else 0

    def read(self, values: list[Any]) -> list[Any]:
        return list(map(self._get, values))

    def inside(self, contents: list[Any]) -> Iterable[Any]:
        return contents

    def children(self, content: Any) -> Children:
        return [(self.name, content)]

    def replaced(self, content: Any, copies: Copies) -> Any:
        return copies.get(id(content), content)

    def write(self, value: Any, content: Any) -> None:
        setattr(value, self.name, content)

    def write_on_copy(self, value: Any, content: Any) -> None:
        set_quietly(value, self.name, content)


def set_quietly(value: object, name: str, item: object) -> None:
    """Set an attribute without `__setattr__` or an ORM hearing of it. Only a property runs."""
    if is_computed(value, name):
        setattr(value, name, item)
    elif name in getattr(value, "__dict__", ()):
        vars(value)[name] = item
    else:
        object.__setattr__(value, name, item)


def is_computed(value: object, name: str) -> bool:
    """Tell whether code of the class stores this attribute, as a property's setter does."""
    return name not in getattr(value, "__dict__", ()) and _is_computed_by(type(value), name)


def _is_computed_by(kind: type, name: str) -> bool:
    if not hasattr(kind, name):
        return hasattr(kind, "__getattr__")
    found = type(inspect.getattr_static(kind, name, None))
    return hasattr(found, "__set__") and found is not MemberDescriptorType
