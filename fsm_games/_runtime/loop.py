"""Run to completion: the queue and the clock. A lone actor has its own loop; a world shares one."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from threading import get_ident
from typing import Any, Protocol

from .._core.errors import EngineError, first_of
from .._core.graph import NO_OBJECTS, Objects
from .._core.limits import MAX_QUEUED_EVENTS, MAX_TIMEOUTS_IN_A_TICK, WATCHED_ROUNDS, runaway
from .._core.members import MISSING
from .._core.memory import PICOSECONDS, SLACK, Memory, rebased, to_picoseconds
from .._core.outcome import FIRED, Outcome
from .._core.run import Fired, Plan, Run
from .._core.step import transact
from .._table.chart import Transition
from .._table.forms import ALWAYS, TICK
from .idle_tasks import warn_of_idle_tasks
from .runs import Attached, become
from .snapshot import Snapshot, snapshot_of, value_at, value_for
from .steps import RESTORE, Step, step_of

_RELEASED = "released()"

Listeners = tuple[Callable[[Step], object], ...]
NOBODY: Listeners = ()
Job = tuple[Run, str, Any]  # the trigger, and its payload


class Driver(Protocol):
    """What makes the wall clock pass game time, and runs tasks: `fsm_games.aio`."""

    def catch_up(self) -> None: ...

    def notice(self, run: Run, fired: Fired | None, payload: Any = None) -> None:
        """Hear of a step, or with None, that a run came, went or was replaced whole."""


class Watcher(Protocol):
    """What `watch` adds to a world. It hears of steps more cheaply than a listener does."""

    def note(
        self, run: Run, trigger: str, payload: Any, result: Outcome | BaseException, fired: Fired
    ) -> None: ...

    def after_a_call(self) -> None: ...


class Backlog:
    """What is left to do after a step. It exists only while a loop is busy."""

    __slots__ = ("current", "errors", "stepping", "thread", "undo", "waiting", "when_idle")

    def __init__(self) -> None:
        self.waiting: deque[Job] = deque()
        self.current: Job | None = None
        self.errors: list[Exception] = []
        self.thread = get_ident()
        self.stepping: Run | None = None
        self.undo: dict[Run, list[tuple[Any, str, Any]]] = {}  # what its updates have overwritten
        self.when_idle: list[Callable[[], object]] = []


class Loop:
    __slots__ = ("backlog", "driver", "has_attached", "now", "objects", "serving")

    listeners = NOBODY  # those who hear of every run
    watchers: tuple[Watcher, ...] = ()

    def __init__(self, now: int = 0) -> None:
        self.serving: Any = None  # the actor or the world whose call is under way
        self.backlog: Backlog | None = None
        self.driver: Driver | None = None
        self.now = now
        self.objects: Objects = NO_OBJECTS
        self.has_attached = False

    # One call at a time

    def serve(self, caller: object, work: Callable[[], object]) -> None:
        """Do `work` and all that follows from it, and then raise the first error."""
        if self.driver is not None:
            self.driver.catch_up()
        if self.serving is not None:
            raise _second_thread()
        try:
            self.serving = caller
            self.open_backlog()
            work()
            error = self.finish()
        except BaseException:
            self.recover()
            raise
        if error is not None:
            raise error

    def is_inside_a_step(self) -> bool:
        """Tell whether the caller is one of this loop's callbacks. Another thread is refused."""
        if self.serving is None:
            return False
        backlog = self.backlog
        if backlog.thread == get_ident() if backlog else self._is_on_the_stack():
            return True
        raise _second_thread()

    def _is_on_the_stack(self) -> bool:
        # To note the thread in every `send` would add a seventh to it, so the rare second call
        # looks for the first instead.
        frame: Any = sys._getframe()  # noqa: SLF001
        while frame is not None:
            if frame.f_code is transact.__code__ and frame.f_locals["run"].loop is self:
                return True
            frame = frame.f_back
        return False

    def get_ready(self) -> None:
        """Before a change that needs no queue: refuse a second thread, and mind the wall clock."""
        if not self.is_inside_a_step() and self.driver is not None:
            self.driver.catch_up()

    def require_outside_a_step(self, what: str) -> None:
        if self.is_inside_a_step():
            raise EngineError(f"{what} inside a callback; do it from the game loop")

    def finish(self) -> Exception | None:
        """Run what waits and be free again. Return the first error, with any others as notes."""
        self.drain()
        backlog = self.open_backlog()
        errors = backlog.errors
        self.rest()
        for function in backlog.when_idle:
            try:
                function()
            except Exception as error:
                errors.append(error)
        return first_of(errors) if errors else None

    def rest(self) -> None:
        self.backlog = self.serving = None

    def recover(self) -> None:
        """Be ready for the next call after Ctrl-C, wherever that struck."""
        if self.serving is not None:
            self._drop_queue()
            self.rest()

    # The queue

    def open_backlog(self) -> Backlog:
        if self.backlog is None:
            self.backlog = Backlog()
        return self.backlog

    def enqueue(self, run: Run, trigger: str, payload: Any) -> None:
        self.open_backlog().waiting.append((run, trigger, payload))

    def expect_released(self, run: Run) -> None:
        """A held event came before anything that is waiting now."""
        self.open_backlog().waiting.appendleft((run, _RELEASED, None))

    def expect_undo(self, run: Run, name: str) -> None:
        """An update is about to set this attribute in place."""
        undo = self.open_backlog().undo.setdefault(run, [])
        undo.append((run.data, name, getattr(run.data, name, MISSING)))

    def _close_undo(self, run: Run, has_failed: bool) -> None:
        for data, name, old in reversed(self.open_backlog().undo.pop(run, ())):
            if has_failed and old is not MISSING:
                setattr(data, name, old)
            elif has_failed:
                with suppress(AttributeError):
                    delattr(data, name)

    def queue_length(self) -> int:
        return len(self.backlog.waiting) if self.backlog else 0

    def queue_limit(self) -> int:
        return MAX_QUEUED_EVENTS

    def attempt(self, run: Run, plan: Plan, payload: Any) -> bool:
        """Take one step. Its error waits for `finish`, so that it costs no other step its turn."""
        backlog = self.backlog or self.open_backlog()
        mark, backlog.stepping = len(backlog.waiting), run
        try:
            transact(run, plan, payload)
        except Exception as error:
            self.fail(run, error, mark)
            return False
        finally:
            backlog.stepping = None
        return True

    def fail(self, run: Run, error: Exception, mark: int = 0) -> None:
        self.forget(run, mark)
        self.open_backlog().errors.append(error)

    def forget(self, run: Run, mark: int) -> None:
        """Drop what a failed step queued for its own run, since the queue was `mark` long."""
        waiting = self.open_backlog().waiting
        added = [waiting.pop() for _ in range(len(waiting) - mark)]
        waiting.extend(job for job in reversed(added) if job[0] is not run)

    def drain(self) -> None:
        backlog = self.backlog
        if backlog is None or not backlog.waiting:
            return
        waiting, allowed = backlog.waiting, self.queue_limit()
        latest: list[Transition] = []
        count = 0
        while waiting:
            run, trigger, payload = backlog.current = waiting[0]
            count += 1
            if count > allowed - WATCHED_ROUNDS and trigger not in (RESTORE, _RELEASED):
                latest += run.configuration.plan(trigger).transitions
            if count > allowed:
                self._drop_queue()
                what = f"more than {allowed:,} events were queued from one step"
                backlog.errors.append(runaway(what, latest))
            else:
                waiting.popleft()
                self._do(run, trigger, payload)

    def _do(self, run: Run, trigger: str, payload: Any) -> None:
        if trigger is RESTORE:
            self.restore(run, payload)
        elif trigger is _RELEASED:
            for trigger, payload in run.memory.released[:1]:  # noqa: B020
                plan = run.configuration.plan(trigger).using_up(_without_first_released)
                self.attempt(run, plan, payload)
        elif type(run) is Attached and not self.try_to_follow(run):
            pass
        elif run.configuration.is_unsettled:
            self.open_backlog().waiting.appendleft((run, trigger, payload))
            self.settle(run)
        else:
            self.attempt(run, run.configuration.plan(trigger), payload)

    def _drop_queue(self) -> None:
        """Held events that were released but have not run are held again, for the next call."""
        backlog = self.open_backlog()
        jobs = [*backlog.waiting, *filter(None, [backlog.current])]
        backlog.waiting.clear()
        for run, _, _ in jobs:
            if (memory := run.memory).released:
                run.memory = memory._replace(held=memory.released + memory.held, released=())
                run.configuration = run.configuration.unsettled()
                self.replaced(run)

    def settle(self, run: Run) -> None:
        """Give an unsettled run's `always()` rows and held events their turn, once."""
        if not self.attempt(run, run.configuration.planner.settling_plan, None):
            run.configuration = run.configuration.interned()
            self.changed(run, ())

    def restore(self, run: Run, snapshot: Snapshot[Any]) -> None:
        configuration, data, memory = value_for(run.configuration.planner, snapshot)
        become(run, configuration, data, rebased(memory, self.now))
        self.replaced(run, snapshot)

    # An attached object's attribute is the truth

    def refresh(self, run: Run, caller: object) -> None:
        """Before an answer or an event: move a run to where its object says that it is."""
        if type(run) is not Attached or not run.is_behind:
            return
        if not self.is_inside_a_step():
            self.serve(caller, lambda: self._follow(run))
        elif run.actor is not self.serving and run is not self.open_backlog().stepping:
            self._follow(run)

    def try_to_follow(self, run: Attached) -> bool:
        """As `refresh`, but an attribute that names no state is an error that waits."""
        try:
            if run.is_behind:
                self._follow(run)
        except Exception as error:
            self.open_backlog().errors.append(error)
            return False
        return True

    def _follow(self, run: Attached) -> None:
        named = getattr(run.data, run.attribute, None)
        try:
            states = [named] if named is None or named == [] else named
            configuration, data, memory = value_at(run.configuration.planner, states, run.data)
        except ValueError as error:
            kind = type(run.data).__name__
            raise ValueError(f"{kind}.{run.attribute} was set to {named!r:.80}: {error}") from None
        become(run, configuration, data, rebased(memory, self.now))
        self.replaced(run)

    # The clock

    def tick(self, caller: object, dt: float, run_frame: Callable[[int], object]) -> None:
        """`run_frame` gets the time at which the tick ends."""
        length = to_picoseconds(dt)
        if self.is_inside_a_step():
            raise EngineError("time cannot pass inside a callback; tick from the game loop")
        self.serve(caller, lambda: run_frame(self.now + length))

    def pass_time_alone(self, run: Run, end: int, dt: float | None) -> None:
        """Fire the timers that are due by `end`, and then, given a `dt`, the `tick()` rows."""
        if run.configuration.is_unsettled:
            self.settle(run)
            self.drain()
        count = 0
        latest: list[Transition] = []
        while run.memory.timers and run.memory.timers[0].due <= end + SLACK:
            count += 1
            if not self.fire_timer(run, end, count, latest):
                break
        self.now = end
        if dt is not None:
            self.attempt(run, run.configuration.plan(TICK), dt)

    def fire_timer(self, run: Run, end: int, count: int, latest: list[Transition]) -> bool:
        """Fire the run's first timer at its own instant. Return False if it has run away."""
        if type(run) is Attached and run.is_behind:
            if self.try_to_follow(run):
                return True
            run.memory = rebased(run.memory, max(end - self.now, PICOSECONDS))
            return False
        timer = run.memory.timers[0]
        plan = run.configuration.planner.timeout_plan(run.configuration, timer)
        if count > MAX_TIMEOUTS_IN_A_TICK - WATCHED_ROUNDS:
            latest += plan.transitions
        if count > MAX_TIMEOUTS_IN_A_TICK:
            run.memory = rebased(run.memory, end - self.now)  # it sits out the rest of the tick
            what = f"more than {MAX_TIMEOUTS_IN_A_TICK:,} timeouts fell due in one tick"
            self.open_backlog().errors.append(runaway(what, latest))
            return False
        self.now = max(self.now, min(timer.due, end))
        self.attempt(run, plan, None)
        self.drain()
        return True

    # Telling others

    def report(
        self,
        run: Run,
        plan: Plan,
        payload: Any,
        outcome: Outcome,
        fired: Fired,
        error: BaseException | None = None,
    ) -> None:
        trigger = plan.trigger
        if self.backlog is not None and self.backlog.undo:
            self._close_undo(run, has_failed=error is not None)
        listeners = (run.listeners or NOBODY) + self.listeners
        if fired or plan.use_up or trigger is ALWAYS:
            self.schedule(run)
        if self.driver is not None:
            self.driver.notice(run, fired, payload)
        # The start is no step, and nor is a settling in which nothing happened.
        if trigger and (trigger is not ALWAYS or fired or error or run.memory.released):
            if listeners:
                step = step_of(run, trigger, payload, outcome, fired, error, plan.task_state)
                self._publish(listeners, step)
            for watcher in self.watchers:
                watcher.note(run, trigger, payload, outcome if error is None else error, fired)
        if self.driver is None and run.configuration.planner.program.has_tasks:
            warn_of_idle_tasks(run, is_starting=not trigger)

    def replaced(self, run: Run, by: Snapshot[Any] | None = None) -> None:
        """A run has become something else, with no step."""
        listeners = (run.listeners or NOBODY) + self.listeners
        self.changed(run, None)
        if listeners:
            self._publish(listeners, step_of(run, RESTORE, by or snapshot_of(run), FIRED))
        for watcher in self.watchers:
            watcher.note(run, RESTORE, None, FIRED, ())

    def changed(self, run: Run, fired: Fired | None) -> None:
        self.schedule(run)
        if self.driver is not None:
            self.driver.notice(run, fired)

    def _publish(self, listeners: Listeners, step: Step) -> None:
        for listener in listeners:
            try:
                listener(step)
            except Exception as raised:  # the step stands, and the caller hears of this after it
                self.open_backlog().errors.append(raised)

    def set_listeners(self, run: Run, listeners: Listeners) -> None:
        program = run.configuration.planner.program
        is_of_interest = self.driver is not None or program.has_tasks or program.changed_names
        run.listeners = listeners or (NOBODY if is_of_interest or self.holds(run) else None)

    # A world overrides these.

    def holds(self, run: Run) -> bool:
        return False

    def schedule(self, run: Run) -> None:
        pass

    def dismiss(self, run: Run) -> None:
        pass


def _second_thread() -> RuntimeError:
    return RuntimeError(
        "a step is running on another thread, and an actor or a world belongs to one thread at "
        "a time; hand the event to that thread, or put a lock around every call"
    )


def _without_first_released(memory: Memory) -> Memory:
    return memory._replace(released=memory.released[1:])


def with_listener(
    listener: Callable[[Step], object],
    get: Callable[[], Listeners],
    put: Callable[[Listeners], None],
) -> Callable[[], None]:
    """Add a listener to a tuple that is kept elsewhere, and return the function that removes it."""

    def hear(step: Step) -> None:  # its own object, since one function may listen twice
        listener(step)

    put((*get(), hear))
    return lambda: put(tuple([each for each in get() if each is not hear]))
