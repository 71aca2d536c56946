"""Run a recording through a machine, and stop at the first step that differs."""

from os import PathLike
from typing import Any

from .._engine.actor import Actor
from .._engine.loop import PureLoop
from .._engine.machine import Machine
from .._engine.memory import PICOSECONDS, SLACK
from .._engine.position import Snapshot
from .._engine.trace import RESTORE, Step
from .._table import forms
from .._table.names import printable
from .._table.parts import Data
from .errors import ReplayError
from .recording import as_recorded, read_recording, signature
from .save_reader import SaveReader
from .save_writer import save_data
from .saves import as_save_error
from .schema import RecordedStep, RecordingEnd, RecordingHeader, SavedSnapshot, validate


def replay(machine: Machine[Data], path: str | PathLike[str]) -> Snapshot[Data]:
    """Take a recording's steps again, without effects, and return the snapshot at its end.

    Raises `ReplayError` at the first step that differs, and `SaveError` for a damaged file.
    """
    header, entries = read_recording(path)
    with as_save_error(f"{path}: the start of the recording does not fit the machine"):
        player = _Player(machine, header)
    for number, (place, entry) in enumerate(entries, 1):
        with as_save_error(f"{place}: step {number} does not fit the machine"):
            difference = player.play(entry, place)
        if difference:
            what = "the end" if isinstance(entry, RecordingEnd) else repr(entry.trigger)
            error = ReplayError(printable(f"{place}: step {number} ({what}) differs: {difference}"))
            error.step = number
            raise error
    return player.actor.snapshot()


class _QueuelessLoop(PureLoop):
    """Every queued or released event is a step of its own in a recording, so none may wait here."""

    __slots__ = ()

    def enqueue_first(self, *_: object) -> None:
        pass


class _Player:
    def __init__(self, machine: Machine[Any], header: RecordingHeader) -> None:
        self._machine = machine
        self._reader = SaveReader(machine, {})
        self._recorded_rows = header.rows
        self._recorded_data = header.start.data
        self._loop = _QueuelessLoop(header.time_ps)
        self.actor = Actor(machine, self._reader.snapshot(header.start)._situation, self._loop)
        self._heard: list[Step] = []
        self.actor.listen(self._heard.append)

    def play(self, entry: RecordedStep | RecordingEnd, place: str) -> str | None:
        """Take one step, and say how it differs from the recorded one."""
        if isinstance(entry, RecordingEnd):
            return self._move_clock(entry.end_ps, ends_a_frame=True)
        self._heard.clear()
        self._loop.reset()
        difference = self._move_clock(entry.time_ps, ends_a_frame=entry.trigger == forms.TICK)
        if difference:
            return difference
        if entry.error is not None:
            self._skip_failed(entry)
            return None
        return self._take(entry, place) or self._compare(entry, self._heard[0])

    def _move_clock(self, time: int, ends_a_frame: bool) -> str | None:
        timers = self.actor._memory.timers
        latest = time + SLACK if ends_a_frame and time > self._loop.now else time - 1
        if timers and timers[0].due <= latest:
            due, _, state, trigger = timers[0]
            return f"before it, {trigger} now runs out in {state!r}, at {due / PICOSECONDS:g} s"
        self._loop.now = time
        return None

    def _timer_is_due(self, trigger: str) -> bool:
        timers = self.actor._memory.timers
        return (
            bool(timers)
            and timers[0].trigger == trigger
            and timers[0].due <= self._loop.now + SLACK
        )

    def _skip_failed(self, entry: RecordedStep) -> None:
        """A step that raised changed nothing, except that it used up its timer."""
        if self._timer_is_due(entry.trigger):
            memory = self.actor._memory
            self.actor._memory = memory._replace(timers=memory.timers[1:])

    def _take(self, entry: RecordedStep, place: str) -> str | None:
        actor, loop, trigger = self.actor, self._loop, entry.trigger
        if trigger == RESTORE:
            actor.restore(self._reader.snapshot(validate(SavedSnapshot, entry.payload, place)))
        elif trigger == forms.TICK:
            loop.in_tick = True
            loop.attempt(actor, self._machine._tick, entry.payload)
        elif self._timer_is_due(trigger):
            loop.run_timer(actor, loop.now, 0, [])
        elif trigger in self._machine._events:
            payload = self._reader.payload(trigger, entry.payload)
            loop.attempt(actor, self._machine._events[trigger], payload)
        else:
            return (
                "no such timer runs out here" if forms.parse(trigger) else "it is not in the table"
            )
        return None

    def _compare(self, recorded: RecordedStep, step: Step) -> str | None:
        if step.error is not None:
            return f"it now raises {step.error}"
        now = as_recorded(step, recorded.time_ps)
        rows_then = [self._recorded_rows[number - 1] for number in recorded.rows]
        rows_now = [signature(self._machine.table.transitions[number - 1]) for number in now.rows]
        if rows_then != rows_now:
            return f"it fired {rows_then or 'no row'}, and now fires {rows_now or 'no row'}"
        for field in ("outcome", "left", "entered", "states", "held"):
            if getattr(recorded, field) != getattr(now, field):
                return (
                    f"{field} was {getattr(recorded, field)!r}, and is now {getattr(now, field)!r}"
                )
        if recorded.changed:
            self._recorded_data = recorded.changed[0]
        data = step.snapshot.data
        # Equal data can be written two ways, as a set can, so a difference is checked as values.
        if save_data(self._machine, data) != self._recorded_data:
            data_then = self._reader.data(self._recorded_data)
            if data_then != data:
                return (
                    f"the data was {data_then!r:.300}, and is now {data!r:.300} "
                    "(a replay runs updates, but no effects)"
                )
        return None
