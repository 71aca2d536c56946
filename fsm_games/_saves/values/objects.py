"""The JSON codec of an ordinary object: its attributes, less those that are no data."""

import typing
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any, NamedTuple

from ..._core.by_class import once_per_class
from ..._core.callbacks.members import Members, assigned_by, hashes_by_value, is_frozen
from ..._core.callbacks.signatures import signature_of
from ..._core.errors import Mismatch
from ..._core.keep.keeping import EVERYTHING, Keeping
from ..._core.keep.known import (
    attributes_of,
    entry_of,
    is_left_alone,
    is_resource,
    layout_of,
    native_base,
    row_of,
)
from ..._core.keep.layouts import Playing
from ..._core.keep.libraries.pygame import (
    holds_numbers,
    is_a_group,
    is_a_sprite,
    own_names_of_pygames,
    partners_of,
    set_up,
)
from ..._core.keep.ownership import is_own
from ..._core.keep.parts import set_quietly
from ..._table.chart import Charted
from ..naming.pictures import Showing
from .annotations import field_types
from .records import check_names, clear_cached_hash, completed, fields_of, is_record, validate
from .walk import JSON_ATOMS, JsonCodec, Reader, Writer, built, gathered, unexpected

Job = Callable[[], object]
_MARKS = ("$left_out", "$groups", "$added", "$unset", "$contents", "$pictures", "$deep", "$see")
_DEEPEST = 12  # objects inside one another. Deeper ones are written beside the outermost
_CONTAINERS = (list, dict, set)


@once_per_class
def is_ordinary(kind: type) -> bool:
    """Tell whether a class's instances are saved attribute by attribute, and filled in place."""
    layout = layout_of(kind)
    if layout is None or is_frozen(kind) or is_a_group(kind):
        return False
    if is_resource(kind) and (not is_own(kind) or native_base(kind) is not object):
        return False
    is_abstract = kind.__module__ in ("collections.abc", "typing") or vars(kind).get("_is_protocol")
    is_theirs = kind.__module__ in ("builtins", "collections") or hasattr(kind, "__optional_keys__")
    if is_abstract or is_theirs or hasattr(kind, "__get_pydantic_core_schema__"):
        return False
    is_plain = base_of(kind) in (object, SimpleNamespace, *_CONTAINERS)
    return layout.blank is not None and (
        is_plain or (is_own(kind) and holds_numbers(base_of(kind)))
    )


def base_of(kind: type) -> Any:
    """The built-in class that holds what its attributes do not."""
    return (
        object if is_a_sprite(kind) or is_a_group(kind) or is_resource(kind) else entry_of(kind)[0]
    )


def blank(kind: Any) -> Any:
    """An instance on which no constructor of the user's has run."""
    if holds_numbers(base_of(kind)):
        return layout_of(kind).blank(None)  # type: ignore[misc,union-attr]
    set_up(new := base_of(kind).__new__(kind))
    clear_cached_hash(new)
    return new


def is_left_out(value: Any, writer: Writer, depth: int = 0) -> bool:
    """A resource, an actor that is not saved here, or something that holds only such things."""
    kind: Any = type(value)
    if kind in JSON_ATOMS or kind in writer.codecs or depth > 8 or writer.refer(value):
        return False
    if (is_left_alone(value) and not row_of(kind)) or isinstance(value, Playing | Charted):
        return True
    if writer.stays_as_it_is(value):
        return True
    if layout_of(kind) is None:
        return False
    if isinstance(value, list | tuple | set | frozenset | deque | dict):
        inside = value.values() if isinstance(value, dict) else value
    else:
        inside = attributes_of(value).values() if is_ordinary(kind) else ()
    filled = [each for each in inside if not (type(each) in (list, dict, tuple) and not each)]
    return bool(filled) and all(is_left_out(each, writer, depth + 1) for each in filled)


def takes_nothing(kind: type) -> bool:
    signature = signature_of(kind, data_first=False)
    return all(
        each.default is not each.empty for each in signature.positional + signature.keyword_only
    )


class Gap(NamedTuple):
    """What a loaded object must have before it is used, and the save could not give it."""

    holder: Any
    left_out: list[str]
    required: list[str] = []  # noqa: RUF012 (it is never changed)
    groups: int = 0
    is_blank: bool = False

    def faults(self, path: str) -> Iterator[str]:
        advice = "pass on_load=, a function that gives it to each object"
        for name in filter(self._lacks, self.left_out):
            yield f"{path}.{name}: a save leaves it out, and the loaded object lacks it; {advice}"
        for name in self.required:
            if not hasattr(self.holder, name):
                others = "give it a default, pass migrate=, or set it in on_load="
                yield f"{path}.{name}: the save lacks it; {others}"
        if self.groups and len(partners_of(self.holder)) < self.groups:
            advice = "put that in the world's data, or rejoin it in on_load="
            yield f"{path}.groups(): it was in a group that the save does not hold; {advice}"

    def _lacks(self, name: str) -> bool:
        if type(self.holder) is dict:
            return name not in self.holder
        is_unset = self.is_blank and getattr(self.holder, name, None) is None
        return is_unset or not hasattr(self.holder, name)


class Filling(NamedTuple):
    """How one object is to be filled from its save."""

    keeping: Keeping = EVERYTHING
    was_whole: bool = True  # the save holds all that the object had
    is_blank: bool = False  # no constructor has run
    is_live: bool = False  # it has been in play, so what it holds are no defaults


class Ordinary:
    """The codec of an ordinary class. It finds its attributes' lazily, for recursion."""

    def __init__(self, annotation: Any, codec_for: Callable[[Any], JsonCodec]) -> None:
        self._kind = kind = typing.get_origin(annotation) or annotation
        self._annotation, self._codec_for, self._members = annotation, codec_for, Members(kind)
        self.name, self.families = kind.__name__, {kind: codec_for}
        self._untyped, self._is_a_sprite = codec_for(Any), is_a_sprite(kind)

    @cached_property
    def _codecs(self) -> dict[str, JsonCodec]:
        codecs = {
            name: self._codec_for(each) for name, each in field_types(self._annotation).items()
        }
        if (base := base_of(self._kind)) in _CONTAINERS:
            bases = getattr(self._kind, "__orig_bases__", ())
            declared = (each for each in bases if typing.get_origin(each) is base)
            codecs["$contents"] = self._codec_for(next(declared, base))
        elif holds_numbers(base):
            codecs["$contents"] = self._codec_for(base)
        return codecs

    @cached_property
    def _known(self) -> set[str]:
        """The names that the class gives some sign of."""
        return {*dir(self._kind), *self._members.annotated, *self._members.assigned, *self._codecs}

    @cached_property
    def _required(self) -> list[str]:
        """The attributes that the class's constructor sets, and that have no default."""
        kind = self._kind
        if is_record(kind):
            return [f.name for f in fields_of(kind) if f.is_given and f.default is None]
        own = (
            base
            for base in kind.__mro__
            if is_own(base) or not (self._is_a_sprite or is_a_group(kind) or is_resource(kind))
        )
        names = {name for base in own for name in assigned_by(vars(base).get("__init__"))}
        return sorted(
            n for n in names if not hasattr(kind, n) or n in getattr(kind, "__slots__", ())
        )

    @cached_property
    def _derived(self) -> list[str]:
        """The attributes that a record's `__post_init__` sets, and that have no default."""
        hooks = (getattr(self._kind, n, None) for n in ("__post_init__", "__attrs_post_init__"))
        names = {name for hook in hooks for name in assigned_by(hook)}
        fields = fields_of(self._kind) if is_record(self._kind) else []
        return sorted(names - {each.name for each in fields if each.default})

    def fits(self, value: object) -> bool:
        return type(value) is self._kind

    def could_read(self, saved: Any) -> bool:
        if (
            type(saved) is not dict
            or not is_record(self._kind)
            or not saved.keys().isdisjoint(_MARKS)
        ):
            return type(saved) is dict
        return set(self._required) <= saved.keys() <= self._codecs.keys()

    # Writing

    def write(self, value: object, path: str, writer: Writer) -> Any:
        writer.originals[id(value)] = ("an object", path)
        if writer.depth >= _DEEPEST and not hashes_by_value(self._kind):
            writer.postponed.append((self._write_attributes, value))
            return {"$see": len(writer.postponed) - 1}
        return self.write_whole(value, EVERYTHING, path, writer)

    def write_whole(self, value: Any, keeping: Keeping, path: str, writer: Writer) -> Any:
        if writer.depth:
            return self._write_attributes(value, keeping, path, writer)
        writer.postponed = []

        def jobs() -> Iterator[Job]:
            yield partial(self._write_attributes, value, keeping, path, writer)
            for n, (write, each) in enumerate(writer.postponed):  # the list grows as it is walked
                yield partial(write, each, EVERYTHING, f"{path}.$deep.{n}", writer)

        saved, *deep = gathered(jobs())
        if deep:
            saved["$deep"] = deep
        return saved

    def _write_attributes(self, value: Any, keeping: Keeping, path: str, writer: Writer) -> Any:
        found = {n: v for n, v in attributes_of(value).items() if n not in keeping.not_data}
        expected = (*self._required, *self._derived)
        unset = [name for name in expected if name not in found and not hasattr(value, name)]
        ignored = keeping.ignored | writer.registry.keeping.ignored_in(self._kind)
        left_out = [name for name in found if name in ignored and found[name] is not None]
        found = {name: each for name, each in found.items() if name not in ignored}
        resources = _resources_among(found, path, writer)
        found = {name: each for name, each in found.items() if name not in resources}
        marks = {
            "$left_out": [*left_out, *resources],
            "$pictures": resources and writer.gallery.ways(resources, path, writer.namer),
            "$groups": self._is_a_sprite and len(partners_of(value)),
            "$added": [name for name in found if name not in self._known],
            "$unset": unset,
        }
        if "$contents" in self._codecs:
            found["$contents"] = base_of(self._kind)(value)
        writer.depth += 1
        try:
            saved = self.write_values(found, path, writer, is_lenient=True)
        finally:
            writer.depth -= 1
        saved |= {mark: each for mark, each in marks.items() if each}
        writer.sprites += [(saved, value)] * bool(marks["$groups"])
        return saved

    def write_values(
        self, values: Mapping[str, Any], path: str, writer: Writer, is_lenient: bool = False
    ) -> dict[str, Any]:
        """Write attributes. If it `is_lenient`, a number may differ from its annotation."""
        saved, codecs, untyped = dict(values), self._codecs, self._untyped

        def write(name: str, each: object) -> None:
            codec, below = codecs.get(name, untyped), f"{path}.{name}"
            try:
                if name.startswith("__"):
                    raise Mismatch(
                        f"{below}: a save may not set a name like Python's own; rename it, or "
                        "leave it out with ignore="
                    )
                is_odd = is_lenient and type(each) in JSON_ATOMS and not codec.fits(each)
                saved[name] = (
                    {"$untyped": each} if is_odd else writer.write_checked(each, codec, below)
                )
            except Mismatch as mismatch:
                entry = name if path.rpartition(" ")[2] == "data" else f"{self.name}.{name}"
                causes = (c + f"[{entry!r}]" * c.endswith("ignore=") for c in mismatch.args)
                raise Mismatch(*causes) from None

        gathered(
            partial(write, name, each)
            for name, each in values.items()
            if type(each) not in JSON_ATOMS or name in codecs or name[:2] == "__"
        )
        return saved

    # Reading

    def read(self, saved: Any, path: str, reader: Reader) -> Any:
        if reader.is_checking:  # each of its attributes was checked as it was written
            return self._original(saved, path, reader)
        if type(saved) is dict and "$see" in saved:  # it lies deep, and is filled later
            new = reader.begin(path, self._with_resources(reader.take_present(path, self._kind)))
            reader.postponed[str(saved["$see"])] = partial(self._fill_later, new, reader)
            return new
        new, is_blank = self.new(saved, path, reader)
        self.fill(reader.begin(path, new), saved, is_blank, path, reader)
        return new

    def new(self, saved: Any, path: str, reader: Reader) -> tuple[Any, bool]:
        """An object to fill, and whether it is blank. Only what a save left out needs more."""
        present = reader.take_present(path, self._kind)
        if type(saved) is not dict or not _needs_resources(saved):
            return blank(self._kind), True
        if present is not None:
            return self._with_resources(present), False
        if reader.has_on_load or reader.version < 6 or not takes_nothing(self._kind):
            return blank(self._kind), True
        return built(self._kind, path), False

    def _with_resources(self, present: Any) -> Any:
        new = blank(self._kind)
        for name, each in attributes_of(present).items() if present is not None else ():
            if not (is_a_group(self._kind) and name in own_names_of_pygames(self._kind)):
                set_quietly(new, name, each)
        return new

    def _fill_later(self, new: Any, reader: Reader, saved: Any, path: str) -> None:
        self.fill(reader.begin(path, new), saved, True, path, reader)

    def fill(self, target: Any, saved: Any, is_blank: bool, path: str, reader: Reader) -> None:
        values, causes = dict[str, Any](), list[str]()
        for job in self.jobs(saved, target, Filling(is_blank=is_blank), path, reader, values):
            try:
                job()
            except Mismatch as mismatch:
                causes += mismatch.args
        if causes:
            raise Mismatch(*causes)
        self.complete(target, saved, values, path, reader)

    def _original(self, saved: object, path: str, reader: Reader) -> Any:
        with suppress(KeyError):
            if type(saved) is dict and self.fits(original := reader.by_path[path]):
                return original
        raise unexpected(saved, f"the attributes of a {self.name}", path)

    def jobs(
        self,
        saved: Any,
        target: Any,
        how: Filling,
        path: str,
        reader: Reader,
        values: dict[str, Any],
    ) -> Iterator[Job]:
        """One job that readies `target`, and one for each attribute. `values` gains those read."""
        yield partial(self._ready, saved, target, how, path, reader)
        for name in saved if type(saved) is dict else ():
            if name == "$contents" or (name not in _MARKS and how.keeping.holds(name)):
                yield partial(
                    self._store, saved[name], target, name, how, f"{path}.{name}", reader, values
                )
        deep = saved.get("$deep") if type(saved) is dict else None
        for number, each in enumerate(deep if type(deep) is list else ()):
            yield partial(_fill_deep, each, number, f"{path}.$deep.{number}", reader)

    def _ready(self, saved: Any, target: Any, how: Filling, path: str, reader: Reader) -> None:
        if type(saved) is not dict:
            raise unexpected(saved, f"the attributes of a {self.name}", path)
        left_out, unset = _names(saved, "$left_out", path), _names(saved, "$unset", path)
        needs_them_all = how.is_blank or (how.is_live and how.was_whole)
        required = [*(how.keeping.names or ()), *(self._required if needs_them_all else ())]
        required += self._derived if needs_them_all and reader.version > 5 else ()
        required = [name for name in required if name not in (*saved, *left_out, *unset)]
        present = attributes_of(target) if how.keeping.is_whole else {}
        self._check_names(saved, how, present, required, path)
        inner = (name for name, each in saved.items() if type(each) is dict)
        reader.present |= {f"{path}.{name}": getattr(target, name, None) for name in inner}
        if how.was_whole and how.is_live:
            self._clear(target, present.keys() - saved.keys() - {*left_out} - how.keeping.ignored)
        self._clear(target, filter(how.keeping.holds, unset))
        if is_record(self._kind) and (how.is_blank or how.is_live):
            self._give_defaults(target, saved.keys() | attributes_of(target))
        ways = saved.get("$pictures", {})
        if type(ways) is not dict or not all(
            type(w) is dict and n in left_out and n[:2] != "__" for n, w in ways.items()
        ):
            raise unexpected(ways, "where its pictures are", f"{path}.$pictures")
        reader.showings += (Showing(target, name, way, path) for name, way in ways.items())
        groups = built(int, path, saved.get("$groups", 0))
        if left_out or required or groups:
            reader.gaps[path] = Gap(target, left_out, required, groups, how.is_blank)

    def _check_names(
        self, saved: Any, how: Filling, present: Iterable[str], lacking: list[str], path: str
    ) -> None:
        given = {name: None for name in saved if name not in _MARKS}
        if not how.keeping.is_whole and not how.was_whole:
            known = set(how.keeping.names or ())
        elif self._members.is_open:
            known = set(given)
        else:
            known = self._known.union(_names(saved, "$added", path), present)
        known = {name for name in known.intersection(given) if not name.startswith("__")}
        if len(known) < len(given):  # it was renamed, perhaps to one that is lacking
            check_names(given, known, lacking, path)

    def _give_defaults(self, target: Any, filled: Container[str]) -> None:
        for field in fields_of(self._kind):
            if field.default and field.name not in filled:
                with suppress(AttributeError):  # it may be made from the others, and comes later
                    set_quietly(target, field.name, field.default(target))

    def _clear(self, target: Any, names: Iterable[str]) -> None:
        for name in names:
            if not is_resource(type(getattr(target, name, None))):
                with suppress(AttributeError):
                    object.__delattr__(target, name)

    def _store(
        self,
        saved: Any,
        target: Any,
        name: str,
        how: Filling,
        path: str,
        reader: Reader,
        values: dict[str, Any],
    ) -> None:
        if name.startswith("__"):
            return
        value = reader.read(saved, self._codecs.get(name, self._untyped), path)
        if name == "$contents":
            base: Any = base_of(self._kind)
            if holds_numbers(base):
                built(base.update, path, target, value)
                return
            base.clear(target)
            built(base.extend if base is list else base.update, path, target, value)
            return
        values[name] = value
        is_heard = how.is_live and reader.is_in_place and not how.keeping.is_whole  # by an ORM, say
        built(setattr if is_heard else set_quietly, path, target, name, value)

    def complete(
        self, target: Any, saved: Any, values: dict[str, Any], path: str, reader: Reader
    ) -> None:
        """An older save left to `__post_init__` what it did not hold. No newer one runs it."""
        left_out = set(saved.get("$left_out", ()))
        needs_it = reader.version < 5 or (reader.version == 5 and left_out)
        if needs_it and is_record(self._kind) and left_out.isdisjoint(self._required):
            if missing := [name for name in self._required if not hasattr(target, name)]:
                check_names((), (), set(missing) - set(saved.get("$unset", ())), path)
            built(completed, path, target, values)
        else:
            built(validate, path, target)

    def lacks(self, saved: Any) -> bool:
        """Tell whether a save lacks something that the constructor would give."""
        if type(saved) is not dict or _needs_resources(saved):
            return True
        return any(
            name not in saved and name not in saved.get("$unset", ()) for name in self._derived
        )


def _needs_resources(saved: dict[str, Any]) -> bool:
    """Tell whether it left out anything that is not to be found among the constants."""
    left_out, ways = saved.get("$left_out", []), saved.get("$pictures", {})
    if type(left_out) is not list or type(ways) is not dict:
        return False
    return any("$constant" not in str(ways.get(str(name))) for name in left_out)


def _resources_among(found: dict[str, Any], path: str, writer: Writer) -> dict[str, Any]:
    resources = {}
    for name, each in found.items():
        try:
            if type(each) not in JSON_ATOMS and is_left_out(each, writer):
                resources[name] = each
        except Mismatch as mismatch:
            raise Mismatch(f"{path}.{name}: {mismatch.args[0]}") from None
    return resources


def _fill_deep(saved: Any, number: int, path: str, reader: Reader) -> None:
    if (fill := reader.postponed.get(str(number))) is None:
        raise reader.not_here(saved, path)
    fill(saved, path)


def _names(saved: dict[str, Any], mark: str, path: str) -> list[str]:
    names = saved.get(mark, [])
    if type(names) is not list or any(type(each) is not str for each in names):
        raise unexpected(names, "a list of names", f"{path}.{mark}")
    return names
