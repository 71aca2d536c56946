"""Views and moves as JSON values for a client, and a client's move as one of the legal ones."""

import dataclasses
import math
from collections.abc import Mapping
from enum import Enum
from numbers import Real
from typing import Any

from .._core.callbacks.payloads import Args
from .._runtime.snapshot import Snapshot
from .._table.names import Name, key_of
from ..analysis._moves import Move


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
    if isinstance(value, tuple | list | set | frozenset):
        items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
        return [as_json(each, f"{path}[{index}]") for index, each in enumerate(items)]
    advice = "use numbers, text, Enums, tuples, named tuples and dataclasses"
    raise TypeError(f"{path} is a {type(value).__name__}, which a message cannot hold; {advice}")


def move_as_json(move: Move) -> dict[str, Any]:
    trigger, payload, _ = move
    if not isinstance(trigger, Name):  # an event object
        trigger, payload = type(trigger).__name__, trigger
    return {
        "trigger": key_of(trigger),
        "payload": as_json(payload, f"the move {key_of(trigger)!r}"),
    }


def move_among(legal: list[Move], given: object) -> Move:
    """Only our own move ever reaches the table, so nothing that a client made up does."""
    if not legal:
        raise ValueError("it is not your turn")
    as_sent = {"payload": None, **given} if isinstance(given, dict) else None
    for move in legal:
        if move == given if isinstance(given, Move) else as_sent and move_as_json(move) == as_sent:
            return move
    raise ValueError("that is not one of your legal moves")
