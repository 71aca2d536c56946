"""The one comparison by content, for snapshots, saves and `check_rewind`.

All that a value holds is laid out as a flat list of tokens. Two values are alike if their lists
are equal. A mutable value that comes again is listed as that, so sharing and circles count.
"""

import re
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from datetime import datetime, time
from typing import Any, NamedTuple

from ..callbacks.members import hashes_by_value
from .groups import Groups, Sprites, by_their_own_names
from .helpers import helper_names
from .layouts import REFERENCE, Layout, is_mutable, layout_of
from .parts import ATOMS, Attributes, Keyed, RandomState, Unordered
from .values import without_caches

Children = list[tuple[Any, Any]]  # each with an attribute's name, or with a 1-tuple of its key

_ADDRESS = re.compile(r" at 0x\w+")


class Same(NamedTuple):
    """The token of a value that has been met already, with its index."""

    first: int


class _Plain(tuple[Any, ...]):
    """Numbers and text, which need no token each."""


_LEAVES = ATOMS | {_Plain}


class Identity:
    """The token of a value that equals only itself."""

    __slots__ = ("value",)

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return type(other) is Identity and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)


class Content:
    """A value as a list of tokens. `stands_for` has tokens by id, for values not to be entered.

    If it `is_exact`, 1 is not 1.0, and each item has a path. `look` may give other children for a
    value. Attributes in `ignored` are left out wherever they are.
    """

    def __init__(
        self,
        root: object,
        stands_for: Mapping[int, Any] | None = None,
        is_exact: bool = False,
        look: Callable[[Any], Children | None] | None = None,
        ignored: Container[str] = (),
    ) -> None:
        self._is_exact, self._look, self._ignored = is_exact, look, ignored
        self.values = [root]  # it keeps their ids in use
        self.tokens: list[Any] = []
        self.places: list[tuple[int, Any]] = [(0, "")]
        met: dict[int, int] = {}
        for index, value in enumerate(self.values):  # the list grows as it is walked
            if type(value) in _LEAVES:
                token = (type(value), repr(value)) if is_exact else value
            elif stands_for and id(value) in stands_for:
                token = stands_for[id(value)]
            elif is_mutable(value) and met.setdefault(id(value), index) != index:
                token = Same(met[id(value)])
            else:
                token, children = self._opened(value)
                self.places += [(index, label) for label, _ in children]
                self.values += [child for _, child in children]
            self.tokens.append(token)

    def is_like(self, other: "Content") -> bool:
        return self.tokens == other.tokens and self.places == other.places

    def path(self, index: int) -> str:
        steps = []
        while index:
            index, label = self.places[index]
            steps.append(f".{label}" if type(label) is str else f"[{label[0]!r:.60}]")
        return "".join(reversed(steps))

    def path_to(self, wanted: object) -> str:
        return next((self.path(n) for n, each in enumerate(self.values) if each is wanted), "")

    def by_path(self) -> dict[str, tuple[Any, Any]]:
        """Each value with its token. A container's token is its class alone."""
        found = {}
        for index, (value, token) in enumerate(zip(self.values, self.tokens, strict=True)):
            token = self.path(token.first) if type(token) is Same else token
            found[self.path(index)] = value, token
        return found

    def _opened(self, value: Any) -> tuple[Any, Children]:
        kind: Any = type(value)
        children = self._look(value) if self._look else None
        if children is None:
            layout = layout_of(kind)
            if layout is None or layout is REFERENCE:
                return self._leaf(value), []
            children = list(self._children(value, layout))
        if self._is_exact:
            return kind, children
        labels, items = zip(*children, strict=True) if children else ((), ())
        return (
            ((kind, labels, items), [])
            if _LEAVES.issuperset(map(type, items))
            else ((kind, labels), children)
        )

    def _leaf(self, value: Any) -> Any:
        if self._is_exact and isinstance(value, datetime | time):
            return type(value), value.isoformat(), getattr(value.tzinfo, "key", None), value.fold
        try:
            hash(value)
        except TypeError:
            return Identity(value)
        return (type(value), value) if hashes_by_value(type(value)) else Identity(value)

    def _children(self, value: Any, layout: Layout) -> Iterator[tuple[Any, Any]]:
        if layout.duplicate:
            yield from _numbered(_as_it_is_pickled(value))
        elif isinstance(value, deque | defaultdict):
            name = "maxlen" if isinstance(value, deque) else "default_factory"
            yield name, getattr(value, name)
        elif callable(value) and layout.rebuild:
            yield "__name__", getattr(value, "__name__", None)
        for part in layout.parts:
            [content] = part.read([value])
            if isinstance(part, Attributes):
                yield from self._attributes(type(value), content)
            elif isinstance(part, Keyed):
                yield from _entries(list(part.pairs(content)), part.base is OrderedDict)
            elif isinstance(part, RandomState):
                yield "getstate()", repr(content)
            elif isinstance(part, Sprites):
                yield from _numbered(content[0])
            elif isinstance(part, Groups):
                yield "groups()", len(content)
            else:
                items = sorted(content, key=rough_text) if isinstance(part, Unordered) else content
                is_one_token = not self._is_exact and ATOMS.issuperset(map(type, items))
                yield from [("items", _Plain(items))] if is_one_token else _numbered(items)

    def _attributes(self, kind: type, content: dict[str, Any]) -> Children:
        skipped = helper_names(content)
        named = by_their_own_names(kind, without_caches(kind, content))
        names = sorted(named.keys() - skipped)
        return [(name, named[name]) for name in names if name not in self._ignored]


def _numbered(items: Iterable[Any]) -> Children:
    return [((index,), each) for index, each in enumerate(items)]


def _entries(pairs: list[tuple[Any, Any]], is_ordered: bool) -> Children:
    if not is_ordered:
        pairs.sort(key=lambda pair: rough_text(pair[0]))
    if ATOMS.issuperset([type(key) for key, _ in pairs]):
        return [((key,), each) for key, each in pairs]
    return _numbered(pairs)


def rough_text(value: object) -> str:
    """Text by which to put a set in order. Objects go by their plain attributes."""
    if type(value) in ATOMS:
        return repr(value)
    layout = layout_of(type(value))
    if layout is None or not layout.blank:
        return _ADDRESS.sub("", repr(value))
    contents = (part.read([value])[0] for part in layout.parts if isinstance(part, Attributes))
    plain = [(n, repr(v)) for each in contents for n, v in each.items() if type(v) in ATOMS]
    return f"{type(value).__name__}{sorted(plain)}"


def _as_it_is_pickled(value: Any) -> Iterable[Any]:
    try:
        _, *parts = value.__reduce_ex__(2)
    except Exception:  # it cannot be copied, so all that we have is how it prints
        return [_ADDRESS.sub("", repr(value))]
    return [list(each) if isinstance(each, Iterator) else each for each in parts]
