"""A timeout: it starts when its state is entered, and when it is due, its rows are tried."""

from collections.abc import Callable
from typing import NotRequired, TypedDict, cast

from ..._table import forms
from ..._table.chart import Chart, Node
from ..._table.names import key_of
from ..step.memory import Expiries, Expiry, Memory
from .timer import IN_THE_MIDDLE, Running, Timer, to_picoseconds


class Timeout(Timer):
    """The timer of a `timeout` row. Its `rank` is the number of its first row."""

    __slots__ = ()

    @property
    def expression(self) -> str | None:
        """What gives its length, if that is in the data."""
        return cast(str | None, self.detail)

    def after_its_end(self, memory: Memory, error: BaseException | None) -> Memory:
        if error is None and self.detail is None:
            return with_expiry(memory, self, None) if memory.expiries else memory
        fault = "" if error is None else f"{type(error).__name__}: {error}"
        return with_expiry(memory, self, Expiry(self.state, self.trigger, self.length, fault))


def timeouts_of(node: Node) -> list[Timeout]:
    """Yield a timer for each distinct timeout of a state. One from the data has length 0."""
    timers: dict[str, Timeout] = {}
    for row in node.transitions:
        if forms.is_timeout(trigger := row.trigger) and trigger not in timers:
            length = to_picoseconds(forms.seconds_of(trigger) or 0)
            expression = forms.length_from_data(row.row.trigger)
            timers[trigger] = Timeout(
                IN_THE_MIDDLE, row.number, node.key, trigger, length, expression
            )
    return list(timers.values())


def with_expiry(memory: Memory, timer: Timer, expiry: Expiry | None) -> Memory:
    """Replace what is known of how this timeout last ended."""
    others = [each for each in memory.expiries if each[:2] != (timer.state, timer.trigger)]
    expiries = [*others, expiry] if expiry else others
    return memory._replace(expiries=Expiries(expiries) if expiries else ())


def why_it_is_stopped(memory: Memory, state: str, trigger: str) -> str:
    for expiry in memory.expiries:
        if expiry.error and expiry[:2] == (state, trigger):
            return f"its timeout raised {expiry.error}; loading, adopt or swap makes it due again"
    never = ", or its length was never" if forms.length_from_data(trigger) else ""
    return f"its timer has run out{never}; it starts when {state!r} is entered"


class TimerEntry(TypedDict):
    """A timeout or a stopwatch, in a save."""

    state: str
    trigger: str
    dest: str | None  # of its first row; it helps to know a timer again after it was retuned
    spent_ps: int | None  # None once it has run out
    length_ps: NotRequired[int]  # if it was read from the data
    error: NotRequired[str]  # what its row raised, if it did


def timer_entry(
    chart: Chart, fresh: Timer, running: Running | None = None, expiry: Expiry | None = None
) -> TimerEntry:
    dest = chart.rows[fresh.rank - 1].row.dest if type(fresh) is Timeout else None
    entry = TimerEntry(
        state=fresh.state,
        trigger=fresh.trigger,
        dest=None if dest is None else key_of(dest),
        spent_ps=running[1].length - running[0] if running else None,
    )
    if not running and expiry and expiry.error:
        entry["error"] = expiry.error
    if fresh.detail and (last := running[1] if running else expiry):
        entry["length_ps"] = last.length
    return entry


def carried_on(
    fresh: Timer, old: TimerEntry | None, start: Callable[[Timer], Timer | None], tries_again: bool
) -> Running | Expiry | None:
    """Give a timer the time that a saved one had spent. `start` reads a length from the data."""
    if old is None:
        return (timer := start(fresh)) and (timer.length, timer)
    seconds, spent, error = forms.seconds_of(old["trigger"]), old["spent_ps"], old.get("error", "")
    length = old.get("length_ps") if seconds is None else to_picoseconds(seconds)
    if fresh.detail and old["trigger"] == fresh.trigger:
        timer = None if length is None else fresh._replace(length=length)
    else:
        timer = start(fresh)
    if timer is not None and spent is None and length is not None:
        spent = length  # it had run out, so at least its old length was spent
        if spent >= timer.length and not (error and tries_again):
            return (
                Expiry(fresh.state, fresh.trigger, spent, error) if error or fresh.detail else None
            )
    return timer and (max(0, timer.length - (spent or 0)), timer)
