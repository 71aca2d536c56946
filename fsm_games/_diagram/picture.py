"""What a diagram shows, in no particular format. All its text is printable but not yet escaped."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from .._table.chart import Chart, Kind

HISTORY_MARKS = {Kind.HISTORY: "H", Kind.DEEP_HISTORY: "H*"}


class Change(Enum):
    """How a part differs from an older table. The value is the sign that it is drawn with."""

    ADDED = "+"
    REMOVED = "−"
    CHANGED = "~"


def signed(text: str, change: Change | None) -> str:
    return f"{change.value} {text}" if change else text


class Label(NamedTuple):
    """`trigger [guard] / action`, after its rank if other rows of its state compete with it."""

    trigger: str
    guard: str = ""
    action: str = ""
    row: int = 0  # 0 for entry, exit and defer; below 0 for a row that only an older table has
    event: str = ""  # the trigger that it competes under
    rank: int = 0
    timed: bool = False
    color: str = ""
    covers: tuple[tuple[int, int], ...] = ()  # the numbers of each row and source it stands for
    dest: str = ""  # of a row that is written inside its source, in place of an arrow
    change: Change | None = None
    was: str = ""  # how it read in the older table
    use: float | None = None  # how much the row was used, from 0 for never to 1 for most

    @property
    def parts(self) -> list[str]:
        head = signed(f"{self.rank}. {self.trigger}" if self.rank else self.trigger, self.change)
        parts = [
            head,
            self.guard and f"[{self.guard}]",
            self.action and f"/ {self.action}",
            self.dest and f"→ {self.dest}",
            self.was and f"(was {self.was})",
        ]
        return [part for part in parts if part]

    def __str__(self) -> str:
        return " ".join(self.parts)


@dataclass(eq=False)
class Box:
    """A state."""

    id: str
    name: str
    parent: Box | None = None
    number: int = 0  # its place in the table; 0 if only an older table has it
    label: str = ""
    color: str = ""
    parallel: bool = False
    final: bool = False
    active: bool = False
    closed: bool = False  # it holds states that are not drawn
    focused: bool = False
    change: Change | None = None
    initial: Box | None = None
    lines: list[Label] = field(default_factory=list)
    children: list[Box] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def heading(self) -> str:
        return signed(self.title + " …" * self.closed, self.change)

    @property
    def is_region(self) -> bool:
        return self.parent is not None and self.parent.parallel

    @property
    def path(self) -> list[Box]:
        """The root, each box down from it, and this one."""
        return [*self.parent.path, self] if self.parent else [self]

    def holds(self, other: Box | None) -> bool:
        while other is not None and other is not self:
            other = other.parent
        return other is self

    def descendants(self) -> Iterator[Box]:
        for child in self.children:
            yield child
            yield from child.descendants()


class Arrow(NamedTuple):
    source: Box | None  # None for a mark that lists `sources`, or that says "any state"
    target: Box  # the source, for a pop
    kind: Kind
    labels: tuple[Label, ...]
    sources: tuple[Box, ...] = ()  # those that the mark lists

    @property
    def is_plain(self) -> bool:
        """Tell whether it runs from one state to another that lies outside it."""
        source, target = self.source, self.target
        return source is not None and not source.holds(target) and not target.holds(source)


class Entry(NamedTuple):
    """A row as a line of a printed table."""

    number: int
    trigger: str
    source: str
    dest: str
    guard: str
    update: str
    effects: str
    label: str
    change: str = ""


ENTRY_HEADINGS = ("#", "Trigger", "Source", "Dest", "Guard", "Update", "Effects", "Label", "Change")


@dataclass
class Picture:
    chart: Chart
    title: str
    root: Box
    arrows: list[Arrow]
    entries: list[Entry]
    hidden_entries: list[Entry] = field(default_factory=list)  # rows that the view leaves out
    is_tidied: bool = False
    is_a_comparison: bool = False
    direction: str | None = None
    theme: str | None = None  # None is light, except on a page, which follows the reader's device

    @property
    def boxes(self) -> list[Box]:
        return list(self.root.descendants())

    def labels(self) -> Iterator[Label]:
        yield from (line for box in self.root.descendants() for line in box.lines)
        yield from (label for arrow in self.arrows for label in arrow.labels)

    def relabel(self, change: Callable[[Label], Label]) -> None:
        for box in self.root.descendants():
            box.lines = list(map(change, box.lines))
        self.arrows = [a._replace(labels=tuple(map(change, a.labels))) for a in self.arrows]
