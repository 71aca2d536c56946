"""The types that we know: the `Layout` of each class, from its library's file and from Python."""

import copy
import gc
import types
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from ..._table.chart import Charted
from ..._table.frozen import FrozenMap
from ..by_class import once_per_class
from ..callbacks.members import assigned_in, cached_names, hashes_by_value, is_frozen, returns_self
from .helpers import COPY_HOOK, AttachedHelper, helper_names, may_be_a_helper
from .layouts import (
    CONSTANT,
    QUEUE,
    REFERENCE,
    RESOURCE,
    UNKNOWN,
    Codec,
    Entry,
    Layout,
    Reference,
    Stored,
    never_copied,
)
from .libraries import TYPES, sqlalchemy
from .libraries.transitions import MACHINE
from .ownership import GAME_PACKAGES, is_own, is_own_module, is_pythons, package_of
from .parts import ATOMS, Attributes, Keyed

_IMMUTABLE_TYPE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE, which no class written in Python has
_PICKLE_HOOKS = ("__getstate__", "__reduce__", "__reduce_ex__")
_CACHES = frozenset(("__orig_class__", "__pydantic_fields_set__", "_attrs_cached_hash"))
_CONNECTIONS = frozenset(("_socket", "_thread", "threading"))
_CODE = (type, types.ModuleType, types.FunctionType)


def note_the_game(data_class: type) -> None:
    """The package of a machine's data is the user's own, even if it was installed with pip."""
    package = package_of(data_class)
    is_known = package in TYPES or package == "fsm_games" or is_pythons(data_class)
    if not is_known and not is_own_module(package):
        GAME_PACKAGES.add(package)
        layout_of.cache_clear()  # type: ignore[attr-defined]


@once_per_class
def entry_of(kind: type) -> tuple[Any, Entry | None]:
    """The nearest base that a library's file lists, with its entry; or else the base in C."""
    if sqlalchemy.is_mapped(kind):
        return kind, sqlalchemy.ROW
    # An `IntEnum` is an Enum before it is an int, and a widget's first base may be unlisted.
    entries = [(b, TYPES.get(package_of(b), {}).get(b.__name__)) for b in kind.__mro__]
    listed = [pair for pair in entries if pair[1] is not None]
    if listed and listed[0][1] is UNKNOWN:
        return listed[0]
    if constant := next((pair for pair in listed if _is_constant(pair[1])), None):
        return constant
    if listed and (listed[0][1] in (RESOURCE, QUEUE) or isinstance(listed[0][1], Stored)):
        return listed[0]
    native = native_base(kind)
    is_covered = listed and (native in listed[0][0].__mro__ or not is_pythons(listed[0][0]))
    return listed[0] if is_covered else (native, None)


def _is_constant(entry: Entry | None) -> bool:
    return isinstance(entry, Layout) and entry.is_constant


def codec_of(kind: type) -> Codec | None:
    """How a save holds a library's class, if it can."""
    entry = entry_of(kind)[1]
    layout = entry if isinstance(entry, Layout) else layout_of(kind)
    return layout.codec if layout and package_of(kind) in TYPES and not is_own(kind) else None


def native_base(kind: type) -> type:
    """The nearest base that holds something Python cannot see, or else `object`."""
    return next(filter(_is_native, kind.__mro__), object)


def _is_native(kind: type) -> bool:
    is_made_in_c = isinstance(vars(kind).get("__new__"), types.BuiltinFunctionType)
    is_written_in_c = is_made_in_c or bool(kind.__flags__ & _IMMUTABLE_TYPE)
    return is_written_in_c and kind.__basicsize__ > object.__basicsize__


def is_resource(kind: type) -> bool:
    return entry_of(kind)[1] in (RESOURCE, QUEUE, MACHINE)


def row_of(kind: type) -> Stored | None:
    """What we know of a class of database rows, or None for any other class."""
    entry = entry_of(kind)[1]
    return entry if isinstance(entry, Stored) else None


def is_left_alone(value: object) -> bool:
    """Tell whether this is a resource, or a library's client, or a row."""
    layout = layout_of(kind := type(value))
    if layout is None or layout is REFERENCE:
        return is_resource(kind) or row_of(kind) is not None
    if layout.is_left_alone is None or (is_own(kind) and not is_resource(kind)):  # a singleton
        return False
    return layout.is_left_alone(value)


@once_per_class
def layout_of(kind: type) -> Layout | None:
    """How to capture a class. None if it never changes, or is not ours to rewind."""
    base, entry = entry_of(kind)
    if (
        kind in ATOMS
        or kind is object
        or _is_constant(entry)
        or issubclass(kind, Charted | FrozenMap)
    ):
        return None
    if issubclass(kind, Reference | AttachedHelper) or isinstance(entry, Stored) or entry is QUEUE:
        return REFERENCE
    if entry is MACHINE or (entry is RESOURCE and is_own(kind)):
        return _what_a_subclass_adds(kind, base)
    if entry is RESOURCE or entry is UNKNOWN:
        return UNKNOWN if entry is UNKNOWN else None
    if entry is None and base is not object:
        if not is_pythons(base):
            return UNKNOWN
        return None if hashes_by_value(base) else Layout(duplicate=copy.deepcopy)
    if entry is None and is_pythons(kind) and hashes_by_value(kind) and _pickles_itself(kind):
        return None  # a path, a UUID, an address
    held = entry(kind, base) if callable(entry) else entry or Layout()
    if held is CONSTANT or (held.deciding and held.blank and not is_own(kind)):
        return None
    return held if held.rebuild or held.duplicate else _with_attributes(kind, base, held)


def whole_layout(kind: type) -> Layout | None:
    """The layout of a machine's data, which is never left alone. None if it cannot be captured."""
    layout = layout_of(kind)
    if layout and layout.blank and is_resource(kind) and native_base(kind) is object:
        # A copy shares the library's part, as of a `transitions` machine that is its own model.
        everything = _with_attributes(kind, object, Layout())
        return replace(layout, blank=partial(shallow_copy, everything), why_no_copy=None)
    is_beyond_us = layout is UNKNOWN or row_of(kind) or (is_resource(kind) and not is_own(kind))
    return None if is_beyond_us else layout or Layout()


def all_of(kind: type) -> Layout | None:
    """All that we can see of an object, for when `keep` or `ignore` leaves some of it out."""
    if layout_of(kind) is UNKNOWN and native_base(kind) is object:
        return _with_attributes(kind, object, Layout())
    return whole_layout(kind)


def _pickles_itself(kind: type) -> bool:
    is_a_record = hasattr(kind, "__dataclass_fields__")
    return not is_a_record and any(getattr(kind, h) != getattr(object, h) for h in _PICKLE_HOOKS)


def _with_attributes(kind: Any, base: type, held: Layout) -> Layout:
    """Add the attributes of a class that is written in Python to what its base holds."""
    native: Any = native_base(kind)
    attributes = Attributes(kind, native, held.hidden)
    parts = (*held.parts, *[attributes] * bool(attributes.has_dict or attributes.slots))
    why_no_copy, is_left_alone = held.why_no_copy, held.is_left_alone
    if isinstance(getattr(kind, "__del__", None), types.FunctionType):
        why_no_copy = never_copied("has __del__, which a copy would run on what the two share")
    if returns_self(getattr(kind, "__deepcopy__", None)) or "__reduce__" in _own_names(kind):
        is_left_alone = is_left_alone or _says_it_is_shared
    elif base is object and not is_own(kind) and not is_pythons(kind):
        is_left_alone = _holds_a_connection
    return replace(
        held,
        parts=parts,
        blank=held.blank or (lambda _: native.__new__(kind)),
        is_frozen=is_frozen(kind),
        is_left_alone=is_left_alone,
        why_no_copy=why_no_copy,
    )


def _own_names(kind: type) -> set[str]:
    return {name for base in kind.__mro__ if is_own(base) for name in vars(base)}


def _says_it_is_shared(value: Any) -> bool:
    if returns_self(getattr(type(value), "__deepcopy__", None)):
        return copy.deepcopy(value) is value
    try:
        return isinstance(value.__reduce__(), str)
    except Exception:  # a class may refuse to be pickled
        return False


def _holds_a_connection(client: object) -> bool:
    """Look a few levels into a library's object for a socket, a lock or a thread."""
    level = [client]
    for _ in range(6):
        inside = {id(each): each for each in gc.get_referents(*level) if type(each) not in ATOMS}
        level = [each for each in inside.values() if not issubclass(type(each), _CODE)][:100]
        kinds = set(map(type, level))
        if any(package_of(entry_of(kind)[0]) in _CONNECTIONS for kind in kinds):
            return True
        theirs = {kind for kind in kinds if not is_own(kind)}
        level = [each for each in level if type(each) in theirs]
    return False


@once_per_class
def library_attributes(kind: type) -> frozenset[str]:
    """The attributes that a class's library bases assign, and its own code does not."""
    own = [base for base in kind.__mro__ if is_own(base)]
    return frozenset(assigned_in(b for b in kind.__mro__ if b not in own) - assigned_in(own))


def _what_a_subclass_adds(kind: type, base: type) -> Layout:
    """An own subclass of a resource, or a `transitions` machine. The library's part is hidden."""

    def adds_nothing(value: object) -> bool:
        added = attributes_of(value).values()
        return all(each is None or is_resource(type(each)) for each in added)

    reason = f"adds attributes to a {base.__name__}, which cannot be copied; hold them beside it"
    hidden = library_attributes(kind) | MACHINE.hidden
    held = Layout(hidden=hidden, is_left_alone=adds_nothing, why_no_copy=never_copied(reason))
    return _with_attributes(kind, base, held)


def without(layout: Layout, kind: type, names: Iterable[str]) -> Layout:
    """A layout less some attributes, or of a dict less some keys. A copy shares those."""
    skipped = frozenset(names)
    if not skipped or not layout.blank:
        return layout
    skipped |= {stored for stored, name in (layout.aliases or {}).items() if name in skipped}
    parts = list(layout.parts)
    for index, part in enumerate(parts):
        if type(part) is Keyed:
            parts[index] = Keyed(part.base, skipped)
        elif type(part) is Attributes:
            parts[index] = narrower = copy.copy(part)
            narrower.skipped = part.skipped | skipped
            narrower.slots = {n: slot for n, slot in part.slots.items() if n not in skipped}
    return replace(layout, parts=tuple(parts), blank=partial(shallow_copy, layout), is_partial=True)


def shallow_copy(layout: Any, value: Any) -> Any:
    """A new object that holds the same values."""
    new = layout.blank(value)
    for part in layout.parts:
        part.write_on_copy(new, part.read([value])[0])
    getattr(new, "__dict__", {}).pop(COPY_HOOK, None)
    return new


_all_attributes: Callable[[type], Attributes] = once_per_class(
    lambda kind: Attributes(kind, native_base(kind))
)


def attributes_of(value: object) -> dict[str, Any]:
    """An object's data by the names that a user writes, with no helpers and nothing hidden."""
    return as_written(type(value), _all_attributes(type(value)).read([value])[0])


def as_written(kind: type, attributes: dict[str, Any]) -> dict[str, Any]:
    """Leave out what is no data, and name what is behind a library's property by the property."""
    layout = layout_of(kind) or CONSTANT
    skipped = _no_data(kind) | layout.hidden
    if any(map(may_be_a_helper, set(map(type, attributes.values())))):
        skipped |= helper_names(attributes)
    aliases = layout.aliases or {}
    if not aliases and skipped.isdisjoint(attributes):
        return attributes
    return {aliases.get(n, n): each for n, each in attributes.items() if n not in skipped}


@once_per_class
def _no_data(kind: type) -> frozenset[str]:
    """Name the attributes that are only caches. A mutable object's cached property is state."""
    return _CACHES | cached_names(kind) if is_frozen(kind) else _CACHES
