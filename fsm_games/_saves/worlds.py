"""Save a whole world as text, and load it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .._core.errors import Mismatch, SaveError, as_save_error
from .._core.kept import Kept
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
from .schema import (
    WORLD,
    SavedWorld,
    checked,
    parse_json,
    to_json,
    with_envelope,
    without_envelope,
)
from .snapshots import Loading, Migrate, References, Saving, new_owner, require_same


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
    without_keep, with_keep = (references_in(crowd, world, every) for every in (False, True))
    values, actors = [], []
    with as_save_error("the world cannot be saved"):
        for run in runs:
            keep = _program(run).keep
            data = run.data
            if keep:
                data = Kept(data, keep, tuple([getattr(data, name) for name in keep]), {})
            values.append(present_value(run, data))
            saving.writer.references = with_keep if keep else without_keep
            attribute = {"attribute": run.attribute} if isinstance(run, Attached) else {}
            actors.append(
                {"id": run.id, **attribute, **saving.snapshot(values[-1], _prefix(run.id))}
            )
        loading = saving.loading()
        for run, value, saved in zip(runs, values, actors, strict=True):
            loaded = loading.snapshot(value[0].planner, saved, run.data, prefix=_prefix(run.id))
            require_same(value, loaded, _prefix(run.id))
    body = {"time_ps": crowd.now, "next_id": crowd.next_id, "actors": actors}
    return to_json(with_envelope(WORLD, body), "the world", indent=2)


def references_in(crowd: Crowd, world: World | None, every_data: bool) -> References:
    """What is written as a reference. The data of an actor that has left cannot be."""
    known = crowd.references()
    references: dict[int, tuple[Any, Any]] = {key: (None, each) for key, each in known.items()}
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
        values, causes = [], []
        for saved, run in zip(actors, runs, strict=True):
            try:
                values.append(self._value(saved, run, migrate))
            except Mismatch as mismatch:
                prefix = _prefix(run.id)
                causes += [c if c.startswith(prefix) else prefix + c for c in mismatch.args]
        if causes:
            raise Mismatch(*causes[:100])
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
            run.data = new_owner(planner.program) if make is None else make(machine)
            planner.program.check_data(run.data)
            self._referents["$data", run.id] = run.data
        return run

    def _value(self, saved: Document, run: Any, migrate: Any) -> Value:
        if isinstance(migrate, Mapping):
            migrate = migrate.get(_program(run).chart.name)
        planner = run.configuration.planner
        value = self._loading.snapshot(planner, saved, run.data, migrate, _prefix(run.id))
        self._referents.setdefault(("$data", run.id), value[1])
        return value

    def _fill(self, run: Any, value: Value, attribute: str | None) -> None:
        run.configuration, data, memory = value
        run.memory = rebased(memory, self._crowd.now)
        if type(data) is Kept:  # its values are new, so they need no copying
            for name, each in zip(data.names, data.values, strict=True):
                setattr(run.data, name, each)
        else:
            run.data = data
        if attribute is not None:
            if not attribute.isidentifier() or attribute.startswith("__"):
                raise Mismatch(f"{_prefix(run.id)}{attribute!r} cannot be an attribute")
            check_attachable(_program(run), run.data, attribute)
            run.attribute = attribute
            run.show()
            add_helpers(_program(run), run.resident, attribute)


def _program(run: Member) -> Program:
    return run.configuration.planner.program


def _prefix(number: int) -> str:
    return f"actor {number}: "


def _require_distinct_names(programs: Iterable[Program]) -> None:
    def likeness(program: Program) -> object:
        return fingerprint(program), program.table, program.data_type, program.keep

    by_name: dict[str, Program] = {}
    for program in set(programs):
        name = program.chart.name
        if likeness(by_name.setdefault(name, program)) != likeness(program):
            named = f"are named {name!r}" if name else "have no name"
            advice = "give each its own with Table(..., name=...)"
            raise SaveError(f"the tables of two different machines {named}; {advice}")
