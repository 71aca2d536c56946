"""The driver that keeps a loop's game time level with the event loop's clock."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from .._core.errors import EngineError, first_of
from .._core.memory import seconds_until, to_picoseconds
from .._core.outcome import REFUSED
from .._core.run import Fired, Run
from .._core.step import transact
from .._runtime.actor import Actor, run_of
from .._runtime.clock import needs_frames, pass_time_alone
from .._runtime.crowd import Crowd, crowd_of
from .._runtime.listeners import set_listeners
from .._runtime.loop import Driver
from .._runtime.runs import LiveRun
from .._runtime.world import World
from .._table.forms import FAILED
from ._tasks import Tasks, Visit

_Predicate = Callable[[], object]


class Clock:
    """What `running` gives."""

    def __init__(self, driver: "_Driver", /) -> None:
        self._driver = driver

    async def until(self, predicate: _Predicate) -> None:
        """Wait for a step that makes `predicate()` true. If it is true already, return at once."""
        await self._driver.until(predicate)


@asynccontextmanager
async def running(subject: Actor[Any] | World, *, fps: float = 60) -> AsyncIterator[Clock]:
    """Inside the block, the wall clock passes game time, and states run their tasks.

    It sleeps until the next timeout, and ticks `fps` times a second only while something needs
    ticks. An error in a timer, or in a task with no `failed()` row to take it, ends the block and
    is raised from it. All tasks have ended by the time that the block has.
    """
    if not 0 < fps < float("inf"):
        raise ValueError(f"fps is a number above 0, not {fps!r}")
    driver = _Driver(subject, 1 / fps)
    try:
        driver.begin()
        yield Clock(driver)
    except asyncio.CancelledError:
        if not driver.has_cancelled:
            raise
    finally:
        await driver.end()


class _Driver:
    def __init__(self, subject: Actor[Any] | World, frame: float) -> None:
        self._subject = subject
        self._alone = run_of(subject) if isinstance(subject, Actor) else None
        self._loop: Any = self._alone.loop if self._alone else crowd_of(subject)  # type: ignore[arg-type]
        if self._alone and self._loop.holds(self._alone):
            raise EngineError("this actor is in a World and shares its clock; run the world")
        if self._loop.driver is not None:
            raise EngineError(f"{subject!r} is running already")
        self._frame = frame
        self._events = asyncio.get_running_loop()
        self._owner: Any = asyncio.current_task()
        self._thread = threading.get_ident()
        self._tasks = Tasks(self._deliver, self._fail)
        self._waiters: dict[asyncio.Future[None], _Predicate] = {}
        self._alarm: asyncio.Handle | None = None
        self._is_planning = self._is_serving = self._is_over = False
        self._caught_up = self._events.time()
        self._last_frame: float | None = None  # None while nothing needs ticks
        self._errors: list[BaseException] = []
        self.has_cancelled = False

    def _runs(self) -> list[LiveRun]:
        return [self._alone] if self._alone else list(self._loop.members.values())

    def begin(self) -> None:
        self._loop.driver = Driver(self.catch_up, self.notice)
        for run in self._runs():
            set_listeners(run, run.listeners)
            self.notice(run, None)

    async def end(self) -> None:
        self._is_over = True
        if not self._errors:
            self.catch_up()
        if self._alarm is not None:
            self._alarm.cancel()
        self._loop.driver = None
        for run in self._runs():
            set_listeners(run, run.listeners)
        for waiter in self._waiters:
            if not waiter.done():
                waiter.set_exception(_ended())
        if self.has_cancelled:
            await _absorb_cancellation()
            if self._owner.uncancel():
                self._errors.insert(
                    0, asyncio.CancelledError()
                )  # someone else has cancelled it too
        await self._tasks.close()
        if self._errors:
            raise first_of(self._errors)

    def _fail(self, error: BaseException) -> None:
        self._errors.append(error)
        if not self.has_cancelled and not self._is_over:
            self.has_cancelled = True
            self._owner.cancel()

    # What the loop calls

    def catch_up(self, dt: float | None = None) -> None:
        """Fire the timers that are due by now, and given a `dt`, the `tick()` rows."""
        if threading.get_ident() != self._thread:
            advice = "use loop.call_soon_threadsafe(actor.send, ...)"
            raise RuntimeError(f"it is running on an event loop in another thread; {advice}")
        if self._is_serving or self._loop.serving is not None:
            return
        now = self._events.time()
        length, self._caught_up = to_picoseconds(max(0, now - self._caught_up)), now
        self._serve(lambda: self._pass_time(self._loop.now + length, dt))

    def _serve(self, work: Callable[[], None]) -> None:
        self._is_serving = True
        try:
            self._loop.do(self._subject, work)
        except Exception as error:
            self._fail(error)
        finally:
            self._is_serving = False

    def _pass_time(self, end: int, dt: float | None) -> None:
        if self._alone:
            pass_time_alone(self._alone, end, dt)
        else:
            self._loop.pass_time(end, dt)

    def notice(self, run: Run, fired: Fired | None, payload: Any = None) -> None:
        is_here = run is self._alone or self._loop.holds(run)
        actor = (self._subject if self._alone else run.actor) if is_here else None
        if fired is None or (fired and run.configuration.planner.program.has_tasks):
            self._tasks.follow(run, actor, fired, payload)
        for waiter, predicate in self._waiters.items():
            if not waiter.done():
                try:
                    if predicate():
                        waiter.set_result(None)
                except Exception as error:
                    waiter.set_exception(error)
        self._plan_soon()

    # Sleeping

    def _plan_soon(self) -> None:
        if not self._is_planning and not self._is_over:
            self._is_planning = True
            self._events.call_soon(self._plan)

    def _plan(self) -> None:
        self._is_planning = False
        if self._alarm is not None:
            self._alarm.cancel()
        if self._is_over:
            return
        due, wants_frames = self._needs()
        times = [] if due is None else [self._caught_up + seconds_until(due, self._loop.now)]
        if wants_frames:
            self._last_frame = self._caught_up if self._last_frame is None else self._last_frame
            times.append(self._last_frame + self._frame)
        else:
            self._last_frame = None
        self._alarm = self._events.call_at(min(times), self._wake) if times else None

    def _needs(self) -> tuple[int | None, bool]:
        if isinstance(self._loop, Crowd):
            return self._loop.first_due, self._loop.needs_frames
        run: Any = self._alone
        return run.due, needs_frames(run) or run.configuration.is_unsettled

    def _wake(self) -> None:
        now, last = self._events.time(), self._last_frame
        is_a_frame = last is not None and now >= last + self._frame * 0.999
        if is_a_frame:
            self._last_frame = now
        self.catch_up(now - last if last is not None and is_a_frame else None)
        self._plan_soon()

    # Tasks and waiters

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

    async def until(self, predicate: _Predicate) -> None:
        if predicate():
            return
        if self._is_over:
            raise _ended()
        waiter = self._events.create_future()
        self._waiters[waiter] = predicate
        try:
            await waiter
        finally:
            del self._waiters[waiter]


async def _absorb_cancellation() -> None:
    """If the block ended before our own cancellation reached it, take that here."""
    with suppress(asyncio.CancelledError):
        await asyncio.sleep(0)


def _ended() -> RuntimeError:
    return RuntimeError("the `running` block has ended, so no step will come")
