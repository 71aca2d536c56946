"""Follow the events of a `transitions` machine without changing them.

Every group of callbacks goes through `machine.callbacks`, even an empty one, and the last of each
event is `finalize_event`. So the machine gets one method of that name, which passes all on. How
the groups are told apart is a detail of `transitions`, so pyproject.toml bounds its version.
"""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from types import MethodType
from typing import Any, NamedTuple

from .._core.keep.libraries.transitions import HOOK


class Firing(NamedTuple):
    """A row that has passed its guards, and the state attribute on either side of it."""

    row: Any
    before: Any
    after: Any
    has_moved: bool = False  # its exits are over, and no callback has raised before that


class Follower:
    """Receives the events of one model."""

    def __init__(self, on_event: Callable[[Progress], None]) -> None:
        self.on_event = on_event  # at its end, and also when it has moved and sends another
        self.running: list[Progress] = []  # the events whose callbacks are running


_Followers = dict[int, list[Follower]]  # by the id of their model


def follow(machine: Any, model: object, follower: Follower) -> Callable[[], None]:
    """Return a function that stops it."""
    hook = getattr(vars(machine).get(HOOK), "__func__", None)
    if getattr(hook, "machine", None) is not machine:
        hook = _hook_for(machine)
        # A pickle has a bound method by its name, so the machine that is loaded has no hook.
        vars(machine)[HOOK] = MethodType(hook, machine)
    followers: _Followers = hook.followers  # type: ignore[union-attr]
    followers.setdefault(id(model), []).append(follower)

    def stop() -> None:
        others = [each for each in followers.pop(id(model), ()) if each is not follower]
        followers.update({id(model): others} if others else {})

    return stop


def _hook_for(machine: Any) -> Any:
    original = type(machine).callbacks
    followers: _Followers = {}

    def callbacks(self: Any, group: Any, event: Any) -> Any:
        if self is not machine or id(event.model) not in followers:  # it may be a deep copy
            return original(self, group, event)
        return run(_around(group, event, list(followers[id(event.model)])), group, event)

    def run_at_once(around: Any, group: Any, event: Any) -> Any:
        with around:
            return original(machine, group, event)

    async def run_in_time(around: Any, group: Any, event: Any) -> Any:
        with around:
            return await original(machine, group, event)

    run = run_in_time if inspect.iscoroutinefunction(original) else run_at_once
    vars(callbacks).update(machine=machine, followers=followers)
    return callbacks


@contextmanager
def _around(group: Any, event: Any, followers: list[Follower]) -> Iterator[None]:
    if (progress := vars(event).get("_fsm_games_progress")) is None:
        progress = vars(event)["_fsm_games_progress"] = Progress(event)
        for follower in followers:
            for outer in filter(Progress.moves, list(follower.running)):
                follower.on_event(outer)
    progress.begin(group)
    for follower in followers:
        follower.running.append(progress)
    try:
        yield
    finally:
        progress.end(group)
        for follower in followers:
            follower.running.remove(progress)
            if progress.is_over:
                follower.on_event(progress)


class Progress:
    """What one event has done so far. Between two of its groups, only `transitions` itself runs."""

    def __init__(self, event: Any) -> None:
        self.event, self.began_at, self.is_over = event, time.monotonic_ns(), False
        self._state = self._state_now()  # as the last group left it, which may have sent events
        self._firings: list[Firing] = []
        self._is_in_a_row = False

    def moves(self) -> list[Firing]:
        return [each for each in self._firings if each.has_moved]

    def begin(self, group: Any) -> None:
        row, state = self.event.transition, self._state_now()
        # A sync machine chains `before` and `after` to its own hooks, and an async one does not.
        if type(group) is chain:
            is_before, is_after = not self._is_in_a_row, self._is_in_a_row
        else:
            is_before = row is not None and group is row.before and not self._is_in_a_row
            is_after = row is not None and group is row.after and self._is_in_a_row
            is_before &= inspect.iscoroutinefunction(type(self.event.machine).callbacks)
        self._is_in_a_row = is_before or (self._is_in_a_row and not is_after)
        if is_before:
            self._firings.append(Firing(row, state, state))
        elif self._firings and state != self._state:
            self._firings[-1] = Firing(self._firings[-1].row, self._state, state, has_moved=True)
        elif is_after:
            self._firings[-1] = self._firings[-1]._replace(has_moved=True)

    def end(self, group: Any) -> None:
        event, self._state = self.event, self._state_now()
        # A nested machine's `to(...)` runs a row that is in no event, and nothing finalizes it.
        is_a_jump = type(group) is chain and event.transition is None and not self._is_in_a_row
        self.is_over = group is event.machine.finalize_event or is_a_jump

    def _state_now(self) -> Any:
        return getattr(self.event.model, self.event.machine.model_attribute, None)
