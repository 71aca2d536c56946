"""Run to completion: what is left to do while a loop is busy."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from .._core.errors import add_note
from .._core.limits import WATCHED_ROUNDS, runaway
from .._core.step.candidates import select
from .._core.step.memory import Memory
from .._core.step.run import BareLoop, Plan, Run
from .._core.step.transaction import transact
from .._core.timers.buffer import buffered, without_buffered
from .._table.chart import Transition
from .listeners import changed, replaced
from .step_record import RESTORE

if TYPE_CHECKING:
    from .loop import LiveRun, Loop

_RELEASED, _RETRY, _PAUSE = "released()", "retry()", "pause()"
_NO_EVENTS = (RESTORE, _RELEASED, _RETRY, _PAUSE)

Job = tuple["LiveRun", str, Any]  # the trigger, and its payload


class Backlog:
    __slots__ = (
        "_current",
        "_loop",
        "_spared",
        "errors",
        "stepping",
        "waiting",
        "when_idle",
    )

    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self.waiting: deque[Job] = deque()
        self._current: Job | None = None
        self.stepping: Run | None = None
        self.errors: list[tuple[Any, Exception]] = []  # each with its actor, if it has one
        self._spared: dict[int, Job] = {}  # what listeners sent on hearing of a failure
        self.when_idle: list[Callable[[], object]] = []

    def add(self, run: LiveRun, trigger: str, payload: object) -> None:
        self.waiting.append((run, trigger, payload))

    def add_released(self, run: LiveRun) -> None:
        """A held event came before anything that is waiting now."""
        self.waiting.appendleft((run, _RELEASED, None))

    def add_retry(self, run: LiveRun) -> None:
        self.waiting.appendleft((run, _RETRY, None))

    def add_a_pause(self, run: LiveRun) -> None:
        """Make a frame stop and drain the queue after this step, even if the step fails."""
        self.waiting.append((run, _PAUSE, None))

    # One step

    def attempt(self, run: Run, plan: Plan, payload: object) -> bool:
        """Take one step. Its error waits for the end, so that it costs no other step its turn."""
        mark, self.stepping = len(self.waiting), run
        try:
            (plan.take or transact)(run, plan, payload)
        except Exception as error:
            self.fail(run, error, mark)
            return False
        finally:
            self.stepping = None
        return True

    def settle(self, run: LiveRun) -> None:
        """Give an unsettled run's `always()` rows and held events their turn, once."""
        if not self.attempt(run, run.configuration.planner.settling_plan, None):
            run.configuration = run.configuration.interned()
            changed(run, ())

    def retry(self, run: LiveRun) -> None:
        """Fire the oldest buffered event that a row will take. To find none is no step."""
        for timer in buffered(run.memory.timers):
            trigger, planner = timer.trigger, run.configuration.planner.pure
            asked = Run(run.configuration.under(planner), run.data, run.memory, BareLoop(run.now))
            with suppress(Exception):  # the step will raise it, where it is reported
                if not select(
                    planner.by_region(asked.configuration.leaves, trigger), asked, timer.payload
                ):
                    continue
            plan = run.configuration.plan(trigger).using_up(
                partial(without_buffered, trigger=trigger)
            )
            plan.deferrable = False
            self.attempt(run, plan, timer.payload)
            return

    def fail(self, run: Run | None, error: Exception, mark: int = 0) -> None:
        self.forget(run, mark)
        self.add_error(run, error)

    def add_error(self, run: Run | None, error: Exception) -> None:
        name_the_actor(error, run)
        self.errors.append((run and run.actor, error))

    def hand_errors_to(self, errors: list[tuple[Any, Exception]]) -> None:
        """Move the errors to this list, so that the call under way does not raise them."""
        errors += self.errors
        self.errors.clear()

    def forget(self, run: Run | None, mark: int) -> None:
        """Drop what a failed step queued for its own run, since the queue was `mark` long."""
        added = [self.waiting.pop() for _ in range(len(self.waiting) - mark)]
        spared, self._spared = self._spared, {}
        for job in reversed(added):
            if job[0] is not run or job[1] is _PAUSE or id(job) in spared:
                self.waiting.append(job)

    def spare_since(self, mark: int) -> None:
        self._spared = {id(job): job for job in islice(self.waiting, mark, None)}

    # The queue

    def drain(self) -> None:
        waiting, allowed = self.waiting, self._loop.queue_limit()
        latest: list[Transition] = []
        count = 0
        while waiting:
            run, trigger, payload = self._current = waiting[0]
            count += 1
            if count > allowed - WATCHED_ROUNDS and trigger not in _NO_EVENTS:
                latest += run.configuration.plan(trigger).transitions
            if count > allowed:
                self.drop()
                what = f"more than {allowed:,} events were queued from one step"
                self.add_error(run, runaway(what, latest))
            else:
                waiting.popleft()
                self._do(run, trigger, payload)

    def _do(self, run: LiveRun, trigger: str, payload: Any) -> None:
        if trigger is RESTORE:
            run.restore(payload)
        elif trigger is _RELEASED:
            for trigger, payload in run.memory.released[:1]:  # noqa: B020
                plan = run.configuration.plan(trigger).using_up(_without_first_released)
                self.attempt(run, plan, payload)
        elif trigger is _RETRY:
            self.retry(run)
        elif trigger is _PAUSE or not run.follow_attribute():
            pass
        elif run.configuration.is_unsettled:
            self.waiting.appendleft((run, trigger, payload))
            self.settle(run)
        else:
            self.attempt(run, run.configuration.plan(trigger), payload)

    def drop(self) -> None:
        """Empty the queue. Deferred events that were released but have not run wait again."""
        jobs = [*self.waiting, *filter(None, [self._current])]
        self.waiting.clear()
        for run, _, _ in jobs:
            if (memory := run.memory).released:
                run.memory = memory._replace(held=memory.released + memory.held, released=())
                run.configuration = run.configuration.unsettled()
                replaced(run)


def name_the_actor(error: BaseException, run: Run | None) -> None:
    if (number := getattr(run, "id", None)) is not None:
        add_note(error, f"In actor {number}")


def _without_first_released(memory: Memory) -> Memory:
    return memory._replace(released=memory.released[1:])
