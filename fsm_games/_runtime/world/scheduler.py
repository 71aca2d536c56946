"""The loop that a world's actors share. It visits only those that have something to do."""

from collections import Counter
from heapq import heapify, heappop, heappush
from typing import Any
from weakref import WeakSet

from ..._core.keep.layouts import Reference
from ..._core.limits import MAX_QUEUED_EVENTS, MAX_QUEUED_EVENTS_PER_ACTOR
from ..._core.program import Program
from ..._core.step.luck import seeded, share_of
from ..._core.step.memory import BLANK, Memory, with_luck
from ..._core.timers.timer import SLACK, to_picoseconds
from ..._table.chart import Transition
from ..._table.forms import TICK
from ..clock import fire_timer, needs_frames, take_frame
from ..listeners import NOBODY, set_listeners, warn_of_idle_tasks
from ..loop import LiveRun, Loop
from .objects import WorldObjects
from .world_run import WorldRun


class Scheduler(Loop):
    objects: WorldObjects

    def __init__(self, world: Any, now: int = 0, next_id: int = 0) -> None:
        super().__init__(now)
        self.world = world
        self.members: dict[int, WorldRun] = {}  # in the order of their ids
        self.next_id = next_id
        self.luck: int | None = None  # it is drawn when an actor first needs some
        self.listeners = NOBODY
        self._leaving: list[tuple[WorldRun, int]] = []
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
        self.members[run.id], run.tick_guard = run, None
        self.programs.add(run.program)
        self.objects.note(run)
        if run.attribute is not None:
            self._attached[run.id], self.has_attached = run, True

    def luck_of(self, number: int) -> int:
        self.luck = seeded(None) if self.luck is None else self.luck
        return share_of(self.luck, number)

    def next_memory(self, program: Program) -> Memory:
        """For the next actor to join."""
        return with_luck(BLANK, self.luck_of(self.next_id)) if program.weighted_rows else BLANK

    def keep_only(self, runs: list[WorldRun], actors: list[Any]) -> None:
        """Make these runs, with their actors, the members. The index must be distrusted."""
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
        self._leaving.append((run, self.now))
        del self.members[run.id]
        set_listeners(run, run.listeners)
        self._unindex(run.id)
        self._attached.pop(run.id, None)
        self.objects.leave(run)
        if self.driver is not None:
            self.driver.notice(run, None, None)
        if self.serving is None:
            self._release_leavers()
        else:
            self.open_backlog()

    def _release_leavers(self) -> None:
        while self._leaving:
            run, now = self._leaving[-1]
            if not self.holds(run):
                run.loop = alone = Loop(now)
                run.resident, alone.has_attached = None, run.attribute is not None
                if run.program.keep:
                    alone.objects = self.objects
                set_listeners(run, run.listeners)
            self._leaving.pop()

    def follow_attributes(self) -> None:
        """Nothing tells us when an attribute is set, so each attached object is asked."""
        for run in [run for run in self._attached.values() if run.is_behind]:
            run.follow_attribute()

    def refresh_all(self) -> None:
        """Before a question about the whole world."""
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
            self.distrust_index()
        super().recover()

    def queue_limit(self) -> int:
        return MAX_QUEUED_EVENTS + MAX_QUEUED_EVENTS_PER_ACTOR * len(self.members)

    # Who has something to do

    def _clear_index(self) -> None:
        # (due, id) of each run's first timer. Numbers keep nobody alive, so a cancelled alarm can
        # stay until it comes up or until there are too many.
        self._alarms: list[tuple[int, int]] = []
        self._first_due: dict[int, int] = {}
        self._tickers: dict[int, WorldRun] = {}
        self._ticking_order: list[WorldRun] | None = None
        self._unsettled: dict[int, WorldRun] = {}
        self._with_tasks: dict[int, WorldRun] = {}

    def distrust_index(self) -> None:
        self._is_indexed = False

    def trust_index(self) -> None:
        if not self._is_indexed:
            self._clear_index()
            for run in list(self.members.values()):
                self._index(run)
            self._is_indexed = True

    def schedule(self, run: Any) -> None:
        if run.id not in self.members or self.members[run.id] is not run:
            return
        self.objects.note(run)
        if self._is_indexed:
            self._index(run)
        elif run.configuration.done:
            self.dismiss(run)

    def _index(self, run: WorldRun) -> None:
        number, configuration = run.id, run.configuration
        if configuration.done:
            self.dismiss(run)
            return
        if needs_frames(run) != (number in self._tickers):
            self._ticking_order = None
            if self._tickers.pop(number, None) is None:
                self._tickers[number] = run
        if configuration.is_unsettled:
            self._unsettled[number] = run
        if configuration.program.has_tasks:
            self._with_tasks[number] = run
        self._set_alarm(run)

    def retime(self, run: Any) -> None:
        if self.holds(run):
            self._set_alarm(run)
        super().retime(run)

    def _set_alarm(self, run: WorldRun) -> None:
        number, due, run.tick_guard = run.id, run.due if run.memory.timers else None, None
        if due is None:
            self._first_due.pop(number, None)
        elif self._first_due.get(number) != due:
            self._first_due[number] = due
            heappush(self._alarms, (due, number))
            if len(self._alarms) > 2 * len(self._first_due) + 64:
                self._alarms[:] = [(due, each) for each, due in self._first_due.items()]
                heapify(self._alarms)

    def _unindex(self, number: int) -> None:
        for index in (self._first_due, self._unsettled, self._with_tasks):
            index.pop(number, None)
        if self._tickers.pop(number, None):
            self._ticking_order = None

    @property
    def first_due(self) -> int | None:
        self.trust_index()
        alarms = self._alarms
        while alarms and self._first_due.get(alarms[0][1]) != alarms[0][0]:
            heappop(alarms)
        return alarms[0][0] if alarms else None

    @property
    def needs_frames(self) -> bool:
        self.trust_index()
        return bool(self._tickers or self._unsettled)

    # The clock

    def sleep_through(self, dt: float) -> bool:
        """Pass a frame in which nobody has anything to do, and tell whether it is one."""
        is_followed = self.serving is not None or self.driver is not None or self.observers
        if is_followed or self._attached or self.needs_frames or self._with_tasks:
            return False
        end = self.now + to_picoseconds(dt)
        if self._has_an_alarm_by(end):
            return False
        self.now = end
        return True

    def _has_an_alarm_by(self, end: int) -> bool:
        return bool(self._alarms) and self._alarms[0][0] <= end + SLACK

    def pass_frame(self, end: int, dt: float) -> None:
        self.follow_attributes()
        self.pass_time(end, dt)

    def pass_time(self, end: int, dt: float | None) -> None:
        """Fire the timers that are due by `end`, and then, given a `dt`, the `tick()` rows."""
        self.trust_index()
        if self._unsettled:
            self._settle_all()
        while self._with_tasks:
            warn_of_idle_tasks(self._with_tasks.popitem()[1])
        if self._has_an_alarm_by(end):
            self._fire_timers(end)
        self.now = end
        if dt is not None and self._tickers:
            self._fire_tick_rows(dt)

    def _settle_all(self) -> None:
        for number in sorted(self._unsettled):
            run = self._unsettled.pop(number, None)
            if run is not None:
                run.settle()

    def _fire_timers(self, end: int) -> None:
        alarms = self._alarms
        counts: Counter[int] = Counter()
        latest: list[Transition] = []
        runaways: dict[int, WorldRun] = {}
        while self._has_an_alarm_by(end):
            due, number = heappop(alarms)
            if self._first_due.get(number) != due:
                continue
            del self._first_due[number]
            run = self.members[number]
            counts[number] += 1
            if number in runaways or not fire_timer(run, end, counts[number], latest):
                runaways[number] = run
        for run in runaways.values():
            self.schedule(run)

    def _fire_tick_rows(self, dt: float) -> None:
        if self._ticking_order is None:
            self._ticking_order = [self._tickers[number] for number in sorted(self._tickers)]
        backlog = self.open_backlog()
        waiting, is_heard = backlog.waiting, bool(self.listeners)
        for run in self._ticking_order:
            guard = run.tick_guard
            # A guard that fails changes nothing, so if nobody would hear of it, no step is taken.
            if guard is None or is_heard:
                self._tick(run, dt, is_judged=False)
            else:
                try:
                    if not guard(run, dt):
                        continue
                except Exception as error:
                    backlog.fail(run, error)
                else:
                    self._tick(run, dt, is_judged=True)
            if waiting or self._leaving:
                self.drain()

    def _tick(self, run: WorldRun, dt: float, is_judged: bool) -> None:
        if self.members.get(run.id) is not run:  # it has left earlier in this frame
            return
        if run.is_behind:
            is_judged = False
            if not run.follow_attribute():
                return
        configuration = run.configuration
        plan = configuration.plan(TICK)
        is_scaled = run.pace is not None and run.pace.speed != 1
        if not (run.listeners or is_scaled or configuration.program.buffers):
            run.tick_guard = configuration.tick_guard  # until a step or a listener clears it
        plan = (is_judged and plan.after_tick_guard) or plan
        take_frame(run, plan if configuration.ticks else None, dt)


class Scheduled(Reference):
    """The base of `World`. It keeps the loop out of the public API."""

    _loop: Scheduler


def scheduler_of(world: Scheduled) -> Scheduler:
    if not isinstance(world, Scheduled):
        raise TypeError(f"expected a World, not {type(world).__name__}")
    return world._loop  # noqa: SLF001
