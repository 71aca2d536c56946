"""The data of one actor, or a world's own, as JSON and back. Both go by the same rules."""

import typing
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from .._core.errors import Mismatch
from .._core.keep.keeping import Keeping
from .._core.keep.known import layout_of
from .._core.keep.values import passes_as_a_value
from .naming.classes import bare_name, class_name, find_class, findable_name
from .naming.pictures import wrong_pictures
from .schema import Document
from .values.by_pydantic import decode
from .values.objects import Filling, Gap, Job, blank, is_left_out, takes_nothing
from .values.records import is_record
from .values.registry import CodecRegistry
from .values.walk import Reader, Writer

OnLoad = Callable[[Any], object]


def written(
    registry: CodecRegistry,
    data: Any,
    path: str,
    writer: Writer,
    values: dict[str, Any] | None = None,
) -> Document:
    """The keys that a save has for some data. Under `keep`, `values` may stand for the object's."""
    kind, keeping = type(data), registry.keeping
    writer.registry = registry
    if keeping.names == () and not passes_as_a_value(data):
        return {"keep": [], "data": {}} | _subclass(registry, kind, path)
    if not registry.goes_by_attribute(kind):
        return _written_whole(registry, data, path, writer)
    if registry.data_type is None:
        advice = f"give the machine its type, as in Machine(table, {kind.__name__})"
        raise Mismatch(f"{path}: loading could not build a {kind.__name__}; {advice}")
    codec, heading = registry.ordinary(kind), _subclass(registry, kind, path)
    if keeping.names is None:
        return heading | {"data": codec.write_whole(data, keeping, path, writer)}
    values = {name: getattr(data, name) for name in keeping.names} if values is None else values
    return heading | {"keep": keeping.names, "data": codec.write_values(values, path, writer)}


def _written_whole(registry: CodecRegistry, data: Any, path: str, writer: Writer) -> Document:
    left_out = []
    if type(data) is dict:  # its keys are as an object's attributes
        ignored = registry.keeping.ignored
        left_out = [
            k
            for k, v in data.items()
            if k in ignored or (type(k) is str and is_left_out(v, writer))
        ]
        data = {key: each for key, each in data.items() if key not in left_out}
    is_absent = (
        data is None
        and registry.data_type is not None
        and registry.goes_by_attribute(_base(registry))
    )
    saved = None if is_absent else writer.write_checked(data, registry.data, path, is_a_root=True)
    return {"data": saved} | ({"left_out": left_out} if left_out else {})


def _base(registry: CodecRegistry) -> Any:
    return typing.get_origin(registry.data_type) or registry.data_type


def _subclass(registry: CodecRegistry, kind: type, path: str) -> Document:
    base = _base(registry)
    if kind is base or base is None:
        return {}
    if kind not in registry.subclass_names:
        is_kin = base in kind.__mro__
        registry.subclass_names[kind] = (
            findable_name(kind, [base], path) if is_kin else class_name(kind)
        )
    return {"subclass": registry.subclass_names[kind]}


class DataLoad:
    """Loads one entry's data. Values may refer to any object, so making comes before filling."""

    def __init__(
        self, registry: CodecRegistry, entry: Document, saved: Any, path: str, reader: Reader
    ) -> None:
        """`saved` is the entry's data, which a migration may have changed."""
        self._registry, self._entry, self._saved = registry, entry, saved
        self.path, self._reader = path, reader
        self.data: Any = None
        self._is_blank = self._is_live = False
        self._values: dict[str, Any] = {}
        self._name = entry.get("subclass")
        base = _base(registry)
        if type(saved) is dict and "$class" in saved and base and self._is_an_object_now(saved):
            self._name, self._saved = str(saved["$class"]), saved.get("value")
        is_position_only = registry.keeping.names == () and entry.get("keep") == []
        self.goes_by_attribute = is_position_only or (
            base is not None
            and saved is not None
            and registry.goes_by_attribute(base)
            and not (type(self._saved) is dict and self._saved.keys() & {"$class", "$type"})
        )

    def _is_an_object_now(self, saved: Document) -> bool:
        """Tell whether this is a mutable dataclass. Before version 5 it was saved as a value."""
        with suppress(Mismatch):
            kind = find_class(
                str(saved["$class"]), [_base(self._registry)], self._reader.renamed, ""
            )
            return self._registry.goes_by_attribute(kind)
        return False

    # Making

    def kind(self) -> Any:
        base = _base(self._registry)
        if self._name is None:
            return base
        return find_class(self._name, [base], self._reader.renamed, self.path)

    def is_of_its_class(self, candidate: object) -> bool:
        if self._name is None:
            base = _base(self._registry)  # before version 3, no subclass was noted
            return base is None or (self._reader.version < 3 or type(candidate) is base)
        try:
            return class_name(type(candidate)) == class_name(self.kind())
        except Mismatch:  # it may be no subclass, but only have the names that the table uses
            return type(candidate).__name__ == bare_name(self._name)

    def use(self, given: Any, is_live: bool = True) -> None:
        if self.goes_by_attribute and not self.is_of_its_class(given):
            saved = self.kind().__name__
            raise Mismatch(
                f"{self.path}: a {saved} was saved, and cannot be loaded into a "
                f"{type(given).__name__}; pass one of its own class, or renamed= if it was renamed"
            )
        self.data, self._is_live = given, is_live

    def make(self, make: Callable[[type], Any] | None, on_load: OnLoad | None) -> None:
        """Build the object by `make`, or by a constructor that takes nothing, or with none."""
        if _base(self._registry) is None:
            raise Mismatch(f"{self.path}: the save does not hold the object; pass it as into=")
        if make is not None:
            try:
                kind = self.kind()
            except Mismatch:
                kind = _base(self._registry)
            self.use(make(kind), is_live=False)
            return
        kind = self.kind()
        derives = hasattr(kind, "__post_init__") or hasattr(kind, "__attrs_post_init__")
        is_complete = self._reader.version < 6 or not self._registry.ordinary(kind).lacks(
            self._saved
        )
        waits_for_its_fields = is_record(kind) and derives and self._was_whole and is_complete
        self._is_blank = bool(on_load) or waits_for_its_fields or not takes_nothing(kind)
        self.data = blank(kind) if self._is_blank else kind()

    # Filling

    @property
    def _was_whole(self) -> bool:
        if self._reader.version > 4:
            return "keep" not in self._entry
        kind = _base(self._registry)  # an older save was whole only if it was of a dataclass
        return is_record(kind) and self._registry.keeping.is_whole and not self._is_live

    def jobs(self, on_made: Callable[[Any], object] = id) -> Iterator[Job]:
        """Yield the jobs that fill the data. `on_made` is given data that is made by reading."""
        if not self.goes_by_attribute:
            yield self._guarded(partial(self._read_whole, on_made))
            return
        how = Filling(self._registry.keeping, self._was_whole, self._is_blank, self._is_live)
        if self._reader.version == 1 and is_record(type(self.data)) and how.keeping.is_whole:
            with suppress(Mismatch):  # pydantic wrote it, but the class may have changed since
                made = decode(self._saved, type(self.data), self.path, self._reader.read_snapshot)
                yield partial(pour, made, self.data, how.keeping)
                self.goes_by_attribute = False
                return
        codec, self._reader.by_path[self.path] = self._registry.ordinary(type(self.data)), self.data
        yield from map(
            self._guarded,
            codec.jobs(self._saved, self.data, how, self.path, self._reader, self._values),
        )

    def _guarded(self, job: Job) -> Job:
        def guarded() -> None:
            self._reader.registry = self._registry
            try:
                job()
            except RecursionError:
                raise Mismatch(f"{self.path}: it nests too deep") from None

        return guarded

    def _read_whole(self, on_made: Callable[[Any], object]) -> None:
        registry, reader, given = self._registry, self._reader, self.data
        if type(given) is dict:
            reader.present |= {f"{self.path}.{key}": each for key, each in given.items()}
        is_absent = (
            self._saved is None
            and registry.data_type
            and registry.goes_by_attribute(_base(registry))
        )
        made = (
            None
            if is_absent
            else read_value(
                self._saved, registry.data_type or Any, registry.data, self.path, reader
            )
        )
        left_out = self._entry.get("left_out", [])
        self.data = given if can_be_poured(made, given) else made
        if self.data is given:
            pour(made, given, Keeping(None, registry.keeping.ignored.union(left_out)))
        if left_out:
            reader.gaps[self.path] = Gap(self.data, left_out)
        on_made(self.data)

    def complete(self, on_load: OnLoad | None) -> None:
        """Run the `__post_init__` that an older save relies on, after all objects are filled."""
        is_old = self._reader.version < 5 and self._registry.keeping.is_whole
        if self.goes_by_attribute and not on_load and (self._is_blank or is_old):
            codec = self._registry.ordinary(type(self.data))
            codec.complete(self.data, self._saved, self._values, self.path, self._reader)


def read_value(saved: object, annotation: object, codec: Any, path: str, reader: Reader) -> Any:
    if reader.version == 1:  # pydantic wrote it; but the class may have gained what it refuses
        with suppress(Mismatch):
            return decode(saved, annotation, path, reader.read_snapshot)
    return reader.read(saved, codec, path)


def can_be_poured(made: object, given: object) -> bool:
    layout = layout_of(type(given))
    return type(made) is type(given) and bool(layout and layout.blank and not layout.is_frozen)


def pour(made: object, given: object, keeping: Keeping) -> None:
    """Make `given` hold what `made` does, so that all who refer to it have the loaded data."""
    for part in keeping.layout_of(type(given)).parts:
        part.write(given, part.read([made])[0])


def finish_objects(
    objects: list[Any],
    reader: Reader,
    on_load: OnLoad | None,
    pictures: Callable[[], list[Any]] = list,
) -> None:
    """Give each object to `on_load`, and then any other that still lacks what was left out.

    `pictures` gives those that the running game has, among which a sprite's own may be.
    """
    unfound = [each for each in reader.showings if not each.restore(reader.lookup, reader.by_path)]
    wrong = wrong_pictures(unfound, pictures)
    faults = [] if on_load else [fault for _, fault in wrong]
    if on_load:
        done = {id(each): each for each in objects}
        in_need = [holder for holder, _ in wrong]
        for each in done.values():
            on_load(each)
        for each in reader.showings:  # it may have brought the frames that others show
            each.restore(reader.lookup, reader.by_path)
        in_need += (gap.holder for path, gap in reader.gaps.items() if any(gap.faults(path)))
        for each in {id(each): each for each in in_need if id(each) not in done}.values():
            on_load(each)
        for each in reader.showings:
            each.restore(reader.lookup, reader.by_path)
    if (
        faults := [fault for path, gap in reader.gaps.items() for fault in gap.faults(path)]
        or faults
    ):
        raise Mismatch(*faults[:100])
