"""The copies that a what-if works on, so that it changes no live object."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NoReturn, Protocol

from ..globals.bytecode import ANY_ATTRIBUTE
from ..globals.sharing import Sharing
from .capture import Capture
from .content import Content
from .helpers import AttachedHelper
from .keeping import Keeping
from .known import all_of, entry_of, without
from .layouts import QUEUE, Layout, Playing, Reference
from .originals import with_originals
from .parts import Copies
from .values import is_mutable
from .walk import Objects, Walk

_QUESTIONS = frozenset((
    "done", "elapsed", "held", "id", "is_in", "next_timeout", "speed", "state", "states", "time",
    "time_left", "triggers", "can", "why_not", "empty", "full", "qsize",
))  # fmt: skip


class ReadOnly(Reference):
    """Takes the place, in a what-if, of an actor, a world, a queue, or what cannot be copied."""

    __slots__ = ("_original", "data")

    data: Any  # of an actor or a world: a copy

    def __init__(self, original: Any) -> None:
        self._original = original

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        answers = isinstance(self._original, Playing) or _is_a_queue(self._original)
        if not answers or name not in _QUESTIONS:
            self._refuse()
        return getattr(self._original, name)

    def __setattr__(self, name: str, value: object) -> None:
        if name not in self.__slots__:
            self._refuse()
        object.__setattr__(self, name, value)

    def _refuse(self, *_: object) -> NoReturn:
        raise NoCopy(self._original)

    __iter__ = __next__ = __call__ = __getitem__ = __setitem__ = _refuse


class NoCopy(ValueError):
    """The rules used a `ReadOnly`. Whoever knows the data sets `path`."""

    def __init__(self, original: object) -> None:
        self.original, self.path = original, ""

    def __str__(self) -> str:
        where = f", {self.path}" if self.path else ""
        return (
            f"a guard or an update uses a live {type(self.original).__name__}{where}, and a "
            "what-if has no copy of that; do it in an effect, or pass what the rules need as the "
            "payload"
        )


class Source(Protocol):
    """What a sandbox needs of a `Captured`."""

    owner: Any
    own_actor: Any
    keeping: Keeping
    objects: Objects

    @property
    def capture(self) -> Capture: ...

    @property
    def sharing(self) -> Sharing: ...


class SearchCopies:
    """What the sandboxes of one search have in common."""

    def __init__(self) -> None:
        self.ignored: Copies = {}  # one copy of each ignored value serves them all
        self.entangled: set[int] = set()  # but not of one that leads back into the data


class Sandbox:
    """Copies of what a snapshot holds, and of some payloads. The globals are shared.

    If the rules may `reach_out`, all else that they could reach is copied too: attributes that are
    not kept, and other actors' data. A handle to the data's own actor asks `actor`.
    """

    def __init__(
        self,
        source: Source,
        payloads: Sequence[Any],
        reach_out: bool,
        actor: Any,
        search: SearchCopies | None,
    ) -> None:
        self._source, self._search = source, search
        self._capture = capture = source.capture
        self._given = source.sharing.values  # what is not copied, with what takes its place
        self._payloads: Copies = {}
        self._foreign: Copies = {}  # by the id of each copy of what is outside the data: that
        self._others: list[Any] = []  # the copies of the world's and other actors' data
        is_partial = any(layout.is_partial for _, layout, _ in capture.mutables)
        is_open = reach_out and (is_partial or not capture.references.keys() <= self._given.keys())
        if payloads or source.own_actor is not None or is_open:
            captured = {id(each): each for each in capture.values()}
            self._payloads = {id(each): with_originals(each, captured) for each in payloads}
            self._copy_with(self._surroundings(captured, reach_out), captured, actor)
        else:
            self.copies = capture.copy(self._given)
        self.data = self.copies.get(id(source.owner), source.owner)
        self._others_before = self._content_of_others()

    def copy_of(self, payload: object) -> Any:
        payload = self._payloads.get(id(payload), payload)
        return self.copies.get(id(payload), payload)

    def _surroundings(self, captured: Copies, reach_out: bool) -> Capture:
        capture = self._capture
        inside = captured | capture.immutables | {id(v): v for _, v, _ in capture.duplicates}
        narrowed = list(self._narrowed()) if reach_out else []
        if self._search is not None:
            self._copy_ignored_once(narrowed, inside, self._search)
        walk = Walk(
            stops=[inside, self._given], follows_links=True, is_lenient=True, is_for_copies=True
        )
        walk.add_values(self._payloads.values())
        walk.add_values(capture.references.values() if reach_out else ())
        for layout, values in narrowed:
            walk.add_roots(layout, values)
        return walk.finish_through_actors()

    def _narrowed(self) -> Iterator[tuple[Layout, list[Any]]]:
        """The objects of which something is not kept, each with a layout for what the rules use."""
        keeping = self._source.keeping
        for kind, layout, values in self._capture.mutables:
            if layout.is_partial and (whole := all_of(kind)) and whole.blank:
                used = keeping.globals.of_the_rules(self._source.sharing.code).attributes
                ignored = keeping.ignored | keeping.ignored_in(kind)
                is_by_name = ANY_ATTRIBUTE not in used and not issubclass(kind, dict)
                yield without(whole, kind, ignored - used.keys() if is_by_name else ()), values

    def _copy_ignored_once(
        self, narrowed: list[tuple[Layout, list[Any]]], inside: Copies, search: SearchCopies
    ) -> None:
        for layout, values in narrowed if self._source.keeping.is_whole else ():
            for each in (v for part in layout.parts for v in part.inside(part.read(values))):
                is_known = id(each) in search.ignored or id(each) in search.entangled
                if is_mutable(each) and not is_known and not _is_in(each, inside, self._given):
                    walk = Walk(stops=[inside, self._given], is_lenient=True, is_for_copies=True)
                    walk.add_values([each])
                    if walk.finish().references.keys() <= self._given.keys():
                        search.ignored[id(each)] = walk.capture.copy(self._given).get(
                            id(each), each
                        )
                        self._foreign[id(search.ignored[id(each)])] = each
                    else:
                        search.entangled.add(id(each))
        self._given = self._given | search.ignored if search.ignored else self._given

    def _copy_with(self, around: Capture, captured: Copies, actor: Any) -> None:
        live, objects = self._capture.references | around.references, self._source.objects
        placeholders = {key: _placeholder(each, around) for key, each in around.references.items()}
        placeholders = {key: each for key, each in placeholders.items() if each is not None}
        if id(self._source.own_actor) in live:
            placeholders[id(self._source.own_actor)] = ReadOnly(actor)
        others = [
            v for v in around.values() if id(v) not in captured and objects.find(id(v)) is not None
        ]
        around.include(self._capture)
        self._capture, self.copies = around, around.copy(self._given | placeholders)
        for key, placeholder in placeholders.items():
            if isinstance(live[key], Playing):
                placeholder.data = self.copies.get(id(live[key].data), live[key].data)
        self._others = [self.copies[id(each)] for each in others]
        self._foreign |= {id(each): live[key] for key, each in placeholders.items()}
        self._foreign |= dict(zip(map(id, self._others), others, strict=True))
        self._own = {id(self.copies[key]): () for key in captured} if others else {}

    def _content_of_others(self) -> list[Any]:
        return Content(self._others, self._own).tokens if self._others else []

    # After the what-if

    def change_outside(self) -> str:
        """A sentence if the what-if has changed data that its snapshot does not hold."""
        if self._content_of_others() == self._others_before:
            return ""
        return "the what-if that led to this snapshot changed the world's data or another actor's"

    @property
    def stops(self) -> tuple[Copies, ...]:
        """The values, by id, that a capture of the changed copy must not enter."""
        return tuple(filter(None, (self._foreign, self._source.sharing.values)))

    @cached_property
    def originals(self) -> Copies:
        """By the id of each copy, the live value that it stands for."""
        copies = self.copies
        return {id(copies[id(each)]): each for each in self._capture.values()} | self._foreign


def _is_in(value: object, *collections: Copies) -> bool:
    return any(id(value) in each for each in collections)


def _placeholder(value: object, around: Capture) -> Any:
    """What takes the place of a value that is not copied, or None if the what-if may share it."""
    if isinstance(value, AttachedHelper):
        return value.for_actor(ReadOnly(value.actor))
    is_live = id(value) in around.unknown or isinstance(value, Playing) or _is_a_queue(value)
    return ReadOnly(value) if is_live else None


def _is_a_queue(value: object) -> bool:
    return entry_of(type(value))[1] is QUEUE
