"""Views and moves as JSON values for a client, and a client's move as one of the legal ones."""

import dataclasses
import json
import math
from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from enum import Enum
from functools import partial
from numbers import Real
from typing import Any

from .._core.callbacks.payloads import Args
from .._core.keep.content import rough_text
from .._core.keep.known import attributes_of, entry_of
from .._core.keep.ownership import is_own
from .._core.program import Program
from .._runtime.snapshot import Snapshot
from .._table.names import Name, key_of
from ..analysis._moves import Move, index_of


def as_json(value: Any, path: str, program: Program, around: tuple[int, ...] = ()) -> Any:
    """Turn a value into JSON for a client. `around` has the ids of its containers."""
    if isinstance(value, Enum):
        return key_of(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    if id(value) in around:
        advice = "give the client a plain value, such as a name or a number, in its place"
        raise TypeError(f"{path} leads back to what holds it, and may show every hand; {advice}")
    inner = partial(as_json, program=program, around=(*around, id(value)))
    if (fields := _fields_of(value, program)) is not None:
        return {str(inner(key, path)): inner(each, f"{path}.{key}") for key, each in fields.items()}
    if isinstance(value, tuple | list | deque | set | frozenset):
        items = sorted(value, key=rough_text) if isinstance(value, set | frozenset) else value
        return [inner(each, f"{path}[{index}]") for index, each in enumerate(items)]
    advice = "use numbers, text, Enums, containers and your own classes"
    raise TypeError(f"{path} is a {type(value).__name__}, which a message cannot hold; {advice}")


def _fields_of(value: Any, program: Program) -> Mapping[Any, Any] | None:
    if isinstance(value, Snapshot):
        return {"states": value.states, "data": value.data}
    if isinstance(value, Args):
        return {"args": value.args, "kwargs": value.kwargs}
    if hasattr(value, "_fields"):
        return value._asdict()  # type: ignore[no-any-return]
    is_the_data = program.members is not None and isinstance(value, program.members.owner)
    kept = program.keeping.narrowed(value, is_the_data)
    if isinstance(value, Mapping):
        return value if kept is None else kept
    if dataclasses.is_dataclass(value):
        names = (each.name for each in dataclasses.fields(value))
        return {name: getattr(value, name) for name in names if kept is None or name in kept}
    if not is_own(type(value)) or entry_of(type(value))[0] is not object:
        return None
    fields = attributes_of(value) if kept is None else kept
    return {name: each for name, each in fields.items() if not name.startswith("_")}


class NotLegal(ValueError):
    """A seat's own mistake. Its text tells nothing of the game."""


def moves_as_json(moves: list[Move], program: Program) -> list[dict[str, Any]]:
    """Moves that would read alike, as `Sword(1)` and `Shield(1)` do, each get a `kind` too."""
    written = [_move_as_json(move, program) for move in moves]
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


def _move_as_json(move: Move, program: Program) -> dict[str, Any]:
    trigger, payload, _ = move
    if not isinstance(trigger, Name):  # an event object
        trigger, payload = type(trigger).__name__, trigger
    name = key_of(trigger)
    return {"trigger": name, "payload": as_json(payload, f"the move {name!r}", program)}


def move_among(legal: list[Move], given: object, program: Program) -> Move:
    """Return our own legal move that matches, so that nothing a client made up is sent."""
    if not legal:
        raise NotLegal("it is not your turn")
    if isinstance(given, Move) and (index := index_of(given, legal)) is not None:
        return legal[index]
    if isinstance(given, dict):
        for move, written in zip(legal, moves_as_json(legal, program), strict=True):
            if written == {"payload": None, **given}:
                return move
    raise NotLegal("that is not one of your legal moves")
