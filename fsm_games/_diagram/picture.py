"""What a diagram shows, in no particular format. All its text is printable but not yet escaped."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._table import forms
from .._table.chart import Link, Move, Node
from .._table.names import Name, callback_name, key_of, printable
from .._table.parts import Row, as_tuple
from .._table.table import Table


class Label(NamedTuple):
    """`trigger [guard] / action`, after its rank if other rows of its state compete with it."""

    trigger: str
    guard: str = ""
    action: str = ""
    row: int = 0  # 0 for entry, exit and defer, which are no rows
    rank: int = 0
    timed: bool = False

    @property
    def parts(self) -> list[str]:
        head = f"{self.rank}. {self.trigger}" if self.rank else self.trigger
        parts = [head, self.guard and f"[{self.guard}]", self.action and f"/ {self.action}"]
        return [part for part in parts if part]

    def __str__(self) -> str:
        return " ".join(self.parts)


@dataclass(eq=False)
class Box:
    id: str
    name: str
    parent: Box | None = None
    parallel: bool = False
    final: bool = False
    active: bool = False
    initial: Box | None = None
    lines: list[Label] = field(default_factory=list)
    children: list[Box] = field(default_factory=list)

    @property
    def is_region(self) -> bool:
        return self.parent is not None and self.parent.parallel

    def holds(self, other: Box | None) -> bool:
        while other is not None and other is not self:
            other = other.parent
        return other is self

    def descendants(self) -> Iterator[Box]:
        for child in self.children:
            yield child
            yield from child.descendants()


class Arrow(NamedTuple):
    source: Box | None  # None stands for "*"
    target: Box  # the source, for a pop
    move: Move
    label: Label


class Entry(NamedTuple):
    """A row as a line of a printed table."""

    number: int
    trigger: str
    source: str
    dest: str
    guard: str
    update: str
    effects: str


class Picture(NamedTuple):
    title: str
    root: Box
    arrows: list[Arrow]
    entries: list[Entry]


def picture_of(table: Table[Any], active: Iterable[Name] = ()) -> Picture:
    chart = table._chart
    lit = {node for name in active for node in chart.nodes[key_of(name)].path}
    boxes: dict[Node, Box] = {}
    for node in chart.states:
        box = boxes[node] = Box(f"s{node.order}", printable(node.key), lines=_state_lines(node))
        box.parallel, box.final, box.active = node.parallel, node.state.final, node in lit
        if node is not chart.root:
            box.parent = boxes[node.parent]
            box.parent.children.append(box)
    for node, box in boxes.items():
        if node.children and not node.parallel:
            box.initial = boxes[node.initial or node.children[0]]

    arrows = []
    drawn_once: set[int] = set()
    labels = _labels(chart.links)
    contested = {label.row for label in labels if label.rank}
    source_count = Counter(link.number for link in chart.links)
    for link, label in zip(chart.links, labels, strict=True):
        source, target = boxes[link.source], boxes[link.target]
        if link.move is Move.STAY:
            source.lines.append(label)
        elif (
            _is_from_anywhere(link) and source_count[link.number] > 1 and label.row not in contested
        ):
            if link.number not in drawn_once:
                drawn_once.add(link.number)
                arrows.append(Arrow(None, target, link.move, label))
        else:
            arrows.append(Arrow(source, target, link.move, label))
    entries = [_entry(number, row) for number, row in enumerate(table.transitions, 1)]
    return Picture(printable(table.name), boxes[chart.root], arrows, entries)


def _is_from_anywhere(link: Link) -> bool:
    return link.row.source == "*" and link.row.dest not in ("=", forms.POP)


def _labels(links: list[Link]) -> list[Label]:
    rivals = Counter((link.source, link.event) for link in links)
    seen: Counter[tuple[Node, str]] = Counter()
    labels = []
    for link in links:
        row, contest = link.row, (link.source, link.event)
        seen[contest] += 1
        labels.append(
            Label(
                printable(link.trigger),
                _guard(row),
                _callbacks((*row.prepare, *row.before, *row.update, *row.after)),
                row=link.number,
                rank=seen[contest] if rivals[contest] > 1 else 0,
                timed=link.trigger == forms.TICK or forms.seconds_of(link.trigger) is not None,
            )
        )
    return labels


def _state_lines(node: Node) -> list[Label]:
    state = node.state
    actions = {
        "entry": _callbacks(state.on_enter),
        "exit": _callbacks(state.on_exit),
        "defer": _names(state.defer),
    }
    return [Label(word, action=action) for word, action in actions.items() if action]


def _entry(number: int, row: Row[Any]) -> Entry:
    effects = {"prepare": row.prepare, "before": row.before, "after": row.after}
    return Entry(
        number,
        _names([row.trigger]),
        _names(as_tuple(row.source)),
        _names(as_tuple(row.dest)),
        _guard(row),
        _callbacks(row.update),
        "; ".join(f"{when}: {_callbacks(calls)}" for when, calls in effects.items() if calls),
    )


def _guard(row: Row[Any]) -> str:
    tests = [_callbacks([guard]) for guard in row.conditions]
    tests += [f"not {_callbacks([guard])}" for guard in row.unless]
    return " and ".join(tests)


def _callbacks(callbacks: Iterable[object]) -> str:
    return _names(callback_name(callback).replace("<lambda>", "λ") for callback in callbacks)


def _names(names: Iterable[Name]) -> str:
    return ", ".join(printable(key_of(name)) for name in names)
