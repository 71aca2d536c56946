"""What a step works on: a run, its configuration, and the plans that start from there."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from random import Random
from typing import TYPE_CHECKING, Any

from ..._table.chart import Leaves, Transition
from ..._table.forms import ALWAYS
from ..callbacks.subject import Subject
from ..keep.values import passes_as_a_value
from ..keep.walk import NO_OBJECTS
from ..limits import MAX_ALWAYS_ROUNDS, WATCHED_ROUNDS, runaway
from ..outcome import Outcome
from ..program import Program
from ..timers.buffer import has_buffered, renumbered
from ..timers.speed import Pace
from .memory import Memory, first_due, with_random_state
from .microsteps import Microstep
from .random_state import advanced, draw, seeded
from .undo import Undo, undo_of_an_assignment, undo_of_anything

if TYPE_CHECKING:
    from .planner import Planner

Action = Callable[["Run", Any], Any]  # a callback, or a part of a row that needs the whole run
Fired = Sequence[Microstep]
Fire = Callable[["Run", Any], Fired]  # takes the payload too; no microsteps means that none fired


class Run(Subject):
    """The three values that a step changes, and where it takes place."""

    __slots__ = ("configuration", "listeners", "loop", "pace", "undo")

    def __init__(
        self, configuration: Configuration, data: Any, memory: Memory, loop: BareLoop
    ) -> None:
        self.configuration = configuration
        self.data = data
        self.memory = memory
        self.loop = loop
        self.pace: Pace | None = None
        # How to undo the updates of the step under way. None if its steps are not atomic.
        self.undo: tuple[Undo, ...] | None = None
        # None if steps need not be reported; empty if only the loop wants to hear of them.
        self.listeners: tuple[Callable[[Any], object], ...] | None = None

    @property
    def program(self) -> Program:
        return self.configuration.program

    @property
    def now(self) -> int:
        return self.loop.now if self.pace is None else self.pace.own_time(self.loop.now)

    @property
    def due(self) -> int | None:
        """When its first timer is due, on its loop's clock."""
        due = first_due(self.memory)
        return due if due is None or self.pace is None else self.pace.loop_time(due)

    @property
    def actor(self) -> Any:
        return self.loop.serving

    def new_rng(self) -> Random:
        return self.loop.new_rng(self)

    def before_an_update(self, payload: object) -> None:
        """Note how to undo an update that may change any object."""
        undo, program = self.undo, self.configuration.program
        is_noted = undo is None or (undo and undo[-1][1])
        if not is_noted and (
            type(self.data) in program.flat_classes or not passes_as_a_value(self.data)
        ):
            self.undo = (*undo, undo_of_anything(self.data, payload, program))  # type: ignore[misc]

    def before_an_assignment(self, name: str) -> None:
        if (undo := self.undo) is not None and not (undo and undo[-1][1]):
            self.undo = (*undo, undo_of_an_assignment(self.data, name))

    def fire_always_rows(self, rounds: int = 0) -> list[Microstep]:
        """Fire `always()` and `finished()` rows until none is left. `rounds` have fired."""
        fired: list[Microstep] = []
        latest: list[Transition] = []
        while self.configuration.settles and (
            more := self.configuration.plan(ALWAYS).fire(self, None)
        ):
            fired += more
            rounds += 1
            if rounds > MAX_ALWAYS_ROUNDS - WATCHED_ROUNDS:
                latest += (microstep.transition for microstep in more if microstep.transition)
                if rounds > MAX_ALWAYS_ROUNDS:
                    what = f"always() rows fired {MAX_ALWAYS_ROUNDS:,} times in one step"
                    raise runaway(what, latest)
        return fired

    def offer_held_events(self) -> None:
        """Queue the deferred and buffered events for another try, after a change."""
        memory, program = self.memory, self.program
        if program.buffers:
            memory = self.memory = renumbered(memory)
            if has_buffered(memory.timers):
                self.loop.expect_retry(self)
        if memory.held:
            deferred = program.deferred_triggers(self.configuration.leaves, memory.stacks)
            released = tuple([event for event in memory.held if event[0] not in deferred])
            for _ in released:  # each will be a step of its own
                self.loop.expect_released(self)
            held = tuple([event for event in memory.held if event[0] in deferred])
            self.memory = memory._replace(held=held, released=released + memory.released)


class BareLoop:
    """What a step needs of its loop. This one answers questions; the runtime's adds a queue."""

    __slots__ = ("now", "objects", "serving")

    is_heard = True  # False while nobody follows the steps of a whole world
    is_imagined = False  # True for `Machine.step` and analysis
    source: Any = None  # what the snapshot holds that they started from
    settles_after_frames = True  # False while a recording from before version 5 is replayed

    def __init__(self, now: int = 0) -> None:
        self.now = now
        self.objects = NO_OBJECTS
        self.serving: Any = None  # the actor or the world whose call is under way

    def expect_released(self, run: Run) -> None:
        """A held event of this run is to be the next step."""

    def expect_retry(self, run: Run) -> None:
        """Note that this run's buffered events must be tried again after the step."""

    def pick(self, run: Run, weights: Sequence[Any]) -> int:
        """Draw one of some weighted rows."""
        random_state, index = draw(run.memory.random_state or 0, weights)
        run.memory = with_random_state(run.memory, random_state)
        return index

    def new_rng(self, run: Run) -> Random:
        random_state, bits = advanced(
            seeded(None) if run.memory.random_state is None else run.memory.random_state
        )
        run.memory = with_random_state(run.memory, random_state)
        return Random(bits)

    def schedule(self, run: Any) -> None:
        """Called when a run's states, data or timers may have changed, also by `report`."""

    def report(
        self,
        run: Run,
        plan: Plan,
        payload: object,
        outcome: Outcome,
        fired: Fired,
        error: BaseException | None = None,
    ) -> None:
        """Called when a step is over, unless the run's `listeners` are None."""


class Plan:
    """What one trigger may do from one configuration."""

    __slots__ = ("deferrable", "fire", "take", "task_state", "transitions", "trigger", "use_up")

    def __init__(
        self, trigger: str, fire: Fire, transitions: Sequence[Transition], deferrable: bool = False
    ) -> None:
        self.trigger = trigger
        self.fire = fire
        self.take: Callable[[Run, Plan, Any], Outcome] | None = None  # in place of `transact`
        self.transitions = transitions  # those that may fire
        self.deferrable = deferrable
        self.use_up: Callable[[Memory], Memory] | None = None
        self.task_state: str | None = None  # if it is for the end of that state's task

    def using_up(self, use_up: Callable[[Memory], Memory]) -> Plan:
        """The same plan for an event that waits in the memory, which `use_up` takes it out of."""

        def use_up_and_fire(run: Run, payload: object) -> Fired:
            run.memory = use_up(run.memory)
            return self.fire(run, payload)

        plan = Plan(self.trigger, use_up_and_fire, self.transitions, self.deferrable)
        plan.use_up = use_up
        return plan


class Configuration:
    """The active states. A planner keeps one object for each set of them, with its plans."""

    __slots__ = (
        "__weakref__", "always", "by_key", "done", "frame", "is_quiet", "is_unsettled", "leaves",
        "planner", "plans", "program", "settles", "ticks", "counterpart",
    )  # fmt: skip

    def __init__(self, planner: Planner, leaves: Leaves) -> None:
        self.program = program = planner.program
        self.planner = planner
        self.leaves = leaves
        self.done = leaves[0] in program.endings
        self.ticks = not program.ticking_leaves.isdisjoint(leaves)
        self.settles = not program.settling_leaves.isdisjoint(leaves)
        self.is_unsettled = False
        # Here, a world need only note whether a run ticks, and when its first timer is due.
        self.is_quiet = not (self.done or program.has_tasks or program.buffers)
        self.counterpart: Configuration | None = None  # the last that `under` gave
        self.forget_plans()

    def forget_plans(self) -> None:
        self.plans: dict[object, Plan] = {}  # by what `send` was given
        self.by_key: dict[object, Plan] = {}  # by a trigger, or a timer's state and step
        self.frame: Plan | None = None  # that of a tick
        self.always: Plan | None = None  # that of the `always()` rows

    def plan(self, trigger: str) -> Plan:
        return self.by_key.get(trigger) or self.planner.plan(self.interned(), trigger)

    def interned(self) -> Configuration:
        return self.planner.configuration(self.leaves) if self.is_unsettled else self

    def unsettled(self) -> Configuration:
        """The same states, for a run that did not come to them by a step.

        Its `always()` rows and held events get their turn before its next event. It has no plans,
        so that no other event pays for a check.
        """
        counterpart = Configuration(self.planner, tuple(self.leaves))
        counterpart.is_unsettled, counterpart.is_quiet = True, False
        return counterpart

    def under(self, planner: Planner) -> Configuration:
        """The same states, with the plans of another planner."""
        counterpart = self.counterpart
        if counterpart is None or counterpart.planner is not planner:
            counterpart = self.counterpart = planner.configuration(self.leaves)
        return counterpart.unsettled() if self.is_unsettled else counterpart

    def after(self, microstep: Microstep) -> Configuration:
        if microstep.target is None and len(microstep.leaves) == len(self.leaves):
            microstep.target = self.planner.configuration(microstep.leaves)
        if microstep.target is not None:
            return microstep.target  # type: ignore[no-any-return]
        return ChangingConfiguration(self.planner, list(self.leaves)).after(microstep)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self.planner, tuple(self.leaves), self.is_unsettled)

    def __deepcopy__(self, memo: object) -> Configuration:
        return self.under(self.planner)


class ChangingConfiguration(Configuration):
    """Changes in place while the rows of one step fire, so that n regions cost n, not n squared."""

    __slots__ = ()

    def __init__(self, planner: Planner, leaves: list[str]) -> None:
        self.program, self.planner, self.leaves = planner.program, planner, leaves
        self.done = self.is_unsettled = False  # to end the machine, a row replaces every leaf
        self.forget_plans()

    def interned(self) -> Configuration:
        return self.planner.configuration(self.leaves)

    def under(self, planner: Planner) -> Configuration:
        return planner.configuration(self.leaves)

    def after(self, microstep: Microstep) -> Configuration:
        if len(microstep.leaves) == len(self.leaves):
            return super().after(microstep)
        self.leaves[microstep.span] = microstep.leaves  # type: ignore[index]
        return self


def _rebuilt(planner: Planner, leaves: Leaves, is_unsettled: bool) -> Configuration:
    configuration = planner.configuration(leaves)
    return configuration.unsettled() if is_unsettled else configuration


# All that tells one moment of a run from another. Its timers count from 0.
Value = tuple[Configuration, Any, Memory]
