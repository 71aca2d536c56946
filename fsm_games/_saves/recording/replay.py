"""Run a recording through a machine, and stop at the first step that differs."""

import builtins
import json
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from os import PathLike
from typing import Any

from ..._core.callbacks.members import is_frozen
from ..._core.errors import Mismatch, ReplayError, as_save_error
from ..._core.globals.dice import ADVICE
from ..._core.globals.what_if import WhatIf
from ..._core.keep.captured import Captured, hold
from ..._core.keep.sandbox import Sandbox
from ..._core.passing import signature
from ..._core.step.memory import BLANK, rebased, with_timers, without_first_timer
from ..._core.step.planner import Planner
from ..._core.step.run import Plan
from ..._core.timers.buffer import without_buffered
from ..._core.timers.timer import SLACK, to_picoseconds, to_seconds, with_ties_in_order
from ..._runtime.holding import objects_around
from ..._runtime.loop import LiveRun, Loop
from ..._runtime.machine import Machine, planners_of
from ..._runtime.own_copy import left_by
from ..._runtime.snapshot import Snapshot, as_snapshot, present_value
from ..._runtime.step_record import RESTORE, Step, details_of
from ..._table import forms
from ..._table.expressions import Role
from ..._table.names import printable
from ..._table.parts import Data
from ..naming.constants import Lookup
from ..schema import Document, SavedSnapshot, checked
from ..snapshots import ITS_OWN, Loading, Saving
from ..values.registry import registry_of
from ..values.sameness import difference
from ..values.walk import unexpected
from .recorder import Recording, as_recorded, read_recording


def replay(
    machine: Machine[Data], path: str | PathLike[str], *, into: Data | None = None
) -> Snapshot[Data]:
    """Take a recording's steps again, without effects, and return the snapshot at its end.

    Raises `ReplayError` at the first step that differs, and `SaveError` for a damaged file.

    Args:
        machine: The one that takes them. Its table may have been edited since.
        path: The file that `record` wrote.
        into: As for `load_snapshot`.
    """
    recording, planner = read_recording(path), planners_of(machine).pure
    with as_save_error(f"{path}: the start of the recording does not fit the machine"):
        player = _Player(planner, recording, into)
    with player.what_if():
        _play_all(player, recording)
    return player.snapshot()


def _play_all(player: "_Player", recording: Recording) -> None:
    for number, (place, entry) in enumerate(recording.entries, 1):
        with as_save_error(f"{place}: step {number} does not fit the machine"):
            found = player.play(entry, place)
        if found:
            what = repr(entry["trigger"]) if "trigger" in entry else "the end"
            found += (
                "; or the object was changed from outside, between steps" * player.is_on_an_object
            )
            for module in player.dice:
                found += (
                    f". The rules draw from the module {module}, which no replay repeats; {ADVICE}"
                )
            error = ReplayError(printable(f"{place}: step {number} ({what}) differs: {found}"))
            error.step = number
            raise error


class _ReplayLoop(Loop):
    def __init__(self, now: int, version: int) -> None:
        super().__init__(now)
        # Older recordings were made under older rules, and must still play.
        self.is_imagined = self.settles_after_frames = version > 4


class _Player:
    """Every queued or released event is a step of its own in a recording, so none may wait here."""

    def __init__(self, planner: Planner, recording: Recording, into: Any) -> None:
        self._planner = planner
        self._program = planner.program
        self._version, header, _ = recording
        self._rows, self._into, self._unsaved = header["rows"], into, header.get("unsaved")
        if self._unsaved and into is None:
            advice = "pass an object as it was at the start, as into="
            raise Mismatch(f"it holds no data, so {advice}", self._unsaved)
        self._loop = _ReplayLoop(header["time_ps"], self._version)
        self._heard: list[Step] = []
        self._run = LiveRun(planner.initial_configuration, None, BLANK, self._loop)
        self._run.listeners = (self._heard.append,)
        self._sandbox: Sandbox | None = None
        self.dice: set[str] = set()  # the modules whose shared generator the rules draw from
        self._load(header["start"], is_the_start=True)

    def what_if(self) -> WhatIf:
        """Guard the globals. A recording from before version 6 may change them, with no error."""
        held = self._held if self._sandbox else self._run.data
        what_if = WhatIf(held, self._program.keeping, is_quiet=self._version < 6)
        self.dice = what_if.reach.dice
        return what_if

    @property
    def is_on_an_object(self) -> bool:
        return self._sandbox is not None

    def _load(self, saved: Document, is_the_start: bool = False) -> None:
        run, loading = self._run, self._loading()
        if self._unsaved and not is_the_start:
            raise Mismatch("it was restored, and the recording holds no data to go back to")
        if self._unsaved:
            given = hold(self._into, self._program.keeping, objects_around(self._into))
            configuration, held, memory = loading.fitted(self._planner, saved, lambda: given)
        else:
            configuration, held, memory = loading.snapshot(self._planner, saved, self._into)
        run.configuration, run.memory = configuration.interned(), rebased(memory, self._loop.now)
        self._entry = saved
        self._play_on(held)

    def _play_on(self, captured: Any) -> None:
        self._run.data, self._sandbox = captured, None
        if type(captured) is Captured:
            self._into = (
                captured.owner
                if self._into is None and not is_frozen(type(captured.owner))
                else self._into
            )
            self._held, self._sandbox = captured, captured.sandbox((), self._program.reaches_out)
            self._run.data = self._sandbox.data

    def _loading(self) -> Loading:
        return Loading(self._version, tries_again=False)

    def snapshot(self) -> Snapshot:
        run = self._run
        if self._sandbox:
            return as_snapshot(left_by(present_value(run, run.data), self._held, self._sandbox))
        return as_snapshot(present_value(run, hold(run.data, self._program.keeping)))

    def play(self, entry: Document, place: str) -> str | None:
        """Take one step, and say how it differs from the recorded one."""
        if "end_ps" in entry:
            # An actor can leave its world at the instant that its timer is due, before its turn.
            was_due = entry.get("timer_is_due", self._version == 1)
            return self._move_clock(entry["end_ps"], ends_a_frame=not was_due)
        trigger = entry["trigger"]
        if trigger == RESTORE:  # a world's restore moves the clock too
            self._loop.now = entry["time_ps"]
            self._load(checked(SavedSnapshot, entry.get("payload"), place))
            return self._compare_lists(
                entry, {"states": list(filter(None, self._run.configuration.leaves))}
            )
        if found := self._move_clock(entry["time_ps"], ends_a_frame=trigger == forms.TICK):
            return found
        if entry.get("error") is not None:  # it changed nothing, except that it used up its timer
            if self._timer_is_due(trigger) and not entry.get("interrupted"):
                self._run.memory = without_first_timer(self._run.memory)
            elif trigger not in entry.get("held", ()):  # or that it was a buffered event's turn
                self._run.memory = without_buffered(self._run.memory, trigger)
            return self._take_data(entry, is_checked=False) if self._sandbox else None
        plan = self._plan(entry)
        if plan is None:
            return (
                "no such timer runs out here" if forms.parse(trigger) else "it is not in the table"
            )
        self._heard.clear()
        if entry.get("payload") == {"$unsaved": True}:
            raise Mismatch(
                "its payload was not recorded; a tracker's needs record(..., payloads=True)"
            )
        self._loop.open_backlog().attempt(
            self._run, plan, self._payload(trigger, entry.get("payload"))
        )
        self._loop.rest()
        self._run.memory = self._run.memory._replace(released=())
        return self._compare(entry, self._heard[0]) if self._heard else "it now does nothing"

    def _move_clock(self, time: int, ends_a_frame: bool) -> str | None:
        timers = self._run.memory.timers
        latest = (
            time + SLACK
            if ends_a_frame and time > self._loop.now
            else time - 1 - SLACK * (self._version > 3)
        )
        if timers and timers[0][0] <= latest:
            due, timer = timers[0]
            where = f" in {timer.state!r}" if timer.state else ""
            return f"before it, {timer.step_name} now runs out{where}, at {to_seconds(due):g} s"
        self._loop.now = time
        return None

    def _timer_is_due(self, trigger: str) -> bool:
        run, last = self._run, self._loop.now + SLACK
        due = [each for each in run.memory.timers if each[0] <= last]
        if due and self._version > 3:
            run.memory = with_timers(run.memory, with_ties_in_order(run.memory.timers))
        elif found := next((each for each in due if each[1].step_name == trigger), None):
            # Before version 4, timers that were due together could come in another order.
            others = (each for each in run.memory.timers if each is not found)
            run.memory = run.memory._replace(timers=(found, *others))
        return bool(due) and run.memory.timers[0][1].step_name == trigger

    def _plan(self, entry: Document) -> Plan | None:
        configuration, trigger, chart = (
            self._run.configuration,
            entry["trigger"],
            self._program.chart,
        )
        if trigger == forms.ALWAYS:
            return self._planner.settling_plan
        if self._timer_is_due(trigger):
            return self._planner.timer_plan(configuration, self._run.memory.timers[0][1])
        if state := chart.find(entry.get("task")):
            return self._planner.task_plan(configuration, trigger, state)
        is_known = trigger == forms.TICK or trigger in chart.triggers
        return configuration.plan(trigger) if is_known else None

    def _payload(self, trigger: str, saved: Any) -> Any:
        marks = saved if type(saved) is dict and self._version > 1 else {}
        if trigger == forms.TICK:
            with suppress(TypeError, ValueError, ArithmeticError):
                if "$Fraction" in marks:
                    saved = Fraction(*map(int, str(marks["$Fraction"]).split("/")))
                dt = Decimal(marks["$Decimal"]) if "$Decimal" in marks else saved
                to_picoseconds(float(dt))
                return dt
            raise unexpected(saved, "seconds", "the payload")
        if trigger == forms.FAILED and "$error" in marks:
            kind = getattr(builtins, str(marks["$error"]), None)
            if not (isinstance(kind, type) and issubclass(kind, Exception)):
                raise unexpected(saved, "a built-in error", "the payload")
            with suppress(TypeError):  # a few kinds are particular about their arguments
                return kind(*marks.get("args", ()))
            return Exception(marks.get("args"))
        loading, data = self._loading(), self._run.data
        loading.reader.lookup = Lookup([self._program.keeping.globals], {})
        if self._sandbox and not self._unsaved and type(saved) in (list, dict):
            saving = Saving()  # it may name a part of the data, by the path that a save gives that
            saving.data(registry_of(self._program), hold(data, self._program.keeping))
            loading.reader.by_path |= saving.writer.by_path
            loading.reader.referents[ITS_OWN] = data
        return loading.payload(self._program, trigger, saved)

    def _compare(self, recorded: Document, step: Step) -> str | None:
        if step.error is not None:
            return f"it now raises {step.error}"
        rows_then = [self._rows[number - 1] for number in recorded.get("rows", ())]
        rows_now = [signature(self._program.chart.rows[number - 1].row) for number in step.rows]
        # An XState file's "*" was a row for each event when older recordings were made.
        spread = [
            signature(m.transition.row, m.transition.trigger)
            for m in details_of(step).fired
            if m.transition
        ]
        if rows_then not in (rows_now, spread):
            return f"it fired {rows_then or 'no row'}, and now fires {rows_now or 'no row'}"
        now = as_recorded(step)
        fields = {
            name: now.get(name, []) for name in ("outcome", "left", "entered", "states", "held")
        }
        return self._compare_lists(recorded, fields) or self._take_data(recorded)

    @staticmethod
    def _compare_lists(recorded: Document, now: Document) -> str | None:
        for field, value in now.items():
            if recorded.get(field, []) != value:
                return f"{field} was {recorded.get(field, [])!r}, and is now {value!r}"
        return None

    def _take_data(self, recorded: Document, is_checked: bool = True) -> str | None:
        """Compare the data with the recorded. An object then goes on as it was recorded."""
        program, data, before = self._program, self._run.data, self._entry["data"]
        if self._unsaved:
            return None
        if recorded.get("changed"):
            self._entry = self._entry | {"data": recorded["changed"][0]}
        now = None
        with suppress(Mismatch):
            captured = hold(data, program.keeping) if self._sandbox else data
            now = Saving().data(registry_of(program), captured)["data"]
            if json.dumps(now) == json.dumps(self._entry["data"]):
                return None
        then = self._loading().held(program, self._entry, self._into)
        if type(then) is Captured:
            self._play_on(then)
            is_checked &= self._version > 4  # until then, effects changed an object unchecked
            return self._changed_otherwise(before, now, self._entry["data"]) if is_checked else None
        # The same data can be written two ways, so a difference is checked as values.
        found = difference(then, data, "data", program.codecs)
        if found is None or (self._version == 1 and then == data):  # version 1 lost some types
            return None
        reminder = "a replay runs updates, but no effects"
        return f"the data was {then!r:.300}, and is now {data!r:.300} ({reminder})"

    def _changed_otherwise(self, before: Any, now: Any, then: Any) -> str | None:
        """Compare the data with the recording's. Changes by skipped effects do not count."""
        if not all(type(each) is dict for each in (before, now, then)):
            return f"the data was {then!r:.300}, and is now {now!r:.300}"
        has_effects = any(each.role is Role.EFFECT for each in self._program.callbacks.values())
        for name in then | now:
            is_compared = not has_effects or now.get(name) != before.get(name)
            is_new = name not in then and now[name] == before.get(name, now[name])
            if is_compared and not is_new and name[:1] != "$" and now.get(name) != then.get(name):
                return f"data.{name} was {then.get(name)!r:.300}, and is now {now.get(name)!r:.300}"
        return None
