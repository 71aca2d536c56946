"""One snapshot as a JSON document, and back: its states through the core, its values by forms."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from .._core.errors import Mismatch, SaveError
from .._core.kept import Kept
from .._core.payloads import Args
from .._core.plans import PURE_PLANNERS
from .._core.portable import Document, Fitter, describe
from .._core.program import Program
from .._core.run import Planning, Value
from .._runtime.snapshot import Snapshot, value_of
from .by_pydantic import decode
from .container_forms import read_fields
from .digests import fingerprint, rules_digest
from .forms import forms_of
from .sameness import difference
from .schema import NestedSnapshot, checked
from .values import Reader, Writer, unexpected

Migrate = Callable[[Any], Any]
References = Mapping[int, tuple[Any, Any]]  # by id: the JSON for an object, and the object


class Saving:
    """Writes the snapshots of one save. Values that they share stay shared."""

    def __init__(
        self, references: References | None = None, planners: list[Planning] | None = None
    ) -> None:
        self.writer = Writer({}, self._nested, self._read_nested, references)
        self._planners = [] if planners is None else planners  # of the snapshots inside data

    def snapshot(self, value: Value, prefix: str = "") -> Document:
        configuration, data, memory = value
        program = configuration.planner.program
        saved_data = self.data(program, data, prefix)
        numbers = iter(range(len(memory.held)))
        document = describe(
            program,
            configuration.leaves,
            memory,
            lambda trigger, payload: self.payload(program, trigger, payload, prefix, next(numbers)),
        )
        document["data"] = saved_data
        if (configuration.settles or memory.held) and not configuration.is_restless:
            document["rules"] = rules_digest(program)
        return document

    def data(self, program: Program, data: Any, prefix: str = "") -> Any:
        forms, path = forms_of(program), f"{prefix}data"
        with _on(self.writer, program, path) as writer:
            if type(data) is not Kept:
                return writer.write(data, forms.data, path)
            values = zip(data.names, data.values, strict=True)
            return {n: writer.write(each, forms.kept[n], f"{path}.{n}") for n, each in values}

    def payload(
        self, program: Program, trigger: str, payload: Any, prefix: str = "", number: int = 0
    ) -> Any:
        forms, path = forms_of(program), _payload_path(trigger, prefix, number)

        def write(value: Any, which: int | str, below: str = "") -> Any:
            form = forms.payload(trigger, which)[1]
            return None if value is None else self.writer.write(value, form, path + below)

        with _on(self.writer, program, path):
            if type(payload) is not Args:
                return write(payload, 0)
            return {
                "$args": [write(each, n, f".{n}") for n, each in enumerate(payload.args)],
                "$keywords": {
                    key: write(each, key, f".{key}") for key, each in payload.kwargs.items()
                },
            }

    def loading(self) -> Loading:
        """What reads this save back, to see that nothing was lost."""
        return Loading(planners=self._planners, referents=self.writer.referents())

    def _nested(self, snapshot: Snapshot[Any]) -> Document:
        if not isinstance(snapshot, Snapshot):
            raise TypeError(f"expected a Snapshot, not {type(snapshot).__name__}")
        value = value_of(snapshot)
        program = value[0].planner.program
        if value[0].planner not in self._planners:
            self._planners.append(value[0].planner)
        document = Saving(references_of(value), self._planners).snapshot(value)
        return document | {"data_type": _type_name(program), "fingerprint": fingerprint(program)}

    def _read_nested(self, saved: Any) -> Snapshot[Any]:
        return self.loading().nested(saved)


def references_of(value: Value) -> References:
    """For a snapshot that is saved alone: its own object, and the others that it cannot hold."""
    data = value[1]
    if type(data) is not Kept:
        return {}
    return unmarked(data.references) | {id(data.owner): ({"$data": None}, data.owner)}


def unmarked(objects: Mapping[int, Any]) -> dict[int, tuple[Any, Any]]:
    """As references that a save cannot hold. One that has left its world may go at any moment."""
    return {key: (None, each) for key in objects if (each := objects.get(key)) is not None}


def checked_save(value: Value) -> Document:
    saving = Saving(references_of(value))
    saved = saving.snapshot(value)
    owner = value[1].owner if type(value[1]) is Kept else None
    require_same(value, saving.loading().snapshot(value[0].planner, saved, owner))
    return saved


def require_same(value: Value, loaded: Value, prefix: str = "") -> None:
    codecs = value[0].planner.program.codecs
    pairs = [(value[1], loaded[1], f"{prefix}data")]
    for number, (was, now) in enumerate(zip(value[2].held, loaded[2].held, strict=True)):
        pairs.append((was[1], now[1], _payload_path(was[0], prefix, number)))
    for pair in pairs:
        if found := difference(*pair, codecs):
            raise Mismatch(found)


class Loading:
    """Reads the snapshots of one save."""

    def __init__(
        self,
        version: int = 2,
        renamed: Mapping[str, str] | None = None,
        planners: Sequence[Planning] = (),
        referents: dict[tuple[str, Any], Any] | None = None,
    ) -> None:
        self._version = version
        self._renamed = renamed or {}
        self._planners = planners  # they win over the search for a nested snapshot's machine
        self.reader = Reader({}, self.nested, referents)

    def snapshot(
        self,
        planner: Planning,
        saved: Document,
        owner: Any = None,
        migrate: Migrate | None = None,
        prefix: str = "",
    ) -> Value:
        """Raises `Mismatch` with all that does not fit. `owner` is the object for kept values."""
        program = planner.program
        saved_data = saved["data"] if migrate is None else migrate(saved["data"])
        numbers = iter(range(len(saved.get("held", ()))))
        # Frozen data cannot change between steps, so to try its always() rows again is harmless.
        is_frozen = program.members is not None and program.members.is_frozen
        is_edited = migrate is not None or saved.get("rules") != rules_digest(program)
        return Fitter(planner, self._renamed).value(
            saved,
            lambda: self.data(program, saved_data, owner, prefix),
            lambda trigger, payload: self.payload(program, trigger, payload, prefix, next(numbers)),
            is_restless=is_edited or is_frozen,
        )

    def data(self, program: Program, saved: Any, owner: Any = None, prefix: str = "") -> Any:
        forms, path = forms_of(program), f"{prefix}data"
        with _on(self.reader, program, path) as reader:
            if program.keep:
                owner = new_owner(program) if owner is None else owner
                reader.referents["$data", None] = owner
                values = read_fields(saved, forms.kept, (), path, reader)
                lacking = [name for name in program.keep if name not in values]
                if missing := [name for name in lacking if not hasattr(owner, name)]:
                    raise Mismatch(f"{path}.{missing[0]}: neither the save nor the object has it")
                kept = tuple(
                    [values[n] if n in values else getattr(owner, n) for n in program.keep]
                )
                return Kept(owner, program.keep, kept, {id(owner): owner})
            if program.chart.data is not None and type(saved) is dict:
                saved = Saving().data(program, program.first_data(None)) | saved
            return self._read(saved, program.data_type or Any, forms.data, path)

    def payload(
        self, program: Program, trigger: str, saved: Any, prefix: str = "", number: int = 0
    ) -> Any:
        forms, path = forms_of(program), _payload_path(trigger, prefix, number)

        def read(each: Any, which: int | str, below: str = "") -> Any:
            return (
                None
                if each is None
                else self._read(each, *forms.payload(trigger, which), path + below)
            )

        with _on(self.reader, program, path):
            if self._version == 1 or type(saved) is not dict or "$args" not in saved:
                return read(saved, 0)
            args, keywords = saved["$args"], saved.get("$keywords")
            if type(args) is not list or type(keywords) is not dict:
                raise unexpected(saved, "arguments", path)
            return Args(
                *[read(each, n, f".{n}") for n, each in enumerate(args)],
                **{key: read(each, key, f".{key}") for key, each in keywords.items()},
            )

    def _read(self, saved: Any, annotation: Any, form: Any, path: str) -> Any:
        if self._version == 1:  # pydantic wrote it; but the class may have gained what it refuses
            with suppress(Mismatch):
                return decode(saved, annotation, path, self.nested)
        return self.reader.read(saved, form, path)

    def nested(self, document: Any) -> Snapshot[Any]:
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
        return Snapshot(Loading(self._version, renamed, self._planners).snapshot(planner, saved))

    def _find_planner(self, saved: Document) -> Planning:
        def is_named(name: str, key: str) -> bool:
            return name in (saved[key], self._renamed.get(saved[key]))

        def is_of_its_type(planner: Planning) -> bool:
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


def new_owner(program: Program) -> Any:
    try:
        return program.data_type()
    except TypeError as error:
        advice = "pass the object as into=, or make= for a world"
        raise Mismatch(f"{_type_name(program)}() cannot be made ({error}); {advice}") from None


@contextmanager
def _on(codec_user: Any, program: Program, path: str) -> Iterator[Any]:
    """Point a writer or a reader at one program's values."""
    codec_user.codecs = program.codecs
    try:
        yield codec_user
    except RecursionError:
        raise Mismatch(f"{path}: it nests too deep") from None


def _payload_path(trigger: str, prefix: str, number: int) -> str:
    return f"{prefix}the payload of {trigger!r}" + (f" (held event {number + 1})" if number else "")


def _type_name(program: Program) -> str:
    return getattr(program.data_type, "__name__", "")
