"""A row as it applies in one leaf, with its callbacks ready to call."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..._table import forms
from ..._table.chart import Chart, Kind, Node, Transition
from ..._table.expressions import Role
from ..callbacks.call_sites import CallContext, as_transitions_judges, bind
from ..callbacks.callback import Callback
from ..callbacks.members import is_frozen
from ..callbacks.replacing import replaced
from ..callbacks.subject import Call
from ..program import Program
from ..timers.cooldown import Cooldown, CooldownGuard, cooling_until, with_cooldown
from ..timers.stopwatch import elapsed_in
from ..timers.timeout import with_expiry
from ..timers.timer import Timer, length_of
from .memory import with_timers
from .microsteps import Microstep
from .run import Action, Run


class Guard(NamedTuple):
    name: str
    call: Action
    wanted: bool  # the answer that lets the row fire
    callback: Callback | None = None  # None for a test of the active states
    cooldown: str | None = None  # the trigger of its timer

    @property
    def is_weight(self) -> bool:
        return bool(self.callback and self.callback.form and not self.cooldown)


class StateChange(NamedTuple):
    """A microstep, with the callbacks of the states that it leaves and enters."""

    microstep: Microstep
    exits: tuple[Action, ...]
    entries: tuple[Action, ...]

    def move(self, run: Run, _payload: object = None) -> None:
        """Change the active states. This comes after the updates, and before the entries."""
        microstep = self.microstep
        run.configuration = microstep.target or run.configuration.after(microstep)
        if microstep.remember is not None:
            microstep.remember(run, None)


class Candidate:
    def __init__(self, program: Program, transition: Transition, leaf: Node, effects: bool) -> None:
        row = transition.row
        self.transition = transition
        self.leaf = leaf
        self._program = program
        self._effects = effects
        trigger = program.chart.triggers.get(transition.trigger, transition.trigger)
        is_tick = transition.trigger == forms.TICK
        source = transition.source.key
        self._context = context = CallContext(
            transition.place, trigger, row, leaf.state.name, is_tick, source, is_live=effects
        )
        before, after_exits = forms.split_at_exits(row.before)
        midway = program.effects(after_exits, context, effects)
        self.updates = (*midway, *map(self._update, row.update))
        found = (program.find_callback(each, Role.GUARD) for each in row.conditions)
        cools_by_it = any(each and each.form and each.reads_elapsed for each in found)
        self._later = context
        if transition.kind is not Kind.STAY and (
            cools_by_it or program.reads_elapsed(row.after, Role.EFFECT)
        ):
            self.updates += (lambda run, _: setattr(run, "source_time", elapsed_in(run, source)),)
            self._later = context._replace(has_left_it=True)
        self.prepare, self.before, self.after = (
            program.effects(column, its_context, effects)
            for column, its_context in (
                (row.prepare, context),
                (before, context),
                (row.after, self._later),
            )
        )
        self.cooling: tuple[Action, ...] = ()  # they start its cooldowns, just before `after`
        self.guards = [self._guard(*each) for each in enumerate(guards_of(transition))]
        self.weight = next((guard for guard in self.guards if guard.is_weight), None)
        self.test = _test(self.prepare, self.guards)
        self.fixed: StateChange | None = None

    def _bound(self, callback: Callback) -> Call:
        return bind(callback, self._context, self._program.chart.name)

    def _update(self, declared: object) -> Action:
        callback = self._program.callback(declared, Role.UPDATE)
        call, name, runs_code = self._bound(callback), callback.changed_name, callback.runs_code
        if name is None:
            return call

        def assign(run: Run, payload: object) -> None:
            if runs_code:
                run.before_an_update(payload)
            new, data = call(run, payload), run.data
            if is_frozen(type(data)):  # a subclass of the data's class may be
                run.data = replaced(data, name, new)
            else:
                run.before_an_assignment(name)
                setattr(data, name, new)

        return assign

    def _cooldown(self, guard: CooldownGuard) -> Guard:
        callback, trigger, fixed = guard.callback, guard.trigger, guard.timer(guard.length or 0)
        read, what = (
            self._amount(callback, self._later),
            f"{self._context.place}: {callback.name!r}",
        )

        def from_the_data(run: Run, payload: object) -> Cooldown:
            seconds = read(run, payload)
            if (length := length_of(seconds, what, "cooldown")) is None:
                raise ValueError(f"{what} is {seconds!r}; a cooldown takes seconds, 0 or more")
            return fixed._replace(length=length)

        def start(run: Run, payload: object) -> None:
            timer = from_the_data(run, payload) if guard.length is None else fixed
            if not run.configuration.done:
                run.memory = with_cooldown(run.memory, timer, run.now)

        def is_over(run: Run, _payload: object) -> bool:
            return cooling_until(run.memory.timers, trigger, run.now) is None

        self.cooling += (start,)
        return Guard(callback.name, is_over, True, callback, trigger)

    def _weight(self, callback: Callback) -> Guard:
        read, what = (
            self._amount(callback, self._context),
            f"{self._context.place}: {callback.name!r}",
        )

        def weigh(run: Run, payload: object) -> Any:
            weight = read(run, payload)
            if not hasattr(weight, "__float__"):
                raise TypeError(f"{what} is {weight!r:.60}; a weight is a number")
            if not 0 <= weight < math.inf:
                raise ValueError(f"{what} is {weight!r}; a weight is finite, and 0 or more")
            return weight

        return Guard(callback.name, weigh if callback.amount else read, True, callback)

    def _amount(self, callback: Callback, context: CallContext) -> Action:
        if callback.amount is not None:
            return bind(callback.amount, context, self._program.chart.name)
        number = callback.form and callback.form.amount
        return lambda _run, _payload: number

    def weigh(self, run: Run, payload: object) -> Any:
        """Judge a row that has a weight. Return the weight if the row passes, and 0 if not."""
        for call in self.prepare:
            call(run, payload)
        for guard in self.guards:
            answer = guard.call(run, payload)
            if bool(answer) is not guard.wanted:
                return 0
            if guard is self.weight:
                weight = answer
        return weight

    def _guard(self, index: int, guard: tuple[Any, bool]) -> Guard:
        chart, (declared, wanted) = self._program.chart, guard
        index -= self.transition.trigger == forms.FINISHED  # that test comes before the conditions
        if cooldown := self._program.cooldowns.guards.get((self.transition.number, index)):
            return self._cooldown(cooldown)
        if declared is forms.FINISHED:
            return Guard(
                declared, _state_test(Chart.is_finished, chart, self.transition.source), True
            )
        if watched := chart.watched_by(declared):
            if len(watched) > 1:
                return Guard(declared, _state_test(Chart.is_any_active, chart, watched), wanted)
            return Guard(declared, _state_test(Chart.is_active, chart, watched[0]), wanted)
        callback = self._program.callback(declared, Role.GUARD)
        if callback.form is not None:
            return self._weight(callback)
        call = self._bound(callback)
        if getattr(declared, "is_converted", False):
            call = as_transitions_judges(call, wanted)
        return Guard(callback.name, call, wanted, callback)

    def change(self, run: Run) -> StateChange:
        """Where the row takes this run. Most rows always go the same way, and remember it."""
        if self.fixed is not None:
            return self.fixed
        program, transition = self._program, self.transition
        leaves = run.configuration.leaves
        microstep = program.microsteps.of(transition, leaves, run.memory, run.now)
        change = state_change_of(program, microstep, self._context, self._effects)
        sees_regions = transition.kind is not Kind.STAY and any(
            node.parallel for node in self.leaf.path[len(transition.scope.node.path) - 1 :]
        )
        if microstep.is_fixed and not sees_regions:
            self.fixed = change
        return change


def guards_of(transition: Transition) -> list[tuple[Any, bool]]:
    """A row's guards in order, each with the answer that lets it fire."""
    row = transition.row
    finishing = [(forms.FINISHED, True)] if transition.trigger == forms.FINISHED else []
    conditions = [(guard, True) for guard in row.conditions]
    return [*finishing, *conditions, *((guard, False) for guard in row.unless)]


def state_change_of(
    program: Program, microstep: Microstep, context: CallContext, effects: bool
) -> StateChange:
    def calls(declared: Sequence[object], node: Node) -> tuple[Action, ...]:
        if not declared:
            return ()
        place = f"{context.place}, {node.place}" if context.place else node.place
        return program.effects(declared, context._replace(place=place, timed=node.key), effects)

    exits = [call for node in microstep.left for call in calls(node.state.on_exit, node)]
    entries: list[Action] = []
    for node in microstep.entered:
        entries += calls(node.state.on_enter, node)
        for timer in program.microsteps.timers.get(node, ()):
            if timer.detail:
                entries.append(_starting(timer, program.timer_starter(timer, context)))
    return StateChange(microstep, tuple(exits), tuple(entries))


def in_turn(calls: Sequence[Action]) -> Action | None:
    """Join some calls into one that makes them in order. With none, return None."""
    if len(calls) < 2:
        return calls[0] if calls else None

    def call_all(run: Run, payload: object) -> None:
        for call in calls:
            call(run, payload)

    return call_all


def first_refusal(guards: Sequence[Guard], run: Run, payload: object) -> tuple[Guard, Any] | None:
    for guard in guards:
        answer = guard.call(run, payload)
        if bool(answer) is not guard.wanted:
            return guard, answer
    return None


def _test(prepare: Sequence[Action], guards: Sequence[Guard]) -> Action | None:
    """One call that runs `prepare` and judges the guards. A lone condition is its own test."""
    if not prepare and not guards:
        return None
    if not prepare and len(guards) == 1 and guards[0].wanted:
        return guards[0].call

    def test(run: Run, payload: object) -> bool:
        for call in prepare:
            call(run, payload)
        return first_refusal(guards, run, payload) is None

    return test


def _state_test(test: Callable[[Chart, Any, Any], bool], chart: Chart, node: Any) -> Action:
    return lambda run, _: test(chart, node, run.configuration.leaves)


def _starting(fresh: Timer, read_timer: Callable[[Run, Any], Timer | None]) -> Action:
    def start(run: Run, payload: object) -> None:
        if timer := read_timer(run, payload):
            running = run.now + timer.length, timer
            run.memory = with_timers(run.memory, [*run.memory.timers, running])
        elif run.memory.expiries:
            run.memory = with_expiry(run.memory, fresh, None)

    return start


def select(by_region: Sequence[Sequence[Candidate]], run: Run, payload: object) -> list[Candidate]:
    """The rows that fire: in several regions as SCXML chooses them, and among weights at random."""
    chosen = []
    passed: dict[Transition, bool] = {}  # a row that several regions offer is judged once
    for candidates in by_region:
        for index, candidate in enumerate(candidates):
            transition = candidate.transition
            if transition not in passed:
                if candidate.weight is not None:
                    weight = candidate.weigh(run, payload)
                    is_passing = bool(weight)
                    if is_passing:
                        candidate = _drawn(candidates[index:], weight, run, payload)
                else:
                    is_passing = candidate.test is None or bool(candidate.test(run, payload))
                passed[transition] = is_passing
                if is_passing:
                    chosen.append(candidate)
            if passed[transition]:
                break
    return _without_conflicts(chosen, run) if len(chosen) > 1 else chosen


def _drawn(candidates: Sequence[Candidate], weight: object, run: Run, payload: object) -> Candidate:
    """The first has passed with `weight`. Its rivals are the later weighted rows of its source."""
    source = candidates[0].transition.source
    rivals, weights = [candidates[0]], [weight]
    for each in candidates[1:]:
        is_a_rival = each.weight is not None and each.transition.source is source
        if is_a_rival and (weight := each.weigh(run, payload)):
            rivals.append(each)
            weights.append(weight)
    return rivals[run.loop.pick(run, weights)] if len(rivals) > 1 else rivals[0]


def _without_conflicts(chosen: list[Candidate], run: Run) -> list[Candidate]:
    """Of two rows that would exit the same state, keep the inner one, or else the earlier."""
    microsteps = run.program.microsteps
    moving: list[tuple[int, int, Transition]] = []
    furthest = 0
    dropped = set()
    for transition in (candidate.transition for candidate in chosen):
        if transition.kind is Kind.STAY:
            continue
        scope = microsteps.scope(transition, run.configuration.leaves, run.memory)
        start, end = scope.start, scope.node.end
        rivals = []
        # Rows in separate regions come in order, and so need no comparing at all.
        for entry in reversed(moving) if start < furthest else ():
            rival_start, rival_end, rival = entry
            if rival_start < end and start < rival_end:
                if rival.source is transition.source or not rival.source.holds(transition.source):
                    dropped.add(transition)
                    break
                rivals.append(entry)
        else:
            for entry in rivals:
                moving.remove(entry)
                dropped.add(entry[2])
            moving.append((start, end, transition))
            furthest = max(furthest, end)
    return [candidate for candidate in chosen if candidate.transition not in dropped]
