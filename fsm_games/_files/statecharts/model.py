"""A statechart as either format has it, before it is fitted to a table."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..._table.limits import MAX_ROWS
from ..._table.problems import Problems, Remark, remark
from ..text import UnreadableFile
from .javascript import has_loose_signs

XSTATE, SCXML = "XState", "SCXML"


class Assignment(str):
    """An action that is an update, such as `gold = gold - 1`."""


@dataclass(frozen=True)
class Raise:
    """An effect that sends an event to its own actor."""

    event: str

    def __call__(self, _data: object, *, actor: Any) -> None:
        actor.send(self.event)

    @property
    def __name__(self) -> str:
        return f"raise {self.event}"


Action = str | Raise


@dataclass
class StateDraft:
    name: str
    place: str
    is_parallel: bool = False
    is_final: bool = False
    children: list[StateDraft] = field(default_factory=list)
    initial: list[str] = field(default_factory=list)
    entry: list[Action] = field(default_factory=list)
    exit: list[Action] = field(default_factory=list)
    meta: dict[str, Any] = field(default_factory=dict)
    task: str | None = None
    tags: list[str] = field(default_factory=list)

    def descendants(self) -> Iterator[StateDraft]:
        for child in self.children:
            yield child
            yield from child.descendants()


class History(NamedTuple):
    parent: str
    is_deep: bool
    default: list[str]


class Edge(NamedTuple):
    place: str
    source: str
    targets: list[str]
    reenters: bool
    conditions: list[str]
    unless: list[str]
    actions: list[Action]
    meta: dict[str, Any]
    trigger: str = ""
    home: str = ""  # the state that gets the row, if that is one inside the source

    @property
    def is_guarded(self) -> bool:
        return bool(self.conditions or self.unless)


class OwnEvent(NamedTuple):
    """A timer's or a `done` event. There other states can hear it; here only its owner does."""

    place: str
    owner: str
    stops_at_owner: bool


class Statechart:
    def __init__(self, dialect: str, problems: Problems) -> None:
        self.dialect = dialect
        self.problems = problems
        self.name = ""
        self.root = StateDraft("", "")
        self.histories: dict[str, History] = {}
        self.edges: list[Edge] = []
        self.data: dict[str, Any] | None = None
        self.overheard: list[tuple[list[str], list[OwnEvent]]] = []  # by the states that listen
        self.remarks: list[Remark] = []

    def add(self, edge: Edge) -> None:
        if len(self.edges) >= MAX_ROWS:
            raise UnreadableFile(f"{edge.place}: with wildcards spread, rows pass {MAX_ROWS:,}")
        self.edges.append(edge)

    def differs(self, place: str, cause: str) -> None:
        self.remarks.append(remark("differs", place, f"differs from {self.dialect}: {cause}"))

    def mind_the_signs(self, place: str, script: str) -> None:
        if has_loose_signs(script):
            self.differs(place, "==, != and % follow Python's rules here")

    def raised(self, place: str, event: str) -> Raise:
        cause = f"raising {event!r} is an effect, so step(), explore and solve do not follow it"
        self.differs(place, cause)
        return Raise(event)


def by_prefix(events: Iterable[str]) -> dict[str, list[str]]:
    """Index events by each dotted prefix: `key.up` is under itself, `key` and the empty one."""
    found = defaultdict(list)
    for event in dict.fromkeys(events):
        words = event.split(".", 32)
        for count in range(len(words) + 1):
            found[".".join(words[:count])].append(event)
    return found
