"""Run to completion: the queue and the clock. A lone actor has its own; a world shares one."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING, Any, Protocol, cast

from .._table.chart import Link
from .errors import EngineError
from .events import Event, TimeoutEvent
from .limits import MAX_QUEUED_EVENTS, MAX_TIMEOUTS_IN_A_TICK, WATCHED_ROUNDS, runaway
from .memory import SLACK, rebased, to_picoseconds, with_timers

if TYPE_CHECKING:
    from .actor import Actor

_MOST_NOTES = 100


class Job(Protocol):
    def process(self, actor: Actor[Any], payload: Any) -> object: ...


class Backlog:
    """What is left to do after a step. It exists only while there is something."""

    __slots__ = ("errors", "waiting")

    def __init__(self) -> None:
        self.waiting: deque[tuple[Actor[Any], Job, object]] = deque()
        self.errors: list[Exception] = []


class Loop:
    __slots__ = ("backlog", "busy", "in_tick", "now")

    effects = True

    def __init__(self, now: int = 0) -> None:
        self.backlog: Backlog | None = None
        self.busy = False
        self.in_tick = False  # the payload is a dt, which optional parameters do not get
        self.now = now

    def open_backlog(self) -> Backlog:
        if self.backlog is None:
            self.backlog = Backlog()
        return self.backlog

    def enqueue(self, actor: Actor[Any], job: Job, payload: object) -> None:
        self.open_backlog().waiting.append((actor, job, payload))

    def enqueue_first(self, actor: Actor[Any], job: Job, payload: object) -> None:
        """For a held event: it came before anything that is waiting now."""
        self.open_backlog().waiting.appendleft((actor, job, payload))

    def queue_length(self) -> int:
        return len(self.backlog.waiting) if self.backlog else 0

    def forget(self, actor: Actor[Any], mark: int) -> None:
        """Drop what a failed step queued for its own actor, since the queue was `mark` long."""
        waiting = self.open_backlog().waiting
        added = [waiting.pop() for _ in range(len(waiting) - mark)]
        waiting.extend(job for job in reversed(added) if job[0] is not actor)

    def fail(self, actor: Actor[Any], error: Exception, mark: int = 0) -> None:
        self.forget(actor, mark)
        self.open_backlog().errors.append(error)

    def attempt(self, actor: Actor[Any], job: Job, payload: object) -> None:
        mark = self.queue_length()
        try:
            job.process(actor, payload)
        except Exception as error:
            self.fail(actor, error, mark)

    def run(self, actor: Actor[Any], job: Job, payload: object) -> None:
        """Do a job and all that follows from it, or queue it if a step is under way."""
        self.enqueue(actor, job, payload)
        if not self.busy:
            self.busy = True
            try:
                self.finish()
            finally:
                self.reset()

    def start(self, actor: Actor[Any]) -> None:
        """Enter a new actor's initial states at once, even from inside another's callback."""
        outermost, self.busy = not self.busy, True
        mark = self.queue_length()
        try:
            try:
                actor._enter_initial_states()
                self.reschedule(actor)
            except BaseException as error:
                self.dismiss(actor)
                self.forget(actor, mark)
                if not outermost or not isinstance(error, Exception):
                    raise
                self.open_backlog().errors.append(error)
            if outermost:
                self.finish()
        finally:
            if outermost:
                self.reset()

    def drain(self) -> None:
        if self.backlog is None:
            return
        waiting, allowed = self.backlog.waiting, self.queue_limit()
        in_tick, self.in_tick = self.in_tick, False
        latest: list[Link] = []
        count = 0
        while waiting:
            actor, job, payload = waiting.popleft()
            count += 1
            if count > allowed - WATCHED_ROUNDS and isinstance(job, Event):
                latest += (transition.link for transition in job.offered(actor._lanes))
            if count > allowed:
                waiting.clear()
                what = f"more than {allowed:,} events were queued from one step"
                self.backlog.errors.append(runaway(what, latest))
            else:
                self.attempt(actor, job, payload)
        self.in_tick = in_tick
        if not self.backlog.errors:
            self.backlog = None

    def finish(self) -> None:
        """Run what waits, then raise the first error, with any others as notes."""
        self.drain()
        if self.backlog is not None:
            first, *others = self.backlog.errors
            for other in others[:_MOST_NOTES]:
                first.add_note(f"Also raised: {type(other).__name__}: {other}")
            if len(others) > _MOST_NOTES:
                first.add_note(f"Also raised: {len(others) - _MOST_NOTES:,} more errors")
            raise first

    def reset(self) -> None:
        """Be ready for the next call, however this one ended."""
        self.backlog = None
        self.busy = self.in_tick = False

    def queue_limit(self) -> int:
        return MAX_QUEUED_EVENTS

    def reschedule(self, actor: Actor[Any]) -> None:
        """Hear that an actor's states or timers changed. Only a world needs to."""

    def dismiss(self, actor: Actor[Any]) -> None:
        """Let go of an actor. Only a world holds any."""

    def begin_tick(self, dt: float) -> int:
        end = self.now + to_picoseconds(dt)
        if self.busy:
            raise EngineError("time cannot pass inside a callback; tick from the game loop")
        self.busy = True
        return end

    def tick_alone(self, actor: Actor[Any], dt: float) -> None:
        end = self.begin_tick(dt)
        try:
            count = 0
            latest: list[Link] = []
            while actor._memory.timers and actor._memory.timers[0].due <= end + SLACK:
                count += 1
                if not self.run_timer(actor, end, count, latest):
                    break
            self.now, self.in_tick = end, True
            self.attempt(actor, actor._machine._tick, dt)
            self.finish()
        finally:
            self.reset()

    def run_timer(self, actor: Actor[Any], end: int, count: int, latest: list[Link]) -> bool:
        """Fire the actor's first timer at its own instant. Return False if it has run away."""
        memory, engine = actor._memory, actor._machine._engine
        timer = memory.timers[0]
        event = cast(TimeoutEvent, engine.events[timer.trigger])
        state = engine.chart.nodes[timer.state]
        if count > MAX_TIMEOUTS_IN_A_TICK - WATCHED_ROUNDS:
            latest += (transition.link for transition in event.own_rows(actor, state))
        if count > MAX_TIMEOUTS_IN_A_TICK:
            actor._memory = rebased(memory, end - self.now)  # it sits out the rest of the tick
            what = f"more than {MAX_TIMEOUTS_IN_A_TICK:,} timeouts fell due in one tick"
            self.open_backlog().errors.append(runaway(what, latest))
            return False
        self.now = max(self.now, min(timer.due, end))
        # The timer goes before the transaction starts, so a rollback cannot bring it back.
        actor._memory = with_timers(memory, memory.timers[1:])
        self.reschedule(actor)
        self.attempt(actor, event, state)
        self.drain()
        return True


class PureLoop(Loop):
    """For an actor that only works out values, and so skips effects."""

    __slots__ = ()

    effects = False
