"""Views and moves as JSON values for a client, and a client's move as one of the legal ones."""

import dataclasses
import json
import math
from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from enum import Enum
from numbers import Real
from typing import Any

from .._core.callbacks.payloads import Args
from .._runtime.snapshot import Snapshot
from .._table.names import Name, key_of
from ..analysis._moves import Move, index_of


def as_json(value: Any, path: str) -> Any:
    if isinstance(value, Enum):
        return key_of(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    if isinstance(value, Snapshot):
        value = {"states": value.states, "data": value.data}
    elif isinstance(value, Args):
        value = {"args": value.args, "kwargs": value.kwargs}
    elif hasattr(value, "_fields"):
        value = value._asdict()
    elif dataclasses.is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(as_json(k, path)): as_json(each, f"{path}.{k}") for k, each in value.items()}
    if isinstance(value, tuple | list | deque | set | frozenset):
        items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
        return [as_json(each, f"{path}[{index}]") for index, each in enumerate(items)]
    advice = "use numbers, text, Enums, tuples, named tuples and dataclasses"
    raise TypeError(f"{path} is a {type(value).__name__}, which a message cannot hold; {advice}")


class NotLegal(ValueError):
    """A seat's own mistake. Its text tells nothing of the game."""


def moves_as_json(moves: list[Move]) -> list[dict[str, Any]]:
    """Moves that would read alike, as `Sword(1)` and `Shield(1)` do, each get a `kind` too."""
    written = list(map(_move_as_json, moves))
    by_text = defaultdict(list)
    for move, each in zip(moves, written, strict=True):
        # A client may not tell 1 from 1.0, and Python does not tell it from true.
        text = json.dumps(each).replace("true", "1").replace("false", "0")
        by_text[repr(json.loads(text, parse_int=float))].append((move, each))
    for alike in (group for group in by_text.values() if len(group) > 1):
        counts = Counter[str]()
        for move, each in alike:
            counts[kind := type(move.payload).__name__] += 1
            each["kind"] = kind if counts[kind] == 1 else f"{kind} {counts[kind]}"
    return written


def _move_as_json(move: Move) -> dict[str, Any]:
    trigger, payload, _ = move
    if not isinstance(trigger, Name):  # an event object
        trigger, payload = type(trigger).__name__, trigger
    name = key_of(trigger)
    return {"trigger": name, "payload": as_json(payload, f"the move {name!r}")}


def move_among(legal: list[Move], given: object) -> Move:
    """Return our own legal move that matches, so that nothing a client made up is sent."""
    if not legal:
        raise NotLegal("it is not your turn")
    if isinstance(given, Move) and (index := index_of(given, legal)) is not None:
        return legal[index]
    if isinstance(given, dict):
        for move, written in zip(legal, moves_as_json(legal), strict=True):
            if written == {"payload": None, **given}:
                return move
    raise NotLegal("that is not one of your legal moves")
