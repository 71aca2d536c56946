"""What an actor remembers besides its states and data.

All of it is immutable and made of names, so a rollback is an assignment, and snapshots compare by
value, even across processes.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..._table.forms import length_from_data

# Time is summed in whole picoseconds, and a timer is due a microsecond early: together they make
# n ticks of 1/n add up to a second at any frame rate.
PICOSECONDS = 10**12
SLACK = 10**6


class Timer(NamedTuple):
    """Sorts into firing order. In a snapshot or a suspension, `due` is the time left."""

    due: int
    first_row: int
    state: str
    trigger: str
    length: int
    payload: Any = None  # of a buffered event


# In place of a row's number. Of timers that are due together, a cooldown ends first, and a buffer
# last. A stopwatch is a timer that is never due.
COOLDOWN, BUFFER, STOPWATCH = 0, 10**9, 10**9 + 1
FOREVER = 10**60


class Suspension(NamedTuple):
    """A suspended state, with all that was going on inside it."""

    leaves: tuple[str, ...]
    timers: tuple[Timer, ...]
    stacks: "Stacks"


Stacks = tuple[tuple[str, tuple[Suspension, ...]], ...]  # by parent state, oldest first
Events = tuple[tuple[str, Any], ...]  # triggers with their payloads, oldest first


class Expiry(NamedTuple):
    """A timer that has run out, if its length was in the data or its row raised."""

    state: str
    trigger: str
    length: int
    error: str = ""


class Expiries(tuple[Expiry, ...]):
    """They change nothing until a load, so they do not tell two snapshots apart."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return True

    def __ne__(self, other: object) -> bool:
        return False

    def __hash__(self) -> int:
        return hash(())


class Memory(NamedTuple):
    timers: tuple[Timer, ...] = ()
    stacks: Stacks = ()
    history: tuple[tuple[str, tuple[str, ...]], ...] = ()
    held: Events = ()
    released: Events = ()  # no longer held, and about to run
    expiries: tuple[Expiry, ...] = ()
    luck: int | None = None  # if the table has weights


BLANK = Memory()
_new = tuple.__new__  # a named tuple's own constructor costs twice as much


def shifted(timers: Iterable[Timer], by: int) -> tuple[Timer, ...]:
    return tuple(
        [
            _new(Timer, (due + by, row, state, on, length, held))
            for due, row, state, on, length, held in timers
        ]
    )


def with_timers(memory: Memory, timers: tuple[Timer, ...]) -> Memory:
    return _new(Memory, (timers, *memory[1:]))


def without_first_timer(memory: Memory, error: BaseException | None = None) -> Memory:
    _, _, state, trigger, length, _ = timer = memory.timers[0]
    if is_timeout(timer):
        fault = "" if error is None else f"{type(error).__name__}: {error}"
        if fault or length_from_data(trigger):
            memory = with_expiry(memory, state, trigger, Expiry(state, trigger, length, fault))
        elif memory.expiries:
            memory = with_expiry(memory, state, trigger, None)
    return with_timers(memory, memory.timers[1:])


def with_expiry(memory: Memory, state: str, trigger: str, expiry: Expiry | None) -> Memory:
    """Replace what is known of how this timer last ended."""
    others = [each for each in memory.expiries if each[:2] != (state, trigger)]
    expiries = [*others, expiry] if expiry else others
    return memory._replace(expiries=Expiries(expiries) if expiries else ())


def with_luck(memory: Memory, luck: int | None) -> Memory:
    return _new(Memory, (*memory[:-1], luck))


def is_timeout(timer: Timer) -> bool:
    return COOLDOWN < timer.first_row < BUFFER


def first_due(memory: Memory) -> int | None:
    timers = memory.timers
    return timers[0].due if timers and timers[0].first_row != STOPWATCH else None


def stopwatch(timers: Iterable[Timer], state: str, now: int) -> float | None:
    """The seconds on a state's stopwatch. Frames that add up to a round number give it exactly."""
    for timer in timers:
        if timer.first_row == STOPWATCH and timer.state == state:
            spent = timer.length - timer.due + now
            rounded = round(spent, -9)
            return (rounded if abs(rounded - spent) <= SLACK else spent) / PICOSECONDS
    return None


def suspensions_in(stacks: Stacks) -> Iterator[Suspension]:
    """Oldest first, each before those that were suspended inside it."""
    for _, stack in stacks:
        for suspension in stack:
            yield suspension
            yield from suspensions_in(suspension.stacks)


def suspended_timers(stacks: Stacks) -> list[Timer]:
    """Newest first. Their clock reads 0."""
    suspensions = (each for _, stack in stacks for each in reversed(stack))
    return [
        timer for each in suspensions for timer in (*each.timers, *suspended_timers(each.stacks))
    ]


def seconds_until(due: int, now: int) -> float:
    return max(0, due - now) / PICOSECONDS


def rebased(memory: Memory, by: int) -> Memory:
    """Move the running timers onto a clock that reads `by` more."""
    return with_timers(memory, shifted(memory.timers, by)) if by and memory.timers else memory


def to_picoseconds(seconds: float) -> int:
    try:
        valid = 0 <= seconds < math.inf
    except TypeError:
        raise TypeError(f"dt is a number of seconds, not {seconds!r}") from None
    if not valid:
        raise ValueError(f"dt must be finite and not negative, not {seconds!r}")
    return int(seconds) * PICOSECONDS + round(float(seconds % 1) * PICOSECONDS)
