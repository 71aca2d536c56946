"""How each class of value is taken apart and put together."""

import copy
import sys
import types
import weakref
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from enum import Enum
from functools import partial
from numbers import Rational
from random import Random, SystemRandom
from typing import Any, NamedTuple

from ..._table.chart import Charted
from ..._table.frozen import FrozenMap
from ..by_class import once_per_class
from ..callbacks.members import hashes_by_value, is_frozen
from . import groups
from .helpers import AttachedHelper
from .parts import ATOMS, Attributes, Keyed, Listed, Part, RandomState, Unordered
from .resources import is_a_row, is_resource, package_of

_IMMUTABLE_TYPE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE, which no class written in Python has
_HOLDS_OBJECTS = 1 << 14  # Py_TPFLAGS_HAVE_GC
_PICKLE_HOOKS = ("__getstate__", "__reduce__", "__reduce_ex__")
_RECORD_MARKS = ("__dataclass_fields__", "__attrs_attrs__", "__pydantic_fields__")
_CONSTANTS = (
    Charted, FrozenMap, Enum, Rational, SystemRandom, type, types.ModuleType, slice, property,
    types.MappingProxyType, types.EllipsisType, types.NotImplementedType,
)  # fmt: skip
POINTERS = (types.FunctionType, weakref.ReferenceType, *weakref.ProxyTypes)


class Reference:
    """The base of our own classes that kept data only points to, such as snapshots."""

    __slots__ = ()


class Playing(Reference):
    """The base of actors and worlds, which change as the game is played."""

    __slots__ = ()

    @property
    def data(self) -> Any:
        raise NotImplementedError


class Layout(NamedTuple):
    """How to restore one class of value. It has one of `blank`, `rebuild` and `duplicate`."""

    parts: tuple[Part, ...] = ()
    blank: Callable[[Any], Any] | None = None  # it is refilled in place, and this makes a copy
    rebuild: Callable[[Any, Any], Any] | None = None  # from the content of its one part
    duplicate: Callable[..., Any] | None = None  # we cannot see into it, so a copy replaces it
    is_frozen: bool = False


REFERENCE = Layout()  # the walk notes it, and goes no further
OPAQUE = Layout(duplicate=copy.deepcopy)


class _Bound(Part):
    """What a method or a partial is bound to."""

    def read(self, values: list[Any]) -> list[Any]:
        return [
            (each.func, *each.args, *each.keywords.values())
            if type(each) is partial
            else (each.__self__,)
            for each in values
        ]


def _rebound(call: Any, items: tuple[Any, ...]) -> Any:
    if type(call) is partial:
        count = 1 + len(call.args)
        return partial(
            items[0], *items[1:count], **dict(zip(call.keywords, items[count:], strict=True))
        )
    if type(call) is types.MethodType:
        return types.MethodType(call.__func__, *items)
    return getattr(items[0], call.__name__)


def _new_tuple(value: Any, items: tuple[Any, ...]) -> Any:
    base: Any = tuple if isinstance(value, tuple) else frozenset
    new = base.__new__(type(value), items)
    getattr(new, "__dict__", {}).update(getattr(value, "__dict__", {}))
    return new


def _blank_maker(kind: type, base: Any) -> Callable[[Any], Any]:
    """How to make an empty value like a given one, with no constructor of the user's."""
    new = base.__new__

    def with_its_setting(value: Any) -> Any:
        setting = ((), value.maxlen) if base is deque else (value.default_factory,)
        base.__init__(blank := new(kind), *setting)
        return blank

    return with_its_setting if base in (deque, defaultdict) else lambda _: new(kind)


_CALLS = (types.MethodType, types.BuiltinMethodType, partial)
_ITEMS: dict[type, Callable[[Any, bool], Part] | None] = {
    **dict.fromkeys((list, deque, bytearray, tuple), Listed),
    **dict.fromkeys((set, frozenset), Unordered),
    **dict.fromkeys((dict, OrderedDict, defaultdict), lambda base, _: Keyed(base)),
    **dict.fromkeys((object, types.SimpleNamespace)),
    Random: lambda *_: RandomState(),
}


@once_per_class
def layout_of(kind: type) -> Layout | None:
    """How to copy and restore a class. None if it never changes, or is not ours to rewind."""
    if kind in ATOMS or kind is object or issubclass(kind, _CONSTANTS) or is_resource(kind):
        return None
    if issubclass(kind, (Reference, AttachedHelper, *POINTERS)) or is_a_row(kind):
        return REFERENCE
    if kind in _CALLS:
        return Layout((_Bound(),), rebuild=_rebound, is_frozen=True)
    base = base_of(kind)
    if base not in _ITEMS:
        return None if hashes_by_value(base) else _native_layout(kind, base)
    if base is object and _has_own(kind, object, _PICKLE_HOOKS):
        is_a_marker = kind.__name__ == "_SentinelObject"
        is_pythons = package_of(kind) in sys.stdlib_module_names and not _is_a_record(kind)
        if is_pythons and (hashes_by_value(kind) or is_a_marker):
            return None  # a path, a UUID, an address
    return OPAQUE if base is object and _copies_itself(kind) else own_layout(kind)


def own_layout(kind: type, ignored: frozenset[str] = frozenset()) -> Layout:
    """The layout of a class whose instances are written in Python, less some names."""
    base, skipped, parts = base_of(kind), set(ignored), list[Part]()
    if issubclass(base, dict):
        parts.append(Keyed(base, ignored))
    elif make_part := _ITEMS.get(base):
        parts.append(make_part(base, kind is base))
    if base in (tuple, frozenset):
        return Layout(tuple(parts), rebuild=_new_tuple, is_frozen=True)
    if groups.is_a_group(kind):
        parts.append(groups.Sprites())
        skipped.update(groups.DRAWING_RECORD)
    elif sprite := groups.sprite_base(kind):
        parts.append(groups.Groups(sprite))
        skipped.update([groups.GROUPS_OF_A_SPRITE, *(f"_Sprite__{name}" for name in ignored)])
    attributes = Attributes.of(kind, base, skipped)
    parts += [attributes] * bool(attributes.has_dict or attributes.slots)
    return Layout(tuple(parts), _blank_maker(kind, base), is_frozen=is_frozen(kind))


def is_written_in_python(kind: type) -> bool:
    return base_of(kind) in _ITEMS and not _wraps_a_library_in_c(kind)


def base_of(kind: type) -> type:
    """The built-in class that holds what its attributes do not."""
    return next(each for each in kind.__mro__ if each in _ITEMS or _is_native(each))


def _is_native(kind: type) -> bool:
    """Tell whether its instances hold something that Python cannot see."""
    is_made_in_c = isinstance(vars(kind).get("__new__"), types.BuiltinFunctionType)
    is_written_in_c = is_made_in_c or bool(kind.__flags__ & _IMMUTABLE_TYPE)
    return is_written_in_c and kind.__basicsize__ > object.__basicsize__


def _has_own(kind: type, base: type, hooks: tuple[str, ...]) -> bool:
    return any(getattr(kind, hook, None) != getattr(base, hook, None) for hook in hooks)


def _is_a_record(kind: type) -> bool:
    return any(hasattr(kind, mark) for mark in _RECORD_MARKS)


def _copies_itself(kind: type) -> bool:
    return (hasattr(kind, "__deepcopy__") and not _is_a_record(kind)) or _wraps_a_library_in_c(kind)


def _wraps_a_library_in_c(kind: type) -> bool:
    """Tell whether a class's attributes are only handles into C, as a physics body's are."""
    if not _has_own(kind, object, _PICKLE_HOOKS):
        return False
    modules = (sys.modules.get(each.__module__) for each in kind.__mro__)
    return any(hasattr(module, "ffi") for module in modules)


def _native_layout(kind: type, base: Any) -> Layout:
    if _has_own(kind, base, ("__deepcopy__", *_PICKLE_HOOKS)):
        return OPAQUE
    attributes = Attributes.of(kind, base)
    attributes.has_dict &= not base.__dictoffset__
    parts = (attributes,) * bool(attributes.has_dict or attributes.slots)
    # One that holds only numbers, as a `Vector2` does, can copy itself, which is faster.
    holds_objects = base.__flags__ & _HOLDS_OBJECTS or hasattr(base, "__deepcopy__")
    is_flat = hasattr(base, "__copy__") and not holds_objects
    return Layout(parts, duplicate=base.__copy__ if is_flat else copy.deepcopy)


def is_mutable(value: object) -> bool:
    """Tell whether it matters that two places hold this very value, and not equal ones."""
    layout = layout_of(type(value))
    if layout is not None and layout.duplicate:
        return not hashes_by_value(type(value))
    return layout is not None and layout is not REFERENCE and not layout.is_frozen
