"""What an actor remembers besides its states and data.

All of it is immutable and made of names, so a rollback is an assignment, and snapshots compare by
value, even across processes.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, cast

from ..timers.timer import Running, Timer, Timers, shifted


class Suspension(NamedTuple):
    """A suspended state, with all that was going on inside it."""

    leaves: tuple[str, ...]
    timers: Timers
    stacks: "Stacks"


Stacks = tuple[tuple[str, tuple[Suspension, ...]], ...]  # by parent state, oldest first
Events = tuple[tuple[str, Any], ...]  # triggers with their payloads, oldest first


class Expiry(NamedTuple):
    """A timeout that has run out, if its length was in the data or its row raised."""

    state: str
    trigger: str
    length: int
    error: str = ""


class Expiries(tuple[Expiry, ...]):
    """Timeouts that have run out. They matter only to a load, so any two lists compare equal."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return True

    def __ne__(self, other: object) -> bool:
        return False

    def __hash__(self) -> int:
        return hash(())


class Memory(NamedTuple):
    timers: Timers = ()
    stacks: Stacks = ()
    history: tuple[tuple[str, tuple[str, ...]], ...] = ()
    held: Events = ()
    released: Events = ()  # no longer held, and about to run
    expiries: tuple[Expiry, ...] = ()
    random_state: int | None = None  # if the table has weights, or a callback that takes `rng`


BLANK = Memory()
_new = tuple.__new__  # a named tuple's own constructor costs twice as much


def with_timers(memory: Memory, timers: list[Running]) -> Memory:
    """Return the memory with these timers in place of its own. The list is sorted in place."""
    timers.sort()
    _, stacks, history, held, released, expiries, random_state = memory
    return _new(Memory, (tuple(timers), stacks, history, held, released, expiries, random_state))


def without_first_timer(memory: Memory, error: BaseException | None = None) -> Memory:
    (_, first), *others = memory.timers
    return first.after_its_end(with_timers(memory, others), error)


def with_each_timer(memory: Memory, change: Callable[[int, Timer], Running]) -> Memory:
    """Change the running timers, and the suspended ones too."""

    def changed(part: Any) -> Any:
        timers = tuple(sorted([change(*each) for each in part.timers]))
        stacks = tuple([(key, tuple(map(changed, stack))) for key, stack in part.stacks])
        return part._replace(timers=timers, stacks=stacks)

    return cast(Memory, changed(memory))


def with_random_state(memory: Memory, random_state: int | None) -> Memory:
    return _new(Memory, (*memory[:-1], random_state))


def first_due(memory: Memory) -> int | None:
    timers = memory.timers
    return timers[0][0] if timers and timers[0][1].runs_out else None


def suspensions_in(stacks: Stacks) -> Iterator[Suspension]:
    """Yield each suspended state, oldest first, and then those suspended inside it."""
    for _, stack in stacks:
        for suspension in stack:
            yield suspension
            yield from suspensions_in(suspension.stacks)


def suspended_timers(stacks: Stacks) -> list[Running]:
    """Return the timers of suspended states, newest first, each with its time left."""
    suspensions = (each for _, stack in stacks for each in reversed(stack))
    return [
        timer for each in suspensions for timer in (*each.timers, *suspended_timers(each.stacks))
    ]


def rebased(memory: Memory, by: int) -> Memory:
    """Move the running timers onto a clock that reads `by` more."""
    return with_timers(memory, shifted(memory.timers, by)) if by and memory.timers else memory
