"""Copy all that a what-if can reach besides what is kept, so that it changes no live object."""

import types
import weakref
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import Any, NoReturn

from .content import Content
from .helpers import COPY_HOOK, AttachedHelper
from .image import Image
from .layouts import POINTERS, Playing, Reference, own_layout
from .parts import Twins, twins_of
from .resources import is_a_row
from .walk import Objects, Walk

# A card in `snapshot.data` is a copy, and a move may name it. This has the card that it stands for.
_ORIGINALS: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
_QUESTIONS = frozenset((
    "done", "elapsed", "held", "id", "is_in", "next_timeout", "speed", "state", "states", "time",
    "time_left", "triggers", "can", "why_not",
))  # fmt: skip


def note_originals(image: Image, twins: Twins, is_of_an_actor: bool) -> None:
    """Remember what each copy stands for, if it equals only itself.

    A copy of a copy stands for the first original, unless an actor has made the copy its own.
    """
    for _, values in image.refilled:
        kind: Any = type(values[0])
        if kind.__eq__ is object.__eq__ and kind.__weakrefoffset__ and kind.__hash__:
            for value in values:
                home = image.homes.get(id(value), value)
                _ORIGINALS[twins[id(value)]] = (
                    home if is_of_an_actor else _ORIGINALS.get(home, home)
                )


class _Copies(Objects):
    def among(self, kind: type, values: dict[int, Any]) -> Collection[int]:
        if kind.__eq__ is not object.__eq__ or not _ORIGINALS:  # type: ignore[comparison-overlap]
            return ()
        return [key for key, each in values.items() if each in _ORIGINALS]


COPIES = _Copies()


def with_originals(payload: Any) -> Any:
    """A move's payload for the live game: what it took from a snapshot's data is the real thing."""
    return _with_stops_replaced(payload, COPIES, lambda each: _ORIGINALS[each])


def with_twins(payload: Any, twins: Twins) -> Any:
    """A payload for data that has been copied: a card that it names becomes the card's copy."""
    return _with_stops_replaced(payload, _Twinned(twins), lambda each: twins[id(each)])


class _Twinned(Objects):
    def __init__(self, twins: Twins) -> None:
        self._twins = twins

    def among(self, kind: type, values: dict[int, Any]) -> Collection[int]:
        return values.keys() & self._twins.keys()


def _with_stops_replaced(payload: Any, stops: Objects, replace: Callable[[Any], Any]) -> Any:
    """The payload is copied only if something in it has to be replaced."""
    walk = Walk(stops, is_lenient=True)
    walk.add_values([payload])
    image = walk.finish()
    found = (v for key, v in image.references.items() if stops.among(type(v), {key: v}))
    twins = {id(each): new for each in found if (new := replace(each)) is not each}
    return image.fill(image.add_blanks(twins)).get(id(payload), payload) if twins else payload


class ReadOnly(Reference):
    """Stands in a what-if for an actor, a world, or a value that cannot be copied."""

    __slots__ = ("_original", "data")

    data: Any  # of an actor or a world: a copy

    def __init__(self, original: Any) -> None:
        self._original = original

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in _QUESTIONS and isinstance(self._original, Playing):
            return getattr(self._original, name)
        raise self._refusal(f".{name}")

    def __iter__(self) -> NoReturn:
        raise self._refusal(", to go through it")

    def __next__(self) -> NoReturn:
        raise self._refusal(", to take its next item")

    def _refusal(self, use: str) -> ValueError:
        return ValueError(
            f"a guard or an update uses a live {type(self._original).__name__}{use}, and a what-if "
            "has no copy of that; do it in an effect, or pass what the rules need as the payload"
        )


class Surroundings:
    """What a kept object refers to, what it has and does not keep, and an event's payloads.

    `twins` has the copies of what is kept, by the ids of the live values, and gains the rest.
    """

    def __init__(self, twins: Twins, objects: Objects = COPIES) -> None:
        self._twins = twins
        self._walk = Walk(objects, enters_groups=True, is_lenient=True, known=set(twins))
        self._is_a_what_if = objects is COPIES
        self.image = self._walk.image

    def add(self, values: Iterable[Any]) -> None:
        self._walk.add_values(values)

    def add_owner(self, owner: object) -> None:
        """Give the kept object's twin copies of all its attributes, even those not kept."""
        layout = own_layout(type(owner), frozenset(["_sa_instance_state"]))
        self._walk.add_roots(layout, [owner])

    def make_blanks(self) -> None:
        references, count = self.image.references, 0
        self._walk.finish()
        while self._is_a_what_if and count < len(references):
            new, count = list(references.values())[count:], len(references)
            self.add(inner for each in new for inner in _pointed_at(each))
            self._walk.finish()
        self.image.add_blanks(self._twins)
        for key, each in references.items() if self._is_a_what_if else ():
            if key not in self._twins:
                self._twins[key] = self._stand_in(each)

    def _stand_in(self, value: Any) -> Any:
        twins = self._twins
        if isinstance(value, types.FunctionType):
            return _with_empty_cells(value) if _pointed_at(value) else value
        if isinstance(value, (weakref.ReferenceType, *weakref.ProxyTypes)):
            return _repointed(value, twins)
        if isinstance(value, AttachedHelper):
            return value.for_actor(ReadOnly(value.actor))
        if is_a_row(type(value)):
            return detached(value)
        if COPIES.among(type(value), {0: value}):
            return twins.get(id(_ORIGINALS[value]), value)
        is_constant = isinstance(value, Reference) and not isinstance(value, Playing)
        return value if is_constant else ReadOnly(value)

    def tie_up(self, twins: Twins) -> None:
        """Point the stand-ins for functions and actors at the finished copies."""
        for key, value in self.image.references.items() if self._is_a_what_if else ():
            twin = twins[key]
            if isinstance(value, Playing) and type(twin) is ReadOnly:
                twin.data = twins.get(id(value.data), value.data)
            elif isinstance(value, types.FunctionType) and twin is not value:
                _fill_cells(twin, value, twins)

    def match_strays(self, twins: Twins, kept: Image) -> bool:
        """Let a card from another imagined game stand for an equal one here. Tell if any does."""
        strays = [
            each
            for key, each in self.image.references.items()
            if twins[key] is each and COPIES.among(type(each), {0: each})
        ]
        for stray in strays:
            alike = (v for _, values in kept.refilled for v in values if type(v) is type(stray))
            wanted = Content(stray).tokens
            equal = (twins[id(v)] for v in alike if Content(twins[id(v)]).tokens == wanted)
            self._twins[id(stray)] = next(equal, stray)
        return bool(strays)


def pointer_for_a_copy(pointer: Any, twins: Twins) -> Any:
    """A closure or a weak reference that leads to what was copied must lead to the copy."""
    if not isinstance(pointer, POINTERS) or twins.keys().isdisjoint(map(id, _pointed_at(pointer))):
        return pointer
    if not isinstance(pointer, types.FunctionType):
        return _repointed(pointer, twins)
    _fill_cells(twin := _with_empty_cells(pointer), pointer, twins)
    return twin


def _fill_cells(twin: Any, function: Any, twins: Twins) -> None:
    twin.__defaults__ = tuple(twins_of(function.__defaults__ or (), twins))
    for own, cell in zip(twin.__closure__ or (), function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it is empty
            own.cell_contents = twins.get(id(cell.cell_contents), cell.cell_contents)


def _pointed_at(value: Any) -> list[Any]:
    if isinstance(value, types.FunctionType):
        found = list(value.__defaults__ or ())
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # it is empty
                found.append(cell.cell_contents)
        return found
    if isinstance(value, (weakref.ReferenceType, *weakref.ProxyTypes)):
        return [_referent(value)]
    return [value.data] if isinstance(value, Playing) else []


def _referent(pointer: Any) -> Any:
    if type(pointer) not in weakref.ProxyTypes:
        return weakref.ReferenceType.__call__(pointer)
    try:
        return pointer.__repr__.__self__
    except ReferenceError:
        return None


def _repointed(pointer: Any, twins: Twins) -> Any:
    twin = twins.get(id(_referent(pointer)))
    if twin is None:
        return pointer
    if type(pointer) is weakref.WeakMethod:
        return weakref.WeakMethod(types.MethodType(pointer().__func__, twin))  # type: ignore[union-attr]
    return weakref.proxy(twin) if type(pointer) in weakref.ProxyTypes else weakref.ref(twin)


def _with_empty_cells(function: Any) -> Any:
    cells = tuple([types.CellType() for _ in function.__closure__ or ()])
    twin = types.FunctionType(function.__code__, function.__globals__, None, None, cells)
    twin.__kwdefaults__, twin.__dict__ = function.__kwdefaults__, function.__dict__
    return twin


def detached(row: Any) -> Any:
    """A copy of a database row that is in no session."""
    mapper = type(row).__mapper__
    twin = mapper.class_manager.new_instance()
    columns = {name: getattr(row, name) for name in mapper.column_attrs.keys()}  # noqa: SIM118
    related = {name: getattr(row, name) for name in mapper.relationships.keys()}  # noqa: SIM118
    related = {n: list(v) if isinstance(v, list) else v for n, v in related.items()}
    vars(twin).update(vars(row) | columns | related | vars(twin))
    vars(twin).pop(COPY_HOOK, None)
    return twin
