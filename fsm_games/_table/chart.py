"""A table with its names resolved: the tree of states, and the rows that hang on each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from typing import Any, NamedTuple

from . import forms
from .names import Name, key_of
from .parts import Row, State

# The states that are active, as leaf keys: one lane for each region that can be active at once,
# with "" in the lanes that are idle. The first lane of an active state always holds a leaf of it.
Lanes = Sequence[str]


class Node:
    """A state in its place in the tree. The root stands for the table and has the key ""."""

    __slots__ = (
        "children", "end", "initial", "key", "lane", "links", "order",
        "parallel", "path", "place", "state", "width",
    )  # fmt: skip

    def __init__(self, state: State[Any], parent: Node | None, place: str) -> None:
        self.state = state
        self.key = key_of(state.name)
        self.place = place
        self.path: tuple[Node, ...] = (*parent.path, self) if parent else (self,)
        self.children: list[Node] = []
        self.parallel = False
        self.initial: Node | None = None
        self.links: list[Link] = []
        # In declared order, this state and its descendants are the numbers order <= n < end.
        self.order = self.end = 0
        self.lane, self.width = 0, 1

    def __repr__(self) -> str:
        return f"<Node {self.key!r}>"

    @property
    def parent(self) -> Node:
        return self.path[-2]

    @property
    def ends_machine(self) -> bool:
        return self.state.final and len(self.path) == 2

    def holds(self, other: Node) -> bool:
        """Tell whether `other` is this state or one of its descendants."""
        return self.order <= other.order < self.end

    def child_toward(self, descendant: Node) -> Node:
        return descendant.path[len(self.path)]


class Scope(NamedTuple):
    """What a row exits: the active descendants of `node`, and `node` itself if `inclusive`."""

    node: Node
    inclusive: bool

    @property
    def start(self) -> int:
        return self.node.order + (not self.inclusive)

    def covers(self, node: Node) -> bool:
        return self.start <= node.order < self.node.end


class Move(Enum):
    STAY = "stay"
    GO = "go"
    HISTORY = "history"
    DEEP_HISTORY = "deep_history"
    PUSH = "push"
    POP = "pop"


class PlacedRow(NamedTuple):
    number: int
    row: Row[Any]
    place: str


class Link:
    """One row, as it applies to one of its sources."""

    __slots__ = ("move", "number", "place", "row", "source", "target", "trigger")

    def __init__(
        self, placed: PlacedRow, trigger: str, source: Node, move: Move, target: Node
    ) -> None:
        self.number, self.row, self.place = placed
        self.trigger = trigger
        self.source = source
        self.move = move
        self.target = target  # the source, for a row that stays or pops

    @property
    def event(self) -> str:
        """The trigger that this row competes under."""
        return forms.ALWAYS if self.trigger == forms.FINISHED else self.trigger

    @property
    def guarded(self) -> bool:
        return bool(self.row.conditions or self.row.unless)

    @property
    def scope(self) -> Scope:
        """What a row to a named state, a history or a push displaces."""
        source, target = self.source, self.target
        if self.move is Move.PUSH:
            return Scope(target.parent, False)
        if source.holds(target):
            return Scope(source, source is target)
        around = (node for node in reversed(target.path[:-1]) if node.holds(source))
        return Scope(next(node for node in around if not node.parallel), False)


class Chart:
    def __init__(self, root: Node) -> None:
        self.root = root
        self.states: list[Node] = []  # in declared order, the root first
        self._number(root, 0)
        self.nodes = {node.key: node for node in self.states}
        self.leaves = [node for node in self.states[1:] if not node.children]
        self.links: list[Link] = []
        self.triggers: dict[str, Name] = {}  # the plain ones, as they were first declared

    def _number(self, node: Node, lane: int) -> None:
        node.order, node.lane = len(self.states), lane
        self.states.append(node)
        for child in node.children:
            self._number(child, lane)
            node.width = max(node.width, lane + child.width - node.lane)
            if node.parallel:
                lane += child.width
        node.end = len(self.states)

    def find(self, name: object) -> Node | None:
        return self.nodes.get(key_of(name)) if isinstance(name, Name) and name != "" else None

    def leaves_in(self, lanes: Lanes) -> list[Node]:
        return [self.nodes[key] for key in lanes if key]

    def is_active(self, node: Node, lanes: Lanes) -> bool:
        return node.order <= self.nodes[lanes[node.lane]].order < node.end

    def is_finished(self, node: Node, lanes: Lanes) -> bool:
        if node.parallel:
            return all(self.is_finished(region, lanes) for region in node.children)
        leaf = self.nodes[lanes[node.lane]]
        return leaf.state.final and node in leaf.path[-2:]


def entry_set(scope: Scope, targets: Iterable[Node]) -> list[Node]:
    """List what is entered on the way to `targets`, with the defaults around and below them."""
    chosen: dict[Node, Node] = {}

    def choose(top: Node, target: Node) -> None:
        path = target.path[len(top.path) - 1 :]
        chosen.update(zip(path, path[1:], strict=False))

    for target in targets:
        choose(scope.node, target)
    entered, waiting = [], [scope.node]
    while waiting:
        node = waiting.pop()
        entered.append(node)
        if node.initial and node not in chosen:
            choose(node, node.initial)
        if node.parallel:
            waiting += reversed(node.children)
        elif node.children:
            waiting.append(chosen.get(node, node.children[0]))
    return entered if scope.inclusive else entered[1:]


def leaves_among(nodes: Iterable[Node]) -> list[Node]:
    return [node for node in nodes if not node.children]


def states_around(leaves: Iterable[Node], top: Node) -> list[Node]:
    """The leaves and their ancestors, as far as they are inside `top`."""
    return list(dict.fromkeys(node for leaf in leaves for node in leaf.path[len(top.path) :]))


def links_by_priority(leaf: Node) -> Iterator[Link]:
    """Yield the rows that apply in `leaf`: innermost state first, then in table order."""
    for node in reversed(leaf.path):
        yield from node.links
