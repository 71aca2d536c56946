"""What every kind of timer has, and the unit of time."""

from __future__ import annotations

import math
from collections.abc import Iterable
from datetime import timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from ..step.memory import Memory

# Time is summed in whole picoseconds, and instants within a microsecond count as one. So n ticks
# of 1/n add up to a second at any frame rate.
PICOSECONDS = 10**12
SLACK = 10**6
_MILLISECOND = 10**9

# Of timers that are due together, a cooldown ends first, so that a timeout's row finds it over.
FIRST, IN_THE_MIDDLE, LAST = range(3)


class Timer(NamedTuple):
    """The base of each kind of timer. They sort into the order for those that are due together."""

    precedence: int
    rank: int  # among those of its kind
    state: str  # it stops when this state is left
    trigger: str
    length: int
    detail: Any = None  # each kind has its own name for this

    @property
    def runs_out(self) -> bool:
        return True

    @property
    def step_name(self) -> str:
        """The trigger of the step in which it runs out."""
        return self.trigger

    def after_its_end(self, memory: Memory, error: BaseException | None) -> Memory:
        """Return the memory once this timer has run out. `error` is what its step raised."""
        return memory


# A timer after the instant at which it is due. In a snapshot or a suspension, its time left.
Running = tuple[int, Timer]
Timers = tuple[Running, ...]  # sorted


def shifted(timers: Iterable[Running], by: int) -> list[Running]:
    return [(due + by, timer) for due, timer in timers]


def with_ties_in_order(timers: Timers) -> list[Running]:
    """Give the same due time to timers that differ only by the rounding of frames."""
    first = timers[0][0]
    return [(first if due <= first + SLACK else due, timer) for due, timer in timers]


def to_seconds(picoseconds: int) -> float:
    """Convert a time to seconds, hiding the rounding of frames. It is never below 0."""
    rounded = (picoseconds + _MILLISECOND // 2) // _MILLISECOND * _MILLISECOND
    return max(0, rounded if abs(rounded - picoseconds) <= SLACK else picoseconds) / PICOSECONDS


def to_picoseconds(seconds: float) -> int:
    try:
        valid = 0 <= seconds < math.inf
    except TypeError:
        raise TypeError(f"dt is a number of seconds, not {seconds!r}") from None
    if not valid:
        raise ValueError(f"dt must be finite and not negative, not {seconds!r}")
    return int(seconds) * PICOSECONDS + round(float(seconds % 1) * PICOSECONDS)


def length_of(seconds: Any, what: str, word: str) -> int | None:
    """The length of a timeout or a cooldown that was read from the data. None is for ever."""
    if isinstance(seconds, timedelta):
        seconds = seconds.total_seconds()
    if seconds is None or seconds == math.inf:
        return None
    try:
        return to_picoseconds(seconds)
    except (TypeError, ValueError, ArithmeticError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        cause = f"a {word} takes seconds, 0 or more" + ", or None for never" * (word == "timeout")
        raise kind(f"{what} is {seconds!r:.60}; {cause}") from None
