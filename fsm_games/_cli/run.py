"""`fsm-games run`: walk a table, event by event."""

import json
import re
from collections.abc import Callable
from typing import Any

from transitions import MachineError

from .._core.errors import Mismatch
from .._core.keep.captured import as_data
from .._core.step.options import Judge
from .._core.step.run import BareLoop, Run, Value
from .._core.step.triggers import find_event
from .._runtime.pure_step import Stepper
from .._runtime.snapshot import value_of
from .._table import forms
from .._table.names import key_of
from .._table.parts import Row
from ..analysis._exploring.assumed import Guesser, first_snapshot, needs_payload
from .output import UserError, ask, complain, say
from .targets import Target

_WAIT = re.compile(r"tick\((\d+\.?\d*|\.\d+)\)")


def run(target: Target, events: list[str]) -> int:
    try:
        walk = _Walk(target)
        say(walk.where)
        for event in events:
            walk.take(event)
        if events and walk.is_a_game:
            walk.list_options(say)
        while not events and not walk.value[0].done:
            try:
                walk.list_options(say if walk.is_a_game else complain)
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
        self._rows = target.table.transitions
        self.is_a_game = target.table.data is not None
        start = first_snapshot(target.machine, target.data)
        self.value: Value = (
            value_of(start)
            if start
            else Stepper(self._guesser.planner).start(
                (), self._guesser.planner.program.first_memory(None)
            )
        )

    @property
    def _planner(self) -> Any:
        return self.value[0].planner

    @property
    def _knows_the_data(self) -> bool:
        return self._planner is not self._guesser.planner

    @property
    def where(self) -> str:
        states = ", ".join(filter(None, self.value[0].leaves))
        if not self.is_a_game or not self._knows_the_data:
            return states
        data = as_data(self.value[1])
        names = self._planner.program.chart.data
        return f"{states} ({', '.join(f'{name}={getattr(data, name)!r}' for name in names)})"

    @property
    def choices(self) -> list[str]:
        configuration, _, memory = self.value
        triggers = list(map(key_of, self._planner.program.accepted_triggers(configuration.leaves)))
        return [*triggers, "tick(SECONDS)"] if memory.timers or configuration.ticks else triggers

    def list_options(self, tell: Callable[[str], None]) -> None:
        if not self._knows_the_data:
            return
        configuration, data, memory = self.value
        judge = Judge(self._planner, Run(configuration, as_data(data), memory, BareLoop()))
        options = [option for _, option in judge.options()]
        for option in sorted(options, key=lambda option: option.open is False):
            text = _meta_of(option.row) if option.open is not False else ""
            tell(f"  {option}{text and f'  | {text}'}")

    def take(self, text: str) -> None:
        trigger, payload = self._parse(text)
        self._guesser.forget()
        before, stepper = self.value, Stepper(self._planner)
        with stepper.noting_rows() as rows:
            after = stepper.step(before, trigger, payload)
        if after is None:
            stepper.raise_if_invalid(before, trigger, payload)
        self.value = after or before
        held = after is not None and not rows and trigger != forms.TICK
        say(f"{text} -> {self.where}{' (held)' if held else '' if after else ' (refused)'}")
        for meta in filter(None, (_meta_of(self._rows[number - 1]) for number in rows)):
            if self.is_a_game:
                say(f"  | {meta}")

    def _parse(self, text: str) -> tuple[str, Any]:
        configuration, program = self.value[0], self._planner.program
        is_trigger = text in program.chart.triggers
        trigger, equals, payload = (text, "", "") if is_trigger else text.partition("=")
        if not is_trigger and (wait := _WAIT.fullmatch(text)):
            return forms.TICK, float(wait[1])
        if not is_trigger and (text == forms.TICK or text.startswith("timeout(")):
            raise UserError("to pass time, give the seconds, as in tick(1.5)")
        find_event(configuration, trigger, None)
        if not self._knows_the_data:
            return trigger, None
        if equals:
            return trigger, self._typed(trigger, payload)
        if needs_payload(program, trigger) and configuration.plan(trigger).transitions:
            if self.is_a_game:
                raise UserError(f"{trigger!r} takes a payload; write {trigger}=VALUE")
            complain(f"{trigger!r} takes a payload ({trigger}=VALUE); without it, guards are asked")
            self.value = self._guesser.without_data(self.value)
        return trigger, None

    def _typed(self, trigger: str, text: str) -> Any:
        from .._saves.snapshots import Loading  # pydantic is slow to import

        try:
            value = json.loads(text)
        except ValueError:
            value = text
        try:
            return Loading().payload(self._planner.program, trigger, value)
        except Mismatch as mismatch:
            raise UserError("\n".join(mismatch.args)) from None


def _meta_of(row: Row) -> str:
    filled = {heading: text for heading, text in row.meta.items() if text != ""}
    if len(row.meta) == 1:
        return "".join(map(str, filled.values()))
    return "; ".join(f"{heading}: {text}" for heading, text in filled.items())


def _ask_guard(name: str, _row: int) -> bool:
    while (answer := ask(f"{name}? [y/n] ").casefold()) not in ("y", "yes", "n", "no"):
        complain("Answer y or n.")
    return answer.startswith("y")
