"""A buffered event: a timer of the state that holds it, so it goes when the state does.

When it is due, the event is tried once more, and then dropped.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NotRequired, TypedDict

from ..._table.chart import Node
from ..step.memory import Memory, suspended_timers, with_each_timer, with_timers
from .timer import LAST, Running, Timer, Timers

BufferLengths = Mapping[Node, Mapping[str, int]]  # by state and trigger


class Buffer(Timer):
    """The timer of a buffered event. Its `rank` gives the order in which those were sent."""

    __slots__ = ()

    @property
    def payload(self) -> Any:
        return self.detail

    @property
    def step_name(self) -> str:
        return f"buffer({self.trigger})"

    def after_its_end(self, memory: Memory, error: BaseException | None) -> Memory:
        return renumbered(memory)


def buffered(timers: Iterable[Running]) -> list[Buffer]:
    """Return the timers of the buffered events, oldest first."""
    return sorted([timer for _, timer in timers if type(timer) is Buffer])


def has_buffered(timers: Timers) -> bool:
    for _, timer in timers:  # noqa: SIM110 (every frame asks, and a generator is slower)
        if type(timer) is Buffer:
            return True
    return False


def _all_buffered(memory: Memory) -> list[Buffer]:
    return buffered(
        [*memory.timers, *suspended_timers(memory.stacks)] if memory.stacks else memory.timers
    )


def renumbered(memory: Memory) -> Memory:
    """Close the gaps that events leave when they go, so that equal situations compare equal."""
    waiting = _all_buffered(memory) if memory.stacks or has_buffered(memory.timers) else []
    if not waiting or waiting[-1].rank == len(waiting) - 1:
        return memory
    new = {id(timer): timer._replace(rank=rank) for rank, timer in enumerate(waiting)}
    return with_each_timer(memory, lambda due, timer: (due, new.get(id(timer), timer)))


def holder_of(lengths: BufferLengths, active: list[Node], trigger: str) -> Node | None:
    """The innermost state around these leaves that buffers this trigger."""
    holders = [node for leaf in active for node in leaf.path if trigger in lengths.get(node, ())]
    return max(holders, key=lambda node: len(node.path), default=None)


def without_buffered(memory: Memory, trigger: str) -> Memory:
    kept = [(due, t) for due, t in memory.timers if type(t) is not Buffer or t.trigger != trigger]
    return memory if len(kept) == len(memory.timers) else renumbered(with_timers(memory, kept))


def with_buffered(
    memory: Memory, now: int, state: str, trigger: str, length: int, payload: object
) -> Memory:
    memory = without_buffered(memory, trigger)
    timer = Buffer(LAST, len(_all_buffered(memory)), state, trigger, length, payload)
    return with_timers(memory, [*memory.timers, (now + length, timer)])


def held_triggers(memory: Memory) -> list[str]:
    """Return the triggers of the deferred events, and then those of the buffered."""
    return [*(on for on, _ in memory.held), *(each.trigger for each in buffered(memory.timers))]


class EventEntry(TypedDict):
    """A deferred event, in a save."""

    trigger: str
    payload: Any


class BufferEntry(EventEntry):
    state: str
    spent_ps: int
    length_ps: int
    order: NotRequired[int]  # older saves lack it, and go by the time spent


def buffer_entry(due: int, timer: Buffer, payload: object) -> BufferEntry:
    return BufferEntry(
        state=timer.state,
        trigger=timer.trigger,
        payload=payload,
        spent_ps=timer.length - due,
        length_ps=timer.length,
        order=timer.rank,
    )


def place_in_line(entry: BufferEntry) -> tuple[int, int]:
    return entry.get("order", 0), -entry["spent_ps"]


def with_each_payload(memory: Memory, change: Callable[[Any], Any]) -> Memory:
    """Change the payloads of the deferred and the buffered events."""

    def changed(due: int, timer: Timer) -> Running:
        if type(timer) is Buffer:
            return due, timer._replace(detail=change(timer.payload))
        return due, timer

    held = tuple([(trigger, change(payload)) for trigger, payload in memory.held])
    return with_each_timer(memory, changed)._replace(held=held)
