"""What a row exits and enters, and what that does to timers, the stack and history.

A route is worked out when the machine is built if the leaf alone decides it. One that depends on
other regions, the stack or history is worked out as the row fires.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from .._table import forms
from .._table.chart import (
    Chart,
    Lanes,
    Link,
    Move,
    Node,
    Scope,
    entry_set,
    leaves_among,
    states_around,
)
from .callbacks import Callbacks, Role
from .errors import EngineError
from .limits import MAX_STACK_DEPTH, runaway
from .memory import Frame, Memory, Timer, shifted, to_picoseconds, with_timers

_Stacks = dict[str, tuple[Frame, ...]]
_History = dict[str, tuple[str, ...]]
_NO_LANES = slice(0, 0)
# Storing a route into each of n regions, each listing all n, would take n squared.
_WIDEST_FIXED_ROUTE = 32


class Route:
    __slots__ = (
        "entered", "entries", "exits", "lanes", "left", "remember", "span", "suspended",
    )  # fmt: skip

    def __init__(self) -> None:
        self.left: Sequence[Node] = ()
        self.entered: Sequence[Node] = ()
        self.suspended: Sequence[Node] = ()
        self.exits: tuple[int, ...] = ()
        self.entries: tuple[int, ...] = ()
        self.span = _NO_LANES
        self.lanes: tuple[str, ...] = ()  # what the lanes in `span` become
        self.remember: Callable[[Memory, int], Memory] | None = None

    def put(self, top: Node, leaves: Iterable[Node]) -> None:
        self.span, self.lanes = slice(top.lane, top.lane + top.width), lanes_of(top, leaves)


STAY = Route()


def lanes_of(top: Node, leaves: Iterable[Node]) -> tuple[str, ...]:
    lanes = [""] * top.width
    for leaf in leaves:
        lanes[leaf.lane - top.lane] = leaf.key
    return tuple(lanes)


class Router:
    def __init__(self, chart: Chart, callbacks: Callbacks) -> None:
        self._chart = chart
        self._on_enter = {
            node: callbacks.register(node.state.on_enter, Role.EFFECT, node.place)
            for node in chart.states
        }
        self._on_exit = {
            node: callbacks.register(node.state.on_exit, Role.EFFECT, node.place)
            for node in chart.states
        }
        self.timers = {node: timers for node in chart.states if (timers := _timers_of(node))}
        self.stack_owners = {link.target.parent for link in self._links(Move.PUSH)}
        self._deep = {link.target for link in self._links(Move.DEEP_HISTORY)}
        self.remembered = self._deep | {link.target for link in self._links(Move.HISTORY)}
        self._arrivals: dict[tuple[Scope, Node], Route] = {}
        self.start = self._arrival(Scope(chart.root, False), [], chart.root)
        self.start.remember = self._retiming((), self.start.entered)

    def _links(self, move: Move) -> Iterator[Link]:
        return (link for link in self._chart.links if link.move is move)

    def fixed_route(self, link: Link, leaf: Node) -> Route | None:
        """Return the route of `link` from `leaf`, if nothing else can bear on it."""
        if link.move is not Move.GO:
            return STAY if link.move is Move.STAY else None
        scope, target = link.scope, link.target
        around = leaf.path[len(scope.node.path) - 1 :]
        if any(node.parallel or node in self.stack_owners for node in around):
            return None
        arrival = self._arrivals.get((scope, target))
        if arrival is None:
            top = scope.node if scope.inclusive else scope.node.child_toward(target)
            if top.width > _WIDEST_FIXED_ROUTE:
                return None
            arrival = self._arrivals[scope, target] = self._arrival(scope, [target], top)
        left = around[::-1] if scope.inclusive else around[:0:-1]
        if self.remembered and not self.remembered.isdisjoint([*left, *arrival.entered]):
            return None
        route = Route()
        route.entered, route.entries = arrival.entered, arrival.entries
        route.span, route.lanes = arrival.span, arrival.lanes
        self._add_exits(route, left)
        route.remember = self._retiming(left, route.entered) if self.timers else None
        return route

    def _arrival(self, scope: Scope, targets: list[Node], top: Node) -> Route:
        route = Route()
        route.entered = entry_set(scope, targets)
        route.entries = tuple([call for node in route.entered for call in self._on_enter[node]])
        route.put(top, leaves_among(route.entered))
        return route

    def _add_exits(self, route: Route, left: Sequence[Node]) -> None:
        route.left = left
        route.exits = tuple([call for node in left for call in self._on_exit[node]])

    def _started(self, entered: Iterable[Node]) -> list[Timer]:
        return [timer for node in entered for timer in self.timers.get(node, ())]

    def _retiming(
        self, left: Iterable[Node], entered: Iterable[Node]
    ) -> Callable[[Memory, int], Memory] | None:
        stopped = {node.key for node in left if node in self.timers}
        started = self._started(entered)

        def retime(memory: Memory, now: int) -> Memory:
            timers = [timer for timer in memory.timers if timer.state not in stopped]
            timers += shifted(started, now)
            return with_timers(memory, tuple(sorted(timers)))

        return retime if stopped or started else None

    def scope_now(self, link: Link, lanes: Lanes, memory: Memory) -> Scope:
        if link.move is Move.POP:
            owners = dict(memory.stacks)
            for node in link.source.path[:0:-1]:
                if node.parent.key in owners:
                    return Scope(node.parent, False)
            raise EngineError(f"{link.place}: cannot pop(), because nothing is suspended")
        if link.move is Move.PUSH and not self._chart.is_active(link.target.parent, lanes):
            target = link.target
            cause = f"its parent {target.parent.key!r} is not active"
            raise EngineError(f"{link.place}: cannot push {target.key!r}, because {cause}")
        return link.scope

    def route_now(self, link: Link, lanes: Lanes, memory: Memory, now: int) -> Route:
        scope, move = self.scope_now(link, lanes, memory), link.move
        if move is Move.PUSH and self._chart.is_active(link.target, lanes):
            scope, move = Scope(link.target, True), Move.GO
        top, nodes = scope.node, self._chart.nodes
        leaves = self._chart.leaves_in(lanes[top.lane : top.lane + top.width])
        stacks, history = dict(memory.stacks), dict(memory.history)
        timers = [timer for timer in memory.timers if not scope.covers(nodes[timer.state])]
        left: list[Node] = []

        if move is Move.POP:
            self._leave(top.child_toward(leaves[0]), leaves, stacks, history, left)
            route = self._resume(top, stacks, timers, now)
        elif move is Move.PUSH:
            stopped = [timer for timer in memory.timers if scope.covers(nodes[timer.state])]
            self._suspend(link, leaves, shifted(stopped, -now), stacks)
            route = self._arrival(scope, [link.target], top)
            route.suspended = states_around(leaves, top)
        else:
            leave = self._leave if scope.inclusive else self._leave_inside
            leave(top, leaves, stacks, history, left)
            route = self._arrival(scope, self._targets(link, history), top)

        self._add_exits(route, left)
        timers += shifted(self._started(route.entered), now)
        for node in route.entered:  # what an active state remembers can never be read
            history.pop(node.key, None)
        after = Memory(
            tuple(sorted(timers)),
            tuple(sorted(stacks.items())),
            tuple(sorted(history.items())),
            memory.held,
        )
        route.remember = lambda _memory, _now: after
        return route

    def _suspend(
        self, link: Link, leaves: list[Node], timers: tuple[Timer, ...], stacks: _Stacks
    ) -> None:
        parent = link.target.parent
        frames = stacks.pop(parent.key, ())
        if len(frames) >= MAX_STACK_DEPTH:
            pushes = (push for push in self._links(Move.PUSH) if push.target.parent is parent)
            raise runaway(f"more than {MAX_STACK_DEPTH:,} states are suspended", pushes)
        inside = [key for key in stacks if parent.holds(self._chart.nodes[key])]
        inner_stacks = tuple([(key, stacks.pop(key)) for key in inside])
        frame = Frame(tuple([leaf.key for leaf in leaves]), timers, inner_stacks)
        stacks[parent.key] = (*frames, frame)

    def _resume(self, parent: Node, stacks: _Stacks, timers: list[Timer], now: int) -> Route:
        *below, frame = stacks.pop(parent.key)
        if below:
            stacks[parent.key] = tuple(below)
        stacks.update(frame.stacks)
        timers += shifted(frame.timers, now)
        route = Route()
        route.put(parent, self._chart.leaves_in(frame.leaves))
        return route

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
        for frame in reversed(stacks.pop(node.key, ())):
            leaves = self._chart.leaves_in(frame.leaves)
            child = node.child_toward(leaves[0])
            resting = self._leave(child, leaves, dict(frame.stacks), history, left)
        return resting

    def history_record(self, node: Node, inside: list[Node]) -> tuple[str, ...]:
        """Keep only what a row can tell from a first visit, so that equal situations are equal."""
        if node not in self.remembered:
            return ()
        scope = Scope(node, False)
        if node not in self._deep:
            inside = _children_toward(node, inside)
        default = entry_set(scope, [])
        ways_back = (inside, _children_toward(node, inside))
        if all(entry_set(scope, targets) == default for targets in ways_back):
            return ()
        return tuple([state.key for state in inside])

    def _targets(self, link: Link, history: _History) -> list[Node]:
        if link.move not in (Move.HISTORY, Move.DEEP_HISTORY) or link.target.key not in history:
            return [link.target]
        record = self._chart.leaves_in(history[link.target.key])
        return record if link.move is Move.DEEP_HISTORY else _children_toward(link.target, record)


def _children_toward(node: Node, descendants: list[Node]) -> list[Node]:
    return list(dict.fromkeys(map(node.child_toward, descendants)))


def _timers_of(node: Node) -> tuple[Timer, ...]:
    """One timer for each length of timeout on this state, as it stands when it starts."""
    timers: dict[str, Timer] = {}
    for link in node.links:
        seconds = forms.seconds_of(link.trigger)
        if seconds is not None and link.trigger not in timers:
            due = to_picoseconds(seconds)
            timers[link.trigger] = Timer(due, link.number, node.key, link.trigger)
    return tuple(timers.values())
