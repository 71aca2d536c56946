"""Tell whether a loaded value is the same as the saved one in type and behaviour."""

import dataclasses
import random
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from enum import Enum
from functools import cached_property
from typing import Any

from ..._core.callbacks.payloads import Args
from ..._core.keep.kept import Kept
from ..._core.program import Codecs
from ..._runtime.snapshot import Snapshot, value_of

_ABSENT = object()


def difference(saved: object, loaded: object, path: str, codecs: Codecs) -> str | None:
    """A sentence about the first place where the two differ, or None."""
    return next(_Comparison(codecs).of(saved, loaded, path), None)


def is_record(kind: type) -> bool:
    return dataclasses.is_dataclass(kind) or hasattr(kind, "__attrs_attrs__")


def shown(value: object) -> str:
    return f"{value!r:.100}"


class _Comparison:
    def __init__(self, codecs: Codecs) -> None:
        self._codecs = codecs
        self._met: dict[tuple[int, int], object] = {}  # it holds the two, so that their ids last

    def of(self, a: object, b: object, path: str) -> Iterator[str]:
        if a is b:
            return
        if type(a) is not type(b):
            yield (
                f"{path}: a {type(a).__name__} would come back as a {type(b).__name__}; "
                f"annotate it as {type(a).__name__}, or give the machine a codec for that"
            )
        elif type(a) in self._codecs:
            write = self._codecs[type(a)][0]
            yield from self.of(write(a), write(b), f"{path}, through its codec")
        elif isinstance(a, float | complex):
            yield from _unless(repr(a) == repr(b), a, b, path)  # NaN too, and the sign of 0
        elif isinstance(a, str | int | bytes | Enum):
            yield from _unless(a == b, a, b, path)
        elif (id(a), id(b)) not in self._met:
            self._met[id(a), id(b)] = a, b
            yield from self._inside(a, b, path)

    def _inside(self, a: Any, b: Any, path: str) -> Iterator[str]:
        if isinstance(a, deque):
            yield from self.of(a.maxlen, b.maxlen, f"{path}.maxlen")
        if isinstance(a, defaultdict):
            factories = a.default_factory, b.default_factory
            yield from _unless(factories[0] is factories[1], *factories, f"{path}.default_factory")
        if isinstance(a, list | tuple | deque):
            yield from self._in_pairs(range(len(a)), a, b, path)
        elif isinstance(a, dict):
            yield from self._in_pairs(map(shown, a), a, b, f"{path}, the key ")
            yield from self._in_pairs(a, a.values(), b.values(), path)
        elif isinstance(a, set | frozenset):
            # Objects that hash by identity have no equal twin, so they are paired as they print.
            twins = {item: item for item in b if item in a}
            others = iter(sorted((item for item in b if item not in twins), key=repr))
            ours = sorted(a, key=repr) if len(twins) < len(a) else list(a)
            theirs = [twins[item] if item in twins else next(others, _ABSENT) for item in ours]
            yield from _unless(len(a) == len(b), a, b, path)
            yield from self._in_pairs(range(len(a)), ours, theirs, path)
        elif (parts := _parts(a)) is not None:
            yield from self._in_pairs(parts, parts.values(), (_parts(b) or {}).values(), path)
        elif not _attributes(a) or not (is_record(type(a)) or hasattr(a, "__dict__")):
            yield from _unless(a == b or is_record(type(a)), a, b, path)
        if _parts(a) is None and (is_record(type(a)) or hasattr(a, "__dict__")):
            yield from self._of_attributes(a, b, path)

    def _in_pairs(self, labels: Iterable[Any], a: Any, b: Any, path: str) -> Iterator[str]:
        if len(a) != len(b):
            yield f"{path}: {len(a):,} items would come back as {len(b):,}"
            return
        for label, one, other in zip(labels, a, b, strict=True):
            if one is not other:
                yield from self.of(one, other, f"{path}{'' if path[-1] == ' ' else '.'}{label}")

    def _of_attributes(self, a: object, b: object, path: str) -> Iterator[str]:
        ours, theirs = _attributes(a), _attributes(b)
        fields = getattr(a, "__dataclass_fields__", None)
        for name in ours | theirs:
            is_in_both = name in ours and name in theirs
            lost = [f"{path}.{name}: it would not come back as it is"]
            for found in (
                self.of(ours[name], theirs[name], f"{path}.{name}") if is_in_both else lost
            ):
                is_stray = fields is not None and name not in fields
                advice = (
                    f"; only fields are saved, so declare {name} as one, with field(init=False)"
                )
                yield found + advice if is_stray else found


def _unless(is_same: object, a: object, b: object, path: str) -> Iterator[str]:
    if is_same:
        return
    if shown(a) == shown(b):
        yield f"{path}: {shown(a)} does not compare by value; give the machine a codec for it"
    else:
        yield f"{path}: {shown(a)} would come back as {shown(b)}"


def _parts(value: object) -> dict[str, Any] | None:
    """What makes up a value whose own `==` misses something, or asks for too much."""
    if isinstance(value, Snapshot):
        configuration, data, memory = value_of(value)
        return {
            "states": configuration.leaves,
            "data": data,
            "memory": memory._replace(expiries=()),
        }
    if isinstance(value, Kept):
        return dict(zip(value.names, value.values, strict=True))
    if isinstance(value, Args):
        return {"args": value.args, "kwargs": value.kwargs}
    if type(value) is random.Random:
        return {"state": value.getstate()}
    if isinstance(value, datetime | time):
        return {
            "time": value.isoformat(),
            "zone": getattr(value.tzinfo, "key", None),
            "fold": value.fold,
        }
    return None


def _attributes(value: object) -> dict[str, Any]:
    slots = (getattr(base, "__slots__", ()) for base in type(value).__mro__)
    names = [name for each in slots for name in ([each] if isinstance(each, str) else each)]
    names += (
        (field.name for field in dataclasses.fields(value))
        if dataclasses.is_dataclass(value)
        else ()
    )
    found = {name: getattr(value, name) for name in names if hasattr(value, name)}
    found |= getattr(value, "__dict__", {})
    return {
        name: each
        for name, each in found.items()
        if name not in ("__dict__", "__weakref__", "__orig_class__", "__pydantic_fields_set__")
        and not isinstance(getattr(type(value), name, None), cached_property)
    }
