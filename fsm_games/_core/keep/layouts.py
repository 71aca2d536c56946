"""How each class of value is taken apart and put together, for the walk of the kept graph."""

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
_COPY_HOOKS = ("__deepcopy__", "__getstate__", "__reduce__", "__reduce_ex__")
_RECORD_MARKS = ("__dataclass_fields__", "__attrs_attrs__", "__pydantic_fields__")


class Reference:
    """The base of our own classes that a kept value only points to."""

    __slots__ = ()


_CONSTANTS = (
    Reference, Charted, FrozenMap, Enum, Rational, SystemRandom, type, types.FunctionType,
    types.ModuleType,
)  # fmt: skip


def _no_items(_value: Any) -> Items:
    return ()


class Layout(NamedTuple):
    """With `refill`, a value changes in place. With `rebuild`, it can only be made anew."""

    items: Callable[[Any], Items] = _no_items
    refill: Callable[[Any, Items], object] | None = None
    rebuild: Callable[[Any, Items], Any] | None = None
    hashed: Callable[[Items], Items] = _no_items  # those of the items that it hashes
    base: Any = object  # the built-in class that holds the items
    slots: tuple[Any, ...] = ()
    has_dict: bool = False
    is_frozen: bool = False

    def attributes(self, value: Any) -> dict[Any, Any]:
        """By name, or for a slot by its descriptor. No code of the class runs."""
        found = dict(vars(value)) if self.has_dict else {}
        for slot in self.slots:
            if _is_filled(slot, value):
                found[slot] = slot.__get__(value)
        return found

    def set_attributes(self, value: Any, attributes: dict[Any, Any]) -> None:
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


def _keep_nothing(_value: Any, _items: Items) -> None:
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
OPAQUE = Layout()  # only `copy.deepcopy` can see inside it


@lru_cache(maxsize=1024)
def layout_of(kind: type) -> Layout | None:
    """How to copy and restore a class. None if it never changes, or is not ours to rewind."""
    if kind is object or issubclass(kind, _CONSTANTS) or columns_of(kind):
        return None
    base = next((each for each in kind.__mro__ if each in _BUILT_IN or _is_native(each)), object)
    if base is object:
        is_a_record = any(hasattr(kind, mark) for mark in _RECORD_MARKS)
        has_hooks = any(getattr(kind, h, None) != getattr(object, h, None) for h in _COPY_HOOKS)
        if has_hooks and not is_a_record:
            return OPAQUE
    elif base not in _BUILT_IN:
        return None if hashes_by_value(base) else OPAQUE
    layout = _BUILT_IN.get(base, _PLAIN)
    if layout.rebuild:
        return layout
    own_bases = kind.__mro__[: kind.__mro__.index(base)]
    members = (each for own in own_bases for each in vars(own).values())
    return layout._replace(
        slots=tuple([each for each in members if type(each) is types.MemberDescriptorType]),
        has_dict=bool(kind.__dictoffset__),
        is_frozen=is_frozen(kind),
    )


def columns_of(kind: Any) -> list[str]:
    """The columns of a class that SQLAlchemy maps, whose instances belong to their session."""
    return list(kind.__mapper__.column_attrs.keys()) if hasattr(kind, "__mapper__") else []


def is_mutable(value: Any) -> bool:
    """Tell whether it matters that two places hold this very value, and not equal ones."""
    layout = layout_of(type(value))  # type: ignore[arg-type]
    if layout is OPAQUE:
        return not hashes_by_value(type(value))
    return layout is not None and not layout.is_frozen


def _is_native(kind: type) -> bool:
    """Tell whether its instances hold something that Python cannot see."""
    is_made_in_c = isinstance(vars(kind).get("__new__"), types.BuiltinFunctionType)
    is_written_in_c = is_made_in_c or bool(kind.__flags__ & _IMMUTABLE_TYPE)
    return is_written_in_c and kind.__basicsize__ > object.__basicsize__
