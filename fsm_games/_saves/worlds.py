"""Save a whole world as text, and load it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from .._core.errors import Mismatch, SaveError, as_save_error
from .._core.kept import Kept, reader_of
from .._core.memory import BLANK, rebased
from .._core.portable import Document
from .._core.program import Program
from .._core.run import Value
from .._runtime.actor import Actor
from .._runtime.attach import add_helpers, check_attachable
from .._runtime.crowd import Crowd, crowd_of
from .._runtime.machine import Machine, planners_of
from .._runtime.runs import Attached, Member
from .._runtime.snapshot import present_value
from .._runtime.world import World
from .._table.names import Name, hint, renaming
from .digests import fingerprint
from .sameness import difference
from .schema import (
    WORLD,
    SavedWorld,
    checked,
    parse_json,
    to_json,
    with_envelope,
    without_envelope,
)
from .snapshots import Loading, Migrate, References, Saving, new_owner, require_same, unmarked


def dump_world(world: World) -> str:
    """Return the clock and every actor as versioned JSON, or raise `SaveError`.

    Loading knows a machine by its table's name, so different machines need different names.
    """
    crowd = crowd_of(world)
    crowd.require_outside_a_step("a world cannot be saved")
    # Kept values may refer to any actor's data, so those without `keep` go first.
    runs = sorted(crowd.members.values(), key=lambda run: bool(_program(run).keep))
    _require_distinct_names(map(_program, runs))
    saving = Saving()
    gone = _departed_of(crowd)
    without_keep, with_keep = (
        {**references_in(crowd, world, every), **gone} for every in (False, True)
    )
    values, actors = [], []
    with as_save_error("the world cannot be saved"):
        for run in runs:
            keep = _program(run).keep
            values.append(present_value(run, _as_it_is(run.data, keep) if keep else run.data))
            saving.writer.references = with_keep if keep else without_keep
            attribute = {"attribute": run.attribute} if isinstance(run, Attached) else {}
            actors.append(
                {"id": run.id, **attribute, **saving.snapshot(values[-1], _prefix(run.id))}
            )
        saving.writer.references = with_keep
        departed = list(_save_departed(crowd, saving, gone))
        loading = saving.loading()
        for run, value, saved in zip(runs, values, actors, strict=True):
            loaded = loading.snapshot(value[0].planner, saved, run.data, prefix=_prefix(run.id))
            require_same(value, loaded, _prefix(run.id))
        for program, kept, saved in departed:
            again = loading.data(program, saved["data"], kept.owner, prefix := _prefix(saved["id"]))
            if found := difference(kept, again, f"{prefix}data", program.codecs):
                raise Mismatch(found)
    body = {"time_ps": crowd.now, "next_id": crowd.next_id, "actors": actors}
    if departed:
        body["departed"] = [saved for _, _, saved in departed]
    return to_json(with_envelope(WORLD, body), "the world", indent=2)


def _as_it_is(data: Any, keep: tuple[str, ...]) -> Kept:
    return Kept(data, keep, reader_of(keep)(data), {})


def _departed_of(crowd: Crowd) -> dict[int, tuple[Document, Any]]:
    """Their actors' ids may have been given out again since a rewind, so they count down."""
    present = {id(run.data) for run in crowd.members.values()}
    gone = (data for key, (_, data) in unmarked(crowd.departed).items() if key not in present)
    return {id(data): ({"$data": -n}, data) for n, data in enumerate(gone, 1)}


def _save_departed(
    crowd: Crowd, saving: Saving, gone: dict[int, tuple[Document, Any]]
) -> Iterator[tuple[Program, Kept, Document]]:
    """Only those that the save refers to. The list grows as they refer to more."""
    unsaved = dict(gone)
    for key in saving.writer.referred_to:
        if key in unsaved:
            mark, data = unsaved.pop(key)
            program = crowd.departed.program_of(key)
            kept = _as_it_is(data, program.keep)
            saved = {"id": mark["$data"], "table": program.chart.name}
            yield program, kept, saved | {"data": saving.data(program, kept, _prefix(saved["id"]))}


def references_in(crowd: Crowd, world: World | None, every_data: bool) -> References:
    """What is written as a reference. The data of an actor that has left has no mark here."""
    known = crowd.references()
    references = unmarked(known)
    for number, run in crowd.members.items():
        references[id(run.resident)] = {"$actor": number}, run.resident
        if id(run.data) in known and (every_data or _program(run).keep):
            references[id(run.data)] = {"$data": number}, run.data
        else:
            references.pop(id(run.data), None)
    return references if world is None else references | {id(world): ({"$world": True}, world)}


def load_world(
    text: str | bytes,
    machines: Iterable[Machine[Any]],
    *,
    make: Callable[[Machine[Any]], Any] | None = None,
    renamed: Mapping[Any, Name] | None = None,
    migrate: Migrate | Mapping[str, Migrate] | None = None,
) -> World:
    """Read what `dump_world` wrote, by the rules of `load_snapshot`. No callbacks run.

    `machines` are matched by the names of their tables. `make(machine)` builds the object for an
    actor whose machine has `keep`; by default it is `data_type()`. `migrate` is one function for
    all data, or one for each table's name.
    """
    saved = checked(
        SavedWorld,
        without_envelope(parse_json(text, "the world"), WORLD, "the text")[1],
        "the world",
    )
    numbers = [each["id"] for each in saved["actors"]]
    if len(set(numbers)) < len(numbers) or max(numbers, default=-1) >= saved["next_id"]:
        raise SaveError("the world is damaged: its actors' ids are doubled or out of range")
    loader = _WorldLoader(saved, list(machines), renaming(renamed))
    with as_save_error("the world does not fit the machines"):
        return loader.load(make, migrate)


class _WorldLoader:
    def __init__(
        self, saved: Document, machines: list[Machine[Any]], renamed: dict[str, str]
    ) -> None:
        _require_distinct_names(planners_of(each).program for each in machines)
        self._saved = saved
        self._renamed = renamed
        self._machines = {machine.table.name: machine for machine in machines}
        self._world = World()
        self._crowd = crowd_of(self._world)
        self._crowd.now, self._crowd.next_id = saved["time_ps"], saved["next_id"]
        self._referents: dict[tuple[str, Any], Any] = {("$world", True): self._world}
        planners = [planners_of(each).pure for each in machines]
        self._loading = Loading(2, renamed, planners, self._referents)

    def load(self, make: Any, migrate: Any) -> World:
        actors = self._saved["actors"]
        machines = [self._machine_of(saved["table"]) for saved in actors]
        # Values may refer to any actor, so all are made before any is filled in.
        runs = [self._empty_run(*pair, make) for pair in zip(actors, machines, strict=True)]
        departed = [
            (saved, *self._departed(saved, make)) for saved in self._saved.get("departed", ())
        ]
        values, causes = [], []
        for saved, run in zip(actors, runs, strict=True):
            try:
                values.append(self._value(saved, run, migrate))
            except Mismatch as mismatch:
                prefix = _prefix(run.id)
                causes += [c if c.startswith(prefix) else prefix + c for c in mismatch.args]
        if causes:
            raise Mismatch(*causes[:100])
        for saved, program, data in departed:
            change = _migration(migrate, program)
            body = saved["data"] if change is None else change(saved["data"])
            kept = self._loading.data(program, body, data, _prefix(saved["id"]))
            kept.put(kept.values, data)
            self._crowd.departed.add(data, program)
        for saved, run, value in zip(actors, runs, values, strict=True):
            self._fill(run, value, saved.get("attribute"))
        self._crowd.distrust_index()
        for run in sorted(runs, key=lambda run: run.id):
            self._crowd.join(run, run.resident)
        self._crowd.trust_index()
        return self._world

    def _machine_of(self, name: str) -> Machine[Any]:
        machine = self._machines.get(name) or self._machines.get(self._renamed.get(name, name))
        if machine is None:
            raise Mismatch(f"no machine has a table named {name!r}{hint(name, self._machines)}")
        return machine

    def _empty_run(self, saved: Document, machine: Machine[Any], make: Any) -> Any:
        planner = planners_of(machine).in_a_world
        kind = Member if saved.get("attribute") is None else Attached
        run = kind(planner.initial_configuration, None, BLANK, self._crowd)
        run.id = saved["id"]
        run.resident = self._referents["$actor", run.id] = Actor[Any](run)
        if planner.program.keep:
            run.data = self._new_object(run.id, machine, make)
        return run

    def _departed(self, saved: Document, make: Any) -> tuple[Program, Any]:
        machine = self._machine_of(saved["table"])
        if not planners_of(machine).program.keep:
            raise Mismatch(f"{_prefix(saved['id'])}its machine no longer has keep")
        return planners_of(machine).program, self._new_object(saved["id"], machine, make)

    def _new_object(self, number: int, machine: Machine[Any], make: Any) -> Any:
        program = planners_of(machine).program
        data = new_owner(program) if make is None else make(machine)
        program.check_data(data)
        self._referents["$data", number] = data
        return data

    def _value(self, saved: Document, run: Any, migrate: Any) -> Value:
        migrate = _migration(migrate, _program(run))
        planner = run.configuration.planner
        value = self._loading.snapshot(planner, saved, run.data, migrate, _prefix(run.id))
        self._referents.setdefault(("$data", run.id), value[1])
        return value

    def _fill(self, run: Any, value: Value, attribute: str | None) -> None:
        run.configuration, data, memory = value
        run.memory = rebased(memory, self._crowd.now)
        if type(data) is Kept:
            data.put(data.values, run.data)
        else:
            run.data = data
        if attribute is not None:
            if not attribute.isidentifier() or attribute.startswith("__"):
                raise Mismatch(f"{_prefix(run.id)}{attribute!r} cannot be an attribute")
            check_attachable(_program(run), run.data, attribute)
            run.attribute = attribute
            run.show()
            add_helpers(_program(run), run.resident, attribute)


def _migration(migrate: Any, program: Program) -> Any:
    return migrate.get(program.chart.name) if isinstance(migrate, Mapping) else migrate


def _program(run: Member) -> Program:
    return run.configuration.planner.program


def _prefix(number: int) -> str:
    return f"actor {number}: " if number >= 0 else f"departed actor {-number}: "


def _require_distinct_names(programs: Iterable[Program]) -> None:
    def likeness(program: Program) -> object:
        return fingerprint(program), program.table, program.data_type, program.keep

    by_name: dict[str, Program] = {}
    for program in set(programs):
        name = program.chart.name
        first = by_name.setdefault(name, program)
        if first is not program and likeness(first) != likeness(program):
            named = f"are named {name!r}" if name else "have no name"
            advice = "give each its own with Table(..., name=...)"
            raise SaveError(f"the tables of two different machines {named}; {advice}")
