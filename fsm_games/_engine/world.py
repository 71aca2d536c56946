"""One clock and one queue for many actors."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from heapq import heapify, heappop, heappush
from typing import Any

from .._table.chart import Link
from .._table.parts import Data
from .actor import Actor
from .limits import MAX_QUEUED_EVENTS, MAX_QUEUED_EVENTS_PER_ACTOR
from .loop import Loop
from .machine import Machine
from .memory import SLACK
from .position import Snapshot


class World:
    """Many actors on one clock, served in the order in which they came.

    An actor with no active `tick()` row and no timer due costs a frame nothing. Sends between
    the actors from inside callbacks share one queue. Done actors leave.
    """

    def __init__(self) -> None:
        self._loop = _SharedLoop()

    def spawn(self, machine: Machine[Data], data: Data | None = None) -> Actor[Data]:
        """Start an actor in this world."""
        actor = machine._new_actor(data, self._loop)
        self._loop.seat(actor)
        self._loop.start(actor)
        return actor

    def resume(self, machine: Machine[Data], snapshot: Snapshot[Data]) -> Actor[Data]:
        """Add an actor that carries on from `snapshot`. No callbacks run."""
        machine._check_fits(snapshot)
        actor = Actor(machine, snapshot._situation, self._loop)
        self._loop.seat(actor)
        self._loop.reschedule(actor)
        return actor

    def remove(self, actor: Actor[Any]) -> None:
        """Let an actor go; it can be ticked alone from now on. One that has left is ignored."""
        if actor._seat is not None and actor._loop is not self._loop:
            raise ValueError(f"{actor!r} is in another world")
        self._loop.dismiss(actor)

    def tick(self, dt: float) -> None:
        """Pass `dt` seconds: fire all timers in time order, then each actor's `tick()` rows."""
        self._loop.tick_all(dt)

    def __len__(self) -> int:
        return len(self._loop.actors)

    def __iter__(self) -> Iterator[Actor[Any]]:
        return iter(list(self._loop.actors.values()))

    def __contains__(self, actor: object) -> bool:
        return isinstance(actor, Actor) and actor._seat is not None and actor._loop is self._loop

    def __repr__(self) -> str:
        return f"<World of {len(self):,} actors>"

    def __getstate__(self) -> tuple[int, list[Actor[Any]]]:
        return self._loop.now, list(self)

    def __setstate__(self, state: tuple[int, list[Actor[Any]]]) -> None:
        now, actors = state
        self._loop = _SharedLoop(now)
        for actor in actors:
            self._loop.seat(actor)
        # An actor whose data leads back here is not filled in yet, so the next tick indexes them.
        self._loop.indexed = False


class _SharedLoop(Loop):
    def __init__(self, now: int = 0) -> None:
        super().__init__(now)
        self.actors: dict[int, Actor[Any]] = {}
        self.indexed = True
        self._next_seat = 0
        # (due, seat) of each actor's first timer. Numbers keep nobody alive, so a cancelled
        # alarm can stay until it comes up or until there are too many.
        self._alarms: list[tuple[int, int]] = []
        self._first_due: dict[int, int] = {}
        self._tickers: dict[int, Actor[Any]] = {}
        self._ticking_order: list[Actor[Any]] | None = None
        self._leaving: list[Actor[Any]] = []

    def seat(self, actor: Actor[Any]) -> None:
        actor._loop, actor._seat, actor._followed = self, self._next_seat, True
        self.actors[self._next_seat] = actor
        self._next_seat += 1

    def dismiss(self, actor: Actor[Any]) -> None:
        if actor._seat is None:
            return
        del self.actors[actor._seat]
        self._first_due.pop(actor._seat, None)
        if self._tickers.pop(actor._seat, None):
            self._ticking_order = None
        actor._seat = None
        # It shares the queue until that is empty, or a send to it could cut into its own step.
        self._leaving.append(actor)
        if self.busy:
            self.open_backlog()
        else:
            self._release_leavers()

    def _release_leavers(self) -> None:
        while self._leaving:
            self._leaving.pop()._loop = Loop(self.now)

    def drain(self) -> None:
        super().drain()
        self._release_leavers()

    def reset(self) -> None:
        super().reset()
        self._release_leavers()

    def queue_limit(self) -> int:
        return MAX_QUEUED_EVENTS + MAX_QUEUED_EVENTS_PER_ACTOR * len(self.actors)

    def reschedule(self, actor: Actor[Any]) -> None:
        seat, machine = actor._seat, actor._machine
        if seat is None:
            return
        if actor._lanes[0] in machine._endings:
            self.dismiss(actor)
            return
        ticks = not machine._ticking_leaves.isdisjoint(actor._lanes)
        if ticks != (seat in self._tickers):
            self._ticking_order = None
            if ticks:
                self._tickers[seat] = actor
            else:
                del self._tickers[seat]
        timers = actor._memory.timers
        if not timers:
            self._first_due.pop(seat, None)
        elif self._first_due.get(seat) != timers[0].due:
            self._first_due[seat] = timers[0].due
            heappush(self._alarms, (timers[0].due, seat))
            if len(self._alarms) > 2 * len(self._first_due) + 64:
                self._drop_cancelled_alarms()

    def _drop_cancelled_alarms(self) -> None:
        self._alarms[:] = [(due, seat) for seat, due in self._first_due.items()]
        heapify(self._alarms)

    def tick_all(self, dt: float) -> None:
        end = self.begin_tick(dt)
        try:
            if not self.indexed:
                self.indexed = True
                for actor in list(self.actors.values()):
                    self.reschedule(actor)
            if self._alarms and self._alarms[0][0] <= end + SLACK:
                self._run_timers(end)
            self.now, self.in_tick = end, True
            self._run_tick_rows(dt)
            self.finish()
        finally:
            self.reset()

    def _run_timers(self, end: int) -> None:
        alarms = self._alarms
        counts: Counter[int] = Counter()
        latest: list[Link] = []
        runaways: dict[int, Actor[Any]] = {}
        while alarms and alarms[0][0] <= end + SLACK:
            due, seat = heappop(alarms)
            if self._first_due.get(seat) != due:
                continue
            del self._first_due[seat]
            actor = self.actors[seat]
            counts[seat] += 1
            if seat in runaways or not self.run_timer(actor, end, counts[seat], latest):
                runaways[seat] = actor
        for actor in runaways.values():
            self.reschedule(actor)

    def _run_tick_rows(self, dt: float) -> None:
        if self._ticking_order is None:
            self._ticking_order = [self._tickers[seat] for seat in sorted(self._tickers)]
        for actor in self._ticking_order:
            if actor._seat is None:  # it left earlier in this frame
                continue
            try:
                actor._machine._tick.process(actor, dt)
            except Exception as error:
                self.fail(actor, error)
            if self.backlog is not None:
                self.drain()
