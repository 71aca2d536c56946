"""Save a whole world as text."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ..._core.errors import SaveError, as_save_error
from ..._core.keep.layouts import is_mutable
from ..._core.program import Codecs, Program
from ..._runtime.actor import Actor, run_of
from ..._runtime.snapshot import present_value
from ..._runtime.world.scheduler import Scheduler, scheduler_of
from ..._runtime.world.world import World
from ..._runtime.world.world_run import WorldRun
from ..._table.table import Table
from ..digests import fingerprint
from ..schema import WORLD, Document, to_json, with_envelope
from ..snapshots import Saving
from ..values.forms import forms_of
from ..values.walk import Mark

WORLDS_DATA: Mark = ("$data", "world")


def dump_world(world: World) -> str:
    """Return the clock, the world's data and every actor as versioned JSON, or raise `SaveError`.

    Loading knows a machine by its table's name, so different machines need different names.
    """
    loop = scheduler_of(world)
    loop.require_outside_a_step("a world cannot be saved")
    loop.refresh_all()
    with as_save_error("the world cannot be saved"):
        body = _WorldWriter(loop).write()
    # An indent would cost more than all the rest, so each actor just gets a line.
    return to_json(with_envelope(WORLD, body), "the world", line_before='{"id": ')


class _WorldWriter:
    def __init__(self, loop: Scheduler) -> None:
        self._loop, self._objects = loop, loop.objects
        self._saving = Saving(self._refer, checks=True)
        self._is_writing_kept = False
        # By the id of each kept object, that of its first entry.
        self._entries: dict[int, Any] = (
            {id(self._objects.data): "world"} if self._objects.keep else {}
        )
        # Their actors' ids may have been given out again since a rewind, so these count down.
        self._departed = list(zip(range(-1, -(2**63), -1), self._objects.departed(), strict=False))

    def write(self) -> Document:
        loop = self._loop
        # Kept values may refer to any actor's data, so those without `keep` go first.
        runs = sorted(loop.members.values(), key=lambda run: bool(run.program.keep))
        require_distinct_names(run.program for run in runs)
        for run in runs:
            if run.program.keep:
                self._entries.setdefault(id(run.data), run.id)
        for number, (data, _) in self._departed:
            self._entries.setdefault(id(data), number)
        body: Document = {"time_ps": loop.now, "next_id": loop.next_id}
        body["luck"] = f"{loop.luck:016x}"
        if self._objects.data is not None:
            body["own"] = self._own_data()
        body["actors"] = list(map(self._actor, runs))
        self._is_writing_kept = True
        if self._departed:
            body["departed"] = [self._one_departed(n, *pair) for n, pair in self._departed]
        return body

    def _refer(self, value: object) -> Mark | None:
        if id(value) in self._entries:
            return "$data", self._entries[id(value)]
        if value is self._objects.data and is_mutable(value):
            return WORLDS_DATA
        return mark_in(self._loop, value, self._is_writing_kept)

    def _own_data(self) -> Document:
        data, keep = self._objects.data, self._objects.keep
        program = worlds_program(type(data), self._objects.codecs)
        own: Document = {"type": type(data).__name__}
        if keep:
            self._is_writing_kept = True
            return own | {
                "keep": keep,
                "data": self._saving.kept(program, keep, data, prefix_of("world")),
            }
        form, path = forms_of(program).data, f"{prefix_of('world')}data"
        return own | {"data": self._saving.value(program, data, form, path, is_a_root=True)}

    def _actor(self, run: WorldRun) -> Document:
        self._is_writing_kept = bool(run.program.keep)
        saved = self._heading(run.id, run.data, run.program)
        if run.attribute is not None:
            saved["attribute"] = run.attribute
        if run.pace is not None and run.pace.speed != 1:
            saved["speed"] = float(run.pace.speed)
        value = present_value(run, run.data)
        return saved | self._saving.snapshot(value, prefix_of(run.id), self._objects)

    def _one_departed(self, number: int, data: Any, program: Program) -> Document:
        saved = self._heading(number, data, program) | {"table": program.chart.name}
        saved |= self._saving.subclass(program, data, prefix_of(number))
        return saved | {"data": self._saving.data(program, data, prefix_of(number))}

    def _heading(self, number: int, data: Any, program: Program) -> Document:
        first = self._entries[id(data)] if program.keep else number
        return {"id": number} if first == number else {"id": number, "object_of": first}


def mark_in(loop: Scheduler, value: object, every_data: bool) -> Mark | None:
    """What stands for the world, one of its actors, or with `every_data` an actor's data."""
    if value is loop.world:
        return "$world", True
    if isinstance(value, Actor):
        return ("$actor", value.id) if loop.holds(run_of(value)) else None
    runs = loop.objects.runs_of(id(value)) if every_data else ()
    return ("$data", runs[0].id) if runs else None


def worlds_program(kind: type, codecs: Codecs) -> Program:
    """A program with no rows, through which the world's own data is saved as an actor's is."""
    return _program(kind, tuple([(key, tuple(pair)) for key, pair in codecs.items()]))


@lru_cache(maxsize=16)
def _program(kind: type, codecs: tuple[Any, ...]) -> Program:
    return Program(Table(["world"], [], name="world"), kind, (), dict(codecs))


def prefix_of(number: int | str) -> str:
    if isinstance(number, str):
        return "the world's "
    return f"actor {number}: " if number >= 0 else f"departed actor {-number}: "


def require_distinct_names(programs: Iterable[Program]) -> None:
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
