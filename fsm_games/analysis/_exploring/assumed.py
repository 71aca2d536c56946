"""Walk a table whose guards cannot be run, by putting questions in their place."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from ..._core.keep.values import is_value
from ..._core.program import Program
from ..._core.step.memory import with_timers
from ..._core.step.planner import Planner
from ..._core.step.run import Value
from ..._core.timers.timeout import Timeout
from ..._runners.compiled import CompiledRunner
from ..._runtime.machine import Machine, planners_of
from ..._runtime.snapshot import Snapshot
from ..._table import forms
from ..._table.chart import chart_of
from ..._table.expressions import Role
from ..._table.names import callback_name, key_of
from ..._table.parts import Row, State, as_tuple
from ..._table.table import Table


class Guesser:
    """A program like `table`, but with no data: `ask` answers for each guard.

    A guard keeps its answer until `forget`, or until a row may have changed the data. A timeout
    whose length is in the data becomes a plain trigger, since it may run out at any moment.
    """

    def __init__(self, table: Table, ask: Callable[[str, int], bool]) -> None:
        self._ask, self._chart = ask, chart_of(table)
        self._answers: dict[object, bool] = {}
        states = [node.state for node in chart_of(table).states]
        self._states_act = any(each.on_enter or each.on_exit or each.on_tick for each in states)
        without_data: Table = Table(
            map(_without_effects, table.states),
            [
                self._without_callbacks(row, number)
                for number, row in enumerate(table.transitions, 1)
            ],
            table.initial,
            name=table.name,
            ignore_invalid_triggers=table.ignore_invalid_triggers,
        )
        self.planner = Planner(Program(without_data), CompiledRunner())

    def forget(self) -> tuple[()]:
        self._answers.clear()
        return ()

    def without_data(self, value: Value) -> Value:
        """Carry on from a value of the real machine."""
        configuration, _, memory = value
        fixed = [
            (due, timer)
            for due, timer in memory.timers
            if timer.runs_out and not (type(timer) is Timeout and timer.expression)
        ]
        return configuration.under(self.planner), (), with_timers(memory, fixed)

    def _without_callbacks(self, row: Row, number: int) -> Row:
        acts = row.update or row.prepare or row.before or row.after or self._states_act
        length = forms.length_from_data(row.trigger)
        sources = "+".join(map(key_of, as_tuple(row.source)))
        return Row(
            key_of(row.trigger) if length is None else f"timeout({length}):{sources}",
            row.source,
            row.dest,
            conditions=[self._question(guard, number) for guard in row.conditions],
            unless=[self._question(guard, number, False) for guard in row.unless],
            update=self.forget if acts else (),
        )

    def _question(self, guard: object, row: int, may_be_a_form: bool = True) -> Any:
        if self._chart.watched_by(guard) or (may_be_a_form and is_constant_form(guard)):
            return guard
        identity = guard if isinstance(guard, str) else id(guard)

        def question() -> bool:
            if identity not in self._answers:
                self._answers[identity] = self._ask(callback_name(guard), row)
            return self._answers[identity]

        question.__name__ = callback_name(guard)
        return question


def is_constant_form(guard: object) -> bool:
    """A cooldown or a weight that needs no data."""
    form = forms.guard_form(guard)
    return form is not None and not isinstance(form.amount, str) and 0 <= form.amount < math.inf


def _without_effects(state: State) -> State:
    return State(
        state.name,
        children=map(_without_effects, state.children),
        parallel=map(_without_effects, state.parallel),
        initial=state.initial,
        final=state.final,
        tags=state.tags,
        defer=map(key_of, state.defer),
        buffer={key_of(trigger): seconds for trigger, seconds in state.buffer.items()},
    )


def first_snapshot(
    machine: Machine | None, given: Mapping[str, Any], is_drawn: bool = True
) -> Snapshot | None:
    """Start a machine on its data's defaults, if guards and updates alone can run it.

    Unless it `is_drawn`, the draw among the `always()` rows at the start is yet to come.
    """
    if machine is None or (program := planners_of(machine).program).members is None:
        return None
    try:
        data = program.first_data(dict(given)) if program.chart.data else program.data_type(**given)
    except TypeError as error:
        if given:
            raise ValueError(f"--data does not fit: {error}") from None
        return None
    effects = [each for each in program.callbacks.values() if each.role is Role.EFFECT]
    is_an_object = not is_value(data)
    matter = (e.signature.takes_actor or (is_an_object and e.is_given_the_data) for e in effects)
    if any(matter) and not program.cosmetic_effects:
        return None
    return machine.initial(data) if is_drawn or not program.is_random else machine.at((), data)


def needs_payload(program: Program, trigger: str) -> bool:
    rows = [each.row for each in program.chart.transitions if each.trigger == trigger]
    return any(callback.needs_payload for callback in program.pure_callbacks(rows))
