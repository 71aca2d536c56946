"""Tell a value, in which nothing can change, from an object."""

import types
import typing
from collections.abc import Callable, Collection, Iterable
from typing import Any
from weakref import WeakSet

from ..._table.frozen import Declared
from ..by_class import once_per_class
from ..callbacks.signatures import annotations_of
from .known import as_written, entry_of, is_resource, layout_of, row_of
from .layouts import QUEUE, REFERENCE, Playing, Reference
from .parts import ATOMS, Attributes

# Classes whose annotations promise values, so that a step need not look inside what it is given.
# One that is seen to break its promise leaves for good.
VALUE_CLASSES: set[type] = set(ATOMS)
OBJECT_CLASSES: set[type] = set()  # classes that are known never to be values
_MOST_CLASSES = 256
_BROKE_THEIR_PROMISE: WeakSet[type] = WeakSet()

# Large tuples that are known to be values, by id. A level's map is then walked only once.
_known: dict[int, Any] = {}
_LARGE, _MOST_KNOWN = 32, 64


def is_value(data: object) -> bool:
    kind: Any = type(data)
    if kind in ATOMS:
        return True
    if _is_never_a_value(kind):
        return False
    if are_values(_with_small_tuples_opened(data)):
        if kind not in VALUE_CLASSES and promises_values(kind):
            _trust(kind)
        return True
    VALUE_CLASSES.discard(kind)
    _BROKE_THEIR_PROMISE.add(kind)
    return False


def _with_small_tuples_opened(data: object) -> list[Any]:
    """List the items of small tuples directly, which is faster than `are_values`."""
    met, others = [data], []
    for each in met:  # the list grows as it is walked
        if type(each) in ATOMS:
            continue
        is_small = isinstance(each, tuple) and len(each) <= _LARGE and len(met) < 8 * _LARGE
        if is_small and not isinstance(each, Reference):
            met += tuple.__iter__(each)  # type: ignore[arg-type]
        else:
            others.append(each)
    return others


def passes_as_a_value(data: Any) -> bool:
    """A quicker `is_value`, for steps. It does not look inside the `VALUE_CLASSES`."""
    kind: Any = type(data)
    if kind in VALUE_CLASSES:
        return True
    if kind is not tuple and _is_never_a_value(kind):
        return False
    items = data if kind is tuple else (get := _items_getter(kind)) and get(data)
    if items is None or len(items) > _LARGE:
        return is_value(data)
    for each in items:
        if type(each) not in VALUE_CLASSES and not passes_as_a_value(each):
            return is_value(data)
    return True


@once_per_class
def _is_never_a_value(kind: type) -> bool:
    layout = layout_of(kind)
    if is_resource(kind) or layout is None or layout is REFERENCE:
        return is_resource(kind)
    return not layout.is_frozen and not layout.deciding


@once_per_class
def _items_getter(kind: type) -> Callable[[Any], Collection[Any]] | None:
    """Return a function that lists the fields of a frozen class with vague annotations."""
    layout = layout_of(kind)
    if layout is None or not layout.is_frozen or promises_values(kind):
        return None
    if issubclass(kind, tuple | frozenset):
        return lambda items: items
    has_only_a_dict = [type(part) is Attributes and not part.slots for part in layout.parts]
    return (lambda each: vars(each).values()) if has_only_a_dict == [True] else None


@once_per_class
def promises_values(kind: type) -> bool:
    """Tell whether nothing in an instance can change, by the word of its annotations."""
    return issubclass(kind, Declared) or (not is_resource(kind) and _promises_values([kind], ()))


def are_values(values: list[Any]) -> bool:
    """Tell whether nothing in any of these can change. A resource inside one does not count."""
    met: dict[int, Any] = {}
    large = []
    while values:
        inside: list[Any] = []
        for kind in set(map(type, values)) - ATOMS:
            layout = layout_of(kind)
            if layout is None:
                continue
            if not layout.is_frozen and not layout.deciding:
                alone = layout.is_left_alone
                if alone and all(alone(each) for each in values if type(each) is kind):
                    continue
                if layout is not REFERENCE or _is_live(kind):
                    return False
                continue
            new = {id(v): v for v in values if type(v) is kind and id(v) not in _known}
            alike = [new[key] for key in new.keys() - met.keys()] if met else list(new.values())
            met |= new
            if layout.deciding:
                inside += (inner for each in alike for inner in layout.deciding(each))
                continue
            for part in layout.parts:
                contents = part.read(alike)
                if isinstance(part, Attributes):
                    contents = [as_written(kind, each) for each in contents]
                elif sum(map(len, contents)) > _LARGE:
                    large += [v for v, c in zip(alike, contents, strict=True) if len(c) > _LARGE]
                inside += part.inside(contents)
        values = inside
    if large:
        if len(_known) > _MOST_KNOWN:
            _known.clear()
        _known.update({id(each): each for each in large[:_MOST_KNOWN]})
    return True


def note_as_an_object(kind: type) -> None:
    if _is_never_a_value(kind):
        if len(OBJECT_CLASSES) > _MOST_CLASSES:
            OBJECT_CLASSES.clear()
        OBJECT_CLASSES.add(kind)


def _is_live(kind: type) -> bool:
    """An actor, a row or a queue changes, although a snapshot only points at it."""
    return issubclass(kind, Playing) or bool(row_of(kind)) or entry_of(kind)[1] is QUEUE


def is_mutable(value: object) -> bool:
    """Tell whether it matters that two places hold this very value, and not equal ones."""
    layout = layout_of(type(value))
    if layout is None or layout is REFERENCE:
        return False
    return not (layout.is_frozen or layout.rebuild or layout.deciding)


def _trust(kind: type) -> None:
    if len(VALUE_CLASSES) > _MOST_CLASSES:  # those that are still in use will come back
        VALUE_CLASSES.intersection_update(ATOMS)
    if kind not in _BROKE_THEIR_PROMISE:
        VALUE_CLASSES.add(kind)


def _promises_values(annotations: Iterable[Any], around: tuple[type, ...]) -> bool:
    for each in annotations:
        origin, arguments = typing.get_origin(each), typing.get_args(each)
        if origin in (tuple, frozenset, typing.Union, types.UnionType):
            is_promised = _promises_values((a for a in arguments if a is not ...), around)
        elif origin in (typing.Literal, typing.ClassVar) or each in around:
            is_promised = True
        else:
            kind = origin or each
            is_promised = isinstance(kind, type) and _class_promises_values(kind, around)
        if not is_promised:
            return False
    return True


def _class_promises_values(kind: type, around: tuple[type, ...]) -> bool:
    layout = layout_of(kind)
    if layout is None or layout is REFERENCE:
        is_vague = kind is object or kind is Any
        return not is_vague and not _is_live(kind)
    if not layout.is_frozen or not any(map(annotations_of, kind.__mro__)):
        return False
    try:
        hints = typing.get_type_hints(kind)
    except Exception:  # one may name what only type checkers import
        return False
    return _promises_values(hints.values(), (*around, kind))
