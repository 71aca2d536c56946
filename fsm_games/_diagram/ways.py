"""The rows that can enter each state, and those that can leave it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from .._table.chart import Chart, Kind, Node, Scope, Transition, entry_set, transitions_by_priority
from .._table.overriding import Overrides, is_inherited
from .picture import HISTORY_MARKS


class Way(NamedTuple):
    transition: Transition
    rank: int  # among the rows that are tried for its trigger; 0 if it is the only one


class Ways:
    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self._overrides = Overrides(chart)
        self._ranks: dict[Node, dict[Transition, int]] = {}
        self._pushes: dict[Node, list[Transition]] = defaultdict(list)  # by what they push
        self._comes_from: dict[Node, set[Node]] = defaultdict(set)  # among siblings
        for each in chart.transitions:
            if each.kind is Kind.PUSH:
                self._pushes[each.target].append(each)
            elif not each.source.holds(each.target) and not each.target.holds(each.source):
                around = each.scope.node
                if around.holds(each.target) and around is not each.target:
                    sibling = around.child_toward(each.target)
                    self._comes_from[sibling].add(around.child_toward(each.source))
        self.into: dict[Node, list[Way]] = defaultdict(list)
        self.out_of: dict[Node, list[Way]] = defaultdict(list)
        for transition in chart.transitions:
            if transition.kind is not Kind.STAY:
                self._add(transition)
        for ways in self.out_of.values():
            _sort_as_tried(ways)
        for ways in (*self.into.values(), *self.out_of.values()):  # a "*" row is one way
            wild = {(t.number, t.source): Way(t, 0) for t, _ in ways if t.is_wild}
            ways[:] = [*(way for way in ways if not way.transition.is_wild), *wild.values()]

    def _add(self, transition: Transition) -> None:
        rank = self._ranks_in(transition.source).get(transition)
        if rank is None:
            return
        for node in self._entered_by(transition):
            self.into[node].append(Way(transition, rank))
        for node in self._left_by(transition):
            here = self._ranks_in(node).get(transition) if transition.source.holds(node) else rank
            if here is not None:
                self.out_of[node].append(Way(transition, here))

    def _ranks_in(self, state: Node) -> dict[Transition, int]:
        """Each row that may be tried in this state. One that is always overridden is left out."""
        if state not in self._ranks:
            contests: dict[object, list[Transition]] = defaultdict(list)
            for each in transitions_by_priority(state):
                if not self._overrides.winner_over(each, state):
                    contests[each.event, is_inherited(each) or each.source].append(each)
            self._ranks[state] = {
                each: rank if len(rivals) > 1 else 0
                for rivals in contests.values()
                for rank, each in enumerate(rivals, 1)
            }
        return self._ranks[state]

    def _entered_by(self, transition: Transition) -> set[Node]:
        target = transition.target
        if transition.kind is Kind.POP:
            return self._resumed_by(transition)
        remembered = self._inside(target) if transition.kind in HISTORY_MARKS else []
        return {*entry_set(transition.scope, [target]), *remembered}

    def _popped_by(self, pop: Transition) -> Node | None:
        """A wildcard's pop also hangs on states that nothing pushes."""
        return next((node for node in reversed(pop.source.path) if node in self._pushes), None)

    def _resumed_by(self, pop: Transition) -> set[Node]:
        """What was suspended by a push of its state, or of a sibling that leads to it."""
        resumed: set[Node] = set()
        seen = set(waiting := list(filter(None, [self._popped_by(pop)])))
        while waiting:
            state = waiting.pop()
            for push in self._pushes.get(state, ()):
                resumed.update(node for node in self._left_by(push) if not state.holds(node))
            waiting += self._comes_from[state] - seen
            seen |= self._comes_from[state]
        return resumed

    def _left_by(self, transition: Transition) -> Iterator[Node]:
        if transition.kind is not Kind.POP:
            scope = transition.scope
        elif popped := self._popped_by(transition):
            scope = Scope(popped, True)
        else:
            return
        source = transition.source
        yield from filter(scope.covers, (*source.path[1:-1], *self._inside(source)))
        for region in (
            each for node in source.path[:-1] if node.parallel for each in node.children
        ):
            if not region.holds(source) and (scope.covers(region) or region.holds(scope.node)):
                yield from filter(scope.covers, self._inside(region))

    def _inside(self, node: Node) -> list[Node]:
        return self._chart.states[node.order : node.end]


def _sort_as_tried(ways: list[Way]) -> None:
    """Group the ways by trigger, and put the innermost source first in each group."""
    firsts: dict[str, int] = {}
    for way in ways:
        firsts.setdefault(way.transition.event, len(firsts))
    ways.sort(key=lambda way: (firsts[way.transition.event], -len(way.transition.source.path)))
