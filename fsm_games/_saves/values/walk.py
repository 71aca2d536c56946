"""Write users' values as JSON and read them back, keeping what they share and refer to.

What each annotation looks like in JSON is a `Form`. Keys that start with `$` are our own.
"""

import inspect
import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol

from ..._core.errors import Mismatch
from ..._core.keep.keeping import EVERYTHING, Codecs
from ..._core.keep.known import is_resource
from ..._core.keep.layouts import Playing
from ..._core.keep.libraries.pygame import is_a_group
from ..._core.keep.values import is_mutable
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


class Unannotated(Mismatch):
    """No annotation names the class of a value, so loading could not build it."""


class Writer:
    """Writes one save's values. `refer` gives the mark for an actor, its data or the world.

    If it `checks`, it refuses a value that would not come back the same. `untyped` is the form of
    what has no annotation.
    """

    def __init__(
        self,
        write_snapshot: Callable[[Any], Any],
        read_snapshot: Callable[[Any], Any],
        refer: Refer,
        untyped: Form,
        checks: bool,
    ) -> None:
        self.keeping = EVERYTHING  # of the data that is being written
        self.write_snapshot = write_snapshot
        self.read_snapshot = read_snapshot
        self.refer = refer
        self.untyped, self._checks = untyped, checks
        self.referents: dict[Mark, Any] = {}
        self.originals: dict[int, Any] = {}  # tokens by id, for what a check takes on trust
        self.written: dict[int, str] = {}  # each mutable value by id, with where it was first met
        self.by_path: dict[str, Any] = {}
        self._copies: list[Any] = []  # it keeps their ids in use
        self.doubts = 0  # a form adds one if what it wrote might come back different

    @property
    def codecs(self) -> Codecs:
        return self.keeping.codecs

    def write_checked(self, value: object, form: Form, path: str, is_a_root: bool = False) -> Any:
        """A root is written whole, although other values only refer to it."""
        doubts = self.doubts
        saved = (self._in_its_form if is_a_root else self.write)(value, form, path)
        if self.doubts != doubts and self._checks:
            loaded = self.reader().read(saved, form, path)
            if found := difference(value, loaded, path, self.codecs, self.originals):
                raise Mismatch(found)
            self.doubts = doubts
        return saved

    def write(self, value: object, form: Form, path: str) -> Any:
        if type(value) in JSON_ATOMS or type(value) is tuple:
            return self._in_its_form(value, form, path)
        try:
            mark = self.refer(value)
        except Mismatch as mismatch:
            raise Mismatch(f"{path}: {mismatch.args[0]}") from None
        if mark is not None:
            self.referents[mark], self.originals[id(value)] = value, mark
            return dict([mark])
        if isinstance(value, Playing):
            advice = "dump_world saves the actors that are in one world; or hold a Snapshot"
            raise Mismatch(f"{path}: {shown(value)} is not saved with it; {advice}")
        if is_mutable(value):
            if id(value) in self.written:
                return {"$same": self.written[id(value)]}
            self.written[id(value)], self.by_path[path] = path, value
        return self._in_its_form(value, form, path)

    def _in_its_form(self, value: object, form: Form, path: str) -> Any:
        if form.fits(value):
            return form.write(value, path, self)
        kind = type(value)
        if kind in self.codecs:
            return {"$type": kind.__name__, "value": self.by_codec(value, path)}
        if is_a_group(kind):
            return self.untyped.write(value, path, self)
        families = families_of(form)
        for base, of_class in families.items():
            if isinstance(value, base):
                saved = of_class(kind).write(value, path, self)
                return {"$class": findable_name(kind, families, path), "value": saved}
        if is_resource(kind) or isinstance(value, type) or inspect.isroutine(value):
            advice = "leave its attribute out with ignore=, or save a name for it"
            raise Mismatch(f"{path}: {shown(value)} is no data, and cannot be saved; {advice}")
        raise Unannotated(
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

    def take_as_written(self, pairs: Iterable[tuple[Any, Any]]) -> None:
        """Each value stands from now on at the path where its copy was written, if that was."""
        for value, copy in pairs:
            if (path := self.written.get(id(copy))) is not None:
                self.written[id(value)], self.by_path[path] = path, value
                self._copies.append(copy)

    def forget_since(self, count: int) -> None:
        while len(self.written) > count:
            self.by_path.pop(self.written.popitem()[1], None)

    def reader(self) -> "Reader":
        """One that reads a part of what was written, and finds the originals for the rest."""
        reader = Reader(self.read_snapshot, self.referents, {}, self.untyped)
        reader.codecs, reader.by_path = self.codecs, _Overlay(self.by_path)
        reader.is_checking = True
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
        untyped: Form,
        version: int = 5,
    ) -> None:
        self.codecs: Codecs = {}
        self.version, self._untyped = version, untyped
        self.has_exact_paths = version > 3  # until then, all the keys of a dict had one path
        self.is_checking = False  # it reads what has just been written, beside the originals
        self.is_in_place = False  # it fills live objects, and may refill their groups
        self.present: dict[str, Any] = {}  # by path, what an attribute held before the load
        self.taken: set[int] = set()
        self.gaps: dict[str, Any] = {}  # by path, each object with what it must be given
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
        if not self.has_exact_paths and path in self.by_path and type(saved) in (list, dict):
            self._ambiguous.add(path)
        if type(saved) is dict and "$type" in saved:
            kind = next((each for each in self.codecs if each.__name__ == saved["$type"]), None)
            value = (
                self._untyped.read(saved, path, self)
                if kind is None
                else self.by_codec(kind, saved.get("value"), path)
            )
        elif mark == "$untyped":
            value = self._untyped.read(saved[mark], path, self)
        elif mark == "$sprites" and not getattr(form, "takes_groups", False):
            value = self._untyped.read(saved, path, self)
        elif type(saved) is dict and "$class" in saved and (families := families_of(form)):
            kind = find_class(str(saved["$class"]), families, self.renamed, path)
            of_class = next(of for base, of in families.items() if issubclass(kind, base))
            value = of_class(kind).read(saved.get("value"), path, self)
        else:
            value = form.read(saved, path, self)
        if type(value) not in JSON_ATOMS:
            self.by_path[path] = value
        return value

    def begin(self, path: str, empty: Any) -> Any:
        """Make a value known before it is filled, since what it holds may lead back to it."""
        self.by_path[path] = empty
        return empty

    def take_present(self, path: str, kind: type) -> Any:
        """What was at this path before the load, if it is of this class and not used yet."""
        present = self.present.get(path)
        if type(present) is not kind or id(present) in self.taken:
            return None
        self.taken.add(id(present))
        return present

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
