"""Write users' values as JSON and read them back, keeping what they share and refer to.

What each annotation looks like in JSON is a `Form`. Keys that start with `$` are our own.
"""

import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol

from ..._core.errors import Mismatch
from ..._core.keep.groups import is_a_group
from ..._core.keep.layouts import is_mutable
from ..._core.program import Codecs
from ..._runtime.actor import Actor
from ..._runtime.world.world import World
from .group_form import group_class, loaded_group, saved_group
from .sameness import difference, shown
from .subclasses import find_class, findable_name

JSON_ATOMS = frozenset((int, float, str, bool, type(None)))

Mark = tuple[str, Any]  # such as ("$data", 3), for the data of actor 3
Refer = Callable[[Any], Mark | None]  # for an object that is not saved here, raises Mismatch


class Form(Protocol):
    name: str

    def fits(self, value: object) -> bool:
        """Tell from its type alone whether a value is one of these."""

    def write(self, value: object, path: str, writer: "Writer") -> Any: ...

    def read(self, saved: object, path: str, reader: "Reader") -> Any: ...


def families_of(form: Form) -> Mapping[type, Callable[[type], Form]]:
    """The classes whose subclasses a form takes too, each with the way to a subclass's form."""
    return getattr(form, "families", {})


class Writer:
    """`refer` tells which values are actors, their data or the world, and what stands for each."""

    def __init__(
        self,
        write_snapshot: Callable[[Any], Any],
        read_snapshot: Callable[[Any], Any],
        refer: Refer,
    ) -> None:
        self.codecs: Codecs = {}
        self.write_snapshot = write_snapshot
        self.read_snapshot = read_snapshot
        self.refer = refer
        self.referents: dict[Mark, Any] = {}
        self.written: dict[int, str] = {}  # each mutable value by id, with where it was first met
        self.by_path: dict[str, Any] = {}
        self.doubts = 0  # a form adds one if what it wrote might come back different
        self._open: set[int] = set()

    def write_checked(self, value: object, form: Form, path: str, is_a_root: bool = False) -> Any:
        """Raises `Mismatch` unless it would come back the same."""
        doubts = self.doubts
        saved = (self.write_whole if is_a_root else self.write)(value, form, path)
        if self.doubts != doubts:
            loaded = self.reader().read(saved, form, path)
            if found := difference(value, loaded, path, self.codecs):
                raise Mismatch(found)
        return saved

    def write(self, value: object, form: Form, path: str) -> Any:
        if type(value) in JSON_ATOMS or type(value) is tuple:
            return self._in_its_form(value, form, path)
        try:
            mark = self.refer(value)
        except Mismatch as mismatch:
            raise Mismatch(f"{path}: {mismatch.args[0]}") from None
        if mark is None:
            return self.write_whole(value, form, path)
        self.referents[mark] = value
        return dict([mark])

    def write_whole(self, value: object, form: Form, path: str) -> Any:
        if isinstance(value, Actor | World):
            advice = "dump_world saves the actors that are in one world; or hold a Snapshot"
            raise Mismatch(f"{path}: {shown(value)} is not saved with it; {advice}")
        if not is_mutable(value):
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

    def _in_its_form(self, value: object, form: Form, path: str) -> Any:
        if is_a_group(value) and type(value) not in self.codecs:
            return saved_group(value, path, lambda sprite, below: self.write(sprite, form, below))
        if form.fits(value):
            return form.write(value, path, self)
        kind = type(value)
        if kind in self.codecs:
            return {"$type": kind.__name__, "value": self.by_codec(value, path)}
        families = families_of(form)
        for base, of_class in families.items():
            if isinstance(value, base):
                saved = of_class(kind).write(value, path, self)
                return {"$class": findable_name(kind, families, path), "value": saved}
        raise Mismatch(
            f"{path}: {shown(value)} is a {kind.__name__}, which is not {form.name}; "
            f"give it an annotation that says {kind.__name__}, or give the machine a codec for that"
        )

    def by_codec(self, value: object, path: str) -> Any:
        self.doubts += 1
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
        reader = Reader(self.read_snapshot, self.referents, {})
        reader.codecs, reader.by_path = self.codecs, _Overlay(self.by_path)
        return reader


class _Overlay(dict[str, Any]):
    def __init__(self, below: dict[str, Any]) -> None:
        self._below = below

    def __missing__(self, key: str) -> Any:
        return self._below[key]


class TooEarly(Exception):
    """A value needs another that has not been read, or would hash an object that is still empty."""


class Reader:
    def __init__(
        self,
        read_snapshot: Callable[[Any], Any],
        referents: dict[Mark, Any],
        renamed: Mapping[str, str],
        has_exact_paths: bool = True,
    ) -> None:
        """Before version 4 of a save, all the keys of a dict had one path."""
        self.codecs: Codecs = {}
        self.has_exact_paths = has_exact_paths
        self._ambiguous: set[str] = set()
        self.read_snapshot = read_snapshot
        self.referents = referents
        self.renamed = renamed
        self.by_path: dict[str, Any] = {}
        self.failures: dict[tuple[Form, str], list[str]] = {}
        self._is_early = False
        self._references_met = 0

    def read(self, saved: Any, form: Form, path: str) -> Any:
        mark = next(iter(saved), "") if type(saved) is dict else ""
        if mark in ("$same", "$actor", "$data", "$world"):
            return self._referent(mark, saved, path)
        if type(saved) is dict and "$type" in saved:
            kind = next((each for each in self.codecs if each.__name__ == saved["$type"]), None)
            if kind is None:
                raise Mismatch(f"{path}: the machine has no codec for {shown(saved['$type'])}")
            value = self.by_codec(kind, saved.get("value"), path)
        elif mark == "$sprites":
            value = self._group(saved, form, path)
        elif type(saved) is dict and "$class" in saved and (families := families_of(form)):
            kind = find_class(str(saved["$class"]), families, self.renamed, path)
            of_class = next(of for base, of in families.items() if issubclass(kind, base))
            value = of_class(kind).read(saved.get("value"), path, self)
        else:
            value = form.read(saved, path, self)
        if type(value) not in JSON_ATOMS:
            if not self.has_exact_paths and path in self.by_path:
                self._ambiguous.add(path)
            self.by_path[path] = value
        return value

    def _group(self, saved: dict[str, Any], form: Form, path: str) -> Any:
        if isinstance(self.by_path, _Overlay):  # only a check, and the real sprites must not join
            return self.by_path[path]
        kind = group_class(str(saved.get("class")), self.renamed, path)
        items = enumerate(built(list, path, saved["$sprites"]))
        sprites = self.read_all((each, form, f"{path}.{index}") for index, each in items)
        return built(loaded_group, path, saved, sprites, kind)

    def _referent(self, mark: str, saved: dict[str, Any], path: str) -> Any:
        self._references_met += 1
        try:
            key = saved[mark]
            if key in self._ambiguous:
                cause = f"this older save does not say which of several at {key!r} it is"
                warnings.warn(f"{path}: {cause}, so it gets the last", UserWarning, stacklevel=2)
            return self.by_path[key] if mark == "$same" else self.referents[mark, key]
        except (KeyError, TypeError):
            if self._is_early:
                raise TooEarly from None
            raise Mismatch(f"{path}: it refers to {shown(saved)}, which is not here") from None

    @contextmanager
    def hashing(self) -> Iterator[None]:
        """Around the reading of what will be hashed."""
        met = self._references_met
        yield
        if self._is_early and self._references_met != met:
            raise TooEarly

    def in_two_rounds(self, jobs: Iterable[Callable[[], object]]) -> None:
        """Each job reads a value and stores it. Those that come too early go again at the end."""
        causes: list[str] = []
        for self._is_early in (True, False):  # noqa: B020
            jobs, round_ = [], jobs
            for job in round_:
                count = len(self.by_path)
                try:
                    job()
                except Mismatch as mismatch:
                    causes += mismatch.args
                except TooEarly:
                    jobs.append(job)
                    while len(self.by_path) > count:
                        self.by_path.popitem()
        if causes:
            raise Mismatch(*causes[:100])

    def by_codec(self, kind: type, saved: object, path: str) -> Any:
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


def built(make: Callable[..., Any], path: str, *arguments: object) -> Any:
    try:
        return make(*arguments)
    except Exception as error:  # a __post_init__ may raise anything at a value that it dislikes
        raise Mismatch(f"{path}: {type(error).__name__}: {error}") from error


def unexpected(saved: object, wanted: str, path: str) -> Mismatch:
    return Mismatch(f"{path}: expected {wanted}, but found {json.dumps(saved, default=repr):.100}")
