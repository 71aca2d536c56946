"""The loop that a world's actors share. It visits only those that have something to do."""

from collections.abc import Callable, Iterable
from heapq import heappop, heappush
from typing import Any
from weakref import WeakSet

from ..._core.keep.layouts import Playing
from ..._core.limits import MAX_QUEUED_EVENTS, MAX_QUEUED_EVENTS_PER_ACTOR
from ..._core.program import Program
from ..._core.step.memory import BLANK, Memory, with_random_state
from ..._core.step.random_state import share_of
from ..._core.timers.timer import SLACK, to_picoseconds
from ..._table.chart import Transition
from ..clock import fire_timer, needs_frames, take_frames
from ..holding import subject_of
from ..listeners import NOBODY, Observer, set_listeners, warn_of_idle_tasks
from ..loop import LiveRun, Loop
from .objects import WorldObjects
from .world_run import WorldRun


class Scheduler(Loop):
    __slots__ = ("__dict__", "is_heard")  # every step reads this one, and a slot is quickest

    objects: WorldObjects
    _ticking_order: list[WorldRun] | None  # `_tickers` by id, or None if that has changed
    _ticking_now: list[WorldRun] | None  # those of them that want frames; likewise

    def __init__(self, world: Any, random_state: int, now: int = 0, next_id: int = 0) -> None:
        super().__init__(now)
        self.world = world
        self.members: dict[int, WorldRun] = {}  # in the order of their ids
        self.next_id = next_id
        self.random_state = random_state
        self.listeners = NOBODY
        self.leaving: list[tuple[WorldRun, int]] = []  # they share the queue until it is empty
        self.is_heard = False
        self.objects = WorldObjects(self.members)
        self.programs: WeakSet[Program] = WeakSet()  # all that have run here
        self._attached: dict[int, WorldRun] = {}
        self._clear_index()
        self._is_indexed = True

    # Who is in it

    def join(self, run: WorldRun, actor: Any) -> None:
        """A run with no id gets the next one."""
        if run.id is None:
            run.id, self.next_id = self.next_id, self.next_id + 1
        run.loop, run.resident, run.listeners = self, actor, run.listeners or NOBODY
        self.members[run.id], run.wants_frames, run.alarm = run, False, None
        self.programs.add(run.program)
        run.choose_atomicity()
        self.objects.note(run)
        if run.attribute is not None:
            self._attached[run.id], self.has_attached = run, True

    def random_state_of(self, number: int) -> int:
        return share_of(self.random_state, number)

    def next_memory(self, program: Program) -> Memory:
        """The memory that the next actor to join starts with: blank, but for its random state."""
        return (
            with_random_state(BLANK, self.random_state_of(self.next_id))
            if program.is_random
            else BLANK
        )

    def keep_only(self, runs: list[WorldRun], actors: list[Any]) -> None:
        """Make these runs, with their actors, the members. Call `reindex_later` first."""
        if runs == list(self.members.values()):
            return
        staying = {run.id: run for run in runs}
        for run in list(self.members.values()):
            if staying.get(run.id) is not run:
                self.dismiss(run)
        for run, actor in zip(runs, actors, strict=True):
            if run.id not in self.members:
                self.join(run, actor)
        self.members.clear()
        self.members.update(staying)

    def holds(self, run: LiveRun) -> bool:
        return run.id is not None and self.members.get(run.id) is run

    def dismiss(self, run: Any) -> None:
        if not self.holds(run):
            return
        # It shares the queue until that is empty, or a send to it could cut into its own step.
        self.leaving.append((run, self.now))
        del self.members[run.id]
        set_listeners(run, run.listeners)
        run.wants_frames = False
        for index in (self._attached, self._tickers, self._unsettled, self._with_tasks):
            index.pop(run.id, None)
        self._ticking_order = self._ticking_now = None
        self.objects.leave(run)
        if self.driver is not None:
            self.driver.notice(run, None, None)
        if self.serving is None:
            self._release_leavers()
        else:
            self.open_backlog().add_a_pause(run)

    def _release_leavers(self) -> None:
        while self.leaving:
            run, now = self.leaving[-1]
            if not self.holds(run):
                self.set_free(run, now)
            self.leaving.pop()

    def set_free(self, run: WorldRun, now: int) -> None:
        """Give a run that has left a loop of its own. It still knows the world's objects."""
        run.loop = alone = Loop(now)
        run.resident, alone.has_attached, alone.objects = (
            None,
            run.attribute is not None,
            self.objects,
        )
        set_listeners(run, run.listeners)
        run.choose_atomicity()

    def follow_attributes(self) -> None:
        """Check each attached object's state attribute, since nothing tells us of a change."""
        for run in [run for run in self._attached.values() if run.is_behind]:
            run.follow_attribute()

    def refresh_all(self) -> None:
        """Catch up with the wall clock and with attached objects, before answering a question."""
        self.tell_the_time()
        if self._attached and not self.is_inside_a_step():
            self.do(self.world, self.follow_attributes)

    def drain(self) -> None:
        super().drain()
        self._release_leavers()

    def rest(self) -> None:
        self._release_leavers()
        for observer in self.observers:
            observer.after_a_call()
        super().rest()

    def recover(self) -> None:
        if self.serving is not None:
            self.reindex_later()
        super().recover()

    def queue_limit(self) -> int:
        return MAX_QUEUED_EVENTS + MAX_QUEUED_EVENTS_PER_ACTOR * len(self.members)

    def observe(self, observer: Observer) -> Callable[[], None]:
        """Returns a function that stops it."""

        def put(observers: Iterable[Observer]) -> None:
            self.observers = tuple(observers)
            self.note_who_hears()

        put([*self.observers, observer])
        return lambda: put(each for each in self.observers if each is not observer)

    def note_who_hears(self) -> None:
        self.is_heard = bool(self.listeners or self.observers or self.driver)

    # Who has something to do. The index may hold too much, so that most steps need not touch it.

    def _clear_index(self) -> None:
        self._alarms: list[tuple[int, int]] = []  # a heap of instants, each with an id
        self._tickers: dict[int, WorldRun] = {}  # those that want frames, and some that did
        self._ticking_order = self._ticking_now = None
        self._unsettled: dict[int, WorldRun] = {}
        self._with_tasks: dict[int, WorldRun] = {}

    def reindex_later(self) -> None:
        self._is_indexed = False

    def reindex(self) -> None:
        if not self._is_indexed:
            self._clear_index()
            for run in list(self.members.values()):
                run.alarm, run.wants_frames = None, False
                self.schedule(run)
            self._is_indexed = True

    def schedule(self, run: WorldRun) -> None:
        number, configuration = run.id, run.configuration
        if self.members.get(number) is not run:
            return
        if run.data is not run.known_data:
            self.objects.note(run)
        wants_frames = configuration.ticks
        if not configuration.is_quiet:
            if configuration.done:
                self.dismiss(run)
                return
            if configuration.is_unsettled:
                self._unsettled[number] = run
            if configuration.program.has_tasks:
                self._with_tasks[number] = run
            wants_frames = needs_frames(run)
        if wants_frames is not run.wants_frames:
            run.wants_frames, self._ticking_now = wants_frames, None
            if number not in self._tickers:
                self._tickers[number], self._ticking_order = run, None
        if timers := run.memory.timers:
            due = timers[0][0] if run.pace is None else run.due
            if due is not None and (run.alarm is None or due < run.alarm):
                self._set_alarm(run, due)

    def retime(self, run: Any) -> None:
        if self.holds(run) and (due := run.due) is not None:
            self._set_alarm(run, due)
        super().retime(run)

    def _set_alarm(self, run: WorldRun, due: int) -> None:
        run.alarm = due
        heappush(self._alarms, (due, run.id))
        if len(self._alarms) > 2 * len(self.members) + 64:
            runs = self.members.values()
            self._alarms[:] = sorted(
                (each.alarm, each.id) for each in runs if each.alarm is not None
            )

    def _pop_alarm(self) -> WorldRun | None:
        """Take the earliest alarm, and return its run; or None if the run has set another since.

        The caller must `schedule` that run again.
        """
        due, number = heappop(self._alarms)
        run = self.members.get(number)
        if run is None or run.alarm != due:
            return None
        run.alarm = None
        return run

    @property
    def first_due(self) -> int | None:
        self.reindex()
        while self._alarms:
            due, number = self._alarms[0]
            if (run := self.members.get(number)) and run.due == due:
                return due
            if (run := self._pop_alarm()) and (later := run.due) is not None:
                self._set_alarm(run, later)
        return None

    @property
    def needs_frames(self) -> bool:
        self.reindex()
        return bool(self._unsettled) or any(run.wants_frames for run in self._tickers.values())

    # The clock

    def sleep_through(self, dt: float) -> bool:
        """Pass a frame in which nobody has anything to do, and tell whether it is one."""
        self.reindex()
        is_followed = self.serving is not None or self.driver is not None or self.observers
        if is_followed or self._attached or self._tickers or self._unsettled or self._with_tasks:
            return False
        length = to_picoseconds(dt)
        if self._has_an_alarm_by(self.now + length):
            return False
        self.now += length
        return True

    def _has_an_alarm_by(self, end: int) -> bool:
        return bool(self._alarms) and self._alarms[0][0] <= end + SLACK

    def pass_frame(self, end: int, dt: float) -> None:
        self.follow_attributes()
        self.pass_time(end, dt)

    def pass_time(self, end: int, dt: float | None) -> None:
        """Fire the timers that are due by `end`, and then, given a `dt`, the `tick()` rows."""
        self.reindex()
        if self._unsettled:
            self._settle_all()
        while self._with_tasks:
            warn_of_idle_tasks(self._with_tasks.popitem()[1])
        if self._has_an_alarm_by(end):
            self._fire_timers(end)
        self.now = end
        if dt is not None and self._tickers:
            take_frames(self, self._ticking_now or self._ticking(), dt)

    def _settle_all(self) -> None:
        for number in sorted(self._unsettled):
            run = self._unsettled.pop(number, None)
            if run is not None:
                run.settle()

    def _fire_timers(self, end: int) -> None:
        alarms, members = self._alarms, self.members
        counts: dict[int, int] = {}
        latest: list[Transition] = []
        runaways: dict[int, WorldRun] = {}
        together: list[int] = []  # a heap of the ids of those that are due at one instant
        while together or self._has_an_alarm_by(end):
            if not together:
                last = min(alarms[0][0], end) + SLACK
            while alarms and alarms[0][0] <= last:
                if woken := self._pop_alarm():
                    heappush(together, woken.id)
            run = members.get(heappop(together)) if together else None
            if run is None or run.id in runaways:
                continue
            if (due := run.due) is not None and due <= last:
                count = counts[run.id] = counts.get(run.id, 0) + 1
                if not fire_timer(run, due, end, count, latest):
                    runaways[run.id] = run
            if run.alarm is None:
                self.schedule(run)
        for run in runaways.values():
            run.alarm = None
            self.schedule(run)

    def _ticking(self) -> list[WorldRun]:
        """Return the runs that want this frame, in the order in which they came."""
        if self._ticking_order is None:
            self._ticking_order = [self._tickers[number] for number in sorted(self._tickers)]
        runs = self._ticking_now = [run for run in self._ticking_order if run.wants_frames]
        if len(runs) < len(self._tickers) / 4:
            self._tickers, self._ticking_order = {run.id: run for run in runs}, runs
        return runs


class Scheduled(Playing):
    """The base of `World`. It keeps the loop out of the public API."""

    _loop: Scheduler


@subject_of.register
def _(world: Scheduled) -> Scheduler:
    return scheduler_of(world)


def scheduler_of(world: Scheduled) -> Scheduler:
    if not isinstance(world, Scheduled):
        raise TypeError(f"expected a World, not {type(world).__name__}")
    return world._loop  # noqa: SLF001
