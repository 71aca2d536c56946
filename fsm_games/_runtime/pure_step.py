"""The pure step: one run that skips effects, loaded with one value after another."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from .._core.keep.kept import Kept, owner_of
from .._core.keep.stand_ins import leaving_alone, stand_in_for
from .._core.outcome import REFUSED, Outcome
from .._core.step.memory import BLANK, Memory, rebased
from .._core.step.planner import Planner
from .._core.step.run import Configuration, Fired, Plan, Run, Value
from .._core.step.transaction import transact
from .._core.step.triggers import find_plan, raise_if_invalid
from .._table.forms import TICK
from .attach.attached import Attached
from .attach.helpers import Helper, helper_of
from .clock import pass_time_alone, tick
from .listeners import NOBODY
from .loop import LiveRun, Loop

Picker = Callable[[Sequence[Any]], int]


class _NotingLoop(Loop):
    is_imagined = True

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[int] = []
        self.picker: Picker | None = None

    def pick(self, run: Run, weights: Sequence[Any]) -> int:
        return super().pick(run, weights) if self.picker is None else self.picker(weights)

    def report(
        self,
        run: Run,
        plan: Plan,
        payload: object,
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
        self._run = LiveRun(planner.initial_configuration, None, BLANK, self._loop)

    def step(self, value: Value, trigger: Any, payload: Any) -> Value | None:
        """Return the value after an event, or None if no row took it. `value` must be settled."""
        run = self._run
        run.configuration, run.data, run.memory = value
        try:
            plan = run.configuration.plans[trigger]
        except (KeyError, TypeError):
            if isinstance(trigger, str) and trigger == TICK:
                return self._pass_time(payload)
            plan, payload = find_plan(run.configuration, trigger, payload)
        if (plan.take or transact)(run, plan, payload) is REFUSED:
            return None
        # With no effects nothing can send, so only held events ever wait in the queue.
        if self._loop.backlog is not None:
            self._loop.do(self, tuple)
        after, run.data = (run.configuration, run.data, run.memory), None  # it may sit idle
        return after

    def start(self, data: Any, memory: Memory = BLANK) -> Value:
        return self._take(
            (self.planner.initial_configuration, data, memory), self.planner.start_plan
        )

    def settled(self, value: Value) -> Value:
        return self._take(value, self.planner.settling_plan) if value[0].is_unsettled else value

    def raise_if_invalid(self, value: Value, trigger: object, payload: object) -> None:
        """After a step that no row took, raise if `send` would have."""
        raise_if_invalid(value[0], find_plan(value[0], trigger, payload)[0], trigger)

    def take_over_luck(self, picker: Picker) -> None:
        """From now on, `picker` is given the weights of each draw, and answers with an index."""
        self._loop.picker = picker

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
        self._loop.do(self, lambda: transact(run, plan, None))
        return run.configuration, run.data, run.memory

    def _pass_time(self, dt: float) -> Value:
        run, loop = self._run, self._loop
        try:
            tick(loop, self, dt, lambda end: pass_time_alone(run, end, dt))
            return run.configuration, run.data, rebased(run.memory, -loop.now)
        finally:
            loop.now = 0


class _StandInStepper(Stepper):
    """Steps a stand-in for an object that is kept or attached, and leaves the real one alone."""

    def step(self, value: Value, trigger: object, payload: object) -> Value | None:
        step = super().step
        return self._apart(value, lambda apart: step(apart, trigger, payload))

    def _take(self, value: Value, plan: Plan) -> Value:
        take = super()._take
        return self._apart(value, lambda apart: take(apart, plan)) or value

    def _apart(self, value: Value, go: Callable[[Value], Value | None]) -> Value | None:
        configuration, held, memory = value
        program, is_kept = self.planner.program, type(held) is Kept
        owner = owner_of(held)
        helper = helper_of(program, owner)
        if helper is None and not is_kept:
            return go(value)
        to_be_set = program.changed_names + ((helper.attribute,) if helper else ())
        twins: dict[int, Any] = {}
        stand_in = held.stand_in(to_be_set, twins) if is_kept else stand_in_for(owner, to_be_set)
        usual = self._run
        try:
            with leaving_alone(owner, to_be_set):
                if helper is not None:
                    self._run = self._attached(helper, configuration, stand_in)
                after = go((configuration, stand_in, memory))
        finally:
            self._run = usual
        return after and (after[0], held.after_step(twins, after[1]) if is_kept else held, after[2])

    def _attached(self, helper: Helper, configuration: Configuration, stand_in: object) -> LiveRun:
        run = Attached(configuration, stand_in, BLANK, self._loop)
        run.listeners = self._run.listeners
        run.attach(type(helper.actor)(run), helper.attribute)
        return run


def stepper_for(planner: Planner) -> Stepper:
    program = planner.program
    return (_StandInStepper if program.keep or program.is_attached else Stepper)(planner)
