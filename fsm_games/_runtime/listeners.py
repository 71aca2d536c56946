"""Tell all who follow a run of its steps: its world, its driver, its listeners and the page."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from types import CoroutineType
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import ref

from .._core.callbacks.signatures import suspension_fault
from .._core.keep.captured import Captured
from .._core.outcome import DEFERRED, FIRED, Outcome
from .._core.step.run import Fired, Plan
from .._table.forms import ALWAYS
from .snapshot import Snapshot, value_of
from .step_record import RESTORE, Step, hold_on_to, position_of, step_of

if TYPE_CHECKING:
    from .loop import LiveRun, Loop

Listeners = tuple[Callable[[Step], object], ...]
NOBODY: Listeners = ()
_PATIENCE = 1.0  # seconds that a new actor may wait for `running`
_ADVICE = "let a plain listener put the step in an asyncio.Queue, or start a task"


class Observer(NamedTuple):
    """What `watch` adds to a world. It hears of steps more cheaply than a listener does."""

    note: Callable[[LiveRun, str, Any, Outcome | BaseException, Fired], None]
    after_a_call: Callable[[], None]


def report(
    loop: Loop,
    run: Any,
    plan: Plan,
    payload: object,
    outcome: Outcome,
    fired: Fired,
    error: BaseException | None = None,
) -> None:
    trigger = plan.trigger
    listeners = (run.listeners or NOBODY) + loop.listeners
    if fired or plan.use_up or trigger is ALWAYS or outcome is DEFERRED or error is not None:
        loop.schedule(run)
    if loop.driver is not None:
        loop.driver.notice(run, fired, payload)
    # The start is no step, and nor is a settling in which nothing happened.
    if trigger and (trigger is not ALWAYS or fired or error or run.memory.released):
        if listeners:
            waiting = len(loop.backlog.waiting) if loop.backlog else 0
            publish(run, listeners, trigger, payload, outcome, fired, error, plan.task_state)
            if error is not None:
                loop.open_backlog().spare_since(waiting)
        for observer in loop.observers:
            observer.note(run, trigger, payload, outcome if error is None else error, fired)
    if loop.driver is None and run.program.has_tasks:
        warn_of_idle_tasks(run, is_starting=not trigger)


def replaced(run: LiveRun, by: Snapshot | None = None, keeps_tasks: bool = False) -> None:
    """Tell those who follow a run that it was restored or moved, and not by a step."""
    loop = run.loop
    listeners = (run.listeners or NOBODY) + loop.listeners
    changed(run, () if keeps_tasks else None)
    if listeners:
        publish(run, listeners, RESTORE, by, FIRED)
    for observer in loop.observers:
        observer.note(run, RESTORE, None, FIRED, ())


def changed(run: LiveRun, fired: Fired | None) -> None:
    loop = run.loop
    loop.schedule(run)
    if loop.driver is not None:
        loop.driver.notice(run, fired, None)


def publish(run: LiveRun, listeners: Listeners, *what_happened: Any) -> None:
    step = step_of(run, *what_happened)
    for listener in listeners:
        try:
            listener(step)
        except Exception as raised:  # the step stands, and the caller hears of this after it
            run.loop.open_backlog().add_error(run, raised)
    captured = value_of(position_of(step))[1]
    if type(captured) is Captured and not captured.is_captured:
        unread = ref(captured)
        del step, captured
        _close(unread())


def _close(unread: Captured | None) -> None:
    """A step was stored with its snapshot unread, and the object is about to move on."""
    if unread is not None and not unread.keeping.is_whole:
        hold_on_to(unread)
    elif unread is not None and unread.fault is None:
        unread.fault = ValueError(
            "this step was stored without its data, which has moved on since; read step.snapshot "
            "inside the listener, as in actor.listen(lambda step: past.append(step.snapshot))"
        )


def set_listeners(run: LiveRun, listeners: Listeners | None) -> None:
    """Set a run's listeners. With none, and no interest from its loop, steps skip `report`."""
    loop = run.loop
    is_of_interest = loop.driver or run.program.has_tasks or loop.holds(run)
    run.listeners = listeners or (NOBODY if is_of_interest else None)


def with_listener(
    listener: Callable[[Step], object],
    get: Callable[[], Listeners],
    put: Callable[[Listeners], None],
) -> Callable[[], None]:
    """Add a listener to a tuple that is kept elsewhere, and return the function that removes it."""
    if fault := suspension_fault(listener):
        raise TypeError(f"the listener {fault}; {_ADVICE}")

    def hear(step: Step) -> None:  # its own object, since one function may listen twice
        if type(answer := listener(step)) is CoroutineType:
            answer.close()
            raise TypeError(f"the listener returned a coroutine, which nothing awaits; {_ADVICE}")

    put((*get(), hear))
    return lambda: put(tuple([each for each in get() if each is not hear]))


def warn_of_idle_tasks(run: LiveRun, is_starting: bool = False) -> None:
    """Say so when a state's task waits for a `running` that nobody has begun."""
    planner = run.configuration.planner
    if planner is planner.pure or run.loop.driver is not None:
        return
    states = planner.program.open_states(run.configuration.leaves, ())
    idle = next((node for node in states if node.state.task), None)
    if idle is None:
        return
    if not is_starting:
        advice = "run the actor or its world inside `async with fsm_games.aio.running(...)`"
        message = f"the task of {idle.place} cannot start, since nothing runs it; {advice}"
        warnings.warn(message, RuntimeWarning, stacklevel=1)
    elif asyncio := sys.modules.get("asyncio"):
        with suppress(RuntimeError):  # with no event loop, its first step will tell
            asyncio.get_running_loop().call_later(_PATIENCE, warn_of_idle_tasks, run)
