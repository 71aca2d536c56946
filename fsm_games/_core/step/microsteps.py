"""What one row exits and enters, and what that does to timers, the stack and history."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from ..._table.chart import (
    Chart,
    Kind,
    Leaves,
    Node,
    Scope,
    Transition,
    entry_set,
    leaves_among,
    states_around,
)
from ..callbacks.subject import Call
from ..errors import EngineError
from ..limits import MAX_STACK_DEPTH, runaway
from ..timers.stopwatch import stopwatch_of
from ..timers.timeout import timeouts_of
from ..timers.timer import Timer, Timers, shifted
from .memory import Memory, Suspension, with_timers

_Stacks = dict[str, tuple[Suspension, ...]]
_History = dict[str, tuple[str, ...]]
_NOWHERE = slice(0, 0)


class Microstep:
    __slots__ = (
        "entered", "is_fixed", "leaves", "left", "remember", "span", "suspended", "target",
        "transition",
    )  # fmt: skip

    def __init__(self, transition: Transition | None) -> None:
        self.transition = transition  # None for the start
        self.left: Sequence[Node] = ()
        self.entered: Sequence[Node] = ()
        self.suspended: Sequence[Node] = ()
        self.span = _NOWHERE
        self.leaves: tuple[str, ...] = ()  # what the leaves in `span` become
        self.remember: Call | None = None  # it changes the timers, the stack and history
        self.target: Any = None  # the configuration, if it replaces every leaf and has been taken
        self.is_fixed = True  # the configuration decides it, whatever the stack and history hold

    def arrive(self, top: Node, leaves: Iterable[Node]) -> None:
        self.span, self.leaves = slice(top.region, top.region + top.width), by_region(top, leaves)

    def enter(self, scope: Scope, targets: list[Node]) -> None:
        self.entered = entry_set(scope, targets)
        self.arrive(scope.node, leaves_among(self.entered))


def by_region(top: Node, leaves: Iterable[Node]) -> tuple[str, ...]:
    keys = [""] * top.width
    for leaf in leaves:
        keys[leaf.region - top.region] = leaf.key
    return tuple(keys)


class Microsteps:
    """Works out the microsteps of one chart."""

    def __init__(self, chart: Chart, timed: Collection[Node], has_cooldowns: bool) -> None:
        self._has_cooldowns = has_cooldowns
        self._chart = chart
        self.timers: dict[Node, list[Timer]] = {}  # as they stand when they start
        for node in chart.states:
            if timers := [*timeouts_of(node), *([stopwatch_of(node.key)] if node in timed else ())]:
                self.timers[node] = timers
        self.stack_owners = {each.target.parent for each in self._of_kind(Kind.PUSH)}
        self._deep = {each.target for each in self._of_kind(Kind.DEEP_HISTORY)}
        self.remembered = self._deep | {each.target for each in self._of_kind(Kind.HISTORY)}
        self._with_defaults = {each.target for each in chart.transitions if each.default}

    def _of_kind(self, kind: Kind) -> Iterator[Transition]:
        return (each for each in self._chart.transitions if each.kind is kind)

    def start(self) -> Microstep:
        microstep = Microstep(None)
        microstep.enter(Scope(self._chart.root, False), [])
        microstep.remember = self._retiming(microstep)
        return microstep

    def scope(self, transition: Transition, leaves: Leaves, memory: Memory) -> Scope:
        target = transition.target
        if transition.kind is Kind.POP:
            owners = dict(memory.stacks)
            for node in transition.source.path[:0:-1]:
                if node.parent.key in owners:
                    return Scope(node.parent, False)
            raise EngineError(f"{transition.place}: cannot pop(), because nothing is suspended")
        if transition.kind is Kind.PUSH and not self._chart.is_active(target.parent, leaves):
            cause = f"its parent {target.parent.key!r} is not active"
            raise EngineError(f"{transition.place}: cannot push {target.key!r}, because {cause}")
        return transition.scope

    def of(self, transition: Transition, leaves: Leaves, memory: Memory, now: int) -> Microstep:
        microstep, kind = Microstep(transition), transition.kind
        if kind is Kind.STAY:
            return microstep
        scope = self.scope(transition, leaves, memory)
        if kind is Kind.PUSH and self._chart.is_active(transition.target, leaves):
            scope, kind = Scope(transition.target, True), Kind.GO
        top, nodes = scope.node, self._chart.nodes
        inside = self._chart.leaves_in(leaves[top.region : top.region + top.width])
        stacks, history = dict(memory.stacks), dict(memory.history)
        timers = [(due, t) for due, t in memory.timers if not scope.covers(nodes[t.state])]
        left = microstep.left = list[Node]()

        if kind is Kind.POP:
            self._leave(top.child_toward(inside[0]), inside, stacks, history, left)
            resumed = _resume(top, stacks)
            timers += shifted(resumed.timers, now)
            microstep.arrive(top, self._chart.leaves_in(resumed.leaves))
        elif kind is Kind.PUSH:
            stopped = [(due, t) for due, t in memory.timers if scope.covers(nodes[t.state])]
            self._suspend(top, inside, tuple(shifted(stopped, -now)), stacks)
            microstep.suspended = states_around(inside, top)
            microstep.enter(scope, [transition.target])
        else:
            leave = self._leave if scope.inclusive else self._leave_inside
            leave(top, inside, stacks, history, left)
            microstep.enter(scope, self._targets(transition, history))

        microstep.is_fixed = (
            transition.kind is Kind.GO
            and self.stack_owners.isdisjoint([top, *left])
            and self.remembered.isdisjoint([*left, *microstep.entered])
        )
        if microstep.is_fixed:
            microstep.remember = self._retiming(microstep)
            return microstep
        if any(node.ends_machine for node in microstep.entered):
            timers = []
        timers += [(now + timer.length, timer) for timer in self._started(microstep.entered)]
        for node in microstep.entered:  # what an active state remembers can never be read
            history.pop(node.key, None)
        after = memory._replace(
            timers=tuple(sorted(timers)),
            stacks=tuple(sorted(stacks.items())),
            history=tuple(sorted(history.items())),
        )
        microstep.remember = lambda run, _payload: setattr(run, "memory", after)
        return microstep

    def _started(self, entered: Iterable[Node]) -> list[Timer]:
        """The timers that start on entry. One whose length is in the data waits for the effects."""
        return [
            timer for node in entered for timer in self.timers.get(node, ()) if not timer.detail
        ]

    def _retiming(self, microstep: Microstep) -> Call | None:
        stopped = {node.key for node in microstep.left if node in self.timers or node.state.buffer}
        if self._has_cooldowns and any(node.ends_machine for node in microstep.entered):
            stopped.add(self._chart.root.key)  # they outlive every state, but not the machine
        started = [(timer.length, timer) for timer in self._started(microstep.entered)]

        def retime(run: Any, _payload: object) -> None:
            memory, timers = run.memory, []
            for running in memory.timers:
                if running[1].state not in stopped:
                    timers.append(running)
            now = run.loop.now if run.pace is None else run.now  # the property is slow
            for length, timer in started:
                timers.append((now + length, timer))
            run.memory = with_timers(memory, timers)

        return retime if stopped or started else None

    def _suspend(self, parent: Node, leaves: list[Node], timers: Timers, stacks: _Stacks) -> None:
        below = stacks.pop(parent.key, ())
        if len(below) >= MAX_STACK_DEPTH:
            pushes = (push for push in self._of_kind(Kind.PUSH) if push.target.parent is parent)
            raise runaway(f"more than {MAX_STACK_DEPTH:,} states are suspended", pushes)
        inside = [key for key in stacks if parent.holds(self._chart.nodes[key])]
        inner_stacks = tuple([(key, stacks.pop(key)) for key in inside])
        keys = tuple([leaf.key for leaf in leaves])
        stacks[parent.key] = (*below, Suspension(keys, timers, inner_stacks))

    def _leave(
        self, node: Node, leaves: list[Node], stacks: _Stacks, history: _History, left: list[Node]
    ) -> list[Node]:
        """Add `node` to `left` after all that is inside it, and return the leaves to remember."""
        if node.children:
            leaves = self._leave_inside(node, leaves, stacks, history, left)
            history.pop(node.key, None)
            if record := self.history_record(node, leaves):
                history[node.key] = record
        left.append(node)
        return leaves

    def _leave_inside(
        self, node: Node, leaves: list[Node], stacks: _Stacks, history: _History, left: list[Node]
    ) -> list[Node]:
        by_child = [(child, list(group)) for child, group in groupby(leaves, node.child_toward)]
        groups = [self._leave(*pair, stacks, history, left) for pair in reversed(by_child)]
        resting = [leaf for group in reversed(groups) for leaf in group]
        for suspension in reversed(stacks.pop(node.key, ())):
            leaves = self._chart.leaves_in(suspension.leaves)
            child = node.child_toward(leaves[0])
            resting = self._leave(child, leaves, dict(suspension.stacks), history, left)
        return resting

    def history_record(self, node: Node, inside: list[Node]) -> tuple[str, ...]:
        """Keep only what a row can tell from a first visit, so that equal snapshots are equal."""
        if node not in self.remembered:
            return ()
        scope = Scope(node, False)
        if node not in self._deep:
            inside = _children_toward(node, inside)
        default = entry_set(scope, [])
        ways_back = (inside, _children_toward(node, inside))
        if node not in self._with_defaults and all(
            entry_set(scope, targets) == default for targets in ways_back
        ):
            return ()
        return tuple([state.key for state in inside])

    def _targets(self, transition: Transition, history: _History) -> list[Node]:
        kind, target = transition.kind, transition.target
        if kind not in (Kind.HISTORY, Kind.DEEP_HISTORY) or target.key not in history:
            return [transition.default or target]
        record = self._chart.leaves_in(history[target.key])
        return record if kind is Kind.DEEP_HISTORY else _children_toward(target, record)


def _resume(parent: Node, stacks: _Stacks) -> Suspension:
    *below, newest = stacks.pop(parent.key)
    if below:
        stacks[parent.key] = tuple(below)
    stacks.update(newest.stacks)
    return newest


def _children_toward(node: Node, descendants: list[Node]) -> list[Node]:
    return list(dict.fromkeys(map(node.child_toward, descendants)))
