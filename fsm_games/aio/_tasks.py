"""The tasks of states: one for each visit, begun on entry and cancelled on exit."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any

from .._core.callbacks.call_sites import CallContext
from .._core.errors import add_note
from .._core.step.run import BareLoop, Fired, Run
from .._runtime.backlog import name_the_actor
from .._runtime.loop import LiveRun
from .._table.chart import Node
from .._table.expressions import Role
from .._table.forms import FAILED, SUCCEEDED
from ._block import Block


class Visit:
    """The time that one actor spends in a state that has a task."""

    def __init__(self, run: LiveRun, actor: Any, state: Node, payload: Any) -> None:
        self.run = run
        self.actor = actor
        self.state = state
        self._payload = payload
        self.result: tuple[str, Any] | None = None  # a trigger and its payload
        self.task: asyncio.Task[None] | None = None

    async def work(self) -> None:
        run = self.run
        program = run.program
        [call] = program.bind(
            [self.state.state.task], Role.TASK, CallContext(self.state.place, timed=self.state.key)
        )
        subject = Run(run.configuration, run.data, run.memory, BareLoop(run.now))
        subject.loop.serving = self.actor
        try:
            answer = call(subject, self._payload)
            if not inspect.isawaitable(answer):
                raise TypeError(
                    f"{self.state.place}: its task gave {answer!r:.60}, not a coroutine"
                )
            self.result = SUCCEEDED, await answer
        except Exception as error:
            add_note(error, f"In the task of {self.state.place}")
            self.result = FAILED, error

    @property
    def is_active(self) -> bool:
        return self.run.is_in(self.state)


class Tasks:
    """Runs states' tasks. `deliver` gets each visit whose task ends while its state is active."""

    def __init__(
        self,
        deliver: Callable[[Visit], object],
        report: Callable[[Any, BaseException], object],
        block: Block,
    ) -> None:
        self._deliver = deliver
        self._report = report
        self._block = block
        self._visits: dict[Run, dict[Node, Visit]] = {}
        self._unfinished: set[asyncio.Task[None]] = set()
        # By us. A task's own count of cancellations may be above 0 for reasons of its own.
        self._cancelled: set[asyncio.Task[None]] = set()

    def follow(self, run: LiveRun, actor: Any, fired: Fired | None, payload: object) -> None:
        """Start and cancel tasks after a step or a restore. `actor` is None if it has left."""
        program = run.program
        visits = self._visits.pop(run, {})
        states = program.open_states(run.configuration.leaves, run.memory.stacks) if actor else []
        staying = dict.fromkeys(state for state in states if state.state.task)
        entered = {state for microstep in fired or () for state in microstep.entered}
        for state, visit in list(visits.items()):
            if fired is None or state not in staying or state in entered:
                del visits[state]
                if visit.task is not None:
                    self._cancel(visit.task)
            elif visit.task is None and visit.result is not None:  # it may have been resumed
                asyncio.get_running_loop().call_soon(self._offer, visit)
        for state in staying:
            if state not in visits:
                visits[state] = self._begin(Visit(run, actor, state, payload))
        if visits:
            self._visits[run] = visits

    def _cancel(self, task: asyncio.Task[None]) -> None:
        self._cancelled.add(task)
        task.cancel()

    def _begin(self, visit: Visit) -> Visit:
        async def after_the_step() -> None:
            await asyncio.sleep(0)  # an eager task factory would start it inside the step
            await visit.work()

        visit.task = asyncio.create_task(after_the_step(), name=f"task of {visit.state.place}")
        self._unfinished.add(visit.task)
        visit.task.add_done_callback(lambda task: self._ended(visit, task))
        return visit

    def _ended(self, visit: Visit, task: asyncio.Task[None]) -> None:
        self._unfinished.discard(task)
        was_cancelled_by_us, visit.task = task in self._cancelled, None
        self._cancelled.discard(task)
        trigger, error = visit.result or (None, None)
        if not task.cancelled() and (fatal := task.exception()):  # it is no Exception
            self._fail(visit, fatal)
        elif not self._is_current(visit):
            if was_cancelled_by_us and trigger == FAILED:
                self._fail(visit, error)  # its clean-up failed, and no row can hear of that
        elif task.cancelling() and self._block.is_being_cancelled and _was_cut_short(task, error):
            visit.result = None  # asyncio is shutting down, which is no failure of the task
        else:
            if task.cancelled():  # not by us: what it waited for was cancelled
                cause = f"the task of {visit.state.place} was cancelled"
                visit.result = FAILED, RuntimeError(cause)
            self._offer(visit)

    def _fail(self, visit: Visit, error: Any) -> None:
        name_the_actor(error, visit.run)
        self._report(visit.actor, error)

    def _offer(self, visit: Visit) -> None:
        if self.is_ready(visit):
            self._deliver(visit)

    def is_ready(self, visit: Visit) -> bool:
        """Tell whether it has a result that its state can take now."""
        return self._is_current(visit) and visit.result is not None and visit.is_active

    def _is_current(self, visit: Visit) -> bool:
        return self._visits.get(visit.run, {}).get(visit.state) is visit

    async def close(self) -> None:
        self._visits.clear()
        for task in self._unfinished - self._cancelled:
            self._cancel(task)
        interruption = None
        while self._unfinished:
            try:
                await asyncio.wait(self._unfinished)
            except asyncio.CancelledError as error:  # they must still end before we do
                interruption = error
                for task in self._unfinished:
                    task.cancel()
        if interruption is not None:
            raise interruption


def _was_cut_short(task: asyncio.Task[None], error: object) -> bool:
    return task.cancelled() or isinstance(
        getattr(error, "__context__", None), asyncio.CancelledError
    )
