"""Tell listeners about each step."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from .._table.chart import Link
from .._table.names import Name
from .memory import PICOSECONDS
from .outcome import Outcome
from .position import Snapshot
from .routes import Route

if TYPE_CHECKING:
    from .actor import Actor

RESTORE = "restore()"


class Step(NamedTuple):
    """One transaction, with the `always()` rows that followed it, as a listener hears of it."""

    trigger: Name
    payload: Any
    outcome: Outcome
    rows: tuple[int, ...]  # in firing order, numbered from 1 as in messages
    left: tuple[Name, ...]
    entered: tuple[Name, ...]
    time: float
    snapshot: Snapshot[Any]  # after the step
    error: str | None  # what was raised, if the step was rolled back


class Trace:
    __slots__ = ("fired", "listeners")

    def __init__(self) -> None:
        self.fired: list[tuple[Link, Route]] = []
        self.listeners: dict[object, Callable[[Step], object]] = {}

    def publish(
        self,
        actor: Actor[Any],
        trigger: str,
        payload: object,
        outcome: Outcome,
        error: BaseException | None = None,
    ) -> None:
        fired = self.fired if error is None else []
        self.fired = []
        step = Step(
            actor._machine._chart.triggers.get(trigger, trigger),
            payload,
            outcome,
            tuple([link.number for link, _ in fired]),
            tuple([node.state.name for _, route in fired for node in route.left]),
            tuple([node.state.name for _, route in fired for node in route.entered]),
            actor._loop.now / PICOSECONDS,
            actor.snapshot(),
            None if error is None else f"{type(error).__name__}: {error}",
        )
        for listener in list(self.listeners.values()):
            try:
                listener(step)
            except Exception as raised:  # the step stands, and the caller hears of this after it
                actor._loop.open_backlog().errors.append(raised)
