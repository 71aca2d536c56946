"""What to put back if a step fails after its updates have changed objects in place."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from ..callbacks.members import MISSING
from ..keep.keeping import Keeping
from ..keep.known import whole_layout
from ..keep.walk import Objects, Walk

Undo = Callable[[], object]


def undo_of_an_assignment(data: object, name: str) -> Undo:
    old = getattr(data, name, MISSING)
    is_the_classes = old is getattr(type(data), name, MISSING)
    if old is MISSING or (is_the_classes and name not in getattr(data, "__dict__", ())):
        return partial(_remove, data, name)
    return partial(setattr, data, name, old)


def _remove(data: object, name: str) -> None:
    with suppress(AttributeError):
        delattr(data, name)


def undo_of_anything(data: Any, payload: object, keeping: Keeping, objects: Objects) -> Undo:
    """Note the kept data, the payload and the nearest of what they reach, to put them back."""
    walk = Walk(is_lenient=True, follows_links=True)
    walk.add_roots(whole_layout(type(data)) or keeping.layout_of(type(data)), [data])
    walk.add_values([payload])
    return walk.finish().restore
