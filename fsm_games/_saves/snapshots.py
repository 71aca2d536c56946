"""One snapshot as a JSON document, and back: its states through the core, its values by codecs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any, cast

from .._core.callbacks.members import is_frozen
from .._core.callbacks.payloads import Args
from .._core.document import Position, describe
from .._core.errors import Mismatch, SaveError
from .._core.globals.what_if import code_in
from .._core.keep.captured import Captured, owner_of
from .._core.keep.known import shallow_copy
from .._core.keep.layouts import Playing
from .._core.keep.libraries.pygame import PICTURE
from .._core.keep.parts import Copies, is_computed
from .._core.keep.values import is_value
from .._core.keep.walk import NO_OBJECTS, Objects
from .._core.migration import Fitter
from .._core.passing import passing_rows, unsettled_if_needed
from .._core.program import Program
from .._core.step.planner import PURE_PLANNERS, Planner
from .._core.step.run import Value
from .._runtime.actor import Actor
from .._runtime.holding import leave_all_worlds, objects_around
from .._runtime.snapshot import Snapshot, as_snapshot, value_of
from .data import DataLoad, OnLoad, finish_objects, read_value, written
from .digests import fingerprint
from .naming.constants import Lookup, Namer
from .naming.pictures import pictures_in
from .schema import SAVE, VERSIONS, Document, NestedSnapshot, checked
from .tracked import pair_with_the_model
from .values.containers import PLAIN
from .values.registry import CodecRegistry, registry_of
from .values.walk import Mark, Reader, Refer, Writer, unexpected

Migrate = Callable[[Any], Any]
ITS_OWN: Mark = ("$data", None)
ITS_ACTOR: Mark = ("$actor", None)


class _ActorToCome(Playing):
    """Stands for a lone actor's handle in loaded data, until `resume` or `restore`."""

    actor_class, data = Actor, None


def refer_to_nothing(_value: object) -> None:
    return None


class Saving:
    """Writes the snapshots of one save. Values that they share stay shared.

    If it `checks`, it refuses a value that would not come back the same.
    """

    def __init__(
        self,
        refer: Refer = refer_to_nothing,
        checks: bool = False,
        planners: list[Planner] | None = None,
    ) -> None:
        self.writer = Writer(self._nested, self._read_nested, refer, PLAIN, checks)
        self._is_of_a_world = refer is not refer_to_nothing  # whose writer names and finishes
        self._planners = [] if planners is None else planners  # of the snapshots inside data

    def snapshot(self, value: Value, prefix: str = "", objects: Objects = NO_OBJECTS) -> Document:
        """Write one snapshot as a document. Its data may be a live object."""
        saved_data = self.data(registry_of(value[0].program), value[1], prefix)
        document = self.position(value, prefix) | saved_data
        if not value[0].is_unsettled and (passing := passing_rows(value, objects)):
            document["passing"] = passing
        return document

    def position(self, value: Value, prefix: str = "") -> Document:
        configuration, _, memory = value
        program, numbers = configuration.program, count()

        def payload(trigger: str, each: object) -> Any:
            return self.payload(program, trigger, each, prefix, next(numbers))

        return dict(describe(program, configuration.leaves, memory, payload))

    def data(self, registry: CodecRegistry, captured: Any, prefix: str = "") -> Document:
        data, values, made = owner_of(captured), None, Copies()
        if type(captured) is Captured:
            try:
                values, made = (
                    (None, captured.copies({}))
                    if captured.keeping.is_whole
                    else captured.named_values()
                )
            except TypeError as error:
                raise Mismatch(str(error)) from None
            data = made.get(id(data), data)
            self.writer.refer = partial(_refer_within, captured, data)
        if not self._is_of_a_world:
            self.writer.namer = _namer(registry, captured, made)
        with _not_too_deep(f"{prefix}data"):
            document = written(registry, data, f"{prefix}data", self.writer, values)
        if made:  # copies were written, and a payload may name what they are copies of
            self.writer.take_as_written(
                (each, made[id(each)]) for each in captured.capture.values()
            )
        if not self._is_of_a_world:
            self.writer.finish()
        return document

    def payload(
        self, program: Program, trigger: str, payload: object, prefix: str = "", number: int = 0
    ) -> Any:
        registry, path = registry_of(program), _payload_path(trigger, prefix, number)

        def write(value: object, which: int | str, below: str = "") -> Any:
            codec, self.writer.registry = registry.payload(program, trigger, which)[1], registry
            with _not_too_deep(path + below):
                return (
                    None if value is None else self.writer.write_checked(value, codec, path + below)
                )

        if type(payload) is not Args:
            return write(payload, 0)
        return {
            "$args": [write(each, n, f".{n}") for n, each in enumerate(payload.args)],
            "$keywords": {key: write(each, key, f".{key}") for key, each in payload.kwargs.items()},
        }

    def _nested(self, snapshot: Snapshot) -> Document:
        if not isinstance(snapshot, Snapshot):
            raise TypeError(f"expected a Snapshot, not {type(snapshot).__name__}")
        value = value_of(snapshot)
        program = value[0].program
        if value[0].planner not in self._planners:
            self._planners.append(value[0].planner)
        document = Saving(checks=type(value[1]) is Captured, planners=self._planners).snapshot(
            value
        )
        return document | {"data_type": _type_name(program), "fingerprint": fingerprint(program)}

    def _read_nested(self, saved: object) -> Snapshot:
        return Loading(planners=self._planners, tries_again=False).nested(saved)


def _namer(registry: CodecRegistry, captured: Any, copies: Copies) -> Namer:
    found, owner = [registry.keeping.globals], owner_of(captured)
    if type(captured) is not Captured:
        return Namer(found, code_in(captured), {}, lambda each: each is owner)

    def is_data(value: object) -> bool:
        return value is owner or captured.objects.find(id(value)) is not None

    namer = Namer(found, captured.sharing.code, captured.sharing.values, is_data)
    namer.originals = {id(copies[id(each)]): each for each in captured.capture.values()}
    return namer


def _refer_within(captured: Captured, data: object, each: object) -> Mark | None:
    if each is data or each is captured.owner:
        return ITS_OWN
    if each is captured.own_actor and each is not None:
        return ITS_ACTOR
    is_outside = isinstance(each, Playing) and captured.objects is not NO_OBJECTS
    if is_outside or captured.objects.find(id(each)) is not None:
        cause = "it refers to an actor, or its data, that is not saved with it"
        raise Mismatch(f"{cause}; use dump_world")
    return None


@contextmanager
def _not_too_deep(path: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise Mismatch(f"{path}: it nests too deep") from None


def checked_save(value: Value) -> Document:
    return Saving(checks=True).snapshot(value)


class Loading:
    """Reads the snapshots of one save."""

    def __init__(
        self,
        version: int = VERSIONS[SAVE],
        renamed: Mapping[str, str] | None = None,
        planners: Sequence[Planner] = (),
        referents: dict[Mark, Any] | None = None,
        tries_again: bool = True,
    ) -> None:
        self._tries_again = tries_again  # a timeout whose row raised; a replay must not
        self._version = version
        self._renamed = renamed or {}
        self._planners = planners  # they win over the search for a nested snapshot's machine
        referents = {} if referents is None else referents
        self.reader = Reader(self.nested, referents, self._renamed, PLAIN, version)

    def snapshot(
        self,
        planner: Planner,
        saved: Document,
        into: object = None,
        migrate: Migrate | None = None,
        on_load: OnLoad | None = None,
    ) -> Value:
        """Read one snapshot, which will fill `into`. One `Mismatch` has all that fails."""
        data = partial(self.held, planner.program, saved, into, migrate, on_load)
        return self.fitted(planner, saved, data, is_migrated=migrate is not None)

    def fitted(
        self, planner: Planner, saved: Document, data: Callable[[], Any], is_migrated: bool = False
    ) -> Value:
        program, numbers = planner.program, count()
        value = Fitter(planner, self._renamed, None, self._tries_again).value(
            cast(Position, saved),
            data,
            lambda trigger, payload: self.payload(program, trigger, payload, "", next(numbers)),
        )
        return unsettled_if_needed(value, saved.get("passing", ()), is_migrated=is_migrated)

    def data_load(
        self, program: Program, entry: Document, migrate: Migrate | None, prefix: str = ""
    ) -> DataLoad:
        registry, saved = (
            registry_of(program),
            entry["data"] if migrate is None else migrate(entry["data"]),
        )
        if program.chart.data is not None and program.is_on_values and type(saved) is dict:
            saved = Saving().data(registry, program.first_data(None))["data"] | saved
        return DataLoad(registry, entry, saved, f"{prefix}data", self.reader)

    def held(
        self,
        program: Program,
        entry: Document,
        into: Any = None,
        migrate: Migrate | None = None,
        on_load: OnLoad | None = None,
    ) -> Any:
        """What a snapshot holds of an entry's data. `into` is not touched: a copy is filled."""
        load, reader = self.data_load(program, entry, migrate), self.reader
        reader.lookup = Lookup([program.keeping.globals], self._renamed)
        tracking, is_for_the_model, live = program.tracking, into is None, Copies()
        reader.has_on_load = bool(on_load or tracking)  # so no constructor is needed
        into = tracking.model if tracking and into is None else into
        if into is not None:
            load.use(_copy_to_fill(into, program))
        elif load.goes_by_attribute:
            load.make(None, on_load)
            leave_all_worlds(load.data)
        handle = reader.referents[ITS_ACTOR] = _ActorToCome()
        if load.data is not None:
            reader.referents[ITS_OWN] = load.data
        reader.in_two_rounds(load.jobs())
        load.complete(on_load)
        if is_value(load.data):
            return load.data
        if tracking:
            now = Captured(into, program.keeping)
            live = pair_with_the_model(load.data, now, tracking.bound, reader)
        finish_objects([load.data], reader, on_load, partial(pictures_in, [into]))
        take = partial(Captured.walk, root=load.data, stops=(live,) if live else ())
        captured = Captured(load.data, program.keeping, objects_around(into), take).now()
        shown = {
            each.name
            for each in reader.showings
            if each.holder is load.data and each.name == PICTURE
        }
        left_out = getattr(reader.gaps.get(load.path), "left_out", ())
        captured.own_actor, captured.left_out = (
            handle,
            [name for name in left_out if name not in shown],
        )
        originals = reader.lookup.originals
        if into is not None and type(load.data) is type(into) and not is_frozen(type(into)):
            captured.owner = originals[id(load.data)] = into
        captured.capture.rebase(originals)
        captured.is_promised = not (tracking and is_for_the_model)
        return captured

    def payload(
        self, program: Program, trigger: str, saved: object, prefix: str = "", number: int = 0
    ) -> Any:
        registry, path = registry_of(program), _payload_path(trigger, prefix, number)

        def read(each: object, which: int | str, below: str = "") -> Any:
            self.reader.registry, typed = registry, registry.payload(program, trigger, which)
            with _not_too_deep(path + below):
                return None if each is None else read_value(each, *typed, path + below, self.reader)

        if self._version == 1 or type(saved) is not dict or "$args" not in saved:
            return read(saved, 0)
        args, keywords = saved["$args"], saved.get("$keywords")
        if type(args) is not list or type(keywords) is not dict:
            raise unexpected(saved, "arguments", path)
        return Args(
            *[read(each, n, f".{n}") for n, each in enumerate(args)],
            **{key: read(each, key, f".{key}") for key, each in keywords.items()},
        )

    def nested(self, document: object) -> Snapshot:
        try:
            saved = checked(NestedSnapshot, document, "the snapshot")
        except SaveError as error:
            raise Mismatch(str(error)) from None
        planner = self._find_planner(saved)
        known = planner.program.chart
        # A name that this machine still has was renamed in some other table.
        renamed = {
            old: new
            for old, new in self._renamed.items()
            if old not in known.nodes and old not in known.triggers
        }
        return as_snapshot(
            Loading(self._version, renamed, self._planners, None, self._tries_again).snapshot(
                planner, saved
            )
        )

    def _find_planner(self, saved: Document) -> Planner:
        def is_named(name: str, key: str) -> bool:
            return name in (saved[key], self._renamed.get(saved[key]))

        def is_of_its_type(planner: Planner) -> bool:
            return is_named(_type_name(planner.program), "data_type")

        named = [each for each in self._planners if is_named(each.program.chart.name, "table")]
        named = list(filter(is_of_its_type, named)) or (named if saved["table"] else [])
        if not named:
            newest_first = filter(None, (ref() for ref in reversed(PURE_PLANNERS.valuerefs())))
            named = [each for each in newest_first if is_named(each.program.chart.name, "table")]
            named = list(filter(is_of_its_type, named))
        alike = [
            each for each in named if fingerprint(each.program) == saved["fingerprint"]
        ] or named
        wanted = f"table {saved['table']!r} on {saved['data_type'] or 'no data type'}"
        if not alike:
            raise Mismatch(f"it holds a snapshot of {wanted}; build that Machine before loading")
        if len({fingerprint(each.program) for each in alike}) > 1:
            raise Mismatch(f"several machines have {wanted}; pass the right one in machines=")
        return alike[0]


def _copy_to_fill(into: Any, program: Program) -> Any:
    keeping = program.keeping
    if any(is_computed(into, name) for name in keeping.names or ()):
        return Captured(into, keeping, objects_around(into)).copy()
    layout = keeping.layout_of(type(into))
    if not layout.blank:
        return into
    return layout.blank(into) if layout.is_partial else shallow_copy(layout, into)


def _payload_path(trigger: str, prefix: str, number: int) -> str:
    return f"{prefix}the payload of {trigger!r}" + (f" (held event {number + 1})" if number else "")


def _type_name(program: Program) -> str:
    return getattr(program.data_type, "__name__", "")
