"""Our `transitions.Event`s. `process` is one transaction: it all happens, or none of it does."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import transitions

from .._table.chart import Lanes, Link, Node
from .callbacks import ACTOR, DATA
from .limits import MAX_ALWAYS_ROUNDS, MAX_HELD_EVENTS, WATCHED_ROUNDS, runaway
from .memory import BLANK, Memory
from .outcome import DEFERRED, FIRED, REFUSED, Outcome
from .selection import select_transitions
from .transition import Transition

if TYPE_CHECKING:
    from .actor import Actor
    from .engine import Engine


class Event(transitions.Event):
    machine: Engine
    transitions: dict[str, list[Transition]]  # type: ignore[assignment]

    def __init__(self, name: str, machine: Engine) -> None:
        super().__init__(name, machine)
        # Not the stock defaultdict, where a lookup changes what all actors share.
        self.transitions = {}
        self.always: AlwaysEvent | None = None
        self.deferrable = False

    def add_transition(self, transition: Transition) -> None:  # type: ignore[override]
        self.transitions.setdefault(transition.source, []).append(transition)

    def trigger(self, model: Any, *args: Any, **kwargs: Any) -> bool:
        return bool(model.send(self.name, *args, **kwargs))

    def offered(self, lanes: Lanes) -> list[Transition]:
        """Every row that the active states have for this event, whatever its guards say."""
        return [transition for leaf in lanes for transition in self.transitions.get(leaf, ())]

    def process(self, actor: Actor[Any], payload: object) -> Outcome:
        lanes, data, memory = actor._lanes, actor._data, actor._memory
        outcome = REFUSED
        try:
            for transition in select_transitions(self.transitions, actor, payload):
                transition.execute(actor, payload)
                outcome = FIRED
            if outcome is REFUSED:
                if self.deferrable:
                    outcome = self._hold(actor, payload)
            elif self.always is not None:
                self.always.settle(actor)
        except BaseException as error:
            self._roll_back(actor, payload, lanes, data, memory, error)
            raise
        if actor._followed or memory is not BLANK:
            self._commit(actor, payload, outcome, memory)
        return outcome

    def _hold(self, actor: Actor[Any], payload: object) -> Outcome:
        memory = actor._memory
        if self.name not in self.machine.deferred_triggers(actor._lanes, memory.stacks):
            return REFUSED
        if len(memory.held) >= MAX_HELD_EVENTS:
            rows = (row.link for rows in self.transitions.values() for row in rows)
            raise runaway(f"{MAX_HELD_EVENTS:,} events are held, and {self.name!r} is next", rows)
        actor._memory = memory._replace(held=(*memory.held, (self.name, payload)))
        return DEFERRED

    def _roll_back(
        self,
        actor: Actor[Any],
        payload: object,
        lanes: Lanes,
        data: object,
        memory: Memory,
        error: BaseException,
    ) -> None:
        actor._lanes, actor._data, actor._memory = lanes, data, memory
        actor._bind_callbacks()
        if actor._trace is not None:
            actor._trace.publish(actor, self.name, payload, REFUSED, error)

    def _commit(self, actor: Actor[Any], payload: object, outcome: Outcome, was: Memory) -> Outcome:
        if outcome is FIRED:
            actor._lanes = tuple(actor._lanes)
            if was.held:
                self._release_held_events(actor)
            if actor._seat is not None:
                actor._loop.reschedule(actor)
        if actor._trace is not None:
            actor._trace.publish(actor, self.name, payload, outcome)
        return outcome

    def _release_held_events(self, actor: Actor[Any]) -> None:
        memory, engine = actor._memory, self.machine
        deferred = engine.deferred_triggers(actor._lanes, memory.stacks)
        released = [event for event in memory.held if event[0] not in deferred]
        if released:
            held = tuple([event for event in memory.held if event[0] in deferred])
            actor._memory = memory._replace(held=held)
            for trigger, payload in reversed(released):
                actor._loop.enqueue_first(actor, engine.events[trigger], payload)


class AlwaysEvent(Event):
    """The `always()` and `finished()` rows, which run inside other events' transactions."""

    def settle(self, actor: Actor[Any], displaced: set[Node] | None = None) -> None:
        rounds = 0
        latest: list[Link] = []
        while chosen := select_transitions(self.transitions, actor, None):
            rounds += 1
            if rounds > MAX_ALWAYS_ROUNDS - WATCHED_ROUNDS:
                latest += (transition.link for transition in chosen)
                if rounds > MAX_ALWAYS_ROUNDS:
                    what = f"always() rows fired {MAX_ALWAYS_ROUNDS:,} times in one step"
                    raise runaway(what, latest)
            for transition in chosen:
                route = transition.execute(actor, None)
                if displaced is not None:
                    displaced.update(route.left, route.suspended)


class TimeoutEvent(Event):
    def own_rows(self, actor: Actor[Any], state: Node) -> list[Transition]:
        rows = self.transitions[actor._lanes[state.lane]]
        return [transition for transition in rows if transition.state is state]

    def process(self, actor: Actor[Any], payload: Any) -> Outcome:
        """Try the rows of the state whose timer ran out, which comes as the payload."""
        lanes, data, memory = actor._lanes, actor._data, actor._memory
        outcome = REFUSED
        try:
            for transition in self.own_rows(actor, payload):
                if transition.passes(actor, None):
                    transition.execute(actor, None)
                    outcome = FIRED
                    if self.always is not None:
                        self.always.settle(actor)
                    break
        except BaseException as error:
            self._roll_back(actor, None, lanes, data, memory, error)
            raise
        return self._commit(actor, None, outcome, memory)


class TickEvent(Event):
    """Its rows are listed outermost first, since every active state tries its own."""

    def process(self, actor: Actor[Any], payload: object) -> Outcome:
        lanes, data, memory = actor._lanes, actor._data, actor._memory
        finished: set[Node] | None = None  # states that have fired, or were left, in this pass
        try:
            for leaf in lanes:
                for transition in self.transitions.get(leaf, ()):
                    if transition.in_later_lane or (finished and transition.state in finished):
                        continue
                    if transition.test is not None:
                        call, style = actor._calls[transition.test]
                        first = actor if style is ACTOR else actor._data
                        if not (call(first) if style is DATA else call(first, payload)):
                            continue
                    finished = self._fire(transition, actor, payload, finished or set())
        except BaseException as error:
            self._roll_back(actor, payload, lanes, data, memory, error)
            raise
        if finished is None and actor._trace is None:
            return REFUSED
        return self._commit(actor, payload, FIRED if finished else REFUSED, memory)

    def _fire(
        self, transition: Transition, actor: Actor[Any], dt: object, finished: set[Node]
    ) -> set[Node]:
        leaf = actor._lanes[transition.state.lane]
        if leaf != transition.source:  # an earlier row of this pass moved the leaf
            transition = next(row for row in self.transitions[leaf] if row.link is transition.link)
        route = transition.execute(actor, dt)
        finished.add(transition.state)
        finished.update(route.left, route.suspended)
        if self.always is not None:
            self.always.settle(actor, finished)
        return finished
