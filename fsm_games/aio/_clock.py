"""`running`, and the driver that keeps a loop's game time level with the event loop's clock."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from .._core.callbacks.signatures import suspension_fault
from .._core.errors import EngineError
from .._core.outcome import REFUSED
from .._core.step.run import Fired
from .._core.step.transaction import transact
from .._core.timers.timer import to_picoseconds, to_seconds
from .._runtime.actor import Actor, run_of
from .._runtime.clock import needs_frames, pass_time_alone
from .._runtime.listeners import set_listeners
from .._runtime.loop import Driver, LiveRun, Loop
from .._runtime.world.scheduler import Scheduler, scheduler_of
from .._runtime.world.world import World
from .._table.forms import FAILED
from ._block import Block
from ._tasks import Tasks, Visit
from ._waiters import Predicate, Waiters

OnError = Callable[[Actor, Exception], object]


class Clock:
    """What `running` gives."""

    def __init__(self, driver: "_Driver", /) -> None:
        self._driver = driver

    async def until(self, predicate: Predicate, *, actor: Actor | None = None) -> None:
        """Wait for a step that makes `predicate()` true. If it is true already, return at once.

        With an `actor`, it looks only after that actor's steps, so many waiters cost no more each.
        """
        if predicate():
            return
        run = None if actor is None else run_of(actor)
        if run is not None and not self._driver.drives(run):
            raise ValueError(f"{actor!r} is not running on this clock, so no step of it will come")
        await self._driver.waiters.wait(predicate, run)


@asynccontextmanager
async def running(
    subject: Actor | World, *, fps: float = 60, on_error: OnError | None = None
) -> AsyncIterator[Clock]:
    """Inside the block, the wall clock passes game time, and states run their tasks.

    It sleeps until the next timeout. All tasks have ended by the time that the block has.

    Args:
        subject: An actor or a world.
        fps: The ticks in a second, while something needs ticks.
        on_error: `on_error(actor, error)` gets an error in a timer, or in a task that no `failed()`
            row takes, and all else goes on. Without it, the error ends the block.
    """
    if not 0 < fps < float("inf"):
        raise ValueError(f"fps is a number above 0, not {fps!r}")
    if on_error is not None and (fault := suspension_fault(on_error)):
        raise TypeError(f"on_error {fault}")
    block = Block()
    driver = _Driver(subject, 1 / fps, block, on_error)
    try:
        driver.begin()
        yield Clock(driver)
    except asyncio.CancelledError:
        if not block.has_cancelled:
            raise
    finally:
        await driver.end()


class _Driver:
    def __init__(
        self, subject: Actor | World, frame: float, block: Block, on_error: OnError | None
    ) -> None:
        self._subject = subject
        self._alone = run_of(subject) if isinstance(subject, Actor) else None
        self._loop: Loop = self._alone.loop if self._alone else scheduler_of(subject)  # type: ignore[arg-type]
        if self._alone and self._loop.holds(self._alone):
            raise EngineError("this actor is in a World and shares its clock; run the world")
        if self._loop.driver is not None:
            raise EngineError(f"{subject!r} is running already")
        self._frame, self._block, self._on_error = frame, block, on_error
        self._events = asyncio.get_running_loop()
        self._tasks = Tasks(self._deliver, self._report, block)
        self.waiters = Waiters()
        self._thread = threading.get_ident()
        self._alarm: asyncio.Handle | None = None
        self._is_planning = self._is_serving = False
        self._caught_up = self._events.time()
        self._last_frame: float | None = None  # None while nothing needs ticks

    def _runs(self) -> list[LiveRun]:
        if isinstance(self._loop, Scheduler):
            return list(self._loop.members.values())
        return [self._alone] if self._alone else []

    def drives(self, run: LiveRun) -> bool:
        return run is self._alone or self._loop.holds(run)

    def begin(self) -> None:
        self._loop.driver = Driver(self.catch_up, self.notice, self._thread)
        self._loop.note_who_hears()
        for run in self._runs():
            set_listeners(run, run.listeners)
            self.notice(run, None, None)

    async def end(self) -> None:
        self._block.is_over = True
        if not self._block.errors:
            self.catch_up()
        if self._alarm is not None:
            self._alarm.cancel()
        self._loop.driver = None
        self._loop.note_who_hears()
        for run in self._runs():
            set_listeners(run, run.listeners)
        self.waiters.close()
        await self._block.take_back_cancellation()
        await self._tasks.close()
        self._block.raise_any()

    def _report(self, actor: Any, error: BaseException) -> None:
        if self._on_error is None or actor is None or not isinstance(error, Exception):
            self._block.fail(error)
            return
        try:
            self._on_error(actor, error)
        except Exception as raised:
            self._block.fail(raised)

    # What the loop calls

    def catch_up(self) -> None:
        """Fire the timers that are due by now."""
        if threading.get_ident() != self._thread:
            advice = "use loop.call_soon_threadsafe(actor.send, ...)"
            raise RuntimeError(f"it is running on an event loop in another thread; {advice}")
        if not self._is_serving and self._loop.serving is None:
            self._pass_time(self._events.time(), None)

    def _pass_time(self, now: float, dt: float | None) -> None:
        length = to_picoseconds(max(0, now - self._caught_up))
        self._caught_up, end = max(now, self._caught_up), self._loop.now + length
        if isinstance(self._loop, Scheduler):
            self._serve(partial(self._loop.pass_time, end, dt))
        elif self._alone:
            self._serve(partial(pass_time_alone, self._alone, end, dt))

    def _serve(self, work: Callable[[], None]) -> None:
        """Do work that no caller waits for, and report each error with its actor."""
        errors: list[tuple[Any, Exception]] = []

        def work_and_take_errors() -> None:
            work()
            self._loop.drain()
            self._loop.open_backlog().hand_errors_to(errors)

        self._is_serving = True
        try:
            self._loop.do(self._subject, work_and_take_errors)
        except Exception as error:
            errors.append((None, error))
        finally:
            self._is_serving = False
        for actor, raised in errors:
            self._report(actor, raised)

    def notice(self, run: LiveRun, fired: Fired | None, payload: object) -> None:
        actor = (self._subject if self._alone else run.actor) if self.drives(run) else None
        if fired is None or (fired and run.program.has_tasks):
            self._tasks.follow(run, actor, fired, payload)
        self.waiters.look(run)
        self._plan_soon()

    # Sleeping

    def _plan_soon(self) -> None:
        if not self._is_planning and not self._block.is_over:
            self._is_planning = True
            self._events.call_soon(self._plan)

    def _plan(self) -> None:
        self._is_planning = False
        if self._alarm is not None:
            self._alarm.cancel()
        if self._block.is_over:
            return
        due, wants_frames = self._needs()
        times = [] if due is None else [self._caught_up + to_seconds(due - self._loop.now)]
        if wants_frames:
            self._last_frame = self._caught_up if self._last_frame is None else self._last_frame
            times.append(self._last_frame + self._frame)
        else:
            self._last_frame = None
        self._alarm = self._events.call_at(min(times), self._wake, min(times)) if times else None

    def _needs(self) -> tuple[int | None, bool]:
        if isinstance(self._loop, Scheduler):
            return self._loop.first_due, self._loop.needs_frames
        [run] = self._runs()
        return run.due, needs_frames(run) or run.configuration.is_unsettled

    def _wake(self, planned: float) -> None:
        # An event loop with a coarse clock, such as uvloop, wakes us a little early. To sleep for
        # the rest would be to spin.
        now, last = max(self._events.time(), planned), self._last_frame
        dt = now - last if last is not None and now >= last + self._frame * 0.999 else None
        if dt is not None:
            self._last_frame = now
        self._pass_time(now, dt)
        self._plan_soon()

    def _deliver(self, visit: Visit) -> None:
        self.catch_up()  # a timeout that was due first wins
        if not self._tasks.is_ready(visit):
            return
        assert visit.result is not None
        (trigger, payload), visit.result, run = visit.result, None, visit.run
        plan = run.configuration.planner.task_plan(
            run.configuration.interned(), trigger, visit.state
        )

        def take() -> None:
            try:
                if transact(run, plan, payload) is REFUSED and trigger == FAILED:
                    raise payload
            except Exception as error:
                self._loop.open_backlog().fail(run, error)

        self._serve(take)
