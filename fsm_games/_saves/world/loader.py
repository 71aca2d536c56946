"""Load what `dump_world` wrote."""

import json
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import partial
from random import Random
from typing import Any, NamedTuple, cast

from ..._core.callbacks.signatures import signature_of
from ..._core.document import Position, events_in
from ..._core.errors import Mismatch, SaveError, as_save_error
from ..._core.keep.capture import Capture
from ..._core.keep.keeping import Codecs
from ..._core.migration import Fitter
from ..._core.passing import unsettled_if_needed
from ..._core.step.memory import BLANK, rebased
from ..._core.step.planner import Planner
from ..._core.step.random_state import seeded
from ..._core.timers.buffer import EventEntry
from ..._core.timers.speed import Pace
from ..._runtime.actor import Actor
from ..._runtime.attach.attached import Attached
from ..._runtime.attach.checks import check_attachable
from ..._runtime.holding import leave_all_worlds
from ..._runtime.machine import Machine, planners_of
from ..._runtime.snapshot import present_value
from ..._runtime.world.moment import WorldMoment, tell_of_a_jump
from ..._runtime.world.objects import is_an_entity
from ..._runtime.world.scheduler import scheduler_of
from ..._runtime.world.world import World
from ..._runtime.world.world_run import WorldRun
from ..._table.names import Name, hint, renaming
from ..._table.problems import TableError
from ..data import DataLoad, OnLoad, finish_objects
from ..naming.constants import Lookup
from ..schema import WORLD, Document, SavedWorld, checked, parse_json, without_envelope
from ..snapshots import Loading, Migrate
from ..values.objects import Job
from ..values.registry import registry_of_a_world
from ..values.walk import Mark
from .stage import Scenery, capture_everything, rebind_handles, refill_globals
from .writer import prefix_of, require_distinct_names

_NEED_NO_INTO = (
    bool, int, float, str, Fraction, list, tuple, set, frozenset, deque, dict, Counter, OrderedDict,
    Random,
)  # fmt: skip


def load_world(
    text: str | bytes,
    machines: Iterable[Machine],
    *,
    into: object = None,
    on_load: Callable[[Any], object] | None = None,
    make: Callable[[Machine, Any], Any] | None = None,
    renamed: Mapping[Any, Name] | None = None,
    migrate: Migrate | Mapping[str, Migrate] | None = None,
    keep: str | Iterable[str] | None = None,
    codecs: Codecs | None = None,
) -> World:
    """Read what `dump_world` wrote, by the rules of `load_snapshot`. No callbacks run.

    Args:
        text: What `dump_world` returned.
        machines: The machines of its actors. They are matched by the names of their tables.
        into: A running `World`, which is loaded whole or left as it was. Or an object for the
            data of a new world.
        on_load: Called with each actor's object when all are filled, to give it what a save leaves
            out, such as its pictures.
        make: `make(machine, kind)` builds an object that the world does not have already. By
            default it is `kind()`, if that takes no arguments and there is no `on_load`.
            Otherwise no constructor runs.
        renamed: Old names of states, triggers, tables and classes, with the new ones.
        migrate: Turns old data's JSON into the new: one function, or one for each table's name.
        keep: As for a new `World`. By default it keeps what the saved one did.
        codecs: As for a new `World`.
    """
    if make is not None and not _takes_two_arguments(make):
        raise TypeError("make takes two arguments, as in make=lambda machine, kind: kind(...)")
    version, saved = parsed_world(text)
    with as_save_error("the world does not fit the machines"):
        if not isinstance(into, World):
            into = _new_world(saved.get("own") or {}, into, keep, codecs)
        elif keep is not None or codecs is not None:
            raise TypeError("a running world has its own keep and codecs; leave them out here")
        hooks = Hooks(on_load, make, migrate, renaming(renamed))
        WorldLoader(into, version, list(machines), hooks).load(saved)
    return into


def _takes_two_arguments(make: Callable[..., Any]) -> bool:
    signature = signature_of(make, data_first=True)
    return bool(signature.positional or signature.any_positional)


def parsed_world(text: str | bytes) -> tuple[int, Document]:
    version, body = without_envelope(parse_json(text, "the world"), WORLD, "the text")
    saved = checked(SavedWorld, body, "the world")
    entries = (*saved["actors"], *saved.get("departed", ()), *saved.get("leavers", ()))
    numbers = [each["id"] for each in entries]
    if len(set(numbers)) < len(numbers) or max(numbers, default=-1) >= saved["next_id"]:
        raise SaveError("the world is damaged: its actors' ids are doubled or out of range")
    return version, saved


def _new_world(own: Document, data: object, keep: Any, codecs: Codecs | None) -> World:
    names = (own.get("keep") or None) if keep is None else keep
    if names and data is None:
        raise Mismatch("the world has data of its own; pass an object for it as into=")
    try:
        return World(data, keep=names, ignore=() if names else own.get("ignore", ()), codecs=codecs)
    except TableError as error:
        raise Mismatch(*error.errors) from None


class Hooks(NamedTuple):
    on_load: OnLoad | None = None
    make: Any = None
    migrate: Any = None
    renamed: Mapping[str, str] = {}
    known: Mapping[int, Any] = {}  # objects to use again, by the numbers of their entries


class WorldLoader:
    """Loads a world. Values may refer to any object, so all are made before any is filled."""

    def __init__(self, world: World, version: int, machines: list[Machine], hooks: Hooks) -> None:
        require_distinct_names(planners_of(each).program for each in machines)
        self._machines = {machine.table.name: machine for machine in machines}
        self._hooks, self._renamed = hooks, hooks.renamed
        self._loop = loop = scheduler_of(world)
        loop.require_outside_a_step("a world cannot be loaded")
        loop.refresh_all()
        self._present = dict(loop.members)
        self._used = {id(loop.objects.data)}  # the objects that an entry has taken
        self._made: list[Any] = []
        self._loads: dict[Any, DataLoad] = {}
        self._planners: dict[WorldRun, Planner] = {}
        self._actor_of: dict[WorldRun, Actor] = {}
        self._referents: dict[Mark, Any] = {("$world", True): world}
        self._payloads: dict[int, dict[int, Any]] = {}
        planners = [planners_of(each).pure for each in machines]
        self._loading = Loading(
            version + 1, self._renamed, planners, self._referents
        )  # as a save's
        reader = self._loading.reader
        found = [loop.objects.keeping.globals, *(each.program.keeping.globals for each in planners)]
        reader.is_in_place, reader.has_on_load = True, bool(hooks.on_load)
        reader.lookup = Lookup(found, self._renamed)
        self._globals_before = Capture()

    def load(self, saved: Document) -> None:
        """Load a save. If that fails, put the world and its objects back as they were."""
        loop = self._loop
        before = WorldMoment.of(loop, capture_everything(loop.objects, self._hooks.known.values()))
        try:
            self._load(saved, before.capture)
        except BaseException:
            self._globals_before.restore()
            before.go_back()
            raise
        if loop.is_heard or any(run.listeners for run in loop.members.values()):
            loop.do(loop.world, partial(tell_of_a_jump, loop))
        loop.reindex()

    def _load(self, saved: Document, before: Capture) -> None:
        loop, on_load, reader = self._loop, self._hooks.on_load, self._loading.reader
        scenery = Scenery(loop.objects, [run.data for run in self._present.values()], before)
        entries = [*saved["actors"], *saved.get("leavers", ())]
        jobs = self._own_jobs(saved.get("own"))
        for entry in (*saved["actors"], *saved.get("departed", ()), *saved.get("leavers", ())):
            jobs += self._data_jobs(entry)
        runs = list(map(self._run_for, entries))
        jobs += (
            job for pair in zip(entries, runs, strict=True) for job in self._payload_jobs(*pair)
        )
        causes = _mismatches_in([partial(reader.in_two_rounds, jobs)])
        causes = causes or _mismatches_in(
            partial(e.complete, on_load) for e in self._loads.values()
        )
        self._clear_the_stage(saved, runs)
        places = (
            partial(self._place, *pair, not causes) for pair in zip(entries, runs, strict=True)
        )
        if causes := causes + _mismatches_in(places):
            raise Mismatch(*causes[:100])
        members = sorted(runs[: len(saved["actors"])], key=lambda run: run.id)
        loop.keep_only(members, [self._referents["$actor", run.id] for run in members])
        loop.objects.rewound({})
        self._note_the_departed(saved.get("departed", ()))
        objects = [load.data for n, load in self._loads.items() if n != "world"]
        scenery.clear_away(reader.taken | set(map(id, objects)))
        rebind_handles(self._made, self._actor_of.values())
        if reader.lookup.originals:
            self._globals_before = refill_globals(loop.objects, reader.lookup.originals)
        finish_objects(list(filter(is_an_entity, objects)), reader, on_load, scenery.pictures)
        for entry, run in zip(saved["actors"], runs, strict=False):
            value, passed = present_value(run, run.data), entry.get("passing", ())
            is_migrated = self._migration(run.program.chart.name) is not None
            if unsettled_if_needed(value, passed, loop.objects, is_migrated)[0].is_unsettled:
                run.configuration = run.configuration.unsettled()

    def _clear_the_stage(self, saved: Document, runs: list[WorldRun]) -> None:
        """Remove the old actors, and any that the constructors spawned during the load."""
        loop, staying = self._loop, set(runs)
        loop.reindex_later()
        for data in self._made:
            leave_all_worlds(data)
        for run in [run for run in loop.members.values() if run not in staying]:
            loop.dismiss(run)
        loop.now, loop.next_id = saved["time_ps"], saved["next_id"]
        loop.random_state = (
            int(saved["luck"], 16) if saved.get("luck") else seeded(json.dumps(saved))
        )
        loop.objects.data = (
            self._loads["world"].data if "world" in self._loads else loop.objects.data
        )

    def _note_the_departed(self, entries: Iterable[Document]) -> None:
        for entry in entries:
            if entry["id"] in self._loads:
                program = planners_of(self._required_machine(entry["table"])).program
                is_still_run = str(entry.get("object_of")).isdecimal()
                self._loop.objects.add_departed(
                    self._loads[entry["id"]].data, program, is_still_run
                )

    # Making

    def _machine_of(self, name: str) -> Machine | None:
        if not name and len(self._machines) == 1:  # the table has gained a name since
            return next(iter(self._machines.values()))
        return self._machines.get(name) or self._machines.get(self._renamed.get(name, name))

    def _required_machine(self, name: str) -> Machine:
        if machine := self._machine_of(name):
            return machine
        raise Mismatch(f"no machine has a table named {name!r}{hint(name, self._machines)}")

    def _migration(self, table_name: str) -> Any:
        migrate = self._hooks.migrate
        return migrate.get(table_name) if isinstance(migrate, Mapping) else migrate

    def _own_jobs(self, saved: Document | None) -> list[Job]:
        objects, reader = self._loop.objects, self._loading.reader
        if saved is None:
            if self._present and objects.data is not None:
                raise Mismatch("the running world has data of its own, and the saved one had none")
            return []
        name = self._renamed.get(saved["type"], saved["type"])
        plain = (kind for kind in _NEED_NO_INTO if kind.__name__ == name)
        kind: Any = next(plain, None) if objects.data is None else type(objects.data)
        if kind is None or (
            kind.__name__ != name and reader.version > 4 and is_an_entity(objects.data)
        ):
            raise Mismatch(f"the world's data is a {name}; pass one as into=")
        change, registry = (
            self._migration("world"),
            registry_of_a_world(kind, objects.keeping),
        )
        body = saved["data"] if change is None else change(saved["data"])
        load = self._loads["world"] = DataLoad(
            registry, saved, body, f"{prefix_of('world')}data", reader
        )
        if is_an_entity(objects.data):
            load.use(objects.data)
        elif kind in (list, dict, set):
            load.use(kind())
        return self._jobs_of("world")

    def _data_jobs(self, entry: Document) -> list[Job]:
        number, shared = entry["id"], self._referents.get(("$data", entry.get("object_of")))
        if (
            shared is not None
            and number < 0
            and ("was" in entry or not self._machine_of(entry["table"]))
        ):
            self._referents["$data", number] = shared  # another entry fills it
            return []
        machine = self._required_machine(entry["table"])
        program, make = planners_of(machine).program, self._hooks.make
        migrate = self._migration(program.chart.name)
        load = self._loads[number] = self._loading.data_load(
            program, entry, migrate, prefix_of(number)
        )
        present = self._present[number].data if number in self._present else None
        present = self._hooks.known.get(number, present)
        if shared is not None:
            load.use(shared, is_live=False)
        elif (
            id(present) not in self._used
            and is_an_entity(present)
            and load.is_of_its_class(present)
        ):
            load.use(present)
        elif load.goes_by_attribute:
            load.make(make and partial(make, machine), self._hooks.on_load)
            self._made.append(load.data)
        self._used.add(id(load.data))
        return self._jobs_of(number)

    def _jobs_of(self, number: int | str) -> list[Job]:
        load, mark = self._loads[number], ("$data", number)
        if load.data is not None:
            self._referents[mark] = load.data
        return list(load.jobs(partial(self._referents.__setitem__, mark)))

    def _run_for(self, entry: Document) -> WorldRun:
        """The one that the world has under this id, if it is of the same machine and object."""
        number, planner = (
            entry["id"],
            planners_of(self._required_machine(entry["table"])).in_a_world,
        )
        run, data = self._present.get(number), self._referents.get(("$data", number))
        is_the_same = (
            run is not None
            and run.program.chart.name == planner.program.chart.name
            and run.attribute == entry.get("attribute")
            and (run.data is data or (data is None and not is_an_entity(run.data)))
            and self._loop.holds(run)
        )
        if run is None or not is_the_same:
            kind = WorldRun if entry.get("attribute") is None else Attached
            run = kind(planner.initial_configuration, data, BLANK, self._loop)
            run.id = entry.get("was", number)
        self._planners[run] = planner
        self._actor_of[run] = self._referents["$actor", number] = run.resident or Actor(run)
        return run

    # Filling in

    def _payload_jobs(self, entry: Document, run: WorldRun) -> Iterator[Job]:
        program, prefix = self._planners[run].program, prefix_of(entry["id"])
        payloads = self._payloads[entry["id"]] = {}

        def read(number: int, event: EventEntry) -> None:
            trigger, payload = (
                self._renamed.get(event["trigger"], event["trigger"]),
                event.get("payload"),
            )
            payloads[number] = self._loading.payload(program, trigger, payload, prefix, number)

        return (partial(read, *each) for each in enumerate(events_in(cast(Position, entry))))

    def _place(self, entry: Document, run: WorldRun, has_data: bool) -> None:
        def data() -> Any:
            if not has_data:
                raise Mismatch  # it has been told; the states can still be checked
            return self._referents["$data", entry["id"]]

        loop, payloads = self._loop, self._payloads[entry["id"]]
        in_order = iter([payloads[number] for number in sorted(payloads)])
        fitter = Fitter(self._planners[run], self._renamed, partial(loop.random_state_of, run.id))
        try:
            configuration, run.data, memory = fitter.value(
                cast(Position, entry), data, lambda *_: next(in_order, None)
            )
            if not has_data:
                return
            configuration.program.check_data(run.data)
            run.configuration, run.memory = configuration, rebased(memory, loop.now)
            speed = entry.get("speed", 1)
            run.pace = None if speed == 1 else Pace.of(speed, loop.now, loop.now)
            if isinstance(run, Attached):
                _attach(run, self._actor_of[run], entry["attribute"])
        except Mismatch as mismatch:
            raise Mismatch(*(prefix_of(entry["id"]) + cause for cause in mismatch.args)) from None
        if "was" in entry:
            loop.set_free(run, loop.now)


def _attach(run: Attached, actor: Actor, attribute: str) -> None:
    if not attribute.isidentifier() or attribute.startswith("__"):
        raise Mismatch(f"{attribute!r} cannot be an attribute")
    check_attachable(run.program, run.data, attribute)
    run.attach(actor, attribute)


def _mismatches_in(jobs: Iterable[Job]) -> list[str]:
    causes: list[str] = []
    for job in jobs:
        try:
            job()
        except Mismatch as mismatch:
            causes += mismatch.args
    return causes
