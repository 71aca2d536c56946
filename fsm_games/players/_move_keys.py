"""Know a move by its content, so that it can be found among the moves of another imagined game."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._core.keep.content import children_of
from .._core.keep.ownership import is_own
from .._core.keep.parts import ATOMS
from .._core.keep.values import is_mutable, is_value, passes_as_a_value
from ..analysis._moves import Move


class MoveKey(NamedTuple):
    """A move that names an object. `alike` counts the earlier moves with the same content."""

    content: Any
    alike: int


def keys_of(moves: Sequence[Move]) -> list[Move | MoveKey]:
    """Return a key for each move. A move of plain values is its own key."""
    keys: list[Move | MoveKey] = []
    counts = Counter[Any]()
    for move in moves:
        if passes_as_a_value(move.payload) and passes_as_a_value(move.trigger):
            keys.append(move)
        else:
            content = _content(move.trigger, 0), _content(move.payload, 0)
            keys.append(MoveKey(content, counts[content]))
            counts[content] += 1
    return keys


def _content(value: object, depth: float) -> Any:
    """Describe a payload, two objects deep. Any further might lead to hidden hands."""
    kind = type(value)
    if kind in ATOMS or is_value(value):
        return kind, value
    if depth >= 2 or (children := children_of(value)) is None:
        return kind
    is_an_object = is_own(kind) and is_mutable(value)
    inner = depth + (1 if is_an_object else 0.25)  # a container may hold itself
    return kind, tuple([(label, _content(each, inner)) for label, each in children])
