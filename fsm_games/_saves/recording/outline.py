"""Any value as a tree of text, for the page to fold. Text, since JavaScript rounds big numbers."""

import dataclasses
import json
from collections import deque
from collections.abc import Iterable, Mapping
from enum import Enum
from itertools import islice
from typing import Any

from ..._core.keep.captured import Captured
from ..._core.keep.keeping import EVERYTHING, Keeping
from ..._core.keep.known import is_left_alone, row_of
from ..._runtime.actor import Actor
from ..._runtime.snapshot import Snapshot, value_of
from ..._runtime.world.world import World
from ..._table.forms import TICK
from ..._table.names import printable

# A leaf is text. A branch is its kind, and its children with their labels.
Outline = str | tuple[str, list[tuple[str, "Outline"]]]

_LONGEST_LEAF, _LONGEST_FOLDED_IN = 300, 72
_MOST_CHILDREN, _MOST_NODES, _DEEPEST = 200, 2_000, 12


def payload_outline(trigger: str, payload: object, keeping: Keeping = EVERYTHING) -> Outline:
    if trigger == TICK and isinstance(payload, float):
        return f"{payload:.4g}"
    return outline(payload, keeping, _speaks_for_itself(payload))


def outline(value: object, keeping: Keeping = EVERYTHING, depth: int = 0) -> Outline:
    """Turn a value into a tree of text. The outermost object always shows its fields."""
    try:
        return _Outliner(value, keeping).of(value, depth)
    except Exception as error:  # a __repr__ may raise anything, and a watcher must not
        return f"<cannot be shown: {type(error).__name__}>"


class _Outliner:
    def __init__(self, root: object, keeping: Keeping) -> None:
        self._root, self._keeping = root, keeping
        self._left = _MOST_NODES
        self._met: set[int] = set()

    def of(self, value: object, depth: int) -> Outline:
        self._left -= 1
        if depth and isinstance(value, Snapshot):
            return self._inner_game(value, depth)
        if isinstance(value, Captured):
            return outline(value.copy(), value.keeping, depth)
        fields = self._keeping.narrowed(value, is_the_data=value is self._root)
        branch = _branch(value, depth, fields)
        if branch is None:
            return _leaf(value)
        kind, count, pairs = branch
        if depth >= _DEEPEST or self._left < 0 or id(value) in self._met:
            return f"{kind} …"
        self._met.add(id(value))
        children = [(_label(k), self.of(v, depth + 1)) for k, v in islice(pairs, _MOST_CHILDREN)]
        self._met.discard(id(value))
        if count > _MOST_CHILDREN:
            children.append(("…", f"{count - _MOST_CHILDREN:,} more"))
        return (_on_one_line(kind, children) if depth or not children else None) or (kind, children)

    def _inner_game(self, snapshot: Snapshot, depth: int) -> Outline:
        """A snapshot inside the data, such as a hand, reads as "3♥ 9♦ (12) in playing"."""
        configuration, data, _ = value_of(snapshot)
        states = printable(", ".join(filter(None, configuration.leaves)))
        shown = self.of(data, depth + 1)
        if isinstance(shown, str):
            return f"{shown} in {states}".lstrip()
        return "Snapshot", [("states", states), ("data", shown)]


def _branch(value: Any, depth: int, kept: Any) -> tuple[str, int, Iterable[tuple[Any, Any]]] | None:
    if kept is not None:  # its own text might show what is ignored
        kept = {k: v for k, v in kept.items() if str(k)[:1] != "_" and not callable(v)}
        return "{}" if isinstance(value, dict) else type(value).__name__, len(kept), kept.items()
    if isinstance(value, str | int | float | None) or (depth and _speaks_for_itself(value)):
        return None
    if depth and is_left_alone(value) and not row_of(type(value)):  # a resource's insides are noise
        return None
    fields: Any = None
    kind = type(value).__name__
    if isinstance(value, Snapshot):
        configuration, data, _ = value_of(value)
        fields = {"states": list(filter(None, configuration.leaves)), "data": data}
    elif isinstance(value, Mapping):
        is_a_saved_snapshot = "fingerprint" in value and "states" in value
        kind = "Snapshot" if is_a_saved_snapshot else "{}"
        fields = (
            {key: value.get(key) for key in ("states", "data")} if is_a_saved_snapshot else value
        )
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        fields = dict(zip(value._fields, value, strict=True))
    elif isinstance(value, list | tuple | set | frozenset | deque):
        return "[]", len(value), enumerate(value)
    elif dataclasses.is_dataclass(type(value)):
        fields = {each.name: getattr(value, each.name, None) for each in dataclasses.fields(value)}
    elif hasattr(value, "__dict__") and (depth == 0 or "__repr__" not in _own_methods(value)):
        fields = {k: v for k, v in vars(value).items() if k[:1] != "_" and not callable(v)}
    return (
        None
        if fields is None or (not fields and kind != "{}")
        else (kind, len(fields), fields.items())
    )


def _speaks_for_itself(value: object) -> bool:
    """Tell whether a value has a `__str__` of its own. Pydantic's only lists fields."""
    written_in = getattr(type(value).__str__, "__module__", "pydantic")
    return not written_in.startswith(("pydantic", "fsm_games."))


def _own_methods(value: object) -> set[str]:
    return {name for base in type(value).__mro__[:-1] for name in vars(base)}


def _leaf(value: object) -> str:
    if isinstance(value, World):
        return "<a world>"
    if isinstance(value, Actor):
        return f"<actor {value.id}>" if value.id is not None else "<an actor>"
    if isinstance(value, Enum) and not _speaks_for_itself(value):
        text = f"{type(value).__name__}.{value.name}"
    elif type(value).__repr__ is object.__repr__ and not _speaks_for_itself(value):
        text = f"<a {type(value).__name__}>"
    elif type(value) in (str, bool, type(None)):
        text = json.dumps(value, ensure_ascii=False)
    else:
        text = (str if _speaks_for_itself(value) else repr)(value)
    return printable(text if len(text) <= _LONGEST_LEAF else f"{text[:_LONGEST_LEAF]}…")


def _label(key: object) -> str:
    return printable(key[:_LONGEST_LEAF]) if type(key) is str else _leaf(key)


def _on_one_line(kind: str, children: list[tuple[str, Outline]]) -> str | None:
    if not all(isinstance(child, str) for _, child in children):
        return None
    inside = ", ".join(f"{child}" if kind == "[]" else f"{key}: {child}" for key, child in children)
    text = f"{kind[0]}{inside}{kind[1]}" if kind in ("[]", "{}") else f"{kind}({inside})"
    return text if len(text) <= _LONGEST_FOLDED_IN else None
