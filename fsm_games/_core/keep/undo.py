"""What to put back if a step fails after its updates have changed objects in place."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from ..callbacks.members import MISSING
from ..limits import MAX_UNDONE_OUTSIDE
from .kept import Keeping
from .layouts import is_written_in_python, own_layout
from .resources import is_a_row
from .walk import NO_OBJECTS, Objects, Walk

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
    kind = type(data)
    walk = Walk(objects, is_lenient=True)
    if is_a_row(kind):
        keeping = Keeping(tuple(kind.__mapper__.column_attrs.keys()))
    if keeping.names is None and is_written_in_python(kind):
        walk.add_roots(own_layout(kind, keeping.ignored), [data])
    else:
        walk.add_roots(keeping.layout_of(kind), [data])
    walk.add_values([payload])
    image = walk.finish()
    if image.references or keeping.is_narrow:
        walk.objects, walk.budget = NO_OBJECTS, MAX_UNDONE_OUTSIDE
        if keeping.is_narrow and is_written_in_python(kind) and not is_a_row(kind):
            walk.add_roots(own_layout(kind), [data])
        walk.add_values(list(image.references.values()))
        walk.finish()
    return image.put_back
