"""One clock and one queue for many actors."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from ..._core.callbacks.members import is_frozen
from ..._core.callbacks.payloads import NOTHING, packed
from ..._core.callbacks.signatures import suspension_fault
from ..._core.errors import Mismatch, UnknownTrigger, as_save_error, uninterrupted
from ..._core.globals.sharing import Globals
from ..._core.keep.capture import Copier
from ..._core.keep.keeping import Codecs, Keeping, path_in
from ..._core.program import Program
from ..._core.step.memory import rebased
from ..._core.step.random_state import Seed, seeded
from ..._core.step.run import Value
from ..._core.step.triggers import known_event
from ..._core.timers.timer import PICOSECONDS, to_seconds
from ..._table import forms
from ..._table.names import Name, hint, quoted, renaming
from ..._table.parts import Data
from ..._table.problems import TableError, TableWarning
from ..actor import Actor, enter_initial_states, new_actor, run_of
from ..attach.checks import check_attachable
from ..clock import tick
from ..holding import holds_its_own_past, subject_of
from ..listeners import Listeners, changed, replaced, with_listener
from ..machine import Machine, planners_of
from ..snapshot import Snapshot, present_value, value_for
from ..step_record import Step
from .moment import WorldMoment, WorldSnapshot, moment_in, tell_of_a_jump
from .scheduler import Scheduled, Scheduler
from .world_run import WorldRun

if TYPE_CHECKING:
    import typing_extensions

    Own = typing_extensions.TypeVar("Own", default=Any)  # so that a bare `World` needs no change
else:
    Own = TypeVar("Own")


class World(Scheduled, Generic[Own]):
    """Many actors on one clock, served in the order in which they came.

    An actor with no active `tick()` row and no timer due costs a frame nothing. Sends between
    the actors from inside callbacks share one queue. Done actors leave.

    Args:
        data: The world's own, such as the game with its score. It is rewound and saved too.
        ignore: Attributes of `data` that snapshots and saves leave out.
        keep: The only attributes of `data` that they hold. By default they hold all.
        codecs: As for `Machine`.
        seed: Each actor's random state follows from this and its id. Without one, each run differs.
    """

    def __init__(
        self,
        data: Own | None = None,
        *,
        ignore: str | Iterable[str] = (),
        keep: str | Iterable[str] | None = None,
        codecs: Codecs | None = None,
        seed: Seed = None,
    ) -> None:
        self._loop = Scheduler(self, seeded(seed))
        keeping = replace(Keeping.of(keep, ignore, codecs), globals=Globals((), type(data)))
        self._loop.objects.set_data(data, keeping)

    @property
    def data(self) -> Own:
        """The world's own data. Assign to it to replace a value that cannot change."""
        return cast(Own, self._loop.objects.data)

    @data.setter
    def data(self, data: Own) -> None:
        objects = self._loop.objects
        objects.set_data(data, objects.keeping)

    def when_idle(self, function: Callable[[], object]) -> None:
        """Call `function()` after the present send or tick, or at once if there is none."""
        if fault := suspension_fault(function):
            raise TypeError(f"the function {fault}")
        if self._loop.is_inside_a_step():
            self._loop.open_backlog().when_idle.append(function)
        else:
            function()

    def spawn(self, machine: Machine[Data], data: Data | None = None) -> Actor[Data]:
        """Start an actor in this world, as `machine.start(data)` would alone."""
        planner = planners_of(machine).in_a_world
        self._loop.get_ready()
        data, memory = planner.program.first_data(data), self._loop.next_memory(planner.program)
        actor = self._admit((planner.initial_configuration, data, memory))
        enter_initial_states(actor)
        return actor

    def resume(self, machine: Machine[Data], snapshot: Snapshot[Data]) -> Actor[Data]:
        """Add an actor of `machine` that carries on from `snapshot`. No callbacks run."""
        self._loop.get_ready()
        actor = self._admit(value_for(planners_of(machine).in_a_world, snapshot))
        changed(run_of(actor), None)
        return actor

    def _admit(self, value: Value) -> Actor:
        actor = new_actor(WorldRun, value, self._loop)
        self._loop.join(cast(WorldRun, run_of(actor)), actor)
        return actor

    def actor_of(self, obj: Data) -> Actor[Data] | None:
        """The actor whose data is `obj` itself, or None. Of several, the first to have come."""
        runs = self._loop.objects.runs_of(id(obj))
        if not runs and is_frozen(type(obj)):  # it may be a tuple, or new in the present step
            runs = [run for run in self._loop.members.values() if run.data is obj]
        return min(runs, key=lambda run: run.id).resident if runs else None

    def remove(self, actor: Actor) -> None:
        """Let `actor` go; it can be ticked alone from now on. One that has left is ignored."""
        run = run_of(actor)
        if run.loop.holds(run) and run.loop is not self._loop:
            raise ValueError(f"{actor!r} is in another world")
        self._loop.get_ready()
        self._loop.dismiss(run)

    def tick(self, dt: float) -> None:
        """Pass `dt` seconds: fire all timers in time order, then each actor's `tick()` rows."""
        loop = self._loop
        if not loop.sleep_through(dt):
            tick(loop, self, dt, lambda end: loop.pass_frame(end, dt))

    def broadcast(
        self, trigger: object, payload: object = NOTHING, *args: object, **kwargs: object
    ) -> None:
        """As `Actor.send`, in spawn order, to each actor that has a row for it, or defers it."""
        if forms.parse(trigger) or isinstance(trigger, type):
            raise UnknownTrigger(f"{trigger!r} cannot be sent; give a name or an event object")
        loop, payload = self._loop, packed(payload, args, kwargs)

        loop.refresh_all()
        _warn_if_misspelt(trigger, loop.programs)

        def enqueue() -> None:
            for run in list(loop.members.values()):
                event = known_event(run.program.chart, trigger, payload)
                if event and _can_hear(run, event[0]):
                    loop.open_backlog().add(run, *event)

        if loop.is_inside_a_step():
            enqueue()
        else:
            loop.do(self, enqueue)

    def listen(self, listener: Callable[[Step], object]) -> Callable[[], None]:
        """Call `listener` with each step of every actor. Returns a function that stops it."""
        loop = self._loop

        def put(listeners: Listeners) -> None:
            loop.listeners = listeners
            loop.note_who_hears()

        return with_listener(listener, lambda: loop.listeners, put)

    @property
    def time(self) -> float:
        """The seconds of game time that have passed."""
        self._loop.tell_the_time()
        return self._loop.now / PICOSECONDS

    @property
    def next_timeout(self) -> float | None:
        """The seconds until some actor's timer is due, or None if none is running."""
        self._loop.refresh_all()
        due = self._loop.first_due
        return None if due is None else to_seconds(due - self._loop.now)

    def snapshot(self) -> WorldSnapshot:
        """The clock, who is here, and all that each actor's own snapshot would hold."""
        loop = self._loop
        loop.require_outside_a_step("a world's snapshot cannot be taken")
        loop.refresh_all()
        capture = loop.objects.capture()
        for each in capture.references.values():
            if type(each) is WorldSnapshot and subject_of(each) is loop:
                raise holds_its_own_past(path_in(loop.objects.each_root(), each), "world")
        return WorldSnapshot(WorldMoment.of(loop, capture))

    def restore(self, snapshot: WorldSnapshot) -> None:
        """Rewind to `snapshot`, with no callbacks. Actors that died come back; later ones leave."""
        if not isinstance(snapshot, WorldSnapshot):
            raise TypeError(f"expected a WorldSnapshot, not {type(snapshot).__name__}")
        loop, moment = self._loop, moment_in(snapshot)
        if moment.loop is not loop:
            raise ValueError("this snapshot is of another world; dump_world makes a portable one")
        loop.require_outside_a_step("a world cannot be restored")

        def rewind() -> None:
            uninterrupted(moment.go_back)
            tell_of_a_jump(loop)

        loop.do(self, rewind)

    def swap(self, old: Machine, new: Machine, renamed: Mapping[Any, Name] | None = None) -> None:
        """Move actors onto an edited machine, by the rules for loading a save.

        They keep their data. If one does not fit, this raises `SaveError` and changes none.

        Args:
            old: The machine whose actors move.
            new: The one that they move onto.
            renamed: Old names of states and triggers, with the new ones.
        """
        from ..._core.migration import adopted

        loop, program, planner = self._loop, planners_of(old).program, planners_of(new).in_a_world
        loop.require_outside_a_step("a machine cannot be swapped")
        loop.refresh_all()
        others = {run.program for run in loop.members.values()} - {planner.program}
        _refuse_if_replaced_already(program, others)

        def move_all() -> None:
            moves = []
            for run in loop.members.values():
                if run.program is program:
                    with as_save_error(f"actor {run.id} does not fit the new machine"):
                        _check_still_attachable(run, planner.program)
                        value = adopted(
                            planner,
                            present_value(run, run.data),
                            renaming(renamed),
                            partial(loop.random_state_of, run.id),
                            loop.objects,
                        )
                    moves.append((run, *value))
            for run, configuration, data, memory in moves:
                run.become(configuration, data, rebased(memory, run.now))
                run.choose_atomicity()
            loop.objects.swap(program, planner.program)
            loop.programs.add(planner.program)
            for run, *_ in moves:
                replaced(run)

        loop.do(self, move_all)

    def __len__(self) -> int:
        return len(self._loop.members)

    def __iter__(self) -> Iterator[Actor]:
        return iter([run.resident for run in self._loop.members.values()])

    def __contains__(self, actor: object) -> bool:
        return isinstance(actor, Actor) and self._loop.holds(run_of(actor))

    def __getitem__(self, id: int | None) -> Actor:
        run = self._loop.members.get(id)  # type: ignore[arg-type]
        if run is None:
            raise KeyError(f"no actor with the id {id!r} is in this world")
        return run.resident  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"<World of {len(self):,} actors>"

    def __getstate__(self) -> _State:
        loop = self._loop
        return loop.now, loop.next_id, loop.random_state, list(self), loop.objects.__getstate__()

    def __setstate__(self, state: _State) -> None:
        now, next_id, random_state, actors, objects = state
        self._loop = Scheduler(self, random_state, now, next_id)
        self._loop.objects.carry_on(objects)
        # An actor whose data leads back here is not filled in yet, so the next tick indexes them.
        self._loop.reindex_later()
        for actor in actors:
            self._loop.join(cast(WorldRun, run_of(actor)), actor)

    def __copy__(self) -> World:
        now, next_id, random_state, actors, objects = self.__getstate__()
        new = object.__new__(type(self))
        new.__setstate__((now, next_id, random_state, list(map(copy.copy, actors)), objects))
        return new

    def __deepcopy__(self, memo: dict[int, Any]) -> World:
        if isinstance(memo, Copier):
            return self
        new = memo[id(self)] = object.__new__(type(self))
        new.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        return new


_State = tuple[int, int, int, list[Actor], tuple[Any, ...]]


def _check_still_attachable(run: WorldRun, program: Program) -> None:
    if run.attribute is not None:
        try:
            check_attachable(program, run.data, run.attribute)
        except TableError as error:
            raise Mismatch(*(f"it is attached: {each}" for each in error.errors)) from None


def _refuse_if_replaced_already(old: Program, running: set[Program]) -> None:
    name = old.chart.name
    if old not in running and any(each.chart.name == name for each in running):
        cause = f"no actor runs the old machine, but some run another whose table is named {name!r}"
        advice = "pass the machine that the last swap brought in"
        raise ValueError(f"swap would move nothing: {cause}; {advice}")


def _warn_if_misspelt(trigger: object, programs: Iterable[Program]) -> None:
    """Warn only if a known trigger is close; an unknown one may be for actors yet to come."""
    charts = [program.chart for program in programs]
    if isinstance(trigger, Name) and not any(known_event(each, trigger, None) for each in charts):
        known = (name for each in charts for name in each.triggers)
        if nearest := hint(trigger, known, cutoff=0.75):
            message = f"no machine of this world has the trigger {quoted(trigger)}{nearest}"
            warnings.warn(message, TableWarning, stacklevel=3)


def _can_hear(run: WorldRun, trigger: str) -> bool:
    configuration = run.configuration
    if configuration.is_unsettled or configuration.plan(trigger).transitions:
        return True
    return run.program.holds_back(configuration.leaves, run.memory.stacks, trigger)
