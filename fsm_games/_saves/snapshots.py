"""One snapshot as a JSON document, and back: its states through the core, its values by forms."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any, cast

from .._core.callbacks.payloads import Args
from .._core.document import Position, describe
from .._core.errors import Mismatch, SaveError
from .._core.keep.image import NO_OBJECTS, Names, Objects
from .._core.keep.kept import Kept, owner_of
from .._core.migration import Fitter
from .._core.program import Program
from .._core.step.planner import PURE_PLANNERS, Planner
from .._core.step.run import Value
from .._runtime.snapshot import Snapshot, as_snapshot, value_of
from .digests import fingerprint
from .passing import passing_rows, unsettled_if_needed
from .schema import SAVE, VERSIONS, Document, NestedSnapshot, checked
from .values.by_pydantic import decode
from .values.container_forms import KEPT_PLAIN
from .values.forms import forms_of
from .values.records import check_names, read_fields
from .values.subclasses import bare_name, class_name, find_class, findable_name
from .values.walk import JSON_ATOMS, Form, Mark, Reader, Refer, Writer, unexpected

Migrate = Callable[[Any], Any]
ITS_OWN: Mark = ("$data", None)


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
        self.writer = Writer(self._nested, self._read_nested, refer)
        self._checks = checks
        self._planners = [] if planners is None else planners  # of the snapshots inside data
        self._class_names: dict[tuple[type, type], str] = {}

    def snapshot(self, value: Value, prefix: str = "", objects: Objects = NO_OBJECTS) -> Document:
        """Under `keep`, the data of `value` may be the live object."""
        configuration, data, memory = value
        program = configuration.program
        saved_data = self.data(program, data, prefix)
        numbers = count()
        position = describe(
            program,
            configuration.leaves,
            memory,
            lambda trigger, payload: self.payload(program, trigger, payload, prefix, next(numbers)),
        )
        document: Document = dict(position)
        if program.keep:
            document |= self.subclass(program, owner_of(data), prefix)
        document["data"] = saved_data
        if not configuration.is_unsettled and (passing := passing_rows(value, objects)):
            document["passing"] = passing
        return document

    def subclass(self, program: Program, owner: object, prefix: str) -> Document:
        assert program.members is not None
        kind, base = key = type(owner), program.members.owner
        if kind is base:
            return {}
        if key not in self._class_names:
            is_kin = base in kind.__mro__
            name = findable_name(kind, [base], f"{prefix}data") if is_kin else class_name(kind)
            self._class_names[key] = name
        return {"subclass": self._class_names[key]}

    def data(self, program: Program, data: Any, prefix: str = "") -> Any:
        if program.keep:
            return self.kept(program, program.keep, data, prefix)
        return self.value(program, data, forms_of(program).data, f"{prefix}data")

    def kept(self, program: Program, names: Names, data: Any, prefix: str) -> Document:
        values = data.values if type(data) is Kept else [getattr(data, name) for name in names]
        saved = {}
        for (name, form), each in zip(forms_of(program).kept(names).items(), values, strict=True):
            is_its_own_json = type(each) in JSON_ATOMS and form is KEPT_PLAIN
            saved[name] = (
                each if is_its_own_json else self.value(program, each, form, f"{prefix}data.{name}")
            )
        return saved

    def value(
        self, program: Program, value: object, form: Form, path: str, is_a_root: bool = False
    ) -> Any:
        self.writer.codecs = program.codecs
        try:
            if self._checks:
                return self.writer.write_checked(value, form, path, is_a_root)
            return self.writer.write(value, form, path)
        except RecursionError:
            raise Mismatch(f"{path}: it nests too deep") from None

    def payload(
        self, program: Program, trigger: str, payload: object, prefix: str = "", number: int = 0
    ) -> Any:
        forms, path = forms_of(program), _payload_path(trigger, prefix, number)

        def write(value: object, which: int | str, below: str = "") -> Any:
            form = forms.payload(trigger, which)[1]
            return None if value is None else self.value(program, value, form, path + below)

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
        document = Saving(refer_within(value), planners=self._planners).snapshot(value)
        return document | {"data_type": _type_name(program), "fingerprint": fingerprint(program)}

    def _read_nested(self, saved: object) -> Snapshot:
        return Loading(planners=self._planners, tries_again=False).nested(saved)


def refer_within(value: Value) -> Refer:
    """For a snapshot that is saved alone: its own object, and the others that it cannot hold."""
    kept = value[1]
    if type(kept) is not Kept:
        return refer_to_nothing
    others = kept.references

    def refer(each: object) -> Mark | None:
        if each is not kept.owner and id(each) in others:
            cause = "it refers to an actor, or its data, that is not saved with it"
            raise Mismatch(f"{cause}; use dump_world")
        return ITS_OWN if each is kept.owner else None

    return refer


def checked_save(value: Value) -> Document:
    return Saving(refer_within(value), checks=True).snapshot(value)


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
        self.reader = Reader(self.nested, referents, self._renamed, version > 3)

    def snapshot(
        self,
        planner: Planner,
        saved: Document,
        owner: object = None,
        migrate: Migrate | None = None,
    ) -> Value:
        """Raises `Mismatch` with all that does not fit. `owner` is the object for kept values."""
        program = planner.program
        saved_data = saved["data"] if migrate is None else migrate(saved["data"])
        numbers = count()

        def data() -> Any:
            make = None if owner is None else lambda _: owner
            return self.data(program, saved_data, self.owner(program, saved, make, ""))

        value = Fitter(planner, self._renamed, None, self._tries_again).value(
            cast(Position, saved),
            data,
            lambda trigger, payload: self.payload(program, trigger, payload, "", next(numbers)),
        )
        return unsettled_if_needed(value, saved, NO_OBJECTS, migrate is not None)

    def owner(
        self, program: Program, saved: Document, make: Callable[[type], Any] | None, prefix: str
    ) -> Any:
        """The object for kept values, of the class that was saved. `make` is given that class."""
        if not program.keep or program.members is None:
            return None
        base, name, path = program.members.owner, saved.get("subclass"), f"{prefix}data"
        try:
            kind = base if name is None else find_class(name, [base], self._renamed, path)
        except Mismatch:  # it may be no subclass, but only have the names that the table uses
            if make is None or type(made := make(base)).__name__ != bare_name(name or ""):
                raise
            return made
        made = new_object(kind) if make is None else make(kind)
        if self._version > 2 and class_name(type(made)) != class_name(kind):
            cause = f"a {kind.__name__} was saved, and is loaded into a {type(made).__name__}"
            advice = "in a world, make=lambda machine, kind: kind(...) gets the class"
            warnings.warn(f"{path}: {cause}; {advice}", UserWarning, stacklevel=2)
        return made

    def data(self, program: Program, saved: object, owner: object = None, prefix: str = "") -> Any:
        forms, path = forms_of(program), f"{prefix}data"
        if program.keep:
            self.reader.referents[ITS_OWN] = owner
            values: dict[str, Any] = {}
            self.reader.in_two_rounds(
                self.kept(program, program.keep, saved, owner, prefix, values.__setitem__)
            )
            return Kept.of_values(
                owner, {n: values[n] if n in values else getattr(owner, n) for n in program.keep}
            )
        if program.chart.data is not None and type(saved) is dict:
            saved = Saving().data(program, program.first_data(None)) | saved
        return self._read(program, saved, program.data_type or Any, forms.data, path)

    def kept(
        self,
        program: Program,
        names: Names,
        saved: Any,
        owner: Any,
        prefix: str,
        store: Callable[[str, Any], object],
    ) -> Iterator[Callable[[], None]]:
        """A job that checks the names, and then one to read and store each kept value."""
        forms, path = forms_of(program).kept(names), f"{prefix}data"

        def check() -> None:
            if type(saved) is not dict:
                read_fields(saved, forms, (), path, self.reader)
            check_names(saved, forms, (), path)
            if missing := [n for n in names if n not in saved and not hasattr(owner, n)]:
                raise Mismatch(f"{path}.{missing[0]}: neither the save nor the object has it")

        def read(name: str) -> None:
            store(name, self._read(program, saved[name], None, forms[name], f"{path}.{name}"))

        yield check
        yield from (partial(read, n) for n in (saved if type(saved) is dict else ()) if n in forms)

    def payload(
        self, program: Program, trigger: str, saved: object, prefix: str = "", number: int = 0
    ) -> Any:
        forms, path = forms_of(program), _payload_path(trigger, prefix, number)

        def read(each: object, which: int | str, below: str = "") -> Any:
            return (
                None
                if each is None
                else self._read(program, each, *forms.payload(trigger, which), path + below)
            )

        if self._version == 1 or type(saved) is not dict or "$args" not in saved:
            return read(saved, 0)
        args, keywords = saved["$args"], saved.get("$keywords")
        if type(args) is not list or type(keywords) is not dict:
            raise unexpected(saved, "arguments", path)
        return Args(
            *[read(each, n, f".{n}") for n, each in enumerate(args)],
            **{key: read(each, key, f".{key}") for key, each in keywords.items()},
        )

    def _read(
        self, program: Program, saved: object, annotation: object, form: Form, path: str
    ) -> Any:
        self.reader.codecs = program.codecs
        try:
            # Pydantic wrote version 1; but the class may have gained what it refuses.
            if self._version == 1 and annotation is not None:
                with suppress(Mismatch):
                    return decode(saved, annotation, path, self.nested)
            return self.reader.read(saved, form, path)
        except RecursionError:
            raise Mismatch(f"{path}: it nests too deep") from None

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


def new_object(kind: type) -> Any:
    try:
        return kind()
    except TypeError as error:
        advice = "pass the object as into=, or make= for a world"
        raise Mismatch(f"{kind.__name__}() cannot be made ({error}); {advice}") from None


def _payload_path(trigger: str, prefix: str, number: int) -> str:
    return f"{prefix}the payload of {trigger!r}" + (f" (held event {number + 1})" if number else "")


def _type_name(program: Program) -> str:
    return getattr(program.data_type, "__name__", "")
