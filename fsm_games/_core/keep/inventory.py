"""All that some objects hold, as a flat list that can be compared with a later one."""

import math
import re
from collections import deque
from collections.abc import Container, Mapping
from functools import cached_property
from types import BuiltinMethodType, ModuleType
from typing import Any

from ..callbacks.members import MISSING
from .layouts import ATOMS, Reference, is_mutable, layout_of

Inventory = dict[tuple[str, str], object]  # by the label of a root, and a path from it

_ADDRESS = re.compile(r" at 0x\w+")
_GROUPS_OF_A_SPRITE = "_Sprite__g"


def inventory_of(
    roots: Mapping[str, Any], ignore: Container[str] = (), most: float = math.inf
) -> Inventory:
    """`ignore` names attributes to leave out. A value that comes again is listed as that."""
    found: Inventory = {}
    # It holds the values too, so that the ids of those that are made on the way stay in use.
    met = {id(root): ((label, ""), root) for label, root in reversed([*roots.items()])}
    waiting = deque(((label, ""), root) for label, root in roots.items())
    while waiting and len(found) < most:
        place, value = waiting.popleft()
        if type(value) in ATOMS:
            found[place] = repr(value)  # so that nan equals itself, and 1 is not True
        elif is_mutable(value) and (first := met.setdefault(id(value), (place, value))[0]) != place:
            found[place] = first
        elif (parts := _parts(value, ignore)) is None:
            found[place] = value if type(value) is object else _ADDRESS.sub("", repr(value))
        else:
            found[place] = type(value)
            waiting += (((place[0], place[1] + step), part) for step, part in parts)
    return found


def differences(one: Inventory, other: Inventory) -> list[tuple[str, str]]:
    return [place for place in one | other if one.get(place) != other.get(place)]


def _parts(value: Any, ignore: Container[str]) -> list[tuple[str, Any]] | None:
    kind: Any = type(value)
    layout = layout_of(kind)
    if kind is BuiltinMethodType and not isinstance(value.__self__, ModuleType):
        return [(".__self__", value.__self__)]
    if layout is None:
        return [] if isinstance(value, Reference) else None
    attributes = {getattr(k, "__name__", k): each for k, each in layout.attributes(value).items()}
    if _GROUPS_OF_A_SPRITE in attributes:
        attributes["groups()"] = frozenset(attributes.pop(_GROUPS_OF_A_SPRITE))
    parts = [(f".{n}", each) for n, each in attributes.items() if _counts(kind, n, each, ignore)]
    if isinstance(value, Mapping) and ATOMS.issuperset(map(type, value)):
        return parts + [(f"[{key!r}]", each) for key, each in value.items()]
    items = _insides(value) if layout.duplicate else layout.items(value)
    if isinstance(value, set | frozenset):
        items = tuple(sorted(items, key=lambda each: _ADDRESS.sub("", repr(each))))
    return parts + [(f"[{index}]", each) for index, each in enumerate(items)]


def _counts(kind: type, name: str, value: object, ignore: Container[str]) -> bool:
    """An attribute that only repeats its class's default is as good as none, and so is a cache."""
    default = getattr(kind, str(name), MISSING)
    is_the_default = default is value or (type(value) in ATOMS and repr(default) == repr(value))
    return not (name in ignore or is_the_default or isinstance(default, cached_property))


def _insides(value: object) -> tuple[Any, ...]:
    """What `copy` would see of a value that is written in C, or that copies itself."""
    try:
        return tuple(value.__reduce_ex__(2)[1:3])
    except Exception:  # it cannot be copied, so all that we have is how it prints
        return (_ADDRESS.sub("", repr(value)),)
