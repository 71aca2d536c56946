"""A table with its names resolved: the tree of states, and the rows that hang on each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from . import forms
from .expressions import Role
from .frozen import FrozenMap
from .names import Name, are_of_two_enums, hint, key_of, quoted
from .parts import STATE_EFFECTS, Row, State, as_tuple
from .problems import Remark

# The keys of the active leaves: one place for each region that can be active at once, with "" in
# those that are idle. `leaves[node.region]` is a leaf of `node` whenever that is active.
Leaves = Sequence[str]


class Node:
    """A state in its place in the tree. The root stands for the table and has the key ""."""

    __slots__ = (
        "children", "end", "initial", "key", "line", "region", "transitions", "order",
        "parallel", "path", "place", "state", "width",
    )  # fmt: skip

    def __init__(self, state: State, parent: Node | None, place: str) -> None:
        self.state = state
        self.key = key_of(state.name)
        self.place = place
        self.line = ""  # in its file, if it has one
        self.path: tuple[Node, ...] = (*parent.path, self) if parent else (self,)
        self.children: list[Node] = []
        self.parallel = False
        self.initial: Node | None = None
        self.transitions: list[Transition] = []
        # In declared order, this state and its descendants are the numbers order <= n < end.
        self.order = self.end = 0
        self.region, self.width = 0, 1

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


class Kind(Enum):
    """What a row does with its source."""

    STAY = "stay"
    GO = "go"
    HISTORY = "history"
    DEEP_HISTORY = "deep_history"
    PUSH = "push"
    POP = "pop"


class PlacedRow(NamedTuple):
    number: int
    row: Row
    place: str


class Transition:
    """One row, as it applies to one of its sources."""

    __slots__ = ("default", "kind", "number", "place", "row", "source", "target", "trigger")

    def __init__(
        self, placed: PlacedRow, trigger: str, source: Node, kind: Kind, target: Node
    ) -> None:
        self.number, self.row, self.place = placed
        self.trigger = trigger
        self.source = source
        self.kind = kind
        self.target = target  # the source, for a row that stays or pops
        self.default: Node | None = None  # of a history

    @property
    def event(self) -> str:
        """The trigger that this row competes under."""
        return forms.ALWAYS if self.trigger == forms.FINISHED else self.trigger

    @property
    def is_wild(self) -> bool:
        return self.row.trigger == forms.ANY

    @property
    def turn(self) -> tuple[bool, int]:
        """Sorts the rows of one source as they are tried."""
        return self.is_wild, self.number

    @property
    def guarded(self) -> bool:
        return bool(self.row.conditions or self.row.unless)

    @property
    def scope(self) -> Scope:
        """What a row to a named state, a history or a push displaces."""
        if self.kind is Kind.PUSH:
            return Scope(self.target.parent, False)
        return scope_between(self.source, self.target)


def scope_between(source: Node, target: Node) -> Scope:
    if source.holds(target):
        return Scope(source, source is target)
    around = (node for node in reversed(target.path[:-1]) if node.holds(source))
    return Scope(next(node for node in around if not node.parallel), False)


class Chart:
    """All that is known of a table, in the form that the rest of the library reads."""

    def __init__(self, root: Node, name: str, ignores_invalid: bool) -> None:
        self.root = root
        self.name = name
        self.ignores_invalid = ignores_invalid
        self.states: list[Node] = []  # in declared order, the root first
        self._number(root, 0)
        self.nodes = {node.key: node for node in self.states}
        self.leaves = [node for node in self.states[1:] if not node.children]
        self.tags: dict[str, list[Node]] = {}
        self.transitions: list[Transition] = []
        self.as_written: list[Transition] = []  # the same, but a "*" row is not spread out
        self.triggers: dict[str, Name] = {}  # the plain ones, as they were first declared
        self.members: dict[str, Enum] = {}  # the triggers that are declared as Enum members
        self.event_classes: dict[str, type] = {}
        self.row_leaf_pairs = 0
        self.rows: list[PlacedRow] = []
        self.data: FrozenMap | None = None
        self.remarks: list[Remark] = []  # warnings about the file that it came from

    @property
    def initial(self) -> Node:
        return self.root.initial or self.root.children[0]

    def _number(self, node: Node, region: int) -> None:
        node.order, node.region = len(self.states), region
        self.states.append(node)
        for child in node.children:
            self._number(child, region)
            node.width = max(node.width, region + child.width - node.region)
            if node.parallel:
                region += child.width
        node.end = len(self.states)

    def find(self, name: object) -> Node | None:
        node = self.nodes.get(key_of(name)) if isinstance(name, Name) and name != "" else None
        return None if node is None or are_of_two_enums(node.state.name, name) else node

    def watched_by(self, guard: object) -> list[Node] | None:
        """The states that an `in_state` or a `has_tag` guard looks at. None for any other guard.

        In a table with no tags, `has_tag(...)` is the call of a method of the data.
        """
        if (state := forms.watched_state(guard)) is not None:
            return list(filter(None, [self.find(state)]))
        if self.tags and (tag := forms.watched_tag(guard)) is not None:
            return self.tags.get(tag, [])
        return None

    def state_and_default(self, form: forms.ParsedForm) -> tuple[str, str | None]:
        """Split the argument of a history. A name may itself have a comma in it."""
        text = form.argument
        if form.word.endswith("history") and text not in self.nodes:
            for at in (at for at, letter in enumerate(text[:1000]) if letter == ","):
                if text[:at] in self.nodes:
                    return text[:at], text[at + 1 :].strip()
        return text, None

    def leaves_in(self, leaves: Leaves) -> list[Node]:
        return [self.nodes[key] for key in leaves if key]

    def is_active(self, node: Node, leaves: Leaves) -> bool:
        return node.order <= self.nodes[leaves[node.region]].order < node.end

    def is_any_active(self, nodes: Iterable[Node], leaves: Leaves) -> bool:
        return any(self.is_active(node, leaves) for node in nodes)

    def has_tag(self, tag: Name, leaves: Leaves) -> bool:
        if (nodes := self.tags.get(key_of(tag))) is None:
            raise ValueError(f"unknown tag {quoted(tag)}{hint(tag, self.tags)}")
        return self.is_any_active(nodes, leaves)

    def is_finished(self, node: Node, leaves: Leaves) -> bool:
        if node.parallel:
            return all(self.is_finished(region, leaves) for region in node.children)
        leaf = self.nodes[leaves[node.region]]
        return leaf.state.final and node in leaf.path[-2:]


class Charted:
    """The base of `Table`. It keeps the chart out of the public API."""

    _chart: Chart


def chart_of(table: Charted) -> Chart:
    return table._chart  # noqa: SLF001


def declared_callbacks(chart: Chart) -> Iterator[tuple[object, Role, str]]:
    """Every callback of the states and the rows, with its role and its place."""
    for node in chart.states:
        for column in STATE_EFFECTS:
            yield from ((each, Role.EFFECT, node.place) for each in getattr(node.state, column))
        yield from ((task, Role.TASK, node.place) for task in as_tuple(node.state.task))
    for _, row, place in chart.rows:
        for guard in row.conditions + row.unless:
            if chart.watched_by(guard) is None:
                yield guard, Role.GUARD, place
        for update in row.update:
            yield update, Role.UPDATE, place
        for effect in (*row.prepare, *map(forms.without_after_exits, row.before), *row.after):
            yield effect, Role.EFFECT, place
        if (length := forms.length_from_data(row.trigger)) is not None:
            yield length, Role.LENGTH, place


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


def transitions_by_priority(leaf: Node) -> Iterator[Transition]:
    """Yield the rows that apply in `leaf`: innermost state first, then in table order."""
    for node in reversed(leaf.path):
        yield from node.transitions
