"""The pure step: an actor with its effects blanked out, loaded with one situation after another."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._table.forms import TICK
from .._table.names import Name
from .actor import Actor
from .loop import PureLoop
from .memory import rebased
from .outcome import REFUSED
from .position import Situation, Snapshot
from .refusals import find_event, raise_if_invalid

if TYPE_CHECKING:
    from .machine import Machine


class Stepper:
    """What `Machine.step` runs. Analysis keeps one, to save making an actor for each move."""

    __slots__ = ("_events", "actor")

    def __init__(self, machine: Machine[Any], snapshot: Snapshot[Any]) -> None:
        machine._check_fits(snapshot)
        self.actor = Actor(machine, snapshot._situation, PureLoop())
        self._events = machine._events

    def step(self, snapshot: Snapshot[Any], trigger: Name, payload: Any) -> Situation | None:
        """Return the situation after an event, or None if no row took it."""
        actor = self.actor
        earlier, actor._data = actor._data, snapshot._data
        actor._lanes, actor._memory = snapshot._lanes, snapshot._memory
        if type(actor._data) is not type(earlier):
            actor._bind_callbacks()
        try:
            event = self._events[trigger]
        except (KeyError, TypeError):
            if trigger == TICK:
                return self._pass_time(payload)
            event = find_event(actor, trigger)
        # With no effects nothing can send, so only released events ever wait in the queue.
        if event.process(actor, payload) is REFUSED:
            return None
        if actor._loop.backlog is not None:
            try:
                actor._loop.finish()
            finally:
                actor._loop.reset()
        return actor._lanes, actor._data, actor._memory

    def raise_if_invalid(self, trigger: Name) -> None:
        """After a step that no row took, raise if `send` would have."""
        raise_if_invalid(self.actor, find_event(self.actor, trigger), trigger)

    def _pass_time(self, dt: float) -> Situation:
        actor, loop = self.actor, self.actor._loop
        try:
            loop.tick_alone(actor, dt)
            return actor._lanes, actor._data, rebased(actor._memory, -loop.now)
        finally:
            loop.now = 0
