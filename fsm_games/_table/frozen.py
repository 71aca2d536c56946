"""Values that a table holds without ever changing them: a row's `meta`, and declared data."""

import dataclasses
import keyword
from collections.abc import Mapping
from typing import Any, Never
from weakref import WeakValueDictionary

from .names import quoted

MAX_DATA_DEPTH = 32
RESERVED_NAMES = ("payload", "true", "false", "null", "none", "TRUE", "FALSE")

_DECLARED_CLASSES: WeakValueDictionary[tuple[str, ...], type] = WeakValueDictionary()


class FrozenMap(dict[Any, Any]):
    """A read-only dict that, unlike a mapping proxy, hashes, pickles and goes into JSON."""

    def _refuse(self, *_: object, **__: object) -> Never:
        raise TypeError("this mapping belongs to a table, and is read-only")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenMap, (dict(self),)


def frozen(value: object, depth: int = 0) -> Any:
    """Return plain data with tuples for its lists, and its dicts read-only."""
    if depth > MAX_DATA_DEPTH:
        raise ValueError(f"it nests more than {MAX_DATA_DEPTH} deep")
    if isinstance(value, list | tuple):
        return tuple([frozen(item, depth + 1) for item in value])
    if isinstance(value, Mapping):
        return FrozenMap({key: frozen(item, depth + 1) for key, item in value.items()})
    if value is None or isinstance(value, str | int | float):
        return value
    raise ValueError(f"it holds numbers, text, true, false, null and lists, not {quoted(value)}")


def field_fault(name: object) -> str | None:
    if not isinstance(name, str) or not name.isidentifier() or name.startswith("_"):
        return "a name in the data is one word that starts with a letter, such as gold_coins"
    if keyword.iskeyword(name) or name in RESERVED_NAMES:
        return "that word has a meaning of its own in expressions"
    return None


class Declared:
    """The base of the frozen classes that stand for `Table(data=...)`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return declared_data, (vars(self),)


def _declared_class(names: tuple[str, ...]) -> type:
    found = _DECLARED_CLASSES.get(names)
    if found is None:
        fields = [(name, Any) for name in names]
        new = dataclasses.make_dataclass("Data", fields, bases=(Declared,), frozen=True)
        found = _DECLARED_CLASSES.setdefault(names, new)
    return found


def declared_data(values: Mapping[str, Any]) -> Any:
    """Build frozen data. The same names share one class, so that values compare equal."""
    return _declared_class(tuple(sorted(values)))(**values)
