"""The JSON codecs of values that hold others."""

import json
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import repeat
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from uuid import UUID

from ..._core.errors import Mismatch
from ..._core.keep.content import rough_text
from ..._core.keep.known import codec_of
from ..._runtime.snapshot import Snapshot
from ..._table.frozen import FrozenMap
from .leaves import MORE_TEXT_CODECS, TEXT_CODECS, ByPydantic, OfSnapshot, Scalar
from .library_values import LibraryValue, OfGroup, library_value_named
from .walk import JSON_ATOMS, JsonCodec, Reader, Writer, built, unexpected

_KNOWN_TO_PYDANTIC = (bytes, complex, date, timedelta, Decimal, UUID)
_FACTORIES: dict[str | None, Any] = {None: None} | {
    each.__name__: each
    for each in (int, float, str, bool, list, tuple, set, dict, deque, Counter, OrderedDict)
}


class Items:
    """A list, a tuple, a set or a deque. A tuple of a fixed length has a codec for each item."""

    def __init__(self, kind: type, codecs: JsonCodec | list[JsonCodec]) -> None:
        self.name, self.built_ins = kind.__name__, (kind,)
        self._kind, self._codecs = kind, codecs

    def fits(self, value: object) -> bool:
        return type(value) is self._kind

    def could_read(self, saved: object) -> bool:
        return type(saved) is list or (type(saved) is dict and "$maxlen" in saved)

    def _are_atoms(self, items: Any) -> bool:
        """Tell whether the items are only numbers and text, which are their own JSON."""
        return isinstance(self._codecs, Plain) and JSON_ATOMS.issuperset(map(type, items))

    def _placed(self, items: Any, path: str) -> Iterable[tuple[Any, JsonCodec, str]]:
        codecs = self._codecs
        if not isinstance(codecs, list):
            codecs = [codecs] * len(items)
        elif len(codecs) != len(items):
            raise Mismatch(f"{path}: it has {len(items)} items, and its annotation {len(codecs)}")
        return [(item, codecs[index], f"{path}.{index}") for index, item in enumerate(items)]

    def write(self, value: Any, path: str, writer: Writer) -> Any:
        if isinstance(value, set | frozenset):
            value = sorted(value, key=rough_text)  # so that equal sets are written alike
        saved = (
            list(value) if self._are_atoms(value) else writer.write_all(self._placed(value, path))
        )
        maxlen = getattr(value, "maxlen", None)
        return saved if maxlen is None else {"$maxlen": maxlen, "$items": saved}

    def read(self, saved: Any, path: str, reader: Reader) -> Any:
        extra = []
        if self._kind is deque and type(saved) is dict and type(saved.get("$maxlen")) is int:
            saved, extra = saved.get("$items"), [saved["$maxlen"]]
        if type(saved) is dict and self._kind is tuple:  # it has gained its annotation since
            saved = saved.get("$tuple", saved)
        if type(saved) is not list:
            raise unexpected(saved, f"a {self.name}", path)
        is_mutable = self._kind not in (tuple, frozenset)
        empty = reader.begin(path, built(self._kind, path, (), *extra)) if is_mutable else None
        with reader.hashing() if self._kind in (set, frozenset) else nullcontext():
            items = saved if self._are_atoms(saved) else reader.read_all(self._placed(saved, path))
        if empty is None:
            return built(self._kind, path, items)
        built(empty.update if self._kind is set else empty.extend, path, items)
        return empty


class Pairs:
    """A dict of any kind. Keys that are not plain text make it a list of pairs."""

    def __init__(
        self, kind: type, keys: JsonCodec, values: JsonCodec, value_class: Any = None
    ) -> None:
        self.name, self.built_ins = kind.__name__, (kind,)
        self._kind, self._keys, self._values = kind, keys, values
        self._factories = _FACTORIES | ({"annotated": value_class} if value_class else {})

    def fits(self, value: object) -> bool:
        return type(value) is self._kind

    def could_read(self, saved: object) -> bool:
        return type(saved) is dict

    def write(self, value: Any, path: str, writer: Writer) -> Any:
        keys = writer.write_all((k, self._keys, f"{path}, key {n}") for n, k in enumerate(value, 1))
        items = writer.write_all(
            zip(value.values(), repeat(self._values), _value_paths(path, keys, True))
        )
        pairs = list(map(list, zip(keys, items, strict=True)))
        if self._kind is defaultdict:
            return {"$factory": self._factory_name(value.default_factory, path), "$items": pairs}
        is_plain = all(type(key) is str and not key.startswith("$") for key, _ in pairs)
        return dict(pairs) if is_plain else {"$items": pairs}

    def _factory_name(self, factory: object, path: str) -> str | None:
        for name, known in self._factories.items():
            if known is factory:
                return name
        advice = "use a built-in type, or annotate it, as in defaultdict[str, Stack]"
        raise Mismatch(f"{path}: its factory cannot be saved; {advice}")

    def read(self, saved: object, path: str, reader: Reader) -> Any:
        if type(saved) is not dict:
            raise unexpected(saved, f"a {self.name}", path)
        pairs = saved["$items"] if "$items" in saved else [list(pair) for pair in saved.items()]
        if type(pairs) is not list or any(type(p) is not list or len(p) != 2 for p in pairs):
            raise unexpected(pairs, "pairs of a key and a value", path)
        is_text, is_exact = "$items" not in saved, reader.has_exact_paths
        empty = None if self._kind is FrozenMap else reader.begin(path, self._empty(saved, path))
        with reader.hashing():
            keys = [
                self._key(
                    key, is_text, f"{path}, key {n}" if is_exact else f"{path}, a key", reader
                )
                for n, (key, _) in enumerate(pairs, 1)
            ]
        paths = _value_paths(path, [key for key, _ in pairs], is_exact)
        values = reader.read_all(zip((item for _, item in pairs), repeat(self._values), paths))
        items = built(dict, path, zip(keys, values, strict=True))
        if empty is None:
            return FrozenMap(items)
        empty.update(items)
        return empty

    def _empty(self, saved: dict[str, Any], path: str) -> Any:
        if self._kind is not defaultdict:
            return self._kind()
        name = saved.get("$factory", "annotated")
        if not isinstance(name, str | None) or name not in self._factories:
            raise unexpected(name, "the name of a factory", path)
        return defaultdict(self._factories[name])

    def _key(self, saved: Any, is_text: bool, path: str, reader: Reader) -> Any:
        try:
            return reader.read(saved, self._keys, path)
        except Mismatch:
            if not is_text or not saved.lstrip("-").isdecimal() or len(saved) > 100:
                raise
        return reader.read(int(saved), self._keys, path)  # as version 1 wrote it


def _value_paths(path: str, saved_keys: list[Any], is_exact: bool) -> Iterator[str]:
    """Give each value of a dict its own path for `$same`, even if two keys print alike."""
    counts = Counter[str]()
    for key in saved_keys:
        below = f".{key}" if type(key) is str and key.isidentifier() else f"[{json.dumps(key)}]"
        counts[below] += is_exact
        yield path + below + (f"#{counts[below]}" if counts[below] > 1 else "")


class Plain:
    """What has no annotation: JSON's own types, with `lists` and `dicts` for its containers."""

    name = "plain JSON"

    def __init__(self, lists: type, dicts: type) -> None:
        self._lists, self._dicts = Items(lists, self), Pairs(dicts, self, self)
        self._types = {type(None), bool, int, float, str, lists, dicts}

    def fits(self, value: object) -> bool:
        return type(value) in self._types

    def could_read(self, saved: object) -> bool:
        return True

    def write(self, value: object, path: str, writer: Writer) -> Any:
        if type(value) in JSON_ATOMS:
            return value
        codec = self._lists if self._lists.fits(value) else self._dicts
        return codec.write(value, path, writer)

    def read(self, saved: object, path: str, reader: Reader) -> Any:
        if type(saved) is list:
            return self._lists.read(saved, path, reader)
        return self._dicts.read(saved, path, reader) if type(saved) is dict else saved


class Untyped(Plain):
    """As `Plain`, and a short list of other classes, each of which is saved with its name."""

    def __init__(self) -> None:
        super().__init__(list, dict)
        self._tuples, self._groups = Items(tuple, self), OfGroup(self)
        self._listed: dict[type, JsonCodec] = {
            **{kind: Items(kind, self) for kind in (set, frozenset, deque)},
            **{kind: Pairs(kind, self, self) for kind in (defaultdict, Counter, OrderedDict)},
            **TEXT_CODECS,
            Fraction: Scalar(Fraction),
            Snapshot: OfSnapshot(),
            **{kind: ByPydantic(kind) for kind in _KNOWN_TO_PYDANTIC},
            **MORE_TEXT_CODECS,
        }
        self._types |= {tuple, SimpleNamespace, *self._listed}

    def fits(self, value: object) -> bool:
        kind = Snapshot if isinstance(value, Snapshot) else type(value)
        return kind in self._types or bool(codec_of(type(value))) or self._groups.fits(value)

    def write(self, value: object, path: str, writer: Writer) -> Any:
        kind = Snapshot if isinstance(value, Snapshot) else type(value)
        if kind is tuple:
            return {"$tuple": self._tuples.write(value, path, writer)}
        if kind in JSON_ATOMS or kind is list or kind is dict:
            return super().write(value, path, writer)
        if kind in writer.codecs:
            return {"$type": kind.__name__, "value": writer.by_codec(value, path)}
        if self._groups.fits(value):
            return self._groups.write(value, path, writer)
        codec = (
            writer.registry.ordinary(kind) if kind is SimpleNamespace else self._listed.get(kind)
        )
        codec = codec or LibraryValue(kind)
        return {"$type": kind.__name__, "value": codec.write(value, path, writer)}

    def read(self, saved: Any, path: str, reader: Reader) -> Any:
        if type(saved) is dict and "$tuple" in saved:
            return self._tuples.read(saved["$tuple"], path, reader)
        if self._groups.could_read(saved):
            return self._groups.read(saved, path, reader)
        if type(saved) is not dict or "$type" not in saved:
            return super().read(saved, path, reader)
        name = saved["$type"]
        listed = (codec for kind, codec in self._listed.items() if kind.__name__ == name)
        if name == "SimpleNamespace":
            return reader.registry.ordinary(SimpleNamespace).read(saved.get("value"), path, reader)
        if name in ("PosixPath", "WindowsPath"):  # a save may come from the other system
            name = type(Path()).__name__
        if codec := next(listed, None) or library_value_named(name):
            return codec.read(saved.get("value"), path, reader)
        raise Mismatch(f"{path}: the machine has no codec for {name!r:.100}")


PLAIN, FROZEN_PLAIN = Untyped(), Plain(tuple, FrozenMap)
