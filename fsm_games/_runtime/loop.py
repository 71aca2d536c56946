"""One call at a time. A lone actor has its own loop; a world shares one.

The queue is in `backlog.py`, the clock in `clock.py`, and those who hear in `listeners.py`.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from threading import get_ident
from typing import Any, NamedTuple, TypeVar
from weakref import WeakSet

from .._core.errors import EngineError, first_of, uninterrupted
from .._core.limits import MAX_QUEUED_EVENTS
from .._core.step.memory import Memory, rebased
from .._core.step.run import BareLoop, Configuration, Fired, Run
from .._table.chart import Node
from .backlog import Backlog
from .holding import restored
from .listeners import NOBODY, Observer, replaced, report, set_listeners, with_listener
from .snapshot import Snapshot, value_for
from .step_record import Step

Result = TypeVar("Result")

# Ctrl-C may strike between a step and its listeners. These cannot afford to miss one.
HEAR_OF_CTRL_C: WeakSet[Any] = WeakSet()


class LiveRun(Run):
    """The run of an actor, or of a pure step. `Attached` overrides what is idle here."""

    __slots__ = ()

    loop: Loop
    id: int | None = None  # in its world
    wants_frames = True
    is_behind = False  # the attribute has been set to something else from outside

    def follow_attribute(self) -> bool:
        """Go where the attribute says. If that is no state, queue an error and return False."""
        return True

    def refresh(self, caller: object) -> None:
        """Follow the attribute before an answer or an event."""

    def become(self, configuration: Configuration, data: Any, memory: Memory) -> None:
        """Take other values, with no step. An object that it already has stays its data."""
        self.data, self.memory = restored(data, memory, self)
        self.configuration = configuration

    def restore(self, snapshot: Snapshot) -> None:
        configuration, data, memory = value_for(self.configuration.planner, snapshot)
        uninterrupted(partial(self.become, configuration, data, rebased(memory, self.now)))
        replaced(self, snapshot)

    def choose_atomicity(self) -> None:
        """Call it when a run has been made, has joined or left a world, or has another machine."""
        atomic = self.program.atomic
        is_alone = self.id is None or not self.loop.holds(self)
        self.undo = () if atomic or (atomic is None and is_alone) else None

    def is_in(self, state: Node) -> bool:
        return self.program.chart.is_active(state, self.configuration.leaves)

    def listen(self, listener: Callable[[Step], object]) -> Callable[[], None]:
        return with_listener(
            listener, lambda: self.listeners or NOBODY, lambda new: set_listeners(self, new)
        )

    def settle(self) -> None:
        """If no step led to its states, give its `always()` rows and held events their turn."""
        if self.configuration.is_unsettled:
            self.loop.open_backlog().settle(self)
            self.loop.drain()


class Driver(NamedTuple):
    """How `fsm_games.aio` makes the wall clock pass game time, and runs tasks."""

    catch_up: Callable[[], None]
    # It hears of a step and its payload, or with None, that a run came, went or was replaced.
    notice: Callable[[LiveRun, Fired | None, Any], None]
    thread: int


class Loop(BareLoop):
    __slots__ = ("backlog", "driver", "has_attached", "thread")

    listeners = NOBODY  # those who hear of every run
    observers: tuple[Observer, ...] = ()

    def __init__(self, now: int = 0) -> None:
        super().__init__(now)
        self.thread = 0  # that of the call under way, or of the last one
        self.backlog: Backlog | None = None
        self.driver: Driver | None = None
        self.has_attached = False

    def serve(
        self,
        caller: object,
        work: Callable[[Any, Any, Any], Result],
        run: Any,
        plan: object,
        payload: object,
        base: Configuration | None = None,
    ) -> Result:
        """Do `work(run, plan, payload)` and all that follows from it. Then raise the first error.

        `base` is the configuration that the plan is for, which another thread may have just left.
        """
        thread = get_ident()
        # Python switches threads only at calls and loops, so this looks and claims in one move.
        if self.serving is not None or (base is not None and base is not run.configuration):
            raise _second_thread()
        try:
            self.thread = thread
            self.serving = caller
            try:
                result = work(run, plan, payload)
            except Exception as raised:
                self.open_backlog().fail(run, raised)
            if self.backlog is None:
                self.serving = None
                return result
            error = self._finish(self.backlog)
        except BaseException:
            if self.thread == thread:  # or another has claimed it since it was freed
                self.recover()
            raise
        if error is not None:
            raise error
        return result

    def do(self, caller: object, work: Callable[[], Result]) -> Result:
        """Serve work that is not one event, such as a tick, once level with the wall clock."""
        if self.driver is not None:
            self.driver.catch_up()

        def with_a_backlog(*_: None) -> Result:
            self.open_backlog()
            return work()

        return self.serve(caller, with_a_backlog, None, None, None)

    def _finish(self, backlog: Backlog) -> Exception | None:
        """Run what waits and be free again. Return the first error, with any others as notes."""
        self.drain()
        self.rest()
        for function in backlog.when_idle:
            try:
                function()
            except Exception as error:
                backlog.add_error(None, error)
        return first_of([error for _, error in backlog.errors]) if backlog.errors else None

    def rest(self) -> None:
        self.backlog, self.serving = None, None

    def recover(self) -> None:
        """Be ready for the next call after Ctrl-C, wherever that struck."""
        if self.serving is None:
            return
        self.open_backlog().drop()
        self.rest()
        for follower in list(HEAR_OF_CTRL_C):
            follower.after_ctrl_c(self)

    def is_inside_a_step(self) -> bool:
        """Tell whether the caller is one of this loop's callbacks. Another thread is refused."""
        thread = get_ident()
        if self.serving is not None and self.thread != thread:
            raise _second_thread()
        return self.serving is not None

    def get_ready(self) -> None:
        """Refuse a second thread and catch up with the wall clock, before any other change."""
        if not self.is_inside_a_step() and self.driver is not None:
            self.driver.catch_up()

    def tell_the_time(self) -> None:
        """Catch up with the wall clock before a query. From another thread, fire nothing."""
        if self.driver is not None and self.driver.thread == get_ident():
            self.driver.catch_up()

    def require_outside_a_step(self, what: str) -> None:
        if self.is_inside_a_step():
            raise EngineError(f"{what} inside a callback; do it from the game loop")

    def open_backlog(self) -> Backlog:
        if self.backlog is None:
            self.backlog = Backlog(self)
        return self.backlog

    # What a step asks of its loop

    report = report

    def expect_released(self, run: Any) -> None:
        self.open_backlog().add_released(run)

    def expect_retry(self, run: Any) -> None:
        self.open_backlog().add_retry(run)

    # A world overrides these.

    def drain(self) -> None:
        if self.backlog is not None and self.backlog.waiting:
            self.backlog.drain()

    def queue_limit(self) -> int:
        return MAX_QUEUED_EVENTS

    def holds(self, run: LiveRun) -> bool:
        return False

    def note_who_hears(self) -> None:
        """Call it after changing the listeners, the observers or the driver."""

    def retime(self, run: LiveRun) -> None:
        """Called when a run's speed or own time has changed, perhaps during its step."""
        if self.driver is not None:
            self.driver.notice(run, (), None)

    def dismiss(self, run: LiveRun) -> None:
        pass


def _second_thread() -> RuntimeError:
    return RuntimeError(
        "a step is running on another thread, and an actor or a world belongs to one thread at "
        "a time; hand the event to that thread, or put a lock around every call"
    )
