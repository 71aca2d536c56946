"""Work out what each trigger may do from each configuration, on first use."""

from __future__ import annotations

import itertools
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any
from weakref import WeakValueDictionary

from ..._table.chart import Leaves, Node, Transition, states_around
from ..._table.expressions import Role
from ..._table.forms import ALWAYS, TICK
from ..callbacks.call_sites import CallContext
from ..program import Program
from ..timers.buffer import without_buffered
from ..timers.cooldown import Cooldown
from ..timers.timeout import Timeout
from ..timers.timer import Timer
from .candidates import Candidate, in_turn, select, state_change_of
from .memory import without_first_timer
from .microsteps import Microstep
from .run import Action, Configuration, Fire, Fired, Plan, Run, after_using_up

# Combinations of regions explode, so plans are dropped when they outweigh the table by this much.
SPARE_PLANS = 20_000

# A save can hold snapshots of other machines. Loading imports nothing, so it looks for them here.
PURE_PLANNERS: WeakValueDictionary[int, Planner] = WeakValueDictionary()
_serial_numbers = itertools.count()


class Runner(ABC):
    """Who fires the rows of a plan."""

    lets_the_core_judge: bool  # whether a row may be judged outside the runner just to save time

    @abstractmethod
    def first_to_pass(
        self,
        candidates: Sequence[Candidate],
        base: Configuration | None,
        use: Callable[[Fire], object],
        whole: Plan | None,
    ) -> None:
        """Give `use` a function that judges the rows in order, and fires the first that passes.

        It may give a faster one later. `base` is the one configuration that they fire from.
        Without it, they may leave one that is not interned. `whole` is their plan, if it has
        nothing else to do but for `always()` rows; the runner may set its `take`.
        """

    @abstractmethod
    def judged(self, candidate: Candidate, base: Configuration | None) -> Fire:
        """Fire a row whose guards have passed."""


class Planner:
    """The plans of one program on one runner. With no `pure` twin it is that: it skips effects."""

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
        self._own_plans: dict[tuple[str, str, str], Plan] = {}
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
            plan = self._tick_plan(configuration)
        else:
            by_region = self.by_region(configuration.leaves, trigger)
            plan = self._plan_of(trigger, by_region, configuration)
        configuration.by_key[trigger] = plan
        return plan

    def _make_room(self, configuration: Configuration) -> None:
        self._weight += 1 + len(configuration.leaves) // 16
        if self._weight > self._capacity:
            planned, self._planned, self._weight = self._planned, set(), 0
            for each in list(planned):
                each.forget_plans()
        self._planned.add(configuration)

    def _plan_of(self, trigger: str, by_region: list[list[Candidate]], base: Configuration) -> Plan:
        rows = [[candidate.transition for candidate in each] for each in by_region]
        offered = list(dict.fromkeys(itertools.chain(*rows)))
        plan = Plan(trigger, _fire_nothing, offered, trigger in self.program.deferrable)
        around = _as_it_is if trigger == ALWAYS else partial(self._to_completion, trigger=trigger)
        if rows and all(each == rows[0] for each in rows):
            self._hand_to_runner(plan, by_region[0], base, around)
        elif rows:
            plan.fire = around(self._together(by_region))
        return plan

    def _hand_to_runner(
        self,
        plan: Plan,
        rows: list[Candidate],
        base: Configuration | None,
        around: Callable[[Fire], Fire],
    ) -> None:
        if any(each.weight for each in rows):
            plan.fire = around(self._together([rows], base))
            return
        is_whole = base is not None and plan.trigger != ALWAYS and not self.program.deferrable
        self.runner.first_to_pass(
            rows, base, lambda fire: setattr(plan, "fire", around(fire)), plan if is_whole else None
        )

    def _together(
        self, by_region: list[list[Candidate]], base: Configuration | None = None
    ) -> Fire:
        """Rows in several regions, or with weights, are all judged first, and only then fire."""
        # A lone row fires from `base`, which saves finding where it leads.
        judged = self._judged if base is None else {}

        def fire(run: Run, payload: Any) -> Fired:
            fired: list[Microstep] = []
            for candidate in select(by_region, run, payload):
                if candidate not in judged:
                    judged[candidate] = self.runner.judged(candidate, base)
                fired += judged[candidate](run, payload)
            run.configuration = run.configuration.interned()
            return fired

        return fire

    def _to_completion(self, fire: Fire, trigger: str = "") -> Fire:
        """Follow a row with the `always()` rows, and release held events, if the table has any."""
        program = self.program
        if not program.settling_leaves and not program.deferrable:
            return fire

        def fire_and_complete(run: Run, payload: Any) -> Fired:
            if program.buffers:  # this event takes the place of any that waits
                run.memory = without_buffered(run.memory, trigger)
            fired = fire(run, payload)
            if fired:
                if run.configuration.settles:
                    fired = [*fired, *run.fire_always_rows()]
                if program.deferrable:
                    run.offer_held_events()
            return fired

        return fire_and_complete

    def _own_candidates(self, state: Node, trigger: str, leaves: Leaves) -> list[Candidate]:
        """Ticks and timeouts belong to each state alone."""
        leaf = self.program.chart.nodes[leaves[state.region]]
        return [self.candidate(each, leaf) for each in state.transitions if each.trigger == trigger]

    def _own_plan(self, state: Node, trigger: str, leaves: Leaves) -> Plan:
        key = state.key, trigger, leaves[state.region]
        if key not in self._own_plans:
            candidates = self._own_candidates(state, trigger, leaves)
            plan = Plan(trigger, _fire_nothing, [candidate.transition for candidate in candidates])
            if trigger != TICK:
                plan = plan.using_up(without_first_timer)
            if candidates:
                self._hand_to_runner(
                    plan, candidates, None, _as_it_is if trigger == TICK else self._on_time
                )
            self._own_plans[key] = plan
        return self._own_plans[key]

    def _on_time(self, fire: Fire) -> Fire:
        return after_using_up(without_first_timer, self._to_completion(_then_intern(fire)))

    def timeout_plan(self, configuration: Configuration, timer: Timer) -> Plan:
        """For a run's first timer, which the step uses up."""
        if type(timer) is not Timeout:
            if (key := ("", timer.step_name, "")) not in self._own_plans:
                fire = self.settling_plan.fire if type(timer) is Cooldown else _fire_nothing
                self._own_plans[key] = Plan(timer.step_name, fire, ()).using_up(without_first_timer)
            return self._own_plans[key]
        state = self.program.chart.nodes[timer.state]
        return self._own_plan(state, timer.trigger, configuration.leaves)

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
        plan = self._plan_of(trigger, list(filter(None, by_region)), configuration)
        plan.task_state = state.key
        return plan

    def _tick_plan(self, configuration: Configuration) -> Plan:
        chart, leaves = self.program.chart, configuration.leaves
        states = states_around(chart.leaves_in(leaves), chart.root)
        rows = {state: self._own_plan(state, TICK, leaves).transitions for state in states}
        effects = {state: self._tick_effects(state, leaves) for state in states}
        ticking = [state for state in states if rows[state] or effects[state]]
        offered = [transition for state in ticking for transition in rows[state]]
        if len(ticking) != 1 or effects[ticking[0]]:
            return Plan(TICK, self._tick_pass([(each, effects[each]) for each in ticking]), offered)
        candidates = self._own_candidates(ticking[0], TICK, leaves)
        plan = Plan(TICK, _fire_nothing, offered)
        self._hand_to_runner(plan, candidates, configuration, self._to_completion)
        is_plain = len(candidates) == 1 and not candidates[0].prepare and not candidates[0].weight
        if is_plain and self.runner.lets_the_core_judge:
            fire = self.runner.judged(candidates[0], configuration)
            plan.after_tick_guard = Plan(TICK, self._to_completion(fire), offered)
            configuration.tick_guard = candidates[0].test
        return plan

    def _tick_effects(self, state: Node, leaves: Leaves) -> Action | None:
        if self._pure is None or not state.state.on_tick:
            return None
        source = self.program.chart.nodes[leaves[state.region]].state.name
        context = CallContext(state.place, TICK, None, source, True, state.key)
        return in_turn(self.program.bind(state.state.on_tick, Role.EFFECT, context))

    def _tick_pass(self, states: Iterable[tuple[Node, Action | None]]) -> Fire:
        """Each state has its turn, outermost first, unless an earlier turn has displaced it."""

        def fire(run: Run, dt: Any) -> Fired:
            fired: list[Microstep] = []
            displaced: set[Node] = set()
            for state, effects in states:
                if state in displaced:
                    continue
                if effects is not None:
                    effects(run, dt)
                more = self._own_plan(state, TICK, run.configuration.leaves).fire(run, dt)
                if more and self.program.settling_leaves:
                    run.configuration = run.configuration.interned()
                    more = [*more, *run.fire_always_rows()]
                for microstep in more:
                    displaced.update(microstep.left, microstep.suspended)
                fired += more
            if fired:
                run.configuration = run.configuration.interned()
                run.offer_held_events()
            return fired

        return fire

    @cached_property
    def start_plan(self) -> Plan:
        """For a run in the initial configuration, which it has yet to enter."""
        start = self.program.microsteps.start()
        change = state_change_of(
            self.program, start, CallContext(""), effects=self._pure is not None
        )

        def fire(run: Run, _payload: Any) -> Fired:
            for call in filter(None, (start.remember, *change.entries)):
                call(run, None)
            return (start,)

        return Plan("", self._to_completion(fire), ())

    @cached_property
    def initial_configuration(self) -> Configuration:
        return self.configuration(self.program.microsteps.start().leaves)

    @cached_property
    def settling_plan(self) -> Plan:
        """For an unsettled run: what the step that brought it here would have ended with."""

        def fire(run: Run, _payload: Any) -> Fired:
            run.configuration = run.configuration.interned()
            fired = run.fire_always_rows()
            run.offer_held_events()
            return fired

        return Plan(ALWAYS, fire, ())


def _fire_nothing(_run: Run, _payload: Any) -> Fired:
    return ()


def _as_it_is(fire: Fire) -> Fire:
    return fire


def _then_intern(fire: Fire) -> Fire:
    def fire_and_intern(run: Run, payload: Any) -> Fired:
        fired = fire(run, payload)
        run.configuration = run.configuration.interned()
        return fired

    return fire_and_intern
