"""Pass game time for one run. A world's index of who is due is in `world/scheduler.py`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from .._core.errors import EngineError
from .._core.limits import MAX_TIMEOUTS_IN_A_TICK, WATCHED_ROUNDS, runaway
from .._core.step.memory import rebased, with_timers
from .._core.step.transaction import transact
from .._core.timers.buffer import Buffer, has_buffered
from .._core.timers.speed import Pace
from .._core.timers.timeout import Timeout
from .._core.timers.timer import (
    PICOSECONDS,
    SLACK,
    Timer,
    to_picoseconds,
    to_seconds,
    with_ties_in_order,
)
from .._table.chart import Node, Transition
from .._table.forms import TICK
from .backlog import Backlog
from .listeners import replaced
from .loop import LiveRun, Loop
from .step_record import Step, details_of

_UNWATCHED_TIMEOUTS = MAX_TIMEOUTS_IN_A_TICK - WATCHED_ROUNDS


def tick(loop: Loop, caller: object, dt: float, run_frame: Callable[[int], object]) -> None:
    """Pass `dt` as one call of the loop. `run_frame` gets the time at which the tick ends."""
    length = to_picoseconds(dt)
    if loop.is_inside_a_step():
        raise EngineError("time cannot pass inside a callback; tick from the game loop")
    loop.do(caller, lambda: run_frame(loop.now + length))


def pass_time_alone(run: LiveRun, end: int, dt: float | None) -> None:
    """Fire the timers that are due by `end`, and then, given a `dt`, the `tick()` rows."""
    loop = run.loop
    run.settle()
    if run.pace is not None:  # so that a frame's rounding does not depend on earlier frames
        run.pace = run.pace._replace(anchor=loop.now, own=run.now)
    count = 0
    latest: list[Transition] = []
    while (due := run.due) is not None and due <= end + SLACK:
        count += 1
        if not fire_timer(run, due, end, count, latest):
            break
    loop.now = end
    if dt is not None:
        take_frames(loop, [run], dt, is_alone=True)


def catch_up(run: LiveRun, length: int) -> float:
    """Move one run's own clock on, while its loop's stands still. Return the seconds not passed."""
    loop, speed = run.loop, 1 if run.pace is None else run.pace.speed
    target = Pace.of(speed, 0, run.now).own_time(length)
    try:
        with _noting_tasks(run) as has_entered_a_task:
            run.settle()
            count, latest = 0, list[Transition]()
            while length and speed and run.loop is loop and not has_entered_a_task():
                is_due = _skip_to_the_next_timer(run, speed, target)
                count += 1
                if not is_due or not fire_timer(run, loop.now, loop.now, count, latest):
                    break
    finally:
        run.loop.retime(run)
    return to_seconds(target - run.now) / float(speed) if has_entered_a_task() else 0.0


@contextmanager
def _noting_tasks(run: LiveRun) -> Iterator[Callable[[], bool]]:
    """Gives a function that tells whether the run is in a task's state that it entered since."""
    entered = list[Node]()

    def note(step: Step) -> None:
        nodes = (node for microstep in details_of(step).fired for node in microstep.entered)
        entered.extend(node for node in nodes if node.state.task)

    stop_noting = run.listen(note) if run.program.has_tasks else tuple
    try:
        yield lambda: any(map(run.is_in, entered))
    finally:
        stop_noting()


def _skip_to_the_next_timer(run: LiveRun, speed: float, target: int) -> bool:
    """Set the run's clock to its next timer and return True, or if none is due, to `target`."""
    restarted = _timeouts_of_tasks(run)
    due = next((at for at, each in run.memory.timers if each not in restarted), None)
    is_due = due is not None and due <= target + SLACK
    run.pace = Pace.of(speed, run.loop.now, due if due is not None and is_due else target)
    if restarted:
        afresh = [(run.now + t.length if t in restarted else at, t) for at, t in run.memory.timers]
        run.memory = with_timers(run.memory, afresh)
        replaced(run, keeps_tasks=True)
    return is_due


def _timeouts_of_tasks(run: LiveRun) -> list[Timer]:
    """Restart the timeouts of a state whose task was cut off and begins again."""
    nodes = run.program.chart.nodes
    timeouts = (timer for _, timer in run.memory.timers if type(timer) is Timeout)
    return [t for t in timeouts if any(node.state.task for node in nodes[t.state].path)]


def take_frames(loop: Loop, runs: Iterable[LiveRun], dt: float, is_alone: bool = False) -> None:
    """Give each run its `on_tick` effects and `tick()` rows, as one step."""
    backlog = loop.open_backlog()
    waiting = backlog.waiting
    for run in _after_their_attributes(runs, backlog) if loop.has_attached else runs:
        if not (run.wants_frames or is_alone):
            continue
        own_dt = dt if run.pace is None else run.pace.scaled(dt)
        if own_dt is None:
            continue
        plan = run.configuration.frame
        if plan is None:
            plan = run.configuration.plan(TICK)
        try:
            (plan.take or transact)(run, plan, own_dt)
        except Exception as error:
            backlog.fail(run, error)
        if waiting:
            backlog.stepping = None
            loop.drain()


def _after_their_attributes(runs: Iterable[LiveRun], backlog: Backlog) -> Iterator[LiveRun]:
    """Just before its frame, move each attached run to the state that its object names."""
    for run in runs:
        if run.follow_attribute():
            backlog.stepping = run
            yield run
            backlog.stepping = None


def needs_frames(run: LiveRun) -> bool:
    return run.configuration.ticks or has_buffered(run.memory.timers)


def fire_timer(run: LiveRun, due: int, end: int, count: int, latest: list[Transition]) -> bool:
    """Fire the run's first timer at its own instant. Return False if it sits out the tick.

    It is the run's `count`th in this tick. `latest` gathers the rows to name if they run away.
    """
    loop, timers = run.loop, run.memory.timers
    backlog = loop.backlog or loop.open_backlog()
    if run.is_behind:
        if not (has_moved := run.follow_attribute()):
            run.memory = rebased(run.memory, max(end - loop.now, PICOSECONDS))
        return has_moved
    if len(timers) > 1 and timers[1][0] <= timers[0][0] + SLACK:
        run.memory = with_timers(run.memory, with_ties_in_order(timers))
    timer, configuration = run.memory.timers[0][1], run.configuration
    plan = configuration.planner.timer_plan(configuration, timer)
    if count > _UNWATCHED_TIMEOUTS:
        latest += plan.transitions
        if count > MAX_TIMEOUTS_IN_A_TICK:
            run.memory = rebased(run.memory, end - loop.now)
            what = f"more than {MAX_TIMEOUTS_IN_A_TICK:,} timeouts fell due in one tick"
            backlog.add_error(run, runaway(what, latest))
            return False
    if due >= loop.now - SLACK:  # even a hair past the frame's end, so that no frame rate shifts it
        loop.now = due
    if type(timer) is Buffer:  # its last chance
        backlog.retry(run)
        loop.drain()
    if type(timer) is not Buffer or any(each is timer for _, each in run.memory.timers[:1]):
        backlog.attempt(run, plan, None)
    if backlog.waiting:
        loop.drain()
    return True
