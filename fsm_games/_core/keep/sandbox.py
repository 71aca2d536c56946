"""The copies that a what-if works on, so that it changes no live object."""

from collections.abc import Sequence
from typing import Any, NoReturn

from .capture import Capture
from .helpers import AttachedHelper
from .known import all_of, entry_of
from .layouts import QUEUE, Playing, Reference
from .originals import with_originals
from .parts import Copies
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


class Sandbox:
    """Copies of what a snapshot holds, and of some payloads.

    If the rules may `reach_out`, all else that they could reach is copied too: attributes that are
    not kept, and other actors' data. `handles` has, by id, what an actor's handle is to ask.
    """

    def __init__(
        self,
        capture: Capture,
        owner: Any,
        objects: Objects,
        payloads: Sequence[Any],
        reach_out: bool,
        handles: Copies,
    ) -> None:
        self._capture = capture
        self._payloads: Copies = {}
        self._foreign: Copies = {}  # by the id of each copy of what is outside the data: that
        is_partial = any(layout.is_partial for _, layout, _ in capture.mutables)
        if payloads or handles or (reach_out and (capture.references or is_partial)):
            captured = {id(each): each for each in capture.values()}
            self._payloads = {id(each): with_originals(each, captured, {}) for each in payloads}
            around = self._surroundings(captured, reach_out)
            self._copy_with(around, captured, objects, handles)
        else:
            self.copies = capture.copy({})
        self.data = self.copies.get(id(owner), owner)

    def copy_of(self, payload: object) -> Any:
        payload = self._payloads.get(id(payload), payload)
        return self.copies.get(id(payload), payload)

    def _copy_with(
        self, around: Capture, captured: Copies, objects: Objects, handles: Copies
    ) -> None:
        live = self._capture.references | around.references
        stand_ins = {key: _stand_in(each, around) for key, each in around.references.items()}
        stand_ins = {key: each for key, each in stand_ins.items() if each is not None}
        stand_ins |= {key: ReadOnly(actor) for key, actor in handles.items() if key in live}
        others = [
            v for v in around.values() if id(v) not in captured and objects.find(id(v)) is not None
        ]
        around.include(self._capture)
        self._capture, self.copies = around, around.copy(stand_ins)
        for key, stand_in in stand_ins.items():
            if isinstance(live[key], Playing):
                stand_in.data = self.copies.get(id(live[key].data), live[key].data)
        self._foreign = {id(each): live[key] for key, each in stand_ins.items()}
        self._foreign |= {id(self.copies[id(each)]): each for each in others}

    def _surroundings(self, captured: Copies, reach_out: bool) -> Capture:
        capture = self._capture
        stops = captured | capture.immutables | {id(v): v for _, v, _ in capture.duplicates}
        walk = Walk(stops=[stops], follows_links=True, is_lenient=True)
        walk.add_values(self._payloads.values())
        if reach_out:
            walk.add_values(capture.references.values())
            for kind, layout, values in capture.mutables:
                if layout.is_partial and (whole := all_of(kind)) and whole.blank:
                    walk.add_roots(whole, values)
        count = -1  # an actor's handle leads on to its data
        while count < len(references := walk.finish().references):
            count = len(references)
            walk.add_values(
                [each.data for each in references.values() if isinstance(each, Playing)]
            )
        return walk.capture

    @property
    def stops(self) -> tuple[Copies, ...]:
        return (self._foreign,)

    def originals(self) -> Copies:
        """By the id of each copy, the live value that it stands for."""
        copies = self.copies
        return {id(copies[id(each)]): each for each in self._capture.values()} | self._foreign


def _stand_in(value: object, around: Capture) -> Any:
    """What takes the place of a value that is not copied, or None if the what-if may share it."""
    if isinstance(value, AttachedHelper):
        return value.for_actor(ReadOnly(value.actor))
    is_live = id(value) in around.unknown or isinstance(value, Playing) or _is_a_queue(value)
    return ReadOnly(value) if is_live else None


def _is_a_queue(value: object) -> bool:
    return entry_of(type(value))[1] is QUEUE
