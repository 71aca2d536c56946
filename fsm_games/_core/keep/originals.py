"""A card in `snapshot.data` is a copy, and a move may name it. This finds the card itself."""

from collections import deque
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import ref

from .capture import Capture
from .ownership import is_own
from .parts import Copies
from .walk import Objects, Walk

# By the id of each copy that a user has been given, for as long as that lives.
_ORIGINALS: dict[int, Any] = {}
_WATCHERS: dict[ref[Any], int] = {}
# A class with slots takes no weak reference, so we hold on to the copies of the latest readings.
_RECENT: deque[dict[int, tuple[Any, Any]]] = deque(maxlen=32)


class _Watcher(ref[Any]):
    """A weak reference that needs no hash of what it points at."""

    __slots__ = ()
    __hash__, __eq__ = object.__hash__, object.__eq__


def _forget(watcher: ref[Any]) -> None:
    del _ORIGINALS[_WATCHERS.pop(watcher)]


def note_originals(capture: Capture, copies: Copies) -> None:
    others = {}
    for kind, _, values in capture.mutables:
        for value in values:
            if (new := copies[id(value)]) is value or id(new) in _ORIGINALS:
                continue
            if kind.__weakrefoffset__:
                _ORIGINALS[id(new)], _WATCHERS[_Watcher(new, _forget)] = value, id(new)
            elif kind.__module__ != "builtins" and is_own(kind):  # most are lists and dicts
                others[id(new)] = new, value
    _RECENT.extend([others] * bool(others))


@contextmanager
def holding_on_to_originals() -> Iterator[None]:
    """Remember the recent copies while a bot thinks, since the bot makes many more."""
    earlier = list(_RECENT)
    yield
    _RECENT.extend(earlier)


def _original_of(key: int) -> Any:
    if key in _ORIGINALS:
        return _ORIGINALS[key]
    return next((each[key][1] for each in list(_RECENT) if key in each), None)


def with_originals(payload: Any, captured: Container[int]) -> Any:
    """Replace each copy of a `captured` value by that value."""

    def original(key: int) -> Any:
        found = None
        while key not in captured:  # an actor may have been started on a copy
            if (found := _original_of(key)) is None:
                return None
            key = id(found)
        return found

    return _with_some_replaced(payload, original, captured)


def with_copies(payload: Any, copies: Copies) -> Any:
    """A payload for data that has been copied: a card that it names becomes the card's copy."""
    return _with_some_replaced(payload, copies.get, ())


class _Found(Objects):
    def __init__(self, find: Callable[[int], Any], as_they_are: Container[int]) -> None:
        self._find, self._as_they_are = find, as_they_are

    def among(self, kind: type, values: dict[int, Any]) -> list[int]:
        return [key for key in values if key in self._as_they_are or self._find(key) is not None]


def _with_some_replaced(
    payload: Any, find: Callable[[int], Any], as_they_are: Container[int]
) -> Any:
    """The payload is copied only if something in it has to be replaced."""
    if (found := find(id(payload))) is not None or id(payload) in as_they_are:
        return payload if found is None else found
    walk = Walk(objects=_Found(find, as_they_are), is_lenient=True)
    walk.add_values([payload])
    capture = walk.finish()
    pairs = ((key, each, find(key)) for key, each in capture.references.items())
    given = {key: new for key, each, new in pairs if new is not None and new is not each}
    return capture.copy(given).get(id(payload), payload) if given else payload
