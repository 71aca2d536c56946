"""What a diagram shows, in no particular format. All its text is printable but not yet escaped."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._table import forms
from .._table.chart import Chart, Kind, Node, Transition
from .._table.names import Name, Trigger, callback_name, key_of, printable
from .._table.parts import Row, as_tuple


class Label(NamedTuple):
    """`trigger [guard] / action`, after its rank if other rows of its state compete with it."""

    trigger: str
    guard: str = ""
    action: str = ""
    row: int = 0  # 0 for entry, exit and defer, which are no rows
    rank: int = 0
    timed: bool = False
    use: float | None = None  # how much the row was used, from 0 for never to 1 for most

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
    kind: Kind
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


def picture_of(chart: Chart, active: Iterable[Name] = ()) -> Picture:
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
    labels = _labels(chart.transitions)
    contested = {label.row for label in labels if label.rank}
    source_count = Counter(transition.number for transition in chart.transitions)
    for transition, label in zip(chart.transitions, labels, strict=True):
        source, target = boxes[transition.source], boxes[transition.target]
        if transition.kind is Kind.STAY:
            source.lines.append(label)
        elif (
            _is_from_anywhere(transition)
            and source_count[transition.number] > 1
            and label.row not in contested
        ):
            if transition.number not in drawn_once:
                drawn_once.add(transition.number)
                arrows.append(Arrow(None, target, transition.kind, label))
        else:
            arrows.append(Arrow(source, target, transition.kind, label))
    entries = [_entry(number, row) for number, row, _ in chart.rows]
    return Picture(printable(chart.name), boxes[chart.root], arrows, entries)


def with_counts(picture: Picture, counts: Mapping[int, int]) -> Picture:
    """Mark each row with how often it fired. The picture's boxes are changed."""
    most = max(counts.values(), default=0) or 1

    lines = (line for box in picture.root.descendants() for line in box.lines)
    places = Counter(label.row for label in (*lines, *(each.label for each in picture.arrows)))

    def marked(label: Label) -> Label:
        count = counts.get(label.row, 0)
        trigger = f"{label.trigger} ×{count:,}{' in all' * (places[label.row] > 1)}"
        return label._replace(trigger=trigger, use=count / most) if label.row else label

    for box in picture.root.descendants():
        box.lines = list(map(marked, box.lines))
    return picture._replace(
        arrows=[each._replace(label=marked(each.label)) for each in picture.arrows]
    )


def _is_from_anywhere(transition: Transition) -> bool:
    return transition.row.source == "*" and transition.row.dest not in ("=", forms.POP)


def _labels(transitions: list[Transition]) -> list[Label]:
    rivals = Counter((transition.source, transition.event) for transition in transitions)
    seen: Counter[tuple[Node, str]] = Counter()
    labels = []
    for transition in transitions:
        row, contest = transition.row, (transition.source, transition.event)
        seen[contest] += 1
        labels.append(
            Label(
                printable(transition.trigger) + _default_of(transition),
                _guard(row),
                _callbacks((*row.prepare, *row.before, *row.update, *row.after)),
                row=transition.number,
                rank=seen[contest] if rivals[contest] > 1 else 0,
                timed=transition.trigger == forms.TICK or forms.is_timeout(transition.trigger),
            )
        )
    return labels


def _default_of(transition: Transition) -> str:
    return f" (at first to {printable(transition.default.key)})" if transition.default else ""


def _state_lines(node: Node) -> list[Label]:
    state = node.state
    actions = {
        "entry": _callbacks(state.on_enter),
        "exit": _callbacks(state.on_exit),
        "each tick": _callbacks(state.on_tick),
        "task": _callbacks(as_tuple(state.task)),
        "defer": _names(state.defer),
        "buffer": ", ".join(f"{_names([on])} {float(s):g} s" for on, s in state.buffer.items()),
        "stopwatch": "elapsed" * state.timed,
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
    several = len(row.conditions + row.unless) > 1
    tests = [_bracketed(guard, r"\bor\b" if several else "") for guard in row.conditions]
    tests += [f"not {_bracketed(guard, '[ <>=+*/%-]')}" for guard in row.unless]
    return " and ".join(tests)


def _bracketed(guard: object, if_it_has: str) -> str:
    """An expression as typed, in brackets where the words around it would change its meaning."""
    text = _callbacks([guard])
    is_loose = if_it_has and re.search(if_it_has, text) and not forms.parse(guard)
    return f"({text})" if is_loose else text


def _callbacks(callbacks: Iterable[object]) -> str:
    return _names(callback_name(callback).replace("<lambda>", "λ") for callback in callbacks)


def _names(names: Iterable[Trigger]) -> str:
    return ", ".join(printable(key_of(name)) for name in names)
