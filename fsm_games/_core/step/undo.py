"""What to put back if an atomic step fails after its updates have changed objects in place."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..callbacks.members import MISSING
from ..globals.bytecode import ANY_ATTRIBUTE
from ..globals.sharing import Code
from ..globals.watch import Watch
from ..keep.capture import Capture
from ..keep.keeping import EVERYTHING, Keeping, place_of
from ..keep.known import all_of, layout_of, row_of, without
from ..keep.layouts import Layout
from ..keep.parts import ATOMS, Attributes
from ..keep.values import passes_as_a_value
from ..keep.walk import Walk
from ..limits import COSTLY_UNDO
from ..program import Program

Undo = tuple[Callable[[], object], bool]  # what puts it back, and whether that covers every object

NOT_ATOMIC = (
    "What the step's updates did to objects was not undone, since it is not atomic. "
    "To have that undone, pass Machine(..., atomic=True)"
)


@dataclass(frozen=True)
class _Impossible:
    """Takes the place of an undo that could not be whole, because of `value`."""

    data: Any
    value: Any

    def __call__(self) -> str:
        place, name = place_of([(self.data, EVERYTHING)], self.value), type(self.value).__name__
        what = "a database row" if row_of(type(self.value)) else f"a {name}, which we cannot rewind"
        return (
            "What the step's updates did to objects was not undone, since it could not be atomic: "
            f"{place.path if place else 'something that they reach'} is {what}"
        )


def undo_all(undos: Sequence[Undo]) -> str | None:
    """Undo all of a step's updates. If that cannot be done, undo none, and say why."""
    for put_back, _ in undos:
        if isinstance(put_back, _Impossible):
            return put_back()
    for put_back, _ in reversed(undos):
        put_back()
    return None


def undo_of_an_assignment(data: object, name: str) -> Undo:
    old = getattr(data, name, MISSING)
    is_the_classes = old is getattr(type(data), name, MISSING)
    if old is MISSING or (is_the_classes and name not in getattr(data, "__dict__", ())):
        return partial(_remove, data, name), False
    return partial(setattr, data, name, old), False


def _remove(data: object, name: str) -> None:
    with suppress(AttributeError):
        delattr(data, name)


def undo_of_anything(data: Any, payload: object, program: Program) -> Undo:
    """Note all that the data, the payload and the rules' globals lead to."""
    kind = type(data)
    if kind in program.flat_classes and (type(payload) in ATOMS or passes_as_a_value(payload)):
        attributes = data.__dict__.copy()
        held = attributes.values()
        if ATOMS.issuperset(map(type, held)) or all(map(_is_plain, held)):
            return partial(_refill, data, kind, attributes), True
    keeping, layout = program.keeping, all_of(kind)
    if layout is None:
        return _Impossible(data, data), True
    capture = _capture(data, payload, keeping, layout)
    rows = (each for each in capture.references.values() if row_of(type(each)))
    for each in (*capture.unknown.values(), *rows):
        return _Impossible(data, each), True
    reach = keeping.globals.of_the_rules(Code.of(capture))
    watch = None if reach.is_inert else Watch(reach, keeping.ignores).add_variables()
    if watch is not None and watch.is_inert:
        reach.is_inert = True
    if reach.is_inert and _has_only_a_dict(layout):
        program.flat_classes.add(kind)
    if not program.has_warned_of_its_undo and capture.count() > COSTLY_UNDO:
        program.has_warned_of_its_undo = True
        warnings.warn(_cost_of(capture, kind), RuntimeWarning, stacklevel=2)
    return partial(_put_back, capture, watch), True


def _capture(data: Any, payload: object, keeping: Keeping, layout: Layout) -> Capture:
    """What is ignored is left out, unless the rules name it."""
    kind, used = type(data), dict[str, float]()
    if keeping.ignored or keeping.ignored_inside:
        used = keeping.globals.of_the_rules(Code(frozenset([kind]))).attributes
    is_by_name = ANY_ATTRIBUTE not in used and not isinstance(data, dict)
    names_any = any(each.partition(".")[2] in used for each in keeping.ignored_inside)
    inside = keeping if is_by_name and not names_any else keeping.ignoring_nothing
    walk = Walk(inside.layout_inside, follows_links=True, is_lenient=True)
    walk.add_roots(
        without(layout, kind, keeping.ignored - used.keys() if is_by_name else ()), [data]
    )
    if keeping.names:  # a property may store its value elsewhere
        walk.add_roots(keeping.layout_of(kind), [data])
    walk.add_values([payload])
    return walk.finish_through_actors()


def _is_plain(value: object) -> bool:
    layout = layout_of(type(value))
    return (layout is None or layout.is_frozen) and passes_as_a_value(value)


def _refill(data: object, kind: type, attributes: dict[str, Any]) -> None:
    object.__setattr__(data, "__class__", kind)
    vars(data).clear()
    vars(data).update(attributes)


def _put_back(capture: Capture, watch: Watch | None) -> None:
    capture.restore()
    if watch is not None:
        watch.put_back()


def _has_only_a_dict(layout: Layout) -> bool:
    return [type(part) is Attributes and not part.slots for part in layout.parts] == [True]


def _cost_of(capture: Capture, kind: type) -> str:
    return (
        f"before each step with an update, {capture.count():,} values that this {kind.__name__} "
        "leads to are noted, so that a failed step can be undone. If that is too slow, pass "
        "Machine(..., atomic=False), or ignore= an attribute that the rules do not use"
    )
