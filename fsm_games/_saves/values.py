"""Write users' values as JSON and read them back, keeping what they share and refer to.

What each annotation looks like in JSON is a `Form`. Keys that start with `$` are our own.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from .._core.errors import Mismatch
from .._core.members import hashes_by_value
from .._core.program import Codecs
from .._runtime.actor import Actor
from .._runtime.world import World
from .sameness import shown

_ATOMS = frozenset((int, float, str, bool, type(None)))


class Form(Protocol):
    name: str

    def fits(self, value: Any) -> bool:
        """Tell from its type alone whether a value is one of these."""

    def write(self, value: Any, path: str, writer: "Writer") -> Any: ...

    def read(self, saved: Any, path: str, reader: "Reader") -> Any: ...


class Writer:
    """`references` gives, by id, the JSON that stands for an actor, its data or the world."""

    def __init__(
        self,
        codecs: Codecs,
        write_snapshot: Callable[[Any], Any],
        read_snapshot: Callable[[Any], Any],
        references: Mapping[int, tuple[Any, Any]] | None = None,
    ) -> None:
        self.codecs = codecs
        self.write_snapshot = write_snapshot
        self.read_snapshot = read_snapshot
        self.references = references or {}
        self.written: dict[int, str] = {}  # each mutable value by id, with where it was first met
        self.by_path: dict[str, Any] = {}
        self.referred_to: list[int] = []  # the keys of `references` that were used
        self._open: set[int] = set()

    def write(self, value: Any, form: Form, path: str) -> Any:
        if type(value) in _ATOMS:
            return self._in_its_form(value, form, path)
        if id(value) in self.references:
            saved = self.references[id(value)][0]
            if saved is None:
                cause = "it refers to an actor, or its data, that is not saved with it"
                raise Mismatch(f"{path}: {cause}; use dump_world")
            self.referred_to.append(id(value))
            return saved
        if isinstance(value, Actor | World):
            advice = "dump_world saves the actors that are in one world; or hold a Snapshot"
            raise Mismatch(f"{path}: {shown(value)} is not saved with it; {advice}")
        if hashes_by_value(type(value)):
            return self._in_its_form(value, form, path)
        if id(value) in self._open:
            raise Mismatch(f"{path}: it leads back to {self.written[id(value)]}; break the circle")
        if id(value) in self.written:
            return {"$same": self.written[id(value)]}
        self.written[id(value)], self.by_path[path] = path, value
        self._open.add(id(value))
        try:
            return self._in_its_form(value, form, path)
        finally:
            self._open.discard(id(value))

    def _in_its_form(self, value: Any, form: Form, path: str) -> Any:
        if form.fits(value):
            return form.write(value, path, self)
        kind = type(value).__name__
        if type(value) in self.codecs:
            return {"$type": kind, "value": self.by_codec(value, path)}
        raise Mismatch(
            f"{path}: {shown(value)} is a {kind}, which is not {form.name}; "
            f"give it an annotation that says {kind}, or give the machine a codec for that"
        )

    def by_codec(self, value: Any, path: str) -> Any:
        try:
            return json.loads(json.dumps(self.codecs[type(value)][0](value)))
        except Exception as error:
            raise Mismatch(
                f"{path}: the codec of {type(value).__name__} failed: {error}"
            ) from error

    def forget_since(self, count: int) -> None:
        while len(self.written) > count:
            self.by_path.pop(self.written.popitem()[1], None)

    def reader(self) -> "Reader":
        """One that reads a part of what was written, and finds the originals for the rest."""
        reader = Reader(self.codecs, self.read_snapshot, self.referents())
        reader.by_path = _Overlay(self.by_path)
        return reader

    def referents(self) -> dict[tuple[str, Any], Any]:
        return {
            next(iter(saved.items())): value for saved, value in self.references.values() if saved
        }


class _Overlay(dict[str, Any]):
    def __init__(self, below: dict[str, Any]) -> None:
        self._below = below

    def __missing__(self, key: str) -> Any:
        return self._below[key]


class Reader:
    def __init__(
        self,
        codecs: Codecs,
        read_snapshot: Callable[[Any], Any],
        referents: dict[tuple[str, Any], Any] | None = None,
    ) -> None:
        self.codecs = codecs
        self.read_snapshot = read_snapshot
        self.referents = {} if referents is None else referents
        self.by_path: dict[str, Any] = {}

    def read(self, saved: Any, form: Form, path: str) -> Any:
        mark = next(iter(saved), "") if type(saved) is dict else ""
        if mark in ("$same", "$actor", "$data", "$world"):
            try:
                key = saved[mark]
                return self.by_path[key] if mark == "$same" else self.referents[mark, key]
            except (KeyError, TypeError):
                raise Mismatch(f"{path}: it refers to {shown(saved)}, which is not here") from None
        if type(saved) is dict and "$type" in saved:
            kind = next((each for each in self.codecs if each.__name__ == saved["$type"]), None)
            if kind is None:
                raise Mismatch(f"{path}: the machine has no codec for {shown(saved['$type'])}")
            value = self.by_codec(kind, saved.get("value"), path)
        else:
            value = form.read(saved, path, self)
        if type(value) not in _ATOMS:
            self.by_path[path] = value
        return value

    def by_codec(self, kind: type, saved: Any, path: str) -> Any:
        try:
            return self.codecs[kind][1](saved)
        except Exception as error:
            cause = f"the codec of {kind.__name__} cannot read {shown(saved)}: {error}"
            raise Mismatch(f"{path}: {cause}") from error

    def read_all(self, items: Any) -> list[Any]:
        """Read (saved, form, path) triples, and tell of all that do not fit."""
        values, causes = [], list[str]()
        for saved, form, path in items:
            try:
                values.append(self.read(saved, form, path))
            except Mismatch as mismatch:
                causes += mismatch.args
                if len(causes) > 20:
                    break
        if causes:
            raise Mismatch(*causes)
        return values


def unexpected(saved: object, wanted: str, path: str) -> Mismatch:
    return Mismatch(f"{path}: expected {wanted}, but found {json.dumps(saved, default=repr):.100}")
