"""A stopwatch, for `elapsed`: a timer that is set for longer than any game.

So it stops, waits and is saved with its state as a timeout does, and sorts after them all.
"""

from collections.abc import Iterable

from ..callbacks.subject import Subject
from ..step.memory import suspended_timers
from .timer import LAST, PICOSECONDS, Running, Timer, to_seconds

_AGES = 10**48 * PICOSECONDS


class Stopwatch(Timer):
    __slots__ = ()

    @property
    def runs_out(self) -> bool:
        return False


def stopwatch_of(state: str) -> Stopwatch:
    return Stopwatch(LAST, 0, state, "elapsed", _AGES)


def reading(timers: Iterable[Running], state: str, now: int) -> float | None:
    """The seconds on a state's stopwatch, if it is among these."""
    for due, timer in timers:
        if type(timer) is Stopwatch and timer.state == state:
            return to_seconds(timer.length - due + now)
    return None


def elapsed_in(run: Subject, state: str) -> float:
    """The value of `elapsed` for a state. It may be suspended, since an exit can read it then."""
    seconds = reading(run.memory.timers, state, run.now)
    if seconds is None:
        seconds = reading(suspended_timers(run.memory.stacks), state, 0)
    if seconds is None:
        raise no_stopwatch(state)
    return seconds


def no_stopwatch(state: str) -> ValueError:
    return ValueError(
        f"{state!r} keeps no stopwatch; give it one with State({state!r}, timed=True)"
    )
