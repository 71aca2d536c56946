"""The pure step: one run that skips effects, loaded with one value after another."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._core.kept import Kept
from .._core.memory import BLANK, rebased
from .._core.outcome import REFUSED, Outcome
from .._core.plans import Planner
from .._core.run import Fired, Plan, Run, Value
from .._core.step import transact
from .._core.triggers import find_plan, raise_if_invalid
from .._table.forms import TICK
from .loop import NOBODY, Loop


class _NotingLoop(Loop):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[int] = []

    def report(
        self,
        run: Run,
        plan: Plan,
        payload: Any,
        outcome: Outcome,
        fired: Fired,
        error: BaseException | None = None,
    ) -> None:
        self.rows += (each.transition.number for each in fired if each.transition)


class Stepper:
    """What `Machine.step` runs. Analysis keeps one for all its moves."""

    def __init__(self, planner: Planner) -> None:
        self.planner = planner
        self._loop = _NotingLoop()
        self._run = Run(planner.initial_configuration, None, BLANK, self._loop)

    def step(self, value: Value, trigger: Any, payload: Any) -> Value | None:
        """Return the value after an event, or None if no row took it. `value` must be awake."""
        run = self._run
        run.configuration, run.data, run.memory = value
        try:
            plan = run.configuration.plans[trigger]
        except (KeyError, TypeError):
            if isinstance(trigger, str) and trigger == TICK:
                return self._pass_time(payload)
            plan, payload = find_plan(run.configuration, trigger, payload)
        if transact(run, plan, payload) is REFUSED:
            return None
        # With no effects nothing can send, so only released events ever wait in the queue.
        if run.memory.released:
            self._loop.serve(self, tuple)
        return run.configuration, run.data, run.memory

    def start(self, data: Any) -> Value:
        return self._take(
            (self.planner.initial_configuration, data, BLANK), self.planner.start_plan
        )

    def awake(self, value: Value) -> Value:
        return self._take(value, self.planner.waking_plan) if value[0].is_restless else value

    def raise_if_invalid(self, value: Value, trigger: Any, payload: Any) -> None:
        """After a step that no row took, raise if `send` would have."""
        raise_if_invalid(value[0], find_plan(value[0], trigger, payload)[0], trigger)

    @contextmanager
    def noting_rows(self) -> Iterator[list[int]]:
        """Gives a list that gains the number of each row that fires."""
        self._run.listeners, self._loop.rows = NOBODY, []
        try:
            yield self._loop.rows
        finally:
            self._run.listeners = None

    def _take(self, value: Value, plan: Plan) -> Value:
        run = self._run
        run.configuration, run.data, run.memory = value
        self._loop.serve(self, lambda: transact(run, plan, None))
        return run.configuration, run.data, run.memory

    def _pass_time(self, dt: float) -> Value:
        run, loop = self._run, self._loop
        try:
            loop.tick(self, dt, lambda end: loop.pass_time_alone(run, end, dt))
            return run.configuration, run.data, rebased(run.memory, -loop.now)
        finally:
            loop.now = 0


class _KeepingStepper(Stepper):
    """Steps a stand-in, and leaves the real object alone."""

    def step(self, value: Value, trigger: Any, payload: Any) -> Value | None:
        stand_in = value[1].stand_in()
        after = super().step((value[0], stand_in, value[2]), trigger, payload)
        return after and (after[0], value[1].after_step(stand_in, after[1]), after[2])

    def _take(self, value: Value, plan: Plan) -> Value:
        kept: Kept = value[1]
        stand_in = kept.stand_in()
        configuration, data, memory = super()._take((value[0], stand_in, value[2]), plan)
        return configuration, kept.after_step(stand_in, data), memory


def stepper_for(planner: Planner) -> Stepper:
    return (_KeepingStepper if planner.program.keep else Stepper)(planner)
