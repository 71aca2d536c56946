"""What a transition leaves and enters there, and whether anyone could tell that from a row's."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from ..._table import forms
from ..._table.chart import Chart, Kind, Node, Scope, Transition, entry_set
from .model import XSTATE


class Marked:
    """A set of states, which can tell whether any of them is inside or beside another."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self._orders = sorted({node.order for node in nodes})

    def __contains__(self, node: Node) -> bool:
        return self._between(node.order, node.order + 1)

    def _between(self, start: int, end: int) -> bool:
        return bisect_left(self._orders, start) < bisect_left(self._orders, end)

    def inside(self, node: Node) -> bool:
        return self._between(node.order + 1, node.end)

    def beside(self, node: Node, top: Node | None = None) -> bool:
        """Tell whether a marked state is in another region than `node`, inside `top`."""
        path = node.path[len(top.path) - 1 if top else 0 :]
        return any(
            self._between(outer.order + 1, inner.order) or self._between(inner.end, outer.end)
            for outer, inner in zip(path, path[1:], strict=False)
            if outer.parallel
        )

    def left_by(self, source: Node, scope: Scope) -> bool:
        on_the_way = any(node in self for node in source.path if scope.covers(node))
        return on_the_way or self.inside(source) or self.beside(source, scope.node)

    def entered_by(self, transition: Transition) -> bool:
        entered = entry_set(transition.scope, [transition.target])
        is_remembered = transition.kind is not Kind.GO and self.inside(transition.target)
        return is_remembered or any(node in self for node in entered)


def foreign_scope(dialect: str, source: Node, targets: Sequence[Node], reenters: bool) -> Scope:
    """What the format calls the domain of a transition."""
    is_within = not reenters and all(map(source.holds, targets))
    if is_within and (dialect == XSTATE or not (source.parallel or source in targets)):
        return Scope(source, False)
    return next(
        Scope(node, False)
        for node in reversed(source.path[:-1])
        if all(node.holds(target) and node is not target for target in targets)
        and (dialect == XSTATE or not node.parallel)
    )


def widest_form(scope: Scope) -> Scope:
    """Normalise a scope, so that two which exit the same states compare equal."""
    is_only_child = scope.inclusive and not scope.node.parent.parallel
    return Scope(scope.node.parent, False) if is_only_child else scope


def noticed_difference(one: Scope, other: Scope, noticed: Marked) -> Node | None:
    """A state that only one of two nested scopes leaves, if its being left can be noticed."""
    wide, narrow = sorted(
        map(widest_form, (one, other)), key=lambda each: (each.start, -each.node.end)
    )
    for node in narrow.node.path:
        if wide.covers(node) and not narrow.covers(node) and node in noticed:
            return node
        if wide.node.holds(node) and node.parallel and node is not narrow.node:
            toward = node.child_toward(narrow.node)
            if other_region := next((each for each in node.children if each is not toward), None):
                return other_region
    return None


def noticed_states(chart: Chart) -> Marked:
    remembered = {each.target for each in chart.transitions if each.kind in _TO_HISTORY}
    timed = {each.source for each in chart.transitions if forms.is_timeout(each.trigger)}
    acting = (
        node
        for node in chart.states
        if node.state.on_enter or node.state.on_exit or node.state.task
    )
    return Marked([*remembered, *timed, *acting])


_TO_HISTORY = (Kind.HISTORY, Kind.DEEP_HISTORY)
