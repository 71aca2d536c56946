"""The one comparison by content, and the paths by which messages name a value.

All that a value holds is laid out as a flat list of tokens. Two values are alike if their lists
are equal. A mutable value that comes again is listed as that, so sharing and circles count.
"""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from datetime import datetime, time
from typing import Any, NamedTuple

from ..callbacks.members import hashes_by_value
from .known import as_written, attributes_of, layout_of
from .layouts import Layout
from .parts import ATOMS, Attributes, Children, Part, Unordered, numbered
from .values import is_mutable

Look = Callable[[Any], Children | None]  # what a value holds, or None if it is not to be opened

_ADDRESS = re.compile(r" at 0x\w+")


class Same(NamedTuple):
    """The token of a value that has been met already, with its index."""

    first: int


class Identity:
    """The token of a value that equals only itself."""

    __slots__ = ("value",)

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return type(other) is Identity and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)


def children_of(value: Any, layout: Layout | None = None) -> Children | None:
    """What a value holds now, with labels. None for one that is not ours to open."""
    layout = layout or layout_of(type(value))
    if layout is None or (layout.is_left_alone and layout.is_left_alone(value)):
        return None
    if layout.duplicate:
        return numbered([layout.through(value)] if layout.through else _as_it_is_pickled(value))
    if not layout.parts and not layout.blank:
        return None
    return labelled(value, type(value), [(p, p.read([value])[0]) for p in layout.parts])


def labelled(value: Any, kind: type, contents: Iterable[tuple[Part, Any]]) -> Children:
    """The children of a value whose parts have these contents."""
    children: Children = []
    if issubclass(kind, deque | defaultdict):
        name = "maxlen" if issubclass(kind, deque) else "default_factory"
        children.append((name, _code_of(getattr(value, name))))
    elif callable(value) and not is_mutable(value):
        children.append(("__name__", _code_of(getattr(value, "__func__", value))))
    for part, content in contents:
        if isinstance(part, Attributes):
            content = as_written(kind, content)
        elif isinstance(part, Unordered):
            content = sorted(content, key=rough_text)
        children += part.children(content)
    return children


def _code_of(function: object) -> object:
    """Identify a function by its code, so that copies of one closure compare equal."""
    return getattr(function, "__code__", None) or getattr(function, "__name__", None)


class Content:
    """A value as a list of tokens. `stands_for` has tokens by id, for values not to be entered.

    If it `is_exact`, 1 is not 1.0, and each item has a path. Attributes in `ignored` are left out
    wherever they are.
    """

    def __init__(
        self,
        root: object,
        stands_for: Mapping[int, Any] | None = None,
        is_exact: bool = False,
        look: Look = children_of,
        ignored: Container[str] = (),
    ) -> None:
        self._is_exact = is_exact
        self.values = [root]  # it keeps their ids in use
        self.tokens: list[Any] = []
        self.places: list[tuple[int, Any]] = [(0, "")]
        met: dict[int, int] = {}
        for index, value in enumerate(self.values):  # the list grows as it is walked
            if type(value) in ATOMS:
                token = (type(value), repr(value)) if is_exact else value
            elif stands_for and id(value) in stands_for:
                token = stands_for[id(value)]
            elif is_mutable(value) and met.setdefault(id(value), index) != index:
                token = Same(met[id(value)])
            elif (children := look(value)) is None:
                token = self._leaf(value)
            elif is_exact:
                children = [pair for pair in children if pair[0] not in ignored]
                token = type(value)
                self.places += [(index, label) for label, _ in children]
                self.values += [child for _, child in children]
            else:
                labels, items = zip(*children, strict=True) if children else ((), ())
                token = type(value), _compact(labels)
                if ATOMS.issuperset(map(type, items)):
                    token += items
                else:
                    self.values += items
            self.tokens.append(token)

    def is_like(self, other: Content) -> bool:
        return self.tokens == other.tokens and self.places == other.places

    def path(self, index: int) -> str:
        steps = []
        while index:
            index, label = self.places[index]
            steps.append(step_text(label))
        return "".join(reversed(steps))

    def by_path(self) -> dict[str, tuple[Any, Any]]:
        """Each value with its token. A container's token is its class alone."""
        found = {}
        for index, (value, token) in enumerate(zip(self.values, self.tokens, strict=True)):
            token = self.path(token.first) if type(token) is Same else token
            found[self.path(index)] = value, token
        return found

    def _leaf(self, value: Any) -> Any:
        if self._is_exact and isinstance(value, datetime | time):
            return type(value), value.isoformat(), getattr(value.tzinfo, "key", None), value.fold
        try:
            hash(value)
        except TypeError:
            return Identity(value)
        return (type(value), value) if hashes_by_value(type(value)) else Identity(value)


def _compact(labels: tuple[Any, ...]) -> object:
    """Shrink the labels of a plain sequence to its length, since a search keeps many."""
    is_a_sequence = labels[-1:] == ((len(labels) - 1,),) and labels == _counted(len(labels))
    return len(labels) if is_a_sequence else labels


def _counted(length: int) -> tuple[Any, ...]:
    return tuple(zip(range(length)))


def step_text(label: Any) -> str:
    if type(label) is tuple:
        return f"[{label[0]!r:.60}]"
    return f".{label}" if label else ""


class Place(NamedTuple):
    """A value, and the way to it from a root."""

    value: Any
    label: Any  # for a root, its name
    holder: Place | None = None

    def trail(self) -> list[Place]:
        """The places from the root down to this one."""
        places = [self]
        while places[-1].holder is not None:
            places.append(places[-1].holder)
        return places[::-1]

    @property
    def path(self) -> str:
        return str(self.trail()[0].label) + self.steps

    @property
    def steps(self) -> str:
        """The path without the name of its root."""
        return "".join([step_text(each.label) for each in self.trail()[1:]])


def places_in(roots: Iterable[Place], look: Look = children_of) -> Iterator[Place]:
    """Each value that the roots lead to, other than numbers and text, once and nearest first."""
    places, met = list(roots), set[int]()
    for place in places:  # the list grows as it is walked
        if type(place.value) not in ATOMS and id(place.value) not in met:
            met.add(id(place.value))
            yield place
            children = look(place.value) or ()
            places += (Place(v, label, place) for label, v in children if type(v) not in ATOMS)


def rough_text(value: object) -> str:
    """Text by which to put a set in order. Objects go by their plain attributes."""
    if type(value) in ATOMS:
        return repr(value)
    layout = layout_of(type(value))
    if layout is None or not any(type(part) is Attributes for part in layout.parts):
        return _ADDRESS.sub("", repr(value))
    plain = [(n, repr(v)) for n, v in attributes_of(value).items() if not layout_of(type(v))]
    return _ADDRESS.sub("", f"{type(value).__name__}{sorted(plain)}")


def _as_it_is_pickled(value: Any) -> Iterable[Any]:
    try:
        _, *parts = value.__reduce_ex__(2)
    except Exception:  # it cannot be copied, so all that we have is how it prints
        return [_ADDRESS.sub("", repr(value))]
    return [list(each) if isinstance(each, Iterator) else each for each in parts]
