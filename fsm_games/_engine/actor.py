from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._table.names import Name
from .._table.parts import Data
from .callbacks import invoke
from .errors import EngineError
from .loop import Loop, PureLoop
from .memory import BLANK, rebased
from .outcome import FIRED, QUEUED, REFUSED, Outcome
from .position import Position, Situation, Snapshot
from .refusals import explain_guards, find_event, invalid_trigger, raise_if_invalid
from .selection import select_transitions
from .trace import RESTORE, Step, Trace

if TYPE_CHECKING:
    from .machine import Machine


class Actor(Position[Data]):
    """One running instance of a machine. It belongs to one thread at a time.

    Get one from `Machine.start`, `Machine.resume` or a `World`.
    """

    __slots__ = ("__weakref__", "_calls", "_followed", "_loop", "_seat", "_trace")

    def __init__(self, machine: Machine[Data], situation: Situation, loop: Loop, /) -> None:
        self._machine = machine
        self._lanes, self._data, memory = situation
        self._memory = rebased(memory, loop.now)
        self._loop = loop
        self._seat: int | None = None  # its place in a world's order
        self._trace: Trace | None = None
        self._followed = len(self._lanes) > 1  # whether a step has anything to commit
        self._bind_callbacks()

    def send(self, trigger: Name, payload: Any = None) -> Outcome:
        """Run an event to completion. From inside a callback, queue it instead.

        Raises `InvalidTrigger` if no active state has a row for it.
        """
        try:
            event = self._machine._events[trigger]
        except (KeyError, TypeError):
            event = find_event(self, trigger)
        loop = self._loop
        if loop.busy:
            loop.enqueue(self, event, payload)
            return QUEUED
        loop.busy = True
        try:
            try:
                outcome = event.process(self, payload)
                if outcome is REFUSED:
                    raise_if_invalid(self, event, trigger)
            except Exception as error:
                loop.fail(self, error)
            if loop.backlog is not None:
                loop.finish()
        except BaseException:
            loop.reset()
            raise
        loop.busy = False
        return outcome

    def tick(self, dt: float) -> None:
        """Pass `dt` seconds of game time: fire the timers that fall due, then the `tick()` rows."""
        if self._seat is not None:
            raise EngineError("this actor is in a World and shares its clock; call world.tick(dt)")
        self._loop.tick_alone(self, dt)

    @property
    def triggers(self) -> tuple[Name, ...]:
        """The triggers that have a row here, whatever their guards would say."""
        return self._machine._engine.accepted_triggers(self._lanes)

    def can(self, trigger: Name, payload: Any = None) -> bool:
        """Tell whether `send` would fire a row. Only guards run."""
        event = find_event(self, trigger)
        return bool(select_transitions(event.transitions, self._without_effects(), payload))

    def why_not(self, trigger: Name, payload: Any = None) -> str | None:
        """Return None if `send` would fire a row, or else a sentence that says why not."""
        if self.can(trigger, payload):
            return None
        offered = find_event(self, trigger).offered(self._lanes)
        if not offered:
            return str(invalid_trigger(self, trigger))
        return explain_guards(offered, self._without_effects(), payload)

    def snapshot(self) -> Snapshot[Data]:
        memory = rebased(self._memory, -self._loop.now)
        return Snapshot(self._machine, (tuple(self._lanes), self._data, memory))

    def restore(self, snapshot: Snapshot[Data]) -> None:
        """Become `snapshot`, with no callbacks. From inside a callback it waits, as a send does."""
        self._machine._check_fits(snapshot)
        self._loop.run(self, _Restoring, snapshot)

    def listen(self, listener: Callable[[Step], object]) -> Callable[[], None]:
        """Call `listener` with a `Step` after each step. Returns a function that stops it."""
        trace = self._trace = self._trace or Trace()
        self._followed = True
        token = object()
        trace.listeners[token] = listener

        def stop() -> None:
            trace.listeners.pop(token, None)
            if not trace.listeners and self._trace is trace:
                self._trace = None
                self._followed = len(self._lanes) > 1 or self._seat is not None

        return stop

    def _bind_callbacks(self) -> None:
        self._calls = self._machine._callbacks.bound_to(type(self._data), self._loop.effects)

    def _without_effects(self) -> Actor[Data]:
        return Actor(self._machine, (self._lanes, self._data, self._memory), PureLoop())

    def _enter_initial_states(self) -> None:
        engine = self._machine._engine
        start = engine.router.start
        if start.remember is not None:
            self._memory = start.remember(BLANK, self._loop.now)
        for number in start.entries:
            invoke(number, self, None)
        if engine.always is not None:
            engine.always.settle(self)
            self._lanes = tuple(self._lanes)

    def __getstate__(self) -> tuple[Machine[Data], Situation, int]:
        return self._machine, self.snapshot()._situation, self._loop.now

    def __setstate__(self, state: tuple[Machine[Data], Situation, int]) -> None:
        """A copy stands alone and has no listeners, unless its whole world was copied."""
        machine, situation, now = state
        seat = getattr(self, "_seat", None)
        Actor.__init__(self, machine, situation, Loop(now) if seat is None else self._loop)
        if seat is not None:
            self._seat, self._followed = seat, True


class _Restoring:
    @staticmethod
    def process(actor: Actor[Any], payload: Snapshot[Any]) -> None:
        loop = actor._loop
        actor._lanes, actor._data = payload._lanes, payload._data
        actor._memory = rebased(payload._memory, loop.now)
        actor._bind_callbacks()
        loop.reschedule(actor)
        if actor._trace is not None:
            actor._trace.publish(actor, RESTORE, payload, FIRED)
