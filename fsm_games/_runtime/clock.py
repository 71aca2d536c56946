"""Pass game time for one run. A world's index of who is due is in `world/scheduler.py`."""

from collections.abc import Callable

from .._core.errors import EngineError
from .._core.limits import MAX_TIMEOUTS_IN_A_TICK, WATCHED_ROUNDS, runaway
from .._core.step.memory import (
    BUFFER,
    PICOSECONDS,
    SLACK,
    first_due,
    is_timeout,
    rebased,
    to_picoseconds,
    with_timers,
)
from .._core.step.run import Plan
from .._core.timers.buffer import buffered
from .._core.timers.speed import Pace
from .._table.chart import Transition
from .._table.forms import TICK
from .listeners import replaced
from .loop import LiveRun, Loop


def tick(loop: Loop, caller: object, dt: float, run_frame: Callable[[int], object]) -> None:
    """`run_frame` gets the time at which the tick ends."""
    length = to_picoseconds(dt)
    if loop.is_inside_a_step():
        raise EngineError("time cannot pass inside a callback; tick from the game loop")
    loop.do(caller, lambda: run_frame(loop.now + length))


def pass_time_alone(run: LiveRun, end: int, dt: float | None) -> None:
    """Fire the timers that are due by `end`, and then, given a `dt`, the `tick()` rows."""
    loop = run.loop
    run.settle()
    count = 0
    latest: list[Transition] = []
    while (due := run.due) is not None and due <= end + SLACK:
        count += 1
        if not fire_timer(run, end, count, latest):
            break
    loop.now = end
    if dt is not None:
        take_frame(run, run.configuration.plan(TICK), dt)


def catch_up(run: LiveRun, length: int) -> None:
    """Move one run's own clock on, while its loop's stands still."""
    loop, speed = run.loop, 1 if run.pace is None else run.pace.speed
    target = Pace(speed, 0, run.now).own_time(length)
    run.settle()
    if target > run.now and (busy := _states_with_tasks(run)):
        _restart_timeouts(run, busy)
    count, latest = 0, list[Transition]()
    while run.loop is loop and run.now <= target and not _states_with_tasks(run):
        due = first_due(run.memory)
        is_due = bool(speed) and due is not None and due <= target + SLACK
        run.pace = Pace(speed, loop.now, max(run.now, min(due or 0, target)) if is_due else target)
        if not is_due or not fire_timer(run, loop.now, count := count + 1, latest):
            break
    run.loop.retime(run)


def _states_with_tasks(run: LiveRun) -> set[str]:
    program = run.program
    states = program.open_states(run.configuration.leaves, ()) if program.has_tasks else ()
    return {node.key for node in states if node.state.task}


def _restart_timeouts(run: LiveRun, states: set[str]) -> None:
    """A task that was cut off begins again, so it gets its whole time."""
    timers = run.memory.timers
    fresh = [
        t._replace(due=run.now + t.length) if t.state in states and is_timeout(t) else t
        for t in timers
    ]
    if tuple(fresh) != timers:
        run.memory = with_timers(run.memory, tuple(sorted(fresh)))
        replaced(run, keeps_tasks=True)


def take_frame(run: LiveRun, plan: Plan | None, dt: float) -> None:
    """The `tick()` rows; and then the buffered events, since a guard may go by time or the data."""
    backlog, pace = run.loop.open_backlog(), run.pace
    if pace is not None and not pace.speed:
        return
    if plan is not None:
        backlog.attempt(run, plan, dt if pace is None else pace.scaled(dt))
    if run.program.buffers:
        backlog.add_retry(run)


def needs_frames(run: LiveRun) -> bool:
    configuration = run.configuration
    return configuration.ticks or bool(configuration.program.buffers and buffered(run.memory))


def fire_timer(run: LiveRun, end: int, count: int, latest: list[Transition]) -> bool:
    """Fire the run's first timer at its own instant. Return False if it sits out the tick."""
    loop, backlog = run.loop, run.loop.open_backlog()
    if run.is_behind:
        if not (has_moved := run.follow_attribute()):
            run.memory = rebased(run.memory, max(end - loop.now, PICOSECONDS))
        return has_moved
    timer = run.memory.timers[0]
    plan = run.configuration.planner.timeout_plan(run.configuration, timer)
    if count > MAX_TIMEOUTS_IN_A_TICK - WATCHED_ROUNDS:
        latest += plan.transitions
    if count > MAX_TIMEOUTS_IN_A_TICK:
        run.memory = rebased(run.memory, end - loop.now)
        what = f"more than {MAX_TIMEOUTS_IN_A_TICK:,} timeouts fell due in one tick"
        backlog.add_error(run, runaway(what, latest))
        return False
    loop.now = max(loop.now, min(run.due or 0, end))
    if timer.first_row == BUFFER:  # its last chance
        backlog.retry(run)
        loop.drain()
    if run.memory.timers and run.memory.timers[0] is timer:
        backlog.attempt(run, plan, None)
    else:
        loop.schedule(run)
    loop.drain()
    return True
