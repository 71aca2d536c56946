"""Load what `dump_world` wrote."""

import json
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import partial
from random import Random
from typing import Any, cast

from ..._core.callbacks.signatures import needs_two_arguments
from ..._core.document import Position, events_in
from ..._core.errors import Mismatch, SaveError, as_save_error
from ..._core.keep.image import NO_OBJECTS, Image, Names
from ..._core.keep.layouts import layout_of
from ..._core.migration import Fitter
from ..._core.program import Codecs, Program
from ..._core.step.luck import seeded
from ..._core.step.memory import BLANK, rebased
from ..._core.timers.buffer import EventEntry
from ..._core.timers.speed import Pace
from ..._runtime.actor import Actor
from ..._runtime.attach.attached import Attached
from ..._runtime.attach.checks import check_attachable
from ..._runtime.machine import Machine, planners_of
from ..._runtime.world.scheduler import scheduler_of
from ..._runtime.world.world import World
from ..._runtime.world.world_run import WorldRun
from ..._table.names import Name, hint, renaming
from ..._table.parts import as_tuple
from ..._table.problems import TableError
from ..passing import unsettled_if_needed
from ..schema import WORLD, Document, SavedWorld, checked, parse_json, without_envelope
from ..snapshots import Loading, Migrate
from ..values.walk import Mark, built
from .writer import WORLDS_DATA, prefix_of, require_distinct_names, worlds_program

_Job = Callable[[], object]
_NEED_NO_INTO = (
    bool, int, float, str, Fraction, list, tuple, set, frozenset, deque, dict, Counter, OrderedDict,
    Random,
)  # fmt: skip


def load_world(
    text: str | bytes,
    machines: Iterable[Machine],
    *,
    make: Callable[[Machine], Any] | Callable[[Machine, Any], Any] | None = None,
    renamed: Mapping[Any, Name] | None = None,
    migrate: Migrate | Mapping[str, Migrate] | None = None,
    into: object = None,
    keep: str | Iterable[str] | None = None,
    codecs: Codecs | None = None,
) -> World:
    """Read what `dump_world` wrote, by the rules of `load_snapshot`. No callbacks run.

    `machines` are matched by the names of their tables. `make(machine)`, or `make(machine, kind)`,
    builds the object for an actor whose machine has `keep`; by default it is `kind()`, of the class
    that was saved. `migrate` is one function for all data, or one for each table's name.

    The world's own data is loaded `into` an object of its class. `keep` and `codecs` are as for
    `World`; by default it keeps what was saved.
    """
    version, body = without_envelope(parse_json(text, "the world"), WORLD, "the text")
    saved = checked(SavedWorld, body, "the world")
    numbers = [each["id"] for each in (*saved["actors"], *saved.get("departed", ()))]
    if len(set(numbers)) < len(numbers) or max(numbers, default=-1) >= saved["next_id"]:
        raise SaveError("the world is damaged: its actors' ids are doubled or out of range")
    names = as_tuple((saved.get("own") or {}).get("keep") if keep is None else keep)
    with as_save_error("the world does not fit the machines"):
        if names and into is None:
            raise Mismatch("the world has data of its own; pass an object for it as into=")
        try:
            world = World(into, keep=names, codecs=codecs)
        except TableError as error:
            raise Mismatch(*error.errors) from None
        _WorldLoader(world, version, list(machines), renaming(renamed), make, migrate).load(saved)
    return world


class _WorldLoader:
    """Values may refer to any object, so all are made, then filled in, and only then used."""

    def __init__(
        self,
        world: World,
        version: int,
        machines: list[Machine],
        renamed: dict[str, str],
        make: Any,
        migrate: Any,
    ) -> None:
        require_distinct_names(planners_of(each).program for each in machines)
        self._machines = {machine.table.name: machine for machine in machines}
        self._renamed, self._make, self._migrate = renamed, make, migrate
        self._make_takes_class = bool(make) and needs_two_arguments(make)
        self._loop = scheduler_of(world)
        self._referents: dict[Mark, Any] = {("$world", True): world}
        self._payloads: dict[int, dict[int, Any]] = {}
        planners = [planners_of(each).pure for each in machines]
        self._loading = Loading(version + 1, renamed, planners, self._referents)  # as a save's

    def load(self, saved: Document) -> None:
        loop, actors = self._loop, saved["actors"]
        loop.now, loop.next_id = saved["time_ps"], saved["next_id"]
        loop.luck = int(saved["luck"], 16) if saved.get("luck") else seeded(json.dumps(saved))
        own_data = loop.objects.data
        before = Image([([own_data], loop.objects.keep)], NO_OBJECTS)
        jobs = list(self._own_jobs(saved["own"])) if saved.get("own") else []
        runs = list(map(self._empty_run, actors))
        for entry, run in zip(actors, runs, strict=True):
            jobs += self._actor_jobs(entry, run)
        for entry in saved.get("departed", ()):
            jobs += self._departed_jobs(entry)
        try:
            self._fill(jobs, actors, runs)
        except BaseException:
            before.put_back()  # `into` may be the data of the game that goes on
            raise
        if saved.get("own") and not loop.objects.keep:
            self._take_own_data(own_data)
        loop.distrust_index()
        for run in sorted(runs, key=lambda run: run.id):
            loop.join(run, run.resident)
        for entry, run in zip(actors, runs, strict=True):
            value = run.configuration, run.data, rebased(run.memory, -loop.now)
            is_migrated = self._migration(run.program) is not None
            run.configuration = unsettled_if_needed(value, entry, loop.objects, is_migrated)[0]
        loop.trust_index()

    def _fill(self, jobs: list[_Job], actors: list[Document], runs: list[WorldRun]) -> None:
        causes: list[str] = []
        try:
            self._loading.reader.in_two_rounds(jobs)
        except Mismatch as mismatch:
            causes += mismatch.args
        has_data = not causes
        for entry, run in zip(actors, runs, strict=True):
            try:
                self._place(entry, run, has_data)
            except Mismatch as mismatch:
                causes += [prefix_of(run.id) + cause for cause in mismatch.args]
        if causes:
            raise Mismatch(*causes[:100])

    # Making

    def _machine_of(self, name: str) -> Machine | None:
        if not name and len(self._machines) == 1:  # the table has gained a name since
            return next(iter(self._machines.values()))
        return self._machines.get(name) or self._machines.get(self._renamed.get(name, name))

    def _required_machine(self, name: str) -> Machine:
        if machine := self._machine_of(name):
            return machine
        raise Mismatch(f"no machine has a table named {name!r}{hint(name, self._machines)}")

    def _empty_run(self, saved: Document) -> WorldRun:
        machine = self._required_machine(saved["table"])
        planner = planners_of(machine).in_a_world
        kind = WorldRun if saved.get("attribute") is None else Attached
        run = kind(planner.initial_configuration, None, BLANK, self._loop)
        run.id = saved["id"]
        run.resident = self._referents["$actor", run.id] = Actor(run)
        if planner.program.keep:
            run.data = self._object(saved, machine)
        return run

    def _object(self, saved: Document, machine: Machine) -> Any:
        program, number = planners_of(machine).program, saved["id"]
        data = self._referents.get(("$data", saved.get("object_of")))
        if data is None:
            make = self._make and (
                lambda kind: self._make(machine, *[kind] * self._make_takes_class)
            )
            data = self._loading.owner(program, saved, make, prefix_of(number))
        program.check_data(data)
        self._referents["$data", number] = data
        return data

    # Filling in

    def _migration(self, program: Program) -> Any:
        migrate = self._migrate
        return migrate.get(program.chart.name) if isinstance(migrate, Mapping) else migrate

    def _migrated(self, program: Program, saved: Document) -> Any:
        change = self._migration(program)
        return saved["data"] if change is None else change(saved["data"])

    def _kept_jobs(
        self, program: Program, names: Names, saved: Document, owner: object, prefix: str
    ) -> Iterator[_Job]:
        def store(name: str, value: object) -> None:
            built(setattr, f"{prefix}data.{name}", owner, name, value)

        return self._loading.kept(
            program, names, self._migrated(program, saved), owner, prefix, store
        )

    def _own_jobs(self, saved: Document) -> Iterator[_Job]:
        objects, prefix = self._loop.objects, prefix_of("world")
        plain = (kind for kind in _NEED_NO_INTO if kind.__name__ == saved["type"])
        kind: Any = next(plain, None) if objects.data is None else type(objects.data)
        if kind is None:
            raise Mismatch(f"the world's data is a {saved['type']}; pass one as into=")
        program, layout = worlds_program(kind, objects.codecs), layout_of(kind)
        if objects.keep or (
            objects.data is not None and layout and layout.refill and not layout.is_frozen
        ):
            self._referents[WORLDS_DATA] = objects.data
        if objects.keep:
            yield from self._kept_jobs(program, objects.keep, saved, objects.data, prefix)
            return
        body = self._migrated(program, saved)

        def read() -> None:
            objects.data = self._loading.data(program, body, None, prefix)
            self._referents.setdefault(WORLDS_DATA, objects.data)

        yield read

    def _take_own_data(self, into: object) -> None:
        """Data without `keep` was made anew, so it is poured into `into`, if that can change."""
        objects, layout = self._loop.objects, layout_of(type(into))  # type: ignore[arg-type]
        if self._referents[WORLDS_DATA] is into and layout and layout.refill:
            layout.set_attributes(into, layout.attributes(objects.data))
            layout.refill(into, layout.items(objects.data))
            objects.data = into

    def _actor_jobs(self, saved: Document, run: WorldRun) -> Iterator[_Job]:
        program, prefix = run.program, prefix_of(run.id)
        payloads = self._payloads[run.id] = {}

        def read_data(body: object) -> None:
            run.data = self._loading.data(program, body, None, prefix)
            self._referents["$data", run.id] = run.data

        def read_payload(number: int, event: EventEntry) -> None:
            trigger: str = event["trigger"]
            trigger, payload = self._renamed.get(trigger, trigger), event.get("payload")
            payloads[number] = self._loading.payload(program, trigger, payload, prefix, number)

        if program.keep:
            yield from self._kept_jobs(program, program.keep, saved, run.data, prefix)
        else:
            yield partial(read_data, self._migrated(program, saved))
        yield from (
            partial(read_payload, *each) for each in enumerate(events_in(cast(Position, saved)))
        )

    def _departed_jobs(self, saved: Document) -> Iterator[_Job]:
        if "object_of" in saved and self._machine_of(saved["table"]) is None:
            return  # the object lives on under another machine, and this one is no longer used
        machine, prefix = self._required_machine(saved["table"]), prefix_of(saved["id"])
        program = planners_of(machine).program
        if not program.keep:
            raise Mismatch(f"{prefix}its machine no longer has keep")
        data = self._object(saved, machine)
        self._loop.objects.add_departed(data, program, str(saved.get("object_of")).isdecimal())
        yield from self._kept_jobs(program, program.keep, saved, data, prefix)

    # Using

    def _place(self, saved: Document, run: WorldRun, has_data: bool) -> None:
        def data() -> Any:
            if not has_data:
                raise Mismatch  # it has been told; the states can still be checked
            return run.data

        payloads = self._payloads[run.id]
        in_order = iter([payloads[number] for number in sorted(payloads)])
        fitter = Fitter(
            run.configuration.planner, self._renamed, partial(self._loop.luck_of, run.id)
        )
        run.configuration, _, memory = fitter.value(
            cast(Position, saved), data, lambda *_: next(in_order, None)
        )
        run.memory = rebased(memory, self._loop.now)
        if saved.get("speed", 1) != 1:
            run.pace = Pace.of(saved["speed"], self._loop.now, self._loop.now)
        if has_data and isinstance(run, Attached):
            attribute = saved["attribute"]
            if not attribute.isidentifier() or attribute.startswith("__"):
                raise Mismatch(f"{attribute!r} cannot be an attribute")
            check_attachable(run.program, run.data, attribute)
            run.attach(run.resident, attribute)
