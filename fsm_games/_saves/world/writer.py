"""Save a whole world as text."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import count
from typing import Any

from ..._core.errors import Mismatch, SaveError, as_save_error
from ..._core.globals.sharing import Code, Sharing
from ..._core.keep.capture import Refusal
from ..._core.keep.keeping import explained
from ..._core.keep.parts import Copies
from ..._core.program import Program
from ..._runtime.actor import Actor, run_of
from ..._runtime.snapshot import present_value
from ..._runtime.world.objects import is_an_entity
from ..._runtime.world.scheduler import Scheduler, scheduler_of
from ..._runtime.world.world import World
from ..._runtime.world.world_run import WorldRun
from ..digests import fingerprint
from ..naming.constants import Namer
from ..schema import WORLD, Document, to_json, with_envelope
from ..snapshots import Saving
from ..values.registry import registry_of, registry_of_a_world
from ..values.walk import Mark, gathered


def dump_world(world: World) -> str:
    """Return the clock, the data and every actor of `world` as JSON, or raise `SaveError`.

    Loading knows a machine by its table's name, so different machines need different names.
    """
    return WorldWriter(scheduler_of(world)).text()


class WorldWriter:
    def __init__(self, loop: Scheduler) -> None:
        loop.require_outside_a_step("a world cannot be saved")
        loop.refresh_all()
        self._loop, self._objects = loop, loop.objects
        self._saving = Saving(self._refer, checks=True)
        try:
            departed, leavers = loop.objects.departed()
        except TypeError as error:
            raise SaveError(f"the world cannot be saved:\n  {error}") from error
        # The ids that they had may have been given out again since a rewind, so these count down.
        numbers = count(-1, -1)
        self._departed = [(next(numbers), *pair) for pair in departed]
        self._leavers: dict[Any, int] = {run: next(numbers) for run in leavers}
        # Each object by the number of its entry, and by its `id` the number of its first entry.
        self.objects = {run.id: run.data for run in loop.members.values() if is_an_entity(run.data)}
        self.objects |= {number: data for number, data, _ in self._departed}
        self._entries: dict[int, Any] = {id(v): n for n, v in reversed(self.objects.items())}
        if is_an_entity(loop.objects.data):
            self._entries[id(loop.objects.data)] = "world"
        runs = (*loop.members.values(), *leavers)
        self.programs = {run.program for run in runs} | {program for _, program in departed}

    def text(self) -> str:
        with as_save_error("the world cannot be saved"):
            body = self._body()
            self._saving.writer.finish()
        # An indent would cost more than all the rest, so each actor just gets a line.
        return to_json(with_envelope(WORLD, body), "the world", line_before='{"id": ')

    def _body(self) -> Document:
        loop = self._loop
        require_distinct_names(run.program for run in loop.members.values())
        body: Document = {"time_ps": loop.now, "next_id": loop.next_id}
        body["luck"] = f"{loop.random_state:016x}"
        sections: dict[str, list[Callable[[], Any]]] = {
            "own": [self._own_data] * (self._objects.data is not None),
            "actors": [partial(self._actor, *each) for each in loop.members.items()],
            "departed": [partial(self._one_departed, *each) for each in self._departed],
            "leavers": [partial(self._actor, n, run) for run, n in self._leavers.items()],
        }
        _, *written = gathered(
            [self._name_the_globals, *(partial(gathered, each) for each in sections.values())]
        )
        body |= {
            key: each
            for key, each in zip(sections, written, strict=True)
            if each or key == "actors"
        }
        return body | ({"own": body["own"][0]} if "own" in body else {})

    def _name_the_globals(self) -> None:
        """Find the constants. Refuse a part that would load cut off, such as an array's view."""
        objects = self._objects
        try:
            capture = objects.capture(follows_links=False)
            capture.require_copyable(
                {id(v) for v in capture.values() if hasattr(v, "__del__")} | self._entries.keys()
            )
        except TypeError as error:
            raise Mismatch(str(error)) from None
        except Refusal as refusal:
            raise Mismatch(str(explained(refusal, objects.each_root()))) from None
        found = [objects.keeping.globals, *(each.keeping.globals for each in self.programs)]
        code, shared = Code.of(capture), Copies()
        for each in found:
            shared |= Sharing.of(each, code, self, objects).values
        self._saving.writer.namer = Namer(found, code, shared, self._refer)

    def _refer(self, value: object) -> Mark | None:
        if id(value) in self._entries:
            return "$data", self._entries[id(value)]
        if value is self._loop.world:
            return "$world", True
        if not isinstance(value, Actor):
            return None
        number = value.id if self._loop.holds(run_of(value)) else self._leavers.get(run_of(value))
        return None if number is None else ("$actor", number)

    def _own_data(self) -> Document:
        objects, kind = self._objects, type(self._objects.data)
        own: Document = {"type": kind.__name__}
        if objects.keeping.ignored:
            own["ignore"] = sorted(objects.keeping.ignored)
        registry = registry_of_a_world(kind, objects.keeping)
        return own | self._saving.data(registry, objects.data, prefix_of("world"))

    def _actor(self, number: int, run: WorldRun) -> Document:
        saved, value = self._heading(number, run.data), present_value(run, run.data)
        if run.attribute is not None:
            saved["attribute"] = run.attribute
        if run.pace is not None and run.pace.speed != 1:
            saved["speed"] = float(run.pace.speed)
        if number < 0:
            saved["was"] = run.id
            if "object_of" in saved:
                return saved | self._saving.position(value, prefix_of(number)) | {"data": None}
        return saved | self._saving.snapshot(value, prefix_of(number), self._objects)

    def _one_departed(self, number: int, data: Any, program: Program) -> Document:
        saved = self._heading(number, data) | {"table": program.chart.name}
        return saved | self._saving.data(registry_of(program), data, prefix_of(number))

    def _heading(self, number: int, data: Any) -> Document:
        first = self._entries.get(id(data), number)
        return {"id": number} if first == number else {"id": number, "object_of": first}


def prefix_of(number: int | str) -> str:
    if isinstance(number, str):
        return "the world's "
    return f"actor {number}: " if number >= 0 else f"departed actor {-number}: "


def require_distinct_names(programs: Iterable[Program]) -> None:
    def likeness(program: Program) -> object:
        return fingerprint(program), program.table, program.data_type, program.keeping

    by_name: dict[str, Program] = {}
    for program in set(programs):
        name = program.chart.name
        first = by_name.setdefault(name, program)
        if first is not program and likeness(first) != likeness(program):
            named = f"are named {name!r}" if name else "have no name"
            advice = "give each its own with Table(..., name=...)"
            raise SaveError(f"the tables of two different machines {named}; {advice}")
