from __future__ import annotations

import copy
from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from .._core.callbacks.payloads import NOTHING, packed
from .._core.errors import EngineError
from .._core.keep.capture import Copier
from .._core.keep.captured import Captured, as_data, hold
from .._core.keep.helpers import COPY_HOOK
from .._core.keep.layouts import Playing
from .._core.keep.walk import NO_OBJECTS
from .._core.outcome import QUEUED, REFUSED, Outcome
from .._core.step.memory import BLANK, Memory, rebased
from .._core.step.options import Judge, Option
from .._core.step.run import BareLoop, Configuration, Fired, Plan, Run, Value
from .._core.step.transaction import transact
from .._core.step.triggers import find_event, find_plan, raise_if_invalid
from .._core.timers.speed import Pace, checked_speed
from .._core.timers.timer import to_picoseconds
from .._table.forms import FAILED, SUCCEEDED
from .._table.names import Name
from .._table.parts import Data
from .attach.attached import Attached
from .attach.helpers import CopyHook
from .clock import catch_up, pass_time_alone, tick
from .holding import note_as_taken, resumed, subject_of
from .listeners import NOBODY, set_listeners
from .loop import LiveRun, Loop
from .pure_step import Stepper
from .snapshot import Snapshot, StateQueries, present_value, snapshot_of, value_for, value_of
from .step_record import RESTORE, Step
from .world.world_run import WorldRun

if TYPE_CHECKING:
    from .world.world import World

# The `always()` rows that fired as an actor started, if any did. A recording counts them as used.
START_ROWS: WeakKeyDictionary[Actor, tuple[int, ...]] = WeakKeyDictionary()
_COPIES_TO_FILL = object()


class Actor(StateQueries[Data], Playing):
    """One running instance of a machine. It belongs to one thread at a time.

    Get one from `Machine.start`, `Machine.resume`, `Machine.attach` or a `World`.
    """

    __slots__ = ("__weakref__", "_run")

    def __init__(self, run: LiveRun, /) -> None:
        self._run = run

    def send(
        self, trigger: object, payload: object = NOTHING, *args: object, **kwargs: object
    ) -> Outcome:
        """Run an event to completion. From inside a callback, queue it instead.

        Raises `InvalidTrigger` if no active state has a row for it.

        Args:
            trigger: The event's name, or an instance of an event class.
            payload: A value for the callbacks. More values, or keywords, travel as one `Args`.
        """
        if args or kwargs:
            payload = packed(payload, args, kwargs)
        elif payload is NOTHING:
            payload = None
        run = self._run
        loop = run.loop
        if loop.serving is None and loop.driver is None and not loop.has_attached:
            try:
                plan = (base := run.configuration).plans[trigger]
            except (KeyError, TypeError):
                pass
            else:
                return loop.serve(self, plan.take or transact, run, plan, payload, base)
        loop.get_ready()
        if run.loop.is_inside_a_step():
            run.loop.open_backlog().add(run, *find_event(run.configuration, trigger, payload))
            return QUEUED
        run.refresh(self)
        return run.loop.serve(self, _find_plan_and_transact, run, trigger, payload)

    def tick(self, dt: float) -> None:
        """Pass `dt` seconds of game time: fire the timers that fall due, then the `tick()` rows."""
        run = self._present()
        loop = run.loop
        if loop.holds(run):
            raise EngineError("this actor is in a World and shares its clock; call world.tick(dt)")
        tick(loop, self, dt, lambda end: pass_time_alone(run, end, dt))

    def catch_up(self, seconds: float) -> float:
        """Pass the `seconds` for which a server was down, for this actor alone, in a world too.

        Only timers fire. A `task` that was cut off begins again, so its state's timeouts do too.
        On entering a state with a task it stops, and returns the seconds that it has not passed.
        """
        length, run = to_picoseconds(seconds), self._present()
        run.loop.require_outside_a_step("time cannot pass")
        return run.loop.do(self, lambda: catch_up(run, length))

    @property
    def data(self) -> Data:
        """The data as it is now."""
        run = self._run
        if run.loop.driver is not None:
            run.loop.tell_the_time()
        return run.data  # type: ignore[no-any-return]

    @property
    def id(self) -> int | None:
        """Its number in its world, which no later actor gets. None if it was never in one."""
        return self._run.id

    @property
    def world(self) -> World | None:
        """The world that it is in, or None."""
        run = self._run
        return getattr(run.loop, "world", None) if run.loop.holds(run) else None

    @property
    def speed(self) -> float:
        """How fast its timers and its `dt` run. At 0 it is frozen, but still takes events."""
        pace = self._run.pace
        return 1 if pace is None else pace.speed

    @speed.setter
    def speed(self, speed: float) -> None:
        run = self._run
        run.loop.get_ready()
        if checked_speed(speed) != self.speed:
            run.pace = Pace.of(speed, run.loop.now, run.now)
            run.loop.retime(run)

    @property
    def triggers(self) -> tuple[Name, ...]:
        """The triggers that have a row here, whatever their guards would say.

        Under `running` it leaves out `succeeded()` and `failed()`, which are a task's to send.
        """
        run = self._present()
        accepted = run.program.accepted_triggers(run.configuration.leaves)
        if run.loop.driver is None or not run.program.has_tasks:
            return accepted
        return tuple([each for each in accepted if each not in (SUCCEEDED, FAILED)])

    def can(
        self, trigger: object, payload: object = NOTHING, *args: object, **kwargs: object
    ) -> bool:
        """Tell whether `send`, given the same arguments, would fire a row. Only guards run."""
        return judge_of(self._present()).can(trigger, packed(payload, args, kwargs))

    def why_not(
        self, trigger: object, payload: object = NOTHING, *args: object, **kwargs: object
    ) -> str | None:
        """Return None if `send`, given the same arguments, would fire a row; or else say why not.

        The `trigger` may also be `tick()`, `always()`, `finished()` or `timeout(...)`.
        """
        return judge_of(self._present()).why_not(trigger, packed(payload, args, kwargs))

    def options(self) -> list[Option]:
        """An `Option` for each row that applies now, in the order in which they would be tried."""
        return [option for _, option in judge_of(self._present()).options()]

    def snapshot(self) -> Snapshot[Data]:
        """Where it is now, with all that is kept of its data, as an immutable value."""
        run = self._present()
        snapshot = snapshot_of(run)
        if type(value_of(snapshot)[1]) is Captured and run.loop.objects is NO_OBJECTS:
            note_as_taken(run.data)  # an update may have given it another object
        return snapshot

    def restore(self, snapshot: Snapshot[Data]) -> None:
        """Become `snapshot`, with no callbacks. From inside a callback it waits, as a send does."""
        run = self._run
        planner, loop = run.configuration.planner, run.loop
        data = value_for(planner, snapshot)[1]
        if type(data) is not Captured:
            planner.program.check_data(data)
        if loop.is_inside_a_step():
            loop.open_backlog().add(run, RESTORE, snapshot)
        else:
            loop.do(self, lambda: run.restore(snapshot))

    def listen(self, listener: Callable[[Step[Data]], object]) -> Callable[[], None]:
        """Call `listener` with a `Step` after each step. Returns a function that stops it."""
        return self._run.listen(listener)

    def _present(self) -> LiveRun:
        """Return the run, brought level with the wall clock and with an attached object."""
        run = self._run
        if run.loop.driver is not None:
            run.loop.tell_the_time()
        if run.loop.has_attached:
            run.refresh(self)
        return run

    @property
    def _configuration(self) -> Configuration:  # type: ignore[override]
        return self._present().configuration

    @property
    def _data(self) -> Any:
        return self._run.data

    @property
    def _memory(self) -> Memory:  # type: ignore[override]
        run = self._present()
        return rebased(run.memory, -run.now)

    # A copy stands alone and has no listeners, unless its whole world is copied. It is made empty
    # and then filled, since its data may lead back to it.

    def __reduce__(self) -> tuple[Any, ...]:
        run = self._run
        attribute = run.attribute
        outline = (
            run.configuration.under(run.configuration.planner),
            run.loop.now,
            self.id,
            attribute,
        )
        return _empty_actor, outline, (run.data, run.memory._replace(released=()), run.pace)

    def __setstate__(self, state: tuple[Any, Memory, Pace | None]) -> None:
        run = self._run
        run.data, run.memory, run.pace = state
        if run.attribute is not None:
            vars(run.data)[COPY_HOOK] = CopyHook(run.data, run.attribute)

    def __copy__(self) -> Actor[Data]:
        make, outline, state = self.__reduce__()
        new: Actor[Data] = make(*outline[:-1], None)  # an object shows the state of one actor
        new.__setstate__(state)
        return new

    def __deepcopy__(self, memo: dict[int, Any]) -> Actor[Data]:
        if isinstance(memo, Copier):
            return self
        make, outline, state = self.__reduce__()
        new: Actor[Data] = make(*outline)
        memo[id(self)] = new
        # Actors whose data leads from one to the next are filled in turn, and not by recursion.
        to_fill = memo.setdefault(id(_COPIES_TO_FILL), [])
        to_fill.append((new, state))
        if len(to_fill) == 1:
            for each, its_state in to_fill:
                each.__setstate__(copy.deepcopy(its_state, memo))
            to_fill.clear()
        return new


class Followed:
    """The base of a tracker, which has an actor that only follows another program's steps."""

    _actor: Actor


def actor_behind(subject: Any) -> Any:
    """What the tools look at: a tracker's actor, brought up to date, or else the subject itself."""
    if not isinstance(subject, Followed):
        return subject
    actor = subject._actor  # noqa: SLF001
    run_of(actor).refresh(actor)
    return actor


def run_of(actor: Actor) -> LiveRun:
    return actor._run  # noqa: SLF001


@subject_of.register
def _(actor: Actor) -> LiveRun:
    return run_of(actor)


def new_actor(kind: type[LiveRun], value: Value, loop: Loop) -> Actor:
    """An actor that carries on from `value`. What was kept of an object is written back."""
    configuration, held, memory = value
    run = kind(configuration, None, rebased(memory, loop.now), loop)
    actor: Actor = Actor(run)
    run.data, run.memory = resumed(held, run.memory, actor)
    configuration.program.check_data(run.data)
    set_listeners(run, NOBODY)
    run.choose_atomicity()
    if loop.objects is NO_OBJECTS:
        note_as_taken(run.data)
    return actor


def enter_initial_states(actor: Actor) -> None:
    """Run a new actor's entry callbacks at once, even from inside another actor's callback."""
    run = run_of(actor)
    loop, plan = run.loop, run.configuration.planner.start_plan

    def fire_and_note(run: Run, payload: object) -> Fired:
        fired: Any = plan.fire(run, payload)
        if len(fired) > 1:
            START_ROWS[actor] = tuple([each.transition.number for each in fired[1:]])
        return fired  # type: ignore[no-any-return]

    def enter() -> None:
        mark = len(loop.open_backlog().waiting)
        try:
            transact(run, Plan(plan.trigger, fire_and_note, ()), None)
        except BaseException as error:
            loop.dismiss(run)
            loop.open_backlog().forget(run, mark)
            if is_nested or not isinstance(error, Exception):
                raise
            loop.open_backlog().add_error(run, error)

    if is_nested := loop.is_inside_a_step():
        enter()
    else:
        loop.do(actor, enter)


def judge_of(run: Run) -> Judge:
    planner = run.configuration.planner.pure
    configuration, data, memory = present_value(run, run.data)
    if configuration.is_unsettled:  # an event would find it settled
        captured = hold(data, run.program.keeping, run.loop.objects)
        stepper = Stepper(planner, minds_effects=False)
        configuration, data, memory = stepper.settled((configuration, captured, memory))
    return Judge(planner, Run(configuration, as_data(data), memory, BareLoop()))


def _find_plan_and_transact(run: LiveRun, trigger: object, payload: object) -> Outcome:
    """Take an event whose plan is not cached under the trigger as it was given."""
    if run.configuration.is_unsettled:
        find_event(run.configuration, trigger, payload)  # a misspelt trigger changes nothing
        run.settle()
    plan, payload = find_plan(run.configuration, trigger, payload)
    outcome = (plan.take or transact)(run, plan, payload)
    if outcome is REFUSED:
        raise_if_invalid(run.configuration, plan, trigger)
    return outcome


def _empty_actor(
    configuration: Configuration, now: int, number: int | None, attribute: str | None
) -> Actor:
    loop = Loop(now)
    run = (WorldRun if attribute is None else Attached)(configuration, None, BLANK, loop)
    run.id = number
    if attribute is not None and isinstance(run, Attached):
        run.bind(attribute)
        loop.has_attached = True
    set_listeners(run, NOBODY)
    run.choose_atomicity()
    return Actor(run)
