"""How each class of value is taken apart and put together, for the walk of the kept graph."""

import copy
import operator
import types
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from enum import Enum
from functools import lru_cache
from numbers import Rational
from random import Random, SystemRandom
from typing import Any, NamedTuple

from ..._table.chart import Charted
from ..._table.frozen import FrozenMap
from ..callbacks.members import hashes_by_value, is_frozen

Items = tuple[Any, ...]

ATOMS = frozenset((int, float, str, bool, bytes, complex, type(None)))
_IMMUTABLE_TYPE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE, which no class written in Python has
_HOLDS_OBJECTS = 1 << 14  # Py_TPFLAGS_HAVE_GC
_COPY_HOOKS = ("__deepcopy__", "__getstate__", "__reduce__", "__reduce_ex__")
_RECORD_MARKS = ("__dataclass_fields__", "__attrs_attrs__", "__pydantic_fields__")


class Reference:
    """The base of our own classes that a kept value only points to."""

    __slots__ = ()


_CONSTANTS = (
    Reference, Charted, FrozenMap, Enum, Rational, SystemRandom, type, types.FunctionType,
    types.ModuleType,
)  # fmt: skip


def _no_items(_value: object) -> Items:
    return ()


class Layout(NamedTuple):
    """How to restore one class of value.

    With `refill`, it is changed in place. With `rebuild`, it is made anew from its items. With
    `duplicate`, we cannot see its items, so it is replaced by a copy.
    """

    items: Callable[[Any], Items] = _no_items
    refill: Callable[[Any, Items], object] | None = None
    rebuild: Callable[[Any, Items], Any] | None = None
    duplicate: Callable[[Any, Any], Any] | None = None  # it takes a memo, as `deepcopy` does
    hashed: Callable[[Items], Items] = _no_items  # those of the items that it hashes
    base: Any = object  # the built-in class that holds the items
    slots: tuple[Any, ...] = ()
    has_dict: bool = False
    is_frozen: bool = False

    def attributes(self, value: object) -> dict[Any, Any]:
        """By name, or for a slot by its descriptor. No code of the class runs."""
        found = dict(vars(value)) if self.has_dict else {}
        for slot in self.slots:
            if _is_filled(slot, value):
                found[slot] = slot.__get__(value)
        return found

    def set_attributes(self, value: object, attributes: dict[Any, Any]) -> None:
        for slot in self.slots:
            if slot in attributes:
                slot.__set__(value, attributes[slot])
            elif _is_filled(slot, value):
                slot.__delete__(value)
        if self.has_dict:
            own = vars(value)
            for name in own.keys() - attributes.keys():
                del own[name]
            own.update({n: each for n, each in attributes.items() if type(n) is str})

    def holds(self, value: Any, items: Items) -> bool:
        """Tell whether it has these very items, and can still find each one that it hashes."""
        own = self.items(value)
        is_same = len(own) == len(items) and all(map(operator.is_, own, items))
        return is_same and all(each in value for each in self.hashed(items))

    def blank_like(self, value: Any) -> Any:
        blank = self.base.__new__(type(value))
        if self.base is deque:
            deque.__init__(blank, (), value.maxlen)
        elif self.base is defaultdict:
            blank.default_factory = value.default_factory
        return blank


def _is_filled(slot: Any, value: Any) -> bool:
    try:
        slot.__get__(value)
    except AttributeError:
        return False
    return True


def _sequence(base: Any) -> Layout:
    def refill(value: Any, items: Items) -> None:
        base.clear(value)
        (set.update if base is set else base.extend)(value, items)

    hashed = tuple if base is set else _no_items
    return Layout(lambda value: tuple(base.__iter__(value)), refill, hashed=hashed, base=base)


def _mapping(base: Any) -> Layout:
    def keys(items: Items) -> Items:
        return items[: len(items) // 2]

    def refill(value: Any, items: Items) -> None:
        base.clear(value)
        for key, item in zip(keys(items), items[len(items) // 2 :], strict=True):
            base.__setitem__(value, key, item)

    return Layout(lambda v: (*base.keys(v), *base.values(v)), refill, hashed=keys, base=base)


def _frozen(base: Any) -> Layout:
    return Layout(
        lambda value: tuple(base.__iter__(value)),
        rebuild=lambda value, items: base.__new__(type(value), items),
        hashed=tuple if base is frozenset else _no_items,
        is_frozen=True,
    )


def _keep_nothing(_value: object, _items: Items) -> None:
    pass


_BUILT_IN: dict[type, Layout] = {
    **{base: _sequence(base) for base in (list, set, deque, bytearray)},
    **{base: _mapping(base) for base in (dict, OrderedDict, defaultdict)},
    **{base: _frozen(base) for base in (tuple, frozenset)},
    Random: Layout(lambda v: v.getstate(), lambda v, state: v.setstate(state), base=Random),
    types.SimpleNamespace: Layout(refill=_keep_nothing, base=types.SimpleNamespace),
    types.MethodType: Layout(
        lambda method: (method.__func__, method.__self__),
        rebuild=lambda _, items: types.MethodType(*items),
        is_frozen=True,
    ),
}
_PLAIN = Layout(refill=_keep_nothing)
_OPAQUE = Layout(duplicate=copy.deepcopy)


@lru_cache(maxsize=1024)
def layout_of(kind: type) -> Layout | None:
    """How to copy and restore a class. None if it never changes, or is not ours to rewind."""
    if kind is object or issubclass(kind, _CONSTANTS) or columns_of(kind):
        return None
    base = next((each for each in kind.__mro__ if each in _BUILT_IN or _is_native(each)), object)
    if base is object:
        is_a_record = any(hasattr(kind, mark) for mark in _RECORD_MARKS)
        if _has_own_hooks(kind, object) and not is_a_record:
            return _OPAQUE
    elif base not in _BUILT_IN and hashes_by_value(base):
        return None
    layout = _PLAIN if base is object else _BUILT_IN.get(base) or _native(kind, base)
    if layout.rebuild or (layout.duplicate and _has_own_hooks(kind, base)):
        return layout
    own_bases = kind.__mro__[: kind.__mro__.index(base)]
    members = (each for own in own_bases for each in vars(own).values())
    return layout._replace(
        slots=tuple([each for each in members if type(each) is types.MemberDescriptorType]),
        has_dict=bool(kind.__dictoffset__) and not (layout.duplicate and base.__dictoffset__),
        is_frozen=is_frozen(kind),
    )


def _has_own_hooks(kind: type, base: type) -> bool:
    return any(getattr(kind, hook, None) != getattr(base, hook, None) for hook in _COPY_HOOKS)


def _native(kind: type, base: Any) -> Layout:
    """One that holds only numbers, as a `Vector2` does, can copy itself, which is faster."""
    holds_objects = base.__flags__ & _HOLDS_OBJECTS or hasattr(base, "__deepcopy__")
    if holds_objects or not hasattr(base, "__copy__") or _has_own_hooks(kind, base):
        return _OPAQUE
    return Layout(duplicate=lambda value, _memo: base.__copy__(value))


def columns_of(kind: Any) -> list[str]:
    """The columns of a class that SQLAlchemy maps, whose instances belong to their session."""
    return list(kind.__mapper__.column_attrs.keys()) if hasattr(kind, "__mapper__") else []


def is_mutable(value: object) -> bool:
    """Tell whether it matters that two places hold this very value, and not equal ones."""
    layout = layout_of(type(value))  # type: ignore[arg-type]
    if layout is not None and layout.duplicate:
        return not hashes_by_value(type(value))
    return layout is not None and not layout.is_frozen


def _is_native(kind: type) -> bool:
    """Tell whether its instances hold something that Python cannot see."""
    is_made_in_c = isinstance(vars(kind).get("__new__"), types.BuiltinFunctionType)
    is_written_in_c = is_made_in_c or bool(kind.__flags__ & _IMMUTABLE_TYPE)
    return is_written_in_c and kind.__basicsize__ > object.__basicsize__
