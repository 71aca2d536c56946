"""Write users' values as JSON and read them back, keeping what they share and refer to.

What each annotation looks like in JSON is a `JsonCodec`. Keys that start with `$` are our own.
"""

import inspect
import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from types import FunctionType, MethodType
from typing import Any, Protocol

from ..._core.errors import Mismatch, SaveError
from ..._core.globals.sharing import NO_CODE
from ..._core.keep.helpers import trigger_of
from ..._core.keep.keeping import Codecs
from ..._core.keep.known import is_left_alone
from ..._core.keep.layouts import Playing, Reference
from ..._core.keep.libraries.pygame import is_a_group, is_abandoned, partners_of
from ..._core.keep.ownership import is_own, is_pythons
from ..._core.keep.values import is_mutable
from ..naming.classes import ANY_OWN, find_class, findable_name
from ..naming.constants import Lookup, Namer
from ..naming.pictures import Gallery, Showing
from .sameness import difference, shown

JSON_ATOMS = frozenset((int, float, str, bool, type(None)))

_PLACE = re.compile(r"^(?:(?:departed )?actor \d+: )?.*?: ")
_MOST_PATH_TEXT = 10**9  # characters, in the paths of all that one load reads

Mark = tuple[str, Any]  # such as ("$data", 3), for the data of actor 3
Refer = Callable[[Any], Mark | None]  # for an object that is not saved here, raises Mismatch


class JsonCodec(Protocol):
    name: str

    def fits(self, value: object) -> bool:
        """Tell from its type alone whether a value is one of these."""

    def write(self, value: object, path: str, writer: "Writer") -> Any: ...

    def read(self, saved: object, path: str, reader: "Reader") -> Any: ...


def families_of(codec: JsonCodec) -> Mapping[type, Callable[[type], JsonCodec]]:
    """The classes whose subclasses a codec takes too, each with the way to a subclass's codec."""
    return getattr(codec, "families", {})


def built_ins_of(codec: JsonCodec) -> tuple[type, ...]:
    """The built-in classes whose subclasses a codec's annotation allows too."""
    return getattr(codec, "built_ins", ())


class Writer:
    """Writes one save's values. `refer` gives the mark for an actor, its data or the world.

    If it `checks`, it refuses a value that would not come back the same. `untyped` is the codec of
    what has no annotation.
    """

    def __init__(
        self,
        write_snapshot: Callable[[Any], Any],
        read_snapshot: Callable[[Any], Any],
        refer: Refer,
        untyped: JsonCodec,
        checks: bool,
    ) -> None:
        self.registry: Any = None  # those of the data that is being written
        self.namer = Namer((), NO_CODE, {}, refer)
        self.gallery = Gallery()
        self.sprites: list[tuple[dict[str, Any], Any]] = []  # each with what was written of it
        self.depth = 0  # in objects
        self.postponed: list[tuple[Any, Any]] = []  # objects that lie too deep, with their codecs
        self.write_snapshot = write_snapshot
        self.read_snapshot = read_snapshot
        self.refer = refer
        self.untyped, self._checks = untyped, checks
        self.referents: dict[Mark, Any] = {}
        self.originals: dict[int, Any] = {}  # tokens by id, for what a check takes on trust
        self.written: dict[int, str] = {}  # each mutable value by id, with where it was first met
        self.by_path: dict[str, Any] = {}
        self._copies: list[Any] = []  # it keeps their ids in use
        self.doubts = 0  # a codec adds one if what it wrote might come back different

    @property
    def codecs(self) -> Codecs:
        return self.registry.codecs  # type: ignore[no-any-return]

    def write_checked(
        self, value: object, codec: JsonCodec, path: str, is_a_root: bool = False
    ) -> Any:
        """A root is written whole, although other values only refer to it."""
        doubts = self.doubts
        saved = (self._encoded if is_a_root else self.write)(value, codec, path)
        if self.doubts != doubts and self._checks:
            loaded = self.reader().read(saved, codec, path)
            if found := difference(value, loaded, path, self.codecs, self.originals):
                raise Mismatch(found)
            self.doubts = doubts
        return saved

    def write(self, value: object, codec: JsonCodec, path: str) -> Any:
        if type(value) in JSON_ATOMS or type(value) is tuple:
            return self._encoded(value, codec, path)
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
        name = self.namer.name_of(value)
        if name and "$constant" in name:
            self.by_path[path], self.originals[id(value)] = value, ("a constant", path)
            return dict(name)
        if is_mutable(value):
            if id(value) in self.written:
                return {"$same": self.written[id(value)]}
            self.written[id(value)], self.by_path[path] = path, value
        saved = self._encoded(value, codec, path)
        return name | {"value": saved} if name else saved

    def write_all(self, items: Iterable[tuple[Any, JsonCodec, str]]) -> list[Any]:
        """Write (value, codec, path) triples, and tell of all that cannot be."""
        return gathered(partial(self.write, *each) for each in items)

    def finish(self) -> None:
        """Add what can be told only when all the objects have been written."""
        self.gallery.finish()
        abandoned: dict[int, bool] = {}
        for saved, sprite in self.sprites:
            for group in [[each] for each in partners_of(sprite) if id(each) not in self.written]:
                if id(group[0]) not in abandoned:
                    abandoned[id(group[0])] = is_abandoned(group)
                saved["$groups"] -= abandoned[id(group[0])]
        self.sprites = []

    def _encoded(self, value: object, codec: JsonCodec, path: str) -> Any:
        if codec.fits(value):
            return codec.write(value, path, self)
        kind = type(value)
        if kind in self.codecs:
            return {"$type": kind.__name__, "value": self.by_codec(value, path)}
        if is_a_group(kind):
            return self.untyped.write(value, path, self)
        families = families_of(codec)
        for base, of_class in families.items():
            if isinstance(value, base):
                saved = of_class(kind).write(value, path, self)
                return {"$class": findable_name(kind, families, path), "value": saved}
        if type(value) is MethodType and (name := _method_name(value)):
            return {"$method": name, "of": self.write(value.__self__, self.untyped, f"{path}.self")}
        if self.registry.keeping.is_tracked and (trigger := trigger_of(value)):
            self.by_path[path], self.originals[id(value)] = value, ("a trigger", path)
            return {
                "$trigger": trigger[1],
                "of": self.write(trigger[0], self.untyped, f"{path}.self"),
            }
        if isinstance(value, built_ins_of(codec)):  # a named tuple, say, where a tuple is annotated
            return {"$untyped": self._encoded(value, self.untyped, path)}
        if codec is self.untyped and is_own(kind) and self.registry.can_save(kind):
            if kind not in self.registry.class_names:
                self.registry.class_names[kind] = findable_name(kind, ANY_OWN, path)
            saved = self.registry.of(kind).write(value, path, self)
            return {"$class": self.registry.class_names[kind], "value": saved}
        raise Mismatch(f"{path}: {_why_not(value, None if codec is self.untyped else codec)}")

    def stays_as_it_is(self, value: Any) -> bool:
        """Tell whether this is a tracked model's callback that cannot be saved, or holds one."""
        if not self.registry.keeping.is_tracked:
            return False
        inside = list(value.values()) if type(value) is dict else value
        if type(inside) in (list, tuple, set):
            return all(map(callable, inside)) and any(map(self.stays_as_it_is, inside))
        if not (inspect.isroutine(value) or isinstance(value, partial)):
            return False
        is_a_method = type(value) is MethodType and _method_name(value)
        return not (is_a_method or trigger_of(value) or self.namer.name_of(value))

    def by_codec(self, value: object, path: str) -> Any:
        self.doubts += 1
        try:
            return json.loads(json.dumps(self.codecs[type(value)][0](value)))
        except Exception as error:
            raise Mismatch(
                f"{path}: the codec of {type(value).__name__} failed: {error}"
            ) from error

    def take_as_written(self, pairs: Iterable[tuple[Any, Any]]) -> None:
        """Give each value the path at which its copy was written, so payloads can name it."""
        for value, copy in pairs:
            if (path := self.written.get(id(copy))) is not None:
                self.written[id(value)], self.by_path[path] = path, value
                self._copies.append(copy)

    def forget_since(self, count: int) -> None:
        while len(self.written) > count:
            self.by_path.pop(self.written.popitem()[1], None)

    def reader(self) -> "Reader":
        """Return a reader for checking. It finds the originals of what it does not read."""
        reader = Reader(self.read_snapshot, self.referents, {}, self.untyped)
        reader.registry, reader.by_path = self.registry, _Overlay(self.by_path)
        reader.is_checking = True
        return reader


def _method_name(method: Any) -> str | None:
    name = method.__name__
    is_its_own = _own_method(type(method.__self__), name) is method.__func__
    return name if is_its_own else None


def _own_method(kind: type, name: str) -> Any:
    found = inspect.getattr_static(kind, name, None)
    is_plain = isinstance(found, FunctionType) and not name.startswith("__")
    return found if is_plain and is_own(found) else None


def _why_not(value: object, codec: JsonCodec | None) -> str:
    """Why a value cannot be saved, and what to do. The attribute's holder completes `ignore=`."""
    name = type(value).__name__
    if getattr(value, "__name__", "") == "<lambda>":
        cause, advice = "it is a lambda, which has no name", "make it a method of a saved object"
    elif isinstance(value, FunctionType | type) and is_own(value):  # type: ignore[arg-type]
        cause = f"no method or rule names {value.__name__}, so no save may"
        advice = f"list it in the body of the data's class, as in `uses = [{value.__name__}]`"
    elif callable(value) and is_pythons(type(value)):
        cause, advice = (
            f"it is a {name}, which is no data",
            "hold a method of a saved object instead",
        )
    elif is_left_alone(value):
        cause = f"it is a {name}, which is no data, in a container that holds data too"
        advice = "give it an attribute of its own, which a save leaves out"
    elif codec is not None:
        cause, advice = (
            f"it is a {name}, and its annotation says {codec.name}",
            "mend or remove the annotation",
        )
    else:
        cause, advice = (
            f"a {name} has no JSON form",
            f"give codecs={{{name}: (to_json, from_json)}}",
        )
    return f"{cause}; {advice}, or leave it out with ignore="


def gathered(jobs: Iterable[Callable[[], Any]]) -> list[Any]:
    """Do all the jobs, and then raise every kind of reason for which any has failed, once each."""
    results, causes = [], dict[str, str]()
    for job in jobs:
        try:
            results.append(job())
        except Mismatch as mismatch:
            for cause in mismatch.args:
                causes.setdefault(_PLACE.sub("", cause), cause)
    if causes:
        raise Mismatch(*causes.values())
    return results


class _Overlay(dict[str, Any]):
    def __init__(self, below: dict[str, Any]) -> None:
        self._below = below

    def __missing__(self, key: str) -> Any:
        return self._below[key]


@dataclass(eq=False)
class LoadedTrigger(Reference):
    """Stands for a trigger of a tracked model, until the live model is known."""

    model: Any
    name: str
    path: str


class TooEarly(Exception):
    """A value needs another that has not been read, or would hash an object that is still empty."""


class Reader:
    def __init__(
        self,
        read_snapshot: Callable[[Any], Any],
        referents: dict[Mark, Any],
        renamed: Mapping[str, str],
        untyped: JsonCodec,
        version: int = 6,
    ) -> None:
        self.registry: Any = None  # those of the data that is being read
        self.version, self.untyped = version, untyped
        self.lookup = Lookup((), renamed)
        self.showings: list[Showing] = []
        self.triggers: list[LoadedTrigger] = []
        self.has_on_load = False
        self.postponed: dict[object, Callable[[Any, str], None]] = {}  # each fills one object
        self._classes: dict[tuple[str, Any], type] = {}
        self._path_text = 0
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
        self.failures: dict[tuple[JsonCodec, str], list[str]] = {}
        self._is_early = False
        self._references_met = 0

    @property
    def codecs(self) -> Codecs:
        return self.registry.codecs  # type: ignore[no-any-return]

    def read(self, saved: Any, codec: JsonCodec, path: str) -> Any:
        self._path_text += len(path)
        if self._path_text > _MOST_PATH_TEXT:
            raise SaveError("the save is damaged: its keys are too long for so many values")
        mark = next(iter(saved), "") if type(saved) is dict else ""
        if mark in ("$same", "$actor", "$data", "$world"):
            return self._referent(mark, saved, path)
        if not self.has_exact_paths and path in self.by_path and type(saved) in (list, dict):
            self._ambiguous.add(path)
        if type(saved) is dict and "$type" in saved:
            kind = next((each for each in self.codecs if each.__name__ == saved["$type"]), None)
            value = (
                self.untyped.read(saved, path, self)
                if kind is None
                else self.by_codec(kind, saved.get("value"), path)
            )
        elif mark in ("$constant", "$global", "$method", "$trigger"):
            value = self._named(mark, saved, codec, path)
        elif mark == "$untyped":
            value = self.read(saved[mark], self.untyped, path)
            if type(value) not in JSON_ATOMS and not isinstance(value, built_ins_of(codec)):
                raise unexpected(saved, codec.name, path)
        elif mark == "$sprites" and not getattr(codec, "takes_groups", False):
            value = self.untyped.read(saved, path, self)
        elif (
            type(saved) is dict
            and "$class" in saved
            and (codec is self.untyped or families_of(codec))
        ):
            value = self._codec_of_class(str(saved["$class"]), codec, path).read(
                saved.get("value"), path, self
            )
        else:
            value = codec.read(saved, path, self)
        if type(value) not in JSON_ATOMS:
            self.by_path[path] = value
        return value

    def _codec_of_class(self, name: str, codec: JsonCodec, path: str) -> JsonCodec:
        families = families_of(codec) or {object: self.registry.of}
        if (key := (name, tuple(families))) not in self._classes:
            self._classes[key] = find_class(name, families, self.renamed, path)
        kind = self._classes[key]
        if codec is self.untyped and not self.registry.can_save(kind):
            raise Mismatch(f"{path}: a {kind.__name__} has no JSON form")
        return next(of for base, of in families.items() if base in kind.__mro__)(kind)

    def _named(self, mark: str, saved: dict[str, Any], codec: JsonCodec, path: str) -> Any:
        if mark == "$trigger":
            if self.is_checking:
                return self.by_path[path]
            if not self.registry.keeping.is_tracked:
                raise Mismatch(f"{path}: it is a trigger of a tracked model; use tracker.load")
            model = self.read(saved.get("of"), self.untyped, f"{path}.self")
            name = self.renamed.get(str(saved[mark]), str(saved[mark]))
            self.triggers.append(LoadedTrigger(model, name, path))
            return self.triggers[-1]
        if mark == "$method":
            owner = self.read(saved.get("of"), self.untyped, f"{path}.self")
            name = self.renamed.get(str(saved[mark]), str(saved[mark]))
            if (function := _own_method(type(owner), name)) is None:
                raise Mismatch(
                    f"{path}: a {type(owner).__name__} has no method {name!r:.100} of your own"
                )
            return MethodType(function, owner)
        if mark == "$constant":
            value = self.by_path[path] if self.is_checking else self.lookup.constant(saved, path)
            if (families := tuple(families_of(codec))) and not (
                isinstance(value, families) or codec.fits(value)
            ):
                raise unexpected(saved, codec.name, path)
            return value
        live = None
        with suppress(Mismatch):  # if the global is gone, nothing can be compared with it
            self.present[path] = live = self.lookup.find(saved, mark, path)[1]
        value = self.read(saved.get("value"), codec, path)
        if type(live) is type(value) and is_mutable(value) and live is not value:
            self.lookup.originals[id(value)] = live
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
            raise self.not_here(saved, path) from None

    def not_here(self, saved: object, path: str) -> Exception:
        if self._is_early:
            return TooEarly()
        return Mismatch(f"{path}: it refers to {shown(saved)}, which is not here")

    @contextmanager
    def hashing(self) -> Iterator[None]:
        """Postpone a key or a set's item that refers to an object which is not filled yet."""
        met = self._references_met
        yield
        if self._is_early and self._references_met != met:
            raise TooEarly

    def in_two_rounds(self, jobs: Iterable[Callable[[], object]]) -> None:
        """Run jobs that each read a value. Run again at the end those that came too early."""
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
        """Read (saved, codec, path) triples, and tell of all that do not fit."""
        values, causes = [], list[str]()
        for saved, codec, path in items:
            try:
                values.append(self.read(saved, codec, path))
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
