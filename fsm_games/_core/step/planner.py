"""Work out what each trigger may do from each configuration, on first use."""

from __future__ import annotations

import itertools
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from ..._table.chart import Leaves, Node, Transition, states_around
from ..._table.forms import ALWAYS, TICK
from ..callbacks.call_sites import CallContext
from ..program import Program
from ..timers.buffer import has_buffered, without_buffered
from ..timers.cooldown import Cooldown
from ..timers.timer import Timer
from .candidates import Candidate, select, state_change_of
from .memory import without_first_timer
from .microsteps import Microstep
from .run import Action, Configuration, Fire, Fired, Plan, Run

# Combinations of regions explode, so plans are dropped when they outweigh the table by this much.
SPARE_PLANS = 20_000

# A save can hold snapshots of other machines. Loading imports nothing, so it looks for them here.
PURE_PLANNERS: WeakValueDictionary[int, Planner] = WeakValueDictionary()
_serial_numbers = itertools.count()


Finish = Callable[[Run, Any, Fired], Fired]  # takes the payload, and what has fired so far


class Turn(NamedTuple):
    """A chance for a row to fire. An event has one, and a tick one for each state that ticks."""

    first: Sequence[Action]
    fire: Fire
    rows: Sequence[Candidate] | None  # what `fire` tries in order; None if it chooses otherwise
    finish: Finish | None  # the rest of the step, after a row has fired
    only_settles: bool  # `finish` does nothing unless the row leads to `always()` rows


class Runner(ABC):
    """Who fires the rows of a plan. `base` is the configuration that they fire from, if known."""

    @abstractmethod
    def first_to_pass(self, candidates: Sequence[Candidate], base: Configuration | None) -> Fire:
        """Judge the rows in order, and fire the first that passes."""

    @abstractmethod
    def judged(self, candidate: Candidate, base: Configuration | None) -> Fire:
        """Fire a row whose guards have passed."""

    def speed_up(self, plan: Plan, turns: Sequence[Turn], base: Configuration) -> None:  # noqa: B027
        """Let the runner replace the plan's functions with faster ones, if it has any."""


class Planner:
    """The plans of one program on one runner.

    A planner for actors is given a `pure` one. That one runs no effects, and serves snapshots.
    """

    def __init__(self, program: Program, runner: Runner, pure: Planner | None = None) -> None:
        self.program = program
        self.runner = runner
        self._pure = pure
        self._lock = threading.Lock()
        self._configurations: WeakValueDictionary[Leaves, Configuration] = WeakValueDictionary()
        self._planned: set[Configuration] = set()
        self._weight = 0
        self._capacity = SPARE_PLANS + 2 * (
            program.chart.row_leaf_pairs + len(program.chart.leaves)
        )
        # These three are bounded by the size of the table.
        self._candidates: dict[tuple[Transition, Node], Candidate] = {}
        self._judged: dict[Candidate, Fire] = {}
        self._later_ticks: dict[tuple[Node, str], tuple[tuple[Action, ...], Fire]] = {}
        self.idle_steppers: list[Any] = []  # for `Machine.step`; each thread takes one out
        if pure is None:
            PURE_PLANNERS[next(_serial_numbers)] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return Planner, (self.program, self.runner, self._pure)

    def __deepcopy__(self, memo: object) -> Planner:
        return self

    @property
    def pure(self) -> Planner:
        return self._pure or self

    def configuration(self, leaves: Leaves) -> Configuration:
        leaves = tuple(leaves)
        found = self._configurations.get(leaves)
        if found is None:
            with self._lock:
                found = self._configurations.setdefault(leaves, Configuration(self, leaves))
        return found

    def candidate(self, transition: Transition, leaf: Node) -> Candidate:
        key = transition, leaf
        if key not in self._candidates:
            self._candidates[key] = Candidate(self.program, *key, effects=self._pure is not None)
        return self._candidates[key]

    def by_region(self, leaves: Leaves, event: str) -> list[list[Candidate]]:
        """For each active leaf that has rows for `event`, those rows, best first."""
        offers = (
            (leaf, self.program.offers(leaf)) for leaf in self.program.chart.leaves_in(leaves)
        )
        return [
            [self.candidate(transition, leaf) for transition in by_event[event]]
            for leaf, by_event in offers
            if event in by_event
        ]

    def plan(self, configuration: Configuration, trigger: str) -> Plan:
        plan = configuration.by_key.get(trigger)
        if plan is not None:
            return plan
        self._make_room(configuration)
        if trigger == TICK:
            plan = configuration.frame = self._tick_plan(configuration)
        else:
            by_region = self.by_region(configuration.leaves, trigger)
            plan = self._event_plan(trigger, by_region, configuration)
        if trigger == ALWAYS:
            configuration.always = plan
        configuration.by_key[trigger] = plan
        return plan

    def _make_room(self, configuration: Configuration) -> None:
        self._weight += 1 + len(configuration.leaves) // 16
        if self._weight > self._capacity:
            planned, self._planned, self._weight = self._planned, set(), 0
            for each in list(planned):
                each.forget_plans()
        self._planned.add(configuration)

    def _event_plan(
        self,
        trigger: str,
        by_region: list[list[Candidate]],
        base: Configuration,
        first: Sequence[Action] = (),
    ) -> Plan:
        program = self.program
        offered = list(dict.fromkeys(each.transition for each in itertools.chain(*by_region)))
        if offered and trigger in program.deferrable and program.buffers:
            first = [partial(_drop_buffered, trigger)]  # this event replaces any that waits
        goes_on = trigger != ALWAYS and (program.settling_leaves or program.deferrable)
        finish = _finish_step if goes_on else None
        turn = Turn(first, *self._chooser(by_region, base), finish, not program.deferrable)
        return self._plan_of(
            Plan(trigger, _fire_nothing, offered, trigger in program.deferrable), [turn], base
        )

    def _plan_of(self, plan: Plan, turns: list[Turn], base: Configuration) -> Plan:
        def take_turns(run: Run, payload: object) -> Fired:
            for first, fire, _, finish, _ in turns:
                for call in first:
                    call(run, payload)
                if fired := fire(run, payload):
                    return finish(run, payload, fired) if finish else fired
            return ()

        is_bare = len(turns) == 1 and not turns[0].first and not turns[0].finish
        plan.fire = turns[0].fire if is_bare else take_turns
        self.runner.speed_up(plan, turns, base)
        return plan

    def _chooser(
        self, by_region: list[list[Candidate]], base: Configuration | None
    ) -> tuple[Fire, Sequence[Candidate] | None]:
        """How to fire these rows, and if that is to try some in order, those."""
        if not any(by_region):
            return _fire_nothing, ()
        rows = [[candidate.transition for candidate in each] for each in by_region]
        if any(each != rows[0] for each in rows):
            return self._together(by_region), None
        if any(each.weight for each in by_region[0]):
            return self._together(by_region[:1], base), None
        return self.runner.first_to_pass(by_region[0], base), by_region[0]

    def _together(
        self, by_region: list[list[Candidate]], base: Configuration | None = None
    ) -> Fire:
        """Rows in several regions, or with weights, are all judged first, and only then fire."""
        # A lone row fires from `base`, which saves finding where it leads.
        judged = self._judged if base is None else {}

        def fire(run: Run, payload: object) -> Fired:
            fired: list[Microstep] = []
            for candidate in select(by_region, run, payload):
                if candidate not in judged:
                    judged[candidate] = self.runner.judged(candidate, base)
                fired += judged[candidate](run, payload)
            run.configuration = run.configuration.interned()
            return fired

        return fire

    def _own_candidates(self, state: Node, trigger: str, leaves: Leaves) -> list[Candidate]:
        """Return one state's rows for a tick or a timeout, which children do not inherit."""
        leaf = self.program.chart.nodes[leaves[state.region]]
        return [self.candidate(each, leaf) for each in state.transitions if each.trigger == trigger]

    def timer_plan(self, configuration: Configuration, timer: Timer) -> Plan:
        """Return the plan for the end of a run's first timer, which the step uses up."""
        key = timer.state, timer.step_name
        if (plan := configuration.by_key.get(key)) is None:
            configuration = configuration.interned()
            self._make_room(configuration)
            if type(timer) is Cooldown:
                plan = Plan(timer.step_name, self.settling_plan.fire, ()).using_up(
                    without_first_timer
                )
            else:
                state, leaves = self.program.chart.nodes[timer.state], configuration.leaves
                rows = self._own_candidates(state, timer.step_name, leaves)
                plan = self._event_plan(timer.step_name, [rows], configuration, [_use_up_timer])
                plan.use_up = without_first_timer
            configuration.by_key[key] = plan
        return plan

    def task_plan(self, configuration: Configuration, trigger: str, state: Node) -> Plan:
        """The end of a task goes to the rows in and around its state that no other task has."""

        def is_its_own(source: Node) -> bool:
            owner = next((node for node in reversed(source.path) if node.state.task), None)
            return owner is state or (source.holds(state) and not source.state.task)

        regions = configuration.leaves[state.region : state.region + state.width]
        by_region = [
            [each for each in candidates if is_its_own(each.transition.source)]
            for candidates in self.by_region(regions, trigger)
        ]
        plan = self._event_plan(trigger, list(filter(None, by_region)), configuration)
        plan.task_state = state.key
        return plan

    def _tick_plan(self, base: Configuration) -> Plan:
        """Plan a frame, in which each state that ticks has its turn, outermost first."""
        program, leaves = self.program, base.leaves
        around = states_around(program.chart.leaves_in(leaves), program.chart.root)
        states = [state for state in around if state in program.ticking_states]
        turns, offered = [], list[Transition]()
        if program.buffers:  # a guard may go by time, or by what the effects change
            turns.append(Turn([_retry_buffered], _fire_nothing, (), None, False))
        for index, state in enumerate(states, 1):
            rows = self._own_candidates(state, TICK, leaves)
            offered += (each.transition for each in rows)
            only_settles = index == len(states) and not program.deferrable
            is_last = index == len(states)
            finish = _finish_step if is_last else partial(self._finish_tick, states, index)
            effects = self._tick_effects(state, leaves)
            turns.append(Turn(effects, *self._chooser([rows], base), finish, only_settles))
        if base.settles and any(state.state.on_tick for state in states):
            if self._pure is None:  # it also replays older recordings, which did not settle here
                turns.append(Turn((), _settle_after_effects, None, _finish_step, False))
            else:  # as rows, which a runner can write into the frame
                settling = self._chooser(self.by_region(leaves, ALWAYS), base)
                turns.append(Turn((), *settling, _finish_step, False))
        return self._plan_of(Plan(TICK, _fire_nothing, offered), turns, base)

    def _tick_effects(self, state: Node, leaves: Leaves) -> tuple[Action, ...]:
        source = self.program.chart.nodes[leaves[state.region]].state.name
        context = CallContext(state.place, TICK, None, source, True, state.key)
        return self.program.effects(state.state.on_tick, context, self._pure is not None)

    def _finish_tick(
        self, states: list[Node], done: int, run: Run, dt: object, first: Fired
    ) -> Fired:
        """A row has fired. The later states have their turns, unless that has displaced them."""
        displaced: set[Node] = set()
        fired: list[Microstep] = []

        def note(more: Fired) -> None:
            if more and self.program.settling_leaves:
                run.configuration = run.configuration.interned()
                more = [*more, *run.fire_always_rows()]
            for microstep in more:
                displaced.update(microstep.left, microstep.suspended)
            fired.extend(more)

        note(first)
        for state in states[done:]:
            if state not in displaced:
                leaves = run.configuration.leaves
                if (key := (state, leaves[state.region])) not in self._later_ticks:
                    fire, _ = self._chooser([self._own_candidates(state, TICK, leaves)], None)
                    self._later_ticks[key] = self._tick_effects(state, leaves), fire
                effects, fire = self._later_ticks[key]
                for call in effects:
                    call(run, dt)
                note(fire(run, dt) or (_settle_after_effects(run) if state.state.on_tick else ()))
        run.configuration = run.configuration.interned()
        run.offer_held_events()
        return fired

    @cached_property
    def start_plan(self) -> Plan:
        """The plan that enters the initial states, with their callbacks."""
        start = self.program.microsteps.start()
        change = state_change_of(
            self.program, start, CallContext(""), effects=self._pure is not None
        )

        def fire(run: Run, _payload: object) -> Fired:
            for call in filter(None, (start.remember, *change.entries)):
                call(run, None)
            return _finish_step(run, None, (start,))

        return Plan("", fire, ())

    @cached_property
    def initial_configuration(self) -> Configuration:
        return self.configuration(self.program.microsteps.start().leaves)

    @cached_property
    def settling_plan(self) -> Plan:
        """The plan that gives `always()` rows and held events their turn, as after a load."""

        def fire(run: Run, _payload: object) -> Fired:
            run.configuration = run.configuration.interned()
            fired = run.fire_always_rows()
            run.offer_held_events()
            return fired

        return Plan(ALWAYS, fire, ())


def _fire_nothing(_run: Run, _payload: object) -> Fired:
    return ()


def _settle_after_effects(run: Run, _payload: object = None) -> Fired:
    """Give `always()` rows a turn, since `on_tick` may have changed what they read."""
    run.configuration = run.configuration.interned()
    return run.fire_always_rows() if run.loop.settles_after_frames else ()


def _finish_step(run: Run, _payload: object, fired: Fired) -> Fired:
    here = run.configuration
    # Most steps fire no `always()` row, and need not pay for a loop.
    if here.settles and (more := (here.always or here.plan(ALWAYS)).fire(run, None)):
        fired = [*fired, *more, *run.fire_always_rows(rounds=1)]
    if here.program.deferrable:
        run.offer_held_events()
    return fired


def _use_up_timer(run: Run, _payload: object) -> None:
    run.memory = without_first_timer(run.memory)


def _drop_buffered(trigger: str, run: Run, _payload: object) -> None:
    run.memory = without_buffered(run.memory, trigger)


def _retry_buffered(run: Run, _payload: object) -> None:
    if has_buffered(run.memory.timers):
        run.loop.expect_retry(run)
