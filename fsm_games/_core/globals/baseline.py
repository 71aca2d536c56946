"""The globals as they were when the first actor started. Saves tell the constants by this."""

import gc
from typing import Any

from ..keep.capture import Capture
from ..keep.values import is_value
from ..keep.walk import NO_OBJECTS, Walk
from .finder import Variable
from .sharing import Code, Globals, inside

# By address, for the whole process: a machine that is built later must not take play for a start.
_BASELINES: dict[str, tuple[Any, Capture]] = {}


def note_baseline(found: Globals, data: object) -> None:
    found.has_a_baseline = True
    if is_value(data):  # it can hold no global that changes
        return
    walk = Walk(is_lenient=True)
    walk.add_values(gc.get_referents(data))  # to read its `__dict__` would slow all its attributes
    walk.capture.classes.add(type(data))
    for variable in found.variables(Code.of(walk.finish())):
        value = variable.get()
        if variable.address and baseline_of(variable) is None and not is_value(value):
            capture = inside([value], data, NO_OBJECTS)
            if id(data) not in capture.references:  # or it is the game itself
                _BASELINES[variable.address] = value, capture


def baseline_of(variable: Variable) -> Capture | None:
    """Return a global's content when the first actor started. None if it is a new value."""
    value, capture = _BASELINES.get(str(variable.address), (None, None))
    return capture if value is variable.get() else None
