"""`fsm-games run`: walk a table, event by event."""

import json
import re
from typing import Any

from transitions import MachineError

from .._engine.position import Snapshot
from .._engine.refusals import find_event
from .._engine.stepper import Stepper
from .._table.forms import TICK
from .._table.names import key_of
from ..analysis._assumed import Guesser, first_snapshot, needs_payload
from .output import UserError, ask, complain, say
from .targets import Target

_WAIT = re.compile(r"tick\((\d+\.?\d*|\.\d+)\)")


def run(target: Target, events: list[str]) -> int:
    try:
        walk = _Walk(target)
        say(walk.where)
        for event in events:
            walk.take(event)
        while not events and not walk.snapshot.done:
            try:
                if event := ask(f"event ({', '.join(walk.choices)}): "):
                    walk.take(event)
            except (MachineError, UserError) as error:
                complain(error)
    except EOFError:
        if events:
            raise UserError("a guard got no answer; type y or n, or pipe the answers in") from None
    return 0


class _Walk:
    """Runs the real guards and updates for as long as it knows the data, and then asks."""

    def __init__(self, target: Target) -> None:
        self._guesser = Guesser(target.table, _ask_guard)
        self.snapshot = first_snapshot(target.machine) or self._guesser.machine.initial(())

    @property
    def where(self) -> str:
        return ", ".join(map(key_of, self.snapshot.states))

    @property
    def choices(self) -> list[str]:
        snapshot, machine = self.snapshot, self.snapshot._machine
        triggers = list(map(key_of, machine._engine.accepted_triggers(snapshot._lanes)))
        timed = snapshot._memory.timers or not machine._ticking_leaves.isdisjoint(snapshot._lanes)
        return [*triggers, "tick(SECONDS)"] if timed else triggers

    def take(self, text: str) -> None:
        trigger, payload = self._parse(text)
        self._guesser.forget()
        before, machine = self.snapshot, self.snapshot._machine
        stepper = Stepper(machine, before)
        situation = stepper.step(before, trigger, payload)
        if situation is None:
            stepper.raise_if_invalid(trigger)
        else:
            self.snapshot = Snapshot(machine, situation)
        held = len(self.snapshot.held) > len(before.held)
        say(f"{text} -> {self.where}{' (held)' if held else '' if situation else ' (refused)'}")

    def _parse(self, text: str) -> tuple[str, Any]:
        snapshot, machine = self.snapshot, self.snapshot._machine
        trigger, equals, payload = (
            (text, "", "") if text in machine._events else text.partition("=")
        )
        if text not in machine._events and (wait := _WAIT.fullmatch(text)):
            return TICK, float(wait[1])
        if text == TICK or text.startswith("timeout("):
            raise UserError("to pass time, give the seconds, as in tick(1.5)")
        event = find_event(snapshot, trigger)
        if machine is self._guesser.machine:
            return trigger, None
        if equals:
            return trigger, self._typed(trigger, payload)
        if needs_payload(snapshot, event) and event.offered(snapshot._lanes):
            complain(f"{trigger!r} takes a payload ({trigger}=VALUE); without it, guards are asked")
            self.snapshot = Snapshot(self._guesser.machine, (snapshot._lanes, (), snapshot._memory))
        return trigger, None

    def _typed(self, trigger: str, text: str) -> Any:
        from .._formats.save_reader import SaveReader  # pydantic is slow to import
        from .._formats.values import Misfit

        try:
            value = json.loads(text)
        except ValueError:
            value = text
        try:
            return SaveReader(self.snapshot._machine, {}).payload(trigger, value)
        except Misfit as misfit:
            raise UserError("\n".join(misfit.args)) from None


def _ask_guard(name: str, _row: int) -> bool:
    while (answer := ask(f"{name}? [y/n] ").casefold()) not in ("y", "yes", "n", "no"):
        complain("Answer y or n.")
    return answer.startswith("y")
