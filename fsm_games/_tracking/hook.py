"""Hear a stock machine's events without changing them.

Every group of callbacks goes through `machine.callbacks`, even an empty one, and the last of each
event is `finalize_event`. So one machine gets one method of that name, which passes all on.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from itertools import chain
from types import MethodType
from typing import Any, NamedTuple


class Firing(NamedTuple):
    """A row of stock's that has passed its guards, and the state attribute on either side of it."""

    row: Any
    before: Any
    after: Any


Hearer = Callable[[Any, list[Firing]], None]  # takes stock's EventData
_Hearers = dict[int, list[Hearer]]  # by the id of their model


def listen_to(machine: Any, model: object, hearer: Hearer) -> Callable[[], None]:
    """Call `hearer` at the end of each event of `model`. Returns a function that stops that."""
    ear = getattr(vars(machine).get("callbacks"), "__func__", None)
    if getattr(ear, "machine", None) is not machine:
        ear = _ear_of(machine)
        # A pickle has a bound method by its name, so the machine that is loaded has no ear.
        vars(machine)["callbacks"] = MethodType(ear, machine)
    hearers: _Hearers = ear.hearers  # type: ignore[union-attr]
    hearers.setdefault(id(model), []).append(hearer)

    def stop() -> None:
        hearers[id(model)] = [each for each in hearers.get(id(model), ()) if each is not hearer]
        if not hearers[id(model)]:
            del hearers[id(model)]

    return stop


def _ear_of(machine: Any) -> Any:
    stocks = type(machine).callbacks
    hearers: _Hearers = {}

    def callbacks(self: Any, group: Any, event: Any) -> Any:
        if self is not machine or id(event.model) not in hearers:  # it may be a deep copy
            return stocks(self, group, event)
        return hear(_Notes.of(event), group, event)

    def hear_at_once(notes: _Notes, group: Any, event: Any) -> Any:
        notes.begin(group, event)
        try:
            return stocks(machine, group, event)
        finally:
            notes.end(group, event, hearers)

    async def hear_in_time(notes: _Notes, group: Any, event: Any) -> Any:
        notes.begin(group, event)
        try:
            return await stocks(machine, group, event)
        finally:
            notes.end(group, event, hearers)

    hear = hear_in_time if inspect.iscoroutinefunction(stocks) else hear_at_once
    vars(callbacks).update(machine=machine, hearers=hearers)
    return callbacks


class _Notes:
    """What one event has done so far. Between two of its groups, only stock itself runs."""

    def __init__(self, state: Any) -> None:
        self._state = state  # as the last group left it; a callback may have sent other events
        self._firings: list[Firing] = []
        self._is_in_a_row = False

    @classmethod
    def of(cls, event: Any) -> _Notes:
        if "_fsm_games_notes" not in vars(event):
            vars(event)["_fsm_games_notes"] = cls(_state_of(event))
        return vars(event)["_fsm_games_notes"]  # type: ignore[no-any-return]

    def begin(self, group: Any, event: Any) -> None:
        row, state = event.transition, _state_of(event)
        # A sync machine chains `before` and `after` to its own hooks, and an async one does not.
        if type(group) is chain:
            self._is_in_a_row = is_before = not self._is_in_a_row
        else:
            is_before = row is not None and group is row.before
        if is_before:
            self._firings.append(Firing(row, state, state))
        elif self._firings and state != self._state:
            self._firings[-1] = self._firings[-1]._replace(before=self._state, after=state)

    def end(self, group: Any, event: Any, hearers: _Hearers) -> None:
        self._state = _state_of(event)
        # A nested machine's `to(...)` runs a row that is in no event, and nothing finalizes it.
        is_a_jump = type(group) is chain and event.transition is None and not self._is_in_a_row
        if group is event.machine.finalize_event or is_a_jump:
            for hearer in list(hearers.get(id(event.model), ())):
                hearer(event, self._firings)


def _state_of(event: Any) -> Any:
    return getattr(event.model, event.machine.model_attribute, None)
