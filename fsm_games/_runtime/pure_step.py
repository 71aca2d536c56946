"""The pure step: one run that skips effects, loaded with one value after another."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from random import Random
from typing import Any

from .._core.globals.what_if import WhatIf, shares_nothing
from .._core.keep.capture import Capture
from .._core.keep.captured import Captured, hold, leaving_alone, owner_of
from .._core.keep.keeping import EVERYTHING, place_of
from .._core.keep.parts import is_computed
from .._core.keep.sandbox import NoCopy, ReadOnly, SearchCopies
from .._core.keep.values import VALUE_CLASSES, passes_as_a_value
from .._core.outcome import REFUSED, Outcome
from .._core.step.candidates import first_refusal
from .._core.step.memory import BLANK, Memory, rebased
from .._core.step.planner import Planner
from .._core.step.run import Fired, Plan, Run, Value
from .._core.step.transaction import transact
from .._core.step.triggers import find_plan, raise_if_invalid
from .._core.timers.buffer import with_each_payload
from .._table.forms import TICK
from .attach.attached import Attached
from .attach.helpers import helper_of
from .clock import pass_time_alone, tick
from .listeners import NOBODY
from .loop import LiveRun, Loop
from .own_copy import Lent, OwnCopy, is_plain, left_by, waiting_objects
from .snapshot import Glance, Snapshot, as_snapshot

Picker = Callable[[Sequence[Any]], int]
_NO_WATCH = nullcontext()


class _NotingLoop(Loop):
    def __init__(self, is_imagined: bool) -> None:
        super().__init__()
        self.is_imagined = is_imagined
        self.rows: list[int] = []
        self.picker: Picker | None = None

    def pick(self, run: Run, weights: Sequence[Any]) -> int:
        return super().pick(run, weights) if self.picker is None else self.picker(weights)

    def new_rng(self, run: Run) -> Random:
        if self.picker is not None:
            raise ValueError(
                "an update takes rng, and explore and solve cannot follow every way that its draws "
                "may fall; use simulate, or draw by a Move with a chance or by rows with weight()"
            )
        return super().new_rng(run)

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

    def __init__(self, planner: Planner, minds_effects: bool = True) -> None:
        """With `minds_effects`, a step is refused if it would skip an effect that matters."""
        if minds_effects and planner.program.tracking and planner.program.tracking.losses:
            losses = "; ".join(planner.program.tracking.losses)
            raise ValueError(
                f"only transitions can tell what this tracked program would do: {losses}"
            )
        self.planner = planner
        self._loop = _NotingLoop(minds_effects)
        self._run = LiveRun(planner.initial_configuration, None, BLANK, self._loop)
        self._keeping = planner.program.keeping
        self._set_names = (*(self._keeping.names or ()), *planner.program.changed_names)
        self._holds_events = bool(planner.program.deferrable)
        self._is_wary = planner.program.may_change_globals
        self._search: SearchCopies | None = None
        self._own: OwnCopy | None = None

    @contextmanager
    def searching(self, start: Value, is_exact: bool = False) -> Iterator[WhatIf]:
        """Watch the globals once for many steps, and not at each. See `WhatIf`."""
        was = self._search, self._is_wary
        try:
            with self._what_if(start[1], is_exact) as what_if:
                self._search, self._is_wary = self._search or SearchCopies(), False
                yield what_if
        finally:
            self._search, self._is_wary = was
            self._own = self._loop.source = None

    def own(self, value: Value, for_users: bool = False) -> Value:
        """Return the same value on a private copy, which a search then changes in place.

        So it can be stepped from only once. It ends any earlier copy's game. A value that needs no
        copy, or that needs more than a copy, is returned as it is.
        """
        (configuration, captured, memory), program = value, self.planner.program
        if (
            type(captured) is not Captured
            or captured.own_actor
            or captured.lost_change
            or program.tracking
        ):
            return value
        if helper_of(program, captured.owner) or any(
            is_computed(captured.owner, n) for n in self._set_names
        ):
            return value
        waiting = waiting_objects(memory) if self._holds_events else []
        sandbox = captured.sandbox(waiting, program.reaches_out, None, self._search)
        self._own, self._loop.source = OwnCopy(captured, sandbox), captured
        if for_users:
            self._own.let_users_name_its_parts()
        return (
            configuration,
            sandbox.data,
            with_each_payload(memory, sandbox.copy_of) if waiting else memory,
        )

    def is_own(self, value: Value) -> bool:
        return self._own is not None and value[1] is self._own.data

    def captured(self, value: Value) -> Value:
        """A value that later steps leave as it is."""
        return self._own.captured(value) if self._own and self.is_own(value) else value

    def glance(self, value: Value) -> Snapshot:
        """A snapshot for one call of a game's own function. It copies the data once at most."""
        if (own := self._own) is not None and value[1] is own.data:
            return Lent(own, value)
        return as_snapshot(value, Glance)

    def takes(self, value: Value, trigger: Any, payload: Any) -> bool:
        """Tell whether the table takes an event. It leaves the value as it is."""
        if self._own is None or not self.is_own(value):
            return self.step(value, trigger, payload) is not None
        if isinstance(trigger, str) and trigger == TICK:
            return True
        run, (configuration, _, memory) = self._run, value
        run.configuration, run.data, run.memory = value
        plan, payload = find_plan(configuration, trigger, payload)
        payload, program = self._own.adopted(payload), configuration.program
        rows = (
            row
            for each in self.planner.by_region(configuration.leaves, plan.trigger)
            for row in each
        )
        return any(first_refusal(row.guards, run, payload) is None for row in rows) or (
            plan.deferrable
            and program.holds_back(configuration.leaves, memory.stacks, plan.trigger)
        )

    def _what_if(self, captured: Any, is_exact: bool = False) -> WhatIf:
        what_if = WhatIf(captured, self._keeping, is_exact, is_quiet=not self._loop.is_imagined)
        if type(captured) is not Captured and what_if.watch.is_inert:
            self._is_wary = self.planner.program.may_change_globals = False
        return what_if

    def step(
        self, value: Value, trigger: Any, payload: Any, is_apart: bool = False
    ) -> Value | None:
        """Return the value after an event, or None if no row took it. `value` must be settled.

        Unless it `is_apart` already, objects among the data and the payloads are copied first.
        """
        run = self._run
        run.configuration, data, run.memory = value
        try:
            plan: Plan | None = run.configuration.plans[trigger]
        except (KeyError, TypeError):
            is_a_tick = isinstance(trigger, str) and trigger == TICK
            plan, payload = (None, payload) if is_a_tick else find_plan(value[0], trigger, payload)
        if not is_apart and (
            self._is_wary
            or type(data) is Captured
            or not (payload is None or type(payload) in VALUE_CLASSES or is_plain(payload))
            or (self._holds_events and waiting_objects(run.memory))
        ):
            if self._own is not None and data is self._own.data:
                payload = self._own.adopted(payload)
            else:
                key = plan.trigger if plan else TICK
                again = partial(Stepper.step, self, trigger=key, is_apart=True)
                return self._apart(value, payload, again)
        run.data = data
        if plan is None:
            self._pass_time(payload)
        elif (plan.take or transact)(run, plan, payload) is REFUSED:
            return None
        # With no effects nothing can send, so only held events ever wait in the queue.
        if self._loop.backlog is not None:
            self._loop.do(self, tuple)
        new, run.data = run.data, None  # it may sit idle
        if not (type(new) in VALUE_CLASSES or new is data or is_apart or passes_as_a_value(new)):
            new = hold(new, self._keeping)
        return run.configuration, new, run.memory

    def start(self, data: Any, memory: Memory = BLANK) -> Value:
        return self._take(
            (self.planner.initial_configuration, data, memory), self.planner.start_plan
        )

    def settled(self, value: Value) -> Value:
        return self._take(value, self.planner.settling_plan) if value[0].is_unsettled else value

    def raise_if_invalid(self, value: Value, trigger: object, payload: object) -> None:
        """After a step that no row took, raise if `send` would have."""
        raise_if_invalid(value[0], find_plan(value[0], trigger, payload)[0], trigger)

    def take_over_draws(self, picker: Picker) -> None:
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
        def go(apart: Value, payload: None) -> Value:
            run = self._run
            run.configuration, run.data, run.memory = apart
            self._loop.do(self, lambda: transact(run, plan, payload))
            return run.configuration, run.data, run.memory

        if type(value[1]) is Captured or self._is_wary or waiting_objects(value[2]):
            return self._apart(value, None, go) or value
        configuration, data, memory = go(value, None)
        return configuration, hold(data, self._keeping), memory

    def _pass_time(self, dt: float) -> None:
        run, loop = self._run, self._loop
        try:
            tick(loop, self, dt, lambda end: pass_time_alone(run, end, dt))
            run.memory = rebased(run.memory, -loop.now)
        finally:
            loop.now = 0

    def _apart(
        self, value: Value, payload: object, go: Callable[..., Value | None]
    ) -> Value | None:
        """Call `go(value, payload=...)` on copies of the objects in both."""
        (configuration, captured, memory), program, usual = value, self.planner.program, self._run
        owner, waiting = owner_of(captured), waiting_objects(memory) if self._holds_events else []
        helper = helper_of(program, owner)
        if self._loop.is_imagined and type(captured) is Captured and captured.lost_change:
            advice = "move that into this actor's own data, or use the world's snapshot and restore"
            raise ValueError(f"{captured.lost_change}, and no snapshot can hold that; {advice}")
        self._loop.source = captured if self._loop.is_imagined else None
        source = (
            captured
            if type(captured) is Captured
            else Captured(captured, self._keeping, take=_nothing)
        )
        if helper is not None:
            self._run = Attached(configuration, None, BLANK, self._loop)
            self._run.listeners = usual.listeners
        try:
            handle = helper.actor if helper else getattr(captured, "own_actor", None)
            actor = handle and getattr(handle, "actor_class", type(handle))(self._run)
            payloads = waiting if is_plain(payload) else [payload, *waiting]
            to_be_set = self._set_names + ((helper.attribute,) if helper else ())
            reach_out = program.reaches_out or bool(helper)
            with (
                _NO_WATCH if self._search or shares_nothing(captured) else self._what_if(captured),
                leaving_alone(owner, to_be_set) if to_be_set else _NO_WATCH,
            ):
                sandbox = source.sandbox(payloads, reach_out, actor, self._search)
                if program.tracking:
                    program.tracking.show(sandbox.data, configuration.leaves)
                if waiting:
                    memory = with_each_payload(memory, sandbox.copy_of)
                if helper and isinstance(self._run, Attached):
                    self._run.data = sandbox.data
                    self._run.attach(ReadOnly(actor), helper.attribute)
                after = go((configuration, sandbox.data, memory), payload=sandbox.copy_of(payload))
        except NoCopy as error:
            place = place_of([(owner, EVERYTHING)], error.original)
            error.path = place.path if place else ""
            raise
        finally:
            self._run, self._loop.source = usual, self._own and self._own.source
        return after and left_by(after, source, sandbox)


def _nothing(_held: Captured) -> Capture:
    """The data is a value, and only the payloads need copies."""
    return Capture()
